"""Computes the *score*, a measure of likeness that is fair to objects with many or few triplets.

The score of two workers is the larger of these two measures, and likewise for two tasks:

- Their *agreement*. Take the worker with fewer answers, and find the share of those answers that
  the other worker also gave. The agreement is the Wilson lower bound on that share.
- Half the inner product of their *profiles*, the vectors from profiles.py that summarise each
  worker's tasks and answers. This measure works even if the two have no task in common.

Objects with identical triplets are called *twins*, and each *class* of twins is scored only once. A
*key* packs a score and an object's code into one integer, so that a larger key is a better
neighbour.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trisim.core.arrays import Codes, Doubles, Singles
from trisim.core.jit import inner, kernel
from trisim.core.progress import progress
from trisim.core.resources import share_out
from trisim.core.statistics import wilson_end
from trisim.similarity.engine.matrices import Matrix
from trisim.similarity.engine.simd import LANES, Floats, above, lowest_bit, vectors, zero
from trisim.similarity.engine.sparse import Csr, Indices, merge_twins
from trisim.similarity.profiles import profiles

PROFILE_WEIGHT = 0.5
NORMAL_QUANTILE = 1.96
AT_ONCE = 4  # This many inner products are computed together, to keep the processor busy.
LAST_CODE = 2**32 - 1
SLACK = 1e-5  # Candidates are pruned with this margin, so that rounding cannot drop a tie.

Keys = NDArray[np.int64]

_wilson_end = inner(wilson_end)


class Profiles(NamedTuple):
    """The vectors that summarise each worker's or task's triplets, sorted by decreasing norm.

    Objects with identical triplets share one vector.
    """

    vectors: Singles  # AT_ONCE rows of zeros pad the end, so that loops can overrun.
    lengths: Singles
    twin_class: Codes


class Partners(NamedTuple):
    """An index from each worker to their (task, answer) pairs, and from each pair to its workers.

    Workers with identical pairs share one entry. To score tasks, the pairs are (worker, answer).
    """

    by_class: Csr
    by_pair: Csr


class Scorer(ABC):
    members: Csr  # the objects in each class of identical objects

    @abstractmethod
    def rows(self, chosen: Codes) -> Floats:
        """Return the scores of the chosen objects with every object."""

    @abstractmethod
    def _best_keys(self, classes: Codes, count: int) -> Keys:
        """Return candidate neighbours for each of `classes` (sets of identical objects).

        The candidates include the `count` best. Each is one integer that packs its score and code.
        """

    def best(self, count: int, threads: int) -> tuple[Codes, Floats]:
        """Return each object's `count` best neighbours and their scores. Lower codes win ties."""
        size, classes = len(self.members.indices), np.arange(len(self.members.indptr) - 1)
        others, scores = np.empty((size, count), np.intp), np.empty((size, count), np.float32)
        height = LANES * min(8, -(-len(classes) // (8 * LANES * threads)))
        starts = range(0, len(classes) if count else 0, height)

        def work(low: int, _: int) -> None:
            block = classes[low : low + height]
            members, keys = self.members.take(block), np.sort(self._best_keys(block, count + 1))
            keys = keys[:, ::-1][:, : count + 1].repeat(members.lengths, axis=0)
            found = LAST_CODE - (keys & LAST_CODE)
            kept = found != members.indices[:, None]
            kept[:, -1] &= ~kept.all(axis=1)  # Drop the object itself, or else the spare last one.
            others[members.indices] = found[kept].reshape(-1, count)
            scores[members.indices] = _scores_of(keys[kept]).reshape(-1, count)
            bar.update()

        with progress("Neighbours", len(starts)) as bar:
            share_out(work, starts, threads)
        return others, scores


class AnswerScorer(Scorer):
    """Scores two answers by their similarity over the geometric mean of their self-similarities."""

    def __init__(self, matrix: Matrix) -> None:
        self.matrix, self.roots = matrix, np.sqrt(matrix.self_similarities())
        codes = np.arange(len(self.roots))
        self.members = Csr.of_sorted(codes, codes, len(codes))

    def rows(self, chosen: Codes) -> Floats:
        normalised = self.matrix.rows(chosen) / np.outer(self.roots[chosen], self.roots)
        scores: Floats = np.minimum(normalised, 1).astype(np.float32)
        return scores

    def _best_keys(self, classes: Codes, count: int) -> Keys:
        bits = np.abs(self.rows(classes)).view(np.int32).astype(np.int64)
        return np.partition(bits << 32 | LAST_CODE - np.arange(bits.shape[1]), -count)[:, -count:]


class AgreementScorer(Scorer):
    """Scores pairs of workers, or pairs of tasks, by the larger of two measures.

    One is how often the two have the same answers. The other compares the vectors from profiles.py
    that summarise their triplets.
    """

    def __init__(
        self, role: int, codes: Sequence[Indices], embedded: Sequence[Doubles], threads: int
    ) -> None:
        a, b = (other for other in range(3) if other != role)
        size, twins = len(embedded[role]), (codes[role], codes[a], codes[b])
        self.twin_class, (classes, first, second) = merge_twins(*twins, size)
        n_classes = self.twin_class.max() + 1
        self.members = Csr.of(self.twin_class, np.arange(size), n_classes)
        pair, keys = pd.factorize(first.astype(np.intp) * len(embedded[b]) + second)
        by_class = Csr.of(classes, pair, n_classes)
        self.partners = Partners(by_class, Csr.of(pair, classes, len(keys)))
        partners = zip(np.divmod(keys, len(embedded[b])), (embedded[a], embedded[b]), strict=True)
        found = profiles(by_class, self.members.lengths, list(partners), threads)
        lengths = np.sqrt(np.einsum("ij,ij->i", found, found))
        order = np.argsort(-lengths, kind="stable")
        padded = np.pad(found[order], [(0, AT_ONCE), (0, 0)])
        self.profiles, self.row = Profiles(padded, lengths[order], order), np.argsort(order)

    def rows(self, chosen: Codes) -> Floats:
        scores = np.empty((len(chosen), len(self.twin_class)), np.float32)
        counts, no_heaps = np.zeros((2, len(self.row) + 1), np.uint32), np.empty((0, 0), np.int64)
        for low in range(0, len(chosen), LANES):
            classes = self.twin_class[chosen[low : low + LANES]]
            lanes, _, block = self._in_lanes(classes)
            found = np.empty((len(classes), len(self.row)), np.float32)
            _profile_scores(lanes, self.profiles, block, found)
            _by_agreement(classes, self.partners, self.members, counts, no_heaps, found)
            scores[low : low + LANES] = found.take(self.twin_class, axis=1)
        scores[np.arange(len(chosen)), chosen] = 1
        return scores

    def _best_keys(self, classes: Codes, count: int) -> Keys:
        """Find the best neighbours by each of the two measures, and merge the two lists.

        If there are fewer than `count`, the objects with the lowest codes are added with score 0.
        """
        by_profile = np.full((len(classes), count), LAST_CODE)
        for low in range(0, len(classes), LANES):
            lanes, reach, block = self._in_lanes(classes[low : low + LANES])
            heaps = by_profile[low : low + LANES]
            _best_by_profile(lanes, reach, self.profiles, self.members, block, heaps)
        # An agreement can matter only if it beats the lowest of the best profile scores.
        by_agreement, floors = by_profile[:, :1].repeat(count, 1), _scores_of(by_profile[:, :1])
        counts = np.zeros((2, len(self.row) + 1), np.uint32)
        _by_agreement(classes, self.partners, self.members, counts, by_agreement, floors)
        first = np.broadcast_to(LAST_CODE - np.arange(count), by_profile.shape)
        keys = np.hstack([by_profile, by_agreement, first]).view(np.uint64)
        # Sort by object, by swapping each key's halves, and keep only each object's higher score.
        swapped = np.sort(keys << 32 | keys >> 32)
        swapped[:, :-1][swapped[:, :-1] >> 32 == swapped[:, 1:] >> 32] = 0
        return (swapped << 32 | swapped >> 32).view(np.int64)

    def _in_lanes(self, classes: Codes) -> tuple[Singles, Singles, Singles]:
        """Lay out the summary vectors of `classes` for SIMD, one vector in each column.

        Returns those columns and their norms, both times PROFILE_WEIGHT, and a scratch array.
        """
        rows, width = self.row[classes], self.profiles.vectors.shape[1]
        lanes = np.zeros((width + 1, LANES), np.float32)
        lanes[:-1, : len(rows)] = PROFILE_WEIGHT * self.profiles.vectors[rows].T
        lanes[-1, : len(rows)] = PROFILE_WEIGHT * self.profiles.lengths[rows]
        return lanes[:-1], lanes[-1], np.zeros((AT_ONCE + 1, LANES), np.float32)


def _scores_of(keys: Keys) -> Singles:
    return (keys >> 32).astype(np.int32).view(np.float32)


@kernel
def _profile_scores(lanes: Singles, profiles: Profiles, block: Singles, scores: Singles) -> None:
    """Fill `scores` with the inner product of each column of `lanes` and each of `profiles`."""
    for row, twin_class in enumerate(profiles.twin_class):
        if row % AT_ONCE == 0:
            _products(vectors(lanes), profiles.vectors, row, vectors(block))
        for lane in range(len(scores)):
            scores[lane, twin_class] = block[row % AT_ONCE, lane]


@kernel
def _best_by_profile(
    lanes: Singles, reach: Singles, profiles: Profiles, members: Csr, block: Singles, heaps: Keys
) -> None:
    """For each column of `lanes`, collect in a heap the objects that match it best.

    A match is the inner product of the column with the object's vector in `profiles`. Those vectors
    come in order of decreasing norm, so the search stops once they are too short to enter any heap.
    `reach` holds each column's norm. The last row of `block` holds each heap's lowest score.
    """
    scores = vectors(block)
    for first in range(0, len(profiles.lengths), AT_ONCE):
        if not above(vectors(reach)[0] * (profiles.lengths[first] * (1 + SLACK)), scores[AT_ONCE]):
            break
        if above(_products(vectors(lanes), profiles.vectors, first, scores), scores[AT_ONCE]):
            for row in range(AT_ONCE):
                better = above(scores[row], scores[AT_ONCE])
                while better:
                    lane, better = lowest_bit(better), better & (better - 1)
                    other = profiles.twin_class[first + row]
                    least = _offer(heaps[lane], block[row, lane], other, members)
                    block[AT_ONCE, lane] = least * (1 - SLACK)


@kernel
def _by_agreement(
    chosen: Codes, partners: Partners, members: Csr, counts: Indices, heaps: Keys, scores: Singles
) -> None:
    """Score how often each of `chosen` gives the same answers as every other worker or task.

    If `heaps` is empty, each agreement replaces its entry of `scores` if it is higher. Otherwise
    the agreements of chosen[i] are pushed onto heaps[i], and scores[i, 0] is a threshold below
    which they may be skipped.
    """
    (indptr, pairs), (pair_indptr, classes) = partners
    repeats, met = counts[0], counts[1]  # counts of shared pairs; the classes that share any
    for lane, this in enumerate(chosen):
        n_met, degree = np.uint32(0), indptr[this + 1] - indptr[this]
        for index in range(indptr[this], indptr[this + 1]):
            for entry in range(pair_indptr[pairs[index]], pair_indptr[pairs[index] + 1]):
                other = met[n_met] = classes[entry]
                n_met = np.uint32(n_met + (repeats[other] == 0))
                repeats[other] += 1
        floor = scores[lane, 0] if len(heaps) else np.float32(0)
        for index in range(n_met):
            other = met[index]
            k, n, repeats[other] = repeats[other], min(degree, indptr[other + 1] - indptr[other]), 0
            # Wilson's bound is at most k / (n + z²), which is much quicker to test.
            if k * 1.001 > floor * (n + NORMAL_QUANTILE**2):
                score = np.float32(_wilson_end(np.float64(k), np.float64(n), -NORMAL_QUANTILE))
                if len(heaps):
                    floor = _offer(heaps[lane], score, np.intp(other), members)
                elif score > scores[lane, other]:
                    scores[lane, other] = score


@inner
def _products(lanes: Floats, profiles: Singles, first: int, out: Floats) -> Floats:
    """Write to `out` the inner products of each vector in `lanes` with AT_ONCE rows of `profiles`.

    The rows start at `first`, and negative products become 0. Returns each vector's largest
    product.
    """
    a = b = c = d = zero(lanes)
    for axis in range(profiles.shape[1]):
        a += lanes[axis] * profiles[first, axis]
        b += lanes[axis] * profiles[first + 1, axis]
        c += lanes[axis] * profiles[first + 2, axis]
        d += lanes[axis] * profiles[first + 3, axis]
    out[0], out[1], out[2], out[3] = max(a, 0), max(b, 0), max(c, 0), max(d, 0)
    largest: Floats = max(max(out[0], out[1]), max(out[2], out[3]))
    return largest


@inner
def _offer(heap: Keys, score: np.float32, twin_class: int | np.intp, members: Csr) -> np.float32:
    """Push the identical objects of `twin_class`, each with `score`, onto a fixed-size min-heap.

    The heap keeps only the best objects. Returns the lowest score that it then holds.
    """
    bits = np.int64(np.float32(score).view(np.int32)) << 32
    for entry in range(members.indptr[twin_class], members.indptr[twin_class + 1]):
        key, parent, child = bits | LAST_CODE - np.int64(members.indices[entry]), 0, 1
        if key <= heap[0]:
            break
        while child < len(heap):
            if child + 1 < len(heap):
                child += heap[child + 1] < heap[child]
            if heap[child] >= key:
                break
            heap[parent], parent, child = heap[child], child, 2 * child + 1
        heap[parent] = key
    return np.int32(heap[0] >> 32).view(np.float32)
