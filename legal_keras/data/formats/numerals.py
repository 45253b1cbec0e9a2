"""Writes the number of a list's item in digits, letters, or Roman or Chinese numerals."""

_ROMAN_DIGITS = tuple(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"),
        strict=True,
    )
)
_CHINESE_DIGITS = ("", *"一二三四五六七八九")
_MAX_SPELLED_NUMBER = 999  # Any number past this is written in digits.


def spell_number(number: int, style: str) -> str:
    """Writes a number in one of Word's styles. Any style that is not known here gives digits.

    After "z", Word's "Letter" styles go on with "aa, bb", and the web's "Alpha" with "aa, ab".

    >>> [spell_number(14, style) for style in ("lowerLetter", "upperRoman", "chineseCounting")]
    ['n', 'XIV', '十四']
    """
    if style == "none":
        return ""
    if not 0 < number <= _MAX_SPELLED_NUMBER:
        return str(number)
    text = f"{number:02}" if style == "decimalZero" else str(number)
    if style.endswith("Letter"):
        repeats, letter = divmod(number - 1, 26)
        text = chr(ord("a") + letter) * (repeats + 1)
    elif style.endswith("Alpha"):
        text = ""
        while number:
            number, letter = divmod(number - 1, 26)
            text = chr(ord("a") + letter) + text
    elif style.endswith("Roman"):
        text = ""
        for value, digits in _ROMAN_DIGITS:
            count, number = divmod(number, value)
            text += digits * count
    elif "Counting" in style and number < 100:
        tens, ones = divmod(number, 10)
        text = _CHINESE_DIGITS[tens] * (tens > 1) + "十" * (tens > 0) + _CHINESE_DIGITS[ones]
    return text.upper() if style.startswith("upper") else text
