"""The teams study's figures: a panel for each data set and team size."""

import textwrap
from collections.abc import Callable, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from trisim.studies.report.drawing import COLOURS, GREY, INK, panels, shared_legend
from trisim.studies.teams import WEIGHTED
from trisim.studies.teams.published import ARGUED, IN_FIGURE
from trisim.studies.teams.results import RANDOM, Entry, TeamResults
from trisim.teams.methods import TEAM_METHODS

_COLOURS = dict(zip(TEAM_METHODS, (GREY, *COLOURS), strict=False))
_MEAN: Any = {"marker": "D", "mfc": "white", "mec": INK, "ms": 3.5, "mew": 0.7, "ls": "none"}
_VARIANTS: dict[str, Any] = {"no gold": {"mfc": "white"}, WEIGHTED: {"marker": "^", "ms": 5}}


def spread(study: Sequence[TeamResults]) -> Figure:
    keys = {"mean, as in Table 5": _MEAN, "median": {"marker": "|", "ms": 8}}
    return _by_method(study, _spread, "Accuracy of a team's vote (%)", keys)


def gains(study: Sequence[TeamResults]) -> Figure:
    return _by_method(study, _gains, "Gain over random teams (points)", _VARIANTS)


def buying(study: Sequence[TeamResults]) -> Figure:
    curves = {results.crowd: results.buying for results in study}
    figure, grid = panels([textwrap.fill(title, 34) for title in curves], 3, height=2.4)
    for axes, curve in zip(grid, curves.values(), strict=True):
        policies = curve.groupby("policy", sort=False, observed=True)
        for (name, rows), colour in zip(policies, (COLOURS[0], GREY, *COLOURS[1:]), strict=False):
            # A mean over only the replays that went on longest would show a false step.
            runs = 100 * rows.pivot(index="answers", columns="repeat", values="accuracy").dropna()
            runs = runs[runs.index >= 1.5]
            end: Any = {"marker": "o", "ms": 3, "markevery": slice(-1, None)}
            axes.plot(runs.mean(axis=1), color=colour, label=str(name).capitalize(), **end)
            low, high = runs.min(axis=1), runs.max(axis=1)
            axes.fill_between(runs.index, low, high, color=colour, alpha=0.13, linewidth=0)
        axes.grid(axis="y")
    figure.supxlabel("Answers bought, for each task")
    figure.supylabel("Right labels (%)")
    shared_legend(figure, 4)
    return figure


def _by_method(
    study: Sequence[TeamResults],
    draw: Callable[[Axes, TeamResults], list[Entry]],
    measure: str,
    keys: dict[str, Any],
) -> Figure:
    figure, grid = panels([textwrap.fill(results.title, 34) for results in study], 2, height=2.7)
    for axes, results in zip(grid, study, strict=True):
        entries = draw(axes, results)
        axes.set_yticks(range(len(entries)), map(results.marked, entries))
        axes.set_ylim(max(len(entries), 1) - 0.4, -0.6)
        axes.grid(axis="x")
    figure.supxlabel(measure)
    methods = dict.fromkeys(method for results in study for method, _ in results.entries)
    handles = [Patch(color=_COLOURS[m], label=TEAM_METHODS[m].title) for m in methods]
    plain = {"color": INK, "marker": "o", "ls": "none"}
    marks = [Line2D([], [], label=name, **(plain | style)) for name, style in keys.items()]
    figure.legend(handles=[*handles, *marks], loc="outside upper center", ncols=4)
    return figure


def _spread(axes: Axes, results: TeamResults) -> list[Entry]:
    entries = [entry for entry in results.entries if entry[1] in ("", IN_FIGURE)]
    for row, entry in enumerate(entries):
        colour = _COLOURS[entry[0]]
        axes.plot(100 * results.accuracy(entry), row, zorder=3, **_MEAN)
        axes.boxplot(
            100 * results.teams[entry]["accuracy"].dropna(),
            positions=[row],
            orientation="horizontal",
            whis=(5, 95),
            widths=0.6,
            showcaps=False,
            patch_artist=True,
            boxprops={"facecolor": colour, "alpha": 0.55, "linewidth": 0},
            medianprops={"color": INK},
            whiskerprops={"color": colour},
            flierprops={"marker": ".", "ms": 3, "mfc": colour, "mew": 0},
        )
    return entries


def _gains(axes: Axes, results: TeamResults) -> list[Entry]:
    def is_shown(entry: Entry) -> bool:
        """Of a method's combinations, the paper's best and this data's."""
        if entry[1].isdigit():
            best = max(results.of_method(entry[0]), key=results.accuracy)
            return entry[1] == ARGUED or entry == best
        return entry != RANDOM

    entries = list(filter(is_shown, results.entries))
    axes.axvline(0, color=INK, linewidth=0.6)
    for row, entry in enumerate(entries):
        gain = results.gain(entry)
        colour = _COLOURS[entry[0]]
        axes.plot([gain.low, gain.high], [row, row], color=colour)
        axes.plot(gain.mean, row, color=colour, **({"marker": "o"} | _VARIANTS.get(entry[1], {})))
    return entries
