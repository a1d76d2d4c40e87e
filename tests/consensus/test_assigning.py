from collections import deque

import numpy as np
import pandas as pd
import pytest

import crowd_kinds as kinds
from made_up_crowd import one_coin_crowd
from trisim import Assigner, Consensus, InputError, Triplets
from trisim.assigning.replay import POLICIES, batches, replay, savings
from trisim.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::trisim.InputWarning")
MIXED = np.linspace(0.55, 0.95, 12)


def pairs(table):
    return set(zip(table["task"], table["worker"], strict=True))


def buy(answers, rounds, size, gold=None, **settings):
    """Replay through the public interface: the answers bought, and each round's forecast."""
    bought, forecasts = answers[:0], []
    for _ in range(rounds):
        known = gold if gold is not None and len(bought) else None
        batch = Assigner(**settings).fit(bought, known).next(size, answers[["task", "worker"]])
        forecasts.append(batch.attrs["forecast"])
        bought = pd.concat([bought, answers.merge(batch[["task", "worker"]])])
    return bought, forecasts


def test_random_offers_are_never_broken():
    rng = np.random.default_rng(0)
    for _ in range(40):
        workers, tasks, size = (int(n) for n in rng.integers([2, 1, 1], [9, 12, 60]))
        table = one_coin_crowd([0.8] * workers, tasks, 3, seed=size)[0].sample(
            frac=0.5, random_state=0
        )
        offer = pd.DataFrame({"worker": range(1, workers + 2)})
        offer = offer.assign(
            capacity=rng.integers(0, 9, len(offer)), cost=rng.integers(0, 4, len(offer))
        )
        allowed = offer.merge(pd.DataFrame({"task": range(tasks + 1)}), how="cross")
        if by_pair := size % 2:
            allowed = allowed.sample(frac=0.6, random_state=0)
        assigner = Assigner().fit(table, tasks=range(tasks + 1))
        batch = assigner.next(size, allowed if by_pair else offer)
        assert len(pairs(batch)) == len(batch)
        assert pairs(batch) <= pairs(allowed) - pairs(table)
        limit = offer.set_index("worker")["capacity"]
        free = pd.Series([w for _, w in pairs(allowed) - pairs(table)]).value_counts()
        assert (batch["worker"].value_counts().reindex(limit.index, fill_value=0) <= limit).all()
        assert len(batch) == min(size, np.minimum(free, limit[free.index]).sum())


def test_the_order_of_rows_changes_nothing():
    table, offer = one_coin_crowd(MIXED, 200, 3, 2)[0], pd.DataFrame({"worker": range(15)})
    shuffled = (each.sample(frac=1, random_state=0) for each in (table, offer))
    expected = Assigner().fit(table).next(50, offer)
    assert Assigner().fit(next(shuffled)).next(50, next(shuffled)).equals(expected)


def test_disputed_tasks_go_to_good_workers_and_flagged_ones_get_none():
    table, _ = one_coin_crowd([0.95, 0.95, 0.8, 0.7, 0.7, 0.7, 0.5], 2000, each=3)
    assigner = Assigner().fit(table)
    batch = assigner.next(200)
    assert assigner.flagged_.tolist() == [6]
    assert 6 not in set(batch["worker"])
    assert batch["worker"].isin([0, 1]).mean() > 0.8
    assert (table.groupby("task")["answer"].nunique()[batch["task"]] > 1).mean() > 0.9


def test_a_new_worker_is_tried_on_tasks_that_can_judge_them():
    table, _ = one_coin_crowd([0.9] * 5, 1000, each=2)
    batch = Assigner().fit(table).next(150, available=[*range(5), "new"])
    assert 15 <= np.sum(batch["worker"] == "new") <= 100


def test_a_dear_expert_sees_only_the_tasks_on_which_the_models_disagree():
    table, _ = one_coin_crowd([0.85] * 3, 400, 3)
    offer = pd.DataFrame({"worker": [0, 1, 2, 9], "cost": [1, 1, 1, 30]})
    first = table[table["worker"] < 2]
    assert 9 not in set(Assigner().fit(first).next(60, offer)["worker"])
    batch = Assigner().fit(table).next(60, offer)
    assert (table.groupby("task")["answer"].nunique()[batch["task"]] > 1).all()


@pytest.mark.parametrize("empty", [None, pd.DataFrame(columns=["worker", "task", "answer"])])
def test_a_first_batch_reaches_every_task_if_it_can_and_otherwise_overlaps(empty):
    assigner = Assigner().fit(empty, tasks=range(300))
    assert sorted(assigner.next(300, list("abcde"))["task"]) == list(range(300))
    small = assigner.next(60, list("abcde"))
    assert 15 <= small["task"].nunique() < 40
    assert small["worker"].value_counts().min() >= 8
    assert list(Assigner(anyone=True).fit(empty, tasks=[1]).next(3)) == ["task", "confidence"]


@pytest.mark.parametrize(
    "kind", [kinds.ordinal_scale, kinds.rare_labels_in_sets, kinds.one_shared_option]
)
def test_any_kind_of_answer_is_assigned_and_replayed(kind):
    crowd = kind(np.random.default_rng(0))
    answers = crowd.answers.query("task < 100")
    for scale in {crowd.scale, crowd.scale and "interval"}:
        assigner = Assigner(scale=scale).fit(answers.sample(frac=0.6, random_state=0))
        usual = Consensus(scale=scale).fit_predict(answers)["confidence"].mean()
        assert assigner.next(20)["confidence"].mean() < usual
        assert savings(assigner._poll, 60, anyone=False, seed=0)["assign"].iloc[-1] > 0.5


@pytest.mark.parametrize(
    ("kind", "crowds", "gain"),
    [(kinds.half_guessers, 2, 8), (kinds.rare_positives, 1, 8), (kinds.hard_and_easy_tasks, 5, 2)],
)
def test_it_beats_random_assignment_and_the_confidence_stays_right(kind, crowds, gain):
    def tried(policy, seed):
        crowd = kind(np.random.default_rng(seed))
        triplets = Triplets.from_frame(crowd.answers).with_gold(crowd.truth)
        budgets = batches(triplets, len(triplets) // 2, triplets.n_tasks // 3)
        stage = deque(replay(triplets, "nominal", POLICIES[policy], budgets), 1)[0]
        score = kinds.score(stage.poll.chosen()["answer"], crowd.truth)
        return score, kinds.calibration_error(stage.confidence, stage.right())

    ours, theirs = (
        np.mean([tried(policy, seed) for seed in range(1, crowds + 1)], axis=0)
        for policy in ("assign", "fixed redundancy")
    )
    assert ours[0] > theirs[0] + gain
    assert ours[1] < theirs[1] + 5


def test_forecasts_come_true():
    table, truth = one_coin_crowd(MIXED, 900, 3, 8)
    bought, forecasts = buy(table, 9, 300)

    def right(rows):
        chosen = Consensus().fit_predict(bought[:rows])
        return np.sum(chosen["answer"] == truth[chosen["task"]]) / 900

    for n in 2, 5, 8:
        assert forecasts[n].accuracy == pytest.approx(right(300 * n), abs=0.07)
    assert sum(f.gain for f in forecasts[5:]) == pytest.approx(right(2700) - right(1500), abs=0.05)


def test_it_says_stop_only_when_gold_agrees():
    table, truth = one_coin_crowd([0.97] * 12, 300, 3, 9)

    def advice(gold):
        return Assigner().fit(table, gold).next(50).attrs["forecast"].advice

    assert advice(pd.Series(truth[:40])) == "stop"
    assert advice(None) == "check"
    misled = (truth + (np.arange(300) % 3 == 0)) % 3  # The workers share a third of mistakes.
    assert advice(pd.Series(misled[:40])) != "stop"


@pytest.mark.parametrize(
    ("offer", "message"),
    [
        ({"worker": [1], "cost": ["dear"]}, "cost must be a number"),
        ({"worker": [1], "capacity": [-1]}, "capacity must be a number"),
        ({"worker": [1, 1], "capacity": [2, 3]}, "two capacities"),
        ({"worker": [1, None]}, "is missing"),
        ({"who": [1], "cost": [1]}, "no worker column"),
    ],
)
def test_a_wrong_offer_is_refused(offer, message):
    with pytest.raises(InputError, match=message):
        Assigner().fit(one_coin_crowd(MIXED, 9, each=2)[0]).next(3, offer)


def test_the_command_starts_from_nothing_goes_on_and_replays(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table, truth = one_coin_crowd(MIXED, 120, 3)
    (tmp_path / "tasks.csv").write_text("id;text\n" + "".join(f"{t};a\n" for t in range(120)))
    (tmp_path / "staff.csv").write_text(
        "Annotator,Capacity\n" + "".join(f"{w},9\n" for w in range(12))
    )
    bought = table[:0]
    for _ in range(2):
        bought.to_csv("answers.csv", index=False)
        options = "--size 90 --out next.csv --tasks tasks.csv --available staff.csv"
        assert main(["assign", "answers.csv", *options.split()]) == 0
        bought = pd.concat([bought, table.merge(pd.read_csv("next.csv")[["task", "worker"]])])
    assert len(pairs(bought)) == 180
    assert "This batch should add" in capsys.readouterr().err

    table.assign(gold=truth[table["task"]]).to_csv("all.csv", index=False)
    assert main(["assign", "all.csv", "--replay", "--size", "80", "--out", "curve.csv"]) == 0
    curve = pd.read_csv("curve.csv")
    assert curve["answers"].iloc[-1] == len(table)
    assert curve["assign"][2:6].mean() > curve["random"][2:6].mean()
    assert "free to be asked" in capsys.readouterr().err
    assert main(["assign", "--size", "5", "--out", "next.csv"]) == 2


def test_one_large_first_batch_is_spread_evenly():
    batch = Assigner().fit(None, tasks=range(150)).next(450, range(10))
    assert batch["task"].value_counts().between(2, 4).all()
    assert batch["worker"].value_counts().max() < 60


def test_lone_answers_are_spot_checked():
    table, _ = one_coin_crowd([0.97, 0.8, 0.8, 0.8], 2000)
    table = table.query("worker == 0 or task < 1000")
    table = table.query("worker < 3")
    assert 5 <= (Assigner().fit(table).next(300, range(4))["task"] >= 1000).sum() <= 100


def test_it_does_not_say_stop_before_a_paid_expert_was_tried():
    offer = pd.DataFrame({"worker": range(4), "cost": [0, 0, 0, 1]})
    for seed in range(5):
        table, truth = one_coin_crowd([0.73] * 3, 200, 3, seed=seed)
        table = table[
            (table["worker"] < 2) | (table.groupby("task")["answer"].transform("nunique") > 1)
        ]
        batch = Assigner().fit(table, pd.Series(truth[:30])).next(40, offer)
        assert batch.attrs["forecast"].advice == "buy"
        assert (batch["worker"] == 3).any()


def test_lists_are_not_misread():
    table = one_coin_crowd(MIXED, 30, each=3)[0].replace({"worker": {0: "ann"}})
    assigner = Assigner().fit(table)
    assert set(assigner.next(12, Consensus().fit(table).workers_)["task"]) <= set(range(30))
    with pytest.raises(InputError, match="'Ann', and the answers have 'ann'"):
        assigner.next(3, ["Ann"])
    with pytest.raises(InputError, match="'007', and the answers have '7'"):
        Assigner().fit(table, tasks=["007"]).next(3)


def test_new_tasks_keep_their_own_columns(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tasks = pd.DataFrame({"doc": list("aabb"), "line": [1, 2, 1, 2], "text": list("wxyz")})
    tasks.to_csv("tasks.csv", index=False)
    tasks[:1].drop(columns="text").assign(worker="v", answer="yes").to_csv("in.csv", index=False)
    options = "--task doc --task line --tasks tasks.csv --keep text --anyone --size 8 --out o.csv"
    for files in [], ["in.csv"]:
        assert main(["assign", *files, *options.split()]) == 0
        found = pd.read_csv("o.csv").drop(columns="confidence").drop_duplicates()
        assert found.sort_values("text", ignore_index=True).equals(tasks)


@pytest.mark.parametrize("scale", ["interval", "ordinal"])
def test_gold_can_advise_stopping_on_measurements(scale):
    rng = np.random.default_rng(0)
    truth = rng.uniform(0, 100, 200).round(1)
    table = pd.DataFrame(np.indices((8, 200)).reshape(2, -1).T, columns=["worker", "task"])
    table["answer"] = (truth[table["task"]] + rng.normal(0, 2, len(table))).round(1)
    table = table[(table["worker"] + table["task"]) % 8 > 1]

    def advice(gold):
        return Assigner(scale=scale).fit(table, gold).next(50).attrs["forecast"].advice

    assert advice(pd.Series(truth[:40])) == "stop"
    assert advice(pd.Series(truth[::-1][:40])) != "stop"


def test_the_command_prints_the_votes_notes(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = one_coin_crowd([1] * 6, 100, 100, 4)[0]
    table["answer"] += np.random.default_rng(0).integers(-9, 10, len(table))
    table.to_csv("in.csv", index=False)
    for options in "--size 5 --out next.csv", "--replay --size 200":
        assert main(["assign", "in.csv", *options.split()]) == 0
        assert capsys.readouterr().err.count("took the numbers as quantities") == 1


def test_gold_settles_listed_tasks_that_nobody_has_answered(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    crowd = kinds.independent(np.random.default_rng(0), [0.97] * 6, 3, 100, 3)
    started, gold = crowd.answers.query("task < 60"), crowd.truth[80:]
    batch = Assigner().fit(started, gold, tasks=range(100)).next(20)
    assert sorted(batch["task"]) == list(range(60, 80))
    assert batch.attrs["forecast"].accuracy == pytest.approx(0.8, abs=0.02)

    started.to_csv("in.csv", index=False)
    crowd.truth.rename_axis("task").rename("answer").to_csv("tasks.csv")
    gold.rename_axis("task").rename("answer").to_csv("gold.csv")
    options = "in.csv --gold gold.csv --tasks tasks.csv --size 20 --out o.csv"
    assert main(["assign", *options.split()]) == 0
    assert sorted(pd.read_csv("o.csv")["task"]) == list(range(60, 80))


def test_the_blank_rows_of_a_sheet_are_tasks_to_assign(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    answers = kinds.independent(np.random.default_rng(0), [0.97] * 4, 3, 30, 3).answers
    sheet = answers.pivot(index="task", columns="worker", values="answer").reindex(range(60))
    sheet.add_prefix("rater").to_csv("sheet.csv")
    assert main(["assign", "sheet.csv", "--size", "30", "--out", "o.csv"]) == 0
    assert sorted(pd.read_csv("o.csv")["task"]) == list(range(30, 60))
    assert "found 30 tasks with no answer" in capsys.readouterr().err


def test_a_first_batch_that_nearly_covers_the_tasks_is_not_spent_on_overlap():
    batch = Assigner().fit(None, tasks=range(300)).next(290, list("abcde"))
    assert batch["task"].nunique() >= 280


def test_gold_is_known_from_the_first_batch_and_takes_little_of_any():
    gold = pd.Series(0, range(100))
    first = Assigner().fit(None, gold, tasks=range(300)).next(200, range(20))
    table, truth = one_coin_crowd([0.8] * 3, 300)
    later = Assigner().fit(table, pd.Series(truth)[:100]).next(200, range(3, 23))
    assert np.sum(first["task"] < 100) <= 21
    assert np.sum(later["task"] < 100) <= 21


def test_a_gold_column_counts_on_a_sheets_blank_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, truth = one_coin_crowd([0.9] * 3, 60)
    sheet = table.pivot(index="task", columns="worker", values="answer").add_prefix("rater_")
    sheet = sheet.astype("Int64").reindex(range(80))
    sheet.assign(gold=pd.Series([*truth[:10], *[None] * 60, *[1] * 10], dtype="Int64")).to_csv(
        "a.csv"
    )
    main(["assign", "a.csv", "--size", "10", "--out", "next.csv"])
    assert set(pd.read_csv("next.csv")["task"]) == set(range(60, 70))
