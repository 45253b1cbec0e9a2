"""How a case ended. The judgments here are invented."""

import cProfile
import pstats

import pytest

from legal_keras.briefs.decision import read_decision

APPEAL = "IN THE SUPREME COURT OF INDIA\nCivil Appeal No. 9041 of 2031\n1. We have heard counsel.\n"
PETITION = "IN THE HIGH COURT OF GOA\nWrit Petition No. 9042 of 2031\n1. Heard counsel.\n"
BAIL = "IN THE HIGH COURT OF GOA\nBail Application No. 9043 of 2031\n1. Heard counsel.\n"
SUIT = "IN THE COURT OF THE CIVIL JUDGE\nSuit No. 9044 of 2031\n1. Heard counsel.\n"
TRIAL = "IN THE COURT OF THE MAGISTRATE\nState v. Tarun Wagle\n1. Heard counsel.\n"


def outcome(text):
    found = read_decision(text).outcome
    return found and (found["name"], [text[start:end] for start, end in found["mentions"]])


@pytest.mark.parametrize(
    ("heading", "order", "name"),
    [
        (APPEAL, "The appeal is, for the reasons given above, allowed.", "allowed"),
        (APPEAL, "We set aside the decree, allow the appeal and dismiss the suit.", "allowed"),
        (APPEAL, "The appeal succeeds and the writ petition stands dismissed.", "allowed"),
        (APPEAL, "The judgment of the High Court is set aside.", "allowed"),
        (APPEAL, "The appeal is allowed in part.", "partly allowed"),
        (APPEAL, "The appeal of the assessee is partly allowed for statistics.", "partly allowed"),
        (APPEAL, "The appeals succeed to the extent indicated.", "partly allowed"),
        (APPEAL, "In other respects the appeal is dismissed.", "partly allowed"),
        (APPEAL, "We allow the appeal with costs here and in the High Court.", "allowed"),
        (APPEAL, "The appeal is allowed and the cross-appeal is dismissed.", "allowed"),
        (APPEAL, "We allow the appeal and dismiss the State's appeal.", "allowed"),
        (APPEAL, "The assessee's appeal is dismissed.", "dismissed"),
        (APPEAL, "The appeal fails.", "dismissed"),
        (APPEAL, "The appeal cannot be allowed.", "dismissed"),
        (APPEAL, "We find no merit in this appeal, which is dismissed.", "dismissed"),
        (APPEAL, "We accor dingly dis-\nmiss the appeal.", "dismissed"),
        (APPEAL, "THE APPEAL IS\r\nDISMISSED.", "dismissed"),
        (APPEAL, "The appeal against the order allowing the petition is dismissed.", "dismissed"),
        (APPEAL, "The appeal is dismissed, and the parties are allowed to go.", "dismissed"),
        (APPEAL, "The appeal and the pending applications are disposed of.", "disposed"),
        (APPEAL, "The appeal abates.", "other"),
        (APPEAL, "Let the papers be placed before a larger Bench.", "other"),
        (PETITION, "Rule is made absolute.", "allowed"),
        (PETITION, "The rule is discharged.", "dismissed"),
        (PETITION, "The petition is allowed and the tenant's appeal is dismissed.", "allowed"),
        (PETITION, "The writ petition is closed.", "disposed"),
        (PETITION, "The petition is allowed to be withdrawn.", "other"),
        (BAIL, "In the event of arrest, the applicant shall be released on bail.", "allowed"),
        (BAIL, "I am not inclined to grant anticipatory bail.", "dismissed"),
        (SUIT, "The suit is decreed with costs.", "allowed"),
        (TRIAL, "The accused is acquitted.", "other"),
    ],
)
def test_the_order_is_read_and_is_the_mention(heading, order, name):
    ending = "\n3. Pending applications, if any, stand disposed of.\nNew Delhi"
    assert outcome(f"{heading}2. {order}{ending}") == (name, [order])


@pytest.mark.parametrize(
    "words",
    [
        "The appeal was dismissed by the High Court.",
        "The appeal has been allowed by the District Judge.",
        "Counsel submits that the appeal must be allowed.",
        "The appellant prays that the appeal be allowed.",
        "According to the State, the appeal deserves to be dismissed.",
        "Had the notice been served, the appeal would be dismissed.",
        "Should the appeal be allowed?",
        "The result of the case: nothing survives.",
        'The High Court said: "We see nothing in it. The appeal is dismissed."',
        "The High Court said: “The appeal is dismissed.”",
        "If the deposit is not made, the appeal shall stand dismissed.",
        "The appeal before the Commissioner is allowed.",
        "The appeal shall be disposed of within six months.",
        "This contention is rejected.",
        "Leave granted. The application for condonation of delay is allowed.",
        "Pending application(s), if any, shall stand disposed of.",
    ],
)
def test_other_words_give_no_outcome_and_do_not_change_one(words):
    assert outcome(APPEAL + words) is None
    for order, name in [("We allow the appeal.", "allowed"), ("The appeal fails.", "dismissed")]:
        assert outcome(f"{APPEAL}{order} {words}") == (name, [order])


def test_an_interim_order_has_no_outcome():
    assert outcome(f"{PETITION}The notice is quashed for now. List on 4 May 2031.") is None
    assert outcome("") is None


def test_a_pronoun_points_to_the_sentence_before():
    assert outcome(f"{APPEAL}The appeal is late. It is dismissed.")[0] == "dismissed"
    assert outcome(f"{APPEAL}The objection is late. It is dismissed.") is None


def test_connected_cases_that_end_differently_show_each_order():
    orders = ["Civil Appeal No. 9041 of 2031 is allowed.", "We dismiss Appeal No. 9045 of 2031."]
    assert outcome(APPEAL + " ".join(orders)) == ("other", orders)
    orders = ["The appeal is allowed as regards the field.", "It is dismissed as regards the well."]
    assert outcome(APPEAL + " ".join(orders)) == ("partly allowed", orders)


def test_a_dissent_does_not_decide():
    majority = "We dismiss the appeal."
    dissent = "\nWAGLE, J. I regret that I cannot agree with my brother. I would allow the appeal."
    assert outcome(APPEAL + majority + dissent) == ("dismissed", [majority])
    order = "In accordance with the opinion of the majority, the appeal is dismissed."
    opinions = "I would allow the appeal.\nSATHE, J. I am unable to agree with my brother Wagle.\n"
    assert outcome(APPEAL + opinions + order) == ("dismissed", [order])


def test_a_divided_bench_decides_nothing():
    opinions = "I dismiss the appeal.\nJUDGMENT\nSATHE, J. I would allow the appeal. "
    order = "As we differ, the matter is referred to a larger Bench."
    assert outcome(APPEAL + opinions + order) == ("other", [order])


def test_an_order_is_found_before_long_reasons():
    reasons = "The lease ran for nine years. " * 400
    assert outcome(f"{APPEAL}We allow this appeal. {reasons}")[0] == "allowed"


@pytest.mark.parametrize(
    "note",
    [
        "Result of the case: {}\n†Headnotes prepared by: Ira Wagle",
        "Headnotes prepared by: Ira Wagle Result of the case:\n{}\n[9] Appeal dismissed",
        "Result of the case:\nIra Wagle, Associate Editor {}\n(Verified by: T. Sathe)",
    ],
)
def test_a_report_prints_the_answer(note):
    printed = "Appeals partly allowed."
    text = f"{APPEAL}The appeals are disposed of.\n{note.format(printed)}"
    assert outcome(text) == ("partly allowed", [printed])


@pytest.mark.parametrize(
    "piece",
    [
        "the appeal is allowed and ",
        "I agree with my brother. ",
        '"a" “',
        "Held: a \u2013 b\n",
        "1. ",
    ],
)
def test_five_times_the_input_takes_about_five_times_the_calls(piece):
    def calls(count):
        profile = cProfile.Profile()
        profile.runcall(
            read_decision, f"{APPEAL}HEADNOTE:\n{piece * count}\nJUDGMENT:\n{piece * count}"
        )
        return pstats.Stats(profile).total_calls

    assert calls(400) < 7 * calls(80)


def test_a_witnesss_sister_opens_no_separate_opinion():
    text = (
        f"{APPEAL}2. It is said that the appeal must be dismissed. I have perused the deposition "
        "of the victim's sister.\n3. The appeal is allowed."
    )
    assert outcome(text) == ("allowed", ["The appeal is allowed."])
