"""Decides whether the results support a claim, by the same rule in every study."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple

import numpy as np

from trisim.core.arrays import Doubles
from trisim.core.statistics import Interval
from trisim.report import text


class Verdict(StrEnum):
    SUPPORTED = "supported"
    MIXED = "mixed"
    CONTRADICTED = "contradicted"
    CANNOT_TELL = "cannot tell"
    UNTESTED = "not tested"


Outcome = tuple[Verdict, str]  # a verdict, and the evidence for it


class Comparison(NamedTuple):
    name: str  # what the report calls this gain
    gain: Interval  # A gain above zero favours the claim.
    claimed: float = 0.0  # the gain that the paper reports, if it gives one


class Unit(NamedTuple):
    """The unit in which a gain is measured, and how such a gain is printed."""

    least: float  # the smallest gain that counts, which is the last digit in the papers' tables
    spec: str  # the format of a gain
    words: str = ""  # the text printed after a gain, such as " points"

    def side(self, gain: Interval, claimed: float = 0) -> int:
        """Return 1 if a gain supports the claim, -1 if it contradicts it, and otherwise 0."""
        if gain.mean >= self.least:
            return int(gain.above_zero)
        return -int(gain.high <= max(claimed, 0))

    def judge(self, comparisons: Iterable[Comparison], more: str = "", most: int = 2) -> Outcome:
        """Decide by `RULE` whether `comparisons` support a claim. Return the verdict and evidence.

        The evidence quotes every comparison. If there are more than `most`, it quotes only the
        least and the most favourable.
        """
        shown = list(comparisons)
        sides = [self.side(each.gain, each.claimed) for each in shown]
        in_favour, against, count = sides.count(1), sides.count(-1), len(sides)
        if in_favour and against:
            verdict = Verdict.MIXED
        elif in_favour > count / 2:
            verdict = Verdict.SUPPORTED
        else:
            verdict = Verdict.CONTRADICTED if against > count / 2 else Verdict.CANNOT_TELL
        tally = f"Of {count} comparisons, {in_favour} for and {against} against."
        sentences = [tally] if count > 1 else []
        if count > most:
            shown.sort(key=lambda each: (self.side(each.gain, each.claimed), each.gain.mean))
            shown = [shown[0], shown[-1]]
            sentences.append("These are the least and the most favourable.")
        for name, gain, claimed in shown:
            expected = f", where the claim expects {claimed:{self.spec}}" if claimed else ""
            sentences.append(f"{name}: {text.interval(gain, self.spec)}{self.words}{expected}.")
        return verdict, " ".join(sentences) + more


ERROR = Unit(0.001, "+.4f")  # the unit for errors in predicted ratings
POINTS = Unit(0.1, "+.2f", " points")  # the unit for accuracy, precision and recall

RULE = [
    "A claim is tested by one or more comparisons. Each is a mean gain with its 95% interval, "
    "which is a paired t interval over the repeats unless the claim says otherwise. A comparison "
    "is for the claim if its interval lies above zero and its mean is at least "
    f"{ERROR.least} of a rating or {POINTS.least} percentage points. It is against the claim if "
    "its mean is below that minimum and its interval also excludes the gain that the paper "
    "reports. Where the paper gives no size, or chose the winner with hindsight, the interval "
    "must exclude every positive gain.",
    "A claim is mixed if some comparisons are for it and some against. Otherwise it is supported "
    "if more than half are for it, and contradicted if more than half are against it. In every "
    "other case our data cannot tell.",
    "The intervals cover the luck of the repeats, not the choice of data, and are not corrected "
    "for the number of comparisons. A verdict is about our data: it does not show that a paper "
    "was right or wrong about its own.",
]


class UntestedError(Exception):
    """The results lack something that a claim needs."""


def require(condition: object, needed: str) -> None:
    """Mark the current claim as "not tested" unless `condition` holds. `needed` says why."""
    if not condition:
        raise UntestedError(f"Needs {needed}.")


def outcome(decide: Callable[..., Outcome], *arguments: Any) -> Outcome:
    """Call `decide`, and give the verdict "not tested" if the results lack what it requires."""
    try:
        return decide(*arguments)
    except UntestedError as error:
        return Verdict.UNTESTED, str(error)


def otherwise(choice: str, decide: Callable[..., Outcome], *arguments: Any) -> str:
    """Return a sentence such as "With <choice>, the verdict would be: <verdict>."

    The verdict comes from `decide(*arguments)`. If it is "not tested", the result is "".
    """
    verdict, _ = outcome(decide, *arguments)
    return (
        "" if verdict == Verdict.UNTESTED else f" With {choice}, the verdict would be: {verdict}."
    )


@dataclass(frozen=True)
class Check:
    """A paper's claim, and its test. Each function is given the results on one data set."""

    statement: str  # The report prints this alone, so it must make sense without context.
    source: str
    test: str  # a sentence that says what is compared
    decide: Callable[[Any], Outcome]
    stand_in: str = ""  # any substitute that the test relies on, such as "thinned data"
    # The few claims that open the report have a question, and a plain sentence that answers it.
    question: str = ""
    answer: Callable[[Any], str] = lambda _: ""
    ours: ClassVar[bool] = False

    def on(self, study: Sequence[Any], stand_ins: dict[str, str]) -> dict[str, Any]:
        """Test the claim on the results of each data set in `study`.

        `stand_ins` maps a data set's name to a note on how it differs from the paper's data.
        """
        findings = []
        for results in study:
            verdict, evidence = outcome(self.decide, results)
            finding = {"subject": results.title, "verdict": verdict, "evidence": evidence}
            notes = {"stand_in": "", "answer": ""}
            if verdict != Verdict.UNTESTED:
                used = filter(None, [stand_ins.get(results.name), self.stand_in])
                notes = {"stand_in": "; ".join(used), "answer": self.answer(results)}
            findings.append(finding | notes)
        words = "statement", "source", "test", "question", "ours"
        return {name: getattr(self, name) for name in words} | {"findings": findings}


class OurCheck(Check):
    """A claim of our own, which the paper does not make."""

    ours = True


def best_elsewhere(scores: Doubles) -> Doubles:
    """For each repeat (column), return the score of the row that did best in the other repeats.

    Choosing on the same repeat would reward a candidate merely for being noisy.
    """
    chosen = (scores.sum(axis=1, keepdims=True) - scores).argmax(axis=0)
    return np.asarray(scores[chosen, range(scores.shape[1])])
