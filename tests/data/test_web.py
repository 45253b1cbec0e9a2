from email.message import EmailMessage

import pytest

from legal_keras.data import read_documents


def text_of(path):
    [document] = read_documents(path)
    return document.text


PAGE = """<!DOCTYPE html><html><head><title>Search</title><style>p {}</style>
<script>var court = "Delhi"</script><body><nav>Home</nav>
<h1>René  &amp; Co.</h1><pre>A   v.\n  B</pre>
<p>Under <a href="x">Section
   302</a><sup>1</sup>, <b>I</b>PC<br>next<!-- no --><span hidden>no</span>
<table><tr><td>one<td>two</table>"""
SHOWN = "René & Co.\nA   v.\n  B\nUnder Section 302[1], IPC\nnext\none two"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["a.HTM", "saved"])
def test_a_saved_page(name, encoding, tmp_path):
    (tmp_path / name).write_bytes(PAGE.encode(encoding))
    assert text_of(tmp_path / name) == SHOWN


def test_a_page_saved_as_one_file_gives_its_main_content(tmp_path):
    message = EmailMessage()
    message["From"] = "<Saved by Blink>"
    page = f"<div>Sign in</div><main>{'<div>' * 3000}René</main>"
    message.add_related(page, subtype="html", cte="quoted-printable")
    (tmp_path / "a.mhtml").write_bytes(bytes(message))
    assert text_of(tmp_path / "a.mhtml") == "René"
