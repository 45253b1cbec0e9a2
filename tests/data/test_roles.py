"""Tests the reader and the checks of labelled sentences. The texts are invented."""

import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from legal_keras.data import Document, RoleDocument, Sentence, read_roles
from legal_keras.data.sentences import labels_by_overlap, role_labels, validate_role_documents
from legal_keras.errors import InputError
from legal_keras.saved_model.signature import as_documents

TEXT = "Anil sued for the café's rent.\nThe appeal is allowed."
DOCUMENT = RoleDocument(TEXT, [Sentence(0, 30, "FAC"), Sentence(31, 53, "RPC")], 7)


def write(tmp_path, *records, encoding="utf-8"):
    path = tmp_path / "roles.jsonl"
    path.write_text("\n".join(json.dumps(x, ensure_ascii=False) for x in records), encoding)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_document_reads_back(tmp_path, encoding):
    path = write(tmp_path, DOCUMENT.to_dict(), encoding=encoding)
    zipped = tmp_path / "roles.jsonl.gz"
    zipped.write_bytes(gzip.compress(path.read_bytes()))
    assert read_roles(path) == read_roles(zipped) == [DOCUMENT]


def test_an_encoding_and_a_key_can_be_named(tmp_path):
    record = DOCUMENT.to_dict()
    record["body"] = record.pop("text")
    path = write(tmp_path, record, encoding="cp1252")
    assert read_roles(path, encoding="cp1252", text_column="body") == [DOCUMENT]


def test_the_layout_of_the_build_corpus_is_read(tmp_path):
    results = [
        {
            "id": f"r{start}",
            "type": "labels",
            "to_name": "text",
            "from_name": "label",
            "value": {"start": start, "end": end, "text": TEXT[start:end], "labels": [label]},
        }
        for start, end, label in [(30, 53, "RPC"), (0, 30, "FAC")]
    ]
    task = {"id": 7, "annotations": [{"result": results}], "data": {"text": TEXT}}
    assert read_roles(write(tmp_path, [task | {"meta": {"group": "Tax"}}])) == [DOCUMENT]


def test_a_label_takes_the_known_spelling(tmp_path):
    path = write(tmp_path, {"text": TEXT, "sentences": [{"start": 0, "end": 30, "label": "fac"}]})
    with pytest.warns(UserWarning, match="'fac' as 'FAC'"):
        assert role_labels(read_roles(path, labels=["FAC"])) == ["FAC"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"entities": []}, 'expected a list of spans under "sentences"'),
        ({"sentences": ["Anil sued."]}, "expected a span with a whole start and end"),
        ({"sentences": [[0, 99, "FAC"]]}, "the FAC span 0-99 is out of range"),
        ({"sentences": [[0, 35, "FAC"], [31, 53, "RPC"]]}, "the FAC span 0-34 overlaps the RPC"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*cuts through a word")
def test_an_error_names_the_line(tmp_path, fields, message):
    with pytest.raises(InputError, match=f"roles.jsonl, line 2: {message}"):
        read_roles(write(tmp_path, DOCUMENT.to_dict(), {"text": TEXT} | fields))


def test_a_file_that_is_not_json_is_refused(tmp_path):
    (tmp_path / "roles.txt").write_text("Anil sued.\tFAC\n")
    with pytest.raises(InputError, match='expected JSON Lines with "text" and "sentences"'):
        read_roles(tmp_path / "roles.txt")


def test_validation_sorts_and_trims_and_keeps_scores():
    given = RoleDocument(TEXT, [Sentence(30, 53, "RPC", 0.5), Sentence(0, 30, "FAC")], "a")
    expected = RoleDocument(TEXT, [Sentence(0, 30, "FAC"), Sentence(31, 53, "RPC", 0.5)], "a")
    assert validate_role_documents([given]) == [expected]


def test_validation_refuses_other_types_and_bad_offsets():
    with pytest.raises(TypeError, match="such as read_roles gives; got Document"):
        validate_role_documents([Document(TEXT)])
    with pytest.raises(InputError, match="document 1: the FAC span -1-4 is out of range"):
        validate_role_documents([DOCUMENT, RoleDocument(TEXT, [Sentence(-1, 4, "FAC")])])


def test_a_role_document_can_be_given_to_predict():
    assert as_documents([DOCUMENT]) == [Document(TEXT, id=7)]
    with pytest.raises(TypeError, match="Expected a list"):
        as_documents(DOCUMENT)


offsets = st.integers(0, 30)


@given(st.lists(st.tuples(offsets, offsets)), st.lists(offsets, min_size=4).map(sorted))
def test_overlap_agrees_with_counting_characters(spans, edges):
    pairs = zip(edges[::2], edges[1::2], strict=False)
    sentences = [Sentence(start, end, str(start)) for start, end in pairs if start < end]
    expected = []
    for start, end in spans:
        labels = [x.label for x in sentences for n in range(start, end) if x.start <= n < x.end]
        expected.append(max(labels, key=labels.count, default=None))
    assert labels_by_overlap(spans, sentences) == expected
