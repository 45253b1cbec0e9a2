"""The BIO scheme: `O` outside a span, `B-X` at the start of a span of type X, `I-X` inside it."""

from collections.abc import Sequence


def parse_tags(tag_names: Sequence[str]) -> list[tuple[str, str]]:
    """Each name as (prefix, type). `O` is `("O", "")`."""
    for name in tag_names:
        if name != "O" and (name[:2] not in ("B-", "I-") or len(name) == 2):
            raise ValueError(f"Expected BIO tag names such as O, B-COURT, I-COURT; got {name!r}.")
    return [(name[0], name[2:]) for name in tag_names]


def allowed_moves(tag_names: Sequence[str]) -> tuple[list[list[bool]], list[bool]]:
    """The valid transitions `[from][to]` and first tags: `I-X` follows only `B-X` or `I-X`."""
    tags = parse_tags(tag_names)
    transitions = [[prefix != "I" or kind == before for prefix, kind in tags] for _, before in tags]
    return transitions, [prefix != "I" for prefix, _ in tags]
