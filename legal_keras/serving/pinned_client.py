"""A client whose answers all come from one version of a model."""

from legal_keras.serving.client import Client


class PinnedClient(Client):
    """A `Client` that can keep to one version, while the server loads newer ones."""

    def pin(self) -> int:
        """Asks which version answers now, sends all later calls to it, and returns its number."""
        self.version, _ = self._metadata()
        return self.version
