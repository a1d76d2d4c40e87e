"""Columns of numbers, such as a language model's relevance score, and how far to trust each."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtri

from trisim.core.arrays import Codes, Doubles, Flags
from trisim.ordering.tuning import Tuning

_LOW_END = 0.8  # how promising a low value is beside an equally high one, until the first positive


class NumericFeatures:
    def __init__(self, numbers: Doubles, tuning: Tuning) -> None:
        self.tuning = tuning
        self.values = np.column_stack([_normal_scores(column) for column in numbers.T])
        # Columns that say the same thing share their weight, so that it does not count twice.
        correlations = self.values.T @ self.values / len(numbers)
        self._sharing = 2 * np.linalg.inv(correlations + np.eye(len(correlations)))

    def opening(self, lots: NDArray[np.uint64]) -> Doubles:
        """Scores for the start, which try both ends. High values are likelier to be the good one.

        `lots` breaks ties, or a large group with the same value would all go first.
        """
        ranks = np.argsort(np.lexsort((lots, self.values.mean(axis=1))))
        normal = ndtri((ranks + 0.5) / len(ranks)) * self.values.any()
        return np.asarray(self.tuning.number_opening * np.maximum(normal, -_LOW_END * normal))

    def scores(self, tasks: Codes, answers: Flags) -> Doubles:
        """Given some answers, of which at least one is positive.

        A column's weight is the posterior mean of the gap between positives and negatives. Its
        prior says that the gap is most likely 0, and otherwise standard normal.
        """
        positives, negatives = self.values[tasks[answers]], self.values[tasks[~answers]]
        # A trusted column brings up negatives with good values too, so they are discounted.
        contrast = self.tuning.number_contrast
        gap = positives.mean(axis=0) - contrast * negatives.sum(axis=0) / (len(negatives) + 1)
        noise = 1 / len(positives) + contrast**2 / (len(negatives) + 1)
        evidence = (gap**2 / noise / (1 + noise) - np.log1p(1 / noise)) / 2
        useful = expit(np.log(self.tuning.number_odds / len(gap)) + evidence)
        weights = self._sharing @ (useful * gap / (1 + noise))
        return np.asarray(self.values @ (self.tuning.number_scale * weights))


def _normal_scores(column: Doubles) -> Doubles:
    """The ranks on a normal scale, so that units and outliers do not matter. A gap is 0."""
    scores, given = np.zeros(len(column)), ~np.isnan(column)
    _, which, ties = np.unique(column[given], return_inverse=True, return_counts=True)
    if len(ties) > 1:
        normal = ndtri((np.cumsum(ties) - ties / 2) / len(which))[which]
        scores[given] = (normal - normal.mean()) / normal.std()
    return scores
