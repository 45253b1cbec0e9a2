import io
import zipfile

import docx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from legal_keras.data import read_documents
from legal_keras.data.formats.word import ooxml, rtf
from legal_keras.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

NAMESPACES = (
    nsdecls("w", "m", "r", "wp", "a")
    + ' xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


@pytest.fixture
def read(file):
    return lambda content: next(read_documents(file(content, "a.docx"))).text


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*content):
    return f"<w:p>{''.join(x if x.startswith('<') else run(x) for x in content)}</w:p>"


def word_file(*blocks, edit=lambda document: None):
    document, content = docx.Document(), io.BytesIO()
    for block in list(parse_xml(f"<w:body {NAMESPACES}>{''.join(blocks)}</w:body>")):
        document.element.body.sectPr.addprevious(block)
    edit(document)
    document.save(content)
    return content.getvalue()


BOX = f"<w:txbxContent>{paragraph('REPORTABLE')}</w:txbxContent>"
DELETED_END = "<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (
            paragraph(
                "Order",
                f"<w:r><mc:AlternateContent><mc:Choice>{BOX}</mc:Choice>"
                f"<mc:Fallback>{BOX}</mc:Fallback></mc:AlternateContent></w:r>",
            ),
            "Order\nREPORTABLE",
        ),
        (
            f"<w:sdt><w:sdtContent>{paragraph(f'<w:hyperlink>{run(302)}</w:hyperlink>')}"
            "</w:sdtContent></w:sdt>",
            "302",
        ),
        (
            paragraph(DELETED_END, "Penal ", f"<w:moveFrom>{run('Act')}</w:moveFrom>")
            + paragraph(f"<w:moveTo>{run('Code')}</w:moveTo>"),
            "Penal Code",
        ),
        (
            f"<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc>{paragraph('Gone')}</w:tc></w:tr>"
            f"<w:tr><w:tc><w:tbl><w:tr><w:tc>{paragraph('Inner')}</w:tc></w:tr></w:tbl>"
            f"{paragraph('Outer')}</w:tc></w:tr></w:tbl>",
            "Inner\nOuter",
        ),
        (paragraph("Owed ", "<m:oMath><m:r><m:t>5x12</m:t></m:r></m:oMath>"), "Owed 5x12"),
        (
            paragraph(
                '<w:r><w:sym w:char="00A7"/></w:r>', "498", "<w:r><w:noBreakHyphen/></w:r>", "A"
            ),
            "§498-A",
        ),
        (paragraph("One", '<w:r><w:br w:type="page"/></w:r>', "Two"), "One\nTwo"),
        (
            paragraph(
                '<w:pPr><w:tabs><w:tab w:pos="9"/></w:tabs></w:pPr>',
                '<w:r><w:fldChar><w:ffData><w:ddList><w:result w:val="1"/><w:listEntry w:val="No"/>'
                '<w:listEntry w:val="Allowed"/></w:ddList></w:ffData></w:fldChar></w:r>',
                "<w:r><w:instrText>FORMDROPDOWN</w:instrText></w:r>",
            ),
            "Allowed",
        ),
    ],
    ids=["text box", "control", "moves", "tables", "equation", "symbols", "page break", "form"],
)
def test_what_word_shows_is_read(body, text, read):
    assert read(word_file(body)) == text


def test_notes_are_numbered_as_they_come_and_a_deleted_one_is_gone(read):
    def add_notes(document):
        for kind in ("footnote", "endnote"):
            notes = (
                f'<w:{kind} w:id="{n}">{paragraph(f"{kind} {n}")}</w:{kind}>' for n in (2, 5, 9)
            )
            xml = f"<w:{kind}s {NAMESPACES}>{''.join(notes)}</w:{kind}s>".encode()
            name = f"{kind.upper()}S"
            part = Part(PackURI(f"/word/{kind}s.xml"), getattr(CONTENT_TYPE, f"WML_{name}"), xml)
            document.part.relate_to(part, getattr(RELATIONSHIP_TYPE, name))

    mark = '<w:r><w:{}noteReference w:id="{}"/></w:r>'.format
    marks = mark("foot", 9), f"<w:del>{mark('foot', 5)}</w:del>", mark("end", 2), mark("foot", 2)
    assert read(word_file(paragraph("Held", *marks), edit=add_notes)).splitlines() == [
        *("Held[1][e1][2]", "[1] footnote 9", "[2] footnote 2", "[e1] endnote 2")
    ]


def test_automatic_numbers(read):
    def define_lists(document):
        levels = [("decimal", "%1."), ("lowerLetter", "(%2)"), ("upperRoman", "%1.%3")]
        definition = "".join(
            f'<w:lvl w:ilvl="{n}"><w:start w:val="1"/><w:numFmt w:val="{style}"/>'
            f'<w:lvlText w:val="{pattern}"/></w:lvl>'
            for n, (style, pattern) in enumerate(levels)
        )
        use = '<w:abstractNumId w:val="90"/>'
        restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
        xml = (
            f'<w:numbering {NAMESPACES}><w:abstractNum w:abstractNumId="90">{definition}'
            f'</w:abstractNum><w:num w:numId="91">{use}</w:num>'
            f'<w:num w:numId="92">{use}{restart}</w:num></w:numbering>'
        )
        document.part.numbering_part.element.extend(parse_xml(xml))
        document.add_paragraph("x", "List Number")
        document.add_paragraph("x", "List Bullet")

    item = '<w:pPr><w:numPr><w:ilvl w:val="{}"/><w:numId w:val="{}"/></w:numPr></w:pPr>'.format
    items = [(0, 91), (1, 91), (1, 91), (0, 91), (1, 91), (2, 91), (0, 92), (0, 92), (0, 0)]
    text = read(word_file(*(paragraph(item(*x), "x") for x in items), edit=define_lists))
    assert text.splitlines() == [
        *("1. x", "(a) x", "(b) x", "2. x", "(a) x", "2.I x", "7. x", "8. x", "x", "1. x", "x")
    ]


def test_a_header_that_only_the_first_page_has_is_read(read):
    def add_headers(document):
        [section] = document.sections
        section.different_first_page_header_footer = True
        section.first_page_header.paragraphs[0].text = "HIGH COURT OF ORISSA"
        section.first_page_footer.paragraphs[0].text = "- 1 -"
        section.header.paragraphs[0].text = "A running header"

    assert read(word_file(paragraph("Held."), edit=add_headers)) == "HIGH COURT OF ORISSA\nHeld."


SCAN = '<w:r><w:drawing><wp:inline><wp:extent cy="9000000"/><a:blip/></wp:inline></w:drawing></w:r>'


@pytest.mark.parametrize(
    ("block", "name", "advice"),
    [
        ('<w:altChunk r:id="rId99"/>', "an embedded file", "save it anew"),
        (paragraph("<w:r><w:object/></w:r>"), "an embedded object", "save it anew"),
        (paragraph(SCAN), "a picture that fills a page", "OCR"),
    ],
)
def test_what_is_not_read_is_named(block, name, advice, read):
    with pytest.warns(UserWarning, match=f"no text was read from {name}"):
        assert read(word_file(paragraph("Held."), block)).strip() == "Held."
    with pytest.raises(InputError, match=advice):
        read(word_file(block))


def rewritten(content, change):
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)))
    return result.getvalue()


def test_a_strict_file(read):
    usual = b"schemas.openxmlformats.org/wordprocessingml/2006/main"
    strict = b"purl.oclc.org/ooxml/wordprocessingml/main"
    content = rewritten(word_file(paragraph("Held.")), lambda x: x.replace(usual, strict))
    assert read(content) == "Held."


def test_reading_stops_at_the_limit(read, monkeypatch):
    monkeypatch.setattr(ooxml, "MAX_CHARACTERS", 100)
    monkeypatch.setattr(rtf, "MAX_CHARACTERS", 100)
    monkeypatch.setattr(rtf, "_MAX_OTHER_CHARACTERS", 10)
    # Each file is damaged at its end, which a reader that went on would report instead.
    content = word_file(*[paragraph("The appeal fails.")] * 3000)
    for damaged in (
        rewritten(content, lambda x: x.replace(b"</w:body>", b"")),
        r"{\rtf1 " + r"The appeal fails.\par " * 50,
    ):
        with pytest.raises(InputError, match="over the limit of 100 characters"):
            read(damaged)


LINK = r'{{\field{{\*\fldinst{{ HYPERLINK "http://example.org"}}}}{{\fldrslt {}}}}}'.format


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (
            r"Held{\super\chftn{\footnote\pard{\chftn}(2011) 19 SCC 904}}.",
            "Held[1].\n[1] (2011) 19 SCC 904",
        ),
        (r"Held{\*\footnote\chftn See{\b  Rao}}.", "Held[1].\n[1] See Rao"),
        (r"Section {\deleted 307\u8217\'92\par}{\revised 302}", "Section 302"),
        (r"a\deleted b\deleted0 c\deleted d\plain e", "ace"),
        (
            r"Order{\shp{\*\shpinst{\sp{\sn x}{\sv 1}}{\shptxt REPORTABLE}}{\shprslt REPORTABLE}}",
            "Order\nREPORTABLE",
        ),
        (f"{LINK('Rao')} follows {LINK('Das')}", "Rao follows Das"),
        (r"{\pntext 7.\tab}{\*\pn{\pntxta .}}Held", "7.\tHeld"),
        (r"\trowd Rao\cell Petitioner\cell\row Held", "Rao\nPetitioner\nHeld"),
        (r"\titlepg{\header Running\par}{\headerf HIGH COURT\par}Held", "HIGH COURT\nHeld"),
        (r"\u-10179?\u-8625? a{\pict\bin3 }{}}\{b\}", "🙏 a{b}"),
    ],
)
def test_rich_text(body, text, read):
    assert read(r"{\rtf1\ansi " + body + "}") == text


def test_rich_text_that_is_cut_short_or_scanned(read):
    with pytest.raises(InputError, match="cut short"):
        read(r"{\rtf1 The appeal is")
    with pytest.raises(InputError, match="OCR"):
        read(r"{\rtf1{\pict\pngblip 89504e47}\par}")


def styled(text, properties='<w:vertAlign w:val="superscript"/>'):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


RAISE = '<w:position w:val="{}"/>'.format
POWER = "<m:oMath><m:sSup><m:sup><m:r><m:t>6</m:t></m:r></m:sup></m:sSup></m:oMath>"


@pytest.mark.parametrize(
    ("runs", "markup", "text"),
    [
        (["s. 34", styled("1"), styled("2")], r"s. 34{\super 1}{\super 2}", "s. 34[12]"),
        (["34", styled("1, 2 "), "of"], r"34\super 1, 2 \nosupersub of", "34[1][2] of"),
        (["34", styled("7", '<w:rStyle w:val="Mark"/>')], r"34{\cs9\super\up0 7}", "34[7]"),
        (["34", styled("7", RAISE(6)), "."], r"34\up6 7\plain .", "34[7]."),
        (["34", styled("7", RAISE("3pt"))], r"34{\up 7}", "34[7]"),
        (["34", styled("7", RAISE(1))], r"34{\up1 7}", "347"),
        ([styled("Rule ", RAISE(6)), styled("9", RAISE(6))], r"{\up6 Rule }{\up6 9}", "Rule 9"),
        (["4", styled("th"), " May"], r"4{\super th} May", "4th May"),
        (["2", styled("1"), "/2"], r"2{\super 1}/2", "2 1/2"),
        (["10", POWER], r"10{\super{\b 6}}", "10[6]"),
        ([styled("307", "<w:strike/>"), "324"], r"\strike 307\strike0 324", "307 324"),
    ],
)
def test_raised_or_struck_text_does_not_merge_with_a_number(runs, markup, text, read):
    def add_styles(document):
        base, mark = (document.styles.add_style(x, WD_STYLE_TYPE.CHARACTER) for x in ("Up", "Mark"))
        base.font.superscript, mark.base_style = True, base

    assert read(word_file(paragraph(*runs), edit=add_styles)) == text
    assert read(r"{\rtf1\ansi " + markup + "}") == text


def test_a_character_of_a_symbol_font_is_named_unless_it_is_a_bullet(read):
    symbol = '<w:r><w:sym w:font="Symbol" w:char="F0A3"/></w:r>'
    for content in (word_file(paragraph("Age ", symbol, "18")), r"{\rtf1 Age \u-3933?18}"):
        with pytest.warns(UserWarning, match=r"symbol font .* U\+F0A3, in 'Age "):
            assert read(content) == "Age \uf0a318"
    assert read(r"{\rtf1{\pntext \u-3913?\tab}Held}").endswith("Held")
