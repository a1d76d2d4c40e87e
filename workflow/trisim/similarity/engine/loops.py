"""The engine's inner loops. docs/methods/similarity.md derives them, and index.py has the terms.

`gather` goes from a y matrix to squares, `spread` from those to a tile's similarities, `fold` from
these to squares again, and `scatter` from those to the next y matrix. Among a tile's squares for
one stripe, the vector of a y object and slot is at y * slots + slot.

Memory is the limit, so each loop prefetches, a vector at a time, what it will need next.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trisim.core.jit import compiled
from trisim.similarity.engine.index import Columns, Sums, Tiles
from trisim.similarity.engine.lists import Indices
from trisim.similarity.engine.simd import LANES, Floats, prefetch, sigmoid, transpose, vectors, zero

AHEAD = 24  # entries, from a prefetch to its use
CACHED_HEIGHT = 2**12  # of a stripe that stays in a core's own cache, and needs no prefetching


class Curve(NamedTuple):
    """An optional `centre`, then an optional sigmoid(slope * value - offset)."""

    centres: bool = False
    centre_slope: float = 0
    mean: float = 0
    squashes: bool = False
    slope: float = 0
    offset: float = 0


class Scratch(NamedTuple):
    """One thread's working memory. Every last axis is LANES long."""

    tile: Floats  # (x objects, LANES)
    curved: Floats  # as much of that as `index.CACHED_ROWS` allows
    columns: Floats  # (columns and their pairs, LANES)
    rows: Floats  # (y objects and their pairs, LANES), if there are pairs
    groups: Floats  # (the slots of a span * LANES, LANES)
    mix: Floats  # (z objects * slots, LANES)
    z_sums: Floats  # the same


@compiled
def _curve(curves: Floats, term: int) -> Curve:
    row = curves[term]
    return Curve(row[0] != 0, row[1], row[2], row[3] != 0, row[4], row[5])


@compiled
def _curved(value: Floats, curve: Curve) -> Floats:
    if curve.centres:
        value = sigmoid((value - curve.mean) * curve.centre_slope) - 0.5
    if curve.squashes:
        value = sigmoid(value * curve.slope - curve.offset)
    return value


@compiled
def _clear(target: Floats, count: int) -> None:
    for index in range(count):
        target[index] = zero(target)


@compiled
def apply_curve(values: Floats, curves: Floats, term: int, curved: Floats) -> None:
    source, target, curve = vectors(values, 0), vectors(curved, 0), _curve(curves, term)
    for row in range(len(values)):
        target[row] = _curved(source[row], curve)


@compiled
def _sum(source: Floats, picks: Indices, low: int, high: int) -> Floats:
    total: Floats = zero(source)
    for entry in range(low, high):
        total += source[picks[entry]]
    return total


@compiled
def gather(
    tiles: Tiles,
    sums: Sums,
    pairs: Indices,
    part: tuple[int, int, int, int],
    base: int,
    matrices: Floats,
    curves: Floats,
    squares: Floats,
    scratch: Scratch,
) -> None:
    """Add up curve(matrix[y]) over each group, for each term.

    `part` is a range of spans, the first stripe and the step to the next. `squares` starts at the
    square `base`.
    """
    low, high, first_stripe, step = part
    height, groups = matrices.shape[2], vectors(scratch.groups, 0)
    (starts, picks), places = sums.picks, sums.place
    in_use = tiles.stripes[tiles.first_tile[low]] * LANES
    reads_most = starts[sums.first_sum[high]] - starts[sums.first_sum[low]] > in_use
    cached = len(pairs) > 0 or (reads_most and in_use <= CACHED_HEIGHT)
    for term in range(len(curves)):
        curve = _curve(curves, term)
        for stripe in range(first_stripe, tiles.stripes[tiles.first_tile[low]], step):
            matrix = matrices[term % len(matrices), stripe]
            source, curved = vectors(matrix, 0), curve.centres or curve.squashes
            for row in range(in_use * reads_most):
                prefetch(source, row)
            if len(pairs):
                apply_curve(matrix, curves, term, scratch.rows)
                source, curved = vectors(scratch.rows, 0), False
                for pair in range(len(pairs)):
                    source[height + pair] = source[pairs[pair, 0]] + source[pairs[pair, 1]]
            for span in range(low, high):
                first, end = tiles.first_tile[span], tiles.first_tile[span + 1]
                if stripe >= tiles.stripes[first]:
                    break
                square = term * squares.shape[1] + _square(tiles, first, stripe) - base
                target, done = vectors(squares, square * LANES), sums.first_sum[span]
                for run in range(done, sums.first_sum[span + 1]):
                    prefetch(target, run - done)
                    if cached and not curved:
                        total = _sum(source, picks, starts[run], starts[run + 1])
                    else:
                        total = zero(source)
                        for entry in range(starts[run], starts[run + 1]):
                            prefetch(source, picks[np.uint32(min(entry + AHEAD, len(picks) - 1))])
                            value = source[picks[entry]]
                            total += _curved(value, curve) if curved else value
                    groups[places[run]] = total
                for tile in range(first, end):
                    slots, row = _slots(tiles, tile), _row(tiles, tile, first)
                    for slot in range(slots):
                        transpose(groups, row + slot * LANES, 1, target, row + slot, slots)


@compiled
def scatter(
    tiles: Tiles,
    sums: Sums,
    pairs: Indices,
    part: tuple[int, int, int, int],
    base: int,
    squares: Floats,
    matrix: Floats,
    scratch: Scratch,
) -> None:
    """The reverse of `gather`: add each group's sums to the rows of its y objects."""
    low, high, first_stripe, step = part
    height, groups = matrix.shape[1], vectors(scratch.groups, 0)
    (starts, picks), places = sums.picks, sums.place
    for stripe in range(first_stripe, tiles.stripes[tiles.first_tile[low]], step):
        whole = vectors(matrix, stripe * height)
        target = vectors(scratch.rows, 0) if len(pairs) else whole
        for span in range(low, high):
            first, end = tiles.first_tile[span], tiles.first_tile[span + 1]
            if stripe >= tiles.stripes[first]:
                break
            source = vectors(squares, (_square(tiles, first, stripe) - base) * LANES)
            for tile in range(first, end):
                slots, row = _slots(tiles, tile), _row(tiles, tile, first)
                for slot in range(slots):
                    transpose(source, row + slot, slots, groups, row + slot * LANES, 1)
            _clear(target, len(scratch.rows))
            after, done = tiles.first_tile[min(span + 1, high - 1)], sums.first_sum[span]
            source = vectors(squares, (_square(tiles, after, stripe) - base) * LANES)
            to_come = tiles.stride[after] * LANES
            for run in range(done, sums.first_sum[span + 1]):
                prefetch(source, min(run - done, to_come))
                prefetch(target, places[np.uint32(min(run + AHEAD, len(places) - 1))])
                target[places[run]] += _sum(groups, picks, starts[run], starts[run + 1])
            if len(pairs):
                for pair in range(len(pairs) - 1, -1, -1):
                    _share(target, height + pair, pairs[pair, 0], pairs[pair, 1])
                for row in range(height):
                    whole[row] += target[row]


@compiled
def _share(sums: Floats, pair: int, left: int, right: int) -> None:
    """Add a pair's sum to both of its parts."""
    value = sums[pair]
    sums[left] += value
    sums[right] += value


@compiled
def _slots(tiles: Tiles, tile: int) -> int:
    return int(tiles.first_slot[tile + 1] - tiles.first_slot[tile])


@compiled
def _row(tiles: Tiles, tile: int, first: int) -> int:
    """Where a tile's vectors start, within the span that starts with tile `first`."""
    return int(tiles.first_slot[tile] - tiles.first_slot[first]) * LANES


@compiled
def _square(tiles: Tiles, tile: int, stripe: int) -> int:
    return int(tiles.first_square[tile] + stripe * tiles.stride[tile])


@compiled
def _fill_mix(weights: Floats, z: NDArray[np.int32], mix: Floats) -> None:
    """mix[z2 * slots + slot, lane] = weights[z1, z2], for the z1 in that slot and lane."""
    for slot in range(len(z)):
        for lane in range(LANES):
            for other in range(len(weights)):
                weight = weights[z[slot, lane], other] if z[slot, lane] >= 0 else 0
                mix[other * len(z) + slot, lane] = weight


@compiled
def spread(
    tiles: Tiles,
    columns: Columns,
    tile: int,
    start: int,
    squares: Floats,
    base: int,
    weights: Floats,
    decay: float,
    own: Floats,
    scratch: Scratch,
) -> None:
    """scratch.tile[x2 - start, lane] = the similarity of x2 and the tile's object in that lane.

    `weights` is each term's z matrix. The diagonal is not 1 but the similarity of two twins, which
    is also written to `own`.
    """
    sums, mix, last = vectors(scratch.columns, 0), vectors(scratch.mix, 0), columns.last
    z = tiles.z[tiles.first_slot[tile] : tiles.first_slot[tile + 1]]
    slots, first_tile, ahead = len(z), start // LANES, tiles.stride[tile] * LANES
    (first_run, run_z), (first_column, lanes) = columns.z, columns.lanes
    for term in range(len(weights)):
        _fill_mix(weights[term], z, scratch.mix)
        for stripe in range(tiles.stripes[tile]):
            square = term * squares.shape[1] + _square(tiles, tile, stripe) - base
            source = vectors(squares, square * LANES)
            for run in range(first_run[stripe], first_run[stripe + 1]):
                at_z = run_z[run] * slots
                for column in range(first_column[run], first_column[run + 1]):
                    if last[column] < first_tile:
                        break
                    at_y, total = lanes[column] * slots, sums[column] if term else zero(sums)
                    for slot in range(slots):
                        prefetch(source, ahead + at_y + slot)
                        total += mix[at_z + slot] * source[at_y + slot]
                    sums[column] = total
    pairs, first_pair = columns.pairs, len(columns.lanes.entries)
    for pair in range(len(pairs)):
        if last[first_pair + pair] >= first_tile:
            sums[first_pair + pair] = sums[pairs[pair, 0]] + sums[pairs[pair, 1]]

    members = tiles.objects[tile * LANES : (tile + 1) * LANES]
    for lane in range(LANES):
        scratch.mix[0, lane] = decay * columns.share[members[lane]] if lane < len(members) else 0
    scale, target, (starts, picks) = mix[0], vectors(scratch.tile, -start), columns.of_object
    for other in range(np.uint32(start), np.uint32(len(columns.share))):
        total = _sum(sums, picks, starts[other], starts[other + 1])
        target[other] = total * (scale * columns.share[other])
    for lane in range(len(members)):
        own[members[lane]] = scratch.tile[members[lane] - start, lane]


@compiled
def _add_to_columns(
    columns: Columns, tile: int, values: Floats, curves: Floats, term: int, scratch: Scratch
) -> None:
    """scratch.columns[column] = the sum of curve(values[x2]) over the column's triplets.

    A value counts for every pair of twins, but is 1 for an object with itself. Pairs within the
    tile come up in both orders, and so count half.
    """
    first, last, sums = tile * LANES, columns.last, vectors(scratch.columns, 0)
    counts, curve, size = columns.twin_counts, _curve(curves, term), min(LANES, len(values))
    raw, source = vectors(values, -first), vectors(scratch.curved, -first)
    cached = len(values) <= len(scratch.curved)  # then reading is faster than adding in place
    # The first row is borrowed, to take a number out of a vector and to put numbers into one.
    source[first] = _curved(zero(raw) + 1, curve)
    with_itself = scratch.curved[0, 0]
    for lane in range(LANES):
        scratch.curved[0, lane] = counts[first + lane] if lane < size else 0
    in_lanes = source[first]
    for other in range(np.uint32(first), np.uint32(first + (len(values) if cached else size))):
        source[other] = _curved(raw[other], curve) * (in_lanes * counts[other])
    for lane in range(size):
        count, as_twins = counts[first + lane], scratch.curved[lane, lane]
        scratch.curved[lane, lane] = as_twins * (1 - 1 / count) + with_itself * count
        source[first + lane] *= 0.5
    if cached:
        starts, picks = columns.objects
        for column in range(len(last)):
            if last[column] >= tile:
                total = zero(sums)
                for entry in range(starts[column], starts[column + 1]):
                    if picks[entry] < first:
                        break
                    total += source[picks[entry]]
                sums[column] = total
    else:
        for column in range(len(last)):
            if last[column] >= tile:
                sums[column] = zero(sums)
        starts, picks = columns.of_object
        for other in range(np.uint32(first), np.uint32(first + len(values))):
            if other < first + LANES:
                value = source[other]
            else:
                value = _curved(raw[other], curve) * (in_lanes * counts[other])
            for entry in range(starts[other], starts[other + 1]):
                sums[picks[entry]] += value
    pairs, first_pair = columns.pairs, len(columns.lanes.entries)
    for pair in range(len(pairs) - 1, -1, -1):
        if last[first_pair + pair] >= tile:
            _share(sums, first_pair + pair, pairs[pair, 0], pairs[pair, 1])


@compiled
def fold(
    tiles: Tiles,
    columns: Columns,
    tile: int,
    values: Floats,
    curves: Floats,
    weights: Floats,
    squares: Floats,
    base: int,
    y_squares: Floats,
    z_rows: Floats,
    scratch: Scratch,
) -> None:
    """Write what a tile's `values` add to the next y matrix, and by group to the next z matrix.

    The first `len(weights)` curves are the y matrix's terms and the last `len(squares)` the z
    matrix's. A curve that is both is used once. With one curve, `y_squares` may be `squares`.
    """
    sums, mix, z_sums = (
        vectors(scratch.columns, 0),
        vectors(scratch.mix, 0),
        vectors(scratch.z_sums, 0),
    )
    z = tiles.z[tiles.first_slot[tile] : tiles.first_slot[tile + 1]]
    slots, n_z, ahead = len(z), z_rows.shape[1], tiles.stride[tile] * LANES
    (first_run, run_z), (first_column, lanes) = columns.z, columns.lanes
    copy, last = vectors(scratch.groups, 0), columns.last
    _clear(z_sums, n_z * slots)
    for term in range(len(curves)):
        _add_to_columns(columns, tile, values, curves, term, scratch)
        z_term = term - len(curves) + len(squares)
        for_y, for_z = term < len(weights), z_term >= 0
        if for_y:
            _fill_mix(weights[term], z, scratch.mix)
        for stripe in range(tiles.stripes[tile]):
            square = _square(tiles, tile, stripe) - base
            target = vectors(y_squares, square * LANES)
            source = vectors(squares, (z_term * squares.shape[1] + square) * LANES)
            upcoming = source if for_z else target
            if for_y and term == 0:
                for index in range(slots * LANES):
                    copy[index] = upcoming[index]
                    target[index] = zero(target)
                source = copy
            for run in range(first_run[stripe], first_run[stripe + 1]):
                low = high = first_column[run]
                while high < first_column[run + 1] and last[high] >= tile:
                    high = np.uint32(high + 1)
                for slot in range(slots):
                    at_z = run_z[run] * slots + slot
                    weight, total = mix[at_z], z_sums[at_z]
                    for column in range(low, high):
                        at_y, value = lanes[column] * slots + slot, sums[column]
                        prefetch(upcoming, ahead + at_y)
                        if for_z:
                            total += value * source[at_y]
                        if for_y:
                            target[at_y] += value * weight
                    z_sums[at_z] = total
    for slot in range(slots):
        for lane in range(LANES):
            for other in range(n_z):
                z_rows[slot * LANES + lane, other] = scratch.z_sums[other * slots + slot, lane]
