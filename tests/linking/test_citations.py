"""The citation parser. The numbers are invented."""

import tomllib
from importlib.resources import files

import pytest

from legal_keras.linking.precedents.citations import citation_chain, find_citations

SPELLINGS = {
    "SCC 2031 2 905": [
        "(2031) 2 SCC 905",
        "2031 (2) S.C.C. 905",
        "[2031] II SCC 905",
        "(2031)2SCC905",
        "2031 SCC (2) 905",
        "(2031) 2 Supreme Court Cases 905",
        "(2031) 2\nSCC page 905",
    ],
    "SCC 2031 Supp 2 905": ["2031 Supp (2) SCC 905", "(2031) Suppl. 2 SCC 905"],
    "SCC (Cri) 2031 905": ["2031 SCC (Cri) 905", "2031 SCC (Crl.) 905"],
    "SCR 2031 9 811": ["[2031] 9 S.C.R. 811", "2031 SCR (9) 811"],
    "AIR SC 2031 9150": ["AIR 2031 SC 9150", "A.I.R 2031 Supreme Court 9150", "2031 AIR 9150"],
    "AIR Bom 2031 9150": ["AIR 2031 Bom 9150", "A. I. R. (2031) Bombay 9150", "2031 AIR(Bom) 9150"],
    "ILR Cal 16 958": ["ILR 16 Cal 958", "I.L.R. 16 Calcutta 958"],
    "IA 98 302": ["98 I. A. 302", "98 Indian Appeals 302", "(1971) L.R. 98 I.A. 302"],
    "ILR All 1888 10 920": ["ILR (1888) 10 All 920", "(1888) I.L.R. 10 Allahabad 920"],
    "SCC OnLine Del 2031 77": ["2031 SCC OnLine Del 77", "(2031) SCC Online Delhi 77"],
    "Cri LJ 2031 77": ["2031 Cri LJ 77", "2031 Crl.L.J. 77", "2031 Criminal Law Journal 77"],
    "ITR 963 706": ["963 ITR 706", "[2031] 963 I.T.R. 706", "(2031) 963 ITR (SC) 706"],
    "DLT 950 769": ["950 (2031) DLT 769", "(2031) 950 DLT 769"],
    "INSC 2031 206": ["2031 INSC 206"],
    "2031:DHC:1234": ["2031:DHC:1234", "2031:DHC:001234-DB"],
    "2031:BHC-OS:12": ["2031:BHC-OS:12"],
    "MANU SC 2031 133": ["MANU/SC/0133/2031"],
}


@pytest.mark.parametrize("key", SPELLINGS)
def test_the_spellings_of_a_citation_have_one_key(key):
    for written in SPELLINGS[key]:
        [citation] = find_citations(f"It is footnote 3 {written}, which we have read.")
        assert (citation.key, citation.is_known) == (key, True), written


@pytest.mark.parametrize(
    "text",
    ["of 2031 Cr.A. No. 512", "of 2031 & CM 12296", "In 2031 Section 5", "2031 DATED 04.04.2032"],
)
def test_other_numbers_are_not_citations(text):
    assert list(find_citations(text)) == []


def test_a_series_that_is_not_listed_is_found_and_marked():
    [citation] = find_citations("2031 (2) Q.Z.L.J. 44")
    assert (citation.key, citation.is_known) == ("QZLJ 2031 2 44", False)


def test_a_chain_ends_at_the_first_other_word():
    text = "Rao, reported in (2031) 2 SCC 905 : AIR 2031 SC 9150 and then 2031 INSC 206"
    found = [text[x.span.start : x.span.end] for x in citation_chain(text, 3)]
    assert found == ["(2031) 2 SCC 905", "AIR 2031 SC 9150"]


def test_every_listed_spelling_is_read_as_its_series():
    table = tomllib.loads((files("legal_keras.linking.precedents") / "reporters.toml").read_text())
    for name, row in table["reporters"].items():
        for form in (name, *row.get("forms", [])):
            [citation] = find_citations(f"(2031) 4 {form} 77")
            assert citation.reporter.removesuffix(" SC") == name, form
