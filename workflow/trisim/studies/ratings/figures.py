"""The rating study's figures. The docstring of each public function is its figure's caption."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colorizer import Colorizer, ColorizingArtist
from matplotlib.colors import CenteredNorm, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from trisim.core.statistics import Interval, paired_interval
from trisim.ratings.methods import DEFAULT
from trisim.similarity.combiners import COMBINERS, PAPER_COMBINERS
from trisim.similarity.formulas import combine
from trisim.studies.base import CAPPED
from trisim.studies.figures import COLOURS, GREY, INK, WIDTH, panels, shared_legend
from trisim.studies.ratings import published
from trisim.studies.ratings.results import PRODUCT, RatingResults, label

_LOOKS = {
    published.WINNER: (COLOURS[0], "o"),
    PRODUCT: (COLOURS[5], "s"),
    published.ARGUED_FROM_LOGIC: (COLOURS[3], "v"),
    "pearson": (COLOURS[4], "X"),
    "item_cosine": (COLOURS[6], "P"),
    "bipartite": (COLOURS[7], "^"),
    "constant": (GREY, "d"),
    DEFAULT: (INK, "o"),
    "kernel_cosine": (COLOURS[8], "<"),
    "kernel_identity": (COLOURS[9], ">"),
}
_LEAST_REACH = 0.005  # Colours span at least this share of the MAE, so that noise stays pale.
_ANSWER_REACH = 2  # the colours run from half a panel's mean to twice it


def combiners(study: Sequence[RatingResults]) -> Figure:
    """For two workers, y is the similarity of two tasks and z that of the answers given to them.
    Some combiners also depend on the mean similarity. It is 0.5 in the top row. The bottom row,
    on logarithmic axes, has 0.05, which is nearer to real data."""
    numbers, colours = _combiners_run(study), Colorizer("viridis", Normalize(0, 1))
    figure = Figure(figsize=(WIDTH * len(numbers) / 5, 3.4))
    grid = figure.subplots(2, len(numbers), sharey="row", subplot_kw={"box_aspect": 1})
    views = [(0.5, "linear", np.linspace(0, 1, 200)), (0.05, "log", np.geomspace(1e-3, 1, 200))]
    for row, (mean, scale, values) in zip(grid, views, strict=True):
        y, z = np.meshgrid(values, values)
        ticks = [values[0], mean, 1]
        for axes, number in zip(row, numbers, strict=True):
            combined = combine(COMBINERS[number], y, z, mean_y=mean, mean_z=mean, mean=mean)
            axes.pcolormesh(y, z, combined, colorizer=colours, rasterized=True)
            axes.set(xscale=scale, yscale=scale, xticks=ticks, yticks=ticks, xlabel="y")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.minorticks_off()
        row[0].set_ylabel(f"z, with means {mean}")
    for axes, number in zip(grid[0], numbers, strict=True):
        meaning = textwrap.fill(COMBINERS[number].meaning, 17, max_lines=3, placeholder="…")
        axes.set_title(f"Combiner {number}\n{meaning}", loc="center", size="small")
    figure.colorbar(ColorizingArtist(colours), ax=grid, shrink=0.8, label="combined value")
    return figure


def combinations(study: Sequence[RatingResults]) -> Figure:
    """Each cell is one combination, and blue is better. Digits rank the best five, and grey cells
    were not run. † marks a run that stopped at the step cap. The colours span at least 0.5% of the
    MAE either way."""
    numbers = _combiners_run(study)
    figure = Figure(figsize=(WIDTH * len(numbers) / 5, 1.85 * len(study) * len(numbers) / 5))
    for row, results in zip(figure.subfigures(len(study), squeeze=False).flat, study, strict=True):
        sweep = results.sweep
        reference = "constant" if "constant" in sweep.mean else results.winner
        gaps = {e: 1000 * (sweep.mean[e] - sweep.mean[reference]) for e in sweep.combinations}
        # A few far-off combinations would otherwise wash out the colour of all the others.
        usual = float(np.quantile(np.abs(list(gaps.values())), 0.95))
        reach = max(usual, 1000 * _LEAST_REACH * sweep.mean[reference]) or 1
        colours = Colorizer(colormaps["RdBu_r"].with_extremes(bad="#bbb"), CenteredNorm(0, reach))
        maps = row.subplots(1, len(numbers), sharey=True)
        for axes, worker in zip(maps, numbers, strict=True):
            grid = [[gaps.get(f"{worker}{t}{a}", np.nan) for a in numbers] for t in numbers]
            _heat_map(axes, np.array(grid), colours, numbers, numbers)
            axes.set_title(f"worker combiner {worker}", loc="center", pad=3, size="small")
            axes.set_xlabel("answer combiner", labelpad=1, size="small")
        for rank, entry in enumerate(results.ranking, 1):
            mark = (str(rank) if rank <= 5 else "") + CAPPED * bool(sweep.capped[entry])
            if mark:
                worker, task, answer = (numbers.index(int(digit)) for digit in entry)
                _label_cell(maps[worker], answer, task, mark, colours, gaps[entry])
        maps[0].set_ylabel("task combiner", size="small")
        row.suptitle(f"{results.title}, slice {sweep.slice}", x=0.005, ha="left", weight="bold")
        bar = row.colorbar(
            ColorizingArtist(colours), ax=maps, shrink=0.85, aspect=14, pad=0.015, extend="both"
        )
        bar.set_label(f"Δ MAE (thousandths) from\n{label(reference).lower()}", size="small")
    return figure


def slices(study: Sequence[RatingResults]) -> Figure:
    """Below zero, a method's MAE is lower than Pearson's on the same splits. (1,3,1) is the paper's
    best combination, and hollow circles show its result on the paper's own data. Each data set's
    best combination is flattered on the slice where it was chosen. † marks a run that stopped at
    the step cap."""
    figure, grid = panels([results.title for results in study], 1, height=2.15)
    for axes, results in zip(grid, study, strict=True):
        every = results.every_slice
        reference, *others = results.sweep.baselines or [results.winner]
        entries = [entry for entry in (*results.leaders, *others) if entry != reference]
        errors = {f"{s.slice} ({results.filled(s.slice):.0%} filled)": s.mae for s in every}
        _gaps_by_slice(axes, errors, entries, reference, results)
        theirs = {
            place - 0.38: published.TOP_FIVE[s.slice][0] - published.PEARSON[s.slice]
            for place, s in enumerate(every)
            if reference == "pearson" and s.slice in published.PEARSON
        }
        if theirs:
            hollow: Any = _look(published.WINNER) | {"mfc": "white", "mew": 0.8, "ls": "none"}
            name = f"{_named(published.WINNER)} in the paper"
            axes.plot([*theirs], [*theirs.values()], label=name, **hollow)
        axes.set_ylabel(textwrap.fill(f"Error minus {label(reference)}'s", 22))
    shared_legend(figure, columns=3)
    return figure


def kernels(study: Sequence[RatingResults]) -> Figure:
    """Differences in RMSE on the same splits. Above zero, the full kernel model is better.
    † marks a run that stopped at the step cap."""
    figure, grid = panels([results.title for results in study], 1, height=2.15)
    for axes, results in zip(grid, study, strict=True):
        errors = {s.slice: s.rmse for s in results.every_slice} | {"Mean": results.pooled("rmse")}
        _gaps_by_slice(axes, errors, results.rivals, DEFAULT, results)
        axes.set_ylabel("RMSE minus the\nkernel model's")
    shared_legend(figure, columns=3)
    return figure


def _gaps_by_slice(
    axes: Axes, errors: dict[str, Any], entries: list[str], reference: str, results: RatingResults
) -> None:
    """Draw each entry's error minus the reference's, from a table of repeats for each slice."""
    places = np.arange(len(errors))
    for entry, offset in zip(entries, np.linspace(-0.4, 0.4, len(entries) + 2)[1:-1], strict=True):
        gaps = [paired_interval(runs[entry], runs[reference]) for runs in errors.values()]
        own = entry == results.winner != published.WINNER
        name = _named(entry) + f", best on {results.title}" * own
        _error_bars(axes, places + offset, gaps, entry, ls="none", label=name)
        for place, gap, scores in zip(places, gaps, results.every_slice, strict=False):
            if scores.capped[entry]:
                axes.text(place + offset, gap.mean, f" {CAPPED}", va="bottom")
    for place in places[1::2]:
        axes.axvspan(place - 0.5, place + 0.5, color="#f4f4f4", linewidth=0, zorder=0)
    axes.axhline(0, color=INK, linewidth=0.7, zorder=1)
    axes.set(xticks=places, xticklabels=list(errors), xlim=(-0.5, len(errors) - 0.5))
    axes.tick_params(axis="x", length=0)
    axes.grid(axis="y")
    axes.figure.supxlabel("Slice. Lower is better; bars are paired 95% intervals.", size="small")


def answers(study: Sequence[RatingResults]) -> Figure:
    """How alike each two ratings are found to be. The method is never told their order."""
    shown = {f"{published.NAME}: {label(published.WINNER)}": pd.Series(published.ANSWERS)}
    for results in study:
        pairs = results.pairs[results.pairs["combination"] == results.leaders[0]]
        title = f"{results.title}: {results.sweep.marked(results.leaders[0])}"
        if pairs["similarity"].sum() > 0:
            shown[title] = pairs.set_index(["a", "b"])["similarity"]
    figure, maps = panels(list(shown), 3, height=2.4, width=WIDTH * min(3, len(shown)) / 3)
    colours = Colorizer("PuOr", LogNorm(1 / _ANSWER_REACH, _ANSWER_REACH, clip=True))
    for axes, similarity in zip(maps, shown.values(), strict=True):
        grid = similarity.unstack(0)
        values = grid.to_numpy()
        ratios = values / similarity.mean()
        across, down = ([f"{level:g}" for level in side] for side in (grid.columns, grid.index))
        _heat_map(axes, ratios, colours, across, down)
        for row, column in np.argwhere(~np.isnan(values)) if len(grid) <= 5 else ():
            words = f"{values[row, column]:#.3g}"
            _label_cell(axes, column, row, words, colours, ratios[row, column])
        axes.set(xlabel="rating", ylabel="rating")
    bar = figure.colorbar(ColorizingArtist(colours), ax=maps, shrink=0.8, format="{x:g}")
    bar.set_ticks([1 / _ANSWER_REACH, 1, _ANSWER_REACH])
    bar.minorticks_off()
    bar.set_label("times the panel's mean", size="small")
    return figure


def convergence(study: Sequence[RatingResults]) -> Figure:
    """Left: each repeat's residual; the solver stops when it falls below the tolerance. Right:
    mean MAE, in which a repeat that has stopped keeps its last value. † marks a run that stopped at
    the step cap."""
    titles = [title for r in study for title in (f"{r.title}, slice {r.sweep.slice}", "")]
    figure, grid = panels(titles, 2, height=2.2)
    for left, right, results in zip(grid[::2], grid[1::2], study, strict=True):
        right.sharex(left)
        sweep = results.sweep
        for place, (entry, steps) in enumerate(results.steps.groupby("combination")):
            style: Any = {"color": _look(entry)["color"], "zorder": 3 - place / 10}
            residual = steps.pivot(index="step", columns="repeat", values="residual")
            left.plot(residual.where(residual > 0), linewidth=0.7, alpha=0.8, **style)
            mae = steps.pivot(index="step", columns="repeat", values="mae").ffill().mean(axis=1)
            name = sweep.marked(entry) + " winner" * (entry == results.winner)
            right.plot(mae, "o-", markevery=[-1], markersize=3, linewidth=1, label=name, **style)
        if "constant" in sweep.mean:
            name = textwrap.fill(label("constant"), 12)
            right.axhline(sweep.mean["constant"], color=GREY, ls="--", lw=1, zorder=4, label=name)
        right.legend(loc="center left", bbox_to_anchor=(1, 0.5), handlelength=1.5)
        right.set(ylabel="held-out MAE")
        left.set(xscale="log", yscale="log", ylabel="residual")
        left.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        left.xaxis.set_major_formatter("{x:g}")
        left.yaxis.set_major_formatter("{x:.0e}")
        for axes in (left, right):
            axes.set_xlabel("step")
            axes.minorticks_off()
            axes.grid()
    return figure


def sizes(study: Sequence[RatingResults]) -> Figure:
    """Each method's error against the number of training ratings. On the right, bars are paired 95%
    intervals, and below zero the similarity beats giving every pair of workers the same weight."""
    study = [results for results in study if results.whole]
    views = "every method", "the similarities, close up"
    figure, grid = panels([f"{r.title}: {view}" for r in study for view in views], 2, height=2.3)
    for results, level, close in zip(study, grid[::2], grid[1::2], strict=True):
        runs, counts = results.whole, [scores.size["ratings"] for scores in results.whole]
        for entry in runs[0].mean:
            level.plot(counts, [r.mean[entry] for r in runs], **_look(entry), label=_named(entry))
            if "constant" in runs[0].mean and (entry.isdigit() or entry == "bipartite"):
                gaps = [scores.difference(entry, "constant") for scores in runs]
                _error_bars(close, counts, gaps, entry)
        close.axhline(0, color=INK, linewidth=0.7, zorder=1)
        for axes, quantity in (level, "MAE"), (close, "Δ MAE from constant"):
            axes.set(xscale="log", xlabel="Training ratings", ylabel=quantity)
            axes.set_xticks(counts, [f"{size:,}" for size in counts])
            axes.minorticks_off()
            axes.grid(axis="y")
    shared_legend(figure, columns=4)
    return figure


def _error_bars(axes: Axes, places: Any, gaps: list[Interval], entry: str, **style: Any) -> None:
    means, margins = [gap.mean for gap in gaps], [gap.high - gap.mean for gap in gaps]
    axes.errorbar(places, means, margins, elinewidth=1, **_look(entry), **style)


def _look(entry: str) -> dict[str, Any]:
    """Return the colour and marker that a method has in every figure."""
    return dict(zip(("color", "marker"), _LOOKS.get(entry, (COLOURS[1], "p")), strict=True))


def _named(entry: str) -> str:
    """Return a method's name for a legend, with "Triplet" before a combination's digits."""
    return "Triplet " * entry.isdigit() + label(entry)


def _combiners_run(study: Sequence[RatingResults]) -> list[int]:
    """List the paper's combiners, and any others that experiment 1 ran."""
    digits = {int(digit) for results in study for digit in "".join(results.sweep.combinations)}
    return sorted(digits.union(PAPER_COMBINERS))


def _heat_map(axes: Axes, grid: Any, colours: Colorizer, across: Any, down: Any) -> None:
    edges = [np.arange(count + 1) - 0.5 for count in grid.shape[::-1]]
    axes.pcolormesh(*edges, grid, colorizer=colours, edgecolors="white", linewidth=0.4)
    for axis, names in ((axes.xaxis, across), (axes.yaxis, down)):
        stride = 1 + len(names) // 12
        axis.set_ticks(range(0, len(names), stride), [str(name) for name in names[::stride]])
    axes.set(aspect="equal", ylim=(len(down) - 0.5, -0.5))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _label_cell(axes: Axes, x: int, y: int, words: str, colours: Colorizer, value: float) -> None:
    """Write `words` in the cell of `value`, in black or white, whichever stands out."""
    brightness = np.dot(colours.to_rgba(np.array(value))[:3], (0.299, 0.587, 0.114))
    colour = INK if brightness > 0.55 else "white"
    size = "small" if len(words) <= 5 else "x-small"
    axes.text(x, y, words, ha="center", va="center_baseline", color=colour, size=size)
