"""Reads the labels of a case or of one defendant: the charges and the articles."""

import re
from typing import Any

from legal_keras.data.cases import HAN, normalize_charge_name
from legal_keras.errors import InputError

_CHARGE_KEYS = (
    *("accusation", "charges", "charge", "crime", "accu"),
    *("labels", "label", "answer", "罪名"),
)
_ARTICLE_KEYS = ("relevant_articles", "articles", "article", "laws", "law", "法条")


def record_charges(fields: dict[str, Any], place: str) -> list[str]:
    """Returns the charges of a JSON object with lower-case keys, which may have none."""
    values = [
        value.get("name") if isinstance(value, dict) else value
        for value in _first_field_as_list(fields, _CHARGE_KEYS)
    ]
    if not all(isinstance(value, str | int) for value in values):
        raise no_charges_error(place)
    if isinstance(fields.get("accu"), int) and values == [fields["accu"]]:
        raise InputError(
            f'{place}: expected the name of a charge, but "accu" is {values[0]}, a number in a '
            'list that the file lacks; put the name there, or call it "label" to train on numbers'
        )
    charges = []
    for value in map(str, values):
        # Instruction-tuning data wraps the answer, as in "[罪名]盗窃<eoa>".
        answer = re.search(r"\[罪名\](.*?)<eoa>", value)
        charges += split_charges(answer[1] if answer else value)
    return charges


def record_citations(fields: dict[str, Any]) -> list[Any]:
    """Returns what a JSON object cites: under its own key, or with each charge of a prediction."""
    charges = (x for x in _first_field_as_list(fields, _CHARGE_KEYS) if isinstance(x, dict))
    return [
        citation
        for part in (fields, *charges)
        for citation in _first_field_as_list(part, _ARTICLE_KEYS)
    ]


def no_charges_error(place: str) -> InputError:
    """Returns the error for a JSON object in which no charges are found."""
    return InputError(
        f'{place}: expected the names of charges under "accusation" (in "meta" or not), '
        '"crime" or "label", or under "charges" for each of the "defendants"'
    )


def split_charges(cell: str) -> list[str]:
    """Splits a string or a cell into normalized charge names."""
    if re.fullmatch(r"""\s*\[\s*(['"]).*\1\s*\]\s*""", cell):  # A data frame writes "['a', 'b']".
        parts = [match[2] for match in re.finditer(r"""(['"])(.*?)\1""", cell)]
    elif re.fullmatch(r"\s*\[[\d,\s]*\]\s*", cell):
        parts = re.findall(r"\d+", cell)
    else:
        # A Chinese charge never contains a comma, but it may contain 、, which therefore
        # separates two charges only after 罪 ("crime").
        parts = re.split(rf"[;|；]|(?<=[{HAN}])[,，]|(?<=罪)[、\s]", cell)
    return [name for name in map(normalize_charge_name, parts) if name]


def _first_field_as_list(fields: dict[str, Any], keys: tuple[str, ...]) -> list[Any]:
    """Returns the value of the first of `keys` that is present, as a list."""
    value: Any = next((fields[key] for key in keys if fields.get(key) is not None), [])
    return value if isinstance(value, list) else [value]
