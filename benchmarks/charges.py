"""Scores a charge model on what `evaluate` does not show: second offences, and texts with no crime.

    python -m benchmarks.charges --data CHARGES [--model chinese_charges]

It reads only the dev files and the invented `short_cases.tsv`, which no model learns from.
"""

import argparse
import random
from collections.abc import Sequence
from itertools import permutations
from pathlib import Path
from statistics import fmean

import legal_keras as lk
from legal_keras.data import law
from recipes.charge_data import civil_facts, invented_rows

PAIRS = 600
# Invented, and not among the texts that the preset learns from.
ONE_SENTENCE = {
    "盗窃": "被告人某甲在公交车上扒窃乘客钱包一个，内有现金2600元。",
    "危险驾驶": "被告人某甲酒后驾车回家途中被交警查获，血液酒精含量为163毫克/100毫升。",
    "故意伤害": "被告人某甲因停车与某乙争吵，挥拳将其鼻骨打折，经鉴定为轻伤二级。",
    "诈骗": "被告人某甲谎称能办理入学手续，骗得某丙人民币6万元。",
    "走私、贩卖、运输、制造毒品": "被告人某甲以500元的价格将0.8克冰毒卖给某丁。",
    "受贿": "被告人某甲利用担任副镇长的职务便利，为工程承包商谋取利益，收受其现金30万元。",
    "开设赌场": "被告人某甲租用民房摆放捕鱼赌博机12台供人赌博，获利4万元。",
    "非法持有、私藏枪支、弹药": "民警在被告人某甲家中查获其私藏的猎枪一支。",
    "滥伐林木": "被告人某甲未办理采伐许可证，砍伐自家承包山上的杉树，立木蓄积42立方米。",
    "非法拘禁": "被告人某甲为索要债务，将某戊关在宾馆房间内看管三天，不准其离开。",
}


def decided(prediction: lk.Prediction) -> set[str]:
    return {charge.name for charge in prediction.charges}


def both_decided(model: lk.ChargePredictor, pairs: Sequence[tuple[lk.Case, lk.Case]]) -> str:
    """Returns how often two cases that are joined get both of their charges, and just those."""
    wanted = [{*a.charges, *b.charges} for a, b in pairs]
    got = [*map(decided, model.predict([a.fact + b.fact for a, b in pairs]))]
    both = fmean(want <= found for want, found in zip(wanted, got, strict=True))
    exact = fmean(want == found for want, found in zip(wanted, got, strict=True))
    return f"both in {both:.1%} of {len(pairs)} pairs, and no other as well in {exact:.1%}"


def right_alone(cases: Sequence[lk.Case], predictions: Sequence[lk.Prediction]) -> list[lk.Case]:
    """Returns the cases of one charge that get exactly that charge."""
    pairs = zip(cases, predictions, strict=True)
    return [case for case, x in pairs if len(case.charges) == 1 and decided(x) == {*case.charges}]


def are_unrelated(one: lk.Case, other: lk.Case) -> bool:
    """Tells whether the charges of two cases are defined by different articles."""
    articles = [law.offences()[case.charges[0]].articles for case in (one, other)]
    return set(articles[0]).isdisjoint(articles[1])


def short_texts(model: lk.ChargePredictor) -> str:
    """Returns how the short texts fare: crimes in everyday words, and lawful look-alikes."""
    rows = invented_rows("short_cases.tsv", Path(__file__).parent)
    answers = [*zip(rows, map(decided, model.predict([text for _, text in rows])), strict=True)]
    crimes = [(label, found) for (label, _), found in answers if label in law.offences()]
    lawful = [found for (label, _), found in answers if label not in law.offences()]
    right = fmean(label in found for label, found in crimes)
    none = fmean(not found for _, found in crimes)
    return (
        f"of {len(crimes)} crimes, {right:.1%} get their charge and {none:.1%} get none; "
        f"of {len(lawful)} others, {fmean(map(bool, lawful)):.1%} get a charge"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", default="chinese_charges")
    args = parser.parse_args()
    model, dev = lk.load(args.model), lk.data.read_cases(args.data / "dev.jsonl.gz")

    predictions = model.predict([case.fact for case in dev])
    print(f"Criminal cases with no charge: {fmean(not x.charges for x in predictions):.1%}")
    civil = civil_facts(args.data, "dev")
    for name, texts in {
        "Civil cases": civil,
        "With names for titles": [x.replace("原告", "张某").replace("被告", "李某") for x in civil],
        "Unrelated texts": law.unrelated_texts(),
    }.items():
        print(f"{name} with a charge: {fmean(bool(x.charges) for x in model.predict(texts)):.1%}")
    print("Short texts:", short_texts(model))

    rng, right = random.Random(1), right_alone(dev, predictions)
    drawn = ((rng.choice(right), rng.choice(right)) for _ in range(3 * PAIRS))
    print("Joined dev cases:", both_decided(model, [x for x in drawn if are_unrelated(*x)][:PAIRS]))
    short = [lk.Case(text, [charge]) for charge, text in ONE_SENTENCE.items()]
    right = right_alone(short, model.predict(short))
    print(f"One-sentence offences: {len(right)} of {len(short)} are right alone")
    print("Joined sentences:", both_decided(model, [*permutations(right, 2)]))


if __name__ == "__main__":
    main()
