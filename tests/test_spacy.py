import re
from dataclasses import replace

import pytest
import spacy
from spacy.tokens import Doc

import legal_keras as lk

from .samples import SENTENCE


class NumberTagger:
    def predict(self, texts):
        found = (
            [lk.Entity(*x.span(), "N", x[0], 0.5) for x in re.finditer(r"\d+", y)] for y in texts
        )
        return [replace(lk.Document(x), entities=y) for x, y in zip(texts, found, strict=True)]


def spans(doc):
    return [(x.start_char, x.end_char, x.label_) for x in doc.ents]


def test_a_saved_pipeline_gives_the_taggers_entities_from_a_server(preset, server, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("legal_keras", config={"server": server.address})
    nlp.to_disk(tmp_path)
    texts = [SENTENCE, "", "😀 Convicted u/s.302/34 IPC by the\r\n  High Court of Delhi."]
    docs = spacy.load(tmp_path).pipe(texts, batch_size=2)
    for doc, expected in zip(docs, preset.predict(texts), strict=True):
        assert doc.text == expected.text
        assert spans(doc) == [(x.start, x.end, x.label) for x in expected.entities]
        scores = [x.score for x in expected.entities]
        assert [x._.legal_score for x in doc.ents] == pytest.approx(scores, abs=1e-4)


def test_an_entity_inside_a_token_splits_it_and_the_rest_stays():
    nlp = spacy.blank("en")
    nlp.add_pipe("legal_keras").tagger = NumberTagger()
    parse = {"heads": [1, 1, 1, 3, 3], "deps": ["nsubj", "ROOT", "obj", "ROOT", "obj"]}
    words, earlier = ["Rao", "cited", "s302/34", "7a", "Sen"], ["B-A", "O", "B-B", "O", "B-C"]
    doc = nlp(Doc(nlp.vocab, words, ents=earlier, tags=[*"abcde"], **parse))
    assert "".join(x.tag_ for x in doc) == "abccccdde"
    assert [x.text for x in doc.ents] == ["Rao", "302", "34", "7", "Sen"]
    assert [x.text for x in doc.sents] == ["Rao cited s302/34", "7a Sen"]
    assert [x.head.text for x in doc] == [*["cited"] * 3, *"sss", *"777"]

    nlp.add_pipe("sentencizer", first=True)
    doc = nlp("See s302/34 now. Then 7a too.")
    assert [x.text for x in doc.sents] == ["See s302/34 now.", "Then 7a too."]
    assert not any(map(doc.has_annotation, ["DEP", "POS", "TAG", "MORPH"]))


def test_a_model_of_another_task_is_refused():
    with pytest.raises(lk.errors.ModelError, match="predicts charges, not entities"):
        spacy.blank("en").add_pipe("legal_keras", config={"model": "chinese_charges"})
