"""The cases that `chinese_charges` learns from, and those that choose its settings."""

import csv
import gzip
import json
import re
from dataclasses import replace
from pathlib import Path

import legal_keras as lk
from legal_keras.data import law

INVENTED = Path(__file__).parent / "invented_cases"

# Violence against the police was tried as 妨害公务 until 2021, and is 袭警 now.
_POLICE = re.compile("民警|警察|交警|警官|干警|公安人员|派出所工作人员")
_VIOLENCE = re.compile("[殴击厮撕抓扇]打|[受打抓撞砸划擦挫微轻]伤|[踢踹咬拳]|耳光")


def real_cases(data: Path, names: list[str]) -> list[lk.Case]:
    """Returns the cases of some files, each once, with only the charges that the preset is to know.

    Of a case that stands in two files, the copy that is labelled by defendant is kept.
    """
    cases: dict[str, lk.Case] = {}
    by_defendant: dict[str, lk.Case] = {}
    for name in names:
        for case in lk.data.read_cases(data / f"{name}.jsonl.gz"):
            key = re.sub(r"\W", "", case.fact)[:200]
            (by_defendant if case.charges_by_defendant else cases)[key] = case
    known = (
        _with_labels(x, {c: c for c in law.offences()}) for x in (cases | by_defendant).values()
    )
    return [case for case in known if case.charges]


def under_todays_law(case: lk.Case) -> lk.Case:
    """Relabels a case of 妨害公务 as 袭警 if its facts tell of violence against the police."""
    attacks_police = _POLICE.search(case.fact) and _VIOLENCE.search(case.fact)
    if "妨害公务" not in case.charges or not attacks_police:
        return case
    return _with_labels(case, {charge: charge for charge in case.charges} | {"妨害公务": "袭警"})


def invented_rows(files: str = "*.tsv", folder: Path = INVENTED) -> list[tuple[str, str]]:
    """Returns each model-written text after its label: a charge, "civil" or "unrelated"."""
    rows = []
    for path in sorted(folder.glob(files)):
        lines = path.read_text("utf-8").splitlines()[2:]  # after a comment and the header
        rows += [
            (label, text) for label, text in csv.reader(lines, "excel-tab", quoting=csv.QUOTE_NONE)
        ]
    return rows


def civil_facts(data: Path, split: str) -> list[str]:
    """Returns the facts of real civil and administrative cases."""
    with gzip.open(data / f"not_criminal_{split}.jsonl.gz") as lines:
        return [json.loads(line)["fact"] for line in lines]


def _with_labels(case: lk.Case, labels: dict[str, str]) -> lk.Case:
    """Renames a case's charges, and drops those that have no new name."""

    def renamed(charges: list[str]) -> list[str]:
        return [labels[charge] for charge in charges if charge in labels]

    own = {name: renamed(charges) for name, charges in case.charges_by_defendant.items()}
    own = {name: charges for name, charges in own.items() if charges}
    return replace(case, charges=renamed(case.charges), charges_by_defendant=own)
