import sys
from importlib import import_module

import pytest

from legal_keras.cli.console import _hiding


def test_a_package_is_hidden_only_within_the_block_and_only_if_it_is_not_in_use(monkeypatch):
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    with _hiding(["colorsys", "pytest"]):
        assert import_module("pytest") is pytest
        with pytest.raises(ImportError):
            import_module("colorsys")
    assert import_module("colorsys").rgb_to_hls(0, 0, 0) == (0, 0, 0)
