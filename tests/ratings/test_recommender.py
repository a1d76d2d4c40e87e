import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array, random_array
from sklearn.linear_model import Ridge
from sklearn.metrics import ndcg_score

from trisim import InputError, InputWarning, RatingPredictor, Recommender, Triplets
from trisim.ratings.kernel import model as kernel
from trisim.ratings.kernel.model import KernelModel
from trisim.ratings.lists import baselines, catalogue, products, ranker
from trisim.ratings.lists.signals import Signals
from trisim.ratings.methods import RECOMMENDERS
from trisim.ratings.metrics import ndcg, recall

GROUPS = 6
STORED = Path(__file__).parent / "stored"


def clubs(seed=0, workers=240, tasks=120, each=12):
    """Simulated: a worker rates within their club's tasks, and likes the odd or the even half."""
    rng, size = np.random.default_rng(seed), tasks // GROUPS
    rows = [
        (w, w % GROUPS * size + t, 5 if t % 2 == w // GROUPS % 2 else rng.integers(3))
        for w in range(workers)
        for t in rng.permutation(size)[:each]
    ]
    return pd.DataFrame(rows, columns=["worker", "task", "answer"])


def serials(workers=400, tasks=60):
    """Simulated: each worker takes five tasks in a row, upwards from a random one."""
    firsts = np.random.default_rng(0).integers(tasks, size=workers)
    rows = [
        (w, (first + step) % tasks, step) for w, first in enumerate(firsts) for step in range(5)
    ]
    return pd.DataFrame(rows, columns=["worker", "task", "time"])


def noise(seed):
    rng = np.random.default_rng(seed)
    return np.c_[np.argwhere(rng.random((80, 40)) < 0.25)[:700], rng.integers(1, 6, 700)]


@pytest.fixture(scope="module")
def model():
    return Recommender().fit(clubs())


@pytest.mark.parametrize("shape", [(30, 8), (8, 30)])
def test_ease_is_a_ridge_regression_of_each_task_on_the_others(shape):
    rated = csr_array(random_array(shape, density=0.4, random_state=0, dtype=np.float32))
    dense, (workers, size) = rated.toarray(), shape
    tasks, scores = baselines.ease(rated, np.arange(workers), csr_array(shape), size, 3)
    for task in range(size):
        others = dense * (np.arange(size) != task)
        expected = Ridge(3, fit_intercept=False).fit(others, dense[:, task]).predict(others)
        np.testing.assert_allclose(scores[tasks == task], expected, atol=1e-5)


def test_rp3beta_is_a_walk_divided_by_popularity():
    dense = np.random.default_rng(0).random((30, 12)) < 0.6
    walks = (dense / dense.sum(0)).T ** 0.8 @ (dense / dense.sum(1)[:, None]) ** 0.8
    expected = dense @ (walks / dense.sum(0) ** 0.5 * (1 - np.eye(12))) * ~dense
    rated = csr_array(dense.astype(np.float32))
    found = baselines.rp3beta(rated, np.arange(30), rated, 12, alpha=0.8, beta=0.5, links=12)
    np.testing.assert_allclose(products.as_matrix(*found, 12).toarray(), expected, rtol=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_parts_of_a_product_are_those_of_the_dense_one(seed):
    rng = np.random.default_rng(seed)
    left, right = (rng.integers(-1, 3, shape) for shape in ((9, 7), (7, 20)))  # with many ties
    excluded, allowed = rng.random((9, 20)) < 0.2, rng.random(20) < 0.8
    sparse, whole = [csr_array(part * 1.0) for part in (left, right)], left @ right
    columns, values = products.strongest(*sparse, seed + 1, csr_array(excluded), allowed)
    expected = np.sort(np.maximum(whole * ~excluded * allowed, 0))[:, -seed - 1 :]
    np.testing.assert_array_equal(np.sort(values), expected)
    np.testing.assert_array_equal(products.entries(*sparse, columns), values)
    cubes = products.entries(*sparse, np.tile(np.arange(20), (9, 1)), power=3)
    np.testing.assert_array_equal(cubes, left @ right**3)
    sums = np.add.reduceat(products.terms(*sparse, columns), sparse[0].indptr[:-1])
    np.testing.assert_array_equal(sums, values)


def test_both_metrics_on_a_worked_example():
    lists = np.array([[0, 1, 2], [3, 4, -1]])
    wanted = csr_array(np.array([[0, 1, 1, 0, 0], [1, 1, 1, 1, 0]]))
    second, third = 1 / np.log2(3), 1 / 2
    expected = [(second + third) / (1 + second), 1 / (1 + second + third)]
    np.testing.assert_allclose(ndcg(lists, wanted), expected)
    assert recall(lists, wanted) == 3 / 6


def test_evaluation_on_a_worked_example():
    """All take 0, and then the held-out task: 1 for six, 2 for four, and 3 for two of them."""
    rows = [(w, t, time) for w in range(12) for time, t in enumerate([0, 1 + (w > 5) + (w > 9)])]
    lone = [(20 + n, task, 0) for n, task in enumerate([1, 1, 1, 2, 2, 3])]
    table = pd.DataFrame(rows + lone, columns=["worker", "task", "time"])
    scores = Recommender().evaluate(table, top=2).set_index("method")
    assert scores.loc["most liked", "recall"] == pytest.approx(10 / 12)
    assert scores.loc["most liked", "ndcg"] == pytest.approx((6 + 4 / np.log2(3)) / 12)
    assert "latest fifth" in scores.attrs["notes"][0]


def test_a_baseline_that_is_too_costly_is_left_out_with_the_reason(monkeypatch):
    monkeypatch.setattr(baselines, "MAX_EASE", 100)
    scores = Recommender().evaluate(clubs())
    assert scores["method"].tolist() == ["trisim", "RP3beta", "most liked"]
    assert "EASE is left out" in scores.attrs["notes"][1]


def test_times_show_what_comes_next():
    table = serials()
    lists = Recommender().fit(table).recommend(1)
    assert (lists["task"] == (table["task"][4::5].to_numpy() + 1) % 60).mean() > 0.95
    shuffled = Recommender().fit(pd.concat([table, table[:99]]).sample(frac=1, random_state=0))
    assert shuffled.recommend(1).equals(lists)
    newcomers = {"worker": list("aabb"), "task": [7, 30, 7, 30], "time": [1, 2, 2, 1]}
    scores = shuffled.recommend(2, ratings=newcomers).set_index(["worker", "task"])["score"]
    # Each gets the sequels of both tasks, and having a task last favours its sequel.
    assert scores["a", 31] - scores["a", 8] > scores["b", 31] - scores["b", 8] + 0.5
    untimed, latest = (newcomers | {"time": [1, last, last, 1]} for last in (None, 99))
    assert shuffled.recommend(ratings=untimed).equals(shuffled.recommend(ratings=latest))


@pytest.mark.parametrize("time", [5, np.nan])
def test_times_that_say_nothing_are_dropped(model, time):
    assert Recommender().fit(clubs().assign(time=time)).recommend().equals(model.recommend())


@pytest.mark.parametrize("kind", ["by worker", "by title", "by task", "release"])
def test_times_that_only_sort_the_tasks_are_ignored(kind):
    table = clubs(each=4)[["worker", "task"]]
    title = table["task"] * 37 % 120
    place = {"by worker": table @ [120, 1], "by title": table["worker"] * 120 + title}
    place |= {"by task": table @ [1, 240], "release": title // 2}
    with pytest.warns(InputWarning, match="ignored the times"):
        model = Recommender().fit(table.assign(time=place[kind].rank(method="dense")))
    assert model.recommend().equals(Recommender().fit(table).recommend())


@pytest.mark.filterwarnings("error")
def test_times_that_only_resemble_an_import_are_kept():
    table, rows = clubs(each=4), np.arange(960)
    binges, sessions = serials().assign(time=np.arange(2000)), table.assign(time=rows)
    terms = table.assign(time=table["task"] % 20 + table["worker"] % 7)
    for real in binges, sessions, terms:
        assert Recommender()._read(real)[0].time is not None


@pytest.mark.filterwarnings("error")
def test_short_lived_tasks_are_pointed_out_unless_the_times_were_named():
    table = clubs(each=4)
    noise = np.random.default_rng(0).exponential(2, len(table))
    news = table.assign(time=table["task"] + noise)  # or a slow import
    with pytest.warns(InputWarning, match="if the times are those of an import"):
        assert Recommender()._read(news)[0].time is not None
    for clear in Triplets.from_frame(news, time="time"), table.assign(time=noise):
        assert Recommender()._read(clear)[0].time is not None


def baskets():
    """Simulated: each worker buys three baskets of three tasks, a hundred days apart."""
    table = clubs(each=9)[["worker", "task"]]
    return table.assign(time=np.arange(len(table)) % 9 // 3 * 8_640_000)


def test_a_baskets_order_is_ignored_only_if_it_is_fixed():
    table = baskets().sort_values(["worker", "time", "task"])
    seconds = np.arange(len(table)) % 3
    stamped = Recommender().fit(table.assign(time=table["time"] + seconds))
    assert stamped.recommend().equals(Recommender().fit(table).recommend())
    assert "one basket" in stamped.notes_[-1]
    browsed = baskets().assign(time=lambda table: table["time"] + seconds)
    assert len(set(Recommender()._read(browsed)[0].time)) == 9


def test_training_holds_out_whole_baskets(monkeypatch):
    sizes, tables = [], catalogue.tables

    def spy(log, *settings):
        sizes.append(set(np.diff(log.starts)))
        return tables(log, *settings)

    monkeypatch.setattr(catalogue, "tables", spy)
    table = baskets()
    table.loc[table["worker"] == 0, "time"] = 0  # a lone basket has to be split
    Recommender().fit(table)
    assert sizes == [{6, 7}, {9}]


def test_amounts_that_describe_the_task_all_count_as_purchases():
    table = clubs()[["worker", "task"]]
    rng, pack = np.random.default_rng(0), np.array([1, 2, 6, 12, 24])[table["task"] % 5]
    packs = table.assign(answer=pack * rng.geometric(0.7, len(table)))
    assert Recommender().fit(packs).liked_ == 1
    plays = packs.assign(answer=rng.permutation(packs["answer"]))
    assert Recommender()._read(plays)[1] >= 24
    assert Recommender()._read(table.assign(answer=table["task"] % 5 + 1))[1] == 4


def test_a_thumb_down_is_no_reason():
    thumbs = clubs().assign(answer=lambda table: np.sign(table["answer"] - 3))
    lists = Recommender().fit(thumbs).recommend()
    assert set(lists.merge(thumbs.rename(columns={"task": "because"}))["answer"]) == {1}


def test_whole_numbers_saved_with_a_decimal_point_are_the_same_ids(model):
    expected = model.recommend(200, [7], [(7, 3, 5)], exclude=[20, 21])["task"]
    points = Recommender().fit(clubs().astype({"task": float}).astype({"task": str}))
    found = model.recommend(200, ["7.0"], [("7", "3.0", 5)], exclude=["20.0", "21.0"])
    assert found["task"].equals(expected)
    assert set(points.recommend(only=[20])["task"]) == {"20.0"}


def test_repeats_are_recommended_only_when_asked_for():
    table = clubs()[["worker", "task"]]
    staples = table[::12]
    model = Recommender().fit(pd.concat([table, *[staples] * 5]))
    assert model.recommend().merge(table).empty
    again = model.recommend(1, repeat=True)
    assert again["task"].tolist() == again["because"].tolist() == staples["task"].tolist()


def test_filters_remove_tasks_and_change_no_score(model):
    whole, banned = model.recommend(120), list(range(0, 120, 3))
    for filters, kept in ({"only": banned}, True), ({"exclude": map(str, banned)}, False):
        found = model.recommend(2, **filters).merge(whole, on=["worker", "task"])
        assert len(found) == 2 * 240
        np.testing.assert_allclose(found["score_x"], found["score_y"], atol=1e-5)
        assert (found["task"].isin(banned) == kept).all()
    with pytest.warns(InputWarning, match="1 task not in the fit"):
        assert model.recommend(workers=["new"], only=[5, "x"])["task"].tolist() == [5]


def test_the_reason_is_a_task_of_the_workers_own_and_of_the_same_club(model):
    lists = model.recommend(3)
    assert len(lists.merge(clubs().rename(columns={"task": "because"}))) == len(lists)
    two = model.recommend(30, ratings=[("new", 2, 5), ("new", 44, 5)])
    assert (two["task"] // 20 == two["because"] // 20).all()


def test_similar_tasks_are_the_nearest_by_cosine(model):
    dense = pd.crosstab(clubs()["worker"], clubs()["task"]).to_numpy()  # all are equally busy
    cosines = dense.T @ dense / np.sqrt(np.outer(dense.sum(0), dense.sum(0))) - np.eye(120)
    found = model.similar(3)
    np.testing.assert_allclose(found["score"], -np.sort(-cosines)[:, :3].ravel(), rtol=1e-5)
    np.testing.assert_allclose(found["score"], cosines[found["task"], found["similar"]], rtol=1e-5)
    assert set(model.similar(only=[1, 2])["similar"]) == {1, 2}


@pytest.mark.parametrize("method", ["none", "kernel_cosine"])
def test_a_saved_model_gives_the_same_lists(method, tmp_path):
    table = clubs().assign(
        time=np.arange(2880) % 50, worker=lambda t: "w" + t["worker"].astype(str)
    )
    model = Recommender(method).fit(table)
    model.save(tmp_path / "model")
    loaded = Recommender.load(tmp_path / "model")
    for asked in {}, {"ratings": [("new", 2, 5), ("w3", 7, 1)], "repeat": True}:
        pd.testing.assert_frame_equal(loaded.recommend(**asked), model.recommend(**asked))
    assert loaded.similar().equals(model.similar())
    assert loaded.get_params() == model.get_params()
    with np.load(tmp_path / "model", allow_pickle=False) as arrays:
        assert all(arrays[name].dtype != object for name in arrays)


@pytest.mark.parametrize("shape", [(240, 30), (24, 120)])
def test_a_small_table_is_not_projected_onto_itself(shape):
    tables = Recommender().fit(clubs(0, *shape, each=3))._tables
    assert tables["factors"].shape[1] <= min(shape) / 2


def test_a_model_of_version_1_opens_and_gives_the_lists_it_gave():
    """Never write these two files again: they stand for what users have stored."""
    model = Recommender.load(STORED / "version-1.model")
    further = {"worker": ["new", "new", "w1"], "task": ["t1", "t2", "t3"], "rating": [5, 2, 4]}
    lists = [model.recommend(3), model.recommend(3, repeat=True), model.recommend(3, None, further)]
    found = pd.concat(lists, ignore_index=True).drop(columns="basis")
    pd.testing.assert_frame_equal(found, pd.read_csv(STORED / "version-1.csv"), atol=1e-3)


def test_a_wrong_model_file_is_explained(tmp_path):
    whole, path = (STORED / "version-1.model").read_bytes(), tmp_path / "model"
    with pytest.raises(InputError, match="cannot read"):
        Recommender.load(path)
    for content in b"", b"worker,task\n", whole[:-99], whole[:5000] + bytes(99) + whole[5099:]:
        path.write_bytes(content)
        with pytest.raises(InputError, match="not a saved recommender"):
            Recommender.load(path)
    with zipfile.ZipFile(STORED / "version-1.model") as old, zipfile.ZipFile(path, "w") as new:
        new.writestr("header.npy", old.read("header.npy").replace(b'sion": 1', b'sion": 9'))
    with pytest.raises(InputError, match="later trisim"):
        Recommender.load(path)


def test_ndcg_is_scikit_learns():
    rng = np.random.default_rng(0)
    scores, wanted = rng.random((20, 15)), rng.random((20, 15)) < 0.4
    found = ndcg(np.argsort(-scores)[:, :5], csr_array(wanted))
    assert found.mean() == pytest.approx(ndcg_score(wanted, scores, k=5))


def test_lists_hold_unrated_tasks_of_the_workers_club_and_taste(model):
    lists = model.recommend(2)
    assert list(lists) == ["worker", "rank", "task", "score", "because"]
    assert lists["rank"].tolist() == [1, 2] * 240
    assert lists.merge(clubs()).empty
    assert (lists["task"] // 20 == lists["worker"] % GROUPS).mean() > 0.97
    assert (lists["task"] % 2 == lists["worker"] // GROUPS % 2).mean() > 0.9


@pytest.mark.parametrize("pairs", [catalogue.MAX_PAIRS, 1])
def test_the_whole_catalogue_is_reached(monkeypatch, pairs):
    monkeypatch.setattr(catalogue, "HEAD", 10)
    monkeypatch.setattr(catalogue, "MAX_PAIRS", pairs)  # with 1, long rows are sampled
    lists = Recommender().fit(clubs(tasks=1200, each=150)[["worker", "task"]]).recommend(3)
    assert (lists["task"] // 200 == lists["worker"] % GROUPS).mean() > 0.95


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(24))
def test_any_small_table_gives_every_unrated_task_once(seed, monkeypatch):
    monkeypatch.setattr(catalogue, "HEAD", 3 if seed % 2 else catalogue.HEAD)
    rng = np.random.default_rng(seed)
    cells = np.argwhere(rng.random(rng.choice([1, 2, 9, 80], 2)) <= rng.choice([0.1, 0.5, 1]))
    scale = [[1], [0], [0, 1], [-2, -1], [1, 2, 3, 4, 5], [1, 2, 1e6]][seed % 6]
    table = pd.DataFrame(np.unique([[0, 0], *cells], axis=0), columns=["worker", "task"])
    table["answer"] = rng.choice(scale, len(table))
    if seed % 3 == 0:
        table["time"] = rng.integers(4, size=len(table))
    lists = Recommender(list(RECOMMENDERS)[seed % 5]).fit(table).recommend(1000)
    both = pd.concat([lists, table])[["worker", "task"]]
    assert len(both) == len(both.drop_duplicates()) == both.nunique().prod()
    assert np.isfinite(lists["score"]).all()
    assert (lists.groupby("worker")["score"].diff().dropna() <= 0).all()


def test_a_list_does_not_depend_on_who_else_is_asked_for(model):
    alone = model.recommend(workers=["7", 3, 7.0])
    assert alone["worker"].unique().tolist() == ["7", 3]
    expected = model.recommend().set_index("worker").loc[[7, 3]]
    np.testing.assert_array_equal(alone[["task", "score"]], expected[["task", "score"]])
    assert model.recommend(workers=[]).shape == (0, 6)


def test_a_newcomers_few_ratings_show_their_club_and_taste(model):
    few = clubs(1, workers=60, each=5).assign(worker=lambda table: table["worker"] + 1200)
    lists = model.recommend(2, ratings=few)
    assert set(lists["basis"]) == {"ratings"}
    assert lists.merge(few).empty
    assert (lists["task"] // 20 == lists["worker"] % GROUPS).mean() > 0.95
    assert (lists["task"] % 2 == lists["worker"] // GROUPS % 2).mean() > 0.85


@pytest.mark.parametrize("shape", [(240, 120), (60, 120)])
def test_folding_in_predicts_a_newcomers_other_ratings(shape, monkeypatch):
    monkeypatch.setattr(kernel, "KernelModel", lambda *given, tune: KernelModel(*given))
    model, other = Recommender("kernel").fit(clubs(0, *shape)), clubs(2, 30)
    new = clubs(1, 30).assign(worker=lambda table: table["worker"] + 1200)
    vectors = Signals(model._tables, *[model._asked(None, new)[n] for n in (2, 1, 3)])._vectors()
    found = (vectors[other["worker"]] * model._tables["task vectors"][other["task"]]).sum(axis=1)
    assert np.corrcoef(found, other["answer"])[0, 1] > 0.7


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
    for high, low in (2, 44), (44, 2):
        best = model.recommend(1, ratings=[("new", high, 5), ("new", low, 1)])
        assert best["because"].tolist() == [high]
        assert best["task"][0] // 20 == high // 20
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
        ([*range(1, 16), 20, 30, 35, 40, 5000], 40),
        ([1] * 30 + [2], 1),
        ([1] * 15 + [2, 2, 3, 12], 1),
        ([1] * 15 + [2, 4, 5, 5, 5], 4),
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
    assert scores.index[0] in ("trisim", "kernel")
    assert (scores["lead_low"][1:].drop(["EASE", "RP3beta"], errors="ignore") > 0).all()
    assert not hasattr(estimator, "notes_")


def test_evaluation_leads_every_baseline_where_there_is_more_to_learn():
    """On `clubs`, tuned EASE finds nearly every held-out like, so nothing can lead it there."""
    scores = Recommender().evaluate(serials())
    assert {"EASE", "RP3beta"} < set(scores["method"])
    assert (scores["lead_low"][1:] > 0).all()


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
        (lambda model: model.recommend(only=["x"]), "no fitted task is left"),
        (lambda model: model.recommend(exclude="x"), "list of ids"),
        (lambda model: model.recommend(0), "`top` must"),
        (lambda model: model.recommend(workers="ann"), "list of ids"),
        (lambda model: model.recommend(workers=clubs()), "goes in `ratings`"),
    ],
)
def test_misuse_is_explained(model, call, cause):
    with pytest.raises(InputError, match=cause):
        call(model)


def test_ratings_may_come_apart_as_y():
    table = clubs()
    lists = Recommender().fit(table[["worker", "task"]], table["answer"]).recommend(3)
    assert lists.equals(Recommender().fit(table).recommend(3))


def test_new_events_count_once_if_resent_and_last_if_timed_in_another_unit():
    table = serials().eval("time = 1.7e12 + 1e8 * time")
    model, own = Recommender().fit(table), table[table["worker"] == 0]
    later = pd.DataFrame({"worker": [0], "task": (own["task"].iloc[-1] + 9) % 60, "time": 1.8e12})
    expected = model.recommend(5, ratings=later)
    assert model.recommend(5, ratings=pd.concat([own, later])).equals(expected)
    with pytest.warns(InputWarning, match="another unit"):
        in_seconds = model.recommend(5, ratings=later.assign(time=1.8e9))
    assert in_seconds["task"][0] == expected["task"][0]


def test_only_a_history_shorter_than_the_fitted_ones_leans_to_popular_tasks(monkeypatch):
    table = clubs()
    table = table[(table["task"] % 4 < 2) | (table["worker"] < 60)]
    model, likes = Recommender().fit(table), table.query("answer == 5")["task"].value_counts()
    one = {"worker": ["new"], "task": [2], "answer": [5]}
    known, new = model.recommend(workers=range(60)), model.recommend(30, ratings=one)
    monkeypatch.setattr(ranker, "MOST_LEAN", 0)
    assert model.recommend(workers=range(60)).equals(known)
    plain = model.recommend(30, ratings=one)
    assert new["task"].map(likes).sum() > plain["task"].map(likes).sum()
