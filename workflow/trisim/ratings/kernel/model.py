"""Ridge regression whose kernel is a weighted sum of Kronecker products of simpler kernels.

The ratings form a matrix of workers by tasks, or its transpose. X holds fixed features of its rows,
and Y of its columns, such that X Xᵀ and Y Yᵀ are kernels. A rating is modelled as

    P[row] · Y[column] + X[row] · Q[column] + X[row] M Y[column]ᵀ

The three parts correspond to identity ⊗ kernel, kernel ⊗ identity and kernel ⊗ kernel. The
coefficients P, Q and M are learnt, and are stored in one vector. Each Kronecker product is called a
*term*, and the prior variance of its coefficients is the term's *weight*.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.sparse import coo_array, csr_array

from trisim.core.arrays import Codes, Doubles, Singles
from trisim.core.jit import compiled_fastmath
from trisim.core.progress import progress
from trisim.core.resources import one_blas_thread
from trisim.ratings.kernel.factors import PRIORS, Factors, Kernels, Side, dots
from trisim.ratings.query import Query

VALIDATION_SHARE = 0.15
MIN_TO_TUNE = 50  # With fewer ratings than this, the weights keep their starting values.
TUNING_STEPS, SOLVING_STEPS = 15, 200


class Cells(NamedTuple):
    rows: Codes
    columns: Codes


class KernelModel:
    """A model of the matrix `ratings`, in which a rating is the dot product of two vectors.

    `workers` and `tasks` hold the vectors, each with a last row for an unseen id. `weights` holds
    the weight of each pairing of a worker kernel with a task kernel, as a variance relative to the
    noise. The weights are tuned on held-out ratings unless `tune` is false.
    """

    def __init__(self, ratings: csr_array, kernels: Kernels, seed: int, tune: bool = True) -> None:
        known = ratings.tocoo()
        flipped = known.shape[0] < known.shape[1]  # `Design` wants the larger role as its rows.
        cells = Cells(*np.array(known.coords[::-1] if flipped else known.coords, np.intp))
        order = np.lexsort(cells[::-1])  # Sorting makes the loops read memory in sequence.
        cells, values = Cells(cells.rows[order], cells.columns[order]), known.data[order]
        self.mean, self.unit = values.mean(), np.ptp(values) or 1.0
        self.unit *= np.std(values / self.unit) or 1.0
        values = (values - self.mean) / self.unit
        shape = max(known.shape) + 1, min(known.shape) + 1
        rank = int(np.clip(2**21 // sum(shape), 8, 32))  # Time and memory grow as objects * rank.

        def ridge(chosen: Codes, rank: int) -> Ridge:
            rows, columns = cells.rows[chosen], cells.columns[chosen]
            by_row = Side(rows, columns, shape, rank, seed)
            by_column = Side(columns, rows, shape[::-1], rank, seed)
            factors = kernels((by_row, by_column), values[chosen])
            design = Design(*map(Side.with_newcomers, (by_row, by_column), factors))
            return Ridge(design, Cells(rows, columns), values[chosen].astype(np.float32))

        # Use one thread. More would not speed up such narrow products, and would change rounding.
        with one_blas_thread():
            weights = None
            if tune and len(values) >= MIN_TO_TUNE:
                shuffled = np.random.default_rng(seed).permutation(len(values))
                held, kept = map(np.sort, np.split(shuffled, [int(VALIDATION_SHARE * len(values))]))
                held_cells = Cells(cells.rows[held], cells.columns[held])
                held_values = values[held].astype(np.float32)
                # On sparse data, narrower factors give weights as good, and much sooner.
                trial = ridge(kept, min(rank, max(16, 4 * len(values) // sum(shape))))
                weights = ValidationLoss(trial, held_cells, held_values).best_weights()
                del trial
            final = ridge(np.arange(len(values)), rank)
            weights = final.design.priors if weights is None else weights
            penalties = final.design.to_coefficients(1 / weights)
            vectors = final.design.vectors(final.solve(penalties, final.target, 1e-3))
        self.workers, self.tasks = vectors[::-1] if flipped else vectors
        self.variances = final.design.variances(weights)[flipped]
        terms = [term[::-1] if flipped else term for term in final.design.terms]
        names = pd.MultiIndex.from_tuples(terms, names=["worker", "task"])
        self.weights = pd.Series(weights, names).unstack()


def estimates(query: Query, model: KernelModel) -> Doubles:
    """Predict the rating of each pair in the query, or NaN if both of its ids are unseen."""
    workers, tasks = query.codes
    found = dots(model.workers, workers, model.tasks, tasks[:, None])[:, 0].astype(np.float64)
    return np.where((workers >= 0) | (tasks >= 0), model.mean + model.unit * found, np.nan)


class Design:
    """The regression's design matrix, as a linear map from coefficients to predicted ratings.

    It is fastest when the matrix of ratings has more rows than columns.
    """

    def __init__(self, rows: Factors, columns: Factors) -> None:
        self.x, self.y = (np.hstack(list(side.values())) for side in (rows, columns))
        # These 0/1 matrices say which kernel each column of `x` and of `y` belongs to.
        self._of_x, self._of_y = (
            block_diag(*(np.ones((factor.shape[1], 1), np.float32) for factor in side.values()))
            for side in (rows, columns)
        )
        (x_alone, x_paired), (y_alone, y_paired) = (
            np.array([PRIORS[name] for name in side]).T for side in (rows, columns)
        )
        self.priors = np.r_[y_alone, x_alone, np.outer(x_paired, y_paired).ravel()]
        self.terms = [
            *(("identity", name) for name in columns),
            *((name, "identity") for name in rows),
            *((row, column) for row in rows for column in columns),
        ]
        self._scratch = np.empty((len(self.y), self.x.shape[1]), np.float32)
        self._p_end = len(self.x) * self.y.shape[1]
        self._q_end = self._p_end + len(self.y) * self.x.shape[1]
        self.size = self._q_end + self.x.shape[1] * self.y.shape[1]

    def ratings(self, coefficients: Singles, cells: Cells) -> Singles:
        rows, columns = self.vectors(coefficients)
        return dots(rows, cells.rows, columns, cells.columns[:, None])[:, 0]

    def vectors(self, coefficients: Singles) -> tuple[Singles, Singles]:
        """Return a vector for each row of the rating matrix, and a vector for each column.

        The dot product of a row's vector and a column's vector is the predicted rating there.
        """
        p, q, m = self._parts(coefficients)
        return np.hstack([p, self.x]), np.hstack([self.y, q + self.y @ m.T])

    def variances(self, weights: Doubles) -> tuple[Doubles, Doubles]:
        """Return the prior variance of each dimension of the row vectors and of the column vectors.

        These are the vectors that `vectors` returns. A dimension that is not learnt gets 0.
        """
        for_p, for_q, _ = self._by_part(weights)
        own_p, own_q = self._of_y @ for_p, self._of_x @ for_q
        return np.r_[own_p, 0 * own_q], np.r_[0 * own_p, own_q]

    def normal(self, coefficients: Singles, cells: Cells, out: Singles) -> None:
        """Set `out` to Aᵀ A `coefficients`, where A is the design matrix for `cells`.

        This equals calling `ratings` and then `transposed`, but takes only one pass over the cells.
        """
        (p, q, m), (out_p, out_q, out_m) = self._parts(coefficients), self._parts(out)
        np.matmul(self.y, m.T, out=self._scratch)
        self._scratch += q
        out[:] = 0
        _there_and_back(out_p, out_q, p, self._scratch, self.x, self.y, *cells)
        np.matmul(out_q.T, self.y, out=out_m)

    def transposed(self, values: Singles, cells: Cells, power: int = 1) -> Singles:
        """Return Aᵀ `values`, where A is the design matrix for `cells`.

        Each entry of A is first raised to `power`.
        """
        matrix = coo_array((values, cells), (len(self.x), len(self.y)))
        p, q = matrix @ self.y**power, matrix.T @ self.x**power
        return np.concatenate([p, q, q.T @ self.y**power], axis=None, dtype=np.float32)

    def to_coefficients(self, by_term: Doubles) -> Singles:
        """Give each coefficient the value in `by_term` of the kernel product that it belongs to."""
        out = np.empty(self.size, np.float32)
        p, q, m = self._parts(out)
        for_p, for_q, for_m = self._by_part(by_term)
        p[:], q[:] = self._of_y @ for_p, self._of_x @ for_q
        m[:] = self._of_x @ for_m.reshape(len(for_q), -1) @ self._of_y.T
        return out

    def to_terms(self, values: Singles) -> Doubles:
        """Add up `values`, one for each coefficient, into one total for each kernel product."""
        p, q, m = self._parts(values)
        sums = p.sum(0) @ self._of_y, q.sum(0) @ self._of_x, self._of_x.T @ m @ self._of_y
        return np.concatenate(sums, axis=None, dtype=np.float64)

    def _by_part(self, by_term: Doubles) -> list[Doubles]:
        return np.split(by_term, np.cumsum([len(self._of_y.T), len(self._of_x.T)]))

    def _parts(self, vector: Singles) -> tuple[Singles, Singles, Singles]:
        return (
            vector[: self._p_end].reshape(len(self.x), -1),
            vector[self._p_end : self._q_end].reshape(len(self.y), -1),
            vector[self._q_end :].reshape(self.x.shape[1], -1),
        )


class Ridge:
    """The normal equations of a ridge regression on some ratings, to solve under any penalties."""

    def __init__(self, design: Design, cells: Cells, ratings: Singles) -> None:
        self.design, self.cells = design, cells
        self.target = design.transposed(ratings, cells)
        self.diagonal = design.transposed(np.ones_like(ratings), cells, power=2)

    def solve(
        self, penalties: Singles, target: Singles, tol: float, start: Singles | None = None
    ) -> Singles:
        """Solve the equations by conjugate gradients, preconditioned by the diagonal.

        SciPy's solver would take twice as long, because it copies these long vectors.
        """
        scale, product = 1 / (self.diagonal + penalties), np.empty_like(target)
        solution, residual = np.zeros_like(target), target.copy()
        if start is not None:
            self.design.normal(start, self.cells, product)
            solution += start
            residual -= product + penalties * start
        direction = scale * residual
        size, goal = float(direction @ residual), tol**2 * float((scale * target) @ target)
        for _ in range(SOLVING_STEPS):
            if size <= goal:
                break
            self.design.normal(direction, self.cells, product)
            size = _descend(solution, residual, direction, product, penalties, scale, size)
        return solution


class ValidationLoss:
    """The loss that tunes the kernels' weights: their negative log posterior on held-out ratings.

    Call it with offsets to the logarithms of the starting weights, `PRIORS`. The offsets have a
    standard normal prior, so with few ratings the weights barely move. A call returns the loss and
    its gradient. The whole gradient costs only one extra solve of the ridge equations.
    """

    def __init__(self, ridge: Ridge, cells: Cells, ratings: Singles, tol: float = 3e-3) -> None:
        self._ridge, self._cells, self._ratings, self._tol = ridge, cells, ratings, tol
        # The optimiser can scale each weight alone, all weights together, or all but the biases.
        interactions = [float("constant" not in term) for term in ridge.design.terms]
        self._moves = np.c_[np.eye(len(interactions)), np.ones(len(interactions)), interactions]
        self.size = self._moves.shape[1]
        self._solution: Singles | None = None
        self._adjoint: Singles | None = None

    def weights(self, steps: Doubles) -> Doubles:
        weights: Doubles = self._ridge.design.priors * np.exp(np.clip(self._moves @ steps, -9, 9))
        return weights

    def __call__(self, steps: Doubles) -> tuple[float, Doubles]:
        ridge, design = self._ridge, self._ridge.design
        penalties = design.to_coefficients(1 / self.weights(steps))
        self._solution = ridge.solve(penalties, ridge.target, self._tol, self._solution)
        errors = design.ratings(self._solution, self._cells) - self._ratings
        pulls = design.transposed(errors, self._cells)
        self._adjoint = ridge.solve(penalties, pulls, 10 * self._tol, self._adjoint)
        variance = float(np.mean(errors**2, dtype=np.float64)) + 1e-6
        slopes = design.to_terms(self._adjoint * self._solution * penalties) / variance
        return (len(errors) * np.log(variance) + steps @ steps) / 2, slopes @ self._moves + steps

    def best_weights(self) -> Doubles:
        with progress("Weighing the kernels", TUNING_STEPS + 2) as bar:

            def counted(steps: Doubles) -> tuple[float, Doubles]:
                bar.update()
                return self(steps)

            start = np.zeros(self.size)
            best = minimize(
                counted, start, jac=True, method="L-BFGS-B", options={"maxfun": TUNING_STEPS}
            )
        return self.weights(best.x)


@compiled_fastmath
def _there_and_back(
    out_p: Singles,
    out_q: Singles,
    p: Singles,
    q: Singles,
    x: Singles,
    y: Singles,
    rows: Codes,
    columns: Codes,
) -> None:
    """Predict the rating in each (row, column) cell, and apply the transposed map to it.

    The results are added to `out_p` and `out_q`. Doing both in one loop reuses each cell's vectors
    while they are in the processor's cache.
    """
    for i in range(len(rows)):
        row, column, rating = rows[i], columns[i], np.float32(0)
        for k in range(y.shape[1]):
            rating += p[row, k] * y[column, k]
        for k in range(x.shape[1]):
            rating += x[row, k] * q[column, k]
        for k in range(y.shape[1]):
            out_p[row, k] += rating * y[column, k]
        for k in range(x.shape[1]):
            out_q[column, k] += rating * x[row, k]


@compiled_fastmath
def _descend(
    solution: Singles,
    residual: Singles,
    direction: Singles,
    product: Singles,
    penalties: Singles,
    scale: Singles,
    size: float,
) -> float:
    """Take one step of conjugate gradients, updating the vectors in place.

    `size` is residual @ (scale * residual) before the step. Returns its value after the step.
    """
    curvature = new_size = 0.0
    for i in range(len(solution)):
        product[i] += penalties[i] * direction[i]
        curvature += direction[i] * product[i]
    step = np.float32(size / curvature)
    for i in range(len(solution)):
        residual[i] -= step * product[i]
        new_size += scale[i] * residual[i] * residual[i]
    turn = np.float32(new_size / size)
    for i in range(len(solution)):
        solution[i] += step * direction[i]
        direction[i] = scale[i] * residual[i] + turn * direction[i]
    return new_size
