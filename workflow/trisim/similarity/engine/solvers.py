"""The solvers, which iterate the similarity equations and decide how each matrix is updated."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from trisim.core.arrays import Doubles
from trisim.similarity.combiners import Combiner
from trisim.similarity.engine.expansion import PRODUCT, Expansion, Summary, expand
from trisim.similarity.engine.gram import Gram
from trisim.similarity.engine.index import TripletIndex
from trisim.similarity.engine.kernels import BLOCK
from trisim.similarity.engine.matrices import ImplicitMatrix, Matrix, StoredMatrix
from trisim.similarity.engine.simd import LANES, padded, striped
from trisim.similarity.engine.step import Engine, Implicit, scratch_heights

X, Y, Z = range(3)
EXPANSION_ERROR = {"float32": 2e-7, "float64": 2e-8}
MOST_TERMS = 40  # The memory estimate assumes this many terms; sigmoids have needed about 30.
DAMPING_FACTOR, SMALLEST_STEP_SIZE = 0.7, 0.1


class Role(NamedTuple):
    position: int  # 0 for workers, 1 for tasks, 2 for answers; a combiner's y is the earlier role
    combiner: Combiner
    decay: float


def precision(roles: Sequence[Role]) -> type[np.floating[Any]]:
    """Choose float32, or float64 if the similarity formulas would magnify rounding errors.

    Some formulas pass another similarity matrix through the steep function `centre`. If such uses
    form a cycle, as from workers to tasks and back, the errors grow in every iteration.
    """
    centres = np.zeros((3, 3), int)
    for role in roles:
        others = [position for position in range(3) if position != role.position]
        centres[role.position, others] = role.combiner.centres_y, role.combiner.centres_z
    return np.float64 if np.linalg.matrix_power(centres, 3).any() else np.float32


class State(NamedTuple):
    """Everything that a solver needs in order to take its next step."""

    stored: tuple[StoredMatrix, ...]  # the current y and z, then any older pair that x is made from
    x_mean: float  # the mean that x's combiner uses
    changes: tuple[float, ...]  # each step's largest undamped change, relative to the values
    direction: Doubles  # how the row sums moved in the last step, which reveals oscillation
    step_size: float = 1  # the fraction of each change that is made
    damped_at: int = 0  # the step in which the step size last fell


class Solver:
    """The default solver, which damps its updates if they oscillate.

    Each iteration computes the largest similarity matrix (x) from the other two (y and z), and then
    updates those two from x.
    """

    copies = 2  # This many copies of the y matrix are in memory at once.

    def __init__(self, engine: Engine, roles: Sequence[Role], p: float) -> None:
        """`roles` describes workers, tasks and answers, sorted from most to least numerous."""
        self.engine, self.roles, self.p = engine, roles, p
        self.gram = Gram(engine.index) if self._uses_gram(engine.index, roles) else None

    @classmethod
    def least_memory(cls, index: TripletIndex, roles: Sequence[Role], threads: int) -> int:
        """Estimate the fewest bytes of memory in which a step can run."""
        (_, n_y, n_z), tiling = index.sizes, index.tiling
        x_terms, y_terms, z_terms = (
            MOST_TERMS if c.squashes else 1 + bool(c.adds or c.floor) for _, c, _ in roles
        )
        x_terms, y_terms = (min(terms, n_z * (n_z - 1) // 2 + 2) for terms in (x_terms, y_terms))
        stored = (cls.copies + (z_terms > 1)) * padded(n_y) ** 2
        stored += (cls.copies + 2 + x_terms + y_terms) * padded(n_z) ** 2
        # The smallest batch has one tile for each thread, rounded up to a whole span of tiles.
        slots = np.sort(np.diff(tiling.tile_slot))[::-1][: threads - 1].sum()
        slots += np.diff(tiling.tile_slot[tiling.span_tile]).max()
        batch = int(slots) * BLOCK * ((x_terms + 2) * padded(n_y) + n_z)
        scratch = threads * LANES * sum(scratch_heights(index))
        gram = cls._uses_gram(index, roles) * (48 * (n_y * n_z) ** 2 + 64 * len(index.codes[0]))
        return np.dtype(precision(roles)).itemsize * (stored + batch + scratch) + gram

    @classmethod
    def _uses_gram(cls, index: TripletIndex, roles: Sequence[Role]) -> bool:
        products = all(role.combiner.multiplies for role in roles)
        return cls is not Directed and products and Gram.is_faster(index)

    def start(self) -> State:
        engine = self.engine
        ranks = engine.index.y_rank, np.arange(engine.n_z)
        stored = tuple(StoredMatrix.identity(engine, rank) for rank in ranks)
        return State(stored, 1 / engine.n_x, (), np.zeros(engine.n_y + engine.n_z))

    def x_of(self, state: State) -> Implicit:
        y, z = state.stored[-2:]
        terms = self._expand(X, state.x_mean, y.summary, z.summary)
        return self.engine.implicit(terms, y.stripes, z.stripes, self.roles[X].decay)

    def step(self, state: State, x: Implicit) -> State:
        updated, x_mean, change = self._update(state, x)
        if self.roles[X].combiner.squashes:  # A sigmoid uses x's mean, so that must settle too.
            change = max(change, abs(x_mean - state.x_mean) / x_mean)
        changes, moves = (*state.changes, change), list(zip(state.stored, updated, strict=True))
        direction = np.concatenate([_direction(*move) for move in moves])
        # Damp the steps only if they oscillate. Damping a slow drift would make it slower still.
        stalled = len(changes) - state.damped_at > 2 and changes[-1] > changes[-3] / 2
        step_size, damped_at = state.step_size, state.damped_at
        if stalled and direction @ state.direction < 0:
            step_size, damped_at = max(SMALLEST_STEP_SIZE, step_size * DAMPING_FACTOR), len(changes)
        stored = tuple(self._damped(*move, step_size) for move in moves)
        return State(stored, x_mean, changes, direction, step_size, damped_at)

    def residuals(self, state: State) -> list[float]:
        return list(state.changes)

    def matrices(self, state: State, x: Implicit) -> tuple[Matrix, StoredMatrix, StoredMatrix]:
        return ImplicitMatrix(self.engine.fresh(), x), state.stored[0], state.stored[1]

    def _update(self, state: State, x: Implicit) -> tuple[list[StoredMatrix], float, float]:
        """Compute the next iteration's two smaller similarity matrices from the largest, `x`.

        Returns those two matrices, the mean of `x`, and the largest relative change in the two.
        """
        engine, (y, z) = self.engine, state.stored[:2]
        y_summary, z_summary = y.summary, z.summary
        # The x matrix's mean costs an extra pass, so compute it only if a sigmoid needs it.
        squashes = any(role.combiner.squashes for role in self.roles)
        x_summary = engine.summarise(x) if squashes else Summary(1 / engine.n_x, 1)
        y_terms = self._expand(Y, y_summary.mean, x_summary, z_summary)
        z_terms = self._expand(Z, z_summary.mean, x_summary, y_summary)
        if self.gram:
            y_sums, z_sums = self.gram.sums(x.decay, *state.stored[-2:], y, z)
        else:
            y_sums, z_sums = engine.contract(x, y_terms, z_terms, y.stripes, z.stripes)
        updated, residual = [], 0.0
        for role, sums, before in (Y, y_sums, y), (Z, z_sums, z):
            scale = engine.index.inverse_degrees[role], self.roles[role].decay
            diagonal, largest, change = engine.normalise(sums, *scale, before.stripes)
            updated.append(before.updated(engine, sums, diagonal, largest))
            residual = max(residual, change / largest if largest else 0.0)
        return updated, x_summary.mean, residual

    def _expand(self, role: int, mean: float, a: Summary, b: Summary) -> Expansion:
        first, second = (other.position for i, other in enumerate(self.roles) if i != role)
        combiner, error = self.roles[role].combiner, EXPANSION_ERROR[self.engine.dtype.name]
        return expand(combiner, a, b, a_is_y=first < second, mean=mean, p=self.p, error=error)

    def _damped(self, before: StoredMatrix, after: StoredMatrix, step_size: float) -> StoredMatrix:
        """Move `step_size` of the way from `before` to `after`, overwriting `after`."""
        if step_size == 1:
            return after
        stripes = after.stripes
        stripes -= before.stripes
        stripes *= step_size
        stripes += before.stripes
        largest = (1 - step_size) * before.largest + step_size * after.largest
        return after.updated(self.engine, stripes, after.diagonal, largest)


class Simultaneous(Solver):
    """The paper's iteration: each step computes all three matrices from the previous three."""

    copies = 3

    def x_of(self, state: State) -> Implicit:
        if state.changes:
            return super().x_of(state)
        y, z = state.stored
        return self.engine.implicit(PRODUCT, y.stripes, z.stripes, decay=0.0)

    def step(self, state: State, x: Implicit) -> State:
        updated, x_mean, change = self._update(state, x)
        stored = *updated, *state.stored[:2]
        return State(stored, x_mean, (*state.changes, change), state.direction)

    def residuals(self, state: State) -> list[float]:
        """Return, for each iteration, the larger of its change and the previous iteration's.

        The largest matrix lags one iteration behind the two whose change is measured, so
        convergence takes two small changes in a row.
        """
        return [max(pair) for pair in pairwise([1.0, *state.changes])]


class Directed(Solver):
    """Solves SimRank on a directed graph, which has only one similarity matrix: that of its nodes.

    Each iteration's result (the engine's x matrix) becomes the next one's input (its y matrix).
    """

    copies = 4

    def step(self, state: State, x: Implicit) -> State:
        engine, (nodes, unit), order = self.engine, state.stored, self.engine.index.y_order
        matrix = ImplicitMatrix(engine, x).with_self_similarities()[np.ix_(order, order)]
        diagonal = matrix.diagonal().copy()
        np.fill_diagonal(matrix, 1)
        matrix = striped(matrix, engine.dtype)
        largest = float(matrix.max(where=matrix < 1, initial=0))
        change = float((matrix - nodes.stripes).max()) / largest if largest else 0.0
        stored = nodes.updated(engine, matrix, diagonal, largest), unit
        return state._replace(stored=stored, changes=(*state.changes, change))

    def matrices(self, state: State, x: Implicit) -> tuple[Matrix, StoredMatrix, StoredMatrix]:
        return state.stored[0], state.stored[0], state.stored[1]


def _direction(before: StoredMatrix, after: StoredMatrix) -> Doubles:
    """Return the relative change in row sums, a cheap stand-in for the whole matrix's change."""
    return (after.row_sums - before.row_sums) / (float(np.linalg.norm(after.row_sums - 1)) or 1)
