"""The kernel model as a method: fit it to a query's ratings, and predict the query's pairs."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from trisim.core.arrays import Codes, Doubles
from trisim.core.resources import one_blas_thread
from trisim.ratings.kernel import factors
from trisim.ratings.kernel.ridge import Cells, Design, Ridge, ValidationLoss, dots
from trisim.ratings.query import Query

VALIDATION_SHARE = 0.15
MIN_TO_TUNE = 50  # ratings


class KernelModel:
    """A rating is the dot product of a worker's vector and a task's, from the matrix `ratings`.

    `workers` holds the former, with a last row for anyone unseen. `weights` holds each term's
    variance over that of the noise, by worker and task kernel: the priors, unless `tune`.
    """

    def __init__(
        self, ratings: csr_array, kernels: factors.Kernels, seed: int, tune: bool = True
    ) -> None:
        known = ratings.tocoo()
        self._flipped = known.shape[0] < known.shape[1]
        cells = self._cells(known.row.astype(np.intp), known.col.astype(np.intp))
        order = np.lexsort(cells[::-1])  # so that the larger role is read in sequence
        cells, values = Cells(cells.rows[order], cells.columns[order]), known.data[order]
        self.mean, self.unit = values.mean(), np.ptp(values) or 1.0
        self.unit *= np.std(values / self.unit) or 1.0
        values = (values - self.mean) / self.unit
        shape = max(known.shape) + 1, min(known.shape) + 1
        rank = int(np.clip(2**21 // sum(shape), 8, 32))  # time and memory go as objects * rank

        def ridge(chosen: Codes, rank: int) -> Ridge:
            rows, columns = cells.rows[chosen], cells.columns[chosen]
            sides = (
                factors.Side(rows, columns, shape, rank, seed),
                factors.Side(columns, rows, shape[::-1], rank, seed),
            )
            design = Design(*kernels(sides, values[chosen]))
            return Ridge(design, Cells(rows, columns), values[chosen].astype(np.float32))

        # One thread: more would not speed up such narrow products, and would change the rounding.
        with one_blas_thread():
            weights = None
            if tune and len(values) >= MIN_TO_TUNE:
                shuffled = np.random.default_rng(seed).permutation(len(values))
                held, kept = map(np.sort, np.split(shuffled, [int(VALIDATION_SHARE * len(values))]))
                held_cells = Cells(cells.rows[held], cells.columns[held])
                held_values = values[held].astype(np.float32)
                # With few ratings an object, fewer columns give as good weights, much sooner.
                trial = ridge(kept, min(rank, max(16, 4 * len(values) // sum(shape))))
                weights = ValidationLoss(trial, held_cells, held_values).best_weights()
                del trial
            final = ridge(np.arange(len(values)), rank)
            weights = final.design.priors if weights is None else weights
            penalties = final.design.to_coefficients(1 / weights)
            vectors = final.design.vectors(final.solve(penalties, final.target, 1e-3))
        self.workers, self.tasks = vectors[::-1] if self._flipped else vectors
        self.variances = final.design.variances(weights)[self._flipped]
        terms = [term[::-1] if self._flipped else term for term in final.design.terms]
        names = pd.MultiIndex.from_tuples(terms, names=["worker", "task"])
        self.weights = pd.Series(weights, names).unstack()

    def predict(self, workers: Codes, tasks: Codes) -> Doubles:
        """The code UNKNOWN is one without ratings."""
        found = dots(self.workers, workers, self.tasks, tasks)
        ratings: Doubles = self.mean + self.unit * found.astype(np.float64)
        return ratings

    def _cells(self, workers: Codes, tasks: Codes) -> Cells:
        return Cells(tasks, workers) if self._flipped else Cells(workers, tasks)


def estimates(query: Query, model: KernelModel) -> Doubles:
    workers, tasks = query.codes
    return np.where((workers >= 0) | (tasks >= 0), model.predict(workers, tasks), np.nan)
