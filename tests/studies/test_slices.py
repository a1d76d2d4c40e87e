import numpy as np
import pandas as pd
import pytest

from trisim.studies.ratings.scoring import thin
from trisim.studies.ratings.slices import Holdout, cut, mark_test_rows

# Workers a, b, c and d have 3, 2, 2 and 1 ratings; tasks x, y and z have 4, 3 and 1.
RATINGS = pd.DataFrame(map(tuple, ["ax", "ay", "az", "bx", "by", "cx", "cy", "dx"]))
RATINGS.columns = ["worker", "task"]


@pytest.mark.parametrize(
    ("workers", "tasks", "among", "kept"),
    [
        ((1, 2), (1, 1), "all", "ax bx cx"),
        ((3, 9), (1, 9), "all", "bx by cx cy dx"),
        ((1, 1), (1, 1), "all", "ax"),
        ((1, 1), (1, 1), "chosen_workers", "ax ay az"),
        ((5, 9), (1, 9), "all", ""),
    ],
)
def test_ranks_include_ties(workers, tasks, among, kept):
    chosen = cut(RATINGS, workers, tasks, among)
    assert (chosen["worker"] + chosen["task"]).tolist() == kept.split()


def test_thinning_reaches_the_fill_with_other_ratings_in_each_repeat():
    full = pd.DataFrame([(f"w{w}", f"t{t}", 1.0 + w % 5) for w in range(50) for t in range(20)])
    full.columns = ["worker", "task", "answer"]
    first, second = thin(full, "D", 0.06, Holdout(2, 0.2, 0))
    assert (len(first.train), len(first.test), first.labels["filled"]) == (48, 12, 0.06)
    assert not first.test.equals(second.test)
    assert first.train.to_frame().merge(first.test, on=["worker", "task"]).empty
    (sparse,) = thin(full[::21], "D", 0.5, Holdout(1, 0.2, 0))
    assert sparse.labels["ratings"] == len(full[::21])


def test_a_repeated_pair_is_never_in_both_training_and_test():
    ratings = pd.concat([RATINGS, RATINGS])
    test = mark_test_rows(ratings, 0.25, np.random.default_rng(0))
    assert test.sum() == 4
    assert (test[:8] == test[8:]).all()
