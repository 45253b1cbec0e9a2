"""What `--out` and standard output receive."""

import csv
import gzip
import io
import json
import os
import re
import stat
import sys
from datetime import date
from itertools import chain
from pathlib import Path

import pytest
from python_calamine import CalamineWorkbook

import legal_keras as lk
from legal_keras import presets
from legal_keras.app.page import SAMPLES
from legal_keras.views import workbooks
from legal_keras.views.charge_wording import REASONS

from ..samples import SENTENCE, THEFT, marked
from .conftest import ids_in, room_for, start, write_rows

ESCAPES = "\x1b]0;title\x07\x9b2J\rx"


def sheets(content):
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    return [workbook.get_sheet_by_name(name).to_python() for name in workbook.sheet_names]


def workbook_of(rows):
    header, *rows = rows
    workbooks.write_workbook({"Rows": header}, (("Rows", x) for x in rows), content := io.BytesIO())
    return content.getvalue()


def controls_in(text):
    return re.findall(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]|\r(?!\n)", text)


@pytest.mark.parametrize(
    ("name", "flags", "expected"),
    [
        *((f"r.{x}", [], "jsonl") for x in ("jsonl", "NDJSON", "JsonL.GZ")),
        *((f"r.{x}", [], "html") for x in ("html", "HTM", "html.gz")),
        *((name, [], "text") for name in ("r.txt", "r.v2.TXT.gz", "r.log", "r", "r.gz")),
        ("r.json", [], "json"),
        *((name, ["--format=jsonl"], "jsonl") for name in ("r", "r.dat", "r.txt", "r.json")),
    ],
)
def test_the_suffix_names_the_format(name, flags, expected, run, model):
    write_rows("in.jsonl", 2)
    assert run("ner", "in.jsonl", "--out", name, *flags) == (0, "", "")
    with (gzip.open if name.lower().endswith(".gz") else open)(name, "rt") as file:
        assert file.read() == run("ner", "in.jsonl", "--format", expected).out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--out r.pdf", "does not write .pdf; use one of .txt, .html, .csv, .xlsx, .jsonl, .json"),
        ("--out r.jsonl.bz2", "does not write .bz2"),
        ("--out r.xls --format xlsx", ".xls is not the suffix of --format xlsx"),
        ("--out r.json --format text", ".json is not the suffix of --format text"),
        ("--out r.csv.gz --format jsonl", ".csv is not the suffix of --format jsonl"),
        ("--out .", "this is a folder"),
    ],
)
def test_a_suffix_that_would_mislead_is_refused_before_any_work(flags, message, run, model):
    write_rows("in.jsonl", 2)
    status, _, err = run("ner", "in.jsonl", *flags.split())
    assert (status, err.count("\n"), os.listdir(), model.rows) == (2, 1, ["in.jsonl"], 0)
    assert message in err


@pytest.mark.parametrize(
    ("command", "text", "row"),
    [
        (
            "ner",
            SENTENCE,
            {"start": "23", "end": "34", "label": "PROVISION", "text": "Section 302"},
        ),
        ("brief", SENTENCE, {"part": "statutes", "name": "Indian Penal Code, 1860"}),
        ("charge", THEFT, {"rank": "1", "charge": "盗窃", "decided": "True", "articles": "264"}),
    ],
    ids=["ner", "brief", "charge"],
)
def test_json_csv_and_a_workbook_agree(command, text, row, run, loaded_once):
    write_rows("in.jsonl", 2, {1: text, 2: ""})
    for suffix in ("jsonl", "json", "csv", "xlsx"):
        assert run(command, "in.jsonl", f"--out=r.{suffix}") == (0, "", "")
    lines = Path("r.jsonl").read_bytes().splitlines()
    assert json.loads(Path("r.json").read_bytes()) == [*map(json.loads, lines)]
    assert Path("r.csv").read_bytes().startswith(b"\xef\xbb\xbfid,")
    table = [*csv.reader(Path("r.csv").read_text("utf-8-sig").splitlines())]
    rows = (dict(zip(table[0], cells, strict=True)) for cells in table[1:])
    # Whether a lone sentence is in a brief's summary is up to the role model.
    assert next(x for x in rows if not x.get("role")).items() >= row.items()
    filled = {name: cell for name, cell in zip(table[0], table[-1], strict=True) if cell}
    why = {"scope": "case", "reason": "no_text", "note": REASONS["no_text"]}
    assert filled == {"id": "2"} | (why if command == "charge" else {})
    if command == "brief":  # Its workbook has sheets of its own.
        return
    sheet = sheets(Path("r.xlsx").read_bytes())[-1]
    for written, cell in zip(chain(*table), chain(*sheet), strict=True):
        if type(cell) is float:
            assert cell == pytest.approx(float(written))
        else:
            assert str(cell) == written


def test_text_stays_text_in_a_workbook():
    texts = ["=1+1", "{=A1}", "http://a.example", "007", "<r>a & b</r>", "_x0041_", " a\nb "]
    [sheet] = sheets(workbook_of([["id"], *([x] for x in [*texts, 2**60 + 1])]))
    assert [cell for [cell] in sheet] == ["id", *texts, str(2**60 + 1)]


def test_nothing_is_lost_at_the_limits_of_excel(monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_SHEET_ROWS", 3)
    text = "𝔸" * 20_000  # noqa: RUF001  # 40,000 UTF-16 units
    with pytest.warns(UserWarning) as caught:
        content = workbook_of([["id", "text"], [1, text], [2, "b"], [3, "c"]])
    (_, first, second), (_, *parts), rest = sheets(content)
    assert first[1].startswith("[Cut: too long for a cell; the whole text is in the sheet Long")
    assert [x[:4] for x in parts] == [[1, "Rows", "B2", 1], [1, "Rows", "B2", 2]]
    assert "".join(x[4] for x in parts) == text
    assert (second, rest) == ([2, "b"], [["id", "text"], [3, "c"]])
    assert "Rows, B2: too long for a cell" in str(caught[0].message)
    assert "the rest go on in Rows 2" in str(caught[1].message)


def test_a_date_is_a_date_unless_excel_has_none_so_early():
    [[_, recent, old]] = sheets(workbook_of([["id", "date"], [1, "2024-03-04"], [2, "1899-12-01"]]))
    assert (recent[1], old[1]) == (date(2024, 3, 4), "1899-12-01")


def test_the_workbook_of_briefs_has_a_row_for_each_case(run, loaded_once):
    assert run("brief", SAMPLES / "brief", "--out=cases.xlsx") == (0, "", "")
    cases, provisions, precedents = sheets(Path("cases.xlsx").read_bytes())
    assert len(cases) == 4
    murder = dict(zip(cases[0], cases[3], strict=True))
    assert murder["title"] == "Harish Chandra Mahato v. State of Jharkhand"
    assert (murder["court"], murder["date"]) == ("Supreme Court of India", date(2023, 3, 14))
    assert (murder["bench"], murder["outcome"]) == ("RAGHAV MENON; LATA DESHMUKH", "allowed")
    assert "The appeal is allowed" in murder["summary"]
    section = [murder["id"], "Indian Penal Code, 1860", "Section 302", "Punishment for murder"]
    assert [*section, "Section 103(1) of the Bharatiya Nyaya Sanhita, 2023", 1] in provisions
    citing = [x[0] for x in precedents if x[2] == "(1996) 19 SCC 412"]
    assert citing == [cases[1][0], murder["id"]]


def test_a_repeated_id_is_numbered_so_that_the_sheets_join(run, model):
    Path("in.csv").write_text(
        "id,text\n" + "".join(f"{x},Section 1\n" for x in ("a", "a (2)", "a", "a"))
    )
    status, _, err = run("brief", "in.csv", "--out=cases.xlsx")
    assert (status, err.count("this id is repeated")) == (0, 2)
    for sheet in sheets(Path("cases.xlsx").read_bytes())[:2]:
        assert [row[0] for row in sheet] == ["id", "a", "a (2)", "a (3)", "a (4)"]


def test_the_workbook_of_charges_has_a_row_for_each_case_and_each_defendant(run, loaded_once):
    assert run("charge", SAMPLES / "charges", "--out=cases.xlsx") == (0, "", "")
    (_, driver, pair), (_, *defendants), _ = sheets(Path("cases.xlsx").read_bytes())
    assert (driver[1:4], pair[3]) == (["危险驾驶", "133之一", "某甲"], "某甲; 某乙")
    assert [x[:2] + x[3:4] for x in defendants] == [
        [driver[0], "某甲", "133之一"],
        [pair[0], "某甲", "264"],
        [pair[0], "某乙", "312"],
    ]


def test_a_terminal_gets_no_workbook(run, model, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert run("ner", "-", "--format=xlsx", stdin=b"a")[:2] == (2, "")


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o400])
def test_an_output_keeps_its_mode_and_its_drafts_are_private(mode, run, model):
    write_rows("in.jsonl", 600)
    Path("r.jsonl").touch()
    Path("r.jsonl").chmod(mode)
    Path("link.jsonl").symlink_to("r.jsonl")
    modes = {}
    model.before_batch = lambda *_: modes.update(
        {x.name: stat.S_IMODE(x.stat().st_mode) for x in Path().glob("r.jsonl.*")}
    )
    assert run("ner", "in.jsonl", "--out=link.jsonl").status == 0
    assert modes == {"r.jsonl.progress": 0o600, "r.jsonl.progress.tmp": 0o600}
    assert stat.S_IMODE(Path("r.jsonl").stat().st_mode) == mode
    assert Path("link.jsonl").is_symlink() and len(ids_in(Path("r.jsonl").read_text())) == 600


def test_an_output_in_the_input_folder_is_never_read(run, model):
    Path("in").mkdir()
    write_rows("in/a.jsonl", 600)
    out = Path("in/r.jsonl").resolve()
    for stop_at, status in ((None, 0), (2, 130), (None, 0)):
        model.stop_at(stop_at)
        assert run("ner", "in", "--out", out).status == status
        assert ids_in(out.read_text()) == [*range(1, 601)]
    assert "this is an input too" in run("ner", "in", "in/r.jsonl", "--out", out).err
    Path("in/a.jsonl").unlink()
    assert "this is an input too" in run("ner", "in", "--out", out).err


@pytest.mark.parametrize("command", ["ner", "brief", "charge"])
@pytest.mark.parametrize("suffix", ["txt", "html", "json", "jsonl.gz", "csv", "xlsx"])
def test_earlier_results_in_the_input_folder_are_replaced_or_skipped(
    command, suffix, run, loaded_once
):
    Path("in").mkdir()
    Path("in/a.txt").write_text(THEFT if command == "charge" else SENTENCE, encoding="utf-8")
    for _ in range(2):
        assert run(command, "in", "--out", f"in/r.{suffix}").status == 0
    status, out, err = run(command, "in", "--format=jsonl")
    assert (status, ids_in(out)) == (0, ["in/a.txt"])
    assert f"in/r.{suffix} is the output of an earlier run" in err


def test_results_are_read_if_they_are_named_or_alone_in_their_folder(run, model):
    write_rows("a.jsonl", 2)
    run("ner", "a.jsonl", "--out", "done/r.jsonl")
    assert ids_in(run("ner", "done", "--format=jsonl").out) == [1, 2]
    assert ids_in(run("ner", "done/r.jsonl", "a.jsonl", "--format=jsonl").out) == [1, 2, 1, 2]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.txt", "The appeal is dismissed."),
        ("b.html", "<!DOCTYPE html><p>The appeal is dismissed."),
        ("b.csv", "id,text\n1,Dismissed."),
        ("b.jsonl", '{"id": 1, "text": "Dismissed."}'),
        ("b.jsonl", '{"id": 1, "text": "Goa", "entities": [{"start": 0, "end": 3, "label": "X"}]}'),
    ],
)
def test_a_document_in_the_input_folder_is_never_overwritten(name, content, run, model):
    Path("in").mkdir()
    write_rows("in/a.jsonl", 1)
    (path := Path("in", name)).write_text(content)
    status, _, err = run("ner", "in", "--out", path)
    assert (status, path.read_text()) == (2, content)
    assert "is not the output of an earlier run" in err


def test_standard_output_and_another_runs_progress_are_not_read_either(run, model, monkeypatch):
    Path("in").mkdir()
    write_rows("in/a.jsonl", 600)
    Path("in/notes.progress").write_text("Section 9")
    model.stop_at(2)
    assert run("ner", "in", "--out=in/r.jsonl").status == 130
    Path("in/r.jsonl.progress.tmp").write_text("what a kill leaves")
    model.stop_at(None)
    with open("in/z.jsonl", "w") as redirected:
        monkeypatch.setattr(
            "legal_keras.cli.corpus.documents._STANDARD_OUTPUT", redirected.fileno()
        )
        status, out, err = run("ner", "in", "--format=jsonl")
    assert (status, ids_in(out)) == (0, [*range(1, 601), "in/notes.progress"])
    assert err == "in/z.jsonl is the output, so it is not read as an input\n"


@pytest.mark.parametrize("command", ["ner", "brief", "charge"])
def test_the_encoding_and_the_text_column_can_be_named(command, run, loaded_once):
    text = f"{SENTENCE} 盗窃" if command == "brief" else THEFT  # A brief reads only English.
    Path("a.csv").write_text(f"text,案情\nnothing,{text}\n", encoding="gb18030")
    status, out, err = run(
        command, "a.csv", "--encoding=gb18030", "--text-column=案情", "--format=jsonl"
    )
    assert (status, err) == (0, "") and ("盗窃" if command == "charge" else text) in out


def test_a_pipe_is_written_to_and_nothing_is_kept_beside_it(run, model):
    write_rows("in.jsonl", 2)
    os.mkfifo("pipe.jsonl")
    reader = os.open("pipe.jsonl", os.O_RDONLY | os.O_NONBLOCK)
    assert run("ner", "in.jsonl", "--out=pipe.jsonl") == (0, "", "")
    assert ids_in(os.read(reader, 9999)) == [1, 2]
    assert sorted(os.listdir()) == ["in.jsonl", "pipe.jsonl"]
    os.close(reader)


@pytest.mark.parametrize("output_format", ["text", "html", "csv", "json", "jsonl"])
@pytest.mark.parametrize("command", ["ner", "brief", "charge"])
def test_escapes_in_a_name_or_a_text_stay_text(command, output_format, run, loaded_once):
    name = f"{ESCAPES}.txt"
    Path(name).write_text(f"{SENTENCE * 3} {ESCAPES}", encoding="utf-8", newline="")
    Path(f"{ESCAPES}.jsonl").write_text("{")
    _, out, err = run(command, name, f"{ESCAPES}.jsonl", "--format", output_format)
    assert "title" in out and "title" in err and controls_in(out + err) == []
    if output_format == "jsonl":
        assert json.loads(out)["id"] == name


def test_escapes_in_a_label_or_an_argument_stay_text(run, loaded_once):
    label = f"A{ESCAPES}|"
    document = lk.Document("Rs 5", [lk.Entity(0, 4, label)])
    Path("a.jsonl").write_text(json.dumps(document.to_dict()))
    _, out, err = run("evaluate", "indian_ner", "a.jsonl")
    assert r"| A\x1b]0;title\x07\x9b2J\rx\| |" in out and controls_in(out + err) == []
    _, out, _ = run("evaluate", "indian_ner", "a.jsonl", "--format=json")
    assert label in json.loads(out)["labels"] and controls_in(out) == []
    wrong = lk.Prediction([], [lk.Charge(label, 1)])
    report = str(lk.evaluation.score_charges([lk.Case("a", [ESCAPES])], [wrong]))
    assert report.count("title") == 2 and controls_in(report) == []
    for arguments in (["evaluate", "a", "b", ESCAPES], ["ner", f"--{ESCAPES}"], [ESCAPES]):
        status, out, err = run(*arguments)
        assert status == 2 and "title" in err and controls_in(out + err) == []


def test_an_export_to_a_full_disk_is_one_line_and_leaves_no_version(run, monkeypatch):
    tagger = lk.EntityTagger.create("compact", [marked("[Rs 5|AMOUNT]")], units=4)
    monkeypatch.setattr(presets, "load", lambda name: tagger)
    with room_for(100_000):
        status, out, err = run("export", "indian_ner")
    assert (status, out, os.listdir("saved_models/indian_ner")) == (2, "", [])
    assert err == "error: saved_models/indian_ner: not exported: File too large\n"


def test_a_closed_pipe_is_quiet(run):
    write_rows("in.jsonl", 2)
    reader, writer = os.pipe()
    os.close(reader)
    process = start("ner", "in.jsonl", stdout=writer)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == ("", 1)


def test_standard_output_on_a_full_disk_is_one_line(run):
    write_rows("in.jsonl", 2)
    with open("out.txt", "w") as file, room_for(10):
        process = start("ner", "in.jsonl", stdout=file)
    assert (process.communicate()[1], process.returncode) == ("error: File too large\n", 2)
