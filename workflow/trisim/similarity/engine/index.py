"""Sorts and indexes the triplets in the layout that the compiled loops read.

Workers, tasks and answers are renamed by how many there are of each: x is the most numerous kind of
object, y the next and z the least. The "x matrix" holds the similarities of the x objects, and
likewise for y and z. The engine also uses these terms:

- *lane*: one of the LANES positions in a SIMD vector.
- *rank*: an object's position in the order in which the engine processes the objects.
- *tile*: LANES consecutive x objects, one in each lane, or their part of the x matrix.
- *span*: a few consecutive tiles.
- *group*: the triplets that have the same x object and the same z object.
- *slot*: one group from each object of a tile. The first slot holds each object's first group.
- *stripe*: LANES consecutive columns of the y matrix.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from trisim.core.arrays import Codes, Doubles
from trisim.core.resources import share_out
from trisim.similarity.engine import sparse
from trisim.similarity.engine.simd import LANES, padded
from trisim.similarity.engine.sparse import Csr, Dcsr, Indices, max_by_key, run_starts, sorted_rows

SPAN_SLOTS = 64  # With this many slots, a span's sums for one stripe fit a core's level 2 cache.
SPAN_CELLS = 2**17  # This limits slots times y objects, because a whole span is held in memory.
BAND = 8 * LANES  # This many rows of a tile fit the level 1 cache.
RAREST_COST = 200  # An x object that has the rarest y object costs as much as this many triplets.


class Tiling(NamedTuple):
    """An arrangement of objects in *tiles*: sets of LANES objects that fill one SIMD vector."""

    tile_slot: Codes  # each tile's first slot, and the end of the last
    span_tile: Codes  # each span's first tile, and the end of the last
    stripes: Codes  # how many stripes each span needs; a later span never needs more
    z: Indices  # the z code of the group in each slot and lane, or n_z where there is no group
    inverse_degree: Doubles  # 1 / the number of triplets of each lane's object, or 0 if empty
    groups: Dcsr  # for each span, the y objects in each of its slots and lanes


class Columns(NamedTuple):
    """A sparse 0/1 matrix of the triplets, stored in several layouts.

    It has a row for each x object and a column for each (y, z) pair that occurs. An entry is 1 if
    (x, y, z) is a triplet.
    """

    by_x: Csr
    transposed: Dcsr  # the transpose of `by_x`, cut into bands of BAND x objects
    by_stripe: Dcsr  # The rows are z, the indices are y within the stripe, and entry i is column i.
    last_tile: Indices  # the last tile that uses each column; descending in a row of `by_stripe`
    addends: Indices  # for each extra column that `share_sums` appends, the two columns it adds


class TripletIndex:
    """The triplets as integer codes (x, y, z), with the objects reordered to save work.

    An object's position in the new order is its *rank*. The x objects with the fewest triplets come
    last, because comparing two x objects takes time in proportion to the later one's triplets. Any
    x objects with identical triplets share one rank.

    The y objects that occur with the last x objects come first. The last x objects then need only
    the first few columns of the y objects' similarity matrix.
    """

    def __init__(self, codes: list[Codes], sizes: list[int], threads: int) -> None:
        self.sizes = n_x, n_y, n_z = sizes
        x, z, y = sorted_rows(codes[0], codes[2], codes[1])
        self.codes = x, y, z
        y_degree, z_degree = np.bincount(y, minlength=n_y), np.bincount(z, minlength=n_z)
        self.twin_class, (x, y, z) = sparse.merge_twins(x, y, z, n_x)
        n_ranks = self.twin_class.max() + 1

        by_class, group_starts = Csr.of_sorted(x, y, n_ranks), run_starts(x, z)
        n_groups = np.bincount(x[group_starts[:-1]], minlength=n_ranks)
        # order[rank] is the number of the class of identical x objects that has that rank.
        self.order = _by_cost(x, y, by_class.lengths, n_groups, y_degree)
        class_rank = np.argsort(self.order)
        self.rank, x = class_rank[self.twin_class], by_class.per_entry(class_rank)
        self.twin_counts = np.bincount(self.rank)

        last_tile = max_by_key(y, x, n_y) // LANES
        self.y_order = np.lexsort((-y_degree, -last_tile))
        self.y_rank = np.argsort(self.y_order)
        y = self.y_rank.astype(np.uint32).take(y)
        degrees = by_class.lengths[self.order], y_degree[self.y_order], z_degree
        self.inverse_degrees = [1 / np.maximum(degree, 1) for degree in degrees]
        in_use = np.bincount(last_tile, minlength=padded(n_ranks) // LANES)[::-1].cumsum()[::-1]

        # If every x occurs once with every y, an object's groups together cover all y objects. The
        # group of the commonest z then need not be summed, because it is the total less the rest.
        complete = n_y > LANES and len(x) == n_ranks * n_y
        complete = complete and np.bincount(x.astype(np.intp) * n_y + y).max() == 1
        self.implied_z = int(z_degree.argmax()) if complete else None

        def index_groups() -> None:
            self._index_groups(x, y, z)
            self.tiling = self.tiling_of(np.arange(n_ranks), -(-in_use // LANES))
            self.transposed_groups = self.tiling.groups.transposed()

        def index_columns() -> None:
            self.columns = _columns(x, y, z, n_ranks, n_y, n_z)

        share_out(lambda build, _: build(), [index_columns, index_groups], min(threads, 2))

    def _index_groups(self, x: Indices, y: Indices, z: Indices) -> None:
        n_ranks, n_y = len(self.order), self.sizes[1]
        if self.implied_z is not None:  # A group of the implied z gets one entry, for the total.
            explicit = np.flatnonzero(z != self.implied_z)
            x = np.append(x.take(explicit), np.arange(n_ranks, dtype=np.uint32))
            y = np.append(y.take(explicit), np.zeros(n_ranks, np.uint32))
            z = np.append(z.take(explicit), np.full(n_ranks, self.implied_z, np.uint32))
        x, z, y = sorted_rows(x, z, y)
        starts = run_starts(x, z)
        self._group_z = z[starts[:-1]]
        self._groups_by_x = Csr.of_sorted(x[starts[:-1]], np.arange(len(starts) - 1), n_ranks)
        uses = np.ones(len(starts) - 1)
        self._groups, self.y_addends = sparse.share_sums(Csr(starts, y), y, padded(n_y), uses)
        if self.implied_z is not None:  # Compute the total over all y as a chain of shared sums.
            chain = padded(n_y) + len(self.y_addends) + np.arange(n_y - 1)
            links = np.column_stack([np.append(0, chain[:-1]), np.arange(1, n_y)])
            self.y_addends = np.vstack([self.y_addends, links]).astype(np.uint32)
            totals = self._groups.indptr[:-1][self._group_z == self.implied_z]
            self._groups.indices[totals] = chain[-1]
        self.most_slots = int(self._groups_by_x.lengths.max())  # No tile has more slots than this.

    def tiling_of(self, ranks: Codes, stripes: Codes | None = None) -> Tiling:
        """Arrange the x objects at the positions `ranks` in tiles, which are sets of LANES.

        For each tile, `stripes` says how much of the y objects' similarity matrix it needs, in
        units of LANES columns. By default, every tile needs the whole matrix.
        """
        (_, n_y, n_z), groups = self.sizes, self._groups_by_x.take(ranks)
        slots = np.maximum.reduceat(groups.lengths, np.arange(0, len(ranks), LANES))
        tile_slot = np.append(0, slots.cumsum())
        span_slots = max(1, min(SPAN_SLOTS, SPAN_CELLS // n_y))
        _, span_tile, span = np.unique(
            tile_slot[:-1] // span_slots, return_index=True, return_inverse=True
        )
        if stripes is None:
            stripes = np.full(len(slots), padded(n_y) // LANES)
        owner = np.arange(len(ranks)).repeat(groups.lengths)
        tile, lane = np.divmod(owner, LANES)
        slot = tile_slot[tile] + np.arange(len(owner)) - groups.indptr[owner]
        z = np.full((tile_slot[-1], LANES), n_z, np.uint32)
        z[slot, lane] = self._group_z[groups.indices]
        row = (slot - tile_slot[span_tile][span][tile]) * LANES + lane
        by_span = Dcsr.of_rows(span[tile], row, self._groups.take(groups.indices), len(span_tile))
        inverse_degree = np.append(self.inverse_degrees[0][ranks], np.zeros(-len(ranks) % LANES))
        ends = np.append(span_tile, len(slots))
        return Tiling(tile_slot, ends, stripes[span_tile], z, inverse_degree, by_span)


def _by_cost(x: Indices, y: Indices, degree: Codes, n_groups: Codes, y_degree: Codes) -> Codes:
    """Sort the x objects by the computing time that each one needs, the most expensive first.

    Objects of about the same cost are sorted by their numbers of distinct z objects, and then of
    triplets. Objects that share a SIMD vector then need little padding, and the processor can
    predict the length of each loop.
    """
    rarity = np.argsort(np.argsort(-y_degree, kind="stable")).astype(np.uint32)
    rarest = max_by_key(x, rarity.take(y), len(degree))
    cost = degree + RAREST_COST * (rarest + 1) // len(y_degree)
    rough_cost = np.frexp(cost.astype(np.float64) ** 3)[1]  # There are three bins to a doubling.
    return np.lexsort((-rarest, -degree, -n_groups, -rough_cost))


def _columns(x: Indices, y: Indices, z: Indices, n_x: int, n_y: int, n_z: int) -> Columns:
    x, y, z = sorted_rows(x, y, z)
    column, keys = pd.factorize(y * n_z + z, size_hint=n_y)  # A small table stays cached.
    last_tile = max_by_key(column, x, len(keys)) // LANES
    stripe, lane = np.divmod(keys // n_z, LANES)
    order = np.lexsort((lane, -last_tile, keys % n_z, stripe))
    stripe, z, lane = stripe[order], keys[order] % n_z, lane[order]
    starts = run_starts(stripe, z)
    rows = Csr.of_sorted(stripe[starts[:-1]], z[starts[:-1]], padded(n_y) // LANES)
    by_x = Csr.of_sorted(x, np.argsort(order).astype(np.uint32).take(column), n_x)
    # An object's row is read once by each tile up to its own.
    uses = (np.arange(n_x) // LANES + 1) / (padded(n_x) // LANES)
    by_x, addends = sparse.share_sums(by_x, y, len(keys), uses)
    band, in_band = (by_x.per_entry(part) for part in np.divmod(np.arange(n_x), BAND))
    transposed = Dcsr.of(band, by_x.indices, in_band, -(-n_x // BAND))
    by_stripe = Dcsr(*rows, starts, lane)
    return Columns(by_x, transposed, by_stripe, last_tile[order].astype(np.uint32), addends)
