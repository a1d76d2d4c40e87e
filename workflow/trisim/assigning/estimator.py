"""Assigner: the next answers to ask for."""

from dataclasses import replace
from numbers import Integral
from typing import Self

import numpy as np
import pandas as pd

from trisim.assigning.forecast import Forecast
from trisim.assigning.offer import Offer
from trisim.assigning.project import Project
from trisim.assigning.replay import savings
from trisim.consensus.poll import Poll
from trisim.core.arrays import Codes
from trisim.core.errors import InputError, parameter
from trisim.core.estimator import Estimator
from trisim.data.table import TableLike
from trisim.data.triplets import Triplets, as_triplets

_STRANGERS = 10  # With `anyone`, one batch can hold this many answers to a task, at least.


class Assigner(Estimator):
    """Choose which tasks need another answer, and from whom.

    It votes on the answers so far, and then pairs the least sure tasks with the best workers for
    their cost. It also tries the workers who are little known. Flagged workers get no task, and no
    worker gets a task twice.

    Parameters
    ----------
    anyone : choose only the tasks, for a platform on which nobody chooses the worker.
    scale : as for `Consensus`.
    seed : settles the ties.

    Attributes
    ----------
    flagged_ : the ids of the workers who are left out.
    notes_ : what was guessed, dropped or merged in the input.

    Examples
    --------
    >>> assigner = trisim.Assigner().fit(None, tasks=["a", "b", "c"])
    >>> sorted(assigner.next(3, available=["v", "w"])["task"])
    ['a', 'b', 'c']
    """

    def __init__(self, anyone: bool = False, scale: str | None = None, seed: int = 0) -> None:
        self.anyone = anyone
        self.scale = scale
        self.seed = seed

    def fit(self, triplets: TableLike, gold: TableLike = None, tasks: TableLike = None) -> Self:
        """`triplets` may be None or empty. `tasks` also lists the tasks with no answer yet."""
        is_empty = triplets is None or (
            not isinstance(triplets, Triplets) and np.shape(triplets)[:1] == (0,)
        )
        crowd = None if is_empty else as_triplets(triplets, gold).compact()
        self._poll = poll = Poll(crowd, scale=self.scale) if crowd else None
        self._tasks, self.flagged_, self.notes_ = tasks, pd.Index([]), []
        if poll:
            poll.notes.warn()
            self.flagged_ = poll.crowd.workers[poll.flags["flag"] != ""]
            self.notes_ = poll.crowd.notes.texts + poll.notes.texts
        return self

    def next(self, size: int, available: TableLike = None) -> pd.DataFrame:
        """At most `size` answers to ask for, best first: `task`, `worker` and `confidence`.

        `available` lists the workers, by default those who have answered. As a table, it may have
        `capacity`, `cost` and `task` beside `worker`; with `task`, only those pairs are asked.
        `confidence` is that of the task's label now, and NaN if it has none. `attrs["forecast"]`
        has the `accuracy` now, the batch's `gain`, how many are `worth_buying`, and the `advice`.
        """
        self._check_fitted()
        if not isinstance(size, Integral) or size < 1:
            raise InputError(f"{parameter('size')} must be a whole number above 0, not {size!r}.")
        if self.anyone and available is not None:
            raise InputError(f"give {parameter('anyone')} or {parameter('available')}, not both.")
        poll = self._poll
        offer = Offer.of(available, poll.crowd if poll else None, self._tasks)
        if not len(offer.tasks):
            raise InputError(f"with no answers yet, list the tasks with {parameter('tasks')}.")
        if self.anyone:
            offer = _to_strangers(offer, size)
        if not len(offer.workers):
            raise InputError(
                f"with no answers yet, list the workers with {parameter('available')}, or pass "
                f"{parameter('anyone')}."
            )
        project = Project.of(poll, offer)
        if self.anyone:  # Nobody can be got to know, as they cannot be asked again.
            project = replace(project, checked=np.full(len(offer.workers), np.inf))
        gold = poll.validation if poll and poll.scale != "interval" else None

        def plan(offer: Offer) -> tuple[Codes, Codes, Forecast]:
            task, option = project.choose(size, offer, np.random.default_rng(self.seed))
            worker = offer.worker[option]
            return task, worker, Forecast.of(project, task, worker, gold)

        task, worker, forecast = plan(offer)
        if not forecast.worth_buying and len(task) and np.ptp(offer.cost):
            # The cheap workers have nothing left to add, but the dear ones may have.
            at_any_cost = plan(replace(offer, cost=np.ones(len(offer.cost))))
            if at_any_cost[2].worth_buying:
                task, worker, forecast = at_any_cost
        batch = pd.DataFrame({"task": offer.tasks[task], "worker": offer.workers[worker]})
        batch = batch.assign(confidence=project.confidence[task])
        batch.attrs["forecast"] = forecast
        return batch.drop(columns="worker") if self.anyone else batch

    def replay(self, size: int | None = None) -> pd.DataFrame:
        """Buy the fitted answers again in batches of `size`, by default one for every six tasks.

        It gives the `answers` bought and the accuracy then, under `assign` and at `random`. That
        is by gold if 30 tasks have it, and otherwise an estimate from the final labels. Any worker
        who answered a task is taken to have been free to be asked.
        """
        self._check_fitted()
        if not self._poll:
            raise InputError("a replay needs the answers of a finished project.")
        return savings(self._poll, size, self.anyone, self.seed)


def _to_strangers(offer: Offer, size: int) -> Offer:
    """With new workers of the usual skill in place of the known ones."""
    known, number = len(offer.workers), _STRANGERS + min(size // len(offer.tasks), 1000)
    everyone = Offer.of_all(pd.RangeIndex(known + number), offer.tasks)
    return replace(everyone, worker=everyone.worker[known:], cost=everyone.cost[known:])
