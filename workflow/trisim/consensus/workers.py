"""Each worker's accuracy with its interval, and the flags that call for a closer look."""

import numpy as np
import pandas as pd
from scipy.special import bdtr, ndtri

from trisim.consensus.ballots import Ballots
from trisim.consensus.decisions import Decision
from trisim.consensus.guessing import find_guessers
from trisim.consensus.skill import skills
from trisim.consensus.votes import Tally, checkable
from trisim.core.arrays import UNKNOWN, Codes, Doubles, Flags
from trisim.core.statistics import wilson
from trisim.data.triplets import Triplets

_UNSEEN_RISK = 0.3


def assess(
    crowd: Triplets, decision: Decision, copies: Codes, ballots: Ballots, scale: str
) -> pd.DataFrame:
    """By worker code: the accuracy, its 95% limits, the flag, and the evidence for the flag."""

    def total(values: Doubles | Flags) -> Doubles:
        return np.bincount(crowd.worker, values, crowd.n_workers).astype(float)

    counted, right = crowd.share * checkable(crowd)[crowd.task], decision.right()
    checked = total(counted)
    accuracy = total(counted * right) / np.where(checked, checked, np.nan)
    # An answer that may or may not be right tells less than one that is marked.
    smoothed = (accuracy * checked + 2) / (checked + 4)
    variance = smoothed * (1 - smoothed)
    doubt = total(counted * right * (1 - right)) / checked.clip(min=1)
    marked = checked * np.maximum(1 - doubt / variance, 0.1)
    low, high = wilson(accuracy * marked, marked)
    # The vote's mistakes do not average out. Each credits a wrong answer or denies a right one,
    # so the share that its confidence expects of each kind is a further standard error.
    # A mistake that most workers share does not lower the confidence, so dissent sets a floor.
    dissent = np.bincount(crowd.task, crowd.share * ~decision.upheld) / crowd.voters
    risk = np.maximum(1 - decision.confidence, _UNSEEN_RISK * dissent * (crowd.gold == UNKNOWN))
    at_risk = counted * risk[crowd.task] / checked.clip(min=1)[crowd.worker]
    low = accuracy - np.hypot(accuracy - low, ndtri(0.975) * total(at_risk * right))
    high = accuracy + np.hypot(high - accuracy, ndtri(0.975) * total(at_risk * (1 - right)))

    favourite = Tally.count(crowd.worker, crowd.answer, crowd.share, crowd.n_workers).winner
    as_usual = crowd.answer == favourite[crowd.worker]
    varied, missed = total(~as_usual), total(as_usual & ~decision.upheld)
    tasks = np.rint(total(crowd.share))
    constant = (varied <= 0.05 * tasks) & (varied <= missed / 9)
    constant &= bdtr(varied, (varied + missed).astype(int), 0.5) < 0.005

    skill, error = skills(crowd, scale, ballots)
    guessing = find_guessers(crowd, scale, ballots.weight, skill, error, checked)
    partner = np.full(crowd.n_workers, UNKNOWN)
    copiers, surest = np.unique(copies, return_index=True)
    partner[copiers] = copies[:, ::-1].ravel()[surest]
    flags = {"copying": partner != UNKNOWN, "constant": constant, "guessing": guessing}
    return pd.DataFrame(
        {
            "tasks": tasks.astype(int),
            "accuracy": accuracy,
            "accuracy_low": low.clip(min=0),
            "accuracy_high": high.clip(max=1),
            "flag": np.select(list(flags.values()), list(flags), ""),
            "skill": skill,
            "skill_error": error,
            "partner": partner,
            "favourite": favourite,
            "as_usual": total(as_usual).astype(int),
            "missed": missed.astype(int),
        }
    )
