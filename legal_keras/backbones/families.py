"""What differs between the families of backbone. To support another, add it to `FAMILIES`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Weights = dict[str, NDArray[Any]]
ReadWeight = Callable[[str], NDArray[Any]]


@dataclass(frozen=True)
class BackboneFamily:
    """How to open the checkpoints of one `model_type` of Hugging Face.

    keras-nlp must have a converter for the family. Its backbone may take `token_ids`,
    `padding_mask` and `segment_ids`, and its layers must be `TransformerEncoder`s.

    Args:
        name: The `model_type` in `config.json`, and the prefix of the weights' names.
        start_token: The special token before a window of text.
        end_token: The special token after it.
        pooler: The name of a dense layer that keras-nlp insists on. No task uses it, so zeros
            stand in where a checkpoint has none.
        adjust_weights: Is given a function that reads a weight by its name, and returns any weights
            to replace before keras-nlp reads the checkpoint.
    """

    name: str
    start_token: str = "[CLS]"
    end_token: str = "[SEP]"
    pooler: str | None = None
    adjust_weights: Callable[[ReadWeight], Weights] = lambda read: {}


def _add_token_type_to_positions(read: ReadWeight) -> Weights:
    """keras-nlp skips RoBERTa's one token type, which adds the same vector at every position."""
    offset = read("roberta.embeddings.token_type_embeddings.weight")[0]
    positions = "roberta.embeddings.position_embeddings.weight"
    return {positions: read(positions) + offset} if np.any(offset) else {}


FAMILIES = {
    family.name: family
    for family in (
        BackboneFamily("albert", pooler="albert.pooler"),
        BackboneFamily("bert", pooler="bert.pooler.dense"),
        BackboneFamily("roberta", "<s>", "</s>", adjust_weights=_add_token_type_to_positions),
    )
}
