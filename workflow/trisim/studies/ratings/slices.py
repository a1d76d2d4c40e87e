"""Cut slices by rank, and hold ratings out of them (paper 1, section 5)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from trisim.data.columns import ROLES
from trisim.data.triplets import Triplets

MIN_RATINGS = 5  # A slice with fewer ratings is listed with its size, but not run.

Ranks = Sequence[int] | str  # the first and last rank to keep, or "all"


@dataclass(frozen=True)
class Holdout:
    """How many random splits to make, and what share of the ratings each holds out."""

    repeats: int
    test_share: float
    seed: int

    def draws(self, name: str) -> Iterator[tuple[int, np.random.Generator]]:
        """Yield each repeat's number and a random generator, seeded by the slice's `name`."""
        for repeat in range(1, self.repeats + 1):
            yield repeat, np.random.default_rng([self.seed, repeat, *name.encode()])


class Repeat:
    """One split into training and test ratings. Its `labels` become columns of the results."""

    def __init__(self, labels: dict[str, Any], train: pd.DataFrame, test: pd.DataFrame) -> None:
        # Keep the ids in plain text order (10 before 9), because the seeded results depend on it.
        ordered = dict.fromkeys(["worker", "task"], pd.CategoricalDtype(ordered=True))
        self.train = Triplets.from_frame(train[list(ROLES)].astype(ordered), ratings=True)
        self.labels, self.test = labels, test[list(ROLES)]


def cut(ratings: pd.DataFrame, workers: Ranks, tasks: Ranks, rank_tasks_among: str) -> pd.DataFrame:
    """Keep the ratings whose worker and task are in the given ranks by number of ratings."""
    chosen = ratings[ratings["worker"].isin(_ranked(ratings["worker"], workers))]
    pool = ratings if rank_tasks_among == "all" else chosen
    return chosen[chosen["task"].isin(_ranked(pool["task"], tasks))]


def _ranked(ids: pd.Series, ranks: Ranks) -> pd.Index:
    counts = ids.value_counts()
    first, last = (1, len(counts)) if isinstance(ranks, str) else ranks
    return counts.index[counts.isin(counts.iloc[first - 1 : last])]  # Tied ids are all kept.


def mark_test_rows(ratings: pd.DataFrame, share: float, rng: np.random.Generator) -> np.ndarray:
    """Mark test rows. A worker's ratings of one task stay together, so none leaks into training."""
    pair = ratings.groupby(["worker", "task"]).ngroup().to_numpy()
    count = len(np.unique(pair))
    if count < MIN_RATINGS:
        return np.zeros(len(pair), bool)
    size = min(max(round(share * count), 1), count - 1)
    return np.isin(pair, rng.permutation(count)[:size])


def split(
    ratings: pd.DataFrame, dataset: str, name: str, rule: dict[str, Any], holdout: Holdout
) -> pd.DataFrame:
    """Cut a slice by `rule`, and return a copy for each repeat, with its `test` rows marked."""
    chosen = cut(ratings, **rule).assign(dataset=dataset, slice=name)
    return pd.concat(
        chosen.assign(repeat=repeat, test=mark_test_rows(chosen, holdout.test_share, rng))
        for repeat, rng in holdout.draws(name)
    )


def repeats_of(split: pd.DataFrame) -> Iterator[Repeat]:
    """Yield the repeats in a table made by `split`, skipping any that has no test rows."""
    keys = ["dataset", "slice", "repeat"]
    for labels, rows in split.groupby(keys):
        if (test := rows["test"]).any():
            yield Repeat(dict(zip(keys, labels, strict=True)), rows[~test], rows[test])


def summarise(splits: list[pd.DataFrame], names: list[str]) -> pd.DataFrame:
    """Count each slice's tasks, workers, ratings and held-out ratings."""
    rows = []
    for name, table in zip(names, splits, strict=True):
        first = table.query("repeat == 1")
        sizes = first["task"].nunique(), first["worker"].nunique(), len(first), first["test"].sum()
        rows.append((name, *sizes))
    return pd.DataFrame(rows, columns=["slice", "tasks", "workers", "ratings", "test"])
