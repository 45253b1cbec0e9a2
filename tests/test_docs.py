"""The Python in the docs runs, and their links lead somewhere."""

import json
import re
import shutil
from pathlib import Path

import pytest

from .samples import ROOT, toy_cases, toy_documents

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("legal_keras/presets/*/*.md")]
PRINTED = {
    "addons.md": "[[0, 1, 2, 0]]",
    "README.md": "Section 302",
    "entities.md": "23 34 PROVISION Section 302",
    "ecosystem.md": "PROVISION Section 302 0.9",
    "roles.md": "The appeal is allowed.",
    "briefs.md": "Indian Penal Code, 1860 ['Section 302', 'Section 120-B']",
    "charges.md": "['264']",
    "quickstart_zh.md": "某乙 掩饰、隐瞒犯罪所得、犯罪所得收益 ['312']",
    "backbones.md": "AMOUNT",
    "layers.md": "Real steps: 3",
    "own_models.md": "The same: True",
    "serving.md": "label='STATUTE'",
}


def code_of(page):
    return "".join(re.findall(r"(?s)```python\n(.*?)```", page.read_text(encoding="utf-8")))


@pytest.mark.parametrize("page", [*filter(code_of, PAGES)], ids=lambda page: page.name)
def test_the_examples_run(page, exported, tiny, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny("roberta"), "copies/roberta-base")  # stands in for the download
    monkeypatch.setenv("LEGAL_KERAS_BACKBONES", "copies")
    shutil.copytree(exported.parents[1], "saved_models")
    for split in ("train", "dev"):
        lines = (json.dumps(document.to_dict()) for document in toy_documents(20))
        Path(f"{split}.jsonl").write_text("\n".join(lines))
        rows = "".join(f"{case.fact},{case.charges[0]}\n" for case in toy_cases(20))
        Path(f"{split}.csv").write_text(f"text,label\n{rows}", encoding="utf-8")
    exec(code_of(page), {})
    assert PRINTED[page.name] in capsys.readouterr().out


def test_every_link_leads_to_a_file_and_a_heading():
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / name if name else page
            assert target.exists(), f"{page}: {name}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
                plain = (re.sub(r"[^\w -]", "", heading.lower()) for heading in headings)
                assert anchor in [heading.replace(" ", "-") for heading in plain], page
