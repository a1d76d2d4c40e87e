"""Fit similarities to the training part of each repeat."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from trisim.core.registry import LazyModule
from trisim.ratings.bipartite import LeftAsWorkers, answer_edges
from trisim.ratings.query import SimilarityRows
from trisim.similarity.combiners import parse_combination
from trisim.similarity.estimators import SimRank, TripletSimRank
from trisim.studies.ratings.store import Fit, Repeat, read_repeats, write_fits

if TYPE_CHECKING:
    from trisim.studies.ratings import predictions
else:  # so that only the large slices' similarities depend on the predictor
    predictions = LazyModule("trisim.studies.ratings.predictions")

SolverOptions = dict[str, Any]  # from `ratings.solver`; none mean the estimators' defaults
Labelled = tuple[dict[str, Any], SimilarityRows]


def fit(split: Path, models: list[str], solver: SolverOptions, predicting: bool, out: Path) -> None:
    """Store the end result of each model: a combination such as 131, or `bipartite`.

    With `predicting`, the paper's predictions are stored in place of the workers' matrix.
    """
    fits = (
        _stored(repeat, *fitted(repeat, name, solver), predicting)
        for repeat in read_repeats(split)
        for name in models
    )
    write_fits(fits, out)


def trace(
    split: Path, models: list[str], solver: SolverOptions, predicting: bool, out: Path
) -> None:
    """Store the same for each combination after every step of the solver."""
    fits = (
        _stored(repeat, _labels(repeat, name, model), model, predicting, answers=False)
        for repeat in read_repeats(split)
        for name in models
        for model in estimator(name, solver).steps(repeat.train)
    )
    write_fits(fits, out)


def fitted(repeat: Repeat, name: str, solver: SolverOptions) -> Labelled:
    if name != "bipartite":
        model = estimator(name, solver).fit(repeat.train)
        return _labels(repeat, name, model), model
    options = {key: value for key, value in solver.items() if key not in ("p", "steepness")}
    if isinstance(options.get("decay"), list):
        options["decay"] = options["decay"][:2]  # the workers', and the tasks' for the other side
    graph = SimRank(**options).fit(answer_edges(repeat.train))
    return _labels(repeat, name, graph), LeftAsWorkers(graph)


def estimator(combination: str, solver: SolverOptions) -> TripletSimRank:
    return TripletSimRank(parse_combination(combination), **solver)


def finished(model: SimRank | TripletSimRank) -> bool:
    """Whether it converged or took the steps that it was asked for, and so missed the step cap."""
    return model.converged_ or bool(model.iterations)


def _stored(
    repeat: Repeat, labels: dict[str, Any], model: Any, predicting: bool, answers: bool = True
) -> Fit:
    triplet = isinstance(model, TripletSimRank)
    matrices: dict[str, pd.DataFrame] = {"answer": model.answers_} if triplet and answers else {}
    if predicting:
        return Fit(labels, matrices, predictions.by_similarity(repeat, model))
    return Fit(labels, matrices | {"worker": model.workers_ if triplet else model.graph.left_})


def _labels(repeat: Repeat, name: str, model: SimRank | TripletSimRank) -> dict[str, Any]:
    labels = repeat.labels | {"converged": finished(model), "steps": model.n_iter_}
    if name == "bipartite":
        return labels | {"model": name, "combination": ""}
    return labels | {"model": "triplet", "combination": name, "residual": model.residuals_[-1]}
