"""Grouping items into batches of a bounded size, and padding them to a few lengths."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")
Result = TypeVar("Result")


def batch_by_size(
    items: Iterable[Item],
    size_of: Callable[[Item], int],
    *,
    max_size: float = np.inf,
    max_items: float = np.inf,
    padded: bool = False,
) -> Iterator[list[Item]]:
    """Yields the items in order, in batches within both limits. A larger item goes alone.

    Args:
        items: What to group. Sort them by size first, if their order is free.
        size_of: Gives the size of an item, such as its tokens or characters.
        max_size: The limit on the sizes of a batch, added up.
        max_items: The limit on the number of items in a batch.
        padded: Whether each item counts as much as the largest in its batch.

    Example:
        >>> list(batch_by_size(["a", "bcd", "e", "fghijk"], len, max_size=5))
        [['a', 'bcd', 'e'], ['fghijk']]
        >>> list(batch_by_size(["a", "b", "cde", "f"], len, max_size=6, padded=True))
        [['a', 'b'], ['cde', 'f']]
    """
    batch: list[Item] = []
    total = largest = 0
    for item in items:
        size = size_of(item)
        total, largest = total + size, max(largest, size)
        needed = largest * (len(batch) + 1) if padded else total
        if batch and (needed > max_size or len(batch) >= max_items):
            yield batch
            batch, total, largest = [], size, size
        batch.append(item)
    if batch:
        yield batch


def run_in_halves(
    run: Callable[[list[Item]], Result], batch: list[Item], is_refusal: Callable[[Exception], bool]
) -> Iterator[tuple[list[Item], Result]]:
    """Yields a batch with its result or, if `run` refuses the batch, does so for each half in turn.

    This is for a limit that only `run` can check. The refusal of a single item is raised.

    Example:
        >>> def letter(digits):
        ...     return "abcdefghij"[sum(digits)]
        >>> list(run_in_halves(letter, [9, 8, 1], lambda error: isinstance(error, IndexError)))
        [([9], 'j'), ([8, 1], 'j')]
    """
    try:
        result = run(batch)
    except Exception as error:
        if len(batch) == 1 or not is_refusal(error):
            raise
    else:
        yield batch, result
        return
    middle = len(batch) // 2
    yield from run_in_halves(run, batch[:middle], is_refusal)
    yield from run_in_halves(run, batch[middle:], is_refusal)


def bucket_length(length: int, *, buckets_per_doubling: int, min_step: int = 1) -> int:
    """Rounds a length up to one of a few, since JAX and XLA compile once for each shape.

    More buckets mean less padding and more compiling. Every power of two from `min_step` on is one.

    Example:
        >>> sorted({bucket_length(n, buckets_per_doubling=2, min_step=8) for n in range(100)})
        [8, 16, 24, 32, 48, 64, 96, 128]
    """
    power_of_two = 1 << (max(length, 1).bit_length() - 1)
    step = max(power_of_two // buckets_per_doubling, min_step)
    return max(-(-length // step), 1) * step


def bucket_by_length(
    items: Sequence[Item],
    length_of: Callable[[Item], int],
    *,
    max_size: float = np.inf,
    max_items: float = np.inf,
    rng: np.random.Generator | None = None,
    exact_length_of: Callable[[Item], int] | None = None,
) -> list[list[Item]]:
    """Returns batches in which every item has the same length, such as `bucket_length` gives.

    The limits are as for `batch_by_size`. With an `rng`, both the items and the batches are
    shuffled; without, the shortest come first. With `exact_length_of`, which `length_of` must
    round, a batch holds items that are neighbours by that length.

    Example:
        >>> bucket_by_length(["ab", "c", "de", "fg", "h"], len, max_size=4)
        [['c', 'h'], ['ab', 'de'], ['fg']]
    """

    def shuffled(values: Sequence[Any]) -> list[Any]:
        return [values[i] for i in rng.permutation(len(values))] if rng else list(values)

    buckets = groupby(sorted(shuffled(items), key=exact_length_of or length_of), key=length_of)
    limits = {"max_size": max_size, "max_items": max_items}
    return shuffled(
        [batch for _, x in buckets for batch in batch_by_size(x, length_of, padded=False, **limits)]
    )


def pad_rows(rows: Sequence[NDArray[Any]], length: int, num_rows: int = 0) -> NDArray[Any]:
    """Stacks the rows, each followed by zeros up to `length`. Empty rows fill up to `num_rows`."""
    batch = np.zeros((max(num_rows, len(rows)), length, *rows[0].shape[1:]), rows[0].dtype)
    for index, row in enumerate(rows):
        batch[index, : len(row)] = row
    return batch
