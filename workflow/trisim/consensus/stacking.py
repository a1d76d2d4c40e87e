"""Let gold overrule the model of the workers.

A few gold tasks hardly move a model that is fitted to all the answers, even when they show that it
trusts the wrong workers. So a small logistic regression on the gold tasks weighs the model against
a vote by each worker's accuracy on gold alone, and shifts the common labels up or down.

Gold is often a list of the mistakes that someone found, and taken at its word it would show that
the crowd is usually wrong. So no worker ever counts against an answer, and gold on which the
majority fails must show a worker who does not.
"""

from dataclasses import replace

import numpy as np

from trisim.consensus.calibration import as_contested
from trisim.consensus.votes import Tally, vote_shares
from trisim.core.arrays import UNKNOWN, Codes, Doubles
from trisim.data.triplets import Triplets

_FEWEST_GOLD = 5
_SHIFTED_LABELS = 8
_PRIOR_ANSWERS = 4
_MISSED = 4  # Gold is no fair sample if it lacks a label that it should hold this many times.
_BIAS = 1.5  # The crowd may be wrong by this factor about how common a label is.
_CONVINCING = 1.5  # The log of the Bayes factor at which the regression is used.
_MOSTLY_RIGHT = 0.6  # With a majority below this, the gold may be corrections.
_PROVEN, _PROVEN_TASKS = 0.75, 8  # A worker who is this often right is then worth following.
_LEAST_MODEL = 0.1  # Against gold that looks chosen, the model keeps at least this weight.
_STEPS = 30


def learn_from_gold(crowd: Triplets, weight: Doubles, tally: Tally) -> Tally:
    """The regression's probabilities if they clearly fit the gold better, or else `tally`."""
    known = crowd.gold != UNKNOWN
    if np.count_nonzero(known) < _FEWEST_GOLD or known.all():
        return tally
    shares = np.bincount(tally.answer, tally.support, crowd.n_answers) / tally.support.sum()
    in_gold = np.bincount(crowd.gold[known], minlength=crowd.n_answers)
    if np.any((in_gold == 0) & (shares * known.sum() >= _MISSED)):
        return tally
    votes = vote_shares(crowd)
    (accuracy, proven, failed), looks_chosen = _on_gold(crowd), not as_contested(votes, known)
    if np.nanmean(votes.credit(crowd.gold)[known]) < _MOSTLY_RIGHT:
        if not proven:
            return tally
    elif looks_chosen and not (proven and failed > 1):  # It may list one worker's mistakes.
        accuracy = np.zeros(len(crowd))
    # Gold is often chosen by its label, so each label is given the weight that it has in the crowd.
    # A small gap is left alone: it may be the very bias of the crowd that gold should correct.
    ratio = shares * known.sum() / np.maximum(in_gold, 1)
    importance = np.where(known, (ratio / ratio.clip(1 / _BIAS, _BIAS))[crowd.gold], 0)
    importance *= importance.sum() / max(importance @ importance, 1e-300)

    is_gold = tally.answer == crowd.gold[tally.task]
    contested = (np.bincount(tally.task, is_gold) > 0) & (np.bincount(tally.task) > 1)
    if not len(seen := np.flatnonzero(contested[tally.task])):
        return tally
    common = np.argsort(-shares, kind="stable")[:_SHIFTED_LABELS]
    scores = np.log(tally.support.clip(min=1e-6)), _gold_vote(crowd, weight, accuracy, tally)
    features = np.column_stack([*(x[seen] for x in scores), tally.answer[seen, None] == common])
    tasks, task = np.unique(tally.task[seen], return_inverse=True)
    coefficients, evidence = _regress(features, task, is_gold[seen], importance[tasks])
    # The rival only sharpens or flattens the model's probabilities, which changes no label.
    if (
        evidence
        < _regress(features[:, :1], task, is_gold[seen], importance[tasks])[1] + _CONVINCING
    ):
        return tally
    shifts = np.bincount(common, coefficients[2:], crowd.n_answers)
    least = [_LEAST_MODEL if looks_chosen else -np.inf, 0]
    score = coefficients[:2].clip(least) @ scores + shifts[tally.answer]
    given = np.bincount(tally.task, tally.support)[tally.task]
    return replace(tally, support=given * _softmax(score, tally.task), doubt=0.0)


def _on_gold(crowd: Triplets) -> tuple[Doubles, int, int]:
    """For each row, its worker's accuracy on the other gold tasks.

    Also how many workers gold proves good, and how many it shows to be mostly wrong.
    """
    gold = crowd.gold[crowd.task]
    marked, right = crowd.share * (gold != UNKNOWN), crowd.share * (gold == crowd.answer)
    typical = (right.sum() + 1) / (marked.sum() + 2)
    all_right, all_marked = np.bincount(crowd.worker, right), np.bincount(crowd.worker, marked)
    rates = all_right[all_marked >= _PROVEN_TASKS] / all_marked[all_marked >= _PROVEN_TASKS]
    right, marked = all_right[crowd.worker] - right, all_marked[crowd.worker] - marked
    accuracy = (right + _PRIOR_ANSWERS * typical) / (marked + _PRIOR_ANSWERS)
    return accuracy, int(np.sum(rates >= _PROVEN)), int(np.sum(rates < 0.5))


def _gold_vote(crowd: Triplets, weight: Doubles, accuracy: Doubles, tally: Tally) -> Doubles:
    """Each candidate's votes, weighted by the log-odds of their `accuracy` above chance."""
    rivals = min(crowd.n_answers - 1, _SHIFTED_LABELS)
    log_odds = np.log(np.maximum(rivals * accuracy / (1 - accuracy), 1))
    candidate = tally.locate(crowd.task, crowd.answer)
    return np.bincount(candidate, weight * log_odds, len(tally.task)).astype(float)


def _regress(
    features: Doubles, task: Codes, target: Doubles, importance: Doubles
) -> tuple[Doubles, float]:
    """A conditional logit's coefficients, by Newton's method, and Laplace's log-evidence for it.

    The prior has unit variance, and expects the first feature to stand as it is, by itself.
    """
    identity, weight = np.eye(features.shape[1]), importance[task]
    starts = np.flatnonzero(np.diff(task, prepend=-1))

    def fit(coefficients: Doubles) -> float:
        chance = _softmax(features @ coefficients, task).clip(min=1e-300)
        return float(
            weight * target @ np.log(chance) - np.sum((coefficients - identity[0]) ** 2) / 2
        )

    coefficients, best = identity[0], fit(identity[0])
    for _ in range(_STEPS):
        chance = _softmax(features @ coefficients, task)
        centred = features - np.add.reduceat(chance[:, None] * features, starts)[task]
        curvature = centred.T @ ((weight * chance)[:, None] * centred) + identity
        step = np.linalg.solve(curvature, weight * target @ centred + identity[0] - coefficients)
        while (tried := fit(coefficients + step)) < best - 1e-9:
            step /= 2
        coefficients, gain, best = coefficients + step, tried - best, tried
        if gain < 1e-4:
            break
    return coefficients, best - float(np.linalg.slogdet(curvature)[1]) / 2


def _softmax(score: Doubles, task: Codes) -> Doubles:
    """Within each task."""
    top = np.full(task[-1] + 1, -np.inf)
    np.maximum.at(top, task, score)
    odds = np.exp(score - top[task])
    return np.asarray(odds / np.bincount(task, odds)[task])
