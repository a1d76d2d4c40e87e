"""Paper 1's Tables 1-4, with our results beside the paper's, and tables of our own."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import pandas as pd

from trisim.core.statistics import paired_interval
from trisim.ratings.methods import DEFAULT
from trisim.report import text
from trisim.studies.base import CAPPED, Cells
from trisim.studies.ratings import published
from trisim.studies.ratings.results import RatingResults, SliceScores, in_paper, label
from trisim.studies.report.table_formats import with_paper

_ENDS = 5  # the paper prints the best five and the worst five


def slice_sizes(study: Sequence[RatingResults]) -> Cells:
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
    return Cells(header, rows, with_paper(pd.DataFrame(records), printed, columns))


def combination_ranking(study: Sequence[RatingResults]) -> Cells:
    argued = [*published.BEST_FIVE, published.ARGUED_FROM_LOGIC]
    hidden, note = set(), ""
    for results in study:
        sweep, ranking = results.sweep, results.ranking
        middle = sorted(set(sweep.combinations) - {*ranking[:_ENDS], *ranking[-_ENDS:], *argued})
        hidden |= {(results.name, entry) for entry in middle}
        if capped := [_counted(label(e), sweep.capped[e]) for e in middle if sweep.capped[e]]:
            note += f" Capped but not shown, on {results.title}: {text.listing(capped)}."
    return replace(_scores([(r, r.sweep) for r in study], 1, hidden), note=note)


def methods_by_slice(study: Sequence[RatingResults]) -> Cells:
    return _scores([(results, trial) for results in study for trial in results.trials], groups=2)


def answer_similarity(study: Sequence[RatingResults]) -> Cells:
    shown = [(r, entry) for r in study for entry in r.leaders]
    shown.sort(key=lambda column: column[1] != published.WINNER)
    columns = {
        f"{published.NAME} {label(published.WINNER)}": {
            pair: f"{value:.6f}" for pair, value in published.ANSWERS.items()
        }
    }
    for results, entry in shown:
        pairs = results.answers[results.answers["combination"] == entry]
        if len(pairs):
            # Four digits, since the size of a similarity depends on the combination.
            spec = f".{3 - math.floor(math.log10(max(pairs['similarity'].max(), 1e-6)))}f"
            columns[f"{results.title} {_counted(label(entry), pairs['capped'].max())}"] = {
                (row["a"], row["b"]): text.spread(row["similarity"], row["similarity_sd"], spec)
                for row in pairs.to_dict("records")
            }
    rows = [
        [f"{a:g} and {b:g}", *(column.get((a, b), text.MISSING) for column in columns.values())]
        for a, b in sorted({pair for column in columns.values() for pair in column})
    ]
    data = pd.concat(
        [r.answers[r.answers["combination"] == e] for r, e in shown] or [study[0].answers]
    )
    printed = [(published.WINNER, *pair, value) for pair, value in published.ANSWERS.items()]
    data = with_paper(data, printed, ["combination", "a", "b", "paper_similarity"])
    return Cells(["Ratings", *columns], rows, data, labels=1, groups=0)


def kernel_ablation(study: Sequence[RatingResults]) -> Cells:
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
    return Cells(header, rows, pd.DataFrame(records), labels=3, groups=2)


def on_thinned_slices(study: Sequence[RatingResults]) -> Cells:
    blocks = [(r, s, f"{s.slice}, {s.size['filled']:.0%} filled") for r in study for s in r.thinned]
    return _errors(blocks, "Slice", ["pearson", "bipartite", "constant"])


def on_whole_data(study: Sequence[RatingResults]) -> Cells:
    blocks = [(r, s, f"{s.size['ratings']:,} ratings") for r in study for s in r.whole]
    return _errors(blocks, "Trained on", ["constant"])


def _errors(
    blocks: Sequence[tuple[RatingResults, SliceScores, str]], heading: str, rivals: list[str]
) -> Cells:
    records, rows = [], []
    for results, scores, name in blocks:
        for entry in scores.entries:
            summary: Any = scores.summary.loc[entry]
            gaps, cells = gaps_from(scores.mae, entry, rivals)
            labels = {"dataset": results.name, "slice": scores.slice, **scores.size, "entry": entry}
            records.append(labels | dict(summary) | gaps)
            errors = (text.number(summary[metric]) for metric in ("mae", "rmse"))
            rows.append([results.title, name, scores.marked(entry), *errors, *cells])
    header = ["Data", heading, "Method", "MAE", "RMSE", *(f"Δ {label(r)}" for r in rivals)]
    data = pd.DataFrame(records, columns=None if records else ["dataset"])
    note = "" if rows else " This run has no such experiment."
    return Cells(header, rows, data, labels=3, groups=2, note=note)


def ranking_beside_paper(study: Sequence[RatingResults]) -> Cells:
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
        for entry in (*published.BEST_FIVE, published.ARGUED_FROM_LOGIC)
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
    ours = combination_ranking(study)
    printed = [(entry, rank, mae) for rank, (entry, mae) in published.RANKING.items()]
    data = with_paper(ours.data, printed, ["combination", "paper_rank", "paper_mae"])
    return Cells(header, rows, data, labels=1, note=ours.note)


def slices_beside_paper(study: Sequence[RatingResults]) -> Cells:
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
    return Cells(header, rows, with_paper(methods_by_slice(study).data, printed, columns))


def _scores(
    slices: Sequence[tuple[RatingResults, SliceScores]],
    groups: int,
    hidden: Collection[tuple[str, str]] = (),
) -> Cells:
    """Each slice's combinations and baselines. Only the CSV has the `hidden` (data set, entry)."""
    baselines = list(dict.fromkeys(name for _, scores in slices for name in scores.baselines))
    records, rows = [], []
    for results, scores in slices:
        ranks = {entry: rank for rank, entry in enumerate(results.ranking, 1)}
        ranked = sorted(scores.combinations, key=lambda e: (ranks.get(e, math.inf), e))
        for entry in ranked + scores.baselines:
            rank, digits = ranks.get(entry), entry if entry.isdigit() else None
            summary: Any = scores.summary.loc[entry]
            gaps, deltas = gaps_from(scores.mae, entry, baselines)
            record: dict[str, Any] = {"dataset": results.name, "slice": scores.slice, "rank": rank}
            record |= {"method": summary["method"], "combination": digits, **summary}
            records.append(record | gaps)
            if (results.name, entry) not in hidden:
                method = str(rank or ""), _counted(label(entry), scores.capped[entry])
                mae = str(summary["repeats"]), text.spread(summary["mae"], summary["mae_sd"])
                rows.append([results.title, scores.slice, *method, *mae, *deltas])
    header = ["Data", "Slice", "Rank", "Method", "n", "MAE", *(f"Δ {label(b)}" for b in baselines)]
    return Cells(header, rows, pd.DataFrame(records), labels=4, groups=groups)


def gaps_from(
    runs: pd.DataFrame, entry: str, rivals: Sequence[str], metric: str = "mae"
) -> tuple[dict[str, float], list[str]]:
    """The entry's error minus each rival's: as columns for the CSV, and as cells in thousandths."""
    columns: dict[str, float] = {}
    cells = []
    for rival in rivals:
        gap = paired_interval(runs[entry], runs.get(rival, math.nan))
        name = f"{metric}_minus_{rival}"
        columns |= {name: gap.mean, f"{name}_low": gap.low, f"{name}_high": gap.high}
        cell = text.spread(1000 * gap.mean, 1000 * (gap.high - gap.mean), "z.1f")
        cells.append(text.MISSING if rival == entry else cell)
    return columns, cells


def _counted(name: str, capped: int) -> str:
    return f"{name}{CAPPED}{capped}" if capped else name
