from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from made_up_crowd import one_coin_crowd
from trisim import Consensus, Triplets
from trisim.similarity.closeness import close_pairs

CASES = Path(__file__).parents[1] / "cases/votes"
MIXED = np.linspace(0.68, 0.95, 15)


def flags(model):
    return model.workers_.query("flag != ''").set_index("worker")["flag"].to_dict()


def copied(table, source, names, tasks=None):
    rows = table[table["worker"] == source][:tasks]
    return pd.concat([table, *(rows.assign(worker=name) for name in names)])


@pytest.mark.parametrize("labels", [2, 5, 200])
def test_independent_workers_are_seldom_flagged(labels):
    # With a pair of experts, who agree almost always.
    crowds = (one_coin_crowd([*MIXED, 0.99, 0.99], 300, labels, 6, seed)[0] for seed in range(20))
    assert sum(bool(flags(Consensus().fit(table))) for table in crowds) <= 1


def test_coin_flippers_guess_but_do_not_copy():
    table, gold = (pd.read_csv(CASES / f"coin-flippers{end}.csv") for end in ("", "-gold"))
    for given in None, gold:
        assert flags(Consensus().fit(table, given)) == {f"coin{n}": "guessing" for n in range(3)}


@pytest.mark.parametrize("method", ["tempered", "majority", "dawid_skene"])
def test_a_constant_answer_is_flagged_and_a_single_task_is_not(method):
    model = Consensus(method).fit(pd.read_csv(CASES / "always-no.csv"))
    assert flags(model) == {"lazy": "constant"}
    once = model.workers_.set_index("worker").loc["once"]
    assert once["accuracy_high"] - once["accuracy_low"] > 0.7


def test_two_constant_workers_are_not_copiers_and_a_rare_class_makes_nobody_constant():
    table, _ = one_coin_crowd([*MIXED[8:], 1, 1], 600, prior=[0.97, 0.03])
    assert flags(Consensus().fit(table)) == {}
    lazy = [pd.DataFrame({"worker": w, "task": range(600), "answer": 0}) for w in (50, 51)]
    assert flags(Consensus().fit(pd.concat([table, *lazy]))) == {50: "constant", 51: "constant"}


@pytest.mark.parametrize("labels", [2, 200])
def test_a_copier_with_50_tasks_is_named_without_gold(labels):
    named = []
    for seed in range(10):
        table, _ = one_coin_crowd(MIXED, 300, labels, 7, seed)
        workers = Consensus().fit(copied(table, seed, [99], 50)).workers_.set_index("worker")
        named.append(workers["copies"].dropna().to_dict() == {seed: 99, 99: seed})
    assert sum(named) >= 8


@pytest.mark.parametrize("size", [3, 5])
def test_a_ring_gets_one_vote(size):
    table, truth = one_coin_crowd([0.55, 0.8, 0.8, 0.85, 0.75], 500)
    ring = copied(table, 0, range(10, 10 + size))
    clean, ours, theirs = (
        Consensus().fit(table),
        Consensus().fit(ring),
        Consensus("dawid_skene").fit(ring),
    )
    right = [np.mean(model.answers_["answer"] == truth) for model in (clean, ours, theirs)]
    assert right[1] > right[0] - 0.01 > right[2] + 0.2
    assert flags(ours) == dict.fromkeys([0, *range(10, 10 + size)], "copying")
    assert (ours.copies_["agreed"] == 500).all()


@pytest.mark.parametrize("workers", [12, 150])  # the larger crowd's tasks are sampled
def test_close_pairs_finds_twins_and_counts_the_pairs(workers):
    table, _ = one_coin_crowd([0.7] * workers, 200, 3)
    pairs, compared = close_pairs(Triplets.from_frame(copied(table, 3, [workers])))
    assert pairs.to_numpy().tolist() == [[3, workers, True]]
    assert compared == workers * (workers + 1) // 2


def test_intervals_hold_the_workers_true_accuracy():
    rates, held = np.linspace(0.55, 0.95, 60), []
    for seed, gold, widest in (0, 0, 0.45), (1, 0, 0.45), (2, 600, 0.3):
        table, truth = one_coin_crowd(rates, 600, each=7, seed=seed)
        found = Consensus().fit(table, pd.Series(truth) if gold else None).workers_
        held.append(np.mean((found["accuracy_low"] <= rates) & (rates <= found["accuracy_high"])))
        assert np.median(found["accuracy_high"] - found["accuracy_low"]) < widest
    assert min(held) >= 0.9


def test_intervals_allow_for_a_vote_that_is_often_wrong():
    """On a fifth of the tasks, a wrong label tempts everyone."""
    rng, (table, truth) = np.random.default_rng(0), one_coin_crowd(MIXED, 2000, 4, 7)
    tempted = (table["task"] % 5 == 0) & (rng.random(len(table)) < 0.6)
    table.loc[tempted, "answer"] = (truth[table["task"][tempted]] + 1) % 4
    actual = (table["answer"] == truth[table["task"]]).groupby(table["worker"]).mean()
    found = Consensus().fit(table).workers_
    assert actual.between(found["accuracy_low"], found["accuracy_high"]).mean() >= 0.9
    assert found["accuracy_low"].iloc[-1] > found["accuracy"].iloc[0]


def test_a_copier_is_found_in_a_crowd_so_large_that_its_tasks_are_sampled():
    table, _ = one_coin_crowd(MIXED, 24_000, 3, 5)
    copy = table.query("worker == 0 and task % 2 == 1").assign(worker=99)
    assert flags(Consensus().fit(pd.concat([table, copy]))) == {0: "copying", 99: "copying"}


def test_workers_who_all_gave_two_answers_are_voted_on():
    table, _ = one_coin_crowd(MIXED, 50, 3, 4)
    with pytest.warns(match="further answer"):
        model = Consensus().fit(pd.concat([table, table.eval("answer = (answer + 1) % 3")]))
    assert model.answers_["confidence"].between(0, 1).all()
    assert flags(model) == {}
