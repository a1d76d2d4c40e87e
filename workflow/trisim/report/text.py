"""Formats numbers and lists for reports."""

import math
from collections.abc import Iterable

from trisim.core.statistics import Interval

MISSING = "\N{EN DASH}"


def number(value: float, spec: str = ".4f") -> str:
    """Format `value` by `spec` with a true minus sign, or return a dash if it is NaN."""
    return MISSING if math.isnan(value) else format(value, spec).replace("-", "\N{MINUS SIGN}")


def spread(mean: float, deviation: float, spec: str = ".4f") -> str:
    """Format a value as "mean ± deviation", or as the mean alone if the deviation is NaN."""
    if math.isnan(deviation):
        return number(mean, spec)
    return f"{number(mean, spec)} ± {number(deviation, spec)}"


def interval(value: Interval, spec: str = "+.4f") -> str:
    """Format an interval as "mean [low, high]", or as the mean alone if it has no limits."""
    mean, low, high = (number(end, spec) for end in (value.mean, value.low, value.high))
    return mean if math.isnan(value.low) else f"{mean} [{low}, {high}]"


def listing(items: Iterable[str]) -> str:
    """Join the items as "a, b and c", or return "none" if there are none."""
    *others, last = list(items) or ["none"]
    return f"{', '.join(others)} and {last}" if others else last
