"""Invented documents for the tests."""

import random
import re
from pathlib import Path

import pytest

from legal_keras import Case, Document, Entity

ROOT = Path(__file__).parents[1]
JUDGMENT_FILE = ROOT / "examples" / "judgment.txt"
JUDGMENT = JUDGMENT_FILE.read_text(encoding="utf-8")
SENTENCE = "He was convicted under Section 302 of the Indian Penal Code."
AWKWARD = f"\ufeff₹500 जुर्माना 👩‍⚖️ co\xadaccused\r\n\r\n{SENTENCE}\r\n𝔸\x00 {SENTENCE}"  # noqa: RUF001


def marked(markup):
    """A document from text such as "paid [Rs 5|AMOUNT]"."""
    text, entities = "", []
    for plain, inside, label in re.findall(r"([^\[]*)(?:\[([^|]*)\|([^\]]*)\])?", markup):
        text += plain
        if label:
            entities.append(Entity(len(text), len(text) + len(inside), label, inside))
            text += inside
    return Document(text, entities)


def toy_documents(count, seed=0):
    rng = random.Random(seed)
    forms = [
        "The [{city} High Court|COURT] awarded [Rs {n}|AMOUNT] as costs.",
        "A fine of [Rs {n}|AMOUNT] was paid on day {n}.",
        "The appeal lies to the [{city} High Court|COURT].",
    ]
    cities = ["Delhi", "Bombay", "Madras", "Patna"]
    return [
        marked(rng.choice(forms).format(city=rng.choice(cities), n=rng.randint(10, 999)))
        for _ in range(count)
    ]


def spans(document):
    return [(entity.start, entity.end, entity.label) for entity in document.entities]


def found(document):
    return [(entity.label, entity.text) for entity in document.entities]


def assert_same_answers(got, want):
    assert [(d.text, d.id, spans(d)) for d in got] == [(d.text, d.id, spans(d)) for d in want]
    scores = [[e.score for d in documents for e in d.entities] for documents in (got, want)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-4)


CASE_FILE = ROOT / "examples" / "case.txt"
CASE = CASE_FILE.read_text(encoding="utf-8")
THEFT = "被告人某甲趁无人之机，在某商场内窃取被害人的手机一部。经鉴定，被盗手机价值人民币3000元。"
ACTS = {
    "盗窃": (264, ["窃取 他人 手机", "盗走 现金"]),
    "诈骗": (266, ["骗取 他人 货款", "虚构 身份 骗得 钱款"]),
    "故意伤害": (234, ["殴打 他人 致 轻伤", "持刀 刺伤 邻居"]),
}


def toy_cases(count, seed=0, space=""):
    """Every tenth has two charges. Each names the same defendant in full."""
    rng, cases = random.Random(seed), []
    for number in range(count):
        charges = rng.sample(list(ACTS), 1 if number % 10 else 2)
        acts = " ， ".join(rng.choice(ACTS[charge][1]) for charge in charges)
        fact = f"被告人 桑青禾 于 {rng.randint(1, 12)} 月 {acts} 。".replace(" ", space)
        cases.append(Case(fact, charges, [ACTS[charge][0] for charge in charges]))
    return cases


def names(charges):
    return [charge.name for charge in charges]


def assert_same_predictions(got, want):
    def exact(p):
        answers = [
            (names(x.charges), [(c.name, c.articles, c.current_name) for c in x.ranking])
            for x in (p, *p.defendants)
        ]
        return p.id, p.reason, p.verdict, names(p.defendants), answers

    def scores(predictions):
        return [c.score for p in predictions for x in (p, *p.defendants) for c in x.ranking]

    assert [*map(exact, got)] == [*map(exact, want)]
    assert scores(got) == pytest.approx(scores(want), abs=1e-4)


def interrupter(before_epoch):
    """A callback that presses Ctrl-C as an epoch, counted from 1, begins."""
    import keras

    def interrupt(epoch, logs):
        if epoch + 1 == before_epoch:
            raise KeyboardInterrupt

    return keras.callbacks.LambdaCallback(on_epoch_begin=interrupt)
