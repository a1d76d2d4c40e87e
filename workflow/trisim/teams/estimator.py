"""`VotingTeams`, the estimator that forms teams from the answers to some trial tasks."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd

from trisim.core.arrays import Codes
from trisim.core.errors import InputError, check_whole, parameter
from trisim.core.estimator import Estimator
from trisim.core.progress import progress
from trisim.data.table import TableLike
from trisim.data.triplets import Triplets, as_triplets
from trisim.similarity.estimators import TripletSimRank
from trisim.teams.forecast import Forecast
from trisim.teams.methods import DEFAULT_TEAM_METHOD, TEAM_METHODS, form_teams
from trisim.teams.scoring import cross_validate
from trisim.teams.trial import Trial, count_teams

MAX_WORKERS = 3000


class VotingTeams(Estimator):
    """Split workers into teams whose votes are accurate.

    Parameters
    ----------
    size : the number of workers in a team.
    method : `search`, `snake`, `dealt`, `direct`, `one_hot` or `random`.
    seed, folds : the random seed and the number of cross-validation folds (0 for none).
    combiners : `TripletSimRank`'s formulas, for `dealt` and `direct`.

    Attributes
    ----------
    teams_ : a table of `worker` and `team`.
    forecast_ : each team's `size` and expected `accuracy`, which is optimistic.
    validation_ : a `TeamValidation`, or None if cross-validation was skipped.
    notes_ : what was guessed, dropped or merged in the input.

    Examples
    --------
    >>> answers = trisim.read_triplets("examples/answers.csv")
    >>> gold = trisim.read_gold("examples/gold.csv", answers)
    >>> trisim.VotingTeams(size=3).fit(answers, gold).forecast_["size"].tolist()
    [3, 3, 3, 3, 3]
    """

    def __init__(
        self,
        size: int = 7,
        method: str = DEFAULT_TEAM_METHOD,
        *,
        seed: int = 0,
        folds: int = 5,
        combiners: Sequence[int] = (1, 1, 1),
    ) -> None:
        self.size, self.method, self.seed = size, method, seed
        self.folds, self.combiners = folds, combiners

    def fit(self, triplets: TableLike, gold: TableLike = None) -> Self:
        """Form teams from a table of `worker`, `task` and `answer`."""
        TEAM_METHODS[self.method]  # an unknown method is refused before any work
        check_whole("seed", self.seed)
        check_whole("folds", self.folds)
        if self.folds == 1:
            raise InputError(f"{parameter('folds')} must be 2 or more, or 0 for none.")
        crowd = as_triplets(triplets, gold)
        crowd.check_categories()
        n_teams = count_teams(crowd.n_workers, self.size)
        if crowd.n_workers > MAX_WORKERS:
            raise InputError(
                f"there are {crowd.n_workers:,} workers, and the limit for teams is "
                f"{MAX_WORKERS:,}. Split the pool at random, and form teams in each part."
            )
        trial, rng = self._trial(crowd), np.random.default_rng(self.seed)
        if not trial.graded.n_tasks:
            raise InputError(
                "no two workers answered the same task, so they cannot be compared. Give gold "
                "answers, or give the workers some tasks in common."
            )
        with progress("Forming teams"):
            team = form_teams(self.method, trial, n_teams, rng)
            expected = Forecast(trial.graded, crowd.n_workers // n_teams, rng).of_teams(team)
        order = np.argsort(-expected, kind="stable")
        number = np.argsort(order)[team] + 1
        members = pd.DataFrame({"worker": crowd.workers, "team": number})
        self.teams_ = members.sort_values("team", kind="stable", ignore_index=True)
        sizes = self.teams_.groupby("team").size().reset_index(name="size")
        self.forecast_ = sizes.assign(accuracy=expected[order])

        def form(part: Triplets) -> Codes:
            return form_teams(self.method, self._trial(part), n_teams, rng)

        self.validation_ = cross_validate(trial, form, self.folds, rng) if self.folds else None
        self.notes_ = crowd.notes.texts
        return self

    def fit_predict(self, triplets: TableLike, gold: TableLike = None) -> pd.DataFrame:
        return self.fit(triplets, gold).teams_

    def _trial(self, crowd: Triplets) -> Trial:
        return Trial(crowd, TripletSimRank(combiners=self.combiners))
