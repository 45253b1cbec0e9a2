import csv
import io
import json
import sys
from pathlib import Path

import pytest

import legal_keras as lk

from ..browser import evaluate
from ..documents import SCAN, write_pdf
from ..samples import ROOT
from .conftest import ids_in, write_rows

pytestmark = pytest.mark.usefixtures("loaded_once")

JUDGMENT = ROOT / "examples/judgment.txt"


def outline(brief):
    items = [brief["court"], *brief["judges"], *brief["petitioners"], *brief["respondents"]]
    pairs = [(x["name"], y["name"]) for x in brief["statutes"] for y in x["provisions"]]
    return [x["name"] for x in items + brief["precedents"]], pairs


def test_text_a_pdf_and_a_server_give_the_same_brief(run, preset, server):
    text = JUDGMENT.read_text(encoding="utf-8")
    lines = text.replace("₹", "Rs. ").splitlines()
    cut = next(n for n, line in enumerate(lines, 1) if line.endswith("Negotiable"))
    pages = enumerate([lines[:cut], lines[cut:]], 1)
    write_pdf("a.pdf", [["Rao v. Tunga Agro", *page, f"Page {n} of 2"] for n, page in pages])
    result = run("brief", JUDGMENT, "a.pdf", "--format", "jsonl", "--server", server.address)
    plain, from_pdf = map(json.loads, result.out.splitlines())
    assert plain == lk.brief(lk.Document(text, id=str(JUDGMENT)), preset)
    assert outline(plain) == outline(from_pdf)
    # The server has only the entity model, so the roles come from the preset in this process.
    assert all(plain[key] for key in ("outcome", "issues", "holding", "summary", "sentences"))
    assert outline(plain) == (
        [
            *("Karnataka High Court", "ANAND V. HEGDE", "DEVIKA RAO"),
            *("TUNGA AGRO TRADERS PVT. LTD.", "Lalitha Menon v. State of Kerala"),
        ],
        [
            ("Negotiable Instruments Act, 1881", "Section 138"),
            ("Negotiable Instruments Act, 1881", "Section 139"),
            ("Code of Criminal Procedure", "Section 313"),
        ],
    )


@pytest.mark.parametrize("command", ["ner", "brief", "charge"])
def test_a_bad_file_is_reported_and_the_rest_go_on(command, run):
    Path("in").mkdir()
    for name in ("a", "c"):
        write_pdf(f"in/{name}.pdf", [["Convicted under Section 302 of the Penal Code."]])
    write_pdf("in/b.pdf", [[SCAN]])
    status, _, err = run(command, "in", "--out", "out.jsonl")
    assert (status, err.count("\n")) == (2, 1) and "in/b.pdf: a scanned" in err
    written = Path("out.jsonl").read_text(encoding="utf-8")
    assert [json.loads(x)["id"] for x in written.splitlines()] == ["in/a.pdf", "in/c.pdf"]
    assert run(command, "in/b.pdf", "in/b.pdf", "--out", "out.jsonl").status == 2
    assert Path("out.jsonl").read_text(encoding="utf-8") == written


def test_a_judgment_in_hindi_is_reported_and_the_rest_go_on(run, model):
    write_rows("in.jsonl", 3, {2: "अभियुक्त पर धारा 420 का आरोप है। जमानत स्वीकार की जाती है।"})
    status, out, err = run("brief", "in.jsonl", "--format=jsonl")
    assert (status, ids_in(out)) == (2, [1, 3])
    assert err == "error: 2: this is not in English, and a brief reads only English\n"


@pytest.mark.parametrize("value", ["0", "-5", "many", "1.5"])
def test_a_bad_length_of_summary_is_refused(value, run, model):
    status, out, err = run("brief", JUDGMENT, f"--summary-words={value}")
    assert (status, out) == (2, "") and "Invalid value for '--summary-words'" in err


def test_a_terminal_gets_a_progress_bar(run, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    _, out, err = run("brief", JUDGMENT)
    assert "100%" in err and "Negotiable Instruments Act, 1881: Section 138; Section 139" in out


def test_a_cell_stays_text_and_an_empty_document_has_a_row(run):
    rows = [{"id": "=1+1", "text": "Held under Section 302 IPC."}, {"id": "empty", "text": ""}]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    table = csv.DictReader(io.StringIO(run("brief", "a.jsonl", "--format", "csv").out))
    assert [(x["id"], x["name"], x["statute"]) for x in table] == [
        ("'=1+1", "Indian Penal Code, 1860", ""),
        ("'=1+1", "Section 302", "Indian Penal Code, 1860"),
        ("empty", "", ""),
    ]


PROBE = """(() => {
    const item = [...document.querySelectorAll(".brief a")].find(a => a.innerText == "Section 139");
    item.focus();
    const hasFocus = document.activeElement == item;
    item.click();  // as Enter does
    const mention = document.activeElement;
    mention.click();
    const [brief, text] = [".brief", ".text"].map(x => document.querySelector(x));
    return [
        hasFocus && text.contains(mention) && document.activeElement == item, mention.innerText,
        [...document.links].every(a => document.getElementById(a.hash.slice(1))),
        document.scripts.length, document.querySelectorAll("[src], link").length, text.textContent,
        brief.getBoundingClientRect().right <= text.getBoundingClientRect().left,
    ];
})()"""


def test_the_page_leads_to_mentions_and_back_and_a_script_stays_text(run, tmp_path):
    script = '<script>alert(1)</script> <img src=x> the "Goa <b>Seed</b> Act, 1990"'
    text = JUDGMENT.read_text(encoding="utf-8") + script
    Path("a.jsonl").write_text(json.dumps({"id": script, "text": text}))
    page = run("brief", "a.jsonl", "--format", "html").out
    assert evaluate(page, PROBE, tmp_path) == [True, "Section 139", True, 1, 0, text, True]
