"""TripletSimRank and SimRank: DataFrames in, labelled similarities out."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning, NotFittedError

from trisim.errors import InputError
from trisim.similarity.combiners import COMBINERS
from trisim.similarity.directed import directed_steps
from trisim.similarity.engine import Engine
from trisim.similarity.layout import Codes, Layout
from trisim.similarity.matrices import Matrix, StoredMatrix, StreamedMatrix
from trisim.similarity.resources import available_memory, default_threads
from trisim.similarity.solver import Equations, Role, precision, settling_steps, simultaneous_steps

ROLES = ("worker", "task", "answer")

Progress = Iterator[tuple[dict[str, Matrix], float]]


class _Similarity(BaseEstimator):  # type: ignore[misc]
    """What the two estimators share: the stopping rule and the ways to read the result."""

    iterations: int | None
    tol: float
    max_iter: int
    threads: int | None
    memory: int | None
    _ids: dict[str, "pd.Index[Any]"]
    _matrices: dict[str, Matrix]
    converged_: bool
    n_iter_: int

    def fit(self, table: pd.DataFrame, y: None = None) -> Self:
        """Compute the similarities. Warns if the step cap comes before convergence."""
        for _ in self.steps(table):
            pass
        return self

    def steps(self, table: pd.DataFrame) -> Iterator[Self]:
        """Fit step by step, yielding this model as it stands after each."""
        for name in "iterations", "max_iter", "threads", "memory":
            value = getattr(self, name)
            if (value is not None or name == "max_iter") and not (
                isinstance(value, Integral) and int(value) > 0
            ):
                raise InputError(f"{name} must be a whole number above 0, not {value!r}.")
        if not (isinstance(self.tol, Real) and self.tol >= 0):
            raise InputError(f"tol must be a number, 0 or more, not {self.tol!r}.")
        if not isinstance(table, pd.DataFrame):
            raise InputError(f"Expected a pandas DataFrame, not {type(table).__name__}.")
        if table.empty:
            raise InputError("The table has no rows.")
        self.residuals_: list[float] = []
        for matrices, residual in islice(self._run(table), self.iterations or self.max_iter):
            self._matrices = matrices
            self._frames: dict[str, pd.DataFrame] = {}
            self.residuals_.append(float(residual))
            self.n_iter_, self.converged_ = len(self.residuals_), bool(residual <= self.tol)
            yield self
            if self.converged_ and not self.iterations:
                return
        if not self.iterations:
            warnings.warn(
                f"The similarities had not converged after {self.n_iter_} steps (relative change "
                f"{residual:.2g}, tol {self.tol:g}). Raise max_iter or choose other combiners.",
                ConvergenceWarning,
                stacklevel=3,
            )

    def rows(self, role: str, ids: Iterable[Any]) -> pd.DataFrame:
        """The similarity of each of `ids` to every object, without building the whole matrix.

        An id that was not fitted is 0 to all of them.
        """
        matrix, wanted = self._matrix(role), pd.Index(list(ids), name=role)
        codes = self._ids[role].get_indexer(wanted)
        rows = matrix.rows(np.maximum(codes, 0))
        rows[codes < 0] = 0
        return pd.DataFrame(rows, index=wanted, columns=self._ids[role], copy=False)

    def self_similarity(self, role: str) -> "pd.Series[float]":
        """What the formula gives each object with itself, before the diagonal is set to 1."""
        return pd.Series(self._matrix(role).own(), self._ids[role], np.float32, "self_similarity")

    def scores(self, role: str, ids: Iterable[Any]) -> pd.DataFrame:
        """Like `rows`, but comparable between busy and quiet objects."""
        rows, roots = self.rows(role, ids), np.sqrt(self.self_similarity(role))
        return (rows / roots).div(roots.reindex(rows.index), axis=0).fillna(0).clip(upper=1)

    def neighbours(self, role: str, top: int | None = 20) -> pd.DataFrame:
        """The `top` best-scoring others of each object, best first: a, b, similarity, score."""
        ids, parts = self._ids[role], []
        count = min(top or len(ids), len(ids) - 1)
        for low in range(0, len(ids), 256):
            block = ids[low : low + 256]
            scores = self.scores(role, block).to_numpy(copy=True)
            scores[np.arange(len(block)), low + np.arange(len(block))] = -np.inf
            best = np.argsort(-scores, axis=1, kind="stable")[:, :count]
            similarity = np.take_along_axis(self.rows(role, block).to_numpy(), best, 1)
            score = np.take_along_axis(scores, best, 1)
            parts.append(
                pd.DataFrame(
                    {
                        "a": block.repeat(count),
                        "b": ids[best.ravel()],
                        "similarity": similarity.ravel(),
                        "score": score.ravel(),
                    }
                )
            )
        return pd.concat(parts, ignore_index=True)

    def _run(self, table: pd.DataFrame) -> Progress:
        raise NotImplementedError

    def _matrix(self, role: str) -> Matrix:
        if not hasattr(self, "n_iter_"):
            raise NotFittedError("Call fit first.")
        if role not in self._matrices:
            raise InputError(f"This model has no role {role!r}; it has {', '.join(self._ids)}.")
        return self._matrices[role]

    def _frame(self, role: str) -> pd.DataFrame:
        if hasattr(self, "n_iter_") and role not in self._matrices:
            raise AttributeError(f"This model has no {role}; it has {', '.join(self._ids)}.")
        matrix = self._matrix(role)
        if role not in self._frames:
            ids = self._ids[role]
            self._frames[role] = pd.DataFrame(matrix.whole(), index=ids, columns=ids, copy=False)
        return self._frames[role]

    def _engine(self, codes: Sequence[Codes], sizes: Sequence[int], dtype: DTypeLike) -> Engine:
        layout = Layout(codes[0], codes[1], codes[2], (sizes[0], sizes[1], sizes[2]))
        budget = self.memory or min(available_memory() // 4, 2**31)
        return Engine(layout, dtype, self.threads or default_threads(), budget)

    def _solve(self, codes: list[Codes], roles: list[Role], p: float) -> Progress:
        sizes = [int(role_codes.max()) + 1 for role_codes in codes]
        order = sorted(range(3), key=lambda position: -sizes[position])
        engine = self._engine(
            [codes[i] for i in order], [sizes[i] for i in order], precision(roles)
        )
        schedule = simultaneous_steps if self.iterations else settling_steps
        for step in schedule(Equations(engine, tuple(roles[i] for i in order), p)):
            found: list[Matrix] = [
                StreamedMatrix(engine.fresh(), step.x),
                StoredMatrix(step.y),
                StoredMatrix(step.z),
            ]
            yield {name: found[order.index(i)] for i, name in enumerate(self._ids)}, step.residual


class TripletSimRank(_Similarity):
    """How alike the workers, the tasks and the answers of a set of triplets are.

    For two objects of one role, s = decay * mean of combine(y, z) over the pairs of their
    triplets, where y and z are the similarities in the other two roles (Yamakawa and Tajima,
    "Classification and computation of similarity within triplet data", section 3).

    Parameters
    ----------
    combiners : the combiner, 1 to 5, for workers, tasks and answers.
    decay : between 0 and 1; one number, or one for each role.
    iterations : take exactly this many of the paper's simultaneous steps. By default, search for
        the fixed point instead.
    p : the weight of y in combiner 5.
    tol : converged means that no similarity changes by more than this part of the largest.
    max_iter : the step cap of that search.
    threads : by default every core, or OMP_NUM_THREADS.
    memory : bytes that the fit may use; by default, what is available.

    Attributes
    ----------
    workers_, tasks_, answers_ : square DataFrames, sorted by id and built on first use.
    converged_, n_iter_, residuals_ : the outcome, the number of steps, and each step's change.
    """

    def __init__(
        self,
        combiners: Sequence[int] = (1, 1, 1),
        decay: float | Sequence[float] = 0.8,
        *,
        iterations: int | None = None,
        p: float = 0.5,
        tol: float = 1e-4,
        max_iter: int = 300,
        threads: int | None = None,
        memory: int | None = None,
        checkpoint: str | Path | None = None,
    ) -> None:
        self.checkpoint = checkpoint
        self.combiners, self.decay, self.iterations, self.p = combiners, decay, iterations, p
        self.tol, self.max_iter, self.threads, self.memory = tol, max_iter, threads, memory

    @property
    def workers_(self) -> pd.DataFrame:
        return self._frame("worker")

    @property
    def tasks_(self) -> pd.DataFrame:
        return self._frame("task")

    @property
    def answers_(self) -> pd.DataFrame:
        return self._frame("answer")

    def _run(self, table: pd.DataFrame) -> Progress:
        if np.shape(self.combiners) != (3,) or not all(n in COMBINERS for n in self.combiners):
            raise InputError(
                f"combiners must be three of {', '.join(map(str, COMBINERS))}, one each for "
                f"workers, tasks and answers, not {self.combiners!r}."
            )
        if not (isinstance(self.p, Real) and 0 <= self.p <= 1):
            raise InputError(f"p must be between 0 and 1, not {self.p!r}.")
        if any(list(table.columns).count(role) != 1 for role in ROLES):
            found = ", ".join(map(str, table.columns))
            raise InputError(f"Expected the columns worker, task and answer; found {found}.")
        decays = _decays(self.decay, 3)
        codes, ids = zip(*(_encode(table[role], role) for role in ROLES), strict=True)
        self._ids = dict(zip(ROLES, ids, strict=True))
        roles = [Role(i, COMBINERS[n], decays[i]) for i, n in enumerate(self.combiners)]
        return self._solve(list(codes), roles, float(self.p))


class SimRank(_Similarity):
    """SimRank (Jeh and Widom 2002) of a two-column table of edges.

    By default the columns are the two sides of a bipartite graph, and the results are `left_`
    and `right_`. With `directed=True` they are sources and targets in one set of nodes, two
    nodes are alike when their sources are, and the result is `nodes_`. The other parameters and
    attributes are those of `TripletSimRank`.
    """

    def __init__(
        self,
        decay: float | Sequence[float] = 0.8,
        *,
        directed: bool = False,
        iterations: int | None = None,
        tol: float = 1e-4,
        max_iter: int = 300,
        threads: int | None = None,
        memory: int | None = None,
    ) -> None:
        self.decay, self.directed, self.iterations = decay, directed, iterations
        self.tol, self.max_iter, self.threads, self.memory = tol, max_iter, threads, memory

    @property
    def left_(self) -> pd.DataFrame:
        return self._frame("left")

    @property
    def right_(self) -> pd.DataFrame:
        return self._frame("right")

    @property
    def nodes_(self) -> pd.DataFrame:
        return self._frame("node")

    def _run(self, table: pd.DataFrame) -> Progress:
        if table.shape[1] != 2:
            raise InputError(f"Expected two columns of edges; found {table.shape[1]}.")
        # A two-way problem is a three-way one whose third role has a single object.
        left, right, third = table.iloc[:, 0], table.iloc[:, 1], np.zeros(len(table), np.intp)
        if self.directed:
            both, nodes = _encode(pd.concat([left, right]), "node")
            self._ids = {"node": nodes}
            sources, targets = np.split(both, 2)
            engine = self._engine(
                [targets, sources, third], [len(nodes), len(nodes), 1], np.float32
            )
            steps = directed_steps(engine, _decays(self.decay, 1)[0])
            return (({"node": StoredMatrix(stored)}, residual) for stored, residual in steps)
        decays = [*_decays(self.decay, 2), 0.0]
        (left_codes, left_ids), (right_codes, right_ids) = (
            _encode(left, "left"),
            _encode(right, "right"),
        )
        self._ids = {"left": left_ids, "right": right_ids}
        roles = [Role(i, COMBINERS[1], decay) for i, decay in enumerate(decays)]
        return self._solve([left_codes, right_codes, third], roles, 0.0)


def _decays(decay: float | Sequence[float], count: int) -> list[float]:
    values = np.asarray(decay)
    if (
        values.shape not in ((), (count,))
        or values.dtype.kind != "f"
        or not np.all((values > 0) & (values < 1))
    ):
        raise InputError(
            f"decay must be a number between 0 and 1, or one for each role, not {decay!r}."
        )
    return [float(value) for value in np.broadcast_to(values, count)]


def _encode(ids: "pd.Series[Any]", role: str) -> tuple[Codes, "pd.Index[Any]"]:
    """Number the ids in sorted order, so that the order of the rows cannot matter."""
    if isinstance(ids.dtype, pd.CategoricalDtype):
        ids = ids.astype(object).infer_objects()
    codes, labels = pd.factorize(ids, sort=True)
    if codes.min() < 0:
        raise InputError(
            f"The {role} is missing in row {ids.index[int(codes.argmin())]}. Drop such rows first."
        )
    return codes.astype(np.intp), pd.Index(labels, name=role, tupleize_cols=False)
