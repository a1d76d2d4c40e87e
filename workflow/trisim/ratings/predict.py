"""Predict with any method, under the fallbacks and clipping that all of them share."""

from typing import Any

import numpy as np

from trisim.core.arrays import Codes, Doubles
from trisim.ratings.methods import METHODS
from trisim.ratings.query import Query

BASES = np.array(["both", "worker", "task", "overall"])


def learn(query: Query, method: str, seed: int = 0) -> Any:
    """Fit and return the model of `method`, or None if the method does not fit its own."""
    learner = METHODS[method].learner
    return learner(query, seed) if learner else None


def predict(query: Query, method: str, model: Any = None) -> Doubles:
    """Predict a rating for each pair in `query`, clipped to the range of the known ratings.

    Where the method has no estimate, use the worker's mean, else the task's, else the overall mean.
    """
    return predict_with_basis(query, method, model)[0]


def predict_with_basis(query: Query, method: str, model: Any) -> tuple[Doubles, Codes]:
    """Return the predictions, and for each an index into `BASES`: whose ratings it rests on."""
    estimates = METHODS[method].load()(query, learn(query, method) if model is None else model)
    missing, (workers, tasks) = np.isnan(estimates), query.codes
    bases = np.select([query.known & ~missing, workers >= 0, tasks >= 0], [0, 1, 2], 3)
    return np.where(missing, query.fallback, estimates).clip(*query.limits), bases
