import re
from itertools import combinations_with_replacement

import numpy as np
import pytest

from trisim.core.statistics import Interval, paired_interval
from trisim.studies.verdicts import POINTS, Comparison, Verdict

WIN, LOSS = Comparison("a", Interval(2, 1, 3)), Comparison("a", Interval(-2, -3, -1))
AHEAD, BEHIND = Comparison("a", Interval(1, -1, 3)), Comparison("a", Interval(-1, -3, 1))


def verdict_on(*comparisons):
    return POINTS.judge(comparisons)[0]


@pytest.mark.parametrize(
    ("comparisons", "verdict"),
    [
        ([WIN, WIN, BEHIND], Verdict.SUPPORTED),
        ([WIN] * 24 + [LOSS], Verdict.MIXED),
        ([LOSS, LOSS, AHEAD], Verdict.CONTRADICTED),
        ([WIN] * 4 + [BEHIND] * 21, Verdict.CANNOT_TELL),
        ([Comparison("a", Interval(0.01, 0.009, 0.011))], Verdict.CANNOT_TELL),
        ([Comparison("a", Interval(-2, np.nan, np.nan), 5)], Verdict.CANNOT_TELL),
        # No gain is found, and the paper's is inside the interval, or outside it.
        ([Comparison("a", Interval(-0.1, -0.6, 0.4), 0.3)], Verdict.CANNOT_TELL),
        ([Comparison("a", Interval(-0.1, -0.4, 0.2), 0.3)], Verdict.CONTRADICTED),
        # A smaller gain than the paper's is still in its direction.
        ([Comparison("a", Interval(0.4, 0.2, 0.6), 5)], Verdict.SUPPORTED),
        ([Comparison("a", Interval(0.4, -0.1, 0.9), 5)], Verdict.CANNOT_TELL),
    ],
)
def test_results_of_each_kind(comparisons, verdict):
    assert verdict_on(*comparisons) == verdict


def test_a_small_sure_gain_is_not_shown_as_worse_than_an_undecided_one():
    sure = Comparison("Sure", Interval(0.5, 0.4, 0.6))
    _, evidence = POINTS.judge([sure, AHEAD, LOSS._replace(name="Loss")])
    assert re.findall(r"(\w+): ", evidence) == ["Loss", "Sure"]


def test_one_more_win_never_makes_a_verdict_worse():
    merit = {Verdict.CONTRADICTED: -1, Verdict.SUPPORTED: 1}
    for others in combinations_with_replacement([WIN, AHEAD, BEHIND, LOSS], 4):
        merits = [merit.get(verdict_on(*others, one), 0) for one in (LOSS, BEHIND, AHEAD, WIN)]
        assert merits == sorted(merits)


@pytest.mark.parametrize(("count", "low", "high"), [(1, 0.015, 0.035), (5, 0, 0.002)])
@pytest.mark.parametrize(("gain", "wrong"), [(0, Verdict.SUPPORTED), (0.2, Verdict.CONTRADICTED)])
def test_false_alarms_with_no_gain_and_with_just_the_papers(count, low, high, gain, wrong):
    runs = np.random.default_rng(0).normal(gain, size=(2000, count, 5))
    verdicts = [
        verdict_on(*(Comparison("a", paired_interval(x, 0), 0.2) for x in run)) for run in runs
    ]
    assert low <= verdicts.count(wrong) / len(runs) <= high
