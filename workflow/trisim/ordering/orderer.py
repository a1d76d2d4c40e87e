"""What every ordering method shares: the answers so far, and choosing by score."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trisim.ordering.features import Features


class Orderer(ABC):
    """Is told answers, and names the tasks to do next. A task is a row of the features."""

    def __init__(self, features: Features, seed: int = 0) -> None:
        self.features = features
        self.seed = seed
        self.open = np.ones(len(features), bool)
        self.count = 0
        self._tasks = np.empty(len(features), np.int64)
        self._answers = np.empty(len(features), bool)
        # Ties go to the highest of these, which is a random order fixed by the seed.
        self.lots = _scramble(features.keys ^ np.random.SeedSequence(seed).generate_state(1, "u8"))

    @property
    def tasks(self) -> NDArray[np.int64]:
        """The tasks answered so far, in order."""
        return self._tasks[: self.count]

    @property
    def answers(self) -> NDArray[np.bool_]:
        return self._answers[: self.count]

    def tell(self, tasks: ArrayLike, answers: ArrayLike) -> None:
        """Record one answer, or many in the order given. True is positive."""
        tasks = np.asarray(tasks, np.int64).ravel()
        answers = np.asarray(answers, bool).ravel()
        if len(tasks) != len(answers):
            raise ValueError(f"{len(tasks)} tasks but {len(answers)} answers")
        if len(set(tasks.tolist())) < len(tasks) or not self.open[tasks].all():
            raise ValueError("a task can be answered only once")
        self.open[tasks] = False
        start, self.count = self.count, self.count + len(tasks)
        self._tasks[start : self.count] = tasks
        self._answers[start : self.count] = answers

    def next(self, k: int = 1, exclude: ArrayLike = ()) -> NDArray[np.int64]:
        """The best `k` unanswered tasks outside `exclude`, best first; fewer if they run out."""
        scores = np.where(self.open, self.scores(), -np.inf)
        scores[np.asarray(exclude, np.int64)] = -np.inf
        if k == 1:  # the usual call, and much cheaper than a partition
            tied = np.flatnonzero(scores == scores.max())
            best = tied[[self.lots[tied].argmax()]]
        else:
            last = np.partition(scores, -k)[-k] if 0 < k < len(scores) else -np.inf
            best = np.flatnonzero(scores >= last)
            best = best[np.lexsort((~self.lots[best], -scores[best]))[:k]]
        return best[scores[best] > -np.inf]

    def answer_next(self, k: int, labels: NDArray[np.bool_]) -> int:
        """Answer up to `k` next tasks from known labels, and say how many that was."""
        tasks = self.next(k)
        self.tell(tasks, labels[tasks])
        return len(tasks)

    @abstractmethod
    def scores(self) -> NDArray[np.floating[Any]]:
        """Each document's promise, given the answers so far. Higher goes first."""


class RandomOrder(Orderer):
    def scores(self) -> NDArray[np.float64]:
        return self.lots.astype(np.float64)


def _scramble(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The SplitMix64 finaliser."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys ^ (keys >> np.uint64(31))
