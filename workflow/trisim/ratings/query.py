"""Known ratings and the pairs to predict, in the sparse form that every predictor works on."""

from copy import copy
from typing import Any, Protocol, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import coo_array, csr_array, issparse

from trisim.core.arrays import Doubles
from trisim.core.errors import InputError, parameter
from trisim.data import names
from trisim.data.columns import ROLES, pair_columns
from trisim.data.ids import locate
from trisim.data.table import Table, TableLike
from trisim.data.triplets import Triplets, as_triplets


class SimilarityRows(Protocol):
    """A fitted model that gives rows of a similarity matrix, such as the workers' matrix."""

    def rows(self, role: str, ids: pd.Index, /) -> pd.DataFrame: ...


def as_pairs(data: TableLike) -> pd.DataFrame:
    """Return the `worker` and `task` columns of `data`, keeping the order of its rows.

    A sparse matrix gives the row and column of each stored entry, sorted by row.
    """
    if issparse(data):
        data = np.unique(np.column_stack(coo_array(cast(Any, data)).coords), axis=0)
    table = Table.of(
        data.to_frame() if isinstance(data, Triplets) else data, "the pairs", ROLES[:2]
    )
    return table.cells[pair_columns(table)].set_axis(ROLES[:2], axis=1)


def with_ratings(X: TableLike, y: ArrayLike | None) -> TableLike:
    """Join scikit-learn's pairs `X` and ratings `y` into one table, which keeps any times."""
    if y is None:
        return X
    pairs = as_pairs(X)
    if np.shape(y) not in ((len(pairs),), (len(pairs), 1)):
        raise InputError(
            f"{parameter('y')} must hold one rating for each of the {len(pairs):,} rows."
        )
    columns = X.items() if isinstance(X, pd.DataFrame) else ()
    times = {str(name): cells.array for name, cells in columns if names.is_time(str(name))}
    return pairs.assign(answer=np.asarray(y).ravel(), **times)


class Query:
    """The known ratings as worker-by-task matrices, and the (worker, task) pairs to predict.

    A worker's several ratings of one task count as their mean. `codes` holds each pair's row and
    column in the matrices, with UNKNOWN for an id that is not in `train`. `known` marks the pairs
    with no UNKNOWN. `workers` and `tasks` hold the rows and columns of only those pairs.
    """

    def __init__(self, train: TableLike, pairs: pd.DataFrame | None = None) -> None:
        train = as_triplets(train, ratings=True).compact()
        if not len(train):
            raise InputError("there are no ratings to learn from")
        scale = train.answers.to_numpy(np.float64)
        cells, cell = np.unique(train.worker * train.n_tasks + train.task, return_inverse=True)
        values = np.bincount(cell, scale[train.answer]) / np.bincount(cell)
        rows, tasks = np.divmod(cells, train.n_tasks)
        # Tasks are numbered in order of first appearance. Another order would change the results.
        columns, met = pd.factorize(tasks)
        self.worker_ids, self.task_ids = train.workers, train.tasks[met]
        self.limits = float(scale.min()), float(scale.max())
        self.worker_means = np.bincount(rows, values) / np.bincount(rows)
        self.task_means = np.bincount(columns, values) / np.bincount(columns)
        self.mean = values.mean()

        # Zeros stay stored, so the three matrices share one pattern and a rating of 0 counts.
        self.ratings = csr_array((values, (rows, columns)))
        self.rated = csr_array((np.ones_like(values), (rows, columns)))
        deviations = without_rounding_error(values - self.worker_means[rows], np.abs(values).max())
        self.deviations = csr_array((deviations, (rows, columns)))

        if pairs is not None:
            self._locate(pairs)

    def about(self, pairs: pd.DataFrame) -> Self:
        """The same ratings, with other pairs to predict."""
        query = copy(self)
        query._locate(pairs)
        return query

    def for_all_pairs(self, of_known: Doubles) -> Doubles:
        """Spread the known pairs' values over all pairs, with NaN for a new worker or task."""
        values = np.full(len(self.known), np.nan)
        values[self.known] = of_known
        return values

    def _locate(self, pairs: pd.DataFrame) -> None:
        workers = locate(self.worker_ids, pairs["worker"])
        tasks = locate(self.task_ids, pairs["task"])
        self.codes = workers, tasks
        self.known = (workers >= 0) & (tasks >= 0)
        self.workers, self.tasks = workers[self.known], tasks[self.known]
        self.fallback = np.select(
            [workers >= 0, tasks >= 0],
            [self.worker_means[workers], self.task_means[tasks]],
            self.mean,
        )


def without_rounding_error(values: Doubles, scale: float) -> Doubles:
    """Set to 0 the values that are tiny beside `scale`, and so are only rounding error.

    Otherwise, normalising could turn a stray 1e-17 into a full weight.
    """
    return np.where(np.abs(values) > 1e-12 * scale, values, 0.0)
