import gzip

import pytest

from legal_keras.data import MAX_CHARACTERS, read_documents
from legal_keras.data.files import atomic_write, read_text
from legal_keras.errors import InputError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_keeps_its_characters_and_line_ends(encoding, tmp_path):
    text = "“Café” § 5 \u2013 £3\r\n\x0cPage 2\r\n"
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert [document.text for document in read_documents(tmp_path / "a.txt")] == [text]


def test_folders_and_json_lines_come_in_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in/sub").mkdir(parents=True)
    files = {
        "in/b.txt": "",
        "in/a.jsonl": '{"text": "1\u2028"}\n\n{"id": 7, "Fact": "2"}\n',
        "in/sub/c.txt": "3",
        "in/.DS_Store": "\0",
        "z.txt": "0",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content, encoding="utf-8")
    assert [(d.id, d.text) for d in read_documents("z.txt", "in")] == [
        ("z.txt", "0"),
        ("in/a.jsonl:1", "1\u2028"),
        (7, "2"),
        ("in/b.txt", ""),
        ("in/sub/c.txt", "3"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"%PDF-1.7\n", "a.txt: a PDF that is damaged"),
        ("a.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a.txt: a picture or a scan"),
        ("a.txt", b"\x7fELF\2\1\1\0\0\0", "a.txt: a binary file"),
        ("a.doc", b"\xd0\xcf\x11\xe0", "a.doc: a .doc .* save it as .docx"),
        ("a.docx", b"PK\3\4", "a.docx: a zip file that is not a .docx"),
        ("a.jsonl", b'{"text": "a"}\n{"text": 1}', "a.jsonl, line 2: expected a string"),
    ],
)
def test_what_is_not_a_document_is_named(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        list(read_documents(tmp_path / name))


def test_limits(tmp_path):
    (tmp_path / "long.txt").write_text("a" * (MAX_CHARACTERS + 1))
    with pytest.raises(InputError, match="over the limit of 10,000,000"):
        list(read_documents(tmp_path / "long.txt"))
    (tmp_path / "small.gz").write_bytes(gzip.compress(b"a" * 5000))
    with pytest.raises(InputError, match="over the limit of 1,000 bytes"):
        read_text(tmp_path / "small.gz", max_bytes=1000)


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(tmp_path / "out") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("title", ["Facts", "案情,,"])
def test_a_title_that_is_also_a_heading(title, tmp_path):
    (tmp_path / "a.csv").write_text(f"{title}\nid,text,label\n1,He stole,a\n", encoding="utf-8")
    assert [document.text for document in read_documents(tmp_path / "a.csv")] == ["He stole"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("form", ["{}\r\n\r\n{}\r\n", "{}\r{}", " [\n{},\n{}]"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_json_in_any_form(encoding, form, pack, tmp_path):
    content = form.format('{"text": "René\'s"}', '{"Text": "§ 2"}').encode(encoding)
    (tmp_path / "a.jsonl").write_bytes(pack(content))
    assert [x.text for x in read_documents(tmp_path / "a.jsonl")] == ["René's", "§ 2"]


def test_json_lines_are_read_as_they_are_needed(tmp_path):
    path, done = tmp_path / "a.jsonl", []
    path.write_text(('{"text": "' + "a" * 1000 + '"}\n') * 2000)
    documents = read_documents(path, on_progress=done.append)
    next(documents)
    assert done[-1] < path.stat().st_size / 5
    assert len(list(documents)) == 1999
    assert done == sorted(done) and done[-1] == path.stat().st_size


def test_a_folder_leaves_out_what_programs_keep_beside_documents(tmp_path):
    for name in ("a.html", "a_files/x.js", "b_files/c.txt", "~$b.docx", "Thumbs.db"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    assert [x.text for x in read_documents(tmp_path)] == ["a.html", "b_files/c.txt"]
