"""The estimators work with scikit-learn, and commands that need none do not wait for it."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.validation import check_is_fitted

import trisim
from samples import random_triplets
from tiny_studies import EXAMPLES
from trisim import InputError, RatingPredictor, TripletSimRank

ESTIMATORS = [name for name in trisim.__all__ if hasattr(getattr(trisim, name), "fit")]


def test_inner_parameters_are_read_set_and_shown():
    model = RatingPredictor("triplet").set_params(
        similarity__decay=0.5, similarity=TripletSimRank()
    )
    copy = clone(model)
    assert copy.similarity is not model.similarity
    assert copy.get_params()["similarity__decay"] == 0.5
    assert repr(copy) == "RatingPredictor(method='triplet', similarity=TripletSimRank(decay=0.5))"
    with pytest.raises(ValueError, match="Invalid parameter 'gain'"):
        model.set_params(similarity__gain=1)


def test_a_predictor_is_a_regressor_in_searches_and_pipelines():
    table = random_triplets(12, 12, 5, 100, seed=0)
    X, y = table[["worker", "task"]], table["answer"]
    model = RatingPredictor("triplet", similarity=TripletSimRank())
    assert is_regressor(model)
    with pytest.raises(NotFittedError):
        check_is_fitted(model)
    grid = {"ratingpredictor__similarity__decay": [0.2, 0.9]}
    search = GridSearchCV(make_pipeline(model), grid, cv=KFold(2), error_score="raise").fit(X, y)
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    assert search.score(X, y) == r2_score(y, search.predict(X))


@pytest.mark.parametrize("name", ESTIMATORS)
def test_each_estimator_is_scikit_learns(name):
    model = getattr(trisim, name)()
    assert isinstance(model, BaseEstimator)
    assert name in model._repr_html_()


def test_a_predictor_takes_scikit_learns_arguments():
    table = random_triplets(12, 12, 5, 100, seed=0)
    X, y = table[["worker", "task"]], table["answer"]
    expected = RatingPredictor("constant").fit(X, y).predict(X).tolist()
    for column in y.to_frame(), y.to_numpy()[:, None]:
        model = RatingPredictor("constant").fit(X=X, y=column)
        assert model.predict(X=X).tolist() == expected
    assert "RatingPredictor" in model._repr_html_()
    with pytest.raises(InputError, match="one rating for each"):
        model.fit(X, table[["answer", "answer"]])


def test_weights_are_routed_to_the_score():
    table = random_triplets(12, 12, 5, 100, seed=0).sample(frac=1, random_state=0)
    X, y = table[["worker", "task"]], table["answer"]
    train, test, weights = np.arange(70), np.arange(70, len(y)), np.arange(len(y))
    with config_context(enable_metadata_routing=True):
        model = RatingPredictor("constant").set_score_request(sample_weight=True)
        (score,) = cross_val_score(
            model, X, y, cv=[(train, test)], params={"sample_weight": weights}
        )
    predicted = model.fit(X.iloc[train], y.iloc[train]).predict(X.iloc[test])
    assert score == r2_score(y.iloc[test], predicted, sample_weight=weights[test])


def test_commands_with_no_estimator_do_not_import_scikit_learn(tmp_path):
    commands = [
        ["inspect", f"{EXAMPLES}/answers.csv"],
        ["vote", f"{EXAMPLES}/answers.csv", "--out", "labels.csv"],
        ["order", "start", "queue.sqlite", f"{EXAMPLES}/corpus.csv", "--keyword", "ship"],
        ["order", "next", "queue.sqlite", "--size", "5", "--out", "batch.csv"],
        ["order", "status", "queue.sqlite"],
    ]
    program = (
        "import sys; from trisim.cli import main\n"
        f"assert not any(map(main, {commands}))\n"
        "assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True, cwd=tmp_path)
