"""The loops that score pairs and keep each object's best. scores.py defines the score.

A *key* is a score's bits and then the other object's code, negated: larger keys are better
neighbours, and ties go to the lower code. Twins are scored once, as their *pattern*. `pairs` lists
each pattern's pairs of partners, and `holders` each pair's patterns.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trisim.core.arrays import Codes, Singles
from trisim.core.jit import compiled
from trisim.core.statistics import wilson_end
from trisim.similarity.engine.lists import Indices, Lists
from trisim.similarity.engine.simd import LANES, Floats, above, lowest_bit, vectors, zero

PROFILE_WEIGHT = 0.5
NORMAL_QUANTILE = 1.96
AT_ONCE = 4  # profiles, so that their sums do not wait for one another
LAST_CODE = 2**32 - 1
SLACK = 1e-5  # in a quick test, so that it lets ties and rounding errors through

Keys = NDArray[np.int64]

_wilson_end = compiled(wilson_end)


class Profiles(NamedTuple):
    """The longest first."""

    vectors: Singles  # with AT_ONCE rows of zeros at the end
    lengths: Singles
    pattern: Codes  # per row
    row: Codes  # per pattern


def to_keys(scores: Floats) -> Keys:
    bits = np.abs(scores).astype(np.float32).view(np.int32).astype(np.int64)
    return bits << 32 | LAST_CODE - np.arange(scores.shape[1])


def from_keys(keys: Keys) -> tuple[Codes, Singles]:
    return LAST_CODE - (keys & LAST_CODE), (keys >> 32).astype(np.int32).view(np.float32)


def by_length(profiles: Singles) -> Profiles:
    lengths = np.sqrt(np.einsum("ij,ij->i", profiles, profiles))
    order = np.argsort(-lengths, kind="stable")
    padded = np.zeros((len(order) + AT_ONCE, profiles.shape[1]), np.float32)
    profiles.take(order, axis=0, out=padded[: len(order)])
    return Profiles(padded, lengths[order], order, np.argsort(order))


@compiled
def score_rows(profiles: Profiles, pairs: Lists, holders: Lists, chosen: Codes) -> Singles:
    """The scores of up to LANES patterns with every pattern."""
    size = len(profiles.pattern)
    lanes, block = _in_lanes(profiles, chosen), np.empty((AT_ONCE, LANES), np.float32)
    scores = np.empty((len(chosen), size), np.float32)
    for first in range(0, size, AT_ONCE):
        _products(vectors(lanes, 0), profiles.vectors, first, vectors(block, 0))
        for row in range(first, min(first + AT_ONCE, size)):
            for lane in range(len(chosen)):
                scores[lane, profiles.pattern[row]] = block[row - first, lane]
    repeats, met = np.zeros(size, np.uint32), np.empty(size + 1, np.uint32)
    for lane, this in enumerate(chosen):
        for other in met[: _count_repeats(pairs, holders, this, repeats, met)]:
            agreement = _agreement(repeats[other], _fewer(pairs.starts, this, other))
            scores[lane, other], repeats[other] = max(scores[lane, other], agreement), 0
    return scores


@compiled
def best_keys(
    profiles: Profiles, pairs: Lists, holders: Lists, members: Lists, chosen: Codes, count: int
) -> Keys:
    """The keys of the best objects for each of up to LANES patterns, in no order.

    Their patterns are among the best by profile, the best by agreement and, at 0, the first.
    """
    size, heaps = len(profiles.pattern), _best_by_profile(profiles, chosen, count)
    repeats, met = np.zeros(size, np.uint32), np.empty(size + 1, np.uint32)
    found, best = np.empty((3, count), np.int64), np.empty(size, np.int64)
    for lane, this in enumerate(chosen):
        for index in range(count):
            found[0, index], found[1, index] = heaps[lane, index], heaps[lane, 0]
            found[2, index] = _key(np.float32(0), min(index, size - 1))
        floor = _score(heaps[lane, 0])
        for index in range(_count_repeats(pairs, holders, this, repeats, met)):
            other = met[index]
            k, n, repeats[other] = repeats[other], _fewer(pairs.starts, this, other), 0
            # The bound is at most k / (n + z²), which is much quicker to test.
            if k * 1.001 > floor * (n + NORMAL_QUANTILE**2):
                key = _key(_agreement(k, n), other)
                if key > found[1, 0]:
                    floor = _score(_replace_least(found[1], key))
        heaps[lane] = -1
        _merge(found.ravel(), members, best, heaps[lane])
    return heaps


@compiled
def _merge(keys: Keys, members: Lists, best: Keys, heap: Keys) -> None:
    """Fill a heap with the objects of some patterns, each at its pattern's best key."""
    for key in keys:
        best[_code(key)] = key
    for key in keys:
        best[_code(key)] = max(best[_code(key)], key)
    for key in keys:
        pattern = _code(key)
        if best[pattern] == key:
            best[pattern] = -1
            for entry in range(members.starts[pattern], members.starts[pattern + 1]):
                own_key = _key(_score(key), members.entries[entry])
                if own_key < heap[0]:
                    break
                _replace_least(heap, own_key)


@compiled
def _best_by_profile(profiles: Profiles, chosen: Codes, count: int) -> Keys:
    """A heap for each pattern. Few scores enter one, so a whole vector is tested at once.

    The search ends when the other profiles are too short to enter any.
    """
    heaps, lanes = np.full((len(chosen), count), LAST_CODE), _in_lanes(profiles, chosen)
    block, limits = np.empty((AT_ONCE, LANES), np.float32), np.zeros((2, LANES), np.float32)
    for lane, this in enumerate(chosen):
        limits[1, lane] = PROFILE_WEIGHT * (1 + SLACK) * profiles.lengths[profiles.row[this]]
    scores, floor, reach = vectors(block, 0), vectors(limits, 0), vectors(limits, 1)[0]
    for first in range(0, len(profiles.pattern), AT_ONCE):
        if not above(reach * profiles.lengths[first], floor[0]):
            break
        if above(_products(vectors(lanes, 0), profiles.vectors, first, scores), floor[0]):
            for row in range(AT_ONCE):
                better = above(scores[row], floor[0])
                while better:
                    lane, better = lowest_bit(better), better & (better - 1)
                    key = _key(block[row, lane], profiles.pattern[first + row])
                    if key > heaps[lane, 0]:
                        limits[0, lane] = _score(_replace_least(heaps[lane], key)) * (1 - SLACK)
    return heaps


@compiled
def _in_lanes(profiles: Profiles, chosen: Codes) -> Singles:
    lanes = np.zeros((profiles.vectors.shape[1], LANES), np.float32)
    for lane, this in enumerate(chosen):
        for axis in range(len(lanes)):
            lanes[axis, lane] = PROFILE_WEIGHT * profiles.vectors[profiles.row[this], axis]
    return lanes


@compiled
def _products(lanes: Floats, profiles: Singles, first: int, out: Floats) -> Floats:
    """The lanes' inner products with AT_ONCE profiles, at least 0. Returns the largest."""
    a = b = c = d = zero(lanes)
    for axis in range(profiles.shape[1]):
        a += lanes[axis] * profiles[first, axis]
        b += lanes[axis] * profiles[first + 1, axis]
        c += lanes[axis] * profiles[first + 2, axis]
        d += lanes[axis] * profiles[first + 3, axis]
    out[0], out[1], out[2], out[3] = max(a, 0), max(b, 0), max(c, 0), max(d, 0)
    largest: Floats = max(max(out[0], out[1]), max(out[2], out[3]))
    return largest


@compiled
def _count_repeats(pairs: Lists, holders: Lists, this: int, repeats: Indices, met: Indices) -> int:
    """Count the pairs that each pattern shares with this one, and list in `met` those that do."""
    found, (starts, patterns) = np.uint32(0), holders
    for pair in pairs.entries[pairs.starts[this] : pairs.starts[this + 1]]:
        for entry in range(starts[pair], starts[pair + 1]):
            other = met[found] = patterns[entry]
            found = np.uint32(found + (repeats[other] == 0))
            repeats[other] += 1
    return int(found)


@compiled
def _fewer(starts: Indices, a: int, b: int) -> int:
    return int(min(starts[a + 1] - starts[a], starts[b + 1] - starts[b]))


@compiled
def _agreement(repeats: int, triplets: int) -> np.float32:
    return np.float32(_wilson_end(np.int64(repeats), np.int64(triplets), -NORMAL_QUANTILE))


@compiled
def _key(score: np.float32, other: int) -> np.int64:
    return np.int64(np.float32(score).view(np.int32)) << 32 | LAST_CODE - np.int64(other)


@compiled
def _code(key: np.int64) -> np.int64:
    return LAST_CODE - (key & LAST_CODE)


@compiled
def _score(key: np.int64) -> np.float32:
    return np.int32(key >> 32).view(np.float32)


@compiled
def _replace_least(heap: Keys, key: np.int64) -> np.int64:
    """Put a key in the place of a heap's least, and return the new least."""
    parent, child = 0, 1
    while child < len(heap):
        child += heap[min(child + 1, len(heap) - 1)] < heap[child]
        if heap[child] >= key:
            break
        heap[parent], parent, child = heap[child], child, 2 * child + 1
    heap[parent] = key
    return np.int64(heap[0])
