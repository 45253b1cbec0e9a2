"""From strings to a role model's inputs, in TensorFlow ops. Training and the graph share this.

The model is told nothing of whitespace, so a sentence's features are the same however its lines are
wrapped.
"""

from typing import NamedTuple

import tensorflow as tf

from legal_keras.text.feature_ids import NUM_OFFSETS
from legal_keras.text.features import Featurizer
from legal_keras.text.sentences import sentence_starts
from legal_keras.text.tokens import Tokens, true_indices
from legal_keras.text.windows import Features, WindowLayout

# A judgment of up to about 25,000 words is read whole, and a longer one in windows of that size.
WINDOWS = WindowLayout(size=32_768, overlap=4096, max_batch_cost=32_768)
_MOST_SENTENCES = 512  # a longer text counts as this long, since few labelled ones are longer


class Sentences(NamedTuple):
    """The sentences of a batch of texts, concatenated into flat tensors."""

    firsts: tf.Tensor  # int32[sentences], the index of the first token among the batch's tokens
    lengths: tf.Tensor  # int32[sentences], the number of tokens
    row_splits: tf.Tensor  # int32[texts + 1], text i has sentences row_splits[i]:row_splits[i + 1]


def split_sentences(tokens: Tokens) -> Sentences:
    """Groups the tokens into sentences."""
    firsts = true_indices(sentence_starts(tokens))
    stops = tf.concat([firsts, tf.shape(tokens.words)], 0)[1:]
    return Sentences(firsts, stops - firsts, tf.searchsorted(firsts, tokens.row_splits))


def token_features(tokens: Tokens, featurizer: Featurizer) -> Features:
    """Returns the word id and the shape of each token."""
    features = featurizer(tokens)
    return {name: features[name] for name in ("words", "shapes")}


def position_features(lengths: tf.Tensor, row_splits: tf.Tensor) -> tf.Tensor:
    """Describes where each sentence stands in its text, as `float32[sentences, 8]`.

    The columns are the fractions of the tokens and of the sentences that come before its middle,
    its nearness to the start and to the end, each at two scales, and the logarithms of its length
    and of the text's. They are scaled to a spread of about 1.
    """
    index = tf.range(tf.size(lengths))
    rows = tf.searchsorted(row_splits[1:], index, side="right")
    first, stop = tf.gather(row_splits, rows), tf.gather(row_splits, rows + 1)
    cumulative = tf.concat([[0], tf.cumsum(lengths)], 0)
    text_start, text_stop = tf.gather(cumulative, first), tf.gather(cumulative, stop)
    before, after, tokens_before, text_tokens, own_tokens = (
        tf.cast(x, tf.float32)
        for x in (
            index - first,
            stop - 1 - index,
            cumulative[:-1] - text_start,
            text_stop - text_start,
            lengths,
        )
    )
    count = before + 1 + after
    columns = [
        2 * (tokens_before + own_tokens / 2) / text_tokens,
        2 * (before + 0.5) / count,
        *(2 * tf.exp(-before / scale) for scale in (3, 15)),
        *(2 * tf.exp(-after / scale) for scale in (3, 10)),
        tf.math.log(own_tokens / 20),
        tf.math.log(tf.minimum(count, _MOST_SENTENCES) / 100),
    ]
    return tf.stack(columns, axis=-1)


def model_inputs(
    per_token: Features,
    firsts: tf.Tensor,
    lengths: tf.Tensor,
    positions: tf.Tensor,
    width: tf.Tensor | int = 0,
) -> Features:
    """Returns the padded inputs for rows of consecutive sentences.

    Args:
        per_token: What `token_features` gives.
        firsts: The first token of each sentence, `(rows, sentences)`.
        lengths: The number of tokens of each sentence, `(rows, sentences)`, zero at padding.
        positions: Their `position_features`, `(rows, sentences, 8)`, zero at padding.
        width: The least number of tokens to which the rows are padded.
    """
    stops = tf.cumsum(lengths, axis=1)
    steps = tf.range(tf.maximum(tf.reduce_max(stops), width)) + tf.zeros_like(stops[:, :1])
    is_token = steps < stops[:, -1:]
    sentence = tf.where(is_token, tf.searchsorted(stops, steps, side="right"), 0)
    offsets = steps - tf.gather(stops - lengths, sentence, batch_dims=1)
    tokens = tf.where(is_token, firsts[:, :1] + steps, 0)
    ids = {name: tf.gather(values, tokens) for name, values in per_token.items()}
    ids |= {"offsets": tf.minimum(offsets + 1, NUM_OFFSETS - 1), "sentence_ids": sentence + 1}
    return {name: tf.where(is_token, x, 0) for name, x in ids.items()} | {"positions": positions}
