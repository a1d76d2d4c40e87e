"""The experiments on thinned slices and on whole data sets, which store nothing but their scores.

An *entry* is a combination such as 131, or a method such as `pearson`.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from trisim.core.errors import InputError
from trisim.core.registry import LazyModule
from trisim.ratings.methods import METHODS
from trisim.ratings.predict import learn, predict
from trisim.ratings.query import Query
from trisim.studies.ratings.slices import Holdout, Repeat, mark_test_rows
from trisim.studies.ratings.store import NO_SOLVER

# A lazy import, so that jobs without a similarity neither load the engine nor rerun if it changes.
similarities = LazyModule("trisim.studies.ratings.similarities")


def scores(
    repeats: Iterable[Repeat], entries: list[str], solver: dict[str, Any], seed: int = 0
) -> pd.DataFrame:
    """Return the MAE and RMSE of each of `entries`, such as "131" or "pearson", in each repeat.

    Each model is fitted, scored and then discarded.
    """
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
            del model  # Free this model before the next is fitted.
    return pd.DataFrame(rows)


def thinned(
    splits: list[pd.DataFrame],
    fill: dict[str, float],
    entries: list[str],
    holdout: Holdout,
    solver: dict[str, Any],
) -> pd.DataFrame:
    """Measure the errors of each of `entries`, such as "131", on sparser samples of the slices.

    `fill` maps each slice's name to the share of its (worker, task) cells that keep a rating.
    """
    repeats = (
        repeat
        for split, (name, share) in zip(splits, fill.items(), strict=True)
        for repeat in thin(split.query("repeat == 1"), name, share, holdout)
    )
    return scores(repeats, entries, solver, holdout.seed)


def thin(ratings: pd.DataFrame, name: str, fill: float, holdout: Holdout) -> Iterator[Repeat]:
    """Yield a train/test split of a new random sample of `ratings` for each repeat.

    The sample is sized to fill at most the share `fill` of the workers x tasks matrix.
    """
    cells = ratings["worker"].nunique() * ratings["task"].nunique()
    for repeat, rng in holdout.draws(f"{name} thinned"):
        kept = ratings.iloc[rng.permutation(len(ratings))[: round(fill * cells)]]
        if (test := mark_test_rows(kept, holdout.test_share, rng)).any():
            size = {"ratings": len(kept), "filled": len(kept) / cells}
            yield Repeat({"slice": name, "repeat": repeat} | size, kept[~test], kept[test])


def whole(
    ratings: pd.DataFrame,
    dataset: str,
    entry: str,
    shares: list[float],
    holdout: Holdout,
    solver: dict[str, Any],
) -> pd.DataFrame:
    """Measure the errors of `entry`, such as "131" or "pearson", on a whole data set.

    It is trained once for each fraction in `shares`, on that fraction of the training ratings.
    """
    table = scores(whole_repeats(ratings, dataset, shares, holdout), [entry], solver, holdout.seed)
    columns = "dataset slice share ratings repeat method combination mae rmse converged steps"
    return table[columns.split()]


def whole_repeats(
    ratings: pd.DataFrame, dataset: str, shares: list[float], holdout: Holdout
) -> Iterator[Repeat]:
    """Yield a train/test split of the whole data set for each repeat and each of `shares`.

    A share is the fraction of the training ratings to keep. Within one repeat, all the splits have
    the same test ratings.
    """
    for repeat, rng in holdout.draws("all"):
        test = mark_test_rows(ratings, holdout.test_share, rng)
        if not test.any():
            raise InputError("too few ratings to hold any out. Set `whole: false`.")
        shuffled = rng.permutation(np.flatnonzero(~test))
        for share in shares:
            train = np.sort(shuffled[: max(1, round(share * len(shuffled)))])
            labels = {"dataset": dataset, "slice": "all", "repeat": repeat, "share": share}
            yield Repeat(labels | {"ratings": len(train)}, ratings.iloc[train], ratings[test])


def rank(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """Join the scores on whole data sets, and sort them by data set and then by MAE."""
    if not parts:
        raise InputError("no data set in ratings.datasets has `whole: true`.")
    table = pd.concat(parts).drop(columns=["slice", "share", "repeat"])
    return table.sort_values(["dataset", "mae"], kind="stable")
