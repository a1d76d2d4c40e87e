"""What `trisim vote` says of odd inputs."""

import numpy as np
import pandas as pd
import pytest

from made_up_crowd import one_coin_crowd
from trisim import Consensus
from trisim.cli import main


@pytest.fixture
def said(tmp_path, capsys):
    def run(table, *options):
        table.to_csv(source := tmp_path / "in.csv", index=False)
        assert main(["vote", str(source), "--out", str(tmp_path / "out.csv"), *options]) == 0
        return "".join(capsys.readouterr())

    return run


def ratings(levels, noise):
    table = one_coin_crowd([1] * 6, 100, levels)[0]
    errors = np.random.default_rng(0).normal(0, noise, len(table)).round().astype(int)
    return table.assign(answer=(table["answer"] + errors).clip(0, levels - 1))


def test_a_confidence_with_nothing_behind_it_is_called_so(said):
    table = one_coin_crowd([0.8] * 6, 40)[0]
    assert "nothing supports" not in said(table)
    assert "no task has a second worker" in said(table.query("worker == 0"))
    assert "every answer is the same" in said(table.assign(answer="yes"))


def test_one_task_shows_neither_agreement_nor_good_workers(said):
    text = said(pd.DataFrame({"worker": range(6), "task": 1, "answer": list("aaaaab")}))
    assert "Agreement is not defined" in text
    assert "No worker has the 15 tasks" in text
    assert "overruled" not in text


def test_ratings_are_pointed_to_the_ordinal_scale_and_class_codes_are_not(said):
    assert "set --scale to ordinal" in said(ratings(5, 0.8))
    assert "--scale" not in said(one_coin_crowd([0.7] * 6, 100, 5)[0])


def test_a_mean_is_called_a_mean_and_near_is_explained(said):
    text = said(table := ratings(100, 12))
    assert "(Weighted mean)" in text
    assert f"within {table['answer'].std(ddof=0) / 2:.3g}." in text
    assert "(Plain mean)" in said(table, "--method", "majority", "--scale", "interval")
    assert "percentiles" in said(table, "--scale", "ordinal")


def test_an_empty_set_is_not_certain():
    table = one_coin_crowd([0.8] * 3, 100, 3)[0]
    table["answer"] = np.array(["[]", '["a"]', '["a", "b"]'])[table["answer"]]
    assert Consensus().fit_predict(table)["confidence"].max() < 0.999


def test_a_pilot_gets_no_verdict_that_its_interval_cannot_bear(said):
    table = one_coin_crowd([0.85] * 3, 400)[0]
    assert "is too uncertain to judge" in said(table.query("task < 8"))
    assert ") is low" in said(table)
