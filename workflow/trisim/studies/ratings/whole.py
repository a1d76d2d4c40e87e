"""Errors on whole data sets, and on shares of their training ratings."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from trisim.core.errors import InputError, naming
from trisim.io.write import write_table
from trisim.studies.ratings import ALL
from trisim.studies.ratings.scoring import scores
from trisim.studies.ratings.slices import generator, mark_test_rows
from trisim.studies.ratings.store import Repeat
from trisim.studies.stored import read_stored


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
    with naming(f"ratings.datasets.{dataset}, whole"):
        splits = whole_repeats(read_stored(ratings), dataset, shares, repeats, test_share, seed)
        table = scores(splits, [entry], solver, seed)
    columns = "dataset slice share ratings repeat method combination mae rmse converged steps"
    write_table(table[columns.split()], out)


def whole_repeats(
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
    table = pd.concat(map(read_stored, parts)).drop(columns=["slice", "share", "repeat"])
    write_table(table.sort_values(["dataset", "mae"], kind="stable"), out)
