"""The loops that end a step: from sums to similarities, and their totals."""

import numpy as np
from numpy.typing import NDArray

from trisim.core.arrays import Doubles, Singles
from trisim.core.jit import compiled
from trisim.similarity.engine.simd import LANES, Floats, prefetch, transpose, vectors, zero


@compiled
def tile_totals(tile: Floats, twin_counts: Singles) -> tuple[float, float]:
    """What an upper-triangle tile adds to the off-diagonal sum, and its largest such value."""
    sums, largest = np.zeros(LANES), np.zeros(LANES, tile.dtype)
    for other in range(len(tile)):
        count = np.float64(twin_counts[other])
        for lane in range(min(other, tile.shape[1])):
            sums[lane] += count * tile[other, lane]
            largest[lane] = max(largest[lane], tile[other, lane])
    total = top = 0.0
    for lane in range(min(LANES, len(tile))):
        count, own = np.float64(twin_counts[lane]), tile[lane, lane]
        total += count * (2 * sums[lane] + (count - 1) * own)
        top = max(top, largest[lane], own if count > 1 else 0)
    return total, top


@compiled
def add_rows(rows: Floats, targets: NDArray[np.int32], matrix: Doubles) -> None:
    for row in range(len(targets)):
        for column in range(rows.shape[1] if targets[row] >= 0 else 0):
            matrix[targets[row], column] += rows[row, column]


@compiled
def finish(
    half: Floats, share: Floats, decay: float, before: Floats, own: Floats, here: int
) -> tuple[float, float]:
    """Turn sums over half the pairs into similarities, in one stripe's lower part and its mirror.

    Returns the largest off-diagonal value and the largest change.
    """
    block, height = np.empty((LANES, LANES), half.dtype), half.shape[1]
    matrix, old, square = vectors(half, 0), vectors(before, 0), vectors(block, 0)
    shares = vectors(share, 0)[here]
    largest = change = zero(matrix)
    for stripe in range(here, len(half)):
        lower, upper = here * height + stripe * LANES, stripe * height + here * LANES
        transpose(matrix, upper, 1, square, 0, 1)
        for lane in range(min(LANES, len(own) - stripe * LANES)):
            prefetch(matrix, upper + height + lane)
            row = stripe * LANES + lane
            square[lane] = max(
                (square[lane] + matrix[lower + lane]) * (shares * share[row]) * decay, 0
            )
            if stripe == here:
                own[row], block[lane, lane] = block[lane, lane], 0
            largest = max(largest, square[lane])
            if stripe == here:
                block[lane, lane] = 1
            value, previous = square[lane], old[lower + lane]
            change = max(change, max(value - previous, previous - value))
            matrix[lower + lane] = value
        transpose(square, 0, 1, matrix, upper, 1)
    square[0], square[1] = largest, change
    top = moved = 0.0
    for lane in range(LANES):
        top, moved = max(top, block[0, lane]), max(moved, block[1, lane])
    return top, moved


@compiled
def column_sums(stripe: Floats, sums: Doubles) -> None:
    for row in range(len(stripe)):
        for lane in range(stripe.shape[1]):
            sums[lane] += stripe[row, lane]
