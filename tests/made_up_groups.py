"""Made-up crowds with and without groups of workers, and crowds of known agreement."""

import numpy as np

import crowd_kinds as kinds
from crowd_kinds import from_rows, noisy
from trisim import Triplets
from trisim.consensus import agreement


def smoothly_lenient(rng):
    """All see one hidden score, and their lines are spread with no gap."""
    workers = rng.integers(6, 30)
    seen = rng.normal(size=600) + rng.normal(0, 0.4, (workers, 600))
    return from_rows(rng, seen > rng.normal(0.5, 0.35, (workers, 1)), seen[0] > 0.5)


def own_confusions(rng):
    """Each worker confuses the labels in a way of their own."""
    truth, rows = rng.integers(0, 4, 500), []
    for _ in range(rng.integers(6, 30)):
        confusion = rng.dirichlet(np.ones(4), 4) * 0.4 + 0.6 * np.eye(4)
        rows.append((rng.random((500, 1)) > confusion.cumsum(axis=1)[truth]).sum(axis=1))
    return from_rows(rng, rows, truth)


def schools(rng, count=2, workers=20, votes=5, tasks=1500):
    """Each reads a third of the tasks in its own way. A worker's school is their id % `count`."""
    truth = rng.integers(0, 4, tasks)
    views = [truth, *(noisy(rng, truth, 0.67, 4) for _ in range(count - 1))]
    rows = [noisy(rng, views[w % count], rng.uniform(0.75, 0.95), 4) for w in range(workers)]
    return from_rows(rng, rows, truth, votes)


def three_schools(rng):
    return schools(rng, 3, 12, None, 500)


WITHOUT = [
    kinds.experts_and_one_poor, kinds.experts_only, kinds.experts_among_novices,
    kinds.rare_positives, kinds.half_guessers, kinds.hard_and_easy_tasks, kinds.very_small_pilot,
    kinds.equal_workers, kinds.rare_and_borderline, kinds.a_team_for_each_batch,
    kinds.tempting_mistakes, kinds.long_tailed_labels, kinds.ordinal_scale, smoothly_lenient,
    own_confusions,
]  # fmt: skip
WITH = [
    kinds.strict_and_lenient, kinds.few_strict_among_lenient, kinds.experts_and_models,
    kinds.experts_and_many_models, kinds.swapped_labels, schools, three_schools,
]  # fmt: skip


def rated(rng, tasks, workers, shares, right, filled=1.0):
    """Workers who know the truth with the chance `right`, and otherwise guess as it is spread."""
    truth = rng.choice(len(shares), tasks, p=shares)
    guesses = rng.choice(len(shares), (workers, tasks), p=shares)
    rows = np.where(rng.random((workers, tasks)) < right, truth, guesses)
    worker, task = np.nonzero(rng.random((workers, tasks)) < filled)
    return Triplets.from_frame({"worker": worker, "task": task, "answer": rows[worker, task]})


def coverage(repeats, tasks, workers, shares, right, filled=1.0, scale="nominal"):
    """How often each interval holds the true value, which is known for `rated` workers."""
    rng, shares, kappa = np.random.default_rng(0), np.array(shares), right**2
    apart = (1 - kappa) * (chance := 1 - shares @ shares)
    true = {"raw": 1 - apart, "ac1": 1 - apart / (1 - chance / (len(shares) - 1))}
    held = {}
    for _ in range(repeats):
        crowd = rated(rng, tasks, workers, shares, right, filled)
        found = dict(agreement.overall(crowd, scale, False).iterrows())
        if len(pairs := agreement.by_pair(crowd)):
            found["cohen"] = pairs.iloc[0]
        for name, row in found.items():
            if not np.isnan(row["value"]):
                held.setdefault(name, []).append(row["low"] <= true.get(name, kappa) <= row["high"])
    return {name: np.mean(hits) for name, hits in held.items()}
