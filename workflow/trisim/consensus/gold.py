"""Use gold (known) answers to reweigh the workers, calibrate the confidence and score the vote."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import chdtrc, expit, logit

from trisim.consensus.votes import Tally, vote_shares
from trisim.core.arrays import UNKNOWN, Codes, Doubles, Flags
from trisim.core.statistics import Interval, paired_interval, wilson
from trisim.data.triplets import Triplets

FEWEST_GOLD = 5  # With fewer gold tasks, the regression and the cross-validation are skipped.
_UNLIKE = 0.005  # the significance level of the two tests of whether gold is a random sample
_SHIFTED_LABELS = 8  # The regression may shift this many of the commonest labels.


@dataclass(frozen=True)
class Validation:
    """The vote's accuracy on gold tasks, measured with their gold answers hidden from the vote.

    `majority` is a plain majority's accuracy on the same tasks. If the answers are quantities, both
    figures are root mean squared errors, and the plain mean takes the majority's place.
    """

    accuracy: Interval  # with its 95% limits
    majority: float
    tasks: int
    representative: bool  # False if the gold tasks are unlike the rest, in labels or in difficulty

    @classmethod
    def of(cls, crowd: Triplets, ours: Doubles, plain: Doubles, are_errors: bool) -> Self:
        """Summarise the gold tasks' scores under the chosen method (`ours`) and majority (`plain`).

        `are_errors` says that the scores are numeric errors, rather than credits from 0 to 1.
        """
        tasks, like = len(ours), _is_representative(crowd)
        if not are_errors:
            accuracy = Interval(float(ours.mean()), *map(float, wilson(ours.sum(), tasks)))
            return cls(accuracy, float(plain.mean()), tasks, like)
        squares = paired_interval(ours**2, 0)
        rmse = Interval(*np.sqrt([squares.mean, max(squares.low, 0), squares.high]).tolist())
        return cls(rmse, float(np.sqrt(np.mean(plain**2))), tasks, like)


def _is_representative(crowd: Triplets) -> bool:
    """Whether the gold tasks resemble the others in their winning labels and their agreement."""
    known, votes = crowd.gold != UNKNOWN, vote_shares(crowd)
    if known.all():
        return True
    expected = np.bincount(votes.winner) * known.mean()
    # Rare labels are pooled, as the chi-squared test needs.
    group = np.where(expected < 3, 0, np.arange(len(expected)) + 1)[votes.winner]
    seen, sizes = np.bincount(group, known), np.bincount(group)
    seen, sizes = seen[sizes > 0], sizes[sizes > 0]
    labels = np.sum((seen - sizes * known.mean()) ** 2 / sizes) / known.var()
    return bool(chdtrc(max(len(sizes) - 1, 1), labels) > _UNLIKE) and _as_contested(votes, known)


def _as_contested(votes: Tally, known: Flags) -> bool:
    """Whether the workers agree on the `known` tasks about as much as on the others."""
    lead = votes.confidence - votes.confidence.mean()
    return bool(chdtrc(1, lead[known].sum() ** 2 / max(lead @ lead * known.var(), 1e-9)) > _UNLIKE)


def calibrate(crowd: Triplets, confidence: Doubles, credit: Doubles, claimed: Doubles) -> Doubles:
    """Correct each task's `confidence` by Platt scaling, fitted to held-out gold tasks.

    On those tasks, `claimed` is the vote's confidence and `credit` is how right it was, from 0 to
    1. Gold tasks that are unlike the rest are often the easy ones, so they can only lower the
    confidence. They are ignored if they also lack common labels, or if the vote gets most of them
    wrong.
    """
    known, like = crowd.gold != UNKNOWN, _is_representative(crowd)
    if not like and (np.isin(crowd.answer, crowd.gold).mean() < 0.9 or credit.mean() < 0.5):
        return confidence
    seen, wanted = (logit(x.clip(1e-3, 1 - 1e-3)) for x in (claimed, confidence))
    features, change = np.column_stack([np.ones(len(seen)), seen - seen.mean()]), np.zeros(2)
    ridge = np.diag([2.0, 8.0])  # This penalty keeps both corrections near 0.
    for _ in range(50):  # A bound on the curvature makes every step an improvement.
        slope = features.T @ (credit - expit(seen + features @ change)) - ridge @ change
        change += np.linalg.solve(features.T @ features / 4 + ridge, slope)
    corrected = expit(wanted + change[0] + max(change[1], -0.9) * (wanted - seen.mean()))
    return np.where(known, 1, corrected if like else np.minimum(corrected, confidence))


def learn_from_gold(crowd: Triplets, weight: Doubles, tally: Tally) -> Tally:
    """Revise the model's probabilities in `tally`, if a regression clearly fits the gold better.

    A few gold tasks hardly move a model that is fitted to all the answers, even when they show that
    it trusts the wrong workers. So a logistic regression is fitted to the gold tasks alone. Its
    inputs are the model's probabilities, a vote weighted by each worker's accuracy on gold, and an
    offset for each common label.
    """
    known = crowd.gold != UNKNOWN
    if np.count_nonzero(known) < FEWEST_GOLD or known.all():
        return tally
    shares = np.bincount(tally.answer, tally.support, crowd.n_answers) / tally.support.sum()
    in_gold = np.bincount(crowd.gold[known], minlength=crowd.n_answers)
    if np.any((in_gold == 0) & (shares * known.sum() >= 4)):  # The gold lacks a common label.
        return tally
    # Gold is often a list of the mistakes that someone found, which makes the crowd look usually
    # wrong. So if the majority often fails on gold, use it only if some worker does well on it.
    votes, (accuracy, rates) = vote_shares(crowd), _accuracy_on_gold(crowd)
    shows_an_expert, looks_chosen = np.any(rates >= 0.75), not _as_contested(votes, known)
    if np.nanmean(votes.credit(crowd.gold)[known]) < 0.6:
        if not shows_an_expert:
            return tally
    elif looks_chosen and not (shows_an_expert and np.sum(rates < 0.5) > 1):
        accuracy = np.zeros(len(crowd))  # The gold may list one worker's mistakes, so rate nobody.
    # Gold is often chosen by its label, so reweight it to match the labels' shares in the crowd. A
    # gap of up to 1.5 times is kept, as it may be the crowd's bias that gold should correct.
    ratio = shares * known.sum() / np.maximum(in_gold, 1)
    importance = np.where(known, (ratio / ratio.clip(1 / 1.5, 1.5))[crowd.gold], 0)
    importance *= importance.sum() / max(importance @ importance, 1e-300)

    is_gold = tally.answer == crowd.gold[tally.task]
    contested = (np.bincount(tally.task, is_gold) > 0) & (np.bincount(tally.task) > 1)
    if not len(seen := np.flatnonzero(contested[tally.task])):
        return tally
    # A worker's weight is their log-odds of being right, above chance, and is never negative.
    rivals = min(crowd.n_answers - 1, _SHIFTED_LABELS)
    log_odds = weight * np.log(np.maximum(rivals * accuracy / (1 - accuracy), 1))
    by_gold = np.bincount(tally.locate(crowd.task, crowd.answer), log_odds, len(tally.task))
    scores = np.log(tally.support.clip(min=1e-6)), by_gold
    common = np.argsort(-shares, kind="stable")[:_SHIFTED_LABELS]
    features = np.column_stack([*(x[seen] for x in scores), tally.answer[seen, None] == common])
    tasks, task = np.unique(tally.task[seen], return_inverse=True)
    coefficients, evidence = _regress(features, task, is_gold[seen], importance[tasks])
    # The full regression must beat one that only sharpens or flattens the model's probabilities.
    lead = evidence - _regress(features[:, :1], task, is_gold[seen], importance[tasks])[1]
    if lead < 1.5:
        return tally
    shifts = np.bincount(common, coefficients[2:], crowd.n_answers)
    # Gold that seems hand-picked may not take the model's weight below 0.1.
    least = [0.1 if looks_chosen else -np.inf, 0]
    score = coefficients[:2].clip(least) @ scores + shifts[tally.answer]
    revised = np.bincount(tally.task, tally.support)[tally.task] * _softmax(score, tally.task)
    # A small lead can be luck, so the two are averaged by the chance that the regression is the
    # better one. That is unlikely beforehand if the workers seem to err independently (low doubt).
    trust = float(expit(lead - 5 * (1 - tally.doubt)))
    support = tally.support + trust * (revised - tally.support)
    return replace(tally, support=support, doubt=(1 - trust) * tally.doubt)


def _accuracy_on_gold(crowd: Triplets) -> tuple[Doubles, Doubles]:
    """Return two estimates of the workers' accuracy on gold tasks.

    The first has an entry for each answer: its worker's accuracy on the other gold tasks, shrunk
    towards the crowd's. The second is the plain accuracy of each worker with at least eight gold
    tasks.
    """
    gold = crowd.gold[crowd.task]
    marked, right = crowd.share * (gold != UNKNOWN), crowd.share * (gold == crowd.answer)
    typical = (right.sum() + 1) / (marked.sum() + 2)
    all_right, all_marked = np.bincount(crowd.worker, right), np.bincount(crowd.worker, marked)
    right, marked = all_right[crowd.worker] - right, all_marked[crowd.worker] - marked
    tested = all_marked >= 8
    return (right + 4 * typical) / (marked + 4), all_right[tested] / all_marked[tested]


def _regress(
    features: Doubles, task: Codes, target: Flags, importance: Doubles
) -> tuple[Doubles, float]:
    """Fit a conditional logit by Newton's method. Return its coefficients and log-evidence.

    The coefficients have a normal prior with variance 1. Its mean is 1 for the first coefficient
    and 0 for the others. The evidence is the marginal likelihood, by Laplace's approximation.
    """
    identity, weight = np.eye(features.shape[1]), importance[task]
    starts = np.flatnonzero(np.diff(task, prepend=-1))

    def fit(coefficients: Doubles) -> float:
        chance = _softmax(features @ coefficients, task).clip(min=1e-300)
        penalty = np.sum((coefficients - identity[0]) ** 2) / 2
        return float(weight * target @ np.log(chance) - penalty)

    coefficients, best = identity[0], fit(identity[0])
    for _ in range(30):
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
    """The scores of each task's candidates, as probabilities that add up to 1."""
    top = np.full(task[-1] + 1, -np.inf)
    np.maximum.at(top, task, score)
    odds = np.exp(score - top[task])
    return np.asarray(odds / np.bincount(task, odds)[task])
