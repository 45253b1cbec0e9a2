import pytest

from ...documents import draw_pdf
from .support import text_of


@pytest.fixture
def lines_of(tmp_path):
    return lambda *pages, **options: text_of(
        draw_pdf(tmp_path / "a.pdf", pages, **options)
    ).splitlines()
