"""One more entry in the registry is all that a combiner needs."""

from pathlib import Path

import pandas as pd
import pytest
import yaml

from tiny_studies import EXAMPLES
from trisim import RatingPredictor, TripletSimRank, read_triplets
from trisim.cli import main
from trisim.similarity.combiners import COMBINERS, Combiner
from trisim.studies.config import load_config
from trisim.studies.ratings import evaluation, similarities, slices

DEFAULTS = Path(__file__).parents[2] / "config/config.yaml"


@pytest.fixture
def settings(monkeypatch):
    monkeypatch.setitem(COMBINERS, 6, Combiner("squashed product", gain=1))
    return load_config(yaml.safe_load(DEFAULTS.read_text())).ratings


def test_the_jobs_python_and_the_command_agree_on_it(settings, tmp_path):
    ratings, fits = read_triplets(EXAMPLES / "ratings.csv", ratings=True), tmp_path / "fits.parquet"
    rule = dict(settings.slices["F"], rank_tasks_among="all")
    split = slices.split(ratings, "mine", "F", rule, slices.Holdout(1, 0.2, 0))
    similarities.fit(split, ["111", "616"], dict(settings.solver), False, fits)
    mae = evaluation.one_combination(split, fits).set_index("combination")["mae"]
    assert mae["616"] != pytest.approx(mae["111"], rel=1e-4)

    (repeat,) = slices.repeats_of(split)
    model = RatingPredictor("triplet", similarity=TripletSimRank((6, 1, 6))).fit(repeat.train)
    predicted = model.predict(repeat.test)
    assert (predicted - repeat.test["answer"]).abs().mean() == pytest.approx(mae["616"], rel=1e-5)

    train, pairs, out = (str(tmp_path / f"{name}.csv") for name in ("train", "pairs", "out"))
    repeat.train.to_frame().to_csv(train, index=False)
    repeat.test.to_csv(pairs, index=False)
    options = ["--pairs", pairs, "--method", "triplet", "--combiners", "6,1,6", "--out", out]
    assert main(["predict", train, *options]) == 0
    assert pd.read_csv(out)["prediction"].tolist() == pytest.approx(list(predicted), abs=1e-3)
