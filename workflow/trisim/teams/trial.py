"""What a method of forming teams is given."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from trisim.consensus.tempered import tempered
from trisim.consensus.votes import checkable
from trisim.core.arrays import UNKNOWN, Codes, Doubles
from trisim.core.errors import InputError, check_whole, parameter
from trisim.data.triplets import Triplets
from trisim.teams.methods import TEAM_METHODS

if TYPE_CHECKING:
    from trisim.similarity.estimators import TripletSimRank


def new_similarity(**settings: Any) -> "TripletSimRank":
    """Most methods need none, so its engine is imported only now."""
    from trisim.similarity.estimators import TripletSimRank

    return TripletSimRank(**settings)


@dataclass(frozen=True)
class Trial:
    """The answers that teams are formed from, and what is derived from them on first use."""

    crowd: Triplets
    make_similarity: Callable[[], "TripletSimRank"] = new_similarity

    @cached_property
    def similarity_model(self) -> "TripletSimRank":
        return self.make_similarity()

    @cached_property
    def similarity(self) -> Doubles:
        """Workers x workers. One who answered nothing is 0 to all."""
        fitted, everyone = self.similarity_model.fit(self.crowd).workers_, self.crowd.workers
        return fitted.reindex(everyone, columns=everyone, fill_value=0).to_numpy(np.float64)

    @cached_property
    def graded(self) -> Triplets:
        """The tasks on which workers can be graded. The consensus stands in for missing gold."""
        crowd = self.crowd.subset(tasks=checkable(self.crowd))
        if not np.any(crowd.gold == UNKNOWN):
            return crowd
        return replace(crowd, gold=tempered(crowd).winner)

    def form(self, method: str, n_teams: int, rng: np.random.Generator) -> Codes:
        return TEAM_METHODS[method].load()(self, n_teams, rng)


# Gives each worker's team, from 0, with sizes that differ by at most one.
Former = Callable[[Trial, int, np.random.Generator], Codes]


def count_teams(n_workers: int, size: int) -> int:
    """As many full teams as fit, or one more if that brings their size closer to `size`."""
    check_whole("size", size, 1)
    if size > n_workers:
        raise InputError(
            f"teams of {size} cannot be formed from {n_workers:,} workers. "
            f"Choose a smaller {parameter('size')}."
        )
    full, rest = divmod(n_workers, size)
    if rest < full:
        return full
    return min(full, full + 1, key=lambda count: abs(n_workers / count - size))
