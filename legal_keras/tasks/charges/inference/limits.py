"""Reads and checks the graph's inputs, which any client may have written."""

import tensorflow as tf

from legal_keras.data.cases import MAX_FACT_CHARACTERS
from legal_keras.data.defendants import MAX_DEFENDANTS, MAX_NAME_CHARACTERS
from legal_keras.data.records import MAX_CHARACTERS
from legal_keras.saved_model.signature import MAX_REQUEST_ROWS

# A reply is padded to its case with the most defendants. No request of `Client` has more places.
MAX_DEFENDANT_PLACES = MAX_REQUEST_ROWS * MAX_DEFENDANTS
_MAX_TEXTS = 10_000  # Each gets a row of every label.


def within_limits(text: tf.Tensor) -> tf.Tensor:
    """Returns the texts, or fails if they are too long or too many."""
    sizes = tf.cast(tf.strings.length(text, unit="UTF8_CHAR"), tf.int64)
    limits = {
        f"a case may hold {MAX_FACT_CHARACTERS:,} characters at most": (
            tf.reduce_all(sizes <= MAX_FACT_CHARACTERS)
        ),
        f"a request may hold {_MAX_TEXTS:,} cases and {MAX_CHARACTERS:,} characters at most": (
            (tf.size(sizes) <= _MAX_TEXTS) & (tf.reduce_sum(sizes) <= MAX_CHARACTERS)
        ),
    }
    return checked(text, limits)


def named_defendants(defendants: tf.Tensor, text: tf.Tensor) -> tf.RaggedTensor:
    """Returns the distinct names for each text in order, as `(texts, None)`, without blank ones.

    Args:
        defendants: A string for each text, which holds its names with line feeds between them.
        text: The texts.
    """
    lines = tf.strings.length(tf.strings.regex_replace(defendants, r"[^\n]+", ""))
    too_many = f"a case may name {MAX_DEFENDANTS} defendants at most"
    defendants = checked(
        defendants,
        {
            "expected one string of defendants for each text": tf.size(defendants) == tf.size(text),
            # This is checked before splitting, which takes far more memory than the request did.
            too_many: tf.reduce_all(lines <= 2 * MAX_DEFENDANTS),
        },
    )
    valid = tf.strings.unicode_transcode(defendants, "UTF-8", "UTF-8", errors="strict")
    given = tf.strings.split(valid, "\n")
    names = tf.strings.regex_replace(given.values, r"^[\s\pZ]+|[\s\pZ]+$", "")
    names, rows = (tf.boolean_mask(x, names != "") for x in (names, given.value_rowids()))

    keys, key_ids = tf.unique(tf.strings.as_string(rows) + " " + names)
    first = tf.math.unsorted_segment_min(tf.range(tf.size(names)), key_ids, tf.size(keys))
    named = tf.RaggedTensor.from_value_rowids(
        tf.gather(names, first), tf.gather(rows, first), given.nrows(), validate=False
    )
    most = tf.maximum(tf.reduce_max(named.row_lengths()), 0)
    limits = {
        too_many: most <= MAX_DEFENDANTS,
        f"a defendant's name may have {MAX_NAME_CHARACTERS} characters at most": tf.reduce_all(
            tf.strings.length(names, unit="UTF8_CHAR") <= MAX_NAME_CHARACTERS
        ),
        f"with so many defendants in a case, a request may hold {MAX_REQUEST_ROWS} cases": (
            most * named.nrows() <= MAX_DEFENDANT_PLACES
        ),
    }
    return named.with_values(checked(named.values, limits))


def checked(values: tf.Tensor, limits: dict[str, tf.Tensor]) -> tf.Tensor:
    """Returns `values`, or fails with the message of a limit that does not hold."""
    with tf.control_dependencies([tf.Assert(holds, [limit]) for limit, holds in limits.items()]):
        return tf.identity(values)
