"""The methods of Nemoto, Tajima and Morishima, which order tasks by their 0/1 features alone.

Their paper defines SFSelect, ML (a logistic regression) and ML_PCA. It suggests the others as
future work: switching from SFSelect to ML, and the bandits UCB1 and Thompson sampling.
"""

import math
from abc import abstractmethod

import numpy as np
from scipy.sparse import csr_array, hstack

from trisim.core.arrays import Codes, Doubles, Flags, hash_rows
from trisim.core.errors import InputError
from trisim.core.jit import compiled
from trisim.ordering.features import Features
from trisim.ordering.orderer import Orderer
from trisim.ordering.vectors import CsrArrays, sum_rows

EMPTY_FEATURE = "(any document)"
ACTIVE, INACTIVE, FINISHED = range(3)  # a feature's states in SFSelect
_LEVEL = 0.05  # the significance level of SFSelect's test
_CHI_SQUARE_AT_LEVEL = 3.841458820694124
_ROUNDING = 1e-9
_VARIANCE_KEPT = 0.8  # ML_PCA keeps the components that explain this share of the variance.
_MOST_FEATURES_FOR_PCA = 5000
_TOLERANCE = 1e-4  # ML's fit ends when the gradient is shorter than this


class WeightedFeatures(Orderer):
    """The base of the methods that weight 0/1 features and pick the task with the highest sum.

    Features that match nothing are dropped, and an "empty" one that matches everything is added.
    Documents with the same features share a row of `patterns`, so they are scored and fitted once.
    """

    def __init__(self, features: Features, seed: int = 0) -> None:
        super().__init__(features, seed)
        matches, used = features.matches, np.unique(features.matches.indices)
        self.names = (*(features.names[column] for column in used), EMPTY_FEATURE)
        hashes = hash_rows(matches.tocoo().row, [matches.indices], matches.shape[0])
        _, examples, kinds = np.unique(hashes, return_index=True, return_inverse=True)
        # Loops over the patterns are quicker if those of like length are next to each other.
        by_length = np.argsort(np.diff(matches.indptr)[examples], kind="stable")
        parts = matches[examples[by_length]][:, used], csr_array(np.ones((len(examples), 1)))
        self.patterns = csr_array(hstack(parts, format="csr"))
        self.pattern_of = np.argsort(by_length)[kinds]
        self._rows = self.patterns.indptr, self.patterns.indices, np.ones(self.patterns.nnz)

    @abstractmethod
    def weights(self) -> Doubles:
        """Return each feature's weight given the labels so far, in the order of `self.names`."""

    def scores(self) -> Doubles:
        return np.asarray(self.patterns @ self.weights())[self.pattern_of]


class SFSelect(WeightedFeatures):
    """SFSelect (Algorithm 2 of Nemoto et al.), which drops the features that find few positives.

    An active feature has weight 1. It becomes inactive, with weight 0, when another active feature
    has a significantly higher rate of positives.
    """

    def __init__(self, features: Features, seed: int = 0) -> None:
        super().__init__(features, seed)
        self._states = np.full(len(self.names), ACTIVE)
        self._counts = np.zeros((len(self.names), 2), np.intp)  # negatives, positives
        self._sizes = np.asarray(self.patterns.T @ np.bincount(self.pattern_of), np.intp)
        self._untested = np.zeros(len(self.names), bool)
        self._replayed = 0

    def states(self) -> Codes:
        """Return the state of each feature in `self.names`: ACTIVE, INACTIVE or FINISHED."""
        while self._replayed < self.count:
            self._apply(self.tasks[self._replayed :], self.labels[self._replayed :])
        return self._states.copy()

    def weights(self) -> Doubles:
        return np.where(self.states() == ACTIVE, 1.0, 0.0)

    def answer_next(self, k: int, truth: Flags) -> int:
        """Label up to `k` tasks, but stop when a weight changes, as the order then changes."""
        tasks = self.next(k)
        tasks = tasks[: self._apply(tasks, truth[tasks])]
        self._record(tasks, truth[tasks])
        return len(tasks)

    def _apply(self, tasks: Codes, labels: Flags) -> int:
        state = self._sizes, self._counts, self._states, self._untested
        done = _replay(self._rows, self.pattern_of[tasks], labels, *state)
        self._replayed += done
        return done


@compiled
def _replay(
    rows: CsrArrays,
    patterns: Codes,
    labels: Flags,
    sizes: Codes,
    counts: Codes,
    states: Codes,
    untested: Flags,
) -> int:
    """Add labels to SFSelect's counts until a feature changes state. Return the number added."""
    indptr, indices, _ = rows
    before, changed = states.copy(), False
    for step, pattern in enumerate(patterns):
        for feature in indices[indptr[pattern] : indptr[pattern + 1]]:
            counts[feature, int(labels[step])] += 1
            untested[feature] = True
        # Only a pair in which one feature has new labels needs testing again.
        exhausted = True
        for first in range(len(states)):
            if before[first] == ACTIVE and untested[first]:
                untested[first] = False
                b, a = counts[first, 0], counts[first, 1]
                for second in range(len(states)):
                    d, c = counts[second, 0], counts[second, 1]
                    worse = first if a * d < b * c else second
                    if before[second] == states[worse] == ACTIVE and differ(a, b, c, d):
                        states[worse] = INACTIVE
                        changed = True
        for feature, state in enumerate(states):
            if state == ACTIVE and counts[feature, 0] + counts[feature, 1] < sizes[feature]:
                exhausted = False
        if exhausted:
            for feature, state in enumerate(states):
                states[feature] = ACTIVE if state == INACTIVE else FINISHED
                untested[feature] = changed = True
        if changed:
            return step + 1
    return len(patterns)


@compiled
def differ(a: int, b: int, c: int, d: int) -> bool:
    """Test whether the rates a / (a + b) and c / (c + d) differ, by Fisher's test or chi-square."""
    if a * d == b * c:
        return False
    total = a + b + c + d
    if min(a + b, c + d) * min(a + c, b + d) >= 5 * total:
        margins = float(a + b) * (c + d) * (a + c) * (b + d)
        return total * float(a * d - b * c) ** 2 / margins > _CHI_SQUARE_AT_LEVEL
    # For Fisher's test, compute the probability of each table with these margins from the last.
    first, last = max(0, a - d), a + min(b, c)
    logs = np.zeros(last - first + 1)
    for x in range(first, last):
        ratio = (a + b - x) * (a + c - x) / ((x + 1) * (d - a + x + 1))
        logs[x - first + 1] = logs[x - first] + math.log(ratio)
    peak, as_extreme, every = max(logs), 0.0, 0.0
    for log in logs:
        chance = math.exp(log - peak)
        every += chance
        if log <= logs[a - first] + _ROUNDING:
            as_extreme += chance
    return as_extreme < (_LEVEL - _ROUNDING) * every


class Logistic(WeightedFeatures):
    """Weight the features by a logistic regression with C = 1 (the method ML of Nemoto et al.)."""

    def __init__(self, features: Features, seed: int = 0) -> None:
        super().__init__(features, seed)
        self._weights = np.zeros(len(self.names))
        self._basis = np.empty((0, len(self.names)))  # only ML_PCA has one

    def weights(self) -> Doubles:
        if 0 < np.count_nonzero(self.labels) < self.count:
            patterns = self.pattern_of[self.tasks]
            totals, positives = np.bincount(patterns), np.bincount(patterns, self.labels)
            seen = np.flatnonzero(totals)
            outcomes: tuple[Codes, Doubles] = totals[seen], positives[seen].astype(float)
            self._weights = _fit(self._rows, seen, *outcomes, self._basis, self._weights)
        return self._weights


class LogisticOnComponents(Logistic):
    """Logistic regression on the features' principal components (ML_PCA of Nemoto et al.)."""

    def __init__(self, features: Features, seed: int = 0) -> None:
        super().__init__(features, seed)
        if len(self.names) - 1 > _MOST_FEATURES_FOR_PCA:
            raise InputError(f"ml_pca takes at most {_MOST_FEATURES_FOR_PCA:,} features. Use ml.")
        weighted = csr_array(self.patterns.multiply(np.bincount(self.pattern_of)[:, None]))
        moments = (self.patterns.T @ weighted).toarray() / len(features)
        mean = moments[-1]  # The last feature is always 1, so these are the means.
        covariance = moments - np.outer(mean, mean)
        variances, components = np.linalg.eigh(covariance[:-1, :-1])
        reached = np.cumsum(variances[::-1])
        kept = int(np.argmax(reached >= _VARIANCE_KEPT * reached[-1])) + 1
        self._basis = np.zeros((kept + 1, len(self.names)))
        self._basis[:-1, :-1] = components.T[-kept:]
        self._basis[-1, -1] = 1


class Switch(Logistic):
    """Order by SFSelect for the first `switch_at` labels, and by logistic regression after that."""

    def __init__(self, features: Features, seed: int = 0, switch_at: int = 1000) -> None:
        super().__init__(features, seed)
        self.switch_at = switch_at
        self._first = SFSelect(features, seed)

    def weights(self) -> Doubles:
        if self.count >= self.switch_at:
            return super().weights()
        self._first.tell(self.tasks[self._first.count :], self.labels[self._first.count :])
        return self._first.weights()


@compiled
def _fit(
    rows: CsrArrays, seen: Codes, totals: Codes, positives: Doubles, basis: Doubles, start: Doubles
) -> Doubles:
    """Fit the regression to the `seen` rows by Newton's method, from the weights `start`.

    It is written out because the study refits after every label, where a call to scikit-learn
    would take many times as long.
    """
    weights = start
    for _ in range(100):
        chances = 1 / (1 + np.exp(-_margins(rows, seen, weights)))
        residual = _gradient(rows, seen, totals * chances - positives, weights, basis)
        size = float(residual @ residual)
        if size < _TOLERANCE**2:
            break
        # Conjugate gradients find the step, until the residual is a thirtieth of the gradient.
        enough, curvatures = max(size / 900, _TOLERANCE**2 / 4), totals * chances * (1 - chances)
        step, direction = np.zeros(len(weights)), residual
        for _ in range(2 * len(weights)):
            slopes = curvatures * _margins(rows, seen, direction)
            product = _gradient(rows, seen, slopes, direction, basis)
            length = size / (direction @ product)
            step, residual = step + length * direction, residual - length * product
            size, before = float(residual @ residual), size
            if size < enough:
                break
            direction = residual + size / before * direction
        # The curvature grows by at most a factor of e when a margin moves by 1. So this damped step
        # always lowers the loss, and it becomes a full step near the minimum.
        largest = np.abs(_margins(rows, seen, step)).max() + 1e-9
        weights = weights - math.log1p(largest) / largest * step
    return weights


@compiled
def _margins(rows: CsrArrays, seen: Codes, weights: Doubles) -> Doubles:
    indptr, indices, _ = rows
    margins = np.zeros(len(seen))
    for position, row in enumerate(seen):
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            margins[position] += weights[np.uint32(indices[entry])]
    return margins


@compiled
def _gradient(
    rows: CsrArrays, seen: Codes, slopes: Doubles, weights: Doubles, basis: Doubles
) -> Doubles:
    """Return the gradient of the L2-penalised loss, projected onto `basis` if there is one.

    `slopes` holds the loss's derivative by the score of each `seen` row.
    """
    gradient = sum_rows(rows, seen, slopes, len(weights)) + weights
    gradient[-1] -= weights[-1]  # the intercept is not penalised
    return basis @ gradient @ basis if len(basis) else gradient


class Bandit(WeightedFeatures):
    """The base of the bandit methods, in which a document's score is its best feature's weight."""

    def _tallies(self) -> list[Doubles]:
        """Count the negatives, and the positives, that have each feature."""
        patterns, width = self.pattern_of[self.tasks], len(self.names)
        classes = ~self.labels, self.labels
        return [sum_rows(self._rows, patterns, members.astype(float), width) for members in classes]

    def scores(self) -> Doubles:
        indptr, indices, _ = self._rows
        return np.maximum.reduceat(self.weights().take(indices), indptr[:-1])[self.pattern_of]


class UCB1(Bandit):
    """Weight a feature by its precision plus a bonus for uncertainty. Untried ones come first."""

    def weights(self) -> Doubles:
        negatives, positives = self._tallies()
        tried = np.maximum(negatives + positives, 1)
        bounds = positives / tried + np.sqrt(2 * np.log(max(self.count, 1)) / tried)
        return np.where(negatives + positives > 0, bounds, np.inf)


class Thompson(Bandit):
    """Weight a feature by a random draw from Beta(1 + its positives, 1 + its negatives)."""

    def weights(self) -> Doubles:
        negatives, positives = self._tallies()
        rng = np.random.default_rng([self.seed, self.count])
        return np.asarray(rng.beta(1 + positives, 1 + negatives))
