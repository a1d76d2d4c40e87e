"""Rewrites a combiner, a formula that merges two similarities a and b, as a short sum of terms.

Each term is a product f(a) * g(b), because only then can a sum over pairs of triplets be computed
by matrix products. The code calls f a *curve* and g a *weight*.

The combiner a * b needs one term, and a weighted mean needs two. A combiner of the form
sigmoid(slope * a * b - offset) is approximated by interpolation in b. Its curves are the sigmoid at
a few fixed values of b, and its weights interpolate between those values.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from trisim.core.arrays import Codes, Doubles
from trisim.core.jit import kernel
from trisim.similarity.combiners import Combiner
from trisim.similarity.engine.simd import Floats
from trisim.similarity.formulas import centre, centre_slope, sigmoid, squash_line

FEW_VALUES = 256  # A matrix of up to this many entries is interpolated at its own values.


class Curve(NamedTuple):
    """A function that is applied to each entry of a similarity matrix.

    If `centres` is set, it first applies `formulas.centre`. If `squashes` is set, it then applies
    sigmoid(slope * value - offset).
    """

    centres: float = False
    centre_slope: float = 0
    mean: float = 0
    squashes: float = False
    slope: float = 0
    offset: float = 0
    at_one: float = 1  # the curve's value on the diagonal


class Summary(NamedTuple):
    """The statistics of a similarity matrix that are needed to approximate a formula on it."""

    mean: float
    largest: float  # the largest value off the diagonal, or an upper bound on it
    values: Floats | None = None  # the matrix itself, if it has at most FEW_VALUES entries


class Expansion(NamedTuple):
    curves: Doubles  # one Curve in each row
    weights: Callable[[Floats, slice], Floats]  # maps a matrix to the chosen terms' weights


IDENTITY, ONE = Curve(), Curve(squashes=True, offset=-100)
PRODUCT = Expansion(np.array([IDENTITY], np.float64), lambda values, terms: values[None][terms])


def expand(
    combiner: Combiner, a: Summary, b: Summary, *, a_is_y: bool, mean: float, p: float, error: float
) -> Expansion:
    """Rewrite the formula `combiner` as a sum of products f(a) * g(b).

    `a` and `b` summarise the two similarity matrices that the formula reads, and `mean` is the mean
    of the matrix that it produces. The sum differs from the formula by at most `error * mean`.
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
    most = min(table.shape)
    left, right = np.empty((most, len(u))), np.empty((most, len(v)))
    pivots = np.empty((2, most), np.intp)
    rank = _cross_approximation(table.copy(), error * mean, left, right, pivots)
    rows, nodes = pivots[:, :rank]
    # The pivots' matrix is nearly singular. Its two factors, applied in turn, lose no accuracy.
    lower, upper = np.linalg.inv([left[:rank, rows].T, right[:rank, nodes]])

    def weights(values: Floats, terms: slice) -> Floats:
        flat = values.ravel().astype(np.float64)
        flat = centre(flat, b.mean, steepness) if centres_b else flat
        at_rows = sigmoid(slope * u[rows, None] * flat - offset)
        solved: Doubles = upper[terms] @ (lower @ at_rows)
        return solved.astype(values.dtype).reshape(-1, *values.shape)

    centring = centres_a, centre_slope(a.mean, steepness), a.mean
    curves = [Curve(*centring, True, slope * v[node], offset, table[-1, node]) for node in nodes]
    return Expansion(np.array(curves, np.float64), weights)


def _bilinear(of_both: float, of_a: float, of_b: float) -> Expansion:
    if not (of_a or of_b):
        return PRODUCT
    lines = [(of_both, of_a), (of_b, 0.0)][: 1 + bool(of_b)]  # each weight's slope and intercept
    return Expansion(
        np.array([IDENTITY, ONE], np.float64)[: len(lines)],
        lambda values, terms: np.stack([slope * values + at_0 for slope, at_0 in lines[terms]]),
    )


def _samples(side: Summary, centred: bool, slope: float, steepness: float) -> Doubles:
    """Return values that cover the range of the similarity matrix that `side` summarises.

    A small matrix gives all its distinct values. A larger one gives Chebyshev points over its
    off-diagonal range, followed by the diagonal's value.
    """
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


@kernel
def _cross_approximation(
    rest: Doubles, tolerance: float, left: Doubles, right: Doubles, pivots: Codes
) -> int:
    """Factor a table as left.T @ right by elimination with full pivoting. Returns the rank."""
    for rank in range(len(left)):
        largest, row, column = -1.0, 0, 0
        for i in range(len(rest)):
            for j in range(rest.shape[1]):
                if abs(rest[i, j]) > largest:
                    largest, row, column = abs(rest[i, j]), i, j
        if rank and largest <= tolerance:
            return rank
        pivots[0, rank], pivots[1, rank] = row, column
        for j in range(rest.shape[1]):
            right[rank, j] = rest[row, j]
        for i in range(len(rest)):
            left[rank, i] = factor = rest[i, column] / right[rank, column]
            for j in range(rest.shape[1]):
                rest[i, j] -= factor * right[rank, j]
    return len(left)
