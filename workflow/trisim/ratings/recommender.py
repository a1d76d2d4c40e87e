"""Recommender: the model of top-N lists as a scikit-learn estimator."""

from trisim.core.estimator import Estimator
from trisim.ratings.lists.model import ListModel


class Recommender(Estimator, ListModel):
    """Recommend the tasks that each worker is likeliest to choose and like.

    Parameters
    ----------
    method : the `RatingPredictor` kernel method whose predictions help rank, "none" or "auto".
    liked : the lowest rating that counts as a like, usually 80% of the highest.
    seed : fixes every random choice.

    Attributes
    ----------
    liked_ : the `liked` value used.
    n_workers_ : the number of fitted workers.
    weights_ : each ranking feature's mean effect on scores.
    notes_ : what was guessed, dropped or merged in the input.

    Examples
    --------
    >>> model = trisim.Recommender().fit([("a", "x"), ("a", "y"), ("b", "x")])
    >>> model.recommend(1).drop(columns="score")
      worker  rank task because
    0      b     1    y       x
    """
