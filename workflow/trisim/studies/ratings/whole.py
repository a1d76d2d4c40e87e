"""Errors on whole data sets, and on shares of their training ratings."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from trisim.core.errors import InputError, naming
from trisim.core.registry import LazyModule
from trisim.io.write import write_table
from trisim.ratings.methods import METHODS
from trisim.ratings.metrics import score
from trisim.ratings.predict import learn, predict
from trisim.ratings.query import Query
from trisim.studies.ratings import ALL
from trisim.studies.ratings.slices import generator, mark_test_rows
from trisim.studies.ratings.store import NO_SOLVER, Repeat
from trisim.studies.stored import read_stored

if TYPE_CHECKING:
    from trisim.studies.ratings import similarities
else:  # so that the methods without a similarity neither load the engine nor depend on it
    similarities = LazyModule("trisim.studies.ratings.similarities")


def run(
    ratings: Path,
    dataset: str,
    entry: str,
    shares: list[float],
    repeats: int,
    test_share: float,
    solver: dict[str, Any],
    seed: int,
    out: Path,
) -> None:
    """Write the errors of a combination, such as 131, or of a method, such as `pearson`."""
    method, rows = "triplet" if entry.isdigit() else entry, []
    with naming(f"ratings.datasets.{dataset}, whole"):
        for repeat in _repeats(read_stored(ratings), dataset, shares, repeats, test_share, seed):
            query = Query(repeat.train, repeat.test)
            if METHODS[method].similarity:
                labels, model = similarities.fitted(repeat, entry, solver)
            else:
                labels, model = repeat.labels | NO_SOLVER, learn(query, method, seed)
            predicted = repeat.test.assign(method=method, prediction=predict(query, method, model))
            rows.append(score(predicted, ["method"]).assign(**labels))
            del model  # or two would be in memory at once
    columns = "dataset slice share ratings repeat method combination mae rmse converged steps"
    write_table(pd.concat(rows)[columns.split()], out)


def _repeats(
    ratings: pd.DataFrame,
    dataset: str,
    shares: list[float],
    repeats: int,
    test_share: float,
    seed: int,
) -> Iterator[Repeat]:
    """A repeat's shares are nested, and have the same test ratings as a slice called `all`."""
    for repeat in range(1, repeats + 1):
        rng = generator(seed, repeat, ALL)
        test = mark_test_rows(ratings, test_share, rng)
        if not test.any():
            raise InputError("too few ratings to hold any out. Set `whole: false`.")
        shuffled = rng.permutation(np.flatnonzero(~test))
        for share in shares:
            train = np.sort(shuffled[: max(1, round(share * len(shuffled)))])
            labels = {"dataset": dataset, "slice": ALL, "repeat": repeat, "share": share}
            yield Repeat.of(labels | {"ratings": len(train)}, ratings.iloc[train], ratings[test])


def rank(parts: list[Path], out: Path) -> None:
    """Write the scores of each data set, from the lowest MAE."""
    if not parts:
        raise InputError("no data set in ratings.datasets has `whole: true`.")
    scores = pd.concat(map(read_stored, parts)).drop(columns=["slice", "share", "repeat"])
    write_table(scores.sort_values(["dataset", "mae"], kind="stable"), out)
