import gzip
import json
import socket
import tempfile
import threading
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

import legal_keras as lk
from legal_keras.app import guard
from legal_keras.app.page import SAMPLES
from legal_keras.cli.app import _open_model

from ..cli.conftest import loaded_once, run  # noqa: F401
from ..cli.stand_in import StandIn
from ..documents import write_pdf
from ..samples import SENTENCE, THEFT
from .conftest import running

JUDGMENT = (SAMPLES / "brief/murder_appeal.txt").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def quick_app():
    with running(lambda task: StandIn(), ["Briefs.example"]) as client:
        yield client


def refusal(reply):
    return reply.status_code, reply.json()["error"]


@pytest.mark.parametrize(
    ("route", "command", "name"),
    [("brief", "brief", "a.pdf"), ("entities", "ner", "a.pdf"), ("charges", "charge", "案.txt")],
)
def test_a_file_gets_what_the_command_prints(route, command, name, app, run, loaded_once, tmp_path):  # noqa: F811
    write_pdf(tmp_path / "a.pdf", [[x[:90] for x in JUDGMENT.splitlines()]])
    (tmp_path / "案.txt").write_text(THEFT, encoding="utf-16")
    reply = app.post(f"/api/{route}", files={"file": (name, (tmp_path / name).read_bytes())})
    assert reply.json() == json.loads(run(command, name, "--format=jsonl").out)


def test_json_takes_an_id_defendants_and_options(app, charge_preset):
    roles = app.post("/api/roles", json={"text": JUDGMENT}).json()
    assert (roles["id"], roles["sentences"][-1]["label"]) == (None, "RPC")
    case = {"text": THEFT, "id": 7, "defendants": ["某丙"]}
    [expected] = charge_preset.predict([case], top_k=2)
    assert app.post("/api/charges?top_k=2", json=case).json() == expected.to_dict() | {"id": 7}
    brief = app.post("/api/brief?summary_words=40", json={"text": JUDGMENT}).json()
    assert brief == lk.brief(JUDGMENT, summary_words=40) != lk.brief(JUDGMENT)


def test_with_a_server_every_model_runs_there(server, role_server, toy_role_tagger, preset):
    servers = {"entities": (server, "indian_ner"), "roles": (role_server, "toy_roles")}

    def open_client(task):
        running_server, name = servers[task.name]
        return lk.serving.Client(running_server.address, name)

    with running(open_client) as client:
        brief = client.post("/api/brief", json={"text": JUDGMENT}).json()
    assert brief == lk.brief(JUDGMENT, preset, roles=toy_role_tagger)
    with running(partial(_open_model, server.address)) as client:
        assert client.post("/api/entities", json={"text": SENTENCE}).json()["entities"]
        status, message = refusal(client.post("/api/brief", json={"text": JUDGMENT}))
    assert (status, "model indian_roles: NOT_FOUND" in message) == (502, True)


@pytest.mark.parametrize(
    ("request_", "status", "message"),
    [
        ({"files": {"file": ("a.pdf", b"%PDF-1.4 cut")}}, 422, "a.pdf: "),
        ({"files": {"file": ("a.csv", b"text\none\ntwo")}}, 422, "several documents"),
        ({"files": {"file": ("a.jsonl", b"")}}, 422, "no document"),
        ({"files": {"file": ("a.txt", bytes(range(256)))}}, 422, "name the option encoding"),
        ({"files": {"file": ("a.gz", gzip.compress(gzip.compress(b"a")))}}, 422, "twice"),
        ({"files": {"other": ("a.txt", b"a")}}, 422, "no `file`"),
        ({"files": [("file", ("a.txt", b"a"))] * 2}, 422, "one `file`"),
        ({"json": {"txt": "a"}}, 422, "text: Field required"),
        ({"json": {"text": 3}}, 422, "text: Input should be a valid string"),
        ({"json": {"text": "a"}, "params": {"top_k": 2}}, 422, "query.top_k"),
        ({"content": b"{", "headers": {"content-type": "application/json"}}, 422, "Invalid JSON"),
        ({"data": {"text": "a"}}, 415, "multipart"),
    ],
)
def test_bad_input_gets_its_cause(request_, status, message, quick_app):
    found = refusal(quick_app.post("/api/entities", **request_))
    assert (found[0], message in found[1]) == (status, True), found


def test_a_warning_comes_in_a_header_each_time(quick_app):
    file = {"file": ("案.txt", (THEFT * 3).encode("gb18030"))}
    for _ in range(2):
        reply = quick_app.post("/api/entities", files=file)
        assert reply.json()["text"] == THEFT * 3
        assert json.loads(reply.headers["legal-keras-warning"]).startswith("案.txt: read as GB")


def test_an_upload_is_not_written_and_its_name_is_not_opened(quick_app, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    for name in (str(SAMPLES / "brief/murder_appeal.txt"), "-"):
        reply = quick_app.post("/api/entities", files={"file": (name, b"a b " * 2**19)})
        assert reply.json()["text"] == "a b " * 2**19


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "https://other.example"}, 403),
        ({"origin": "null"}, 403),
        ({"host": "localhost:8000", "origin": "http://localhost:3000"}, 403),
        ({"sec-fetch-site": "same-site"}, 403),
        ({"host": "other.example", "sec-fetch-site": "same-origin"}, 403),
        ({"host": "localhost:8000", "origin": "http://localhost:8000"}, 200),
        ({"host": "briefs.example", "origin": "https://briefs.example"}, 200),
        ({"host": "[::1]:8000"}, 200),
    ],
)
def test_only_its_own_page_and_programs_may_post(headers, status, quick_app):
    reply = quick_app.post("/api/entities", json={"text": "a"}, headers=headers)
    assert reply.status_code == status


def test_each_way_past_the_size_limit_is_refused(quick_app):
    data, headers = b" " * (guard.MAX_BYTES + 2**17), {"content-type": "application/json"}
    url = f"{quick_app.base_url}/api/entities"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="413"):  # It reads nothing until it has sent.
        opener.open(urllib.request.Request(url, data, headers))
    assert quick_app.post(url, content=iter([data]), headers=headers).status_code == 413
    packed = {"file": ("a.txt.gz", gzip.compress(data, 1))}
    assert "over the limit" in refusal(quick_app.post(url, files=packed))[1]
    too_long = {"text": "案" * 200_001}
    assert "over the limit" in refusal(quick_app.post("/api/charges", json=too_long))[1]


def test_requests_past_the_limit_are_refused_and_then_taken_again():
    model, go = StandIn(), threading.Event()
    model.before_batch = lambda *_: go.wait(60)
    with running(lambda task: model) as client, ThreadPoolExecutor(20) as pool:
        post = partial(client.post, "/api/entities", json={"text": "a"})
        with socket.create_connection((client.base_url.host, client.base_url.port)) as left:
            left.sendall(b"POST /api/entities HTTP/1.1\r\nHost: localhost\r\n")
            left.sendall(b"Content-Length: 9\r\n\r\n{")  # A client that leaves frees its place.
        assert client.get("/health").status_code == 200
        replies = [pool.submit(post) for _ in range(guard.MAX_REQUESTS + 2)]
        while sum(x.done() for x in replies) < 2:
            time.sleep(0.01)
        assert client.get("/health").status_code == 200
        go.set()
        statuses = sorted(x.result().status_code for x in replies)
        assert statuses == [200] * guard.MAX_REQUESTS + [429] * 2
        assert post().status_code == 200


def test_the_docs_describe_every_route_and_its_options(quick_app):
    paths = quick_app.get("/openapi.json").json()["paths"]
    assert set(paths) == {f"/api/{x}" for x in ("brief", "entities", "roles", "charges")}
    page = quick_app.get("/docs").text
    assert all(x in page for x in (*paths, "summary_words", "top_k", "defendants", "50 MiB"))
    statuses = set(paths["/api/brief"]["post"]["responses"])
    assert statuses == {"200", "403", "408", "413", "415", "422", "429", "502"}


def test_a_port_in_use_is_one_line(quick_app, run):  # noqa: F811
    status, _, err = run("app", f"--port={quick_app.base_url.port}")
    assert (status, err.count("\n"), "is it in use?" in err) == (2, 1, True)
