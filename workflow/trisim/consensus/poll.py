"""One vote and all that follows from it, for the estimator, the command and the page alike."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from trisim.consensus import agreement, coefficients, decisions
from trisim.consensus.ballots import Ballots
from trisim.consensus.calibration import FOLDS, Validation, calibrate, doubt_chance, held_out
from trisim.consensus.copying import find_copies
from trisim.consensus.groups import Groups, find_groups
from trisim.consensus.guessing import FEWEST_TASKS, NEAR_CHANCE
from trisim.consensus.methods import DEFAULT_VOTE_METHOD, PLAIN, SCALES, VOTE_METHODS, VoteMethod
from trisim.consensus.votes import vote_shares
from trisim.consensus.workers import assess
from trisim.core.arrays import UNKNOWN, Codes, Doubles
from trisim.core.errors import InputError, parameter
from trisim.core.wording import count
from trisim.data.notes import Notes
from trisim.data.triplets import Triplets
from trisim.similarity.closeness import MOST_VOTERS
from trisim.similarity.evidence import Responses

DOUBTFUL = 0.7  # a confidence
_FAR_BELOW = 0.3  # the typical accuracy. The whole interval must be below it by half of this.
_LARGEST = 1e60  # The variances of squared errors need fourth powers, which must not overflow.
_AIMED_CHECKS = (
    "most tasks have one answer, and those workers were often outvoted on the others. If only "
    "suspect tasks got a second look, the confidence and their accuracy are far too low; have a "
    "random sample checked too"
)
_UNCHECKED = "so nothing supports the confidence"


class Poll:
    """`decision` is the method's, and `plain` that of one vote each. The rest waits until used.

    `question` is its name, if it is one of several.
    """

    def __init__(
        self,
        crowd: Triplets,
        method: str = DEFAULT_VOTE_METHOD,
        scale: str | None = None,
        question: str = "",
    ) -> None:
        self._method_name, self.question = method, question
        self.title, self.notes = self.method.title, Notes()
        self.crowd = crowd = crowd if crowd.voters.all() else crowd.subset(tasks=crowd.voters > 0)
        self.n_gold = int(np.count_nonzero(crowd.gold != UNKNOWN))
        self.scale = self._choose_scale(scale)
        crowded = f"did not look for copying in {{}} with over {MOST_VOTERS:,} workers"
        self.notes.add_count(crowded, int(np.sum(crowd.voters > MOST_VOTERS)), "task")
        if crowd.voters.max() == 1 and not self.n_gold:
            self.notes.add(f"no task has a second worker or a gold answer, {_UNCHECKED}")
        elif crowd.n_answers == 1:
            self.notes.add(f"every answer is the same, {_UNCHECKED}")

        guarded, weighs = self.method.guarded, self.method.weighs
        # Where exact matches are rare, a model of who confuses which levels has nothing to learn.
        fine = guarded and self.scale == "ordinal" and agreement.is_fine_grained(crowd)
        self.measured = fine or self.scale == "interval"  # so an answer need only be near
        if self.measured or (self.scale == "ordinal" and not weighs):
            average = "mean" if self.scale == "interval" else "median"
            self.title = f"{'Weighted' if weighs else 'Plain'} {average}"
        self._one_each = Ballots.of(crowd)
        self.ballots = self._one_a_ring if guarded else self._one_each
        self.decision = self._decider(self.method)(crowd, self.ballots)
        self.plain = self._decider(PLAIN)(crowd, self._one_each) if weighs else self.decision
        confidence = self.decision.confidence
        if guarded and self.n_gold >= FOLDS and not self.measured:
            confidence = calibrate(crowd, confidence, *self._held_out)
        elif guarded and self.scale == "nominal" and not crowd.label_sets:
            confidence = doubt_chance(crowd, vote_shares(crowd), confidence)
        self.decision = replace(self.decision, confidence=confidence)
        lone = (crowd.voters == 1) & (crowd.gold == UNKNOWN)
        if guarded and 0.5 < lone.mean() < 1 and confidence[lone].mean() < 0.5:
            self.notes.add(_AIMED_CHECKS, risky=True)

    @property
    def method(self) -> VoteMethod:
        return VoteMethod(**vars(VOTE_METHODS[self._method_name]))  # a bare entry gets the defaults

    def answers(self, spelt: "pd.Index[Any] | None" = None) -> pd.DataFrame:
        """A row for each task. `spelt` takes the place of the answers as they were written."""
        ours, plain = self.decision, self.plain
        spelt = ours.answers if spelt is None else spelt
        differs = ours.winner != plain.winner
        if self.crowd.label_sets:  # each decision numbers its own sets
            differs = ours.answers[ours.winner] != plain.answers[plain.winner]
        return pd.DataFrame(
            {
                "task": self.crowd.tasks,
                "answer": spelt[ours.winner],
                "confidence": ours.confidence,
                "tied": ours.tied,
                "votes": self.crowd.voters,
                "runner_up": or_missing(spelt, ours.runner_up()),
                "overruled": differs & ~plain.tied,
            }
        )

    def workers(self) -> pd.DataFrame:
        ids, found = self.crowd.workers, self.assessed
        table = found.loc[:, :"flag"].assign(copies=or_missing(ids, found["partner"].to_numpy()))
        table.insert(0, "worker", ids)
        return table

    def to_relabel(self) -> pd.DataFrame:
        """The rows of `answers` that are tied or doubtful, the least sure first."""
        doubtful = self.answers().query(f"confidence < {DOUBTFUL} or tied")
        return doubtful.sort_values("confidence", kind="stable")

    def to_review(self) -> pd.DataFrame:
        """The flagged or very inaccurate workers, busiest first, with the evidence as `reason`."""
        every = self.assessed.assign(worker=self.crowd.workers)
        judged = every["tasks"] >= FEWEST_TASKS
        every["typical"] = typical = every["accuracy"][judged].median()
        poor = judged & (every["accuracy"] < typical - _FAR_BELOW)
        poor &= every["accuracy_high"] < typical - _FAR_BELOW / 2
        flagged: pd.DataFrame = every[(every["flag"] != "") | poor]
        flagged = flagged.sort_values("tasks", ascending=False, kind="stable")
        reasons = [self._reason(row) for row in flagged.itertuples()]
        return flagged.assign(reason=pd.Series(reasons, flagged.index, dtype=str))

    @cached_property
    def copies(self) -> pd.DataFrame:
        """The pairs that seem to copy, with the counts that a reader can check."""
        ids = {side: self.crowd.workers[self._copies[side].to_numpy(np.intp)] for side in "ab"}
        pairs = self.responses.evidence("worker", self._copies.assign(**ids))
        return pairs.assign(outvoted=self.responses.alike_among(~self.decision.upheld, pairs))

    @cached_property
    def responses(self) -> Responses:
        return Responses(self.crowd)

    @cached_property
    def validation(self) -> Validation | None:
        if self.n_gold < FOLDS:
            return None
        crowd = self.crowd
        plain = self._decider(PLAIN)(crowd.without_gold(), self._one_each).score(crowd.gold)
        errors = self.scale == "interval"
        return Validation.of(crowd, self._held_out[0], plain[crowd.gold != UNKNOWN], errors)

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """The whole question's agreement: `value`, `low` and `high`, by statistic."""
        return coefficients.overall(self.crowd, self.scale, self.measured)

    @cached_property
    def groups(self) -> Groups:
        """None are looked for among measurements, on which workers seldom agree exactly."""
        none = Groups(self.crowd, np.full(self.crowd.n_workers, UNKNOWN))
        return none if self.measured else find_groups(self.crowd)

    @property
    def alpha(self) -> float:
        return float(self.coefficients["value"]["alpha"])

    @property
    def kappa(self) -> float:
        is_defined = self.scale == "nominal" and not np.ptp(self.crowd.voters)
        return float(self.coefficients["value"]["fleiss"]) if is_defined else np.nan

    @cached_property
    def _copies(self) -> pd.DataFrame:
        return find_copies(self.crowd)

    @property
    def _pairs(self) -> Codes:
        return np.column_stack([self._copies["a"], self._copies["b"]])

    @cached_property
    def _one_a_ring(self) -> Ballots:
        return Ballots.of(self.crowd, self._pairs) if len(self._copies) else self._one_each

    @cached_property
    def _held_out(self) -> tuple[Doubles, Doubles]:
        return held_out(self.crowd, self.ballots, self._decider(self.method))

    @cached_property
    def assessed(self) -> pd.DataFrame:
        return assess(self.crowd, self.decision, self._pairs, self._one_a_ring, self.scale)

    def _reason(self, row: Any) -> str:
        if not row.flag:
            return (
                f"Is right about {row.accuracy:.0%} of the time, against {row.typical:.0%} for a "
                f"typical worker with {FEWEST_TASKS} tasks or more."
            )
        if row.flag == "copying":
            other = self.crowd.workers[row.partner]
            return f"Answers match those of {other} more closely than their accuracy explains."
        if row.flag == "constant":
            return (
                f"Answered \N{LEFT DOUBLE QUOTATION MARK}{self.crowd.answers[row.favourite]}"
                f"\N{RIGHT DOUBLE QUOTATION MARK} on {row.as_usual:,} of {count(row.tasks, 'task')}"
                f", including {row.missed:,} where the vote chose otherwise."
            )
        seems = "Seems to guess" if row.skill > -NEAR_CHANCE else "Does worse than guessing"
        others = "gold and other workers" if self.n_gold else "other workers"
        skill = f"{row.skill:z.2f}, where 0 is pure luck and 1 is perfect"
        return f"{seems}: with luck taken out, agreement with {others} is {skill}."

    def to_set(self, scale: str) -> str:
        """The advice that gives this question, and no other, that scale."""
        return f"set {parameter('scale')} to {self.question and f'{self.question}='}{scale}"

    def _choose_scale(self, given: str | None) -> str:
        crowd = self.crowd
        given = given or ("ordinal" if crowd.levels and not crowd.label_sets else None)
        scale = given or agreement.guess_scale(crowd)
        kind = SCALES[scale]
        if given is None and scale != "nominal":
            if not self.method.guarded:
                problem = f"voted on the numbers as categories, though they may be {kind}"
                self.notes.add(f"{problem}; {self.to_set(scale)} if so", risky=True)
                return "nominal"
            self.notes.add(f"took the numbers as {kind}; {self.to_set('nominal')} for class codes")
        if scale != "nominal" and (crowd.numbers is None or crowd.label_sets):
            raise InputError(
                f"an {scale} scale needs every answer to be one number. Give the order of worded "
                f"answers with {parameter('levels')}, or {self.to_set('nominal')}."
            )
        if scale == "interval":
            self._check_averages()
        return scale

    def _check_averages(self) -> None:
        if not self.method.averages:
            raise InputError(f"{self.title} cannot average. Leave {parameter('method')} unset.")
        largest = np.abs(agreement.positions(self.crowd, "interval")).max()
        if largest and not 1 / _LARGEST <= largest <= _LARGEST:
            raise InputError(
                f"answers of the size of {largest:.3g} cannot be averaged. Rescale them to between "
                f"{1 / _LARGEST:.0e} and {_LARGEST:.0e}, or {self.to_set('ordinal')}."
            )

    def _decider(self, method: VoteMethod) -> decisions.Decider:
        vote, scale = method.load(), self.scale
        if self.crowd.label_sets:
            return partial(decisions.label_sets, vote=vote)
        if self.measured:
            return partial(decisions.quantities, scale=scale, weigh=method.weighs)
        return partial(decisions.categories, vote=vote, ordered=scale == "ordinal")


def or_missing(ids: "pd.Index[Any]", codes: Codes) -> Any:
    """The ids at those positions, in a type that can also be missing."""
    nullable = pd.array(ids.to_numpy()) if ids.dtype.kind in "biu" else ids.array
    return nullable.take(codes, allow_fill=True)
