"""Fit similarities to the training part of each repeat."""

from pathlib import Path
from typing import Any

import pandas as pd

from trisim.core.registry import LazyModule
from trisim.ratings.bipartite import LeftAsWorkers, answer_edges
from trisim.ratings.query import Query
from trisim.similarity.estimators import SimRank, TripletSimRank
from trisim.studies.engine import estimator, finished
from trisim.studies.ratings.slices import Repeat, repeats_of
from trisim.studies.ratings.store import matrix_cells, write_fits

# Only the jobs on large slices load the predictor, so that an edit to it reruns no others.
predictor = LazyModule("trisim.ratings.predict")


def fit(
    split: pd.DataFrame, models: list[str], solver: dict[str, Any], predicting: bool, out: Path
) -> None:
    """Fit each of `models`, such as "131" or "bipartite", and store the similarities in `out`.

    If `predicting` is true, the workers' similarity matrix is not stored. The held-out ratings are
    predicted from it by the paper's method, and those predictions are stored instead.
    """
    rows = (
        _row(repeat, *fitted(repeat, name, solver), predicting)
        for repeat in repeats_of(split)
        for name in models
    )
    write_fits(rows, out)


def trace(
    split: pd.DataFrame, models: list[str], solver: dict[str, Any], predicting: bool, out: Path
) -> None:
    """Like `fit`, but store the results after every iteration of the solver, not only the last.

    The similarity matrix of the answers is not stored.
    """
    rows = (
        _row(repeat, _labels(repeat, name, model), model, predicting, with_answers=False)
        for repeat in repeats_of(split)
        for name in models
        for model in estimator(name, solver).steps(repeat.train)
    )
    write_fits(rows, out)


def fitted(repeat: Repeat, name: str, solver: dict[str, Any]) -> tuple[dict[str, Any], Any]:
    """Fit the model `name` to a repeat. Return the labels that describe the fit, and the model."""
    if name != "bipartite":
        model = estimator(name, solver).fit(repeat.train)
        return _labels(repeat, name, model), model
    options = {key: value for key, value in solver.items() if key not in ("p", "steepness")}
    if isinstance(options.get("decay"), list):
        options["decay"] = options["decay"][:2]  # Bipartite SimRank has only two sides.
    graph = SimRank(**options).fit(answer_edges(repeat.train))
    return _labels(repeat, name, graph), LeftAsWorkers(graph)


def _row(
    repeat: Repeat, labels: dict[str, Any], model: Any, predicting: bool, with_answers: bool = True
) -> dict[str, Any]:
    triplet = isinstance(model, TripletSimRank)
    if triplet and with_answers:
        labels |= matrix_cells("answer", model.answers_)
    if predicting:
        query = Query(repeat.train, repeat.test)
        return labels | {"predictions": predictor.predict(query, "triplet", model)}
    return labels | matrix_cells("worker", model.workers_ if triplet else model.graph.left_)


def _labels(repeat: Repeat, name: str, model: SimRank | TripletSimRank) -> dict[str, Any]:
    labels = repeat.labels | {"converged": finished(model), "steps": model.n_iter_}
    if name == "bipartite":
        return labels | {"model": name, "combination": ""}
    return labels | {"model": "triplet", "combination": name, "residual": model.residuals_[-1]}
