"""How the terminal, the page and the tables show defendants, notices and the statute."""

import json
import re
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest

from legal_keras.data.cases import Charge, Defendant, Explanation, Prediction, Reason, Verdict
from legal_keras.views import charges_html, charges_text
from legal_keras.views.recognition import holds_results
from legal_keras.views.tables import charge_rows

from .. import browser

# Invented.
FACTS = "某日凌晨，某甲窃得电动车三辆，运至城外。次日，某乙明知是赃物而收购。某丙在场。"
ATTACK = "<script>window.attacked = 1</script>\x1b"
THEFT, FRAUD = Charge("盗窃", 0.9, ["264"]), Charge("诈骗", 0.1, ["266"])
FENCING = Charge("窝藏、转移、收购、销售赃物", 0.8, ["312"], "掩饰、隐瞒犯罪所得、犯罪所得收益")
DEFENDANTS = [
    Defendant("某甲", [THEFT], [THEFT, FRAUD]),
    Defendant("某乙", [FENCING], [FENCING]),
    Defendant(ATTACK, [], [FRAUD]),
]
CASE = Prediction([THEFT, FENCING], [THEFT, FENCING, FRAUD], "a", DEFENDANTS)


class StandIn:
    """Explains a charge by its defendant's name, and by the verb of the charge."""

    def __init__(self):
        self.calls = []

    def __call__(self, text, *, charge=None, defendant=None, defendants=None):
        self.calls.append((defendant, charge, defendants))
        words = [defendant or "无", "窃得" if charge == THEFT.name else "收购"]
        routed, weights = np.zeros((1, len(text))), np.zeros(len(text))
        for word, amounts in zip(words, [routed[0], weights], strict=True):
            for match in re.finditer(word, text):
                amounts[slice(*match.span())] = 1
        return Explanation(text, routed, np.array([2.0]), weights)


def table(prediction):
    header, *rows = charge_rows([prediction])
    return [dict(zip(header, row, strict=True)) for row in rows]


def views(prediction):
    page = charges_html([prediction], [FACTS], explain=StandIn())
    return charges_text(prediction), page[page.index("<main>") :], str(table(prediction))


def test_the_terminal_gives_each_defendant_their_charges():
    fencing = f"*  80.0%  {FENCING.name}, now {FENCING.current_name}  (Article 312)"
    assert charges_text(CASE).splitlines() == [
        "*  90.0%  盗窃  (Article 264)",
        fencing,
        "   10.0%  诈骗  (Article 266)",
        "Defendant: 某甲",
        "  *  90.0%  盗窃  (Article 264)",
        "Defendant: 某乙",
        f"  {fencing}",
        f"Defendant: {ATTACK[:-1]}\ufffd",
        "  No charge is likely enough to decide on.",
    ]


def test_a_table_has_the_case_and_then_each_defendant():
    columns = ("scope", "defendant", "rank", "charge", "decided", "reason")
    assert [tuple(row[x] for x in columns) for row in table(CASE)] == [
        ("case", None, 1, "盗窃", True, None),
        ("case", None, 2, FENCING.name, True, None),
        ("case", None, 3, "诈骗", False, None),
        ("defendant", "某甲", 1, "盗窃", True, None),
        ("defendant", "某甲", 2, "诈骗", False, None),
        ("defendant", "某乙", 1, FENCING.name, True, None),
        ("defendant", ATTACK, 1, "诈骗", False, "uncertain"),
    ]
    assert table(CASE)[1]["current_name"] == FENCING.current_name


def test_a_browser_shows_the_words_behind_each_defendants_charge(tmp_path):
    script = """({
        rows: [...document.querySelectorAll(".defendants tbody tr:has(td)")]
            .map(row => [...row.cells].map(cell => cell.textContent)),
        shaded: [...document.querySelectorAll(".quote span")]
            .filter(span => !getComputedStyle(span).backgroundColor.endsWith(", 0)"))
            .map(span => span.textContent).join(""),
        folded: [...document.querySelectorAll(".statute details:not([open]) summary")]
            .map(x => x.textContent),
        attacked: "attacked" in window,
    })"""
    explain = StandIn()
    page = charges_html([CASE], [FACTS], explain=explain)
    renamed = f"{FENCING.name} now {FENCING.current_name}"
    assert browser.evaluate(page, script, tmp_path) == {
        "rows": [
            ["某甲", "盗窃", "Article 264", "90.0%", "某甲窃得电动车三辆，"],
            ["某乙", renamed, "Article 312", "80.0%", "某乙明知是赃物而收购。"],
            [ATTACK, "No charge is likely enough to decide on."],
        ],
        "shaded": "某甲窃得某乙收购",
        "folded": ["Article 264 (盗窃)", f"Article 312 ({FENCING.name})", "Article 266 (诈骗)"],
        "attacked": False,
    }
    assert explain.calls[0] == ("某甲", "盗窃", ["某甲", "某乙", ATTACK])


@pytest.mark.parametrize(("copies", "quoted"), [(1, 60), (4000, 4)])
def test_a_large_case_costs_few_explanations_and_says_so(copies, quoted):
    many = [Defendant(f"某{n}", [THEFT, FENCING], [THEFT]) for n in range(50)]
    explain = StandIn()
    page = charges_html([replace(CASE, defendants=many)], [FACTS * copies], explain=explain)
    assert len(explain.calls) == quoted + 1  # and one for the case
    assert len({name for name, *_ in explain.calls if name}) == min(quoted, 50)
    assert f"left out for {100 - quoted}." in page
    assert page.count('class="charge"') == 100


def test_a_lone_defendant_is_named_without_saying_the_charges_again():
    alone = Prediction([THEFT], [THEFT], "a", [Defendant("某丁", [replace(THEFT, score=0.7)], [])])
    for shown in views(alone):
        assert (shown.count("某丁"), len(re.findall(r"90\.0%|0\.9,|70\.0%|0\.7,", shown))) == (1, 1)
    differing = replace(alone, defendants=[Defendant("某丁", [FRAUD], [FRAUD])])
    assert all("诈骗" in shown for shown in views(differing))


def test_each_charge_of_a_case_without_defendants_has_its_words():
    page = views(replace(CASE, defendants=[]))[1]
    quotes = [re.sub("<.*?>", "", x) for x in re.findall(r'class="quote"[^>]*>(.*?)</td>', page)]
    assert quotes == ["某甲窃得电动车三辆，", "某乙明知是赃物而收购。"]


def test_each_reason_has_its_own_sentence_and_no_answer():
    notes = set()
    for reason in get_args(Reason):
        prediction = Prediction([], [FRAUD], "a", [Defendant("某丁", [], [FRAUD])], reason)
        [row] = table(prediction)
        notes.add(row["note"])
        assert (row["reason"], bool(row["decided"])) == (reason, False)
        text, page, cells = views(prediction)
        assert row["note"] in text
        assert row["note"] in page
        assert "<span style" not in page
        if reason == "uncertain":
            assert all("none of which is predicted" in shown for shown in (text, page))
        else:
            assert not re.search("诈骗|某丁", text + page + cells)
    assert len(notes) == len(get_args(Reason))


def test_each_verdict_has_its_own_notice():
    notes = {x: table(replace(CASE, verdict=x))[0]["note"] for x in get_args(Verdict)}
    assert len(set(notes.values())) == len(notes)
    assert re.search("already holds a verdict.*acquittal.*facts alone", notes["acquittal"])
    for verdict, note in notes.items():
        assert all(note in shown for shown in views(replace(CASE, verdict=verdict)))
    assert not any("already holds" in shown for shown in views(CASE))


def test_only_the_criminal_laws_own_articles_get_its_text():
    def shown(*charges):
        prediction = Prediction([*charges], [*charges])
        return charges_text(prediction, articles=True), charges_html([prediction], [""])

    for view in shown(Charge("危险驾驶", 0.9, ["133之一"]), Charge("袭警", 0.9, ["277"])):
        assert "（二）醉酒驾驶机动车的；" in view
        assert "Article 277 (袭警, an offence since 2021-03-01)" in view
    for view in shown(Charge("侵占", 0.9, ["335"]), Charge("theft", 0.9, ["264"])):
        assert "有期徒刑" not in view
    assert "有期徒刑" not in charges_text(CASE)
    assert charges_text(CASE, articles=True).count("盗窃公私财物") == 1


def test_an_output_with_no_charge_at_all_is_still_recognised(tmp_path):
    row = Prediction([], [], "a", reason="not_chinese").to_dict()
    (tmp_path / "out.jsonl").write_text(json.dumps(row))
    (tmp_path / "own.jsonl").write_text(json.dumps({"id": "a", "text": "x", "charges": []}))
    assert [holds_results(str(tmp_path / x)) for x in ("out.jsonl", "own.jsonl")] == [True, False]


def test_the_preset_explains_whichever_charge_is_asked_for(charge_preset):
    text = "被告人某甲窃取他人手机一部。后某甲容留他人吸食毒品。"
    for charge, word in [("盗窃", "窃"), ("容留他人吸毒", "容留")]:
        ngrams = charge_preset.explain(text, charge=charge).ngrams
        assert any(word in ngram for ngram, _ in ngrams[:3])


def test_a_name_that_the_facts_lack_is_not_called_uncertain():
    absent = replace(CASE, defendants=[*DEFENDANTS[:2], Defendant("某丁", [], [])])
    for view in views(absent):
        assert "do not mention this name" in view and "likely enough" not in view
