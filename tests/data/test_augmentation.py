import textwrap
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from legal_keras.data import augment
from legal_keras.data.augmentation import to_uppercase, wrap
from legal_keras.data.records import validate_documents

from ..samples import found, marked, toy_documents

HEADING = marked(
    "In The [High Court Of\n  Goa|COURT]\r\n\n[Ana Weiß|PARTY] ... Appellant\nVersus\n[State|PARTY]"
)
DOCUMENTS = [HEADING] * 10 + toy_documents(30)


def plain(text):
    return " ".join(text.casefold().split())


@given(st.integers(0, 2**16))
def test_every_span_still_covers_a_mention_of_its_label(seed):
    augmented = augment(DOCUMENTS, seed=seed)
    before, after = (
        [(e.label, plain(d.text[e.start : e.end])) for d in documents for e in d.entities]
        for documents in (DOCUMENTS, augmented)
    )
    assert set(after) <= set(before)
    assert Counter(label for label, _ in after) == Counter(label for label, _ in before)
    assert list(map(found, validate_documents(augmented))) == list(map(found, augmented))


def test_the_seed_decides_and_each_form_occurs():
    assert augment(DOCUMENTS, seed=1) == augment(DOCUMENTS, seed=1) != augment(DOCUMENTS, seed=2)
    texts = [d.text for seed in range(20) for d in augment(DOCUMENTS, seed=seed)]
    for sign in ("IN THE", "Digitally", "Appellant Versus", "costs. The"):
        assert any(sign in text for text in texts), sign


def test_a_bench_signs_only_if_there_are_judges():
    documents = [marked("[Ana Weiß|JUDGE], J. sat at [Goa|GPE].")] * 300
    signed = [d for d in augment(documents) if ".J" in d.text or "Sd/-" in d.text]
    pairs = {(e.label, plain(d.text[e.start : e.end])) for d in signed for e in d.entities}
    assert pairs == {("JUDGE", "ana weiss"), ("GPE", "goa")}
    assert not [d for d in augment(toy_documents(300)) if ".J" in d.text or "Sd/-" in d.text]


def test_wrapping_agrees_with_textwrap():
    [document] = toy_documents(1)
    assert wrap(document, 14).text == textwrap.fill(document.text, 14)


def test_capitals_keep_offsets():
    assert found(to_uppercase(HEADING))[1:] == [("PARTY", "ANA WEIß"), ("PARTY", "STATE")]
