"""Combiner 6 in the paper's predictor, on the data that it was chosen on and on other data.

python benchmarks/combiners.py [SET ...]

A set's even-numbered workers are its design half. Nothing was chosen on the odd-numbered ones, or
on MovieTweetings.
"""

import sys

import numpy as np
import pandas as pd
import yaml
from datasets import ROOT, ratings

from trisim import TripletSimRank
from trisim.core.statistics import paired_interval
from trisim.ratings.predict import predict
from trisim.ratings.query import Query
from trisim.report import text
from trisim.studies.ratings.slices import cut, mark_test_rows

SEED = 611
REPEATS = {"whole": 3, "slices": 10}
SLICES = yaml.safe_load((ROOT / "config/config.yaml").read_text())["ratings"]["slices"]


def gains(table, repeat):
    """In thousandths of MAE over a constant similarity: of (1,1,1), and of (6,1,1)."""
    test = mark_test_rows(table, 0.2, np.random.default_rng([SEED, repeat]))
    query, truth = Query(table[~test], table[test]), table["answer"][test].to_numpy()
    control = np.abs(predict(query, "constant") - truth).mean()
    models = (TripletSimRank((worker, 1, 1)).fit(table[~test]) for worker in (1, 6))
    return [1000 * (control - np.abs(predict(query, "triplet", m) - truth).mean()) for m in models]


def parts(name):
    table = ratings(name)
    if name == "movietweetings":
        return {"unseen": table}
    odd = pd.factorize(table["worker"], sort=True)[0] % 2 == 1
    return {"design half": table[~odd], "unseen half": table[odd]}


for name in sys.argv[1:] or ["movielens", "insteval", "movietweetings"]:
    for part, table in parts(name).items():
        slices = [cut(table, **ranks, rank_tasks_among="all") for ranks in SLICES.values()]
        for on, tables in {"whole": [table], "slices": slices}.items():
            runs = np.mean([[gains(t, r) for r in range(REPEATS[on])] for t in tables], axis=0)
            cells = (text.interval(paired_interval(column, 0), "+.1f") for column in runs.T)
            print(name, part, on, *cells, sep=" | ", flush=True)
