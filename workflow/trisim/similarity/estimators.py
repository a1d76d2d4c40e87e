"""The two public estimators of similarity, TripletSimRank and SimRank."""

from collections.abc import Sequence
from numbers import Real
from pathlib import Path

import numpy as np
import pandas as pd

from trisim.core.errors import InputError, parameter
from trisim.data.cells import as_text
from trisim.data.columns import ROLES
from trisim.data.ids import number_ids
from trisim.data.table import Table, TableLike
from trisim.data.triplets import MAX_ANSWERS, as_triplets
from trisim.similarity.base import SimilarityEstimator
from trisim.similarity.combiners import COMBINERS, STEEPNESS_RANGE, check_combination
from trisim.similarity.engine.solvers import Directed, Role, Simultaneous, Solver


class TripletSimRank(SimilarityEstimator):
    """How alike the workers, the tasks and the answers in a table of triplets are.

    Two objects are alike when the other members of their triplets are alike (Yamakawa and Tajima).

    Parameters
    ----------
    combiners : three ints
        The formulas, by number, for workers, tasks and answers.
    decay : float or three floats
        The factor by which each step shrinks a similarity.
    iterations : int, optional
        Take exactly this many steps instead of converging.
    p, steepness : float
        The paper's p (for combiner 5) and c (from 1 to 6, for combiners 2 to 4).
    tol, max_iter : float, int
        Stop when the relative change falls to `tol`, or after `max_iter` steps.
    threads, memory : int, optional
        The most threads and bytes to use.
    checkpoint : path, optional
        A file from which an interrupted fit resumes.

    Attributes
    ----------
    workers_, tasks_, answers_ : DataFrame
        The square similarity matrices.
    converged_, n_iter_, residuals_ : bool, int, list of float
        Whether the fit converged, its number of steps, and each step's change.
    notes_ : list of str
        What was guessed, dropped or merged in the input.

    Examples
    --------
    >>> model = trisim.TripletSimRank().fit(pd.read_csv("examples/answers.csv"))
    >>> model.neighbours("worker", top=1).set_index("a").loc["w04", "b"]
    'w11'
    """

    def __init__(
        self,
        combiners: Sequence[int] = (1, 1, 1),
        decay: float | Sequence[float] = 0.8,
        *,
        iterations: int | None = None,
        p: float = 0.5,
        steepness: float = 3.0,
        tol: float = 1e-4,
        max_iter: int = 300,
        threads: int | None = None,
        memory: int | None = None,
        checkpoint: str | Path | None = None,
    ) -> None:
        self.combiners, self.decay, self.iterations, self.p = combiners, decay, iterations, p
        self.tol, self.max_iter, self.threads, self.memory = tol, max_iter, threads, memory
        self.steepness, self.checkpoint = steepness, checkpoint

    @property
    def workers_(self) -> pd.DataFrame:
        return self._frame("worker")

    @property
    def tasks_(self) -> pd.DataFrame:
        return self._frame("task")

    @property
    def answers_(self) -> pd.DataFrame:
        return self._frame("answer")

    def _solver(self, table: TableLike) -> Solver:
        combination, decays = check_combination(self.combiners), _decays(self.decay, 3)
        for name, value, (low, high) in (
            ("p", self.p, (0, 1)),
            ("steepness", self.steepness, STEEPNESS_RANGE),
        ):
            if not (isinstance(value, Real) and low <= value <= high):
                raise InputError(
                    f"{parameter(name)} must be between {low} and {high}, not {value!r}."
                )
        triplets = as_triplets(table).compact()  # Ids without rows would lower the means.
        self._notes = triplets.notes.texts
        ids = {role: triplets.ids(role) for role in ROLES}
        codes, sizes = [triplets.codes(role) for role in ROLES], [len(ids[role]) for role in ROLES]
        if min(sizes) > MAX_ANSWERS:  # The engine needs one small role, but any will do.
            triplets.check_categories()
        combiners = (COMBINERS[n]._replace(steepness=float(self.steepness)) for n in combination)
        roles = [Role(i, combiner, decays[i]) for i, combiner in enumerate(combiners)]
        solver = Simultaneous if self.iterations else Solver
        return self._prepare(ids, codes, sizes, roles, solver, float(self.p))


class SimRank(SimilarityEstimator):
    """SimRank (Jeh and Widom 2002) of a two-column table of edges.

    Two nodes are alike when their neighbours are alike.

    Parameters
    ----------
    decay : float or two floats
        Between 0 and 1. A bipartite graph may have one for each side.
    directed : bool
        Read the columns as sources and targets, not as the sides of a bipartite graph.
    iterations, tol, max_iter, threads, memory, checkpoint
        As in `TripletSimRank`.

    Attributes
    ----------
    left_, right_, nodes_ : DataFrame
        The similarity matrix of each side, or of a directed graph's nodes.
    converged_, n_iter_, residuals_, notes_
        As in `TripletSimRank`.

    Examples
    --------
    >>> edges = pd.DataFrame({"user": ["ann", "bob"], "film": ["Ran", "Ran"]})
    >>> print(trisim.SimRank(decay=0.75).fit(edges).left_.loc["ann", "bob"])
    0.75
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
        checkpoint: str | Path | None = None,
    ) -> None:
        self.decay, self.directed, self.iterations = decay, directed, iterations
        self.tol, self.max_iter, self.threads, self.memory = tol, max_iter, threads, memory
        self.checkpoint = checkpoint

    @property
    def left_(self) -> pd.DataFrame:
        return self._frame("left")

    @property
    def right_(self) -> pd.DataFrame:
        return self._frame("right")

    @property
    def nodes_(self) -> pd.DataFrame:
        return self._frame("node")

    def _solver(self, table: TableLike) -> Solver:
        if isinstance(table, pd.DataFrame):
            table = table.reset_index(drop=True)  # A named index would count as a third column.
        edges = Table.of(table, "the edges")
        if edges.cells.shape[1] != 2:
            raise edges.error(f"expected two columns, and found {edges.cells.shape[1]}.")
        whole = np.all([as_text(ends) != "" for _, ends in edges.cells.items()], axis=0)
        if not whole.any():
            raise edges.error("no row has an id in both columns.")
        edges.notes.add_count("skipped {} with an empty id", (~whole).sum(), "edge", risky=True)
        left, right = (ends[whole] for _, ends in edges.cells.items())
        if self.directed:
            both, nodes = number_ids(pd.concat([left, right]), "node")
            codes, ids, sizes = np.split(both, 2)[::-1], {"node": nodes}, [len(nodes)] * 2
            solver: type[Solver] = Directed
            decays = _decays(self.decay, 1) * 2
        else:
            first, left_ids = number_ids(left, "left")
            second, right_ids = number_ids(right, "right")
            codes, ids = [first, second], {"left": left_ids, "right": right_ids}
            sizes, decays = [len(left_ids), len(right_ids)], _decays(self.decay, 2)
            solver = Simultaneous if self.iterations else Solver
        self._notes = edges.notes.texts
        edges.notes.warn()
        # The engine needs three roles, so add a third that has a single object.
        roles = [Role(i, COMBINERS[1], decay) for i, decay in enumerate([*decays, 1.0])]
        return self._prepare(ids, [*codes, np.zeros_like(codes[0])], [*sizes, 1], roles, solver)


def _decays(decay: float | Sequence[float], count: int) -> list[float]:
    values = np.asarray(decay)
    if (
        values.shape not in ((), (count,))
        or values.dtype.kind != "f"
        or not np.all((values > 0) & (values < 1))
    ):
        raise InputError(
            f"{parameter('decay')} must be a number between 0 and 1, or one for each role, "
            f"not {decay!r}."
        )
    return [float(value) for value in np.broadcast_to(values, count)]
