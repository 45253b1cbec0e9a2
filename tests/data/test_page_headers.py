from legal_keras.data.formats.headers_footers import mask_headers_footers


def visible(text):
    return mask_headers_footers(text).replace("\u200b", "").splitlines()


def test_a_header_that_shares_its_line_with_the_page_number_is_masked():
    pages = ["The seed was sold", "at the market, and", "was never paid for."]
    text = "".join(f"Appeal No. 12/2020   Page {n} of 3\n{x}\n" for n, x in enumerate(pages, 1))
    assert visible(text) == ["", *pages]


def test_a_line_of_the_judgment_that_ends_in_a_page_is_kept():
    lines = ["Exhibit P-4, Page 1 of 3", *["as the witness wrote at Page 2 of 3"] * 2, "It fails."]
    assert visible("\n".join(lines)) == lines


def test_a_law_reports_note_on_its_author_is_masked():
    assert visible("See (1999) 1 SCC\r\n* Author\r\n900.\n* Authors differ.") == [
        *("See (1999) 1 SCC", "900.", "* Authors differ.")
    ]
