"""Two forms of a similarity matrix: one held in memory, and one recomputed whenever it is read."""

from typing import NamedTuple, Self

import numpy as np

from trisim.core.arrays import Codes, Doubles
from trisim.core.progress import progress
from trisim.core.resources import share_out
from trisim.similarity.engine.expansion import FEW_VALUES, Summary
from trisim.similarity.engine.simd import LANES, Floats, padded, unstriped, zeros
from trisim.similarity.engine.sparse import Csr
from trisim.similarity.engine.step import Engine, Implicit

ROWS_AT_ONCE = 2**10  # BLAS multiplies this few rows of a stripe without first copying them.


class StoredMatrix(NamedTuple):
    """A similarity matrix that is held in memory. The two smaller of a fit's three matrices are."""

    rank: Codes  # each object's place in the arrays below
    stripes: Floats
    diagonal: Floats  # the self-similarities; `stripes` has 1 in their place
    largest: float  # the largest value off the diagonal
    row_sums: Doubles

    @classmethod
    def identity(cls, engine: Engine, rank: Codes) -> Self:
        size, places = len(rank), np.arange(len(rank))
        stripes = zeros(engine.dtype, padded(size) // LANES, padded(size), LANES)
        stripes[places // LANES, places, places % LANES] = 1
        return cls(rank, stripes, np.ones(size, np.float32), 0.0, np.ones(size))

    def updated(self, engine: Engine, stripes: Floats, diagonal: Floats, largest: float) -> Self:
        row_sums = engine.row_sums(stripes)[: len(self.rank)]
        return type(self)(self.rank, stripes, diagonal, largest, row_sums)

    @property
    def summary(self) -> Summary:
        size = len(self.rank)
        values = unstriped(self.stripes, size) if size**2 <= FEW_VALUES else None
        return Summary(self.row_sums.sum() / size**2, self.largest, values)

    def whole(self) -> Floats:
        return self.rows(np.arange(len(self.rank)))

    def rows(self, codes: Codes) -> Floats:
        rows = np.empty((len(codes), len(self.rank)), np.float32)
        for low in range(0, len(codes), LANES):
            block = self.stripes.transpose(1, 0, 2)[self.rank[codes[low : low + LANES]]]
            rows[low : low + LANES] = block.reshape(len(block), -1).take(self.rank, axis=1)
        return rows

    def pairs(self, a: Codes, b: Codes) -> Floats:
        stripe, lane = np.divmod(self.rank[a], LANES)
        return self.stripes[stripe, self.rank[b], lane].astype(np.float32, copy=False)

    def self_similarities(self) -> Floats:
        return self.diagonal[self.rank]

    def times(self, vectors: Doubles, threads: int) -> Floats:
        """Multiply this matrix by `vectors`."""
        ranked = np.zeros((self.stripes.shape[1], vectors.shape[1]), self.stripes.dtype)
        ranked[self.rank] = vectors
        product = np.zeros((len(self.stripes), LANES, vectors.shape[1]), self.stripes.dtype)

        def work(stripe: int, _: int) -> None:
            for low in range(0, len(ranked), ROWS_AT_ONCE):
                rows = slice(low, low + ROWS_AT_ONCE)
                product[stripe] += (ranked[rows].T @ self.stripes[stripe, rows]).T

        share_out(work, range(len(self.stripes)), threads)
        return product.reshape(ranked.shape)[self.rank]


class ImplicitMatrix(NamedTuple):
    """The largest of a fit's three similarity matrices, computed on demand and never stored."""

    engine: Engine
    x: Implicit

    def whole(self) -> Floats:
        matrix = self.with_self_similarities()
        np.fill_diagonal(matrix, 1)
        return matrix

    def with_self_similarities(self) -> Floats:
        size, n_ranks, index = self.engine.n_x, self.engine.n_ranks, self.engine.index
        matrix = np.empty((size, size), np.float32)

        def fill(first: int, tile: Floats) -> None:
            count = min(LANES, n_ranks - first)
            block = np.maximum(tile[:, :count], 0)
            block[:count] = np.tril(block[:count]) + np.tril(block[:count], -1).T
            matrix[index.order[first:], first : first + count] = block
            matrix[index.order[first : first + count], first:n_ranks] = block.T

        self.engine.fresh().scan(self.x, fill)
        # Reorder the rows and columns by code. Going backwards overwrites no row that is needed.
        for low in reversed(range(0, size, LANES)):
            rows = slice(low, low + LANES)
            matrix[rows] = matrix[index.twin_class[rows]].take(index.rank, axis=1)
        return matrix

    def rows(self, codes: Codes) -> Floats:
        rank = self.engine.index.rank
        rows = np.empty((len(codes), self.engine.n_x), np.float32)
        order = np.argsort(rank[codes])  # Sorting puts objects of similar size in the same tile.

        def fill(first: int, tile: Floats) -> None:
            members = order[first : first + LANES]
            rows[members] = np.maximum(tile.take(rank, axis=0)[:, : len(members)], 0).T

        self.engine.fresh().scan(self.x, fill, rank[codes[order]])
        rows[np.arange(len(codes)), codes] = 1
        return rows

    def pairs(self, a: Codes, b: Codes) -> Floats:
        """Return the similarity of each a[i] to b[i], or the self-similarity if they are equal."""
        rank, values = self.engine.index.rank, np.empty(len(a), np.float32)
        tile_of = (rank // LANES).astype(np.uint32)
        tiles, positions = np.minimum(tile_of.take(a), tile_of.take(b)), np.arange(len(a))
        indptr, order = Csr.of(tiles, positions, padded(self.engine.n_ranks) // LANES)

        def pick(first: int, tile: Floats) -> None:
            here = order[indptr[first // LANES] : indptr[first // LANES + 1]]
            one, other = rank[a[here]] - first, rank[b[here]] - first
            values[here] = np.maximum(tile[np.maximum(one, other), np.minimum(one, other)], 0)
            bar.update()

        with progress("Similarities", len(indptr) - 1) as bar:
            self.engine.fresh().scan(self.x, pick)
        return values

    def self_similarities(self) -> Floats:
        return self.pairs(np.arange(self.engine.n_x), np.arange(self.engine.n_x))


Matrix = StoredMatrix | ImplicitMatrix
