"""What the figures of the charge models have in common."""

import keras
from keras import layers, ops

from legal_keras.layers.word_dropout import WordDropout
from legal_keras.ops.packing import Tensor

WORD_DROPOUT = 0.1


def ids(name: str) -> Tensor:
    return keras.Input((None,), dtype="int32", name=name)


def word_layer(vocabulary_size: int, word_dim: int) -> keras.Layer:
    return layers.Embedding(vocabulary_size, word_dim, name="word")


def words_of(tokens: Tensor, embedding: keras.Layer, dropout: float) -> tuple[Tensor, Tensor]:
    """The embeddings, which are zero at padding, and the mask. No dropout hides no words either."""
    mask = ops.not_equal(tokens, 0)
    words = layers.Dropout(dropout)(embedding(WordDropout(min(WORD_DROPOUT, dropout))(tokens)))
    return ops.where(mask[..., None], words, 0.0), mask


def lstm_layer(units: int) -> keras.Layer:
    """With no cuDNN op, which TensorFlow Serving could not run on a CPU."""
    return layers.LSTM(units, return_sequences=True, use_cudnn=False)


def max_pooled(steps: Tensor, mask: Tensor) -> Tensor:
    """For steps that are at least -1, as an LSTM's and a ReLU's are."""
    return ops.max(ops.where(mask[..., None], steps, -1.0), axis=1)


def normalized(capsules: Tensor) -> Tensor:
    """Capsules are shorter than 1, which would make the logits slow to grow."""
    return layers.BatchNormalization(momentum=0.9, epsilon=1e-5)(layers.Flatten()(capsules))


def logits_of(features: Tensor, num_charges: int, dropout: float) -> Tensor:
    return layers.Dense(num_charges, name="charges")(layers.Dropout(dropout)(features))
