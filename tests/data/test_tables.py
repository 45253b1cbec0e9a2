import csv
import datetime
import io
import zipfile
from pathlib import Path

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from legal_keras import Case
from legal_keras.data import read_cases, read_documents
from legal_keras.data.tables import csv_rows
from legal_keras.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

WORKBOOKS = Path(__file__).parents[1] / "fixtures" / "workbooks"
CASES = [["text", "label"], ["He took a phone", "theft"], ["He struck her", "assault"]]


def rows_of(path, **options):
    prefix = f"{path.parent}/"
    return [(x.id.removeprefix(prefix), x.text) for x in read_documents(path, **options)]


def workbook(sheets, edit=lambda book: None):
    content = io.BytesIO()
    options = {"in_memory": True, "default_date_format": "dd/mm/yyyy"}
    with xlsxwriter.Workbook(content, options) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, cells in enumerate(rows):
                sheet.write_row(number, 0, cells)
        edit(book)
    return content.getvalue()


@pytest.mark.parametrize("name", ["id", "ID", "案号", "Case No.", "case_id", '"Case\nNumber"'])
def test_a_rows_id_is_kept(name, file):
    path = file(
        f"{name},text,label\nCRL-412,Section 302 IPC,a\n007,Section 3,b\n,None,c\n", "a.csv"
    )
    ids = ["CRL-412", "007", f"a.csv:{4 + name.count(chr(10))}"]
    assert [name for name, _ in rows_of(path)] == ids
    assert [case.id for case in read_cases(path)] == ["CRL-412", "007", None]


def test_json_has_the_same_names_for_an_id(file):
    path = file('{"案号": "（2031）刑初7号", "fact": "某甲", "label": "盗窃"}', "a.jsonl")
    assert [x.id for x in (*read_documents(path), *read_cases(path))] == ["（2031）刑初7号"] * 2


@pytest.mark.parametrize(
    ("first", "second"),
    [("description", "judgment"), ("content", "Order of the court"), ("fact", "text")],
)
def test_an_ambiguous_text_column_must_be_named(first, second, file):
    path = file(f"id,{first},{second},label\n1,short note,Convicted of theft,a\n", "a.csv")
    for read in (rows_of, read_cases):
        with pytest.raises(InputError, match=f"'{first}' or '{second}'; .*--text-column"):
            read(path)
    assert rows_of(path, text_column=second.upper()) == [("1", "Convicted of theft")]
    assert read_cases(path, text_column=first)[0].fact == "short note"


def test_a_column_called_text_is_read_and_a_longer_one_is_named(file):
    assert rows_of(file("id,description,text\n1,note,Convicted\n", "a.csv")) == [("1", "Convicted")]
    with pytest.warns(UserWarning, match="'order' holds more text; .*--text-column"):
        assert rows_of(file("id,text,order\n1,note,Convicted\n", "a.csv")) == [("1", "note")]


@pytest.mark.parametrize(
    ("header", "options", "message"),
    [
        ("no,order,label", {}, "found 'no', 'order', 'label'; --text-column"),
        ("no,text,label", {"text_column": "ordre"}, "\"ordre\" .* found 'no', 'text'"),
        ("text,label,label", {}, "several columns are called 'label'"),
        ("x,x,label", {"text_column": "x"}, "several columns are called 'x'"),
    ],
)
def test_a_header_that_will_not_do(header, options, message, file):
    with pytest.raises(InputError, match=message):
        read_cases(file(f"{header}\n1,2,3\n"), **options)


@pytest.mark.parametrize(
    ("cell", "articles"),
    [
        ("264", [264]),
        ("264.0", [264]),
        ("2.64E+02", [264]),
        ('"[264, 67]"', [264, 67]),
        ("第264条第1款；第67条", [264, 67]),
        ("264(1)|67", [264, 67]),
        ("", []),
    ],
)
def test_articles_and_defendants_are_read(cell, articles, file):
    path = file(f"text,label,articles,被告人\na,b,{cell},某甲、某乙\n")
    assert read_cases(path) == [Case("a", ["b"], [*map(str, articles)], ["某甲", "某乙"])]


STRAY = ['"Heard the parties.', "Section 302 applies", 'He said so."', "four"]


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize(
    ("name", "values"),
    [("id", "1 2 3 4"), ("id", "CRL-9 CRL-412 WP-3 CRL-1"), ("label", "theft fraud theft fraud")],
)
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("texts", [STRAY, [STRAY[0], '"Stop" he said', 'a 5" blade', "four"]])
def test_stray_quotes_do_not_merge_rows(separator, name, values, order, texts, file):
    rows = [(name, "text"), *zip(values.split(), texts, strict=True)]
    path = file("".join(separator.join(row[::order]) + "\r\n" for row in rows), "a.csv")
    with pytest.warns(UserWarning, match="line 2: took a stray quotation mark"):
        assert [text for _, text in rows_of(path)] == texts


PARAGRAPHS = [
    "Heard.",
    "However, he left",
    "2.\tIt fails",
    "2\tIt fails",
    "2019, in May",
    "",
    '"A"',
]


@given(
    st.lists(st.lists(st.sampled_from(PARAGRAPHS), max_size=3), min_size=3, max_size=5),
    st.sampled_from("\t,;"),
)
def test_what_a_csv_writer_quoted_is_read_whole(paragraphs, separator):
    rows = [[str(n), "\n".join(["Order", *lines])] for n, lines in enumerate(paragraphs, 1)]
    rows.append(["9", "The end"])
    content = io.StringIO()
    csv.writer(content, delimiter=separator).writerows([["id", "text"], *rows])
    found = csv_rows(content.getvalue(), "a.csv", labelled=False)
    assert [[row.cells["id"], row.cells["text"]] for row in found] == rows


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC])
@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize(
    ("ids", "text"),
    [
        ([1, 2, 9], "He paid Rs.\n5,000 to her."),
        ([101, 205, 310], "He paid Rs.\n250,000 to her."),
        (["WP 12/2020", "WP 13/2020", "WP 15/2020"], "Heard with\nWP 14/2020, now withdrawn."),
    ],
)
def test_a_quoted_line_that_starts_like_a_row_is_no_row(ids, text, count, quoting, file):
    rows = list(zip(ids, ["Bail is granted.", text, "Dismissed."], strict=True))[:count]
    csv.writer(content := io.StringIO(), quoting=quoting).writerows([["id", "text"], *rows])
    assert rows_of(file(content.getvalue(), "a.csv")) == [(str(x), y) for x, y in rows]


@pytest.mark.parametrize(
    "content",
    [
        ",text,role\n0,Bail is granted.,RULING\n1,He stole a cow.,FACTS\n",
        ",type,text\n0,order,Bail is granted.\n1,judgment,He stole a cow.\n",
        "content,url\nBail is granted.,https://example.org/1\nHe stole a cow.,https://example.org/2",
    ],
)
def test_a_value_that_is_a_columns_name_or_a_long_address_is_not_the_text(content, file):
    assert [text for _, text in rows_of(file(content, "a.csv"))] == [
        "Bail is granted.",
        "He stole a cow.",
    ]


def test_ids_that_count_on_show_rows_even_if_a_text_starts_with_a_number(file):
    path = file('id,text\n1,"Heard.\n2,302 applies."\n3,Dismissed.\n', "a.csv")
    with pytest.warns(UserWarning, match="stray quotation mark"):
        assert rows_of(path) == [("1", '"Heard.'), ("2", '302 applies."'), ("3", "Dismissed.")]


def test_stray_quotes_do_not_hide_a_row_that_is_too_wide(file):
    errors = []
    path = file('id,text\n1,"Heard.\n2,Yes, he said\n3,So."\n4,"Rs.\n6,50,000"\n', "a.csv")
    with pytest.warns(UserWarning, match="stray quotation mark"):
        found = rows_of(path, on_error=errors.append)
    assert found == [("1", '"Heard.'), ("3", 'So."'), ("4", "Rs.\n6,50,000")]
    assert ["line 3: expected 2 cells, got 3" in str(error) for error in errors] == [True]


def test_a_citation_of_no_article_gets_a_warning(file):
    with pytest.warns(UserWarning, match="line 2: found no article's number in '见判决书'"):
        assert read_cases(file("text,label,法条\na,b,见判决书\n"))[0].articles == []


@pytest.mark.parametrize(
    "texts", [["REPORTABLE\t \nHeard", "b"], ["Rao\tsaid\nso", "Two\nlines"]], ids=["gap", "word"]
)
def test_a_tab_in_a_quoted_text_is_not_taken_for_a_row(texts, file):
    rows = "".join(f'"{text}"\t{label}\n' for text, label in zip(texts, "xy", strict=True))
    assert [case.fact for case in read_cases(file(f"text\tlabel\n{rows}"))] == texts


def test_broken_quotes_spoil_only_their_own_row(file):
    errors = []
    path = file('id,text\n1,"a, "b"\n2,"Two,\nlines"\n3,c,d\n4,e\n5,"cut sh', "a.csv")
    assert rows_of(path, on_error=errors.append) == [("2", "Two,\nlines"), ("4", "e")]
    assert [str(error).split(", ")[1][:6] for error in errors] == ["line 2", "line 5", "line 7"]


def test_a_workbook_is_read_as_a_csv_is(file):
    path = file(workbook({"S": CASES, "Empty": []}), "cases.xlsx")
    assert rows_of(path) == [("cases.xlsx:2", CASES[1][0]), ("cases.xlsx:3", CASES[2][0])]
    assert read_cases(path) == [Case(text, [label]) for text, label in CASES[1:]]
    assert len(rows_of(file(path.read_bytes(), "download"))) == 2


@pytest.mark.parametrize("name", ["cases.xls", "cases.ods"])
def test_the_other_formats_of_workbook(name):
    assert read_cases(WORKBOOKS / name) == [
        Case("某甲窃取手机。\n次日归案。", ["盗窃"], ["264"], id="412"),
        Case("He struck her", ["assault"], id="2031-03-04"),
    ]


def test_sheets_with_titles_gaps_numbers_and_dates(file):
    first = [["Facts"], [], ["", "案号", "Text"], ["", 412, "a\r\nb"], [], ["", 2.5, 302]]
    second = [["text", "id"], ["c", datetime.date(2031, 3, 4)], ["d"], ["e", 202403040001234]]
    sheets = {"One": first, "Notes": [["Compiled in May"]], "Two": second, "Old": CASES}
    path = file(workbook(sheets, lambda book: book.worksheets()[3].hide()), "a.xlsx")
    with pytest.warns(UserWarning) as caught:
        assert rows_of(path) == [
            ("412", "a\r\nb"),
            ("2.5", "302"),
            ("2031-03-04", "c"),
            ("a.xlsx:Two:3", "d"),
            ("202403040001234", "e"),
        ]
    hidden, notes = (str(warning.message) for warning in caught)
    assert "hidden sheet 'Old'" in hidden and "'Notes'" in notes and "left out" in notes


def test_a_label_that_is_merged_over_rows_belongs_to_each(file):
    rows = [CASES[0], ["a"], ["b"]]
    content = workbook({"S": rows}, lambda book: book.worksheets()[0].merge_range("B2:B3", "theft"))
    assert read_cases(file(content)) == [Case("a", ["theft"]), Case("b", ["theft"])]


def test_a_cell_that_excel_has_cut_is_named(file):
    with pytest.warns(UserWarning, match="row 2: Excel has probably cut"):
        rows_of(file(workbook({"S": [["text"], ["a" * 32_767]]}), "a.xlsx"))


def test_a_workbook_that_will_not_do(file):
    far_off = workbook({"S": CASES}, lambda book: book.worksheets()[0].write("XFD1048576", "x"))
    damaged = io.BytesIO()
    with zipfile.ZipFile(damaged, "w") as archive:
        archive.writestr("xl/workbook.xml", "<")
    for content, message in [
        (workbook({"S": [*CASES, ["No label"]]}), "sheet 'S', row 4: the case has no charge"),
        (workbook({"S": [["order", "result"], ["a", "b"]]}), "found 'order', 'result'"),
        (far_off, "reaches XFD1048576, which is over the limit"),
        (damaged.getvalue(), "a damaged workbook"),
        (workbook({"S": CASES})[:-40], "damaged"),
    ]:
        with pytest.raises(InputError, match=message):
            read_cases(file(content, "a.xlsx"))


@pytest.mark.parametrize("first", [[], [["1", "He took a phone"]]])
def test_a_text_that_looks_like_a_heading_is_not_taken_for_the_header(first, file):
    rows = [*first, ["2", "Judgment"], ["3", "He struck her"]]
    for path in (
        file("\n".join(map(",".join, rows)), "a.csv"),
        file(workbook({"S": rows}), "a.xlsx"),
    ):
        with pytest.raises(InputError, match=f"{len(first) + 1}, which has 'Judgment', looks like"):
            rows_of(path)


def test_data_above_the_header_is_named_and_a_title_is_not(file):
    for content in ("1,He fled\nid,text\n2,b\n", "He fled.\ncontent\nb\n"):
        with pytest.warns(UserWarning, match="line 1: left out what looks like data .* line 2"):
            assert [text for _, text in rows_of(file(content, "a.csv"))] == ["b"]
    assert rows_of(file("Cases of 2031,\nCourt:,Pune\nid,text\n2,b\n", "a.csv")) == [("2", "b")]


def test_a_row_with_no_text_is_reported(file):
    def add_formulas(book):
        book.worksheets()[0].write_formula("B2", "=1/0", None, "#DIV/0!")
        book.worksheets()[0].write_formula("B3", "=C3", None, "")

    errors, rows = [], [["id", "text"], [1], [2], [3], [4, "b"]]
    with pytest.warns(UserWarning, match=r"read cell B2 as empty, .* \(2 in all\)"):
        path = file(workbook({"S": rows}, add_formulas), "a.xlsx")
        assert rows_of(path, on_error=errors.append) == [("4", "b")]
    path = file("id,text\n1,#N/A\n2, \n3,\n4,b\n", "a.csv")
    assert rows_of(path, on_error=errors.append) == [("4", "b")]
    endings = [f"{n}: the text's cell is empty or holds an error" for n in (2, 3, 4)]
    assert all(str(x).endswith(end) for x, end in zip(errors, endings * 2, strict=True))


def test_lines_that_quotes_join_in_a_lone_column_are_named_if_in_doubt(file):
    content = 'text\n"Stop\nHe fled\nA blade of 6"\nHeard\n'
    with pytest.warns(UserWarning, match="lines 2 to 4: read as one text"):
        assert len(rows_of(file(content, "a.tsv"))) == 2
    assert len(rows_of(file(content + '"Yes, he said"\n', "a.csv"))) == 3


def test_quotes_that_are_escaped_with_a_backslash(file):
    path = file('id,text\n1,"Said \\"no\\", u\\s 34"\n2,"One\n\\"two\\""\n3,"D:\\"\n', "a.csv")
    assert rows_of(path) == [("1", 'Said "no", u\\s 34'), ("2", 'One\n"two"'), ("3", "D:\\")]


def test_two_text_columns_of_one_name_must_be_renamed(file):
    with pytest.raises(InputError, match="several columns are called 'text'; rename one"):
        rows_of(file("id,text,text\n1,a,b\n", "a.csv"))
