"""Similarity, rating prediction, voting teams and task ordering for triplet data."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trisim.errors import InputError as InputError
    from trisim.similarity.estimators import SimRank as SimRank
    from trisim.similarity.estimators import TripletSimRank as TripletSimRank

# Imported on first use, so that `trisim --help` does not wait for pandas and Numba.
_HOMES = {
    "InputError": "errors",
    "SimRank": "similarity.estimators",
    "TripletSimRank": "similarity.estimators",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'trisim' has no attribute {name!r}")
    return getattr(import_module(f"trisim.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
