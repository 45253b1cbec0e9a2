"""Finds a table's header, and which of its columns hold the text, the labels and the id."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence

from legal_keras.data.tables.delimited import NumberedCells
from legal_keras.errors import InputError

# Column names as `normalize_heading` gives them. The first ones say plainly which is the text.
_PLAIN_TEXT_NAMES = ("text", "fact", "facts", "案情")
_TEXT_NAMES = (
    *_PLAIN_TEXT_NAMES,
    *("事实", "案件事实", "犯罪事实", "文本", "正文", "内容", "全文", "文书内容", "判决书"),
    *("content", "description", "document", "sentence", "body", "fulltext"),
    *("judgment", "judgement", "judgmenttext", "judgementtext"),
)
# The names of each other kind of column, in order of preference.
NAMES = {
    "label": (
        *("label", "labels", "charge", "charges", "accusation", "罪名", "标签", "类别"),
        *("crime", "offence", "offense", "category", "class", "target"),
    ),
    "id": (
        *("id", "caseid", "docid", "documentid", "案号", "案號", "caseno", "casenumber"),
        *("案件编号", "编号", "編號", "cnr", "uid", "uuid", "序号", "序號", "srno", "slno", "sno"),
    ),
    "articles": ("relevantarticles", "articles", "article", "laws", "law", "法条", "相关法条"),
    "defendants": (
        *("defendants", "defendant", "defendantnames", "defendantname", "criminals"),
        *("metacriminals", "被告人", "被告人姓名", "被告", "犯罪嫌疑人", "嫌疑人"),
    ),
}
_OTHER_NAMES = {name for names in NAMES.values() for name in names} | {"url", "link", "path"}
_NAME_IT = "name the one to read with --text-column"


def normalize_heading(heading: str) -> str:
    """Returns a heading in lower case, without spaces or punctuation: "Case No." is "caseno"."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading[:200]).casefold()) or heading


def header_score(cells: Sequence[str], text_name: str | None, labelled: bool) -> tuple[int, int]:
    """Returns how much a row looks like the header, or `(0, 0)` if it lacks a needed column.

    A title can look like a header too, but the real one has more known names, or is wider.
    """
    names = [normalize_heading(cell) for cell in cells]
    texts = (normalize_heading(text_name),) if text_name else _TEXT_NAMES
    needed = (texts, NAMES["label"]) if labelled else (texts,)
    if any(set(names).isdisjoint(wanted) for wanted in needed):
        return 0, 0
    # The first headings may be empty, as pandas leaves that of its index.
    width = max(n for n, cell in enumerate(cells, 1) if cell.strip())
    return len(set(names) & {*texts, *_OTHER_NAMES}), width


def find_columns(header: Sequence[str], place: str, labelled: bool) -> dict[str, int]:
    """Returns the index of each kind of column in `NAMES` that the header has."""
    names = [normalize_heading(cell) for cell in header]
    found = {
        kind: names.index(name)
        for kind, known in NAMES.items()
        if (name := next((x for x in known if x in names), None))
    }
    if labelled and names.count(names[found["label"]]) > 1:
        raise InputError(
            f"{place}: several columns are called {header[found['label']]!r}; "
            "put a case's labels in one cell, with `;` between them"
        )
    return found


def find_defendant_columns(header: Sequence[str], first: int | None) -> list[int]:
    """Returns the column `first`, with any others that each name a defendant, as 被告人2 does."""
    names = [normalize_heading(cell) for cell in header]
    own = None if first is None else names[first]
    stems = [name.rstrip("0123456789一二三四五六七八九十") for name in names]
    return [
        n
        for n, (name, stem) in enumerate(zip(names, stems, strict=True))
        if name == own or (stem != name and stem in NAMES["defendants"])
    ]


def find_text_column(
    header: Sequence[str], rows: Iterable[NumberedCells], place: str, text_name: str | None
) -> int:
    """Returns the index of the text column, or raises an `InputError` if it is ambiguous."""
    names = [normalize_heading(cell) for cell in header]
    if text_name:
        matches = [n for n, name in enumerate(names) if name == normalize_heading(text_name)]
        exact = [n for n in matches if header[n].strip() == text_name.strip()] or matches
        if len(exact) > 1:
            raise InputError(f"{place}: several columns are called {text_name!r}; rename one")
        return exact[0]
    sizes = [0] * len(header)
    for _, cells in rows:
        for column, cell in enumerate(cells[: len(header)]):
            sizes[column] += len(cell.strip())
    named = [n for n, name in enumerate(names) if name in _TEXT_NAMES]
    named = [n for n in named if sizes[n]] or named[:1]
    plain = [n for n in named if names[n] in _PLAIN_TEXT_NAMES]
    chosen = (plain or named)[0]
    longer = [
        n for n, size in enumerate(sizes) if size > sizes[chosen] and names[n] not in _OTHER_NAMES
    ]
    if len(plain) == 1 and sizes[chosen]:
        if longer:
            warnings.warn(
                f"{place}: read the column {header[chosen]!r}, though {header[longer[0]]!r} holds "
                f"more text; {_NAME_IT}",
                stacklevel=3,
            )
    elif len(candidates := sorted({*named, *longer})) > 1:
        headings = Counter(header[n].strip() for n in candidates)
        if len(headings) < len(candidates):
            [(name, _)] = headings.most_common(1)
            raise InputError(f"{place}: several columns are called {name!r}; rename one")
        listed = " or ".join(repr(header[n]) for n in candidates)
        raise InputError(f"{place}: the text could be in the column {listed}; {_NAME_IT}")
    return chosen
