"""Loads one data set's rating results for the tables, figures and claims."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from trisim.core.statistics import Interval, paired_interval
from trisim.ratings.methods import BASELINES, DEFAULT, KERNEL_METHODS, METHODS
from trisim.similarity.combiners import PAPER_COMBINERS
from trisim.studies.base import CAPPED
from trisim.studies.ratings import published

PRODUCT = "111"


def label(entry: str) -> str:
    """Return the name that readers see for a combination, such as "(1,3,1)", or for a method."""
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
        # Only runs on thinned slices or on whole data sets record their size.
        self.size = runs.iloc[0].filter(["ratings", "filled"])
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

    @property
    def title(self) -> str:
        if "filled" in self.size:
            return f"{self.slice}, {self.size['filled']:.0%} filled"
        return f"all, from {self.size['ratings']:,} ratings" if len(self.size) else self.slice

    def difference(self, entry: str, other: str) -> Interval:
        """`entry`'s MAE minus `other`'s, paired by repeat."""
        return paired_interval(self.mae[entry], self.mae[other])

    def marked(self, entry: str) -> str:
        """Return a method's or combination's label, with † if any of its fits did not converge."""
        return label(entry) + CAPPED * bool(self.capped[entry])


class RatingResults:
    """The results of every rating experiment on one data set.

    `combinations` lists the triples of similarity formulas, such as "131", to rank by their MAE in
    experiment 1.
    """

    def __init__(
        self, name: str, title: str, combinations: Collection[str] = (), top: int = 5, **tables: Any
    ) -> None:
        def scores_by(key: str, runs: pd.DataFrame) -> list[SliceScores]:
            return [SliceScores(part) for _, part in runs.groupby(key)] if len(runs) else []

        self.name, self.title = name, title
        self.slices, self.steps = tables["slices"], tables["steps"]
        self.sweep = SliceScores(tables["experiment1"])
        self.trials = scores_by("slice", tables["experiment2"])
        self.thinned = scores_by("slice", tables["thinned"])
        self.whole = scores_by("share", tables["whole"])  # the smallest share first
        self.every_slice = sorted([*self.trials, self.sweep], key=lambda scores: scores.slice)

        swept = combinations or set(filter(in_paper, self.sweep.combinations))
        self.ranking = [entry for entry in self.sweep.combinations if entry in swept]
        self.winner, self.finalists = self.ranking[0], self.ranking[:top]
        # The leaders are the paper's best combination, if it ran, and then this data's best.
        self.leaders = list(filter(self.ran, dict.fromkeys([published.WINNER, self.winner])))
        # The default predictor is compared with these entries.
        self.rivals = [method for method in KERNEL_METHODS if method != DEFAULT] + self.leaders

        # `pair_runs` has the similarity of two ratings a < b in each repeat; `pairs` has the means.
        pairs = tables["answers"].astype({"a": float, "b": float}).query("a < b")
        self.pair_runs = pairs.assign(capped=pairs["converged"].eq(False))
        keys = ["dataset", "slice", "combination", "a", "b"]
        self.pairs: pd.DataFrame = self.pair_runs.groupby(keys, as_index=False).agg(
            repeats=("repeat", "size"),
            capped=("capped", "sum"),
            similarity=("similarity", "mean"),
            similarity_sd=("similarity", "std"),
        )

    def pooled(self, metric: str) -> pd.DataFrame:
        """Average "mae" or "rmse" over the slices, with a row per repeat and a column per entry."""
        frames: list[pd.DataFrame] = [getattr(scores, metric) for scores in self.every_slice]
        return pd.concat(frames, join="inner").groupby("repeat").mean()

    def ran(self, *entries: str) -> bool:
        """Whether each of these methods or combinations was run on every slice of the ratings."""
        return all(entry in scores.mean for scores in self.every_slice for entry in entries)

    def filled(self, slice_name: str) -> float:
        """The share of a slice's (worker, task) cells that hold a rating."""
        row = self.slices[self.slices["slice"] == slice_name].iloc[0]
        return float(row["ratings"] / max(row["tasks"] * row["workers"], 1))


def read(name: str, title: str, **given: Any) -> list[RatingResults]:
    return [RatingResults(name, title, **given)]
