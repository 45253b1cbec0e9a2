import re
from dataclasses import replace

from legal_keras import Document, Entity
from legal_keras.views import entities_html, entities_text

from . import browser
from .samples import marked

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
