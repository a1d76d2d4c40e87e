"""Draw a study's figures."""

from pathlib import Path
from typing import Any

from trisim.studies.config import STUDIES, Style
from trisim.studies.report.drawing import house_style, save_figure


def draw_figures(
    study: str,
    files: list[Path],
    titles: dict[str, str],
    settings: dict[str, Any],
    style: Style,
    out: list[Path],
) -> None:
    """From a study's results, draw each figure to the files of its name."""
    results = STUDIES[study].read(files, titles, settings)
    stems = {path.stem: path.with_suffix("") for path in out}
    with house_style(style.font_size, style.dpi):
        for exhibit in STUDIES[study].figures:
            save_figure(exhibit.load()(results), stems[exhibit.name])
