"""Who rated what and when, and the ways to hold some of it out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from trisim.core.arrays import Codes, Doubles, Flags, Singles
from trisim.data.triplets import Triplets
from trisim.ratings.lists.products import with_values

Integers = NDArray[np.integer]
SAMPLE = 1_000_000  # the checks of the times read only this many rows
ENOUGH = 20  # they draw no conclusion from fewer tasks, or pairs of tasks, than this
BASKET_GAP = 1 / 2000  # rows closer than this share of the log's period may be one basket


@dataclass(frozen=True)
class Log:
    """A table of events, sorted by worker and then by time.

    An event is one worker rating or choosing one task. The same pair may occur more than once.
    """

    worker: Integers
    task: Integers
    rating: Singles
    time: Doubles | None
    shape: tuple[int, int]

    @classmethod
    def of(cls, triplets: Triplets) -> Self:
        """Make a log. A missing time counts as the oldest. Times that never vary are dropped."""
        ratings = triplets.answers.to_numpy(np.float32)[triplets.answer]
        worker, task = triplets.worker.astype(np.int32), triplets.task.astype(np.int32)
        if triplets.repeats is not None and triplets.repeats.max() > 1:
            rows = np.repeat(np.arange(len(task)), triplets.repeats)
            worker, task, ratings = worker[rows], task[rows], ratings[rows]
        time = triplets.times
        if time is not None:
            first, last = np.fmin.reduce(time), np.fmax.reduce(time)
            time = np.fmax(time, first) if first < last else None
        log = cls(worker, task, ratings, time, (triplets.n_workers, triplets.n_tasks)).sorted()
        # Identical rows with the same time count as one event.
        return log if log.time is None else log[log._changes(log.task, log.rating, log.time)]

    def sorted(self) -> Self:
        key = self.worker
        if self.time is not None:  # events at the same time are shuffled, whatever their ids
            moments, rank = np.unique(self.time, return_inverse=True)
            key = (key.astype(np.int64) * len(moments) + rank) << 8
            key += (256 * shuffle(self.worker, self.task)).astype(np.uint8)
        return self[np.argsort(key, kind="stable")]

    def __getitem__(self, rows: Flags | Codes) -> Self:
        time = None if self.time is None else self.time[rows]
        return type(self)(self.worker[rows], self.task[rows], self.rating[rows], time, self.shape)

    def of_workers(self, workers: Codes) -> Self:
        """Select these workers' events, and renumber the workers from 0 in the order given.

        A worker given as UNKNOWN gets a number but no events.
        """
        sizes = np.where(workers < 0, 0, self.starts[workers + 1] - self.starts[workers])
        shifts = np.repeat(self.starts[workers] - (np.cumsum(sizes) - sizes), sizes)
        part = self[shifts + np.arange(len(shifts))]
        worker = np.repeat(np.arange(len(workers), dtype=np.int32), sizes)
        return type(self)(worker, part.task, part.rating, part.time, (len(workers), self.shape[1]))

    def extended(self, more: Self) -> Self:
        """Return a log with the events of `more` added. A new event with no time comes last.

        A new rating replaces the worker's older ratings of the same task.
        """
        old, new = (
            part.worker.astype(np.int64) * self.shape[1] + part.task for part in (self, more)
        )
        pairs, pair = np.unique(new, return_inverse=True)
        means, rating = np.bincount(pair, more.rating) / np.bincount(pair), self.rating.copy()
        again = np.isin(old, pairs)
        rating[again] = means[np.searchsorted(pairs, old[again])]
        time = None
        if self.time is not None and more.time is not None:
            time = np.append(self.time, np.nan_to_num(more.time, nan=np.finfo(float).max / 2))
        worker, task = np.append(self.worker, more.worker), np.append(self.task, more.task)
        log = type(self)(worker, task, np.append(rating, more.rating), time, self.shape)
        if time is None:
            return log.sorted()
        # An event that is sent again, with the same time, counts once.
        events = pd.MultiIndex.from_arrays([np.append(old, new), time])
        is_resent = events[len(old) :].isin(events[: len(old)])
        return log[np.append(np.ones(len(old), bool), ~is_resent)].sorted()

    @cached_property
    def starts(self) -> Codes:
        return np.searchsorted(self.worker, np.arange(self.shape[0] + 1, dtype=self.worker.dtype))

    def total(self, values: Singles | Doubles | Flags) -> csr_array:
        """Sum `values`, one for each event, into a worker-by-task matrix that stores zeros too."""
        cells = values.astype(np.float32), self.task.astype(np.int32), self.starts.astype(np.int32)
        matrix = csr_array(cells, self.shape)
        matrix.sum_duplicates()
        return matrix

    def matrices(self) -> tuple[csr_array, csr_array, csr_array]:
        """Return three worker-by-task matrices: 1 for a rated pair, event counts, mean ratings."""
        events = self.total(np.ones(len(self.task), bool))
        means = with_values(events, self.total(self.rating).data / events.data)
        return with_values(events, np.ones_like(events.data)), events, means

    def steps(self, gap: int) -> csr_array:
        """Count how often a worker chose the column's task `gap` events after the row's task."""
        same = self.worker[gap:] == self.worker[:-gap]
        cells = self.task[:-gap][same], self.task[gap:][same]
        return csr_array((np.ones(len(cells[0]), np.float32), cells), (self.shape[1],) * 2)

    def n_distinct(self) -> int:
        """Count the events if the log has times, and otherwise the distinct worker-task pairs."""
        return len(self.task) if self.time is not None else int(self._changes(self.task).sum())

    def has_bookkeeping_times(self) -> bool:
        """Whether the times only sort the tasks, as a release date or an import's clock does.

        Such an order predicts each worker's latest rows very well, and nothing that they do next.
        """
        if self.time is None:
            return False
        worker, time, (first, last) = self.worker[:SAMPLE], self.time[:SAMPLE], self._lifetimes
        if len(first) >= ENOUGH and np.mean(last[:-1] > first[1:]) < 0.05:
            return True  # each task has a stretch of time to itself
        # An import writes each worker's rows in a burst, and everyone's tasks in the same order.
        gaps = np.diff(time) * (np.diff(worker) == 0)
        if not self._has_fixed_order(gaps > 0):
            return False
        stays = np.bincount(worker[1:], gaps)
        return bool(np.quantile(stays[stays > 0], 0.25) < np.ptp(time) / 50)

    def has_short_lived_tasks(self) -> bool:
        """Whether a typical task is chosen only during a small part of the log's period.

        News looks like this, and so does a slow import. The rows cannot tell the two apart.
        """
        if self.time is None:
            return False
        first, last = self._lifetimes
        period = np.ptp(np.quantile(self.time[:SAMPLE], [0.05, 0.95]))
        return bool(len(first) >= ENOUGH and np.median(last - first) < period / 8)

    @cached_property
    def _lifetimes(self) -> Doubles:
        """The first and the last times of the tasks that have several events, earliest first."""
        times = pd.Series(self.time).head(SAMPLE).groupby(self.task[:SAMPLE])
        spans = times.agg(["min", "max", "size"]).query("size > 1")
        return spans.sort_values(["min", "max"]).to_numpy(float).T[:2]

    def with_whole_baskets(self) -> Self:
        """Give one time to all the events of a basket, such as the items of one purchase.

        This applies only if events moments apart list their tasks in a fixed order. The model would
        otherwise learn that order, which says nothing about the next basket.
        """
        if self.time is None:
            return self
        gaps = np.diff(self.time)
        quick = (np.diff(self.worker) == 0) & (gaps < BASKET_GAP * np.ptp(self.time))
        if not self._has_fixed_order((quick & (gaps > 0))[:SAMPLE]):
            return self
        opens = np.append(True, ~quick)
        return replace(self, time=self.time[opens][np.cumsum(opens) - 1]).sorted()

    def _has_fixed_order(self, chosen: Flags) -> bool:
        """Whether tasks come in one fixed order, as if they were copied from a sorted list.

        Only the pairs of consecutive events that `chosen` marks are examined.
        """
        before, after = (self.task[start:][: len(chosen)][chosen] for start in (0, 1))
        cells = before[before != after], after[before != after]
        steps = csr_array((np.ones(len(cells[0])), cells), (self.shape[1],) * 2)
        recurring, reversed_ = (steps + steps.T > 1).nnz / 2, (steps * steps.T).nnz / 2
        if recurring < ENOUGH or reversed_ > 0.1 * recurring:
            return False
        # Episodes come in one order too, but there a task usually leads to the same next one.
        leaving = steps.sum(axis=1)
        return bool(steps.data @ (steps.data - 1) <= 0.3 * leaving @ (leaving - 1))

    def ages(self) -> Codes:
        """For each event, how many of its worker's events came later."""
        if self.time is None:
            return np.zeros(len(self.task), np.intp)
        bounds = np.append(np.flatnonzero(self._changes(self.time)), len(self.time))
        ages: Codes = self.starts[self.worker + 1] - np.repeat(bounds[1:], np.diff(bounds))
        return ages

    def hold_out(
        self, seed: int, most: int | None = None, repeat: bool = False, baskets: bool = False
    ) -> tuple[Self, Self]:
        """Split into kept and held-out events. Up to `most` workers hold out a fifth of theirs.

        If the log has times, each worker's latest events are held out. `baskets` then avoids
        splitting events that share a time, unless the worker would be left with none. Without
        times, the choice is random, and a worker's events on one task are split only if `repeat`.
        """
        rng, sizes = np.random.default_rng(seed), np.diff(self.starts)
        apart = self._changes(self.task) | (repeat or self.time is not None)
        chosen = np.zeros(len(sizes), bool)
        chosen[rng.permutation(np.flatnonzero(np.bincount(self.worker[apart]) > 1))[:most]] = True
        held = chosen[self.worker]
        rows = np.flatnonzero(held)
        if self.time is None:
            units = np.count_nonzero(apart[rows])
            held[rows] = (rng.permutation(units) < units // 5)[np.cumsum(apart[rows]) - 1]
        else:
            firsts = self.starts[1:] - np.maximum(1, np.rint(sizes / 5))
            if baskets:
                opens = np.flatnonzero(self._changes(self.time))
                earlier = opens[np.searchsorted(opens, firsts, "right") - 1]
                firsts = np.where(earlier > self.starts[:-1], earlier, firsts)
            held[rows] = rows >= firsts[self.worker[rows]]
        return self[~held], self[held]

    def _changes(self, *columns: NDArray[np.number]) -> Flags:
        """Mark each event that differs from the previous one in its worker or any of `columns`."""
        changes = np.zeros(len(self.task), bool)
        changes[:1] = True
        for column in self.worker, *columns:
            changes[1:] |= column[1:] != column[:-1]
        return changes


def wanted(kept: Log, held: Log, liked: float, repeat: bool) -> tuple[Codes, csr_array]:
    """Return the workers to evaluate on, and a matrix of the held-out tasks that each likes.

    These are the workers who have an event in `kept` and like some task in `held`.
    """
    workers = np.flatnonzero((np.diff(kept.starts) > 0) & (np.diff(held.starts) > 0))
    means = held.of_workers(workers).matrices()[2]
    tasks = with_values(means, means.data >= np.float32(liked))
    if not repeat:
        tasks = tasks - tasks * kept.of_workers(workers).matrices()[0]
    tasks.eliminate_zeros()
    some = np.flatnonzero(np.diff(tasks.indptr))
    return workers[some], tasks[some]


def shuffle(first: Integers, second: Integers | int) -> Singles:
    """Hash each pair of integers from `first` and `second` to a number in [0, 1)."""
    mixed = first.astype(np.uint32) * np.uint32(0x9E3779B1) + np.asarray(second, np.uint32)
    for factor in 0x85EBCA6B, 0xC2B2AE35:
        mixed = (mixed ^ (mixed >> 16)) * np.uint32(factor)
    return np.asarray((mixed >> 8) / 2**24, np.float32)
