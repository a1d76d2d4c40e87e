"""Simulated ratings with long-tailed numbers of ratings per worker and per task."""

import numpy as np
import pandas as pd

from trisim.studies.ratings.ingest import simulated_ratings as simulated_ratings

FULL_SIZE = {"workers": 249_550, "tasks": 33_795, "count": 1_288_705}  # the paper's whole data
FIFTH = {name: size // 5 for name, size in FULL_SIZE.items()}
MILLION = {"workers": 6_000, "tasks": 3_700, "count": 1_000_000, "skew": (0.9, 1.1)}


def filled(workers, tasks, answers, fill, seed=0) -> pd.DataFrame:
    """Answers drawn evenly, in a share `fill` of the cells."""
    rng = np.random.default_rng(seed)
    worker, task = np.nonzero(rng.random((workers, tasks)) < fill)
    answer = rng.integers(answers, size=len(worker))
    return pd.DataFrame({"worker": worker, "task": task, "answer": answer})


def shape(ratings: pd.DataFrame, role: str) -> dict[str, float]:
    """How unevenly the ratings fall on one role's objects."""
    counts = np.sort(ratings[role].value_counts().to_numpy())[::-1]
    shares = np.cumsum(counts) / counts.sum()
    return {
        "mean": counts.mean(),
        "single": np.mean(counts == 1),
        **{f"top {part:.0%}": shares[int(part * len(counts))] for part in (0.01, 0.1, 0.5)},
        "gini": 2 * shares.mean() - 1,
    }
