"""SFSelect (Algorithm 2 of Nemoto, Tajima and Morishima), keeping its state between answers."""

import math

import numpy as np
from numpy.typing import NDArray

from trisim.core.arrays import Codes, Doubles, Flags
from trisim.core.jit import compiled
from trisim.ordering.features import Features
from trisim.ordering.orderer import WeightedFeatures

ACTIVE, INACTIVE, FINISHED = range(3)
LEVEL = 0.05
_CHI_SQUARE_AT_LEVEL = 3.841458820694124
_ROUNDING = 1e-9


class SFSelect(WeightedFeatures):
    """Weight 1 for a feature until its precision proves lower than another active feature's."""

    def __init__(self, features: Features, seed: int = 0) -> None:
        super().__init__(features, seed)
        self._states = np.full(len(self.names), ACTIVE, np.int64)
        self._counts = np.zeros((len(self.names), 2), np.int64)  # negatives, positives
        self._sizes = np.asarray(self.patterns.T @ np.bincount(self.pattern_of), np.int64)
        self._untested = np.zeros(len(self.names), bool)
        self._replayed = 0
        self._scores: Doubles | None = None

    def states(self) -> NDArray[np.int64]:
        """ACTIVE, INACTIVE or FINISHED for each of `names`."""
        self._catch_up()
        return self._states.copy()

    def weights(self) -> Doubles:
        return np.where(self.states() == ACTIVE, 1.0, 0.0)

    def scores(self) -> Doubles:
        self._catch_up()
        if self._scores is None:
            self._scores = super().scores()
        return self._scores

    def answer_next(self, k: int, labels: Flags) -> int:
        """Stop at the first change of weights, so a batch has the order of single tasks."""
        tasks = self.next(k)
        done = self._apply(tasks, labels[tasks])
        self._record(tasks[:done], labels[tasks[:done]])
        return done

    def _catch_up(self) -> None:
        while self._replayed < self.count:
            self._apply(self.tasks[self._replayed :], self.answers[self._replayed :])

    def _apply(self, tasks: Codes, answers: Flags) -> int:
        done, changed = _replay(
            self.patterns.indptr, self.patterns.indices, self.pattern_of[tasks], answers,
            self._sizes, self._counts, self._states, self._states.copy(), self._untested,
        )  # fmt: skip
        self._replayed += done
        if changed:
            self._scores = None
        return done


@compiled
def _replay(
    indptr: NDArray[np.int32],
    indices: NDArray[np.int32],
    patterns: Codes,
    answers: Flags,
    sizes: NDArray[np.int64],
    counts: NDArray[np.int64],
    states: NDArray[np.int64],
    before: NDArray[np.int64],
    untested: Flags,
) -> tuple[int, bool]:
    """Apply answers until one changes a state. Return how many, and whether a state changed."""
    changed = False
    for step, pattern in enumerate(patterns):
        for feature in indices[indptr[pattern] : indptr[pattern + 1]]:
            counts[feature, int(answers[step])] += 1
            untested[feature] = True
        # Only a pair in which one feature has new answers needs testing again.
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
            return step + 1, True
    return len(patterns), False


@compiled
def differ(a: int, b: int, c: int, d: int) -> bool:
    """Whether a of a + b and c of c + d differ: two-sided, by Fisher's test or chi-square."""
    if a * d == b * c:
        return False
    total = a + b + c + d
    if min(a + b, c + d) * min(a + c, b + d) >= 5 * total:
        margins = float(a + b) * (c + d) * (a + c) * (b + d)
        return total * float(a * d - b * c) ** 2 / margins > _CHI_SQUARE_AT_LEVEL
    # Walk through the tables with these margins, each probability from the one before.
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
    return as_extreme < (LEVEL - _ROUNDING) * every
