"""Teams formed by chance, by the workers' accuracy, or by a search that swaps workers."""

import numpy as np

from trisim.core.arrays import Codes, Doubles, Flags, Singles
from trisim.teams.forecast import Forecast
from trisim.teams.trial import Trial

_WORTHWHILE = 1e-4  # a swap must add at least this to the sum of its two teams' accuracies
# The search maximises the majority's accuracy plus this share of a weighted vote's. Without the
# second term, it would gather the few experts in one team and leave the other teams with none.
WEIGHTED_PART = 0.25


def at_random(trial: Trial, n_teams: int, rng: np.random.Generator) -> Codes:
    return rng.permutation(trial.crowd.n_workers) % n_teams


def snake(trial: Trial, n_teams: int, rng: np.random.Generator) -> Codes:
    """Deal the workers from the most accurate down, to teams 1, 2, 3, 3, 2, 1 and so on."""
    crowd = trial.graded
    hits = crowd.share * (crowd.answer == crowd.gold[crowd.task])
    right, answered = (np.bincount(crowd.worker, x, crowd.n_workers) for x in (hits, crowd.share))
    # Shrink towards the mean, so that a lucky worker with two answers does not come first.
    accuracy = (right + right.sum() / max(answered.sum(), 1)) / (answered + 1)
    return in_snake_order(accuracy, n_teams, rng)


def in_snake_order(merit: Doubles, n_teams: int, rng: np.random.Generator) -> Codes:
    rank = np.argsort(np.lexsort((rng.random(len(merit)), -merit)))
    lap, seat = np.divmod(rank, n_teams)
    return np.where(lap % 2, n_teams - 1 - seat, seat)


def search(trial: Trial, n_teams: int, rng: np.random.Generator) -> Codes:
    """Start from teams of even skill, and swap workers while the expected accuracy rises."""
    if not trial.graded.n_tasks:
        return at_random(trial, n_teams, rng)
    forecast = Forecast(trial.graded, trial.crowd.n_workers // n_teams, rng)
    return climb(in_snake_order(forecast.skill, n_teams, rng), forecast)


def climb(team: Codes, forecast: Forecast, weighted_part: float = WEIGHTED_PART) -> Codes:
    """Swap workers between the given teams until no swap improves them.

    A majority's accuracy is linear in each member's chance of being right. So one matrix product
    gives every worker's value in every member's place, and hence the gain from every swap.
    """
    team = team.copy()
    slope = np.empty(forecast.right.shape, np.float32)
    worth = np.empty((len(team), len(team)), np.float32)  # [seat, worker]
    candidates = np.ascontiguousarray(forecast.right.T, np.float32)
    changed = np.ones(team.max() + 1, bool)
    while changed.any():
        for number in np.flatnonzero(changed):
            members = np.flatnonzero(team == number)
            slope[members] = forecast.of_team(members)[1]
        stale = changed[team]
        worth[stale] = slope[stale] @ candidates
        worth[stale] += weighted_part * forecast.weighted_worth(team, stale)
        gain = worth - worth.diagonal()[:, None]
        changed = _swap_best(team, gain + gain.T)
    return team


def _swap_best(team: Codes, gain: Singles) -> Flags:
    """Swap the pairs of workers with the highest `gain`, in place. Return which teams changed.

    Each team takes part in at most one swap, so that no swap alters the gain of another.
    """
    gain[team[:, None] == team] = 0
    best = gain.max(axis=1)
    busy = np.zeros(len(team), bool)
    for one in np.argsort(-best, kind="stable")[: np.sum(best > _WORTHWHILE)]:
        if not busy[one]:
            other = np.where(busy, 0, gain[one]).argmax()
            if not busy[other] and gain[one, other] > _WORTHWHILE:
                busy |= (team == team[one]) | (team == team[other])
                team[one], team[other] = team[other], team[one]
    return np.bincount(team, busy) > 0
