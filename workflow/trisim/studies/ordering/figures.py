"""The ordering study's figures."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from trisim.ordering.methods import METHODS
from trisim.report.figures import COLOURS, INK, WIDTH, house_style, save_figure
from trisim.studies.ordering.results import Results, read_study

_GREY = "#999999"
_THOUSANDS = StrMethodFormatter("{x:,.0f}")
_SETS = {"active": COLOURS[0], "inactive": COLOURS[4], "finished": "#cccccc"}  # in SFSelect's order
# The paper's methods are solid, and its future work is dashed.
_LINES = {
    "random": (_GREY, ":"),
    "sfselect": (COLOURS[0], "-"),
    "ml": (COLOURS[1], "-"),
    "ml_pca": (COLOURS[2], "-"),
    "switch": (COLOURS[5], "--"),
    "ucb1": (COLOURS[3], "--"),
    "thompson": (COLOURS[4], "--"),
    "text": (INK, "-"),
}


def write_figures(
    folder: Path, titles: dict[str, str], keyword_tasks: int, out: Path, dpi: int, font_size: float
) -> None:
    study = read_study(folder, titles)
    with_keywords = [results for results in study if len(results.keywords)]
    with house_style(font_size, dpi):
        save_figure(keyword_precision(with_keywords), out / "figure5")
        save_figure(recall_curves(study, keyword_tasks), out / "figure6")
        save_figure(recall_curves(study, keyword_tasks, first=500), out / "figure7")
        save_figure(evolution([r for r in study if len(r.evolution)]), out / "evolution")


def keyword_precision(study: Sequence[Results]) -> Figure:
    figure, panels = _panels(study, height=2.1)
    for axes, results in zip(panels, study, strict=True):
        keywords = results.keywords
        tenths = np.ceil(10 * keywords["positives"] / keywords["matches"]).clip(1).astype(int)
        counts = np.bincount(tenths - 1, minlength=10)
        bars = axes.bar(np.arange(10) / 10 + 0.05, counts, width=0.092, color=COLOURS[0])
        axes.bar_label(bars, size="small", padding=1)
        axes.set(xlabel="precision", ylabel="keywords", xlim=(0, 1), ymargin=0.12)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return figure


def recall_curves(study: Sequence[Results], keyword_tasks: int, first: int | None = None) -> Figure:
    figure, panels = _panels(study, height=2.7)
    legend = {}
    for axes, results in zip(panels, study, strict=True):
        cost = keyword_tasks if len(results.keywords) else 0
        end = min(first or math.inf, results.documents + cost)
        tasks = np.unique(np.linspace(0, end, 1001).round())
        for method in results.ranks:
            late = 0 if method == "random" else cost
            recall = results.found(method, tasks - late).mean(axis=0) / results.positives
            colour, dashes = _LINES.get(method, (_GREY, "-."))
            (legend[method],) = axes.plot(tasks, recall, color=colour, linestyle=dashes)
        axes.set(xlabel="tasks done", ylabel="recall", xlim=(0, end), ylim=(0, None))
        axes.xaxis.set_major_formatter(_THOUSANDS)
        axes.xaxis.set_major_locator(MaxNLocator(5 if end < 10_000 else 3, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.grid()
    names = [METHODS[method].title for method in legend]
    figure.legend(legend.values(), names, loc="outside lower center", ncols=4)
    return figure


def evolution(study: Sequence[Results]) -> Figure:
    if not study:
        return _panels(study)[0]
    figure = Figure(figsize=(WIDTH, 2.2 * len(study)))
    rows = figure.subplots(len(study), 2, squeeze=False)
    for panels, results in zip(rows, study, strict=True):
        for axes, method, draw in zip(panels, ("sfselect", "ml"), (_sets, _weights), strict=True):
            if method not in results.ranks:
                axes.set_visible(False)
                continue
            draw(axes, results)
            axes.set_title(f"{results.title}: {METHODS[method].title}")
            axes.set(xscale="log", xlim=(1, results.documents), xlabel="answers")
            axes.xaxis.set_major_formatter(_THOUSANDS)
            axes.minorticks_off()
    return figure


def _sets(axes: Axes, results: Results) -> None:
    states = results.evolution.query("method == 'sfselect'")
    sizes = states.groupby(["answers", "value"]).size().unstack(fill_value=0)
    sizes = sizes.reindex(columns=range(len(_SETS)), fill_value=0)
    axes.stackplot(sizes.index, sizes.T, labels=_SETS, colors=list(_SETS.values()), step="post")
    axes.set(ylabel="features", ymargin=0)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.legend(loc="lower left", frameon=True, reverse=True)


def _weights(axes: Axes, results: Results) -> None:
    precision = results.keywords.groupby("keyword")["precision"].first()
    rows = results.evolution.query("method == 'ml'")
    weights = rows.pivot_table("value", "answers", "feature")[precision.index]
    axes.plot(weights.index, weights.to_numpy(), color="#cccccc", linewidth=0.4)
    highest = weights.iloc[-1].nlargest(5).index
    lines = [
        axes.plot(weights[keyword], color=colour)[0]
        for keyword, colour in zip(highest, COLOURS, strict=False)
    ]
    names = [f"{keyword} ({precision[keyword]:.0%})" for keyword in highest]
    axes.legend(lines, names, loc="upper left", handlelength=1, labelspacing=0.2)
    axes.set_ylabel("weight")


def _panels(study: Sequence[Results], height: float = 1) -> tuple[Figure, list[Axes]]:
    """A titled panel for each corpus, or a note when there is nothing to draw."""
    if not study:
        figure = Figure(figsize=(WIDTH, 0.5))
        figure.suptitle("Nothing to draw: this needs keywords, and the methods that use them.")
        return figure, []
    columns = 2 if len(study) == 4 else min(len(study), 3)
    rows = math.ceil(len(study) / columns)
    figure = Figure(figsize=(WIDTH, height * rows))
    return figure, [
        figure.add_subplot(rows, columns, place, title=results.title)
        for place, results in enumerate(study, 1)
    ]
