"""How a step's time and a fit's memory grow. Draws docs/images/scaling.png."""

import tracemalloc
from itertools import islice

from clock import now
from datasets import ROOT
from generated import simulated_ratings
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from trisim import TripletSimRank

BASE = {"workers": 4000, "tasks": 2000, "count": 100_000, "answers": 5, "skew": (1, 1)}
AXES = {
    "count": ("triplets", [10_000, 30_000, 100_000, 300_000, 1_000_000]),
    "workers": ("workers", [2000, 5000, 12_000, 30_000, 60_000]),
    "tasks": ("tasks", [125, 500, 2000, 4000, 16_000]),
    "answers": ("answer values", [2, 5, 12, 40, 100]),
}


def measure(table, combiners):
    """Seconds of the third step, and the peak of the fit's own allocations in MB."""
    tracemalloc.start()
    ends = [now() for _ in islice(TripletSimRank(combiners, tol=0).steps(table), 3)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return ends[-1] - ends[-2], peak / 1e6


def scaling():
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    grid = figure.subplots(2, len(AXES), sharex="col", sharey="row")
    for column, (setting, (label, values)) in zip(grid.T, AXES.items(), strict=True):
        tables = [simulated_ratings(**BASE | {setting: value}) for value in values]
        for combiners, marker in ((1, 1, 1), "o-"), ((1, 3, 1), "s--"):
            found = [measure(table, combiners) for table in tables]
            print(
                label,
                combiners,
                *(
                    f"{v:,}: {s:.2g} s, {mb:.0f} MB;"
                    for v, (s, mb) in zip(values, found, strict=True)
                ),
            )
            for axes, series in zip(column, zip(*found, strict=True), strict=True):
                axes.loglog(values, series, marker, label=str(combiners).replace(" ", ""))
        column[1].set(xlabel=label, xticks=[values[0], values[len(values) // 2], values[-1]])
    for axes in grid.flat:
        axes.grid(which="both", alpha=0.25)
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_formatter(StrMethodFormatter("{x:,.7g}"))
            axis.set_minor_formatter(NullFormatter())
    grid[0, 0].set_ylabel("seconds per step")
    grid[1, 0].set_ylabel("peak memory (MB)")
    grid[0, 0].legend(loc="upper left")
    figure.suptitle(
        "Simulated: 100,000 triplets, 4,000 workers, 2,000 tasks, 5 answers; one varied at a time"
    )
    figure.savefig(ROOT / "docs/images/scaling.png", dpi=110)
