"""The base class of the ordering methods, which keeps the labels and picks the next tasks."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trisim.core.arrays import Codes, Doubles, Flags
from trisim.ordering.features import Features


class Orderer(ABC):
    """Learns from labels, and ranks the remaining tasks. A task is a row of the features."""

    def __init__(self, features: Features, seed: int = 0) -> None:
        self.features = features
        self.seed = seed
        self.unanswered = np.ones(len(features), bool)
        self.count = 0
        self._tasks = np.empty(len(features), np.intp)
        self._labels = np.empty(len(features), bool)
        # A tie goes to the highest key. The keys are a random order, fixed by the seed.
        salt = np.random.SeedSequence(seed).generate_state(1, "u8")
        self.tie_break_keys = _scramble(features.keys ^ salt)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Copy the arrays that labels change, since joblib may load them read-only."""
        for name, value in state.items():
            setattr(self, name, np.array(value) if isinstance(value, np.ndarray) else value)

    @property
    def tasks(self) -> Codes:
        """The tasks answered so far, in order."""
        return self._tasks[: self.count]

    @property
    def labels(self) -> Flags:
        return self._labels[: self.count]

    def tell(self, tasks: ArrayLike, labels: ArrayLike) -> None:
        """Record one label, or many in the order given. True is positive."""
        tasks = np.asarray(tasks, np.intp).ravel()
        labels = np.asarray(labels, bool).ravel()
        if len(tasks) != len(labels):
            raise ValueError(f"{len(tasks)} tasks but {len(labels)} labels")
        if len(set(tasks.tolist())) < len(tasks) or not self.unanswered[tasks].all():
            raise ValueError("a task can be answered only once")
        self._record(tasks, labels)

    def _record(self, tasks: Codes, labels: Flags) -> None:
        self.unanswered[tasks] = False
        start, self.count = self.count, self.count + len(tasks)
        self._tasks[start : self.count] = tasks
        self._labels[start : self.count] = labels

    def next(self, k: int = 1, exclude: ArrayLike = ()) -> Codes:
        """Return the best `k` unanswered tasks outside `exclude`, best first, or all if fewer."""
        return self._best(self.scores(), k, exclude)

    def _best(self, scores: ArrayLike, k: int, exclude: ArrayLike) -> Codes:
        scores = np.where(self.unanswered, scores, -np.inf)
        scores[np.asarray(exclude, np.intp)] = -np.inf
        keys = self.tie_break_keys
        if k == 1:  # This usual case is much cheaper than a partition.
            best = (scores == scores[scores.argmax()]).nonzero()[0]
            best = best[keys[best].argmax(keepdims=True)]
        else:
            last = np.partition(scores, -k)[-k] if 0 < k < len(scores) else -np.inf
            tied = np.flatnonzero(scores == last)
            if len(tied) > k:  # thousands may tie, and sorting them is slow
                tied = tied[np.argpartition(~keys[tied], k)[:k]]
            best = np.concatenate([np.flatnonzero(scores > last), tied])
            best = best[np.lexsort((~keys[best], -scores[best]))[:k]]
        return np.asarray(best[scores[best] > -np.inf])

    def answer_next(self, k: int, truth: Flags) -> int:
        """Label up to `k` next tasks from the known labels `truth`. Return how many were done."""
        tasks = self.next(k)
        self._record(tasks, truth[tasks])
        return len(tasks)

    @abstractmethod
    def scores(self) -> NDArray[np.floating[Any]]:
        """Each document's score, given the labels so far. Higher goes first."""


class RandomOrder(Orderer):
    def scores(self) -> Doubles:
        return self.tie_break_keys.astype(np.float64)


def _scramble(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Mix each key's bits, as the SplitMix64 generator does."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys ^ (keys >> np.uint64(31))
