"""Form teams from half of the tasks, and score their votes on the rest (paper 1, section 8)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from trisim.consensus.tempered import Workers
from trisim.consensus.votes import Voter, majority
from trisim.core.arrays import Doubles
from trisim.core.errors import InputError
from trisim.data.triplets import Triplets
from trisim.studies.engine import estimator, finished
from trisim.studies.teams import WEIGHTED
from trisim.teams.methods import DEFAULT_TEAM_METHOD, TEAM_METHODS, form_teams
from trisim.teams.scoring import mean_credit, team_credit, turnout
from trisim.teams.trial import Trial, count_teams

RANDOM_DRAWS = 10  # Every gain is measured against random teams, so several draws are averaged.


@dataclass(frozen=True)
class Halving:
    """How a crowd's tasks are halved, into those that form teams and those that test them."""

    sizes: list[int]
    repeats: int
    seed: int


@dataclass(frozen=True)
class _Fitted(Trial):
    """A `Trial` that is given the workers' similarity matrix instead of computing it."""

    similarity: Doubles = field(kw_only=True)


def as_crowd(table: pd.DataFrame) -> Triplets:
    """Convert a table made by `ingest` into triplets with gold answers."""
    crowd = Triplets.from_frame(table, "worker", "task", "answer")
    return crowd.with_gold(table.groupby("task")["gold"].first())


def halves(
    crowd: Triplets, halving: Halving
) -> Iterator[tuple[dict[str, int], Triplets, Triplets]]:
    """Split the tasks in half at random, once for each team size and repeat.

    Yields a dict that identifies the split, then the training answers, then the test answers.
    """
    if crowd.n_tasks < 2:
        raise InputError("at least two tasks need gold answers: one to form teams, one to test.")
    for size, repeat in product(halving.sizes, range(1, halving.repeats + 1)):
        count_teams(crowd.n_workers, size)
        rng = np.random.default_rng([halving.seed, size, repeat])
        # The paper's teams are all the same size, so leave out any workers who remain.
        pool = crowd.subset(workers=rng.permutation(crowd.n_workers) >= crowd.n_workers % size)
        first = rng.permutation(crowd.n_tasks) < crowd.n_tasks // 2
        labels = {"size": size, "repeat": repeat, "workers": crowd.n_workers, "tasks": len(first)}
        yield labels, pool.subset(tasks=first), pool.subset(tasks=~first)


def similarities(
    crowd: pd.DataFrame, combination: str, halving: Halving, solver: dict[str, Any]
) -> pd.DataFrame:
    """Compute the workers' similarity matrix from the training tasks of each random split.

    There is one split for each team size and repeat.
    """
    rows = []
    for labels, train, _ in halves(as_crowd(crowd), halving):
        trial = Trial(train.without_gold(), estimator(combination, solver))
        row = {"combination": combination, "similarity": trial.similarity.ravel()}
        rows.append(labels | row | {"capped": not finished(trial.similarity_model)})
    return pd.DataFrame(rows)


def scores(
    crowd: pd.DataFrame, method: str, halving: Halving, similarities: list[pd.DataFrame]
) -> pd.DataFrame:
    """Form teams by `method`, and return the accuracy of each team's vote on the test tasks."""
    rows = []
    for number, (labels, train, test) in enumerate(halves(as_crowd(crowd), halving)):
        weighted: dict[str, Voter] = {}
        if method in ("random", DEFAULT_TEAM_METHOD) and train.n_answers > 1:
            weighted[WEIGHTED] = Workers.fit(train, train.share).vote
        fits = [table.iloc[number] for table in similarities]
        for variant, trial, capped in _variants(train, method, fits):
            # Seed by the method's name, so that adding another method changes no result.
            seed = [halving.seed, labels["size"], labels["repeat"], *f"{method} {variant}".encode()]
            rng = np.random.default_rng(seed)
            votes: dict[str, Voter] = {variant: majority, **({} if variant else weighted)}
            for _ in range(RANDOM_DRAWS if method == "random" else 1):
                team = form_teams(method, trial, train.n_workers // labels["size"], rng)
                voters = turnout(test, team)
                for voting, vote in votes.items():
                    row = labels | {"method": method, "variant": voting, "capped": capped}
                    accuracies = mean_credit(team_credit(test, team, vote), voters, axis=0)
                    rows += [
                        row | {"team": n + 1, "answers": answers, "accuracy": accuracies[n]}
                        for n, answers in enumerate(voters.sum(axis=0))
                    ]
    return pd.DataFrame(rows)


def _variants(train: Triplets, method: str, fits: Sequence[Any]) -> list[tuple[str, Trial, bool]]:
    """List the variants of a team-forming method, such as with and without gold answers.

    Each is a tuple of its name, the `Trial` to form teams from, and a flag that is true if its
    similarity fit did not converge.
    """
    blind, shape = train.without_gold(), (train.n_workers, train.n_workers)
    if TEAM_METHODS[method].by_combination:
        return [
            (fit.combination, _Fitted(blind, similarity=fit.similarity.reshape(shape)), fit.capped)
            for fit in fits
        ]
    if TEAM_METHODS[method].uses_gold:
        return [("", Trial(train), False), ("no gold", Trial(blind), False)]
    return [("", Trial(blind), False)]
