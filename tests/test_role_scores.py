import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support

from legal_keras.data import RoleDocument, Sentence
from legal_keras.errors import InputError
from legal_keras.evaluation import score_roles
from legal_keras.evaluation.agreement import BeforeAndAfter, role_agreement


def document(labels):
    """Returns a document with a sentence for each label, and a gap for each "-"."""
    sentences = [Sentence(5 * n, 5 * n + 4, x) for n, x in enumerate(labels) if x != "-"]
    return RoleDocument("Yes. " * len(labels), sentences)


pairs = st.lists(st.tuples(st.sampled_from("ABC"), st.sampled_from("ABD-")), min_size=1)


@given(st.lists(pairs, min_size=1, max_size=3))
def test_the_scores_are_those_of_scikit_learn(documents):
    report = score_roles(*([document([x[n] for x in each]) for each in documents] for n in (0, 1)))
    true, found = zip(*(pair for each in documents for pair in each), strict=True)
    options = {"labels": sorted({*true, *found} - {"-"}), "zero_division": 0}
    assert list(report.labels) == options["labels"]
    assert report.accuracy == pytest.approx(accuracy_score(true, found))
    for name in ("weighted", "macro"):
        expected = f1_score(true, found, average=name, **options)
        assert json.loads(json.dumps(report.to_dict()))[f"{name}_f1"] == pytest.approx(expected)
    rows = zip(*precision_recall_fscore_support(true, found, **options), strict=True)
    for score, row in zip(report.labels.values(), rows, strict=True):
        assert (score.precision, score.recall, score.f1, score.support) == pytest.approx(row)


def test_a_reference_sentence_takes_the_label_that_overlaps_it_most():
    gold = document("AAB")
    predicted = RoleDocument(gold.text, [Sentence(0, 11, "A"), Sentence(11, 14, "B")])
    assert score_roles([gold], [predicted]).accuracy == 1


def test_the_report_is_a_table_of_percentages():
    assert str(score_roles([document("AAB")], [document("A-A")])).splitlines() == [
        "| Role | Precision | Recall |    F1 | Sentences |",
        "|------|----------:|-------:|------:|----------:|",
        "| A    |      50.0 |   50.0 |  50.0 |         2 |",
        "| B    |       0.0 |    0.0 |   0.0 |         1 |",
        "",
        "Weighted F1 33.3, macro F1 25.0 and accuracy 33.3, on 3 sentences",
    ]


def test_no_sentences_score_zero():
    assert str(score_roles([], [])).endswith("accuracy 0.0, on 0 sentences")


def test_other_texts_are_refused():
    with pytest.raises(InputError, match="the same texts"):
        score_roles([document("A")], [document("AA")])


def test_agreement_leaves_out_sentences_with_a_new_label():
    def agreement(gold):
        documents = ([document(labels)] for labels in (gold, "AAB", "ABN"))
        return role_agreement(BeforeAndAfter(*documents, ["A", "B"], ["N"]))

    assert agreement("ABN").startswith("50.0%; the role is the same in 1 of the 2 sentences")
    assert agreement("NNN").startswith("unknown")
