"""The extractive summary: the sentences of a judgment that tell its case best."""

from collections.abc import Sequence

import numpy as np

from legal_keras.briefs.summary.ngrams import find_ngrams
from legal_keras.data.sentences import Sentence

__all__ = ["summarize"]


def summarize(text: str, sentences: Sequence[Sentence], max_words: int) -> list[Sentence]:
    """Chooses the sentences of a judgment's summary.

    Args:
        text: The judgment.
        sentences: Its sentences in order, each labelled with its rhetorical role.
        max_words: The most words that the chosen sentences may have together.

    Returns:
        Some of `sentences`, in the judgment's order.
    """
    body = [x for x in sentences if x.label not in ("PREAMBLE", "NONE")]
    texts = [text[x.start : x.end] for x in body]
    lengths = [len(x.split()) for x in texts]
    _, pairs = find_ngrams(texts)
    centrality = pairs.mean(np.log(np.bincount(pairs.ids))[pairs.ids])
    ranked = [i for i in np.argsort(-centrality).tolist() if lengths[i] >= 4]
    best = {body[i].label: i for i in reversed(ranked)}
    required = [best[role] for role in ("RPC", "ISSUE", "FAC") if role in best]
    pairs_of = pairs.by_sentence()
    chosen, seen = [], set[int]()
    for i in required + ranked:
        if lengths[i] <= max_words and len(set(pairs_of[i]) - seen) > 0.4 * len(pairs_of[i]):
            chosen.append(i)
            seen.update(pairs_of[i])
            max_words -= lengths[i]
    return [body[i] for i in sorted(chosen)]
