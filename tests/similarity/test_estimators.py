"""What a caller of the estimators can rely on."""

import copy
import gc
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from samples import SHAPES, long_tailed
from trisim import InputError, Triplets, TripletSimRank
from trisim.similarity import base

MATRICES = {"worker": "workers_", "task": "tasks_", "answer": "answers_"}


def assert_same(first, second, **tolerance):
    for name in MATRICES.values():
        assert_frame_equal(getattr(first, name), getattr(second, name), **tolerance)


@pytest.mark.parametrize("combiners", [(1, 1, 1), (1, 3, 1), (2, 3, 5)])
def test_row_order_repeats_and_threads_change_no_bit(combiners, monkeypatch):
    monkeypatch.setattr(base, "WORK_PER_THREAD", 1)
    triplets = long_tailed(400, 200, 1500, seed=0)
    shuffled = pd.concat([triplets, triplets[:50]]).sample(frac=1, random_state=0)
    first = TripletSimRank(combiners, iterations=4, threads=1).fit(triplets)
    second = TripletSimRank(combiners, iterations=4, threads=3).fit(shuffled)
    assert_same(first, second, check_exact=True)


@pytest.mark.parametrize("role", MATRICES)
def test_rows_are_rows_of_the_matrix(role):
    model = TripletSimRank((1, 3, 2), iterations=3).fit(long_tailed(200, 90, 700, seed=1))
    whole = getattr(model, MATRICES[role])
    wanted = [*whole.index[::-2], whole.index[0], whole.index[0], -1]
    assert_frame_equal(model.rows(role, wanted), whole.reindex(wanted, fill_value=0))
    assert model.rows(role, []).shape == (0, len(whole))
    assert (whole.to_numpy() == whole.to_numpy().T).all()


def test_a_copy_kept_from_one_step_is_not_changed_by_later_ones():
    triplets = SHAPES["sparse"](0)
    kept = [copy.copy(model) for model in TripletSimRank(iterations=5).steps(triplets)]
    for steps, model in enumerate(kept, 1):
        alone = TripletSimRank(iterations=steps).fit(triplets)
        assert model.workers_.equals(alone.workers_)
        assert model.tasks_.equals(alone.tasks_)


def test_threads_may_read_at_once():
    model = TripletSimRank().fit(long_tailed(900, 200, 3000, seed=1))
    parts = np.array_split(model.workers_.index, 16)
    with ThreadPoolExecutor(4) as pool:
        rows = pd.concat(pool.map(lambda ids: model.rows("worker", ids), parts))
    assert_frame_equal(rows, model.workers_)


def test_ids_come_back_as_given():
    triplets = pd.DataFrame(
        {
            "worker": ["007", "7", "7"],
            "task": pd.Categorical(["b", "a", "b"], categories=["unused", "b", "a"]),
            "answer": [4.5, 3.0, 4.5],
        }
    )
    model = TripletSimRank().fit(triplets)
    assert list(model.workers_.index) == ["7", "007"]
    assert list(model.tasks_.columns) == ["a", "b"]
    assert list(model.answers_.index) == [3.0, 4.5]


def test_clones_and_pickles():
    triplets = SHAPES["sparse"](0)
    model = TripletSimRank((1, 2, 3), iterations=2).fit(triplets)
    assert_same(pickle.loads(pickle.dumps(model)), clone(model).fit(triplets), check_exact=True)


@pytest.mark.parametrize(
    "setting",
    [
        {"combiners": (1, 3)},
        {"combiners": (1, 9, 1)},
        {"combiners": "131"},
        {"decay": 1.0},
        {"decay": (0.8, 0.8)},
        {"decay": "0.8"},
        {"iterations": 0},
        {"max_iter": None},
        {"tol": -1},
        {"p": 2},
        {"steepness": 0},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=f"^`{next(iter(setting))}` must"):
        TripletSimRank(**setting).fit(SHAPES["complete"](0))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table[:0], "no row has"),
        (lambda table: table.drop(columns="task"), "no task column"),
        (lambda table: "answers.csv", "DataFrame"),
    ],
)
def test_a_bad_table_is_explained(spoil, message):
    with pytest.raises(InputError, match=message):
        TripletSimRank().fit(spoil(SHAPES["complete"](0)))


def test_rows_find_ids_given_as_numbers_text_or_tuples():
    model = TripletSimRank().fit(
        pd.DataFrame({"worker": ["1", "007"], "task": [(1, "a"), (2, "a")], "answer": [4, 5]})
    )
    assert model.rows("worker", [1, 7]).to_numpy().tolist() == [[1, 0], [0, 0]]
    assert model.rows("answer", "5").to_numpy().tolist() == [[0, 1]]
    assert model.rows("task", [(1, "a")]).to_numpy().tolist() == [[1, 0]]


def test_ids_without_rows_do_not_enter_the_means():
    table = SHAPES["sparse"](0)
    triplets = Triplets.from_frame(table)
    part = triplets.subset(triplets.worker % 2 == 0)
    first, second = (TripletSimRank((3, 2, 4), iterations=3) for _ in range(2))
    assert_same(first.fit(part), second.fit(part.to_frame()), check_exact=True)


def test_a_messy_table_gives_the_clean_result_and_notes():
    clean = SHAPES["complete"](0)
    messy = pd.concat([clean.astype(str), clean[:2], clean[:1].assign(answer=None)])
    model = TripletSimRank().fit(messy.set_axis(["user", "item", "label"], axis=1))
    np.testing.assert_array_equal(model.workers_, TripletSimRank().fit(clean).workers_)
    assert model.notes_[1:] == ["skipped 1 empty answer", "merged 2 repeated rows"]


@pytest.mark.parametrize("role", MATRICES)
def test_a_memory_mapped_model_reads_the_same(role, tmp_path):
    model = TripletSimRank().fit(SHAPES["sparse"](0))
    joblib.dump(model, tmp_path / "model")
    loaded = joblib.load(tmp_path / "model", mmap_mode="r")
    assert loaded.self_similarity(role).equals(model.self_similarity(role))
    assert_frame_equal(loaded.neighbours(role), model.neighbours(role))
    assert_frame_equal(loaded.rows(role, [1, 2]), model.rows(role, [1, 2]))
    assert_same(loaded, model)


def test_nothing_can_be_read_before_fit():
    model = TripletSimRank()
    for read in model.neighbours, model.self_similarity, lambda role: model.scores(role, [1]):
        with pytest.raises(NotFittedError):
            read("worker")


def test_a_fitted_model_holds_one_stored_matrix():
    triplets = long_tailed(3000, 3000, 9000, seed=0)
    TripletSimRank().fit(triplets[:50])  # loading the loops takes memory too
    tracemalloc.start()
    model = TripletSimRank().fit(triplets)
    gc.collect()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 1 < held / (4 * model._index.sizes[1] ** 2) < 1.5
