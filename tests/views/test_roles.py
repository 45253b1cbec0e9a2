import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import html
from python_calamine import CalamineWorkbook

from legal_keras import Document
from legal_keras.data.sentences import RoleDocument, Sentence
from legal_keras.views import roles_html, roles_text, writers
from legal_keras.views.recognition import holds_results

from .. import browser
from ..samples import marked

MARKUP = '"></style><script>window.ran = 1</script>'


def with_roles(markup, id=None, score=0.9):
    """A document from text such as "[He fled.|FAC]"."""
    document = marked(markup)
    sentences = [Sentence(x.start, x.end, x.label, score) for x in document.entities]
    return RoleDocument(document.text, sentences, id)


def write(writer, documents, path):
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer([writers.Result(Document(x.text, id=x.id), x, None) for x in documents], stream)
    return path


def test_a_sentence_is_one_line_without_its_page_header():
    filler = "The seed was sold at the market in the month of June. " * 7
    document = with_roles(
        f"{filler}\n[He paid by\r\n   che-\nque, and the\nPage 1 of 2\n\fbank returned it.|FAC]"
        f" {filler} cheque\n[It \x1bfails.|mine]\nPage 2 of 2\n"
    )
    assert roles_text(document).splitlines() == [
        "Facts  He paid by cheque, and the bank returned it.",
        "mine   It \ufffdfails.",
    ]
    assert roles_text(RoleDocument("")) == "No sentences were found."


def test_a_table_has_a_row_for_each_sentence_and_a_formula_stays_text(tmp_path):
    documents = [with_roles("[=1+1|FAC] [So\nordered.|mine]", "a"), RoleDocument("", id="b")]
    table = write(writers.write_roles_csv, documents, tmp_path / "r.csv").read_text("utf-8-sig")
    assert list(csv.reader(io.StringIO(table))) == [
        ["id", "start", "end", "label", "text", "score", "role"],
        ["a", "0", "4", "FAC", "'=1+1", "0.9", "Facts"],
        ["a", "5", "16", "mine", "So\nordered.", "0.9", "mine"],
        ["b", "", "", "", "", "", ""],
    ]
    workbook = write(writers.write_roles_xlsx, documents, tmp_path / "r.xlsx")
    rows = CalamineWorkbook.from_path(workbook).get_sheet_by_index(0).to_python()
    assert rows[1] == ["a", 0, 4, "FAC", "=1+1", 0.9, "Facts"]


@pytest.mark.parametrize("markup", ["[He fled.|FAC]", ""])
@pytest.mark.parametrize(
    "name", ["roles_text", "roles_html", "roles_csv", "roles_xlsx", "json", "json_lines"]
)
def test_every_output_is_known_as_an_earlier_result(name, markup, tmp_path):
    path = write(getattr(writers, f"write_{name}"), [with_roles(markup, "a")], tmp_path / "r")
    assert holds_results(str(path))


def test_labelled_sentences_are_not_taken_for_a_result(tmp_path):
    documents = [with_roles("", "a"), with_roles("[He fled.|FAC]", "b", score=None)]
    assert not holds_results(str(write(writers.write_json_lines, documents, tmp_path / "r")))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["He", " ", "\n", "\n\n", "1. ", "che-\nque", "<b>", "\nPage 1\n"])),
    st.sets(st.integers(0, 40)),
)
def test_the_page_holds_every_character_once_wherever_sentences_are_cut(words, cuts):
    text = "".join(words)
    cuts = sorted(x for x in cuts if x <= len(text))
    sentences = [Sentence(a, b, "AB"[a % 2]) for a, b in zip(cuts[::2], cuts[1::2], strict=False)]
    [shown] = html.fromstring(roles_html([RoleDocument(text, sentences)])).find_class("text")
    assert shown.text_content() == text


def test_a_browser_reflows_the_text_and_filters_each_document_alone(tmp_path):
    document = with_roles(
        "[IN THE HIGH COURT\n1.\nRao v. State|PREAMBLE]\n"
        "[1. The petitioner bought seed at the market, and\npaid for it.|FAC] [He fled.|FAC]\n"
        f"[2. He was found.|FAC] [{MARKUP}|{MARKUP}]",
        id=MARKUP,
    )
    script = """(() => {
        const [first, second] = document.querySelectorAll(".judgment");
        const lines = x => x.querySelector(".text").innerText.split("\\n").map(x => x.trim());
        const margin = [...first.querySelectorAll(".run")].map(x => x.dataset.role);
        first.querySelector("[title=FAC]").click();
        const filtered = [lines(first), lines(second)];
        first.querySelector("button").click();
        first.querySelector(".original").click();
        return [margin, ...filtered, lines(first), "ran" in window];
    })()"""
    margin, facts, whole, original, ran = browser.evaluate(
        roles_html([document, document]), script, tmp_path
    )
    assert margin == ["Heading", "Facts", MARKUP] and not ran
    assert facts == [
        "1. The petitioner bought seed at the market, and paid for it. He fled.",
        "2. He was found.",
    ]
    assert whole == ["IN THE HIGH COURT", "1. Rao v. State", *facts, MARKUP]
    assert "paid for it. He fled." in original and MARKUP in original
