"""`legal-keras charge --articles` prints the statute."""

import pytest

pytestmark = pytest.mark.usefixtures("loaded_once")

# Invented.
DRUNK = "被告人某甲醉酒后驾驶小型轿车在道路上行驶，经鉴定，其血液中乙醇含量为168mg/100ml。".encode()


def test_the_text_of_an_inserted_article_is_printed_on_request(run):
    plain, full = (run("charge", "-", *flags, stdin=DRUNK).out for flags in ([], ["--articles"]))
    assert "危险驾驶  (Article 133之一)" in plain
    assert full.startswith(plain.rstrip())
    assert ["（二）醉酒驾驶机动车的；" in out for out in (plain, full)] == [False, True]
    assert "因逃逸致人死亡" not in full  # which is in article 133


def test_a_format_that_cannot_hold_the_text_says_so(run):
    status, out, err = run("charge", "-", "--articles", "--format", "csv", stdin=DRUNK)
    assert (status, out) == (2, "")
    assert "csv takes no --articles" in err
