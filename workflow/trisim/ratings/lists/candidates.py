"""The tasks worth ranking for a worker, and what speaks for each. See docs/methods/ratings.md.

A task's *place* is its rank from the most liked down, so the *head* of the catalogue is a slice.
Only the head has dense squares; the rest is reached through each worker's neighbours.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack
from scipy.sparse import csr_array, diags_array

from trisim.core.arrays import UNKNOWN, Codes, Doubles, Singles
from trisim.core.jit import compiled

HEAD = 1024, 4096  # within these sizes, it has as many tasks as have HEAD_RATINGS or more
HEAD_RATINGS = 5
NEIGHBOURS = 100
MAX_RATERS = 1000  # of each task, in the search for neighbours

_Index = NDArray[np.integer]  # as SciPy keeps it, in 32 or 64 bits


class Catalogue:
    """Which tasks go together. For each place, `order` has the task's column in `ratings`."""

    def __init__(self, ratings: csr_array, liked: float, seed: int) -> None:
        self._liked, self._zero = liked, min(0, ratings.data.min())
        tasks, size = ratings.indices, ratings.shape[1]
        counts = np.stack(
            [np.bincount(t, None, size) for t in (tasks, tasks[ratings.data >= liked])]
        )
        self.order = np.lexsort(-counts)
        self.counts = counts[:, self.order]  # of ratings, and of likes
        self.head = min(size, int(np.clip(np.count_nonzero(counts[0] >= HEAD_RATINGS), *HEAD)))
        self._rated, liking = self.split(ratings)
        activity = np.maximum(np.diff(ratings.indptr), 1)

        # A light penalty finds tight groups. One that grows with the count finds broad tastes,
        # and there the busiest workers count for less.
        rated, liking = self._rated[:, : self.head], liking[:, : self.head]
        damping = _inverse(np.sqrt(activity) * np.average(activity**-0.5, weights=activity))
        self._sharp = ease(rated, rated, 30)
        self._broad = self._tastes = ease(rated, damping @ rated, 100, 2)
        if np.ptp(ratings.data):
            self._tastes = ease(liking, damping @ liking, 100, 2)

        # A worker with one rating has nothing more to offer. Of the others, every crowded task
        # keeps the same ones, so that their cosines stay exact.
        priority = np.random.default_rng(seed).random(len(activity)) * (activity > 1)
        raters = strongest(csr_array(self._rated.T * priority), MAX_RATERS)
        self._raters = _with_values(raters, activity[raters.indices] ** -0.5)

    def split(self, ratings: csr_array) -> tuple[csr_array, csr_array]:
        """By place, a 1 for each rating, and its liking: 0.04 for one star, and 1 for five."""
        placed = ratings[:, self.order].sorted_indices()
        ones, span = np.ones(placed.nnz), self._liked - self._zero
        liking = np.clip(0.8 * (placed.data - self._zero) / span, 0, 1) ** 2 if span > 0 else ones
        return _with_values(placed, ones), _with_values(placed, liking)

    def tasks(self, places: Codes) -> Codes:
        return np.where(places == UNKNOWN, UNKNOWN, self.order[places])

    def candidates(
        self, ratings: csr_array, own: Codes, sizes: tuple[int, int]
    ) -> tuple[Codes, list[Singles]]:
        """So many unrated places from EASE, and then from the neighbours, with five scores each.

        `own` is each worker's row among the fitted ratings. A spare candidate is UNKNOWN.
        """
        rated, liking = self.split(ratings)
        known = rated[:, : self.head]
        dense = known @ self._sharp, known @ self._broad, liking[:, : self.head] @ self._tastes
        first = _best_of_head(0.3 * dense[0] + dense[1] + dense[2], known, sizes[0])
        cells = np.nonzero(first != UNKNOWN)
        chosen = csr_array((np.ones(len(cells[0])), (cells[0], first[cells])), rated.shape)
        votes = self._votes(rated, own)
        places = np.hstack([first, _best_of_all(votes[0], rated + chosen, sizes[1])])
        rows, inside = np.arange(len(own))[:, None], (places >= 0) & (places < self.head)
        scores = [score[rows, places * inside] * inside for score in dense]
        return places, scores + [entries(vote, places) for vote in votes]

    def baselines(self, ratings: csr_array, count: int) -> dict[str, Codes]:
        """The unrated places that the broad EASE alone puts first, and the most liked ones."""
        rated, _ = self.split(ratings)
        known = rated[:, : self.head]
        return {
            "EASE": _best_of_head(known @ self._broad, known, count),
            "most liked": _best_of_all(csr_array(rated.shape), rated, count),
        }

    def _votes(self, rated: csr_array, own: Codes) -> list[csr_array]:
        """The share of a worker's neighbours who rated each task, by the cosine³ and cosine⁸."""
        cosines = rated @ self._raters
        cosines.data[cosines.indices == np.repeat(own, np.diff(cosines.indptr))] = 0
        nearest = strongest(cosines, NEIGHBOURS)
        nearest = _inverse(nearest.max(axis=1).toarray().ravel()) @ nearest
        weights = nearest.power(3), nearest.power(8)
        return [csr_array(_inverse(w.sum(axis=1)) @ w @ self._rated) for w in weights]


def ease(rated: csr_array, weighted: csr_array, penalty: float, per_count: float = 0) -> Singles:
    """The ridge regression of each task on all the others (Steck 2019).

    `weighted` is `rated`, whose indices are sorted, with each row times its worker's weight.
    """
    raters = weighted.tocsc()
    gram = _upper_product(
        rated.indptr, rated.indices, rated.data, raters.indptr, raters.indices, raters.data
    )
    gram[np.diag_indices_from(gram)] += penalty + per_count * gram.diagonal()
    upper = lapack.spotri(lapack.spotrf(gram, overwrite_a=True)[0], overwrite_c=True)[0]
    weights: Singles = np.add(upper, upper.T, order="C")
    weights /= -upper.diagonal()
    np.fill_diagonal(weights, 0)
    return weights


@compiled
def _upper_product(
    starts: _Index, tasks: _Index, values: Singles, firsts: _Index, raters: _Index, weights: Singles
) -> Singles:
    """The upper triangle of a CSR matrix's transpose times a CSC matrix, as LAPACK takes it."""
    product = np.zeros((len(firsts) - 1, len(firsts) - 1), np.float32)
    for task, column in enumerate(product):
        for rating in range(firsts[task], firsts[task + 1]):
            for other in range(starts[raters[rating]], starts[raters[rating] + 1]):
                if tasks[other] > task:
                    break
                column[tasks[other]] += values[other] * weights[rating]
    return product.T


def strongest(matrix: csr_array, count: int) -> csr_array:
    """Keep the `count` largest entries of each row, in place. None may be negative."""
    for row in np.flatnonzero(np.diff(matrix.indptr) > count):
        values = matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]]
        values[values.argpartition(-count)[:-count]] = 0
    matrix.eliminate_zeros()
    return matrix


def entries(matrix: csr_array, columns: Codes) -> Singles:
    """`np.take_along_axis`, for the rows of a sparse matrix."""
    values = matrix.data.astype(np.float32, copy=False)
    return _entries(matrix.indptr, matrix.indices, values, matrix.shape[1], columns)


@compiled
def _entries(
    starts: _Index, indices: _Index, values: Singles, width: int, columns: Codes
) -> Singles:
    """SciPy would search the whole row for each entry."""
    found, dense = np.empty(columns.shape, np.float32), np.zeros(width, np.float32)
    for row in range(len(columns)):
        for entry in range(starts[row], starts[row + 1]):
            dense[indices[entry]] = values[entry]
        for place, column in enumerate(columns[row]):
            found[row, place] = dense[column]
        for entry in range(starts[row], starts[row + 1]):
            dense[indices[entry]] = 0
    return found


def _best_of_head(scores: Singles, excluded: csr_array, count: int) -> Codes:
    """Each row's highest places that are not excluded, in order. Ties go to the more liked."""
    costs = np.arange(scores.shape[1], dtype=np.float32) * 1e-12 - scores
    costs[excluded.nonzero()] = np.inf
    rows, count = np.arange(len(costs))[:, None], min(count, costs.shape[1])
    best = np.argpartition(costs, count - 1)[:, :count]
    best = best[rows, np.lexsort([best, costs[rows, best]])]
    return np.where(np.isinf(costs[rows, best]), UNKNOWN, best)


def _best_of_all(scores: csr_array, excluded: csr_array, count: int) -> Codes:
    """The same for sparse scores, which the most liked places fill up."""
    lengths = np.minimum(np.diff(excluded.indptr) + count, scores.shape[1])
    ends = np.r_[0, np.cumsum(lengths)]
    places = np.arange(ends[-1]) - np.repeat(ends[:-1], lengths)
    scores = scores + csr_array((1e-12 / (1 + places), places, ends), scores.shape)
    top = strongest(scores - scores * excluded, count).tocoo()
    order = np.lexsort([top.col, -top.data, top.row])
    best = np.full((scores.shape[0], count), UNKNOWN)
    best[top.row, np.arange(top.nnz) - np.searchsorted(top.row, top.row)] = top.col[order]
    return best


def _with_values(matrix: csr_array, values: Doubles) -> csr_array:
    return csr_array((values.astype(np.float32), matrix.indices, matrix.indptr), matrix.shape)


def _inverse(sizes: Doubles) -> csr_array:
    return csr_array(diags_array(1 / np.maximum(sizes, 1e-9), dtype=np.float32))
