"""One corpus's stored runs, and the measures taken from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from trisim.core.arrays import Codes, Doubles
from trisim.ordering.methods import ORDERING_METHODS
from trisim.ordering.simulation import work_saved
from trisim.studies.ordering import NOISY, STOPS


def label(method: str) -> str:
    return ORDERING_METHODS[method].title


@dataclass(frozen=True)
class OrderingResults:
    name: str
    title: str
    documents: int
    ranks: dict[str, Codes]  # by method, the rank at which each repeat found each positive
    quality: pd.DataFrame  # a row for every keyword, even one that matches no document
    evolution: pd.DataFrame
    keyword_tasks: int = 0  # the assumed cost of collecting the keywords, in tasks
    precision_at: Sequence[int] = ()
    switches: dict[int, Codes] = field(default_factory=dict)  # ranks, by the time of the switch
    noisy: dict[str, Codes] = field(default_factory=dict)  # the ranks with noisy answers
    noise: dict[str, Any] | None = None
    stops: dict[str, Codes] = field(default_factory=dict)  # documents read, by stopping rule

    @property
    def positives(self) -> int:
        return int(self.ranks["random"].shape[1])

    @property
    def keywords(self) -> pd.DataFrame:
        """The rows of the `quality` table for the keywords that match at least one document."""
        return self.quality[self.quality["matches"] > 0]

    def found(self, method: str, tasks: ArrayLike) -> Codes:
        """Count the positives that `method` found in the first `tasks` tasks of each repeat."""
        return np.array([np.searchsorted(run, tasks, "right") for run in self.ranks[method]])

    def precision(self, method: str, tasks: int) -> Doubles:
        return self.found(method, tasks) / (tasks if tasks <= self.documents else np.nan)

    def mean_recall(self, ranks: Codes, after: int = 0) -> Doubles:
        """Return the area under each repeat's recall curve, in per cent.

        That is the mean of the recall after n documents are read, over every n above `after`.
        """
        ahead = self.documents + 1 - np.maximum(ranks, after + 1)
        return np.asarray(100 * ahead.mean(axis=1) / (self.documents - after))

    @property
    def sweep(self) -> dict[str, Doubles]:
        """Return the mean recall for each time of switching from the method "sfselect" to "ml".

        The result also has each of the two methods alone. It is empty if any of these was not run.
        """
        if not (self.switches and {"ml", "sfselect"} <= self.ranks.keys()):
            return {}
        switches = {f"{at:,}": ranks for at, ranks in sorted(self.switches.items())}
        runs = {
            label("ml"): self.ranks["ml"],
            **switches,
            label("sfselect"): self.ranks["sfselect"],
        }
        return {name: self.mean_recall(ranks) for name, ranks in runs.items()}

    @property
    def with_noise(self) -> "OrderingResults":
        """Return a copy of these results whose `ranks` come from the runs with noisy answers."""
        depths = [n for n in self.precision_at if self.noise and n <= self.noise["tasks"]]
        return replace(self, ranks=self.noisy, precision_at=depths)

    def work_saved(self, method: str) -> Doubles:
        return np.array([work_saved(r, self.documents, self.positives) for r in self.ranks[method]])


def read(
    name: str, title: str, runs: pd.DataFrame, variants: pd.DataFrame, **rest: Any
) -> list[OrderingResults]:
    ranks: dict[str, dict[str, Codes]] = {"": {}, NOISY: {}}
    every = pd.concat([runs.assign(variant=""), *[variants] * bool(len(variants))])
    for (variant, method), rows in every.groupby(["variant", "method"], sort=False):
        by_repeat = rows["rank"].to_numpy().reshape(rows["repeat"].nunique(), -1)
        ranks.setdefault(str(variant), {})[str(method)] = by_repeat
    switches = {int(at): run["switch"] for at, run in ranks.items() if at.isdigit()}
    stops = {name: ranks[name]["text"][:, 0] for name in STOPS if name in ranks}
    rest |= {"switches": switches, "stops": stops, "noisy": ranks[NOISY]}
    return [OrderingResults(name, title, int(runs["documents"].max()), ranks[""], **rest)]
