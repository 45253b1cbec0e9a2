"""A served role model answers as the local one does."""

import pytest

import legal_keras as lk
from legal_keras.data import RoleDocument, Sentence
from legal_keras.errors import ServingError

from ..role_samples import roughly, toy_judgments
from ..samples import AWKWARD, JUDGMENT
from ..serving.support import predict, request, rest

TEXTS = [JUDGMENT, "", AWKWARD, " \n", "word " * 600, toy_judgments(1)[0].text]


@pytest.fixture(scope="module")
def client(role_server):
    with lk.serving.Client(role_server.address, "toy_roles") as client:
        yield client


def test_the_client_gives_the_local_documents(client, toy_role_tagger):
    texts = [*TEXTS, *toy_judgments(2, seed=1)]
    served = client.predict(texts)
    assert served == roughly(toy_role_tagger.predict(texts))
    assert [x.id for x in served[-2:]] == [0, 1]
    assert [bool(x.sentences) for x in served[:4]] == [True, False, True, False]


def test_an_answer_does_not_depend_on_the_batch(client):
    assert [client.predict([text])[0] for text in TEXTS] == roughly(client.predict(TEXTS))


def test_a_judgment_of_many_windows_is_labelled_whole(client, toy_role_tagger):
    documents = toy_judgments(600, seed=2)
    text = "".join(x.text for x in documents)
    [served] = client.predict([text])
    assert [served] == roughly(toy_role_tagger.predict([text]))
    expected = [x.text[y.start : y.end] for x in documents for y in x.sentences]
    assert [text[x.start : x.end] for x in served.sentences] == expected


def test_rest_gives_the_local_sentences_with_their_text(role_server, toy_role_tagger):
    status, reply = rest(role_server.rest_address, "toy_roles:predict", {"instances": TEXTS})
    assert status == 200
    served = []
    for text, row in zip(TEXTS, reply["predictions"], strict=True):
        columns = (row[name][: row["count"]] for name in ("starts", "ends", "labels", "scores"))
        sentences = [Sentence(*fields) for fields in zip(*columns, strict=True)]
        assert row["texts"][: row["count"]] == [text[x.start : x.end] for x in sentences]
        served.append(RoleDocument(text, sentences))
    assert served == roughly(toy_role_tagger.predict(TEXTS))


def test_the_signature_named_after_the_task_answers_too(role_server):
    default, named = (
        predict(role_server.address, request([JUDGMENT], "toy_roles", signature_name=name)).outputs
        for name in ("serving_default", "task_roles")
    )
    assert named["labels"] == default["labels"]


def test_invalid_text_is_refused(client):
    with pytest.raises(ServingError, match="INVALID_ARGUMENT"):
        client.run([b"\xff"])
