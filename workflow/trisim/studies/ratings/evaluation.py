"""Score the predictions on the slices."""

from pathlib import Path

import pandas as pd

from trisim.core.errors import InputError
from trisim.ratings.metrics import score
from trisim.studies.ratings.predictions import predict_held_out
from trisim.studies.ratings.store import read_fits

KEYS = ["dataset", "slice", "repeat", "method", "combination"]
SOLVER = ["converged", "steps"]


def scores(predictions: list[pd.DataFrame]) -> pd.DataFrame:
    """Return the MAE and RMSE of each run in the tables of `predictions`."""
    scored = [score(table, KEYS + SOLVER) for table in predictions if len(table)]
    if not scored:
        raise InputError(
            "too few ratings to hold any out. Widen ratings.slices, or drop this data set."
        )
    return pd.concat(scored)[[*KEYS, "mae", "rmse", *SOLVER]]


def experiment1(
    predictions: pd.DataFrame, similarities: list[Path], ranked: list[str], also: list[str]
) -> tuple[pd.DataFrame, str, pd.DataFrame]:
    """Return experiment 1's scores, its ranking, and the similarity of each pair of ratings.

    The ranking lists the `ranked` combinations, one a line, from the lowest mean MAE. The
    similarities are those under its winner and under the combinations in `also`.
    """
    table = scores([predictions])
    means = table[table["combination"].isin(ranked)].groupby("combination")["mae"].mean()
    best_first = means.sort_values(kind="stable").index
    pairs = pd.concat(
        fit.matrix("answer")
        .reset_index(names="a")
        .melt("a", var_name="b", value_name="similarity")
        .assign(**fit.labels)
        for fit in read_fits(similarities)
        if fit.labels["combination"] in (best_first[0], *also)
    )
    columns = ["dataset", "slice", "repeat", "combination", "a", "b", "similarity", "converged"]
    return table, "\n".join(best_first) + "\n", pairs[columns]


def one_combination(split: pd.DataFrame, similarity: Path) -> pd.DataFrame:
    """Predict the held-out ratings from one stored similarity, and return their MAE and RMSE."""
    return scores([predict_held_out(split, [similarity], ["triplet"])])


def steps(split: pd.DataFrame, trace: Path) -> pd.DataFrame:
    """Return the solver's residual and the held-out MAE after each iteration stored in `trace`."""
    predictions = predict_held_out(split, [trace], ["triplet"]).rename(columns={"steps": "step"})
    keys = ["dataset", "slice", "repeat", "combination", "step", "residual"]
    return score(predictions, keys)[[*keys, "mae"]]
