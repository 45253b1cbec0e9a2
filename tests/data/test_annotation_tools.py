"""Exports in the shapes that doccano and Label Studio write, and CoNLL's awkward tokens."""

import io
import json
import zipfile

import pytest

from legal_keras import Case
from legal_keras.data import read_cases, read_documents, read_entities
from legal_keras.errors import InputError

from ..samples import found

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

TEXT = "🙏 Order of the Madras High Court.\r\nSee Section 9 of the Arms Act today."
WANT = [("COURT", "Madras High Court"), ("PROVISION", "Section 9")]
OFFSETS = {
    "code points": [[15, 32, "COURT"], [39, 48, "PROVISION"]],
    "UTF-16 units": [[16, 33, "COURT"], [40, 49, "PROVISION"]],
    "graphemes": [[15, 32, "COURT"], [38, 47, "PROVISION"]],
}
GOA = {"start": 8, "end": 11, "text": "Goa", "labels": ["GPE"]}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, records in members.items():
            archive.writestr(f"{name}.jsonl", lines(*records))
    return content.getvalue()


def example(number, text, *labels):
    return {"id": number, "text": text, "label": labels, "Comments": []}


def task(data, *values):
    return {"id": 1, "data": data, "annotations": [{"result": [{"value": x} for x in values]}]}


def task_min(data, *values):
    extra = {"annotator": 1, "annotation_id": 1, "created_at": "2031-03-04T10:00:00Z"}
    return data | {"id": 1} | ({"ner": values} if values else {}) | extra


@pytest.mark.parametrize("units", ["UTF-16 units", "graphemes"])
def test_offsets_in_a_tools_own_units(units, file):
    values = [
        {"start": start, "end": end, "labels": [label], "text": text}
        for (start, end, _), (label, text) in zip(OFFSETS[units], WANT, strict=True)
    ]
    for record in (example(1, TEXT, *OFFSETS[units]), task({"text": TEXT}, *values)):
        with pytest.warns(UserWarning, match=f"converted offsets from {units} in 1 texts"):
            [document] = read_entities(file(lines(record)))
        assert (document.text, found(document)) == (TEXT, WANT)


def test_code_points_in_doccanos_format_stay(file):
    [document] = read_entities(file(lines(example(1, TEXT, *OFFSETS["code points"]))))
    assert found(document) == WANT


def test_graphemes_of_several_code_points(file):
    text = "👩‍⚖️ Rene\u0301e of Goa won"
    with pytest.warns(UserWarning, match="graphemes"):
        [document] = read_entities(file(lines(example(1, text, [2, 7, "A"], [11, 14, "B"]))))
    assert found(document) == [("A", "Rene\u0301e"), ("B", "Goa")]


def test_the_other_texts_decide_for_one_without_spaces(file):
    chinese = "𠮷某在北京被捕。"
    for units, offsets in (("code points", [3, 5]), ("UTF-16 units", [4, 6])):
        content = lines(example(1, chinese, [*offsets, "GPE"]), example(2, TEXT, *OFFSETS[units]))
        with pytest.warns(UserWarning) as caught:
            read_entities(file(content + lines(example(3, "Unread"))))
            assert found(read_entities(file(content))[0]) == [("GPE", "北京")]
        assert not any("fit too" in str(warning.message) for warning in caught)
    with pytest.warns(UserWarning) as caught:
        [document] = read_entities(file(lines(example(1, chinese, [4, 6, "GPE"]))))
    assert found(document) == [("GPE", "北京")] and "other units fit too" in str(caught[1].message)


def test_our_own_format_must_count_code_points(file):
    spans = [{"start": s, "end": e, "label": x} for s, e, x in OFFSETS["UTF-16 units"]]
    with pytest.raises(InputError, match=r"line 1: .* only if their offsets count UTF-16 units"):
        read_entities(file(lines({"text": TEXT, "entities": spans})))


def test_spans_that_cut_through_words_get_a_warning(file):
    in_bytes = example(1, "₹5 was paid in Kerala that year", [17, 23, "GPE"])
    with pytest.warns(UserWarning, match="line 1: the span 'rala t' cuts through a word"):
        read_entities(file(lines(in_bytes)))


def test_doccanos_unannotated_examples_are_counted(file):
    records = [example(1, "Sued in Goa", [8, 11, "GPE"]), example(2, "In Agra"), example(3, "No")]
    for content in (lines(*records), zipped(all=records)):
        with pytest.warns(UserWarning, match=r"2 examples have no label, the first at .*line 2"):
            assert [found(x) for x in read_entities(file(content))] == [[("GPE", "Goa")], [], []]


def test_doccanos_zip_with_a_file_for_each_member(file):
    goa, agra = example(1, "Sued in Goa", [8, 11, "GPE"]), example(2, "In Agra", [3, 7, "GPE"])
    members = {"admin": [], "asha": [goa, example(2, "In Agra")], "ravi": [goa, agra]}
    assert [(x.id, found(x)) for x in read_entities(file(zipped(**members)))] == [
        (1, [("GPE", "Goa")]),
        (2, [("GPE", "Agra")]),
    ]
    other = example(1, "Sued in Goa", [8, 11, "COURT"])
    with pytest.raises(InputError, match=r"ravi.jsonl, line 1: .* disagree .*asha.jsonl"):
        read_entities(file(zipped(asha=[goa], ravi=[other])))
    with pytest.raises(InputError, match="a damaged or encrypted zip file"):
        read_entities(file(zipped(**members)[:-30]))


def test_doccanos_zip_of_classified_texts(file):
    path = file(zipped(all=[example(1, "He took it", "theft"), example(2, "Unread")]))
    with pytest.warns(UserWarning, match="left out 1 examples"):
        assert read_cases(path) == [Case("He took it", ["theft"], id=1)]


def test_json_min_has_a_task_once_for_each_annotator(file):
    first = task_min({"text": "Sued in Goa"}, GOA)
    assert len(read_entities(file(json.dumps([first, first | {"annotation_id": 2}])))) == 1
    for values in ([], [GOA | {"labels": ["COURT"]}]):
        second = task_min({"text": "Sued in Goa"}, *values) | {"annotation_id": 2}
        with pytest.raises(InputError, match="disagree"):
            read_entities(file(json.dumps([first, second])))


@pytest.mark.parametrize("export", [task, task_min])
def test_a_tasks_text_under_any_key(export, file):
    data, choice = {"title": "Rao v. State", "order": "Sued in Goa"}, {"choices": ["a", "b"]}
    about_goa = {"start": 8, "end": 11, **choice}
    [document] = read_entities(file(lines(export(data, GOA, choice, about_goa))))
    assert found(document) == [("GPE", "Goa")]
    path = file(lines(export(data)))
    with pytest.raises(InputError, match='"title" or "order"; name it with --text-column'):
        read_entities(path)
    assert read_entities(path, text_column="Order")[0].text == "Sued in Goa"


IN_HTML = {"start": "/p[1]/text()[1]", "end": "/p[1]/text()[1]", "startOffset": 8, "endOffset": 11}
UNQUOTED = {"start": 8, "end": 11, "labels": ["GPE"]}


@pytest.mark.parametrize("export", [task, task_min])
@pytest.mark.parametrize(
    ("data", "value", "message"),
    [
        ({"html": "<p>Sued in Goa</p>"}, IN_HTML | {"hypertextlabels": ["GPE"]}, "HyperText"),
        ({"text": "<p>Sued in Goa</p>"}, IN_HTML | {"labels": ["GPE"]}, "HyperText"),
        ({"text": "https://example.org/orders/7.txt"}, UNQUOTED, 'valueType="url"'),
        ({"url": "/data/upload/1/order 7.txt"}, GOA, 'valueType="url"'),
        ({"text": "s3://orders/7"}, UNQUOTED, 'valueType="url"'),
        ({"text": "Sued in Goa"}, {"start": 8, "end": 11, "taxonomy": [["GPE"]]}, "Labels tag"),
    ],
)
def test_labels_that_cannot_be_read_are_never_dropped(export, data, value, message, file):
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        read_entities(file(lines(export(data, value))))


def test_a_url_is_not_a_document_to_tag(file):
    with pytest.raises(InputError, match='valueType="url"'):
        list(read_documents(file(lines(task({"text": "https://example.org/7"})), "a.json")))


@pytest.mark.parametrize("form", ["{1} {2}", "{1} _ O {2}", "{1}\t_\t{2}", "{0} {1} NN {2}"])
def test_a_conll_token_with_a_space_is_whole(form, file):
    tokens = ["He", "left", "Tamil Nadu", "for", "New Delhi", "."]
    rows = (form.format(n, x, "B-GPE" if " " in x else "O") for n, x in enumerate(tokens, 1))
    [document] = read_entities(file("\n".join(rows)))
    assert document.text == " ".join(tokens)
    assert found(document) == [("GPE", "Tamil Nadu"), ("GPE", "New Delhi")]


def test_a_conll_sentence_in_which_every_token_has_a_space(file):
    content = "Tamil Nadu B-GPE\nHigh Court B-COURT\nRavi Kumar B-JUDGE\n\n" + "so O\n" * 5
    assert read_entities(file(content))[0].text == "Tamil Nadu High Court Ravi Kumar"


def test_conll_columns_that_vary(file):
    joined = "He O\nleft O\nGoa B-GPE\n. O\n\nHe PRP O\nleft VBD O\nAgra NNP B-GPE\n"
    assert [x.text for x in read_entities(file(joined))] == ["He left Goa .", "He left Agra"]
    blank = "He -X- _ O\n -X- _ O\nleft -X- _ O\n"
    assert [x.text for x in read_entities(file(blank))] == ["He left"]
    for content in ("a _ O\nb _ O\nc O\n", "a O\nb O\nGoa B-GPE B-COURT\n"):
        with pytest.raises(InputError, match=r"line 3: expected \d columns"):
            read_entities(file(content))
