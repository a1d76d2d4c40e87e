"""Dawid-Skene, kept from the three ways in which it loses to a plain majority.

- It can drift until a bias that some workers share has become the truth. So each step also learns
  from the majority's labels.
- It takes luck for skill when workers have few answers. So the data chooses how far the workers'
  accuracies may differ.
- It takes a worker whose batch was full of one label to be biased towards that label. So where
  workers clearly saw different mixes of labels, a task's prior follows its workers' mixes.
"""

import numpy as np
from scipy.special import chdtrc

from trisim.consensus.dawid_skene import SETTLED, DawidSkene, revises_priors
from trisim.consensus.priors import accuracy_strength, clear_strength, shrunk_rate
from trisim.consensus.votes import checkable
from trisim.core.arrays import Doubles, Flags, totals
from trisim.data.triplets import Triplets

_BY_LUCK = 0.001
_OWN_MIX = 0.5  # A worker's answers sway their own mix of labels, so it is only half believed.


class AnchoredDawidSkene(DawidSkene):
    """`anchor` is the majority's part in the labels that the workers are judged against."""

    def __init__(
        self, crowd: Triplets, weight: Doubles, anchor: float, settled: float = SETTLED
    ) -> None:
        self._anchor, self._crowd = anchor, crowd
        super().__init__(crowd, weight, settled)

    def _first_belief(self, crowd: Triplets, weight: Doubles) -> Doubles:
        # The eighth power gives nearly everything to the winner. Plain shares would turn scattered
        # mistakes into belief in a rare label, many times more than there is of it.
        belief = super()._first_belief(crowd, weight)
        for _ in range(3):
            np.square(belief, out=belief)
        belief /= np.maximum(belief @ np.ones(crowd.n_answers), 1e-300)[:, None]
        return belief

    def _evidence(self, crowd: Triplets) -> Flags:
        # A lone answer always agrees with itself, so it is usually left out. But if reviewers saw
        # only the positives, say, the checked tasks alone give a false picture of everyone.
        return crowd.voters > 0 if _chosen_by_answer(crowd) else checkable(crowd)

    def _m_step(self, counts: Doubles, labels: Doubles, step: int) -> None:
        if step == 0:
            self._voted = self._anchor * counts, self._anchor * labels
        counts = (1 - self._anchor) * counts + self._voted[0]
        labels = (1 - self._anchor) * labels + self._voted[1]
        super()._m_step(counts, labels, step)
        self._follow_batches(np.einsum("wgk->wk", counts), step)

    def _follow_batches(self, seen: Doubles, step: int) -> None:
        """Add to each answer's likelihood its worker's part in the prior of the task."""
        usual = (seen.sum(axis=0) + 1) / (seen.sum() + seen.shape[1])
        if step == 0:
            self._mix_strength = clear_strength(seen, usual)
        if (strength := self._mix_strength) is None:
            return
        if step == 0:
            crowd = self._crowd
            answers = np.bincount(crowd.worker, minlength=crowd.n_workers)
            company = np.bincount(crowd.worker, crowd.voters[crowd.task], crowd.n_workers)
            self._part = _OWN_MIX * answers / np.maximum(company, 1)
        mix = (seen + strength * usual) / (seen.sum(axis=1) + strength)[:, None]
        self._log_likelihood += (self._part[:, None] * np.log(mix / usual))[:, None]

    def _accuracy(self, right: Doubles, answered: Doubles, step: int) -> Doubles:
        if revises_priors(step):
            self._accuracy_strength = accuracy_strength(right, answered)
        return shrunk_rate(right, answered, self._accuracy_strength)

    def _uncommon(self) -> float:
        # If nearly all tasks have one label, a small change can still move most of the others.
        prior = np.exp(self._log_prior)
        return min(1.0, 10 * float(1 - prior.max() / prior.sum()))


def _chosen_by_answer(crowd: Triplets) -> bool:
    """Whether workers' lone answers clearly differ from those that were checked."""
    checked = checkable(crowd)
    if checked.all():
        return False
    shape, is_checked = (crowd.n_workers, crowd.n_answers), checked[crowd.task]
    alone, beside = (
        totals(crowd.worker, crowd.answer, crowd.share * x, shape)
        for x in (~is_checked, is_checked)
    )
    # Against each worker's own mix of labels, pooled over the workers.
    part = alone.sum(axis=1) / (alone + beside).sum(axis=1).clip(min=1)
    gap = alone.sum(axis=0) - part @ (alone + beside)
    variance = (part * (1 - part)) @ (alone + beside)
    return bool(chdtrc(crowd.n_answers - 1, np.sum(gap**2 / (variance + 1))) < _BY_LUCK)
