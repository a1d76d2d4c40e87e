"""The default vote does no harm. `benchmarks/vote.py kinds` tries many more crowds of each kind."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import crowd_kinds as kinds
from trisim import Consensus, Triplets
from trisim.consensus.tempered import tempered
from trisim.consensus.votes import majority

CASES = Path(__file__).parents[1] / "cases/votes"
pytestmark = pytest.mark.filterwarnings("ignore::trisim.InputWarning")


@pytest.fixture(scope="module")
def found():
    return pd.DataFrame({kind.__name__: kinds.trials(kind, 5) for kind in kinds.KINDS}).T


def test_no_kind_of_crowd_is_much_worse_off_than_by_the_majority(found):
    assert (found["default"] - found["majority"]).min() > -2.5
    assert found["worst"].min() > -15


def test_the_mean_is_that_of_the_better_simple_method(found):
    honest = found[~found.index.str.startswith("ring")]
    assert honest["default"].mean() > honest[["majority", "dawid_skene"]].max(axis=1).mean() - 0.5


def test_sound_workers_are_left_alone_and_rings_are_disarmed(found):
    assert found["sound flagged"].mean() <= 2
    rings = found[found.index.str.startswith("ring")]
    assert (rings["copiers found"] >= 95).all()
    assert (rings["default"] > rings["majority"] + 10).all()


def test_the_confidence_is_right_on_easy_crowds(found):
    easy = ["experts_and_one_poor", "experts_only", "experts_among_novices", "rare_positives"]
    assert found.loc[easy, "calibration"].max() < 3


def test_two_good_workers_are_not_a_ring():
    table = pd.read_csv(CASES / "three-workers.csv")
    vote, said = Consensus().fit(table), table.pivot(index="task", columns="worker")["answer"]
    assert vote.copies_.empty
    chosen = vote.answers_.set_index("task")["answer"]
    assert (chosen == said["w02"])[said["w02"] == said["w03"]].all()


@pytest.mark.parametrize("twins", ["one model run twice", "two experts beside models"])
def test_a_close_pair_that_cannot_be_judged_leaves_the_vote_to_the_majority(twins):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        truth = rng.integers(0, 2, 800)
        mistaken = kinds.noisy(rng, truth, 0.73, 2)
        if twins == "one model run twice":
            rows = [kinds.noisy(rng, mistaken, 0.99, 2) for _ in range(2)]
            rows += [kinds.noisy(rng, truth, 0.73, 2) for _ in range(3)]
        else:
            rows = [kinds.noisy(rng, truth, 0.98, 2) for _ in range(2)]
            rows += [kinds.noisy(rng, mistaken, 0.85, 2) for _ in range(3)]
        found = kinds.trial(kinds.from_rows(rng, rows, truth))
        assert found["default"] > found["majority"] - 1
        assert not found["sound flagged"]


def test_two_experts_among_guessers_are_still_followed():
    crowd = kinds.independent(np.random.default_rng(0), [0.98, 0.98, 0.55, 0.55, 0.55], 2, 800)
    found = kinds.trial(crowd)
    assert found["default"] > max(found["majority"] + 5, 96)


def test_raters_who_seldom_use_a_label_are_not_guessers_but_one_who_guesses_as_seldom_is():
    rng = np.random.default_rng(0)
    table = kinds.strict_and_lenient(rng, strict=3, lenient=9).answers
    guesser = pd.DataFrame({"worker": 12, "task": range(600), "answer": rng.random(600) < 0.15})
    flags = Consensus().fit(pd.concat([table, guesser])).workers_["flag"]
    assert flags.tolist() == [""] * 12 + ["guessing"]


def test_a_unanimous_yes_is_believed_when_positives_are_very_rare():
    crowd = kinds.very_rare_positives(np.random.default_rng(0))
    unanimous = crowd.answers.groupby("task")["answer"].min() == 1
    assert Consensus().fit_predict(crowd.answers)["confidence"][unanimous].mean() > 0.85


def test_thirty_gold_tasks_show_that_the_experts_are_right():
    right = []
    for seed in range(8):
        crowd = kinds.experts_and_models(np.random.default_rng(seed))
        chosen = Consensus().fit_predict(crowd.answers, crowd.truth[:30])["answer"]
        right.append(np.mean((chosen == crowd.truth)[30:]))
    assert np.mean(right) >= 0.92


def test_overruled_marks_the_tasks_on_which_a_clear_majority_lost():
    crowd = kinds.experts_among_novices(np.random.default_rng(0))
    ours, plain = (Consensus(m).fit_predict(crowd.answers) for m in ("tempered", "majority"))
    lost = (ours["answer"] != plain["answer"]) & ~plain["tied"]
    assert lost.any()
    assert ours["overruled"].equals(lost)


@pytest.mark.parametrize("corrected", ["the majority's mistakes", "one worker's mistakes"])
def test_gold_that_lists_corrections_does_no_harm(corrected):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        crowd = kinds.independent(rng, [0.82] * (3 + seed // 2 * 2), 2, 600)
        source = crowd.answers.query("worker == 0") if "one" in corrected else crowd.answers
        wrong = source.groupby("task")["answer"].median() != crowd.truth
        gold = crowd.truth[wrong][:30]
        ours, plain = (
            Consensus(m).fit_predict(crowd.answers, gold) for m in ("tempered", "majority")
        )
        right = np.mean(ours["answer"] == crowd.truth)
        assert right > np.mean(plain["answer"] == crowd.truth) - 0.02
        assert ours["confidence"].mean() == pytest.approx(right, abs=0.15)


def test_checks_that_were_aimed_at_mistakes_accuse_nobody_and_are_pointed_out():
    rng = np.random.default_rng(0)
    truth, annotator = rng.integers(0, 3, 1000), rng.integers(0, 5, 1000)
    first = kinds.noisy(rng, truth, 0.85, 3)
    rows = [first] * 5 + [kinds.noisy(rng, truth, 0.93, 3) for _ in range(2)]
    checked = rng.random(1000) < np.where(first != truth, 0.7, 0.05)
    keep = np.vstack([np.arange(5)[:, None] == annotator, checked, checked])
    vote = Consensus().fit(kinds.from_rows(rng, rows, truth, keep=keep).answers)
    assert (vote.workers_["flag"] == "").all()
    assert "second look" in vote.notes_[-1]
    assert not Consensus().fit(kinds.a_tenth_checked(rng).answers).notes_


def test_a_lucky_pattern_in_little_gold_does_not_turn_the_vote():
    losses = []
    for seed in range(150):
        rng = np.random.default_rng(seed)
        crowd = kinds.independent(rng, rng.uniform(0.65, 0.8, 10), 2, 300, 3)
        # Of the gold tasks, 20 have one label and 10 the other, as in one random draw in twenty.
        gold = pd.concat([crowd.truth[crowd.truth == k][: 20 - 10 * k] for k in (0, 1)])
        triplets = Triplets.from_frame(crowd.answers).with_gold(gold)
        ours, plain = (vote(triplets).winner == crowd.truth for vote in (tempered, majority))
        losses.append((plain.astype(int) - ours).drop(gold.index).mean())
    assert max(losses) < 0.08
