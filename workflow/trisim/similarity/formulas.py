"""The combiners' formulas (Yamakawa and Tajima, section 3.4)."""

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
    """Return the input at which the sigmoid comes within 10 ** -steepness of 1."""
    return math.log(10**steepness - 1)


def centre_slope(mean: float, steepness: float) -> float:
    """Return the slope of `centre`'s sigmoid. It is 0 for a role with one object (mean 1)."""
    return _log_odds(steepness) / min(mean, 1 - mean) if mean < 1 else 0.0


def centre(values: Doubles, mean: float, steepness: float) -> Doubles:
    """Map similarities to (-0.5, 0.5), with their mean at 0."""
    return sigmoid(centre_slope(mean, steepness) * (values - mean)) - 0.5


def squash_line(mean: float, steepness: float) -> tuple[float, float]:
    """Return the slope and offset for which sigmoid(slope * f - offset) is `mean` at f = 0."""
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
    """Combine y and z, given the mean of each of the three matrices."""
    u, v = np.asarray(y, np.float64), np.asarray(z, np.float64)
    if not combiner.squashes:
        of_both, of_y, of_z = combiner.coefficients(p)
        return of_both * u * v + of_y * u + of_z * v
    u = centre(u, mean_y, combiner.steepness) if combiner.centres_y else u
    v = centre(v, mean_z, combiner.steepness) if combiner.centres_z else v
    slope, offset = squash_line(mean, combiner.steepness)
    return sigmoid(slope * combiner.gain * u * v - offset)
