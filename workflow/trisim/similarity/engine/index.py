"""Triplets indexed for the engine's inner loops.

The roles are called x, y and z from the one with the most objects to the one with the fewest.
A *tile* is LANES consecutive x objects, one in each lane, and a *span* is a few tiles. A *group*
is the triplets with the same x and z, and a *slot* is the first, second, ... group of each object
in a tile. A *square* is one slot's sums for one stripe of a y matrix.
Twins share a rank, and the loops take them as one.
"""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trisim.core.arrays import Codes, Doubles, Singles
from trisim.similarity.engine.lists import (
    Indices,
    Lists,
    Whole,
    largest,
    paired,
    run_starts,
    sorted_rows,
    starts_of,
)
from trisim.similarity.engine.simd import LANES, padded
from trisim.similarity.engine.twins import Twins

SPAN_SLOTS = 64  # so that a span's squares for one stripe stay in a core's own cache
SPAN_CELLS = 2**17  # slots times y objects; a span is the least that is held in memory
CACHED_ROWS = 2**13  # of a tile, which that cache holds
RAREST_COST = 200  # in triplets, of keeping every y object in use; 100 to 400 do as well


class Tiles(NamedTuple):
    objects: Codes  # which x objects, by rank
    first_tile: Codes  # per span
    first_slot: Codes  # per tile
    z: NDArray[np.int32]  # per slot and lane; -1 where that lane has no group
    stripes: Codes  # per tile: how many it needs, which is the same in a span and never rises
    first_square: Codes  # per tile, in the first stripe
    stride: Codes  # per tile: the squares from one stripe to the next, which are its span's slots


class Sums(NamedTuple):
    """Each span's sums, as target[place] = the sum of source[pick].

    The longest come first, so that the processor can predict where each one ends.
    """

    first_sum: Indices  # per span
    place: Indices  # per sum
    picks: Lists

    @classmethod
    def of(cls, span: Whole, place: Whole, picks: Lists, spans: int) -> Self:
        lengths = picks.lengths
        span, _, order = sorted_rows(span, lengths.max(initial=0) - lengths, np.arange(len(span)))
        return cls(*Lists.of(span, place[order], spans), picks.select(order))


class Tiling(NamedTuple):
    tiles: Tiles
    of_rows: Sums  # for each group, whose place is slot * LANES + lane within its span


class Columns(NamedTuple):
    """The sparse matrix with a row for each x and a column for each (y, z) that occurs.

    A *run* is the columns with one stripe and z, in falling order of their last tile. The pairs are
    numbered after all the columns.
    """

    of_object: Lists
    objects: Lists  # of each column and pair, last first, among the last CACHED_ROWS
    z: Lists  # of each stripe's runs
    lanes: Lists  # of each run's columns: their y, within the stripe
    last: Indices  # per column and pair: the last tile that has it
    pairs: Indices
    share: Doubles  # per rank: one over its number of triplets
    twin_counts: Singles  # per rank: its number of objects


class TripletIndex:
    """A set of (x, y, z) codes. The last x objects have few triplets, all with busy y objects.

    Each pair of x objects is computed once, at a cost proportional to the later one's number of
    triplets. The y objects are ranked by the last tile that has them, so a late tile needs only the
    first few. On long-tailed data the two save far more than half the work.
    """

    def __init__(self, x: Codes, y: Codes, z: Codes, sizes: tuple[int, int, int]) -> None:
        self.sizes = n_x, n_y, n_z = sizes
        xs, zs, ys = sorted_rows(x, z, y)
        self.codes, self.n_triplets = (xs, ys, zs), len(xs)
        y_counts, z_counts = np.bincount(ys, minlength=n_y), np.bincount(zs, minlength=n_z)
        self.twins = Twins.of(xs, ys, zs, n_x)
        (xs, ys, zs), n_x = self.twins.distinct(xs, ys, zs), len(self.twins.counts)

        groups, objects = Lists(run_starts(xs, zs), ys), Lists.of(xs, ys, n_x)
        first = groups.starts[:-1]
        self._groups = Lists.of(xs[first], np.arange(len(first)), n_x)  # by pattern
        self._group_z = zs[first]
        # From rank to pattern.
        self.order = _by_cost(xs, ys, objects.lengths, self._groups.lengths, y_counts)
        rank = np.argsort(self.order)
        self.rank, ranks = rank[self.twins.pattern], objects.for_entries(rank)

        y_last = largest(ys, ranks, n_y) // LANES
        self.y_order = np.lexsort((-y_counts, -y_last))
        self.y_rank = np.argsort(self.y_order)
        y_ranks = self.y_rank.astype(np.uint32).take(ys)
        counts = objects.lengths[self.order], y_counts[self.y_order], z_counts
        x_share, self.y_share, self.z_share = (1 / np.maximum(count, 1) for count in counts)

        picks = sorted_rows(groups.for_entries(np.arange(len(first))), y_ranks)[1]
        self._rows, self.y_pairs, _ = paired(
            Lists(groups.starts, picks), picks, padded(n_y), np.ones(len(first))
        )
        in_use = np.bincount(y_last, minlength=padded(n_x) // LANES)[::-1].cumsum()[::-1]
        self.tiling = self.tiling_of(np.arange(n_x), -(-in_use // LANES))
        self.of_groups = _reversed(self.tiling.of_rows)
        self.columns = _columns(
            ranks, y_ranks, zs, (n_x, n_y, n_z), x_share, self.twins.counts[self.order]
        )

        slots = int(self._groups.lengths.max())
        # The height of each array in `loops.Scratch`.
        paired_rows = padded(n_y) + len(self.y_pairs) if len(self.y_pairs) else 0
        self.scratch_rows = [n_x, min(n_x, CACHED_ROWS), len(self.columns.last), paired_rows]
        self.scratch_rows += [(SPAN_SLOTS + slots) * LANES, n_z * slots, n_z * slots]

    def tiling_of(self, ranks: Codes, stripes: Codes | None = None) -> Tiling:
        """Some x objects in tiles, which by default cover every stripe."""
        n_y, groups = self.sizes[1], self._groups.select(self.order[ranks])
        slots = np.maximum.reduceat(groups.lengths, np.arange(0, len(ranks), LANES))
        first_slot = starts_of(slots)
        span_slots = max(1, min(SPAN_SLOTS, SPAN_CELLS // n_y))
        _, first_tile, span = np.unique(
            first_slot[:-1] // span_slots, return_index=True, return_inverse=True
        )
        if stripes is None:
            stripes = np.full(len(slots), padded(n_y) // LANES)
        stripes = stripes[first_tile][span]

        ends = np.append(first_tile, len(slots))
        strides, in_span = np.diff(first_slot[ends]), first_slot[:-1] - first_slot[first_tile][span]
        span_squares = starts_of(strides * stripes[first_tile])
        first_square = np.append(span_squares[span] + in_span, span_squares[-1])

        owner = np.arange(len(ranks)).repeat(groups.lengths)
        (tile, lane), slot = np.divmod(owner, LANES), np.arange(len(owner)) - groups.starts[owner]
        z = np.full((first_slot[-1], LANES), -1, np.int32)
        z[first_slot[tile] + slot, lane] = self._group_z[groups.entries]
        place = (in_span[tile] + slot) * LANES + lane
        return Tiling(
            Tiles(ranks, ends, first_slot, z, stripes, first_square, strides[span]),
            Sums.of(span[tile], place, self._rows.select(groups.entries), len(first_tile)),
        )


def _by_cost(x: Indices, y: Indices, triplets: Codes, groups: Codes, y_counts: Codes) -> Codes:
    """The x objects, from those that cost the earlier tiles most to those that cost them least.

    Within a band of cost, like objects are together: tiles have few empty slots, and the processor
    can predict where each object's list ends.
    """
    rarity = np.argsort(np.argsort(-y_counts, kind="stable")).astype(np.uint32)
    rarest = largest(x, rarity.take(y), len(groups))
    cost = triplets + RAREST_COST * (rarest + 1) // len(y_counts)
    band = np.frexp(cost.astype(np.float64) ** 3)[1]  # a third of an octave
    return np.lexsort((-rarest, -triplets, -groups, -band))


def _reversed(sums: Sums) -> Sums:
    """The same additions, from the target to the source."""
    spans = len(sums.first_sum) - 1
    span = np.arange(spans, dtype=np.uint32).repeat(np.diff(sums.picks.starts[sums.first_sum]))
    span, place, picks = sorted_rows(span, sums.picks.entries, sums.picks.for_entries(sums.place))
    starts = run_starts(span, place)
    return Sums.of(span[starts[:-1]], place[starts[:-1]], Lists(starts, picks), spans)


def _columns(
    x: Indices,
    y: Indices,
    z: Indices,
    sizes: tuple[int, int, int],
    share: Doubles,
    twin_counts: Codes,
) -> Columns:
    n_x, n_y, n_z = sizes
    x, y, z = sorted_rows(x, y, z)
    column, keys = pd.factorize(y * n_z + z)
    last, (stripe, lane) = largest(column, x, len(keys)) // LANES, np.divmod(keys // n_z, LANES)
    order = np.lexsort((lane, -last, keys % n_z, stripe))
    stripe, z = stripe[order], keys[order] % n_z
    runs = run_starts(stripe, z)
    columns = Lists.of(x, np.argsort(order).astype(np.uint32).take(column), n_x)
    # An object's list is read once by each tile up to its own.
    uses = (np.arange(n_x) // LANES + 1) / (padded(n_x) // LANES)
    columns, pairs, last_object = paired(columns, y, len(keys), uses)

    late = np.arange(max(0, n_x - CACHED_ROWS), n_x)
    ends = Lists(columns.starts[late[0] :], columns.entries[columns.starts[late[0]] :])
    owners, from_end = sorted_rows(ends.entries, ends.for_entries(n_x - 1 - late))
    return Columns(
        columns,
        Lists.of(owners, n_x - 1 - from_end, len(keys) + len(pairs)),
        Lists.of(stripe[runs[:-1]], z[runs[:-1]], padded(n_y) // LANES),
        Lists(runs, lane[order]),
        np.append(last[order], last_object // LANES).astype(np.uint32),
        pairs,
        share,
        twin_counts.astype(np.float32),
    )
