"""Briefs of text with footnote marks and broken words, as a PDF or a copy from one has them."""

import textwrap
from itertools import chain, zip_longest

import pytest

import legal_keras as lk
from legal_keras.data import Document, read_documents
from legal_keras.linking.normalized_text import NormalizedText

from ..documents import column, draw_pdf, text
from .support import linked, mentions, names

HEADING = ["IN THE HIGH COURT OF KARNATAKA AT BENGALURU", "Criminal Appeal No. 412 of 2021"]
PROSE = (
    "1. The appellant was convicted under Section 302 of the Indian Penal Code. Her statement "
    "under Section 313 of the Code of Criminal Procedure was not considered, which offends "
    "Article 21 of the Constitution of India. 2. Counsel relies on Harish Bhandari v. State of "
    "Punjab, (2009) 18 SCC 771. The appeal is allowed."
)
BROKEN = (
    PROSE.replace("Procedure", "Proce-\ndure")
    .replace("Constitution", "Consti-\ntution")
    .replace("Bhandari", "Bhan-\ndari")
    .replace("Section 302", "Sec-\ntion 302")
)
EXPECTED = {
    "Indian Penal Code, 1860": ["Section 302"],
    "Code of Criminal Procedure": ["Section 313"],
    "Constitution of India": ["Article 21"],
}


def provisions(brief):
    return {statute["name"]: names(statute["provisions"]) for statute in brief["statutes"]}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_broken_words_in_a_text_file_are_tagged_and_linked_whole(newline, preset):
    source = "\n".join([*HEADING, BROKEN]).replace("\n", newline)
    brief = lk.brief(source, model=preset)
    assert brief["text"] == source
    assert provisions(brief) == EXPECTED
    assert names(brief["precedents"]) == ["Harish Bhandari v. State of Punjab"]
    assert mentions(brief, brief["statutes"][1]) == [f"Code of Criminal Proce-{newline}dure"]


def two_columns_by_row():
    lines = textwrap.wrap(PROSE, 36)
    half = len(lines) // 2 + 1
    rows = zip_longest(column(lines[:half], y=130), column(lines[half:], x=300, y=130))
    return list(filter(None, chain(*rows)))


def under_a_watermark():
    lines = column(textwrap.wrap(PROSE, 80), y=130)
    glyphs = [text(x, 100 + 40 * n, 220 - 30 * n, 40, 45, 210) for n, x in enumerate("COPY")]
    return list(filter(None, chain(*zip_longest(lines, glyphs))))


@pytest.mark.parametrize(
    ("body", "turn"),
    [
        (lambda: column(textwrap.wrap(PROSE, 80), y=130), 90),
        (lambda: column(BROKEN.splitlines(), y=130, size=9), 0),
        (two_columns_by_row, 0),
        (under_a_watermark, 0),
    ],
)
def test_a_pdfs_layout_does_not_change_its_brief(body, turn, preset, tmp_path):
    [document] = read_documents(draw_pdf(tmp_path / "a.pdf", [column(HEADING) + body()], turn))
    brief = lk.brief(document, model=preset)
    assert provisions(brief) == EXPECTED
    assert names(brief["precedents"]) == ["Harish Bhandari v. State of Punjab"]


@pytest.mark.parametrize(("mark", "number"), [("[4]", "[4]"), (",[4]", "[4]"), ("\n4\n", "4")])
def test_a_footnote_gives_its_citation_to_the_precedent(mark, number):
    body = f"1. See {{Rao v. State of Goa|PRECEDENT}}{mark} on this point."
    brief = linked("\n".join([*HEADING, "JUDGMENT", body, f"{number} (2031) 2 SCC 9974"]))
    [precedent] = brief["precedents"]
    assert precedent["citations"] == ["(2031) 2 SCC 9974"]


def test_a_mark_parts_no_provision_from_its_statute():
    brief = linked("Under {Section 302|PROVISION}[1] of the {Arms Act|STATUTE}.\n[1] As amended.")
    assert list(provisions(brief).values()) == [["Section 302"]]


def test_a_number_in_brackets_with_no_note_is_no_mark():
    source = "Under Section 25[1] of the Arms Act."
    assert NormalizedText(Document(source)).text == source
