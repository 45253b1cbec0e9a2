"""The page, in headless Chromium."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from python_calamine import CalamineWorkbook

from legal_keras.app.page import SAMPLES

from ..samples import THEFT

SCRIPT = "<script>top.hacked = 1</script><img src=x onerror='top.hacked = 1'>"
JUDGMENT = (SAMPLES / "brief/murder_appeal.txt").read_text(encoding="utf-8")
DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""

expect.set_options(timeout=60_000)


@pytest.fixture
def page(app):
    """The app's page at a phone's width. It must not fail, or ask for anything from elsewhere."""
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page, urls, errors = browser.new_page(viewport={"width": 360, "height": 740}), [], []
        page.on("request", lambda request: urls.append(request.url.removeprefix("blob:")))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(str(app.base_url))
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.evaluate("window.hacked") is None
        page.goto(f"{app.base_url}/docs")
        assert [url for url in urls if not url.startswith(str(app.base_url))] == errors == []


def download(page, button):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    with open(started.value.path(), "rb") as file:
        return CalamineWorkbook.from_filelike(file) if "Excel" in button else file.read()


def test_dropped_judgments_give_a_table_that_opens_their_briefs(page):
    hostile = JUDGMENT.replace("Mahato ...", f"Mahato {SCRIPT} ...").replace("well", SCRIPT)
    name = "=1+1 <b>.txt"
    page.evaluate(DROP, [[name, hostile], ["<i>.pdf", "%PDF-1.4 cut"], [name, JUDGMENT]])
    expect(page.get_by_role("status")).to_have_text("2 documents read. 1 could not be read.")
    expect(page.locator("#problems li")).to_contain_text(["<i>.pdf: "])
    expect(page.locator("td.id")).to_have_text([name, f"{name} (2)"])

    page.locator("#rows button").first.press("Enter")
    brief = page.frame_locator("iframe")
    expect(brief.locator(".text")).to_contain_text(SCRIPT)
    brief.get_by_role("link", name="Allowed").click()
    expect(brief.locator(":target")).to_contain_text("The appeal is allowed")
    page.evaluate("history.back()")  # One step closes it, though a link was followed.
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    expect(page.locator("#rows button").first).to_be_focused()

    cases = download(page, "Download for Excel").get_sheet_by_name("Cases").to_python()
    assert [(x[0], x[6]) for x in cases[1:]] == [(name, "allowed"), (f"{name} (2)", "allowed")]
    for words, count in [("302 penal", 2), ('"302 penal"', 0), ("30", 0), ('".TXT (2)" well', 1)]:
        page.get_by_role("searchbox").fill(words)
        expect(page.locator("#rows tr")).to_have_count(count)
    assert json.loads(download(page, "JSON Lines"))["text"] == JUDGMENT


def test_charges_from_pasted_text_samples_and_a_table_by_keyboard(page):
    page.get_by_role("radio").first.press("ArrowDown")
    page.get_by_label("Or paste the text").fill(THEFT)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.frame_locator("iframe").locator(".decided")).to_contain_text("盗窃")
    page.get_by_role("button", name="Back").press("Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()

    page.get_by_role("button", name="All of them").press("Enter")
    expect(page.get_by_role("status")).to_have_text("2 documents read.")
    table = f"案号,案情,被告人\nA1,{THEFT},某丙\nA2,,某丁\n"
    file = {"name": "a.csv", "mimeType": "text/csv", "buffer": table.encode()}
    page.locator("#files").set_input_files(file)
    expect(page.locator("#problems li")).to_contain_text(["a.csv, line 3"])
    expect(page.locator("#rows tr")).to_contain_text(["盗窃", "危险驾驶", "某甲; 某乙", "某丙"])
    page.get_by_role("searchbox").fill("窝藏")  # It is ranked for one case, and not decided.
    expect(page.get_by_role("button", name="Download")).to_be_disabled()


def test_a_folder_is_read_as_the_command_line_reads_it(page, tmp_path):
    for name in ("b.txt", "a.html", "a_files/style.css", ".git/config", "sub/~$b.docx"):
        (tmp_path / "matter" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "matter" / name).write_text("The appeal is allowed.")
    page.locator("#folder").set_input_files(tmp_path / "matter")
    expect(page.get_by_role("status")).to_have_text("2 documents read.")
    expect(page.locator("td.id")).to_have_text(["matter/a.html", "matter/b.txt"])
