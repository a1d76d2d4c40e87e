"""Replay a crowd's answers, under each way of choosing which answer to buy next."""

import pandas as pd

from trisim.assigning.replay import POLICIES, batches, replay
from trisim.studies.teams.trials import as_crowd

_REPLAYS, _BATCHES, _MOST_A_TASK = 3, 20, 5


def curves(crowd: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Return the vote's accuracy after each batch of answers, for each policy and replay."""
    triplets = as_crowd(crowd)
    most = int(triplets.voters.clip(max=_MOST_A_TASK).sum())
    budgets = batches(triplets, most, max(most // _BATCHES, 1))
    rows = [
        (name, repeat, budget / triplets.n_tasks, stage.right().mean())
        for name, policy in POLICIES.items()
        for repeat in range(_REPLAYS)
        for budget, stage in zip(
            budgets, replay(triplets, "nominal", policy, budgets, seed + repeat), strict=False
        )
    ]
    return pd.DataFrame(rows, columns=["policy", "repeat", "answers", "accuracy"])
