"""Parts of the product of two sparse matrices, which would be too large to hold whole."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import lapack
from scipy.sparse import csr_array, eye_array

from trisim.core.arrays import UNKNOWN, Codes, Doubles, Flags, Singles
from trisim.core.jit import compiled, compiled_fastmath

_Rows = tuple[NDArray[np.int32], NDArray[np.int32], Singles]  # starts, columns and values


def strongest(
    left: csr_array,
    right: csr_array,
    count: int,
    excluded: csr_array,
    allowed: Flags | None = None,
) -> tuple[Codes, Singles]:
    """The columns and values of the largest positive entries in each row of `left @ right`.

    They are in no order, and a row with fewer than `count` ends in UNKNOWN.
    """
    allowed = np.ones(right.shape[1], bool) if allowed is None else allowed
    return _strongest(_rows(left), _rows(right), count, _rows(excluded), allowed)


def links(left: csr_array, right: csr_array, count: int) -> csr_array:
    """Keep the `count` largest positive off-diagonal entries in each row of `left @ right`."""
    size = left.shape[0]
    return as_matrix(*strongest(left, right, min(count, size), identity(size)), size)


def entries(left: csr_array, right: csr_array, columns: Codes, power: int = 1) -> Singles:
    """`np.take_along_axis(left @ right.power(power), columns, 1)`, with 0 for UNKNOWN."""
    return _entries(_rows(left), _rows(right), right.shape[1], columns, power)


def terms(left: csr_array, right: csr_array, columns: Codes) -> Singles:
    """Return the terms that `entries(left, right, columns)` adds up, without adding them.

    The result has a row for each stored value `left[i, k]`: that value times `right[k,
    columns[i]]`.
    """
    apart = as_matrix(left.indices[:, None], left.data[:, None], left.shape[1])
    return entries(apart, right, np.repeat(columns, np.diff(left.indptr), axis=0))


def first_unused(order: Codes, count: int, used: csr_array) -> Codes:
    """For each row of `used`, the first `count` columns in `order` that it does not hold."""
    order = order[: count + np.diff(used.indptr).max()]
    merits = as_matrix(order[None], np.arange(len(order), 0, -1), used.shape[1])
    return strongest(csr_array(np.ones((used.shape[0], 1))), merits, count, used)[0]


def inverse_gram(matrix: csr_array, weights: Doubles, penalty: float, per_count: float) -> Singles:
    """Invert G + penalty * I + per_count * diag(G), where G is the weighted Gram matrix X'WX."""
    left, every = scaled(matrix, weights).T.tocsr(), np.arange(matrix.shape[1])
    parts = (left[block] for block in blocks(len(every), 256))
    gram = np.vstack([entries(it, matrix, np.tile(every, (it.shape[0], 1))) for it in parts])
    gram[np.diag_indices_from(gram)] += penalty + per_count * gram.diagonal()
    upper = lapack.spotri(lapack.spotrf(gram.T, overwrite_a=True)[0], overwrite_c=True)[0]
    inverse: Singles = np.add(upper, upper.T, order="C")
    np.fill_diagonal(inverse, upper.diagonal())
    return inverse


def blocks(size: int, step: int) -> Iterator[slice]:
    return (slice(start, start + step) for start in range(0, size, step))


def identity(size: int) -> csr_array:
    return csr_array(eye_array(size, dtype=np.float32, format="csr"))


def as_matrix(columns: NDArray[np.integer], values: ArrayLike, width: int) -> csr_array:
    """Build a sparse matrix whose row i has `values[i]` at `columns[i]`, skipping any UNKNOWN."""
    real = columns != UNKNOWN
    starts = np.append(0, np.cumsum(real.sum(axis=1))).astype(np.int32)
    kept = np.broadcast_to(np.asarray(values, np.float32), real.shape)[real]
    return csr_array((kept, columns[real].astype(np.int32), starts), (len(columns), width))


def with_values(matrix: csr_array, values: ArrayLike) -> csr_array:
    return csr_array((np.asarray(values, np.float32), matrix.indices, matrix.indptr), matrix.shape)


def without_zeros(matrix: csr_array, values: ArrayLike) -> csr_array:
    result = with_values(matrix, values).copy()
    result.eliminate_zeros()
    return result


def scaled(
    matrix: csr_array, rows: ArrayLike | None = None, columns: ArrayLike | None = None
) -> csr_array:
    """`matrix` with each row and each column multiplied by its own factor."""
    values = matrix.data
    if rows is not None:
        values = values * np.repeat(np.asarray(rows, np.float32), np.diff(matrix.indptr))
    if columns is not None:
        values = values * np.asarray(columns, np.float32)[matrix.indices]
    return with_values(matrix, values)


def _rows(matrix: csr_array) -> _Rows:
    starts, columns = (np.asarray(part, np.int32) for part in (matrix.indptr, matrix.indices))
    return starts, columns, np.asarray(matrix.data, np.float32)


# The loops index with unsigned numbers, which spares Numba a check for negative ones.
@compiled_fastmath
def _strongest(
    left: _Rows, right: _Rows, count: int, excluded: _Rows, allowed: Flags
) -> tuple[Codes, Singles]:
    (starts, inner, factors), (firsts, columns, values), width = left, right, len(allowed)
    best = np.full((len(starts) - 1, count), UNKNOWN)
    best_sums = np.zeros(best.shape, np.float32)
    sums, found = np.zeros(width, np.float32), np.empty(width, np.float32)
    is_new, touched = np.ones(width, np.uint8), np.empty(width + 1, np.uint32)
    bits = found.view(np.int32)  # positive floats are in the same order as their bits
    for row in range(len(best)):
        size = 0
        for entry in range(starts[row], starts[row + 1]):
            factor, middle = factors[entry], inner[entry]
            if factor == 0:
                continue
            for other in range(np.uint64(firsts[middle]), np.uint64(firsts[middle + 1])):
                column = np.uint32(columns[other])
                touched[np.uint64(size)] = column
                size += is_new[column]
                is_new[column] = 0
                sums[column] += factor * values[other]
        for entry in range(excluded[0][row], excluded[0][row + 1]):
            sums[excluded[1][entry]] = 0
        for place in range(size):
            column = touched[place]
            found[place] = sums[column] * allowed[column]
            sums[column], is_new[column] = 0, 1

        # Bisect for the cut. Counting is vectorised, which makes this faster than a heap.
        low, high = 0, 0x7F800000
        while high - low > 1:
            cut, above = np.int32((low + high) // 2), 0
            for place in range(size):
                above += int(bits[place] >= cut)
            if above == count:
                low, high = 0, int(cut)
                break
            low, high = (int(cut), high) if above > count else (low, int(cut))
        taken = 0
        for least, most in (high, 0x7F800000), (max(low, 1), low):  # the second takes the ties
            for place in range(size):
                if least <= bits[place] <= most and taken < count:
                    best[row, taken], best_sums[row, taken] = touched[place], found[place]
                    taken += 1
    return best, best_sums


@compiled
def _entries(left: _Rows, right: _Rows, width: int, wanted: Codes, power: int) -> Singles:
    (starts, inner, factors), (firsts, columns, values) = left, right
    found, sums = np.empty(wanted.shape, np.float32), np.zeros(width + 1, np.float32)
    for row in range(len(wanted)):
        for column in wanted[row]:
            sums[column] = 0
        for entry in range(starts[row], starts[row + 1]):
            factor, middle = factors[entry], inner[entry]
            if factor == 0:
                continue
            for other in range(np.uint64(firsts[middle]), np.uint64(firsts[middle + 1])):
                value = values[other] if power == 1 else values[other] ** power
                sums[np.uint32(columns[other])] += factor * value
        for place, column in enumerate(wanted[row]):
            found[row, place] = sums[column]
    return found
