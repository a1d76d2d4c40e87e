import math

import numpy as np
import pytest
from scipy import stats
from scipy.stats import binomtest

from trisim.core.statistics import paired_interval, wilson


@pytest.mark.parametrize("repeats", [2, 5, 40])
@pytest.mark.parametrize("level", [0.9, 0.95])
def test_matches_scipy(repeats, level):
    first, second = np.random.default_rng(repeats).normal(size=(2, repeats))
    interval = paired_interval(first, second, level)
    expected = stats.ttest_rel(first, second).confidence_interval(level)
    assert (interval.low, interval.high) == pytest.approx(expected)


def test_one_repeat_establishes_nothing():
    interval = paired_interval([1.0, np.nan], [3.0, 1.0])
    assert interval.mean == -2
    assert math.isnan(interval.low)
    assert not interval.above_zero


def test_identical_runs_differ_in_neither_direction():
    interval = paired_interval([1, 2, 3], [1, 2, 3])
    assert (interval.low, interval.high) == (0, 0)
    assert not interval.above_zero


@pytest.mark.parametrize(("successes", "trials"), [(0, 1), (3, 10), (40, 40)])
def test_wilson_is_scipys(successes, trials):
    expected = binomtest(successes, trials).proportion_ci(method="wilson")
    assert wilson(successes, trials) == pytest.approx(expected)
    assert wilson(0, 0) == pytest.approx((0, 1))
