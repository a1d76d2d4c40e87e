"""Similarity, rating prediction, voting teams and task ordering for triplet data."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trisim.assigning.estimator import Assigner as Assigner
    from trisim.consensus.estimator import Consensus as Consensus
    from trisim.core.errors import InputError as InputError
    from trisim.core.errors import InputWarning as InputWarning
    from trisim.data.corpus import Corpus as Corpus
    from trisim.data.reading import Reading as Reading
    from trisim.data.triplets import Triplets as Triplets
    from trisim.io.corpus import read_corpus as read_corpus
    from trisim.io.keywords import read_keywords as read_keywords
    from trisim.io.triplets import read_gold as read_gold
    from trisim.io.triplets import read_triplets as read_triplets
    from trisim.labelling.api import LabellingQueue as LabellingQueue
    from trisim.ordering.estimator import TaskOrder as TaskOrder
    from trisim.ratings.estimator import RatingPredictor as RatingPredictor
    from trisim.ratings.recommender import Recommender as Recommender
    from trisim.report.similarity.report import SimilarityReport as SimilarityReport
    from trisim.similarity.estimators import SimRank as SimRank
    from trisim.similarity.estimators import TripletSimRank as TripletSimRank
    from trisim.similarity.evidence import pair_evidence as pair_evidence
    from trisim.teams.estimator import VotingTeams as VotingTeams

__version__ = "0.3.0"

# Imported on first use, so that `trisim --help` does not wait for pandas and Numba.
_HOMES = {
    "Assigner": "assigning.estimator",
    "Consensus": "consensus.estimator",
    "Corpus": "data.corpus",
    "InputError": "core.errors",
    "InputWarning": "core.errors",
    "LabellingQueue": "labelling.api",
    "RatingPredictor": "ratings.estimator",
    "Reading": "data.reading",
    "Recommender": "ratings.recommender",
    "SimRank": "similarity.estimators",
    "SimilarityReport": "report.similarity.report",
    "TaskOrder": "ordering.estimator",
    "TripletSimRank": "similarity.estimators",
    "Triplets": "data.triplets",
    "VotingTeams": "teams.estimator",
    "pair_evidence": "similarity.evidence",
    "read_corpus": "io.corpus",
    "read_gold": "io.triplets",
    "read_keywords": "io.keywords",
    "read_triplets": "io.triplets",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'trisim' has no attribute {name!r}")
    return getattr(import_module(f"trisim.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
