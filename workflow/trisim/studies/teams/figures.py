"""The teams study's figures: a panel for each data set and team size."""

import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from trisim.report.figures import COLOURS, INK, WIDTH, house_style, save_figure
from trisim.studies.teams.claims import IN_FIGURE
from trisim.studies.teams.results import RANDOM, Entry, Setting, read_study
from trisim.studies.teams.variants import WEIGHTED
from trisim.teams.methods import TEAM_METHODS


def write_figures(
    folder: Path, titles: dict[str, str], out: Path, dpi: int, font_size: float
) -> None:
    study = read_study(folder, titles)
    with house_style(font_size, dpi):
        save_figure(_panels(study, _spread, "Accuracy of a team's vote (%)"), out / "figure1")
        save_figure(_panels(study, _gains, "Gain over random teams (points)"), out / "team_gains")


def _panels(
    study: Sequence[Setting], draw: Callable[[Axes, Setting], list[Entry]], measure: str
) -> Figure:
    columns = min(2, len(study))
    rows = -(-len(study) // columns)
    figure = Figure(figsize=(WIDTH, 0.3 + 2.1 * rows))
    for position, setting in enumerate(study, 1):
        axes = figure.add_subplot(rows, columns, position)
        entries = draw(axes, setting)
        axes.set_yticks(range(len(entries)), map(setting.marked, entries))
        axes.set(title=textwrap.fill(setting.title, 34), ylim=(max(len(entries), 1) - 0.4, -0.6))
        axes.grid(axis="x")
    figure.supxlabel(measure)
    return figure


def _spread(axes: Axes, setting: Setting) -> list[Entry]:
    entries = [entry for entry in setting.entries if entry[1] in ("", IN_FIGURE)]
    for row, entry in enumerate(entries):
        # One draw of the random teams, or their tails would look longer than the others'.
        teams = setting.teams[entry].drop_duplicates(["repeat", "team"])
        axes.boxplot(
            100 * teams["accuracy"].dropna(),
            positions=[row],
            orientation="horizontal",
            whis=(5, 95),
            widths=0.6,
            showmeans=True,
            showcaps=False,
            patch_artist=True,
            boxprops={"facecolor": _colour(entry), "alpha": 0.55, "linewidth": 0},
            medianprops={"color": INK},
            meanprops={"marker": "D", "mfc": "white", "mec": INK, "ms": 3, "mew": 0.7},
            whiskerprops={"color": _colour(entry)},
            flierprops={"marker": ".", "ms": 3, "mfc": _colour(entry), "mew": 0},
        )
    return entries


def _gains(axes: Axes, setting: Setting) -> list[Entry]:
    entries = [
        entry
        for entry in setting.entries
        if entry != RANDOM
        and (
            not entry[1].isdigit()
            or entry == max(setting.of_method(entry[0]), key=setting.accuracy)
        )
    ]
    axes.axvline(0, color=INK, linewidth=0.6)
    for row, entry in enumerate(entries):
        gain = setting.gain(entry)
        axes.plot([gain.low, gain.high], [row, row], color=_colour(entry))
        axes.plot(gain.mean, row, "o", color=_colour(entry))
    return entries


def _colour(entry: Entry) -> str:
    if entry[1] == WEIGHTED:
        return COLOURS[2]
    return "#777777" if entry == RANDOM else COLOURS[not TEAM_METHODS[entry[0]].in_paper]
