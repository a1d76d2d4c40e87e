"""What every ordering method shares: the answers so far, and choosing by score."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, hstack

from trisim.core.arrays import Codes, Doubles, Flags, hash_rows
from trisim.ordering.features import Features

EMPTY_FEATURE = "(any document)"


class Orderer(ABC):
    """Learns from answers, and ranks the remaining tasks. A task is a row of the features."""

    def __init__(self, features: Features, seed: int = 0) -> None:
        self.features = features
        self.seed = seed
        self.unanswered = np.ones(len(features), bool)
        self.count = 0
        self._tasks = np.empty(len(features), np.intp)
        self._answers = np.empty(len(features), bool)
        # A tie goes to the highest key. The keys are a random order, fixed by the seed.
        salt = np.random.SeedSequence(seed).generate_state(1, "u8")
        self.tie_break_keys = _scramble(features.keys ^ salt)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Copy the arrays that answers change, since joblib may load them read-only."""
        for name, value in state.items():
            setattr(self, name, np.array(value) if isinstance(value, np.ndarray) else value)

    @property
    def tasks(self) -> Codes:
        """The tasks answered so far, in order."""
        return self._tasks[: self.count]

    @property
    def answers(self) -> Flags:
        return self._answers[: self.count]

    def tell(self, tasks: ArrayLike, answers: ArrayLike) -> None:
        """Record one answer, or many in the order given. True is positive."""
        tasks = np.asarray(tasks, np.intp).ravel()
        answers = np.asarray(answers, bool).ravel()
        if len(tasks) != len(answers):
            raise ValueError(f"{len(tasks)} tasks but {len(answers)} answers")
        if len(set(tasks.tolist())) < len(tasks) or not self.unanswered[tasks].all():
            raise ValueError("a task can be answered only once")
        self._record(tasks, answers)

    def _record(self, tasks: Codes, answers: Flags) -> None:
        self.unanswered[tasks] = False
        start, self.count = self.count, self.count + len(tasks)
        self._tasks[start : self.count] = tasks
        self._answers[start : self.count] = answers

    def next(self, k: int = 1, exclude: ArrayLike = ()) -> Codes:
        """The best `k` unanswered tasks outside `exclude`, best first; fewer if they run out."""
        scores = np.where(self.unanswered, self.scores(), -np.inf)
        scores[np.asarray(exclude, np.intp)] = -np.inf
        keys = self.tie_break_keys
        if k == 1:  # the usual call, and much cheaper than a partition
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

    def answer_next(self, k: int, labels: Flags) -> int:
        """Answer up to `k` next tasks from known labels, and return how many were answered."""
        tasks = self.next(k)
        self._record(tasks, labels[tasks])
        return len(tasks)

    @abstractmethod
    def scores(self) -> NDArray[np.floating[Any]]:
        """Each document's score, given the answers so far. Higher goes first."""


class RandomOrder(Orderer):
    def scores(self) -> Doubles:
        return self.tie_break_keys.astype(np.float64)


class WeightedFeatures(Orderer):
    """The paper's scheme: weight the 0/1 features, and hand out the task with the highest sum.

    Features that match nothing are dropped, and the empty one, which matches everything, is added.
    Documents with the same features share a row of `patterns`, so they are scored and fitted once.
    """

    def __init__(self, features: Features, seed: int = 0) -> None:
        super().__init__(features, seed)
        matches, used = features.matches, np.unique(features.matches.indices)
        self.names = (*(features.names[column] for column in used), EMPTY_FEATURE)
        hashes = hash_rows(matches.tocoo().row, [matches.indices], matches.shape[0])
        _, examples, kinds = np.unique(hashes, return_index=True, return_inverse=True)
        # Loops over the patterns are quicker if those of like length are next to each other.
        by_length = np.argsort(np.diff(matches.indptr)[examples], kind="stable")
        parts = matches[examples[by_length]][:, used], csr_array(np.ones((len(examples), 1)))
        self.patterns = csr_array(hstack(parts, format="csr"))
        self.pattern_of = np.argsort(by_length)[kinds]

    @abstractmethod
    def weights(self) -> Doubles:
        """One for each of `names`, given the answers so far."""

    def scores(self) -> Doubles:
        return np.asarray(self.patterns @ self.weights())[self.pattern_of]


def _scramble(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The SplitMix64 finaliser."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys ^ (keys >> np.uint64(31))
