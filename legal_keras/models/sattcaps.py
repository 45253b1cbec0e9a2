"""The SAttCaps model for charge prediction, alone or combined with a linear model of n-grams."""

from functools import partial

import keras
from keras import layers

from legal_keras.layers.bidirectional import bilstm
from legal_keras.layers.capsules import CapsuleRouting, SelfAttentiveRouting
from legal_keras.layers.tfidf_linear import TfidfLinear
from legal_keras.layers.word_dropout import WordDropout
from legal_keras.models.charge_blocks import (
    charge_logits,
    flatten_and_normalize,
    id_input,
    lstm_layer,
)


def sattcaps(
    vocabulary_size: int,
    num_charges: int,
    *,
    word_dim: int = 100,
    units: int = 200,
    num_capsules: int = 8,
    capsule_dim: int = 16,
    iterations: int = 3,
    window: int = 500,
    dropout: float = 0.2,
    word_dropout: float = 0.1,
    bidirectional: bool = True,
    self_attentive: bool = True,
    encoder: keras.Layer | None = None,
) -> keras.Model:
    """Builds the self-attentive capsule network (Le et al., 2020, figure 2).

    The default sizes are the paper's. The paper does not mention dropout or batch normalisation.
    The latter is added because capsules have a norm below 1, so the logits would grow slowly
    without it.

    Args:
        vocabulary_size: The number of token ids. Id 0 is padding, and id 1 is the unknown token.
        num_charges: The number of charges, and so of logits.
        word_dim: The size of the word embedding, which is the layer named "word".
        units: The size of the LSTM in each direction.
        num_capsules: The number of output capsules.
        capsule_dim: The size of each output capsule.
        iterations: The number of routing iterations.
        window: The size of the blocks within which self-attention works. The paper truncates a text
            at this many tokens; this model reads the rest of a longer text too.
        dropout: The dropout rate on the embeddings and the capsules.
        word_dropout: The fraction of tokens that are replaced by the unknown token in training.
        bidirectional: If false, the LSTM runs forward only (an ablation in section 5.3).
        self_attentive: If false, routing has no self-attention (an ablation in section 5.3).
        encoder: A layer to use instead of the embedding. It takes the token ids, and must attach a
            Keras mask to its output.

    Returns:
        A model that maps the input "tokens", int32 `(batch, time)`, to logits,
        `(batch, num_charges)`.
    """
    tokens = id_input("tokens")
    if encoder is None:
        embedding = layers.Embedding(vocabulary_size, word_dim, mask_zero=True, name="word")
        words = embedding(WordDropout(word_dropout)(tokens))
    else:
        words = encoder(tokens)
    lstm = bilstm(units) if bidirectional else lstm_layer(units)
    low_capsules = lstm(layers.Dropout(dropout)(words))
    routing = partial(SelfAttentiveRouting, window=window) if self_attentive else CapsuleRouting
    high_capsules = routing(num_capsules, capsule_dim, iterations, name="routing")(low_capsules)
    logits = charge_logits(flatten_and_normalize(high_capsules), num_charges, dropout)
    return keras.Model({"tokens": tokens}, logits, name="sattcaps")


def with_ngrams(network: keras.Model, linear: TfidfLinear) -> keras.Model:
    """Builds a model that adds a linear model's scores to the log-probabilities of `network`.

    The model has the inputs of `network`, and the input "ngrams" for `linear`.
    """
    ngrams = id_input("ngrams")
    logits = layers.Add()([layers.Activation("log_softmax")(network.output), linear(ngrams)])
    return keras.Model({**network.input, "ngrams": ngrams}, logits, name=f"{network.name}_ngrams")
