"""Confidence intervals."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

from trisim.core.arrays import Doubles


@dataclass(frozen=True)
class Interval:
    """A mean and its confidence limits. The limits are NaN with fewer than two repeats."""

    mean: float
    low: float
    high: float

    @property
    def above_zero(self) -> bool:
        return self.low > 0


def paired_interval(first: ArrayLike, second: ArrayLike, level: float = 0.95) -> Interval:
    """Student's t interval for the mean of `first - second`, paired by position.

    Pairs with a missing value are left out. When the repeats are random splits of one data set,
    the interval covers the luck of the split, not the luck of having that data set.
    """
    differences = np.asarray(first, dtype=float) - np.asarray(second, dtype=float)
    differences = differences[~np.isnan(differences)]
    count = len(differences)
    mean = float(differences.mean()) if count else np.nan
    if count < 2:
        return Interval(mean, np.nan, np.nan)
    margin = float(margin_of_mean(differences, level))
    return Interval(mean, mean - margin, mean + margin)


def margin_of_mean(repeats: Doubles, level: float = 0.95) -> Doubles:
    """The half-width of Student's t interval for each column's mean. NaN with one row."""
    count = len(repeats)
    spread = repeats.std(axis=0) / np.sqrt(max(count - 1, 1))
    return np.asarray(stdtrit(count - 1, (1 + level) / 2) * spread)


def wilson(successes: ArrayLike, trials: ArrayLike, level: float = 0.95) -> tuple[Doubles, Doubles]:
    """The two ends of Wilson's interval for a share: 0 and 1 where there were no trials."""
    k, n, z = np.asarray(successes, float), np.asarray(trials, float), ndtri((1 + level) / 2)
    return np.clip(wilson_end(k, n, -z), 0, 1), np.clip(wilson_end(k, n, z), 0, 1)


def wilson_end(k: Any, n: Any, z: float) -> Any:
    """One end of Wilson's interval, at the normal quantile z. Numba can compile this function."""
    margin = z * np.sqrt(k * np.maximum(n - k, 0) / (n + (n == 0)) + z**2 / 4)
    return (k + z**2 / 2 + margin) / (n + z**2)
