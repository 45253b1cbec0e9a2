"""Reads a PDF's text layer by its geometry. Text is kept unless it is plainly not the body."""

import warnings
from collections import Counter, defaultdict
from typing import NamedTuple

from legal_keras.data.formats.pdf import footnotes, overlays
from legal_keras.data.formats.pdf.extraction import Page, read_pages
from legal_keras.data.formats.pdf.lines import Row, lower_drop_caps, to_fragments, to_rows
from legal_keras.data.formats.pdf.reading_order import in_reading_order
from legal_keras.data.formats.pdf.running_lines import identifying_lines, running_lines
from legal_keras.data.hyphenation import join_broken_words
from legal_keras.errors import InputError

__all__: list[str] = []

_MIN_LETTERS_PER_PAGE = 20  # A scanned page may still have a stamp or a page number as text.
_OCR_ADVICE = "run OCR on it first, such as ocrmypdf"


class Removal(NamedTuple):
    """A line that was left out, its page from 1, and whether it is a header, stamp or watermark."""

    page: int
    kind: str
    text: str


def pdf_text(data: bytes, file: str) -> str:
    """Returns the text of a PDF, without headers, footers, page numbers, stamps and watermarks.

    It warns if some pages are scans with no text, or have fonts that may garble it. It raises
    `InputError` if the PDF has no text at all, is encrypted or is damaged.
    """
    return read_pdf(data, file)[0]


def read_pdf(data: bytes, file: str) -> tuple[str, list[Removal]]:
    """Returns what `pdf_text` does, and all that it leaves out."""
    pages = read_pages(data, file)
    body_size = _body_size(pages)
    removed: list[Removal] = []
    level_rows, turned_rows = _rows_without_overlays(pages, body_size, removed)

    # A footnote is never a footer, even if the same one stands on several pages.
    parts = [footnotes.split_footnotes(rows) for rows in level_rows]
    numbered = {row: x for part in parts for row, x in footnotes.numbered_notes(*part).items()}
    running = running_lines(level_rows, [page.height for page in pages], body_size, numbered)

    identifiers = identifying_lines(level_rows[0], running) if level_rows else []

    texts = []
    for number, ((body, notes), turned) in enumerate(zip(parts, turned_rows, strict=True), 1):
        left_out = (row for row in body + notes if row in running and row not in identifiers)
        removed += [Removal(number, "header", row.text) for row in left_out]
        body, notes = ([row for row in rows if row not in running] for rows in (body, notes))
        aside = [numbered.get(row, row.text) for row in notes + turned]
        texts.append(footnotes.PageText([row.text for row in in_reading_order(body)], aside))
    _check_for_scans(pages, texts, file)
    _check_fonts(pages, file)
    lines = [*(row.text for row in identifiers), *footnotes.interleave(texts)]
    return join_broken_words("\n".join(lines)), sorted(removed)


def _body_size(pages: list[Page]) -> float:
    """Returns the font size that the most level characters have."""
    sizes: Counter[float] = Counter()
    for page in pages:
        for run in page.runs:
            sizes[round(run.size, 1)] += 0 if run.angle else len(run.text)
    return max(sizes, key=sizes.__getitem__, default=0)


def _rows_without_overlays(
    pages: list[Page], body_size: float, removed: list[Removal]
) -> tuple[list[list[Row]], list[list[Row]]]:
    """Returns each page's level rows, and those in other directions. It adds to `removed`."""
    watermarks = overlays.watermarks(pages, body_size)
    level_rows, turned_rows = [], []
    for number, page in enumerate(pages, 1):
        if marked := [run.text for run in page.runs if run in watermarks]:
            removed.append(Removal(number, "watermark", " ".join(marked)))
        runs = [run for run in page.runs if run not in watermarks]
        lower_drop_caps(runs, body_size)
        fragments = to_fragments(runs)
        stamps = set(overlays.stamps(fragments, body_size))
        by_angle = defaultdict(list)
        for fragment in fragments:
            if fragment in stamps:
                removed.append(Removal(number, "stamp", fragment.text))
            else:
                by_angle[fragment.main.angle].append(fragment)
        level_rows.append(to_rows(by_angle.pop(0, [])))
        turned_rows.append(
            [x for rest in by_angle.values() for x in in_reading_order(to_rows(rest))]
        )
    return level_rows, turned_rows


def _check_for_scans(pages: list[Page], texts: list[footnotes.PageText], file: str) -> None:
    """Warns of the pages that are pictures with no text, or raises if there is no text at all."""
    are_empty = [
        sum(map(str.isalpha, "".join(body + notes)[:1000])) < _MIN_LETTERS_PER_PAGE
        for body, notes in texts
    ]
    scans = [str(n + 1) for n, is_empty in enumerate(are_empty) if is_empty and pages[n].has_image]
    if all(are_empty) and (scans or not any(page.runs for page in pages)):
        raise InputError(f"{file}: a scanned or blank PDF, with no text; {_OCR_ADVICE}")
    if scans:
        problem = f"no text was read from the scanned page{'s' * (len(scans) > 1)}"
        warnings.warn(f"{file}: {problem} {', '.join(scans)}; {_OCR_ADVICE}", stacklevel=3)


def _check_fonts(pages: list[Page], file: str) -> None:
    """Warns of the pages whose glyphs have no Unicode. Their codes are text only in some fonts."""
    if garbled := [str(number) for number, page in enumerate(pages, 1) if page.is_garbled]:
        place = "its" if len(garbled) == len(pages) else f"on page {', '.join(garbled)}, its"
        problem = f"{place} fonts do not name their characters, so the text may be garbled"
        warnings.warn(f"{file}: {problem}; {_OCR_ADVICE} --force-ocr", stacklevel=3)
