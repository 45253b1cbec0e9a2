"""The code is laid out as docs/architecture.md says."""

import ast
import re

from .samples import ROOT

PACKAGE = ROOT / "legal_keras"


def test_imports_point_down_the_table_of_packages():
    table = (ROOT / "docs/architecture.md").read_text(encoding="utf-8").split("## ")[1]
    rows = (re.findall(r"`(\w+)`", cell) for cell in re.findall(r"(?m)^\| (`.*?) \|", table))
    depth = {name: number for number, names in enumerate(rows) for name in names}
    upward = []
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        if own in ("__init__", "__main__", "registration"):
            continue
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("legal_keras"):
                imported = {f"{node.module}.{alias.name}".split(".")[1] for alias in node.names}
                upward += [f"{path.name}: {x}" for x in imported if depth[x] < depth[own]]
    assert upward == []
