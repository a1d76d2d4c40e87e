"""The paper's methods against Algorithm 2 as printed, SciPy and scikit-learn."""

from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency, fisher_exact
from scipy.stats.contingency import expected_freq
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

from trisim.data.corpus import as_corpus
from trisim.ordering.features import build_features
from trisim.ordering.keyword_methods import ACTIVE, FINISHED, INACTIVE, differ
from trisim.ordering.methods import make_orderer
from trisim.ordering.simulation import keyword_quality, precision_at, simulate, work_saved


def sample(seed, size=150, width=6):
    rng = np.random.default_rng(seed)
    matches = rng.random((size, width)) < rng.uniform(0.1, 0.4, width)
    labels = rng.random(size) < 0.03 + 0.85 * matches[:, 0] + 0.3 * matches[:, 1]
    return build_features(as_corpus(matches, features="*")), matches, labels


def run(method, features, labels, **options):
    orderer = make_orderer(method, features)
    list(simulate(orderer, labels, **options))
    return orderer


@cache
def scipy_differs(a, b, c, d):
    table = [[a, b], [c, d]]
    if 0 in (a + b, c + d, a + c, b + d):
        return False
    if expected_freq(table).min() < 5 - 1e-9:
        return fisher_exact(table).pvalue < 0.05 - 1e-9
    return chi2_contingency(table, correction=False).pvalue < 0.05


def algorithm_2(matches, results):
    """Yield the three sets after each result, testing every pair every time."""
    active, inactive, finished = set(range(matches.shape[1])), set(), set()
    table = {feature: [0, 0] for feature in active}
    unlabelled = set(range(len(matches)))
    for task, positive in results:
        unlabelled.remove(task)
        for feature in np.flatnonzero(matches[task]):
            table[feature][0 if positive else 1] += 1
        losers = {
            min(pair, key=lambda feature: table[feature][0] / sum(table[feature]))
            for pair in combinations(active, 2)
            if scipy_differs(*table[pair[0]], *table[pair[1]])
        }
        active, inactive = active - losers, inactive | losers
        if not any(matches[other, feature] for other in unlabelled for feature in active):
            active, inactive, finished = inactive, set(), finished | active
        yield active, inactive, finished


def test_the_significance_test_is_scipys():
    rng = np.random.default_rng(0)
    tables = [*rng.integers(0, 8, (150, 4)), *rng.integers(0, [9, 30, 60, 900], (150, 4))]
    for table in [*tables, (1, 0, 0, 19), (1, 0, 0, 20), (5, 5, 5, 5)]:
        assert differ(*table) == scipy_differs(*table), table


@pytest.mark.parametrize("seed", range(3))
def test_sfselect_is_algorithm_2(seed):
    features, matches, labels = sample(seed, size=100, width=5)
    matches = np.c_[matches, np.ones(len(matches), bool)]
    order = run("sfselect", features, labels).tasks
    orderer, seen = make_orderer("sfselect", features), set()
    replay = algorithm_2(matches, zip(order, labels[order], strict=True))
    for task, sets in zip(order, replay, strict=True):
        sums = matches @ orderer.weights()
        assert sums[task] == sums[orderer.unanswered].max()
        orderer.tell(task, labels[task])
        states = orderer.states()
        assert tuple(set(np.flatnonzero(states == s)) for s in (ACTIVE, INACTIVE, FINISHED)) == sets
        seen |= set(states)
    assert seen == {ACTIVE, INACTIVE, FINISHED}


def test_batches_do_not_change_sfselects_order():
    features, _, labels = sample(0, size=600)
    batched = run("sfselect", features, labels, refit_each_until=1)
    assert batched.tasks.tolist() == run("sfselect", features, labels).tasks.tolist()


@pytest.mark.parametrize("method", ["ml", "ml_pca"])
@pytest.mark.parametrize("answers", [12, 120])
def test_ml_is_scikit_learns_logistic_regression(method, answers):
    features, matches, labels = sample(1, width=12)
    inputs = PCA(0.8).fit_transform(matches) if method == "ml_pca" else matches
    orderer = run(method, features, labels, budget=answers)
    peer = LogisticRegression(C=1, tol=1e-10).fit(inputs[orderer.tasks], orderer.labels)
    np.testing.assert_allclose(orderer.scores(), peer.decision_function(inputs), atol=1e-3)


def test_ml_has_no_weights_until_it_has_seen_both_classes():
    orderer = make_orderer("ml", sample(0)[0])
    orderer.tell([0, 1], [True, True])
    assert not orderer.weights().any()


def test_the_switch_is_sfselect_and_then_ml():
    features, _, labels = sample(2)
    switch, ml = make_orderer("switch", features, switch_at=40), make_orderer("ml", features)
    list(simulate(switch, labels, 40))
    assert switch.tasks.tolist() == run("sfselect", features, labels, budget=40).tasks.tolist()
    ml.tell(switch.tasks, switch.labels)
    assert switch.next(20).tolist() == ml.next(20).tolist()


def test_the_bandits_on_a_worked_example():
    columns = pd.DataFrame({"a": [1, 1, 0, 1, 0], "b": [0, 1, 1, 0, 0], "c": [0, 0, 0, 0, 1]})
    features = build_features(as_corpus(columns, features="*"))

    def told(method, seed=0):
        orderer = make_orderer(method, features, seed)
        orderer.tell([0, 1, 2], [True, True, False])
        return orderer

    bonus = np.sqrt(2 * np.log(3) / np.array([2, 2, 3]))
    expected = [1 + bonus[0], 1 / 2 + bonus[1], np.inf, 2 / 3 + bonus[2]]
    np.testing.assert_allclose(told("ucb1").weights(), expected)
    assert told("ucb1").next(5).tolist() == [4, 3]
    draws = np.mean([told("thompson", seed).weights() for seed in range(300)], axis=0)
    np.testing.assert_allclose(draws, [3 / 4, 2 / 4, 1 / 2, 3 / 5], atol=0.05)


def test_the_measures_on_a_worked_example():
    features = build_features(as_corpus({"text": ["a", "a b", "a", "c"]}), ["a"])
    row = keyword_quality(features, np.array([1, 0, 0, 1], bool)).iloc[0]
    assert row[["selectivity", "precision", "recall", "f"]].tolist() == [3 / 4, 1 / 3, 1 / 2, 0.4]
    assert precision_at(np.array([1, 4, 5]), 4) == 0.5
    assert work_saved(np.arange(1, 21) * 2, 100, 20) == pytest.approx(0.95 - 0.38)
    assert np.isnan(work_saved(np.arange(1, 19), 100, 20))


@pytest.mark.parametrize("seed", range(3))
def test_documents_share_a_pattern_only_if_they_have_the_same_features(seed):
    features, matches, _ = sample(seed, size=400, width=9)
    orderer = make_orderer("ml", features)
    rows = orderer.patterns.toarray()
    np.testing.assert_array_equal(rows[orderer.pattern_of], np.c_[matches, np.ones(400)])
    assert len(rows) == len(np.unique(matches, axis=0)) < 400
