"""A brief reads only English. The texts here are invented."""

import pytest

from legal_keras.briefs.language import check_english
from legal_keras.errors import InputError

HINDI = "अभियुक्त पर धारा 420 भारतीय दंड संहिता का आरोप है। जमानत स्वीकार की जाती है। "
ENGLISH = "The accused is charged under Section 420 of the Penal Code, and he asks for bail. "
FRENCH = (
    "La cour rejette le pourvoi formé par la société contre cet arrêt, et la condamne aux dépens. "
)


@pytest.mark.parametrize(
    "text",
    [
        HINDI,
        "आदेश",
        f"IN THE HIGH COURT OF JUDICATURE AT ALLAHABAD\n{HINDI * 20}{ENGLISH * 3}{HINDI * 20}",
        "குற்றம் சாட்டப்பட்டவருக்கு ஜாமீன் வழங்கப்படுகிறது.",
        "被告人某甲秘密窃取他人财物，数额较大，其行为已构成盗窃罪。",
        FRENCH * 3,
        "vfHk;qDr ij /kkjk 420 Hkkjrh; naM lafgrk dk vkjksi gSA tekur Lohdkj dh tkrh gSA " * 3,
    ],
)
def test_another_language_is_refused(text):
    with pytest.raises(InputError, match=r"^a\.txt: this is not in English.* reads only English"):
        check_english(text, "a.txt")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "12 345",
        "Heard learned counsel for parties. Learned APP seeks time to file reply. Time granted. "
        "List on Monday. Interim relief to continue till next date. Issue notice to complainant.",
        "Section 5: जुर्माना",
        ENGLISH + HINDI,
        ENGLISH * 5 + HINDI * 50 + ENGLISH * 5,
        ENGLISH * 5 + FRENCH * 50 + ENGLISH * 5,
        "".join(f"{n}. Ira Wagle, Tarun Sathe, Asha Kamat ... Respondent\n" for n in range(30)),
    ],
)
def test_english_may_quote_another_language(text):
    assert check_english(text, "a.txt") is None
