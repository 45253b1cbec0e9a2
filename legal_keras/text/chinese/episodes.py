"""Splits the facts of a case into episodes, each of which may tell of an offence of its own."""

import tensorflow as tf

from legal_keras.text.chinese.matching import CUT, lengths
from legal_keras.text.folding import Folded
from legal_keras.text.tokens import previous, true_indices

# The end of a sentence, but not a decimal point. A clause that opens with "also" counts as one.
_SENTENCE_ENDS = {
    r"([;!?]|\D\.)": rf"\1{CUT}",
    r"(\d\.)(\D|\d{4} ?年)": rf"\1{CUT}\2",
    r"(, ?)(另|此外|又|还|同时)": rf"\1{CUT}\2",
}
# The opening of an account, such as 公诉机关指控 or 另查明.
_HEADING = r"[^,:]{0,25}(?:指控|查明|认定)"
# A date near the start, the number of an item in a list, or a word for "also".
_NEW_EVENT = (
    r".{0,20}?(?:\d{4}年|[同次][年月]|\d月\d+日)"
    r"|\(?[一二三四五六七八九十\d]{1,2}[、).]"
    r"|[^,]{0,10}(?:另|此外|又|还|同时)"
)
_STRIDE = 80  # About one episode starts in each run of this many characters, apart from headings.
_SHORT_TEXT = 240  # In a text of up to this many characters, each sentence is an episode.
_MIN_CHARACTERS = 12  # No episode starts so near to the start or the end of its text.


def split_episodes(facts: Folded) -> tuple[Folded, tf.Tensor]:
    """Returns the episodes of a batch of texts, and the index of each one's text.

    A text's episodes are in order and make up the whole of it. An empty text has none.
    """
    marked = facts.strings()
    for pattern, rewrite in _SENTENCE_ENDS.items():
        marked = tf.strings.regex_replace(marked, pattern, rewrite)
    pieces = tf.raw_ops.StringSplitV2(input=marked, sep=CUT)
    sizes = lengths(pieces.values)
    kept = true_indices(sizes > 0)
    starts = tf.gather(tf.cumsum(sizes, exclusive=True), kept)
    rows = tf.cast(tf.gather(pieces.indices[:, 0], kept), tf.int32)
    sentences = tf.strings.regex_replace(tf.gather(pieces.values, kept), " ", "")

    splits = facts.codes.row_splits
    before, after = starts - tf.gather(splits, rows), tf.gather(splits, rows + 1) - starts
    is_short = before + after <= _SHORT_TEXT
    is_heading = tf.strings.regex_full_match(sentences, f"(?:{_HEADING}).*")
    is_event = tf.strings.regex_full_match(sentences, f"(?:{_NEW_EVENT}).*")
    is_inside = tf.minimum(before, after) >= _MIN_CHARACTERS
    candidates = true_indices((before == 0) | (is_inside & (is_short | is_heading | is_event)))

    starts, rows, before, is_sure = (
        tf.gather(values, candidates) for values in (starts, rows, before, is_short | is_heading)
    )
    opens = (before == 0) | is_sure | (before // _STRIDE != previous(before // _STRIDE, -1))
    episode_splits = tf.concat([starts[opens], splits[-1:]], 0)
    codes = tf.RaggedTensor.from_row_splits(facts.codes.values, episode_splits, validate=False)
    return Folded(codes, facts.origins), rows[opens]
