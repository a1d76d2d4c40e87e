"""What a log says about its tasks: which go together, and when. See docs/methods/ratings.md."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from trisim.core.arrays import Codes, Doubles, Singles
from trisim.ratings.kernel.factors import leading_axes
from trisim.ratings.lists.log import Integers, Log, shuffle
from trisim.ratings.lists.products import (
    as_matrix,
    identity,
    inverse_gram,
    links,
    scaled,
    with_values,
    without_zeros,
)
from trisim.ratings.methods import RECOMMENDERS

Tables = dict[str, Any]  # arrays and sparse matrices by name, as a model's file holds them

LINKS = 100  # each task keeps this many links, and each worker this many neighbours
LARGE = 3_000_000  # a log with more rows keeps half the links, and learns order from its latest
HEAD = 2048  # EASE needs a dense inverse, so it covers only the most liked tasks
FACTORS = 64
STEPS_APART = 8  # the furthest that one task counts as following another
PERIODS = 64  # time is cut into this many periods, with equal numbers of events
MAX_RATERS = 1000  # the search for a worker's neighbours reads this many raters of each task
MAX_PAIRS = 5 * 10**8  # beyond about this many multiplications, a product samples its longest rows


def tables(log: Log, liked: float, method: str, seed: int) -> Tables:
    """Compute from the log every table that `Signals` reads."""
    rated, _, means = log.matrices()
    activity = np.maximum(np.diff(rated.indptr), 1)
    counts = np.maximum(rated.sum(axis=0), 1)
    likes = with_values(means, means.data >= np.float32(liked)).sum(axis=0)
    order = np.lexsort([-counts, -likes])
    found: Tables = {"counts": counts, "likes": likes, "order": order}
    lowest = means.data.min()  # if even this is liked, as with quantities, all count the same
    found["scale"] = np.array([min(0, lowest) if lowest < np.float32(liked) else liked, liked])
    found["mean activity"] = np.array(activity.mean())

    cap, count = max(50, MAX_PAIRS // rated.nnz), LINKS // 2 if rated.nnz > LARGE else LINKS
    found |= _links(rated, activity, counts, cap, count) | {"n neighbours": np.array(count)}
    # At full rank, the factors would rebuild each worker's row exactly and say nothing new.
    rank = min(FACTORS, (min(rated.shape) + 1) // 2)
    axes = leading_axes(scaled(rated, activity**-0.5, counts**-0.5), rank, seed)
    found["factors"] = np.ascontiguousarray(axes)  # as after loading, so that sums round alike
    found["factor lengths"] = np.linalg.norm(found["factors"], axis=1) + 1e-9
    # The search for neighbours samples the raters of popular tasks. All tasks prefer the same
    # workers, so that overlaps survive. Workers with one task have nothing to suggest, and go.
    priority = np.where(activity > 1, shuffle(np.arange(len(activity)), seed % 2**32), np.inf)
    shares = min(cap, MAX_RATERS) / counts
    kept = np.repeat(priority, np.diff(rated.indptr)) < shares[rated.indices]
    found["raters"] = scaled(without_zeros(rated, kept), activity**-0.5).T.tocsr()

    traits = {
        "popularity": np.log(counts),
        "density": 2 * np.log(found["cosine"].sum(axis=0) + 0.05),
        "closest": 2 * np.log(found["cosine"].power(4).sum(axis=0) ** 0.25 + 0.01),
        "audience": 2 * np.log((activity**-0.5 @ rated + 0.1) / counts),
    }
    found |= {name: it - np.average(it, weights=counts) for name, it in traits.items()}

    # The broad EASE is strongly penalised, and the busiest workers count for less in it.
    damping = activity**-0.5 / np.average(activity**-0.5, weights=activity)
    likings, head = liking(means, found["scale"]), np.sort(order[:HEAD])
    found["ease"] = _ease(inverse_gram(likings[:, head], damping, 100, 2), head, len(counts), count)
    found["voters"] = scaled(rated, activity**-0.25)
    if np.ptp(likings.data):
        sharp = inverse_gram(rated[:, head], np.ones(len(activity)), 30, 0)
        found["sharp ease"] = _ease(sharp, head, len(counts), count)
        found["liked voters"] = scaled(likings, activity**-0.25).data
        usual_share = max(likes.sum(), 1) / counts.sum()
        found["share liked"] = 2 * np.log((likes / usual_share + 3) / (counts + 3))
        if kernels := RECOMMENDERS[method].load():
            from trisim.ratings.kernel.model import KernelModel

            model = KernelModel(means.astype(np.float64), kernels, seed, tune=False)
            found |= {"worker vectors": model.workers, "task vectors": model.tasks}
            found |= {"variances": model.variances, "mean and unit": np.r_[model.mean, model.unit]}
    if log.time is not None:
        found |= _sequences(log, log.time, counts, count) | _fashions(log, log.time)
    return found


def liking(means: csr_array, scale: Doubles) -> csr_array:
    """Map ratings to strengths of liking from 0 to 1, on a quadratic curve.

    For example, if a like takes 4 stars, then 1 star maps to 0.04 and 5 stars to 1.
    """
    zero, liked = map(float, scale)
    if liked <= zero:
        return with_values(means, np.ones_like(means.data))
    return with_values(means, np.clip(0.8 * (means.data - zero) / (liked - zero), 0, 1) ** 2)


def periods(edges: Doubles, times: Doubles) -> Codes:
    """Return the index of the period that each time falls in, given the periods' `edges`.

    If a time equals several edges, it gets the middle one of the periods that meet there.
    """
    return (np.searchsorted(edges, times) + np.searchsorted(edges, times, "right")) // 2


def _links(rated: csr_array, activity: Integers, counts: Singles, cap: int, count: int) -> Tables:
    """Return two task-by-task matrices, each with the `count` strongest links of every task.

    In "walk", row t scores the tasks that a random walk from t reaches through shared workers. In
    "cosine", column t holds the cosines between t's set of workers and other tasks' sets.
    """
    raters, shares = rated.T.tocsr(), np.minimum(1, cap / activity)
    workers = np.repeat(np.arange(len(activity), dtype=np.int32), np.diff(rated.indptr))
    sample = without_zeros(rated, shuffle(workers, rated.indices) < shares.astype("f")[workers])
    first_step = scaled(raters, counts**-0.8, activity**-0.7 / shares)
    walk = links(first_step, scaled(sample, None, counts**-0.35), count)
    norms = np.maximum(raters @ (activity**-0.3).astype(np.float32), 1e-9) ** -0.5
    first_step = scaled(raters, norms, activity**-0.3 / shares)
    cosine = links(first_step, scaled(sample, None, norms), count)
    return {"walk": with_values(walk, np.sqrt(walk.data)), "cosine": cosine.T.tocsr()}


def _ease(inverse: Singles, head: Codes, size: int, count: int) -> csr_array:
    """Return the largest weights of EASE, a ridge regression of each task on the others.

    The method is from Steck (2019). `inverse` is the inverted Gram matrix of the tasks in `head`.
    """
    weights = inverse / -inverse.diagonal()
    np.fill_diagonal(weights, 0)
    return csr_array(identity(size)[head].T.tocsr() @ _largest(weights, 2 * count, head, size))


def _sequences(log: Log, times: Doubles, counts: Singles, count: int) -> Tables:
    """Which tasks come soon after each task in a worker's history, and which soon before."""
    if len(times) > LARGE:
        log = log[times >= np.partition(times, -LARGE)[-LARGE]]
    after = sum((0.75**gap * log.steps(gap + 1) for gap in range(1, STEPS_APART)), log.steps(1))
    shares = scaled(identity(len(counts)), counts**-0.6)
    return {
        name: links(shares, scaled(steps, None, counts**-0.3), count)
        for name, steps in (("follows", after), ("precedes", after.T.tocsr()))
    }


def _fashions(log: Log, times: Doubles) -> Tables:
    """Cut time into periods, and measure how popular each task is in each period.

    Return the periods' edges, the smoothed counts of events, and each period's most popular tasks.
    """
    edges = np.quantile(times, np.arange(1, PERIODS) / PERIODS, method="lower")
    cells = periods(edges, times) * log.shape[1] + log.task
    events = np.bincount(cells, None, PERIODS * log.shape[1]).reshape(PERIODS, -1)
    smoothing = 0.5 ** abs(np.arange(PERIODS) - np.arange(PERIODS)[:, None])
    smoothing *= 3 * len(times) / PERIODS / (smoothing @ events.sum(axis=1))[:, None]
    fashion = smoothing.astype(np.float32) @ events.astype(np.float32)
    leading = _largest(fashion, 3 * LINKS, np.arange(log.shape[1]), log.shape[1])
    return {"edges": edges, "fashion": fashion, "leading": leading}


def _largest(dense: Singles, count: int, columns: Codes, width: int) -> csr_array:
    """Keep the `count` entries of largest magnitude in each row, as a sparse matrix.

    Column j of `dense` becomes column `columns[j]` of the result.
    """
    count = min(count, len(columns))
    largest = np.sort(np.argpartition(abs(dense), -count)[:, -count:])
    return as_matrix(columns[largest], np.take_along_axis(dense, largest, 1), width)
