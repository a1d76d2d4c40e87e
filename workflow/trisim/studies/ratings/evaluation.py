"""Score the predictions: the tables that the study's outputs are made from."""

from pathlib import Path

import pandas as pd

from trisim.core.errors import InputError
from trisim.io.write import write_outputs, write_table
from trisim.ratings.metrics import score
from trisim.studies.ratings.predictions import predict_held_out
from trisim.studies.ratings.store import read_fits
from trisim.studies.stored import read_stored

KEYS = ["dataset", "slice", "repeat", "method", "combination"]
SOLVER = ["converged", "steps"]


def experiment1(
    predictions: Path,
    similarities: list[Path],
    ranked: list[str],
    also: list[str],
    out: Path,
    ranking: Path,
    answers: Path,
) -> None:
    """Write the scores, and the `ranked` combinations one a line from the lowest mean MAE.

    `answers` gets the similarity of each pair of ratings, under the winner and those `also` named.
    """
    scores = _scores([read_stored(predictions)], predictions)
    means = scores[scores["combination"].isin(ranked)].groupby("combination")["mae"].mean()
    best_first = means.sort_values(kind="stable").index
    pairs = _answer_pairs(similarities, {best_first[0], *also})
    write_outputs({out: scores, ranking: "\n".join(best_first) + "\n", answers: pairs})


def experiment2(predictions: list[Path], out: Path) -> None:
    """Write the scores of the other slices."""
    write_table(_scores([read_stored(path) for path in predictions], *predictions), out)


def one_combination(split: Path, similarity: Path, out: Path) -> None:
    """Predict from one stored similarity, and write the scores."""
    write_table(_scores([predict_held_out(split, [similarity], ["triplet"])], split), out)


def steps(split: Path, trace: Path, out: Path) -> None:
    """Write the residual and the MAE after each step of the solver."""
    predictions = predict_held_out(split, [trace], ["triplet"]).rename(columns={"steps": "step"})
    keys = ["dataset", "slice", "repeat", "combination", "step", "residual"]
    write_table(score(predictions, keys)[[*keys, "mae"]], out)


def _answer_pairs(similarities: list[Path], combinations: set[str]) -> pd.DataFrame:
    repeats = [
        fit.matrices["answer"]
        .reset_index(names="a")
        .melt("a", var_name="b", value_name="similarity")
        .assign(**fit.labels)
        for path in similarities
        for fit in read_fits(path, "answer", combinations)
    ]
    columns = ["dataset", "slice", "repeat", "combination", "a", "b", "similarity", "converged"]
    return pd.concat(repeats)[columns]


def _scores(slices: list[pd.DataFrame], *origins: Path) -> pd.DataFrame:
    scores = [score(predictions, KEYS + SOLVER) for predictions in slices if len(predictions)]
    if not scores:
        raise InputError(
            f"too few ratings to hold any out in {', '.join(map(str, origins))}. "
            "Widen the ranks in ratings.slices, or drop this data set."
        )
    return pd.concat(scores)[[*KEYS, "mae", "rmse", *SOLVER]]
