"""Computes the formulas that merge two similarities into one (Yamakawa and Tajima, section 3.4)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from trisim.core.arrays import Doubles
from trisim.similarity.combiners import Combiner


def sigmoid(x: Doubles) -> Doubles:
    # NumPy's exp is vectorised, which makes this several times faster than SciPy's expit.
    exp: Doubles = np.exp(np.minimum(-x, 700))
    return 1 / (1 + exp)


def _log_odds(steepness: float) -> float:
    """Return the x for which sigmoid(x) = 1 - 10 ** -steepness."""
    return math.log(10**steepness - 1)


def centre_slope(mean: float, steepness: float) -> float:
    """Return the slope of the sigmoid that `centre` applies to similarities with this `mean`.

    The slope is 0 if the mean is 1, as it is in a 1 x 1 similarity matrix.
    """
    return _log_odds(steepness) / min(mean, 1 - mean) if mean < 1 else 0.0


def centre(values: Doubles, mean: float, steepness: float) -> Doubles:
    """Map similarities to (-0.5, 0.5), with their mean at 0."""
    return sigmoid(centre_slope(mean, steepness) * (values - mean)) - 0.5


def squash_line(mean: float, steepness: float) -> tuple[float, float]:
    """Return the slope and offset of the sigmoid that maps a product f to a similarity.

    The sigmoid is sigmoid(slope * f - offset), and it equals `mean` when f is 0.
    """
    offset = math.log((1 - mean) / mean) if mean < 1 else 0.0
    return 2 * (_log_odds(steepness) + abs(offset)), offset


def combine(
    combiner: Combiner,
    y: ArrayLike,
    z: ArrayLike,
    *,
    mean_y: float,
    mean_z: float,
    mean: float,
    p: float = 0.5,
) -> Doubles:
    """Merge the similarities `y` and `z` into one by the formula `combiner`.

    `mean_y` and `mean_z` are the means of the matrices that `y` and `z` come from. `mean` is the
    mean of the matrix being computed.
    """
    u, v = np.asarray(y, np.float64), np.asarray(z, np.float64)
    if not combiner.squashes:
        of_both, of_y, of_z = combiner.coefficients(p)
        return of_both * u * v + of_y * u + of_z * v
    u = centre(u, mean_y, combiner.steepness) if combiner.centres_y else u
    v = centre(v, mean_z, combiner.steepness) if combiner.centres_z else v
    slope, offset = squash_line(mean, combiner.steepness)
    return sigmoid(slope * combiner.gain * u * v - offset)
