"""Predict with any method, under the fallbacks and clipping that all of them share."""

from collections.abc import Callable
from pkgutil import resolve_name

import numpy as np

from trisim.errors import InputError
from trisim.ratings.methods import METHODS
from trisim.ratings.query import Floats, Query, Similarity

# Gives one estimate for each known pair of the query, or NaN where it has no evidence.
Predictor = Callable[[Query, Similarity | None], Floats]


def predict(query: Query, method: str, model: Similarity | None = None) -> Floats:
    """One rating for each pair, within the range seen.

    Without evidence it is the worker's mean, else the task's, else the mean of all ratings.
    """
    if method not in METHODS:
        raise InputError(f"no method {method!r}; choose from {', '.join(METHODS)}")
    predictor: Predictor = resolve_name(f"trisim.{METHODS[method].predictor}")
    estimates = np.full(len(query.known), np.nan)
    estimates[query.known] = predictor(query, model)
    return np.where(np.isnan(estimates), query.fallback, estimates).clip(*query.limits)
