"""UCB1 and Thompson sampling, with each feature as an arm.

An answer counts for every feature that its document matches. A document scores its best
feature's index, so the next task comes from the best arm that still has one.
"""

import numpy as np

from trisim.core.arrays import Codes, Doubles, Flags
from trisim.core.jit import compiled
from trisim.ordering.features import Features
from trisim.ordering.orderer import WeightedFeatures
from trisim.ordering.vectors import CsrIndices


class Bandit(WeightedFeatures):
    def __init__(self, features: Features, seed: int = 0) -> None:
        super().__init__(features, seed)
        self._counts = np.zeros((2, len(self.names)))
        self._counted = 0

    def counts(self) -> Doubles:
        """Each feature's negative answers, then its positive ones."""
        new, rows = slice(self._counted, None), (self.patterns.indptr, self.patterns.indices)
        _count(*rows, self.pattern_of[self.tasks[new]], self.answers[new], self._counts)
        self._counted = self.count
        return self._counts

    def scores(self) -> Doubles:
        best = np.zeros(self.patterns.shape[0])
        _best_of_rows(self.patterns.indptr, self.patterns.indices, self.weights(), best)
        return np.asarray(best[self.pattern_of])


class UCB1(Bandit):
    """Precision so far + sqrt(2 ln answers / the feature's answers); untried features first."""

    def weights(self) -> Doubles:
        negatives, positives = self.counts()
        tried = np.maximum(negatives + positives, 1)
        bounds = positives / tried + np.sqrt(2 * np.log(max(self.count, 1)) / tried)
        return np.where(negatives + positives > 0, bounds, np.inf)


class Thompson(Bandit):
    """A draw from each feature's Beta(1 + positives, 1 + negatives)."""

    def weights(self) -> Doubles:
        negatives, positives = self.counts()
        rng = np.random.default_rng([self.seed, self.count])
        return np.asarray(rng.beta(1 + positives, 1 + negatives))


@compiled
def _count(
    indptr: CsrIndices, indices: CsrIndices, rows: Codes, answers: Flags, counts: Doubles
) -> None:
    for step, row in enumerate(rows):
        for entry in range(indptr[row], indptr[row + 1]):
            counts[int(answers[step]), indices[entry]] += 1


@compiled
def _best_of_rows(indptr: CsrIndices, indices: CsrIndices, weights: Doubles, best: Doubles) -> None:
    for row in range(len(best)):
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            best[row] = max(best[row], weights[np.uint32(indices[entry])])
