"""The two schedules: the paper's simultaneous steps, and the search for a fixed point."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from trisim.similarity.combiners import Combiner, Doubles
from trisim.similarity.engine import Engine, Streamed
from trisim.similarity.expansion import Expansion, Summary, expand
from trisim.similarity.simd import Floats, padded

X, Y, Z = range(3)
STRIDE_FACTOR, SHORTEST_STRIDE = 0.7, 0.1
EXPANSION_ERROR = {"float32": 2e-7, "float64": 2e-8}


class Role(NamedTuple):
    position: int  # among worker, task and answer; a combiner's y is the earlier role
    combiner: Combiner
    decay: float


def precision(roles: Sequence[Role]) -> type[np.floating[Any]]:
    """float32, unless roles centre one another in a ring.

    `centre` is steep, and such a ring magnifies rounding many times over in every step.
    """
    centres = np.zeros((3, 3), int)
    for role in roles:
        others = [position for position in range(3) if position != role.position]
        centres[role.position, others] = role.combiner.centres_y, role.combiner.centres_z
    return np.float64 if np.linalg.matrix_power(centres, 3).any() else np.float32


class Stored(NamedTuple):
    """The y or z matrix."""

    matrix: Floats  # rows padded to whole vectors
    own: Floats  # the self-similarities that the diagonal's 1 replaces
    largest: float  # off the diagonal
    row_sums: Doubles

    @classmethod
    def of(cls, matrix: Floats, own: Floats, largest: float) -> "Stored":
        return cls(matrix, own, largest, matrix.sum(axis=1).astype(np.float64))

    @classmethod
    def identity(cls, engine: Engine, size: int) -> "Stored":
        matrix = engine.zeros(size, padded(size))
        np.fill_diagonal(matrix, 1)
        return cls(matrix, np.ones(size, np.float32), 0.0, np.ones(size))

    @property
    def summary(self) -> Summary:
        size = len(self.matrix)
        return Summary(self.row_sums.sum() / size**2, self.largest, self.matrix[:, :size])


class Step(NamedTuple):
    x: Streamed
    y: Stored
    z: Stored
    residual: float  # the largest undamped change, relative to the largest similarity


@dataclass(frozen=True)
class Equations:
    """The three update rules on one data set, with the roles in the order x, y, z."""

    engine: Engine
    roles: tuple[Role, ...]
    p: float

    def x_from(self, y: Stored, z: Stored, x_mean: float) -> Streamed:
        terms = self._expand(X, x_mean, y.summary, z.summary)
        return self.engine.stream(terms, y.matrix, z.matrix, self.roles[X].decay)

    def summarise(self, x: Streamed) -> Summary:
        """The x matrix's mean takes a pass of its own, which only the sigmoids need."""
        if any(role.combiner.squashes for role in self.roles):
            return Summary(*self.engine.survey(x))
        return Summary(1 / self.engine.n_x, 1)

    def update(
        self, x: Streamed, x_summary: Summary, y: Stored, z: Stored
    ) -> tuple[Stored, Stored, float]:
        """The next y and z matrices, and the residual."""
        y_summary, z_summary, layout = y.summary, z.summary, self.engine.layout
        y_terms = self._expand(Y, y_summary.mean, x_summary, z_summary)
        z_terms = self._expand(Z, z_summary.mean, x_summary, y_summary)
        sums = self.engine.fold(x, y_terms, z_terms, y.matrix, z.matrix)
        updated, residual = [], 0.0
        for matrix, before, share, role in zip(
            sums, (y, z), (layout.y_share, layout.z_share), self.roles[Y:], strict=True
        ):
            own, largest, change = self.engine.finish(matrix, share, role.decay, before.matrix)
            updated.append(Stored.of(matrix[: len(share)], own, largest))
            residual = max(residual, change / largest if largest else 0.0)
        return updated[0], updated[1], residual

    def _expand(self, role: int, mean: float, a: Summary, b: Summary) -> Expansion:
        first, second = (other.position for i, other in enumerate(self.roles) if i != role)
        error = EXPANSION_ERROR[self.engine.dtype.name]
        combiner = self.roles[role].combiner
        return expand(combiner, a, b, a_is_y=first < second, mean=mean, p=self.p, error=error)


def simultaneous_steps(equations: Equations) -> Iterator[Step]:
    """The paper's iteration: each step computes all three matrices from the previous three."""
    engine = equations.engine
    x, y, z = (
        engine.identity(),
        Stored.identity(engine, engine.n_y),
        Stored.identity(engine, engine.n_z),
    )
    x_summary, residual = Summary(1 / engine.n_x, 0), math.inf
    while True:
        next_y, next_z, change = equations.update(x, x_summary, y, z)
        x, y, z = equations.x_from(y, z, x_summary.mean), next_y, next_z
        # The x matrix lags a step behind, so the others must stand still for two.
        yield Step(x, y, z, max(residual, change))
        x_summary, residual = equations.summarise(x), change


@dataclass
class Stride:
    """The part of each step that is taken. It shrinks when the steps swing without settling.

    A slow drift in one direction is left alone: damping would only make it slower.
    """

    length: float = 1.0
    residuals: list[float] = field(default_factory=list)
    direction: Doubles | None = None

    def adapt(self, residual: float, direction: Doubles) -> None:
        self.residuals.append(residual)
        stalled = len(self.residuals) > 2 and residual > self.residuals[-3] / 2
        if stalled and self.direction is not None and direction @ self.direction < 0:
            self.length = max(SHORTEST_STRIDE, self.length * STRIDE_FACTOR)
            self.residuals.clear()
        self.direction = direction


def settling_steps(equations: Equations) -> Iterator[Step]:
    """Make x from y and z, then y and z from that x, damping these two as far as they need."""
    engine = equations.engine
    y, z = Stored.identity(engine, engine.n_y), Stored.identity(engine, engine.n_z)
    x_mean, stride = 1 / engine.n_x, Stride()
    x = equations.x_from(y, z, x_mean)
    while True:
        x_summary = equations.summarise(x)
        next_y, next_z, residual = equations.update(x, x_summary, y, z)
        if equations.roles[X].combiner.squashes:  # then x depends on its own mean
            residual = max(residual, abs(x_summary.mean - x_mean) / x_summary.mean)
        stride.adapt(residual, np.concatenate([_direction(y, next_y), _direction(z, next_z)]))
        y, z = _towards(y, next_y, stride.length), _towards(z, next_z, stride.length)
        x_mean = x_summary.mean
        x = equations.x_from(y, z, x_mean)
        yield Step(x, y, z, residual)


def _direction(before: Stored, after: Stored) -> Doubles:
    """The relative change in row sums, which stands for the whole change at no cost in memory."""
    return (after.row_sums - before.row_sums) / (float(np.linalg.norm(after.row_sums - 1)) or 1)


def _towards(before: Stored, after: Stored, stride: float) -> Stored:
    """Go part of the way from one matrix to the other, in the memory of `after`."""
    if stride == 1:
        return after
    matrix = after.matrix
    matrix -= before.matrix
    matrix *= stride
    matrix += before.matrix
    return Stored.of(matrix, after.own, (1 - stride) * before.largest + stride * after.largest)
