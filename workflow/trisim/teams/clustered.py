"""The paper's teams, which keep similar workers apart (Yamakawa and Tajima, section 7).

Each method rests on balanced clustering, in which the clusters' sizes differ by at most one.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from trisim.core.arrays import Codes, Doubles
from trisim.teams.trial import Trial

_RESTARTS = 10
_MAX_STEPS = 50


def direct(trial: Trial, n_teams: int, rng: np.random.Generator) -> Codes:
    """Form teams by k-medoids with similarity as the distance, so that teammates are dissimilar."""
    return k_medoids(trial.similarity, n_teams, rng)


def dealt(trial: Trial, n_teams: int, rng: np.random.Generator) -> Codes:
    """Cluster similar workers. Each team takes one from each cluster."""
    size = trial.crowd.n_workers // n_teams
    return _deal(k_medoids(1 - trial.similarity, size, rng), n_teams, rng)


def one_hot(trial: Trial, n_teams: int, rng: np.random.Generator) -> Codes:
    """Cluster one-hot answer vectors (Matsuda and Tajima). A team takes one from each cluster."""
    crowd = trial.crowd
    cells, column = np.unique(crowd.task * crowd.n_answers + crowd.answer, return_inverse=True)
    points = sparse.csr_array((crowd.share, (crowd.worker, column)), (crowd.n_workers, len(cells)))
    return _deal(k_means(points, crowd.n_workers // n_teams, rng), n_teams, rng)


def _deal(cluster: Codes, n_teams: int, rng: np.random.Generator) -> Codes:
    """Deal each cluster's workers round the teams, in random order."""
    return np.argsort(np.lexsort((rng.random(len(cluster)), cluster))) % n_teams


def assign(cost: Doubles, pinned: Codes | None = None) -> Codes:
    """The cheapest balanced assignment of rows to columns. Row `pinned[k]` must go to column k."""
    n_rows, n_groups = cost.shape
    group = np.empty(n_rows, np.intp)
    free = np.arange(n_rows)
    if pinned is not None:
        group[pinned], free = np.arange(n_groups), np.delete(free, pinned)
    if not len(free):
        return group
    seats = -(-len(free) // n_groups) * n_groups
    # The solver needs a square table, so add dummy rows that can fill only a group's last place.
    table = np.full((seats, seats), np.inf)
    # Centring each column leaves the optimum as it is, and speeds the solver up.
    price = cost.mean(axis=0)
    table[len(free) :, -n_groups:] = -price
    table[: len(free)] = np.tile(cost[free] - price, seats // n_groups)
    group[free] = linear_sum_assignment(table)[1][: len(free)] % n_groups
    return group


def k_medoids(distance: Doubles, k: int, rng: np.random.Generator) -> Codes:
    """Minimise the distance from each object to the medoid of its cluster, itself a member."""
    distance = distance.copy()
    np.fill_diagonal(distance, 0)

    def around(medoids: Codes) -> Codes:
        return assign(distance[:, medoids], medoids)

    def improve(group: Codes) -> tuple[float, Codes]:
        spread = np.sum(distance, axis=1, where=group[:, None] == group)
        order = np.lexsort((spread, group))
        medoids = order[np.searchsorted(group[order], np.arange(k))]
        return float(spread[medoids].sum()), around(medoids)

    return _best([around(rng.choice(len(distance), k, False)) for _ in range(_RESTARTS)], improve)


def k_means(points: sparse.csr_array, k: int, rng: np.random.Generator) -> Codes:
    """Minimise the squared distance from each row to the mean of its cluster."""
    count = points.shape[0]

    def around(members: Doubles) -> Doubles:
        centres = points.T @ (members / members.sum(axis=0))
        cost: Doubles = np.sum(centres**2, axis=0) - 2 * (points @ centres)  # omits |point|²
        return cost

    def improve(group: Codes) -> tuple[float, Codes]:
        cost = around(np.eye(k)[group])
        return float(cost[np.arange(count), group].sum()), assign(cost)

    seeds = (np.arange(count)[:, None] == rng.choice(count, k, False) for _ in range(_RESTARTS))
    return _best([assign(around(seed.astype(float))) for seed in seeds], improve)


def _best(starts: list[Codes], improve: Callable[[Codes], tuple[float, Codes]]) -> Codes:
    """Improve each starting clustering while its cost falls, and return the cheapest result.

    `improve` returns the cost of a clustering, and the clustering to try next.
    """
    ends = []
    for group in starts:
        lowest, kept = np.inf, group
        for _ in range(_MAX_STEPS):
            cost, successor = improve(group)
            if cost >= lowest:
                break
            lowest, kept, group = cost, group, successor
            if np.array_equal(group, kept):
                break
        ends.append((lowest, kept))
    return min(ends, key=lambda end: end[0])[1]
