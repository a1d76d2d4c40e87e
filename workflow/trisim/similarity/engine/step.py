"""One step of the similarity equations, without ever storing the largest matrix.

The x matrix is a function of the y and z matrices. It is made a tile at a time and folded into
the next y and z matrices. Tiles are taken in *waves* whose rows fit the memory budget.
"""

import math
import weakref
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from trisim.core.arrays import Codes, Doubles
from trisim.core.resources import share_out
from trisim.similarity.engine import loops, totals
from trisim.similarity.engine.expansion import IDENTITY, PRODUCT, Expansion, curve_table
from trisim.similarity.engine.index import Tiles, Tiling, TripletIndex
from trisim.similarity.engine.simd import LANES, Floats, padded, striped, unstriped, zeros

SMALL_WAVE, LARGE_WAVE = 2**22, 2**27  # bytes for each thread; with less, threads wait on others
PARTS_PER_THREAD = 4  # so that a thread that is done early finds more to do


class Streamed(NamedTuple):
    """The x matrix, as the terms that make it."""

    matrices: Floats  # the striped y matrix, or each term's curve of it
    curves: Floats
    weights: Floats  # each term's z matrix
    decay: float
    own: Floats  # self-similarities by rank, filled in as tiles are made
    tiles: dict[int, Floats]  # those kept by `Engine.survey`


class Wave(NamedTuple):
    spans: range
    tiles: range
    base: int  # the first square
    size: int  # in squares


class Engine:
    """Runs the inner loops over one data set. Threads and budget do not change the result."""

    def __init__(self, index: TripletIndex, dtype: DTypeLike, threads: int, budget: int) -> None:
        """`budget` is the memory, in bytes, for working space beside the stored matrices."""
        self.index, self.dtype, self.budget = index, np.dtype(dtype), budget
        self.n_x, self.n_y, self.n_z = index.sizes
        self.ranks = len(index.order)  # of x, where twins share one
        self.width = padded(self.n_y)
        self.threads = threads
        self.parts = PARTS_PER_THREAD * self.threads if self.threads > 1 else 1
        self._buffers: dict[str, Floats] = {}
        self._lent: list[tuple[weakref.ref[Floats], Floats]] = []
        # Called with each fraction of a step that is finished, for a progress bar.
        self.advance: Callable[[float], object] | None = None

    def fresh(self) -> "Engine":
        """A copy that allocates its own working memory when it first needs any."""
        return Engine(self.index, self.dtype, self.threads, self.budget)

    def zeros(self, *shape: int) -> Floats:
        return zeros(self.dtype, *shape)

    def stream(self, terms: Expansion, y: Floats, z: Floats, decay: float) -> Streamed:
        """The x matrix that follows from these y and z matrices."""
        matrices, curves = y[None], terms.curves
        if curves.any() and len(curves) * y.nbytes <= self.budget // 4:
            # Each row of y is read once per triplet, so curve it once beforehand.
            matrices, curves = self.zeros(len(curves), *y.shape), np.zeros_like(curves)

            def work(stripe: int) -> None:
                for term, curved in enumerate(matrices):
                    loops.apply_curve(y[stripe], terms.curves, term, curved[stripe])

            self.by_stripe(work, y)
        return Streamed(
            matrices, curves, self._weigh_z(terms, z), decay, self.zeros(self.ranks), {}
        )

    def identity(self, y: Floats) -> Streamed:
        """The x matrix that the iteration starts from."""
        nothing = self.zeros(1, self.n_z, self.n_z)
        return Streamed(y[None], curve_table(IDENTITY), nothing, 0.0, self.zeros(self.ranks), {})

    def scan(
        self, x: Streamed, visit: Callable[[int, Floats], object], ranks: Codes | None = None
    ) -> None:
        """Call `visit(first, tile)`, from several threads, for each tile of the x matrix.

        `tile[other, lane]` belongs to the objects ranked `first + lane` and `first + other`: the
        upper triangle. Given `ranks`, it belongs to `ranks[first + lane]` and `other`: whole rows.
        A rank with itself has the similarity of two twins, not 1.
        """
        tiling = self.index.tiling if ranks is None else self.index.tiling_of(ranks)
        tiles = tiling.tiles

        def work(wave: Wave, squares: Floats, tile: int, thread: int) -> None:
            start = tile * LANES if ranks is None else 0
            visit(tile * LANES, self._spread(x, tiles, wave, squares, tile, start, thread))

        for wave in self._waves(tiles, len(x.curves)):
            squares = self._gather("x", tiling, wave, x.matrices, x.curves)
            share_out(partial(work, wave, squares), wave.tiles, self.threads)

    def survey(self, x: Streamed) -> tuple[float, float]:
        """The x matrix's mean and largest off-diagonal value. Keeps its tiles if they fit."""
        tiles = range(0, self.ranks, LANES)
        sums, largest = np.zeros(len(tiles)), np.zeros(len(tiles))
        offsets = np.cumsum([0, *(self.ranks - first for first in tiles)])
        keep = self.dtype.itemsize * LANES * offsets[-1] <= self.budget // 4
        kept = self._buffer("tiles", offsets[-1] if keep else 0, LANES)

        def visit(first: int, tile: Floats) -> None:
            index = first // LANES
            if keep:
                x.tiles[first] = kept[offsets[index] : offsets[index + 1]]
                x.tiles[first][:] = tile
            sums[index], largest[index] = totals.tile_totals(
                tile, self.index.columns.twin_counts[first:]
            )

        self.scan(x, visit)
        return float((sums.sum() + self.n_x) / self.n_x**2), float(largest.max())

    def fold(
        self, x: Streamed, y_terms: Expansion, z_terms: Expansion, y: Floats, z: Floats
    ) -> tuple[Floats, Floats]:
        """Sums over half the pairs of triplets, for the next y and z matrices."""
        y_sums, z_sums = self._new_y(y), np.zeros((self.n_z, self.n_z))
        y_curves, weights = y_terms.curves, self._weigh_z(y_terms, z)
        # Each z term needs a weight matrix as large as y. Those that do not fit take another pass.
        at_once = max(1, self.budget // 4 // y.nbytes)
        for low in range(0, len(z_terms.curves), at_once):
            terms = slice(low, low + at_once)
            z_curves = z_terms.curves[terms]
            shared = len(y_curves) > 0 and np.array_equal(y_curves[-1], z_curves[0])
            curves = np.concatenate([y_curves, z_curves[int(shared) :]])
            self._fold_pass(x, curves, weights, self._weigh_y(z_terms, terms, y), y_sums, z_sums)
            y_curves, weights = y_curves[:0], weights[:0]
        x.tiles.clear()
        return y_sums, striped(z_sums, self.dtype)

    def finish(
        self, sums: Floats, share: Doubles, decay: float, before: Floats
    ) -> tuple[Floats, float, float]:
        """Turn `fold`'s sums into similarities in place.

        Returns the self-similarities, the largest off-diagonal value and the largest change.
        """
        own, found, shares = self.zeros(len(share)), [], self.zeros(sums.shape[1])
        shares[: len(share)] = share
        self.by_stripe(
            lambda s: found.append(totals.finish(sums, shares, decay, before, own, s)), sums
        )
        return own, max(pair[0] for pair in found), max(pair[1] for pair in found)

    def row_sums(self, matrix: Floats) -> Doubles:
        sums = np.zeros((len(matrix), LANES))
        self.by_stripe(lambda stripe: totals.column_sums(matrix[stripe], sums[stripe]), matrix)
        return sums.ravel()

    def by_stripe(self, work: Callable[[int], object], matrix: Floats) -> None:
        threads = self.threads if len(matrix) > 8 else 1
        share_out(lambda stripe, _: work(stripe), range(len(matrix)), threads)

    def _fold_pass(
        self,
        x: Streamed,
        curves: Floats,
        weights: Floats,
        matrices: Floats,
        y_sums: Floats,
        z_sums: Doubles,
    ) -> None:
        index, tiles = self.index, self.index.tiling.tiles
        plain, in_place = curve_table(*[IDENTITY] * len(matrices)), len(curves) == 1
        same = np.may_share_memory(matrices, x.matrices) and np.array_equal(plain, x.curves)
        gathers_x = not (x.tiles or same)

        def fold_wave(wave: Wave) -> None:
            base, (low, high) = wave.base, tiles.first_slot[[wave.tiles.start, wave.tiles.stop]]
            squares = x_squares = self._gather("z", index.tiling, wave, matrices, plain)
            if gathers_x:
                x_squares = self._gather("x", index.tiling, wave, x.matrices, x.curves)
            y_squares = squares[0] if in_place else self._buffer("y", *squares.shape[1:])
            z_rows = self._buffer("z rows", (high - low) * LANES, self.n_z)

            def fold_tile(tile: int, thread: int) -> None:
                values = x.tiles.get(tile * LANES)
                if values is None:
                    values = self._spread(x, tiles, wave, x_squares, tile, tile * LANES, thread)
                rows = z_rows[(tiles.first_slot[tile] - low) * LANES :]
                outputs = y_squares, rows, self._scratch[thread]
                loops.fold(
                    tiles, index.columns, tile, values, curves, weights, squares, base, *outputs
                )

            def add_up(part: int, thread: int) -> None:
                """A thread owns whole sums, so each has one fixed order."""
                if part < 0:
                    totals.add_rows(z_rows, tiles.z[low:high].ravel(), z_sums)
                elif len(weights):
                    where = (wave.spans.start, wave.spans.stop, part, self.parts), base
                    scratch = self._scratch[thread]
                    loops.scatter(
                        tiles, index.of_groups, index.y_pairs, *where, y_squares, y_sums, scratch
                    )

            share_out(fold_tile, wave.tiles, self.threads)
            share_out(add_up, range(-1, min(self.parts, len(y_sums))), self.threads)
            if self.advance and len(weights):
                self.advance(wave.size / tiles.first_square[-1])

        for wave in self._waves(tiles, len(matrices) + gathers_x * len(x.curves) + (not in_place)):
            fold_wave(wave)

    def _weigh_z(self, expansion: Expansion, z: Floats) -> Floats:
        return np.ascontiguousarray(expansion.weights(unstriped(z, self.n_z), slice(None)))

    def _weigh_y(self, expansion: Expansion, terms: slice, y: Floats) -> Floats:
        """Some terms' weights for the y matrix, made in pieces that stay in cache."""
        if expansion is PRODUCT:
            return y[None]
        weights = self._buffer("weights", len(expansion.curves[terms]), *y.shape)

        def work(stripe: int) -> None:
            for low in range(0, self.n_y, 128):
                rows = slice(low, min(low + 128, self.n_y))
                weights[:, stripe, rows] = expansion.weights(y[stripe, rows], terms)

        self.by_stripe(work, y)
        return weights

    def _spread(
        self,
        x: Streamed,
        tiles: Tiles,
        wave: Wave,
        squares: Floats,
        tile: int,
        start: int,
        thread: int,
    ) -> Floats:
        scratch = self._scratch[thread]
        inputs = squares, wave.base, x.weights, x.decay
        loops.spread(tiles, self.index.columns, tile, start, *inputs, x.own, scratch)
        return scratch.tile[: self.ranks - start]

    def _waves(self, tiles: Tiles, copies: int) -> Iterator[Wave]:
        """Runs of spans, long enough to use each stripe of y many times if the budget allows."""
        size, starts = self.dtype.itemsize * copies, tiles.first_square[tiles.first_tile]
        wanted = 3 * size * self.width * (self.width + len(self.index.y_pairs))
        wanted = min(max(wanted, SMALL_WAVE * self.threads), LARGE_WAVE * self.threads)
        room = min(self.budget // 4, wanted) // (size * LANES**2)
        first = 0
        while first < len(starts) - 1:
            fitting = np.searchsorted(starts, starts[first] + room, "right") - 1
            a_tile_each = np.searchsorted(tiles.first_tile, tiles.first_tile[first] + self.threads)
            last = min(int(max(fitting, a_tile_each)), len(starts) - 1)
            in_tiles = range(tiles.first_tile[first], tiles.first_tile[last])
            yield Wave(range(first, last), in_tiles, starts[first], starts[last] - starts[first])
            first = last

    def _gather(
        self, name: str, tiling: Tiling, wave: Wave, matrices: Floats, curves: Floats
    ) -> Floats:
        squares, spans = self._buffer(name, len(curves), wave.size, LANES, LANES), wave.spans
        across = min(self.parts, int(tiling.tiles.stripes[wave.tiles.start]))
        down = min(self.parts // max(1, across), len(spans))
        ends = pairwise(spans.start + len(spans) * part // down for part in range(down + 1))
        parts = [(low, high, stripe, across) for low, high in ends for stripe in range(across)]

        def work(part: tuple[int, int, int, int], thread: int) -> None:
            scratch, pairs = self._scratch[thread], self.index.y_pairs
            loops.gather(*tiling, pairs, part, wave.base, matrices, curves, squares, scratch)

        share_out(work, parts, self.threads)
        return squares

    @cached_property
    def _scratch(self) -> list[loops.Scratch]:
        return [
            loops.Scratch._make(self.zeros(rows, LANES) for rows in self.index.scratch_rows)
            for _ in range(self.threads)
        ]

    def _new_y(self, y: Floats) -> Floats:
        """Zeros like `y`, in the memory of an earlier step's matrix that nothing reads any more."""
        unused = [index for index, (user, _) in enumerate(self._lent) if user() is None]
        memory = self._lent.pop(unused[0])[1] if unused else self.zeros(y.size)
        flat = np.frombuffer(memory.data, y.dtype)  # every view of it keeps this one alive
        self._lent.append((weakref.ref(flat), memory))
        matrix = flat.reshape(y.shape)
        self.by_stripe(lambda stripe: matrix[stripe].fill(0), matrix)
        return matrix

    def _buffer(self, name: str, *shape: int) -> Floats:
        """Reused working memory, since fresh pages cost as much as filling them."""
        size = math.prod(shape)
        if name not in self._buffers or self._buffers[name].size < size:
            self._buffers.pop(name, None)
            self._buffers[name] = self.zeros(size)
        return self._buffers[name][:size].reshape(shape)
