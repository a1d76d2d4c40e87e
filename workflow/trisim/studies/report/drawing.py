"""One look for every figure, and files that are the same byte for byte on every run."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colorizer import Colorizer
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from trisim.core.atomic import atomic_path

# Okabe and Ito's palette, which colour-blind readers can tell apart, then four darker ones.
COLOURS: tuple[str, ...] = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
COLOURS += ("#882255", "#999933", "#332288", "#8C510A")
INK, GREY = "#222222", "#888888"
WIDTH = 7.2  # inches: the two columns of a journal page
_MARGIN = 0.04  # inches
_PRINT_DPI = 450  # for the parts of a PDF that are drawn as pixels


@contextmanager
def house_style(font_size: float = 9, dpi: int = 200) -> Iterator[None]:
    """Draw and save inside this. The user's matplotlibrc has no effect, and `$x$` stays text."""
    settings = {
        "font.family": ["DejaVu Sans", _japanese_font()],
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
    """A grid with a panel for each title, in rows `height` inches high."""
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
    """One legend above the panels, with each label that any of them uses."""
    keys = {
        name: handle
        for axes in figure.axes
        for handle, name in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if keys:
        figure.legend(keys.values(), keys, loc="outside upper center", ncols=columns)


def heat_map(
    axes: Axes, grid: np.ndarray, colours: Colorizer, across: Sequence[Any], down: Sequence[Any]
) -> None:
    edges = [np.arange(count + 1) - 0.5 for count in grid.shape[::-1]]
    axes.pcolormesh(*edges, grid, colorizer=colours, edgecolors="white", linewidth=0.4)
    for axis, names in ((axes.xaxis, across), (axes.yaxis, down)):
        stride = 1 + len(names) // 12
        axis.set_ticks(range(0, len(names), stride), [str(name) for name in names[::stride]])
    axes.set(aspect="equal", ylim=(len(down) - 0.5, -0.5))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def label_cell(
    axes: Axes, x: float, y: float, words: str, colours: Colorizer, value: float
) -> None:
    """Write `words` in the cell of `value`, in black or white, whichever stands out."""
    brightness = np.dot(colours.to_rgba(np.array(value))[:3], (0.299, 0.587, 0.114))
    colour = INK if brightness > 0.55 else "white"
    size = "small" if len(words) <= 5 else "x-small"
    axes.text(x, y, words, ha="center", va="center_baseline", color=colour, size=size)


def power_of_ten(value: float) -> str:
    """A log tick's label without mathtext, which is off so that users' text stays text."""
    return "10" + f"{math.log10(value):.0f}".translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))


def save_figure(figure: Figure, stem: Path) -> None:
    """Write `stem`.png and `stem`.pdf, with no date or version in them."""
    blanks = {"png": ["Software"], "pdf": ["CreationDate", "Creator", "Producer"]}
    box = _lay_out(figure)
    for suffix, keys in blanks.items():
        dpi, blank = _PRINT_DPI if suffix == "pdf" else None, dict.fromkeys(keys)
        with (
            atomic_path(stem.with_name(f"{stem.name}.{suffix}")) as path,
            mpl.rc_context({"figure.constrained_layout.use": False}),
        ):
            figure.set_layout_engine(None)  # even "none" would cost a trial drawing
            figure.savefig(path, format=suffix, dpi=dpi, metadata=blank, bbox_inches=box)


def _lay_out(figure: Figure) -> Bbox:
    """Lay out once for both files. Gives the box around everything, so that no label is cut off."""
    figure.set_dpi(mpl.rcParams["savefig.dpi"])
    renderer = FigureCanvasAgg(figure).get_renderer()  # type: ignore[no-untyped-call]
    if figure.axes and (layout := figure.get_layout_engine()):
        layout.execute(figure)
    return figure.get_tightbbox(renderer).padded(_MARGIN)


@cache
def _japanese_font() -> str:
    with mpl.rc_context():  # the import registers the font, but also makes it the default
        import matplotlib_fontja  # noqa: F401
    return "IPAexGothic"
