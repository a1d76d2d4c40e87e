"""Weigh each vote by how that worker confuses the labels (Dawid and Skene 1979).

A worker's confusion matrix is drawn towards a simpler one: right at the worker's own rate, and
otherwise wrong in the way that the whole crowd is. The data chooses how strongly. So workers with
few answers, and quizzes in which "B" means something new each time, are not overfitted.
"""

import math

import numpy as np
from scipy.special import softmax

from trisim.consensus.priors import (
    FIRST_STRENGTH,
    STRONGEST,
    WEAKEST,
    likeliest_strength,
    shrunk_rate,
)
from trisim.consensus.votes import Tally, checkable, majority, task_ends
from trisim.core.arrays import UNKNOWN, Codes, Doubles, Flags, totals
from trisim.core.errors import InputError, parameter
from trisim.core.jit import compiled
from trisim.data.triplets import Triplets

MAX_CELLS = 50_000_000
MAX_STEPS = 100
SETTLED = 1e-3  # The fit stops when a task's probabilities change by less than this, on average.
_CAUTION = 0.25  # The prior gets this part of its likeliest strength, as too strong costs more.
_TINY = 1e-12
_SAFE_EXPONENT = 500

_Rows = tuple[Codes, Codes, Doubles, Doubles]
_Sums = tuple[Doubles, float]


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
    accuracy : each worker's chance of being right.
    """

    def __init__(self, crowd: Triplets, weight: Doubles, settled: float = SETTLED) -> None:
        n_labels, is_open = crowd.n_answers, crowd.gold == UNKNOWN
        self.belief = self._first_belief(crowd, weight)
        self.belief[~is_open] = np.arange(n_labels) == crowd.gold[~is_open, None]
        rows = _rows(crowd, weight)
        self._strength = FIRST_STRENGTH
        self._log_likelihood = np.zeros((crowd.n_workers, n_labels, n_labels))
        self._log_prior = np.zeros(n_labels)
        evidence = self._evidence(crowd)
        counts, _ = self._e_step(rows, self.belief, np.zeros_like(is_open), evidence)
        # Gold is rarely a random sample, so only the open tasks say how common each label is.
        sample = (is_open & evidence).astype(float)
        for step in range(MAX_STEPS):
            self._m_step(counts, sample @ self.belief, step)
            counts, change = self._e_step(rows, self.belief, is_open, evidence)
            if change <= settled * self._uncommon() * is_open.sum():
                break

    @property
    def skill(self) -> Doubles:
        """Each worker's accuracy, rescaled so that chance is 0."""
        chance = 1 / len(self._log_prior)
        return (self.accuracy - chance) / (1 - chance)

    @property
    def peculiarity(self) -> float:
        """From 0, if all workers confuse the labels alike, to 1, if each has a way of their own."""
        return min(1.0, math.log(STRONGEST / self._strength, STRONGEST / (2 * WEAKEST)))

    def hit_rate(self, worker: Codes, truth: Codes) -> Doubles:
        """The chance that each worker gives the label, if it is the truth."""
        rate: Doubles = self.confusion[worker, truth, truth]
        return rate

    def chances(
        self, crowd: Triplets, weight: Doubles, votes: Tally, power: Doubles, prior_power: Doubles
    ) -> Doubles:
        """The probability of each answer in `votes`, with each task's terms raised to powers."""
        belief = np.zeros((crowd.n_tasks, crowd.n_answers))
        rows, every = _rows(crowd, weight), np.ones(crowd.n_tasks, bool)
        _e_step(*rows, *self._log_odds(), belief, every, ~every, power, prior_power)
        return belief.take(votes.task * crowd.n_answers + votes.answer)

    def explain(
        self, crowd: Triplets, weight: Doubles, rows: Codes, ballot: Codes
    ) -> tuple[Doubles, Doubles, Doubles]:
        """For each of `rows`: the chance that its answer is right, judged without the rows of the
        same `ballot`; and the chances that its worker gives it if it is right, and if it is not.
        """
        task, answer, each = crowd.task[rows], crowd.answer[rows], np.arange(len(rows))
        cell = crowd.worker * crowd.n_answers + crowd.answer
        # Labels x rows, since NumPy is slow along a short last axis.
        odds, prior = self._log_odds()
        others = np.zeros((crowd.n_answers, len(rows)))
        for k in range(1, crowd.n_answers):
            gains = weight * odds[:, k].take(cell)
            everyone, left_out = np.bincount(crowd.task, gains), np.bincount(ballot, gains[rows])
            others[k] = prior[k] + everyone[task] - left_out[ballot]
        others = softmax(others, axis=0) + _TINY
        gives = self.confusion.reshape(-1, crowd.n_answers).T.take(cell[rows], axis=1)
        known = np.flatnonzero(crowd.gold[task] != UNKNOWN)
        others[:, known] = self.belief[task[known]].T + _TINY
        right, others[answer, each] = others[answer, each], 0
        return right, gives[answer, each], (gives * others).sum(axis=0) / others.sum(axis=0)

    def _first_belief(self, crowd: Triplets, weight: Doubles) -> Doubles:
        votes = totals(crowd.task, crowd.answer, weight, (crowd.n_tasks, crowd.n_answers))
        votes /= np.maximum(votes @ np.ones(crowd.n_answers), 1)[:, None]
        return votes

    def _evidence(self, crowd: Triplets) -> Flags:
        """The tasks to learn from."""
        return checkable(crowd)

    def _m_step(self, counts: Doubles, labels: Doubles, step: int) -> None:
        """Estimate the model from `counts`, shaped like `confusion`, and each label's count."""
        self.accuracy = self._accuracy(
            np.einsum("wkk->w", counts), np.einsum("wgk->w", counts), step
        )
        seen, simple = np.einsum("wgk->wk", counts)[:, None], _one_coin(counts, self.accuracy)
        if revises_priors(step):
            self._strength = likeliest_strength(counts, simple, self._strength)
        strength = self._strength * _CAUTION
        self.confusion = (counts + strength * simple) / (seen + strength)
        self._log_likelihood = np.log(self.confusion)
        self._log_prior = np.log(labels + len(labels))

    def _accuracy(self, right: Doubles, answered: Doubles, step: int) -> Doubles:
        return shrunk_rate(right, answered)

    def _uncommon(self) -> float:
        """The part of the usual change in the beliefs at which the fit counts as settled."""
        return 1.0

    def _log_odds(self) -> tuple[Doubles, Doubles]:
        """The likelihoods and the prior against the first label, which then needs no sums."""
        likelihood, prior = self._log_likelihood.reshape(-1, len(self._log_prior)), self._log_prior
        return likelihood - likelihood[:, :1], prior - prior[0]

    def _e_step(self, rows: _Rows, belief: Doubles, revise: Flags, count: Flags) -> _Sums:
        untempered = np.ones(0)
        counts, change = _e_step(
            *rows, *self._log_odds(), belief, revise, count, untempered, untempered
        )
        return counts.reshape(self._log_likelihood.shape), change


def revises_priors(step: int) -> bool:
    """True at steps 0, 1, 3, 7 and so on, so that the fit can settle in between."""
    return step & (step + 1) == 0


def _rows(crowd: Triplets, weight: Doubles) -> _Rows:
    return task_ends(crowd), crowd.worker * crowd.n_answers + crowd.answer, crowd.share, weight


@compiled
def _e_step(
    ends: Codes,
    cell: Codes,
    share: Doubles,
    weight: Doubles,
    log_odds: Doubles,
    prior_odds: Doubles,
    belief: Doubles,
    revise: Flags,
    count: Flags,
    power: Doubles,
    prior_power: Doubles,
) -> _Sums:
    """Revise the flagged beliefs. Add up the flagged ones by (worker, answer)."""
    n_labels = np.uintp(len(prior_odds))  # unsigned indices need no test for wrapping round
    counts, change = np.zeros_like(log_odds), 0.0
    score, start, one = np.empty(n_labels), np.uintp(0), np.uintp(1)
    for t in range(len(ends)):
        end = np.uintp(ends[t])
        if revise[t]:
            top = 0.0
            of_votes, of_prior = (power[t], prior_power[t]) if len(power) else (1.0, 1.0)
            for k in range(one, n_labels):
                value = 0.0
                for row in range(start, end):
                    value += weight[row] * log_odds[np.uintp(cell[row]), k]
                score[k] = of_votes * value + of_prior * prior_odds[k]
                top = max(top, score[k])
            base = top if top > _SAFE_EXPONENT else 0.0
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


def _one_coin(counts: Doubles, accuracy: Doubles) -> Doubles:
    """The simpler matrices: each worker is right at one rate, and errs as the crowd does."""
    accuracy, same = accuracy[:, None, None], np.eye(counts.shape[1])
    # Smooth by one mistake per worker, since the mistakes on one task are not independent.
    mistakes = (np.einsum("wgk->gk", counts) + len(counts)) * (1 - same)
    mistakes /= np.maximum(mistakes.sum(axis=0), 1)
    simple: Doubles = accuracy * same + (1 - accuracy) * mistakes
    return simple + _TINY
