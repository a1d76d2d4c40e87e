"""Names for the common array types, and a few operations on arrays of integer codes."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Codes = NDArray[np.intp]  # positions in an index of ids
Doubles = NDArray[np.float64]
Singles = NDArray[np.float32]
Flags = NDArray[np.bool_]

UNKNOWN = -1  # the code of an id that is empty or not in the index


def totals(rows: Codes, columns: Codes, weights: Doubles, shape: tuple[int, int]) -> Doubles:
    """Add each weight to the cell of a matrix that its row and column name."""
    flat = np.bincount(rows * shape[1] + columns, weights, shape[0] * shape[1])
    return flat.reshape(shape).astype(np.float64, copy=False)


def hash_rows(rows: NDArray[Any], columns: Sequence[NDArray[Any]], size: int) -> NDArray[np.uint64]:
    """A 64-bit hash of each of `size` sparse rows, by which identical rows can be found.

    Entry i is in row `rows[i]`, and has a code in each of `columns`. Their order does not matter.
    """
    rng, hashes = np.random.default_rng(0), np.zeros(size, np.uint64)
    keys = [
        rng.integers(2**64, size=c.max(initial=0) + 1, dtype=np.uint64).take(c) for c in columns
    ]
    np.add.at(hashes, rows, reduce(np.multiply, keys))
    return hashes


def sort_rows(
    columns: Sequence[NDArray[Any]], dtype: DTypeLike, *, distinct: bool = False
) -> list[NDArray[Any]]:
    """Sort rows of codes by the first column, then the second, and so on. Return the columns."""
    widths = [int(column.max(initial=0)).bit_length() for column in columns]
    if sum(widths) > 64:
        rows = np.array(columns, dtype)
        return list(np.unique(rows, axis=1) if distinct else rows[:, np.lexsort(rows[::-1])])
    # Packed into one integer each, the rows sort many times faster.
    keys: NDArray[Any] = columns[0].astype(np.uint32 if sum(widths) <= 32 else np.uint64)
    for column, width in zip(columns[1:], widths[1:], strict=True):
        keys <<= width
        np.bitwise_or(keys, column, out=keys, dtype=keys.dtype, casting="unsafe")
    keys.sort()
    if distinct and (repeats := keys[1:] == keys[:-1]).any():
        keys = keys[np.append(True, ~repeats)]
    unpacked = []
    for width in widths[:0:-1]:
        unpacked.append(keys & (2**width - 1))
        keys >>= width
    same_size = keys.itemsize == np.dtype(dtype).itemsize
    return [c.view(dtype) if same_size else c.astype(dtype) for c in (keys, *unpacked[::-1])]
