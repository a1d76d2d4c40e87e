"""The evaluation files of one data set, in the shapes that tables, figures and claims share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from trisim.intervals import Interval, paired_interval
from trisim.ratings.methods import METHODS

CAPPED = "†"


def label(entry: str) -> str:
    """What a reader sees for a combination's digits or a baseline's name."""
    return f"({','.join(entry)})" if entry.isdigit() else METHODS[entry].title


class Scores:
    """The runs on one slice. An *entry* is a combination's digits or a baseline's name."""

    def __init__(self, runs: pd.DataFrame) -> None:
        is_triplet = runs["method"] == "triplet"
        runs = runs.assign(
            entry=runs["combination"].astype(str).where(is_triplet, runs["method"].astype(str)),
            capped=runs["converged"].eq(False),
        ).sort_values(["entry", "repeat"])
        self.slice = str(runs["slice"].iloc[0])
        self.mae = runs.pivot(index="repeat", columns="entry", values="mae")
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
        self.ranking = sorted(filter(str.isdigit, self.mean), key=self.mean.__getitem__)
        self.baselines = [name for name in METHODS if name in self.mean]

    def difference(self, entry: str, other: str) -> Interval:
        """`entry`'s MAE minus `other`'s, paired by repeat."""
        return paired_interval(self.mae[entry], self.mae[other])

    def marked(self, entry: str) -> str:
        """The entry's label, with a dagger if any of its runs stopped at the step cap."""
        return label(entry) + CAPPED * bool(self.capped[entry])


@dataclass(frozen=True)
class Results:
    name: str
    title: str
    slices: pd.DataFrame
    sweep: Scores  # experiment 1
    trials: list[Scores]  # experiment 2, one for each slice
    answers: pd.DataFrame  # one row for each pair of ratings a < b
    steps: pd.DataFrame

    @classmethod
    def read(cls, folder: Path, title: str) -> Self:
        """Read the evaluation files in `folder`, which is named after the data set."""
        slices, first, second, answers, steps = (
            pd.read_parquet(folder / f"{name}.parquet")
            for name in ("slices", "experiment1", "experiment2", "answers", "steps")
        )
        trials = [Scores(runs) for _, runs in second.groupby("slice", observed=True)]
        return cls(
            folder.name, title, slices, Scores(first), trials, _summarise_pairs(answers), steps
        )

    @property
    def winner(self) -> str:
        return self.sweep.ranking[0]

    def finalists(self, trial: Scores) -> list[str]:
        """The combinations in `trial`, in the order that experiment 1 ranked them."""
        return [entry for entry in self.sweep.ranking if entry in trial.mean]

    def filled(self, slice_name: str) -> float:
        """The share of a slice's (worker, task) cells that hold a rating."""
        row = self.slices[self.slices["slice"] == slice_name].iloc[0]
        return float(row["ratings"] / max(row["tasks"] * row["workers"], 1))


def read_study(folder: Path, titles: dict[str, str]) -> list[Results]:
    """The results of each data set named in `titles`, from its subfolder of `folder`."""
    shared = len(set(titles.values())) < len(titles)
    return [
        Results.read(folder / name, name if shared else title) for name, title in titles.items()
    ]


def _summarise_pairs(answers: pd.DataFrame) -> pd.DataFrame:
    ends = answers[["a", "b"]].astype(float)
    pairs = answers.assign(
        a=ends.min(axis=1), b=ends.max(axis=1), capped=answers["converged"].eq(False)
    )
    pairs = pairs[pairs["a"] < pairs["b"]].drop_duplicates(["repeat", "a", "b"])
    groups = pairs.groupby(
        ["dataset", "slice", "combination", "a", "b"], as_index=False, observed=True
    )
    return groups.agg(
        repeats=("repeat", "size"),
        capped=("capped", "sum"),
        similarity=("similarity", "mean"),
        similarity_sd=("similarity", "std"),
    )
