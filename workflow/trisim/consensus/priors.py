"""How far to draw each worker's own rates towards the crowd's. The data chooses (empirical Bayes).

A prior's strength is counted in answers: with a strength of 16, a worker's first 16 answers count
for as much as what is known of the crowd.
"""

from functools import cache

import numpy as np
from scipy.special import gammaln

from trisim.core.arrays import Doubles

WEAKEST, FIRST_STRENGTH, STRONGEST = 2.0, 16.0, 1024.0
_STRENGTHS = 2.0 ** np.arange(1, 11)
_SAMPLED_CELLS = 4000  # This many counts are enough to choose a strength.
_STRONGEST_ON_ACCURACY = 64.0  # Even in a uniform crowd, one poor worker must show in the end.


def shrunk_rate(right: Doubles, answered: Doubles, strength: float = 4.0) -> Doubles:
    """Each worker's share of right answers, drawn towards the crowd's."""
    rate: Doubles = (right + strength * _typical(right, answered)) / (answered + strength)
    return rate


def accuracy_strength(right: Doubles, answered: Doubles) -> float:
    """A strength for `shrunk_rate`. It is high unless the workers differ by more than luck."""
    typical = _typical(right, answered)
    counts = np.column_stack([right, answered - right]).clip(min=0)
    fits = strength_likelihoods(counts, np.array([typical, 1 - typical]))
    posterior = np.exp(fits - fits.max())
    strength = np.exp(posterior @ np.log(_STRENGTHS) / posterior.sum())
    return float(np.clip(strength / 2, WEAKEST, _STRONGEST_ON_ACCURACY))


def clear_strength(counts: Doubles, mean: Doubles) -> float | None:
    """The likeliest strength, or None unless the workers' `counts` clearly differ from `mean`."""
    fits = strength_likelihoods(counts, mean)
    return float(_STRENGTHS[fits.argmax()]) if fits.max() > fits[-1] + 5 else None


def strength_likelihoods(counts: Doubles, mean: Doubles) -> Doubles:
    """The Dirichlet-multinomial log-likelihood of workers x outcomes `counts`, at each strength."""
    counts = counts[:: 1 + 4 * counts.size // _SAMPLED_CELLS]
    seen, prior = counts.sum(axis=1), _STRENGTHS[:, None] * mean
    given = gammaln(counts + prior[:, None]).sum(axis=(1, 2)) - len(seen) * gammaln(prior).sum(1)
    total = gammaln(seen + _STRENGTHS[:, None]).sum(axis=1) - len(seen) * gammaln(_STRENGTHS)
    return np.asarray(given - total)


def likeliest_strength(counts: Doubles, simple: Doubles, strength: float) -> float:
    """The same for confusion matrices, each with its own mean in `simple`.

    They have too many cells to try every strength, so it is doubled or halved while that helps.
    """
    every = 1 + counts.size // _SAMPLED_CELLS
    counts, simple = counts[::every], simple[::every]
    seen = np.einsum("wgk->wk", counts)
    seen, simple, counts = seen[seen > 0], simple[counts > 0], counts[counts > 0]

    @cache
    def likelihood(s: float) -> float:
        given = (gammaln(counts + s * simple) - gammaln(s * simple)).sum()
        return float(given - (gammaln(seen + s) - gammaln(s)).sum())

    while strength > WEAKEST and likelihood(strength / 2) >= likelihood(strength):
        strength /= 2
    while strength < STRONGEST and likelihood(strength * 2) > likelihood(strength):
        strength *= 2
    return strength


def _typical(right: Doubles, answered: Doubles) -> float:
    return float((right.sum() + 2) / (answered.sum() + 3))
