"""Make a study's outputs from its stored results, as the rules do."""

from trisim.studies.config import STUDIES, Style
from trisim.studies.figures import draw_figures
from trisim.studies.tables import write_tables


def tables_from(study, folder, titles, out, stand_ins=(), **settings):
    """Write the tables to `out`, and the section to `folder`, which holds each data set's."""
    files = [out / f"{table.name}.csv" for table in STUDIES[study].tables]
    section = folder / "section.json"
    inputs = _inputs(study, folder, titles)
    write_tables(study, inputs, titles, dict(stand_ins), settings, files, section)
    return section


def figures_from(study, folder, titles, out, **settings):
    files = [out / f"{figure.name}.png" for figure in STUDIES[study].figures]
    style = Style(dpi=40, font_size=9)
    draw_figures(study, _inputs(study, folder, titles), titles, settings, style, files)
    return files


def results_from(study, folder, titles, **settings):
    return STUDIES[study].read(_inputs(study, folder, titles), titles, settings)


def _inputs(study, folder, titles):
    return [folder / d / f"{name}.parquet" for d in titles for name in STUDIES[study].inputs]
