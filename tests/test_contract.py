"""Every estimator, and the queue, reads the same inputs in the same way."""

import warnings

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import trisim

ROLES = ["worker", "task", "answer"]
PAIRS = pd.DataFrame({"worker": [0, 3, 11, 99], "task": [1, 10, 2, 2]})

# For each: an estimator, and how to read its result.
ON_TRIPLETS = {
    "similarity": (trisim.TripletSimRank(), lambda model: model.neighbours("worker", 3)),
    "streamed similarity": (trisim.TripletSimRank(), lambda model: model.rows("task", [1, 2])),
    "consensus": (trisim.Consensus(), lambda model: model.workers_.loc[:, :"accuracy_high"]),
    "assigner": (trisim.Assigner(), lambda model: model.next(9)),
    "teams": (trisim.VotingTeams(3, folds=0), lambda model: model.teams_),
    "ratings": (trisim.RatingPredictor(), lambda model: model.predict(PAIRS)),
    "paper's ratings": (trisim.RatingPredictor("triplet"), lambda model: model.predict(PAIRS)),
    "lists": (trisim.Recommender(), lambda model: model.recommend(3).iloc[:, :4]),
}
every_estimator = pytest.mark.parametrize("name", ON_TRIPLETS)


def with_rows(table, *rows):
    return pd.concat([table.astype(object), pd.DataFrame(rows, columns=ROLES)], ignore_index=True)


SAME_TRIPLETS = {
    "shuffled": lambda t: t.sample(frac=1, random_state=0),
    "repeated": lambda t: pd.concat([t, t[:9]]),
    "text": lambda t: " " + t.astype(str),
    "floats": lambda t: t.astype(float),
    "mixed types": lambda t: pd.concat([t[:50].astype(object), t[50:].astype(str)]),
    "categories": lambda t: t.astype("category"),
    "empty answers": lambda t: with_rows(t, (50, 0, ""), (0, 50, np.nan), (51, 51, None)),
    "crowd-kit's names": lambda t: t.rename(columns={"answer": "label"})[
        ["task", "worker", "label"]
    ],
    "recommenders' names": lambda t: t.set_axis(["user", "item", "rating"], axis=1),
    "index": lambda t: t.set_index(["worker", "task"]),
    "polars": pl.from_pandas,
    "arrow": pa.table,
    "array": lambda t: t.to_numpy(),
    "sparse": lambda t: sparse.csr_array((t["answer"], (t["worker"], t["task"]))),
    "Triplets": trisim.Triplets.from_frame,
}


@pytest.fixture
def table(simulated):
    table, _ = simulated(labels=4, filled=0.7)
    return table.assign(answer=table["answer"] + 1)


def result(name, data):
    estimator, read = ON_TRIPLETS[name]
    return np.asarray(read(clone(estimator).fit(data)), float)


@every_estimator
@pytest.mark.parametrize("form", SAME_TRIPLETS)
@pytest.mark.filterwarnings("error")
def test_the_same_triplets_give_the_same_result(name, form, table):
    found = result(name, SAME_TRIPLETS[form](table))
    if (name, form) == ("assigner", "empty answers"):  # A task left blank still needs answers.
        assert {50, 51} <= set(found[:, 0])
    else:
        np.testing.assert_array_equal(found, result(name, table))


@pytest.mark.parametrize("name", ["similarity", "consensus", "teams"])
def test_a_labels_case_and_spaces_do_not_matter(name, table):
    table["answer"] = np.array(["ant", "bee", "cat", "dog"])[table["answer"] - 1]
    messy = table.assign(
        answer=table["answer"].mask(table.index % 3 == 0, " " + table["answer"].str.title())
    )
    np.testing.assert_array_equal(result(name, messy), result(name, table))


@every_estimator
def test_a_risky_note_is_a_warning_and_the_rest_can_be_looked_up(name, table):
    messy = with_rows(table, (None, 0, 1), table.iloc[0].tolist())
    with warnings.catch_warnings(record=True, action="always") as caught:
        model = clone(ON_TRIPLETS[name][0]).fit(messy)
    assert [(w.category, str(w.message)) for w in caught] == [
        (trisim.InputWarning, "skipped 1 row with no worker or task")
    ]
    assert "merged 1 repeated row" in model.notes_


@every_estimator
@pytest.mark.parametrize(
    "wrong", [None, "answers.csv", pd.DataFrame({"a": [1], "b": [2]}), pd.DataFrame(columns=ROLES)]
)
def test_a_wrong_table_is_an_input_error(name, wrong):
    with pytest.raises(trisim.InputError):
        result(name, wrong)


@every_estimator
def test_a_result_before_fit_is_not_fitted(name):
    estimator, read = ON_TRIPLETS[name]
    with pytest.raises(NotFittedError):
        read(estimator)


@every_estimator
def test_a_model_works_from_a_read_only_file(name, table, tmp_path):
    estimator, read = ON_TRIPLETS[name]
    joblib.dump(clone(estimator).fit(table), tmp_path / "model")
    loaded = joblib.load(tmp_path / "model", mmap_mode="r")
    np.testing.assert_array_equal(np.asarray(read(loaded), float), result(name, table))


@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray, pl.from_pandas])
def test_ratings_come_as_x_and_y_too(form, table):
    model = trisim.RatingPredictor().fit(X=form(table[["worker", "task"]]), y=table["answer"])
    np.testing.assert_array_equal(model.predict(form(PAIRS)), result("ratings", table))


CORPUS = pd.DataFrame(
    {
        "id": [40, 30, 20, 10],
        "text": ["Rain\nwet again", "Wheat\nprices fall", "Tanker\nship aground", "Ships\nno news"],
    }
)
TITLES = CORPUS["text"].str.split("\n", expand=True).set_axis(["Title", "abstract"], axis=1)
SAME_CORPUS = {
    "plain": CORPUS,
    "record_id": CORPUS.rename(columns={"id": "record_id"}),
    "ID": CORPUS.rename(columns={"id": "ID"}).astype(str),
    "index": CORPUS.set_index("id"),
    "title and abstract": CORPUS[["id"]].join(TITLES),
    "shuffled": CORPUS[::-1],
    "polars": pl.from_pandas(CORPUS),
}


def first_tasks(corpus, keywords, folder):
    ordered = trisim.TaskOrder(keywords=keywords).fit(corpus).next(4)
    with trisim.LabellingQueue.start(folder / "queue.sqlite", corpus, keywords) as queue:
        return ordered["id"].astype(str).tolist(), queue.next(4)["id"].tolist()


@pytest.mark.parametrize("form", [*SAME_CORPUS, "file"])
def test_the_same_corpus_gives_the_same_order(form, tmp_path):
    CORPUS.to_csv(tmp_path / "corpus.csv", index=False)
    corpus = SAME_CORPUS[form] if form != "file" else trisim.read_corpus(tmp_path / "corpus.csv")
    expected = trisim.TaskOrder(keywords=["ship"]).fit(CORPUS).next(4)["id"].astype(str).tolist()
    assert expected[0] == "20"
    assert first_tasks(corpus, ["ship"], tmp_path) == (expected, expected)


def test_without_ids_the_order_and_the_queue_name_the_same_document(tmp_path):
    ordered, queued = first_tasks(CORPUS[["text"]].set_axis([7, 8, 9, 6]), ["ship"], tmp_path)
    assert ordered == queued
    assert ordered[0] == "9"


def test_keywords_go_in_as_they_were_read(tmp_path):
    (tmp_path / "keywords.txt").write_text("wheat\nmaize\n")
    ordered, queued = first_tasks(CORPUS, trisim.read_keywords(tmp_path / "keywords.txt"), tmp_path)
    assert ordered[0] == queued[0] == "30"


def test_an_order_takes_ids_of_any_type_and_works_from_a_read_only_file(tmp_path):
    model = trisim.TaskOrder(keywords=["ship"])
    with pytest.raises(NotFittedError):
        model.next()
    joblib.dump(model.fit(CORPUS), tmp_path / "model")
    loaded = joblib.load(tmp_path / "model", mmap_mode="r")
    rest = loaded.tell({"20": 1, 40.0: 0}).next(4)
    assert sorted(rest["id"]) == [10, 30]
    assert rest.equals(model.tell({20: 1, 40: 0}).next(4))
