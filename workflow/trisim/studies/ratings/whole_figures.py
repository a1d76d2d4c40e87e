"""The experiment on whole data: its figure."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from trisim.studies.ratings.figures import look
from trisim.studies.ratings.results import RatingResults, label
from trisim.studies.ratings.whole_tables import CONTROL, by_size, entries
from trisim.studies.report.drawing import INK, panels, shared_legend


def error_against_size(study: Sequence[RatingResults]) -> Figure:
    """Each method's MAE, and beside it what each similarity adds to the paper's predictor."""
    study = [results for results in study if len(results.whole)]
    views = "every method", "the similarities, close up"
    figure, grid = panels([f"{r.title}: {view}" for r in study for view in views], 2, height=2.3)
    for results, level, close in zip(study, grid[::2], grid[1::2], strict=True):
        sizes, runs = zip(*by_size(results), strict=True)
        for entry in entries(runs[0]):
            level.plot(sizes, [r.mean[entry] for r in runs], **look(entry), label=label(entry))
            if CONTROL in runs[0].mean and (entry.isdigit() or entry == "bipartite"):
                gaps = [scores.difference(entry, CONTROL) for scores in runs]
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
