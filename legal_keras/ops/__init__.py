"""The maths without weights, in `keras.ops` alone."""

__all__: list[str] = []
