"""Runs one iteration of the similarity equations without storing the largest matrix.

The largest similarity matrix (x) can be computed from the other two (y and z). The engine computes
it LANES columns at a time, and calls such a piece a *tile*. Each tile's contribution is added to
the next y and z matrices. Tiles are processed in batches that fit in memory.
"""

import math
import weakref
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
    """The inputs from which any part of the largest similarity matrix can be computed on demand."""

    matrices: Floats  # the y matrix, or one copy for each of the formula's curves, with it applied
    curves: Doubles
    weights: Floats  # the z matrix after each of the formula's weight functions
    decay: float
    kept_tiles: dict[int, Floats]  # pieces of the result, cached by `Engine.summarise`


class Batch(NamedTuple):
    """Consecutive tiles (pieces of the largest similarity matrix) that are processed together."""

    first_span: int
    spans: tuple[Codes, Codes]  # each span's first slot within the batch, and its stripe count
    slots: slice
    tiles: list[Tile]

    def of(self, by_span: Dcsr) -> Dcsr:
        return by_span._replace(first=by_span.first[self.first_span :])


def scratch_heights(index: TripletIndex) -> list[int]:
    """Return the length, in SIMD vectors, of each temporary array that one thread needs."""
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
        self._lent: list[tuple[weakref.ref[Floats], Floats]] = []  # (a y matrix, its memory)
        # A progress bar sets this, to be called with each fraction of a step that is finished.
        self.advance: Callable[[float], object] | None = None

    def fresh(self) -> "Engine":
        """Return a copy of this engine that shares none of its working memory."""
        return Engine(self.index, self.dtype, self.threads, self.budget)

    def implicit(self, terms: Expansion, y: Floats, z: Floats, decay: float) -> Implicit:
        """Prepare to compute the largest similarity matrix from the other two, `y` and `z`.

        The result holds only the inputs to that computation. Pass it to `scan` to get the values.
        """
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
        """Compute the largest similarity matrix in pieces, and call `visit(first, tile)` on each.

        The calls come from several threads, and the matrix's diagonal is not set to 1. Objects are
        numbered here in the engine's own order. `tile[i, j]` is the similarity of these two
        objects:

        - By default, `first + i` and `first + j`. The pieces then cover one triangle of the matrix.
        - If `ranks` is given, `i` and `ranks[first + j]`.
        """
        tiling = self.index.tiling if ranks is None else self.index.tiling_of(ranks)

        def work(blocks: Floats, tile: Tile, thread: int) -> None:
            visit(tile.number * LANES, self._expand(x, tiling, tile, blocks, thread))

        for batch in self._batches(tiling, len(x.curves)):
            blocks = self._gather("x", tiling, batch, x.matrices, x.curves)
            share_out(partial(work, blocks), batch.tiles, self.threads)

    def summarise(self, x: Implicit) -> Summary:
        """Return the mean and the largest off-diagonal value of the similarity matrix `x`.

        This computes the whole matrix. If memory allows, its pieces are cached in `x.kept_tiles`.
        """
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
        """Return the sums from which `normalise` makes the next `y` and `z` similarity matrices.

        The sums run over pairs of triplets, and count each pair in one order only.
        """
        y_sums, z_sums = self._zeros_like(y), np.zeros((self.n_z + 1, self.n_z))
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
        # The row of `implied_z` (see TripletIndex) holds the total of all rows. Subtract the rest.
        if (implied := self.index.implied_z) is not None:
            z_sums[implied] -= np.delete(z_sums[:-1], implied, axis=0).sum(axis=0)
        return y_sums, striped(z_sums[:-1], self.dtype)

    def normalise(
        self, sums: Floats, inverse_degree: Doubles, decay: float, before: Floats
    ) -> tuple[Floats, float, float]:
        """Turn the `sums` that `contract` returned into a similarity matrix, in place.

        Returns the diagonal as it was before being set to 1, the largest value off the diagonal,
        and the largest change from the matrix `before`.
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
                """Add this batch's results to `y_sums`, or to `z_sums` if `stripes` is None.

                Only one thread writes to each sum, so rounding is the same on every run.
                """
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
        """Apply each weight function of `expansion` to the similarity matrix `z`.

        Each result gets an extra row of zeros, which the padding in a SIMD vector points to.
        """
        weights = zeros(self.dtype, len(expansion.curves), self.n_z + 1, self.n_z)
        weights[:, :-1] = expansion.weights(unstriped(z, self.n_z), slice(None))
        # The sum for `implied_z` (see TripletIndex) also includes every other z object's triplets.
        # Subtract its weights from theirs, so that those triplets are not counted twice.
        if (implied := self.index.implied_z) is not None:
            weights[:, np.delete(np.arange(self.n_z), implied)] -= weights[:, [implied]]
        return weights

    def _y_weights(self, expansion: Expansion, terms: slice, y: Floats) -> Floats:
        """Apply the weight functions of `expansion` that `terms` selects to the matrix `y`.

        The work is done in pieces that fit the processor's cache.
        """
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
        """Split the tiles (pieces of the largest similarity matrix) into batches.

        A batch grows until it reaches the memory budget, or until more tiles would not speed it up.
        """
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
        """Deal the numbers in range(stripes) round-robin into lists, for the threads to share.

        Each number stands for LANES columns of a matrix. The early columns take more work, so
        consecutive ranges would load the threads unevenly.
        """
        count = min(stripes, PARTS_PER_THREAD * self.threads if self.threads > 1 else 1)
        return [np.arange(part, stripes, count) for part in range(count)]

    def _by_stripe(self, work: Callable[[int], object], matrix: Floats) -> None:
        threads = self.threads if len(matrix) > 8 else 1
        share_out(lambda stripe, _: work(stripe), range(len(matrix)), threads)

    @cached_property
    def _scratch(self) -> list[tuple[Floats, ...]]:
        heights = scratch_heights(self.index)
        return [tuple(zeros(self.dtype, n, LANES) for n in heights) for _ in range(self.threads)]

    def _zeros_like(self, y: Floats) -> Floats:
        """Return zeros, if possible in the memory of an earlier y matrix that nobody still holds.

        New memory for each iteration would make a large fit about 15% slower.
        """
        unused = [index for index, (matrix, _) in enumerate(self._lent) if matrix() is None]
        memory = self._lent.pop(unused[0])[1] if unused else zeros(self.dtype, y.size)
        flat = np.frombuffer(memory.data, y.dtype)  # Every view of `flat` keeps it alive.
        self._lent.append((weakref.ref(flat), memory))
        matrix = flat.reshape(y.shape)
        self._by_stripe(lambda stripe: matrix[stripe].fill(0), matrix)
        return matrix

    def _buffer(self, name: str, *shape: int) -> Floats:
        """Return a reusable array, because allocating new memory costs as much as filling it."""
        size = math.prod(shape)
        if name not in self._buffers or self._buffers[name].size < size:
            self._buffers.pop(name, None)
            self._buffers[name] = zeros(self.dtype, size)
        return self._buffers[name][:size].reshape(shape)
