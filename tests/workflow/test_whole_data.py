import pandas as pd
import pytest

from trisim import TripletSimRank
from trisim.ratings.predict import predict
from trisim.ratings.query import Query

WHOLE = """
ratings:
  datasets: {mine: {whole: true}}
  slices: {all: all}
  baselines: [constant]
  combinations: [131]
  solver: {decay: [0.9, 0.7, 0.6], p: 0.2, iterations: 3}
  whole:
    combinations: [155]
    full_size: {workers: 60, tasks: 20, count: 300, combinations: []}
"""
TARGETS = "whole_sweep", "full_size", "sixth_combiner"


def test_whole_data_by_experiment_by_slice_and_by_named_target(fresh):
    fresh.configure(WHOLE)
    folder, one = fresh.work / "results/ratings/mine", "results/ratings/mine/scores/all/155.csv"
    fresh.snakemake("results/ratings/mine/whole.parquet", one, *TARGETS)
    whole = pd.read_parquet(folder / "whole.parquet")
    assert set(whole["method"]) == {"triplet", "constant", "kernel"}
    split = pd.read_parquet(folder / "splits/all.parquet").query("repeat == 2")
    train, test = split[~split["test"]], split[split["test"]]
    assert len(split) == len(pd.read_parquet(folder / "ratings.parquet"))
    assert set(whole["ratings"]) == {round(len(train) / 2), len(train)}

    model = TripletSimRank((1, 5, 5), (0.9, 0.7, 0.6), p=0.2, iterations=3).fit(train)
    error = predict(Query(train, test), "triplet", model) - test["answer"]
    by_experiment = whole.query("combination == '155' and share == 1")
    for scores in by_experiment, pd.read_csv(fresh.work / one):
        (row,) = scores.query("repeat == 2").itertuples()
        assert row.mae == pytest.approx(error.abs().mean(), rel=1e-6)
        assert (row.steps, row.converged) == (3, True)
    assert pd.read_parquet(folder / "similarity/all/155.parquet")["worker_ids"].isna().all()

    sweep, full = (
        pd.read_csv(fresh.work / f"results/{n}.csv") for n in ("whole_sweep", "full_size")
    )
    assert set(sweep["method"]) == {"triplet", "constant"}
    assert sweep["mae"].is_monotonic_increasing
    assert full[["dataset", "ratings"]].to_numpy().tolist() == [["simulated", 240]] * 2

    sixth = pd.read_csv(fresh.work / "results/paper1/sixth_combiner.csv").query("on == 'Whole'")
    assert sixth["combination"].tolist() == [111, 161, 611, 661]
    assert (sixth["mae"] - sixth["mae_minus_constant"]).tolist() == pytest.approx(
        [whole.query("method == 'constant' and share == 1")["mae"].mean()] * 4
    )
