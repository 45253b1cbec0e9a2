"""The recipe of `indian_ner`, from a teacher's probabilities to the student's batches."""

import gzip
import json

import numpy as np

import legal_keras as lk
from recipes.label_judgments import label, read_labels
from recipes.student_data import StudentData

from .samples import JUDGMENT, SENTENCE, found, marked


def test_the_student_is_given_what_its_teachers_find(preset, tmp_path, monkeypatch):
    monkeypatch.setattr(lk, "load", lambda name: preset)
    text = f"{JUDGMENT}\n\n" + f"The appellant is a farmer, and he owns no land. {SENTENCE} " * 40
    rows = [{"id": str(n), "text": text if n == 1 else "Held out."} for n in range(1, 11)]
    with gzip.open(tmp_path / "unlabelled.jsonl.gz", "wt") as file:
        file.writelines(f"{json.dumps(row)}\n" for row in rows)

    label(tmp_path, tmp_path / "labels", words=10**6, quick="teacher", large="teacher")
    [part] = read_labels(tmp_path, tmp_path / "labels")
    assert sorted(x.id for x in part.judgments) == [*"123456789"]
    np.testing.assert_allclose(np.exp(part.scores.astype(float)).sum(axis=1), 1, atol=0.01)

    data = StudentData(preset, [marked("The [Bombay High Court|COURT] agreed.")], [part])
    last = data.sentences[-1]
    assert last.text == SENTENCE
    assert [(x.label, last.text[x.start : x.end]) for x in last.entities] == found(
        preset.predict([SENTENCE])[0]
    )
    soft_tokens = 0
    for inputs, targets in data.batches(seed=0).generate():
        tags, scores = targets[..., 0], targets[..., 1:]
        is_soft = scores.any(axis=-1) & (tags >= 0)
        assert (scores.argmax(axis=-1) == tags)[is_soft].all()
        assert not targets[inputs["words"] == 0].any()
        soft_tokens += is_soft.sum()
    assert soft_tokens > 100
