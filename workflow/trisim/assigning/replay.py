"""Replay a finished project batch by batch, to see how few answers would have been enough."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from trisim.assigning.batch import GOLD_TO_STOP
from trisim.assigning.offer import Offer
from trisim.assigning.project import Project
from trisim.consensus.poll import Poll
from trisim.core.arrays import UNKNOWN, Codes, Doubles, Flags
from trisim.core.errors import InputError
from trisim.data.triplets import Triplets

_AS_GOOD = 0.01  # An accuracy this close to the final one counts as enough.


@dataclass(frozen=True)
class Stage:
    """One moment in the replay of a finished project.

    The vote sees only the answers of `crowd` that are marked in `bought`, and no gold answers.
    """

    crowd: Triplets
    bought: Flags
    scale: str

    @cached_property
    def answered(self) -> Flags:
        return np.bincount(self.crowd.task[self.bought], minlength=self.crowd.n_tasks) > 0

    @cached_property
    def poll(self) -> Poll | None:
        shown = self.crowd.without_gold().subset(self.bought)
        return Poll(shown, scale=self.scale) if self.bought.any() else None

    @cached_property
    def confidence(self) -> Doubles:
        confidence = np.zeros(self.crowd.n_tasks)
        confidence[self.answered] = self.poll.decision.confidence if self.poll else 0
        return confidence

    @cached_property
    def left(self) -> Codes:
        return np.flatnonzero(~self.bought)

    def offer(self) -> tuple[Project, Offer]:
        """Return the `Project` so far, and an `Offer` of the unbought answers in `self.left`."""
        crowd, rows = self.crowd, self.left
        order = np.argsort(~self.answered, kind="stable")  # The poll numbers only answered tasks.
        task, unlimited = np.argsort(order)[crowd.task[rows]], np.full(crowd.n_workers, np.inf)
        ids = crowd.workers, crowd.tasks[order]
        offer = Offer(*ids, crowd.worker[rows], task, np.ones(len(rows)), unlimited)
        return Project.of(self.poll, offer), offer

    def right(self) -> Doubles:
        """Score the vote on each gold task, from 0 to 1. Tied answers share the credit."""
        crowd, credit = self.crowd, np.zeros(self.crowd.n_tasks)
        if self.poll:
            score = self.poll.decision.score(crowd.gold[self.answered])
            credit[self.answered] = self.poll.credit(score)
        return credit.compress(crowd.gold != UNKNOWN)


Policy = Callable[[Stage, int, np.random.Generator], Codes]  # It returns the next rows to buy.


def assigned(stage: Stage, size: int, rng: np.random.Generator) -> Codes:
    project, offer = stage.offer()
    return stage.left[project.choose(size, offer, rng)[1]]


def by_priority(priority: Callable[[Stage], Doubles | Codes]) -> Policy:
    """Make a replay policy that asks random workers, and spreads its answers over the tasks.

    Each task gets one new answer before any gets two. Tasks with the lowest `priority` go first.
    """

    def policy(stage: Stage, size: int, rng: np.random.Generator) -> Codes:
        rows = rng.permutation(stage.left)
        task = stage.crowd.task[rows]
        turn = pd.Series(task).groupby(task).cumcount().to_numpy()
        return rows[np.lexsort((rng.random(len(rows)), priority(stage)[task], turn))[:size]]

    return policy


def _bought(stage: Stage) -> Codes:
    return np.bincount(stage.crowd.task[stage.bought], minlength=stage.crowd.n_tasks)


def _lead(stage: Stage) -> Codes:
    """Give each task a priority, lowest first: how many votes its top answer leads by.

    Leads above two count as two. Among equal leads, tasks with fewer answers come first.
    """
    crowd, lead = stage.crowd, np.zeros(stage.crowd.n_tasks, np.intp)
    given = pd.DataFrame({"task": crowd.task, "answer": crowd.answer})[stage.bought].value_counts()
    place = given.groupby("task").cumcount().to_numpy()
    signed = given.to_numpy() * np.select([place == 0, place == 1], [1, -1], 0)
    np.add.at(lead, given.index.get_level_values("task").to_numpy(np.intp), signed)
    return np.asarray(np.where(stage.answered, lead.clip(max=2), -1) * 1000 + _bought(stage))


POLICIES: dict[str, Policy] = {
    "assign": assigned,
    "fixed redundancy": by_priority(_bought),
    "until two lead": by_priority(_lead),
    "least confident first": by_priority(lambda stage: stage.confidence),
}


def replay(
    crowd: Triplets, scale: str, policy: Policy, budgets: Codes, seed: int = 0
) -> Iterator[Stage]:
    """Yield the stage reached at each of the rising `budgets`, until nobody is left to ask."""
    rng, stage = np.random.default_rng(seed), Stage(crowd, np.zeros(len(crowd), bool), scale)
    for budget in budgets:
        if not len(rows := policy(stage, int(budget - stage.bought.sum()), rng)):
            return
        bought = stage.bought.copy()
        bought[rows] = True
        yield (stage := replace(stage, bought=bought))


def batches(crowd: Triplets, most: int, size: int | None = None) -> Codes:
    """Return the running total of answers bought after each batch, ending at `most`.

    The default batch `size` is a sixth of the number of tasks, or `most` / 60 if that is larger.
    """
    size = size or max(crowd.n_tasks // 6, most // 60, 1)
    return np.append(np.arange(size, most, size), most)


def savings(poll: Poll | None, size: int | None, anyone: bool, seed: int) -> pd.DataFrame:
    """Replay a finished project, to compare trisim's choice of answers with fixed redundancy.

    Return a table of both policies' accuracy after each batch. Its `attrs["enough"]` has the number
    of answers from which each policy stays within 0.01 of fixed redundancy's final accuracy, or
    above it.
    """
    if not poll:
        raise InputError("a replay needs the answers of a finished project.")
    crowd, by_gold = poll.crowd, poll.n_gold >= GOLD_TO_STOP
    # Without gold, score against the final labels, allowing for the chance that those are wrong.
    sure: float | Doubles = 1.0
    if not by_gold:
        final = Poll(crowd.without_gold(), scale=poll.scale)
        crowd, sure = crowd.with_gold(final.chosen()[["task", "answer"]]), final.decision.confidence

    def accuracy(stage: Stage) -> float:
        same, answered = stage.right(), stage.answered[crowd.gold != UNKNOWN]
        return float(np.mean(same * sure + (1 - same) * np.minimum(1 - sure, sure) * answered))

    budgets = batches(crowd, len(crowd), size)
    ours = "least confident first" if anyone else "assign"
    names = {"assign": ours, "random": "fixed redundancy"}
    curve = pd.DataFrame({"answers": budgets})
    for column, name in names.items():
        found = [*map(accuracy, replay(crowd, poll.scale, POLICIES[name], budgets, seed))]
        curve[column] = pd.Series(found, dtype=float).reindex(curve.index).ffill()
    as_good = curve[[*names]] >= curve["random"].iloc[-1] - _AS_GOOD
    stays = as_good[::-1].cummin()[::-1]
    enough = {name: int(budgets[stays[name].argmax()]) * stays[name].any() for name in names}
    curve.attrs = {"by_gold": by_gold, "enough": enough}
    return curve
