"""Subword tokenization inside a TensorFlow graph, with the results of the `tokenizers` library.

The backbone sees the text with each stretch of whitespace replaced by one space, and with a space
at the start.
"""

import base64
import warnings
from types import ModuleType
from typing import Any

import tensorflow as tf
from sentencepiece import sentencepiece_model_pb2

from legal_keras.backbones.byte_pairs import BytePairs
from legal_keras.backbones.families import FAMILIES
from legal_keras.errors import ModelError
from legal_keras.saved_model.text_kernels import import_tensorflow_text
from legal_keras.text import unicode
from legal_keras.text.feature_ids import GLUED
from legal_keras.text.tokens import Tokens, true_indices

# These limits bound the work on junk input. Every token is still tagged, even if the backbone reads
# only part of it.
_LONGEST_TOKEN = 100  # characters
_LONGEST_RUN = 64  # tokens with no space between them

# GPT-2's pre-tokenizer, which splits " it's 42!" into " it", "'s", " 42" and "!".
_GPT2_WORDS = (
    r"'(?:[stmd]|re|ve|ll)"  # the end of an English contraction
    r"| ?\p{L}+"  # letters
    r"| ?\p{N}+"  # digits
    r"| ?[^ \p{L}\p{N}]+"  # anything else
)
# BERT makes each punctuation mark, and optionally each Chinese character, a word of its own.
_BERT_PUNCTUATION = r"[\p{P}[:punct:]]"
_BERT_HAN = r"[\x{3400}-\x{4DBF}\x{4E00}-\x{9FFF}\x{F900}-\x{FAFF}\x{20000}-\x{2FA1F}]"

Spec = dict[str, Any]  # the contents of a tokenizer.json
Pieces = tuple[tf.RaggedTensor, tf.RaggedTensor]  # subword ids, and their start offsets in bytes


def tf_text() -> ModuleType:
    """Returns tensorflow-text, or raises a `ModelError` that says how to install it."""
    return import_tensorflow_text("a model on a backbone")


class Subwords(tf.Module):
    """Splits text into a backbone's subwords, and assigns each to the token in which it starts.

    The ids are one higher than the backbone's own, so that zero can be padding.

    Args:
        spec: The contents of a tokenizer.json for WordPiece, byte-level BPE or unigram
            SentencePiece.
        per_token: The maximum number of subwords that are kept for one token.
    """

    def __init__(self, spec: Spec, per_token: int) -> None:
        super().__init__()
        tf_text()  # fails now, and not when a graph is traced
        kinds: dict[str, Any] = {"WordPiece": _WordPiece, "BPE": _Bpe, "Unigram": _Unigram}
        self._per_token = per_token
        self._steps = [step["type"] for step in _normalizer_steps(spec["normalizer"])]
        self._split = kinds[spec["model"]["type"]](spec)
        if added := [token["content"] for token in spec["added_tokens"] if not token["special"]]:
            problem = f"the backbone's {len(added):,} added tokens, such as {added[0]!r},"
            warnings.warn(f"{problem} are read as its ordinary subwords", stacklevel=2)
        # A saved tokenizer does not name its family, so the family is found by its special tokens.
        special = {token["content"]: token["id"] + 1 for token in spec["added_tokens"]}
        pairs = ((family.start_token, family.end_token) for family in FAMILIES.values())
        if (pair := next((x for x in pairs if set(x) <= set(special)), None)) is None:
            raise ModelError("its tokenizer has no known special tokens to start and end a text")
        self._start_id, self._end_id = (special[token] for token in pair)

    @property
    def special_token_ids(self) -> list[int]:
        """The ids of the special tokens that start and end a window."""
        return [self._start_id, self._end_id]

    def __call__(self, tokens: Tokens) -> tf.Tensor:
        """Returns each token's subword ids, `int32[tokens, per_token]`, padded with zeros.

        A token that lies entirely inside an earlier token's subword has none.
        """
        distinct, index = tf.unique(tokens.words)
        forms = tf.strings.substr(distinct, 0, _LONGEST_TOKEN, unit="UTF8_CHAR")
        for step in self._steps:
            forms = _apply_normalizer_step(forms, step)

        # A run is a sequence of tokens with no space between them. Each is split as one string.
        is_spaced = tokens.gaps != GLUED
        is_spaced |= _positions_in_runs(is_spaced) % _LONGEST_RUN == 0
        forms = tf.where(is_spaced, " ", "") + tf.gather(forms, index)

        run_starts = true_indices(is_spaced)
        run_ids = tf.cumsum(tf.cast(is_spaced, tf.int32)) - 1
        runs, index = tf.unique(
            tf.strings.unsorted_segment_join(forms, run_ids, tf.size(run_starts))
        )
        ids, starts = (tf.gather(part, index) for part in self._split(runs))

        # Assign each subword to the token in which it starts, by byte offset.
        origins = tf.cumsum(tf.strings.length(forms), exclusive=True)
        starts = tf.cast(starts.values, tf.int32) + tf.gather(
            tf.gather(origins, run_starts), starts.value_rowids()
        )
        by_token = tf.RaggedTensor.from_row_starts(
            tf.cast(ids.values, tf.int32) + 1, tf.searchsorted(starts, origins), validate=False
        )
        return by_token.to_tensor(shape=[None, self._per_token])

    def pack(self, pieces: tf.Tensor, mask: tf.Tensor) -> dict[str, tf.Tensor]:
        """Converts windows of tokens to the backbone's inputs.

        Args:
            pieces: The subword ids of each token, `[rows, time, per_token]`.
            mask: `[rows, time]`, false at padding.

        Returns:
            subwords: Each window's ids between the start and end tokens, `[rows, length]`.
            firsts: The position of each token's first subword, `[rows, time]`, zero at padding.
        """
        counts = tf.math.count_nonzero(pieces, axis=2, dtype=tf.int32)
        firsts = tf.cumsum(counts, axis=1, exclusive=True) + tf.minimum(counts, 1)
        rows = tf.shape(pieces)[0]
        marks = [tf.fill([rows, 1], mark) for mark in (self._start_id, self._end_id)]
        flat = tf.concat([marks[0], tf.reshape(pieces, [rows, -1]), marks[1]], axis=1)
        return {
            "subwords": tf.ragged.boolean_mask(flat, flat > 0).to_tensor(),
            "firsts": tf.where(mask, tf.maximum(firsts, 1), 0),
        }


class _WordPiece(tf.Module):
    """Splits runs of text into subwords with WordPiece, as BERT does."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        model, splits_han = spec["model"], (spec["normalizer"] or {}).get("handle_chinese_chars")
        self._single_character = (
            f"{_BERT_PUNCTUATION}|{_BERT_HAN}" if splits_han else _BERT_PUNCTUATION
        )
        table = tf.lookup.KeyValueTensorInitializer(
            [*model["vocab"]], tf.constant([*model["vocab"].values()], tf.int64)
        )
        self._ids = tf.lookup.StaticHashTable(table, -1)
        self._tokenizer = tf_text().WordpieceTokenizer(
            self._ids,
            suffix_indicator=model["continuing_subword_prefix"],
            unknown_token=model["unk_token"],
            max_bytes_per_word=4 * _LONGEST_TOKEN,
        )

    def __call__(self, runs: tf.Tensor) -> Pieces:
        words, origins, _ = tf_text().regex_split_with_offsets(
            runs, f" |{self._single_character}", self._single_character
        )
        ids, starts, _ = self._tokenizer.tokenize_with_offsets(words.values)
        return _by_run(ids, starts, origins)


class _Bpe(tf.Module):
    """Splits runs of text into subwords with byte-level BPE, as RoBERTa does."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        if (spec["pre_tokenizer"] or {}).get("type") != "ByteLevel":
            raise ModelError("its tokenizer is a BPE that is not byte-level, as RoBERTa's is")
        self._pairs = BytePairs(spec["model"]["vocab"], spec["model"]["merges"])

    def __call__(self, runs: tf.Tensor) -> Pieces:
        words, origins, _ = tf_text().regex_split_with_offsets(runs, _GPT2_WORDS, "(?s).*")
        return _by_run(*self._pairs(words.values), origins)


class _Unigram(tf.Module):
    """Splits runs of text into subwords with a SentencePiece unigram model, as ALBERT does."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        model, steps = spec["model"], _normalizer_steps(spec["normalizer"])
        types = {token["id"]: "CONTROL" for token in spec["added_tokens"] if token["special"]}
        types[model["unk_id"]] = "UNKNOWN"
        table = "".join(step.get("precompiled_charsmap") or "" for step in steps)
        proto = sentencepiece_model_pb2.ModelProto(
            pieces=[
                {"piece": piece, "score": score, "type": types.get(index, "NORMAL")}
                for index, (piece, score) in enumerate(model["vocab"])
            ],
            normalizer_spec={"precompiled_charsmap": base64.b64decode(table)},
        )
        self._tokenizer = tf_text().SentencepieceTokenizer(proto.SerializeToString())
        self._joins_quotes = any(step.get("pattern") == {"String": "''"} for step in steps)

    def __call__(self, runs: tf.Tensor) -> Pieces:
        if self._joins_quotes:
            # The control character keeps the byte offsets right, and SentencePiece drops it.
            runs = tf.strings.regex_replace(runs, "``|''", '"\x01')
        ids, starts, _ = self._tokenizer.tokenize_with_offsets(runs)
        return ids, starts


def _by_run(ids: tf.RaggedTensor, starts: tf.RaggedTensor, origins: tf.RaggedTensor) -> Pieces:
    """Regroups subwords from words to runs. `origins` is each word's byte offset in its run."""
    shifted = tf.cast(starts.values, tf.int64) + tf.gather(origins.values, starts.value_rowids())
    splits = tf.gather(ids.row_splits, origins.row_splits)
    ids = tf.RaggedTensor.from_row_splits(ids.values, splits, validate=False)
    return ids, ids.with_values(shifted)


def _positions_in_runs(starts_run: tf.Tensor) -> tf.Tensor:
    """Returns each token's position within its run, counting from 0."""
    runs = tf.cumsum(tf.cast(starts_run, tf.int32)) - 1
    return tf.range(tf.size(starts_run)) - tf.gather(true_indices(starts_run), runs)


def _normalizer_steps(normalizer: Spec | None) -> list[Spec]:
    """Flattens a normalizer into a list of steps. An unsupported one raises a `ModelError`."""
    match normalizer:
        case None:
            return []
        case {"type": "Sequence", "normalizers": parts}:
            return [step for part in parts for step in _normalizer_steps(part)]
        case {"type": "BertNormalizer", "lowercase": lower, "strip_accents": strip}:
            names = ["Clean"] * normalizer["clean_text"]
            names += ["NFD", "StripNonspacing"] * (lower if strip is None else strip)
            return [{"type": name} for name in names + ["Lowercase"] * lower]
        case (
            {"type": "NFC" | "NFD" | "NFKC" | "NFKD" | "Lowercase" | "StripAccents"}
            | {"type": "Precompiled" | "Strip"}
            | {"type": "Replace", "pattern": {"String": "``" | "''"} | {"Regex": " {2,}"}}
        ):
            return [normalizer]
    raise ModelError(f"its tokenizer has a normalizer that no graph op matches: {normalizer}")


def _apply_normalizer_step(forms: tf.Tensor, kind: str) -> tf.Tensor:
    """Applies one step of a normalizer to tokens.

    Steps that are not handled here either concern whitespace, which no token contains, or are
    applied by `_Unigram`.
    """
    dropped = {"Clean": r"[\p{C}\x{FFFD}]", "StripAccents": r"\p{M}", "StripNonspacing": r"\p{Mn}"}
    if kind in dropped:
        return tf.strings.regex_replace(forms, dropped[kind], "")
    if kind in unicode.FORMS:
        return unicode.normalize(forms, kind)
    return tf.strings.lower(forms, encoding="utf-8") if kind == "Lowercase" else forms
