"""Decide each task's answer, whether it is a category, a level, a quantity or a set of labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import stdtr

from trisim.consensus.agreement import positions
from trisim.consensus.votes import Tally, Voter, checkable, majority
from trisim.consensus.workers import skills
from trisim.core.arrays import UNKNOWN, Codes, Doubles, Flags
from trisim.data.answers import spell_set
from trisim.data.triplets import Triplets

_PRIOR_ANSWERS = 10  # the strength of the priors on a worker's bias and variance
_SHARED = 0.4  # the part of an answer's variance that a task's workers have in common
_FEWEST_TASKS = 20  # A label of a set needs this many tasks to show who can be trusted with it.


@dataclass(frozen=True)
class Decision:
    """Each task's chosen answer (`winner`, a position in `answers`), and the confidence in it.

    `runner_up`, `right` and `score` are functions, so they are computed only when needed. `score`
    takes the code of each task's true answer. It returns how right each chosen answer is, from 0 to
    1, or its numeric error if the scale is interval.
    """

    answers: pd.Index
    winner: Codes
    runner_up: Callable[[], Codes]
    confidence: Doubles
    tied: Flags
    score: Callable[[Codes], Doubles]
    right: Callable[[], Doubles]  # for each row, the chance that it is right
    upheld: Flags  # for each row, whether it is the chosen answer
    support: Tally | None = None  # the support for each answer or, with sets, for each label


def categories(crowd: Triplets, weight: Doubles, vote: Voter, ordered: bool) -> Decision:
    """Choose each task's best-supported answer or, if they are `ordered`, the weighted median."""
    tally = vote(crowd, weight)
    choice = tally.median() if ordered else tally
    winner, every = choice.winner, np.arange(crowd.n_tasks)
    chances = tally if tally.probabilities else choice
    return Decision(
        crowd.answers,
        winner,
        partial(tally.best_but, winner),
        tally.support[tally.locate(every, winner)] if ordered else tally.confidence,
        choice.n_leaders > 1,
        choice.credit,
        partial(chances.chance_of, crowd.task, crowd.answer),
        crowd.answer == winner[crowd.task],
        tally,
    )


def quantities(crowd: Triplets, weight: Doubles, scale: str, weigh: bool) -> Decision:
    """Combine each task's numeric answers by their mean or, on an ordinal scale, their median.

    If `weigh` is set, precise workers count for more.
    """
    position, known = positions(crowd, scale), crowd.gold != UNKNOWN
    task, value = crowd.task, position[crowd.answer]
    spread, margin = float(value.std()) or 1.0, reach(crowd, scale)
    bias, tamed = np.zeros(len(crowd)), value
    if weigh:
        tamed = _without_slips(crowd, value)
        bias, precision = _steadiness(crowd, weight, position, tamed)
        # Precision alone would favour those who always answer near the middle.
        done = np.bincount(crowd.worker, minlength=crowd.n_workers)
        skill = skills(crowd, scale, weight)[0].clip(0.05, 1)
        skill = (done * skill + _PRIOR_ANSWERS * skill.mean()) / (done + _PRIOR_ANSWERS)
        weight = weight * precision * skill[crowd.worker]
    total = np.bincount(task, weight)
    centre = np.bincount(task, weight * (tamed - bias)) / total
    centre = np.where(known, position[crowd.gold], centre.clip(value.min(), value.max()))

    # The confidence comes from Student's t, with each task's variance shrunk towards the usual one.
    voters = total**2 / np.bincount(task, weight**2 / crowd.share)
    squares = voters * np.bincount(task, weight * (value - bias - centre[task]) ** 2) / total
    usual = (squares.sum() + spread**2) / (np.sum(voters - 1) + 1)
    error = np.sqrt((squares + 2 * usual) / (voters + 1) * (_SHARED + (1 - _SHARED) / voters))
    confidence = np.where(known, 1, 2 * stdtr(voters + 1, margin / error) - 1)

    if scale == "ordinal":
        middle = categories(crowd, weight, majority, ordered=True)
        centre = position[middle.winner]
    near = np.abs(value - centre[task]) <= margin
    right = near.astype(float).copy
    if scale == "ordinal":
        score = partial(_is_near, centre, position, margin)
        return replace(middle, confidence=confidence, score=score, right=right, upheld=near)
    every, none = np.arange(crowd.n_tasks), np.full(crowd.n_tasks, UNKNOWN)
    score = partial(_error, centre, position)
    return Decision(pd.Index(centre), every, none.copy, confidence, none == 0, score, right, near)


def reach(crowd: Triplets, scale: str) -> float:
    """How far a numeric answer may be from the truth and count as right: half the answers' SD."""
    return (float(positions(crowd, scale)[crowd.answer].std()) or 1.0) / 2


# A `Decision` stores the next three functions as partials, because a lambda cannot be pickled.
def _error(estimate: Doubles, position: Doubles, truth: Codes) -> Doubles:
    return estimate - position[truth]


def _is_near(estimate: Doubles, position: Doubles, margin: float, truth: Codes) -> Doubles:
    return (np.abs(estimate - position[truth]) <= margin).astype(float)


def _credit(winner: Codes, as_winner: Codes, truth: Codes) -> Doubles:
    return np.asarray(as_winner[truth] == winner, float)


def _without_slips(crowd: Triplets, value: Doubles) -> Doubles:
    """Clip the values that lie far from their task's median, such as a misplaced decimal point."""
    median = pd.Series(value).groupby(crowd.task).transform("median").to_numpy(float)
    miss, judged = value - median, crowd.voters[crowd.task] > 2
    if not len(misses := np.abs(miss[judged & (miss != 0)])):
        return value
    far = 6 * np.median(misses)
    return np.where(judged, median + miss.clip(-far, far), value)


def _steadiness(
    crowd: Triplets, weight: Doubles, position: Doubles, value: Doubles
) -> tuple[Doubles, Doubles]:
    """Estimate each worker's bias and precision on numeric answers. Return both for each row.

    An answer is compared with its task's gold answer or, without one, with the other workers' mean.
    """
    task, worker = crowd.task, crowd.worker
    gold, counted = crowd.gold[task], crowd.share * checkable(crowd)[task]
    answered = np.bincount(worker, counted) + _PRIOR_ANSWERS
    bias, precision = np.zeros(len(crowd)), np.ones(len(crowd))
    for _ in range(5):
        own = weight * precision
        others, sums = (np.bincount(task, x)[task] - x for x in (own, own * (value - bias)))
        miss = value - np.where(gold == UNKNOWN, sums / np.maximum(others, 1e-9), position[gold])
        bias = (np.bincount(worker, counted * miss) / answered)[worker]
        bias -= np.average(bias, weights=weight) * np.all(gold == UNKNOWN)
        squares = np.bincount(worker, counted * (miss - bias) ** 2)
        if not (usual := squares.sum() / max(counted.sum(), 1)):
            break
        precision = (usual * answered / (squares + _PRIOR_ANSWERS * usual))[worker]
    return bias, precision


def label_sets(crowd: Triplets, weight: Doubles, vote: Voter) -> Decision:
    """Choose a set of labels for each task, by a separate yes-or-no vote on each label.

    A label whose vote is tied is left out of the set.
    """
    assert crowd.label_sets is not None
    holders: dict[str, list[int]] = {}
    for answer, labels in enumerate(crowd.label_sets):
        for label in labels:
            holders.setdefault(label, []).append(answer)
    chosen: list[set[str]] = [set() for _ in range(crowd.n_tasks)]
    confidence, tied = np.ones(crowd.n_tasks), np.zeros(crowd.n_tasks, bool)
    least, doubtful, right = confidence.copy(), np.full(crowd.n_tasks, None), np.ones(len(crowd))
    cap, support = confidence.copy(), [(np.arange(0), np.arange(0), np.zeros(0))]
    for number, label in enumerate(sorted(holders)):
        has = np.isin(np.arange(crowd.n_answers), holders[label]).astype(np.intp)
        gold = np.where(crowd.gold == UNKNOWN, UNKNOWN, has[crowd.gold])
        ticks = replace(crowd, answer=has[crowd.answer], answers=pd.RangeIndex(2), gold=gold)
        common = len(np.unique(crowd.task[ticks.answer == 1])) >= _FEWEST_TASKS
        tally = (vote if common else majority)(ticks, weight)
        yes = np.flatnonzero(tally.answer)
        support.append((tally.task[yes], np.full(len(yes), number), tally.support[yes]))
        for task in np.flatnonzero(tally.winner):
            chosen[task].add(label)
        # A label that nobody gave for a task can cap its confidence, but does not multiply it.
        cap = np.minimum(cap, tally.confidence)
        disputed = np.bincount(tally.task) > 1
        confidence *= np.where(disputed | (tally.winner == 1), tally.confidence, 1)
        tied |= tally.n_leaders > 1
        right *= np.where(disputed[crowd.task], tally.chance_of(crowd.task, ticks.answer), 1)
        right *= (ticks.answer == gold[crowd.task]) | (gold[crowd.task] == UNKNOWN)
        closer = disputed & (tally.confidence < least)
        least[closer], doubtful[closer] = tally.confidence[closer], label
    spelt = [spell_set(labels) for labels in chosen]
    spelt += [d and spell_set(labels ^ {d}) for labels, d in zip(chosen, doubtful, strict=True)]
    codes, answers = pd.factorize(pd.Index(spelt, dtype=str))
    winner, runner_up = np.split(codes, 2)
    same = answers.get_indexer(pd.Index([spell_set(labels) for labels in crowd.label_sets]))
    tasks, numbers, chances = map(np.concatenate, zip(*support, strict=True))
    return Decision(
        answers,
        winner,
        runner_up.copy,
        np.minimum(confidence, cap),
        tied,
        partial(_credit, winner, same),
        right.copy,
        same[crowd.answer] == winner[crowd.task],
        Tally(tasks, numbers, chances, crowd.n_tasks),
    )
