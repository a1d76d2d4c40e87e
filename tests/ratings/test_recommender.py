import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array, random_array
from sklearn.linear_model import Ridge
from sklearn.metrics import ndcg_score

from trisim import InputError, InputWarning, RatingPredictor, Recommender
from trisim.ratings.kernel import factors
from trisim.ratings.kernel.model import KernelModel
from trisim.ratings.lists import candidates
from trisim.ratings.methods import RECOMMENDERS
from trisim.ratings.metrics import ndcg

GROUPS = 6


def clubs(seed=0, workers=240, tasks=120, each=12):
    """Simulated: a worker rates within their club's tasks, and likes the odd or the even half."""
    rng, size = np.random.default_rng(seed), tasks // GROUPS
    rows = [
        (w, w % GROUPS * size + t, 5 if t % 2 == w // GROUPS % 2 else rng.integers(3))
        for w in range(workers)
        for t in rng.permutation(size)[:each]
    ]
    return pd.DataFrame(rows, columns=["worker", "task", "answer"])


def noise(seed):
    rng = np.random.default_rng(seed)
    return np.c_[np.argwhere(rng.random((80, 40)) < 0.25)[:700], rng.integers(1, 6, 700)]


@pytest.fixture(scope="module")
def model():
    return Recommender().fit(clubs())


def test_ease_is_a_ridge_regression_of_each_task_on_the_others():
    rated = csr_array(random_array((30, 8), density=0.4, random_state=0, dtype=np.float32))
    weights, dense = candidates.ease(rated, rated, 3), rated.toarray()
    for task in range(8):
        others = dense * (np.arange(8) != task)
        expected = Ridge(3, fit_intercept=False).fit(others, dense[:, task]).coef_
        np.testing.assert_allclose(weights[:, task], expected, atol=1e-5)


def test_ndcg_is_scikit_learns():
    rng = np.random.default_rng(0)
    scores, wanted = rng.random((20, 15)), rng.random((20, 15)) < 0.4
    found = ndcg(np.argsort(-scores)[:, :5], csr_array(wanted))
    assert found.mean() == pytest.approx(ndcg_score(wanted, scores, k=5))


def test_lists_hold_unrated_tasks_of_the_workers_club_and_taste(model):
    lists = model.recommend(2)
    assert list(lists) == ["worker", "rank", "task", "score"]
    assert lists["rank"].tolist() == [1, 2] * 240
    assert lists.merge(clubs()).empty
    assert (lists["task"] // 20 == lists["worker"] % GROUPS).mean() > 0.97
    assert (lists["task"] % 2 == lists["worker"] // GROUPS % 2).mean() > 0.9


def test_a_catalogue_is_reached_beyond_its_dense_head(monkeypatch):
    monkeypatch.setattr(candidates, "HEAD", (10, 10))
    model = Recommender().fit(clubs()[["worker", "task"]])
    lists = model.recommend(3)
    assert (lists["task"] // 20 == lists["worker"] % GROUPS).mean() > 0.95
    assert model._ranker.signals.catalogue._broad.shape == (10, 10)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(24))
def test_any_small_table_gives_every_unrated_task_once(seed, monkeypatch):
    monkeypatch.setattr(candidates, "HEAD", (3, 3) if seed % 2 else candidates.HEAD)
    rng = np.random.default_rng(seed)
    cells = np.argwhere(rng.random(rng.choice([1, 2, 9, 80], 2)) <= rng.choice([0.1, 0.5, 1]))
    scale = [[1], [0], [0, 1], [-2, -1], [1, 2, 3, 4, 5], [1, 2, 1e6]][seed % 6]
    table = pd.DataFrame(np.unique([[0, 0], *cells], axis=0), columns=["worker", "task"])
    table["answer"] = rng.choice(scale, len(table))
    lists = Recommender(list(RECOMMENDERS)[seed % 4]).fit(table).recommend(1000)
    both = pd.concat([lists, table])[["worker", "task"]]
    assert len(both) == len(both.drop_duplicates()) == both.nunique().prod()
    assert np.isfinite(lists["score"]).all()
    assert (lists.groupby("worker")["score"].diff().dropna() <= 0).all()


def test_a_list_does_not_depend_on_who_else_is_asked_for(model):
    alone = model.recommend(workers=["7", 3, 7.0])
    assert alone["worker"].unique().tolist() == ["7", 3]
    expected = model.recommend().set_index("worker").loc[[7, 3]]
    np.testing.assert_array_equal(alone[["task", "score"]], expected[["task", "score"]])
    assert model.recommend(workers=[]).shape == (0, 5)


def test_a_newcomers_few_ratings_show_their_club_and_taste(model):
    few = clubs(1, workers=60, each=5).assign(worker=lambda table: table["worker"] + 1200)
    lists = model.recommend(2, ratings=few)
    assert set(lists["basis"]) == {"ratings"}
    assert lists.merge(few).empty
    assert (lists["task"] // 20 == lists["worker"] % GROUPS).mean() > 0.95
    assert (lists["task"] % 2 == lists["worker"] // GROUPS % 2).mean() > 0.85


@pytest.mark.parametrize("shape", [(240, 120), (60, 120)])
def test_folding_in_predicts_a_newcomers_other_ratings(shape):
    old, new = (
        csr_array((t["answer"] * 1.0, (t["worker"], t["task"])), (len(t) // 12, 120))
        for t in (clubs(0, *shape), clubs(1, 30))
    )
    model, other = KernelModel(old, factors.triplet, 0), clubs(2, 30)
    cells = other["worker"].to_numpy(), other["task"].to_numpy()
    assert np.corrcoef(model.predict(*cells, model.fold_in(new)), other["answer"])[0, 1] > 0.7


def test_without_usable_ratings_the_list_is_the_most_liked_and_says_so(model):
    with pytest.warns(InputWarning, match="ignored 1 rating of tasks not in the fit"):
        lists = model.recommend(3, ["new", "odd"], [("odd", "no such task", 5)])
    likes = clubs().query("answer == 5")["task"].value_counts()
    assert set(lists["basis"]) == {"popular"}
    assert likes[lists["task"]].tolist() == likes[:3].tolist() * 2
    np.testing.assert_allclose(lists["score"], likes[lists["task"]] / 240)


def test_a_known_workers_new_ratings_join_the_old_ones(model):
    old = clubs().query("worker == 0")
    best = model.recommend(1, [0])["task"][0]
    lists = model.recommend(200, ratings=[(0, best, 0), (0, old["task"].iloc[0], 0)])
    assert set(lists["task"]) == set(range(120)) - {best, *old["task"]}


def test_new_pairs_are_likes_and_new_ratings_keep_to_the_scale(model):
    liked = model.recommend(ratings=[("new", 2, 5)])
    assert model.recommend(ratings=[("new", 2)]).equals(liked)
    assert not model.recommend(ratings=[("new", 2, 1)]).equals(liked)
    with pytest.warns(InputWarning, match="0 to 5"):
        assert model.recommend(ratings=[("new", 2, 10)]).equals(liked)


@pytest.mark.parametrize(
    ("ratings", "liked"),
    [
        ([1, 2, 3, 4, 5], 4),
        ([0, 7, 8, 10], 8),
        ([1, 2.4, 3], 2.4),
        ([-1, 1], 1),
        ([-3, -2, -1], -1),
        ([0] * 30 + [1], 1),
        ([1] * 15 + [2, 3, 9, 40, 5000], 40),
    ],
)
def test_what_counts_as_liked(ratings, liked):
    assert Recommender("none").fit([(0, *pair) for pair in enumerate(ratings)]).liked_ == liked


def test_two_columns_are_all_ones_which_predict_refuses():
    pairs = clubs()[["worker", "task"]]
    ones = pairs.assign(answer=1)
    assert Recommender().fit(pairs).recommend().equals(Recommender().fit(ones).recommend())
    for table in pairs, ones:
        for method in RatingPredictor().fit, RatingPredictor().evaluate:
            with pytest.raises(InputError, match="trisim recommend"):
                method(table)


@pytest.mark.parametrize("estimator", [Recommender(), RatingPredictor()], ids=type)
def test_evaluation_finds_a_real_lead(estimator):
    scores = estimator.evaluate(clubs()).set_index("method")
    assert scores.index[0] == "kernel"
    assert (scores["lead_low"][1:] > 0).all()
    assert not hasattr(estimator, "notes_")


@pytest.mark.parametrize(
    "estimator", [Recommender("none"), RatingPredictor("kernel_cosine")], ids=type
)
def test_evaluation_claims_no_lead_on_noise(estimator):
    leads = [estimator.set_params(seed=seed).evaluate(noise(seed)).iloc[-1] for seed in range(20)]
    assert sum(lead["lead_low"] > 0 for lead in leads) <= 2


def test_the_baselines_errors_are_those_of_plain_means():
    table = clubs().assign(answer=lambda table: table["worker"] % 5)
    scores = RatingPredictor("constant").evaluate(table).set_index("method")
    assert scores.loc["worker's mean", "rmse"] == 0
    assert scores.loc["overall mean", "rmse"] == pytest.approx(2**0.5, abs=0.06)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda model: Recommender("pearson").fit(clubs()), "Choose from"),
        (lambda model: Recommender(liked=6).fit(clubs()), "The highest is 5"),
        (lambda model: Recommender(liked=np.nan).fit(clubs()), "`liked` must"),
        (lambda model: model.evaluate(clubs()[:20]), "too little data"),
        (lambda model: RatingPredictor().evaluate(clubs()[:20]), "too little data"),
        (lambda model: model.recommend(0), "`top` must"),
        (lambda model: model.recommend(workers="ann"), "list of ids"),
        (lambda model: model.recommend(workers=clubs()), "goes in `ratings`"),
    ],
)
def test_misuse_is_explained(model, call, cause):
    with pytest.raises(InputError, match=cause):
        call(model)
