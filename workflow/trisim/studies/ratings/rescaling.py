"""Whether the combiners differ more on similarities stretched to the range from 0 to 1."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from trisim.ratings.predict import predict
from trisim.ratings.query import Floats, Query
from trisim.similarity.combiners import combine
from trisim.studies.parquet import write_parquet
from trisim.studies.ratings.store import ROLES, Fit, read_fits, read_repeats


def stretched(similarity: Floats) -> Floats:
    """Map the least value off the diagonal to 0 and the greatest to 1, unless they are equal."""
    others = similarity[~np.eye(len(similarity), dtype=bool)]
    # Differences as small as float32's rounding must not be stretched into evidence.
    if not others.size or np.ptp(others) <= 1e-5 * others.max():
        return similarity
    result: Floats = (similarity - others.min()) / np.ptp(others)
    np.fill_diagonal(result, 1)
    return result


def worker_step(
    number: int, shares: Floats, tasks: Floats, answers: Floats, worker_mean: float
) -> Floats:
    """The mean of a combiner over each two workers' triplets.

    `shares[answer, worker, task]` is that triplet's share of the worker's triplets.
    """
    means = {"mean_y": tasks.mean(), "mean_z": answers.mean(), "mean": worker_mean}
    total = np.zeros((shares.shape[1], shares.shape[1]))
    for first, row in enumerate(answers):
        combined = combine(number, tasks, row[first:, None, None], **means)
        blocks = shares[first] @ combined @ shares[first:].mT
        later = blocks[1:].sum(axis=0)
        total += blocks[0] + later + later.T
    return total


def write(split: Path, similarities: list[Path], out: Path) -> None:
    """Write the MAE of each stored fit, with its last step taken again on rescaled inputs."""
    write_parquet(pd.DataFrame(_scores(split, similarities)), out)


def _scores(split: Path, similarities: list[Path]) -> Iterator[dict[str, Any]]:
    repeats = {
        repeat.labels["repeat"]: (
            repeat,
            Query(repeat.train, repeat.test),
            triplet_shares(repeat.train),
        )
        for repeat in read_repeats(split)
    }
    for fit in (fit for path in similarities for fit in read_fits(path)):
        repeat, query, shares = repeats[fit.labels["repeat"]]
        workers, tasks, answers = (fit.matrices[role].to_numpy(np.float64) for role in ROLES)
        combination, ids = fit.labels["combination"], fit.matrices["worker"].index
        weights = worker_step(
            int(combination[0]), shares, stretched(tasks), stretched(answers), workers.mean()
        )
        for scaling, matrix in {
            "inputs": weights,
            "inputs_and_weights": stretched(weights),
        }.items():
            model = Fit({}, {"worker": pd.DataFrame(matrix, ids, ids)})
            errors = predict(query, "triplet", model) - repeat.test["answer"].to_numpy()
            run = {"combination": combination, "scaling": scaling, "mae": np.abs(errors).mean()}
            yield repeat.labels | run


def triplet_shares(train: pd.DataFrame) -> Floats:
    """In the order of the stored matrices, whose ids are sorted."""
    codes = [pd.factorize(train[role], sort=True)[0] for role in ("answer", "worker", "task")]
    shares = np.zeros([role.max() + 1 for role in codes])
    shares[tuple(codes)] = 1 / np.bincount(codes[1])[codes[1]]
    return shares
