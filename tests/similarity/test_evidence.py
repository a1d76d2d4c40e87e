import math
from collections import Counter
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from samples import SHAPES, random_triplets
from trisim import InputError
from trisim.core.statistics import wilson
from trisim.data.triplets import as_triplets
from trisim.similarity import evidence
from trisim.similarity.confusion import MOST_ANSWERS, confusion
from trisim.similarity.evidence import Responses, pair_evidence
from trisim.similarity.projection import project


def answer_sets(triplets, role, other):
    sets = {}
    for first, second, answer in triplets[[role, other, "answer"]].to_numpy():
        sets.setdefault(first, {}).setdefault(second, set()).add(answer)
    return sets


def half_gold(triplets):
    return triplets.drop_duplicates("task")[["task", "answer"]].iloc[::2]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("role", "other"), [("worker", "task"), ("task", "worker")])
def test_evidence_equals_counting_by_hand(shape, role, other, monkeypatch):
    monkeypatch.setattr(evidence, "_ENTRIES_AT_ONCE", 2000)
    triplets = SHAPES[shape](1)
    gold, sets = half_gold(triplets), answer_sets(triplets, role, other)
    right = {task: {answer} for task, answer in gold.to_numpy()}
    pairs = pd.DataFrame(product(sets, sets), columns=["a", "b"])
    for row in pair_evidence(triplets, pairs, gold, role).itertuples():
        a, b = sets[row.a], sets[row.b]
        shared = a.keys() & b.keys()
        assert (row.shared, row.agreed) == (len(shared), sum(a[t] == b[t] for t in shared))
        assert row.agreement == row.agreed / row.shared if shared else math.isnan(row.agreement)
        sizes = math.prod(sum(map(len, side.values())) for side in (a, b))
        assert math.isclose(row.cosine, sum(len(a[t] & b[t]) for t in shared) / sizes**0.5)
        if role == "worker":
            wrong = [t for t in shared & right.keys() if not a[t] == b[t] == right[t]]
            assert row.either_wrong == len(wrong)
            assert row.same_wrong == sum(a[t] == b[t] for t in wrong)


def test_usual_rates_are_those_of_all_pairs_together():
    triplets = SHAPES["several answers"](2)
    gold = half_gold(triplets)
    pairs = pd.DataFrame(permutations(set(triplets["worker"]), 2), columns=["a", "b"])
    counted = pair_evidence(triplets, pairs, gold).groupby("a").sum()
    np.testing.assert_array_equal(
        Responses(as_triplets(triplets, gold)).worker_counts()[
            ["met", "matched", "met_wrong", "matched_wrong"]
        ],
        counted[["shared", "agreed", "either_wrong", "same_wrong"]],
    )


def test_wilson_bound_equals_scipys():
    cases = [(0, 5), (1, 1), (3, 3), (30, 30), (7, 19), (990, 1000)]
    expected = [binomtest(*case).proportion_ci(method="wilson").low for case in cases]
    found = wilson(*np.array([*cases, (0, 0)]).T)[0]
    np.testing.assert_allclose(found, [*expected, 0], atol=1e-12)


def test_gold_matches_whatever_its_types_and_case():
    triplets = pd.DataFrame(
        {"worker": list("aabb"), "task": [1, 2, 1, 2], "answer": ["cat", "dog", "cat", "dog"]}
    )
    gold = pd.DataFrame({"task": ["1", "2", "3"], "answer": ["CAT", "fox", "dog"]})
    found = pair_evidence(triplets, pd.DataFrame({"a": ["a"], "b": ["b"]}), gold)
    assert found[["agreed", "either_wrong", "same_wrong"]].to_numpy().tolist() == [[2, 1, 1]]
    counts = confusion(Responses(as_triplets(triplets, gold))).counts
    assert (counts.loc["cat", "cat"], counts.loc["fox", "dog"], counts.sum(axis=None)) == (2, 2, 4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"role": "answer"}, "`role` must be"),
        ({"pairs": pd.DataFrame({"a": [0], "b": [77]})}, "no worker '77'"),
        ({"pairs": pd.DataFrame({"x": [0]})}, "columns a and b"),
        ({"gold": pd.DataFrame({"task": ["x"], "answer": [1]})}, "share no task"),
    ],
)
def test_bad_arguments_are_named(change, message):
    given = {"triplets": SHAPES["complete"](0), "pairs": pd.DataFrame({"a": [0], "b": [1]})}
    with pytest.raises(InputError, match=message):
        pair_evidence(**given | change)


def test_confusion_counts_other_workers_answers():
    triplets = SHAPES["several answers"](3).drop_duplicates()
    met = triplets.merge(triplets, on="task").query("worker_x != worker_y")
    mixed = confusion(Responses(as_triplets(triplets)))
    counts, totals = mixed.counts, mixed.totals
    assert counts.stack().to_dict() == Counter(zip(met["answer_x"], met["answer_y"], strict=True))
    assert totals.to_dict() == Counter(met["answer_x"])


def test_of_hundreds_of_answers_the_confused_ones_are_shown():
    triplets = random_triplets(8, 600, 1, 4800, 0).assign(answer=lambda rows: rows["task"] // 2)
    triplets.loc[(triplets["answer"] == 250) & (triplets["worker"] < 4), "answer"] = 123
    counts = confusion(Responses(as_triplets(triplets))).counts
    assert counts.shape == (MOST_ANSWERS, MOST_ANSWERS)
    assert counts.index.is_monotonic_increasing
    assert counts.loc[250, 123] == 2 * 4 * 4


@pytest.mark.parametrize("size", [12, 90])
def test_map_keeps_kinds_of_worker_together(size):
    kinds = np.arange(size) % 3
    scores = 0.5 * (kinds == kinds[:, None]) + 0.2 * np.random.default_rng(0).random((size, size))
    points = project(scores)
    distances = np.linalg.norm(points - points[:, None], axis=2) + 9 * np.eye(size)
    assert (kinds[distances.argmin(axis=1)] == kinds).all()
    assert (np.abs(points - 0.5) <= 0.5 + 1e-6).all()


@pytest.mark.parametrize("power", [1, 4])
def test_map_keeps_apart_many_workers_who_form_no_kinds(power):
    points = project(np.random.default_rng(0).random((800, 800)) ** power)
    assert np.isfinite(points).all()
    assert len(np.unique(points.round(3), axis=0)) > 780


@pytest.mark.parametrize("size", [1, 2, 3, 60])
def test_map_has_a_place_for_workers_who_are_all_alike(size):
    assert np.isfinite(project(np.ones((size, size)))).all()
