"""The default ordering method: a linear model of the text, started from keywords or a question.

A document's score is prior + (weights + feedback) . vector, where the vector holds its terms. The
prior is a starting score from the keywords. The weights come from a squared-hinge SVM, and favour
the few terms that separate the labels so far. The feedback (relevance feedback) spreads weight over
all the terms of the positives found. Any numeric columns add a score of their own.
`docs/methods/ordering.md` gives the equations.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, ndtri

from trisim.core.arrays import Codes, Doubles, Flags, Singles
from trisim.core.jit import compiled_fastmath
from trisim.ordering.features import Features
from trisim.ordering.orderer import Orderer
from trisim.ordering.tuning import Tuning
from trisim.ordering.vectors import TOP, CsrArrays, dot, likeness, products, sum_rows

_TOLERANCE = 2e-3  # the SVM's fit ends when no score is further than this from its optimum
_MANY_LABELS = 10_000  # beyond this many labels, the tolerance grows in proportion
_MOST_PASSES = 1000
_GOLDEN_RATIO = (1 + 5**0.5) / 2  # the fractional parts of its multiples are evenly spread
_LOW_END = 0.8  # Before any positive, a column's low values score this share of its high ones.


class TextModel(Orderer):
    """Ranks documents by their text. Its "opening" is the phase before the first positive."""

    def __init__(self, features: Features, seed: int = 0, question: str = "") -> None:
        super().__init__(features, seed)
        self._rows, mean, self._prior, *_ = features.vectors
        tuning, (keywords, numbers) = features.tuning, features.keywords_and_numbers
        self._matched = np.diff(keywords.indptr) > 0
        # A blank positive would teach the model only to avoid text, so it does not end the opening.
        self._telling = (np.diff(features.counts.indptr) > 0) | self._matched | bool(numbers.size)
        self._numeric = NumericColumns(numbers, tuning) if numbers.size else None
        self._unhinted = self._numeric.opening(self.tie_break_keys) if self._numeric else 0.0
        self._hint = self._prior.astype(float)
        if question:
            self._hint += tuning.question * likeness(features.vectors, question, tuning)
        self._weights = np.zeros_like(mean)
        self._duals = np.zeros(len(features))  # one for each label; 0 or less for a negative
        self._mean_roots = mean**tuning.feedback_power
        self._sums, self._sum_roots = np.zeros(len(mean)), np.zeros_like(mean)  # of the positives
        self._feedback, self._positives = np.zeros_like(mean), 0

    def next(self, k: int = 1, exclude: ArrayLike = ()) -> Codes:
        """Return the next `k` tasks. Until a positive is found, some may be picked at random.

        The share of random picks grows with each negative that the keywords or question suggested.
        """
        if not (self._in_opening() and self._hint.any()):
            return super().next(k, exclude)
        last_of_top = np.sort(self._hint)[-TOP:][0]
        failures = np.sum(self._matched[self.tasks] | (self._hint[self.tasks] >= last_of_top))
        share = np.exp(1 - failures / self.features.tuning.patience)
        turns = self.count + np.arange(min(k, len(self.features)))
        by_hint = turns * _GOLDEN_RATIO % 1 < share
        hinted = super().next(int(by_hint.sum()), exclude)
        others = self._best(self._unhinted, int(np.sum(~by_hint)), np.append(exclude, hinted))
        places = np.append(turns[by_hint][: len(hinted)], turns[~by_hint][: len(others)])
        return np.append(hinted, others)[np.argsort(places)]

    def scores(self) -> NDArray[np.floating]:
        if self._in_opening():
            scores: NDArray[np.floating] = self._hint + self._unhinted
            if self._matched.any():
                # Negatives show which keywords to try next. But among documents with no keyword,
                # they would only favour the most unusual, so all of those get the same shift.
                learnt = products(self._rows, self._refit())
                scores += np.where(self._matched, learnt, learnt.mean(dtype=float))
            return scores
        weights, tuning = self._refit(), self.features.tuning
        strength = tuning.feedback + tuning.feedback_growth * self.count / len(self.features)
        length = np.float32(strength * np.linalg.norm(weights[:-1]))
        scores = self._prior + products(self._rows, weights + length * self._towards_positives())
        return scores + self._numeric.scores(self.tasks, self.labels) if self._numeric else scores

    def _in_opening(self) -> bool:
        return not self._telling[self.tasks[self.labels]].any()

    def _refit(self) -> Singles:
        """Bring the SVM's weights up to date with the labels, and return them."""
        tuning, positives = self.features.tuning, int(np.count_nonzero(self.labels))
        # Costly negatives can derail an early search, but help to find the last few positives.
        negative = tuning.negative_cost + tuning.negative_growth * self.count / len(self.features)
        totals = self.count * np.array([negative, tuning.positive_cost])
        if self._matched.any():
            totals += tuning.prior_cost
        costs = totals / np.maximum([self.count - positives, positives], 1)
        labelled = self.tasks, self.labels
        _descend(self._rows, self._prior, *labelled, 0.5 / costs, self._duals, self._weights)
        return self._weights

    def _towards_positives(self) -> Singles:
        """Return the direction from the corpus's mean vector to the positives' mean vector."""
        positives, power = self.tasks[self.labels], self.features.tuning.feedback_power
        if len(new := positives[self._positives :]):
            added = sum_rows(self._rows, new, np.ones(len(new)), len(self._sums))
            changed = np.flatnonzero(added != 0)  # Roots are slow, so only these are recomputed.
            self._sums[changed] += added[changed]
            self._sum_roots[changed] = self._sums[changed] ** power
            direction = self._sum_roots * np.float32(len(positives) ** -power) - self._mean_roots
            direction /= max(float(np.linalg.norm(direction)), 1e-6)
            self._feedback, self._positives = direction.astype(np.float32), len(positives)
        return self._feedback


@compiled_fastmath
def _descend(
    rows: CsrArrays,
    prior: Singles,
    tasks: Codes,
    labels: Flags,
    ridges: Doubles,
    duals: Doubles,
    weights: Singles,
) -> None:
    """Update the SVM's `weights` in place, by dual coordinate descent (Hsieh et al. 2008).

    `duals` holds each label's dual variable. The descent resumes from their last values.
    """
    indptr, indices, data = rows
    order = np.arange(len(tasks) - 1, -1, -1)  # Start with the newest label, which changes most.
    active = len(order)  # a pass visits only this many, since most labels soon stop changing
    # Among very many labels a few are always slightly off, and settling them is slow.
    tolerance = _TOLERANCE * max(1, len(tasks) / _MANY_LABELS)
    state = 1  # the state of a simple random number generator, for shuffling
    for _ in range(_MOST_PASSES):
        settled, kept = True, 0
        for position in range(active):
            place = order[position]
            task, kind, dual = tasks[place], int(labels[place]), duals[place]
            slope = prior[task] + dot(rows, task, weights) - (2 * kind - 1) + ridges[kind] * dual
            if abs(slope) < tolerance / 4 or (dual == 0 and (slope > 0) == labels[place]):
                continue
            order[position], order[kept] = order[kept], place
            kept += 1
            if abs(slope) < tolerance:
                continue
            settled = False
            entries = range(np.uint64(indptr[task]), np.uint64(indptr[task + 1]))
            square = np.float32(0)
            for entry in entries:
                square += data[entry] * data[entry]
            best = dual - slope / (square + ridges[kind])
            duals[place] = max(best, 0.0) if kind else min(best, 0.0)
            change = np.float32(duals[place] - dual)
            for entry in entries:
                weights[np.uint32(indices[entry])] += change * data[entry]
        if settled and active == len(order):
            return
        active = len(order) if settled else kept
        # A fixed order converges slowly when the documents have words in common.
        for position in range(1, active):
            state = state * 48271 % 2147483647
            other = state % (position + 1)
            order[position], order[other] = order[other], order[position]


class NumericColumns:
    """Scores documents by their numeric columns, such as a language model's relevance score.

    How much to trust each column is learnt from the labels.
    """

    def __init__(self, numbers: Doubles, tuning: Tuning) -> None:
        self.tuning = tuning
        self.values = np.column_stack([_normal_scores(column) for column in numbers.T])
        # Columns that say the same thing share their weight, so that it does not count twice.
        correlations = self.values.T @ self.values / len(numbers)
        self._sharing = 2 * np.linalg.inv(correlations + np.eye(len(correlations)))

    def opening(self, lots: NDArray[np.uint64]) -> Doubles:
        """Score documents by their numeric columns alone, for use until a positive is found.

        A column's direction is not yet known, so both extremes score well, and high values best.
        `lots` holds random numbers that break ties, or many equal documents would all go first.
        """
        ranks = np.argsort(np.lexsort((lots, self.values.mean(axis=1))))
        normal = ndtri((ranks + 0.5) / len(ranks)) * self.values.any()
        return np.asarray(self.tuning.number_opening * np.maximum(normal, -_LOW_END * normal))

    def scores(self, tasks: Codes, labels: Flags) -> Doubles:
        """Score every document by its numeric columns. At least one of `labels` must be positive.

        A column's weight is the estimated gap between its mean on positives and on negatives. The
        estimate is a posterior mean, under a prior that the gap is probably 0 and otherwise
        standard normal.
        """
        positives, negatives = self.values[tasks[labels]], self.values[tasks[~labels]]
        # The negatives seen were picked partly for their good values, so their mean is discounted.
        contrast = self.tuning.number_contrast
        gap = positives.mean(axis=0) - contrast * negatives.sum(axis=0) / (len(negatives) + 1)
        noise = 1 / len(positives) + contrast**2 / (len(negatives) + 1)
        evidence = (gap**2 / noise / (1 + noise) - np.log1p(1 / noise)) / 2
        useful = expit(np.log(self.tuning.number_odds / len(gap)) + evidence)
        weights = self._sharing @ (useful * gap / (1 + noise))
        return np.asarray(self.values @ (self.tuning.number_scale * weights))


def _normal_scores(column: Doubles) -> Doubles:
    """Put the ranks on a normal scale, so that units do not matter. An empty cell scores 0."""
    scores, given = np.zeros(len(column)), ~np.isnan(column)
    _, which, ties = np.unique(column[given], return_inverse=True, return_counts=True)
    if len(ties) > 1:
        normal = ndtri((np.cumsum(ties) - ties / 2) / len(which))[which]
        scores[given] = (normal - normal.mean()) / normal.std()
    return scores
