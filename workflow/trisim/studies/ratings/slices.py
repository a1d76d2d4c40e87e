"""Cut slices by rank, and hold ratings out of them (paper 1, section 5)."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from trisim.io.write import write_table
from trisim.studies.stored import read_stored

# A smaller slice is listed with its size, but not run.
MIN_RATINGS = 5

Ranks = Sequence[int] | str  # the first and the last, or "all"


def cut(ratings: pd.DataFrame, workers: Ranks, tasks: Ranks, rank_tasks_among: str) -> pd.DataFrame:
    """The ratings whose worker and task both rank in range by number of ratings."""
    chosen = ratings[ratings["worker"].isin(_ranked(ratings["worker"], workers))]
    pool = ratings if rank_tasks_among == "all" else chosen
    return chosen[chosen["task"].isin(_ranked(pool["task"], tasks))]


def _ranked(ids: pd.Series, ranks: Ranks) -> pd.Index:
    counts = ids.value_counts()
    first, last = (1, len(counts)) if isinstance(ranks, str) else ranks
    return counts.index[counts.isin(counts.iloc[first - 1 : last])]  # ties included


def mark_test_rows(ratings: pd.DataFrame, share: float, rng: np.random.Generator) -> np.ndarray:
    """Mark test rows. A worker's ratings of one task stay together, so none leaks into training."""
    pair = ratings.groupby(["worker", "task"]).ngroup().to_numpy()
    count = len(np.unique(pair))
    if count < MIN_RATINGS:
        return np.zeros(len(pair), bool)
    size = min(max(round(share * count), 1), count - 1)
    return np.isin(pair, rng.permutation(count)[:size])


def generator(seed: int, repeat: int, name: str) -> np.random.Generator:
    """Seeded by the slice's name, so that no split depends on what else is configured."""
    return np.random.default_rng([seed, repeat, *name.encode()])


def split(
    ratings: Path,
    dataset: str,
    name: str,
    ranks: dict[str, Ranks],
    rank_tasks_among: str,
    repeats: int,
    test_share: float,
    seed: int,
    out: Path,
) -> None:
    """Write the slice once for each repeat, with a column `test`."""
    chosen = cut(read_stored(ratings), ranks["workers"], ranks["tasks"], rank_tasks_among)
    tables = []
    for repeat in range(1, repeats + 1):
        test = mark_test_rows(chosen, test_share, generator(seed, repeat, name))
        tables.append(chosen.assign(dataset=dataset, slice=name, repeat=repeat, test=test))
    write_table(pd.concat(tables), out)


def summarise(splits: list[Path], names: list[str], out: Path) -> None:
    """Write the size of each slice."""
    rows = []
    for name, path in zip(names, splits, strict=True):
        first = read_stored(path).query("repeat == 1")
        sizes = first["task"].nunique(), first["worker"].nunique(), len(first), first["test"].sum()
        rows.append((name, *sizes))
    write_table(pd.DataFrame(rows, columns=["slice", "tasks", "workers", "ratings", "test"]), out)
