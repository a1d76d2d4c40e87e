"""Predictors that average over neighbours (Yamakawa and Tajima, equations 1-3 and 52)."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.sparse import csr_array

from trisim.core.arrays import Codes, Doubles
from trisim.core.errors import InputError
from trisim.core.progress import progress
from trisim.ratings.query import Query, SimilarityRows, without_rounding_error

WeightRows = Callable[[Codes], Doubles]
BLOCK_CELLS = 1 << 22  # about how many weights are held at once
BLOCK_ROWS = 256  # the least rows to ask a model for at once, since the engine is fastest in bulk


def by_model(query: Query, model: SimilarityRows | None) -> Doubles:
    """Predict the worker's mean rating, plus how far the task's other raters are from their means.

    Those raters are averaged, each weighted by their similarity to the worker in `model`.
    """
    if model is None:
        raise InputError("this method needs a similarity fitted to the training ratings")

    def rows(workers: Codes) -> Doubles:
        block = model.rows("worker", query.worker_ids[workers])
        if not block.columns.equals(query.worker_ids):
            block = block.reindex(columns=query.worker_ids, fill_value=0)
        return block.to_numpy()

    return _from_workers(query, rows, BLOCK_ROWS)


def pearson(query: Query, model: SimilarityRows | None) -> Doubles:
    """Predict as `by_model` does, but weight the other raters by Pearson correlation.

    A correlation sums over two workers' shared tasks, but centres on the mean of all of each
    worker's ratings.
    """
    squares = query.deviations * query.deviations
    deviations_t, squares_t, rated_t = (
        csr_array(matrix.T) for matrix in (query.deviations, squares, query.rated)
    )

    def rows(workers: Codes) -> Doubles:
        products = (query.deviations[workers] @ deviations_t).toarray()
        own = (squares[workers] @ rated_t).toarray()
        others = (query.rated[workers] @ squares_t).toarray()
        return without_rounding_error(_ratio(products, np.sqrt(own * others), 0.0), 1.0)

    return _from_workers(query, rows)


def constant(query: Query, model: SimilarityRows | None) -> Doubles:
    """The control: every other worker has the same weight."""
    return _from_workers(query, lambda w: np.broadcast_to(1.0, (len(w), len(query.worker_ids))))


def item_cosine(query: Query, model: SimilarityRows | None) -> Doubles:
    """The worker's own ratings, weighted by the cosine between the tasks' sets of raters."""
    raters = csr_array(query.rated.T)
    norms = np.sqrt(np.diff(raters.indptr))

    def rows(tasks: Codes) -> Doubles:
        shared: Doubles = (raters[tasks] @ query.rated).toarray()
        shared /= np.outer(norms[tasks], norms)
        return shared

    return query.for_all_pairs(_weighted_means(query.tasks, query.workers, query.ratings, rows))


def _from_workers(query: Query, rows: WeightRows, bulk: int = 1) -> Doubles:
    by_task = csr_array(query.deviations.T)
    offsets = _weighted_means(query.workers, query.tasks, by_task, rows, bulk)
    return query.for_all_pairs(query.worker_means[query.workers] + offsets)


def _weighted_means(
    subjects: Codes, lines: Codes, values: csr_array, rows: WeightRows, bulk: int = 1
) -> Doubles:
    """For each i, take a weighted mean of the stored entries in row `lines[i]` of `values`.

    The subjects and the columns of `values` are both workers, or both tasks. A column's weight is
    its similarity to `subjects[i]`, which `rows` gives. The subject's own column is left out, and
    the mean is NaN if no weight remains.
    """
    means = np.empty(len(subjects))
    width = min(values.shape[1], BLOCK_CELLS // bulk)
    for block in _blocks(subjects, np.diff(values.indptr)[lines], width):
        distinct, local = np.unique(subjects[block], return_inverse=True)
        entries = values[lines[block]]
        pair = np.repeat(np.arange(len(block)), np.diff(entries.indptr))
        weights = rows(distinct)[local[pair], entries.indices]
        weights[entries.indices == subjects[block][pair]] = 0
        sums = np.bincount(pair, weights * entries.data, len(block))
        means[block] = _ratio(sums, np.bincount(pair, np.abs(weights), len(block)), np.nan)
    return means


def _blocks(subjects: Codes, entries: Codes, width: int) -> Iterator[Codes]:
    """Yield the indices of the pairs to predict, in blocks that need about `BLOCK_CELLS` numbers.

    Pairs are sorted by `subjects`, so those that need the same row of similarities come together.
    """
    order = np.argsort(subjects, kind="stable")
    is_new = np.diff(subjects[order], prepend=-1) > 0
    block = np.cumsum(entries[order] + width * is_new) // BLOCK_CELLS
    with progress("Predicting", len(subjects)) as bar:
        for pairs in filter(len, np.split(order, np.flatnonzero(np.diff(block)) + 1)):
            yield pairs
            bar.update(len(pairs))


def _ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float) -> Doubles:
    ratio: Doubles = np.divide(top, bottom, out=np.full(top.shape, otherwise), where=bottom > 0)
    return ratio
