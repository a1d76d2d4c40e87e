"""VotingTeams: trial answers in, a team for every worker out."""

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
from trisim.teams.forecast import Forecast
from trisim.teams.methods import DEFAULT_TEAM_METHOD, TEAM_METHODS
from trisim.teams.scoring import cross_validate
from trisim.teams.trial import Trial, count_teams, new_similarity

MAX_WORKERS = 3000


class VotingTeams(Estimator):
    """Split workers into teams whose votes, by majority or weighted, are accurate on average.

    The default estimates each worker's chance of being right on tasks like those of the trial,
    and swaps workers while the teams' expected accuracy rises. `dealt` and `direct` are the methods
    of Yamakawa and Tajima, "Classification and computation of similarity within triplet data",
    section 7.

    Parameters
    ----------
    size : workers in a team. If it does not divide the pool, sizes differ by at most one.
    method : `search`, `snake`, `dealt`, `direct`, `one_hot` or `random`.
    seed : the same input and seed give the same teams.
    folds : of the cross-validation; 0 skips it.
    combiners : of the similarity behind `dealt` and `direct`.

    Attributes
    ----------
    teams_ : `worker` and `team`. Teams are numbered from 1, the most promising first.
    forecast_ : `team`, `size` and the majority's `accuracy` under a model of the trial. It
        compares the teams, but is optimistic for those that were chosen by it.
    validation_ : a `TeamValidation`, with a majority's accuracy beside that in random teams; or
        None if it was skipped or there are fewer tasks than folds.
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
        """`triplets` has `worker`, `task` and `answer`; `gold` has `task` and `answer`."""
        TEAM_METHODS[self.method]  # an unknown one is refused before any work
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
            team = trial.form(self.method, n_teams, rng)
            expected = Forecast(trial.graded, crowd.n_workers // n_teams, rng).of_teams(team)
        order = np.argsort(-expected, kind="stable")
        number = np.argsort(order)[team] + 1
        self.teams_ = pd.DataFrame({"worker": crowd.workers, "team": number}).sort_values(
            "team", kind="stable", ignore_index=True
        )
        self.forecast_ = pd.DataFrame(
            {
                "team": np.arange(n_teams) + 1,
                "size": np.bincount(team)[order],
                "accuracy": expected[order],
            }
        )

        def form(part: Triplets) -> Codes:
            return self._trial(part).form(self.method, n_teams, rng)

        self.validation_ = cross_validate(trial, form, self.folds, rng) if self.folds else None
        self.notes_ = crowd.notes.texts
        return self

    def fit_predict(self, triplets: TableLike, gold: TableLike = None) -> pd.DataFrame:
        return self.fit(triplets, gold).teams_

    def _trial(self, crowd: Triplets) -> Trial:
        return Trial(crowd, lambda: new_similarity(combiners=self.combiners))
