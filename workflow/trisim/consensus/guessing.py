"""Who answers with no regard to the task.

A low skill makes a worker a suspect. But a strict rater has a low skill too, since they use a label
less often than the others do, and so has everyone when one label is very rare. So each suspect is
judged again, against the most agreement that their own use of the labels allows (Loevinger's H).
"""

import numpy as np
import pandas as pd

from trisim.consensus.votes import Tally, vote_shares
from trisim.core.arrays import UNKNOWN, Codes, Doubles, Flags
from trisim.data.triplets import Triplets

NEAR_CHANCE = 0.3  # a skill, where 0 is guessing and 1 is perfect
FEWEST_TASKS = 15
_SURE = 2.33  # standard errors: 99%, on one side
_FOLLOWS = 0.4  # An H this high shows that the answers follow the task.
_SELDOM_OUTVOTED = 0.85  # A worker who agrees this often gets the benefit of any doubt about H.
_HARDER = 0.1  # less agreement than on the usual task
_CLEAR_LEAD = 2 / 3  # of the other workers' votes


def find_guessers(
    crowd: Triplets, scale: str, weight: Doubles, skill: Doubles, error: Doubles, checked: Doubles
) -> Flags:
    """For each worker. `checked` counts their answers that gold or another worker can check."""
    suspected = (skill + _SURE * error < NEAR_CHANCE) & (checked >= FEWEST_TASKS)
    # If nearly all of those who were only spot-checked look bad, the checks were aimed at mistakes.
    spot_checked = (2 * checked < np.bincount(crowd.worker, crowd.share, len(skill))) & (
        checked > 0
    )
    if spot_checked.any() and np.median(skill[spot_checked]) < NEAR_CHANCE:
        suspected &= ~spot_checked
    if scale != "nominal" or not suspected.any():
        return suspected
    rows = np.flatnonzero(suspected[crowd.worker])
    votes = vote_shares(crowd, weight)
    suspected &= ~_sent_the_disputes(crowd, weight, votes, rows)
    reference = _clear_answers(crowd, weight, votes, rows)
    rows, reference = rows[reference != UNKNOWN], reference[reference != UNKNOWN]
    worker, answer = crowd.worker[rows], crowd.answer[rows]
    tasks = np.bincount(worker, minlength=crowd.n_workers).clip(min=1)
    agreed = np.bincount(worker, answer == reference, crowd.n_workers) / tasks

    # How often each worker gave each label, and how often the reference did on the same tasks.
    cell, cells = pd.factorize(np.tile(worker, 2) * crowd.n_answers + np.append(answer, reference))
    whose = cells // crowd.n_answers
    own, theirs = (np.bincount(x, minlength=len(cells)) / tasks[whose] for x in np.split(cell, 2))

    def total(values: Doubles) -> Doubles:
        return np.bincount(whose, values, crowd.n_workers).astype(float)

    chance = total(own * theirs)
    room = total(np.minimum(own, theirs)) - chance
    # This is the standard error of the agreement if the answers ignore the task (Fleiss 1969).
    luck = np.sqrt((chance + chance**2 - total(own * theirs * (own + theirs))).clip(0) / tasks)
    follows = agreed - chance > np.maximum(_FOLLOWS * room, _SURE * luck)
    may_follow = (agreed >= _SELDOM_OUTVOTED) & (agreed - chance + _SURE * luck >= _FOLLOWS * room)
    return np.asarray(suspected & ~follows & ~may_follow)


def _sent_the_disputes(crowd: Triplets, weight: Doubles, votes: Tally, rows: Codes) -> Flags:
    """Who works where the others seldom agree, and agrees with them no less than they do.

    That is so of an adjudicator, and of anyone who is sent the hard tasks. Gold can still judge.
    """
    rows = rows[(crowd.voters[crowd.task[rows]] > 2) & (crowd.gold[crowd.task[rows]] == UNKNOWN)]
    task, voters = crowd.task[rows], np.bincount(crowd.task, weight)
    given = votes.support * voters[votes.task]
    matches = np.bincount(votes.task, given * (given - 1).clip(min=0))
    alike = (given[votes.locate(task, crowd.answer[rows])] - weight[rows]).clip(min=0)
    others = (voters[task] - weight[rows]).clip(min=2)
    among_others = (matches[task] - 2 * alike) / (others * (others - 1))
    usual = np.sum(matches / (voters * (voters - 1)).clip(min=1)) / max(np.sum(voters > 1), 1)
    keeps_up, harder = (
        np.bincount(crowd.worker[rows], x - among_others, crowd.n_workers) > 0
        for x in (alike / others, usual - _HARDER)
    )
    on_gold = np.bincount(crowd.worker, crowd.gold[crowd.task] != UNKNOWN, crowd.n_workers)
    return np.asarray(keeps_up & harder & (on_gold < FEWEST_TASKS))


def _clear_answers(crowd: Triplets, weight: Doubles, votes: Tally, rows: Codes) -> Codes:
    """For each of `rows`: gold, or the answer of clearly most of the other workers, or UNKNOWN."""
    task, answer, own = crowd.task[rows], crowd.answer[rows], weight[rows]
    everyone, clear = np.bincount(crowd.task, weight)[task], crowd.gold[task]
    for leader in votes.winner, votes.best_but(votes.winner):
        known = np.flatnonzero(leader != UNKNOWN)
        support = np.zeros(crowd.n_tasks)
        support[known] = votes.support[votes.locate(known, leader[known])]
        others = support[task] * everyone - own * (answer == leader[task])
        leads = others > _CLEAR_LEAD * (everyone - own) + 1e-9
        clear = np.where(leads & (clear == UNKNOWN), leader[task], clear)
    return clear
