"""Decide when to stop screening, by a published test or by a rule calibrated on real reviews.

The test is that of Callaghan and Müller-Hansen (2020), Systematic Reviews 9:273. The rule rests on
a forecast of the positives left. `docs/methods/ordering.md` gives the equations of both.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, gammaln

from trisim.core.arrays import Codes, Doubles, Flags
from trisim.core.wording import count
from trisim.ordering.features import Features
from trisim.ordering.methods import ORDERING_METHODS

RECENT = 100  # A `Stop` reports the positives among this many of the latest labels.
_EARLIEST = 0.1  # there is no forecast until this share of the negatives is read
# Positives on a second subject can come after a long gap, which was rare in the reviews used to
# calibrate the rule. So it also needs a low p-value, and a sample of each large kind of document.
_LENIENCY = 6  # The rule needs a p-value below this many times the test's level: 0.3 at 95%.
_EXPLORED = 0.2  # The rule needs this share of each large kind of document to be read.
_RARER = 5  # The risk of missing twice the allowed positives must be this many times smaller.
_HIGHEST_TARGET = 0.95  # Above this recall the rule is off, because it proved unreliable there.
_LOOKS = 500  # a replay checks for the stop at about this many points at most


class Evidence(NamedTuple):
    """A summary of how late in the screening the positives were found.

    A positive's "place" is the share of the negatives read so far that came before it.
    """

    late: float  # the sum of the cubes of the places, so early positives hardly count
    positives: int
    read: float  # the share of all negatives that have been read, if every unread document is one

    @classmethod
    def of(cls, draws: Flags, unlabelled: int) -> Self:
        negatives = np.count_nonzero(~draws) + 1
        places = np.cumsum(~draws)[draws] / negatives
        return cls(float(np.sum(places**3)), len(places), negatives / (negatives + unlabelled))


class Forecast(NamedTuple):
    """A negative binomial forecast of the positives left. Its variance is mean + mean² / shape."""

    mean: float
    shape: float

    def chance_of_at_most(self, left: int) -> float:
        return float(betainc(self.shape, left + 1, self.shape / (self.shape + self.mean)))

    def quantile(self, chance: float, most: int) -> int:
        return bisect_left(range(most), chance, key=self.chance_of_at_most)


class Calibration(NamedTuple):
    """The coefficients of the model that forecasts how many positives are still unfound.

    `benchmarks/ordering.py stop` fits them.
    """

    prior: float = 0.39  # This is added to `late`, as positives may remain after a long gap.
    scale: float = 7.4
    trend: float = 0.56  # how much a small share of late positives lowers the forecast
    depth: float = 0.34  # If this were 1, positives would keep coming at a constant rate.
    shape: float = 0.57
    certainty: float = 0.43  # how fast the shape grows with the late positives

    def forecast(self, evidence: Evidence) -> Forecast:
        late = evidence.late + self.prior
        falling = (late / np.maximum(evidence.positives, 1)) ** self.trend
        unread = (1 - evidence.read) / evidence.read**self.depth
        return Forecast(self.scale * late * falling * unread, self.shape * late**self.certainty)


CALIBRATION = Calibration()


@dataclass(frozen=True)
class Stop:
    """Whether screening can stop, and the evidence."""

    recall: float  # the target recall
    confidence: float
    documents: int
    labelled: int
    by_rank: int  # how many labelled documents the model chose, since documents were last added
    positives: int
    recent: int  # how many of the latest labels `recent_positives` covers
    recent_positives: int
    left: int | None  # the positives probably left; None where there is no estimate
    left_low: int | None  # with `left_high`, an interval at the `confidence`
    left_high: int | None
    p_value: float  # the published test's p-value for "recall is below the target"
    test_passes: bool  # whether the published test passes
    rule_passes: bool  # whether the calibrated rule passes
    pending: str  # what must be done before stopping, such as "settle the ties"
    reached: bool  # True if the test or the rule passes, and nothing is pending

    @property
    def verdict(self) -> str:
        """Whether to stop, in a sentence or two."""
        target, level = f"{100 * self.recall:g}% recall", f"{1 - self.confidence:.3g}"
        if self.labelled == self.documents:
            return "Every document is labelled."
        if not (self.test_passes or self.rule_passes):
            return f"{target} is not yet shown ({self._p} in the published test)."
        if self.pending:
            return f"The labels so far point to {target} ({self._p}), but first {self.pending}."
        if self.test_passes:
            confidence = f"{100 * self.confidence:g}% confidence"
            return f"{target} is reached, at {confidence} ({self._p} in the published test)."
        return (
            f"{target} is reached by the calibrated rule, which is an estimate and no guarantee. "
            f"To cite the published test, go on until p is below {level} (now {self._p})."
        )

    @property
    def estimate(self) -> str:
        """The positives probably left, as a sentence. Empty where there is no estimate."""
        if self.left is None:
            return ""
        interval = f"{100 * self.confidence:g}% interval: {self.left_low:,} to {self.left_high:,}"
        return f"An estimated {count(self.left, 'positive')} left ({interval})."

    @property
    def paragraph(self) -> str:
        """A paragraph that describes how screening was stopped, for a paper's methods section."""
        found = f"found {self.positives:,} relevant"
        if self.labelled == self.documents:
            return f"We screened all {count(self.documents, 'record')}, and {found}."
        sentences = [
            f"We screened {self.labelled:,} of {count(self.documents, 'record')} "
            f"({self.labelled / self.documents:.0%}), and {found}.",
            f"The stop was judged on the {self.by_rank:,} that trisim chose from the whole pile.",
            "The test of Callaghan and Müller-Hansen (2020; Systematic Reviews 9:273) "
            f"{'rejected' if self.test_passes else 'did not reject'} a recall below "
            f"{100 * self.recall:g}% at the {100 * (1 - self.confidence):.3g}% level ({self._p}).",
        ]
        if self.left is not None:
            sentences += [
                "trisim's stopping rule, which is calibrated on earlier reviews and is no "
                f"statistical guarantee, was {'met' if self.rule_passes else 'not met'}.",
                f"It put the number of relevant records left at {self.left:,} "
                f"({100 * self.confidence:g}% interval {self.left_low:,} to {self.left_high:,}).",
            ]
        if self.pending:
            sentences.append(f"Screening is not finished: we have yet to {self.pending}.")
        return " ".join(sentences)

    @property
    def _p(self) -> str:
        return "p < 0.0001" if self.p_value < 1e-4 else f"p = {self.p_value:.3g}"


def most_left(found: int, target: float) -> int:
    """How many positives can be left unfound while recall is at least `target`."""
    # Fractions keep the arithmetic exact: 33 / 0.55 must be 60, not 59.999...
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
    # The sums are written out because importing scipy.stats would dominate `status`'s run time.
    log_factorial = gammaln(np.arange(len(drawn) + unlabelled + 1) + 1)

    def log_choose(n: Codes | int, k: Codes | int) -> Doubles:
        return np.asarray(log_factorial[n] - log_factorial[k] - log_factorial[n - k])

    # A run has at most the positives seen only if at least `missed` are among the unlabelled. The
    # opposite event has fewer terms, so sum those instead, for all the runs at once.
    positives, fewer = np.arange(len(runs)) + missed, np.zeros(len(runs))
    every_way = log_choose(runs + unlabelled, positives)
    for left in range(missed):
        in_run = np.minimum(positives - left, runs)
        ways = log_choose(unlabelled, left) + log_choose(runs, in_run)
        fewer += np.exp(np.where(in_run == positives - left, ways - every_way, -np.inf))
    return max(0.0, 1 - float(fewer.max()))


def judge_stop(
    draws: ArrayLike,
    unlabelled: int,
    known: ArrayLike = (),
    recall: float = 0.95,
    confidence: float = 0.95,
    pending: str = "",
    calibration: Calibration | None = CALIBRATION,
    explored: int = 0,
    missed: Sequence[int] = (),
) -> Stop:
    """Decide whether screening can stop, by the published test or by the calibrated rule.

    Parameters
    ----------
    draws : the 0/1 labels of the documents that the ordering chose, in the order handed out.
    known : the labels of any other documents.
    calibration : the rule's coefficients. If None, only the published test can pass.
    explored : the fewest labels with which the rule can pass.
    missed : for each positive in `known` that the ordering missed, the number of draws before it
        was found. The forecast of the positives left treats it as drawn at that point.
    """
    draws, known = np.asarray(draws, bool), np.asarray(known, bool)
    labelled, positives = len(draws) + len(known), int(draws.sum() + known.sum())
    p_value, risk = missed_target_p(draws, unlabelled, recall, int(known.sum())), 1 - confidence
    evidence, recent = Evidence.of(np.insert(draws, missed, True), unlabelled), draws[-RECENT:]
    left, low, high, rule_passes = None, None, None, False
    if calibration and unlabelled and positives and len(draws) and evidence.read >= _EARLIEST:
        forecast = calibration.forecast(evidence)
        left, low, high = (forecast.quantile(q, unlabelled) for q in (0.5, risk / 2, 1 - risk / 2))
        far_below = round(max(2 * recall - 1, recall / 2), 9)
        rule_passes = (
            recall <= _HIGHEST_TARGET
            and labelled >= explored
            and p_value < min(_LENIENCY * risk, 0.5)
            and forecast.chance_of_at_most(most_left(positives, recall)) > confidence
            and forecast.chance_of_at_most(most_left(positives, far_below)) > 1 - risk / _RARER
        )
    test_passes = bool(p_value < risk)
    return Stop(
        recall, confidence, labelled + unlabelled, labelled, len(draws), positives,
        len(recent), int(recent.sum()), left, low, high, p_value, test_passes, rule_passes,
        pending, reached=(test_passes or rule_passes) and not pending,
    )  # fmt: skip


def judge_for(method: str, features: Features, tasks: Codes) -> Callable[..., Stop]:
    """Return `judge_stop`, set up for a screening in which `method` handed out `tasks`."""
    # An order by keywords alone turns random once they run out, which the rule would not foresee.
    if not (ORDERING_METHODS[method].reads_text and features.counts.nnz):
        return partial(judge_stop, calibration=None)
    return partial(judge_stop, explored=explored_after(features, tasks))


def explored_after(features: Features, tasks: Codes) -> int:
    """Return how many of `tasks`, in order, must be labelled to cover every kind of document.

    A kind is one of `features.kinds`, such as the short documents. Covering it takes 20% of it.
    """
    turns = np.full(len(features), len(features))
    turns[tasks] = np.arange(len(tasks)) + 1
    looks = (int(np.sort(turns[kind])[int(_EXPLORED * len(kind))]) for kind in features.kinds)
    return max(looks, default=0)


def first_stops(
    draws: Flags, documents: int, judge: Callable[[Flags, int], Stop] = judge_stop
) -> tuple[Stop | None, Stop | None]:
    """Find where screening would first have stopped, given the 0/1 labels `draws` in order.

    Return two `Stop`s. The first allows either the calibrated rule or the published test, and the
    second allows only the test. Each is None if screening would not have stopped within `draws`.
    """
    after = cache(lambda drawn: judge(draws[:drawn], documents - drawn))
    # Each negative adds to the evidence, so it is strongest just before a positive.
    ends = np.append(np.flatnonzero(draws), len(draws))
    looks = ends[np.diff(ends * _LOOKS // documents, append=_LOOKS + 1) > 0].tolist()

    def first(passes: Callable[[int], bool]) -> Stop | None:
        for before, look in zip([-1, *looks], looks, strict=False):
            if passes(look):
                return after(bisect_left(range(look), True, before + 1, key=passes))
        return None

    return first(lambda n: after(n).reached), first(lambda n: after(n).test_passes)
