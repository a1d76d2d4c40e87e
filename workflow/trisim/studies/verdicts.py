"""From intervals to a verdict on a claim."""

from collections.abc import Sequence

from trisim.intervals import Interval
from trisim.report.content import Verdict


def verdict_on(gains: Sequence[Interval]) -> Verdict:
    """On the claim that every one of these differences is above zero."""
    if all(gain.above_zero for gain in gains):
        return Verdict.HELD
    if any(gain.above_zero for gain in gains):
        return Verdict.PARTLY
    return Verdict.WITHIN_NOISE if all(gain.mean > 0 for gain in gains) else Verdict.FAILED
