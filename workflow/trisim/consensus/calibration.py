"""Check a vote against gold that it has not seen, and correct its confidence."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, expit, logit

from trisim.consensus.ballots import Ballots
from trisim.consensus.decisions import Decider
from trisim.consensus.votes import Tally, vote_shares
from trisim.core.arrays import UNKNOWN, Doubles, Flags
from trisim.core.statistics import Interval, paired_interval, wilson
from trisim.data.triplets import Triplets

FOLDS = 5  # and so the fewest gold tasks that are cross-validated
_UNLIKE = 0.005  # the level of each of the two tests of whether gold is a random sample
_STIFFNESS = np.diag([2.0, 8.0])  # holds the correction's shift and slope near none
_DOMINANT = 0.85  # a label's share of the answers
_CLEAR_SIGNAL = 0.25  # alpha times the number of a voter's peers


@dataclass(frozen=True)
class Validation:
    """The vote on gold tasks whose gold was hidden from it.

    For quantities, the figures are root mean squared errors, and the majority is the plain mean.
    """

    accuracy: Interval  # with its 95% limits
    majority: float
    gain: Interval  # the vote's accuracy less the majority's
    tasks: int
    representative: bool  # False if the gold tasks are unlike the rest, in labels or in difficulty

    @classmethod
    def of(cls, crowd: Triplets, ours: Doubles, plain: Doubles, errors: bool) -> "Validation":
        tasks, like = len(ours), representative(crowd)
        if not errors:
            low, high = map(float, wilson(ours.sum(), tasks))
            accuracy = Interval(float(ours.mean()), low, high)
            return cls(accuracy, float(plain.mean()), paired_interval(ours, plain), tasks, like)
        squares, gain = paired_interval(ours**2, 0), paired_interval(ours**2, plain**2)
        rmse = Interval(*np.sqrt([squares.mean, max(squares.low, 0), squares.high]).tolist())
        theirs = float(np.sqrt(np.mean(plain**2)))
        both = rmse.mean + theirs or 1  # a - b = (a² - b²) / (a + b)
        gain = Interval(gain.mean / both, gain.low / both, gain.high / both)
        return cls(rmse, theirs, gain, tasks, like)


def held_out(crowd: Triplets, ballots: Ballots, decide: Decider) -> tuple[Doubles, Doubles]:
    """Each gold task's score and confidence, from a vote with a fifth of the gold hidden."""
    known = np.flatnonzero(crowd.gold != UNKNOWN)
    fold = np.random.default_rng(0).permutation(len(known)) % FOLDS
    score, confidence = np.empty((2, len(known)))
    for number in range(FOLDS):
        hidden, gold = known[fold == number], crowd.gold.copy()
        gold[hidden] = UNKNOWN
        decision = decide(replace(crowd, gold=gold), ballots)
        score[fold == number] = decision.score(crowd.gold)[hidden]
        confidence[fold == number] = decision.confidence[hidden]
    return score, confidence


def representative(crowd: Triplets) -> bool:
    """Whether the gold tasks could be a random sample, by their votes' labels and unanimity."""
    known = crowd.gold != UNKNOWN
    if known.all():
        return True
    votes = vote_shares(crowd)
    expected = np.bincount(votes.winner) * known.mean()
    # Rare labels are pooled, as the chi-squared test needs.
    group = np.where(expected < 3, 0, np.arange(len(expected)) + 1)[votes.winner]
    seen, sizes = np.bincount(group, known), np.bincount(group)
    seen, sizes = seen[sizes > 0], sizes[sizes > 0]
    labels = np.sum((seen - sizes * known.mean()) ** 2 / sizes) / known.var()
    return bool(chdtrc(max(len(sizes) - 1, 1), labels) > _UNLIKE) and as_contested(votes, known)


def as_contested(votes: Tally, known: Flags) -> bool:
    """Whether the workers agree on the `known` tasks about as much as on the others."""
    lead = votes.confidence - votes.confidence.mean()
    return bool(chdtrc(1, lead[known].sum() ** 2 / max(lead @ lead * known.var(), 1e-9)) > _UNLIKE)


def calibrate(crowd: Triplets, confidence: Doubles, credit: Doubles, claimed: Doubles) -> Doubles:
    """Platt's scaling, from the `credit` that held-out tasks earned and the confidence `claimed`.

    Gold that is unlike the rest is often the easy tasks, so it may only lower the confidence. It
    says nothing if it lacks common labels, or if it is mostly the vote's mistakes.
    """
    known, like = crowd.gold != UNKNOWN, representative(crowd)
    if not like and (np.isin(crowd.answer, crowd.gold).mean() < 0.9 or credit.mean() < 0.5):
        return confidence
    seen, wanted = (logit(x.clip(1e-3, 1 - 1e-3)) for x in (claimed, confidence))
    features, change = np.column_stack([np.ones(len(seen)), seen - seen.mean()]), np.zeros(2)
    for _ in range(50):  # a bound on the curvature makes every step an improvement
        slope = features.T @ (credit - expit(seen + features @ change)) - _STIFFNESS @ change
        change += np.linalg.solve(features.T @ features / 4 + _STIFFNESS, slope)
    corrected = expit(wanted + change[0] + max(change[1], -0.9) * (wanted - seen.mean()))
    return np.where(known, 1, corrected if like else np.minimum(corrected, confidence))


def doubt_chance(crowd: Triplets, votes: Tally, confidence: Doubles) -> Doubles:
    """Lower the confidence towards a blind guess's, if workers agree hardly more than chance."""
    voters, others = crowd.voters, (crowd.voters - 1).clip(min=1)
    pairs = int(voters @ (voters - 1))
    # Every task counts the same, since the disputed ones are often given more answers.
    uses = np.bincount(votes.answer, votes.support) / crowd.n_tasks
    if not pairs or (chance := uses @ uses) > 1 - 1e-9:
        return confidence
    matches = votes.support * (votes.support * voters[votes.task] - 1) / others[votes.task]
    margin = 2 * np.sqrt(2 * chance * (1 - chance) / pairs) + 2 / pairs
    most_alpha = (matches.sum() / np.sum(voters > 1) - chance + margin) / (1 - chance)
    signal = np.clip(most_alpha * pairs / voters.sum() / _CLEAR_SIGNAL, 0, 1)
    if signal == 1:
        return confidence
    # Where nearly every answer is one label, agreement is near chance however good the workers are.
    usual = uses[votes.winner]
    guessed = np.where(usual > _DOMINANT, confidence, np.minimum(usual, confidence))
    return np.where(crowd.gold == UNKNOWN, guessed + signal * (confidence - guessed), 1)
