"""Settings for each family of backbones. To support another family, add it to `FAMILIES`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Weights = dict[str, NDArray[Any]]
ReadWeight = Callable[[str], NDArray[Any]]


@dataclass(frozen=True)
class BackboneFamily:
    """Describes how to load the checkpoints of one Hugging Face `model_type`.

    keras-nlp must have a converter for the family. Its backbone may take `token_ids`,
    `padding_mask` and `segment_ids`, and its layers must be `TransformerEncoder`s.

    Args:
        name: The `model_type` in `config.json`, which is also the prefix of the weights' names.
        start_token: The special token before a window of text.
        end_token: The special token after a window of text.
        pooler: The name of a dense layer that keras-nlp requires. No task uses it, so it is filled
            with zeros if a checkpoint lacks it.
        adjust_weights: Takes a function that reads a weight by name, and returns any weights to
            replace before keras-nlp reads the checkpoint.
    """

    name: str
    start_token: str = "[CLS]"
    end_token: str = "[SEP]"
    pooler: str | None = None
    adjust_weights: Callable[[ReadWeight], Weights] = lambda read: {}


def _add_token_type_to_positions(read: ReadWeight) -> Weights:
    """Adds RoBERTa's single token-type embedding to its position embeddings.

    keras-nlp omits that embedding, which adds the same vector at every position.
    """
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
