"""Weigh each vote by how that worker confuses the labels (Dawid and Skene 1979).

A worker's confusion matrix is drawn towards a simpler one, in which the worker is right at one rate
and otherwise errs as the whole crowd does. So workers with few answers are not overfitted. The data
chooses the strength of each such prior (empirical Bayes). A strength is counted in answers: at 16,
a worker's first 16 answers count for as much as what is known of the crowd.
"""

import math
from functools import cache

import numpy as np
from scipy.special import chdtrc, gammaln

from trisim.consensus.votes import Tally, checkable, majority, task_ends
from trisim.core.arrays import UNKNOWN, Codes, Doubles, Flags, totals
from trisim.core.errors import InputError, parameter
from trisim.core.jit import compiled
from trisim.data.triplets import Triplets

MAX_CELLS = 50_000_000
MAX_STEPS = 100
SETTLED = 1e-3  # The fit stops when a task's probabilities change by less than this, on average.
ANCHOR = 0.2  # the majority's part in the labels that the anchored model judges workers against
_WEAKEST, _STRONGEST = 2.0, 1024.0
_STRENGTHS = 2.0 ** np.arange(1, 11)
_SAMPLED_CELLS = 4000  # This many counts are enough to choose a strength.


def dawid_skene(crowd: Triplets, weight: Doubles | None = None) -> Tally:
    """The probability of each answer, by expectation-maximisation from the majority's."""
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
    """The size of the confusion matrices and the beliefs."""
    return (crowd.n_workers * crowd.n_answers + crowd.n_tasks) * crowd.n_answers


class DawidSkene:
    """A fitted model. `weight` is each row's part of a vote.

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
        # Gold is rarely a random sample, so only the open tasks say how common each label is.
        sample = (is_open & studied).astype(float)
        for step in range(MAX_STEPS):
            self._m_step(counts, sample @ self.belief, step)
            counts, change = self._e_step(rows, untempered, self.belief, is_open, studied)
            if change <= settled * is_open.sum():
                break

    @property
    def peculiarity(self) -> float:
        """From 0, if all workers confuse the labels alike, to 1, if each has a way of their own."""
        return min(1.0, math.log(_STRONGEST / self._strength, _STRONGEST / (2 * _WEAKEST)))

    def likelihood(self, worker: Codes, answer: Codes, truth: Codes) -> Doubles:
        """The chance that each worker gives that answer, if that label is the truth."""
        return self.confusion[worker, answer, truth]

    def evidence(self, worker: Codes, answer: Codes, truth: Codes) -> Doubles:
        """What each answer adds to the log-odds that that label is the truth."""
        return self._log_likelihood[worker, answer, truth]

    def posterior(self, crowd: Triplets, weight: Doubles, votes: Tally, powers: Doubles) -> Doubles:
        """The probability of each candidate in `votes`.

        Each task's likelihood is raised to its power in `powers[0]`, and its prior in `powers[1]`.
        """
        belief, every = np.zeros((crowd.n_tasks, crowd.n_answers)), np.ones(crowd.n_tasks, bool)
        self._e_step(_rows(crowd, weight), powers, belief, every, ~every)
        return belief.take(votes.task * crowd.n_answers + votes.answer)

    def _start(self, crowd: Triplets, weight: Doubles) -> tuple[Doubles, Flags]:
        """The first beliefs, and the tasks to learn from."""
        votes = totals(crowd.task, crowd.answer, weight, (crowd.n_tasks, crowd.n_answers))
        votes /= np.maximum(votes @ np.ones(crowd.n_answers), 1)[:, None]
        return votes, checkable(crowd)

    def _e_step(
        self, rows: "_Rows", powers: Doubles, belief: Doubles, revise: Flags, count: Flags
    ) -> tuple[Doubles, float]:
        # As odds against the first label, that label needs no sums.
        likelihood, prior = self._log_likelihood.reshape(-1, len(self._log_prior)), self._log_prior
        odds = likelihood - likelihood[:, :1], prior - prior[0]
        counts, change = _revise_and_count(*rows, *odds, powers, belief, revise, count)
        return counts.reshape(self._log_likelihood.shape), change

    def _m_step(self, counts: Doubles, labels: Doubles, step: int) -> None:
        """Estimate the model from `counts`, shaped like `confusion`, and each label's count."""
        seen, same = np.einsum("wgk->wk", counts), np.eye(len(labels))
        accuracy = shrunk_rate(np.einsum("wkk->w", counts), seen.sum(1), self._accuracy_strength)
        self.skill = (accuracy * len(labels) - 1) / (len(labels) - 1)
        # Smooth by one mistake per worker, since the mistakes on one task are not independent.
        mistakes = (np.einsum("wgk->gk", counts) + len(counts)) * (1 - same)
        mistakes /= np.maximum(mistakes.sum(axis=0), 1)
        simple = mistakes + accuracy[:, None, None] * (same - mistakes) + 1e-12
        if revises_priors(step):
            self._strength = _likeliest_strength(counts, simple, self._strength)
        strength = self._strength / 4  # Too strong a prior costs more accuracy than too weak a one.
        self.confusion: Doubles = (counts + strength * simple) / (seen[:, None] + strength)
        self._log_likelihood = np.log(self.confusion)
        self._log_prior = np.log(labels + len(labels))


class AnchoredDawidSkene(DawidSkene):
    """Dawid-Skene, kept from three ways in which it loses to a plain majority.

    - It can drift until a bias that some workers share has become the truth. So each step also
      learns from the majority's labels.
    - It takes luck for skill when workers have few answers. So the data chooses how far the
      workers' accuracies may differ.
    - It takes a worker whose batch was full of one label to be biased towards that label. So where
      workers clearly saw different mixes of labels, a task's prior follows its workers' mixes.
    """

    def _start(self, crowd: Triplets, weight: Doubles) -> tuple[Doubles, Flags]:
        self._crowd = crowd
        belief, checked = super()._start(crowd, weight)
        # The eighth power gives nearly everything to the winner. Plain shares would turn scattered
        # mistakes into belief in a rare label, many times more than there is of it.
        for _ in range(3):
            np.square(belief, out=belief)
        belief /= np.maximum(belief @ np.ones(crowd.n_answers), 1e-300)[:, None]
        # If reviewers saw only the positives, say, the checked tasks alone misrepresent everyone.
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

    def _follow_batches(self, seen: Doubles, step: int) -> None:
        """Add to each answer's likelihood its worker's part in the prior of the task."""
        usual, crowd = (seen.sum(axis=0) + 1) / (seen.sum() + seen.shape[1]), self._crowd
        if step == 0:
            fits = _strength_likelihoods(seen, usual)
            mixes_differ = fits.max() > fits[-1] + 5
            self._mix_strength = _STRENGTHS[fits.argmax()] if mixes_differ else None
        if (strength := self._mix_strength) is None:
            return
        if step == 0:
            # A worker's answers sway their own mix of labels, so it is only half believed.
            company = np.bincount(crowd.worker, crowd.voters[crowd.task], crowd.n_workers)
            self._part = np.bincount(crowd.worker, None, len(seen)) / company.clip(min=1) / 2
        mix = (seen + strength * usual) / (seen.sum(axis=1) + strength)[:, None]
        self._log_likelihood += (self._part[:, None] * np.log(mix / usual))[:, None]


def _checked_by_answer(crowd: Triplets, checked: Flags) -> bool:
    """Whether the workers' lone answers clearly differ from those on the `checked` tasks."""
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
    """Revise the beliefs of the `revise` tasks, and add up those of the `count` tasks by `cell`.

    Returns those sums, and how far the beliefs moved. Empty `powers` mean no tempering.
    """
    n_labels = np.uintp(len(prior_odds))  # unsigned indices need no test for wrapping round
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
            base = top if top > 500 else 0.0  # which keeps the exponentials from overflowing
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
    """True at steps 0, 1, 3, 7 and so on, so that the fit can settle in between."""
    return step & (step + 1) == 0


def shrunk_rate(right: Doubles, answered: Doubles, strength: float) -> Doubles:
    """Each worker's share of right answers, drawn towards the crowd's."""
    typical = float((right.sum() + 2) / (answered.sum() + 3))
    return (right + strength * typical) / (answered + strength)


def accuracy_strength(right: Doubles, answered: Doubles) -> float:
    """A strength for `shrunk_rate`. It is high unless the workers differ by more than luck."""
    counts = np.column_stack([right, answered - right]).clip(min=0)
    typical = (right.sum() + 2) / (answered.sum() + 3)
    fits = _strength_likelihoods(counts, np.array([typical, 1 - typical]))
    strength = np.exp(np.average(np.log(_STRENGTHS), weights=np.exp(fits - fits.max())))
    return float(np.clip(strength / 2, _WEAKEST, 64))  # One poor worker must show in the end.


def _strength_likelihoods(counts: Doubles, mean: Doubles) -> Doubles:
    """The Dirichlet-multinomial log-likelihood of workers x outcomes `counts`, at each strength."""
    counts = counts[:: 1 + 4 * counts.size // _SAMPLED_CELLS]
    seen, prior = counts.sum(axis=1), _STRENGTHS[:, None] * mean
    given = gammaln(counts + prior[:, None]).sum(axis=(1, 2)) - len(seen) * gammaln(prior).sum(1)
    total = gammaln(seen + _STRENGTHS[:, None]).sum(axis=1) - len(seen) * gammaln(_STRENGTHS)
    return np.asarray(given - total)


def _likeliest_strength(counts: Doubles, simple: Doubles, strength: float) -> float:
    """The strength of the prior on the confusion matrices, whose means are `simple`.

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

    while strength > _WEAKEST and likelihood(strength / 2) >= likelihood(strength):
        strength /= 2
    while strength < _STRONGEST and likelihood(strength * 2) > likelihood(strength):
        strength *= 2
    return strength
