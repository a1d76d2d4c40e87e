"""The team scores of one data set and team size, ready for the tables, figures and claims."""

import pandas as pd

from trisim.core.statistics import Interval, paired_interval
from trisim.studies.base import CAPPED
from trisim.studies.teams import WEIGHTED
from trisim.teams.methods import TEAM_METHODS

Entry = tuple[str, str]  # method, variant
RANDOM: Entry = ("random", "")


def label(entry: Entry) -> str:
    title, variant = TEAM_METHODS[entry[0]].title, entry[1]
    if variant.isdigit():
        return f"{title} ({','.join(variant)})"
    return f"{title}, {variant}" if variant else title


class TeamResults:
    def __init__(
        self, dataset: str, title: str, scores: pd.DataFrame, buying: pd.DataFrame
    ) -> None:
        self.crowd, self.buying = title, buying
        self.name, self.size = dataset, int(scores["size"].iloc[0])
        self.title = f"{title}, teams of {self.size}"
        self.workers, self.tasks, self.repeats = scores[["workers", "tasks", "repeat"]].max()
        self.teams = {
            (str(method), str(variant)): rows
            for (method, variant), rows in scores.groupby(["method", "variant"], sort=False)
        }
        # Entries with a weighted vote come last, because they change the voting rule.
        self.entries = sorted(self.teams, key=lambda entry: entry[1] == WEIGHTED)
        self.by_repeat = {entry: _by_repeat(rows) for entry, rows in self.teams.items()}
        # The share of the held-out tasks that a team's member has answered, on average.
        self.filled = float(scores["answers"].mean() / (self.size * self.tasks / 2))

    def accuracy(self, entry: Entry) -> float:
        return float(self.by_repeat[entry].mean())

    def gain(self, entry: Entry, other: Entry = RANDOM) -> Interval:
        """Return the accuracy of `entry` minus that of `other`, in percentage points.

        Each is a (method, variant) pair. The interval comes from their difference in each repeat.
        """
        return paired_interval(100 * self.by_repeat[entry], 100 * self.by_repeat[other])

    def ranked_team(self, entry: Entry, quantile: float) -> "pd.Series[float]":
        """Return, for each repeat, a quantile of the accuracies of the teams that `entry` formed.

        A `quantile` of 0 gives the worst team, 0.5 the median and 1 the best.
        """
        rows = self.teams[entry]
        draw = rows.groupby(["repeat", "team"]).cumcount()
        by_draw = rows["accuracy"].groupby([rows["repeat"], draw]).quantile(quantile)
        return by_draw.groupby(level=0).mean()

    def capped(self, entry: Entry) -> int:
        """Count the repeats in which the similarity fit for `entry` stopped without converging."""
        return int(self.teams[entry].groupby("repeat")["capped"].any().sum())

    def marked(self, entry: Entry) -> str:
        return label(entry) + CAPPED * bool(self.capped(entry))

    def of_method(self, method: str) -> list[Entry]:
        return [entry for entry in self.entries if entry[0] == method]

    @property
    def best_of_paper(self) -> Entry | None:
        theirs = (entry for entry in self.entries if TEAM_METHODS[entry[0]].in_paper)
        return max(theirs, key=self.accuracy, default=None)


def _by_repeat(rows: pd.DataFrame) -> "pd.Series[float]":
    """Return the teams' mean accuracy in each repeat, weighting each team by its answers."""
    sums = rows.assign(right=rows["accuracy"] * rows["answers"]).groupby("repeat")
    return sums["right"].sum() / sums["answers"].sum()


def read(dataset: str, title: str, scores: pd.DataFrame, buying: pd.DataFrame) -> list[TeamResults]:
    return [TeamResults(dataset, title, rows, buying) for _, rows in scores.groupby("size")]
