"""The accuracy to expect of a team's vote on new tasks.

A model gives each worker's chance of being right on a task that resembles a given trial task. Raw
trial results would overfit, so each effect in the model is kept only as far as it stands out from
noise, by empirical Bayes. Given the task, a team's members are right independently, so the expected
accuracy of their majority can be computed exactly.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import eigh
from scipy.special import expit, log_expit, logit, softmax

from trisim.core.arrays import Codes, Doubles, Flags, Singles, totals
from trisim.core.jit import compiled
from trisim.data.triplets import Triplets

_MAX_TASKS = 2000  # With more tasks than this, the forecast uses a sample.
_DRAWS = 64  # simulated votes for each task
_STEPS = 12  # the number of steps in each iterative fit
_SKILLS = np.linspace(-4, 4, 33)  # the skills that a worker may have, in log-odds
_SMOOTHING = 0.4  # how much the skills' distribution is blurred, in its standard deviations


class Forecast:
    """Forecasts the accuracy of teams of `size` or `size + 1`. Every task in `crowd` needs gold."""

    def __init__(self, crowd: Triplets, size: int, rng: np.random.Generator) -> None:
        limit = np.clip(5_000_000 // size**2, 100, _MAX_TASKS)  # Each task takes size² steps.
        sampled = rng.permutation(crowd.n_tasks) < limit
        sample = crowd.subset(tasks=sampled)
        self.right = right_chances(crowd, sampled)
        self._wins = {n: win_chances(sample, n, rng) for n in (size, size + 1)}
        self.luck = 1 / max(crowd.n_answers, 2)
        self.skill = (self.right.mean(axis=1) - self.luck) / (1 - self.luck)

    def of_team(self, members: Codes) -> tuple[float, Doubles]:
        return _expect(self.right[members], self._wins[len(members)])

    def of_teams(self, team: Codes) -> Doubles:
        members = (np.flatnonzero(team == number) for number in range(team.max() + 1))
        return np.array([self.of_team(these)[0] for these in members])

    def weighted_worth(self, team: Codes, seats: Flags) -> Singles:
        """Estimate a team's weighted-vote accuracy above chance, if one member were replaced.

        The result has a row for each member marked in `seats`, and a column for each replacement. A
        team's skill is taken as √(1 - ∏(1 - skill²)) over its members. That equals the best
        member's skill if the others guess, and each further good member adds less.
        """
        doubt = 1 - self.skill.clip(0, 0.999) ** 2
        others = np.exp(np.bincount(team, np.log(doubt)))[team] / doubt
        left = np.outer(others[seats].astype(np.float32), doubt.astype(np.float32))
        worth: Singles = (1 - self.luck) * np.sqrt(1 - left)
        return worth


def right_chances(crowd: Triplets, tasks: Flags) -> Doubles:
    """Estimate each worker's chance of being right on each task marked in `tasks`.

    The result is a matrix of workers x marked tasks. The model is fitted to all of `crowd`.
    """
    hits = crowd.share * (crowd.answer == crowd.gold[crowd.task])
    ease, by_label, variance = _effects(crowd, hits)
    by_skill = _skills(crowd, hits, ease, variance) @ expit(_SKILLS[:, None] + ease[tasks])
    chances = expit(logit(by_skill) + by_label[:, crowd.gold[tasks]])

    part = crowd.subset(tasks=tasks)
    seen, right = (
        totals(part.worker, part.task, weights, (part.n_workers, part.n_tasks))
        for weights in (part.share, hits[tasks[crowd.task]])
    )
    return np.clip(chances + _shared_surprises(seen, right, chances), 0, 1)


def _effects(crowd: Triplets, hits: Doubles) -> tuple[Doubles, Doubles, float]:
    """Fit an additive model of the log-odds that an answer is right.

    It has an effect for each task, each worker, and each (worker, true label) pair. Each of the
    three kinds has its own normal prior. Return the task effects, the (worker, true label) effects,
    and the variance of the worker effects.
    """
    groups = crowd.task, crowd.worker, crowd.worker * crowd.n_answers + crowd.gold[crowd.task]
    sizes = crowd.n_tasks, crowd.n_workers, crowd.n_workers * crowd.n_answers
    effects, variances = [np.zeros(size) for size in sizes], [1.0, 1.0, 0.3]
    base = logit((hits.sum() + 0.5) / (crowd.share.sum() + 1))
    odds = np.full(len(hits), np.exp(base))
    for _ in range(_STEPS):
        for i, (group, effect) in enumerate(zip(groups, effects, strict=True)):
            gradient, information = _derivatives(group, len(effect), odds, crowd.share, hits)
            precision = information + 1 / variances[i]
            step = np.clip((gradient - effect / variances[i]) / precision, -1, 1)
            effect += step
            odds *= np.exp(step).take(group)
            # MacKay's update divides the sum of squares by the effective number of parameters.
            variances[i] = max(effect @ effect / (np.sum(information / precision) + 1e-9), 1e-3)
        base += effects[0].mean()
        effects[0] -= effects[0].mean()
    return base + effects[0], effects[2].reshape(crowd.n_workers, -1), variances[1]


@compiled
def _derivatives(group: Codes, size: int, odds: Doubles, share: Doubles, hits: Doubles) -> Doubles:
    """Return the log-likelihood's gradient and Fisher information for each of `size` effects.

    `group` says which effect (a task's, say, or a worker's) applies to each answer.
    """
    sums = np.zeros((2, size))
    for row in range(len(group)):
        miss = 1 / (1 + odds[row])
        expected = share[row] * (1 - miss)
        sums[0, group[row]] += hits[row] - expected
        sums[1, group[row]] += expected * miss
    return sums


def _skills(crowd: Triplets, hits: Doubles, ease: Doubles, variance: float) -> Doubles:
    """Return each worker's posterior probability of each skill level in `_SKILLS`.

    The prior's shape is learnt too: a normal one would flatten a few experts among guessers.
    """
    likelihood = np.zeros((crowd.n_workers, len(_SKILLS)))
    shape = crowd.n_workers, crowd.n_tasks
    for weights, sign in (hits, 1), (crowd.share - hits, -1):
        outcomes = sparse.coo_array((weights, (crowd.worker, crowd.task)), shape)
        likelihood += np.asarray(outcomes @ log_expit(sign * (ease[:, None] + _SKILLS)))
    spread = 2 * max(variance, 0.05)
    blur = softmax(-(((_SKILLS[:, None] - _SKILLS) / _SMOOTHING) ** 2) / spread, axis=1)
    prior = softmax(-(_SKILLS**2) / spread)
    for _ in range(_STEPS):
        posterior: Doubles = softmax(likelihood + np.log(prior + 1e-300), axis=1)
        prior = posterior.mean(axis=0) @ blur
    return posterior


def _shared_surprises(seen: Doubles, right: Doubles, chances: Doubles) -> Doubles:
    """Return corrections to `chances` for errors that several workers make on the same tasks.

    They are the low-rank part of the workers x tasks residuals, by Gavish and Donoho's shrinkage.
    """
    residual = right - seen * chances
    residual -= seen * (residual.sum(axis=1) / np.maximum(seen.sum(axis=1), 1))[:, None]
    variance = seen * chances * (1 - chances) + 1e-3
    by_worker = variance.mean(axis=1, keepdims=True)
    scale = np.sqrt(by_worker * np.mean(variance / by_worker, axis=0))
    tall = seen.shape[0] > seen.shape[1]
    wide = (residual / scale).T if tall else residual / scale
    aspect, gram = wide.shape[0] / wide.shape[1], wide @ wide.T
    # Only the few eigenvalues above the noise level are needed, so a full SVD would be wasteful.
    reach = (1 + np.sqrt(aspect)) ** 2
    power, left = eigh(gram / (gram.diagonal().mean() + 1e-12), subset_by_value=(reach, np.inf))
    kept = np.sqrt(np.maximum((power - aspect - 1) ** 2 - 4 * aspect, 0)) / power
    shrunk = (left * kept) @ (left.T @ wide)
    surprises: Doubles = (shrunk.T if tall else shrunk) * scale
    return surprises


def win_chances(crowd: Triplets, size: int, rng: np.random.Generator) -> Doubles:
    """Simulate how often the right answer wins the vote of a team of `size` workers.

    The result has a chance for each task and each number of members who vote for the right answer.
    """
    wrong = crowd.answer != crowd.gold[crowd.task]
    starts = np.searchsorted(crowd.task[wrong], np.arange(crowd.n_tasks + 1))
    return _wins(starts, crowd.answer[wrong], crowd.n_answers, rng.random((_DRAWS, size)))


@compiled
def _wins(starts: Codes, wrong: Codes, n_labels: int, draws: Doubles) -> Doubles:
    size = draws.shape[1]
    wins, votes = np.zeros((len(starts) - 1, size + 1)), np.zeros(n_labels, np.intp)
    for t in range(len(wins)):
        count = starts[t + 1] - starts[t]
        wins[t, size] = 1
        for draw in draws:
            votes[:] = 0
            top = rivals = 0
            for i in range(size):  # Each step turns one more right vote into a wrong one.
                label = wrong[starts[t] + int(draw[i] * count)] if count else 0
                votes[label] += 1
                if votes[label] > top:
                    top, rivals = votes[label], 0
                rivals += votes[label] == top
                right = size - 1 - i
                wins[t, right] += ((right > top) + (right == top) / (rivals + 1)) / len(draws)
    return wins


@compiled
def _expect(right: Doubles, wins: Doubles) -> tuple[float, Doubles]:
    """A majority's expected accuracy, and its derivative by each of the chances in `right`."""
    size, n_tasks = right.shape
    slope, total = np.zeros((size, n_tasks)), 0.0
    # ahead[i, c] is the chance of winning when c of the members before i are right, and
    # so_far[c] is the chance of that c.
    ahead, so_far = np.empty((size + 1, size + 1)), np.empty(size + 1)
    for t in range(n_tasks):
        for c in range(size + 1):
            ahead[size, c], so_far[c] = wins[t, c], (c == 0) / n_tasks
        for i in range(size - 1, -1, -1):
            for c in range(i + 1):
                rise = ahead[i + 1, c + 1] - ahead[i + 1, c]
                ahead[i, c] = ahead[i + 1, c] + right[i, t] * rise
        total += ahead[0, 0]
        for i in range(size):
            for c in range(i, -1, -1):
                slope[i, t] += so_far[c] * (ahead[i + 1, c + 1] - ahead[i + 1, c])
                so_far[c + 1] += so_far[c] * right[i, t]
                so_far[c] *= 1 - right[i, t]
    return total / n_tasks, slope
