"""Simulated ratings with long-tailed numbers of ratings per worker and per task."""

import numpy as np
import pandas as pd
from scipy.stats import norm

FULL_SIZE = {"workers": 249_550, "tasks": 33_795, "count": 1_288_705}  # the paper's whole data
MILLION = {"workers": 6_000, "tasks": 3_700, "count": 1_000_000, "skew": (0.9, 1.1)}


def simulated_ratings(workers, tasks, count, answers=5, skew=(1.75, 2.0), seed=0) -> pd.DataFrame:
    """Everyone has one rating; the rest fall by log-normal weights, whose spreads are `skew`.

    The default spreads give MovieTweetings' shape. A rating is two biases and noise.
    """
    rng = np.random.default_rng(seed)
    weights = [
        np.exp(spread * _normal_quantiles(n))
        for spread, n in zip(skew, (workers, tasks), strict=True)
    ]

    def draw(size: int) -> list[np.ndarray]:
        return [rng.choice(len(w), size, p=w / w.sum()) for w in weights]

    worker, task = draw(max(workers, tasks))
    worker[:workers], task[:tasks] = np.arange(workers), np.arange(tasks)
    cells = worker * tasks + rng.permutation(task)
    if count == workers * tasks:
        cells = np.arange(count)
    while len(cells := pd.unique(cells)) < count:
        worker, task = draw(count - len(cells))
        cells = np.concatenate([cells, worker * tasks + task])
    worker, task = np.divmod(cells, tasks)
    liking = rng.normal(0, 0.5, workers)[worker] + rng.normal(0, 0.5, tasks)[task]
    liking += rng.normal(0, 0.7, count)
    answer = np.clip(np.ceil((3.2 + liking) * answers / 5), 1, answers).astype(int)
    return pd.DataFrame({"worker": worker, "task": task, "answer": answer})


def _normal_quantiles(count: int) -> np.ndarray:
    """Evenly spread instead of drawn, so that no one object takes most of the weight by luck."""
    return norm.ppf((np.arange(count) + 0.5) / count)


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
