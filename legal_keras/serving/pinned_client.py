"""A client whose answers all come from one version of a model."""

from tensorflow_serving.apis import get_model_metadata_pb2

from legal_keras.serving.client import Client


class PinnedClient(Client):
    """A `Client` that can keep to one version, while the server loads newer ones."""

    def pin(self) -> int:
        """Asks which version answers now, sends all later calls to it, and returns its number."""
        request = get_model_metadata_pb2.GetModelMetadataRequest(
            model_spec=self._model_spec(), metadata_field=["signature_def"]
        )
        reply = self._call(self._service.GetModelMetadata, request)
        self.version = int(reply.model_spec.version.value)
        return self.version
