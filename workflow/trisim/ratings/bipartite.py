"""The naive alternative to triplet similarity (Yamakawa and Tajima, section 3.3)."""

import pandas as pd


def answer_edges(triplets: pd.DataFrame) -> pd.DataFrame:
    """The graph for bipartite SimRank: workers on one side, (task, answer) on the other."""
    choice = triplets.groupby(["task", "answer"], observed=True).ngroup()
    return pd.DataFrame({"worker": triplets["worker"], "choice": choice})
