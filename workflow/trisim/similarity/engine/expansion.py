"""Write a combiner as a short sum of products, curve(a) * weight(b).

Sums over pairs of triplets factor into matrix products only for such terms. A product is one
term, and a weighted mean two. A squashed combiner, sigmoid(slope * u * v - offset), is interpolated
in v: the curves are that sigmoid at a few nodes v, and the weights are the interpolation weights.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from trisim.core.arrays import Codes, Doubles
from trisim.core.jit import compiled
from trisim.similarity.combiners import Combiner
from trisim.similarity.engine.loops import Curve
from trisim.similarity.engine.simd import Floats
from trisim.similarity.formulas import centre, centre_slope, sigmoid, squash_line

FEW_VALUES = 256  # matrices up to this many entries are interpolated at their own values
IDENTITY = Curve()
ONE = Curve(squashes=True, offset=-100)


class Summary(NamedTuple):
    """What an expansion must know about a similarity matrix."""

    mean: float
    largest: float  # off the diagonal; a bound will do
    values: Floats | None = None  # if there are no more than FEW_VALUES


class Expansion(NamedTuple):
    curves: Doubles  # one Curve in each row
    weights: Callable[[Floats, slice], Floats]  # some terms' weights for each entry of a matrix


def curve_table(*curves: Curve) -> Doubles:
    return np.array(curves, np.float64).reshape(-1, len(Curve._fields))


PRODUCT = Expansion(curve_table(IDENTITY), lambda values, terms: values[None][terms])


def expand(
    combiner: Combiner, a: Summary, b: Summary, *, a_is_y: bool, mean: float, p: float, error: float
) -> Expansion:
    """Expand `combiner` for a role with this `mean`, between the matrices `a` and `b`.

    The expansion is exact, or right to within `error` times that mean.
    """
    if not combiner.squashes:
        of_both, of_y, of_z = combiner.coefficients(p)
        return _bilinear(of_both, *((of_y, of_z) if a_is_y else (of_z, of_y)))

    centres_a, centres_b = (combiner.centres_y, combiner.centres_z)[:: 1 if a_is_y else -1]
    steepness = combiner.steepness
    slope, offset = squash_line(mean, steepness)
    slope *= combiner.gain
    u, v = _samples(a, centres_a, slope, steepness), _samples(b, centres_b, slope, steepness)
    table = sigmoid(slope * u[:, None] * v - offset)
    rows, nodes = _cross_pivots(table, error * mean)
    # The pivots' matrix is nearly singular. Its two factors, applied in turn, lose no accuracy.
    lower, upper = _inverse_factors(table[rows][:, nodes])

    def weights(values: Floats, terms: slice) -> Floats:
        flat = values.ravel().astype(np.float64)
        flat = centre(flat, b.mean, steepness) if centres_b else flat
        at_rows = sigmoid(slope * u[rows, None] * flat - offset)
        solved = upper[terms] @ (lower @ at_rows)
        return solved.astype(values.dtype).reshape(-1, *values.shape)

    curves = [
        Curve(centres_a, centre_slope(a.mean, steepness), a.mean, True, slope * node, offset)
        for node in v[nodes]
    ]
    return Expansion(curve_table(*curves), weights)


def _bilinear(of_both: float, of_a: float, of_b: float) -> Expansion:
    if not (of_a or of_b):
        return PRODUCT
    lines = [(of_both, of_a), (of_b, 0.0)][: 1 + bool(of_b)]  # each weight's slope and intercept
    return Expansion(
        curve_table(IDENTITY, ONE)[: len(lines)],
        lambda values, terms: np.stack([slope * values + at_0 for slope, at_0 in lines[terms]]),
    )


def _samples(side: Summary, centred: bool, slope: float, steepness: float) -> Doubles:
    """Points that stand for every value of one side: Chebyshev points, and the diagonal."""
    if side.values is not None:
        values = np.unique(side.values).astype(np.float64)
        return centre(values, side.mean, steepness) if centred else values
    ends = np.array([0, side.largest, 1], np.float64)
    low, high, diagonal = centre(ends, side.mean, steepness) if centred else ends
    count = 16 + int(2 * slope * (high - low))
    samples: Doubles = (
        low + (high - low) * np.sin(np.arange(count + 1) * (np.pi / 2 / (count - 1))) ** 2
    )
    samples[-1] = diagonal
    return samples


@compiled
def _inverse_factors(matrix: Doubles) -> tuple[Doubles, Doubles]:
    """Triangular matrices with upper @ lower @ matrix = I, by elimination in the order given."""
    size, rest = len(matrix), matrix.copy()
    lower, upper = np.zeros_like(rest), np.zeros_like(rest)
    for k in range(size):
        lower[k, k] = 1
        for i in range(k + 1, size):
            factor = rest[i, k] / rest[k, k]
            for j in range(size):
                rest[i, j] -= factor * rest[k, j]
                lower[i, j] -= factor * lower[k, j]
    for k in range(size - 1, -1, -1):
        upper[k, k] = 1 / rest[k, k]
        for i in range(k + 1, size):
            for j in range(size):
                upper[k, j] -= rest[k, i] / rest[k, k] * upper[i, j]
    return lower, upper


@compiled
def _cross_pivots(table: Doubles, tolerance: float) -> tuple[Codes, Codes]:
    """The pivots of Gaussian elimination with full pivoting, until the rest is within tolerance."""
    height, width = table.shape
    rows, columns = np.empty(width, np.intp), np.empty(width, np.intp)
    pivot_row, rest = np.zeros(width), table.copy()
    rank = row = column = 0
    while rank < min(height, width):
        largest, previous = -1.0, column
        for i in range(height):
            factor = rest[i, previous]
            for j in range(width):
                rest[i, j] -= factor * pivot_row[j]
            for j in range(width):
                if abs(rest[i, j]) > largest:
                    largest, row, column = abs(rest[i, j]), i, j
        if rank and largest <= tolerance:
            break
        rows[rank], columns[rank] = row, column
        rank += 1
        for j in range(width):
            pivot_row[j] = rest[row, j] / rest[row, column]
    return rows[:rank], columns[:rank]
