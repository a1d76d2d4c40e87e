"""Predict with any method, under the fallbacks and clipping that all of them share."""

from typing import Any

import numpy as np

from trisim.core.arrays import Codes, Doubles
from trisim.ratings.methods import METHODS
from trisim.ratings.query import Query

BASES = np.array(["both", "worker", "task", "overall"])


def learn(query: Query, method: str, seed: int = 0) -> Any:
    """The model of a method that learns its own, else None."""
    learner = METHODS[method].learner
    return learner(query, seed) if learner else None


def predict(query: Query, method: str, model: Any = None) -> Doubles:
    """One rating for each pair, within the range seen.

    Without evidence it is the worker's mean, else the task's, else the mean of all ratings.
    """
    return predict_with_basis(query, method, model)[0]


def predict_with_basis(query: Query, method: str, model: Any) -> tuple[Doubles, Codes]:
    """The predictions, and the place in `BASES` of the ratings that each rests on."""
    estimates = METHODS[method].load()(query, learn(query, method) if model is None else model)
    missing, (workers, tasks) = np.isnan(estimates), query.codes
    bases = np.select([query.known & ~missing, workers >= 0, tasks >= 0], [0, 1, 2], 3)
    return np.where(missing, query.fallback, estimates).clip(*query.limits), bases
