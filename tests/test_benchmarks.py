import importlib

import pytest

from .samples import ROOT

RUN_BY_A_PEER = {"spacy_contender"}
SCRIPTS = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for folder in ("benchmarks", "recipes")
    for path in sorted((ROOT / folder).rglob("*.py"))
    if path.stem not in RUN_BY_A_PEER
]


@pytest.mark.parametrize("name", SCRIPTS)
def test_it_finds_what_it_imports_and_says_what_it_is_for(name):
    """They need data that tests lack, so nothing else would notice a helper that has moved."""
    assert importlib.import_module(name).__doc__
