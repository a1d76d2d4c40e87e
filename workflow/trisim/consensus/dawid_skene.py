"""Weigh each vote by how that worker confuses the labels (Dawid and Skene 1979).

Each worker's confusion matrix is shrunk towards a simpler one, in which the worker has a single
accuracy and errs as the whole crowd does. This avoids overfitting workers with few answers. The
strength of that prior is estimated from the data (empirical Bayes). Strengths are measured in
answers: a strength of 16 counts for as much as 16 of the worker's own answers.
"""

import math
from functools import cache

import numpy as np
from scipy.special import chdtrc, expit, gammaln, logit

from trisim.consensus.votes import Tally, checkable, majority, task_ends
from trisim.core.arrays import UNKNOWN, Codes, Doubles, Flags, totals
from trisim.core.errors import InputError, parameter
from trisim.core.jit import compiled
from trisim.data.triplets import Triplets

MAX_CELLS = 50_000_000
MAX_STEPS = 100
SETTLED = 1e-3  # The fit stops when a task's probabilities change by less than this, on average.
ANCHOR = 0.2  # In `AnchoredDawidSkene`, the majority's labels have this weight in every step.
_WEAKEST, _STRONGEST = 2.0, 1024.0
_LABEL_STRENGTH = 10  # shrinks the crowd's accuracy on one label towards its overall accuracy
_STRENGTHS = 2.0 ** np.arange(1, 11)
_SAMPLED_CELLS = 4000  # A sample of this many counts is enough to choose a prior's strength.


def dawid_skene(crowd: Triplets, weight: Doubles | None = None) -> Tally:
    """Return each answer's probability, by expectation-maximisation started from the majority."""
    if cells(crowd) > MAX_CELLS:
        raise InputError(
            f"{crowd.n_answers:,} different answers are too many to weigh for {crowd.n_workers:,} "
            f"workers and {crowd.n_tasks:,} tasks. Bin the answers, or leave "
            f"{parameter('method')} at its default."
        )
    if crowd.n_answers == 1:
        return majority(crowd)
    return Tally.of_matrix(DawidSkene(crowd, crowd.share if weight is None else weight).belief)


def cells(crowd: Triplets) -> int:
    """Count the numbers that the model stores: its confusion matrices and label probabilities."""
    return (crowd.n_workers * crowd.n_answers + crowd.n_tasks) * crowd.n_answers


class DawidSkene:
    """A Dawid-Skene model fitted to `crowd`, in which `weight` gives each row's weight.

    Attributes
    ----------
    belief : tasks x labels, the probability that the label is the truth.
    confusion : workers x given label x true label, the chance of that answer.
    skill : each worker's accuracy, rescaled so that chance is 0.
    """

    def __init__(self, crowd: Triplets, weight: Doubles, settled: float = SETTLED) -> None:
        n_labels, is_open = crowd.n_answers, crowd.gold == UNKNOWN
        self._strength, self._accuracy_strength = 16.0, 4.0
        self._log_likelihood = np.zeros((crowd.n_workers, n_labels, n_labels))
        self._log_prior = np.zeros(n_labels)
        self.belief, studied = self._start(crowd, weight)
        self.belief[~is_open] = np.arange(n_labels) == crowd.gold[~is_open, None]
        rows, untempered = _rows(crowd, weight), np.ones((2, 0))
        counts, _ = self._e_step(rows, untempered, self.belief, np.zeros_like(is_open), studied)
        # Gold is rarely a random sample, so only tasks without it show how common each label is.
        sample = (is_open & studied).astype(float)
        for step in range(MAX_STEPS):
            self._m_step(counts, sample @ self.belief, step)
            counts, change = self._e_step(rows, untempered, self.belief, is_open, studied)
            if change <= settled * is_open.sum():
                break

    @property
    def peculiarity(self) -> float:
        """How much the workers differ in the labels that they confuse, from 0 (alike) to 1."""
        return min(1.0, math.log(_STRONGEST / self._strength, _STRONGEST / (2 * _WEAKEST)))

    def likelihood(self, worker: Codes, answer: Codes, truth: Codes) -> Doubles:
        """The chance that each worker gives that answer, if that label is the truth."""
        return self.confusion[worker, answer, truth]

    def evidence(self, worker: Codes, answer: Codes, truth: Codes) -> Doubles:
        """Return the log-likelihood of each `worker` giving `answer`, if the label is `truth`."""
        return self._log_likelihood[worker, answer, truth]

    def posterior(self, crowd: Triplets, weight: Doubles, votes: Tally, powers: Doubles) -> Doubles:
        """Return the probability of each candidate answer in `votes`.

        For task t, the likelihood is raised to the power `powers[0, t]`, and the prior to the power
        `powers[1, t]`.
        """
        belief, every = np.zeros((crowd.n_tasks, crowd.n_answers)), np.ones(crowd.n_tasks, bool)
        self._e_step(_rows(crowd, weight), powers, belief, every, ~every)
        return belief.take(votes.task * crowd.n_answers + votes.answer)

    def _start(self, crowd: Triplets, weight: Doubles) -> tuple[Doubles, Flags]:
        """Return the starting probabilities, and which tasks to learn the workers' errors from."""
        votes = totals(crowd.task, crowd.answer, weight, (crowd.n_tasks, crowd.n_answers))
        votes /= np.maximum(votes @ np.ones(crowd.n_answers), 1)[:, None]
        return votes, checkable(crowd)

    def _e_step(
        self, rows: "_Rows", powers: Doubles, belief: Doubles, revise: Flags, count: Flags
    ) -> tuple[Doubles, float]:
        # Working in odds against the first label saves computing that label's sums.
        likelihood, prior = self._log_likelihood.reshape(-1, len(self._log_prior)), self._log_prior
        odds = likelihood - likelihood[:, :1], prior - prior[0]
        counts, change = _revise_and_count(*rows, *odds, powers, belief, revise, count)
        return counts.reshape(self._log_likelihood.shape), change

    def _m_step(self, counts: Doubles, labels: Doubles, step: int) -> None:
        """Update the confusion matrices, the skills and the labels' prior (the M-step of EM).

        `counts` holds expected counts, shaped like `confusion`. `labels` counts each true label.
        """
        seen, same = np.einsum("wgk->wk", counts), np.eye(len(labels))
        accuracy = shrunk_rate(np.einsum("wkk->w", counts), seen.sum(1), self._accuracy_strength)
        self.skill = (accuracy * len(labels) - 1) / (len(labels) - 1)
        # Smooth by one mistake per worker, since the mistakes on one task are not independent.
        mistakes = (np.einsum("wgk->gk", counts) + len(counts)) * (1 - same)
        mistakes /= np.maximum(mistakes.sum(axis=0), 1)
        simple = mistakes + self._on_each_label(accuracy, counts) * (same - mistakes) + 1e-12
        if revises_priors(step):
            self._strength = _likeliest_strength(counts, simple, self._strength)
        strength = self._strength / 4  # Too strong a prior costs more accuracy than too weak a one.
        self.confusion: Doubles = (counts + strength * simple) / (seen[:, None] + strength)
        self._log_likelihood = np.log(self.confusion)
        self._log_prior = np.log(labels + len(labels))

    def _on_each_label(self, accuracy: Doubles, counts: Doubles) -> Doubles:
        """Return the accuracy to expect of each worker on each true label, as in `confusion`."""
        return accuracy[:, None, None]


class AnchoredDawidSkene(DawidSkene):
    """Dawid-Skene with guards against four faults that can make it worse than a plain majority.

    - The fit can drift until it treats a bias that some workers share as the truth. So each EM step
      also learns from the majority's labels.
    - It mistakes luck for skill when workers have few answers. So their accuracies are shrunk
      together, by an amount estimated from the data.
    - It takes a worker with few answers to be as accurate on a rare label as on a common one, and
      so trusts their "no" too much. So each worker is expected to find the same labels hard as the
      whole crowd does.
    - A worker whose tasks mostly had one true label looks biased towards that label. So if workers
      clearly got different mixes of labels, each task's prior follows the mixes of its workers.
    """

    def _start(self, crowd: Triplets, weight: Doubles) -> tuple[Doubles, Flags]:
        self._crowd = crowd
        belief, checked = super()._start(crowd, weight)
        # The eighth power gives nearly everything to the winner. Plain shares would turn scattered
        # mistakes into belief in a rare label, many times more than there is of it.
        for _ in range(3):
            np.square(belief, out=belief)
        belief /= np.maximum(belief @ np.ones(crowd.n_answers), 1e-300)[:, None]
        # If only the positives were reviewed, say, the reviewed tasks mislead, so learn from all.
        return belief, crowd.voters > 0 if _checked_by_answer(crowd, checked) else checked

    def _m_step(self, counts: Doubles, labels: Doubles, step: int) -> None:
        if step == 0:
            self._voted_counts, self._voted_labels = ANCHOR * counts, ANCHOR * labels
        counts = (1 - ANCHOR) * counts + self._voted_counts
        if revises_priors(step):
            right, answered = np.einsum("wkk->w", counts), np.einsum("wgk->w", counts)
            self._accuracy_strength = accuracy_strength(right, answered)
        super()._m_step(counts, (1 - ANCHOR) * labels + self._voted_labels, step)
        self._follow_batches(np.einsum("wgk->wk", counts), step)

    def _on_each_label(self, accuracy: Doubles, counts: Doubles) -> Doubles:
        seen, usual = np.einsum("wgk->wk", counts), _LABEL_STRENGTH * accuracy.mean()
        found, expected = (
            logit((right + usual) / (seen.sum(axis=0) + _LABEL_STRENGTH))
            for right in (np.einsum("wkk->k", counts), accuracy @ seen)
        )
        return np.asarray(expit(logit(accuracy)[:, None, None] + found - expected))

    def _follow_batches(self, seen: Doubles, step: int) -> None:
        """Shift each task's prior towards the true labels that are common in its workers' tasks.

        `seen` counts each worker's tasks by true label. If the workers' mixes of labels do not
        clearly differ, nothing changes.
        """
        usual, crowd = (seen.sum(axis=0) + 1) / (seen.sum() + seen.shape[1]), self._crowd
        if step == 0:
            fits = _strength_likelihoods(seen, usual)
            mixes_differ = fits.max() > fits[-1] + 5
            self._mix_strength = _STRENGTHS[fits.argmax()] if mixes_differ else None
        if (strength := self._mix_strength) is None:
            return
        if step == 0:
            # The parts of a task's workers add up to about 1, so its prior is their mixes'
            # geometric mean. With less, the fit would explain the remaining gap as their bias.
            company = np.bincount(crowd.worker, crowd.voters[crowd.task], crowd.n_workers)
            self._part = np.bincount(crowd.worker, None, len(seen)) / company.clip(min=1)
        mix = (seen + strength * usual) / (seen.sum(axis=1) + strength)[:, None]
        self._log_likelihood += (self._part[:, None] * np.log(mix / usual))[:, None]


def _checked_by_answer(crowd: Triplets, checked: Flags) -> bool:
    """Test whether the workers' mix of labels differs between the `checked` tasks and the rest.

    It does if, say, only the tasks first labelled positive were sent to a second worker.
    """
    if checked.all():
        return False
    shape = crowd.n_workers, crowd.n_answers
    every = totals(crowd.worker, crowd.answer, crowd.share, shape)
    alone = totals(crowd.worker, crowd.answer, crowd.share * ~checked[crowd.task], shape)
    # This is a chi-squared test against each worker's own mix of labels, pooled over the workers.
    part = alone.sum(axis=1) / every.sum(axis=1).clip(min=1)
    gap, variance = alone.sum(axis=0) - part @ every, (part * (1 - part)) @ every
    return bool(chdtrc(crowd.n_answers - 1, np.sum(gap**2 / (variance + 1))) < 0.001)


_Rows = tuple[Codes, Codes, Doubles, Doubles]


def _rows(crowd: Triplets, weight: Doubles) -> _Rows:
    return task_ends(crowd), crowd.worker * crowd.n_answers + crowd.answer, crowd.share, weight


@compiled
def _revise_and_count(
    ends: Codes,
    cell: Codes,
    share: Doubles,
    weight: Doubles,
    log_odds: Doubles,
    prior_odds: Doubles,
    powers: Doubles,
    belief: Doubles,
    revise: Flags,
    count: Flags,
) -> tuple[Doubles, float]:
    """Run the E-step of EM, and gather the counts for the next M-step.

    `belief`, each task's label probabilities, is updated in place for the tasks marked in `revise`.
    Over the tasks marked in `count`, it is summed for each `cell`, a (worker, answer) pair. Return
    those sums and the total change in `belief`. If `powers` is empty, nothing is tempered.
    """
    n_labels = np.uintp(len(prior_odds))  # Unsigned indices skip Numba's check for negative ones.
    counts, change = np.zeros_like(log_odds), 0.0
    score, start, one = np.empty(n_labels), np.uintp(0), np.uintp(1)
    for t in range(len(ends)):
        end = np.uintp(ends[t])
        if revise[t]:
            top = 0.0
            of_votes, of_prior = (powers[0, t], powers[1, t]) if powers.size else (1.0, 1.0)
            for k in range(one, n_labels):
                value = 0.0
                for row in range(start, end):
                    value += weight[row] * log_odds[np.uintp(cell[row]), k]
                score[k] = of_votes * value + of_prior * prior_odds[k]
                top = max(top, score[k])
            base = top if top > 500 else 0.0  # Subtracting this keeps `exp` from overflowing.
            total = score[0] = np.exp(-base) if base else 1.0
            for k in range(one, n_labels):
                score[k] = np.exp(score[k] - base)
                total += score[k]
            scale = 1 / total
            for k in range(n_labels):
                change += abs(score[k] * scale - belief[t, k])
                belief[t, k] = score[k] * scale
        if count[t]:
            for k in range(n_labels):
                value = belief[t, k]
                for row in range(start, end):
                    counts[np.uintp(cell[row]), k] += share[row] * value
        start = end
    return counts, change


def revises_priors(step: int) -> bool:
    """Whether to re-estimate the priors at this EM step: true at steps 0, 1, 3, 7, 15...

    The growing gaps let the fit settle between one estimate and the next.
    """
    return step & (step + 1) == 0


def shrunk_rate(right: Doubles, answered: Doubles, strength: float) -> Doubles:
    """Return each worker's accuracy, shrunk towards the crowd's by `strength` answers."""
    typical = float((right.sum() + 2) / (answered.sum() + 3))
    return (right + strength * typical) / (answered + strength)


def accuracy_strength(right: Doubles, answered: Doubles) -> float:
    """Choose how strongly `shrunk_rate` pulls each worker's accuracy towards the crowd's.

    The pull is strong unless the workers' accuracies differ by more than luck would explain.
    """
    counts = np.column_stack([right, answered - right]).clip(min=0)
    typical = (right.sum() + 2) / (answered.sum() + 3)
    fits = _strength_likelihoods(counts, np.array([typical, 1 - typical]))
    strength = np.exp(np.average(np.log(_STRENGTHS), weights=np.exp(fits - fits.max())))
    return float(np.clip(strength / 2, _WEAKEST, 64))  # The cap lets a lone poor worker stand out.


def _strength_likelihoods(counts: Doubles, mean: Doubles) -> Doubles:
    """The Dirichlet-multinomial log-likelihood of workers x outcomes `counts`, at each strength."""
    counts = counts[:: 1 + 4 * counts.size // _SAMPLED_CELLS]
    seen, prior = counts.sum(axis=1), _STRENGTHS[:, None] * mean
    given = gammaln(counts + prior[:, None]).sum(axis=(1, 2)) - len(seen) * gammaln(prior).sum(1)
    total = gammaln(seen + _STRENGTHS[:, None]).sum(axis=1) - len(seen) * gammaln(_STRENGTHS)
    return np.asarray(given - total)


def _likeliest_strength(counts: Doubles, simple: Doubles, strength: float) -> float:
    """Choose the strength of the prior that shrinks the confusion matrices towards `simple`.

    Trying every strength would be slow, so `strength` is doubled or halved while the fit improves.
    """
    every = 1 + counts.size // _SAMPLED_CELLS
    counts, simple = counts[::every], simple[::every]
    seen = np.einsum("wgk->wk", counts)
    seen, simple, counts = seen[seen > 0], simple[counts > 0], counts[counts > 0]

    @cache
    def likelihood(s: float) -> float:
        given = (gammaln(counts + s * simple) - gammaln(s * simple)).sum()
        return float(given - (gammaln(seen + s) - gammaln(s)).sum())

    while strength > _WEAKEST and likelihood(strength / 2) >= likelihood(strength):
        strength /= 2
    while strength < _STRONGEST and likelihood(strength * 2) > likelihood(strength):
        strength *= 2
    return strength
