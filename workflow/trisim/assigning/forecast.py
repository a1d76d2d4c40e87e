"""How right the labels probably are, what a batch should add, and whether it is worth buying."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd

from trisim.assigning.project import Project
from trisim.consensus.gold import Validation
from trisim.consensus.workers import FEWEST_TASKS
from trisim.core.arrays import Codes

WORTH = 0.01  # An answer is worth buying if it adds this part of a right label.
GOLD_TO_STOP = 30  # tasks
_NEARLY_ALL, _FEW_WORKERS = 0.97, 10
_REALISED = 0.7  # the part of a worker's power that a task's second answer delivers
_HARDNESS = 0.4  # A task that is still in doubt is a hard one, so each answer delivers less.


@dataclass(frozen=True)
class Forecast:
    """What to expect of a batch. A task with no answer counts as wrong.

    Attributes
    ----------
    accuracy : the share of all tasks whose label is probably right now.
    gain : what the batch should add to that share.
    answers : the size of the batch.
    worth_buying : how many of its first answers each add at least a hundredth of a right label.
    by_gold : whether enough gold bears the accuracy out.
    """

    accuracy: float
    gain: float
    answers: int
    worth_buying: int
    by_gold: bool

    @property
    def advice(self) -> Literal["buy", "stop", "check"]:
        """Without gold it is "check": workers who share mistakes look just like accurate ones."""
        return "buy" if self.worth_buying else "stop" if self.by_gold else "check"

    @classmethod
    def of(cls, project: Project, task: Codes, worker: Codes, gold: Validation | None) -> Self:
        """`gold` is the vote's accuracy on gold that was hidden from it."""
        now = np.nan_to_num(project.confidence)
        turn = pd.Series(task).groupby(task).cumcount().to_numpy()
        before = np.bincount(project.task, minlength=len(now))[task] + turn
        removed = _REALISED * project.power[worker] / (1 + _HARDNESS * (before - 1).clip(min=0))
        removed = np.where(before == 0, project.accuracy[worker], removed)
        kept = pd.Series(1 - removed).groupby(task).cumprod().to_numpy() / (1 - removed)
        gains = (1 - now[task]) * kept * removed
        accuracy, untried = float(now.mean()), project.checked[worker] < FEWEST_TASKS
        # One of a few new workers may be an expert, so trying them pays while labels are in doubt.
        if accuracy < _NEARLY_ALL and len(np.unique(worker[untried])) <= _FEW_WORKERS:
            paying = np.where(untried, np.maximum(gains, 2 * WORTH), gains)
        else:
            paying = gains
        # Answers come best first, so the batch is cut where the rest no longer pay on the whole.
        worth = int(np.argmax(np.append(0, np.cumsum(paying - WORTH))))
        claimed = now[~project.is_gold].sum() / max(np.sum(~project.is_gold), 1)
        borne_out = gold and gold.tasks >= GOLD_TO_STOP and gold.accuracy.high >= claimed - 0.02
        return cls(accuracy, float(gains.sum() / len(now)), len(task), worth, bool(borne_out))
