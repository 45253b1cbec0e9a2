"""Tests the sentence splitter. Every text here is invented, and ¦ marks a sentence's start."""

import textwrap
from itertools import pairwise

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from tensorflow.core.protobuf import meta_graph_pb2

from legal_keras.saved_model.allowed_ops import unsupported_ops
from legal_keras.text.broken_words import join_broken_words
from legal_keras.text.sentences import MAX_SENTENCE_TOKENS, sentence_starts
from legal_keras.text.tokens import tokenize

# These split alike however they are wrapped.
PROSE = [
    "He was convicted under S. 302 of the Code. ¦The appeal fails.",
    "He was convicted under Section 302 IPC. ¦The appeal fails.",
    "He was charged u/s. 302. ¦The trial began.",
    "See Mohan Lal v. The State of Punjab & Ors. ¦The Court agreed.",
    "Mohan Lal & Ors. v. Union of India was cited. ¦It does not apply.",
    "Respondent No. 2 paid Rs. 5,000.50 on 12.03.2019 at 5.30 p.m. ¦He got no receipt.",
    "He applied under Section 482 Cr.P.C. on that day. ¦Notice was issued.",
    "He applied under Section 482 Cr.P.C. ¦The High Court refused.",
    "Dr. A. K. Verma and Smt. Rani Devi saw M/s. Reliance Traders. ¦Nobody else did.",
    "See A.I.R. 1950 S.C. 27 and (2005) 3 S.C.C. 112 at p. 115. ¦Both apply.",
    "P.W. 3 proved Ex. P-4 in Crl.MC. No. 8 of 2015 and OS. No. 4. ¦She was believed.",
    'He said, "I did not do it." ¦Nobody believed him.',
    "He said (as recorded in the diary.) ¦Nobody believed him.",
    "The rule is settled.12 ¦Courts follow it.[13] ¦So do we.² ¦Costs follow.",
    "1. Leave granted. ¦2. Heard counsel. ¦2.1. Notice was served. ¦2.2 Nobody came.",
    "Two questions arise: ¦(i) Whether the suit is barred? ¦(ii) Whether notice was given?",
    'It reads: ¦"10B. The tenant shall pay." ¦(emphasis added) ¦The text is clear.',
    "The points are:- ¦1. Whether he signed; and ¦2. Whether he paid.",
]
# These rely on letter case.
MIXED_CASE = [
    "He applied under Section 482 Cr.P.C. ¦A notice was issued.",
    "The suit is against Sagar Mills Ltd. ¦No costs are due.",
    "The suit against Sagar Mfrs. Association was dismissed.¦The appeal followed.",
    "He must show (a) that he paid; (b) that he asked; and (c) that he was refused.",
    "The mob fled. ¦20 men were held.",
    "As Rao, J. observed, the rule is old. ¦Rao, J. ¦Leave granted.",
    "The Judgment of the Court was delivered by RAO, J.-¦This appeal is by the tenant.",
]
FULL_LINE = "the tenant had paid the rent into court on each of the due dates"
LAYOUTS = [
    f"IN THE HIGH COURT OF KERALA\n¦Anil v. Sunil\n¦JUDGMENT\n¦Counsel says {FULL_LINE}.",
    f"Anil ... Appellant\n\n¦J U D G M E N T\n\n¦A. RAO, J.\n¦1.\nCounsel says {FULL_LINE}.",
    f"[A. Rao and B. Sen,* JJ.]\n¦Issue for Consideration\n¦Issue as to whether {FULL_LINE}.",
    f"It is so.\n¦Facts of the case\n¦Anil says that {FULL_LINE}.",
    f"It is so.\n¦Appeal No. 7 of 2020\n¦25.\nAnil says that {FULL_LINE}.",
    f"We find that {FULL_LINE} by 5 p.m.\n¦5. Anil denies it.",
    "It is so. ¦[Paras 12-25]\n¦Case Law Cited",
    "To conclude,\na. The suit fails.\n¦(ii). The appeal fails.\n¦C. The costs follow.",
    "Dr Anantha Krishna Rao, CJI\n¦1. It may not. ¦We lift the order.",
    "We pass the following:\n¦ORDER\n¦Appeal allowed.",
    "The appeal is allowed.\n¦..............J.\n(A. RAO)",
    "The appeal is allowed. ¦..............J.",
    "He is acquitted under Section 302 I.P.C.\n¦Sd/-\nJUDGE",
    f"We find that {FULL_LINE} under Section\n302. ¦The appeal fails.",
    f"We find that {FULL_LINE} in the High\n\n{' ' * 60}\n\f\nCourt and that {FULL_LINE}.",
    f"We find that {FULL_LINE} before the\n7\n\nHigh Court and that {FULL_LINE}.",
    f"Sagar Mills Limited and Anand Traders Private Limited in the Kerala High\nCourt {FULL_LINE}.",
    f"We find that {FULL_LINE} in the High\nCourt, {FULL_LINE} by that proce-\ndure, {FULL_LINE}.",
    "The\nimpugned\nOrder\ndated\n1.2.2020\nis\nset\naside.",
]


@tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
def find_starts(texts):
    tokens = join_broken_words(tokenize(texts))
    return sentence_starts(tokens), tokens.starts, tokens.row_splits


def flags(*texts):
    starts, _, splits = find_starts(tf.constant(texts, tf.string))
    return [starts.numpy()[a:b].tolist() for a, b in pairwise(splits.numpy())]


def marked(text):
    """Returns the text with its marks replaced by those of the splitter."""
    text = text.replace("¦", "")
    starts, offsets, _ = find_starts(tf.constant([text]))
    cuts = [0, *offsets.numpy()[starts.numpy()][1:], len(text)]
    return "¦".join(text[a:b] for a, b in pairwise(cuts))


@pytest.mark.parametrize("text", PROSE + MIXED_CASE + LAYOUTS)
def test_sentences_start_at_the_marks(text):
    assert marked(text) == text


@pytest.mark.parametrize("text", PROSE)
def test_capitals_split_alike(text):
    assert marked(text.upper()) == text.upper()


@pytest.mark.parametrize("text", LAYOUTS)
@pytest.mark.parametrize("line_end", ["\r\n", "\n\n", " \r\n\r\n      "])
def test_line_ends_double_spacing_and_indents_change_nothing(text, line_end):
    text = text.replace("\n", line_end)
    assert marked(text) == text


@pytest.mark.parametrize("text", PROSE + MIXED_CASE)
def test_wrapping_at_any_width_changes_nothing(text):
    for width in range(30, 80):
        wrapped = textwrap.fill(text, width, break_on_hyphens=False)
        assert marked(wrapped) == wrapped


@pytest.mark.parametrize("gap", ["; ", ", ", ",\n"])
def test_a_long_run_is_cut_at_its_best_break(gap):
    clause = "that the tenant (who is old) had paid the rent on the due dates " * 3
    pieces = marked(gap.join([clause.strip()] * 20)).split("¦")
    assert len(pieces) > 2
    assert all(piece.endswith(gap) for piece in pieces[:-1])


def test_a_run_of_the_greatest_length_is_not_cut():
    assert sum(flags("word " * MAX_SENTENCE_TOKENS)[0]) == 1
    assert sum(flags("word " * (MAX_SENTENCE_TOKENS + 1))[0]) == 2


pieces = st.sampled_from([*PROSE, *LAYOUTS, "\n", "word " * 90, "a;" * 70, ", ", "; ", "判" * 300])
texts = st.lists(pieces | st.text(max_size=12), max_size=10).map("".join)


@given(st.lists(texts, max_size=4))
def test_each_text_splits_as_it_does_alone(batch):
    assert flags(*batch) == [flags(text)[0] for text in batch]


@given(
    texts | st.lists(st.integers(1, 300), max_size=9).map(lambda x: ";".join("a " * n for n in x))
)
def test_a_text_starts_with_a_sentence_and_none_is_too_long(text):
    [starts] = flags(text)
    assert starts[:1] in ([], [True])
    assert all(np.diff(np.flatnonzero([*starts, True])) <= MAX_SENTENCE_TOKENS)


def test_the_stock_server_can_run_it():
    graph = find_starts.get_concrete_function().graph.as_graph_def()
    assert unsupported_ops(meta_graph_pb2.MetaGraphDef(graph_def=graph)) == []
