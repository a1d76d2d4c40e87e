from itertools import product

import numpy as np
import pytest
from scipy import sparse

from made_up_crowd import crowd_from_matrix
from trisim.teams.clustered import assign, k_means, k_medoids
from trisim.teams.methods import form_teams
from trisim.teams.trial import Trial


@pytest.mark.parametrize(("rows", "groups"), [(6, 3), (7, 3), (7, 2), (5, 4), (3, 3), (4, 1)])
@pytest.mark.parametrize("pin", [False, True])
def test_the_assignment_is_the_cheapest_balanced_one(rows, groups, pin):
    rng = np.random.default_rng(rows)
    cost, pinned = rng.normal(size=(rows, groups)), rng.permutation(rows)[: groups * pin]
    allowed = [
        choice
        for choice in map(np.array, product(range(groups), repeat=rows))
        if np.ptp(np.bincount(choice, minlength=groups)) <= 1
        and np.array_equal(choice[pinned], np.arange(len(pinned)))
    ]
    best = min(allowed, key=lambda choice: cost[np.arange(rows), choice].sum())
    assert assign(cost, pinned if pin else None).tolist() == best.tolist()


def test_planted_clusters_are_found():
    rng = np.random.default_rng(0)
    kind = rng.permutation(22) % 4
    points = 10 * np.eye(4)[kind] + rng.normal(size=(22, 4))
    distance = np.linalg.norm(points[:, None] - points, axis=2)
    for found in k_medoids(distance, 4, rng), k_means(sparse.csr_array(points), 4, rng):
        assert np.array_equal(found[:, None] == found, kind[:, None] == kind)


@pytest.mark.parametrize("method", ["direct", "dealt", "one_hot"])
def test_the_papers_methods_keep_copies_apart(method):
    rng = np.random.default_rng(0)
    kind = np.arange(12) % 3
    crowd = crowd_from_matrix(rng.integers(4, size=(3, 40))[kind], np.full(40, -1))
    team = form_teams(method, Trial(crowd), 4, rng)
    if method == "direct":  # it keeps members unlike the medoid, not unlike one another
        assert all(len(set(kind[team == number])) > 1 for number in range(4))
    else:
        assert len(set(zip(team, kind, strict=True))) == 12
