"""Invented text to draw PDFs from, which is what must be read from them."""

import textwrap

from legal_keras.data import read_documents

HEADING = ["IN THE HIGH COURT OF KARNATAKA", "Meera Shenoy ...Appellant", "VERSUS", "State of Goa"]

PROSE = (
    "1. The appellant was convicted under Section 138 of the Negotiable Instruments Act, 1881, and "
    "her appeal was dismissed by the Sessions Court. 2. Counsel relies on Harish Bhandari v. State "
    "of Punjab, (2009) 18 SCC 771, and on Section 20 of the Specific Relief Act, 1963. 3. The plea "
    "under Section 5 of the Official Secrets Act, 1923 was given up. 4. The statement under "
    "Section 313 of the Code of Criminal Procedure is silent. The appeal is dismissed."
)

LINES = textwrap.wrap(PROSE, 80)

BODY = [
    ["IN THE HIGH COURT OF KARNATAKA", "1.", "She was convicted under Section 138 of the"],
    ["Negotiable Instruments Act, 1881, and the Income-", "tax Act.", "1 (2011) 19 SCC 904"],
    ["3.", "The will was digitally signed by her at 10:30 that day.", "2 (2012) 19 SCC 11"],
]

READ = "\n".join(line for page in BODY for line in page).replace("-\ntax", "-tax")

STAMP = ["Digitally signed by", "RAVI MENON", "Date: 2024.01.12", "17:11:05 IST", "Reason:"]


def text_of(path):
    [document] = read_documents(path)
    return document.text


def evidence(page, count=6):
    """Lines of a body that differ from page to page."""
    return [f"Witness {'ABCDEFG'[page]}{'x' * n} said that it was so." for n in range(count)]
