"""The rating methods, which the estimator, the command, the config and the study all read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from trisim.core.registry import LazyModule, Method, Registry

if TYPE_CHECKING:
    from trisim.core.arrays import Doubles
    from trisim.ratings import neighbours
    from trisim.ratings.kernel import factors, model
    from trisim.ratings.query import Query
else:
    neighbours = LazyModule("trisim.ratings.neighbours")
    factors = LazyModule("trisim.ratings.kernel.factors")
    model = LazyModule("trisim.ratings.kernel.model")

# From a query and the method's model, one estimate for each pair, or NaN where it has no evidence.
Predictor = Callable[["Query", Any], "Doubles"]


@dataclass(frozen=True)
class RatingMethod(Method[Predictor]):
    """A method of predicting ratings.

    `similarity` names the kind of fitted similarity that the caller must supply, if any. `learner`
    is the function that fits the method's own model, if it has one.
    """

    similarity: Literal["triplet", "bipartite"] | None = None
    learner: Callable[["Query", int], object] | None = None


def _ridge(kernels: Method["factors.Kernels"]) -> RatingMethod:
    return RatingMethod(
        kernels.title,
        lambda: model.estimates,
        learner=lambda query, seed: model.KernelModel(query.ratings, kernels.load(), seed),
    )


DEFAULT = "kernel"
KERNELS: dict[str, Method["factors.Kernels"]] = {
    "kernel": Method("Kernel model", lambda: factors.triplet),
    "kernel_cosine": Method("Cosine kernels", lambda: factors.cosine),
    "kernel_identity": Method("Identity kernels", lambda: factors.identity),
}
# The methods that can supply the recommender's signal `predicted`.
DEFAULT_RECOMMENDER = "auto"
RECOMMENDERS: Registry[str, Method[Any]] = Registry(
    "method",
    {
        DEFAULT_RECOMMENDER: Method("Cosine kernels, where they pay", lambda: factors.cosine),
        **KERNELS,
        "none": Method("No predicted rating", lambda: None),
    },
)
METHODS = Registry(
    "method",
    {
        **{name: _ridge(kernels) for name, kernels in KERNELS.items()},
        "triplet": RatingMethod("Triplet similarity", lambda: neighbours.by_model, "triplet"),
        "pearson": RatingMethod("Pearson", lambda: neighbours.pearson),
        "item_cosine": RatingMethod("Item cosine", lambda: neighbours.item_cosine),
        "bipartite": RatingMethod("Bipartite SimRank", lambda: neighbours.by_model, "bipartite"),
        "constant": RatingMethod("Constant similarity", lambda: neighbours.constant),
    },
)
KERNEL_METHODS = tuple(KERNELS)
BASELINES = tuple(name for name in METHODS if name not in ("triplet", *KERNEL_METHODS))
