"""Assigner: the next answers to ask for."""

from numbers import Integral
from typing import Self

import numpy as np
import pandas as pd

from trisim.assigning.batch import next_batch
from trisim.assigning.offer import Offer, with_open_tasks
from trisim.consensus.poll import Poll
from trisim.core.errors import InputError, parameter
from trisim.core.estimator import Estimator
from trisim.data.table import TableLike
from trisim.data.triplets import Triplets, as_triplets


class Assigner(Estimator):
    """Choose which tasks need another answer, and from whom.

    Parameters
    ----------
    anyone : whether to choose only tasks, and not workers.
    scale : the kind of answer, as for `Consensus`.
    seed : the random seed.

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
        """Learn from the answers so far, which may be None. `tasks` adds unanswered tasks."""
        is_empty = triplets is None or (
            not isinstance(triplets, Triplets) and np.shape(triplets)[:1] == (0,)
        )
        crowd = None if is_empty else with_open_tasks(as_triplets(triplets), tasks)
        self._crowd = crowd = as_triplets(crowd, gold) if crowd else None
        self._poll = poll = Poll(crowd.compact(), scale=self.scale) if crowd else None
        self._gold_ahead = None if crowd else gold
        self._tasks, self.flagged_, self.notes_ = tasks, pd.Index([]), []
        if poll:
            poll.notes.warn()
            self.flagged_ = poll.crowd.workers[poll.flags["flag"] != ""]
            self.notes_ = poll.crowd.notes.texts + poll.notes.texts
        return self

    def next(self, size: int, available: TableLike = None) -> pd.DataFrame:
        """Return at most `size` answers to ask for, best first.

        `available` lists the workers to ask, or is a table like that of `--available`. The result's
        `attrs["forecast"]` has `accuracy`, `gain`, `worth_buying` and `advice`.
        """
        self._check_fitted()
        if not isinstance(size, Integral) or size < 1:
            raise InputError(f"{parameter('size')} must be a whole number above 0, not {size!r}.")
        if self.anyone and available is not None:
            raise InputError(f"give {parameter('anyone')} or {parameter('available')}, not both.")
        offer = Offer.of(self._crowd, self._tasks, available)
        if self._gold_ahead is not None:
            offer = offer.with_gold(self._gold_ahead)
        batch, forecast = next_batch(self._poll, offer, size, self.anyone, self.seed)
        batch = offer.described(batch)
        batch.attrs["forecast"] = forecast
        return batch
