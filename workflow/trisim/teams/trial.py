"""The trial answers that teams are formed from, and the choice of how many teams to form."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from trisim.consensus.tempered import tempered
from trisim.consensus.votes import checkable
from trisim.core.arrays import UNKNOWN, Doubles
from trisim.core.errors import InputError, check_whole, parameter
from trisim.data.triplets import Triplets
from trisim.similarity.estimators import TripletSimRank


@dataclass(frozen=True)
class Trial:
    """The answers that teams are formed from, and what is derived from them on first use."""

    crowd: Triplets
    similarity_model: TripletSimRank = field(default_factory=TripletSimRank)

    @cached_property
    def similarity(self) -> Doubles:
        """The similarity of each pair of workers. It is 0 for a worker who answered nothing."""
        fitted, everyone = self.similarity_model.fit(self.crowd).workers_, self.crowd.workers
        return fitted.reindex(everyone, columns=everyone, fill_value=0).to_numpy(np.float64)

    @cached_property
    def graded(self) -> Triplets:
        """The answers to the tasks that have gold or a second worker, on which workers are graded.

        A task without a gold answer is given the vote's answer as its gold.
        """
        crowd = self.crowd.subset(tasks=checkable(self.crowd))
        if not np.any(crowd.gold == UNKNOWN):
            return crowd
        return replace(crowd, gold=tempered(crowd).winner)


def count_teams(n_workers: int, size: int) -> int:
    """Count the full teams that fit, plus one if that brings the teams' size closer to `size`."""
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
