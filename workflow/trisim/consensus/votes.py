"""Count votes. Every voting method returns a `Tally`, which is the one place that settles ties."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from trisim.core.arrays import UNKNOWN, Codes, Doubles, Flags
from trisim.data.triplets import Triplets

_TIE = 1e-9  # Supports that differ by less than this count as tied, to allow for rounding.


@dataclass(frozen=True)
class Tally:
    """The support for each candidate answer to each task, sorted by task and then by answer.

    A task's supports add up to 1, less any probability that no candidate is right.
    """

    task: Codes
    answer: Codes
    support: Doubles
    n_tasks: int
    probabilities: bool = False  # False if the supports are shares of the vote
    doubt: float = 0.0  # how strongly the probabilities were tempered; 0 if they were not

    @classmethod
    def count(cls, task: Codes, answer: Codes, votes: Doubles, n_tasks: int) -> Self:
        width = int(answer.max(initial=0)) + 1
        cells = task * width + answer
        if n_tasks * width <= 4 * len(cells):  # A dense table is then quicker than sorting.
            sums = np.bincount(cells, votes)
            cells = np.flatnonzero(sums > 0)
            sums = sums[cells]
        else:
            cells, position = np.unique(cells, return_inverse=True)
            sums = np.bincount(position, votes)
        task = cells // width
        return cls(task, cells - task * width, sums / np.bincount(task, sums)[task], n_tasks)

    @classmethod
    def of_matrix(cls, support: Doubles) -> Self:
        """Make a tally from a table with a row for each task and a column for each answer."""
        cells = np.flatnonzero(support > _TIE)
        task = cells // support.shape[1]
        answer = cells - task * support.shape[1]
        return cls(task, answer, support.ravel()[cells], len(support), probabilities=True)

    @cached_property
    def confidence(self) -> Doubles:
        best = np.zeros(self.n_tasks)
        np.maximum.at(best, self.task, self.support)
        return best

    @cached_property
    def n_leaders(self) -> Codes:
        """How many answers share the lead: 0 if nobody voted, and more than 1 in a tie."""
        return np.bincount(self.task.compress(self._leads), minlength=self.n_tasks)

    @cached_property
    def winner(self) -> Codes:
        """Each task's leading answer: the lowest code in a tie, or UNKNOWN if nobody voted."""
        winner = np.full(self.n_tasks, UNKNOWN)
        decided = self.n_leaders > 0
        first = np.cumsum(self.n_leaders) - self.n_leaders
        winner[decided] = self.answer.compress(self._leads)[first[decided]]
        return winner

    def median(self) -> "Tally":
        """A tally of each task's weighted median: one answer, or two if it lies between them."""
        total = np.bincount(self.task, self.support, self.n_tasks)[self.task]
        through = pd.Series(self.support).groupby(self.task).cumsum().to_numpy() / total
        middle = (through > 0.5 - _TIE) & (through - self.support / total < 0.5 + _TIE)
        task = self.task[middle]
        return Tally.count(task, self.answer[middle], np.ones(len(task)), self.n_tasks)

    def best_but(self, answer: Codes) -> Codes:
        """Return each task's best-supported answer other than `answer[task]`, or UNKNOWN."""
        rest = np.flatnonzero(self.answer != answer[self.task])
        return Tally(self.task[rest], self.answer[rest], self.support[rest], self.n_tasks).winner

    def settled(self, gold: Codes) -> Self:
        """A copy in which each gold answer is its task's only candidate."""
        if not len(known := np.flatnonzero(gold != UNKNOWN)):
            return self
        keep = gold[self.task] == UNKNOWN
        at = np.searchsorted(self.task[keep], known)
        return replace(
            self,
            task=np.insert(self.task[keep], at, known),
            answer=np.insert(self.answer[keep], at, gold[known]),
            support=np.insert(self.support[keep], at, 1),
        )

    def credit(self, truth: Codes) -> Doubles:
        """Score each task: 1/k if the truth is among k leaders, 0 if not, NaN if nobody voted."""
        hit = self._leads & (self.answer == truth[self.task])
        hits = np.bincount(self.task[hit], minlength=self.n_tasks)
        return hits / np.where(self.n_leaders, self.n_leaders, np.nan)

    def chance_of(self, task: Codes, answer: Codes) -> Doubles:
        """Return the chance that each `answer` is right for its `task`.

        If the tally holds vote shares rather than probabilities, each of k tied leaders gets 1/k.
        """
        chance = self.support if self.probabilities else self._leads / self.n_leaders[self.task]
        if self.doubt:  # Tempering is undone, or it would pull every worker towards chance.
            sharper = chance ** (1 + 2 * self.doubt)
            before, after = (np.bincount(self.task, x) for x in (chance, sharper))
            chance = sharper * (before / after.clip(_TIE))[self.task]
        return np.append(chance, 0)[self.locate(task, answer)]

    def locate(self, task: Codes, answer: Codes) -> Codes:
        """Each answer's position among the candidates, or UNKNOWN."""
        width = int(max(self.answer.max(), answer.max(initial=0))) + 1
        cells, wanted = self.task * width + self.answer, task * width + answer
        if self.n_tasks * width <= 4 * len(wanted):  # A dense table is then quicker than searching.
            table = np.full(self.n_tasks * width, UNKNOWN)
            table[cells] = np.arange(len(cells))
            return table.take(wanted)
        position = np.searchsorted(cells[:-1], wanted)
        return np.where(cells[position] == wanted, position, UNKNOWN)

    @cached_property
    def _leads(self) -> Flags:
        return self.support >= self.confidence[self.task] - _TIE


Voter = Callable[..., Tally]  # It takes a crowd and, optionally, each row's weight.
_COUNTED: WeakKeyDictionary[Triplets, Tally] = WeakKeyDictionary()


def vote_shares(crowd: Triplets, weight: Doubles | None = None) -> Tally:
    """Return each answer's share of its task's votes. The unweighted result is cached."""
    if weight is not None and weight is not crowd.share:
        return Tally.count(crowd.task, crowd.answer, weight, crowd.n_tasks)
    if crowd not in _COUNTED:
        _COUNTED[crowd] = Tally.count(crowd.task, crowd.answer, crowd.share, crowd.n_tasks)
    return _COUNTED[crowd]


def majority(crowd: Triplets, weight: Doubles | None = None) -> Tally:
    """Count one vote for each worker. A task with a gold answer gets that answer."""
    return vote_shares(crowd, weight).settled(crowd.gold)


def checkable(crowd: Triplets) -> Flags:
    """Mark the tasks on which a worker can be checked: those with gold or with a second worker."""
    return crowd.voters > np.where(crowd.gold == UNKNOWN, 1, 0)


def starts_vote(crowd: Triplets) -> Flags:
    """Which rows are their worker's first answer to the task."""
    return np.diff(crowd.task * crowd.n_workers + crowd.worker, prepend=-1) > 0


def rows_of(table: Triplets | Tally, tasks: Codes) -> tuple[Codes, Codes]:
    """List all rows of each of `tasks`. Return each row's position in `tasks`, and in `table`."""
    starts, ends = np.searchsorted(table.task, [tasks, tasks + 1])
    place = np.repeat(np.arange(len(tasks)), ends - starts)
    return place, np.arange(len(place)) + (ends - np.cumsum(ends - starts))[place]


def task_ends(crowd: Triplets) -> Codes:
    """Where each task's rows end, for compiled loops."""
    return np.cumsum(np.bincount(crowd.task, minlength=crowd.n_tasks))
