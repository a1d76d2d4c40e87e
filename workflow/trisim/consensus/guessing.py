"""Who answers with no regard to the task.

A low skill makes a worker a suspect. But a strict rater has a low skill too, since they use a label
less often than the others do, and so has everyone when one label is very rare. So each suspect is
judged again, against the most agreement that their own use of the labels allows (Loevinger's H).
"""

import numpy as np
import pandas as pd

from trisim.consensus.votes import Tally
from trisim.core.arrays import UNKNOWN, Codes, Doubles, Flags
from trisim.data.triplets import Triplets

NEAR_CHANCE = 0.3  # a skill, where 0 is guessing and 1 is perfect
FEWEST_TASKS = 15
_SURE = 2.33  # standard errors: 99%, on one side
_FOLLOWS = 0.4  # An H this high shows that the answers follow the task.
_SELDOM_OUTVOTED = 0.85  # A worker who agrees this often gets the benefit of any doubt about H.
_CLEAR_LEAD = 2 / 3  # of the other workers' votes


def find_guessers(
    crowd: Triplets, scale: str, weight: Doubles, skill: Doubles, error: Doubles, checked: Doubles
) -> Flags:
    """For each worker. `checked` counts their answers that gold or another worker can check."""
    suspected = (skill + _SURE * error < NEAR_CHANCE) & (checked >= FEWEST_TASKS)
    if scale != "nominal" or not suspected.any():
        return suspected
    touched = np.bincount(crowd.task[suspected[crowd.worker]], minlength=crowd.n_tasks) > 0
    crowd, weight = crowd.subset(tasks=touched), weight[touched[crowd.task]]
    rows = np.flatnonzero(suspected[crowd.worker])
    reference = _clear_answers(crowd, weight, rows)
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


def _clear_answers(crowd: Triplets, weight: Doubles, rows: Codes) -> Codes:
    """For each of `rows`: gold, or the answer of clearly most of the other workers, or UNKNOWN."""
    votes = Tally.count(crowd.task, crowd.answer, weight, crowd.n_tasks)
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
