"""How much the workers err on the same tasks, beyond what their accuracies explain."""

import numpy as np

from trisim.consensus.dawid_skene import DawidSkene
from trisim.consensus.one_coin import OneCoin
from trisim.consensus.votes import vote_shares
from trisim.core.arrays import UNKNOWN, Doubles
from trisim.data.triplets import Triplets

_USUAL, _SPREAD = 0.02, 0.02  # The prior on the correlation, for crowds that cannot show it.
_BEYOND_LUCK = 2.5  # standard errors
_ENOUGH_PAIRS = 40_000  # of a row and a candidate answer; further tasks are only sampled
_SATURATED = 3  # The model can fit the answers of this many workers, whatever their dependence.


def error_correlation(model: DawidSkene | OneCoin, crowd: Triplets, weight: Doubles) -> float:
    """The correlation between two workers' being right on one task, averaged over its truths.

    If the model holds, its expectation is 0. The model absorbs some dependence, so the true
    correlation is higher than this.
    """
    work = int(crowd.voters @ np.minimum(crowd.voters, min(crowd.n_answers, 3)))
    if (step := work // _ENOUGH_PAIRS) > 1:
        sampled = np.arange(crowd.n_tasks) % step == 0
        crowd, weight = crowd.subset(tasks=sampled), weight[sampled[crowd.task]]
    if not len(rows := np.flatnonzero(weight == 1)):  # those who share a vote are known to agree
        return _USUAL
    votes, whole = (
        vote_shares(crowd, weight),
        np.ones(crowd.n_tasks),
    )
    belief, gold = model.chances(crowd, weight, votes, whole, whole), crowd.gold[votes.task]
    belief = np.where(gold == UNKNOWN, belief, gold == votes.answer)

    # Pair each likely candidate with each row of its task.
    likely = np.flatnonzero(belief > 0.01)
    task, belief = votes.task[likely], belief[likely]
    voters = np.bincount(crowd.task[rows], minlength=crowd.n_tasks)
    candidate = np.repeat(np.arange(len(likely)), voters[task])
    shift = np.cumsum(voters)[task] - np.cumsum(voters[task])
    row, truth = rows[np.arange(len(candidate)) + shift[candidate]], votes.answer[likely][candidate]
    expected = model.hit_rate(crowd.worker[row], truth)

    def over_pairs(values: Doubles) -> Doubles:
        """For each task, the expected sum of the products of two different workers' values."""
        sums, squares = (np.bincount(candidate, x, len(likely)) for x in (values, values**2))
        return np.bincount(task, belief * (sums**2 - squares)).astype(float)

    products = over_pairs((crowd.answer[row] == truth) - expected)
    most = over_pairs(np.sqrt(expected * np.maximum(1 - expected, 0))).sum()
    if most <= 0 or not (variance := products @ products / most**2):
        return _USUAL
    testable = voters @ np.maximum(voters - _SATURATED, 0) / (voters @ (voters - 1))
    excess = products.sum() / most - _USUAL
    # If only a few tasks have many answers, they are often the disputed ones. Those hide the
    # mistakes that workers share, so they cannot show that there are none.
    if excess < 0 and np.mean(crowd.voters > _SATURATED) < 0.5:
        return _USUAL
    # The prior widens to admit a correlation that is far beyond luck, as of one model run twice.
    spread = max(_SPREAD**2, excess**2 - _BEYOND_LUCK**2 * variance)
    return float(_USUAL + excess * testable / (testable + variance / spread))
