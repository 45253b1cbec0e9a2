"""What a judgment decides: its issues, its holding and its outcome. These rules run no model."""

from collections.abc import Sequence
from typing import NamedTuple

from legal_keras.briefs.decision.holding import find_holding
from legal_keras.briefs.decision.issues import find_issues
from legal_keras.briefs.decision.law_report import read_law_report
from legal_keras.briefs.decision.outcome import find_outcome
from legal_keras.briefs.decision.prose import blank_quotations, with_line_feeds
from legal_keras.data.sentences import Sentence
from legal_keras.linking.items import Item

__all__ = ["Decision", "read_decision"]


class Decision(NamedTuple):
    """The parts of a brief that have the same names, with sentences in place of passages."""

    outcome: Item | None
    issues: list[Sentence]
    holding: list[Sentence]


def read_decision(text: str, sentences: Sequence[Sentence] = ()) -> Decision:
    """Reads what a judgment decides.

    Args:
        text: The judgment, with its page headers masked.
        sentences: Its sentences in order, labelled with the roles of `indian_roles`. The outcome
            does not depend on them.
    """
    text = with_line_feeds(text)
    report, unquoted = read_law_report(text), blank_quotations(text)
    outcome = find_outcome(text, unquoted, report)
    issues = find_issues(text, unquoted, sentences, report)
    asked = {issue.start for issue in issues}
    others = [x for x in sentences if x.start not in asked]
    return Decision(outcome, issues, find_holding(text, unquoted, others, report, outcome))
