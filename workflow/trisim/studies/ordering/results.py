"""One corpus's stored runs, and the measures taken from them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from trisim.ordering.simulation import work_saved


@dataclass(frozen=True)
class Results:
    name: str
    title: str
    documents: int
    ranks: dict[str, NDArray[np.int64]]  # by method: repeats by positives, when each was found
    quality: pd.DataFrame  # of the keywords, whether or not they match anything
    evolution: pd.DataFrame

    @property
    def positives(self) -> int:
        return int(self.ranks["random"].shape[1])

    @property
    def keywords(self) -> pd.DataFrame:
        """Those that match something."""
        return self.quality[self.quality["matches"] > 0]

    def found(self, method: str, tasks: ArrayLike) -> NDArray[np.int64]:
        """The positives found within so many tasks, by repeat."""
        return np.array([np.searchsorted(run, tasks, "right") for run in self.ranks[method]])

    def precision(self, method: str, tasks: int) -> NDArray[np.float64]:
        return self.found(method, tasks) / (tasks if tasks <= self.documents else np.nan)

    def work_saved(self, method: str) -> NDArray[np.float64]:
        return np.array([work_saved(r, self.documents, self.positives) for r in self.ranks[method]])


def read_study(folder: Path, titles: dict[str, str]) -> list[Results]:
    study = []
    for name, title in titles.items():
        runs, quality, evolution = (
            pd.read_parquet(folder / name / f"{table}.parquet")
            for table in ("runs", "quality", "evolution")
        )
        ranks = {
            str(method): rows["rank"].to_numpy().reshape(rows["repeat"].nunique(), -1)
            for method, rows in runs.groupby("method", sort=False)
        }
        study.append(Results(name, title, int(runs["documents"].max()), ranks, quality, evolution))
    return study
