"""ML, ML_PCA and the switch from SFSelect to ML: weights from logistic regression.

The fit is scikit-learn's with C = 1. It is written out because the study refits some 50,000
times, and a warm Newton step is many times quicker than a call to a library.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from trisim.core.arrays import Codes, Doubles
from trisim.core.errors import InputError
from trisim.core.jit import compiled, compiled_fastmath
from trisim.ordering.features import Features
from trisim.ordering.orderer import WeightedFeatures
from trisim.ordering.sfselect import SFSelect

VARIANCE_KEPT = 0.8
MOST_FEATURES_FOR_PCA = 5000
_TOLERANCE = 1e-4  # on the gradient's length, which bounds the error of the penalised weights


class Logistic(WeightedFeatures):
    """The empty feature's weight is the intercept."""

    def __init__(self, features: Features, seed: int = 0) -> None:
        super().__init__(features, seed)
        self._weights = np.zeros(len(self.names))
        self._basis = np.empty((0, len(self.names)))
        self._totals, self._positives = np.zeros((2, self.patterns.shape[0]))  # of each pattern
        self._fitted = 0

    def weights(self) -> Doubles:
        if self._fitted < self.count and 0 < np.count_nonzero(self.answers) < self.count:
            new = self.pattern_of[self.tasks[self._fitted :]]
            np.add.at(self._totals, new, 1.0)
            np.add.at(self._positives, new[self.answers[self._fitted :]], 1.0)
            seen = (self._totals > 0).nonzero()[0]
            self._weights, self._fitted = self._weights.copy(), self.count
            _fit(
                (self.patterns.indptr, self.patterns.indices, seen),
                self._totals[seen], self._positives[seen], self._basis, self._weights,
                np.empty((2, len(seen))), np.empty((5, len(self.names))),
            )  # fmt: skip
        return self._weights


class LogisticOnComponents(Logistic):
    """Regression on orthonormal components is regression with the weights kept in their span."""

    def __init__(self, features: Features, seed: int = 0) -> None:
        super().__init__(features, seed)
        if len(self.names) - 1 > MOST_FEATURES_FOR_PCA:
            raise InputError(f"ml_pca takes at most {MOST_FEATURES_FOR_PCA:,} features. Use ml.")
        weighted = csr_array(self.patterns.multiply(np.bincount(self.pattern_of)[:, None]))
        moments = (self.patterns.T @ weighted).toarray() / len(features)
        mean = moments[-1]  # the products with the empty feature
        covariance = moments - np.outer(mean, mean)
        variances, components = np.linalg.eigh(covariance[:-1, :-1])
        reached = np.cumsum(variances[::-1])
        kept = int(np.argmax(reached >= VARIANCE_KEPT * reached[-1])) + 1
        self._basis = np.zeros((kept + 1, len(self.names)))
        self._basis[:-1, :-1] = components.T[-kept:]
        self._basis[-1, -1] = 1


class Switch(Logistic):
    """SFSelect for the first answers, then ML."""

    def __init__(self, features: Features, seed: int = 0, switch_at: int = 1000) -> None:
        super().__init__(features, seed)
        self.switch_at = switch_at
        self._first = SFSelect(features, seed)

    def weights(self) -> Doubles:
        if self.count >= self.switch_at:
            return super().weights()
        self._first.tell(self.tasks[self._first.count :], self.answers[self._first.count :])
        return self._first.weights()


Rows = tuple[NDArray[np.int32], NDArray[np.int32], Codes]  # indptr, indices, the rows to use


@compiled
def _fit(
    rows: Rows,
    totals: Doubles,
    positives: Doubles,
    basis: Doubles,
    weights: Doubles,
    by_row: Doubles,
    by_feature: Doubles,
) -> None:
    """Newton's method on `weights`, within the span of `basis` unless that is empty.

    The last two are room to work in. Array expressions would take seconds more to compile.
    """
    values, curvatures = by_row[0], by_row[1]
    step, residual, direction = by_feature[0], by_feature[1], by_feature[2]
    product, spare = by_feature[3], by_feature[4]
    for _ in range(100):
        for row in range(len(totals)):
            chance = 1 / (1 + math.exp(-max(_sum(rows, row, weights), -500.0)))
            values[row] = totals[row] * chance - positives[row]
            curvatures[row] = totals[row] * chance * (1 - chance)
        _gather(rows, values, weights, basis, residual, spare)
        size = _dot(residual, residual)
        if size < _TOLERANCE**2:
            return
        # Conjugate gradients, until the residual is a thirtieth of the gradient.
        enough = max(size / 900, _TOLERANCE**2 / 4)
        for feature in range(len(weights)):
            step[feature], direction[feature] = 0, residual[feature]
        for _ in range(2 * len(weights)):
            for row in range(len(totals)):
                values[row] = curvatures[row] * _sum(rows, row, direction)
            _gather(rows, values, direction, basis, product, spare)
            length = size / _dot(direction, product)
            for feature in range(len(weights)):
                step[feature] += length * direction[feature]
                residual[feature] -= length * product[feature]
            size, before = _dot(residual, residual), size
            if size < enough:
                break
            for feature in range(len(weights)):
                direction[feature] = residual[feature] + size / before * direction[feature]
        # The curvature along the step grows at most e-fold for each unit that a margin moves,
        # so this length is sure to descend, and it tends to 1 near the minimum.
        largest = 1e-9
        for row in range(len(totals)):
            largest = max(largest, abs(_sum(rows, row, step)))
        for feature in range(len(weights)):
            weights[feature] -= math.log1p(largest) / largest * step[feature]


@compiled
def _gather(
    rows: Rows, values: Doubles, penalised: Doubles, basis: Doubles, sums: Doubles, spare: Doubles
) -> None:
    """Set `sums` to X.T @ values + penalised (without the intercept), projected on the basis."""
    indptr, indices, used = rows
    for feature in range(len(sums)):
        sums[feature] = penalised[feature]
    sums[-1] = 0
    for row, value in enumerate(values):
        for entry in range(np.uint64(indptr[used[row]]), np.uint64(indptr[used[row] + 1])):
            sums[np.uint32(indices[entry])] += value
    if len(basis):
        for feature in range(len(sums)):
            spare[feature], sums[feature] = sums[feature], 0
        for component in range(len(basis)):
            length = _dot(basis[component], spare)
            for feature in range(len(sums)):
                sums[feature] += length * basis[component, feature]


@compiled
def _sum(rows: Rows, row: int, weights: Doubles) -> float:
    indptr, indices, used = rows
    total = 0.0
    for entry in range(np.uint64(indptr[used[row]]), np.uint64(indptr[used[row] + 1])):
        total += weights[np.uint32(indices[entry])]
    return total


@compiled_fastmath
def _dot(first: Doubles, second: Doubles) -> float:
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total
