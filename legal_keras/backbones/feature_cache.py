"""Caches a frozen backbone's outputs on disk, so that each window of text is computed once.

A file's path depends on the backbone's files, the layer and the window's subwords. So a stale file
is never read, and the files from an interrupted run are reused.
"""

import hashlib
import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from legal_keras.backbones.backbone import Backbone, steps_of, with_outputs
from legal_keras.data.batching import bucket_by_length, bucket_length, pad_rows
from legal_keras.data.files import PathLike, atomic_write
from legal_keras.text.windows import Features

logger = logging.getLogger(__name__)

_LOG_EVERY = 30  # seconds

Array = NDArray[Any]
Row = tuple[Array, Array]  # one window's "subwords" and "firsts", without padding


class FeatureCache:
    """Stores the outputs of a frozen backbone in half precision.

    Args:
        folder: Where to store them.
        backbone: A frozen backbone.
        layers: The names of the outputs to store.
    """

    def __init__(
        self, folder: PathLike | TemporaryDirectory[str], backbone: Backbone, layers: Sequence[str]
    ) -> None:
        self._root = folder  # keeps a temporary folder alive while a dataset reads from it
        root = Path(folder.name if isinstance(folder, TemporaryDirectory) else folder)
        self._folder = root / hashlib.sha256(repr(backbone.digests).encode()).hexdigest()[:32]
        self._backbone, self._network = backbone, with_outputs(backbone.network, layers)
        self._layers = list(self._network.output)
        self._depth = self._network.output[self._layers[0]].shape[-1]

    def fill(self, batches: Iterable[Features]) -> None:
        """Runs the backbone on the windows that are not cached yet, and stores its outputs."""
        rows = (row for x in batches for row in _rows(x["subwords"].numpy(), x["firsts"].numpy()))
        missing = {
            _key(row): row
            for row in rows
            if len(row[1]) and not all(self._is_cached(row, layer) for layer in self._layers)
        }
        total, done, last_logged = sum(len(row[0]) for row in missing.values()), 0, -np.inf
        max_size = self._backbone.layout.max_batch_cost
        for group in bucket_by_length(list(missing.values()), _length, max_size=max_size):
            if time.monotonic() > last_logged + _LOG_EVERY:
                last_logged = time.monotonic()
                logger.info("Running the backbone: %s of %s subwords", f"{done:,}", f"{total:,}")
            self._compute(group)
            done += sum(len(row[0]) for row in group)
        if total:
            logger.info("Ran the backbone on %s subwords", f"{total:,}")

    def __call__(self, packed: Features) -> Features:
        """Returns the cached outputs for a batch. The op runs Python, so it cannot be exported."""
        arguments = [packed["subwords"], packed["firsts"]]
        states = tf.numpy_function(self._read, arguments, [tf.float16] * len(self._layers))
        return {
            layer: tf.cast(tf.ensure_shape(state, [None, None, self._depth]), tf.float32)
            for layer, state in zip(self._layers, tf.nest.flatten(states), strict=True)
        }

    def _compute(self, rows: Sequence[Row]) -> None:
        """Runs the backbone on rows of the same padded length, and writes a file for each layer."""
        subwords, firsts = zip(*rows, strict=True)
        length = _length(rows[0])
        batch = {"subwords": pad_rows(subwords, length), "firsts": pad_rows(firsts, length)}
        inputs = {name: batch[name] for name in self._network.input}
        for layer, states in self._network.predict_on_batch(inputs).items():
            for row, state in zip(rows, states, strict=True):
                path = self._path(row, layer)
                path.parent.mkdir(parents=True, exist_ok=True)
                with atomic_write(path) as draft:
                    draft.write_bytes(state[: _steps(row, layer)].astype("<f2").tobytes())

    def _read(self, subwords: Array, firsts: Array) -> list[Array]:
        shapes = {"subwords": subwords.shape, "firsts": firsts.shape}
        states = [np.zeros((*shapes[steps_of(x)], self._depth), np.float16) for x in self._layers]
        for index, row in enumerate(_rows(subwords, firsts)):
            if not len(row[1]):
                continue
            for layer, state in zip(self._layers, states, strict=True):
                values = np.fromfile(self._path(row, layer), "<f2")
                state[index, : _steps(row, layer)] = values.reshape(-1, self._depth)
        return states

    def _is_cached(self, row: Row, layer: str) -> bool:
        path = self._path(row, layer)
        return path.exists() and path.stat().st_size == 2 * _steps(row, layer) * self._depth

    def _path(self, row: Row, layer: str) -> Path:
        return self._folder / layer / _key(row)


def _rows(subwords: Array, firsts: Array) -> Iterator[Row]:
    """Yields each row of a batch without its padding."""
    return (
        (ids[ids > 0], positions[positions > 0])
        for ids, positions in zip(subwords, firsts, strict=True)
    )


def _steps(row: Row, layer: str) -> int:
    """Returns the number of states that a layer has for a row: one for each subword or token."""
    return len(row[0] if steps_of(layer) == "subwords" else row[1])


def _key(row: Row) -> str:
    return hashlib.sha256(np.r_[row[0], 0, row[1]].astype("<i4").tobytes()).hexdigest()[:32]


def _length(row: Row) -> int:
    """Returns the length to which a row's subwords and tokens are padded."""
    return bucket_length(max(map(len, row)), buckets_per_doubling=8, min_step=8)
