"""The one-coin model, which suits many labels because it fits only one number for each worker.

A worker knows the answer with probability `skill`. Otherwise they guess, and each label is as
likely a guess as it is common among the crowd's wrong answers. So each vote for a label multiplies
that label's odds by 1 + skill / ((1 - skill) x the chance of guessing it). The odds start at the
label's prior, and are measured against the truth being a label that nobody gave.
"""

import numpy as np

from trisim.consensus.dawid_skene import MAX_STEPS, accuracy_strength, shrunk_rate
from trisim.consensus.votes import Tally, checkable, vote_shares
from trisim.core.arrays import UNKNOWN, Codes, Doubles
from trisim.data.triplets import Triplets

_SMOOTHING = 4  # imaginary wrong answers added for each label, in proportion to the labels' use
_SUREST = 200.0  # Log-odds are scaled down to this, so that they cannot overflow.


class OneCoin:
    """A fitted one-coin model. It has the same arguments and methods as `DawidSkene`."""

    peculiarity = 0.5  # This model cannot measure it, so it takes the middle of the range.

    def __init__(self, crowd: Triplets, weight: Doubles, settled: float) -> None:
        votes, uses = vote_shares(crowd, weight), np.bincount(crowd.answer, weight, crowd.n_answers)
        # To find the wrong answers, the majority stands in for the truth.
        mistaken = weight * (1 - votes.chance_of(crowd.task, crowd.answer))
        prior = (uses + 1) / np.sum(uses + 1)
        guesses = np.bincount(crowd.answer, mistaken, len(uses)) + _SMOOTHING * len(uses) * prior
        floor = _easiest_guess(crowd, weight, votes)
        self._prior, self._guessed = np.maximum([prior, guesses / guesses.sum()], floor)

        candidate, gold = votes.locate(crowd.task, crowd.answer), crowd.gold[crowd.task]
        counted, luck = crowd.share * checkable(crowd)[crowd.task], self._guessed[crowd.answer]
        answered = np.bincount(crowd.worker, counted, crowd.n_workers).astype(float)
        belief = votes.support
        for step in range(MAX_STEPS):
            right = np.where(gold == UNKNOWN, belief[candidate], gold == crowd.answer)
            beyond_luck = counted * (right - luck) / (1 - luck)
            known = np.bincount(crowd.worker, beyond_luck, crowd.n_workers).clip(min=0)
            if step == 0:
                strength = accuracy_strength(known, answered)
            self.skill = shrunk_rate(known, answered, strength)
            before, belief = belief, self._e_step(crowd, weight, votes, candidate, 1.0)
            if np.abs(belief - before).sum() <= settled * crowd.n_tasks:
                break

    def likelihood(self, worker: Codes, answer: Codes, truth: Codes) -> Doubles:
        skill = self.skill[worker]
        return np.asarray(skill * (answer == truth) + (1 - skill) * self._guessed[answer])

    def evidence(self, worker: Codes, answer: Codes, truth: Codes) -> Doubles:
        return np.log(self.likelihood(worker, answer, truth))

    def posterior(self, crowd: Triplets, weight: Doubles, votes: Tally, powers: Doubles) -> Doubles:
        # An answer's first vote roughly cancels its prior, so both are raised to the same power.
        candidate = votes.locate(crowd.task, crowd.answer)
        return self._e_step(crowd, weight, votes, candidate, powers[0][votes.task])

    def _e_step(
        self, crowd: Triplets, weight: Doubles, votes: Tally, row: Codes, power: Doubles | float
    ) -> Doubles:
        """Return the probability that each candidate answer in `votes` is its task's true answer.

        `row` gives, for each row of `crowd`, the position of its answer in `votes`.
        """
        knows = (self.skill / (1 - self.skill))[crowd.worker]
        gains = np.bincount(row, weight * np.log1p(knows / self._guessed[crowd.answer]))
        top, prior = np.full(votes.n_tasks, _SUREST), self._prior[votes.answer]
        np.maximum.at(top, votes.task, gains)
        odds = np.maximum((prior * np.exp(gains * _SUREST / top[votes.task])) ** power, prior)
        not_given = (1 - np.bincount(votes.task, prior)).clip(min=0)
        return np.asarray(odds / (np.bincount(votes.task, odds) + not_given)[votes.task])


def _easiest_guess(crowd: Triplets, weight: Doubles, votes: Tally) -> float:
    """Estimate 1/n, where a task has n options. No answer is taken to be harder to guess.

    If each task has options of its own, an answer can be rare overall but easy to guess on its
    task. Two wrong answers to a task match with chance 1 / (n - 1), so their matches reveal n.
    """
    outvoted = (crowd.answer != votes.winner[crowd.task]) & (weight == 1)
    alike = np.bincount(votes.locate(crowd.task[outvoted], crowd.answer[outvoted]))
    losers = np.bincount(crowd.task[outvoted])
    matching = alike @ (alike - 1) / (losers @ (losers - 1) + 2)
    return float(matching / (1 + matching))
