"""Writes a comparison's report, with tables, verdicts and plots, from its finished runs."""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from legal_keras.comparison.plan import CLAIMS, FINISHES, ROWS, SWEEP, TABLE_2, TABLE_3, TABLE_4
from legal_keras.comparison.results import BOOTSTRAP_SAMPLES, MEASURES, Array, Results
from legal_keras.tasks.charges.spec import CHARGES

# Maps each row that has been run to its scores, `(seeds, 1 + BOOTSTRAP_SAMPLES, measures)`.
Scores = Mapping[str, Array]
# Maps each row to what `Results.scores` returns.
SeedScores = Mapping[str, Mapping[int, Array]]

_F1 = MEASURES.index("F1")
_SWEEP_ROWS = [name for name in ROWS if name not in TABLE_2 + TABLE_4]
_AXIS_LABELS = {
    "num_capsules": "Capsules, each of size 16",
    "capsule_dim": "Size of each of 8 capsules",
}


def write(results: Results) -> str:
    """Writes README.md and its plots to the results' folder, and returns the README's text."""
    by_seed = {name: results.scores(name) for name in ROWS}
    scores = {name: np.stack([*found.values()]) for name, found in by_seed.items() if found}
    at_last_epoch = {name: results.scores(name, at_last_epoch=True) for name in FINISHES}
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
        f"interval, from {BOOTSTRAP_SAMPLES:,} resamplings of the test cases. The spread is "
        "between the highest and the lowest F1 of the seeds. All but accuracy are macro "
        "averages.\n",
    ]
    if missing := [f"`{name}`" for name in ROWS if name not in scores]:
        lines.append(f"**Not run:** {', '.join(missing)}.\n")
    sections = {
        "Claims": [
            "A claim is open unless its interval excludes zero and all the seeds agree. "
            "Dev may choose an epoch before SGD, so the SGD finish is judged at the last epoch "
            "too.\n",
            *_claims_table(by_seed, at_last_epoch),
        ]
    }
    if finishes := _finishes_table(results):
        sections["The two finishes, on dev"] = [
            "After the epochs that they share, `{}` goes on with SGD and `{}` with Adam. The "
            "scores are accuracies.\n".format(*FINISHES),
            *finishes,
        ]
    if models := _scores_table(TABLE_2, scores):
        sections["Table 2: the models"] = models
        sections["Table 3: by a charge's training cases"] = [
            f"The groups have {charges} charges, and {cases} test cases.\n",
            *_bands_table(scores),
        ]
    if ablations := _scores_table(TABLE_4, scores):
        sections["Table 4: ablations"] = ablations
    if models or ablations:
        _plot_models(scores, results.folder / "models.png")
        sections["Beside the paper"] = ["![Each model's F1, here and in the paper](models.png)"]
    if scores.keys() & _SWEEP_ROWS:
        _plot_sweep(scores, results.folder / "capsules.png")
        sections["Figure 4: the capsules"] = [
            "![Scores by the number and the size of the capsules](capsules.png)\n",
            *_scores_table(["sattcaps", *_SWEEP_ROWS], scores),
        ]
    for title, content in sections.items():
        lines += [f"## {title}\n", *content, ""]
    (results.folder / "README.md").write_text(text := "\n".join(lines), encoding="utf-8")
    return text


def _mean_and_margin(values: Array) -> tuple[float, float]:
    """Returns the mean over the seeds, and the half-width of its 95% bootstrap interval.

    `values` has the shape `(seeds, 1 + BOOTSTRAP_SAMPLES)`.
    """
    mean = values.mean(axis=0)
    return (np.nan, np.nan) if np.isnan(mean[0]) else (mean[0], 1.96 * np.nanstd(mean[1:]))


def _format_score(values: Array, sign: str = "") -> str:
    """Formats a score as "72.2 ± 1.3", or as "" if it is undefined."""
    mean, margin = _mean_and_margin(values)
    return "" if np.isnan(mean) else f"{mean:{sign}.1f} ± {margin:.1f}"


def _markdown_table(
    headers: Sequence[str], rows: Sequence[Sequence[object]], text_columns: int = 1
) -> list[str]:
    """Returns a table's lines, or none if it has no rows. The text columns are aligned left."""
    alignments = "---|" * text_columns + "---:|" * (len(headers) - text_columns)
    head = f"| {' | '.join(headers)} |\n|{alignments}"
    return [head, *(f"| {' | '.join(map(str, row))} |" for row in rows)] if rows else []


def _scores_table(names: Sequence[str], scores: Scores) -> list[str]:
    """Returns the table of accuracy and macro scores for those of `names` that have been run."""

    def cells(found: Array) -> list[object]:
        spread = f"{np.ptp(found[:, 0, _F1]):.1f}" if len(found) > 1 else ""
        return [*(_format_score(found[..., n]) for n in range(4)), len(found), spread]

    rows = [
        [ROWS[x].title, *cells(scores[x]), " / ".join(map(str, ROWS[x].paper))]
        for x in names
        if x in scores
    ]
    return _markdown_table(["Model", *MEASURES[:4], "Seeds", "Spread", "In the paper"], rows)


def _bands_table(scores: Scores) -> list[str]:
    """Returns the table of each model's macro F1 in each frequency band."""
    rows = [
        [
            ROWS[x].title,
            *(_format_score(scores[x][..., n]) for n in (4, 5, 6)),
            " / ".join(map(str, TABLE_3.get(x, ()))),
        ]
        for x in TABLE_2
        if x in scores
    ]
    return _markdown_table(["Model", *MEASURES[4:], "In the paper"], rows)


def _finishes_table(results: Results) -> list[str]:
    """Returns the table of the dev accuracy after SGD's finish and after Adam's, for each seed."""
    sgd, adam = map(results.runs, FINISHES)
    rows = []
    for seed in sorted(sgd.keys() & adam.keys()):
        histories = sgd[seed]["history"], adam[seed]["history"]
        best = [max(reversed(x), key=itemgetter(CHARGES.metric)) for x in histories]
        rows.append(
            [
                seed,
                sum(one == other for one, other in zip(*histories, strict=True)),
                *(f"{100 * x[CHARGES.metric]:.2f} (epoch {x['epoch']})" for x in best),
                *(f"{100 * x[-1][CHARGES.metric]:.2f}" for x in histories),
            ]
        )
    headers = ["Seed", "Shared epochs", "SGD, best", "Adam, best", "SGD, last", "Adam, last"]
    return _markdown_table(headers, rows, text_columns=0)


def _claims_table(at_best_epoch: SeedScores, at_last_epoch: SeedScores) -> list[str]:
    """Returns the table of the paper's claims, with the measured gain and a verdict for each."""
    rows = []
    for claim in CLAIMS:
        pair, column = (claim.better, claim.worse), MEASURES.index(claim.measure)
        paper_scores = [ROWS[x].paper[_F1] if column == _F1 else TABLE_3[x][0] for x in pair]
        better, worse = ((at_last_epoch if claim.at_last_epoch else at_best_epoch)[x] for x in pair)
        # Two branches of one run are compared with each other, and other runs in every pairing.
        seeds = [(a, b) for a in better for b in worse if a == b or pair != FINISHES]
        gains = np.array([(better[a] - worse[b])[:, column] for a, b in seeds])
        gain, verdict = _judge_claim(gains) if seeds else ("", "not run")
        named = "`{}` over `{}`".format(*pair)
        rows.append(
            [
                claim.title,
                named,
                claim.measure,
                gain,
                f"{paper_scores[0] - paper_scores[1]:+.1f}",
                verdict,
            ]
        )
    return _markdown_table(
        ["Claim", "Rows", "Measure", "Gain", "In the paper", "Verdict"], rows, text_columns=3
    )


def _judge_claim(gains: Array) -> tuple[str, str]:
    """Returns the formatted mean and the verdict, given a row of gains for each pair of runs."""
    mean, margin = _mean_and_margin(gains)
    is_open = not abs(mean) > margin or len(set(np.sign(gains[:, 0]))) > 1
    if is_open:
        return _format_score(gains, "+"), "open"
    return _format_score(gains, "+"), "holds" if mean > 0 else "fails"


def _plot_models(scores: Scores, path: Path) -> None:
    """Plots each model's macro F1 next to the paper's."""
    names = [x for x in dict.fromkeys([*TABLE_2, *TABLE_4]) if x in scores]
    figure = Figure((8, 1.2 + 0.3 * len(names)), dpi=110, layout="constrained")
    panel, positions = figure.subplots(), range(len(names))
    means, margins = np.reshape([_mean_and_margin(scores[x][..., _F1]) for x in names], (-1, 2)).T
    panel.errorbar(means, positions, xerr=margins, fmt="o", capsize=3, label="Here")
    panel.plot(
        [(ROWS[x].paper or [np.nan] * 4)[_F1] for x in names],
        positions,
        "x",
        label="The paper, on Criminal-S",
    )
    panel.set_yticks(positions, [ROWS[x].title for x in names])
    panel.set_xlabel("Macro F1, per cent")
    panel.grid(axis="y", alpha=0.3)
    panel.set_ylim(len(names) - 0.5, -0.5)
    figure.legend(loc="outside lower center", ncols=2)
    figure.savefig(path)


def _plot_sweep(scores: Scores, path: Path) -> None:
    """Plots the scores against the number and the size of the capsules, as in figure 4."""
    figure = Figure((8, 3.4), dpi=110, layout="constrained")
    for panel, (option, sizes) in zip(
        figure.subplots(ncols=2, sharey=True), SWEEP.items(), strict=True
    ):
        rows = [f"{option}-{x}" if f"{option}-{x}" in ROWS else "sattcaps" for x in sizes]
        done = [(position, scores[x]) for position, x in enumerate(rows) if x in scores]
        for column, measure in enumerate(MEASURES[:4]):
            means, margins = np.reshape(
                [_mean_and_margin(x[..., column]) for _, x in done], (-1, 2)
            ).T
            positions = [position + 0.03 * (column - 1.5) for position, _ in done]
            panel.errorbar(positions, means, margins, fmt="o-", capsize=2, label=measure)
        panel.set_xticks(range(len(sizes)), map(str, sizes))
        panel.set(xlabel=_AXIS_LABELS[option], xlim=(-0.3, len(sizes) - 0.7))
    figure.axes[0].set_ylabel("Per cent")
    figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(path)
