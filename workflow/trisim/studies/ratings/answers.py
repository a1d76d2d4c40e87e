"""One combination's answer similarity, as a long table."""

from pathlib import Path

import pandas as pd

from trisim.studies.parquet import write_parquet
from trisim.studies.ratings.store import read_fits

KEYS = ["dataset", "slice", "repeat", "combination"]


def write(similarity: Path, ranking: Path, out: Path) -> None:
    winner = ranking.read_text().split()[0]
    repeats = [
        fit.matrices["answer"]
        .reset_index(names="a")
        .melt("a", var_name="b", value_name="similarity")
        .assign(**fit.labels)
        for fit in read_fits(similarity)
        if fit.labels["combination"] == winner
    ]
    write_parquet(pd.concat(repeats)[[*KEYS, "a", "b", "similarity", "converged"]], out)
