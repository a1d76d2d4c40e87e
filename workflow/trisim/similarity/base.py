"""What the two estimators share: running a fit, and the ways to read its result."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from trisim.core.arrays import Codes, Doubles
from trisim.core.errors import InputError, check_whole, parameter
from trisim.core.estimator import Estimator
from trisim.core.progress import progress
from trisim.core.resources import default_threads, one_blas_thread, require_memory
from trisim.data.ids import locate
from trisim.data.table import TableLike
from trisim.similarity.engine.checkpoint import Checkpoint
from trisim.similarity.engine.index import TripletIndex
from trisim.similarity.engine.matrices import Matrix
from trisim.similarity.engine.simd import Floats
from trisim.similarity.engine.solvers import Role, Solver, precision
from trisim.similarity.engine.step import Engine
from trisim.similarity.profiles import embed
from trisim.similarity.scores import AgreementScorer, AnswerScorer, Scorer

USUAL_STEPS = 7  # The progress bar assumes this many, until the residuals give a better estimate.
WORK_PER_THREAD = 2**22  # Each thread needs this much work (triplets times objects) to pay off.
FEW_OBJECTS = 500  # A matrix this small takes less time to build than the memory check does.
BYTES_PER_NEIGHBOUR = 120  # `neighbours` needs this much memory for each row that it returns.


def check_neighbours_fit(role: str, objects: int, each: int) -> None:
    """Refuse a table of neighbours that is too large for the memory."""
    work = f"Listing {each:,} neighbours for each of {objects:,} {role}s"
    remedy = f"Ask for a smaller {parameter('top')}."
    require_memory(objects * each * BYTES_PER_NEIGHBOUR, None, work, remedy)


def working_budget(spare: int, y_bytes: int) -> int:
    """Return how many bytes to use for temporary arrays: half of `spare`, up to a cap.

    More than the cap would not help. `y_bytes` is the size of the largest stored matrix.
    """
    return min(spare // 2, max(2**31, 16 * y_bytes))


class SimilarityEstimator(Estimator):
    """The estimators' base class. A subclass's `_solver` encodes its input and calls `_prepare`."""

    iterations: int | None
    tol: float
    max_iter: int
    threads: int | None
    memory: int | None
    checkpoint: str | Path | None
    converged_: bool
    n_iter_: int
    residuals_: list[float]
    _notes: list[str]

    def fit(self, table: TableLike, y: None = None) -> Self:
        """Compute the similarities, and warn if they have not converged in `max_iter` steps."""
        for _ in self.steps(table):
            pass
        return self

    def steps(self, table: TableLike) -> Iterator[Self]:
        """Fit like `fit`, but yield the model after each step."""
        self._check()
        for fitted in "_result", "_frames", "_scorers", "notes_":
            self.__dict__.pop(fitted, None)
        solver, cap = self._solver(table), self.iterations or self.max_iter
        saves = self.checkpoint and Checkpoint(self.checkpoint, solver)
        state = saves.load(solver.start()) if saves else solver.start()
        if len(state.changes) >= cap:
            state = solver.start()
        x = solver.x_of(state)
        with progress("Similarity", self.iterations or USUAL_STEPS) as bar:
            bar.initial = bar.n = len(state.changes)
            solver.engine.advance = bar.update
            while True:
                state = solver.step(state, x)
                x = solver.x_of(state)
                self._result = solver.matrices(state, x)
                self._frames: dict[str, pd.DataFrame] = {}
                self._scorers: dict[str, Scorer] = {}
                self._embedded: list[Doubles] = []
                self.notes_ = self._notes  # Setting this attribute marks the model as fitted.
                self.residuals_ = solver.residuals(state)
                self.n_iter_ = bar.n = len(self.residuals_)
                self.converged_ = bool(self.residuals_[-1] <= self.tol)
                bar.total = self.iterations or min(cap, self._expected_steps())
                finished = self.n_iter_ >= cap or (self.converged_ and not self.iterations)
                if saves:
                    saves.remove() if finished else saves.save(state)
                yield self
                if finished:
                    break
        if not (self.converged_ or self.iterations):
            warnings.warn(
                f"The similarities had not converged after {self.n_iter_} steps (relative change "
                f"{self.residuals_[-1]:.2g}, tol {self.tol:g}). Raise {parameter('max_iter')} or "
                f"choose other {parameter('combiners')}.",
                ConvergenceWarning,
                stacklevel=3,
            )

    def rows(self, role: str, ids: Iterable[Any]) -> pd.DataFrame:
        """Return the similarity of each of `ids` to every object of `role`, such as "worker".

        An id that was not fitted has a row of zeros.
        """
        return self._labelled(role, ids, self._matrix(role).rows)

    def scores(self, role: str, ids: Iterable[Any]) -> pd.DataFrame:
        """Like `rows`, but return scores from 0 to 1, which do not favour ids with little data."""
        return self._labelled(role, ids, self._scorer(role).rows)

    def neighbours(self, role: str, top: int | None = 20) -> pd.DataFrame:
        """List each object's `top` best-scoring neighbours, or all of them if `top` is None.

        The columns are a, b, similarity and score.
        """
        check_whole("top", top, 1, optional=True)
        matrix, ids = self._matrix(role), self._ids[role]
        count = min(top or len(ids), len(ids) - 1)
        check_neighbours_fit(role, len(ids), count)
        others, scores = self._scorer(role).best(count, self._threads)
        a, b = np.arange(len(ids)).repeat(count), others.ravel()
        values = {"similarity": matrix.pairs(a, b), "score": scores.ravel()}
        return pd.DataFrame({"a": ids[a], "b": ids[b], **values}, copy=False)

    def self_similarity(self, role: str) -> "pd.Series[float]":
        """Return each object's similarity to itself, before the diagonal is set to 1."""
        return pd.Series(
            self._matrix(role).self_similarities(), self._ids[role], np.float32, "self_similarity"
        )

    def _solver(self, table: TableLike) -> Solver:
        raise NotImplementedError

    def _check(self) -> None:
        for name in "iterations", "max_iter", "threads", "memory":
            check_whole(name, getattr(self, name), 1, optional=name != "max_iter")
        if not (isinstance(self.tol, Real) and self.tol >= 0):
            raise InputError(f"{parameter('tol')} must be a number, 0 or more, not {self.tol!r}.")

    def _prepare(
        self,
        ids: dict[str, "pd.Index[Any]"],
        codes: Sequence[Codes],
        sizes: Sequence[int],
        roles: Sequence[Role],
        solver: type[Solver],
        p: float = 0.5,
    ) -> Solver:
        """Index the triplets and build a solver, or raise an error if it would not fit in memory.

        `ids` maps each kind of object that users can ask about, such as "worker", to its ids.
        """
        order = sorted(range(3), key=lambda position: -sizes[position])
        self._ids, self._ranks = ids, {name: order.index(i) for i, name in enumerate(ids)}
        self._work, roles = len(codes[0]) * max(sizes), [roles[i] for i in order]
        threads, dtype = self._threads, precision(roles)
        self._index = TripletIndex([codes[i] for i in order], [sizes[i] for i in order], threads)
        spare = require_memory(
            solver.least_memory(self._index, roles, threads),
            self.memory,
            "The similarity of " + " and ".join(f"{len(ids[n]):,} {n}s" for n in list(ids)[:2]),
            "It grows with the square of the smaller number: drop the rarest of those, or use a "
            "machine with more memory. The default combiners, run to convergence, need the least.",
        )
        budget = working_budget(spare, np.dtype(dtype).itemsize * sizes[order[1]] ** 2)
        return solver(Engine(self._index, dtype, threads, budget), roles, p)

    @property
    def _threads(self) -> int:
        """The number of threads, which is no more than the data can keep busy."""
        useful = self._work // WORK_PER_THREAD
        return min(useful, self.threads or default_threads()) if useful > 1 else 1

    def _expected_steps(self) -> int:
        """Estimate how many steps the fit will take, if the residuals keep falling as they are."""
        *_, before, last = [math.inf, *self.residuals_]
        if self.n_iter_ < 3 or not 0 < self.tol < last < before:
            return max(USUAL_STEPS, self.n_iter_ + 2)
        return self.n_iter_ + math.ceil(math.log(self.tol / last) / math.log(last / before))

    def _matrix(self, role: str) -> Matrix:
        self._check_fitted()
        if role not in self._ids:
            raise InputError(f"This model has no role {role!r}; it has {', '.join(self._ids)}.")
        return self._result[self._ranks[role]]

    def _scorer(self, role: str) -> Scorer:
        matrix = self._matrix(role)
        if role == "answer" and role not in self._scorers:
            self._scorers[role] = AnswerScorer(matrix)
        elif role not in self._scorers:
            (_, y, z), index, threads = self._result, self._index, self._threads
            with one_blas_thread():
                self._embedded = self._embedded or embed(index.codes, index.sizes, y, z, threads)
                rank = self._ranks[role]
                self._scorers[role] = AgreementScorer(rank, index.codes, self._embedded, threads)
        return self._scorers[role]

    def _labelled(
        self, role: str, ids: Iterable[Any], rows_of: Callable[[Codes], Floats]
    ) -> pd.DataFrame:
        wanted = pd.Index([ids] if np.isscalar(ids) else list(ids), name=role, tupleize_cols=False)
        codes = self._ids[role].get_indexer(wanted)
        if (codes < 0).any():  # Try the missing ids as text, because 1 and "1" are the same id.
            codes[codes < 0] = locate(self._ids[role], wanted[codes < 0])
        work = f"Making {len(wanted):,} rows of {len(self._ids[role]):,} values"
        require_memory(4 * len(wanted) * len(self._ids[role]), None, work, "Ask for fewer at once.")
        rows = rows_of(np.maximum(codes, 0))
        rows[codes < 0] = 0
        return pd.DataFrame(rows, index=wanted, columns=self._ids[role], copy=False)

    def _frame(self, role: str) -> pd.DataFrame:
        if self.__sklearn_is_fitted__() and role not in self._ids:
            raise AttributeError(f"This model has no {role}; it has {', '.join(self._ids)}.")
        matrix, ids = self._matrix(role), self._ids[role]
        if role not in self._frames:
            if len(ids) > FEW_OBJECTS:
                work = f"The whole matrix of {len(ids):,} {role}s"
                require_memory(4 * len(ids) ** 2, None, work, "Use `neighbours` or `rows` instead.")
            self._frames[role] = pd.DataFrame(matrix.whole(), index=ids, columns=ids, copy=False)
        return self._frames[role]
