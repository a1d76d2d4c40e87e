"""The compiled loops of one iteration of the similarity equations.

The three similarity matrices are called x, y and z, from the largest to the smallest. Four loops
run in turn:

1. `gather` adds up rows of the y matrix, and stores these partial sums in *blocks*.
2. `expand_tile` turns the blocks into one *tile*, which is LANES columns of the x matrix.
3. `contract_tile` turns that tile into new blocks.
4. `scatter` adds the new blocks to the next y matrix.

index.py defines the other terms. There is one block for each stripe and slot, with a vector for
each y object of the stripe. docs/methods/similarity.md derives the loops. Memory access limits
their speed, so each loop prefetches what it will need next.
"""

from typing import NamedTuple

import numpy as np

from trisim.core.arrays import Codes, Doubles
from trisim.core.jit import inner, kernel
from trisim.similarity.engine.expansion import Curve
from trisim.similarity.engine.index import BAND, Columns
from trisim.similarity.engine.simd import LANES, Floats, prefetch, sigmoid, transpose, vectors, zero
from trisim.similarity.engine.sparse import Dcsr, Indices

BLOCK = LANES + 1  # A block's spare vector keeps the blocks of a tile in different cache sets.
AHEAD = 24  # The loops prefetch data this many entries before they use it.
FEW_ENTRIES = 16  # An x object with fewer triplets than this is summed by itself.
CACHED_HEIGHT = 2**12  # A stripe of up to this height stays in the level 2 cache.


@inner
def _curve(curves: Doubles, term: int) -> Curve:
    row = curves[term]
    return Curve(row[0], row[1], row[2], row[3], row[4], row[5], row[6])


@inner
def _curved(value: Floats, curve: Curve) -> Floats:
    if curve.centres:
        value = sigmoid((value - curve.mean) * curve.centre_slope) - 0.5
    if curve.squashes:
        value = sigmoid(value * curve.slope - curve.offset)
    return value


@kernel
def apply_curve(values: Floats, curves: Doubles, term: int, curved: Floats) -> None:
    source, target, curve = vectors(values), vectors(curved), _curve(curves, term)
    for row in range(len(values)):
        target[row] = _curved(source[row], curve)


@inner
def _sum(source: Floats, indices: Indices, low: int, high: int) -> Floats:
    total: Floats = zero(source)
    for entry in range(low, high):
        total += source[indices[entry]]
    return total


@inner
def _compute_shared(sums: Floats, first: int, addends: Indices) -> None:
    """Set sums[first + i] to the sum of the two entries of `sums` that addends[i] points to.

    Many rows of a sparse matrix need the same two entries added, so this is done once for them all.
    """
    for shared in range(len(addends)):
        sums[first + shared] = sums[addends[shared, 0]] + sums[addends[shared, 1]]


@inner
def _distribute_shared(sums: Floats, first: int, addends: Indices) -> None:
    """Add sums[first + i] to the two entries of `sums` that addends[i] points to, for each i.

    As a linear map, this is the transpose of `_compute_shared`.
    """
    for shared in range(len(addends) - 1, -1, -1):
        value = sums[first + shared]
        sums[addends[shared, 0]] += value
        sums[addends[shared, 1]] += value


@kernel
def gather(
    groups: Dcsr,
    addends: Indices,
    spans: tuple[Codes, Codes],
    stripes: Codes,
    matrices: Floats,
    curves: Doubles,
    blocks: Floats,
    scratch: tuple[Floats, ...],
) -> None:
    """For each group of triplets, add up its y objects' similarity rows into `blocks`.

    A group is the triplets that have the same x and z objects. The sums are made once for each
    function in `curves`, which is applied to the similarities first. Only the columns in `stripes`
    are summed; a stripe is LANES columns.

    `spans` holds two arrays: each span's first slot, and how many stripes it needs (index.py
    defines spans and slots). `scratch` holds two working arrays: one for a stripe and its
    precomputed sums, and one for a span's sums.
    """
    (first, rows, indptr, indices), (span_slot, needed) = groups, spans
    height, in_use, sums = matrices.shape[2], needed[0] * LANES, vectors(scratch[1])
    reads_most = indptr[first[len(needed)]] - indptr[first[0]] > in_use
    cached = len(addends) > 0 or (reads_most and in_use <= CACHED_HEIGHT)
    for term in range(len(curves)):
        curve = _curve(curves, term)
        for stripe in stripes:
            source = vectors(matrices[term % len(matrices), stripe])
            curved = curve.centres != 0 or curve.squashes != 0
            for row in range(in_use * reads_most):
                prefetch(source, row)
            if len(addends):
                table = vectors(scratch[0])
                for row in range(height):
                    table[row] = _curved(source[row], curve)
                _compute_shared(table, height, addends)
                source, curved = table, False
            for span in range(len(needed)):
                if stripe >= needed[span]:
                    break
                target = vectors(blocks[term, stripe, span_slot[span]])
                for row in range(first[span], first[span + 1]):
                    prefetch(target, row - first[span])
                    if cached and not curved:
                        total = _sum(source, indices, indptr[row], indptr[row + 1])
                    else:
                        total = zero(source)
                        for entry in range(indptr[row], indptr[row + 1]):
                            if entry + AHEAD < len(indices):
                                prefetch(source, indices[np.uint32(entry + AHEAD)])
                            value = source[indices[entry]]
                            total += _curved(value, curve) if curved else value
                    sums[rows[row]] = total
                for slot in range(span_slot[span + 1] - span_slot[span]):
                    transpose(sums, slot * LANES, target, slot * BLOCK)


@kernel
def scatter(
    transposed_groups: Dcsr,
    addends: Indices,
    spans: tuple[Codes, Codes],
    stripes: Codes,
    blocks: Floats,
    matrix: Floats,
    scratch: tuple[Floats, ...],
) -> None:
    """Add each group's sums in `blocks` to the rows of `matrix` for the group's y objects.

    A group is the triplets that have the same x and z objects. As a linear map, this is the
    transpose of `gather`.
    """
    (first, rows, indptr, indices), (span_slot, needed) = transposed_groups, spans
    table, sums, height = vectors(scratch[0]), vectors(scratch[1]), matrix.shape[1]
    for stripe in stripes:
        target = vectors(matrix[stripe])
        for span in range(len(needed)):
            if stripe >= needed[span]:
                break
            source = vectors(blocks[stripe, span_slot[span]])
            slots = span_slot[span + 1] - span_slot[span]
            for slot in range(slots):
                transpose(source, slot * BLOCK, sums, slot * LANES)
            for row in range(len(scratch[0])):
                table[row] = zero(table)
            into = table if len(addends) else target
            for row in range(first[span], first[span + 1]):
                prefetch(source, slots * BLOCK + row - first[span])
                if row + AHEAD < len(rows):
                    prefetch(into, rows[np.uint32(row + AHEAD)])
                into[rows[row]] += _sum(sums, indices, indptr[row], indptr[row + 1])
            if len(addends):
                _distribute_shared(table, height, addends)
                for row in range(height):
                    target[row] += table[row]


class Tile(NamedTuple):
    number: int
    first_slot: int  # the position of the tile's first slot in the batch's blocks
    stripes: int  # how many stripes of the y matrix the tile needs
    z: Indices  # the z code of the group in each slot and lane


@inner
def _fill_mix(weights: Floats, z: Indices, mix: Floats) -> None:
    """Copy the row of `weights` for each code in `z` into `mix`, laid out for SIMD loads.

    That is, mix[other * len(z) + slot, lane] = weights[z[slot, lane], other].
    """
    for slot in range(len(z)):
        for lane in range(LANES):
            for other in range(weights.shape[1]):
                mix[other * len(z) + slot, lane] = weights[z[slot, lane], other]


@kernel
def expand_tile(
    columns: Columns,
    tile: Tile,
    blocks: Floats,
    weights: Floats,
    scales: tuple[Floats, Floats],
    out: Floats,
    scratch: tuple[Floats, ...],
) -> None:
    """Compute one tile, which is LANES columns of the largest similarity matrix, into `out`.

    Only the last len(out) rows are computed. `blocks` holds the partial sums from `gather`.
    `weights` holds a matrix of weights between z objects for each term of the similarity formula.
    `scales` holds two arrays of factors: one multiplies the columns of the result, and one the
    rows.
    """
    (first, row_z, indptr, lanes), last_tile = columns.by_stripe, columns.last_tile
    sums, mix, slots = vectors(scratch[0]), vectors(scratch[1]), len(tile.z)
    start, next_stripe = len(scales[1]) - len(out), blocks.shape[2] * BLOCK
    for term in range(len(weights)):
        _fill_mix(weights[term], tile.z, scratch[1])
        for stripe in range(tile.stripes):
            source = vectors(blocks[term, stripe, tile.first_slot])
            for row in range(first[stripe], first[stripe + 1]):
                at_z = row_z[row] * slots
                for column in range(indptr[row], indptr[row + 1]):
                    if last_tile[column] < start // LANES:
                        break
                    at_y, total = source + lanes[column], sums[column] if term else zero(sums)
                    for slot in range(slots):
                        prefetch(at_y, next_stripe + slot * BLOCK)
                        total += mix[at_z + slot] * at_y[slot * BLOCK]
                    sums[column] = total
    _compute_shared(sums, len(last_tile), columns.addends)
    (indptr, indices), target, lane_scales = columns.by_x, vectors(out), vectors(scales[0])[0]
    for other in range(np.uint32(start), np.uint32(len(scales[1]))):
        total = _sum(sums, indices, indptr[other], indptr[other + 1])
        target[other - start] = total * (lane_scales * scales[1][other])


@inner
def _sum_columns(
    columns: Columns, values: Floats, curve: Curve, twins: Floats, band: Floats, sums: Floats
) -> None:
    """For each (y, z) pair, add up the similarity rows of the x objects that occur with it.

    `values` holds the rows, and `curve` is applied to them first. An object's similarity to itself
    is taken as 1. The first LANES rows hold each pair of objects twice, so they count half.

    One row or column can stand for several identical objects, and is weighted by their number.
    `twins` holds those numbers, followed by LANES zeros.
    """
    (first, rows, indptr, indices), last_tile = columns.transposed, columns.last_tile
    start, by_x = len(twins) - LANES - len(values), columns.by_x
    source, weighted, in_lanes = vectors(values), vectors(band), vectors(twins)[start // LANES]
    for column in range(len(last_tile) + len(columns.addends)):
        if column >= len(last_tile) or last_tile[column] >= start // LANES:
            sums[column] = zero(sums)
    for number in range(start // BAND, len(first) - 1):
        low, high = number * BAND, min(number * BAND + BAND, start + len(values))
        if low >= start + LANES and by_x.indptr[high] - by_x.indptr[low] < FEW_ENTRIES * BAND:
            # These rows seldom share a column, so adding them one by one is quicker.
            for one in range(np.uint32(low), np.uint32(high)):
                value = _curved(source[one - start], curve) * (in_lanes * twins[one])
                for entry in range(by_x.indptr[one], by_x.indptr[one + 1]):
                    sums[by_x.indices[entry]] += value
            continue
        for row in range(BAND):
            other = low + row - start
            if other < 0 or other >= len(values):
                weighted[row] = zero(sums)
                continue
            weighted[row] = _curved(source[other], curve) * (in_lanes * twins[start + other])
            if other < LANES:
                count = twins[start + other]
                band[row, other] = band[row, other] * (1 - 1 / count) + curve.at_one * count
                weighted[row] *= 0.5
        for row in range(first[number], first[number + 1]):
            sums[rows[row]] += _sum(weighted, indices, indptr[row], indptr[row + 1])
    _distribute_shared(sums, len(last_tile), columns.addends)


@kernel
def contract_tile(
    columns: Columns,
    tile: Tile,
    values: Floats,
    twins: Floats,
    curves: Doubles,
    weights: Floats,
    blocks: Floats,
    out: tuple[Floats, Floats],
    scratch: tuple[Floats, ...],
) -> None:
    """Compute what one tile adds to the next iteration's two smaller similarity matrices, y and z.

    The tile, `values`, is LANES columns of the largest matrix. Each function in `curves` is applied
    to it in turn. The first len(weights) functions contribute to y, and the last len(blocks) to z;
    one function may do both. `out` receives the partial sums for y and for z. If there is only one
    function, out[0] may share its memory with `blocks`.
    """
    (first, row_z, indptr, lanes), last_tile = columns.by_stripe, columns.last_tile
    sums, mix, copy = vectors(scratch[0]), vectors(scratch[1]), vectors(scratch[2])
    (y_blocks, z_blocks), slots, next_stripe = out, len(tile.z), blocks.shape[2] * BLOCK
    z_sums, n_z = vectors(z_blocks[tile.first_slot]), z_blocks.shape[1]
    for index in range(slots * n_z):
        z_sums[index] = zero(z_sums)
    for term in range(len(curves)):
        _sum_columns(columns, values, _curve(curves, term), twins, scratch[2], sums)
        z_term = term - len(curves) + len(blocks)
        for_y, for_z = term < len(weights), z_term >= 0
        if for_y:
            _fill_mix(weights[term], tile.z, scratch[1])
        for stripe in range(tile.stripes):
            target = vectors(y_blocks[stripe, tile.first_slot])
            source = vectors(blocks[z_term, stripe, tile.first_slot]) if for_z else target
            soon = source + next_stripe
            if for_y and term == 0:
                for index in range(slots * BLOCK):
                    copy[index] = source[index]
                    target[index] = zero(target)
                source = copy
            for row in range(first[stripe], first[stripe + 1]):
                low = high = indptr[row]
                while high < indptr[row + 1] and last_tile[high] >= tile.number:
                    high = np.uint32(high + 1)
                for slot in range(slots):
                    weight, total = mix[row_z[row] * slots + slot], z_sums[slot * n_z + row_z[row]]
                    for column in range(low, high):
                        at_y, value = slot * BLOCK + lanes[column], sums[column]
                        prefetch(soon, at_y)
                        if for_z:
                            total += value * source[at_y]
                        if for_y:
                            target[at_y] += value * weight
                    z_sums[slot * n_z + row_z[row]] = total


@kernel
def add_z_blocks(z_blocks: Floats, z: Indices, matrix: Doubles) -> None:
    """Add the partial sums z_blocks[slot, :, lane] to row z[slot, lane] of `matrix`."""
    for slot in range(len(z)):
        for lane in range(LANES):
            for other in range(matrix.shape[1]):
                matrix[z[slot, lane], other] += z_blocks[slot, other, lane]


@kernel
def tile_totals(tile: Floats, twins: Floats, sums: Doubles, largest: Floats) -> None:
    """Find the sum and the maximum of each column of `tile`, below the diagonal.

    Row i stands for twins[i] identical objects, so it counts that many times in the sum.
    """
    for other in range(len(tile)):
        count = np.float64(twins[other])
        for lane in range(min(other, tile.shape[1])):
            sums[lane] += count * tile[other, lane]
            largest[lane] = max(largest[lane], tile[other, lane])


@kernel
def normalise(
    half: Floats, stripe: int, scales: Floats, before: Floats, diagonal: Floats, scratch: Floats
) -> None:
    """Turn one stripe (LANES columns) of `half` into similarities, in place.

    `half` holds sums that count each pair of triplets in one order only, so it is added to its
    transpose and then scaled. The computed diagonal is saved in `diagonal` and replaced by 1.

    Row LANES of `scratch` receives each column's largest off-diagonal value. The next row receives
    each column's largest change from `before`.
    """
    matrix, old, block, height = vectors(half), vectors(before), vectors(scratch), half.shape[1]
    lane_scales = vectors(scales)[stripe]
    largest = change = zero(matrix)
    for mirror in range(stripe, len(half)):
        lower, upper = stripe * height + mirror * LANES, mirror * height + stripe * LANES
        transpose(matrix, upper, block, 0)
        for lane in range(LANES):
            prefetch(matrix, upper + height + lane)
            row = mirror * LANES + lane
            block[lane] = max((block[lane] + matrix[lower + lane]) * (lane_scales * scales[row]), 0)
            if mirror == stripe:
                diagonal[row], scratch[lane, lane] = scratch[lane, lane], 0
            largest = max(largest, block[lane])
            if mirror == stripe:
                scratch[lane, lane] = scales[row] > 0  # The padding stays 0.
            value, previous = block[lane], old[lower + lane]
            change = max(change, max(value - previous, previous - value))
            matrix[lower + lane] = value
        transpose(block, 0, matrix, upper)
    block[LANES], block[LANES + 1] = largest, change


@kernel
def column_sums(stripe: Floats, sums: Doubles) -> None:
    for row in range(len(stripe)):
        for lane in range(stripe.shape[1]):
            sums[lane] += stripe[row, lane]
