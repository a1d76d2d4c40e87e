import pandas as pd
import pytest

from trisim import RatingPredictor, TripletSimRank
from trisim.ratings.methods import METHODS
from trisim.ratings.predict import predict
from trisim.ratings.query import Query


def read(project, name):
    return pd.read_parquet(project.work / f"results/ratings/mine/{name}.parquet")


def test_a_users_file_replaces_the_default_sets(finished):
    assert [path.name for path in (finished.work / "results/ratings").iterdir()] == ["mine"]
    assert not (finished.work / "resources").exists()
    assert "mine" in (finished.work / "results/paper1/table2.csv").read_text()
    assert "mine" in (finished.work / "results/report.html").read_text()


def test_experiment_2_runs_the_best_of_experiment_1(finished):
    first, second = read(finished, "experiment1"), read(finished, "experiment2")
    means = first.query("method == 'triplet'").groupby("combination")["mae"].mean()
    assert set(second["combination"]) == {*means.nsmallest(2).index, ""}
    assert set(first["method"]) == set(second["method"]) == set(METHODS)
    assert set(read(finished, "answers")["combination"]) == {means.idxmin()}


def test_a_slice_is_also_run_thinned(finished):
    runs = read(finished, "thinned")
    assert set(runs["slice"]) == {"A"} and {"triplet", "bipartite"} < set(runs["method"])
    assert runs["filled"].to_numpy() == pytest.approx(0.3, abs=0.01)


def test_an_empty_slice_is_listed_but_not_run(finished):
    assert read(finished, "slices").set_index("slice").loc["E", "ratings"] == 0
    assert set(read(finished, "experiment2")["slice"]) == {"A"}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_score_is_what_the_library_gives(finished):
    split = read(finished, "splits/F").query("repeat == 2")
    train, test = split[~split["test"]], split[split["test"]]
    model = TripletSimRank((1, 3, 1), max_iter=8).fit(train)
    error = predict(Query(train, test), "triplet", model) - test["answer"]
    (row,) = (
        read(finished, "experiment1").query("repeat == 2 and combination == '131'").itertuples()
    )
    assert row.mae == pytest.approx(error.abs().mean(), rel=1e-5)
    assert (row.converged, row.steps) == (model.converged_, model.n_iter_)


def test_the_kernel_model_is_the_estimators_and_sees_no_test_rating(finished):
    split = read(finished, "splits/A").query("repeat == 1")
    train, test = split[~split["test"]], split[split["test"]]
    train = train.astype(dict.fromkeys(["worker", "task"], pd.CategoricalDtype(ordered=True)))
    error = RatingPredictor().fit(train).predict(test) - test["answer"]
    row = read(finished, "experiment2").query("repeat == 1 and method == 'kernel'")
    assert row["mae"].item() == pytest.approx(error.abs().mean(), rel=1e-5)


def test_the_last_step_is_the_result_and_the_cap_is_marked(finished):
    keys = ["repeat", "combination"]
    last = read(finished, "steps").sort_values("step").groupby(keys).last()
    final = read(finished, "experiment1").set_index(keys).loc[last.index]
    assert last["mae"].tolist() == pytest.approx(final["mae"].tolist())
    assert last["step"].tolist() == final["steps"].tolist()
    assert (last["residual"] <= 1e-4).tolist() == final["converged"].tolist()
    assert not final["converged"].all()


def test_one_combination_on_one_slice(project):
    target = "results/ratings/mine/scores/F/131.csv"
    assert project.jobs(target)["ratings_similarity"] == {"mine/F/131"}
    sweep = read(project, "experiment1").query("combination == '131'")
    assert pd.read_csv(project.work / target)["mae"].tolist() == pytest.approx(
        sweep["mae"].tolist()
    )
