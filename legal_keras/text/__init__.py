"""Strings to tensors and back. Everything here is a core TensorFlow op, so that it exports."""

__all__: list[str] = []
