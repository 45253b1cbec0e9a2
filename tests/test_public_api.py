import json

import pytest

from docs import generate_api


@pytest.fixture(scope="module")
def surface():
    return generate_api.surface()


@pytest.fixture(scope="module")
def promised():
    return json.loads(generate_api.PROMISED.read_text())


def test_no_public_name_argument_or_flag_has_gone(promised, surface):
    assert generate_api.broken_promises(promised, surface) == []


def test_the_reference_and_the_list_are_up_to_date(promised, surface):
    assert surface == promised, "run `make api`"
    assert generate_api.page() == generate_api.PAGE.read_text(encoding="utf-8"), "run `make api`"


@pytest.mark.parametrize(
    ("now", "problem"),
    [
        ({}, "f is gone"),
        ({"f": ["a", "b=", "*"]}, "f has lost c="),
        ({"f": ["a", "b", "*", "c="]}, "f now needs b"),
        ({"f": ["a", "b=", "*", "c=", "d"]}, "f now needs d"),
        ({"f": ["a", "*", "b=", "c="]}, "f takes other arguments by position"),
    ],
)
def test_each_kind_of_break_is_noticed(now, problem):
    assert problem in generate_api.broken_promises({"f": ["a", "b=", "*", "c="]}, now)
