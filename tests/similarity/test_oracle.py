"""The engine against the literal equations, and those against worked cases."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oracle
from samples import SHAPES, long_tailed, random_triplets
from trisim import TripletSimRank
from trisim.similarity import base
from trisim.similarity.combiners import COMBINERS, PAPER_COMBINERS
from trisim.similarity.engine import index, sparse
from trisim.similarity.engine.gram import Gram
from trisim.similarity.formulas import combine

ALL_COMBINATIONS = list(product(COMBINERS, repeat=3))
# The paper's 125, and each later combiner in each role beside each other combiner.
STEPPED = list(product(PAPER_COMBINERS, repeat=3)) + [
    tuple(new if place == role else other for place in range(3))
    for new, role, other in product(COMBINERS.keys() - PAPER_COMBINERS, range(3), COMBINERS)
]
WORKED = json.loads((Path(__file__).parents[1] / "cases/similarity.json").read_text())


def assert_matches(model, expected, label=""):
    for found, wanted in zip((model.workers_, model.tasks_, model.answers_), expected, strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-6, err_msg=str(label))


@pytest.mark.parametrize("case", WORKED["cases"], ids=lambda case: str(case["combiners"]))
def test_worked_cases(case):
    triplets = pd.DataFrame(WORKED["triplets"], columns=oracle.ROLES)
    expected = [case["workers"], case["tasks"], case["answers"]]
    literal = oracle.similarities(triplets, case["combiners"], WORKED["iterations"])
    for found, wanted in zip(literal, expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-9)
    model = TripletSimRank(case["combiners"], iterations=WORKED["iterations"]).fit(triplets)
    assert_matches(model, expected)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_combination_after_each_of_five_steps(shape):
    triplets = SHAPES[shape](seed=7)
    codes = oracle.encode(triplets)
    for combiners in STEPPED:
        expected = oracle.identities(codes)
        for model in TripletSimRank(combiners, iterations=5).steps(triplets):
            expected = oracle.step(codes, expected, combiners)
            assert_matches(model, expected, (combiners, model.n_iter_))
        assert model.n_iter_ == 5


@pytest.mark.parametrize("seed", range(30))
def test_random_sizes_and_settings(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.choice([1, 2, 5, 31, 32, 33, 70], 3)
    triplets = random_triplets(*sizes, count=rng.integers(1, 400), seed=seed, repeats=True)
    combiners = ALL_COMBINATIONS[rng.integers(len(ALL_COMBINATIONS))]
    settings = {"decay": tuple(rng.uniform(0.3, 0.95, 3)), "p": rng.uniform()}
    settings["steepness"] = (1, 2.5, 3, 6)[seed % 4]
    model = TripletSimRank(combiners, iterations=3, **settings).fit(triplets)
    assert_matches(model, oracle.similarities(triplets, combiners, 3, **settings), combiners)


@pytest.mark.parametrize("seed", range(12))
def test_the_shortcuts_for_large_data_on_small_data(seed, monkeypatch):
    """Shared sums, many spans and batches, and tiles that need few stripes."""
    for module, name, value in [
        (sparse, "LEAST_USES", 2),
        (sparse, "LEAST_SAVING", 0 if seed % 3 else 1),
        (index, "SPAN_SLOTS", 1 + seed),
        (base, "WORK_PER_THREAD", 1),
        (base, "working_budget", lambda *_: 1 + seed % 4 // 2 * 2**30),
    ]:
        monkeypatch.setattr(module, name, value)
    triplets = long_tailed(200, 120, 800, seed)
    if seed % 2:
        triplets = random_triplets(100, 35, 2, 800, seed, repeats=True)
    combiners = [(1, 1, 1), (1, 3, 1), (5, 2, 5), (4, 1, 3), (2, 3, 3)][seed % 5]
    one, three = (TripletSimRank(combiners, iterations=3, threads=n).fit(triplets) for n in (1, 3))
    assert bool(len(one._index.y_addends)) == bool(seed % 3)
    assert_matches(one, oracle.similarities(triplets, combiners, 3))
    pd.testing.assert_frame_equal(one.workers_, three.workers_, check_exact=True)
    pd.testing.assert_frame_equal(
        one.neighbours("task"), three.neighbours("task"), check_exact=True
    )
    np.testing.assert_allclose(one.rows("worker", one.workers_.index), one.workers_, 1e-4, 1e-6)


@pytest.mark.parametrize("combiners", [(1, 1, 1), (1, 3, 1), (5, 6, 5), (2, 1, 3), (4, 4, 4)])
@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.1, 0.89, 0.01], [1]])
def test_a_complete_matrix_implies_its_commonest_answer(combiners, shares, monkeypatch):
    monkeypatch.setattr(sparse, "LEAST_USES", 4)
    triplets = random_triplets(34, 40, 1, 34 * 40, seed=0)
    triplets["answer"] = np.random.default_rng(0).choice(len(shares), len(triplets), p=shares)
    model = TripletSimRank(combiners, iterations=4).fit(triplets)
    assert model._index.implied_z is not None
    assert_matches(model, oracle.similarities(triplets, combiners, 4))
    np.testing.assert_allclose(model.rows("task", model.tasks_.index), model.tasks_, 1e-4, 1e-6)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_linear_step_for_few_columns(shape, monkeypatch):
    triplets = SHAPES[shape](seed=7)
    by_tiles = TripletSimRank().fit(triplets)
    monkeypatch.setattr(Gram, "is_faster", lambda index: True)
    assert_matches(
        TripletSimRank().fit(triplets), [by_tiles.workers_, by_tiles.tasks_, by_tiles.answers_]
    )
    settings = {"iterations": 4, "decay": (0.9, 0.5, 0.7)}
    expected = oracle.similarities(triplets, (1, 1, 1), **settings)
    assert_matches(TripletSimRank(**settings).fit(triplets), expected)


def test_a_repeated_cell_does_not_make_up_for_a_missing_one():
    triplets = random_triplets(34, 40, 2, 34 * 40, seed=0)
    triplets.iloc[0] = triplets.iloc[1] + [0, 0, 2]
    model = TripletSimRank(iterations=3).fit(triplets)
    assert_matches(model, oracle.similarities(triplets, (1, 1, 1), 3))


@pytest.mark.parametrize("role", ["worker", "task"])
def test_a_unanimous_complete_matrix_keeps_its_exact_zeros(role):
    triplets = random_triplets(50, 90, 1, 4500, seed=0)
    model = TripletSimRank().fit(triplets.assign(answer=triplets[role] % 3))
    assert model.converged_
    np.testing.assert_array_equal(model.answers_, np.eye(3))


@pytest.mark.parametrize("number", COMBINERS)
def test_combine_is_the_literal_formula(number):
    y, z = np.random.default_rng(0).random((2, 50))
    np.testing.assert_allclose(
        combine(COMBINERS[number], y, z, mean_y=0.1, mean_z=0.7, mean=0.3, p=0.2),
        oracle.combine(number, y, z, 0.1, 0.7, 0.3, 0.2),
    )
