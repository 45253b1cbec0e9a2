"""The BIO tagging scheme: `B-X` starts a span of type X, `I-X` continues it, `O` is outside."""

from collections.abc import Sequence


def parse_tags(tag_names: Sequence[str]) -> list[tuple[str, str]]:
    """Splits each tag name into its prefix and its entity type. `O` becomes `("O", "")`."""
    for name in tag_names:
        if name != "O" and (name[:2] not in ("B-", "I-") or len(name) == 2):
            raise ValueError(f"Expected BIO tag names such as O, B-COURT, I-COURT; got {name!r}.")
    return [(name[0], name[2:]) for name in tag_names]


def allowed_transitions(tag_names: Sequence[str]) -> tuple[list[list[bool]], list[bool]]:
    """Returns which transitions, indexed `[from][to]`, and which first tags are valid.

    `I-X` may follow only `B-X` or `I-X`, so it cannot start a sequence.
    """
    tags = parse_tags(tag_names)
    transitions = []
    for _, from_type in tags:
        transitions.append([prefix != "I" or to_type == from_type for prefix, to_type in tags])
    return transitions, [prefix != "I" for prefix, _ in tags]
