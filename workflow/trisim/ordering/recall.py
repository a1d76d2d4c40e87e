"""The stopping test of Callaghan and Müller-Hansen (2020), Systematic Reviews 9:273."""

from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from trisim.core.arrays import Codes, Doubles


def most_left(found: int, target: float) -> int:
    """How many positives can be left unfound while recall is at least `target`."""
    # In exact arithmetic: 33 / 0.55 must be 60, not 59.999...
    return int(found / Fraction(str(target))) - found


def missed_target_p(
    labels: ArrayLike, unlabelled: int, target: float, found_before: int = 0
) -> float:
    """The p-value of "recall is still below `target`", given 0/1 labels in the order drawn.

    Each run of most recent labels is read as a random sample of what was unlabelled when the
    run began. Its p-value is the hypergeometric chance of so few positives, if just enough were
    left to miss the target. The test takes the smallest. `found_before` counts positives that
    add to recall but are not among the draws.
    """
    drawn = np.asarray(labels, dtype=np.int64)
    found = found_before + int(drawn.sum())
    missed = most_left(found, target) + 1
    if missed > unlabelled:
        return 0.0
    # Of the runs that hold k positives, the longest has the smallest p-value.
    runs = np.append(np.flatnonzero(drawn[::-1]), len(drawn))
    # Summed here, because importing scipy.stats would take longer than all the rest of `status`.
    log_factorial = gammaln(np.arange(len(drawn) + unlabelled + 1) + 1)

    def log_choose(n: Codes | int, k: Codes | int) -> Doubles:
        return np.asarray(log_factorial[n] - log_factorial[k] - log_factorial[n - k])

    # At most the positives seen in a run means at least `missed` among the unlabelled. The
    # opposite event has fewer terms, and they can be summed for all of the runs at once.
    positives, fewer = np.arange(len(runs)) + missed, np.zeros(len(runs))
    every_way = log_choose(runs + unlabelled, positives)
    for left in range(missed):
        in_run = np.minimum(positives - left, runs)
        ways = log_choose(unlabelled, left) + log_choose(runs, in_run)
        fewer += np.exp(np.where(in_run == positives - left, ways - every_way, -np.inf))
    return max(0.0, 1 - float(fewer.max()))
