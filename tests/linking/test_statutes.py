import pytest

from .support import linked, mentions, names

IPC, CPC = "Indian Penal Code, 1860", "Code of Civil Procedure, 1908"
CRPC, ARMS = "Code of Criminal Procedure", "Arms Act"
NI, CONSTITUTION = "Negotiable Instruments Act, 1881", "Constitution of India"


def pairs(text):
    brief = linked(text)
    found = {statute["name"]: statute["provisions"] for statute in brief["statutes"]}
    found[None] = brief["unpaired_provisions"]
    return {
        statute: " ".join(name.removeprefix("Section ") for name in names(provisions))
        for statute, provisions in found.items()
        if provisions
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Sections 302, 307 and 120-B IPC read with Section 25 of the Arms Act",
            {IPC: "302 307 120-B", ARMS: "25"},
        ),
        ("u/s 138 of the N.I. Act", {NI: "138"}),
        ("U/Ss. 341/323/34 I.P.C. and u/s.313 Cr. P.C.", {IPC: "341 323 34", CRPC: "313"}),
        ("SECTION 304 PART II OF THE INDIAN PENAL CODE", {IPC: "304 Part II"}),
        ("Section 302 r/w 34 and Section 498\xadA of the\r\n   Penal Code", {IPC: "302 34 498-A"}),
        ("Section 120 B and Section 120B of IPC", {IPC: "120B"}),
        ("Section 302 IPC read with Section 34", {IPC: "302 34"}),
        ("sub-section (2) of Section 378 (1) & (3), CrPC", {CRPC: "378(1) 378(3)"}),
        ("Sections 3 to 5 of the Arms Act", {ARMS: "3 4 5"}),
        ("Section 302, 2 years later, on 3.4.2020, for Rs. 500", {None: "302"}),
        ("Order 7 Rule 11 or Order VII, Rule 11 of the C.P.C.", {CPC: "Order 7 Rule 11"}),
        ("Order XXXIX Rules 1 & 2", {CPC: "Order 39 Rule 1 Order 39 Rule 2"}),
        ("Article 21", {CONSTITUTION: "Article 21"}),
        ("Article 226 read with Section 482 Cr.P.C.", {CONSTITUTION: "Article 226", CRPC: "482"}),
        (
            "Article 54 of the Limitation Act. Article 58",
            {"Limitation Act": "Article 54", None: "Article 58"},
        ),
        ("Article 5 of the Agreement", {None: "Article 5"}),
        (
            "Section 103(1) BNS, Section 528 of the BNSS and Section 63 of the B.S.A.",
            {
                "Bharatiya Nyaya Sanhita, 2023": "103(1)",
                "Bharatiya Nagarik Suraksha Sanhita, 2023": "528",
                "Bharatiya Sakshya Adhiniyam, 2023": "63",
            },
        ),
        (
            "Section 397 of the Companies Act, 1956, Section 241 of the Companies Act 2013, "
            "Section 398 of the 1956 Act and Section 242 of the Act of 2013",
            {"Companies Act, 1956": "397 398", "Companies Act, 2013": "241 242"},
        ),
        (
            "The IPC and the Code of Criminal Procedure, 1973 (for short 'the Code') apply. "
            "Section 482 of the Code",
            {f"{CRPC}, 1973": "482"},
        ),
        (
            "the Goa Seed Growers Act, 1990 and the Arms Act. Section 9 of the Act. Section 4.",
            {None: "9 4"},
        ),
        (
            "the Arms Act and the Goa Seed Growers Act, 1990. Section 9 of the said Act and "
            "Section 2 of the GSG Act",
            {"Goa Seed Growers Act, 1990": "9 2"},
        ),
        (
            "the Goa Seed Growers Act, 1990 (for short 'the Act'). Under the Goa Ferries Act, "
            "1995, Section 9 of the said Act and Section 3 of that Act apply. So does Section 4 of "
            "the Act.",
            {"Goa Seed Growers Act, 1990": "4", "Goa Ferries Act, 1995": "9 3"},
        ),
        (
            "the Goa Seed Growers Act, 1990 (for short 'the said Act'). Unlike Section 3 of the "
            "Goa Ferries Act, 1995, Section 9 of the said Act applies.",
            {"Goa Seed Growers Act, 1990": "9", "Goa Ferries Act, 1995": "3"},
        ),
        (
            "the Goa Seed Growers Act, 1990 (for short 'the Act') and Section 3 of the Goa Ferries "
            f"Act, 1995. {'The seed did not grow. ' * 40}Section 9 of the said Act applies.",
            {"Goa Seed Growers Act, 1990": "9", "Goa Ferries Act, 1995": "3"},
        ),
        (
            "Rule 3 of the Goa Seed (Sale and Storage) Rules, 1991",
            {"Goa Seed (Sale and Storage) Rules, 1991": "Rule 3"},
        ),
        ("Section 138 is clear. So Section 138(b) of the NI Act applies.", {NI: "138 138(b)"}),
        (
            "Section 34 IPC, and Section 34 of the Arms Act. But Section 34 fails.",
            {IPC: "34", ARMS: "34", None: "34"},
        ),
        (
            "Section 25 of the Arms Act and the IPC. Section 302 and Section 17",
            {ARMS: "25", IPC: "302", None: "17"},
        ),
        (
            "Sections 34, 302 and 323 IPC, s. 307 IPC, s. 326 IPC. Then Section 27",
            {IPC: "34 302 323 307 326", None: "27"},
        ),
        ("under 420 ipc and 3/4 of the Arms Act", {IPC: "420", ARMS: "3 4"}),
        ("Sections 3-5, and § 9(26AAA)(zzzh) of the Arms Act", {ARMS: "3 4 5 9(26AAA)(zzzh)"}),
        ("Section 125, 10,000 rupees; Section 73, 15 claims", {None: "125 73"}),
        ("Rule 11 of Order VII CPC", {CPC: "Order 7 Rule 11"}),
        ("The Limitation Act, 1963 bars it. See Article 113.", {None: "Article 113"}),
        (
            "In 2022, Section 241 of the Companies Act, unlike the Companies Act, 1956",
            {"Companies Act": "241"},
        ),
        ("Section 4 of U.P. General Clauses Act", {"U.P. General Clauses Act": "4"}),
        (
            "the BNSS (for short 'the Sanhita'), the IPC. Section 175 of the Sanhita",
            {"Bharatiya Nagarik Suraksha Sanhita, 2023": "175"},
        ),
        ("R. 2 filed O.S. 12, and M/s. 3M sent order 5 to a Constitution Bench.", {}),
    ],
)
def test_provisions_are_paired(text, expected):
    assert pairs(text) == expected


def test_a_statute_stands_once_with_its_short_forms():
    brief = linked(
        "₹ Section 138 of the Negotiable\n   Instruments Act, 1881 (“the Act”). The N.I. Act and "
        "Section 139 of the Act. She did not act."
    )
    [statute] = brief["statutes"]
    assert statute["name"] == NI
    assert mentions(brief, statute) == [
        "Negotiable\n   Instruments Act, 1881",
        "Act",
        "N.I. Act",
        "Act",
    ]
    assert [mentions(brief, x) for x in statute["provisions"]] == [["Section 138"], ["Section 139"]]


def test_a_stamp_does_not_part_a_provision_from_its_statute():
    stamp = "Digitally signed by\nA RAO\nDate: 2024.01.12\n17:11:05 IST\n\nPage 2 of 9\n"
    assert pairs(f"under Section 25 of the Arms\n{stamp}Act") == {ARMS: "25"}
