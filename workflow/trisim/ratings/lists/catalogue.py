"""What a log says about its tasks: which go together, and when. See docs/methods/ratings.md."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array, eye_array

from trisim.core.arrays import UNKNOWN, Codes, Doubles, Singles
from trisim.core.jit import compiled
from trisim.ratings.lists.log import Integers, Log, shuffle
from trisim.ratings.lists.products import as_matrix, scaled, strongest, with_values

Tables = dict[str, Any]  # arrays and sparse matrices by name, as a model's file holds them

LINKS = 100  # from or to each task, and twice as many for EASE; also a worker's neighbours
LARGE = 3_000_000  # with more rows, half as many links are kept, and only so many show the order
HEAD = 2048  # EASE needs a dense inverse, so it covers only the most liked tasks
FACTORS = 64
STEPS_APART = 8  # the furthest that one task counts as following another
PERIODS = 64  # of equal numbers of events
MAX_RATERS = 1000  # of each task, in the search for a worker's neighbours
MAX_PAIRS = 5 * 10**8  # beyond about this many multiplications, a product samples its longest rows


def tables(log: Log, liked: float, seed: int) -> Tables:
    rated, _, means = log.matrices()
    activity = np.maximum(np.diff(rated.indptr), 1)
    counts = np.maximum(rated.sum(axis=0), 1)
    likes = with_values(means, means.data >= np.float32(liked)).sum(axis=0)
    order = np.lexsort([-counts, -likes])
    found: Tables = {"counts": counts, "likes": likes, "order": order}
    lowest = means.data.min()  # if even this is liked, as with quantities, all count the same
    found["scale"] = np.array([min(0, lowest) if lowest < np.float32(liked) else liked, liked])
    found["usual"] = np.array([np.log(activity.mean()), np.average(np.log(counts), weights=counts)])

    cap, count = max(50, MAX_PAIRS // rated.nnz), LINKS // 2 if rated.nnz > LARGE else LINKS
    found |= _links(rated, activity, counts, cap, count) | {"neighbours": np.array([count])}
    found["factors"] = _factors(scaled(rated, activity**-0.5, counts**-0.5), seed)
    # Every crowded task keeps the same raters, so that their cosines stay exact. A worker with
    # one task has nothing more to offer a neighbour.
    priority = np.where(activity > 1, shuffle(np.arange(len(activity)), seed % 2**32), np.inf)
    shares = min(cap, MAX_RATERS) / counts
    kept = np.repeat(priority, np.diff(rated.indptr)) < shares[rated.indices]
    found["raters"] = scaled(without_zeros(rated, kept), activity**-0.5).T.tocsr()

    # The busiest workers count for less.
    damping = activity**-0.5 / np.average(activity**-0.5, weights=activity)
    found["ease"] = _ease(rated, damping, order[:HEAD], 2 * count)
    found["voters"] = scaled(rated, activity**-0.25)
    if np.ptp((likings := liking(means, found["scale"])).data):
        found["liked ease"] = _ease(likings, damping, order[:HEAD], 2 * count)
        found["liked voters"] = scaled(likings, activity**-0.25).data
    if log.time is not None:
        found |= _sequences(log, log.time, counts, count) | _fashions(log, log.time)
    return found


def liking(means: csr_array, scale: Doubles) -> csr_array:
    """With 4 of 5 stars as a like, this is 0.04 for one star and 1 for five."""
    zero, liked = map(float, scale)
    if liked <= zero:
        return with_values(means, np.ones_like(means.data))
    return with_values(means, np.clip(0.8 * (means.data - zero) / (liked - zero), 0, 1) ** 2)


def periods(edges: Doubles, times: Doubles) -> Codes:
    """A time that several periods share falls in the middle one."""
    return (np.searchsorted(edges, times) + np.searchsorted(edges, times, "right")) // 2


def links(left: csr_array, right: csr_array, count: int) -> csr_array:
    """The largest entries in each row of a square product, off its diagonal."""
    size = left.shape[0]
    return as_matrix(*strongest(left, right, min(count, size), identity(size)), size)


def identity(size: int) -> csr_array:
    return csr_array(eye_array(size, dtype=np.float32, format="csr"))


def blocks(size: int, step: int) -> Iterator[slice]:
    return (slice(start, start + step) for start in range(0, size, step))


def inverse_gram(matrix: csr_array, weights: Doubles, penalty: float, per_count: float) -> Singles:
    """The inverse of X'WX, after `penalty` and `per_count` times itself join its diagonal."""
    rows, columns = matrix.sorted_indices(), scaled(matrix, weights).tocsc()
    gram = _upper_product(
        rows.indptr, rows.indices, rows.data, columns.indptr, columns.indices, columns.data
    )
    gram[np.diag_indices_from(gram)] += penalty + per_count * gram.diagonal()
    upper = lapack.spotri(lapack.spotrf(gram, overwrite_a=True)[0], overwrite_c=True)[0]
    inverse: Singles = np.add(upper, upper.T, order="C")
    np.fill_diagonal(inverse, upper.diagonal())
    return inverse


def _links(rated: csr_array, activity: Integers, counts: Singles, cap: int, count: int) -> Tables:
    """Where a random walk from each task leads, and whose nearest by cosine each task is."""
    raters, shares = rated.T.tocsr(), np.minimum(1, cap / activity)
    sample = rated
    if shares.min() < 1:
        workers = np.repeat(np.arange(len(activity), dtype=np.int32), np.diff(rated.indptr))
        kept = shuffle(workers, rated.indices) < shares.astype(np.float32)[workers]
        sample = without_zeros(rated, kept)
    first_step = scaled(raters, counts**-0.8, activity**-0.7 / shares)
    walk = links(first_step, scaled(sample, None, counts**-0.35), count)
    norms = np.maximum(raters @ (activity**-0.3).astype(np.float32), 1e-9) ** -0.5
    first_step = scaled(raters, norms, activity**-0.3 / shares)
    cosine = links(first_step, scaled(sample, None, norms), count)
    return {"walk": with_values(walk, np.sqrt(walk.data)), "cosine": cosine.T.tocsr()}


def _factors(matrix: csr_array, seed: int) -> Singles:
    """Each task's direction among the leading singular vectors, by subspace iteration."""
    rank = min(FACTORS, *matrix.shape)
    vectors = np.random.default_rng(seed).standard_normal((matrix.shape[1], rank), np.float32)
    for _ in range(4):
        vectors = matrix.T @ (matrix @ vectors)
        sizes, axes = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
        vectors = vectors @ (axes / np.sqrt(np.maximum(sizes, 1e-6 * sizes[-1]))).astype(np.float32)
    directions: Singles = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
    return directions


def _ease(matrix: csr_array, damping: Doubles, head: Codes, count: int) -> csr_array:
    """The ridge regression of each task on the others (Steck 2019), cut to its largest weights."""
    head, size = np.sort(head), matrix.shape[1]
    weights = inverse_gram(matrix[:, head], damping, 100, 2)
    weights /= -weights.diagonal()
    np.fill_diagonal(weights, 0)
    count = min(count, len(head))
    largest = np.sort(np.argpartition(abs(weights), -count)[:, -count:])
    kept = as_matrix(head[largest], np.take_along_axis(weights, largest, 1), size)
    return csr_array(identity(size)[head].T.tocsr() @ kept)


def _sequences(log: Log, times: Doubles, counts: Singles, count: int) -> Tables:
    """Which tasks come soon after each task in a worker's history, and which soon before."""
    if len(times) > LARGE:
        log = log[times >= np.partition(times, -LARGE)[-LARGE]]
    size, gaps, found = log.shape[1], np.arange(1, STEPS_APART + 1), {}
    events = as_matrix(log.task[:, None], 1, size).T.tocsr()
    for name, way in ("follows", 1), ("precedes", -1):
        worker, task = log.worker[::way], log.task[::way]
        near = np.full((len(task), STEPS_APART), UNKNOWN, np.int32)
        for gap in gaps:
            near[:-gap, gap - 1] = np.where(worker[gap:] == worker[:-gap], task[gap:], UNKNOWN)
        steps = scaled(as_matrix(near[::way], 0.75 ** (gaps - 1), size), None, counts**-0.3)
        found[name] = links(scaled(events, counts**-0.6), steps, count)
    return found


def _fashions(log: Log, times: Doubles) -> Tables:
    """Each task's smoothed number of events in each period, and each period's leading tasks."""
    edges = np.quantile(times, np.arange(1, PERIODS) / PERIODS, method="lower")
    cells = periods(edges, times) * log.shape[1] + log.task
    events = np.bincount(cells, None, PERIODS * log.shape[1]).reshape(PERIODS, -1)
    smoothing = 0.5 ** abs(np.arange(PERIODS) - np.arange(PERIODS)[:, None])
    smoothing *= 3 * len(times) / PERIODS / (smoothing @ events.sum(axis=1))[:, None]
    fashion = smoothing.astype(np.float32) @ events.astype(np.float32)
    count = min(3 * LINKS, log.shape[1])
    best = np.sort(np.argpartition(fashion, -count)[:, -count:])
    leading = as_matrix(best, np.take_along_axis(fashion, best, 1), log.shape[1])
    return {"edges": edges, "fashion": fashion, "leading": leading}


def without_zeros(matrix: csr_array, values: Any) -> csr_array:
    result = with_values(matrix, values).copy()
    result.eliminate_zeros()
    return result


@compiled
def _upper_product(
    starts: Integers,
    tasks: Integers,
    values: Singles,
    firsts: Integers,
    raters: Integers,
    weights: Singles,
) -> Singles:
    """The upper triangle of a CSR matrix's transpose times a CSC matrix, as LAPACK takes it."""
    product = np.zeros((len(firsts) - 1, len(firsts) - 1), np.float32)
    for task, column in enumerate(product):
        for rating in range(firsts[task], firsts[task + 1]):
            rater, weight = raters[rating], weights[rating]
            for other in range(np.uint64(starts[rater]), np.uint64(starts[rater + 1])):
                if tasks[other] > task:
                    break
                column[np.uint32(tasks[other])] += values[other] * weight
    return product.T
