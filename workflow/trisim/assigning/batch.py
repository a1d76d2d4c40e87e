"""Choose the next batch of answers to ask for, and forecast whether it is worth buying."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from trisim.assigning.offer import Offer
from trisim.assigning.project import Project
from trisim.consensus.poll import Poll
from trisim.consensus.workers import FEWEST_TASKS
from trisim.core.arrays import Codes
from trisim.core.errors import InputError, parameter
from trisim.core.statistics import wilson

WORTH = 0.01  # An answer is worth buying if it raises the expected number of right labels by this.
GOLD_TO_STOP = 30  # It takes this many gold tasks to advise stopping, or to score a replay.
_REALISED = 0.7  # A task's second answer removes this share of the doubt that `Project.power` says.
_HARDNESS = 0.4  # A task that is still in doubt is a hard one, so each answer delivers less.


@dataclass(frozen=True)
class Forecast:
    """The accuracy and gain to expect from a batch. A task with no answer counts as wrong.

    Attributes
    ----------
    accuracy : the expected share of all tasks whose label is correct before the batch.
    gain : how much the batch is expected to add to `accuracy`.
    worth_buying : how many answers to buy from the top of the batch. An answer is worth buying if
        it adds at least 0.01 to the expected number of correct labels.
    by_gold : whether there are enough gold tasks, and they confirm `accuracy`.
    """

    accuracy: float
    gain: float
    worth_buying: int
    by_gold: bool

    @property
    def advice(self) -> Literal["buy", "stop", "check"]:
        """Return "buy" if the batch is worth buying, or else "stop" if gold confirms `accuracy`.

        Otherwise return "check": the labels should be checked against gold before stopping.
        """
        return "buy" if self.worth_buying else "stop" if self.by_gold else "check"

    @classmethod
    def of(cls, project: Project, task: Codes, worker: Codes, poll: Poll | None) -> Self:
        """Forecast the effect of asking each `worker` for the matching `task`."""
        now = np.nan_to_num(project.confidence)
        turn = pd.Series(task).groupby(task).cumcount().to_numpy()
        before = np.bincount(project.task, minlength=len(now))[task] + turn
        removed = _REALISED * project.power[worker] / (1 + _HARDNESS * (before - 1).clip(min=0))
        removed = np.where(before == 0, project.accuracy[worker], removed)
        kept = pd.Series(1 - removed).groupby(task).cumprod().to_numpy() / (1 - removed)
        gains = (1 - now[task]) * kept * removed
        accuracy, untried = float(now.mean()), project.checked[worker] < FEWEST_TASKS
        # One of a few new workers may be an expert, so trying them pays while labels are in doubt.
        if accuracy < 0.97 and len(np.unique(worker[untried])) <= 10:
            paying = np.where(untried, np.maximum(gains, 2 * WORTH), gains)
        else:
            paying = gains
        # Answers are sorted best first, so cut the batch where its total net gain is highest.
        worth = int(np.argmax(np.append(0, np.cumsum(paying - WORTH))))
        borne_out = False
        if poll and poll.n_gold >= GOLD_TO_STOP:
            claimed = now[~project.is_gold].sum() / max(np.sum(~project.is_gold), 1)
            at_most = wilson(poll.credit(poll.held_out[0]).sum(), poll.n_gold)[1]
            borne_out = bool(at_most >= claimed - 0.02)
        return cls(accuracy, float(gains.sum() / len(now)), worth, borne_out)


def next_batch(
    poll: Poll | None, offer: Offer, size: int, anyone: bool, seed: int
) -> tuple[pd.DataFrame, Forecast]:
    """Return at most `size` answers to ask for, best first, and their forecast."""
    if not len(offer.tasks):
        raise InputError(f"with no answers yet, list the tasks with {parameter('tasks')}.")
    if anyone:  # The platform picks the workers, so plan for unknown workers of average skill.
        offer = offer.to_strangers(10 + min(size // len(offer.tasks), 1000))
    if not len(offer.workers):
        raise InputError(
            f"with no answers yet, list the workers with {parameter('available')}, or pass "
            f"{parameter('anyone')}."
        )
    project = Project.of(poll, offer)
    if anyone:  # These workers cannot be asked again, so learning their skill is worth nothing.
        project = replace(project, checked=np.full(len(offer.workers), np.inf))

    def plan(offer: Offer) -> tuple[Codes, Codes, Forecast]:
        task, option = project.choose(size, offer, np.random.default_rng(seed))
        return task, offer.worker[option], Forecast.of(project, task, offer.worker[option], poll)

    task, worker, forecast = plan(offer)
    if not forecast.worth_buying and len(task) and np.ptp(offer.cost):
        # The cheap workers have nothing left to add, but the expensive ones may have.
        at_any_cost = plan(replace(offer, cost=np.ones(len(offer.cost))))
        if at_any_cost[2].worth_buying:
            task, worker, forecast = at_any_cost
    ids = {"task": offer.tasks[task]} | ({} if anyone else {"worker": offer.workers[worker]})
    return pd.DataFrame(ids).assign(confidence=project.confidence[task]), forecast
