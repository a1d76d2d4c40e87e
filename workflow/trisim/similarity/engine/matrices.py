"""A role's finished similarity matrix, read in whole or by rows, stored or not."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from trisim.core.arrays import Codes, Doubles
from trisim.core.progress import progress
from trisim.core.resources import share_out
from trisim.similarity.engine.equations import Stored
from trisim.similarity.engine.lists import Lists
from trisim.similarity.engine.simd import LANES, Floats, padded
from trisim.similarity.engine.step import Engine, Streamed

ROWS_AT_ONCE = 2**10  # of a stripe; BLAS multiplies so small a block without first copying it


class StoredMatrix(NamedTuple):
    stored: Stored
    rank: Codes  # each object's place in it

    def whole(self) -> Floats:
        return self.rows(np.arange(len(self.rank)))

    def rows(self, codes: Codes) -> Floats:
        rows = np.empty((len(codes), len(self.rank)), np.float32)
        for low in range(0, len(codes), LANES):
            block = self.stored.matrix.transpose(1, 0, 2)[self.rank[codes[low : low + LANES]]]
            rows[low : low + LANES] = block.reshape(len(block), -1).take(self.rank, axis=1)
        return rows

    def pairs(self, a: Codes, b: Codes) -> Floats:
        stripe, lane = np.divmod(self.rank[a], LANES)
        return self.stored.matrix[stripe, self.rank[b], lane].astype(np.float32, copy=False)

    def own(self) -> Floats:
        return self.stored.own[self.rank]

    def times(self, vectors: Doubles, threads: int) -> Floats:
        """The product of this matrix and another."""
        stripes = self.stored.matrix
        ranked = np.zeros((stripes.shape[1], vectors.shape[1]), stripes.dtype)
        ranked[self.rank] = vectors
        product = np.zeros((len(stripes), LANES, vectors.shape[1]), stripes.dtype)

        def work(stripe: int, _: int) -> None:
            for low in range(0, len(ranked), ROWS_AT_ONCE):
                rows = slice(low, low + ROWS_AT_ONCE)
                product[stripe] += (ranked[rows].T @ stripes[stripe, rows]).T

        share_out(work, range(len(stripes)), threads)
        return product.reshape(ranked.shape)[self.rank]


class StreamedMatrix(NamedTuple):
    """The x matrix, computed again for each reading."""

    engine: Engine
    x: Streamed

    def whole(self) -> Floats:
        size, ranks, index = self.engine.n_x, self.engine.ranks, self.engine.index
        matrix = np.empty((size, size), np.float32)

        def fill(first: int, tile: Floats) -> None:
            count = min(LANES, ranks - first)
            block = np.maximum(tile[:, :count], 0)
            block[:count] = np.tril(block[:count]) + np.tril(block[:count], -1).T
            matrix[index.order[first:], first : first + count] = block
            matrix[index.order[first : first + count], first:ranks] = block.T

        self._scan(fill)
        # The columns are still by rank, and the rows by pattern, which is never above the code.
        for low in reversed(range(0, size, LANES)):
            rows = slice(low, low + LANES)
            matrix[rows] = matrix[index.twins.pattern[rows]].take(index.rank, axis=1)
        np.fill_diagonal(matrix, 1)
        return matrix

    def pairs(self, a: Codes, b: Codes) -> Floats:
        rank, values = self.engine.index.rank, np.empty(len(a), np.float32)
        tile_of = (rank // LANES).astype(np.uint32)
        tiles, positions = np.minimum(tile_of.take(a), tile_of.take(b)), np.arange(len(a))
        starts, order = Lists.of_rows(tiles, positions, padded(self.engine.ranks) // LANES)

        def pick(first: int, tile: Floats) -> None:
            here = order[starts[first // LANES] : starts[first // LANES + 1]]
            one, other = rank[a[here]] - first, rank[b[here]] - first
            values[here] = np.maximum(tile[np.maximum(one, other), np.minimum(one, other)], 0)
            bar.update()

        with progress("Similarities", len(starts) - 1) as bar:
            self._scan(pick)
        values[a == b] = 1
        return values

    def rows(self, codes: Codes) -> Floats:
        rank = self.engine.index.rank
        rows = np.empty((len(codes), self.engine.n_x), np.float32)
        order = np.argsort(rank[codes])  # objects of like size share a tile

        def fill(first: int, tile: Floats) -> None:
            members = order[first : first + LANES]
            rows[members] = np.maximum(tile.take(rank, axis=0)[:, : len(members)], 0).T

        self._scan(fill, rank[codes[order]])
        rows[np.arange(len(codes)), codes] = 1
        return rows

    def own(self) -> Floats:
        own = self.x.own if self.x.own.all() else self._scan(lambda first, tile: None)
        return own[self.engine.index.rank]

    def _scan(self, visit: Callable[[int, Floats], object], ranks: Codes | None = None) -> Floats:
        """Scan on a fresh engine, so that threads may read at once. Returns `x.own`, filled in."""
        own = np.require(self.x.own, requirements="W")  # a memory-mapped model is read-only
        self.engine.fresh().scan(self.x._replace(own=own), visit, ranks)
        return own


Matrix = StoredMatrix | StreamedMatrix
