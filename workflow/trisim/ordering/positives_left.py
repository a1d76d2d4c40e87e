"""How many positives are still unread: a negative binomial regression, fitted to real reviews.

Its evidence is when the positives came. A positive's place is the share of the negatives read so
far that came before it. The sum of the cubes of the places counts the recent positives almost in
full, and the early ones hardly at all. `docs/methods/ordering.md` gives the equations.
"""

from bisect import bisect_left
from typing import NamedTuple, Self

import numpy as np
from scipy.special import betainc

from trisim.core.arrays import Flags

EARLIEST = 0.1  # the regression was fitted from this share of the negatives on


class Evidence(NamedTuple):
    late: float  # the sum of the cubes of the positives' places
    positives: int
    read: float  # the share of the negatives that is read, if all that is unread is negative

    @classmethod
    def of(cls, draws: Flags, unlabelled: int) -> Self:
        """From the labels, in the order handed out."""
        negatives = np.count_nonzero(~draws) + 1
        places = np.cumsum(~draws)[draws] / negatives
        return cls(float(np.sum(places**3)), len(places), negatives / (negatives + unlabelled))


class Forecast(NamedTuple):
    """A negative binomial distribution, whose variance is mean + mean² / shape."""

    mean: float
    shape: float

    def chance_of_at_most(self, left: int) -> float:
        return float(betainc(self.shape, left + 1, self.shape / (self.shape + self.mean)))

    def quantile(self, chance: float, most: int) -> int:
        return bisect_left(range(most), chance, key=self.chance_of_at_most)


class Calibration(NamedTuple):
    """The regression's coefficients, as `benchmarks/ordering.py stop` fits them."""

    prior: float = 0.39  # is added to the late positives, since none lately does not mean none left
    scale: float = 7.4
    trend: float = 0.56  # the smaller the late positives' share of all, the faster they run out
    depth: float = 0.34  # at 1, the positives would keep coming at the same rate
    shape: float = 0.57
    certainty: float = 0.43  # how fast the shape grows with the late positives

    def forecast(self, evidence: Evidence) -> Forecast:
        late = evidence.late + self.prior
        falling = (late / np.maximum(evidence.positives, 1)) ** self.trend
        unread = (1 - evidence.read) / evidence.read**self.depth
        return Forecast(self.scale * late * falling * unread, self.shape * late**self.certainty)


CALIBRATION = Calibration()
