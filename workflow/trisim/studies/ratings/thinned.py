"""Errors on slices from which ratings are dropped at random, until they are sparse."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from trisim.io.write import write_table
from trisim.studies.ratings.scoring import scores
from trisim.studies.ratings.slices import generator, mark_test_rows
from trisim.studies.ratings.store import Repeat
from trisim.studies.stored import read_stored


def run(
    splits: list[Path],
    fill: dict[str, float],
    entries: list[str],
    repeats: int,
    test_share: float,
    solver: dict[str, Any],
    seed: int,
    out: Path,
) -> None:
    """Write the errors on each slice, thinned to its `fill`."""
    slices = {path.stem: read_stored(path).query("repeat == 1") for path in splits}
    thinned = (
        repeat
        for name, ratings in slices.items()
        for repeat in thin(ratings, name, fill[name], repeats, test_share, seed)
    )
    write_table(scores(thinned, entries, solver, seed), out)


def thin(
    ratings: pd.DataFrame, name: str, fill: float, repeats: int, test_share: float, seed: int
) -> Iterator[Repeat]:
    """Each repeat keeps other ratings, in at most a share `fill` of the slice's cells."""
    cells = ratings["worker"].nunique() * ratings["task"].nunique()
    for repeat in range(1, repeats + 1):
        rng = generator(seed, repeat, f"{name} thinned")
        kept = ratings.iloc[rng.permutation(len(ratings))[: round(fill * cells)]]
        if (test := mark_test_rows(kept, test_share, rng)).any():
            size = {"ratings": len(kept), "filled": len(kept) / cells}
            yield Repeat.of({"slice": name, "repeat": repeat} | size, kept[~test], kept[test])
