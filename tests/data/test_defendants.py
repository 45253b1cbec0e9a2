"""Defendants and articles in users' files. The cases and the names are invented."""

import json

import pytest
import xlsxwriter

from legal_keras import Case, Document
from legal_keras.data import CaseDocument, Charge, Defendant, Prediction, read_cases, read_documents
from legal_keras.data.articles import parse_articles
from legal_keras.data.cases import validate_case
from legal_keras.errors import InputError

FACT, OTHER = "某甲窃取手机后醉驾，某乙予以收购。", "某丙骗取货款。"
FENCING = "掩饰、隐瞒犯罪所得"
BY_DEFENDANT = {"某甲": ["盗窃", "危险驾驶"], "某乙": [FENCING]}
WANT = [
    (FACT, ["盗窃", "危险驾驶", FENCING], ["264", "133之一", "312"], [*BY_DEFENDANT], BY_DEFENDANT),
    (OTHER, ["诈骗"], ["266"], ["某丙"], {"某丙": ["诈骗"]}),
]
ROWS = [
    (FACT, "某甲", "盗窃罪;危险驾驶罪", "264;133-1"),
    (FACT, "某乙", FENCING, "第三百一十二条"),
    (OTHER, "某丙", "诈骗", "266"),
]
HEADER = ("案情", "被告人", "罪名", "法条")


def jsonl(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def csv(header, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in (header, *rows))


def numbered(ids, rows):
    return csv(("id", *HEADER), [(n, *row) for n, row in zip(ids, rows, strict=True)])


def parts(cases):
    return [(x.fact, x.charges, x.articles, x.defendants, x.charges_by_defendant) for x in cases]


def listed(fact):
    """A case whose defendants are objects, each with their own labels."""
    keys = ("name", "charges", "articles")
    defendants = [(name, a.split(";"), b.split(";")) for text, name, a, b in ROWS if text == fact]
    return {"fact": fact, "defendants": [dict(zip(keys, x, strict=True)) for x in defendants]}


def predicted(fact):
    """What `--format jsonl` prints for a case, with its text added."""
    defendants = []
    for x in listed(fact)["defendants"]:
        charges = [Charge(a, 0.9, [b]) for a, b in zip(x["charges"], x["articles"], strict=True)]
        defendants.append(Defendant(x["name"], charges, [*charges, Charge("抢劫", 0.1, ["263"])]))
    return Prediction(defendants[0].charges, [], None, defendants).to_dict() | {"text": fact}


WITHOUT_REPEATS = [ROWS[0], ("", *ROWS[1][1:]), ROWS[2]]
BY_CHARGE = [(FACT, "某甲", "盗窃", 264), (FACT, "某甲", "危险驾驶", "133之一"), *ROWS[1:]]
LABELLED = {
    "objects": jsonl(listed(FACT), listed(OTHER)),
    "predictions": jsonl(predicted(FACT), predicted(OTHER)),
    "the same facts": csv(HEADER, ROWS),
    "the same id": numbered("aab", ROWS),
    "numbered rows": numbered("123", ROWS),
    "rows apart": csv(HEADER, [ROWS[0], ROWS[2], ROWS[1]]),
    "facts in the first row": csv(HEADER, WITHOUT_REPEATS),
    "facts once for an id": numbered("aba", [WITHOUT_REPEATS[n] for n in (0, 2, 1)]),
    "a row for each charge": csv(HEADER, BY_CHARGE),
    "a table as JSON": jsonl(*(dict(zip(("text", *HEADER[1:]), x, strict=True)) for x in ROWS)),
}


@pytest.mark.parametrize("content", LABELLED.values(), ids=list(LABELLED))
def test_every_form_of_labels_by_defendant_gives_the_same_cases(content, file):
    assert parts(read_cases(file(content, "cases"))) == WANT


def test_a_workbook_may_merge_the_facts_of_a_cases_rows(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "cases.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate([HEADER, *WITHOUT_REPEATS]):
            sheet.write_row(number, 0, row)
        sheet.merge_range("A2:A3", FACT)
    assert parts(read_cases(path)) == WANT


def test_what_does_not_say_who_has_which_charge_is_not_guessed(file):
    [row] = read_cases(file(csv(HEADER, [(FACT, "某甲、某乙", "盗窃;诈骗", "")])))
    assert (row.defendants, row.charges_by_defendant) == (["某甲", "某乙"], {})
    defendants = {"某甲": ["盗窃"], "某乙": []}
    [record] = read_cases(file(jsonl({"fact": FACT, "defendants": defendants}), "a.jsonl"))
    assert (record.defendants, record.charges_by_defendant) == (
        ["某甲", "某乙"],
        {"某甲": ["盗窃"]},
    )


def test_cases_with_their_own_ids_and_the_same_stock_wording_stay_apart(file):
    rows = [("被告人醉酒驾驶。", name, "危险驾驶", "") for name in ("某甲", "某乙")]
    assert [case.defendants for case in read_cases(file(numbered("ab", rows)))] == [
        ["某甲"],
        ["某乙"],
    ]


def test_a_defendants_charges_are_spelled_as_the_cases_are(file):
    content = jsonl({"text": "a", "defendants": [{"Name": "A", "Charges": ["theft"]}]})
    with pytest.warns(UserWarning, match="'theft' as 'Theft'"):
        [case] = read_cases(file(content, "a.jsonl"), labels=["Theft"])
    assert (case.charges, case.charges_by_defendant) == (["Theft"], {"A": ["Theft"]})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (csv(HEADER, [ROWS[0], (FACT, "某乙", "", "")]), "line 3: the case has no charge"),
        (jsonl({"fact": "a", "defendants": [{"name": "某甲"}]}), "expected the names of charges"),
        (jsonl({"fact": "a", "defendants": [{"name": " ", "charges": ["a"]}]}), "but no name"),
        (jsonl({"fact": "a", "defendants": [{"charges": ["a"]}]}), "expected a defendant's name"),
        (jsonl({"fact": "a", "label": "a", "defendants": [1]}), "line 1: expected a defendant's"),
    ],
    ids=range(5),
)
def test_bad_labels_by_defendant_are_refused(content, message, file):
    with pytest.raises(InputError, match=message):
        read_cases(file(content, "cases"))


def test_a_case_made_in_python_gets_its_standard_form():
    by_defendant = {" 某甲": ["盗窃", "盗窃"], "某甲": ["诈骗"]}
    given = Case("a", [], [264, "第264条", "133-1", "18 U.S.C. 1343"], ["某乙"], 7, by_defendant)
    assert validate_case(given, "case 0") == Case(
        "a",
        ["盗窃", "诈骗"],
        ["264", "133之一", "18 U.S.C. 1343"],
        ["某乙", "某甲"],
        7,
        {"某甲": ["盗窃", "诈骗"]},
    )


@pytest.mark.parametrize(
    ("fields", "error", "message"),
    [
        ({"charges_by_defendant": {"某甲": "盗窃"}}, TypeError, "each name to a list of charges"),
        ({"charges_by_defendant": {"某甲": []}}, InputError, "某甲 has no charge"),
        ({"articles": ["见判决书"]}, InputError, "case 0: found no article's number"),
    ],
)
def test_a_bad_case_made_in_python_is_refused(fields, error, message):
    with pytest.raises(error, match=message):
        validate_case(Case("a", ["盗窃"], **fields), "case 0")


@pytest.mark.parametrize(
    ("citation", "articles"),
    [
        *((x, "133之一") for x in ("133之一", "133-1", "133_1", "133之1", "第133条之一")),
        *((x, "133之一") for x in ("第一百三十三条之一", "第一百三十三條之一", "一百三十三之一")),
        *((x, "264") for x in (264, 264.0, "第264条", "第 ２６４ 条", "二百六十四", "264(1)")),  # noqa: RUF001
        ("《中华人民共和国刑法》第三百零三条第二款、第二十五条第一款第（一）项", "303 25"),
        ("第二百六十四、二百六十六条", "264 266"),
        ("第347条第1、4款，第17条", "347 17"),
        ("第三百四十七条第一、四款", "347"),
        ("2020年刑法修正案（十一）第二百九十一条之二", "291之二"),
        ("133之一、133之二", "133之一 133之二"),
        ("304B, 498A", "304B 498A"),
    ],
)
def test_an_article_is_read_however_it_is_written(citation, articles):
    assert parse_articles(citation) == articles.split()


@pytest.mark.parametrize(
    "cell",
    [
        *(
            f"某甲{mark}某乙"
            for mark in ("、", "，", ", ", ";", "；", "/", "|", "\r\n", " ", "\u3000")
        ),
        "某甲、某乙。",
        "['某甲', '某乙']",
        "['某甲' '某乙']",
        '[{"name": "某甲"}, {"name": "某乙"}]',
        "[某甲, 某乙]",
    ],
    ids=ascii,
)
def test_a_cell_names_its_defendants_however_it_parts_them(cell, file):
    quoted = cell.replace('"', '""')
    [document] = read_documents(file(f'id,text,被告人\nx,{FACT},"{quoted}"\n', "a.csv"))
    assert document == CaseDocument(FACT, id="x", defendants=["某甲", "某乙"])


@pytest.mark.parametrize(
    ("fields", "names"),
    [
        ({"Defendants": [{"name": "某甲", "charges": []}]}, ["某甲"]),
        ({"meta": {"criminals": ["某甲"]}, "defendants": []}, ["某甲"]),
        ({"被告人": "张 三、John Smith、阿里·某某"}, ["张 三", "John Smith", "阿里·某某"]),
        ({"name": ["某甲"]}, ["某甲"]),
        ({"name": "某甲盗窃案"}, None),
        *(({"defendants": nothing}, None) for nothing in (None, "", "无", "N/A", "[]", [])),
    ],
)
def test_a_json_row_names_its_defendants_or_none(fields, names, file):
    [document] = read_documents(file(jsonl({"id": 1, "fact": FACT} | fields), "a.jsonl"))
    assert document == (CaseDocument(FACT, [], 1, names) if names else Document(FACT, id=1))


@pytest.mark.parametrize(
    "headings", ["被告人1,被告人2,被告人三", "Defendant,Defendant,Defendant 3"]
)
def test_a_table_may_have_a_column_for_each_defendant(headings, file):
    content = f"text,{headings},被告人数\n{FACT},某甲,某乙,无,2\n{OTHER},#REF!,,某丙,1\n"
    documents = read_documents(file(content, "a.csv"))
    assert [document.defendants for document in documents] == [["某甲", "某乙"], ["某丙"]]
