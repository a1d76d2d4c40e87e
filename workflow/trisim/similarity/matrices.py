"""A role's finished similarity matrix, read in whole or by rows, stored or not."""

from typing import NamedTuple

import numpy as np

from trisim.similarity.engine import Engine, Streamed
from trisim.similarity.layout import Codes
from trisim.similarity.simd import LANES, Floats
from trisim.similarity.solver import Stored


class StoredMatrix(NamedTuple):
    stored: Stored

    def whole(self) -> Floats:
        return self.stored.matrix[:, : len(self.stored.matrix)].astype(np.float32)

    def rows(self, codes: Codes) -> Floats:
        return self.stored.matrix[codes, : len(self.stored.matrix)].astype(np.float32, copy=False)

    def own(self) -> Floats:
        return self.stored.own


class StreamedMatrix(NamedTuple):
    """Every reading runs on a fresh engine, so that threads may read at once."""

    engine: Engine
    x: Streamed

    def whole(self) -> Floats:
        size, rank = self.engine.n_x, self.engine.layout.rank
        matrix = np.empty((size, size), np.float32)

        def place(first: int, tile: Floats) -> None:
            count = min(LANES, size - first)
            block = np.maximum(tile[:, :count], 0)
            block[:count] = np.tril(block[:count]) + np.tril(block[:count], -1).T
            matrix[first:, first : first + count] = block
            matrix[first : first + count, first:] = block.T

        self.engine.fresh().scan(self.x, place)
        return matrix.take(rank, axis=0).take(rank, axis=1)

    def rows(self, codes: Codes) -> Floats:
        rank = self.engine.layout.rank
        rows = np.empty((len(codes), self.engine.n_x), np.float32)
        order = np.argsort(rank[codes])  # objects of like size share a tile

        def place(first: int, tile: Floats) -> None:
            members = order[first : first + LANES]
            rows[members] = np.maximum(tile.take(rank, axis=0)[:, : len(members)], 0).T

        self.engine.fresh().scan(self.x, place, rank[codes[order]])
        return rows

    def own(self) -> Floats:
        if not self.x.own.all():
            self.engine.fresh().scan(self.x, lambda first, tile: None)
        return self.x.own[self.engine.layout.rank]


Matrix = StoredMatrix | StreamedMatrix
