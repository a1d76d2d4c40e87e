import numpy as np
import pytest

from trisim.core.statistics import Interval, paired_interval
from trisim.studies.report.content import Verdict
from trisim.studies.verdicts import LEAST_POINTS, judge, verdict_on, verdict_on_parts

WIN, LOSS = Interval(2, 1, 3), Interval(-2, -3, -1)
AHEAD, BEHIND = Interval(1, -1, 3), Interval(-1, -3, 1)
SLIVER, ONE_REPEAT = Interval(0.01, 0.009, 0.011), Interval(2, np.nan, np.nan)


@pytest.mark.parametrize(
    ("gains", "verdict"),
    [
        ([WIN] * 25, Verdict.HELD),
        ([WIN] * 24 + [AHEAD], Verdict.PARTLY),
        ([WIN] * 13 + [LOSS] * 12, Verdict.PARTLY),
        ([WIN] + [LOSS] * 24, Verdict.FAILED),
        ([WIN, LOSS], Verdict.FAILED),
        ([WIN] + [BEHIND] * 24, Verdict.FAILED),
        ([WIN, AHEAD, BEHIND], Verdict.WITHIN_NOISE),
        ([AHEAD, AHEAD, LOSS], Verdict.FAILED),
        ([SLIVER], Verdict.FAILED),
        ([AHEAD, AHEAD, Interval(-0.01, -0.011, -0.009)], Verdict.WITHIN_NOISE),
        ([ONE_REPEAT], Verdict.WITHIN_NOISE),
        ([Interval(np.nan, np.nan, np.nan)], Verdict.FAILED),
        ([], Verdict.UNTESTED),
    ],
)
def test_results_of_each_kind(gains, verdict):
    assert verdict_on(gains, LEAST_POINTS) == verdict


def test_conditions_follow_the_same_rule():
    for true in range(6):
        parts = [True] * true + [False] * (5 - true)
        assert verdict_on_parts(parts) == verdict_on([WIN if p else LOSS for p in parts], 1)


def test_the_evidence_counts_what_the_verdict_counts():
    assert judge([WIN, SLIVER, LOSS], 0.1, "So.")[1] == "1 of 3 comparisons won, 1 lost. So."


@pytest.mark.parametrize(("comparisons", "low", "high"), [(1, 0.015, 0.035), (5, 0, 0.002)])
def test_false_alarms_where_nothing_differs(comparisons, low, high):
    noise = np.random.default_rng(0).normal(size=(2000, comparisons, 2, 5))
    verdicts = [verdict_on([paired_interval(*pair) for pair in run], 0.1) for run in noise]
    assert low <= np.isin(verdicts, [Verdict.HELD, Verdict.PARTLY]).mean() <= high
