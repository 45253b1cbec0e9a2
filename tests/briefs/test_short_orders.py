"""Short orders of High Courts and tribunals, which are invented."""

import pytest

from .test_issues_and_holding import ORDER, decide
from .test_outcome import BAIL, outcome


@pytest.mark.parametrize("code", ["Cr.P.C.", "B.N.S.S."])
def test_a_sentence_may_end_in_an_acronym(code):
    text = f"{BAIL}2. He seeks bail under the {code} It is granted."
    assert outcome(text) == ("allowed", ["It is granted."])


def test_a_writ_jurisdiction_case_is_no_appeal():
    order = "The writ application stands allowed to the aforesaid extent."
    text = (
        "Civil Writ Jurisdiction Case No. 9912 of 2029\n"
        f"Her appeal was rejected. The order is set aside. {order}"
    )
    assert outcome(text) == ("partly allowed", [order])


def test_the_heading_is_no_part_of_the_ruling():
    _, holding = decide("PREAMBLE Ira Wagle versus Tarun Sathe", f"RPC {ORDER}")
    assert holding == [("RPC", ORDER)]


def test_the_issue_involved_is_an_issue_and_no_reason():
    issue = "The issue involved is whether a mark-up on ocean freight is taxable as a service."
    assert decide(f"RATIO {issue}", f"RPC {ORDER}") == ([issue], [("RPC", ORDER)])


def test_each_order_that_allows_the_case_is_in_the_ruling():
    orders = [ORDER, "The decree is set aside.", "The appeal succeeds on these terms."]
    assert decide(*(f"RPC {x}" for x in orders))[1] == [("RPC", x) for x in orders]


@pytest.mark.parametrize(
    ("opening", "is_kept"),
    [
        ("We partly allow the appeal, and order thus:", True),
        ("We pass the following order:", False),
    ],
)
def test_a_list_of_directions_keeps_its_opening_if_that_states_the_result(opening, is_kept):
    direction = "(i) The appeal is allowed as to interest."
    holding = decide(f"RPC {opening}", f"RPC {direction}")[1]
    assert holding == [("RPC", opening)] * is_kept + [("RPC", direction)]
