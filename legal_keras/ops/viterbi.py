"""The Viterbi algorithm, arranged so that each step is a few vectorised ops.

Tensors here are time-major and right-padded, as in `forward_backward`.
"""

import math
from functools import reduce

import keras
from keras import ops

from legal_keras.ops.packing import Tensor
from legal_keras.ops.scan import is_compiled, scan_states

_MOST_TAGS_TO_UNROLL = 64


def best_tags(scores: Tensor, transitions: Tensor, mask: Tensor) -> Tensor:
    """Returns the tags of each row's best path, int32 `(time, batch)`.

    The values at padding mean nothing. Of tied tags, the lowest wins.
    """
    # One extra tag is used before the first step and at padding, and transitions to and from it
    # score zero. The batch axis comes last, so that every reduction is vectorised over it.
    num_tags = transitions.shape[0]
    tag_ids = ops.arange(num_tags + 1, dtype=scores.dtype)[:, None]
    is_real_tag = tag_ids < num_tags
    scores = ops.pad(ops.transpose(scores, (0, 2, 1)), [[0, 0], [0, 1], [0, 0]])
    scores = ops.stop_gradient(ops.where(ops.equal(mask[:, None], is_real_tag), scores, -math.inf))
    transitions = ops.stop_gradient(ops.pad(transitions, [[0, 1], [0, 1]]))
    expanded_transitions = ops.expand_dims(transitions, 2)  # (from, to, 1)
    has_xla = is_compiled()

    def forward(best: Tensor, score: Tensor) -> Tensor:
        best -= ops.max(best, axis=0)  # (from, batch)
        if has_xla and num_tags <= _MOST_TAGS_TO_UNROLL:
            # XLA makes one loop of these, which is quicker than its reduction over a short axis.
            paths = (best[tag] + expanded_transitions[tag] for tag in range(num_tags + 1))
            return reduce(lambda x, y: ops.where(x > y, x, y), paths) + score
        if best.shape[1] == 1:  # XLA is ten times slower with a last axis of one
            return ops.max(best + transitions, axis=0)[:, None] + score
        return ops.max(ops.expand_dims(best, 1) + expanded_transitions, axis=0) + score

    def backward(next_tags: Tensor, best: Tensor) -> Tensor:
        paths = best + ops.take(transitions, next_tags, axis=1)
        tied_for_best = ops.where(paths < ops.max(paths, axis=0), math.inf, tag_ids)
        return ops.cast(ops.min(tied_for_best, axis=0), "int32")  # `argmax` does not vectorise

    # Without XLA, an iteration of TensorFlow's loop costs about as much as one of these steps.
    unroll = 4 if keras.backend.backend() == "tensorflow" and not has_xla else 1
    # Only the maxima are kept; each argmax is recovered on the way back.
    before_start = ops.where(is_real_tag, -math.inf, ops.zeros_like(scores[0]))
    best = scan_states(forward, before_start, scores, unroll=unroll)
    after_end = ops.zeros_like(mask[0], dtype="int32")
    return scan_states(backward, after_end, best, reverse=True, unroll=unroll)
