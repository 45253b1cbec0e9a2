import gzip
import json
import re

import pytest

from legal_keras.data import read_entities, read_vectors
from legal_keras.errors import InputError

from ..samples import found

TEXT = "Café owner D\u2019Souza sued in Goa"
WANT = [("PARTY", "Café owner D\u2019Souza"), ("GPE", "Goa")]
SPANS = [(0, 18, "PARTY"), (27, 30, "GPE")]
OURS = {"text": TEXT, "entities": [{"start": s, "end": e, "label": x} for s, e, x in SPANS]}
VALUES = [{"start": s, "end": e, "text": TEXT[s:e], "labels": [x]} for s, e, x in SPANS]
TASK = {"data": {"text": TEXT}, "annotations": [{"result": [{"value": v} for v in VALUES]}]}


def line(value, **options):
    return json.dumps(value, ensure_ascii=False, **options) + "\n"


def conll(tags, separator=" "):
    pairs = zip(TEXT.split(), tags.split(), strict=True)
    return "".join(f"{word}{separator}{tag}\n" for word, tag in pairs)


FORMS = {
    "ours": line(OURS),
    "array": line([OURS], indent=2),
    "other case": line(
        {"Text": TEXT, "Entities": [{"Start": s, "END": e, "Label": x} for s, e, x in SPANS]}
    ),
    "empty rows": "\n \n" + line(OURS) + "\n\n",
    "doccano": line({"text": TEXT, "label": SPANS[::-1]}),
    "doccano relations": line(
        {
            "text": TEXT,
            "entities": [{"start_offset": s, "end_offset": e, "label": x} for s, e, x in SPANS],
        }
    ),
    "spreadsheet numbers": line({"text": TEXT, "label": [[0.0, "18", "PARTY"], [26, 30, "GPE"]]}),
    "label studio": line([TASK], indent=1),
    "label studio min": line([{"text": TEXT, "label": VALUES, "annotation_id": 1}]),
    "bio": conll("B-PARTY I-PARTY I-PARTY O O B-GPE"),
    "iob1": "-DOCSTART- -X- O\n\n" + conll("I-PARTY I-PARTY I-PARTY O O I-GPE", " NN "),
    "bmes": conll("B-PARTY M-PARTY E-PARTY O O S-GPE"),
    "bioes": "token\ttag\n# id = 1\n" + conll("B-PARTY I-PARTY E-PARTY O O S-GPE", "\t"),
}
SAVED_AS = {
    "utf-8": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_document_however_it_is_saved(form, file):
    for encode in SAVED_AS.values():
        [document] = read_entities(file(encode(FORMS[form])))
        assert (document.text, found(document)) == (TEXT, WANT)


def test_touching_spans_of_one_label_stay_apart(file):
    first, second = read_entities(file("a B-X\nb B-X\nc I-Y\n\n\nd I-Y\n"))
    assert found(first) + found(second) == [("X", "a"), ("X", "b"), ("Y", "c"), ("Y", "d")]


@pytest.mark.parametrize(
    ("second_line", "message"),
    [
        ('{"text": "abc", "label": [[1, 9, "X"]]}', "the X span 1-9 is out of range"),
        ('{"text": "abc", "label": [[-1, 2, "X"]]}', "out of range"),
        ('{"text": "abc", "label": [[0, 2, "X"], [1, 3, "Y"]]}', "0-2 overlaps the Y span 1-3"),
        ('{"text": "a c", "label": [[1, 2, "X"]]}', "is empty"),
        ('{"text": "abc", "label": [[0.5, 2, "X"]]}', "a whole start and end"),
        ('{"text": "abc", "label": [[0, 2', "broken JSON"),
        ('{"text": "abc"}', "a list of spans"),
        ('{"body": "abc", "label": []}', 'a string under "text"'),
        ("7", "a JSON object"),
        (
            '{"text": "😀 ab c", "spans": [{"start": 3, "end": 5, "label": "X", "text": "ab"}]}',
            "code points",
        ),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(second_line, message, file):
    path = file(line(OURS) + second_line)
    with pytest.raises(InputError, match=rf"^{re.escape(str(path))}, line 2\b.*{message}"):
        read_entities(path)


def test_a_fault_in_an_array_has_the_line_of_its_item(file):
    content = line([OURS, {"text": "a", "label": [[0, 5, "X"]]}], indent=1)
    number = content[: content.index('"text": "a"')].count("\n")
    with pytest.raises(InputError, match=f"line {number}: the X span"):
        read_entities(file(content))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no labelled documents"),
        ("a B-X\nplain prose here\n", "line 2: expected JSON, or a CoNLL token"),
        (bytes(range(256)), "a binary file"),
        (gzip.compress(b"a O\n" * 99, mtime=0)[:-9], "a damaged gzip file"),
    ],
)
def test_other_files_are_refused(content, message, file):
    with pytest.raises(InputError, match=message):
        read_entities(file(content))


def test_label_studio_tasks_are_never_guessed_at(file):
    blank, empty = {"data": {"text": "a"}, "annotations": []}, {"result": []}
    with pytest.warns(UserWarning, match="left out 1 tasks"):
        assert len(read_entities(file(line([TASK, blank])))) == 1
    with pytest.raises(InputError, match="disagree"):
        read_entities(file(line([TASK | {"annotations": [*TASK["annotations"], empty]}])))
    cancelled = TASK | {"annotations": [*TASK["annotations"], empty | {"was_cancelled": True}]}
    assert found(read_entities(file(line([cancelled])))[0]) == WANT


def test_word_vectors(file):
    for header in ("", "2 2\n"):
        vectors = read_vectors(file(header + "act 1 0.5 \r\n₹ -1 2e0\n"))
        assert {word: list(v) for word, v in vectors.items()} == {"act": [1, 0.5], "₹": [-1, 2]}
    with pytest.raises(InputError, match="line 2: expected a word and 2 numbers"):
        read_vectors(file("act 1 0.5\ncourt 1\n"))


def test_a_label_in_another_case_is_the_same_label(tmp_path):
    (tmp_path / "a").write_text("Goa B-GPE\nDelhi B-gpe\nAgra B-GPE\n")
    with pytest.warns(UserWarning, match="took the label 'gpe' as 'GPE'"):
        [document] = read_entities(tmp_path / "a")
    assert [entity.label for entity in document.entities] == ["GPE"] * 3


def test_json_min_with_a_control_of_any_name_and_a_task_left_undone(tmp_path):
    span = {"start": 0, "end": 5, "labels": ["GPE"]}
    tasks = [{"text": "Delhi", "ner": [span], "annotation_id": 1}]
    (tmp_path / "a.json").write_text(json.dumps([*tasks, {"text": "Agra", "annotation_id": None}]))
    with pytest.warns(UserWarning, match="left out 1 tasks"):
        [document] = read_entities(tmp_path / "a.json")
    assert [(entity.text, entity.label) for entity in document.entities] == [("Delhi", "GPE")]


def test_conll_with_numbered_tokens_and_a_label_in_two_spellings(tmp_path):
    (tmp_path / "a.conll").write_text("1\tHigh\tB-Court\n2\tCourt\tI-COURT\n3\tsat\tO\n")
    [document] = read_entities(tmp_path / "a.conll")
    assert (document.text, [x.text for x in document.entities]) == (
        "High Court sat",
        ["High Court"],
    )
