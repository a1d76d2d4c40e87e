"""The ordering study's figures. The docstring of each public function is its figure's caption."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from trisim.core.statistics import margin_of_mean
from trisim.studies.figures import COLOURS, GREY, INK, panels, shared_legend
from trisim.studies.ordering.results import OrderingResults, label

_THOUSANDS = StrMethodFormatter("{x:,.0f}")
_SETS = {"active": COLOURS[0], "inactive": "#a9cde3", "finished": "#dddddd"}  # in SFSelect's order
_LINES = {
    "random": (GREY, ":"),
    "sfselect": (COLOURS[0], "-"),
    "ml": (COLOURS[1], "-"),
    "ml_pca": (COLOURS[2], "-"),
    "switch": (COLOURS[5], "-"),
    "ucb1": (COLOURS[3], "--"),
    "thompson": (COLOURS[4], "--"),
    "text": (INK, "-"),
}


def figure5(study: Sequence[OrderingResults]) -> Figure:
    """Only the keywords that match a document are counted. Each bar includes its upper end."""
    study = [results for results in study if len(results.keywords)]
    figure, grid = _by_corpus(study, height=2.1)
    for axes, results in zip(grid, study, strict=True):
        keywords = results.keywords
        tenths = np.ceil(10 * keywords["positives"] / keywords["matches"]).clip(1).astype(int)
        counts = np.bincount(tenths - 1, minlength=10)
        bars = axes.bar(np.arange(10) / 10 + 0.05, counts, width=0.092, color=GREY)
        axes.bar_label(bars, size="small", padding=1)
        axes.set(xlabel="precision", ylabel="keywords", xlim=(0, 1), ymargin=0.12)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return figure


def figure7(study: Sequence[OrderingResults]) -> Figure:
    """The start of Figure 6. Every method but random order starts late, by the number of tasks
    that collecting the keywords is taken to cost."""
    return figure6(study, first=500)


def figure6(study: Sequence[OrderingResults], first: float = math.inf) -> Figure:
    """The mean recall over the repeats, in a band of its 95% interval. Every method but random
    order starts late, by the number of tasks that collecting the keywords is taken to cost."""
    figure, grid = _by_corpus(study, height=2.7)
    for axes, results in zip(grid, study, strict=True):
        cost = results.keyword_tasks if len(results.keywords) else 0
        end = min(first, results.documents + cost)
        tasks = np.unique(np.linspace(0, end, 1001).round())
        for method in results.ranks:
            late = 0 if method == "random" else cost
            runs = results.found(method, tasks - late) / results.positives
            mean, margin = runs.mean(axis=0), margin_of_mean(runs)
            colour, dashes = _LINES.get(method, (GREY, "-."))
            band = (mean - margin).clip(0), (mean + margin).clip(max=1)
            axes.fill_between(tasks, *band, color=colour, alpha=0.15, linewidth=0)
            # The switch method equals SFSelect until it switches, so draw it wider and underneath.
            width, layer = {"switch": (3, 1.9), "sfselect": (1.2, 2.1)}.get(method, (1.2, 2))
            axes.plot(tasks, mean, dashes, c=colour, lw=width, zorder=layer, label=label(method))
        axes.set(xlabel="tasks done", ylabel="recall", xlim=(0, end), ylim=(0, None))
        axes.xaxis.set_major_formatter(_THOUSANDS)
        axes.xaxis.set_major_locator(MaxNLocator(5 if end < 10_000 else 3, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid()
    shared_legend(figure, columns=4)
    return figure


def switch_sweep(study: Sequence[OrderingResults]) -> Figure:
    """Mean recall for each time of the switch, with 95% intervals. Each panel has its own scale."""
    study = [results for results in study if results.sweep]
    figure, grid = _by_corpus(study, height=2.2)
    for axes, results in zip(grid, study, strict=True):
        sweep = results.sweep
        methods = ["ml", *["switch"] * len(results.switches), "sfselect"]
        for place, (method, runs) in enumerate(zip(methods, sweep.values(), strict=True)):
            colour, _ = _LINES[method]
            axes.errorbar(place, runs.mean(), margin_of_mean(runs), fmt="o", color=colour)
        axes.set_xticks(range(len(sweep)), sweep)
        axes.set(xlabel="answers before the switch", ylabel="mean recall (%)", xmargin=0.1)
        axes.grid(axis="y")
    return figure


def evolution(study: Sequence[OrderingResults]) -> Figure:
    """The median repeat is shown. Left: SFSelect counts only the active keywords. A keyword that
    proves worse than another is inactive until the active ones have no document left (finished).
    Right: ML's weight for each keyword. Those that end highest are named, with their precision."""
    drawings = {"sfselect": _sets, "ml": _weights}
    shown = [(r, method) for r in study if len(r.evolution) for method in drawings]
    figure, grid = panels([f"{r.title}: {label(m)}" for r, m in shown], 2, height=2.2)
    for axes, (results, method) in zip(grid, shown, strict=True):
        axes.set_visible(method in results.ranks)
        if method in results.ranks:
            drawings[method](axes, results)
            axes.set(xscale="log", xlim=(1, results.documents), xlabel="answers")
            axes.xaxis.set_major_formatter(_THOUSANDS)
            axes.minorticks_off()
    return figure


def _sets(axes: Axes, results: OrderingResults) -> None:
    states = results.evolution.query("method == 'sfselect'")
    sizes = states.groupby(["answers", "value"]).size().unstack(fill_value=0)
    sizes = sizes.reindex(columns=range(len(_SETS)), fill_value=0)
    axes.stackplot(sizes.index, sizes.T, labels=_SETS, colors=list(_SETS.values()), step="post")
    axes.set(ylabel="features", ymargin=0)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.legend(loc="lower left", frameon=True, reverse=True)


def _weights(axes: Axes, results: OrderingResults) -> None:
    precision = results.keywords.groupby("keyword")["precision"].first()
    rows = results.evolution.query("method == 'ml'")
    weights = rows.pivot_table("value", "answers", "feature")[precision.index]
    axes.plot(weights.index, weights.to_numpy(), color="#cccccc", linewidth=0.4)
    highest = weights.iloc[-1].nlargest(5).index
    for keyword, colour in zip(highest, (*COLOURS[6:], INK), strict=False):
        axes.plot(weights[keyword], color=colour)
    # The lines are named here, because a line's own label is ignored if it starts with "_".
    names = [f"{keyword} ({precision[keyword]:.0%})" for keyword in highest]
    axes.legend(
        axes.lines[-len(names) :], names, loc="upper left", handlelength=1, labelspacing=0.2
    )
    axes.set_ylabel("weight")


def _by_corpus(study: Sequence[OrderingResults], height: float) -> tuple[Figure, list[Axes]]:
    return panels([results.title for results in study], 2 if len(study) == 4 else 3, height)
