"""Put each worker's candidates in order, with weights tuned on held-out ratings."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import log_expit, log_softmax

from trisim.core.arrays import UNKNOWN, Codes, Doubles, Flags, Singles
from trisim.core.progress import progress
from trisim.core.resources import one_blas_thread
from trisim.ratings.kernel.factors import Kernels
from trisim.ratings.kernel.model import KernelModel
from trisim.ratings.lists.candidates import Catalogue, entries
from trisim.ratings.metrics import hold_out

CANDIDATES = 50, 20  # the least from EASE, and from the neighbours
BLOCK_CELLS = 1 << 14  # about how many candidates are scored at once
MAX_VALIDATION_WORKERS = 6000

# Each signal's weight before tuning. Two further weights, from 0, adjust it by the worker's
# activity, and for the neighbours' candidates.
PRIORS = {
    "sharp": 0.1,
    "broad": 1.0,
    "tastes": 0.5,
    "neighbours": 0.0,
    "nearest": 0.2,
    "ratings": -0.1,
    "likes": 0.1,
    "predicted": 0.7,
    "outside": 0.0,
}
PRIOR_PRECISION = 5


class Signals:
    """Each worker's candidates, with a value for each name in `PRIORS`."""

    def __init__(
        self, ratings: csr_array, liked: float, kernels: Kernels | None, seed: int
    ) -> None:
        self.catalogue = Catalogue(ratings, liked, seed)
        self._usual = np.log(ratings.nnz / ratings.shape[0])
        self._liked, self._model = liked, None
        if kernels and ratings.data.min() < liked <= ratings.data.max():
            self._model = KernelModel(ratings, kernels, seed, tune=False)

    def of(self, ratings: csr_array, own: Codes, new: Flags, top: int = 0) -> tuple[Codes, Singles]:
        """Tasks, or UNKNOWN, and their signals: alone, times the activity, and times "outside".

        `own` is each worker's row among the fitted ratings, and `new` marks any that differs.
        """
        first, second = (max(top, size) for size in CANDIDATES)
        places, scores = self.catalogue.candidates(ratings, own, (first, second))
        tasks = self.catalogue.tasks(places)
        signals = [np.arcsinh(2 * score / _size(score[:, : CANDIDATES[0]])) for score in scores[:3]]
        signals += [np.log1p(share / 0.003) - 3 for share in scores[3:]]
        counts = self.catalogue.counts
        signals += [*np.log((1 + counts[:, places]) / counts[0, 0]), np.zeros(tasks.shape)]
        if model := self._model:
            vectors = model.workers[own]
            vectors[new] = model.fold_in(ratings[new])
            rows = np.repeat(np.arange(len(own)), tasks.shape[1])
            predicted = model.predict(rows, tasks.ravel(), vectors).reshape(tasks.shape)
            signals[-1] = log_expit(2 * (predicted - self._liked) / model.unit)
        outside = np.zeros(tasks.shape, np.float32)
        outside[:, -second:] = 1
        alone = np.stack([*signals, outside], axis=2, dtype=np.float32)
        activity = (np.log1p(np.diff(ratings.indptr)) - self._usual).astype(np.float32)
        return tasks, np.dstack(
            [alone, alone * activity[:, None, None], alone * outside[..., None]]
        )


class Ranker:
    """A worker's score for a task is `weights` times its signals."""

    def __init__(
        self, ratings: csr_array, liked: float, kernels: Kernels | None, seed: int
    ) -> None:
        self.weights = np.r_[list(PRIORS.values()), np.zeros(2 * len(PRIORS))]
        with one_blas_thread(), progress("Fitting", 2) as bar:
            kept, workers, wanted = hold_out_liked(ratings, liked, seed, MAX_VALIDATION_WORKERS)
            if len(workers):
                self.signals = Signals(kept, liked, kernels, seed)
                found = (
                    self.signals.of(kept[rows], rows, np.zeros(len(rows), bool))
                    for rows in (workers[block] for block in blocks(len(workers)))
                )
                tasks, signals = map(np.concatenate, zip(*found, strict=True))
                hits = entries(wanted, tasks) > 0
                self.weights = most_probable(self.weights, signals, tasks != UNKNOWN, hits)
                del self.signals
            bar.update()
            self.signals = Signals(ratings, liked, kernels, seed)

    def top(self, ratings: csr_array, own: Codes, new: Flags, count: int) -> tuple[Codes, Doubles]:
        """Each row's best tasks and their scores. A list that is too short ends in UNKNOWN."""
        best, scores = np.empty((len(own), count), np.intp), np.empty((len(own), count))
        with progress("Recommending", len(own)) as bar:
            for block in blocks(len(own), count):
                tasks, signals = self.signals.of(ratings[block], own[block], new[block], count)
                found = np.einsum("wts,s->wt", signals, self.weights)
                found[tasks == UNKNOWN] = -np.inf
                cells = np.arange(len(tasks))[:, None], np.lexsort([tasks, -found])[:, :count]
                best[block], scores[block] = tasks[cells], found[cells]
                bar.update(len(tasks))
        return best, scores


def hold_out_liked(
    ratings: csr_array, liked: float, seed: int, most: int | None = None
) -> tuple[csr_array, Codes, csr_array]:
    """The ratings kept; workers who have some and like a held-out task; and a row of such tasks."""
    kept, held = hold_out(ratings, seed)
    held.data = held.data >= liked
    held.eliminate_zeros()
    workers = np.flatnonzero((np.diff(kept.indptr) > 0) & (np.diff(held.indptr) > 0))
    workers = np.sort(np.random.default_rng(seed).permutation(workers)[:most])
    return kept, workers, held[workers]


def most_probable(priors: Doubles, signals: Singles, real: Flags, hits: Flags) -> Doubles:
    """The weights under which a softmax over each worker's `real` candidates picks the `hits`."""
    hits = hits & real
    useful = hits.any(axis=1)
    signals, real, hits = signals[useful], real[useful], hits[useful]
    shares = hits / np.sqrt(hits.sum(axis=1, keepdims=True))  # or the busiest would decide alone
    totals, flat = shares.sum(axis=1, keepdims=True), signals.reshape(-1, len(priors))

    def loss(weights: Doubles) -> tuple[float, Doubles]:
        scores = (flat @ weights.astype(np.float32)).reshape(hits.shape)
        logs = log_softmax(np.where(real, scores, np.float64(-1e9)), axis=1)
        pull = PRIOR_PRECISION * (weights - priors)
        slopes = (totals * np.exp(logs) - shares).ravel().astype(np.float32) @ flat
        return pull @ (weights - priors) / 2 - np.vdot(shares, logs), slopes + pull

    return minimize(loss, priors, jac=True, method="L-BFGS-B", tol=1e-6).x if len(hits) else priors


def blocks(workers: int, top: int = 0) -> Iterator[slice]:
    step = max(1, BLOCK_CELLS // max(top, *CANDIDATES))
    return (slice(start, start + step) for start in range(0, workers, step))


def _size(scores: Singles) -> Singles:
    """Each row's root mean square, since a worker's scores grow with their number of ratings."""
    size: Singles = np.sqrt((scores**2).mean(axis=1, keepdims=True)) + 1e-9
    return size
