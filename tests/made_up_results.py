"""Evaluation files of the rating study with planted effects, for its tables, claims and figures."""

from itertools import product

import numpy as np
import pandas as pd

from trisim.ratings.methods import KERNEL_METHODS
from trisim.studies.ratings import published

ALL = ["".join(digits) for digits in product("12345", repeat=3)]
BASELINES = ("pearson", "item_cosine", "bipartite", "constant")


def like_the_paper(entry, slice_name):
    """An MAE under which every claim of the paper holds."""
    if entry in KERNEL_METHODS:
        return 0.66 + 0.01 * KERNEL_METHODS.index(entry)
    if not entry.isdigit():
        return 0.76 if slice_name in ("D", "E") else 0.72
    worker = {"1": 0, "4": 0.007}.get(entry[0], 0.003)
    rest = 1e-4 * abs(int(entry[1]) - 3) + 3e-5 * abs(int(entry[2]) - 3)
    ahead = dict(zip("ABCDE", published.BEST_FIVE, strict=True)).get(slice_name) == entry
    return 0.7 + worker + rest - 0.002 * ahead


def write_results(
    folder,
    mae=like_the_paper,
    entries=ALL,
    baselines=BASELINES,
    slices="ABCDE",
    repeats=5,
    capped=(),
    answers=published.ANSWERS,
    noise=1e-6,
    also=(*published.BEST_FIVE, "111"),
):
    """`capped` lists the entries whose first repeat stops at the step cap."""
    random = np.random.default_rng(0)

    def runs(names, chosen):
        return pd.DataFrame(
            [
                {
                    "slice": name,
                    "repeat": repeat,
                    "method": "triplet" if entry.isdigit() else entry,
                    "combination": entry if entry.isdigit() else "",
                    # The repeat's own shift is shared by all methods: only pairing removes it.
                    "mae": mae(entry, name)
                    + 0.02 * (repeat - (repeats - 1) / 2)
                    + random.normal(0, noise),
                    "converged": not (entry in capped and repeat == 0),
                    "steps": 9,
                }
                for name, repeat, entry in product(
                    names, range(repeats), [*chosen, *baselines, *KERNEL_METHODS]
                )
            ]
        ).pipe(lambda table: table.assign(rmse=table.get("mae", 0) + 0.2))

    sweep = runs("F", dict.fromkeys([*entries, *also]))
    means = sweep[sweep["combination"].isin(entries)].groupby("combination")["mae"].mean()
    top = list(means.nsmallest(5).index)
    on_f = [
        {"slice": "F", "repeat": repeat, "combination": entry}
        for entry, repeat in product(dict.fromkeys([top[0], *also[:1]]), range(repeats))
    ]
    whole = runs(["all"], ["111", "131"]) if also else pd.DataFrame()
    thinned = runs([name for name in "DE" if name in slices], also[:5])
    files = {
        "thinned": thinned.assign(ratings=100, filled=0.05),
        "slices": [
            {"slice": name, "tasks": 50, "workers": 40, "ratings": 1200, "test": 100}
            for name in [*slices, "F"]
        ],
        "experiment1": sweep,
        "experiment2": runs(slices, dict.fromkeys([*top, *also])),
        "whole": pd.concat(
            whole.assign(share=share, ratings=int(1000 * share)) for share in (0.5, 1)
        ),
        "answers": [
            run
            | {
                "a": a,
                "b": b,
                "similarity": value,
                "converged": not (run["combination"] in capped and run["repeat"] == 0),
            }
            for run in on_f
            for (a, b), value in answers.items()
        ],
        "steps": [
            run | {"step": step, "residual": 0.4**step, "mae": 0.7 + 0.01 / step}
            for run in on_f
            for step in range(1, 9 + run["repeat"])
        ],
    }
    folder.mkdir(parents=True)
    for name, rows in files.items():
        pd.DataFrame(rows).assign(dataset=folder.name).to_parquet(folder / f"{name}.parquet")
    return folder
