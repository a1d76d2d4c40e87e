"""Fit, predict and score in one pass, for the experiments that store nothing but their scores."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pandas as pd

from trisim.core.registry import LazyModule
from trisim.ratings.methods import METHODS
from trisim.ratings.predict import learn, predict
from trisim.ratings.query import Query
from trisim.studies.ratings.store import NO_SOLVER, Repeat

if TYPE_CHECKING:
    from trisim.studies.ratings import similarities
else:  # so that the methods without a similarity neither load the engine nor depend on it
    similarities = LazyModule("trisim.studies.ratings.similarities")


def scores(
    repeats: Iterable[Repeat], entries: list[str], solver: dict[str, Any], seed: int = 0
) -> pd.DataFrame:
    """A row for each repeat and entry: a combination such as 131, or a method such as `pearson`."""
    rows = []
    for repeat in repeats:
        query = Query(repeat.train, repeat.test)
        for entry in entries:
            method = "triplet" if entry.isdigit() else entry
            if METHODS[method].similarity:
                labels, model = similarities.fitted(repeat, entry, solver)
            else:
                labels, model = repeat.labels | NO_SOLVER, learn(query, method, seed)
            error = predict(query, method, model) - repeat.test["answer"].to_numpy()
            measures = {"mae": abs(error).mean(), "rmse": (error**2).mean() ** 0.5}
            rows.append(labels | {"method": method} | measures)
            del model  # or two would be in memory at once
    return pd.DataFrame(rows)
