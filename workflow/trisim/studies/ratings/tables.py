"""Paper 1's Tables 1-4 with our results beside the paper's, and tables of our own.

The docstring of each function that the report lists is its table's caption.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import pandas as pd

from trisim.core.statistics import paired_interval
from trisim.ratings.methods import DEFAULT
from trisim.report import text
from trisim.studies.base import CAPPED
from trisim.studies.ratings import published
from trisim.studies.ratings.results import RatingResults, SliceScores, in_paper, label
from trisim.studies.tables import Cells, with_paper

_ENDS = 5  # The paper's Table 2 prints this many of the best and of the worst.
_PICKS = [*published.BEST_FIVE, published.ARGUED_FROM_LOGIC]
GAP = (
    " Each Δ is the row's MAE minus that of the column's method on the same splits, in "
    "thousandths, ± the half-width of its paired 95% interval. Below zero, the row is better."
)
_CAPS = f" {CAPPED}k: k of the runs stopped at the step cap without converging."


def table1(study: Sequence[RatingResults]) -> Cells:
    """Each slice keeps the tasks and workers in a range of ranks by number of ratings. Filled is
    the share of (worker, task) cells that hold a rating. The last column gives the same four
    counts for the paper's slice of that name, cut from different data."""
    records, rows, counts = [], [], ["tasks", "workers", "ratings", "test"]
    for results in study:
        for row in results.slices[["slice", *counts]].to_dict("records"):
            filled = results.filled(row["slice"])
            records.append({"dataset": results.name, **row, "filled": filled})
            ours = [f"{row[column]:,.0f}" for column in counts]
            theirs = [f"{count:,}" for count in published.SLICES.get(row["slice"], ())]
            paper = " / ".join(theirs or [text.MISSING] * len(counts))
            rows.append([results.title, row["slice"], *ours, f"{filled:.0%}", paper])
    header = ["Data", "Slice", "Tasks", "Workers", "Ratings", "Held out", "Filled", "Paper"]
    printed = [(name, *sizes) for name, sizes in published.SLICES.items()]
    columns = ["slice", *(f"paper_{count}" for count in counts)]
    return Cells(header, rows, with_paper(records, printed, columns))


def table2(study: Sequence[RatingResults]) -> Cells:
    """Each cell gives a rank, a combination and its mean MAE. The paper's picks are its best five,
    and the (4,4,4) that it argues from logic. The CSV has every combination. † marks a run that
    stopped at the step cap."""

    def cell(results: RatingResults, entry: str) -> str:
        if entry not in (sweep := results.sweep).mean:
            return text.MISSING
        rank = f"{results.ranking.index(entry) + 1}.\xa0" if entry in results.ranking else ""
        return f"{rank}{sweep.marked(entry)}: {sweep.mean[entry]:.4f}"

    def at(ranking: list[str], index: int) -> str:
        return ranking[index] if -len(ranking) <= index < len(ranking) else ""

    theirs = {
        e: f"{rank}.\xa0{label(e)}: {mae:.4f}" for rank, (e, mae) in published.RANKING.items()
    }
    order = list(theirs)
    rows = [
        ["The paper's picks", theirs[entry], *(cell(results, entry) for results in study)]
        for entry in _PICKS
    ] + [
        [group, theirs[order[index]], *(cell(r, at(r.ranking, index)) for r in study)]
        for group, indices in {"Best": range(_ENDS), "Worst": range(-_ENDS, 0)}.items()
        for index in indices
    ]
    added = [next((e for e in r.sweep.combinations if not in_paper(e)), "") for r in study]
    if any(added):
        rows.append(["Best with an added combiner", text.MISSING, *map(cell, study, added)])
    for name in study[0].sweep.baselines:
        rows.append(["Baselines", text.MISSING, *(cell(results, name) for results in study)])
    header = ["Group", published.NAME, *(results.title for results in study)]
    ours = experiment1(study)
    printed = [(entry, rank, mae) for rank, (entry, mae) in published.RANKING.items()]
    data = with_paper(ours.data, printed, ["combination", "paper_rank", "paper_mae"])
    return Cells(header, rows, data, labels=1, note=_capped_but_hidden(study))


def table3(study: Sequence[RatingResults]) -> Cells:
    """The paper's five best combinations, in its order. Own best is the range over the five that
    rank best on that data set. Compare along a row, since the level of MAE belongs to the data.
    † marks a run that stopped at the step cap."""

    def cell(trial: SliceScores, entries: list[str]) -> str:
        if not set(entries) <= trial.mean.keys():
            return text.MISSING
        ends = dict.fromkeys(f"{end(trial.mean[e] for e in entries):.3f}" for end in (min, max))
        return " to ".join(ends) + CAPPED * any(trial.capped[entry] for entry in entries)

    controls = [name for name in ("pearson", "constant") if name in study[0].sweep.mean]
    rows = [
        [published.NAME, name, *(f"{value:.3f}" for value in mae), text.MISSING]
        + [f"{published.PEARSON[name]:.3f}" if c == "pearson" else text.MISSING for c in controls]
        for name, mae in published.TOP_FIVE.items()
    ]
    for results in study:
        groups = [[e] for e in published.BEST_FIVE] + [results.finalists] + [[c] for c in controls]
        rows += [[results.title, t.slice, *(cell(t, g) for g in groups)] for t in results.trials]
    header = ["Data", "Slice", *map(label, published.BEST_FIVE), "Own best", *map(label, controls)]
    printed = [(name, "pearson", None, mae) for name, mae in published.PEARSON.items()] + [
        (name, "triplet", entry, mae)
        for name, values in published.TOP_FIVE.items()
        for entry, mae in zip(published.BEST_FIVE, values, strict=True)
    ]
    columns = ["slice", "method", "combination", "paper_mae"]
    return Cells(header, rows, with_paper(experiment2(study).data, printed, columns))


def table4(study: Sequence[RatingResults]) -> Cells:
    """The similarity of two ratings under the paper's (1,3,1), then under each data set's own
    winner of experiment 1: the mean ± standard deviation over the repeats."""
    shown = [(r, e, r.pairs[r.pairs["combination"] == e]) for r in study for e in r.leaders]
    shown.sort(key=lambda column: column[1] != published.WINNER)
    theirs = {pair: f"{value:.6f}" for pair, value in published.ANSWERS.items()}
    columns = {f"{published.NAME} {label(published.WINNER)}": theirs}
    for results, entry, pairs in shown:
        if len(pairs):
            # Four digits, since the size of a similarity depends on the combination.
            spec = f".{3 - math.floor(math.log10(max(pairs['similarity'].max(), 1e-6)))}f"
            columns[f"{results.title} {_counted(entry, pairs['capped'].max())}"] = {
                (row["a"], row["b"]): text.spread(row["similarity"], row["similarity_sd"], spec)
                for row in pairs.to_dict("records")
            }
    rows = [
        [f"{a:g} and {b:g}", *(column.get((a, b), text.MISSING) for column in columns.values())]
        for a, b in sorted({pair for column in columns.values() for pair in column})
    ]
    data = pd.concat([pairs for *_, pairs in shown] or [study[0].pairs])
    printed = [(published.WINNER, *pair, value) for pair, value in published.ANSWERS.items()]
    data = with_paper(data, printed, ["combination", "a", "b", "paper_similarity"])
    return Cells(["Ratings", *columns], rows, data, labels=1, groups=0, note=_CAPS)


def experiment1(study: Sequence[RatingResults]) -> Cells:
    """The combinations of Table 2, and the baselines."""
    table = _scores([(results, results.sweep) for results in study])
    return replace(table, groups=1, note=table.note + _capped_but_hidden(study))


def experiment2(study: Sequence[RatingResults]) -> Cells:
    """The errors on each of the other slices. Rank is the combination's place in experiment 1."""
    return _scores([(results, trial) for results in study for trial in results.trials])


def thinned(study: Sequence[RatingResults]) -> Cells:
    """The errors on a new random sample of the slice in each repeat. Rank is from experiment 1."""
    return _scores([(results, each) for results in study for each in results.thinned])


def whole(study: Sequence[RatingResults]) -> Cells:
    """The errors after learning from shares of a whole data set. Rank is from experiment 1."""
    return _scores([(results, each) for results in study for each in results.whole], DEFAULT)


def _scores(blocks: list[tuple[RatingResults, SliceScores]], *other_entries: str) -> Cells:
    """Build a table of errors, with a row for each combination or method on each slice."""
    baselines = list(dict.fromkeys(name for _, scores in blocks for name in scores.baselines))
    records, rows = [], []
    for results, scores in blocks:
        ranks = {entry: rank for rank, entry in enumerate(results.ranking, 1)}
        ranked = sorted(scores.combinations, key=lambda e: (ranks.get(e, math.inf), e))
        only_in_csv = _middle(results) if scores is results.sweep else []
        for entry in [*ranked, *scores.baselines, *other_entries]:
            rank, digits = ranks.get(entry), entry if entry.isdigit() else None
            summary: Any = scores.summary.loc[entry]
            gaps, deltas = gaps_from(scores.mae, entry, baselines)
            record: dict[str, Any] = {"dataset": results.name, "slice": scores.slice, **scores.size}
            record |= {"rank": rank, "method": summary["method"], "combination": digits, **summary}
            records.append(record | gaps | {"entry": entry})
            if entry not in only_in_csv:
                method = str(rank or ""), _counted(entry, scores.capped[entry])
                mae = str(summary["repeats"]), text.spread(summary["mae"], summary["mae_sd"])
                rows.append([results.title, scores.title, *method, *mae, *deltas])
    header = ["Data", "Slice", "Rank", "Method", "n", "MAE", *(f"Δ {label(b)}" for b in baselines)]
    note = f" MAE is the mean ± standard deviation over n repeats.{GAP}{_CAPS}"
    if not blocks:
        return Cells(
            header, [], pd.DataFrame(columns=["dataset"]), note=" This run has no such experiment."
        )
    return Cells(header, rows, records, labels=4, groups=2, note=note)


def _middle(results: RatingResults) -> list[str]:
    """The combinations that Table 2 leaves out."""
    shown = {*results.ranking[:_ENDS], *results.ranking[-_ENDS:], *_PICKS}
    return sorted(set(results.sweep.combinations) - shown)


def _capped_but_hidden(study: Sequence[RatingResults]) -> str:
    note = ""
    for results in study:
        counts = results.sweep.capped
        if capped := [_counted(e, counts[e]) for e in _middle(results) if counts[e]]:
            note += f" Capped but not shown, on {results.title}: {text.listing(capped)}."
    return note


def ablation(study: Sequence[RatingResults]) -> Cells:
    """The errors of the kernel models, the paper's best combination and this data's. Each Δ is the
    row's error minus the kernel model's, in thousandths, ± its paired 95% interval's half-width."""
    records, rows = [], []
    for results in study:
        blocks = {s.slice: {"rmse": s.rmse, "mae": s.mae} for s in results.every_slice}
        blocks["Mean"] = {metric: results.pooled(metric) for metric in ("rmse", "mae")}
        for (name, metrics), entry in product(blocks.items(), [DEFAULT, *results.rivals]):
            record: dict[str, Any] = {"dataset": results.name, "slice": name, "method": entry}
            cells = [results.title, name, label(entry)]
            for metric, runs in metrics.items():
                gaps, excess = gaps_from(runs, entry, [DEFAULT], metric)
                record |= {metric: runs[entry].mean(), **gaps}
                cells += [f"{record[metric]:.4f}", *excess]
            records.append(record)
            rows.append(cells)
    header = ["Data", "Slice", "Method", "RMSE", "Δ RMSE", "MAE", "Δ MAE"]
    return Cells(header, rows, records, labels=3, groups=2)


def gaps_from(
    runs: pd.DataFrame, entry: str, rivals: Sequence[str], metric: str = "mae"
) -> tuple[dict[str, float], list[str]]:
    """Return the entry's error minus each rival's, as CSV columns and as text in thousandths."""
    columns: dict[str, float] = {}
    cells = []
    for rival in rivals:
        gap = paired_interval(runs[entry], runs.get(rival, math.nan))
        name = f"{metric}_minus_{rival}"
        columns |= {name: gap.mean, f"{name}_low": gap.low, f"{name}_high": gap.high}
        cell = text.spread(1000 * gap.mean, 1000 * (gap.high - gap.mean), "z.1f")
        cells.append(text.MISSING if rival == entry else cell)
    return columns, cells


def _counted(entry: str, capped: int) -> str:
    return label(entry) + (f"{CAPPED}{capped}" if capped else "")
