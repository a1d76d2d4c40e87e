"""The naive alternative to triplet similarity (Yamakawa and Tajima, section 3.3)."""

from typing import NamedTuple

import pandas as pd

from trisim.ratings.query import Similarity


def answer_edges(triplets: pd.DataFrame) -> pd.DataFrame:
    """The graph for bipartite SimRank: workers on one side, (task, answer) on the other."""
    choice = triplets.groupby(["task", "answer"], observed=True).ngroup()
    return pd.DataFrame({"worker": triplets["worker"], "choice": choice})


class LeftAsWorkers(NamedTuple):
    """A SimRank of `answer_edges`, read as a similarity of workers."""

    graph: Similarity

    def rows(self, role: str, ids: pd.Index, /) -> pd.DataFrame:
        return self.graph.rows("left", ids)
