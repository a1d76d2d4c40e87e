"""The default vote: Dawid-Skene, with less confidence where the workers' errors are correlated.

If errors are correlated, each further voter adds less evidence. So the likelihood is tempered, or
raised to a power below 1. If the correlation is strong, the model cannot tell a shared bias from
the truth, so the result moves towards the majority. docs/methods/votes.md has the formulas.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from trisim.consensus.dawid_skene import SETTLED, AnchoredDawidSkene, DawidSkene, cells
from trisim.consensus.gold import learn_from_gold
from trisim.consensus.one_coin import OneCoin
from trisim.consensus.votes import Tally, majority, rows_of, vote_shares
from trisim.consensus.workers import by_worker
from trisim.core.arrays import UNKNOWN, Codes, Doubles
from trisim.data.triplets import Triplets

# `benchmarks/vote.py constants` cross-validates these four, leaving out one crowd at a time.
OVERLAP = 10.0  # how fast the evidence levels off, for each unit of correlation between errors
UNSEEN = 0.045  # the correlation that confusion matrices can hide, if every worker's is different
BLEND = 0.15  # The result is mixed with a skill-weighted vote, whose share is this times `doubt`.
RETREAT = 0.4  # That vote's share grows by this much when the correlation is twice `_CLEAR`.

_CLEAR = 0.045  # From this correlation on, the vote moves towards the majority.
_COMPETENT = 0.35  # As the vote nears the majority, workers above this skill get equal weights.
_HIDDEN = 0.6  # A few voters cannot reveal correlated errors, so this much tempering is assumed.
_LEAST_SKILL = 0.01
_LARGEST_STAFF = 200  # A larger crowd seldom works in teams, so none are looked for.
_USUAL, _SPREAD = 0.02, 0.02  # the mean and standard deviation of the correlation's prior


def tempered(
    crowd: Triplets, weight: Doubles | None = None, taught: Doubles | None = None
) -> Tally:
    """Return the probability that each answer given to a task is right, by tempered Dawid-Skene.

    `weight` is each row's weight in the vote, and `taught` is its weight when the workers' accuracy
    is learnt. Both are lower for workers who seem to copy (see `copying.Copies`).
    """
    if crowd.n_answers == 1:
        return majority(crowd)
    weight = crowd.share if weight is None else weight
    taught = weight if taught is None else taught
    fitted = Workers.fit(crowd, taught)
    if (voters := _split_by_team(crowd, fitted.model.skill)) is not crowd:
        fitted = Workers.fit(voters, taught)
    tally = fitted.vote(voters, weight, crowd.task[taught < weight])
    return learn_from_gold(crowd, weight, tally).settled(crowd.gold)


@dataclass(frozen=True)
class Workers:
    """A fitted model of each worker's errors, and the correlation between the workers' errors."""

    model: DawidSkene | OneCoin
    correlation: float
    unmarked: float  # the share of the tasks that have no gold

    @classmethod
    def fit(cls, crowd: Triplets, weight: Doubles) -> Self:
        model, unmarked = fit_model(crowd, weight), float(np.mean(crowd.gold == UNKNOWN))
        return cls(model, _error_correlation(model, crowd, weight), unmarked)

    def vote(
        self, crowd: Triplets, weight: Doubles | None = None, unclear: Codes | None = None
    ) -> Tally:
        """Vote on the tasks of `crowd`, using the fitted model of its workers. Gold is not read.

        The tasks listed in `unclear` are decided by plain majority.
        """
        weight, model = crowd.share if weight is None else weight, self.model
        # `doubt` is 0 if workers err independently, and about 1 in the most correlated real crowds.
        doubt = OVERLAP * max(min(self.correlation, _CLEAR) + 0.01 + UNSEEN * model.peculiarity, 0)
        # `retreat` moves the result towards the majority. Gold exposes shared bias, so lessens it.
        retreat = np.full(crowd.n_tasks, self.unmarked * max(self.correlation / _CLEAR - 1, 0))
        most = 1 + retreat.clip(max=1) * (_COMPETENT - 1)  # No worker's skill counts above this.
        if unclear is not None:
            retreat[unclear], most[unclear] = 1 / RETREAT, _LEAST_SKILL

        # The power is one over a survey's design effect, 1 + doubt x (voters - 1). Each voter
        # counts by their squared skill, so a guesser neither adds evidence nor takes any away.
        skill = model.skill.clip(min=_LEAST_SKILL)
        voters = np.bincount(crowd.task, weight * (skill**2)[crowd.worker], crowd.n_tasks)
        fourths = np.bincount(crowd.task, weight * (skill**4)[crowd.worker], crowd.n_tasks)
        others = (voters - fourths / voters.clip(min=1e-12)).clip(min=0)
        power = 1 / (1 + _HIDDEN * model.peculiarity * (1 - retreat).clip(0) + doubt * others)
        # The prior is tempered too, or a rare label could never win.
        prior_power = power + min(doubt / 2, 1) * (1 - power)

        cast = weight * np.minimum((skill**3)[crowd.worker], (most * most * most)[crowd.task])
        votes = Tally.count(crowd.task, crowd.answer, cast, crowd.n_tasks)
        chances = model.posterior(crowd, weight, votes, np.stack([power, prior_power]))
        shares, blend = votes.support, (BLEND * doubt + RETREAT * retreat).clip(max=1)
        if retreat.any():  # A vote of two to one is right more often than two times in three.
            shares = shares ** (1 + 0.3 * retreat.clip(max=1))[votes.task]
            shares /= np.bincount(votes.task, shares)[votes.task]
        support = chances + blend[votes.task] * (shares - chances)
        return replace(votes, support=support, probabilities=True, doubt=doubt)


def _split_by_team(crowd: Triplets, skill: Doubles) -> Triplets:
    """Count a worker as two if they sometimes join a weak team and sometimes a strong one.

    The weak team may only have had harder tasks. A worker who also did the easy ones would then
    seem much the better, and overrule them. If nobody is split, return `crowd` itself.
    """
    if crowd.n_workers > _LARGEST_STAFF:
        return crowd
    worker, task, others = crowd.worker, crowd.task, crowd.voters[crowd.task] - 1
    own, counted = skill[worker], others > 1
    total, squares = (np.bincount(task, x)[task] - x for x in (own, own**2))
    team, tasks = total / others.clip(min=1), by_worker(crowd, counted).clip(min=1)
    gap = counted * (team - (by_worker(crowd, counted * team) / tasks)[worker])
    # Co-workers who are drawn at random vary in skill as much within a task as between tasks.
    between = by_worker(crowd, others * gap**2)
    within = by_worker(crowd, counted * (squares - total * team) / (others - 1).clip(min=1))
    is_split = (between > 4 * within + 0.005 * tasks) & (tasks >= 100)
    if not is_split.any():
        return crowd
    second = crowd.n_workers + np.cumsum(is_split) - 1
    worker = np.where(is_split[worker] & (gap < 0), second[worker], worker)
    return replace(crowd, worker=worker, workers=pd.RangeIndex(second[-1] + 1))


def fit_model(crowd: Triplets, weight: Doubles, settled: float = SETTLED) -> DawidSkene | OneCoin:
    """Fit Dawid-Skene, or the one-coin model if confusion matrices would be large or sparse."""
    if crowd.n_answers > 32 or cells(crowd) > 32 * len(crowd):
        return OneCoin(crowd, weight, settled)
    return AnchoredDawidSkene(crowd, weight, settled)


def untempered(model: DawidSkene | OneCoin, crowd: Triplets, weight: Doubles) -> Tally:
    """Return the model's probability of each answer given to a task, without any tempering.

    On a gold task, the gold answer gets probability 1 and the others get 0.
    """
    votes = vote_shares(crowd)
    gold = crowd.gold[votes.task]
    belief = model.posterior(crowd, weight, votes, np.ones((2, crowd.n_tasks)))
    return replace(votes, support=np.where(gold == UNKNOWN, belief, gold == votes.answer))


def _error_correlation(model: DawidSkene | OneCoin, crowd: Triplets, weight: Doubles) -> float:
    """Estimate the correlation between two workers' being right on the same task.

    It is 0 on average if workers err independently. The fitted model absorbs some dependence, so
    the true correlation is higher than this estimate.
    """
    work = int(crowd.voters @ np.minimum(crowd.voters, min(crowd.n_answers, 3)))
    if (step := work // 40_000) > 1:  # A sample of a large crowd's tasks is enough.
        sampled = np.arange(crowd.n_tasks) % step == 0
        crowd, weight = crowd.subset(tasks=sampled), weight[sampled[crowd.task]]
    truths = untempered(model, crowd, weight)
    likely = truths.support > 0.01
    task, truth, belief = truths.task[likely], truths.answer[likely], truths.support[likely]
    # Pair each likely truth with each row of its task. Rows that share a vote are known to agree.
    crowd = crowd if weight.min() == 1 else crowd.subset(weight == 1)
    candidate, row = rows_of(crowd, task)
    truth = truth[candidate]
    expected = model.likelihood(crowd.worker[row], truth, truth)

    def over_pairs(values: Doubles) -> Doubles:
        """For each task, sum the products of `values` over all pairs of different workers.

        The sum is averaged over the task's possible true labels, weighted by their probability.
        """
        sums, squares = (np.bincount(candidate, x, len(task)) for x in (values, values**2))
        return np.bincount(task, belief * (sums**2 - squares)).astype(float)

    products = over_pairs((crowd.answer[row] == truth) - expected)
    most = over_pairs(np.sqrt(expected * np.maximum(1 - expected, 0))).sum()
    if most <= 0 or not (variance := products @ products / most**2):
        return _USUAL
    # The model fits any three workers, however dependent, so only tasks with four can test it.
    voters, excess = crowd.voters, products.sum() / most - _USUAL
    testable = voters @ np.maximum(voters - 3, 0) / (voters @ (voters - 1))
    # If only a few tasks have many answers, they are often the disputed ones. Those hide the
    # mistakes that workers share, so they cannot show that there are none.
    if excess < 0 and np.mean(voters > 3) < 0.5:
        return _USUAL
    # The prior widens to admit a correlation that is more than 2.5 standard errors from it.
    spread = max(_SPREAD**2, excess**2 - 2.5**2 * variance)
    return float(_USUAL + excess * testable / (testable + variance / spread))
