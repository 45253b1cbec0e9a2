import gzip
import json

import pytest

from legal_keras import Case
from legal_keras.data import read_cases
from legal_keras.data.names import PersonNames
from legal_keras.errors import InputError

DRUGS = "走私、贩卖、运输、制造毒品"
WANT = [("某甲窃取手机。", ["盗窃"]), ('某乙贩卖冰毒,又"借"走现金。', [DRUGS, "诈骗"])]
CSV = f'text,label\n某甲窃取手机。,盗窃\n"某乙贩卖冰毒,又""借""走现金。",{DRUGS};诈骗\n'


def lines(record, **options):
    return "".join(json.dumps(record(*case), ensure_ascii=False, **options) + "\n" for case in WANT)


def cail(fact, charges):
    return {"fact": fact, "meta": {"accusation": charges, "relevant_articles": [264]}}


@pytest.fixture
def read(tmp_path):
    def read_content(content, name="cases"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_cases(tmp_path / name)

    return read_content


SPELLINGS = {
    "CAIL2018": lines(cail),
    "brackets": lines(cail).replace("走私、贩卖、运输、制造", "[走私、贩卖、运输、制造]"),
    "GBK": lines(cail).encode("gbk"),
    "UTF-16 and CRLF": lines(cail).replace("\n", "\r\n\r\n").encode("utf-16"),
    "gzip": gzip.compress(lines(cail).encode()),
    "array": json.dumps([cail(*case) for case in WANT], indent=2),
    "a final 罪": json.dumps([{"Fact": f, "crime": [f"{c}罪" for c in cs]} for f, cs in WANT]),
    "answers": lines(lambda f, cs: {"question": f, "answer": f"[罪名]{';'.join(cs)}<eoa>"}),
    "CSV": CSV,
    "CSV from a spreadsheet": f"\ufeff案件表,\n,\n{CSV},\n".replace("\n", "\r\n"),
    "CSV in GBK": CSV.replace("text,label", "案情,罪名").encode("gbk"),
    "TSV": "Label\tid\tFACT\n" + "".join(f"{'|'.join(cs)}\t1\t{f}\n" for f, cs in WANT),
    "a comma between charges": CSV.replace(";", "，"),
    "charges as a judgment lists them": CSV.replace(";诈骗", "罪、诈骗罪。"),
    "two files joined": CSV.replace("盗窃\n", "盗窃\n\ufefftext,label\n"),
    "a data frame's lists": CSV.replace(f"{DRUGS};诈骗", f"\"['{DRUGS}', '诈骗']\""),
}


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=list(SPELLINGS))
def test_every_spelling_gives_the_same_cases(content, read):
    assert [(case.fact, case.charges) for case in read(content)] == WANT


def test_articles_may_be_strings(read):
    meta = {"accusation": ["盗窃"], "relevant_articles": ["264", 67], "criminals": ["某甲"]}
    assert read(json.dumps({"fact": "a", "meta": meta})) == [
        Case("a", ["盗窃"], ["264", "67"], ["某甲"])
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_csv_in_any_language_with_any_labels(encoding, read):
    content = "text;category\nIl a volé une voiture à Orléans.;vol [aggravé]\nA dénoncé;7\n"
    assert read(content.encode(encoding)) == [
        Case("Il a volé une voiture à Orléans.", ["vol [aggravé]"]),
        Case("A dénoncé", ["7"]),
    ]


def test_a_label_typed_in_several_ways_is_one_label(read):
    with pytest.warns(UserWarning, match="'Theft' as 'theft', 'theft.' as 'theft'"):
        cases = read("text,label\na,Theft\nb,theft.\nc,theft\nd,theft\ne,fraud\n")
    assert [case.charges for case in cases] == [["theft"]] * 4 + [["fraud"]]


def test_labels_are_spelled_as_the_models_are(tmp_path):
    (tmp_path / "dev.csv").write_text("text,label\na,theft\nb,arson\n")
    with pytest.warns(UserWarning, match="'theft' as 'Theft'"):
        cases = read_cases(tmp_path / "dev.csv", labels=["Theft", "Fraud"])
    assert [case.charges for case in cases] == [["Theft"], ["arson"]]


def test_what_may_be_misread_gets_a_warning(read):
    with pytest.warns(UserWarning, match=r"read as (Windows-125|ISO-8859).*--encoding"):
        read("text,label\nEr schlug zu.,Körperverletzung\n".encode("cp1252"))
    with pytest.warns(UserWarning, match="took 'a, b' as one label"):
        read('text,label\nx,a\ny,b\nz,"a, b"\n')


def test_plain_tsv_keeps_its_quotes_and_a_list_may_hold_numbers(read):
    content = 'text\tlabel\n"Stop" he said\t[1, 2]\n'
    assert read(content) == [Case('"Stop" he said', ["1", "2"])]


def test_a_case_with_no_text_is_kept_with_a_warning(read):
    with pytest.warns(UserWarning, match="1 cases have no text, from line 3"):
        assert len(read("text,label\na,x\n,y\n")) == 2


def test_other_headings_are_taken_with_a_warning(read):
    with pytest.warns(
        UserWarning, match="took column 2 as the text, and the first row as a header"
    ):
        cases = read("kind,story\na,He took it.\na,She took it.\nb,They lied.\n")
    assert [case.charges for case in cases] == [["a"], ["a"], ["b"]]


def test_criminal_s_takes_its_names_from_the_attributes_file(read, tmp_path):
    rows = "某甲 窃取 手机\t3\t" + " ".join("0120120120") + "\n"
    with pytest.warns(UserWarning, match="no attributes file"):
        assert read(rows) == [Case("某甲 窃取 手机", ["3"])]
    (tmp_path / "attributes").write_text(
        "\t".join(["3", "9", "盗窃罪", "x", *"0120120120"]), "utf-8"
    )
    assert read(rows) == [Case("某甲 窃取 手机", ["盗窃"])]
    with pytest.raises(InputError, match="line 2: the attributes file has no charge 4"):
        read(rows + rows.replace("\t3", "\t4"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Some prose.\n", "expected CAIL2018's JSON .* or a CSV whose header"),
        ("text,label\n", "no cases"),
        ("text,label\na,b\nc,\n", "line 3: the case has no charge"),
        ("text,label\na, b,c\n", "line 2: expected 2 cells, got 3"),
        ('text,label\n"a,b\n', "line 2: broken quotes"),
        (lines(cail) + '{"fact": "a"}', "line 3: expected the names of charges"),
        ('{"fact_cut": "a", "accu": 17}', "a number in a list that the file lacks"),
        ('{"meta": {"accusation": ["a"]}}', 'line 1: expected a string under "text" or "fact"'),
        ("text,label\n" + "a" * 200_001 + ",b", "line 2: 200,001 characters is over the limit"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_what_cannot_be_told_says_what_was_expected(content, message, read):
    with pytest.raises(InputError, match=message):
        read(content)


def test_full_names_are_told_from_anonymous_ones_and_from_words():
    cases = [Case("被告人桑青禾与被告人王某明知有假。", ["a"], defendants=["阿依古丽"])]
    cases += [Case("被告人明知有假。", ["a"]), *[Case("其明知有假。", ["a"])] * 20]
    entries = ["人桑青禾", "阿依古丽", "王某", "明知", "被告人"]
    assert [*filter(PersonNames(cases).found_in, entries)] == ["人桑青禾", "阿依古丽"]
