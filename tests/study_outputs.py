"""Make a study's outputs from its stored results, as the rules do."""

from pathlib import Path

from trisim.io.write import write_outputs
from trisim.studies.config import STUDIES
from trisim.studies.figures import draw_figures
from trisim.studies.tables import tables_and_section
from trisim.studies.verdicts import outcome


def tables_from(study, folder, titles, out, stand_ins=(), **settings):
    """Write the tables to `out`, and the section to `folder`, which holds each data set's."""
    paths = [*_outputs(study, "tables", out), folder / "section.json"]
    inputs = _inputs(study, folder, titles)
    texts = tables_and_section(study, inputs, titles, dict(stand_ins), settings)
    write_outputs(dict(zip(paths, texts, strict=True)))
    return paths[-1]


def figures_from(study, folder, titles, out, **settings):
    files = _outputs(study, "figures", out)
    draw_figures(study, _inputs(study, folder, titles), titles, settings, {"dpi": 40}, files)
    return files


def results_from(study, folder, titles, **settings):
    return STUDIES[study].read(_inputs(study, folder, titles), titles, settings)


def verdict_of(check, results):
    return outcome(check.decide, results)[0]


def _inputs(study, folder, titles):
    return [folder / d / f"{name}.parquet" for d in titles for name in STUDIES[study].inputs]


def _outputs(name, module, folder):
    study = STUDIES[name]
    return [folder / Path(file).name for e in study.exhibits(module) for file in study.files_of(e)]
