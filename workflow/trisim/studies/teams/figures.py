"""The teams study's figures. The docstring of each public function is its figure's caption."""

import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from trisim.studies.figures import COLOURS, GREY, INK, panels, shared_legend
from trisim.studies.teams import WEIGHTED
from trisim.studies.teams.published import ARGUED, IN_FIGURE
from trisim.studies.teams.results import RANDOM, Entry, TeamResults
from trisim.teams.methods import TEAM_METHODS

_COLOURS = dict(zip(TEAM_METHODS, (GREY, *COLOURS), strict=False))
_MEAN: Any = {"marker": "D", "mfc": "white", "mec": INK, "ms": 3.5, "mew": 0.7, "ls": "none"}
_VARIANTS: dict[str, Any] = {"no gold": {"mfc": "white"}, WEIGHTED: {"marker": "^", "ms": 5}}


def figure1(study: Sequence[TeamResults]) -> Figure:
    """Boxes hold the middle half of all teams' accuracies, and whiskers the middle 90%. Random
    teams are drawn several times in each repeat, so more of them lie beyond the whiskers."""
    shown = [[entry for entry in r.entries if entry[1] in ("", IN_FIGURE)] for r in study]
    keys = {"mean, as in Table 5": _MEAN, "median": {"marker": "|", "ms": 8}}
    figure, rows = _a_row_each(study, shown, "Accuracy of a team's vote (%)", keys)
    for axes, row, results, entry in rows:
        colour = _COLOURS[entry[0]]
        axes.plot(100 * results.accuracy(entry), row, zorder=3, **_MEAN)
        axes.boxplot(
            100 * results.teams[entry]["accuracy"].dropna(),
            positions=[row],
            orientation="horizontal",
            whis=(5, 95),
            widths=0.6,
            showcaps=False,
            manage_ticks=False,
            patch_artist=True,
            boxprops={"facecolor": colour, "alpha": 0.55, "linewidth": 0},
            medianprops={"color": INK},
            whiskerprops={"color": colour},
            flierprops={"marker": ".", "ms": 3, "mfc": colour, "mew": 0},
        )
    return figure


def team_gains(study: Sequence[TeamResults]) -> Figure:
    """Mean gains, with paired 95% intervals. Direct and dealt teams are shown under the paper's
    (3,3,1), and under the combination that did best on that data, with hindsight."""

    def is_shown(results: TeamResults, entry: Entry) -> bool:
        best = max(results.of_method(entry[0]), key=results.accuracy)
        return (entry[1] == ARGUED or entry == best) if entry[1].isdigit() else entry != RANDOM

    shown = [[entry for entry in r.entries if is_shown(r, entry)] for r in study]
    figure, rows = _a_row_each(study, shown, "Gain over random teams (points)", _VARIANTS)
    for axes in figure.axes:
        axes.axvline(0, color=INK, linewidth=0.6)
    for axes, row, results, entry in rows:
        gain, colour = results.gain(entry), _COLOURS[entry[0]]
        axes.plot([gain.low, gain.high], [row, row], color=colour)
        axes.plot(gain.mean, row, color=colour, **({"marker": "o"} | _VARIANTS.get(entry[1], {})))
    return figure


def answers_bought(study: Sequence[TeamResults]) -> Figure:
    """The mean of three replays under trisim's vote, in a band from the worst to the best. A replay
    reveals only answers that were really given, and takes any worker who answered a task to have
    been free to be asked. Only assign chooses the workers, and its line ends early if it would ask
    none of those left. The others ask at random: evenly, until one label leads by two votes, or
    where the vote is least sure. Each panel has its own scale."""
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


def _a_row_each(
    study: Sequence[TeamResults], shown: list[list[Entry]], measure: str, keys: dict[str, Any]
) -> tuple[Figure, list[tuple[Axes, int, TeamResults, Entry]]]:
    """Create a panel for each data set and team size, and assign a row to each method shown."""
    figure, grid = panels([textwrap.fill(results.title, 34) for results in study], 2, height=2.7)
    rows = []
    for axes, results, entries in zip(grid, study, shown, strict=True):
        rows += [(axes, row, results, entry) for row, entry in enumerate(entries)]
        axes.set_yticks(range(len(entries)), map(results.marked, entries))
        axes.set_ylim(max(len(entries), 1) - 0.4, -0.6)
        axes.grid(axis="x")
    figure.supxlabel(measure)
    methods = dict.fromkeys(method for results in study for method, _ in results.entries)
    handles = [Patch(color=_COLOURS[m], label=TEAM_METHODS[m].title) for m in methods]
    plain = {"color": INK, "marker": "o", "ls": "none"}
    marks = [Line2D([], [], label=name, **(plain | style)) for name, style in keys.items()]
    figure.legend(handles=[*handles, *marks], loc="outside upper center", ncols=4)
    return figure, rows
