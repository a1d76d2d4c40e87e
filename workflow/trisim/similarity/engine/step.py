"""One step of the similarity equations, without ever storing the largest matrix.

The x matrix is a function of the y and z matrices. It is made a tile at a time, and each tile is
contracted into the next y and z matrices. The tiles are taken in batches that fit the memory.
"""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from trisim.core.arrays import Codes, Doubles
from trisim.core.resources import share_out
from trisim.similarity.engine import kernels
from trisim.similarity.engine.expansion import PRODUCT, Expansion, Summary
from trisim.similarity.engine.index import BAND, SPAN_SLOTS, Tiling, TripletIndex
from trisim.similarity.engine.kernels import BLOCK, Tile
from trisim.similarity.engine.simd import LANES, Floats, padded, striped, unstriped, zeros
from trisim.similarity.engine.sparse import Dcsr

SMALL_BATCH, LARGE_BATCH = 2**22, 2**27  # bytes for each thread; smaller batches leave threads idle
PARTS_PER_THREAD = 4  # Work is cut finer than the threads, so that none sits idle for long.


class Implicit(NamedTuple):
    """The largest role's matrix, held as the terms from which any part of it can be computed."""

    matrices: Floats  # the striped y matrix, or a copy for each term with its curve applied
    curves: Doubles
    weights: Floats  # each term's z matrix
    decay: float
    kept_tiles: dict[int, Floats]  # `Engine.summarise` keeps them for the rest of the step


class Batch(NamedTuple):
    """A run of consecutive tiles whose working data is held in memory at the same time."""

    first_span: int
    spans: tuple[Codes, Codes]  # each span's first slot within the batch, and its stripe count
    slots: slice
    tiles: list[Tile]

    def of(self, by_span: Dcsr) -> Dcsr:
        return by_span._replace(first=by_span.first[self.first_span :])


def scratch_heights(index: TripletIndex) -> list[int]:
    """Return the number of vectors in each of a thread's scratch arrays."""
    (_, n_y, n_z), columns = index.sizes, index.columns
    return [
        len(index.order),  # a tile
        len(columns.last_tile) + len(columns.addends),  # the sums by column
        n_z * index.most_slots,  # the weights of a tile's groups
        padded(n_y) + len(index.y_addends) if len(index.y_addends) else 0,  # a stripe's shared sums
        max(BAND, (SPAN_SLOTS + index.most_slots) * BLOCK),  # a span's groups, or a tile's band
    ]


class Engine:
    """Runs the compiled loops on one data set. Threads and memory budget do not affect results."""

    def __init__(self, index: TripletIndex, dtype: DTypeLike, threads: int, budget: int) -> None:
        """`budget` is the memory, in bytes, for working space beside the stored matrices."""
        self.index, self.dtype, self.threads, self.budget = index, np.dtype(dtype), threads, budget
        self.n_x, self.n_y, self.n_z = index.sizes
        self.n_ranks = len(index.order)
        self._twins = np.append(index.twin_counts, np.zeros(LANES)).astype(dtype)
        self._inverse_degree = index.inverse_degrees[0].astype(dtype)
        self._buffers: dict[str, Floats] = {}
        # A progress bar sets this, to be called with each fraction of a step that is finished.
        self.advance: Callable[[float], object] | None = None

    def fresh(self) -> "Engine":
        """Return a copy of this engine that shares none of its working memory."""
        return Engine(self.index, self.dtype, self.threads, self.budget)

    def implicit(self, terms: Expansion, y: Floats, z: Floats, decay: float) -> Implicit:
        """Describe the x matrix that follows from these y and z matrices, without computing it."""
        matrices, curves = y[None], terms.curves
        if terms is not PRODUCT and len(curves) * y.nbytes <= self.budget // 4:
            # Each row of y is read once per triplet, so apply the curves once beforehand.
            matrices = zeros(self.dtype, len(curves), *y.shape)
            curves = PRODUCT.curves.repeat(len(curves), axis=0)

            def work(stripe: int) -> None:
                for term, curved in enumerate(matrices):
                    kernels.apply_curve(y[stripe], terms.curves, term, curved[stripe])

            self._by_stripe(work, y)
        return Implicit(matrices, curves, self._z_weights(terms, z), decay, {})

    def scan(
        self, x: Implicit, visit: Callable[[int, Floats], object], ranks: Codes | None = None
    ) -> None:
        """Call `visit(first, tile)`, from several threads, for each tile of the x matrix.

        `tile[other, lane]` is the similarity of the ranks `first + lane` and `first + other`, so
        the tiles cover one triangle. Given `ranks`, it is that of `ranks[first + lane]` and
        `other`. The diagonal is not set to 1.
        """
        tiling = self.index.tiling if ranks is None else self.index.tiling_of(ranks)

        def work(blocks: Floats, tile: Tile, thread: int) -> None:
            visit(tile.number * LANES, self._expand(x, tiling, tile, blocks, thread))

        for batch in self._batches(tiling, len(x.curves)):
            blocks = self._gather("x", tiling, batch, x.matrices, x.curves)
            share_out(partial(work, blocks), batch.tiles, self.threads)

    def summarise(self, x: Implicit) -> Summary:
        """Find the x matrix's mean and largest off-diagonal value. Keep its tiles if they fit."""
        width, twins = padded(self.n_ranks), self.index.twin_counts
        (sums, diagonal), largest = np.zeros((2, width)), np.zeros(width, self.dtype)
        offsets = np.append(0, np.arange(self.n_ranks, 0, -LANES).cumsum())
        keep = self.dtype.itemsize * LANES * offsets[-1] <= self.budget // 4
        kept = self._buffer("tiles", offsets[-1] if keep else 0, LANES)

        def visit(first: int, tile: Floats) -> None:
            if keep:
                number = first // LANES
                x.kept_tiles[number] = kept[offsets[number] : offsets[number + 1]]
                x.kept_tiles[number][:] = tile
            kernels.tile_totals(tile, self._twins[first:], sums[first:], largest[first:])
            diagonal[first : first + min(LANES, len(tile))] = tile.diagonal()

        self.scan(x, visit)
        among_twins = diagonal[: len(twins)] * (twins > 1)
        total = self.n_x + np.sum(twins * (2 * sums[: len(twins)] + (twins - 1) * among_twins))
        return Summary(float(total / self.n_x**2), float(max(largest.max(), among_twins.max())))

    def contract(
        self, x: Implicit, y_terms: Expansion, z_terms: Expansion, y: Floats, z: Floats
    ) -> tuple[Floats, Floats]:
        """Return the unscaled next y and z matrices, summed over half the pairs of triplets."""
        y_sums, z_sums = zeros(self.dtype, *y.shape), np.zeros((self.n_z + 1, self.n_z))
        y_curves, weights = y_terms.curves, self._z_weights(y_terms, z)
        # Each z term needs a weight matrix as large as y. Those that do not fit take another pass.
        at_once = max(1, self.budget // 4 // y.nbytes)
        for low in range(0, len(z_terms.curves), at_once):
            terms = slice(low, low + at_once)
            z_curves, matrices = z_terms.curves[terms], self._y_weights(z_terms, terms, y)
            shared = len(y_curves) > 0 and np.array_equal(y_curves[-1], z_curves[0])
            curves = np.concatenate([y_curves, z_curves[int(shared) :]])
            self._contract_pass(x, curves, weights, matrices, y_sums, z_sums)
            y_curves, weights = y_curves[:0], weights[:0]
        x.kept_tiles.clear()
        # The implied z's row holds the total of all rows, so subtract the others.
        if (implied := self.index.implied_z) is not None:
            z_sums[implied] -= np.delete(z_sums[:-1], implied, axis=0).sum(axis=0)
        return y_sums, striped(z_sums[:-1], self.dtype)

    def normalise(
        self, sums: Floats, inverse_degree: Doubles, decay: float, before: Floats
    ) -> tuple[Floats, float, float]:
        """Turn the sums of `contract` into similarities, in place.

        Returns the self-similarities, the largest off-diagonal value and the largest change.
        """
        size, (diagonal, scales) = len(inverse_degree), zeros(self.dtype, 2, sums.shape[1])
        scales[:size] = math.sqrt(decay) * inverse_degree
        scratch = zeros(self.dtype, len(sums), LANES + 2, LANES)
        self._by_stripe(
            lambda s: kernels.normalise(sums, s, scales, before, diagonal, scratch[s]), sums
        )
        return diagonal[:size], float(scratch[:, -2].max()), float(scratch[:, -1].max())

    def row_sums(self, matrix: Floats) -> Doubles:
        sums = np.zeros((len(matrix), LANES))
        self._by_stripe(lambda stripe: kernels.column_sums(matrix[stripe], sums[stripe]), matrix)
        return sums.ravel()

    def _contract_pass(
        self,
        x: Implicit,
        curves: Doubles,
        weights: Floats,
        matrices: Floats,
        y_sums: Floats,
        z_sums: Doubles,
    ) -> None:
        index, tiling = self.index, self.index.tiling
        plain, in_place = PRODUCT.curves.repeat(len(matrices), axis=0), len(curves) == 1
        same_blocks = np.may_share_memory(matrices, x.matrices) and np.array_equal(plain, x.curves)
        gathers_x = not (x.kept_tiles or same_blocks)

        def contract_batch(batch: Batch) -> None:
            blocks = x_blocks = self._gather("z", tiling, batch, matrices, plain)
            if gathers_x:
                x_blocks = self._gather("x", tiling, batch, x.matrices, x.curves)
            y_blocks = blocks[0] if in_place else self._buffer("y", *blocks.shape[1:])
            z_blocks = self._buffer("z sums", blocks.shape[2], self.n_z, LANES)

            def contract_tile(tile: Tile, thread: int) -> None:
                values = x.kept_tiles.get(tile.number)
                if values is None:
                    values = self._expand(x, tiling, tile, x_blocks, thread)
                _, sums, mix, _, band = self._scratch[thread]
                inputs = index.columns, tile, values, self._twins, curves, weights, blocks
                kernels.contract_tile(*inputs, (y_blocks, z_blocks), (sums, mix, band))

            def add_up(stripes: Codes | None, thread: int) -> None:
                """Add the batch to the sums. One thread makes each sum, so rounding is fixed."""
                if stripes is None:
                    kernels.add_z_blocks(z_blocks, tiling.z[batch.slots], z_sums)
                elif len(weights):
                    inputs = batch.of(index.transposed_groups), index.y_addends, batch.spans
                    kernels.scatter(*inputs, stripes, y_blocks, y_sums, self._scratch[thread][3:])

            share_out(contract_tile, batch.tiles, self.threads)
            share_out(add_up, [None, *self._parts(len(y_blocks))], self.threads)
            if self.advance and len(weights):
                self.advance(y_blocks[..., 0, 0].size / total_blocks)

        copies = len(matrices) + gathers_x * len(x.curves) + (not in_place)
        batches = list(self._batches(tiling, copies))
        total_blocks = sum(slot[-1] * stripes[0] for slot, stripes in (b.spans for b in batches))
        for batch in batches:
            contract_batch(batch)

    def _z_weights(self, expansion: Expansion, z: Floats) -> Floats:
        """Return each term's weights for the z matrix, with a row of zeros for empty slots."""
        weights = zeros(self.dtype, len(expansion.curves), self.n_z + 1, self.n_z)
        weights[:, :-1] = expansion.weights(unstriped(z, self.n_z), slice(None))
        # A group of the implied z includes the other groups, so their weights must make up for it.
        if (implied := self.index.implied_z) is not None:
            weights[:, np.delete(np.arange(self.n_z), implied)] -= weights[:, [implied]]
        return weights

    def _y_weights(self, expansion: Expansion, terms: slice, y: Floats) -> Floats:
        """Return the chosen terms' weights for the y matrix, computed in cache-sized pieces."""
        if expansion is PRODUCT:
            return y[None]
        weights = self._buffer("weights", len(expansion.curves[terms]), *y.shape)

        def work(stripe: int) -> None:
            for low in range(0, self.n_y, 128):
                rows = slice(low, min(low + 128, self.n_y))
                weights[:, stripe, rows] = expansion.weights(y[stripe, rows], terms)

        self._by_stripe(work, y)
        return weights

    def _expand(
        self, x: Implicit, tiling: Tiling, tile: Tile, blocks: Floats, thread: int
    ) -> Floats:
        first, (out, sums, mix, _, _) = tile.number * LANES, self._scratch[thread]
        if tiling is self.index.tiling:  # Only the upper triangle is needed.
            out = out[: self.n_ranks - first]
        lane_scales = (x.decay * tiling.inverse_degree[first : first + LANES]).astype(self.dtype)
        scales = lane_scales, self._inverse_degree
        kernels.expand_tile(self.index.columns, tile, blocks, x.weights, scales, out, (sums, mix))
        return out

    def _batches(self, tiling: Tiling, copies: int) -> Iterator[Batch]:
        """Split the tiles into batches, as long as is useful and the memory budget allows."""
        tile_slot, span_tile, stripes = tiling.tile_slot, tiling.span_tile, tiling.stripes
        size, width, span_slot = (
            self.dtype.itemsize * copies,
            padded(self.n_y),
            tile_slot[span_tile],
        )
        wanted = 3 * size * width * (width + len(self.index.y_addends))
        wanted = min(max(wanted, SMALL_BATCH * self.threads), LARGE_BATCH * self.threads)
        room = min(self.budget // 4, wanted) // (size * BLOCK * LANES)
        low = 0
        while low < len(stripes):
            base = int(span_slot[low])
            fitting = np.searchsorted(span_slot, base + room // max(1, stripes[low]), "right") - 1
            a_tile_each = np.searchsorted(span_tile, span_tile[low] + self.threads)
            high = min(int(max(fitting, a_tile_each)), len(stripes))
            tiles = [
                Tile(t, int(tile_slot[t]) - base, needed, tiling.z[tile_slot[t] : tile_slot[t + 1]])
                for span, needed in enumerate(stripes[low:high].tolist(), low)
                for t in range(span_tile[span], span_tile[span + 1])
            ]
            spans = span_slot[low : high + 1] - base, stripes[low:high]
            yield Batch(low, spans, slice(base, span_slot[high]), tiles)
            low = high

    def _gather(
        self, name: str, tiling: Tiling, batch: Batch, matrices: Floats, curves: Doubles
    ) -> Floats:
        span_slot, needed = batch.spans
        blocks = self._buffer(name, len(curves), needed[0], span_slot[-1], BLOCK, LANES)
        inputs = batch.of(tiling.groups), self.index.y_addends, batch.spans

        def work(stripes: Codes, thread: int) -> None:
            kernels.gather(*inputs, stripes, matrices, curves, blocks, self._scratch[thread][3:])

        share_out(work, self._parts(needed[0]), self.threads)
        return blocks

    def _parts(self, stripes: int) -> list[Codes]:
        """Deal the stripes round-robin into parts, because the early stripes take more work."""
        count = min(stripes, PARTS_PER_THREAD * self.threads if self.threads > 1 else 1)
        return [np.arange(part, stripes, count) for part in range(count)]

    def _by_stripe(self, work: Callable[[int], object], matrix: Floats) -> None:
        threads = self.threads if len(matrix) > 8 else 1
        share_out(lambda stripe, _: work(stripe), range(len(matrix)), threads)

    @cached_property
    def _scratch(self) -> list[tuple[Floats, ...]]:
        heights = scratch_heights(self.index)
        return [tuple(zeros(self.dtype, n, LANES) for n in heights) for _ in range(self.threads)]

    def _buffer(self, name: str, *shape: int) -> Floats:
        """Return a reusable array, because allocating new memory costs as much as filling it."""
        size = math.prod(shape)
        if name not in self._buffers or self._buffers[name].size < size:
            self._buffers.pop(name, None)
            self._buffers[name] = zeros(self.dtype, size)
        return self._buffers[name][:size].reshape(shape)
