"""Puts a user's labels in the Markdown tables of a report."""


def table_cell(label: str) -> str:
    r"""Escapes whatever would break a table's row, or send a command to a terminal.

    >>> print(table_cell("a|b\x1b[2J"))
    a\|b\x1b[2J
    """
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in label).replace("|", r"\|")
