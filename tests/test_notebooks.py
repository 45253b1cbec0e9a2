"""What a notebook shows, and the tutorial that is one."""

import html
import json
import pickle
import re
import sys

import pytest

import legal_keras as lk
from legal_keras import display
from legal_keras.display import Answers

from .samples import ROOT, SENTENCE, THEFT

SCRIPT = '"><script>alert(1)</script>'


def shown(value):
    return value._repr_html_()


def framed(value):
    [page] = re.findall(r'<iframe sandbox [^>]*srcdoc="([^"]*)"', shown(value))
    return html.unescape(page)


def test_the_tutorial_answers_its_three_questions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notebook = json.loads((ROOT / "examples/07_research_a_corpus.ipynb").read_bytes())
    names = {}
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert list(names["murder_cases"].cited_as) == ["Section 103", "Section 302"]
    titles = ["Joseph Varghese v. State of Kerala", "Harish Chandra Mahato v. State of Jharkhand"]
    assert list(names["citing_cases"].title) == titles
    assert list(names["most_cited"].cases) == [2, 1, 1, 1]


def test_answers_show_their_pages_and_stay_plain_values(preset, charge_preset, toy_role_tagger):
    text = f"{SENTENCE} {SCRIPT}"
    for answers, expected in [
        (preset.predict([text]), 'data-caption="Statute"'),
        (toy_role_tagger.predict([text]), "data-role="),
        (charge_preset.predict([lk.Document(THEFT, id=SCRIPT)]), "Article 264"),
        (Answers([lk.brief(text)]), "Punishment for murder"),
    ]:
        assert framed(answers) == framed(answers[0])
        assert expected in framed(answers)
        assert "<script>" not in framed(answers)
        assert pickle.loads(pickle.dumps(answers)) == [answers[0]]
    assert shown(preset.predict([])) is None


def test_a_cell_says_how_much_it_leaves_out():
    assert "Showing 10 of 12" in shown(Answers([lk.Document("a")] * 12))
    assert shown(lk.Document("a" * 600_000)).startswith("<p>Showing 0 of 1")


def test_a_report_is_a_table_whose_labels_stay_text():
    label = "<b>[a](b)|*c*"
    documents = [lk.Document("a b", [lk.Entity(0, 1, label)])]
    table = shown(lk.evaluation.score_entities(documents, documents))
    cells = re.findall(r"<td[^>]*>(.*?)</td>", table)
    assert cells[:5] == [html.escape(label), "100.0", "100.0", "100.0", "1"]


def test_a_model_describes_itself(preset):
    size = f"{preset.model.count_params():,} parameters"
    assert repr(preset).startswith(f"<EntityTagger: compact, {size}; 14 labels: CASE_NUMBER, COURT")
    assert repr(lk.EntityEnsemble([preset, preset])).count(size) == 2


@pytest.mark.parametrize("is_watched", [True, False])
def test_long_work_shows_progress_to_a_person_alone(is_watched, preset, monkeypatch, capsys):
    monkeypatch.setattr(display, "_SECONDS_BEFORE_PROGRESS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_watched)
    assert len(preset.predict(["a"] * 600)) == 600
    assert ("/600 " in capsys.readouterr().err) == is_watched
