"""SAttCaps, alone or beside a linear model of n-grams."""

from functools import partial

import keras
from keras import layers

from legal_keras.layers.bidirectional import bilstm
from legal_keras.layers.capsules import CapsuleRouting, SelfAttentiveRouting
from legal_keras.layers.tfidf_linear import TfidfLinear
from legal_keras.layers.word_dropout import WordDropout
from legal_keras.models.blocks import ids, logits_of, lstm_layer, normalized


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
    """Self-attentive capsule network (Le et al., 2020, figure 2): token ids to logits.

    The sizes are the paper's. It does not mention dropout, nor the batch normalisation here,
    without which capsules shorter than 1 make the logits slow to grow.

    Args:
        vocabulary_size: Token ids are below this. Id 0 is padding, and 1 is unknown.
        num_charges: The number of logits.
        word_dim: The size of the embedding, which is named "word".
        units: The size of the LSTM, each way.
        num_capsules, capsule_dim, iterations: Of the routing.
        window: The paper cuts a text at this many tokens. Here it is the reach of the attention,
            and the rest of a longer text is read too.
        dropout: The rate on the embeddings and the capsules.
        word_dropout: The share of tokens that are hidden in training.
        bidirectional, self_attentive: False gives the ablations of section 5.3.
        encoder: Takes the place of the embedding: it is given the ids, and gives a mask too.
    """
    tokens = ids("tokens")
    if encoder is None:
        embedding = layers.Embedding(vocabulary_size, word_dim, mask_zero=True, name="word")
        words = embedding(WordDropout(word_dropout)(tokens))
    else:
        words = encoder(tokens)
    low = (bilstm if bidirectional else lstm_layer)(units)(layers.Dropout(dropout)(words))
    routing = partial(SelfAttentiveRouting, window=window) if self_attentive else CapsuleRouting
    high = routing(num_capsules, capsule_dim, iterations, name="routing")(low)
    logits = logits_of(normalized(high), num_charges, dropout)
    return keras.Model({"tokens": tokens}, logits, name="sattcaps")


def with_ngrams(network: keras.Model, linear: TfidfLinear) -> keras.Model:
    """One model of two paths: `network`'s log-probabilities plus `linear`'s scores of "ngrams"."""
    ngrams = ids("ngrams")
    logits = layers.Add()([layers.Activation("log_softmax")(network.output), linear(ngrams)])
    return keras.Model({**network.input, "ngrams": ngrams}, logits, name=f"{network.name}_ngrams")
