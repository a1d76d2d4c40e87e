"""Recommender: each worker's best unrated tasks."""

from collections.abc import Iterable
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from trisim.core.arrays import UNKNOWN, Codes, Doubles, Flags
from trisim.core.errors import InputError, check_whole, parameter
from trisim.core.estimator import Estimator
from trisim.core.resources import require_memory
from trisim.core.wording import count
from trisim.data.cells import as_text
from trisim.data.notes import Notes
from trisim.data.table import TableLike
from trisim.data.triplets import as_triplets
from trisim.ratings.lists.ranker import PRIORS, Ranker, blocks, hold_out_liked
from trisim.ratings.methods import DEFAULT, RECOMMENDERS
from trisim.ratings.metrics import check_enough, ndcg, with_leads
from trisim.ratings.query import Query

BYTES_A_ROW = 150  # of the lists, while they are made and written


class Recommender(Estimator):
    """Recommend to each worker the tasks that they have not rated and are likeliest to like.

    EASE and a worker's nearest neighbours propose candidates. Their scores, the task's popularity
    and the kernel model's predicted rating are weighed on a held-out part of the ratings.

    Parameters
    ----------
    method : str
        What predicts the rating: "kernel", "kernel_cosine" or "kernel_identity", as in
        `RatingPredictor`, or "none".
    liked : float, optional
        The lowest rating that counts as liking a task. By default it is 80% of the top rating, or
        less if under a tenth of the ratings reach that, as with play counts.
    seed : int
        For the validation split and the factorisations.

    Attributes
    ----------
    liked_ : float
        The value of `liked` that was used.
    weights_ : Series
        The weight of each signal, for a worker with the average number of ratings.
    notes_ : list of str
        What was guessed, dropped or merged in the input.

    Examples
    --------
    >>> plays = {"user": ["a", "a", "b", "b", "c"], "item": ["x", "y", "x", "y", "z"]}
    >>> model = trisim.Recommender().fit(plays)
    >>> newcomer = {"user": ["d"], "item": ["x"]}
    >>> model.recommend(1, workers=["d", "e"], ratings=newcomer).drop(columns="score")
      worker  rank task    basis
    0      d     1    y  ratings
    1      e     1    x  popular
    """

    def __init__(self, method: str = DEFAULT, *, liked: float | None = None, seed: int = 0) -> None:
        self.method, self.liked, self.seed = method, liked, seed

    def fit(self, X: TableLike, y: None = None) -> Self:
        """Learn from `Triplets`, a sparse matrix, or a table of ratings or of pairs."""
        triplets = as_triplets(X, ratings=True)
        query = Query(triplets)
        liked = self._threshold(query)
        self._ranker = self._learn(query.ratings, liked)
        self._ratings, self._limits = query.ratings, query.limits
        self._ids = query.worker_ids, query.task_ids
        # Kept as text, so that finding a few ids does not take a pass over all of them.
        self._workers, self._tasks = map(_texts, self._ids)
        self.weights_ = pd.Series(self._ranker.weights[: len(PRIORS)], list(PRIORS))
        self.liked_, self.notes_ = liked, triplets.notes.texts
        return self

    def recommend(
        self, top: int = 10, workers: Iterable[Any] | None = None, ratings: TableLike = None
    ) -> pd.DataFrame:
        """`worker`, `rank`, `task` and `score`, for the `top` tasks of every fitted worker.

        To choose whom for, give `workers`, or further `ratings`, or both. Nobody need have been in
        the fit. The column `basis` then says "ratings", or "popular" for a worker who has none.
        """
        self._check_fitted()
        check_whole("top", top, 1)
        top, everyone = min(top, len(self._tasks)), workers is None and ratings is None
        ids, own, rows = self._ids[0], np.arange(len(self._workers)), self._ratings
        new = np.zeros(len(ids), bool)
        if not everyone:
            ids, own, rows, new = self._asked(workers, ratings)
        work = f"Listing {count(top, 'task')} for {count(len(ids), 'worker')}"
        require_memory(len(ids) * top * BYTES_A_ROW, None, work, f"Lower {parameter('top')}.")

        catalogue, personal = self._ranker.signals.catalogue, np.diff(rows.indptr) > 0
        tasks = np.tile(catalogue.order[:top], (len(ids), 1))
        scores = np.tile(catalogue.counts[1, :top] / len(self._workers), (len(ids), 1))
        lists = self._ranker.top(rows[personal], own[personal], new[personal], top)
        tasks[personal], scores[personal] = lists
        cells = row, rank = np.nonzero(tasks != UNKNOWN)
        table = {"worker": ids[row], "rank": rank + 1, "task": self._ids[1][tasks[cells]]}
        basis = {} if everyone else {"basis": np.where(personal, "ratings", "popular")[row]}
        return pd.DataFrame({**table, "score": scores[cells], **basis})

    def evaluate(self, X: TableLike, top: int = 10) -> pd.DataFrame:
        """Hold out a fifth of the ratings, and score lists made from the rest beside two baselines.

        A row has a `method`, its `ndcg` and `recall` of the held-out tasks that were liked, and the
        95% interval of this model's lead in NDCG, over the workers. The model itself is unchanged.
        """
        check_whole("top", top, 1)
        query = Query(X)
        liked, top = self._threshold(query), min(top, len(query.task_ids))
        kept, workers, wanted = hold_out_liked(query.ratings, liked, self.seed)
        check_enough(len(workers), "workers like a held-out task")
        ranker, rows = self._learn(kept, liked), kept[workers]
        lists = {self.method: ranker.top(rows, workers, np.zeros(len(workers), bool), top)[0]}
        catalogue = ranker.signals.catalogue
        parts = [catalogue.baselines(rows[block], top) for block in blocks(len(workers), top)]
        lists |= {name: catalogue.tasks(np.vstack([p[name] for p in parts])) for name in parts[0]}
        gains = {name: ndcg(found, wanted) for name, found in lists.items()}
        owners, tasks = wanted.nonzero()
        recall = [(found[owners] == tasks[:, None]).any(axis=1).mean() for found in lists.values()]
        return with_leads(gains, ndcg=[gain.mean() for gain in gains.values()], recall=recall)

    def _learn(self, ratings: csr_array, liked: float) -> Ranker:
        return Ranker(ratings, liked, RECOMMENDERS[self.method].load(), self.seed)

    def _threshold(self, query: Query) -> float:
        check_whole("seed", self.seed)
        values: Doubles = query.ratings.data
        if self.liked is None:
            highest, better = values.max(), values[values > values.min()]
            tenth = np.quantile(values, 0.9, method="higher")
            usual = highest - abs(highest) / 5 * (1 + 1e-9)  # so that 0.8 * 3 is not above 2.4
            least = min(usual, max(tenth, better.min(initial=highest)))
            return float(values[values >= least].min())
        if not isinstance(self.liked, Real) or not self.liked <= values.max():
            raise InputError(
                f"{parameter('liked')} must be a number that some rating reaches, not "
                f"{self.liked!r}. The highest is {values.max():g}."
            )
        return float(max(self.liked, values.min()))

    def _asked(
        self, workers: Iterable[Any] | None, ratings: TableLike
    ) -> tuple[pd.Index, Codes, csr_array, Flags]:
        """The distinct workers, their fitted rows, all their ratings, and who has new ones."""
        given = None if ratings is None else self._further(ratings)
        if given is not None and workers is None:
            workers = given.worker_ids
        is_table = isinstance(workers, dict) or len(getattr(workers, "shape", ())) > 1
        if is_table or isinstance(workers, str) or not isinstance(workers, Iterable):
            raise InputError(
                f"{parameter('workers')} must be a list of ids. A table goes in `ratings`."
            )
        ids = pd.Index(list(workers), tupleize_cols=False)
        ids = ids[~_texts(ids).duplicated()]
        own = self._workers.get_indexer(texts := _texts(ids))
        old = self._ratings[own[own != UNKNOWN]].tocoo()
        row, task, value = np.flatnonzero(own != UNKNOWN)[old.row], old.col, old.data
        new = np.zeros(len(ids), bool)
        if given is not None:
            cells = given.ratings.tocoo()
            rows = texts.get_indexer(_texts(given.worker_ids))[cells.row]
            tasks = self._tasks.get_indexer(_texts(given.task_ids))[cells.col]
            notes, unknown = Notes(), int(np.sum((tasks == UNKNOWN) & (rows != UNKNOWN)))
            notes.add_count("ignored {} of tasks not in the fit", unknown, "rating", risky=True)
            notes.warn()
            usable = (rows != UNKNOWN) & (tasks != UNKNOWN)
            new[rows[usable]] = True
            row, task = np.r_[rows[usable], row], np.r_[tasks[usable], task]
            value = np.r_[cells.data[usable], value]
        _, first = np.unique(row * len(self._tasks) + task, return_index=True)  # the new one wins
        matrix = csr_array((value[first], (row[first], task[first])), (len(ids), len(self._tasks)))
        return ids, own, matrix, new

    def _further(self, ratings: TableLike) -> Query:
        """Ratings on the fitted scale. Pairs without a rating are tasks that were liked."""
        triplets = as_triplets(ratings, ratings=True)
        given, (low, high) = Query(triplets), self._limits
        if not triplets.has_ratings:
            given.ratings.data[:] = high
        elif given.limits[0] < low or given.limits[1] > high:
            notes = Notes()
            notes.add(f"kept the new ratings within the fitted {low:g} to {high:g}", risky=True)
            notes.warn()
            given.ratings.data.clip(low, high, out=given.ratings.data)
        return given


def _texts(ids: pd.Index) -> pd.Index:
    texts: pd.Index = pd.Index(as_text(ids))
    return texts
