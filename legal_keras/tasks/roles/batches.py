"""From documents with labelled sentences to batches of features and tags."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from legal_keras.data.batching import bucket_by_length, bucket_length, pad_rows
from legal_keras.data.sentences import RoleDocument, labels_by_overlap, role_labels
from legal_keras.errors import InputError
from legal_keras.saved_model.signature import as_documents, encode_texts, request_batches
from legal_keras.tasks.roles.features import (
    WINDOWS,
    model_inputs,
    position_features,
    split_sentences,
    token_features,
)
from legal_keras.text.broken_words import join_broken_words
from legal_keras.text.feature_ids import NUM_POSITION_FEATURES
from legal_keras.text.features import Featurizer
from legal_keras.text.tokens import tokenize
from legal_keras.text.windows import Features, cut_windows
from legal_keras.training.datasets import Batches, check_batch_size, size_for_enough_steps

UNKNOWN_TAG = -100  # the CRF sums over every label at such a sentence

_SHORTEST_BUCKET = 256
_TOKENS_PER_BATCH = (256, 16_384)
_WITHOUT_HEADING, _WITHOUT_SIGNATURE, _WITH_EXCERPT = 0.2, 0.1, 0.3  # shares of the documents
_LONGEST_EXCERPT = 8  # sentences

Row = dict[str, NDArray[Any]]  # the first token, length, position and target of some sentences


class EncodedSentences:
    """Labelled documents, split into sentences just as `predict` splits them.

    Each sentence takes the label of the labelled span that overlaps it most. One that no span
    overlaps has the tag `UNKNOWN_TAG`.

    Args:
        documents: Their labels must be among `labels`.
        featurizer: Gives the ids of the words.
        labels: The model's labels.
        input_names: The inputs that the model takes.
    """

    def __init__(
        self,
        documents: Sequence[RoleDocument],
        featurizer: Featurizer,
        labels: Sequence[str],
        input_names: Sequence[str],
    ) -> None:
        if unknown := sorted(set(role_labels(documents)) - set(labels)):
            raise InputError(f"the tagger lacks the labels {unknown}; add_labels adds them")
        self._input_names = list(input_names)
        tag_of: dict[str | None, int] = {label: tag for tag, label in enumerate(labels)}
        per_token, lengths, tags, counts = [], [], [], []
        unread = iter(documents)
        for batch in request_batches(as_documents(documents)):
            tokens = join_broken_words(tokenize(tf.constant(encode_texts(batch))))
            firsts, sizes, splits = (x.numpy() for x in split_sentences(tokens))
            starts, ends = tokens.starts.numpy()[firsts], tokens.ends.numpy()[firsts + sizes - 1]
            for first, stop in pairwise(splits):
                spans = zip(starts[first:stop].tolist(), ends[first:stop].tolist(), strict=True)
                found = labels_by_overlap(spans, next(unread).sentences)
                tags += [tag_of.get(label, UNKNOWN_TAG) for label in found]
                counts.append(stop - first)
            per_token.append(token_features(tokens, featurizer))
            lengths.append(sizes)
        if not tags:
            raise InputError("the documents have no text")
        self._per_token = {x: tf.concat([ids[x] for ids in per_token], 0) for x in per_token[0]}
        self._lengths, self._tags = np.concatenate(lengths), np.array(tags, np.int32)
        self._firsts = np.cumsum(self._lengths, dtype=np.int32) - self._lengths
        self._texts = [range(*x) for x in pairwise(np.cumsum([0, *counts])) if x[0] < x[1]]

    def batches(
        self,
        *,
        shuffle: bool,
        augment: bool = False,
        batch_size: int | None = None,
        seed: int | None = None,
        targets: NDArray[Any] | None = None,
    ) -> Batches:
        """Returns batches of documents of a similar length. Each pass is shuffled anew, if at all.

        With `augment`, some documents lack their heading or signature, and some have an excerpt
        added as a row of its own, since users pass such texts too. `targets` has a row for each
        sentence, such as a teacher's probabilities, which a batch then holds in place of its tag.
        """
        check_batch_size(batch_size)
        rng = np.random.default_rng(seed)
        targets = self._tags if targets is None else targets
        rows = self._rows(list(self._crop(rng)) if augment else self._texts, targets)
        max_tokens = size_for_enough_steps(int(self._lengths.sum()), *_TOKENS_PER_BATCH)
        limit: dict[str, Any] = (
            {"max_items": batch_size} if batch_size else {"max_size": max_tokens}
        )
        group = partial(bucket_by_length, rows, _padded_tokens, **limit)

        def generate() -> Iterator[tuple[Row, NDArray[Any]]]:
            for batch in group(rng=rng if shuffle else None):
                longest = max(len(row["targets"]) for row in batch)
                length = bucket_length(longest, buckets_per_doubling=2, min_step=16)
                padded = {name: pad_rows([row[name] for row in batch], length) for name in batch[0]}
                y = padded.pop("targets")
                yield padded | {"width": np.array(_padded_tokens(batch[0]), np.int32)}, y

        ids = tf.TensorSpec((None, None), tf.int32)
        specs = {
            "firsts": ids,
            "lengths": ids,
            "positions": tf.TensorSpec((None, None, NUM_POSITION_FEATURES), tf.float32),
            "width": tf.TensorSpec((), tf.int32),
        }
        y_spec = tf.TensorSpec((None, None, *targets.shape[1:]), targets.dtype)
        return Batches(generate, (specs, y_spec), len(group()), self._to_model_inputs)

    def _to_model_inputs(self, batch: Features, y: tf.Tensor) -> tuple[Features, tf.Tensor]:
        inputs = model_inputs(self._per_token, **batch)
        return {name: inputs[name] for name in self._input_names}, y

    def _crop(self, rng: np.random.Generator) -> Iterator[range]:
        """Yields ranges of sentences. A heading or a signature is a run of one label at an end."""
        for text in self._texts:
            changes = np.flatnonzero(np.diff(self._tags[text.start : text.stop])) + 1
            first, stop = 0, len(text)
            if len(changes) > 3:  # else a run may be most of the text
                first = changes[0] if rng.random() < _WITHOUT_HEADING else first
                stop = changes[-1] if rng.random() < _WITHOUT_SIGNATURE else stop
            yield text[first:stop]
            if rng.random() < _WITH_EXCERPT:
                yield text[rng.integers(len(text)) :][: 1 + rng.integers(_LONGEST_EXCERPT)]

    def _rows(self, texts: Sequence[range], targets: NDArray[Any]) -> list[Row]:
        """Returns the windows of some ranges of sentences, each of which is read as a text."""
        chosen = np.concatenate([np.arange(text.start, text.stop) for text in texts])
        splits = tf.constant(np.cumsum([0, *map(len, texts)]), tf.int32)
        lengths = tf.constant(self._lengths[chosen])
        columns = {
            "firsts": self._firsts[chosen],
            "lengths": self._lengths[chosen],
            "positions": position_features(lengths, splits).numpy(),
            "targets": targets[chosen],
        }
        windows = cut_windows(splits, WINDOWS, lengths)
        return [
            {name: values[first : first + length] for name, values in columns.items()}
            for first, length in zip(windows.firsts.numpy(), windows.lengths.numpy(), strict=True)
        ]


def _padded_tokens(row: Row) -> int:
    """Returns the number of tokens to which a row is padded."""
    return bucket_length(max(int(row["lengths"].sum()), _SHORTEST_BUCKET), buckets_per_doubling=2)
