"""The model for many labels: one number for each worker, and only the answers that were given.

A worker knows the answer with the chance `skill`, and otherwise guesses one, as often as it is
among the crowd's wrong answers. An answer's odds against "none of those given" are then its prior
times the product, over its voters, of 1 + skill / ((1 - skill) x the chance of that guess).

Where each task has options of its own, an answer is rare in the crowd but easy to guess on its
task. So no chance is taken to be lower than the agreement among wrong answers suggests.
"""

import numpy as np

from trisim.consensus.dawid_skene import MAX_STEPS, revises_priors
from trisim.consensus.priors import accuracy_strength, shrunk_rate
from trisim.consensus.votes import Tally, checkable, vote_shares
from trisim.core.arrays import UNKNOWN, Codes, Doubles
from trisim.data.triplets import Triplets

_SMOOTHING = 4  # wrong answers for each label, spread as all the answers are
_SUREST = 200.0  # log-odds, kept from overflowing


class OneCoin:
    """A fitted model, with the arguments and the methods of `DawidSkene`."""

    peculiarity = 0.5  # This model cannot see it, so it takes the middle.

    def __init__(self, crowd: Triplets, weight: Doubles, anchor: float, settled: float) -> None:
        uses = np.bincount(crowd.answer, weight, crowd.n_answers) + 1
        votes = vote_shares(crowd, weight)
        # The majority stands in for the truth here.
        outvoted = np.flatnonzero((crowd.answer != votes.winner[crowd.task]) & (weight == 1))
        mistaken = weight * (1 - votes.chance_of(crowd.task, crowd.answer))
        wrong = np.bincount(crowd.answer, mistaken, crowd.n_answers)
        guesses = wrong + _SMOOTHING * crowd.n_answers * uses / uses.sum()
        floor = _easiest_guess(crowd, outvoted, votes)
        self._prior, self._guessed = (np.maximum(x / x.sum(), floor) for x in (uses, guesses))
        candidate, gold = votes.locate(crowd.task, crowd.answer), crowd.gold[crowd.task]
        counted = crowd.share * checkable(crowd)[crowd.task]
        answered = np.bincount(crowd.worker, counted, crowd.n_workers).astype(float)
        belief = votes.support
        for step in range(MAX_STEPS):
            right = ((1 - anchor) * belief + anchor * votes.support)[candidate]
            right = np.where(gold == UNKNOWN, right, gold == crowd.answer)
            chance = self._guessed[crowd.answer]
            beyond_luck = counted * (right - chance) / (1 - chance)
            known = np.bincount(crowd.worker, beyond_luck, crowd.n_workers).clip(min=0)
            if revises_priors(step):
                strength = accuracy_strength(known, answered)
            self.skill = shrunk_rate(known, answered, strength)
            odds = self._odds(crowd, weight, votes, candidate)
            before, belief = belief, odds / self._total(votes, odds)[votes.task]
            if np.abs(belief - before).sum() <= settled * crowd.n_tasks:
                break

    def hit_rate(self, worker: Codes, truth: Codes) -> Doubles:
        rate: Doubles = self.skill[worker] + (1 - self.skill[worker]) * self._guessed[truth]
        return rate

    def chances(
        self, crowd: Triplets, weight: Doubles, votes: Tally, power: Doubles, prior_power: Doubles
    ) -> Doubles:
        # An answer's first vote cancels its prior, so the two take the same power here.
        odds = self._odds(crowd, weight, votes, votes.locate(crowd.task, crowd.answer))
        odds = np.maximum(odds ** power[votes.task], self._prior[votes.answer])
        chances: Doubles = odds / self._total(votes, odds)[votes.task]
        return chances

    def explain(
        self, crowd: Triplets, weight: Doubles, rows: Codes, ballot: Codes
    ) -> tuple[Doubles, Doubles, Doubles]:
        votes = vote_shares(crowd, weight)
        candidate = votes.locate(crowd.task, crowd.answer)
        odds = self._odds(crowd, weight, votes, candidate)
        task, answer, own = crowd.task[rows], crowd.answer[rows], odds[candidate[rows]]
        alike = np.unique(ballot * crowd.n_answers + answer, return_inverse=True)[1]
        unaided = own / np.exp(np.bincount(alike, (weight * self._gains(crowd))[rows]))[alike]
        rivals = np.maximum(self._total(votes, odds)[task] - own, 1 - self._prior[answer])
        gold = crowd.gold[task]
        right = np.where(gold == UNKNOWN, unaided / (unaided + rivals), gold == answer)
        skill = self.skill[crowd.worker[rows]]
        guessed = (1 - skill) * self._guessed[answer]
        return right, skill + guessed, guessed

    def _gains(self, crowd: Triplets) -> Doubles:
        odds = self.skill / (1 - self.skill)
        gains: Doubles = np.log1p(odds[crowd.worker] / self._guessed[crowd.answer])
        return gains

    def _odds(self, crowd: Triplets, weight: Doubles, votes: Tally, candidate: Codes) -> Doubles:
        gains = np.bincount(candidate, weight * self._gains(crowd))
        top = np.zeros(votes.n_tasks)
        np.maximum.at(top, votes.task, gains)
        scale = _SUREST / np.maximum(top, _SUREST)
        odds: Doubles = self._prior[votes.answer] * np.exp(gains * scale[votes.task])
        return odds

    def _total(self, votes: Tally, odds: Doubles) -> Doubles:
        """The odds of a task's answers, and of all those that nobody gave."""
        given = np.bincount(votes.task, self._prior[votes.answer], votes.n_tasks)
        return np.asarray(np.bincount(votes.task, odds, votes.n_tasks) + np.maximum(1 - given, 0))


def _easiest_guess(crowd: Triplets, outvoted: Codes, votes: Tally) -> float:
    """1 / the number of options that a task seems to have.

    Two wrong answers among n options match with the chance 1 / (n - 1).
    """
    task = crowd.task[outvoted]
    alike = np.bincount(votes.locate(task, crowd.answer[outvoted]))
    losers = np.bincount(task)
    matching = alike @ (alike - 1) / (losers @ (losers - 1) + 2)
    return float(matching / (1 + matching))
