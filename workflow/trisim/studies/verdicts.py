"""From results to a verdict on a claim, by one rule for every study."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from trisim.core.statistics import Interval
from trisim.studies.report.content import Claim, Finding, Verdict

Outcome = tuple[Verdict, str]  # and the evidence for it

# The least gains that count: the last digit of paper 1's Table 3, and of paper 2's Table 5.
LEAST_ERROR = 0.001  # of a rating
LEAST_POINTS = 0.1  # of accuracy, precision or recall, in per cent

RULE = (
    "A claim is tested by one or more comparisons. One is won, or lost, if its paired 95% t "
    f"interval excludes zero and its mean is at least {LEAST_ERROR} of a rating or {LEAST_POINTS} "
    "percentage points. A condition on counts or ranks is won if it is true, and otherwise lost. "
    "The claim held if every comparison is won, and partly held if more than half are. It is "
    "within noise if none is lost and more than half of the means favour it by that much. "
    "Otherwise it did not hold. The intervals cover the luck of the repeats, not the choice of "
    "data, and are not corrected for the number of comparisons."
)


@dataclass(frozen=True)
class Check:
    """A claim, and the comparisons that test it on each of a study's data sets."""

    statement: str
    source: str
    test: str  # what is compared
    decide: Callable[[Any], Outcome]  # given the results on one data set
    ours: bool = False  # rather than the paper's

    def on(self, study: Sequence[Any]) -> Claim:
        findings = []
        for subject in study:
            verdict, evidence = self.decide(subject)
            findings.append(Finding(subject=subject.title, verdict=verdict, evidence=evidence))
        words = {"statement": self.statement, "source": self.source, "test": self.test}
        return Claim(**words, ours=self.ours, findings=findings)


def untested(needed: str) -> Outcome:
    return Verdict.UNTESTED, f"Needs {needed}."


def tally(gains: Sequence[Interval], least: float) -> tuple[int, int]:
    """How many comparisons are won, and how many lost. A gain above zero favours the claim."""
    won = sum(gain.above_zero and gain.mean >= least for gain in gains)
    return won, sum(gain.below_zero and gain.mean <= -least for gain in gains)


def verdict_on(gains: Sequence[Interval], least: float) -> Verdict:
    """The `RULE`, on the claim that each of these gains is real and at least `least`."""
    won, lost = tally(gains, least)
    if not gains:
        return Verdict.UNTESTED
    if won > len(gains) / 2:
        return Verdict.HELD if won == len(gains) else Verdict.PARTLY
    leaning = sum(gain.mean >= least for gain in gains) > len(gains) / 2
    return Verdict.WITHIN_NOISE if leaning and not lost else Verdict.FAILED


def verdict_on_parts(parts: Sequence[bool]) -> Verdict:
    """The same rule, on conditions that are simply true or false."""
    return verdict_on([Interval(*[1 if part else -1] * 3) for part in parts], 1)


def judge(gains: Sequence[Interval], least: float, evidence: str) -> Outcome:
    """The verdict, with the count of comparisons won and lost put before the evidence."""
    won, lost = tally(gains, least)
    count = f"{won} of {len(gains)} comparisons won, {lost} lost. " * (len(gains) > 1)
    return verdict_on(gains, least), count + evidence
