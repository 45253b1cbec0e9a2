"""Removes earlier convictions from Chinese facts, since they are no charges of the present case."""

import tensorflow as tf

from legal_keras.text.chinese.matching import (
    covered,
    find_all,
    read_patterns,
    without_compact,
    without_spaces,
)
from legal_keras.text.folding import Folded


def without_criminal_records(facts: Folded) -> Folded:
    """Returns the facts without passages such as 曾因犯抢劫罪被判处有期徒刑三年.

    An earlier administrative penalty stays, since it is an element of some offences.
    """
    compact = without_spaces(facts)
    spans = find_all(compact.strings(), read_patterns("verdicts.toml")["record"])
    return without_compact(facts, covered(*spans, tf.size(compact.origins)))
