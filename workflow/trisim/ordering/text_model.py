"""The default method: a linear model of the whole text that starts from the keywords.

A document scores prior + (weights + feedback) . vector. The weights minimise

    |weights|² / 2 + the sum over the answers of cost * shortfall²

where the shortfall is how far prior + weights . vector is below 1 for a positive, or above -1 for
a negative. That is a squared-hinge SVM with an offset, solved by dual coordinate descent (Hsieh et
al. 2008). A new answer takes a few passes over the earlier ones.

The SVM leans on the few terms that separate the answers so far. The feedback points from the
corpus's mean to the positives' mean, and its roots spread the weight over all of their terms,
and against the terms that no positive has. Any numeric columns add their own score.
"""

import numpy as np

from trisim.core.arrays import Codes, Doubles, Flags, Singles
from trisim.core.jit import compiled, compiled_fastmath
from trisim.ordering.features import Features
from trisim.ordering.keywords import normalise
from trisim.ordering.numeric import NumericFeatures
from trisim.ordering.orderer import Orderer
from trisim.ordering.terms import count_terms
from trisim.ordering.vectors import CsrArrays, dot, likeness, products

_TOLERANCE = 2e-3  # in score
_MOST_PASSES = 200
_HEAD_START = 20  # how many tasks the question chooses before it takes turns with chance


class TextModel(Orderer):
    def __init__(self, features: Features, seed: int = 0, question: str = "") -> None:
        super().__init__(features, seed)
        self._rows, mean, self._prior, *_ = features.vectors
        keywords, numbers = features.hints
        self._has_keywords = bool(keywords.nnz)
        self._numeric = NumericFeatures(numbers, features.tuning) if numbers.size else None
        self._opening = self._opening_scores(question)
        self._roots = mean**features.tuning.feedback_power
        self._weights = np.zeros_like(mean)
        self._duals = np.zeros(len(features))  # one for each answer; 0 or less for a negative
        self._direction, self._positives = np.zeros_like(mean), 0
        self._sums = np.zeros(len(mean))  # of the positives' vectors
        self._sum_roots = np.zeros_like(mean)
        self._scores, self._fitted = self._prior, 0

    def scores(self) -> Singles:
        positives = int(np.count_nonzero(self.answers))
        # With no keyword or positive, a fit would favour unusual documents, so stay random.
        if self._fitted < self.count and (positives or self._has_keywords):
            _descend(
                self._rows, self._prior, self.tasks, self.answers, 0.5 / self._costs(positives),
                self._duals, self._weights, np.arange(self.count - 1, -1, -1),
            )  # fmt: skip
            if self._positives < positives:
                self._direction, self._positives = self._towards_positives(), positives
            tuning = self.features.tuning
            feedback = tuning.feedback + tuning.feedback_growth * self.count / len(self.features)
            length = np.float32(feedback * np.linalg.norm(self._weights[:-1]))
            weights = self._weights + length * self._direction
            self._scores, self._fitted = self._prior + products(self._rows, weights), self.count
            if self._numeric and positives:
                self._scores += self._numeric.scores(self.tasks, self.answers)
        return self._scores if positives else self._scores + self._opening

    def _opening_scores(self, question: str) -> Singles:
        """What the question and the columns add until the first positive."""
        scores, tuning = np.zeros(len(self.features), np.float32), self.features.tuning
        if question:
            terms = count_terms([normalise(question)], [0], tuning).indices
            alike = likeness(self.features.vectors, terms)
            # A question such as "Is this relevant?" can lead away from the subject. So documents
            # drawn at random get the same scores as the likest do, and the two take turns.
            shared = np.sort(alike)[::-1][_HEAD_START:]
            lucky = np.argsort(~self.tie_break_keys)[: len(shared)]
            alike[lucky] = np.maximum(alike[lucky], shared)
            scores += tuning.question * alike
        if self._numeric:
            scores += self._numeric.opening(self.tie_break_keys)
        return scores

    def _costs(self, positives: int) -> Doubles:
        """Of a negative and a positive.

        Heavy negatives can turn an early search from the subject, but help to find the last few.
        """
        tuning = self.features.tuning
        negative = tuning.negative_cost + tuning.negative_growth * self.count / len(self.features)
        totals = self.count * np.array([negative, tuning.positive_cost])
        if self._has_keywords:
            totals += tuning.prior_cost
        return np.asarray(totals / np.maximum([self.count - positives, positives], 1))

    def _towards_positives(self) -> Singles:
        tasks, power = self.tasks[self.answers], self.features.tuning.feedback_power
        # Roots are slow, so they are taken again only for the terms of the new positives.
        _add_with_roots(self._rows, tasks[self._positives :], power, self._sums, self._sum_roots)
        direction: Singles = self._sum_roots * np.float32(len(tasks) ** -power) - self._roots
        return direction / max(float(np.linalg.norm(direction)), 1e-6)


@compiled
def _add_with_roots(
    rows: CsrArrays, tasks: Codes, power: float, sums: Doubles, roots: Singles
) -> None:
    indptr, indices, data = rows
    for task in tasks:
        for entry in range(indptr[task], indptr[task + 1]):
            sums[indices[entry]] += data[entry]
            roots[indices[entry]] = sums[indices[entry]] ** power


@compiled_fastmath
def _descend(
    rows: CsrArrays,
    prior: Singles,
    tasks: Codes,
    answers: Flags,
    ridges: Doubles,
    duals: Doubles,
    weights: Singles,
    order: Codes,
) -> None:
    """Improve `duals`, and `weights` with them, until every gradient is within the tolerance.

    `order` is that of the first pass over the answers. The newest has the most to change.
    """
    indptr, indices, data = rows
    state = 1
    for _ in range(_MOST_PASSES):
        settled = True
        for answer in order:
            task, kind, dual = tasks[answer], int(answers[answer]), duals[answer]
            slope = prior[task] + dot(rows, task, weights) - (2 * kind - 1) + ridges[kind] * dual
            if abs(slope) < _TOLERANCE or (dual == 0 and (slope > 0) == answers[answer]):
                continue
            settled = False
            entries = range(np.uint64(indptr[task]), np.uint64(indptr[task + 1]))
            square = np.float32(0)
            for entry in entries:
                square += data[entry] * data[entry]
            best = dual - slope / (square + ridges[kind])
            duals[answer] = max(best, 0.0) if kind else min(best, 0.0)
            change = np.float32(duals[answer] - dual)
            for entry in entries:
                weights[np.uint32(indices[entry])] += change * data[entry]
        if settled:
            return
        # A fixed order converges slowly when the documents have words in common.
        for position in range(1, len(order)):
            state = state * 48271 % 2147483647
            other = state % (position + 1)
            order[position], order[other] = order[other], order[position]
