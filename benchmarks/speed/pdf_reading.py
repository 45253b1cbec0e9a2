"""Lists every line that the reader leaves out of some PDFs, and times reading beside a brief.

python -m benchmarks.speed.pdf_reading PDF... --removed removed.tsv
"""

import argparse
import re
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import median

import pypdfium2

import legal_keras as lk
from legal_keras.data.formats.pdf import read_pdf

RUNS = 5


def plain_text(data: bytes) -> str:
    """Returns PDFium's own text of a file, which is the peer."""
    with pypdfium2.PdfDocument(data) as pdf:
        return "\n".join(page.get_textpage().get_text_range() for page in pdf)


def letters_and_digits(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W_]", text))


def seconds(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--removed", type=Path, required=True, help="where to write the list")
    args = parser.parse_args()

    files = {path.name: path.read_bytes() for path in args.files}
    lines, unlisted, total = [], 0, 0
    for name, data in files.items():
        text, removed = read_pdf(data, name)
        lines += [f"{name}\t{x.page}\t{x.kind}\t{x.text}\n" for x in removed]
        theirs = letters_and_digits(plain_text(data))
        unlisted += (theirs - letters_and_digits(text + "".join(x.text for x in removed))).total()
        total += theirs.total()
    args.removed.write_text("".join(lines), encoding="utf-8")
    print(f"{len(files)} PDFs; {len(lines):,} lines are left out, and listed in {args.removed}")
    print(f"{unlisted} of PDFium's {total:,} letters and digits are neither read nor listed")

    tagger = lk.load("indian_ner")

    def brief_all() -> None:
        for document in lk.data.read_documents(*args.files):
            lk.brief(document, model=tagger)

    brief_all()
    shares, multiples = [], []
    for _ in range(RUNS):
        reading = seconds(lambda: list(lk.data.read_documents(*args.files)))
        shares.append(reading / seconds(brief_all))
        multiples.append(reading / seconds(lambda: list(map(plain_text, files.values()))))
    print(
        f"Reading is {median(shares):.0%} of a brief's time ({min(shares):.0%} to "
        f"{max(shares):.0%}), and takes {median(multiples):.1f} times as long as PDFium's text"
    )


if __name__ == "__main__":
    main()
