"""Buy a crowd's answers again, under each way of choosing them."""

from pathlib import Path

import pandas as pd

from trisim.assigning.replay import POLICIES, batches, replay
from trisim.io.write import write_table
from trisim.studies.teams.trials import read_crowd

_REPLAYS, _BATCHES, _MOST_A_TASK = 3, 20, 5


def write_curves(crowd: Path, seed: int, out: Path) -> None:
    """The vote's accuracy after each batch. Gold is used only to score it."""
    answers = read_crowd(crowd)
    most = int(answers.voters.clip(max=_MOST_A_TASK).sum())
    budgets = batches(answers, most, max(most // _BATCHES, 1))
    rows = [
        (name, repeat, budget / answers.n_tasks, stage.right().mean())
        for name, policy in POLICIES.items()
        for repeat in range(_REPLAYS)
        for budget, stage in zip(
            budgets, replay(answers, "nominal", policy, budgets, seed + repeat), strict=False
        )
    ]
    write_table(pd.DataFrame(rows, columns=["policy", "repeat", "answers", "accuracy"]), out)
