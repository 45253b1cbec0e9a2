"""Linking very many of one thing. Work is counted in function calls, so nothing here is timed."""

import cProfile
import pstats

import pytest

from benchmarks.speed import growth
from legal_keras.linking import link
from legal_keras.linking.precedents import cases as precedents

from .support import linked, mentions, names


def calls_to_link(document):
    profile = cProfile.Profile()
    profile.runcall(link, document)
    return pstats.Stats(profile).total_calls


# The work on one long line is inside regular expressions, which only the benchmark can see.
@pytest.mark.parametrize("kind", [x for x in growth.JUDGMENTS if not x.startswith("one line")])
def test_five_times_the_input_takes_about_five_times_the_calls(kind):
    make, _ = growth.JUDGMENTS[kind]
    assert calls_to_link(make(400)) < 6 * calls_to_link(make(80))


def test_a_supra_is_compared_with_few_cases_and_finds_its_own(monkeypatch):
    compared, extract = [], precedents.process.extract

    def counting_extract(key, choices, **options):
        compared.append(len(choices))
        return extract(key, choices, **options)

    monkeypatch.setattr(precedents.process, "extract", counting_extract)
    brief = link(growth.supra(300))
    assert [mentions(brief, x)[1:] for x in brief["precedents"]] == [
        [f"{word} (supra)"] for word in growth.words(300)
    ]
    assert sum(compared) <= 300 * 20


def test_a_supra_that_fits_two_of_many_cases_joins_neither():
    parties = ["Meera Pai Kamath", *growth.words(100), "Meera Pai Shenoy"]
    cases = "".join(f"See {{{party} v. State of Goa|PRECEDENT}}.\n" for party in parties)
    brief = linked(f"{growth.HEADING}{growth.OPENING}{cases}It was held in Meera Pai (supra).")
    assert [len(x["mentions"]) for x in brief["precedents"]] == [1] * 102


def test_a_misspelt_name_finds_its_case_among_many_that_open_alike():
    parties = [f"Ram {word}" for word in growth.words(300)]
    misspelt = [f"{party[:9]}x{party[10:]}" for party in parties]
    cases = [f"{party} v. State of Goa" for party in parties + misspelt]
    brief = link(growth.judgment(growth.sentences("PRECEDENT", cases)))
    assert [mentions(brief, x) for x in brief["precedents"]] == [
        [cases[n], cases[300 + n]] for n in range(300)
    ]


def test_an_uncited_name_joins_the_nearest_of_many_cases_of_that_name():
    brief = link(growth.one_name_also_uncited(100))
    assert [x["citations"] for x in brief["precedents"]] == [
        [growth.citation(n)] for n in range(100)
    ]
    assert sum(len(x["mentions"]) for x in brief["precedents"]) == 200
    for case in brief["precedents"]:
        assert case["mentions"][-1][1] - case["mentions"][0][0] < 150


def test_each_of_many_statutes_keeps_its_own_provision_and_acronym():
    brief, words = link(growth.acronyms(200)), growth.words(200)
    assert names(brief["statutes"]) == [f"{word} Act, 1990" for word in words]
    for word, statute in zip(words, brief["statutes"], strict=True):
        assert mentions(brief, statute)[-1] == word[:9].upper()
        assert names(statute["provisions"]) == ["Section 4"]


def test_each_of_many_witnesses_is_found_again_by_initial_and_surname():
    brief = link(growth.people("WITNESS", 200))
    assert len(brief["witnesses"]) == 200
    for witness in brief["witnesses"]:
        first, last = witness["name"].split()
        assert mentions(brief, witness) == [witness["name"], f"{first[0]}. {last}"]


def test_a_list_of_subdivisions_does_not_lengthen_their_names():
    brief = linked("Sections 13(1)(d)(i), (e)(ii), (f)(iii) of the Arms Act, 1959 apply.")
    assert names(brief["statutes"][0]["provisions"]) == [
        "Section 13(1)(d)(i)",
        "Section 13(1)(e)(ii)",
        "Section 13(1)(f)(iii)",
    ]
