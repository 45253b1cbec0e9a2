"""Saved folders on a mock of the Hugging Face hub, and their model cards."""

import hashlib
import json
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest
from huggingface_hub import ModelCard, constants, hf_api

import legal_keras as lk
from legal_keras import presets
from legal_keras.errors import ModelError
from legal_keras.saving.model_card import write_card

from ..samples import toy_documents

COMMIT = "1" * 40


class MockHub(BaseHTTPRequestHandler):
    """Serves each folder OWNER/NAME under the server's `root`, with the revisions main and v1."""

    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        self.server.paths.append(path)
        route = re.fullmatch(r"(?:/api/models)?/(\w+/\w+)/(\w+)/(\w+)/?(.*)", path)
        if not route or not (folder := self.server.root / route[1]).is_dir():
            return self.reply(404, b"{}", {"X-Error-Code": "RepoNotFound"})
        if route[3] not in ("main", "v1", COMMIT):
            return self.reply(404, b"{}", {"X-Error-Code": "RevisionNotFound"})
        files = {str(x.relative_to(folder)): x.read_bytes() for x in folder.rglob("*.*")}
        if route[2] == "resolve":
            etag = hashlib.sha1(files[route[4]]).hexdigest()
            return self.reply(200, files[route[4]], {"ETag": etag, "X-Repo-Commit": COMMIT})
        info = {"id": route[1], "sha": COMMIT, "siblings": [{"rfilename": x} for x in files]}
        tree = [
            {"type": "file", "path": x, "size": len(y), "oid": hashlib.sha1(y).hexdigest()}
            for x, y in files.items()
        ]
        return self.reply(200, json.dumps(tree if route[2] == "tree" else info).encode(), {})

    do_HEAD = do_GET  # noqa: N815

    def reply(self, status, body, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), MockHub) as server:
        server.root, server.paths = tmp_path / "hub", []
        url = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(hf_api.api, "endpoint", url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_saved_ensemble_is_uploaded_as_it_is_and_opens_again_offline(hub, monkeypatch):
    tagger = lk.EntityTagger.create("compact", toy_documents(10), units=0, width=8, dilations=())
    folder = hub.root / "firm/tagger"
    lk.EntityEnsemble([tagger], threshold=0.2).save(folder)
    (folder / "train.jsonl").write_text("{}")
    card = ModelCard.load(folder / "README.md")
    assert card.data.library_name == "keras"
    assert all(label in card.text for label in tagger.labels)

    [member] = lk.load("hf://firm/tagger").members
    for loaded, saved in zip(member.model.get_weights(), tagger.model.get_weights(), strict=True):
        assert (loaded == saved).all()
    assert not any("train.jsonl" in path for path in hub.paths)
    assert presets.locate("hf://firm/tagger@v1") == (cached := presets.locate("hf://firm/tagger/"))
    assert presets.served_name("hf://firm/tagger@v1") == "tagger"
    shutil.rmtree(hub.root)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert presets.locate("hf://firm/tagger") == cached


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("hf://tagger", "expected hf://OWNER/NAME"),
        ("hf://firm/missing", "could not be downloaded"),
        ("hf://firm/other@v2", "could not be downloaded"),
        ("hf://firm/other", "not a legal-keras model"),
    ],
)
def test_a_wrong_name_is_a_clear_error(name, message, hub):
    (hub.root / "firm/other").mkdir(parents=True)
    (hub.root / "firm/other/config.json").write_text("{}")
    with pytest.raises(ModelError, match=message):
        lk.load(name)


def test_a_card_is_rewritten_until_its_user_edits_it(tmp_path):
    card, manifest = tmp_path / "README.md", {"task": "entities", "format_version": 2}
    write_card(tmp_path, manifest | {"labels": ["OLD"]})
    write_card(tmp_path, manifest | {"labels": ["NEW\n<b>"]})
    assert "\n    NEW\\n<b>\n" in card.read_text()
    assert "OLD" not in card.read_text()
    for own in (card.read_text().replace("not stated yet", "ours"), "Mine"):
        card.write_text(own)
        write_card(tmp_path, manifest | {"labels": ["OLD"]})
        assert card.read_text() == own
