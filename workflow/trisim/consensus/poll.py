"""The vote on one question and its results, shared by the estimator, the command and the report."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from trisim.consensus import agreement, decisions, workers
from trisim.consensus.copying import Copies, find_copies
from trisim.consensus.decisions import Decision
from trisim.consensus.gold import FEWEST_GOLD, Validation, calibrate
from trisim.consensus.groups import Groups, find_groups
from trisim.consensus.methods import DEFAULT_VOTE_METHOD, PLAIN, SCALES, VOTE_METHODS, VoteMethod
from trisim.consensus.votes import vote_shares
from trisim.consensus.workers import FEWEST_TASKS, NEAR_CHANCE
from trisim.core.arrays import UNKNOWN, Codes, Doubles
from trisim.core.errors import InputError, parameter
from trisim.core.wording import count
from trisim.data.notes import Notes
from trisim.data.triplets import Triplets
from trisim.similarity.closeness import MOST_VOTERS
from trisim.similarity.evidence import Responses

DOUBTFUL = 0.7  # A task with a lower confidence is listed for relabelling.
_FAR_BELOW = 0.3  # A worker whose accuracy is this far below the typical one is listed for review.
_FOLDS = 5
_LARGEST = 1e60  # The variances of squared errors need fourth powers, which must not overflow.
_AIMED_CHECKS = (
    "most tasks have one answer, and those workers were often outvoted on the others. If only "
    "suspect tasks got a second look, the confidence and their accuracy are far too low; have a "
    "random sample checked too"
)
_UNCHECKED = "so nothing supports the confidence"


class Poll:
    """A vote on one question, with its results. `question` names it, if there are several.

    `decision` holds the answers that `method` chose. `plain` holds those of an unweighted vote.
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
        self.measured = fine or self.scale == "interval"  # A near miss then counts as right.
        if self.measured or (self.scale == "ordinal" and not weighs):
            average = "mean" if self.scale == "interval" else "median"
            self.title = f"{'Weighted' if weighs else 'Plain'} {average}"
        self.decision = self._decide(crowd, self.method)
        confidence = self.decision.confidence
        if guarded and self.n_gold >= FEWEST_GOLD and not self.measured:
            confidence = calibrate(crowd, confidence, *self.held_out)
        elif guarded and self.scale == "nominal" and not crowd.label_sets:
            confidence = _doubt_chance(crowd, confidence)
        self.decision = replace(self.decision, confidence=confidence)
        lone = (crowd.voters == 1) & (crowd.gold == UNKNOWN)
        if guarded and 0.5 < lone.mean() < 1 and confidence[lone].mean() < 0.5:
            self.notes.add(_AIMED_CHECKS, risky=True)

    @property
    def method(self) -> VoteMethod:
        return VoteMethod(**vars(VOTE_METHODS[self._method_name]))  # A bare `Method` gets defaults.

    @cached_property
    def plain(self) -> Decision:
        return self._decide(self.crowd, PLAIN) if self.method.weighs else self.decision

    def chosen(self, spelt: "pd.Index[Any] | None" = None) -> pd.DataFrame:
        """Tabulate each task's chosen answer. `spelt` replaces `decision.answers` in the table."""
        ours, plain = self.decision, self.plain
        spelt = ours.answers if spelt is None else spelt
        differs = ours.winner != plain.winner
        if self.crowd.label_sets:  # The two decisions number their sets differently.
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
        """The table of each worker's accuracy and flag."""
        ids, flags = self.crowd.workers, self.flags
        table = pd.DataFrame({"worker": ids, "tasks": flags["tasks"]}).join(self._accuracies)
        return table.assign(flag=flags["flag"], copies=or_missing(ids, flags["partner"].to_numpy()))

    def to_relabel(self) -> pd.DataFrame:
        """The rows of `chosen` that are tied or doubtful, the least sure first."""
        doubtful = self.chosen().query(f"confidence < {DOUBTFUL} or tied")
        return doubtful.sort_values("confidence", kind="stable")

    def to_review(self) -> pd.DataFrame:
        """Tabulate flagged or very inaccurate workers, busiest first, each with a `reason`."""
        every = self.flags.join(self._accuracies).assign(worker=self.crowd.workers)
        judged = every["tasks"] >= FEWEST_TASKS
        every["typical"] = typical = every["accuracy"][judged].median()
        poor = judged & (every["accuracy"] < typical - _FAR_BELOW)
        poor &= every["accuracy_high"] < typical - _FAR_BELOW / 2
        flagged: pd.DataFrame = every[(every["flag"] != "") | poor]
        flagged = flagged.sort_values("tasks", ascending=False, kind="stable")
        reasons = [self._reason(row) for row in flagged.itertuples()]
        return flagged.assign(reason=pd.Series(reasons, flagged.index, dtype=str))

    @cached_property
    def flags(self) -> pd.DataFrame:
        """A table with a row for each worker: number of `tasks`, `skill`, `flag` and its evidence.

        The flag is "copying", "constant", "guessing" or "".
        """
        crowd, pairs, weight = self.crowd, self._copies.pairs, self._copies.taught
        table = workers.habits(crowd, self.decision.upheld)
        table["tasks"] = np.rint(workers.by_worker(crowd, crowd.share)).astype(int)
        table["skill"], table["skill_error"] = skill = workers.skills(crowd, self.scale, weight)
        partner, (copiers, surest) = np.full(len(table), UNKNOWN), np.unique(pairs, True)
        partner[copiers] = pairs[:, ::-1].ravel()[surest]
        guessing = workers.find_guessers(crowd, self.scale, weight, *skill)
        signs = [partner != UNKNOWN, table["constant"].to_numpy(), guessing]
        flag = pd.Index(["", "copying", "constant", "guessing"])[np.select(signs, [1, 2, 3])]
        return table.assign(partner=partner, flag=flag)

    @cached_property
    def copies(self) -> pd.DataFrame:
        """The pairs of workers who seem to copy, with counts of their matching answers."""
        a, b = (self.crowd.workers[side] for side in self._copies.pairs.T)
        pairs = pd.DataFrame({"a": a, "b": b, "evidence": self._copies.evidence})
        pairs = self.responses.evidence("worker", pairs)
        return pairs.assign(outvoted=self.responses.alike_among(~self.decision.upheld, pairs))

    @cached_property
    def responses(self) -> Responses:
        return Responses(self.crowd)

    @cached_property
    def held_out(self) -> tuple[Doubles, Doubles]:
        """The vote's score and confidence on each gold task, with that task's gold answer hidden.

        They come from five-fold cross-validation. Scores are as in `Decision.score`.
        """
        crowd, known = self.crowd, np.flatnonzero(self.crowd.gold != UNKNOWN)
        fold = np.random.default_rng(0).permutation(len(known)) % _FOLDS
        score, confidence = np.empty((2, len(known)))
        for number in range(_FOLDS):
            hidden, gold = known[fold == number], crowd.gold.copy()
            gold[hidden] = UNKNOWN
            decision = self._decide(replace(crowd, gold=gold), self.method)
            score[fold == number] = decision.score(crowd.gold)[hidden]
            confidence[fold == number] = decision.confidence[hidden]
        return score, confidence

    def credit(self, score: Doubles) -> Doubles:
        """Convert the results of `Decision.score` to credits from 0 (wrong) to 1 (right).

        Only an interval scale needs converting: an error within `decisions.reach` gets 1, others 0.
        """
        if self.scale != "interval":
            return score
        return (np.abs(score) <= decisions.reach(self.crowd, self.scale)).astype(float)

    @cached_property
    def validation(self) -> Validation | None:
        if self.n_gold < FEWEST_GOLD:
            return None
        gold = self.crowd.gold
        plain = self._decide(self.crowd.without_gold(), PLAIN).score(gold)[gold != UNKNOWN]
        return Validation.of(self.crowd, self.held_out[0], plain, self.scale == "interval")

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """A table of each agreement statistic's `value` and its 95% limits, `low` and `high`."""
        return agreement.overall(self.crowd, self.scale, self.measured)

    @cached_property
    def groups(self) -> Groups:
        """The groups of workers who agree among themselves and differ from the others.

        No groups are sought if the answers are fine-grained numbers, which seldom match exactly.
        """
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
    def _copies(self) -> Copies:
        return find_copies(self.crowd)

    @cached_property
    def _accuracies(self) -> pd.DataFrame:
        ours = self.decision
        return workers.accuracies(self.crowd, ours.right(), ours.upheld, ours.confidence)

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
        """Return the phrase that tells the user to set this question's scale to `scale`."""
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

    def _decide(self, crowd: Triplets, method: VoteMethod) -> Decision:
        """Choose each task's answer. `crowd` is `self.crowd`, or a copy with some gold hidden."""
        vote, weight = method.load(), crowd.share
        if method.guarded:
            vote, weight = partial(vote, taught=self._copies.taught), self._copies.weight
        if crowd.label_sets:
            return decisions.label_sets(crowd, weight, vote)
        if self.measured:
            return decisions.quantities(crowd, weight, self.scale, method.weighs)
        return decisions.categories(crowd, weight, vote, ordered=self.scale == "ordinal")


def _doubt_chance(crowd: Triplets, confidence: Doubles) -> Doubles:
    """Lower each task's confidence if the workers agree hardly more often than by chance.

    The confidence moves towards the winning label's overall share, as for a blind guess.
    """
    votes, voters, others = vote_shares(crowd), crowd.voters, (crowd.voters - 1).clip(min=1)
    pairs = int(voters @ (voters - 1))
    # Every task counts the same, since the disputed ones are often given more answers.
    uses = np.bincount(votes.answer, votes.support) / crowd.n_tasks
    if not pairs or (chance := uses @ uses) > 1 - 1e-9:
        return confidence
    matches = votes.support * (votes.support * voters[votes.task] - 1) / others[votes.task]
    margin = 2 * np.sqrt(2 * chance * (1 - chance) / pairs) + 2 / pairs
    most_alpha = (matches.sum() / np.sum(voters > 1) - chance + margin) / (1 - chance)
    # Keep the full confidence if alpha, times the number of other voters on a task, may reach 1/4.
    if (signal := max(4 * most_alpha * pairs / voters.sum(), 0)) >= 1:
        return confidence
    # Where nearly every answer is one label, agreement is near chance however good the workers are.
    usual = uses[votes.winner]
    guessed = np.where(usual > 0.85, confidence, np.minimum(usual, confidence))
    return np.where(crowd.gold == UNKNOWN, guessed + signal * (confidence - guessed), 1)


def or_missing(ids: "pd.Index[Any]", codes: Codes) -> Any:
    """Return the ids at `codes`, with a missing value wherever the code is UNKNOWN."""
    nullable = pd.array(ids.to_numpy()) if ids.dtype.kind in "biu" else ids.array
    return nullable.take(codes, allow_fill=True)
