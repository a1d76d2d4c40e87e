"""Predict the held-out ratings from the stored similarities."""

from pathlib import Path

import numpy as np
import pandas as pd

from trisim.ratings.methods import METHODS
from trisim.ratings.predict import learn, predict
from trisim.ratings.query import Query
from trisim.studies.ratings.slices import repeats_of
from trisim.studies.ratings.store import NO_SOLVER, read_fits

RUN = ["dataset", "slice", "repeat", "method", "combination", "converged", "steps", "residual"]


def predict_held_out(
    split: pd.DataFrame, similarities: list[Path], methods: list[str], seed: int = 0
) -> pd.DataFrame:
    """Predict each run's held-out ratings, one to a row. The columns in `RUN` identify the run."""
    repeats = {repeat.labels["repeat"]: repeat for repeat in repeats_of(split)}
    if not repeats:
        return pd.DataFrame(columns=[*RUN, "worker", "task", "answer", "prediction"])
    queries = {number: Query(repeat.train, repeat.test) for number, repeat in repeats.items()}
    labels, predictions = [], []
    for fit in read_fits(similarities):
        stored = fit.cells["predictions"]
        for method in [name for name in methods if METHODS[name].similarity == fit.labels["model"]]:
            labels.append(fit.labels | {"method": method})
            query = queries[fit.labels["repeat"]]
            predictions.append(stored.values if stored.is_valid else predict(query, method, fit))
    for method in [name for name in methods if METHODS[name].similarity is None]:
        for number, query in queries.items():
            labels.append(repeats[number].labels | NO_SOLVER | {"method": method})
            predictions.append(predict(query, method, learn(query, method, seed)))
    runs = pd.DataFrame(labels)[RUN]
    rows = runs.loc[runs.index.repeat(list(map(len, predictions)))].reset_index(drop=True)
    held_out = pd.concat([repeats[number].test for number in runs["repeat"]], ignore_index=True)
    return rows.join(held_out).assign(prediction=np.concatenate(predictions))
