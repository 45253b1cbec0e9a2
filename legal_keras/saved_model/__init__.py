"""Writing, checking and running SavedModels the way that TensorFlow Serving needs them."""

__all__: list[str] = []
