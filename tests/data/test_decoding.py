import gzip
import json
import os
import threading
import warnings

import pytest

from legal_keras.data import (
    decoding,
    inputs,
    read_attributes,
    read_cases,
    read_documents,
    read_entities,
    read_vectors,
)
from legal_keras.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

CHINESE = "被告人某甲趁被害人熟睡之機，撬開窗戶進入其家中，竊得現金人民幣4200元。"
ENGLISH = "DEVIKA D\u2019COSTA\u2019s cheque of ₹4,50,000 under § 138.\n"


def texts(*paths, **options):
    return [document.text for document in read_documents(*paths, **options)]


def row(text):
    return json.dumps({"text": text}, ensure_ascii=False) + "\n"


@pytest.mark.parametrize(
    ("text", "encoding", "name"),
    [
        (CHINESE, "big5", "Big5"),
        (CHINESE, "gbk", "GB18030"),
        ("The Court\u2019s view of § 138.", "cp1252", "Windows-1252"),
        ("See §§ 3\u20135 and ¶ 7.", "cp1252", "Windows-125"),
        ("Суд признал подсудимого виновным", "cp1251", "Windows-1251"),
    ],
)
@pytest.mark.parametrize(
    ("suffix", "form"),
    [("txt", "{}"), ("html", "<p>{}</p>"), ("csv", "text\n{}"), ("jsonl", '{{"text": "{}"}}')],
)
def test_an_encoding_that_is_not_unicode_is_read_and_named(
    text, encoding, name, suffix, form, file
):
    path = file(form.format(text).encode(encoding), f"a.{suffix}")
    with pytest.warns(UserWarning, match=f"read as {name}.*--encoding") as caught:
        assert texts(path) == [text]
    assert len(caught) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_unicode_gets_no_warning(encoding, file):
    assert texts(file(ENGLISH.encode(encoding))) == [ENGLISH]
    assert texts(file((row(ENGLISH) * 2).encode(encoding), "a.jsonl")) == [ENGLISH] * 2


READERS = {
    "a.txt": ("{}", texts),
    "a.html": ('<meta charset="utf-8"><p>{}', texts),
    "a.mht": (
        "MIME-Version: 1.0\nContent-Type: multipart/related; boundary=b\n\n"
        "--b\nContent-Type: text/html\n\n<p>{}</p>\n--b--\n",
        texts,
    ),
    "a.csv": ("text\n{}", texts),
    "a.jsonl": ('{{"text": "{}"}}', texts),
    "a.json": ('[{{"text": "{}"}}]', texts),
    "a.conll": ("{} B-X", lambda *x, **o: [d.text for d in read_entities(*x, **o)]),
    "cases": ("text,label\n{},x", lambda *x, **o: [c.fact for c in read_cases(*x, **o)]),
    "vectors": ("{} 1 2", read_vectors),
    "attributes": ("1 1 {} x" + " 0" * 10, read_attributes),
}


@pytest.mark.parametrize("name", READERS)
def test_every_reader_takes_an_encoding(name, file):
    form, read = READERS[name]
    path = file(form.format("René").encode("cp850"), name)  # No detector would choose this one.
    assert list(read(path, encoding="cp850")) == ["René"]
    with pytest.raises(InputError, match=r"line \d: not utf-8; .*--encoding"):
        read(path, encoding="utf-8")
    for unknown in ("klingon", "hex"):
        with pytest.raises(InputError, match=f"no encoding is called '{unknown}'"):
            read(path, encoding=unknown)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_stray_byte_gets_a_message_that_leads_to_the_text(encoding, file):
    path = file(ENGLISH.encode(encoding) + b"\xa0")
    with pytest.warns(UserWarning, match=r"Windows-1252.*--encoding"):
        texts(path)
    with pytest.warns(UserWarning, match="line 2: read 1 stray byte as"):
        assert texts(path, encoding="utf-8") == [ENGLISH + "\ufffd"]


@pytest.mark.parametrize(
    "text", ["Page 1\fPage 2", "The \x13Act\x14 \x16 1881", "\x1b[1m" + "a " * 99]
)
def test_the_control_characters_of_text_from_a_pdf_or_a_terminal(text, file):
    assert texts(file(text)) == [text]
    assert texts(file(f"₹{text}")) == [f"₹{text}"]


def test_a_replacement_character_in_a_valid_file_is_just_text(file):
    assert texts(file("a \ufffd b")) == ["a \ufffd b"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_encoding_is_told_from_text_that_comes_late(pack, file):
    filler, last = "The appeal is dismissed. " * 4000, "That is the Court\u2019s view."
    path = file(pack((row(filler) * 6 + row(last)).encode("cp1252")), "a.jsonl")
    with pytest.warns(UserWarning, match="Windows-1252"):
        assert texts(path) == [*[filler] * 6, last]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "gbk", "big5"])
@pytest.mark.parametrize("size", [1000, 1001, 1002])
def test_a_sample_may_end_inside_a_character(encoding, size, file, monkeypatch):
    monkeypatch.setattr(decoding, "_MAX_SAMPLED_LINE_BYTES", size)
    with warnings.catch_warnings(action="ignore"):
        assert texts(file(row(CHINESE * 30).encode(encoding), "a.jsonl")) == [CHINESE * 30]


def test_a_line_in_another_encoding_or_too_long_is_one_bad_row(file, monkeypatch):
    monkeypatch.setattr(inputs, "_MAX_LINE_CHARACTERS", 200_000)
    long, errors = CHINESE * 3000, []
    content = row(long).encode() + row(CHINESE).encode("big5") + (row(long * 2) + row("a")).encode()
    assert texts(file(content, "a.jsonl"), on_error=errors.append) == [long, "a"]
    assert "line 2: not utf-8" in str(errors[0]) and "line 3: over the limit" in str(errors[1])


@pytest.mark.parametrize("text", [CHINESE, ENGLISH])
def test_a_stray_byte_in_one_row_garbles_no_other(text, file):
    errors, rows = [], (row(text) * 20).encode()
    path = file(rows + b'{"text": "Ren\xe9"}\n' + rows, "a.jsonl")
    assert texts(path, on_error=errors.append) == [text] * 40
    assert ["line 21: not utf-8" in str(error) for error in errors] == [True]


def test_the_rows_before_the_damage_in_a_gzip_file_are_read(file):
    errors = []
    path = file(gzip.compress((row("a") * 3).encode())[:-4], "a.jsonl.gz")
    assert texts(path, on_error=errors.append) == ["a"] * 3
    assert ["a damaged gzip file" in str(error) for error in errors] == [True]


def test_json_lines_from_a_pipe(tmp_path):
    os.mkfifo(path := tmp_path / "a.jsonl")
    writer = threading.Thread(target=path.write_bytes, args=[row(ENGLISH).encode()], daemon=True)
    writer.start()
    assert texts(path) == [ENGLISH]
