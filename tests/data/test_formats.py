import docx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given
from hypothesis import strategies as st

from legal_keras.data import read_documents
from legal_keras.data.formats.headers_footers import mask_headers_footers
from legal_keras.errors import InputError

STAMP = ["Digitally signed by", "RAVI MENON", "Date: 2024.01.12", "17:11:05 IST", "Reason:"]


def text_of(path):
    [document] = read_documents(path)
    return document.text


@pytest.mark.parametrize(
    "line",
    [
        "Accused No. {} is convicted of the offence.",
        "under Section 32{}",
        "1 (2011) 19 SCC 904",
        "It was Digitally signed by Mohan Lal on {}.03.2021 at 23:58 and sent.",
        "Digitally signed by Mohan Lal, Director, for Rs. 500 under NI Act, 02.07.2018, 10:30 AM.",
        "Acquitted of all charges.",
        "Accused No. {}",
    ],
)
def test_content_that_repeats_stays(line):
    text = "\f".join(f"{word}\n{line.format(n)}" for n, word in enumerate(("One", "Two"), 1))
    assert mask_headers_footers(text) == text


def test_an_order_sheet_keeps_its_first_heading_and_a_lone_page_number_goes():
    heading = "W.P. 7/2022\nDevika Rao\nversus\nState of Goa\n"
    masked = mask_headers_footers(f"{heading}One\f{heading}Two\n-2-")
    assert masked.replace("\u200b", "") == f"{heading}One\nTwo\n"


def test_any_damage_to_a_word_file_is_an_input_error(tmp_path):
    document = docx.Document()
    document.add_paragraph("Held.")
    document.save(path := tmp_path / "a.docx")
    data, failures = path.read_bytes(), 0
    for place in range(50, len(data), len(data) // 12):
        path.write_bytes(data[:place] + bytes([data[place] ^ 0xFF]) + data[place + 1 :])
        try:
            assert text_of(path) == "Held."
        except InputError:
            failures += 1
    assert failures


@pytest.mark.parametrize(
    "footer", ["W.P. 7/2022", "Appeal No. 7 of 2022 etc.", "::: Downloaded on - 03-02-2024 :::"]
)
def test_text_that_was_copied_from_a_pdf_hides_its_headers_and_footers(footer):
    pages = [f"{word} " * 100 for word in ("one", "two", "three")]
    text = "".join(f"{x}\n{footer}\n\nPage {n} of 3\n" for n, x in enumerate(pages, 1))
    assert mask_headers_footers(text).replace("\u200b", "").split() == "".join(pages).split()


@given(st.lists(st.sampled_from([*STAMP, "Page 2 of 3", "7", "word", " ", "\n", "\r\n", "\f"])))
def test_offsets_survive(pieces):
    text = "".join(pieces)
    hidden = mask_headers_footers(text)
    assert all(new in (old, "\u200b", " ", "\n") for old, new in zip(text, hidden, strict=True))


def test_a_word_file_with_a_table_changes_and_a_footnote(tmp_path):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "A running header"
    for cell, text in zip(
        document.add_table(1, 2).rows[0].cells, ("Rao", "Petitioner"), strict=True
    ):
        cell.text = text
    paragraph = document.add_paragraph("Section\t")._p
    for xml in (
        "<w:del {}><w:r><w:t>307</w:t></w:r></w:del>",
        "<w:ins {}><w:r><w:t>302</w:t></w:r></w:ins>",
        '<w:r {}><w:footnoteReference w:id="1"/></w:r>',
    ):
        paragraph.append(parse_xml(xml.format(nsdecls("w"))))
    note = '<w:footnote w:id="1"><w:p><w:r><w:t>₹5</w:t></w:r></w:p></w:footnote>'
    notes = f"<w:footnotes {nsdecls('w')}>{note}</w:footnotes>".encode()
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, notes)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    document.save(tmp_path / "a.docx")
    assert text_of(tmp_path / "a.docx") == "Rao\nPetitioner\nSection\t302[1]\n[1] ₹5"


def test_rich_text(tmp_path):
    (tmp_path / "a.doc").write_text(r"{\rtf1\ansi{\fonttbl{\f0 Times;}}Ren\'e9 {\b v.} State\par}")
    assert text_of(tmp_path / "a.doc") == "René v. State\n"


@pytest.mark.parametrize("part", [r"{\object\objemb{\*\objdata 00}}", r"{\mmath{\*\moMath x}}"])
def test_an_object_in_rich_text_gets_a_warning(part, file):
    with pytest.warns(UserWarning, match="no text was read from an embedded object"):
        [document] = read_documents(file(rf"{{\rtf1 Held.{part}}}", "a.rtf"))
    assert document.text == "Held."


def test_rich_text_whose_bytes_are_not_escaped(file):
    [document] = read_documents(file(r"{\rtf1\ansi\ansicpg936 被告人盜竊}".encode("gbk"), "a.rtf"))
    assert document.text == "被告人盜竊"
