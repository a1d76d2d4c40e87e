"""Predict the held-out ratings from the stored similarities."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from trisim.core.arrays import Doubles
from trisim.io.write import write_table
from trisim.ratings.methods import METHODS
from trisim.ratings.predict import learn, predict
from trisim.ratings.query import Query, SimilarityRows
from trisim.studies.ratings.store import NO_SOLVER, Repeat, read_fits, read_repeats

RUN = ["dataset", "slice", "repeat", "method", "combination", "converged", "steps", "residual"]


def predict_held_out(
    split: Path, similarities: list[Path], methods: list[str], seed: int = 0
) -> pd.DataFrame:
    """A row for each held-out rating of each run; the columns `RUN` say which run."""
    repeats = {repeat.labels["repeat"]: repeat for repeat in read_repeats(split)}
    if not repeats:
        return pd.DataFrame(columns=[*RUN, "worker", "task", "answer", "prediction"])
    labels, predictions = zip(*_runs(repeats, similarities, methods, seed), strict=True)
    runs = pd.DataFrame(labels)[RUN]
    rows = runs.loc[runs.index.repeat(list(map(len, predictions)))].reset_index(drop=True)
    held_out = pd.concat([repeats[number].test for number in runs["repeat"]], ignore_index=True)
    return rows.join(held_out).assign(prediction=np.concatenate(predictions))


def _runs(
    repeats: dict[int, Repeat], similarities: list[Path], methods: list[str], seed: int
) -> Iterator[tuple[dict[str, Any], Doubles]]:
    queries = {number: Query(repeat.train, repeat.test) for number, repeat in repeats.items()}
    for fit in (fit for path in similarities for fit in read_fits(path, "worker")):
        for method in methods:
            if METHODS[method].similarity == fit.labels["model"]:
                found = fit.predictions
                if found is None:
                    found = predict(queries[fit.labels["repeat"]], method, fit)
                yield fit.labels | {"method": method}, found
    for method in methods:
        if METHODS[method].similarity is None:
            for number, repeat in repeats.items():
                labels = repeat.labels | NO_SOLVER | {"method": method}
                query = queries[number]
                yield labels, predict(query, method, learn(query, method, seed))


def by_similarity(repeat: Repeat, model: SimilarityRows) -> Doubles:
    """The paper's predictions, for a job that cannot store the similarity itself."""
    return predict(Query(repeat.train, repeat.test), "triplet", model)


def write(split: Path, similarities: list[Path], methods: list[str], seed: int, out: Path) -> None:
    write_table(predict_held_out(split, similarities, methods, seed), out)
