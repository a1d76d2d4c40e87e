from itertools import product

import numpy as np
import pandas as pd
import pytest

from trisim import RatingPredictor
from trisim.ratings.kernel import factors
from trisim.ratings.kernel.model import Cells, Design, Ridge, ValidationLoss
from trisim.ratings.methods import KERNEL_METHODS


def tastes(seed, workers=40, tasks=30, filled=0.5, noise=0.3):
    """Simulated ratings from two hidden tastes, to which the biases add little."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(product(range(workers), range(tasks)), columns=["worker", "task"])
    truth = rng.normal(size=(workers, 2)) @ rng.normal(size=(2, tasks))
    table["answer"] = np.clip(3 + truth.ravel() + rng.normal(0, noise, truth.size), 1, 5).round()
    return table.sample(frac=filled, random_state=seed)


def in_text_order(table):
    """The order of the ids decides a seed's validation split, so close margins depend on it."""
    ids = {role: table[role].astype(str) for role in ("worker", "task")}
    return table.assign(**{role: pd.Categorical(ids[role], ordered=True) for role in ids})


def sides_of(table, rank=99):
    workers, tasks = table["worker"].to_numpy(), table["task"].to_numpy()
    shape = workers.max() + 2, tasks.max() + 2
    return (
        factors.Side(workers, tasks, shape, rank, 0),
        factors.Side(tasks, workers, shape[::-1], rank, 0),
    )


def problem(seed):
    table = tastes(seed, 12, 9)
    sides, ratings = sides_of(table), table["answer"].to_numpy() - 3
    kernels = factors.triplet(sides, ratings)
    cells = Cells(sides[0].own, sides[1].own)
    return kernels, Ridge(Design(*kernels), cells, ratings.astype(np.float32)), ratings


@pytest.mark.parametrize("seed", range(3))
def test_the_solution_is_that_of_dense_kernel_ridge_regression(seed):
    kernels, ridge, ratings = problem(seed)
    design = ridge.design
    weights = np.random.default_rng(seed).uniform(0.01, 0.5, len(design.terms))
    workers, tasks = (
        {name: factor @ factor.T for name, factor in side.items()}
        | {"identity": np.eye(len(side["constant"]))}
        for side in kernels
    )
    kernel = sum(
        weight * np.kron(workers[worker], tasks[task])
        for weight, (worker, task) in zip(weights, design.terms, strict=True)
    )
    seen = ridge.cells.rows * len(design.y) + ridge.cells.columns
    duals = np.linalg.solve(kernel[np.ix_(seen, seen)] + np.eye(len(seen)), ratings)
    coefficients = ridge.solve(design.to_coefficients(1 / weights), ridge.target, 1e-6)
    everywhere = Cells(*np.divmod(np.arange(len(kernel)), len(design.y)))
    found = design.ratings(coefficients, everywhere)
    np.testing.assert_allclose(found, kernel[:, seen] @ duals, atol=1e-3)


def test_the_tuning_gradient_matches_finite_differences():
    _, ridge, _ = problem(0)
    held = tastes(0, 12, 9, filled=1).tail(30)
    cells = Cells(held["worker"].to_numpy(), held["task"].to_numpy())
    loss = ValidationLoss(ridge, cells, held["answer"].to_numpy(np.float32) - 3, tol=1e-7)
    moves = 0.02 * np.eye(loss.size)
    slopes = [(loss(move)[0] - loss(-move)[0]) / 0.04 for move in moves]
    np.testing.assert_allclose(loss(np.zeros(loss.size))[1], slopes, atol=2e-3)


def test_the_factors_are_those_of_a_literal_step(monkeypatch):
    monkeypatch.setattr(factors.Side, "normalised", lambda self, factor, evidence=0: factor)
    table = tastes(0, 12, 9)
    workers, tasks = sides_of(table)
    answers = np.transpose(factors.answer_factor((workers, tasks), table["answer"].to_numpy()))
    members = np.eye(workers.shape[0])[workers.own].T

    def cosines(matrix):
        norms = np.sqrt(np.diag(matrix)[:-1])
        return matrix[:-1, :-1] / np.outer(norms, norms)

    same_task = tasks.own[:, None] == tasks.own
    similar_task = (tasks.overlap @ tasks.overlap.T)[np.ix_(tasks.own, tasks.own)]
    for factor, pairs in [
        (workers.overlap, same_task),
        (workers.agreement(list(answers.T)), same_task * (answers @ answers.T)),
        (
            workers.propagated(answers[:, 0], tasks.overlap),
            similar_task * np.outer(answers[:, 0], answers[:, 0]),
        ),
    ]:
        literal = members @ pairs @ members.T
        np.testing.assert_allclose(cosines(factor @ factor.T), cosines(literal), atol=1e-4)


def test_the_answer_similarity_finds_that_some_workers_give_only_extremes():
    table = tastes(0, 80, 60)
    liked = np.sign(table["answer"] - 3.1)
    ratings = (liked * (1 + table["worker"] % 2)).to_numpy()
    _, bend = factors.answer_factor(sides_of(table), ratings)
    worst, bad, good, best = np.sign(pd.Series(bend).groupby(ratings).first())
    assert worst == best != bad == good


@pytest.mark.parametrize("shape", [(60, 30), (30, 60)])
def test_kernels_learn_tastes_that_biases_cannot(shape):
    table = in_text_order(tastes(1, *shape))
    train, test = table[200:], table[:200]
    explained = {
        method: RatingPredictor(method).fit(train).score(test, test["answer"])
        for method in KERNEL_METHODS
    }
    assert explained["kernel_identity"] < 0.1 < explained["kernel_cosine"]
    assert explained["kernel"] > max(0.5, explained["kernel_cosine"])


@pytest.mark.parametrize("shape", [(60, 30), (30, 60)])
def test_the_weights_name_the_side_that_matters(shape):
    table = tastes(2, *shape)
    table["answer"] = np.random.default_rng(0).normal(table["worker"] % 5, 1)
    weights = RatingPredictor().fit(table).weights_
    assert weights.loc["identity", "constant"] > 1.5 * weights.loc["constant", "identity"]


def test_pure_noise_is_not_fitted():
    table = tastes(3, 80, 60)
    table["answer"] = np.random.default_rng(0).normal(size=len(table))
    model = RatingPredictor().fit(table[500:])
    assert model.score(table[:500], table["answer"][:500]) > -0.03


@pytest.mark.parametrize(("factor", "shift"), [(20, 0), (1, 1e6), (2.0**-400, 0), (2.0**600, 0)])
def test_the_ratings_unit_does_not_matter(factor, shift):
    table = in_text_order(tastes(4))
    rescaled = table.assign(answer=table["answer"] * factor + shift)
    found = (RatingPredictor().fit(rescaled).predict(table) - shift) / factor
    np.testing.assert_allclose(found, RatingPredictor().fit(table).predict(table), atol=0.02)


@pytest.mark.parametrize("side", ["worker", "task"])
def test_an_unseen_id_is_predicted_as_an_ordinary_one(side):
    """Simulated: the more ratings an id has, the higher they are, as with films."""
    rng, other = np.random.default_rng(0), {"worker": "task", "task": "worker"}[side]
    shares = np.geomspace(0.05, 0.9, 80)
    own, others = np.nonzero(rng.random((80, 150)) < shares[:, None])
    answer = 4 + np.log(shares[own]) + rng.normal(0, 0.3, len(own))
    table = pd.DataFrame({side: own, other: others, "answer": answer})
    found = RatingPredictor().fit(table).predict(pd.DataFrame({side: -1, other: range(150)}))
    assert found.mean() == pytest.approx(table.groupby(side)["answer"].mean().mean(), abs=0.3)
