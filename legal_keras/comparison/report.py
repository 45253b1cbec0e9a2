"""A comparison's tables, claims and plots, from the runs that are done."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from legal_keras.comparison.plan import CLAIMS, ROWS, SWEEP, TABLE_2, TABLE_3, TABLE_4
from legal_keras.comparison.results import DRAWS, MEASURES, Array, Results

Scores = Mapping[str, Array]  # as `Results.scores`, for each row that has been run

_F1 = MEASURES.index("F1")
_SWEPT = [name for name in ROWS if name not in TABLE_2 + TABLE_4]
_AXES = {"num_capsules": "Capsules, each of size 16", "capsule_dim": "Size of each of 8 capsules"}


def write(results: Results) -> str:
    """Writes README.md and its plots, and gives the former's text."""
    scores = {name: found for name in ROWS if len(found := results.scores(name))}
    budget, sizes = results.budget, results.sizes
    epochs = f"{budget.epochs} epoch{'s' * (budget.epochs > 1)}"
    width = f"{budget.units} units" if budget.units else "its own width"
    charges, cases = (
        "{:,}, {:,} and {:,}".format(*x.sum(axis=1))
        for x in (results.bands, results.bands[:, results.true])
    )
    lines = [
        "# The models of the SAttCaps paper, compared\n",
        f"Trained on {sizes['train']:,} cases, with the epoch chosen on {sizes['dev']:,}, and "
        f"scored on the {sizes['test']:,} test cases that have one charge. Each network had "
        f"{epochs}, {width} and training crops of {budget.max_tokens} tokens.\n",
        "The tables and figures are numbered as in Le et al. (2020), *Learning to Predict Charges "
        "for Legal Judgment via Self-Attentive Capsule Network*. Its scores are for Criminal-S, 30 "
        "epochs and 500 tokens, so with other data or another budget they do not compare with "
        "those here. They are given in the order of the columns.\n",
        "Scores are in per cent, as the mean over the seeds. After ± is half of the 95% "
        f"interval, from {DRAWS:,} resamplings of the test cases. The spread is between the "
        "highest and the lowest F1 of the seeds. All but accuracy are macro averages.\n",
    ]
    if missing := [f"`{name}`" for name in ROWS if name not in scores]:
        lines.append(f"**Not run:** {', '.join(missing)}.\n")
    sections = {
        "Claims": [
            "A claim is open unless its interval excludes zero and all the seeds agree. "
            "`sattcaps` gives its last epochs to SGD, so it has fewer of Adam than `focal-adam` "
            "and `secaps`; and dev may choose an epoch before SGD.\n",
            *_claims(scores),
        ]
    }
    if models := _table(TABLE_2, scores):
        sections["Table 2: the models"] = models
        sections["Table 3: by a charge's training cases"] = [
            f"The groups have {charges} charges, and {cases} test cases.\n",
            *_bands(scores),
        ]
    if ablations := _table(TABLE_4, scores):
        sections["Table 4: ablations"] = ablations
    if models or ablations:
        _plot_models(scores, results.folder / "models.png")
        sections["Beside the paper"] = ["![Each model's F1, here and in the paper](models.png)"]
    if scores.keys() & _SWEPT:
        _plot_sweep(scores, results.folder / "capsules.png")
        sections["Figure 4: the capsules"] = [
            "![Scores by the number and the size of the capsules](capsules.png)\n",
            *_table(["sattcaps", *_SWEPT], scores),
        ]
    for title, content in sections.items():
        lines += [f"## {title}\n", *content, ""]
    (results.folder / "README.md").write_text(text := "\n".join(lines), encoding="utf-8")
    return text


def _estimate(values: Array) -> tuple[float, float]:
    """The mean of `(seeds, 1 + DRAWS)`, and half of its interval."""
    mean = values.mean(axis=0)
    return (np.nan, np.nan) if np.isnan(mean[0]) else (mean[0], 1.96 * np.nanstd(mean[1:]))


def _cell(values: Array, sign: str = "") -> str:
    mean, half = _estimate(values)
    return "" if np.isnan(mean) else f"{mean:{sign}.1f} ± {half:.1f}"


def _lines(heads: Sequence[str], rows: Sequence[Sequence[object]], texts: int = 1) -> list[str]:
    """The first `texts` columns are set to the left."""
    head = f"| {' | '.join(heads)} |\n|{'---|' * texts}{'---:|' * (len(heads) - texts)}"
    return [head, *(f"| {' | '.join(map(str, row))} |" for row in rows)] if rows else []


def _table(names: Sequence[str], scores: Scores) -> list[str]:
    def cells(found: Array) -> list[object]:
        spread = f"{np.ptp(found[:, 0, _F1]):.1f}" if len(found) > 1 else ""
        return [*(_cell(found[..., n]) for n in range(4)), len(found), spread]

    rows = [
        [ROWS[x].title, *cells(scores[x]), " / ".join(map(str, ROWS[x].paper))]
        for x in names
        if x in scores
    ]
    return _lines(["Model", *MEASURES[:4], "Seeds", "Spread", "In the paper"], rows)


def _bands(scores: Scores) -> list[str]:
    rows = [
        [
            ROWS[x].title,
            *(_cell(scores[x][..., n]) for n in (4, 5, 6)),
            " / ".join(map(str, TABLE_3.get(x, ()))),
        ]
        for x in TABLE_2
        if x in scores
    ]
    return _lines(["Model", *MEASURES[4:], "In the paper"], rows)


def _claims(scores: Scores) -> list[str]:
    rows = []
    for claim in CLAIMS:
        pair, column = (claim.better, claim.worse), MEASURES.index(claim.measure)
        theirs = [ROWS[x].paper[_F1] if column == _F1 else TABLE_3[x][0] for x in pair]
        gain, verdict = "", "not run"
        if all(x in scores for x in pair):
            gain, verdict = _judged(*(scores[x][..., column] for x in pair))
        named = "`{}` over `{}`".format(*pair)
        rows.append(
            [claim.title, named, claim.measure, gain, f"{theirs[0] - theirs[1]:+.1f}", verdict]
        )
    return _lines(["Claim", "Rows", "Measure", "Gain", "In the paper", "Verdict"], rows, texts=3)


def _judged(better: Array, worse: Array) -> tuple[str, str]:
    """The gain over every pair of seeds, and the verdict."""
    gains = (better[:, None] - worse).reshape(-1, 1 + DRAWS)
    mean, half = _estimate(gains)
    is_open = not abs(mean) > half or len(set(np.sign(gains[:, 0]))) > 1
    return _cell(gains, "+"), "open" if is_open else "holds" if mean > 0 else "fails"


def _plot_models(scores: Scores, path: Path) -> None:
    names = [x for x in dict.fromkeys([*TABLE_2, *TABLE_4]) if x in scores]
    figure = Figure((8, 1.2 + 0.3 * len(names)), dpi=110, layout="constrained")
    panel, places = figure.subplots(), range(len(names))
    means, halves = np.reshape([_estimate(scores[x][..., _F1]) for x in names], (-1, 2)).T
    panel.errorbar(means, places, xerr=halves, fmt="o", capsize=3, label="Here")
    panel.plot(
        [(ROWS[x].paper or [np.nan] * 4)[_F1] for x in names],
        places,
        "x",
        label="The paper, on Criminal-S",
    )
    panel.set_yticks(places, [ROWS[x].title for x in names])
    panel.set_xlabel("Macro F1, per cent")
    panel.grid(axis="y", alpha=0.3)
    panel.set_ylim(len(names) - 0.5, -0.5)
    figure.legend(loc="outside lower center", ncols=2)
    figure.savefig(path)


def _plot_sweep(scores: Scores, path: Path) -> None:
    figure = Figure((8, 3.4), dpi=110, layout="constrained")
    for panel, (option, sizes) in zip(
        figure.subplots(ncols=2, sharey=True), SWEEP.items(), strict=True
    ):
        rows = [f"{option}-{x}" if f"{option}-{x}" in ROWS else "sattcaps" for x in sizes]
        done = [(place, scores[x]) for place, x in enumerate(rows) if x in scores]
        for column, measure in enumerate(MEASURES[:4]):
            means, halves = np.reshape([_estimate(x[..., column]) for _, x in done], (-1, 2)).T
            places = [place + 0.03 * (column - 1.5) for place, _ in done]
            panel.errorbar(places, means, halves, fmt="o-", capsize=2, label=measure)
        panel.set_xticks(range(len(sizes)), map(str, sizes))
        panel.set(xlabel=_AXES[option], xlim=(-0.3, len(sizes) - 0.7))
    figure.axes[0].set_ylabel("Per cent")
    figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(path)
