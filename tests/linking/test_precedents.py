"""A brief's precedents: their names, citations and keys. All the cases are invented."""

import pytest

from .support import linked, mentions, names

HEADING = (
    "IN THE HIGH COURT OF KERALA\n{Anil Rao|PETITIONER}\nversus\n{State of Kerala|RESPONDENT}\n"
    "JUDGMENT\n1. The appeal is heard on the papers that were filed by both of the parties.\n"
)


def precedents(body):
    return linked(HEADING + body)["precedents"]


def cited(body):
    return [(x["name"], x["citations"]) for x in precedents(body)]


def test_a_footnote_mark_on_a_line_of_its_own_leads_to_the_citation():
    assert cited(
        "It is covered by {Lata Vishnu\nGokarn vs. State of Maharashtra|PRECEDENT}\n1\n where a "
        "licence was restored, and the\n1 {2031 SCC OnLine SC 9974|PRECEDENT}\nsame must follow."
    ) == [("Lata Vishnu Gokarn vs. State of Maharashtra", ["2031 SCC OnLine SC 9974"])]


def test_each_name_takes_its_own_footnote_though_the_notes_follow_the_last():
    assert cited(
        "See {Pai v. Shenoy1|PRECEDENT} and {Kamath v. Nayak2.\n1 (2031) 1 SCC 901|PRECEDENT}\n"
        "2 (2031) 2 SCC 902\n"
    ) == [("Pai v. Shenoy", ["(2031) 1 SCC 901"]), ("Kamath v. Nayak", ["(2031) 2 SCC 902"])]


@pytest.mark.parametrize(
    "form",
    [
        'in a ruling reported as {%s|PRECEDENT}, "{%s|PRECEDENT}" and again',
        "in {%s (%s|PRECEDENT}),",
        "in %s in the case of %s, and",
        "in %s [%s];",
        "in {%s %s|PRECEDENT}, and",
    ],
)
def test_a_citation_before_its_name_belongs_to_that_name(form):
    cases = [
        ("AIR 2031 SC 9150", "Mastan Vali Vs. State of Goa"),
        ("(2032) 14 SCC 905", "Girdhar Lal v. State of Haryana"),
    ]
    body = "That was settled " + " ".join(form % case for case in cases) + " long ago."
    assert cited(body) == [(name, [citation]) for citation, name in cases]


def test_the_citation_of_a_short_name_does_not_go_to_the_next_case():
    assert cited(
        "See the {Tunga case (2030) 1 SCC 901|PRECEDENT}, {Pai v. Shenoy|PRECEDENT} and others."
    ) == [("(2030) 1 SCC 901", ["(2030) 1 SCC 901"]), ("Pai v. Shenoy", [])]


def test_two_citations_of_one_series_are_two_cases():
    assert len(precedents("See {(2030) 1 SCC 901, (2031) 2 SCC 902|PRECEDENT} on this.")) == 2


@pytest.mark.parametrize(
    "marked",
    [
        "Smt. Kamla Bai (Dead) by {LRs. v. State of Bihar & Ors.|PRECEDENT}",
        "State of NCT of Delhi through Licensing Officer, Fertilisers, Delhi vs. Mohan Talwar",
        "General Manager, {Tunga Mills Ltd. v. State|PRECEDENT} Rep. by its Secretary",
        "Governor-General of Tunga in {Council v. Tunga Mills|PRECEDENT}",
        "In Re: Tunga River Pollution",
        "Anwar Pathan, in re",
        "{21st Century Mills v. State of Goa|PRECEDENT}",
        "Tunga Mills & Anr. V. Biju V. Joy",
        "Dinesh @ Dinnu and others -vs- Union of India",
    ],
)
def test_a_citation_recovers_a_name_that_the_tagger_clipped_or_missed(marked):
    whole = marked.replace("{", "").replace("|PRECEDENT}", "")
    assert cited(f"Counsel cites {marked} (2031) 4 SCC 970 on the levy.") == [
        (whole, ["(2031) 4 SCC 970"])
    ]


@pytest.mark.parametrize(
    "before",
    ["It failed in Nagpur. ", "See Section 41 of {CrPC|STATUTE} and ", "Similarly, ", "In "],
)
def test_the_words_before_a_name_stay_out_of_it(before):
    for name in ("{Pai v. Shenoy|PRECEDENT}", "Pai v. Shenoy"):
        assert names(precedents(f"{before}{name}, (2031) 4 SCC 970 says so.")) == ["Pai v. Shenoy"]


def test_a_versus_with_no_tag_and_no_citation_is_no_case():
    assert precedents("The match was India v. Kenya, and Mr. Biju V. Joy saw it in 2031.") == []


def test_a_short_name_before_the_whole_one_is_left_out():
    assert cited("In {Pai [Meera Pai v. Shenoy, (2031) 4 SCC 970]|PRECEDENT} it was so.") == [
        ("Meera Pai v. Shenoy", ["(2031) 4 SCC 970"])
    ]


def test_the_judgment_is_not_its_own_precedent_but_the_one_under_appeal_is():
    header = "It goes on.\n{Anil Rao & Anr. vs The State Of Kerala|PRECEDENT} on 9 June, 2031\n"
    assert precedents(header) == []
    brief = linked(f"{HEADING}{header}See {{Anil Rao v. State of Kerala, 2030 KHC 901|PRECEDENT}}.")
    assert [mentions(brief, x) for x in brief["precedents"]] == [
        ["Anil Rao v. State of Kerala, 2030 KHC 901"]
    ]


def test_the_judgments_own_citation_is_no_precedent():
    brief = linked(f"2031 INSC 9931\n{HEADING}It goes on in {{2031 INSC 9931|PRECEDENT}} too.")
    assert (names(brief["citations"]), brief["precedents"]) == (["2031 INSC 9931"], [])


def key(written):
    [case] = precedents(f"See {{{written}|PRECEDENT}} on this.")
    return case["key"]


def test_a_key_is_equal_however_the_case_is_written():
    spellings = [
        "Uma Devi v. State of Uttar Pradesh",
        "Smt. Umadevi & Ors. vs. The State of U.P. and Another, (2031) 4 SCC 970",
        "UMA DEVI (DEAD) BY LRS. VERSUS STATE OF U. P., AIR 2031 SC 9150",
        "Uma\nDevi alias Umi v State of UP through its Secretary",
        "Umma Devi v. Secretary, State of U.P., Lucknow",
    ]
    assert {key(x) for x in spellings} == {"umadevi-v-stateup"}


def test_keys_differ_if_a_party_or_the_order_does():
    cases = [
        "Uma Devi v. State of U.P.",
        "Uma Devi v. State of M.P.",
        "Usha Devi v. State of U.P.",
        "State of U.P. v. Uma Devi",
        "In Re: Uma Devi",
        "(2031) 4 SCC 970",
        "(2031) 4 SCC 971",
    ]
    assert len({key(x) for x in cases}) == len(cases)
    assert key("2031 (4) S.C.C. 970") == key("(2031) 4 SCC 970") == "@scc-2031-4-970"


def test_two_cases_of_one_name_in_a_judgment_have_their_citations_in_their_keys():
    found = precedents(
        "See {Pai v. Rao, (2021) 1 SCC 901|PRECEDENT} and {Pai v. Rao, (2031) 2 SCC 902|PRECEDENT}."
    )
    assert [x["key"] for x in found] == ["pai-v-rao@scc-2021-1-901", "pai-v-rao@scc-2031-2-902"]


def test_keys_differ_if_long_names_end_differently():
    for first, second in [
        ("Rajendra Prasad Wagle", "Rajendra Prasad Sathe"),
        ("Municipal Corporation of Panaji", "Municipal Corporation of Greater Margao"),
    ]:
        assert key(f"{first} v. State of Goa") != key(f"{second} v. State of Goa")
