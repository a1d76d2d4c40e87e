"""The naive alternative to triplet similarity (Yamakawa and Tajima, section 3.3)."""

from typing import NamedTuple

import pandas as pd

from trisim.data.table import TableLike
from trisim.data.triplets import as_triplets
from trisim.ratings.query import SimilarityRows


def answer_edges(table: TableLike) -> pd.DataFrame:
    """The graph for bipartite SimRank: workers on one side, (task, answer) on the other."""
    triplets = as_triplets(table)
    workers = pd.Categorical.from_codes(triplets.worker, triplets.workers, ordered=True)
    choices = triplets.task * triplets.n_answers + triplets.answer
    return pd.DataFrame({"worker": workers, "choice": choices})


class LeftAsWorkers(NamedTuple):
    """Presents the left side of a SimRank fitted to `answer_edges` as a similarity of workers."""

    graph: SimilarityRows

    def rows(self, role: str, ids: pd.Index, /) -> pd.DataFrame:
        return self.graph.rows("left", ids)
