import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from made_up_crowd import one_coin_crowd
from trisim import Consensus, Triplets
from trisim.consensus.tempered import Workers
from trisim.consensus.votes import majority

CASES = Path(__file__).parents[1] / "cases/votes"
MIXED = np.linspace(0.55, 0.9, 20)


def calibration_error(answers, truth):
    gap = answers["confidence"] - (answers["answer"] == truth[answers["task"]])
    return gap.groupby(answers["confidence"] // 0.1).sum().abs().sum() / len(answers)


def test_confidence_errs_on_the_safe_side_and_ranks_the_mistakes(simulated):
    table, gold = simulated(workers=30, tasks=2000, labels=4, filled=0.17)
    truth, ours = gold["answer"].to_numpy(), Consensus().fit_predict(table)
    assert calibration_error(ours, truth) < 0.07
    right = ours["answer"] == truth[ours["task"]]
    assert ours["confidence"].mean() < right.mean()
    shares = Consensus("majority").fit_predict(table)["confidence"]
    assert roc_auc_score(right, ours["confidence"]) > roc_auc_score(right, shares)


def test_gold_corrects_the_confidence_of_a_misled_crowd():
    table, seems = one_coin_crowd(MIXED, 2000, each=5)
    truth = seems ^ (np.arange(2000) % 3 == 0)  # a third of the tasks fool everyone
    assert calibration_error(Consensus().fit_predict(table), truth) > 0.12
    answers = Consensus().fit_predict(table, pd.Series(truth[:200]))
    assert calibration_error(answers[200:], truth) < 0.06
    assert (answers["confidence"][:200] == 1).all()


def test_no_confidence_without_agreement():
    assert (
        Consensus().fit_predict(pd.read_csv(CASES / "nobody-agrees.csv"))["confidence"].max()
        < 1 / 9
    )
    table, _ = one_coin_crowd([0.5] * 20, 3000, each=5)
    assert Consensus().fit_predict(table)["confidence"].mean() < 0.6


@pytest.mark.parametrize("method", ["tempered", "dawid_skene"])
def test_gold_of_one_class_does_not_become_the_prior(method):
    table, gold = (pd.read_csv(CASES / f"one-class-{name}.csv") for name in ("answers", "gold"))
    model = Consensus(method).fit(table, gold)
    assert np.mean(model.answers_["answer"] == "yes") == pytest.approx(0.31, abs=0.02)
    assert not model.validation_.representative

    table, truth = one_coin_crowd(MIXED, 1000, each=3, prior=[0.8, 0.2])
    found = [
        np.mean(Consensus(method).fit_predict(table, gold)["answer"][truth == 0] == 0)
        for gold in (None, pd.Series(truth)[truth == 1][:150])
    ]
    assert found[1] > found[0] - 0.02


def test_easy_gold_does_not_raise_the_confidence():
    table, truth = one_coin_crowd(MIXED, 1500, each=5)
    easy = table.groupby("task")["answer"].nunique().to_numpy() == 1
    model = Consensus().fit(table, pd.Series(truth)[easy][:100])
    assert not model.validation_.representative
    hard = model.answers_[~easy]
    assert hard["confidence"].mean() < np.mean(hard["answer"] == truth[~easy]) + 0.02


def test_cross_validation_foretells_the_accuracy_on_other_tasks():
    held, alike = [], []
    for seed in range(12):
        table, truth = one_coin_crowd(MIXED, 1200, each=3, seed=seed)
        model = Consensus().fit(table, pd.Series(truth[:100]))
        actual, found = np.mean(model.answers_["answer"][100:] == truth[100:]), model.validation_
        held.append(found.accuracy.low <= actual <= found.accuracy.high)
        alike.append(found.representative)
        plain = table.groupby("task")["answer"].mean().round()
        assert found.majority == pytest.approx(np.mean(plain[:100] == truth[:100]))
    assert sum(held) >= 10
    assert sum(alike) >= 11
    assert Consensus().fit(table, pd.Series(truth[:4])).validation_ is None


def test_many_labels_cost_no_more_than_their_answers():
    table, truth = one_coin_crowd(np.linspace(0.3, 0.9, 50), 3000, labels=5000, each=3)
    Consensus().fit(table[:500])  # compiles
    tracemalloc.start()
    model = Consensus().fit(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * len(table)
    plain = Consensus("majority").fit_predict(table)
    assert np.mean(model.answers_["answer"] == truth) > np.mean(plain["answer"] == truth) + 0.03
    assert calibration_error(model.answers_, truth) < 0.15
    assert model.scale_ == "nominal"
    assert model.copies_.empty


def test_workers_who_err_together_are_still_weighed_if_gold_shows_how(simulated):
    table, gold = simulated(workers=7, tasks=1200, labels=7)
    crowd = Triplets.from_frame(table).with_gold(gold)
    train, test = (crowd.subset(tasks=np.arange(1200) % 2 == half) for half in (0, 1))
    ours, plain = Workers.fit(train, train.share).vote(test), majority(test.without_gold())
    assert ours.credit(test.gold).mean() > plain.credit(test.gold).mean() + 0.02
