"""Agreement against other libraries' values, and its intervals against the truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from made_up_crowd import one_coin_crowd
from made_up_groups import coverage, rated
from trisim import Consensus
from trisim.consensus import summary
from trisim.consensus.agreement import cohen
from trisim.consensus.poll import Poll

STATISTICS = ["raw", "alpha", "fleiss", "ac1"]


def agreement(table, **options):
    return Consensus("majority", **options).fit(table).agreement_


def values(found, label=None):
    rows = found[found["label"].isna() if label is None else found["label"] == label]
    return rows.set_index("statistic").loc[STATISTICS, ["value", "low", "high"]]


def test_krippendorffs_example_gives_the_values_of_irrcac():
    """Twelve tasks with gaps, one of them with a single answer. The values are irrCAC 0.4.4's."""
    sheet = ["123321412   ", "1233224125 3", " 3332342251 ", "12332441251 "]
    rows = [(w, t, a) for w, row in enumerate(sheet) for t, a in enumerate(row) if a != " "]
    found = agreement(pd.DataFrame(rows, columns=["worker", "task", "answer"]))
    assert values(found)["value"].tolist() == pytest.approx(
        [0.81818, 0.74342, 0.76117, 0.77544], abs=1e-5
    )


def test_a_labels_row_is_the_question_whether_it_applies():
    table = rated(np.random.default_rng(0), 80, 5, [0.6, 0.3, 0.1], 0.7, 0.6).to_frame()
    found = agreement(table)
    for label in range(3):
        alone = agreement(table.assign(answer=table["answer"] == label))
        np.testing.assert_allclose(values(found, label), values(alone))


def test_sets_are_counted_label_by_label():
    table = one_coin_crowd([0.8] * 4, 60, 4)[0]
    sets = np.array(["[]", '["a"]', '["b"]', '["a", "b"]'])[table["answer"]]
    alone = agreement(table.assign(answer=table["answer"] % 2))
    np.testing.assert_allclose(values(agreement(table.assign(answer=sets)), "a"), values(alone))


def test_a_workers_two_answers_share_a_vote_in_a_labels_row_too():
    table = one_coin_crowd([0.8] * 4, 60)[0]
    again = table.head(30).eval("answer = 1 - answer")
    with pytest.warns(match="further answer"):
        found = agreement(pd.concat([table, again]))
    np.testing.assert_allclose(values(found, 1), values(found))


def test_cohens_kappa_is_given_for_every_pair_that_shares_enough(monkeypatch):
    monkeypatch.setattr("trisim.consensus.agreement._WORKERS_AT_ONCE", 3)
    table = one_coin_crowd(np.linspace(0.4, 0.9, 8), 100, 4, each=4)[0]
    sheet, expected = table.pivot(index="task", columns="worker", values="answer"), {}
    for a, b in zip(*np.triu_indices(8, 1), strict=True):
        if len(both := sheet[[a, b]].dropna()) >= 20:
            expected[a, b] = cohen_kappa_score(both[a], both[b])
    found = agreement(table).query("statistic == 'cohen'").set_index(["worker", "other"])
    assert 5 < len(expected) < 28
    assert found["value"].to_dict() == pytest.approx(expected)
    assert cohen(np.array([[20, 5], [10, 15]])) == pytest.approx(0.4)
    assert np.isnan(cohen(np.diag([9, 0])))


@pytest.mark.parametrize("crowd", [(30, 2, [0.5, 0.5], 0.8), (100, 2, [0.95, 0.05], 0.8)])
def test_intervals_hold_the_truth(crowd):
    held = coverage(150, *crowd)
    assert min(held.values()) >= 0.92
    assert held["alpha"] < 1


def test_perfect_agreement_on_a_few_tasks_leaves_doubt():
    found = values(agreement(one_coin_crowd([1, 1], 20)[0]))
    assert (found["value"] == 1).all()
    assert found["low"].between(0.5, 0.9).all()


def test_skewed_labels_are_explained():
    crowd = rated(np.random.default_rng(0), 2000, 3, [0.98, 0.02], 0.1)
    text = summary.agreement(Poll(crowd))
    assert "the same answer 96% of the time" in text
    assert "One label has 98% of the answers" in text
    assert "One label" not in summary.agreement(Poll(replace(crowd, answer=crowd.task % 2)))
