import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from legal_keras.data.batching import batch_by_size, bucket_by_length, bucket_length

SIZES = st.lists(st.integers(0, 30), max_size=30)


@given(SIZES, st.integers(1, 40), st.integers(1, 6), st.booleans())
def test_batches_keep_the_order_and_are_as_full_as_the_limits_allow(sizes, limit, rows, padded):
    def fits(batch):
        return len(batch) <= rows and (max(batch) * len(batch) if padded else sum(batch)) <= limit

    batches = list(batch_by_size(sizes, int, max_size=limit, max_items=rows, padded=padded))
    assert [size for batch in batches for size in batch] == sizes
    assert all(fits(batch) or len(batch) == 1 for batch in batches)
    assert not any(fits([*a, b[0]]) for a, b in zip(batches, batches[1:], strict=False))  # noqa: RUF007


@given(SIZES, st.integers(0, 9))
def test_shuffled_buckets_hold_each_item_once_in_as_many_batches(sizes, seed):
    batches = bucket_by_length(sizes, int, max_size=20, rng=np.random.default_rng(seed))
    assert sorted(size for batch in batches for size in batch) == sorted(sizes)
    assert all(len(set(batch)) == 1 for batch in batches)
    assert len(batches) == len(bucket_by_length(sizes, int, max_size=20))


@given(st.integers(1, 5000), st.sampled_from([1, 2, 4, 8]))
def test_a_bucket_never_passes_the_next_power_of_two(length, buckets):
    rounded = bucket_length(length, buckets_per_doubling=buckets)
    assert length <= rounded <= min(2 ** np.ceil(np.log2(length)), length * (1 + 1 / buckets))
