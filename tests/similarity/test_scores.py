"""Scores and neighbours."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.stats import binomtest

import oracle
from samples import SHAPES, long_tailed, random_triplets
from trisim import InputError, SimRank, TripletSimRank

MATRICES = {"worker": "workers_", "task": "tasks_", "answer": "answers_"}


@pytest.mark.parametrize("shape", [*SHAPES, "long tails"])
def test_neighbours_are_the_best_scores_with_their_similarities(shape):
    triplets = SHAPES[shape](3) if shape in SHAPES else long_tailed(500, 150, 1500, seed=3)
    model = TripletSimRank().fit(triplets)
    for role, name in MATRICES.items():
        whole = getattr(model, name)
        scores = model.scores(role, whole.index)
        np.testing.assert_allclose(scores, scores.T, atol=1e-6)
        assert ((scores >= 0) & (scores <= 1)).all(axis=None)
        everyone = pd.DataFrame({"similarity": whole.stack(), "score": scores.stack()})
        everyone = everyone.rename_axis(["a", "b"]).reset_index().query("a != b")
        everyone = everyone.sort_values(["a", "score", "b"], ascending=[True, False, True])
        for top in 3, None:
            expected = everyone.groupby("a").head(top or len(whole)).reset_index(drop=True)
            assert_frame_equal(model.neighbours(role, top), expected)


def test_strong_agreement_scores_its_wilson_bound():
    triplets = random_triplets(8, 40, 2, 300, seed=0)
    scores = TripletSimRank().fit(triplets).scores("worker", range(8))
    answers = [set(zip(g.task, g.answer, strict=True)) for _, g in triplets.groupby("worker")]
    for a, b in combinations(range(8), 2):
        same, fewer = len(answers[a] & answers[b]), min(len(answers[a]), len(answers[b]))
        bound = binomtest(same, fewer).proportion_ci(method="wilson").low
        assert bound - 1e-4 <= scores.loc[a, b] <= max(bound, 0.5) + 1e-4


@pytest.mark.parametrize("worker", [0, 5])
def test_a_near_copy_is_the_nearest_neighbour(worker):
    triplets = long_tailed(300, 500, 4000, seed=0)
    copy = triplets[triplets.worker == worker].sample(frac=0.8, random_state=0).assign(worker=-1)
    copy.iloc[::10, 2] = 0
    nearest = TripletSimRank().fit(pd.concat([triplets, copy])).neighbours("worker", 1)
    assert nearest.set_index("a").b[worker] == -1


def test_workers_with_nothing_in_common_are_linked_through_others():
    rng = np.random.default_rng(0)
    fans = [(w, 20 * (w % 4) + t) for w in range(60) for t in rng.choice(20, 8, replace=False)]
    halves = [(100 + t % 2, t) for t in range(20)]  # both of genre 0, with no film in common
    triplets = pd.DataFrame(fans + halves, columns=["worker", "task"])
    triplets["answer"] = rng.integers(0, 3, len(triplets))
    scores = TripletSimRank().fit(triplets).scores("worker", [100]).loc[100]
    assert scores[101] > 0.3 > scores[[w for w in range(60) if w % 4]].max()


def test_neighbours_do_not_depend_on_row_order():
    triplets = long_tailed(400, 200, 1500, seed=0)
    first, second = (TripletSimRank().fit(t) for t in (triplets, triplets[::-1]))
    assert_frame_equal(first.neighbours("worker"), second.neighbours("worker"), check_exact=True)


@pytest.mark.parametrize("directed", [False, True])
def test_two_way_models_have_neighbours_too(directed):
    model = SimRank(directed=directed).fit(random_triplets(45, 35, 1, 90, 0)[["worker", "task"]])
    role, whole = ("node", model.nodes_) if directed else ("right", model.right_)
    found = model.neighbours(role, 2)
    assert found.score.between(0, 1).all()
    assert list(found.similarity) == [
        whole.loc[pair] for pair in zip(found.a, found.b, strict=True)
    ]


def test_a_hundred_thousand_tasks_with_three_labellers_are_eight_patterns():
    model = TripletSimRank().fit(random_triplets(3, 100_000, 2, 300_000, seed=0))
    assert len(model._index.order) == 8
    found = model.neighbours("task", 2)
    assert (found.a != found.b).all()
    assert found.score.nunique() <= 8


def test_self_similarity_is_the_formula_on_the_diagonal():
    triplets = SHAPES["sparse"](0)
    model = TripletSimRank(iterations=3).fit(triplets)
    codes, before = oracle.encode(triplets), oracle.similarities(triplets, (1, 1, 1), 2)
    for role, (y, z) in enumerate(oracle.OTHERS):
        pairs = before[y][codes[y]][:, codes[y]] * before[z][codes[z]][:, codes[z]]
        members = [codes[role] == code for code in range(len(before[role]))]
        expected = [0.8 * pairs[member][:, member].mean() for member in members]
        np.testing.assert_allclose(model.self_similarity(oracle.ROLES[role]), expected, rtol=1e-5)


def test_a_bad_request_is_explained():
    model = TripletSimRank().fit(SHAPES["complete"](0))
    with pytest.raises(InputError, match="`top` must"):
        model.neighbours("worker", 0)
    with pytest.raises(InputError, match="it has worker, task, answer"):
        model.neighbours("user")


def test_confused_answers_score_highest():
    rng = np.random.default_rng(0)
    triplets = random_triplets(40, 200, 1, 2000, seed=0)
    triplets["answer"] = (triplets.task.to_numpy() % 4) ^ (
        rng.random(2000) < 0.3
    )  # 0 with 1, 2 with 3
    nearest = TripletSimRank().fit(triplets).neighbours("answer", 1)
    assert list(nearest.b) == [1, 0, 3, 2]
