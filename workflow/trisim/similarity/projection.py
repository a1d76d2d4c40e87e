"""Places objects on a plane, so that pairs with a high score lie close together."""

import numpy as np

from trisim.core.arrays import Doubles, Singles
from trisim.core.jit import compiled_fastmath
from trisim.core.resources import one_blas_thread

MOST_FOR_SCALING = 50
PERPLEXITY = 15
EXAGGERATION = 12
STEPS = 250  # t-SNE takes this many steps with early exaggeration, and as many again without.


def project(scores: Doubles) -> Doubles:
    """Return a point (x, y) in the unit square for each row of a square matrix of scores.

    Classical scaling suits a few objects. With many it loses track of neighbours, so it then only
    gives t-SNE its starting points.
    """
    size = len(scores)
    if size < 3:
        return np.column_stack([(np.arange(size) + 1) / (size + 1), np.full(size, 0.5)])
    others = ~np.eye(size, dtype=bool)
    best, spread = scores[others].max(), np.ptp(scores[others]) or 1.0
    squares = others * (0.05 + (best - (scores + scores.T) / 2) / spread)
    with one_blas_thread():
        centred = squares - squares.mean(axis=0)
        values, vectors = np.linalg.eigh(centred - centred.mean(axis=1, keepdims=True))
        points = vectors[:, :2] * np.sqrt(np.abs(values[:2]))
        if size > MOST_FOR_SCALING:
            points = _tsne(_affinities(squares), points / points[:, 0].std() * 1e-4)
    # Limit the stretch, so that rounding error in the second direction does not fill the height.
    extent = np.maximum(np.ptp(points, axis=0), np.ptp(points[:, 0]) / 2)
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    return np.asarray(0.5 + (points - middle) / extent, np.float64)


def _affinities(squares: Doubles) -> Singles:
    """Compute t-SNE's joint probabilities from each object's smallest squared distances."""
    size = len(squares)
    nearest = np.argsort(squares, axis=1, kind="stable")[:, 1 : 3 * PERPLEXITY + 2]
    gaps = np.take_along_axis(squares, nearest, 1)
    gaps -= gaps[:, :1]
    log_precision = np.zeros((size, 1))
    for step in 8 * 0.5 ** np.arange(20):  # bisect for the perplexity
        exponents = np.exp(log_precision) * gaps
        weights = np.exp(-exponents)
        total = weights.sum(axis=1, keepdims=True)
        entropy = np.log(total) + (weights * exponents).sum(axis=1, keepdims=True) / total
        log_precision += np.where(entropy > np.log(PERPLEXITY), step, -step)
    joint = np.zeros((size, size), np.float32)
    np.put_along_axis(joint, nearest, weights / total / (2 * size), 1)
    return joint + joint.T


def _tsne(affinities: Singles, start: Doubles) -> Doubles:
    """t-SNE (van der Maaten and Hinton 2008), with scikit-learn's schedule.

    For the few hundred points of a map, exact forces in vector registers are several times as fast
    as scikit-learn's approximate ones, and need no import.
    """
    points, forces = np.zeros(start.T.shape, np.float32), np.empty((5, len(start)), np.float32)
    for exaggeration, momentum in (EXAGGERATION, 0.5), (1, 0.8):
        points += start.T  # Adding the start again separates points that have merged.
        move, gains = np.zeros_like(points), np.ones_like(points)
        for _ in range(STEPS):
            _forces(affinities, points[0], points[1], forces)
            total = forces[4].sum() - len(start)  # The sum must leave out each point with itself.
            gradient = 4 * (exaggeration * forces[:2] - forces[2:4] / total)
            gains = np.where(move * gradient < 0, gains + 0.2, gains * 0.8).clip(min=0.01)
            move = momentum * move - 50 * gains * gradient
            points += move
    return points.T.astype(np.float64)


@compiled_fastmath
def _forces(affinities: Singles, x: Singles, y: Singles, forces: Singles) -> None:
    """Fill `forces` with each point's attraction (x, y), repulsion (x, y) and kernel sum."""
    for i in range(len(x)):
        pull_x = pull_y = push_x = push_y = kernels = np.float32(0)
        for j in range(len(x)):
            dx, dy = x[i] - x[j], y[i] - y[j]
            kernel = np.float32(1) / (np.float32(1) + dx * dx + dy * dy)
            pull_x += affinities[i, j] * kernel * dx
            pull_y += affinities[i, j] * kernel * dy
            push_x += kernel * kernel * dx
            push_y += kernel * kernel * dy
            kernels += kernel
        forces[0, i], forces[1, i], forces[2, i], forces[3, i] = pull_x, pull_y, push_x, push_y
        forces[4, i] = kernels
