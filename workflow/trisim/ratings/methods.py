"""The table of rating predictors, which the config, the studies and the command all read.

It names functions instead of importing them, so that reading it costs nothing.
"""

from typing import Literal, NamedTuple


class Method(NamedTuple):
    title: str
    predictor: str  # MODULE:FUNCTION, below trisim; see `trisim.ratings.predict.Predictor`
    similarity: Literal["triplet", "bipartite"] | None = None  # the fitted model it needs
    learner: str | None = None  # or else MODULE:FUNCTION, which makes its model from (query, seed)


def _kernel(title: str, kernels: str) -> Method:
    return Method(title, "ratings.kernel.model:estimates", None, f"ratings.kernel.model:{kernels}")


DEFAULT = "kernel"
METHODS = {
    "kernel": _kernel("Triplet kernels", "on_triplet"),
    "kernel_cosine": _kernel("Cosine kernels", "on_cosine"),
    "kernel_identity": _kernel("Identity kernels", "on_identity"),
    "triplet": Method("Triplet similarity", "ratings.neighbours:similar_workers", "triplet"),
    "pearson": Method("Pearson", "ratings.neighbours:pearson"),
    "item_cosine": Method("Item cosine", "ratings.neighbours:item_cosine"),
    "bipartite": Method("Bipartite SimRank", "ratings.neighbours:similar_workers", "bipartite"),
    "constant": Method("Constant similarity", "ratings.neighbours:constant"),
}
KERNEL_METHODS = tuple(name for name, method in METHODS.items() if method.learner)
BASELINES = tuple(name for name in METHODS if name not in ("triplet", *KERNEL_METHODS))
