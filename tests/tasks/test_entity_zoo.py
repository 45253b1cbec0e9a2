"""Every entity architecture that needs no backbone. test_backbone_taggers.py has the rest."""

import pytest

import legal_keras as lk
from legal_keras.tasks.entities.networks import check_custom_model
from legal_keras.tasks.options import BACKBONE

from ..samples import AWKWARD, assert_same_answers, toy_documents

NAMES = [
    name for name, x in lk.catalog.architectures("entities").items() if BACKBONE not in x.options
]
TRAIN, DEV = toy_documents(60), toy_documents(12, seed=1)


@pytest.mark.parametrize("name", NAMES)
def test_it_learns_and_is_the_same_reloaded_and_served(name, tmp_path):
    tagger = lk.EntityTagger.create(name, TRAIN, units=12)
    check_custom_model(tagger.model, tagger.vocabulary)
    tagger.fit(TRAIN, DEV, epochs=5, learning_rate=0.01, augment=False, verbose=0)
    assert tagger.evaluate(DEV).overall.f1 > 0.9
    texts = ["", *DEV[:3], AWKWARD]
    tagger.save(tmp_path / "saved")
    lk.load(tmp_path / "saved").export(tmp_path / "served/model")
    with lk.serving.Server(tmp_path / "served", port=0) as server:
        client = lk.serving.Client(server.address, "model")
        assert_same_answers([client.predict([text])[0] for text in texts], tagger.predict(texts))
