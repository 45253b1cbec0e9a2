"""Building blocks that the charge models share."""

import keras
from keras import layers, ops

from legal_keras.layers.word_dropout import WordDropout
from legal_keras.ops.packing import Tensor

WORD_DROPOUT = 0.1


def id_input(name: str) -> Tensor:
    """Returns a Keras input for int32 ids, `(batch, time)`."""
    return keras.Input((None,), dtype="int32", name=name)


def word_embedding(vocabulary_size: int, word_dim: int) -> keras.Layer:
    """Returns the embedding layer named "word"."""
    return layers.Embedding(vocabulary_size, word_dim, name="word")


def embed_tokens(tokens: Tensor, embedding: keras.Layer, dropout: float) -> tuple[Tensor, Tensor]:
    """Applies word dropout, the embedding and dropout, and returns the result and its mask.

    The embeddings are zero at padding. The rate of word dropout is at most `dropout`, so with
    `dropout=0`, word dropout is off too.
    """
    mask = ops.not_equal(tokens, 0)
    words = layers.Dropout(dropout)(embedding(WordDropout(min(WORD_DROPOUT, dropout))(tokens)))
    return ops.where(mask[..., None], words, 0.0), mask


def lstm_layer(units: int) -> keras.Layer:
    """Returns an LSTM that uses no cuDNN op, since TensorFlow Serving cannot run one on a CPU."""
    return layers.LSTM(units, return_sequences=True, use_cudnn=False)


def masked_max_pool(steps: Tensor, mask: Tensor) -> Tensor:
    """Returns the maximum over the unmasked steps.

    The values must be at least -1, as the outputs of an LSTM or a ReLU are.
    """
    return ops.max(ops.where(mask[..., None], steps, -1.0), axis=1)


def flatten_and_normalize(capsules: Tensor) -> Tensor:
    """Flattens capsules and applies batch normalisation.

    Capsules have a norm below 1, so without normalisation the logits would grow slowly in training.
    """
    return layers.BatchNormalization(momentum=0.9, epsilon=1e-5)(layers.Flatten()(capsules))


def charge_logits(features: Tensor, num_charges: int, dropout: float) -> Tensor:
    """Applies dropout and then the output layer, which is named "charges"."""
    return layers.Dense(num_charges, name="charges")(layers.Dropout(dropout)(features))
