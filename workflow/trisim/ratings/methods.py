"""The table of rating predictors, which the config, the studies and the command all read.

It names functions instead of importing them, so that reading it costs nothing.
"""

from typing import Literal, NamedTuple


class Method(NamedTuple):
    title: str
    predictor: str  # MODULE:FUNCTION, below trisim; see `trisim.ratings.predict.Predictor`
    similarity: Literal["triplet", "bipartite"] | None = None  # the fitted model it needs


METHODS = {
    "triplet": Method("Triplet similarity", "ratings.neighbours:similar_workers", "triplet"),
    "pearson": Method("Pearson", "ratings.neighbours:pearson"),
    "item_cosine": Method("Item cosine", "ratings.neighbours:item_cosine"),
    "bipartite": Method("Bipartite SimRank", "ratings.neighbours:similar_workers", "bipartite"),
    "constant": Method("Constant similarity", "ratings.neighbours:constant"),
}
BASELINES = tuple(name for name, method in METHODS.items() if method.similarity != "triplet")
