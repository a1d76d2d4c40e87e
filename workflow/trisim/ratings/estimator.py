"""RatingPredictor: every prediction method behind one scikit-learn estimator."""

import warnings
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.base import RegressorMixin, clone

from trisim.core.arrays import UNKNOWN, Doubles
from trisim.core.errors import InputError, InputWarning, check_whole, parameter
from trisim.core.estimator import Estimator
from trisim.data.cells import as_text
from trisim.data.table import TableLike
from trisim.data.triplets import Triplets, as_triplets
from trisim.ratings.bipartite import LeftAsWorkers, answer_edges
from trisim.ratings.methods import DEFAULT, METHODS
from trisim.ratings.metrics import check_enough, with_leads
from trisim.ratings.predict import BASES, learn, predict, predict_with_basis
from trisim.ratings.query import Query, as_pairs, with_ratings

if TYPE_CHECKING:
    from trisim.similarity.estimators import SimRank, TripletSimRank


class RatingPredictor(RegressorMixin, Estimator):  # type: ignore[misc]
    """Predict the rating that a worker would give to a task.

    Parameters
    ----------
    method : a method from docs/prediction.md. The default is self-tuning kernel ridge regression.
    similarity : the `TripletSimRank` or `SimRank` that "triplet" or "bipartite" copies and fits.
    seed : fixes every random choice.

    Attributes
    ----------
    weights_ : the weight of each worker kernel (row) with each task kernel.
    similarity_ : the fitted copy of `similarity`.
    notes_ : what was guessed, dropped or merged in the input.

    Examples
    --------
    >>> ratings = [("a", "x", 4), ("b", "x", 1), ("b", "y", 3)]
    >>> model = trisim.RatingPredictor("constant").fit(ratings)
    >>> model.predict([("b", "new"), ("new", "x")]).tolist()
    [2.0, 2.5]
    """

    def __init__(
        self,
        method: str = DEFAULT,
        *,
        similarity: "TripletSimRank | SimRank | None" = None,
        seed: int = 0,
    ) -> None:
        self.method, self.similarity, self.seed = method, similarity, seed

    def fit(self, X: TableLike, y: ArrayLike | None = None) -> Self:
        """Learn from `Triplets`, a table, a sparse worker-by-task matrix, or pairs and `y`.

        Missing and non-numeric ratings are skipped.
        """
        kind = METHODS[self.method].similarity
        check_whole("seed", self.seed)
        if self.similarity is not None and kind is None:
            raise InputError(
                f"the method {self.method!r} takes no {parameter('similarity')}. Leave it out, or "
                "use the method 'triplet'."
            )
        triplets = as_triplets(with_ratings(X, y), ratings=True)
        query = _rated(triplets)
        model = self._similarity(triplets) if kind else learn(query, self.method, self.seed)
        self._query, self._model, self.notes_ = query, model, triplets.notes.texts
        self._method = self.method  # which `set_params` may change after the fit
        return self

    def predict(self, X: TableLike) -> Doubles:
        """Predict each (worker, task) pair's rating, within the fitted range."""
        return self.predict_table(X)["prediction"].to_numpy(np.float64, copy=True)

    def predict_table(self, pairs: TableLike) -> pd.DataFrame:
        """Add each pair's `prediction` and its `basis`: both, worker, task or overall."""
        self._check_fitted()
        table = as_pairs(pairs)
        query = self._query.about(table)
        rated = query.worker_ids, query.task_ids
        for role, codes, ids in zip(table, query.codes, rated, strict=True):
            if len(codes) and (codes == UNKNOWN).all():
                warnings.warn(
                    f"no {role} in the pairs has a rating. Their ids are like "
                    f"{as_text(table[role]).min()!r}, and the ratings' like {str(ids[0])!r}.",
                    InputWarning,
                    stacklevel=2,
                )
        prediction, basis = predict_with_basis(query, self._method, self._model)
        return table.assign(prediction=prediction, basis=BASES[basis])

    def evaluate(self, X: TableLike) -> pd.DataFrame:
        """Score this model and simple baselines on a held-out fifth, without changing the model.

        The table has each `method`, `rmse`, `mae`, and the 95% interval of this model's MAE lead.
        """
        check_whole("seed", self.seed)
        cells = _rated(X).ratings.tocoo()
        chosen = np.random.default_rng(self.seed).permutation(cells.nnz) < cells.nnz // 5
        kept, held = (
            csr_array((cells.data[part], (cells.row[part], cells.col[part])), cells.shape)
            for part in (~chosen, chosen)
        )
        check_enough(held.nnz, "ratings are held out")
        query = Query(kept, pairs := as_pairs(held))
        found = {self.method: clone(self).fit(kept).predict(pairs)}
        found["biases"] = predict(query, "kernel_identity")
        # The code UNKNOWN picks the overall mean, at the end.
        found["worker's mean"] = np.append(query.worker_means, query.mean)[query.codes[0]]
        found["task's mean"] = np.append(query.task_means, query.mean)[query.codes[1]]
        found["overall mean"] = np.full(held.nnz, query.mean)
        errors = {name: np.abs(values - held.data) for name, values in found.items()}
        return with_leads(
            {name: -error for name, error in errors.items()},
            rmse=[np.sqrt(np.mean(error**2)) for error in errors.values()],
            mae=[error.mean() for error in errors.values()],
        )

    @property
    def weights_(self) -> pd.DataFrame:
        self._check_fitted()
        if not METHODS[self._method].learner:
            raise AttributeError(f"The method {self._method!r} has no weights_.")
        return pd.DataFrame(self._model.weights)

    @property
    def similarity_(self) -> Any:
        self._check_fitted()
        if not METHODS[self._method].similarity:
            raise AttributeError(f"The method {self._method!r} has no similarity_.")
        return self._model.graph if isinstance(self._model, LeftAsWorkers) else self._model

    def _similarity(self, triplets: Triplets) -> Any:
        # Imported here so that the other methods do not wait for the engine to load.
        from trisim.similarity.estimators import SimRank, TripletSimRank

        triplets.check_categories()
        on_triplets = METHODS[self.method].similarity == "triplet"
        kind = TripletSimRank if on_triplets else SimRank
        model = kind() if self.similarity is None else self.similarity
        if not isinstance(model, kind):
            raise InputError(
                f"{parameter('similarity')} for {self.method!r} must be a {kind.__name__}."
            )
        if on_triplets:
            return clone(model).fit(triplets)
        return LeftAsWorkers(clone(model).fit(answer_edges(triplets)))


def _rated(ratings: TableLike) -> Query:
    query = Query(ratings)
    if query.limits == (1, 1):
        raise InputError(
            "every rating is 1, or there is no rating column, so every prediction would be 1. To "
            "rank tasks from clicks or purchases, use `trisim recommend` or `trisim.Recommender`."
        )
    return query
