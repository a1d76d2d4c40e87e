"""The engine's four loops beside what one core of this machine can do at best."""

import time
from collections import Counter
from contextlib import ExitStack
from unittest.mock import patch

import numba
import numpy as np
from generated import MILLION, simulated_ratings

from trisim import TripletSimRank
from trisim.similarity.engine import loops
from trisim.similarity.engine.simd import LANES, vectors, zero, zeros

WORKING_SETS = {"512 kB": 2**19, "8 MB": 2**23, "1 GB": 2**30}


@numba.njit
def multiply_add(array, rounds):
    v = vectors(array, 0)
    a, b, c, d, e, f, g, h, k = v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8]
    for _ in range(rounds):
        a, b, c, d = a * k + k, b * k + k, c * k + k, d * k + k
        e, f, g, h = e * k + k, f * k + k, g * k + k, h * k + k
    v[0] = a + b + c + d + e + f + g + h


@numba.njit
def read(array, rounds):
    v = vectors(array, 0)
    a = b = c = d = zero(v)
    for _ in range(rounds):
        for i in range(len(array) // (4 * LANES)):
            a, b, c, d = a + v[4 * i], b + v[4 * i + 1], c + v[4 * i + 2], d + v[4 * i + 3]
    v[0] = a + b + c + d


@numba.njit
def add_in_place(array, rounds):
    v = vectors(array, 0)
    for _ in range(rounds):
        for index in range(len(array) // LANES):
            v[index] += 1


def best_seconds(function, array, rounds):
    function(array, 1)
    seconds = []
    for _ in range(3):
        start = time.process_time()
        function(array, rounds)
        seconds.append(time.process_time() - start)
    return min(seconds)


def loop_seconds(table):
    """Seconds in each loop during one (1,1,1) step on one thread, and the data's index."""
    spent, model = Counter(), TripletSimRank(threads=1)

    def timing(name, loop):
        def call(*arguments):
            start = time.process_time()
            loop(*arguments)
            spent[name] += time.process_time() - start

        return call

    next(steps := model.steps(table))
    with ExitStack() as stack:
        for name in "gather", "spread", "fold", "scatter":
            stack.enter_context(patch.object(loops, name, timing(name, getattr(loops, name))))
        next(steps)
    return spent, model._index


def limits():
    rounds = 10**7
    seconds = best_seconds(multiply_add, zeros(np.float32, 9 * LANES), rounds)
    print(f"Arithmetic: {2 * 8 * LANES * rounds / seconds / 1e9:.0f} GFLOP/s")
    for name, size in WORKING_SETS.items():
        array = zeros(np.float32, size // 4)
        array[:] = 1
        rates = (2**31 / best_seconds(f, array, 2**31 // size) / 1e9 for f in (read, add_in_place))
        print("{} of data: reads {:.0f} GB/s, adds in place {:.0f} GB/s".format(name, *rates))

    spent, index = loop_seconds(simulated_ratings(**MILLION))
    # Only each loop's sparse part is counted as work, though all of it is timed.
    (tiles, sums), starts = index.tiling, index.columns.of_object.starts.astype(int)
    stripes = tiles.stripes[tiles.first_tile[:-1]]
    by_rows = LANES * int(np.diff(sums.picks.starts[sums.first_sum]) @ stripes)
    by_tiles = LANES * int((starts[-1] - starts[:-1:LANES]).sum())
    work = {"gather": by_rows, "spread": by_tiles, "fold": by_tiles, "scatter": by_rows}
    for name, adds in work.items():
        rate = adds / spent[name] / 1e9
        print(f"{name}: {spent[name]:.2f} s, {4 * rate:.0f} GB/s, {rate:.0f} GFLOP/s")
