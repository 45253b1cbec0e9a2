"""Text processing: from strings to model inputs, and from model outputs to spans.

Whatever runs at prediction time uses only core TensorFlow ops, so that it can be exported.
"""

__all__: list[str] = []
