"""Simulated ratings, with long-tailed numbers of ratings for each worker and each task."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtri

from trisim.io.write import write_table


def simulated_ratings(
    workers: int,
    tasks: int,
    count: int,
    answers: int = 5,
    skew: tuple[float, float] = (1.75, 2.0),
    seed: int = 0,
) -> pd.DataFrame:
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
    return np.asarray(ndtri((np.arange(count) + 0.5) / count))


def write(workers: int, tasks: int, count: int, seed: int, out: Path) -> None:
    """Write `count` ratings, as `ingest` would."""
    ratings = simulated_ratings(workers, tasks, count, seed=seed)
    write_table(ratings.astype({"worker": str, "task": str, "answer": float}), out)
