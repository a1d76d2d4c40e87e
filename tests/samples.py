"""Seeded, simulated triplets of many shapes."""

import numpy as np
import pandas as pd


def random_triplets(workers, tasks, answers, count, seed, repeats=False):
    rng = np.random.default_rng(seed)
    cells = rng.choice(workers * tasks, count, replace=repeats)
    return pd.DataFrame(
        {"worker": cells // tasks, "task": cells % tasks, "answer": rng.integers(0, answers, count)}
    )


def disconnected(seed):
    islands = [random_triplets(5, 6, 3, 18, seed + i) + 10 * i for i in range(2)]
    alone = pd.DataFrame({"worker": [99], "task": [99], "answer": [99]})
    return pd.concat([*islands, alone], ignore_index=True)


SHAPES = {
    "sparse": lambda seed: random_triplets(45, 70, 5, 130, seed),
    "complete": lambda seed: random_triplets(12, 9, 4, 108, seed),
    "disconnected": disconnected,
    "twins": lambda seed: random_triplets(3, 110, 2, 230, seed),
    "one answer": lambda seed: random_triplets(14, 10, 1, 50, seed),
    "one task": lambda seed: random_triplets(14, 1, 3, 14, seed),
    "many answers": lambda seed: random_triplets(40, 36, 25, 150, seed),
    "mostly answers": lambda seed: random_triplets(9, 12, 60, 90, seed),
    "several answers": lambda seed: random_triplets(6, 7, 4, 90, seed, repeats=True),
}


def long_tailed(workers, tasks, count, seed):
    """Ratings in which most workers and tasks occur once or twice."""
    rng = np.random.default_rng(seed)

    def draw(size):
        weights = 1 / np.arange(3, size + 3)
        return rng.choice(size, count, p=weights / weights.sum())

    table = pd.DataFrame({"worker": draw(workers), "task": draw(tasks)}).drop_duplicates()
    return table.assign(answer=rng.binomial(10, 0.72, len(table))).reset_index(drop=True)
