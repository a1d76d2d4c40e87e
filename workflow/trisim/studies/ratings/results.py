"""The evaluation files of one data set, in the shapes that tables, figures and claims share."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import pandas as pd

from trisim.core.statistics import Interval, paired_interval
from trisim.ratings.methods import BASELINES, DEFAULT, KERNEL_METHODS, METHODS
from trisim.similarity.combiners import PAPER_COMBINERS
from trisim.studies.base import CAPPED
from trisim.studies.ratings import published

PRODUCT = "111"


def label(entry: str) -> str:
    """What a reader sees for a combination's digits or a baseline's name."""
    return f"({','.join(entry)})" if entry.isdigit() else METHODS[entry].title


def in_paper(combination: str) -> bool:
    return all(int(digit) in PAPER_COMBINERS for digit in combination)


class SliceScores:
    """The runs on one slice. An *entry* is a combination's digits or a baseline's name."""

    def __init__(self, runs: pd.DataFrame) -> None:
        is_triplet = runs["method"] == "triplet"
        runs = runs.assign(
            entry=runs["combination"].astype(str).where(is_triplet, runs["method"].astype(str)),
            capped=runs["converged"].eq(False),
        ).sort_values(["entry", "repeat"])
        self.slice = str(runs["slice"].iloc[0])
        self.size = runs.iloc[0].filter(["ratings", "filled"])  # on thinned slices and whole data
        self.mae = runs.pivot(index="repeat", columns="entry", values="mae")
        self.rmse = runs.pivot(index="repeat", columns="entry", values="rmse")
        self.summary = runs.groupby("entry").agg(
            method=("method", "first"),
            repeats=("repeat", "size"),
            capped=("capped", "sum"),
            steps=("steps", "mean"),
            mae=("mae", "mean"),
            mae_sd=("mae", "std"),
            rmse=("rmse", "mean"),
            rmse_sd=("rmse", "std"),
        )
        self.mean: dict[str, float] = dict(self.summary["mae"])
        self.capped: dict[str, int] = dict(self.summary["capped"])
        self.combinations = sorted(filter(str.isdigit, self.mean), key=self.mean.__getitem__)
        self.baselines = [name for name in BASELINES if name in self.mean]

    def difference(self, entry: str, other: str) -> Interval:
        """`entry`'s MAE minus `other`'s, paired by repeat."""
        return paired_interval(self.mae[entry], self.mae[other])

    @property
    def entries(self) -> list[str]:
        """The combinations, then the baselines, then the rest."""
        return list(dict.fromkeys([*sorted(self.combinations), *self.baselines, *self.mean]))

    def marked(self, entry: str) -> str:
        """The entry's label, with a dagger if any of its runs stopped at the step cap."""
        return label(entry) + CAPPED * bool(self.capped[entry])


@dataclass(frozen=True)
class RatingResults:
    name: str
    title: str
    slices: pd.DataFrame
    sweep: SliceScores  # experiment 1
    trials: list[SliceScores]  # experiment 2, one for each slice
    thinned: list[SliceScores]  # likewise, for each slice that was made sparse
    answer_runs: pd.DataFrame  # one row for each repeat and pair of ratings a < b
    steps: pd.DataFrame
    whole: list[SliceScores]  # on each share of the whole data set, the smallest first
    ranking: list[str]  # the combinations that experiment 1 sweeps, best first
    finalists: list[str]  # the best of them, which experiment 2 runs

    @property
    def every_slice(self) -> list[SliceScores]:
        return sorted([*self.trials, self.sweep], key=lambda scores: scores.slice)

    def pooled(self, metric: str) -> pd.DataFrame:
        """The mae or rmse averaged over the slices, by repeat (rows) and entry (columns)."""
        frames: list[pd.DataFrame] = [getattr(scores, metric) for scores in self.every_slice]
        return pd.concat(frames, join="inner").groupby("repeat").mean()

    @property
    def answers(self) -> pd.DataFrame:
        """The similarity of each pair of ratings, over the repeats."""
        keys = ["dataset", "slice", "combination", "a", "b"]
        return self.answer_runs.groupby(keys, as_index=False, observed=True).agg(
            repeats=("repeat", "size"),
            capped=("capped", "sum"),
            similarity=("similarity", "mean"),
            similarity_sd=("similarity", "std"),
        )

    def ran(self, *entries: str) -> bool:
        """Whether these all ran on every slice."""
        return all(entry in scores.mean for scores in self.every_slice for entry in entries)

    @property
    def leaders(self) -> list[str]:
        """The paper's winner, if it ran, and then this data's."""
        return list(filter(self.ran, dict.fromkeys([published.WINNER, self.winner])))

    @property
    def winner(self) -> str:
        return self.ranking[0]

    @property
    def rivals(self) -> list[str]:
        """The entries that the default predictor is set against."""
        return [name for name in KERNEL_METHODS if name != DEFAULT] + self.leaders

    def filled(self, slice_name: str) -> float:
        """The share of a slice's (worker, task) cells that hold a rating."""
        row = self.slices[self.slices["slice"] == slice_name].iloc[0]
        return float(row["ratings"] / max(row["tasks"] * row["workers"], 1))


def read(
    name: str, title: str, combinations: Collection[str] = (), top: int = 5, **tables: Any
) -> list[RatingResults]:
    def each(table: str, key: str) -> list[SliceScores]:
        runs = tables.pop(table)
        return [SliceScores(part) for _, part in runs.groupby(key)] if len(runs) else []

    sweep = SliceScores(tables.pop("experiment1"))
    swept = combinations or set(filter(in_paper, sweep.combinations))
    ranking = [entry for entry in sweep.combinations if entry in swept]
    parts: dict[str, Any] = {
        "trials": each("experiment2", "slice"),
        "thinned": each("thinned", "slice"),
        "whole": each("whole", "share"),
        "answer_runs": _distinct_pairs(tables.pop("answers")),
        "finalists": ranking[:top],
    }
    return [RatingResults(name, title, sweep=sweep, ranking=ranking, **parts, **tables)]


def _distinct_pairs(answers: pd.DataFrame) -> pd.DataFrame:
    ends = answers[["a", "b"]].astype(float)
    pairs = answers.assign(
        a=ends.min(axis=1), b=ends.max(axis=1), capped=answers["converged"].eq(False)
    )
    return pairs[pairs["a"] < pairs["b"]].drop_duplicates(["combination", "repeat", "a", "b"])
