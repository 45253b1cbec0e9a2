from email.message import EmailMessage

import pytest

from legal_keras.data import read_documents
from legal_keras.data.formats import web
from legal_keras.errors import InputError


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
    page = f"<div><a href=/in>Sign in</a></div><main>{'<div>' * 3000}René</main>"
    message.add_related(page, subtype="html", cte="quoted-printable")
    (tmp_path / "a.mhtml").write_bytes(bytes(message))
    assert text_of(tmp_path / "a.mhtml") == "René"


MENU = '<ul><li><a href="/">Home</a> | <a href="/cases">Cases</a></ul>'
BODY = "The appeal was heard at length. " * 100 + "It fails."


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        (
            f"{MENU}<header>HIGH COURT</header><main>{BODY}</main>Dismissed.<footer>[1] See "
            '<a href="x">Rao</a></footer>',
            f"HIGH COURT\n{BODY}\nDismissed.\n[1] See Rao",
        ),
        (f'<main><a href="x">Rao v. Pai</a></main>{MENU}<p>{BODY}', f"Rao v. Pai\n{BODY}"),
        (f"<main></main><p>{BODY}", BODY),
        (f'{MENU}Try our app<div class="judgments">{BODY}</div>Terms', BODY),
        (f'<div class="judgments">See also</div><p>{BODY}', f"See also\n{BODY}"),
        (f"<nav>Home<p>{BODY}", f"Home\n{BODY}"),
        (f'<main>Order</main><a href="/"><p>{BODY}', f"Order\n{BODY}"),
        (f"<html><body>One</body></html><p>{BODY}", f"One\n{BODY}"),
    ],
    ids=range(8),
)
def test_only_the_sites_own_text_is_left_out(page, shown):
    assert web.html_text(page, "a.html") == shown


@pytest.mark.parametrize(
    ("markup", "separator"),
    [
        ("<font size=2>{}<br>", "\n"),
        ("<font size=2>{} </b>", " "),
        ("<font><p><b>{}</b></p></span>", "\n"),
        ("<div>{}</span>", "\n"),
        ("<span style='display:block'>{}</b>", "\n"),
        ("<table><tr><td>{}</i>", "\n"),
    ],
)
def test_unclosed_tags_lose_no_text_and_leave_few_elements_open(markup, separator, monkeypatch):
    depths, start = [], web._Page.start

    def watched_start(page, tag, attributes):
        depths.append(len(page.open_elements))
        start(page, tag, attributes)

    monkeypatch.setattr(web._Page, "start", watched_start)
    words = [f"word{n}" for n in range(4000)]
    page = "".join(map(markup.format, words)) + "<span hidden>no</span>"
    assert web.html_text(page, "a.html") == separator.join(words)
    assert max(depths) < 1000  # The parser searches all of them for each stray end tag.


def test_a_deeply_nested_judgment_is_read_to_its_end():
    page = f'Menu<div class="judgments">{"<div>" * 3000}{BODY}{"</div>" * 3000}Dismissed.</div>'
    assert web.html_text(page, "a.html") == f"{BODY}\nDismissed."


def test_a_page_over_the_limit_is_refused_before_the_rest_is_parsed(tmp_path, monkeypatch):
    parsed, data = [], web._Page.data

    def watched_data(page, text):
        parsed.append(len(text))
        data(page, text)

    monkeypatch.setattr(web._Page, "data", watched_data)
    (tmp_path / "a.html").write_text(f"<p>{BODY}" * 4500)  # 14.5 MB
    with pytest.raises(InputError, match=r"a\.html: .* over the limit of 10,000,000 characters"):
        text_of(tmp_path / "a.html")
    assert sum(parsed) < 10_100_000


def test_a_large_page_with_little_text_is_read(tmp_path):
    image = f'<img src="data:image/png;base64,{"A" * 41_000_000}">'
    (tmp_path / "a.html").write_text(f"<p>Exhibit A{image}<p>Dismissed.")
    assert text_of(tmp_path / "a.html") == "Exhibit A\nDismissed."


@pytest.mark.parametrize("name", ["a.html", "a.mhtml"])
def test_a_given_encoding_overrides_the_one_that_a_page_declares(name, tmp_path):
    data = '<meta charset="windows-1252"><p>Суд'.encode("koi8-r")
    if name == "a.mhtml":
        message = EmailMessage()
        message["From"] = "<Saved by Blink>"
        message.add_related(data, maintype="text", subtype="html")
        data = bytes(message)
    (tmp_path / name).write_bytes(data)
    [document] = read_documents(tmp_path / name, encoding="koi8-r")
    assert document.text == "Суд"


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("Section <del>307</del><ins>324</ins>", "Section 324"),
        ("<del>307</del>324<p><del>Held<p>Dismissed.", "307 324\nHeld\nDismissed."),
        ("<s>307</s>324<strike>34</strike> un<s>just </s> act", "307 324 34 unjust act"),
        ("<b style='text-decoration: line-through'>498A</b>306", "498A 306"),
        ("34<sup>1, 2 </sup> of 9<sup>3</sup><sup>4</sup>", "34[1][2] of 9[3][4]"),
        ("34<span style='vertical-align:super'>1</span> on 4<sup>th</sup>", "34[1] on 4th"),
        ("A<i style='DISPLAY: block'>1</i>2<i style='display:inline-block'>3</i>", "A\n1\n23"),
        ("<i style='display:table-cell'>1</i><i style='display:table-cell'>2</i>", "1 2"),
    ],
)
def test_inline_elements_do_not_merge_numbers(page, text):
    assert web.html_text(page, "a.html") == text


@pytest.mark.parametrize(
    ("page", "lines"),
    [
        ("<ol start=7><li>x<li> <p>x<p>y<li value=20>x<li>x</ol>y", "7. x|8. x|y|20. x|21. x|y"),
        ("<ol><li>x<ol type=i start=4><li>x</ol><ul><li>y</ul><li>x</ol>", "1. x|iv. x|y|2. x"),
        ("<ol type=A start=26><li>x<li hidden>y<li></li><li>x", "Z. x|AB. x"),
        ("<ol style='list-style-type: lower-alpha'><li>x<li style='list-style:none'>y", "a. x|y"),
        ("<ol style='list-style: none'><li>(1) x</ol><ol start=x><li>1. x", "(1) x|1. x"),
        ("<ol reversed start=3><li>x<li>x</ol><ol reversed><li>y", "3. x|2. x|y"),
        ("<ol><li><a href=/>Home</a></ol><main>x</main>", "x"),
    ],
)
def test_the_numbers_of_a_list_are_read(page, lines):
    assert web.html_text(page, "a.html").splitlines() == lines.split("|")


def test_a_linked_title_outside_the_main_content_is_read():
    page = '<a href="/">Home</a><h1><a href="/7">Rao v. State</a></h1><main>Held.</main>'
    assert web.html_text(page, "a.html") == "Rao v. State\nHeld."
