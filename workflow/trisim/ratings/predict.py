"""Predict with any method, under the fallbacks and clipping that all of them share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trisim.core.arrays import Doubles, Flags
from trisim.ratings.methods import METHODS
from trisim.ratings.query import Query


def learn(query: Query, method: str, seed: int = 0) -> Any:
    """The model of a method that learns its own, else None."""
    learner = METHODS[method].learner
    return learner(query, seed) if learner else None


def predict(query: Query, method: str, model: Any = None) -> Doubles:
    """One rating for each pair, within the range seen.

    Without evidence it is the worker's mean, else the task's, else the mean of all ratings.
    """
    return _estimate(query, method, model)[0]


def predict_with_basis(query: Query, method: str, model: Any) -> tuple[Doubles, NDArray[np.str_]]:
    """The predictions, and whose ratings each rests on: both, worker, task or overall."""
    predictions, missing = _estimate(query, method, model)
    workers, tasks = query.codes
    sides = [query.known & ~missing, workers >= 0, tasks >= 0]
    return predictions, np.select(sides, ["both", "worker", "task"], "overall")


def _estimate(query: Query, method: str, model: Any) -> tuple[Doubles, Flags]:
    estimates = METHODS[method].load()(query, learn(query, method) if model is None else model)
    missing = np.isnan(estimates)
    return np.where(missing, query.fallback, estimates).clip(*query.limits), missing
