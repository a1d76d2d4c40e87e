"""`score`: how alike two objects are, on one scale for busy and quiet ones.

For workers and tasks it is the larger of two measures. *Agreement* is the Wilson lower
bound on the share of the quieter object's triplets that the other repeats. *Profile* is the inner
product of their profiles, which needs no shared triplet, and counts half.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from trisim.core.arrays import Codes, Doubles
from trisim.core.progress import progress
from trisim.core.resources import share_out
from trisim.similarity import nearest
from trisim.similarity.engine.equations import X, Y, Z
from trisim.similarity.engine.lists import Indices, Lists
from trisim.similarity.engine.matrices import Matrix
from trisim.similarity.engine.simd import LANES, Floats
from trisim.similarity.engine.twins import Twins
from trisim.similarity.profiles import profiles


class Scorer(ABC):
    members: Lists  # of each pattern of twins

    @abstractmethod
    def rows(self, chosen: Codes) -> Floats:
        """The scores of the chosen objects with every object."""

    @abstractmethod
    def _best_keys(self, patterns: Codes, count: int) -> nearest.Keys:
        """Those of each pattern's `count` best objects, its own included, in any order."""

    def best(self, count: int, threads: int) -> tuple[Codes, Floats]:
        """Each object's `count` best others and their scores. Ties go to the lower code."""
        size, patterns = len(self.members.entries), np.arange(len(self.members.starts) - 1)
        others, scores = np.empty((size, count), np.intp), np.empty((size, count), np.float32)
        height = LANES * min(8, -(-len(patterns) // (8 * LANES * threads)))
        starts = range(0, len(patterns) if count else 0, height)

        def work(low: int, _: int) -> None:
            block = patterns[low : low + height]
            members, keys = self.members.select(block), np.sort(self._best_keys(block, count + 1))
            found, values = nearest.from_keys(keys[:, ::-1].repeat(members.lengths, axis=0))
            kept = found != members.entries[:, None]
            kept[:, -1] &= ~kept.all(axis=1)  # the last is spare, unless the object itself came up
            others[members.entries] = found[kept].reshape(-1, count)
            scores[members.entries] = values[kept].reshape(-1, count)
            bar.update()

        with progress("Neighbours", len(starts)) as bar:
            share_out(work, starts, threads)
        return others, scores


class AnswerScorer(Scorer):
    """For answers, the score is the similarity over the root of the two self-similarities."""

    def __init__(self, matrix: Matrix) -> None:
        self.matrix, self.roots = matrix, np.sqrt(matrix.own())
        codes = np.arange(len(self.roots))
        self.members = Lists.of(codes, codes, len(codes))

    def rows(self, chosen: Codes) -> Floats:
        normalised = self.matrix.rows(chosen) / np.outer(self.roots[chosen], self.roots)
        scores: Floats = np.minimum(normalised, 1).astype(np.float32)
        return scores

    def _best_keys(self, patterns: Codes, count: int) -> nearest.Keys:
        return np.partition(nearest.to_keys(self.rows(patterns)), -count)[:, -count:]


class AgreementScorer(Scorer):
    """Scores within one role, given the distinct triplets and the embeddings of x, y and z."""

    def __init__(
        self, role: int, codes: Sequence[Indices], embedded: Sequence[Doubles], threads: int
    ) -> None:
        a, b = (other for other in (X, Y, Z) if other != role)
        twins = Twins.of(codes[role], codes[a], codes[b], len(embedded[role]))
        owners, first, second = twins.distinct(codes[role], codes[a], codes[b])
        self.pattern, size = twins.pattern, len(twins.counts)
        self.members = Lists.of_rows(self.pattern, np.arange(len(self.pattern)), size)
        pair, keys = pd.factorize(first.astype(np.intp) * len(embedded[b]) + second)
        pairs = Lists.of_rows(owners, pair, size)
        partners = zip(np.divmod(keys, len(embedded[b])), (embedded[a], embedded[b]), strict=True)
        found = nearest.by_length(profiles(pairs, twins.counts, list(partners), threads))
        self.inputs = found, pairs, Lists.of_rows(pair, owners, len(keys))

    def rows(self, chosen: Codes) -> Floats:
        scores = np.empty((len(chosen), len(self.pattern)), np.float32)
        for tile in _tiles(len(chosen)):
            by_pattern = nearest.score_rows(*self.inputs, self.pattern[chosen[tile]])
            scores[tile] = by_pattern.take(self.pattern, axis=1)
        scores[np.arange(len(chosen)), chosen] = 1
        return scores

    def _best_keys(self, patterns: Codes, count: int) -> nearest.Keys:
        tiles = (patterns[tile] for tile in _tiles(len(patterns)))
        return np.vstack([nearest.best_keys(*self.inputs, self.members, t, count) for t in tiles])


def _tiles(count: int) -> Iterator[slice]:
    return (slice(low, low + LANES) for low in range(0, count, LANES))
