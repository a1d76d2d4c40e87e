from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from made_up_crowd import one_coin_crowd
from trisim import Consensus, InputError, InputWarning, Triplets
from trisim.consensus.methods import VOTE_METHODS
from trisim.consensus.votes import majority
from trisim.core.registry import Method

SLIDER = Path(__file__).parents[1] / "cases/votes/slider.csv"


def sliders(seed=0, tasks=200):
    """Eight workers with their own bias and noise. The last one answers at random."""
    rng = np.random.default_rng(seed)
    truth = rng.uniform(10, 90, tasks)
    values = truth + rng.normal(0, 4, (8, 1)) + rng.normal(0, np.linspace(4, 18, 8), (tasks, 8)).T
    values[-1] = rng.uniform(0, 100, tasks)
    worker, task = np.indices(values.shape).reshape(2, -1)
    return pd.DataFrame({"worker": worker, "task": task, "answer": values.ravel().round()}), truth


def test_a_slider_is_averaged_better_than_by_the_mean():
    table, truth = sliders()
    model, mean = Consensus().fit(table), Consensus("majority", "interval").fit_predict(table)
    assert model.scale_ == "interval"
    assert "took the numbers as quantities" in model.notes_[-1]
    assert mean["answer"].tolist() == pytest.approx(table.groupby("task")["answer"].mean().tolist())
    assert np.std(model.answers_["answer"] - truth) < 0.7 * np.std(mean["answer"] - truth)
    assert model.workers_["flag"].tolist() == [""] * 7 + ["guessing"]
    found = Consensus().fit(table, pd.Series(truth[:50])).validation_
    assert found.majority == pytest.approx(np.sqrt(np.mean((mean["answer"] - truth)[:50] ** 2)))
    assert found.accuracy.high < found.majority


def test_a_few_slider_answers_get_their_median():
    table = pd.read_csv(SLIDER)
    assert Consensus().fit_predict(table)["answer"].tolist() == [75, 50]
    assert Consensus().fit_predict(table[:7])["answer"].tolist() == [75]
    assert Consensus(scale="nominal").fit_predict(table)["answer"][0] == 0
    with pytest.warns(InputWarning, match="as categories"):
        assert Consensus("majority").fit_predict(table)["answer"][0] == 0


@pytest.mark.parametrize("tasks", [8, 40, 400])
def test_class_codes_are_never_averaged(tasks):
    for seed in range(5):
        table, truth = one_coin_crowd([0.4 + seed / 10] * 5, tasks, labels=30, seed=seed)
        assert Consensus().fit(table).scale_ in ["nominal", "ordinal"][: 1 + (tasks < 400)]
    # Nor where neighbouring codes are kin, and get confused.
    kin = truth[table["task"]] // 3 * 3 + table["answer"] % 3
    assert Consensus().fit(table.assign(answer=kin)).scale_ != "interval"


def test_the_ordinal_majority_is_the_median():
    table = pd.DataFrame({"worker": [*range(5), 0, 1], "task": [0] * 5 + [1] * 2})
    answers = Consensus("majority", "ordinal").fit_predict(
        table.assign(answer=[1, 1, 3, 4, 5, 2, 4])
    )
    assert answers[["answer", "tied"]].to_numpy().tolist() == [[3, False], [2, True]]


@pytest.mark.parametrize("scale", ["ordinal", "interval"])
def test_alpha_is_that_of_the_definition(scale):
    table = sliders(tasks=30)[0].sample(frac=0.4, random_state=0).eval("answer = answer // 12")
    pairs = table.merge(table, on="task").query("worker_x != worker_y")
    weight = 1 / (pairs["task"].map(table["task"].value_counts()) - 1)
    met = weight.groupby([pairs["answer_x"], pairs["answer_y"]]).sum().unstack(fill_value=0)
    used = met.sum(axis=1)

    def distance(c, k):
        between = used.loc[min(c, k) : max(c, k)].sum() - (used[c] + used[k]) / 2
        return (between if scale == "ordinal" else c - k) ** 2

    cells = [(c, k) for c in used.index for k in used.index]
    observed = sum(met.loc[c, k] * distance(c, k) for c, k in cells)
    expected = sum(used[c] * used[k] * distance(c, k) for c, k in cells) / (used.sum() - 1)
    assert Consensus(scale=scale).fit(table).alpha_ == pytest.approx(1 - observed / expected)


def test_a_scale_needs_numbers():
    table = pd.DataFrame({"worker": [1, 2], "task": 0, "answer": ["low", "high"]})
    with pytest.raises(InputError, match="every answer to be one number"):
        Consensus(scale="ordinal").fit(table)
    with pytest.raises(InputError, match="Choose from nominal"):
        Consensus(scale="ratio").fit(table)


@pytest.mark.parametrize("method", ["tempered", "majority", "dawid_skene"])
def test_sets_are_decided_label_by_label(method):
    given = [["a", "b"], ["a", "c"], ["b", "a", "d"], ["a"], ["b"], ["c"]]
    table = pd.DataFrame({"worker": [0, 1, 2] * 2, "task": [0] * 3 + [1] * 3, "answer": given})
    answers = Consensus(method).fit_predict(table)
    assert answers["answer"].tolist() == ["a + b", "(none)"]
    assert answers["runner_up"].tolist() == ["a", "a"]


def test_sets_weigh_the_workers_on_each_label():
    rates = [0.97, 0.95, 0.6, 0.6, 0.6]
    ticks = {label: one_coin_crowd(rates, seed=seed) for seed, label in enumerate("abc")}
    table = ticks["a"][0].sort_values(["task", "worker"], ignore_index=True)
    marks = np.column_stack(
        [t.sort_values(["task", "worker"])["answer"] for t, _ in ticks.values()]
    )
    labels, truth = np.array(list(ticks)), np.column_stack([truth for _, truth in ticks.values()])
    table["answer"] = [labels[row == 1].tolist() or ["(none)"] for row in marks]
    gold = pd.Series([labels[row == 1].tolist() or ["(none)"] for row in truth])
    model = Consensus().fit(table, gold[:60])
    assert model.validation_.accuracy.mean > model.validation_.majority + 0.1
    right = model.answers_["answer"] == [" + ".join(row) for row in gold]
    assert right[:60].all()
    assert right.mean() > 0.85


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("scale", [None, "ordinal", "interval"])
def test_any_tiny_table_gives_sound_figures(scale):
    rng = np.random.default_rng(0)
    for _ in range(40):
        size, shape = rng.integers(1, 60), rng.integers(1, [6, 30, 40])
        table = pd.DataFrame(
            rng.integers(shape, size=(size, 3)), columns=["worker", "task", "answer"]
        )
        crowd = Triplets.from_frame(table)
        known = crowd.tasks[: rng.integers(9)]
        gold = pd.Series(rng.choice(table["answer"], len(known)), known) if len(known) else None
        model = Consensus(scale=scale).fit(crowd if gold is None else crowd.with_gold(gold))
        assert model.answers_["confidence"].between(0, 1).all()
        assert model.answers_["answer"].between(0, shape[2]).all()
        rated = model.workers_.dropna(subset="accuracy")
        assert rated.eval("0 <= accuracy_low <= accuracy <= accuracy_high <= 1").all()
        assert not model.alpha_ > 1
        assert (model.validation_ is None) == (len(known) < 5)


def test_a_method_that_cannot_average_is_refused(monkeypatch):
    monkeypatch.setitem(VOTE_METHODS, "own", Method("Our vote", lambda: majority))
    table = sliders(tasks=10)[0]
    for name, title in ("own", "Our vote"), ("dawid_skene", "Dawid-Skene"):
        with pytest.raises(InputError, match=f"{title} cannot average"):
            Consensus(name, "interval").fit(table)
    own, plain = (Consensus(m, "ordinal").fit_predict(table) for m in ("own", "majority"))
    assert own["answer"].equals(plain["answer"])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("unit", [1e-200, 1e-50, 1e50, 1e200])
def test_the_unit_changes_no_mean_or_is_refused(unit):
    table, truth = sliders(tasks=30)
    scaled = table.assign(answer=table["answer"] * unit)
    if not 1e-60 < unit < 1e60:
        with pytest.raises(InputError, match="Rescale"):
            Consensus(scale="interval").fit(scaled)
        return
    usual = Consensus(scale="interval").fit(table, pd.Series(truth[:9]))
    found = Consensus(scale="interval").fit(scaled, pd.Series(truth[:9] * unit))
    assert np.allclose(found.answers_["answer"] / unit, usual.answers_["answer"])
    assert np.allclose(found.answers_["confidence"], usual.answers_["confidence"])
    assert found.alpha_ == pytest.approx(usual.alpha_)


def test_a_slipped_decimal_point_does_not_drag_the_mean():
    table, truth = sliders()
    slipped = np.random.default_rng(0).random(len(table)) < 0.05
    clean, messy = (
        np.abs(Consensus(scale="interval").fit_predict(t)["answer"] - truth).mean()
        for t in (table, table.assign(answer=table["answer"] * np.where(slipped, 10, 1)))
    )
    assert messy < 1.6 * clean


def test_a_team_whose_batch_has_one_value_throughout_is_not_guessing():
    rng = np.random.default_rng(0)
    truth = np.r_[rng.uniform(0, 100, 300), rng.uniform(83, 87, 300)]
    task = np.repeat(np.arange(600), 3)
    table = pd.DataFrame({"worker": task // 300 * 3 + np.tile(range(3), 600), "task": task})
    model = Consensus().fit(table.assign(answer=(truth[task] + rng.normal(0, 7, 1800)).round()))
    assert (model.workers_["flag"] == "").all()


def test_a_near_miss_counts_as_right_on_a_slider_that_mostly_rests_at_zero():
    table, truth = sliders(tasks=400)
    table = table[table["worker"] < 7]
    table.loc[table["task"] < 240, "answer"] = 0
    found = Consensus().fit_predict(table)
    assert np.std((found["answer"] - truth)[240:]) < 6
    assert found["confidence"][240:].mean() > 0.7
