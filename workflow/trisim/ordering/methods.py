"""The registry of the methods that order tasks, and the function that builds one by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from trisim.core.errors import InputError, parameter
from trisim.core.registry import LazyModule, Method, Registry

if TYPE_CHECKING:
    import pandas as pd

    from trisim.ordering import keyword_methods, orderer, text_model
    from trisim.ordering.features import Features
else:
    keyword_methods = LazyModule("trisim.ordering.keyword_methods")
    orderer = LazyModule("trisim.ordering.orderer")
    text_model = LazyModule("trisim.ordering.text_model")


@dataclass(frozen=True)
class OrderingMethod(Method[Callable[..., "orderer.Orderer"]]):
    needs_keywords: bool = True
    reads_text: bool = False  # only such a method uses the question and numeric features


DEFAULT_ORDERING_METHOD = "text"
ORDERING_METHODS = Registry(
    "method",
    {
        "random": OrderingMethod("Random", lambda: orderer.RandomOrder, needs_keywords=False),
        "sfselect": OrderingMethod("SFSelect", lambda: keyword_methods.SFSelect),
        "ml": OrderingMethod("ML", lambda: keyword_methods.Logistic),
        "ml_pca": OrderingMethod("ML_PCA", lambda: keyword_methods.LogisticOnComponents),
        "switch": OrderingMethod("SFSelect, then ML", lambda: keyword_methods.Switch),
        "ucb1": OrderingMethod("UCB1", lambda: keyword_methods.UCB1),
        "thompson": OrderingMethod("Thompson", lambda: keyword_methods.Thompson),
        "text": OrderingMethod(
            "Text model", lambda: text_model.TextModel, needs_keywords=False, reads_text=True
        ),
    },
)


def check_numbers(method: str, columns: "pd.DataFrame | None") -> None:
    """Refuse columns of numbers that the method would ignore."""
    numeric = [] if columns is None else list(columns.select_dtypes(float))
    if numeric and ORDERING_METHODS[method].needs_keywords:
        raise InputError(
            f"the method {method!r} takes only 0/1 features, and {numeric[0]!r} holds other "
            f"numbers. Leave it out, or set {parameter('method')} to {DEFAULT_ORDERING_METHOD!r}."
        )


def make_orderer(
    method: str, features: "Features", seed: int = 0, question: str = "", **options: Any
) -> "orderer.Orderer":
    if ORDERING_METHODS[method].needs_keywords and not features.matches.nnz:
        raise InputError(
            f"the method {method!r} needs keywords or 0/1 features that match some document. "
            f"Give some, or set {parameter('method')} to {DEFAULT_ORDERING_METHOD!r}."
        )
    if ORDERING_METHODS[method].reads_text:
        options["question"] = question
    return ORDERING_METHODS[method].load()(features, seed, **options)
