"""Works out the numbers that Word shows before the paragraphs of a list, such as "7." or "(b)"."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

from legal_keras.data.formats.numerals import spell_number

_LEVELS = 9


class _Level(NamedTuple):
    """How one level of a list is numbered. In `pattern`, "%1" stands for the first level."""

    start: int = 1
    style: str = "none"
    pattern: str = ""


def attribute(element: Any, name: str = "val") -> str | None:
    """Returns an attribute of an element in any namespace, or None if either is missing."""
    pairs = () if element is None else element.items()
    return next((value for key, value in pairs if key.rpartition("}")[2] == name), None)


def child_value(element: Any, *names: str) -> str | None:
    """Returns the `val` of the element that a path of names leads to, or None."""
    path = "/".join(f"{{*}}{name}" for name in names)
    return None if element is None else attribute(element.find(path))


def _by_id(root: Any, tag: str, key: str) -> dict[str | None, Any]:
    return {} if root is None else {attribute(x, key): x for x in root.iterfind(tag)}


class Styles:
    """Looks up the properties that styles give, given the root of `styles.xml`."""

    def __init__(self, root: Any) -> None:
        self.by_id = _by_id(root, "{*}style", "styleId")

    def value(self, properties: Any, kind: str, *names: str) -> str | None:
        """Returns a value in a `pPr` or an `rPr`, or else in its style or that one's bases."""
        value, name = child_value(properties, *names), child_value(properties, f"{kind[0]}Style")
        seen = set()
        while value is None and name in self.by_id and name not in seen:
            seen.add(name)
            style = self.by_id[name]
            value, name = child_value(style, kind, *names), child_value(style, "basedOn")
        return value


class Numbering:
    """Counts a document's list items, given the root of `numbering.xml` and the styles."""

    def __init__(self, numbering: Any, styles: Styles) -> None:
        self._styles = styles
        self._lists = _by_id(numbering, "{*}num", "numId")
        self._definitions = _by_id(numbering, "{*}abstractNum", "abstractNumId")
        self._levels: dict[str, tuple[str | None, list[_Level]]] = {}
        # Lists that share a definition count together, unless one says that it starts again.
        self._counts: dict[str | None, dict[int, int]] = defaultdict(dict)
        self._started: set[tuple[str, int]] = set()

    def next_label(self, properties: Any) -> str:
        """Counts a paragraph, given its `pPr`. Returns its number, or "" if it shows none."""
        name, depth = (self._styles.value(properties, "pPr", "numPr", x) for x in ("numId", "ilvl"))
        if name is None or name not in self._lists or not 0 <= int(depth or 0) < _LEVELS:
            return ""
        index = int(depth or 0)
        if name not in self._levels:
            self._levels[name] = self._read_levels(name)
        definition, levels = self._levels[name]
        counts = self._counts[definition]
        if (name, index) not in self._started:
            self._started.add((name, index))
            if child_value(self._override(name, index), "startOverride") is not None:
                counts.pop(index, None)
        counts[index] = counts.get(index, levels[index].start - 1) + 1
        for deeper in range(index + 1, _LEVELS):
            counts.pop(deeper, None)

        def number(match: re.Match[str]) -> str:
            level = levels[shown := int(match[1]) - 1]
            return spell_number(counts.setdefault(shown, level.start), level.style)

        is_bullet = levels[index].style == "bullet"
        return "" if is_bullet else re.sub(r"%([1-9])", number, levels[index].pattern)

    def _override(self, name: str, index: int) -> Any:
        overrides = self._lists[name].iterfind("{*}lvlOverride")
        return next((x for x in overrides if attribute(x, "ilvl") == str(index)), None)

    def _read_levels(self, name: str) -> tuple[str | None, list[_Level]]:
        """Returns the id of a list's definition, and its levels."""
        key = child_value(self._lists[name], "abstractNumId")
        if link := child_value(self._definitions.get(key), "numStyleLink"):
            linked = child_value(self._styles.by_id.get(link), "pPr", "numPr", "numId")
            key = child_value(self._lists.get(linked), "abstractNumId")
        defined = self._definitions[key].iterfind("{*}lvl") if key in self._definitions else ()
        elements = {attribute(x, "ilvl"): x for x in defined}
        levels = []
        for index in range(_LEVELS):
            override, element = self._override(name, index), elements.get(str(index))
            if override is not None and override.find("{*}lvl") is not None:
                element = override.find("{*}lvl")
            start = child_value(override, "startOverride") or child_value(element, "start") or 0
            style = child_value(element, "numFmt") or "decimal"
            levels.append(_Level(int(start), style, child_value(element, "lvlText") or ""))
        return key, levels
