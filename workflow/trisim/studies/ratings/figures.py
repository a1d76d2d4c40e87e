"""The rating study's figures."""

import textwrap
from collections.abc import Sequence
from typing import Any, cast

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
from trisim.studies.ratings import published
from trisim.studies.ratings.results import PRODUCT, RatingResults, label
from trisim.studies.report.drawing import (
    COLOURS,
    GREY,
    INK,
    WIDTH,
    heat_map,
    label_cell,
    panels,
    power_of_ten,
    shared_legend,
)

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
_LEAST_REACH = 0.005  # of the MAE: a narrower colour scale would paint noise in full colour
_ANSWER_REACH = 2  # the colours run from half a panel's mean to twice it


def look(entry: str) -> dict[str, Any]:
    """A method's colour and marker, in every figure. Other combinations share one."""
    return dict(zip(("color", "marker"), _LOOKS.get(entry, (COLOURS[1], "p")), strict=True))


def combiner_surfaces(study: Sequence[RatingResults]) -> Figure:
    """Each combiner: in 3D when the matrices' means are 0.5, and from above when they are small."""
    even, small = 0.5, 0.05
    numbers = _combiners_run(study)
    figure = Figure(figsize=(WIDTH * max(1, len(numbers) / 5.5), 3.4))
    figure.set_layout_engine("none")  # automatic layout misjudges 3D axes
    colours = Colorizer("viridis", Normalize(0, 1))
    margins: Any = {"left": 0.085, "right": 0.9, "bottom": 0.1, "top": 0.84}
    layout = figure.add_gridspec(2, len(numbers), wspace=0.22, hspace=0.2, **margins)
    for column, number in enumerate(numbers):
        relief = cast(Any, figure.add_subplot(layout[0, column], projection="3d"))
        surface = _combiner_grid(number, np.linspace(0, 1, 81), even)
        relief.plot_surface(
            *surface, cmap=colours.cmap, vmin=0, vmax=1, rcount=41, ccount=41,
            linewidth=0, antialiased=False, rasterized=True,
        )  # fmt: skip
        relief.view_init(elev=32, azim=-120)
        relief.set_box_aspect(None, zoom=1.08)
        relief.set(xlim=(0, 1), ylim=(0, 1), zlim=(0, 1), xticks=[1], yticks=[0, 1], zticks=[1])
        relief.set_xlabel("y", labelpad=-14, style="italic")
        relief.set_ylabel("z", labelpad=-14, style="italic")
        relief.tick_params(pad=-4)
        meaning = textwrap.wrap(COMBINERS[number].meaning, 17, max_lines=3, placeholder="…")
        lines = [f"Combiner {number}", *meaning, "", "", ""][:4]
        relief.set_title("\n".join(lines), loc="center", size="small")

        plan = figure.add_subplot(layout[1, column], xscale="log", yscale="log", box_aspect=1)
        surface = _combiner_grid(number, np.geomspace(1e-3, 1, 200), small)
        plan.pcolormesh(*surface, colorizer=colours, rasterized=True)
        plan.yaxis.set_ticks([0.001, small, 1], [".001", str(small)[1:], "1"])
        plan.xaxis.set_ticks([small, 1], [str(small)[1:], "1"])  # no room for a third
        plan.minorticks_off()
        plan.tick_params(labelleft=not column)
        plan.set_xlabel("y", labelpad=0, style="italic")
        if not column:
            plan.set_ylabel("z", labelpad=-2, style="italic")
    for height, mean in ((0.67, even), (0.26, small)):
        figure.text(0, height, f"means {mean}", rotation=90, va="center", weight="bold")
    bar = figure.add_axes((0.925, 0.1, 0.013, 0.72))
    figure.colorbar(ColorizingArtist(colours), bar, label="combined value")
    return figure


def combinations_at_a_glance(study: Sequence[RatingResults]) -> Figure:
    """Every combination's MAE: a panel for each worker combiner, a row for each data set."""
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
            heat_map(axes, np.array(grid), colours, numbers, numbers)
            axes.set_title(f"worker combiner {worker}", loc="center", pad=3, size="small")
            axes.set_xlabel("answer combiner", labelpad=1, size="small")
        for rank, entry in enumerate(results.ranking, 1):
            mark = (str(rank) if rank <= 5 else "") + CAPPED * bool(sweep.capped[entry])
            if mark:
                worker, task, answer = (numbers.index(int(digit)) for digit in entry)
                label_cell(maps[worker], answer, task, mark, colours, gaps[entry])
        maps[0].set_ylabel("task combiner", size="small")
        row.suptitle(f"{results.title}, slice {sweep.slice}", x=0.005, ha="left", weight="bold")
        bar = row.colorbar(
            ColorizingArtist(colours), ax=maps, shrink=0.85, aspect=14, pad=0.015, extend="both"
        )
        bar.set_label(f"Δ MAE (thousandths) from\n{label(reference).lower()}", size="small")
        bar.outline.set_linewidth(0.4)
    return figure


def methods_by_slice(study: Sequence[RatingResults]) -> Figure:
    """Each method's paired difference from the first baseline, beside the paper's own."""
    figure, grid = panels([results.title for results in study], 1, height=2.15)
    for axes, results in zip(grid, study, strict=True):
        slices = results.every_slice
        reference, *others = results.sweep.baselines or [results.winner]
        names = [entry for entry in (*results.leaders, *others) if entry != reference]
        offsets = np.linspace(-0.4, 0.4, len(names) + 3)[1:-1]
        theirs = {
            place + offsets[0]: published.TOP_FIVE[s.slice][0] - published.PEARSON[s.slice]
            for place, s in enumerate(slices)
            if reference == "pearson" and s.slice in published.PEARSON
        }
        if theirs:
            hollow: Any = look(published.WINNER) | {"mfc": "white", "mew": 0.8, "ls": "none"}
            name = f"{_named(published.WINNER)} in the paper"
            axes.plot([*theirs], [*theirs.values()], label=name, **hollow)
        for offset, entry in zip(offsets[1:], names, strict=True):
            gaps = [scores.difference(entry, reference) for scores in slices]
            _intervals(axes, gaps, offset, entry, results)
            for place, gap in enumerate(gaps):
                if slices[place].capped[entry]:
                    point = place + offset, gap.mean
                    axes.annotate(CAPPED, point, (2, 2), textcoords="offset points")
        ticks = [f"{s.slice} ({results.filled(s.slice):.0%} filled)" for s in slices]
        _slice_axes(axes, ticks, f"Error minus {label(reference)}'s")
    return _with_slice_legend(figure)


def kernel_ablation(study: Sequence[RatingResults]) -> Figure:
    """How far each method's RMSE is above that of the kernel model, slice by slice."""
    figure, grid = panels([results.title for results in study], 1, height=2.15)
    for axes, results in zip(grid, study, strict=True):
        columns = {s.slice: s.rmse for s in results.every_slice} | {"Mean": results.pooled("rmse")}
        for place, entry in enumerate(results.rivals):
            gaps = [paired_interval(rmse[entry], rmse[DEFAULT]) for rmse in columns.values()]
            _intervals(axes, gaps, 0.17 * (place - (len(results.rivals) - 1) / 2), entry, results)
        _slice_axes(axes, list(columns), "RMSE minus the kernel model's")
    return _with_slice_legend(figure)


def answer_similarity(study: Sequence[RatingResults]) -> Figure:
    """The similarity of each pair of ratings, the paper's first, all on one relative scale."""
    shown = {f"{published.NAME}: {label(published.WINNER)}": pd.Series(published.ANSWERS)}
    for results in study:
        pairs = results.answers[results.answers["combination"] == results.leaders[0]]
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
        heat_map(axes, ratios, colours, across, down)
        for row, column in np.argwhere(~np.isnan(values)) if len(grid) <= 5 else ():
            words = f"{values[row, column]:#.3g}"
            label_cell(axes, column, row, words, colours, ratios[row, column])
        axes.set(xlabel="rating", ylabel="rating")
    bar = figure.colorbar(ColorizingArtist(colours), ax=maps, shrink=0.8, format="{x:g}")
    bar.set_ticks([1 / _ANSWER_REACH, 1, _ANSWER_REACH])
    bar.minorticks_off()
    bar.set_label("times the panel's mean", size="small")
    return figure


def convergence(study: Sequence[RatingResults]) -> Figure:
    """The solver's residual, and the held-out MAE, after each step."""
    titles = [title for r in study for title in (f"{r.title}, slice {r.sweep.slice}", "")]
    figure, grid = panels(titles, 2, height=2.2)
    for left, right, results in zip(grid[::2], grid[1::2], study, strict=True):
        right.sharex(left)
        sweep = results.sweep
        for place, entry in enumerate(_worth_tracing(results)):
            steps = results.steps[results.steps["combination"] == entry]
            style: Any = {"color": look(entry)["color"], "zorder": 3 - place / 10}
            residual = steps.pivot(index="step", columns="repeat", values="residual")
            left.plot(residual.where(residual > 0), linewidth=0.7, alpha=0.8, **style)
            # A repeat that has converged keeps its last MAE while the others run on.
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
        left.yaxis.set_major_formatter(lambda value, _: power_of_ten(value))
        for axes in (left, right):
            axes.set_xlabel("step")
            axes.minorticks_off()
            axes.grid()
    return figure


def error_against_size(study: Sequence[RatingResults]) -> Figure:
    """Each method's MAE, and beside it what each similarity adds to the paper's predictor."""
    study = [results for results in study if results.whole]
    views = "every method", "the similarities, close up"
    figure, grid = panels([f"{r.title}: {view}" for r in study for view in views], 2, height=2.3)
    for results, level, close in zip(study, grid[::2], grid[1::2], strict=True):
        runs, sizes = results.whole, [scores.size["ratings"] for scores in results.whole]
        for entry in runs[0].entries:
            level.plot(sizes, [r.mean[entry] for r in runs], **look(entry), label=_named(entry))
            if "constant" in runs[0].mean and (entry.isdigit() or entry == "bipartite"):
                gaps = [scores.difference(entry, "constant") for scores in runs]
                margins = [gap.high - gap.mean for gap in gaps]
                close.errorbar(sizes, [g.mean for g in gaps], margins, elinewidth=1, **look(entry))
        close.axhline(0, color=INK, linewidth=0.7, zorder=1)
        for axes, quantity in (level, "MAE"), (close, "Δ MAE from constant"):
            axes.set(xscale="log", xlabel="Training ratings", ylabel=quantity)
            axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
            axes.minorticks_off()
            axes.grid(axis="y")
    shared_legend(figure, columns=4)
    return figure


def _intervals(
    axes: Axes, gaps: list[Interval], offset: float, entry: str, results: RatingResults
) -> None:
    """One method's mean and interval on each slice."""
    means, margins = [gap.mean for gap in gaps], [gap.high - gap.mean for gap in gaps]
    own = entry == results.winner != published.WINNER
    name = _named(entry) + f", best on {results.title}" * own
    style: Any = look(entry) | {"ls": "none", "elinewidth": 1, "label": name}
    axes.errorbar(np.arange(len(gaps)) + offset, means, margins, **style)


def _named(entry: str) -> str:
    """For a legend, where a combination's digits alone would not say what the method is."""
    return "Triplet " * entry.isdigit() + label(entry)


def _slice_axes(axes: Axes, ticks: list[str], quantity: str) -> None:
    for place in range(1, len(ticks), 2):
        axes.axvspan(place - 0.5, place + 0.5, color="#f4f4f4", linewidth=0, zorder=0)
    axes.axhline(0, color=INK, linewidth=0.7, zorder=1)
    axes.set_xticks(range(len(ticks)), ticks)
    axes.set(xlim=(-0.5, len(ticks) - 0.5), ylabel=textwrap.fill(quantity, 22))
    axes.tick_params(axis="x", length=0)
    axes.grid(axis="y")


def _with_slice_legend(figure: Figure) -> Figure:
    figure.supxlabel("Slice. Lower is better; bars are paired 95% intervals.", size="small")
    shared_legend(figure, columns=3)
    return figure


def _worth_tracing(results: RatingResults) -> list[str]:
    chosen = [published.WINNER, PRODUCT, published.ARGUED_FROM_LOGIC, results.winner]
    traced = set(results.steps["combination"])
    return [entry for entry in dict.fromkeys(chosen) if entry in traced]


def _combiners_run(study: Sequence[RatingResults]) -> list[int]:
    """The paper's combiners, and any others that the configuration names."""
    digits = {int(digit) for results in study for digit in "".join(results.sweep.combinations)}
    return sorted(digits.union(PAPER_COMBINERS))


def _combiner_grid(number: int, values: np.ndarray, mean: float) -> list[np.ndarray]:
    y, z = np.meshgrid(values, values)
    return [y, z, combine(COMBINERS[number], y, z, mean_y=mean, mean_z=mean, mean=mean)]
