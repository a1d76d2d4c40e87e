"""How often teams' votes match the gold answers, and the cross-validation of that."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from trisim.consensus.votes import Tally, checkable, majority
from trisim.core.arrays import UNKNOWN, Codes, Doubles, totals
from trisim.core.progress import progress
from trisim.core.statistics import Interval, paired_interval
from trisim.data.triplets import Triplets
from trisim.teams.trial import Trial

_RANDOM_DRAWS = 20
_RANDOM_TEAMS = 400  # Stop drawing once this many random teams exist, to save time in large pools.


def team_credit(
    crowd: Triplets, team: Codes, vote: Callable[[Triplets], Tally] = majority
) -> Doubles:
    """Score each team's vote on each task, as a matrix of tasks by teams.

    A vote scores 1/k if the truth is among its k leading answers, and NaN if no member answered.
    """
    n_teams = int(team.max()) + 1
    ballot = crowd.task * n_teams + team[crowd.worker]
    order = np.argsort(ballot, kind="stable")
    # Each team's vote on each task becomes a task of its own.
    ballots = replace(
        crowd,
        worker=crowd.worker[order],
        task=ballot[order],
        answer=crowd.answer[order],
        position=crowd.position[order],
        tasks=pd.RangeIndex(crowd.n_tasks * n_teams),
        gold=np.repeat(crowd.gold, n_teams),
    )
    return vote(ballots.without_gold()).credit(ballots.gold).reshape(-1, n_teams)


def turnout(crowd: Triplets, team: Codes) -> Doubles:
    """How many members of each team answered each task, as a matrix of tasks by teams."""
    return totals(crowd.task, team[crowd.worker], crowd.share, (crowd.n_tasks, team.max() + 1))


def mean_credit(credit: Doubles, voters: Doubles, axis: int) -> Doubles:
    """Average the teams' credit, weighting each by its number of voters. NaN if nobody voted.

    Without that weighting, a team would gain whenever its poor workers happened to share a task and
    its good workers answered alone.
    """
    held = voters.sum(axis=axis)
    mean: Doubles = np.nansum(credit * voters, axis=axis) / np.where(held, held, np.nan)
    return mean


@dataclass(frozen=True)
class TeamValidation:
    """The mean accuracy of teams' majority votes, on tasks that did not help to form them."""

    accuracy: float
    random: float  # the accuracy of random teams
    gain: Interval  # the difference, with a 95% interval over the tasks
    tasks: int
    on_gold: bool  # False if scored on the crowd's consensus, which flatters every team
    filled: float  # the share of workers who answered those tasks; only they could vote


def cross_validate(
    trial: Trial, form: Callable[[Triplets], Codes], folds: int, rng: np.random.Generator
) -> TeamValidation | None:
    """Form teams on some tasks and score them on the rest, in `folds` folds.

    Teams are scored against the gold answers. With fewer gold tasks than folds, they are scored
    against the whole crowd's vote instead. Return None if that too leaves too few tasks.
    """
    crowd = trial.crowd
    on_gold = np.sum(crowd.gold != UNKNOWN) >= folds
    scored = crowd.gold != UNKNOWN if on_gold else checkable(crowd)
    graded = crowd.subset(tasks=scored) if on_gold else trial.graded
    if graded.n_tasks < folds:
        return None
    fold = np.full(crowd.n_tasks, UNKNOWN)
    fold[scored] = rng.permutation(graded.n_tasks) % folds
    ours, theirs = [], []
    with progress("Cross-validating", folds) as bar:
        for number in range(folds):
            team = form(crowd.subset(tasks=fold != number))
            test = graded.subset(tasks=fold[scored] == number)
            n_draws = min(_RANDOM_DRAWS, _RANDOM_TEAMS // (team.max() + 1) + 1)
            draws = [team, *(rng.permutation(team) for _ in range(n_draws))]
            by_task = [mean_credit(team_credit(test, d), turnout(test, d), axis=1) for d in draws]
            ours.append(by_task[0])
            theirs.append(np.mean(by_task[1:], axis=0))
            bar.update()
    accuracy, random = np.concatenate(ours), np.concatenate(theirs)
    return TeamValidation(
        accuracy=float(accuracy.mean()),
        random=float(random.mean()),
        gain=paired_interval(accuracy, random),
        tasks=graded.n_tasks,
        on_gold=bool(on_gold),
        filled=float(graded.voters.mean() / graded.n_workers),
    )
