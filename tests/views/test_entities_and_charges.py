import re
from dataclasses import replace

import numpy as np

from legal_keras import Charge, Document, Entity, Prediction
from legal_keras.data import Explanation
from legal_keras.views import charges_html, charges_text, entities_html, entities_text

from .. import browser
from ..samples import marked

ATTACK = "<script>window.attacked = 1</script>"


def test_a_browser_shows_the_text_as_it_is_and_the_legend_filters(tmp_path):
    label = f'"></style>{ATTACK}'
    document = marked(f"\n  A & B\xad {ATTACK}\n[High\n   Court|COURT] [<b>|{label}]\n")
    script = """(() => {
        const ink = () => getComputedStyle(document.querySelector(".ink")).backgroundColor;
        const before = ink();
        document.querySelector("label[title=COURT]").click();
        return {
            text: document.querySelector(".text").textContent,
            marks: [...document.querySelectorAll("mark")].map(m => [m.title, m.textContent]),
            heading: document.querySelector("h1").textContent,
            attacked: "attacked" in window,
            colours: [before, ink()],
        }
    })()"""
    page = entities_html([replace(document, id=ATTACK)])
    assert browser.evaluate(page, script, tmp_path) == {
        "text": document.text,
        "marks": [["COURT", "High\n   Court"], [label, "<b>"]],
        "heading": ATTACK,
        "attacked": False,
        "colours": ["rgb(159, 208, 255)", "rgba(0, 0, 0, 0)"],
    }


def test_the_page_is_self_contained_and_flags_doubt():
    page = entities_html(
        [Document("a b", [Entity(0, 1, "X", "a", 0.3), Entity(2, 3, "X", "b", 1)])]
    )
    assert not re.search(r"<script|<link|src=|url\(", page)
    assert page.count(' unsure"') == 1
    assert "No entities were found" in entities_html([Document("")])


def test_a_terminal_gets_colours_but_no_commands_from_the_text():
    document = marked("\x1b]0;title\x07 in [High\r\n  Court|COURT]")
    assert entities_text(document) == "\ufffd]0;title\ufffd in [High\n  Court|COURT]"
    coloured = entities_text(document, colour=True)
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == "\ufffd]0;title\ufffd in High\n  Court‹COURT›"
    assert "\x1b[0m\n  \x1b[" in coloured


def test_a_browser_shades_the_facts_by_the_chosen_capsule(tmp_path):
    text, charge = f"窃取{ATTACK}", Charge(ATTACK, 0.9, [264])
    routed = np.eye(2, len(text))  # capsule 1 got 窃, and capsule 2 got 取
    explanation = Explanation(text, routed, np.array([2.0, -1.0]), routed[1], [(ATTACK, 1.0)])
    script = """(() => {
        const shaded = path => [...document.querySelectorAll(path + " span")]
            .filter(span => !getComputedStyle(span).backgroundColor.endsWith(", 0)"))
            .map(span => span.textContent);
        const all = shaded(".capsules");
        document.querySelector("input[value='2']").click();
        return {
            shaded: [all, shaded(".capsules"), shaded(".ngrams")],
            texts: [...document.querySelectorAll(".text")].map(x => x.textContent),
            row: [...document.querySelectorAll(".decided td")].map(x => x.textContent),
            attacked: "attacked" in window,
        }
    })()"""
    page = charges_html([Prediction([charge], [charge], ATTACK)], [explanation])
    assert browser.evaluate(page, script, tmp_path) == {
        "shaded": [["窃"], ["取"], ["取"]],
        "texts": [text, text],
        "row": [ATTACK, "Article 264", "90.0%", "", "Predicted"],
        "attacked": False,
    }
    assert "decide nothing about a person" in page


def test_a_decision_is_shown_whole_and_its_absence_is_said():
    charges = [Charge("a", 0.9, [1, 2]), Charge("b\x1b", 0.5)]
    assert charges_text(Prediction(charges, charges[:1])).splitlines() == [
        "*  90.0%  a  (Articles 1, 2)",
        "*  50.0%  b\ufffd",
    ]
    empty = Explanation("", np.zeros((2, 0)), np.zeros(2))
    for shown in (charges_text(Prediction([], [])), charges_html([Prediction([], [])], [empty])):
        assert "No charge is likely enough" in shown
