"""How good predicted ratings and recommended lists are."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from trisim.core.arrays import Codes, Doubles
from trisim.core.errors import InputError
from trisim.core.statistics import paired_interval

MIN_TO_EVALUATE = 10


def score(predictions: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """MAE and RMSE of the column `prediction` against `answer`, one row for each group."""
    error = predictions["prediction"] - predictions["answer"]
    errors = predictions[by].assign(mae=error.abs(), rmse=error**2)
    means = errors.groupby(by, as_index=False).mean()
    return means.assign(rmse=np.sqrt(means["rmse"]))


def ndcg(lists: Codes, wanted: csr_array) -> Doubles:
    """Return the normalised discounted cumulative gain of each row of recommended tasks.

    The same row of `wanted` marks the tasks that count as hits, and must mark at least one. Short
    rows of `lists` are padded with UNKNOWN.
    """
    discounts = 1 / np.log2(2 + np.arange(lists.shape[1]))
    rows, tasks = wanted.nonzero()
    hits = lists[rows] == tasks[:, None]
    best = np.cumsum(discounts)[np.minimum(np.bincount(rows), len(discounts)) - 1]
    gains: Doubles = np.bincount(rows, hits @ discounts) / best
    return gains


def recall(lists: Codes, wanted: csr_array) -> float:
    """The share of the tasks marked in `wanted` that appear in the same row of `lists`."""
    rows, tasks = wanted.nonzero()
    return float((lists[rows] == tasks[:, None]).any(axis=1).mean())


def check_enough(number: int, what: str) -> None:
    if number < MIN_TO_EVALUATE:
        raise InputError(
            f"there is too little data to evaluate: only {number} {what}, and it takes "
            f"{MIN_TO_EVALUATE}. Add more ratings."
        )


def with_leads(merits: dict[str, Doubles], **columns: list[float]) -> pd.DataFrame:
    """Tabulate the methods, with a 95% interval for the first method's mean lead over each other.

    `merits` holds each method's scores on the same test cases. Higher scores are better.
    """
    ours, *others = merits.values()
    leads = [paired_interval(ours, other) for other in others]
    ends = {f"lead_{end}": [np.nan, *(getattr(x, end) for x in leads)] for end in ("low", "high")}
    return pd.DataFrame({"method": list(merits), **columns, **ends})
