"""From results to a verdict on a claim, by one rule for every study."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from trisim.core.arrays import Doubles
from trisim.core.statistics import Interval
from trisim.studies.report.content import Claim, Finding, Verdict

Outcome = tuple[Verdict, str]  # and the evidence for it

# The least gains that count: the last digit of paper 1's Table 3, and of paper 2's Table 5.
LEAST_ERROR = 0.001  # of a rating
LEAST_POINTS = 0.1  # of accuracy, precision or recall, in per cent

RULE = [
    "A claim is tested by one or more comparisons. Each is a mean gain with its 95% interval, "
    "which is a paired t interval over the repeats unless the claim says otherwise. A comparison "
    "is for the claim if its interval lies above zero and its mean is at least "
    f"{LEAST_ERROR} of a rating or {LEAST_POINTS} percentage points. It is against the claim if "
    "its mean is smaller than that and its interval also excludes the gain that the paper "
    "reports. Where the paper gives no size, or chose the winner with hindsight, the interval "
    "must exclude every gain.",
    "A claim is mixed if some comparisons are for it and some against. Otherwise it is supported "
    "if more than half are for it, and contradicted if more than half are against it. In every "
    "other case our data cannot tell.",
    "The intervals cover the luck of the repeats, not the choice of data, and are not corrected "
    "for the number of comparisons. A verdict is about our data: it does not show that a paper "
    "was right or wrong about its own.",
]


class Comparison(NamedTuple):
    gain: Interval  # above zero favours the claim
    claimed: float = 0.0  # the gain that the paper reports, if it gives one

    def is_for(self, least: float) -> bool:
        return self.gain.above_zero and self.gain.mean >= least

    def is_against(self, least: float) -> bool:
        return self.gain.mean < least and self.gain.high <= max(self.claimed, 0)

    def standing(self, least: float) -> tuple[bool, bool, float]:
        """To sort by: those against the claim, then the undecided, then those for it."""
        return self.is_for(least), not self.is_against(least), self.gain.mean


@dataclass(frozen=True)
class Check:
    """A claim, and its test. Each function is given the results on one data set."""

    statement: str  # must make sense to a reader who has read nothing else
    source: str
    test: str  # what is compared
    decide: Callable[[Any], Outcome]
    ours: bool = False  # rather than the paper's
    stand_in: str = ""  # what the test uses in place of the real thing
    # The few claims that open the report have a question, and a plain sentence that answers it.
    question: str = ""
    answer: Callable[[Any], str] = lambda _: ""

    def on(self, study: Sequence[Any], stand_ins: dict[str, str]) -> Claim:
        """`stand_ins` says, by name, which data sets are not the kind that the paper used."""
        findings = []
        for results in study:
            verdict, evidence = self.decide(results)
            notes = {}
            if verdict != Verdict.UNTESTED:
                used = filter(None, [stand_ins.get(results.name), self.stand_in])
                notes = {"stand_in": "; ".join(used), "answer": self.answer(results)}
            findings.append(
                Finding(subject=results.title, verdict=verdict, evidence=evidence, **notes)
            )
        words = {"statement": self.statement, "source": self.source, "test": self.test}
        return Claim(**words, question=self.question, ours=self.ours, findings=findings)


def untested(needed: str) -> Outcome:
    return Verdict.UNTESTED, f"Needs {needed}."


def tally(comparisons: Sequence[Comparison], least: float) -> tuple[int, int]:
    """How many are for the claim, and how many against it."""
    in_favour = sum(each.is_for(least) for each in comparisons)
    return in_favour, sum(each.is_against(least) for each in comparisons)


def judge(comparisons: Sequence[Comparison], least: float, evidence: str) -> Outcome:
    """The `RULE`. The count of comparisons for and against is added to the evidence."""
    (in_favour, against), count = tally(comparisons, least), len(comparisons)
    if in_favour and against:
        verdict = Verdict.MIXED
    elif in_favour > count / 2:
        verdict = Verdict.SUPPORTED
    else:
        verdict = Verdict.CONTRADICTED if against > count / 2 else Verdict.CANNOT_TELL
    tallied = f" Of {count} comparisons, {in_favour} for and {against} against."
    return verdict, evidence + tallied * (count > 1)


def best_elsewhere(scores: Doubles) -> Doubles:
    """In each repeat (column), the score of the candidate (row) that is highest in the others.

    Choosing on the same repeat would reward a candidate merely for being noisy.
    """
    chosen = (scores.sum(axis=1, keepdims=True) - scores).argmax(axis=0)
    return np.asarray(scores[chosen, range(scores.shape[1])])
