"""The extractive summary. The judgment is invented, and its roles are given, so no tagger runs."""

import cProfile
import pstats
import random
import textwrap

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from benchmarks.speed.growth import words
from legal_keras.briefs.assembly import assemble
from legal_keras.briefs.summary import summarize
from legal_keras.briefs.summary.head import SummaryHead, load_head
from legal_keras.briefs.summary.ngrams import find_ngrams
from legal_keras.data.formats.headers_footers import mask_headers_footers
from legal_keras.data.records import Document
from legal_keras.data.sentences import Sentence
from recipes.train_summary_head import courts_sentences, make_example, train_head

FACT = "The appellant leased a shop in Hubli to the respondent for eleven years."
ISSUE = "4. The question for consideration is whether a notice sent by email ends a lease."
ORDER = "9. The appeal is allowed."
JUDGMENT = [
    ("PREAMBLE", "In the Supreme Court of India, on appeal from the High Court of Karnataka."),
    ("FAC", FACT),
    ("FAC", "The respondent stopped paying rent in 2016, and was sent a notice to quit by email."),
    ("RLC", "The High Court dismissed the suit for eviction because no letter had been posted."),
    ("ISSUE", ISSUE),
    ("ARG_RESPONDENT", "Counsel for the tenant submits that the statute knows only paper notices."),
    ("ANALYSIS", "The purpose of a notice is to warn the tenant that possession will be sought."),
    ("RATIO", "We hold that an email which the tenant admits reading is a notice in writing."),
    ("RPC", ORDER),
    ("RPC", "The judgment of the High Court is set aside and the decree of eviction is restored."),
    ("RPC", "No costs."),
    ("RPC", "Pending applications, if any, shall also stand disposed of."),
    ("RPC", "New Delhi; 14th March, 2031."),
    ("NONE", "..........J. (Asha Menon)"),
]


def labelled(parts):
    text, sentences = "", []
    for label, sentence in parts:
        sentences.append(Sentence(len(text), len(text) + len(sentence), label))
        text += sentence + "\n"
    return text, sentences


def summary(parts, max_words):
    text, sentences = labelled(parts)
    return [text[x.start : x.end] for x in summarize(text, sentences, max_words)]


def with_more(*parts):
    return [*JUDGMENT[:3], *parts, *JUDGMENT[3:]]


def count(*sentences):
    return len(" ".join(sentences).split())


def test_with_room_for_all_it_takes_the_body_without_the_formalities():
    assert summary(JUDGMENT, 1000) == [sentence for _, sentence in JUDGMENT[1:10]]


def test_every_budget_that_has_room_for_them_covers_the_facts_the_issue_and_the_order():
    least = count(FACT, ISSUE, ORDER)
    assert summary(JUDGMENT, least) == [FACT, ISSUE, ORDER]
    for max_words in range(least, 150):
        chosen = summary(JUDGMENT, max_words)
        assert {ISSUE, ORDER} <= set(chosen)
        assert "FAC" in {label for label, sentence in JUDGMENT if sentence in chosen}


def test_a_small_budget_goes_to_the_order_and_then_to_the_issue():
    assert summary(JUDGMENT, count(ORDER) - 1) == []
    assert summary(JUDGMENT, count(ORDER)) == [ORDER]
    assert summary(JUDGMENT, count(ORDER, ISSUE)) == [ISSUE, ORDER]


def test_the_order_is_found_though_the_role_model_missed_it():
    parts = [("NONE" if sentence == ORDER else label, sentence) for label, sentence in JUDGMENT]
    assert ORDER in summary(parts, 40)


@pytest.mark.parametrize(
    "useless",
    [
        "Heard Ms. Tara Bhat, learned senior counsel for the landlord, and perused the paper book.",
        "Tara Bhat, Sr. Adv., Imran Qazi, Leela Nair and Dev Sethi, Advs. for the Appellant.",
        "Tara Bhat and Imran Qazi, for the appellant.",
        "Clause 6 of the registered lease deed reads as under:-",
        "The relevant clause of the registered lease deed is reproduced hereinbelow.",
        "and the tenant kept the keys of the godown until winter.",
        "The tenant kept the keys of the godown until",
        "5. Service of notices upon tenants by electronic means 5.1",
        "5. We find no merit in this contention.",
        "The brief facts giving rise to the present appeal are these.",
        "SUBMISSIONS ON BEHALF OF THE LANDLORD AND TENANT.",
        "[3] Mehta Stores v. Kavita Rao, (2011) 19 SCC 904.",
    ],
)
def test_it_takes_no_list_of_counsel_or_fragment_or_empty_sentence(useless):
    assert summary(with_more(("FAC", useless)), 1000) == summary(JUDGMENT, 1000)


@pytest.mark.parametrize(
    ("label", "first", "second"),
    [
        ("FAC", "A bailiff visited the godown on a Sunday.", "He found the shutters locked."),
        (
            "ARG_PETITIONER",
            "Counsel urges that rent was tendered.",
            "The receipts were forged by a clerk.",
        ),
    ],
)
def test_a_sentence_that_leans_on_the_one_before_never_stands_without_it(label, first, second):
    parts = with_more((label, first), (label, second))
    summaries = [summary(parts, max_words) for max_words in range(1, 160, 2)]
    assert second in summaries[-1]
    assert all(first in chosen for chosen in summaries if second in chosen)


def test_of_a_sentence_and_its_near_repeats_one_is_taken():
    repeats = [FACT, FACT.upper().capitalize(), "As noted, " + FACT.replace("eleven", "11")]
    chosen = summary(with_more(*(("ANALYSIS", x) for x in repeats)), 1000)
    assert len([x for x in chosen if x in repeats]) == 1


def test_a_briefs_budget_counts_a_page_header_inside_a_passage():
    broken = FACT.replace(" to the", "\nPage 2 of 9\nto the")
    text, sentences = labelled([(label, broken if x == FACT else x) for label, x in JUDGMENT])
    masked = mask_headers_footers(text)
    assert "Page" not in masked
    for max_words in range(30, 45):
        brief = assemble(Document(text), masked, sentences, max_words)
        assert 0 < count(*(passage["text"] for passage in brief["summary"])) <= max_words


def test_line_wraps_change_nothing():
    wrapped = [(label, "\r\n".join(textwrap.wrap(x, 30))) for label, x in JUDGMENT]
    for max_words in (40, 70, 100):
        assert [" ".join(x.split()) for x in summary(wrapped, max_words)] == summary(
            JUDGMENT, max_words
        )


LABELS = sorted({label for label, _ in JUDGMENT} | {"A_LABEL_OF_ONES_OWN"})
SENTENCES = st.sampled_from([sentence for _, sentence in JUDGMENT]) | st.text(max_size=20)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(LABELS), SENTENCES), max_size=20), st.integers(0, 150))
def test_any_summary_is_in_order_within_its_budget_and_without_repeats(parts, max_words):
    text, sentences = labelled(parts)
    chosen = summarize(text, sentences, max_words)
    assert chosen == [sentence for sentence in sentences if sentence in chosen]
    texts = [text[x.start : x.end] for x in chosen]
    assert count(*texts) <= max_words
    assert len(set(texts)) == len(texts)
    assert ("PREAMBLE", JUDGMENT[0][1]) not in zip([x.label for x in chosen], texts, strict=True)


@pytest.mark.parametrize("label", ["FAC", "ISSUE", "RPC"])
def test_five_times_the_sentences_take_about_five_times_the_calls(label):
    def calls(size):
        parts = [(label, f"Then {x} sold {x} grain to {x} for {x} coins.") for x in words(size)]
        profile = cProfile.Profile()
        assert len(profile.runcall(summary, parts, 5 * size)) > size / 3
        return pstats.Stats(profile).total_calls

    summary(JUDGMENT, 50)  # loads the head
    assert calls(500) < 6 * calls(100)


def test_the_shipped_head_puts_a_rule_of_law_above_the_talk_around_it():
    rule = "A notice under section 106 is valid if it gives the tenant fifteen days to quit."
    talk = [
        "We have been taken through the decisions by Mr. Bhat at some length.",
        "It is not necessary for us to refer to them in detail.",
        "We shall now turn to the next point urged before us.",
    ]
    scores = load_head().score(*find_ngrams([*talk[:2], rule, talk[2]]))
    assert scores.argmax() == 2


def test_the_recipes_target_rises_in_step_with_the_rouge_precision_of_a_sentence():
    lines = [FACT, JUDGMENT[6][1], JUDGMENT[3][1]]
    headnote = "A shop in Hubli was leased for eleven years. The purpose of a notice was served."
    scorer = RougeScorer(["rouge2"])
    expected = np.array([scorer.score(headnote, line)["rouge2"].precision for line in lines])
    targets = make_example("\n".join(lines), headnote).targets
    assert np.corrcoef(targets, expected)[0, 1] == pytest.approx(1)


def test_the_recipe_leaves_out_the_reporters_lines():
    opening = "Appeal No. 1 of 1960.\nThe Judgment of the Court was delivered by RAO J.\n"
    assert courts_sentences(f"{opening}{FACT}\n{ISSUE}\nAppeal allowed.") == [FACT, ISSUE]


def test_a_head_learns_which_sentences_headnotes_take_and_is_saved_whole(tmp_path):
    generator, vocabulary = random.Random(0), words(300)

    def judgment():
        lines = [" ".join(generator.sample(vocabulary, 9)) for _ in range(12)]
        best = generator.randrange(12)
        lines[best] = "we hold " + " ".join(lines[best].split()[2:])
        return lines, best

    cases = [judgment() for _ in range(210)]
    rows = [{"text": "\n".join(lines), "summary": lines[best]} for lines, best in cases[:200]]
    train_head(rows, num_buckets=4096).save(tmp_path / "head.npz")
    head = SummaryHead(**np.load(tmp_path / "head.npz", allow_pickle=False))
    for lines, best in cases[200:]:
        assert head.score(*find_ngrams(lines)).argmax() == best
