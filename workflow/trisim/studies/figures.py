"""Draw a study's figures, in one style, as files that are the same byte for byte on every run."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from trisim.core.atomic import atomic_path
from trisim.studies.base import study_named

# These are Okabe and Ito's colours, which colour-blind readers can tell apart, and four darker.
COLOURS: tuple[str, ...] = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
COLOURS += ("#882255", "#999933", "#332288", "#8C510A")
INK, GREY = "#222222", "#888888"
WIDTH = 7.2  # inches, which is the full width of a two-column journal page
_MARGIN = 0.04  # inches
_PRINT_DPI = 450  # The parts of a PDF that are drawn as pixels get this resolution.


def draw_figures(
    study: str,
    files: list[Path],
    titles: dict[str, str],
    settings: dict[str, Any],
    style: dict[str, Any],
    out: list[Path],
) -> None:
    """Draw each of a study's figures, and save it to the paths in `out` that bear its name."""
    outline = study_named(study)
    results = outline.read(files, titles, settings)
    with house_style(**style):
        for exhibit in outline.exhibits("figures"):
            save_figure(outline.make(exhibit, results), [p for p in out if p.stem == exhibit.name])


@contextmanager
def house_style(font_size: float = 9, dpi: int = 200) -> Iterator[None]:
    """Apply the figures' style in this context. It ignores matplotlibrc, and `$x$` stays text."""
    with mpl.rc_context():  # This import adds a Japanese font, but must not change the default.
        import matplotlib_fontja  # noqa: F401
    settings = {
        "font.family": ["DejaVu Sans", "IPAexGothic"],
        "font.size": font_size,
        "text.parse_math": False,
        "text.color": INK,
        "axes.titlesize": "medium",
        "axes.titlelocation": "left",
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.formatter.useoffset": False,
        "grid.color": "#e4e4e4",
        "grid.linewidth": 0.5,
        "lines.linewidth": 1.2,
        "lines.markersize": 4,
        "legend.frameon": False,
        "figure.titlesize": "medium",
        "figure.labelsize": "medium",
        "figure.constrained_layout.use": True,
        "savefig.dpi": dpi,
        "legend.fontsize": "small",
        "pdf.fonttype": 42,  # journals refuse Type 3 fonts
        **{f"{axis}tick.labelsize": "small" for axis in "xy"},
        **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
        **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    }
    with matplotlib.style.context(["default", settings]):
        yield


def panels(
    titles: Sequence[str], columns: int, height: float, width: float = WIDTH
) -> tuple[Figure, list[Axes]]:
    """Create a figure with a panel for each title, in rows that are `height` inches high."""
    if not titles:
        figure = Figure(figsize=(width, 0.5))
        figure.suptitle("Nothing to draw with these data sets and methods.")
        return figure, []
    columns = min(columns, len(titles))
    rows = math.ceil(len(titles) / columns)
    figure = Figure(figsize=(width, height * rows))
    return figure, [
        figure.add_subplot(rows, columns, place, title=title)
        for place, title in enumerate(titles, 1)
    ]


def shared_legend(figure: Figure, columns: int) -> None:
    """Add one legend above the panels, with each label that any of them uses."""
    keys = {
        name: handle
        for axes in figure.axes
        for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if keys:
        figure.legend(keys.values(), keys, loc="outside upper center", ncols=columns)


def save_figure(figure: Figure, paths: list[Path]) -> None:
    """Write PNG and PDF files with no date or version in them, and no label cut off."""
    # The layout is slow, so it is done once here, and then switched off for `savefig`.
    figure.set_dpi(mpl.rcParams["savefig.dpi"])
    renderer = FigureCanvasAgg(figure).get_renderer()  # type: ignore[no-untyped-call]
    if figure.axes and (layout := figure.get_layout_engine()):
        layout.execute(figure)
    box = figure.get_tightbbox(renderer).padded(_MARGIN)
    for path in paths:
        is_pdf = path.suffix == ".pdf"
        blank = dict.fromkeys(["CreationDate", "Creator", "Producer"] if is_pdf else ["Software"])
        with atomic_path(path) as partial, mpl.rc_context({"figure.constrained_layout.use": False}):
            figure.set_layout_engine(None)  # Even the engine "none" would draw the figure twice.
            dpi = _PRINT_DPI if is_pdf else None
            figure.savefig(partial, dpi=dpi, metadata=blank, bbox_inches=box)
