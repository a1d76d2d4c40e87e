"""Places on a plane for objects, near one another when their score is high."""

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

Doubles = NDArray[np.float64]

MOST_FOR_SCALING = 50


def lay_out(scores: Doubles) -> Doubles:
    """An (x, y) between 0 and 1 for each row of a square matrix of scores.

    Classical scaling suits a few objects. Of many it makes a cloud in which neighbours are lost,
    so there it is only the start of t-SNE.
    """
    size = len(scores)
    if size < 3:
        return np.column_stack([(np.arange(size) + 1) / (size + 1), np.full(size, 0.5)])
    others = ~np.eye(size, dtype=bool)
    best, spread = scores[others].max(), np.ptp(scores[others]) or 1.0
    squares = others * (0.05 + (best - (scores + scores.T) / 2) / spread)
    with threadpool_limits(1):  # the same picture on any number of cores
        centred = squares - squares.mean(axis=0)
        values, vectors = np.linalg.eigh(centred - centred.mean(axis=1, keepdims=True))
        places = vectors[:, :2] * np.sqrt(np.abs(values[:2]))
        if size > MOST_FOR_SCALING:
            from sklearn.manifold import TSNE  # takes 0.4 s, which a small file need not pay

            start = places / places[:, 0].std() * 1e-4
            places = TSNE(
                metric="precomputed", init=start, perplexity=15, max_iter=500, random_state=0
            ).fit_transform(np.sqrt(squares))
    # Where the second direction is only rounding, it is not blown up to the full height.
    extent = np.maximum(np.ptp(places, axis=0), np.ptp(places[:, 0]) / 2)
    middle = (places.min(axis=0) + places.max(axis=0)) / 2
    return np.asarray(0.5 + (places - middle) / extent, np.float64)
