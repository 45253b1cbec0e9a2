r"""Finds where the sentences of a judgment start, in TensorFlow ops.

Each text is reduced to a string with two symbols for each token: its gap and its kind. The rules
are regular expressions over that string. Each changes one symbol, such as a gap to `|`.

    Gaps           _ none   a space   \n after a full line   \r after a short line   | a start
    Words          a "court"   A "Court"   f F "of"   T "After"   S "The"   U "THE"   H "ORDER"
    Numbers        1 up to three digits   9 more   r R "iv"   i I one letter   v "v"
    Abbreviations  p P "Smt"   n N "Art"   b B "Ors"   # "No"   J "JJ"
    Stops          . ? end a sentence   O may end one   o does not   = ends an item's number
    Others         , : ; ( ) " - themselves   * a footnote mark   ~ dots   @ a bullet   x the rest
"""

import tensorflow as tf

from legal_keras.text.sentence_symbols import START, gap_symbols, kind_symbols
from legal_keras.text.tokens import Tokens, decode, encode, true_indices

MAX_SENTENCE_TOKENS = 256

# RE2 has no verbose mode, so the rules are made from named parts. Every repetition is bounded,
# which keeps the time linear.
_GAP = r"[ \n\r]"
_BREAK = r"[\n\r]"
_ANY_GAP = r"[_ \n\r]"
_QUOTE = f'(?:"{_ANY_GAP})?'
_CAPITAL = "[AIJRFTSUHPNB#]"
_FIRST_WORD = f'(?:["(~]{_ANY_GAP}){{0,4}}{_CAPITAL}'  # Court, ("Court or "...Court
_OPENING_WORD = f'(?:"_)?(?:[TSU]|[I#]{_GAP}[af])'  # The, A perusal or No costs
_LAST_WORD = '[aAiIJrRHbB19)"*x]'  # what a heading may end with
_CLOSERS = r'(?:_[")*~]| \)){0,4}(?:_1|_\(_1_\))?'  # what follows a stop: .") or .12 or .[12]
_COLON = ":(?:[_ ]-)?"  # : or :-
_LIST_BREAK = f"(?:{_COLON}|;|[;,?]{_GAP}[fF])"  # also ; or ; and

_NUMBER = "(?:1(?:_o_1){0,3}|1(?:_-)?_I|[rR])"  # 4, 4.2, 10-B or iv
_PARAGRAPH = f"{_QUOTE}{_NUMBER}_="  # 4. or "4.2.
_LABEL = rf"(?:\({_ANY_GAP})?(?:{_NUMBER}(?:_i)?|[iIJv]){_ANY_GAP}\)"  # (iv), (2a) or b)
_ITEM = f"(?:{_PARAGRAPH}|{_QUOTE}(?:{_LABEL}|[iv]_=|1(?:_o_1){{1,3}}|@))"  # also b. or 4.2
_CAPITAL_ITEM = f"{_ITEM}{_ANY_GAP}{_FIRST_WORD}"  # (ii) Whether

_TITLE = "(?:(?:A )?H|[IJ](?: [IJ]){4,12})(?:[_ ][:-]){0,2}"  # ORAL ORDER: or O R D E R
_LINE = r"(?:[^|][_ ]){0,24}"  # a line of a heading, without its last token
_REMARK = rf"\|\(_(?:[^|]{_ANY_GAP}){{1,24}}\)"  # (emphasis added), at the start of a sentence
_HEADING = rf"\|(?:{_LINE}[^|]\r){{0,3}}{_LINE}(?:[aAHB9)*]|{_COLON}|[aA#O] [1IR])"

# What may come before a paragraph's number, with the gap. A number that follows anything else ends
# its sentence, as in "under Section 302." at the start of a line.
_BEFORE_PARAGRAPH = "|".join(
    [
        r"\|",
        f"(?:[^1].[.?]|[bBJ]_O|{_LIST_BREAK}){_CLOSERS}{_GAP}",
        f'(?:[.?19)"J]|O_[iI]_O){_CLOSERS}{_BREAK}',
        rf"(?:{_LAST_WORD}|-|[iI]_O)\r",
    ]
)


def _mark(before: str, gap: str, after: str) -> tuple[str, str]:
    """Returns a rule that starts a sentence at a `gap` between two patterns."""
    return f"({before}){gap}({after})", rf"\1{START}\2"


def _change(before: str, kind: str, after: str, new_kind: str) -> tuple[str, str]:
    """Returns a rule that changes the kind of a token between two patterns."""
    return f"({before}){kind}({after})", rf"\1{new_kind}\2"


_DECIMAL_POINT = _change("[19]_", r"\.", "_[19]", "o")
_STOP_RULES = (
    # "5.30" and "12.3.2019". Matches cannot overlap, so the second point takes another pass.
    _DECIMAL_POINT,
    _DECIMAL_POINT,
    # "Smt.", "v.", "M/s." and "u/s."
    _change("(?:[pPv]|[iIv]_,_[iI])_", r"\.", "", "o"),
    # "Ors.", "K.", "Or.8", and the "OS." of "OS. No. 4"
    _change("[iIJnNbB#]_", r"\.", "", "O"),
    _change("[FT]_", r"\.", "_[19]", "O"),
    _change("[AFT]_", r"\.", f"{_ANY_GAP}#_O", "O"),
    # The first dot of several.
    _change("", r"\.", "_~", "~"),
    # "4." and "b."
    _change(f"(?:{_BEFORE_PARAGRAPH}){_QUOTE}{_NUMBER}_", "[.O]", "", "="),
    _change(rf"(?:\||(?:[.?]|{_LIST_BREAK}){_CLOSERS}{_GAP})[iv]_", "[oO]", "", "="),
    _change(f"{_BREAK}i_", "O", f"{_GAP}{_CAPITAL}", "="),
)
_START_RULES = (
    # "dismissed. Costs", "Why? (ii)", "held.12 The", "fled. 20 men" and "dismissed.The"
    _mark(f"[.?]{_CLOSERS}", _GAP, f"{_FIRST_WORD}|{_ITEM}|1{_GAP}{_FIRST_WORD}"),
    _mark(f"a.[.?]{_CLOSERS}", _GAP, "[19]"),
    _mark("[aA9]_[.?]", "_", "[TS]"),
    # "& Ors. The", "Ltd. 5. We" and "quashed ... The"
    _mark(f"O{_CLOSERS}", _GAP, f"{_OPENING_WORD}|{_PARAGRAPH}"),
    _mark(f"~{_CLOSERS}", _GAP, f"[SU]|{_PARAGRAPH}"),
    _mark(f"[aA9]_~{_CLOSERS}", _GAP, _OPENING_WORD),
    _mark(f"[BI]_O{_CLOSERS}", _BREAK, _CAPITAL_ITEM),
    # After the name of the judgment's author: "Rao, J. Leave granted" and "RAO J.-This appeal"
    _mark(rf",(?:_\*)?{_ANY_GAP}(?:I_O[_ ])?J(?:_O_I)?(?:_O)?{_CLOSERS}", _BREAK, _FIRST_WORD),
    _mark(f",{_GAP}J_O", " ", f"A{_GAP}a"),
    _mark("J_O(?:[_ ][:-]){0,2}", _ANY_GAP, "[TS]"),
    # The items of a list, if they start with capitals: "are: (i) Whether ...; and (ii) Whether"
    _mark(_LIST_BREAK, _GAP, _CAPITAL_ITEM),
    # A signature: "......J." or "(A. RAO)"
    _mark(f"[.?O]{_CLOSERS}", _BREAK, "~"),
    _mark(f"[.?O]{_CLOSERS}", " ", "~(?:_[~.]){0,12}(?:[_ ],)?[_ ][IJ]_O"),
    _mark("(?:O_I|B)_O", r"\r", rf"\({_ANY_GAP}[AI]"),
    # A title on a line of its own, or just before the first sentence.
    _mark("[^fFo]", _BREAK, rf"{_TITLE}[\n\r|][^af,]"),
    _mark(rf"\|{_TITLE}", _BREAK, "[^af,]"),
    _mark(rf"(?:\||: ){_TITLE}", " ", "[TS]"),
    # A line with no stop, before one that plainly starts a sentence.
    _mark(f"{_LAST_WORD}|{_COLON}", _BREAK, f"S|{_PARAGRAPH}"),
    _mark(f"{_LAST_WORD}|{_COLON}", r"\r", f"[TU]|{_CAPITAL_ITEM}|1 [TS]"),
    _mark(_COLON, _BREAK, "T"),
    # A remark in brackets, after a quotation and before the next sentence.
    _mark('[.?]_"', _GAP, r"\(_a"),
    _mark(_REMARK, _BREAK, _FIRST_WORD),
    _mark(_REMARK, " ", "[SU]"),
    # A heading: up to four short lines at the start of a sentence.
    _mark(_HEADING, r"\r", _FIRST_WORD),
    # An item's number is never a sentence by itself.
    (rf"(\|(?:{_ITEM}|{_QUOTE}[1I])(?:_[.O])?)\|({_FIRST_WORD})", r"\1 \2"),
)

# A run that is too long is cut after one of these kinds, best first, or else at a line break.
_PREFERRED_BREAKS = (";", ".?:", "-", "O", ",")
_LONGEST_STEP = 160


def sentence_starts(tokens: Tokens) -> tf.Tensor:
    """Returns `bool[tokens]`, which is true at the first token of each sentence.

    A text's first token always starts one, and none has more than `MAX_SENTENCE_TOKENS` tokens. A
    heading counts as a sentence, and a paragraph's number is part of its first sentence.

    Args:
        tokens: The result of `join_broken_words(tokenize(texts))`.
    """
    symbols = tf.stack([gap_symbols(tokens), kind_symbols(tokens.words)], axis=1)
    texts = encode(tf.reshape(symbols, [-1]), 2 * tokens.row_splits)
    for pattern, rewrite in (*_STOP_RULES, *_START_RULES):
        texts = tf.strings.regex_replace(texts, pattern, rewrite)
    gaps, kinds = tf.unstack(tf.reshape(decode(texts)[1], [-1, 2]), axis=1)
    return _cut_long_runs(gaps == ord(START), _break_quality(gaps, kinds))


def _break_quality(gaps: tf.Tensor, kinds: tf.Tensor) -> tf.Tensor:
    """Scores the place before each token as a place for a cut. Inside a word it is zero."""
    after_kind, at_gap = [0] * 128, [0] * 128
    for rank, symbols in enumerate(reversed(_PREFERRED_BREAKS), start=1):
        for symbol in symbols:
            after_kind[ord(symbol)] = 2 * rank
    at_gap[ord(" ")], at_gap[ord("\n")], at_gap[ord("\r")] = 1, 2, 5
    quality = tf.gather(at_gap, gaps)
    return quality + tf.minimum(quality, 1) * tf.gather(after_kind, tf.roll(kinds, 1, 0))


def _cut_long_runs(starts: tf.Tensor, quality: tf.Tensor) -> tf.Tensor:
    """Adds starts so that no sentence is too long.

    A long run is divided into equal steps, and each cut moves to the best break within reach. The
    reach is such that two cuts which move apart still leave at most `MAX_SENTENCE_TOKENS`.
    """
    firsts = true_indices(starts)
    lengths = tf.concat([firsts, tf.shape(starts)], 0)[1:] - firsts
    pieces = tf.where(lengths > MAX_SENTENCE_TOKENS, -(-lengths // _LONGEST_STEP), 1)
    cut_ends = tf.cumsum(pieces - 1)
    cuts = tf.range(tf.reduce_sum(pieces - 1))
    run = tf.searchsorted(cut_ends, cuts, side="right")
    steps_left = tf.cast(tf.gather(cut_ends, run) - cuts, tf.int64)
    length, count = (tf.cast(tf.gather(x, run), tf.int64) for x in (lengths, pieces))
    centres = tf.gather(firsts + lengths, run) - tf.cast(steps_left * length // count, tf.int32)

    reach = (MAX_SENTENCE_TOKENS - _LONGEST_STEP) // 2
    shifts = tf.constant(sorted(range(-reach, reach + 1), key=abs))  # the nearest wins a tie
    scores = tf.gather(quality, centres[:, None] + shifts) * tf.size(shifts)
    best = tf.argmax(scores - tf.range(tf.size(shifts)), axis=1)
    places = centres + tf.gather(shifts, best)
    return starts | (tf.scatter_nd(places[:, None], tf.ones_like(places), tf.shape(starts)) > 0)
