"""Sparse matrices of zeros and ones, in the forms that the compiled kernels read.

They have no array of values, and their indices are unsigned, which spares Numba a check.
"""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trisim.core.arrays import Codes, Doubles, hash_rows, sort_rows

Indices = NDArray[np.uint32]
Integers = NDArray[np.integer[Any]]

SHARING_ROUNDS = 4  # Each round doubles the number of entries that a precomputed sum can replace.
LEAST_USES = 24  # A sum that is used less often costs more in cache misses than it saves.
LEAST_SAVING = 0.25  # Sums are shared only if that removes this fraction of the entries.


class Csr(NamedTuple):
    """Compressed sparse rows: row i has ones in the columns indices[indptr[i] : indptr[i + 1]]."""

    indptr: Indices
    indices: Indices

    @classmethod
    def of_sorted(cls, rows: Integers, columns: Integers, height: int) -> Self:
        indptr = rows.searchsorted(np.arange(height + 1, dtype=rows.dtype))
        return cls(indptr.astype(np.uint32), columns.astype(np.uint32, copy=False))

    @classmethod
    def of(cls, rows: Integers, columns: Integers, height: int) -> Self:
        rows, columns = sorted_rows(rows, columns)
        return cls.of_sorted(rows, columns, height)

    @property
    def lengths(self) -> Codes:
        return np.diff(self.indptr).astype(np.intp)

    def per_entry(self, row_values: Integers) -> Indices:
        """Repeat each row's value for each of the row's entries."""
        return row_values.astype(np.uint32).repeat(self.lengths)

    def take(self, rows: Integers) -> Self:
        lengths = self.lengths[rows]
        indptr = np.append(0, lengths.cumsum()).astype(np.uint32)
        positions = (self.indptr[rows] - indptr[:-1]).repeat(lengths)  # Any overflow cancels out.
        positions += np.arange(indptr[-1], dtype=np.uint32)
        return type(self)(indptr, self.indices.take(positions))


class Dcsr(NamedTuple):
    """A series of doubly compressed sparse matrices: each lists only its rows that have entries."""

    first: Indices  # Matrix m has the listed rows from first[m] to first[m + 1].
    rows: Indices  # the number of each listed row
    indptr: Indices
    indices: Indices

    @classmethod
    def of_rows(cls, matrix: Integers, rows: Integers, entries: Csr, count: int) -> Self:
        """Build `count` matrices. Row i of `entries` becomes row rows[i] of matrix matrix[i].

        Each matrix lists its longest rows first, which helps branch prediction.
        """
        shortfall = entries.lengths.max(initial=0) - entries.lengths
        matrix, _, order = sorted_rows(matrix, shortfall, np.arange(len(rows)))
        return cls(*Csr.of_sorted(matrix, rows[order], count), *entries.take(order))

    @classmethod
    def of(cls, matrix: Integers, rows: Integers, columns: Integers, count: int) -> Self:
        matrix, rows, columns = sorted_rows(matrix, rows, columns)
        indptr = run_starts(matrix, rows)
        return cls.of_rows(matrix[indptr[:-1]], rows[indptr[:-1]], Csr(indptr, columns), count)

    def transposed(self) -> Self:
        count, rows = len(self.first) - 1, Csr(self.indptr, self.indices).per_entry(self.rows)
        matrix = np.arange(count, dtype=np.uint32).repeat(np.diff(self.indptr[self.first]))
        return self.of(matrix, self.indices, rows, count)


def share_sums(matrix: Csr, y: Indices, width: int, uses: Doubles) -> tuple[Csr, Indices]:
    """Shorten a sparse matrix's rows by merging pairs of adjacent entries that many rows share.

    Each such pair becomes one entry in a new column, so its sum need be computed only once (the
    method of four Russians). The new columns are numbered from `width`. `y` holds the key by which
    each row's entries are sorted, and `uses` says how often each row will be read.

    Returns the shortened matrix and, for each new column, the two columns that it adds up.
    """
    plain = shorter, addends = matrix, np.empty((0, 2), np.uint32)
    gap = np.zeros(len(y) + 1, np.uint8)  # the bits in which y differs from the one before
    gap[1:-1] = np.minimum(y[:-1] ^ y[1:], 255)
    gap[matrix.indptr] = 0
    gap = gap[:-1]
    if np.count_nonzero(gap < 2**SHARING_ROUNDS) - len(uses) < LEAST_SAVING * len(y):
        return plain
    for bit in range(SHARING_ROUNDS):
        # Pair only entries from opposite halves of an aligned range of y, so that no pairs overlap.
        (indptr, indices), right = shorter, np.flatnonzero(gap >> bit == 1)
        size = width + len(addends)
        keys = indices.take(right - 1).astype(np.int64) * size + indices.take(right)
        pair, keys = pd.factorize(keys, size_hint=8 * size)
        frequent = np.bincount(pair, uses.repeat(np.diff(right.searchsorted(indptr)))) >= LEAST_USES
        if not frequent.any():
            break
        chosen = np.flatnonzero(frequent)[keys[frequent].argsort()]
        column = np.zeros(len(keys), np.uint32)
        column[chosen] = size + np.arange(len(chosen))
        addends = np.vstack([addends, np.column_stack(np.divmod(keys[chosen], size))])
        joined = frequent.take(pair)
        right, indices, kept = right.compress(joined), indices.copy(), np.ones(len(indices), bool)
        indices[right - 1], kept[right] = column.take(pair.compress(joined)), False
        positions = np.flatnonzero(kept)
        gap = gap.take(positions)
        shorter = Csr(indptr - right.searchsorted(indptr).astype("u4"), indices.take(positions))
    return (shorter, addends.astype("u4")) if len(gap) <= (1 - LEAST_SAVING) * len(y) else plain


def merge_twins(
    objects: Indices, a: Indices, b: Indices, size: int
) -> tuple[Codes, tuple[Indices, Indices, Indices]]:
    """Merge *twins*, the objects that have identical triplets, found by a 64-bit hash.

    Twins get the same class number. Returns each object's class number, and the triplets of the
    first object of each class, in their original order and with class numbers in place of objects.
    """
    twin_class = pd.factorize(hash_rows(objects, [a, b], size))[0]
    is_first = np.diff(np.maximum.accumulate(twin_class), prepend=-1) > 0
    if is_first.all():
        return twin_class, (objects, a, b)
    rows = np.flatnonzero(is_first.take(objects))
    classes = twin_class.astype(np.uint32).take(objects.take(rows))
    return twin_class, (classes, a.take(rows), b.take(rows))


def sorted_rows(*columns: Integers) -> list[Indices]:
    """Return the distinct rows of the table that `columns` form, sorted."""
    return sort_rows(columns, np.uint32, distinct=True)


def run_starts(first: Integers, second: Integers) -> Indices:
    """Return the position at which each run of equal rows starts, and then the number of rows."""
    edges = np.ones(len(first) + 1, bool)
    edges[1:-1] = (first[1:] != first[:-1]) | (second[1:] != second[:-1])
    return np.flatnonzero(edges).astype(np.uint32)


def max_by_key(keys: Integers, values: Integers, size: int) -> Codes:
    found = np.zeros(size, values.dtype)
    np.maximum.at(found, keys, values)
    return found.astype(np.intp)
