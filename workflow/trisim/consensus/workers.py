"""Each worker's accuracy, their skill, and the signs of guessing or of one constant answer."""

import numpy as np
import pandas as pd
from scipy.special import bdtr, ndtri

from trisim.consensus.agreement import positions
from trisim.consensus.votes import Tally, checkable, rows_of, task_ends, vote_shares
from trisim.core.arrays import UNKNOWN, Codes, Doubles, Flags
from trisim.core.jit import compiled
from trisim.core.statistics import wilson
from trisim.data.triplets import Triplets

NEAR_CHANCE = 0.3  # A worker whose skill is surely below this is suspected of guessing.
FEWEST_TASKS = 15  # A worker with fewer tasks than this is not judged to be guessing or poor.
_SURE = 2.33  # This many standard errors give 99% confidence in a one-sided test.
_FOLLOWS = 0.4  # A worker whose Loevinger's H is this high is responding to the task, not guessing.


def by_worker(crowd: Triplets, values: Doubles | Flags) -> Doubles:
    """The rows' values, added up for each worker."""
    return np.bincount(crowd.worker, values, crowd.n_workers).astype(float)


def accuracies(crowd: Triplets, right: Doubles, upheld: Flags, confidence: Doubles) -> pd.DataFrame:
    """Tabulate each worker's `accuracy`, with its 95% limits.

    For each answer, `right` is its chance of being right and `upheld` is whether the vote chose it.
    `confidence` is the vote's confidence on each task.
    """
    counted = crowd.share * checkable(crowd)[crowd.task]
    checked = by_worker(crowd, counted)
    accuracy = by_worker(crowd, counted * right) / np.where(checked, checked, np.nan)
    # An answer that is only probably right is weaker evidence than one checked against gold.
    smoothed = (accuracy * checked + 2) / (checked + 4)
    doubt = by_worker(crowd, counted * right * (1 - right)) / checked.clip(min=1)
    marked = checked * np.maximum(1 - doubt / (smoothed * (1 - smoothed)), 0.1)
    low, high = wilson(accuracy * marked, marked)
    # The vote's own mistakes credit wrong answers and deny right ones, so widen the interval by the
    # share of mistakes that its confidence implies. A mistake that most workers share does not
    # lower the confidence, so the risk also has a floor that grows with the share of dissenters.
    dissent = np.bincount(crowd.task, crowd.share * ~upheld) / crowd.voters
    risk = np.maximum(1 - confidence, 0.3 * dissent * (crowd.gold == UNKNOWN))
    at_risk = ndtri(0.975) * counted * risk[crowd.task] / checked.clip(min=1)[crowd.worker]
    low = accuracy - np.hypot(accuracy - low, by_worker(crowd, at_risk * right))
    high = accuracy + np.hypot(high - accuracy, by_worker(crowd, at_risk * (1 - right)))
    limits = {"accuracy_low": low.clip(min=0), "accuracy_high": high.clip(max=1)}
    return pd.DataFrame({"accuracy": accuracy, **limits})


def habits(crowd: Triplets, upheld: Flags) -> pd.DataFrame:
    """Tabulate, for each worker, the signs of giving one answer whatever the task.

    `favourite` is the worker's commonest answer, and `as_usual` counts the times they gave it.
    `missed` counts those times on which the vote chose another answer. `constant` is the verdict.
    """
    favourite = Tally.count(crowd.worker, crowd.answer, crowd.share, crowd.n_workers).winner
    is_usual = crowd.answer == favourite[crowd.worker]
    varied, as_usual, missed = (
        np.bincount(crowd.worker.compress(rows), minlength=crowd.n_workers)
        for rows in (~is_usual, is_usual, is_usual & ~upheld)
    )
    # A careful worker on a rare label also repeats one answer, but varies it when that is right.
    constant = (varied <= as_usual / 19) & (varied <= missed / 9)
    constant[constant] = bdtr(varied[constant], (varied + missed)[constant], 0.5) < 0.005
    columns = {"favourite": favourite, "as_usual": as_usual, "missed": missed, "constant": constant}
    return pd.DataFrame(columns)


def skills(crowd: Triplets, scale: str, weight: Doubles) -> tuple[Doubles, Doubles]:
    """Estimate each worker's skill, from 0 (guessing) to 1 (always right), and its standard error.

    Two independent workers agree beyond chance by the product of their skills. Skills are fitted to
    those agreements, and not to the vote, which a worker's own answers sway. Gold acts as a worker
    of skill 1. An answer with `weight` below 1, such as a suspected copy, is not used to judge
    other workers. For categories, two answers' agreement is 1 or 0 minus the chance of a match. For
    ordered answers, it is the product of their standardised ranks.
    """
    is_gold = crowd.gold != UNKNOWN
    marked = np.flatnonzero(is_gold[crowd.task])
    gold, (found, possible) = crowd.gold[crowd.task[marked]], np.zeros((2, len(crowd)))
    if scale == "nominal":
        label, value = crowd.answer, np.ones(len(crowd))
        uses = np.bincount(label) / len(crowd)
        golds = np.bincount(gold, minlength=crowd.n_answers) / max(len(gold), 1)
        found[marked] = (label[marked] == gold) - golds[label[marked]]
        possible[marked] = 1 - golds @ golds
    else:
        rank = positions(crowd, "ordinal")
        rank = rank / rank[crowd.answer].std().clip(min=1e-9)
        label, value, uses = np.zeros_like(crowd.answer), rank[crowd.answer], np.zeros(1)
        means = by_worker(crowd, crowd.share * value) / by_worker(crowd, crowd.share).clip(min=1)
        value -= means[crowd.worker]
        truth = rank[gold] - rank[gold].sum() / max(len(gold), 1)
        found[marked], possible[marked] = value[marked] * truth, truth**2

    rows = task_ends(crowd), is_gold, crowd.worker, crowd.share, weight == 1, label, value
    fixed = *rows, uses, float(1 - uses @ uses), found, possible
    skill = np.full(crowd.n_workers, 0.6)
    for _ in range(12):
        agreed, most, misfit = _agreements(skill, skill.clip(0.02, 1), *fixed).T
        # Take half steps, because full steps make two workers' estimates oscillate.
        change = ((agreed + 0.5) / (most + 1) - skill) / 2
        skill = skill + change
        if np.abs(change).mean() < 0.002:
            break
    return skill, np.sqrt(misfit + 1) / (most + 1)


@compiled
def _agreements(
    skill: Doubles,
    trusted: Doubles,
    ends: Codes,
    is_gold: Flags,
    worker: Codes,
    share: Doubles,
    is_peer: Flags,
    label: Codes,
    value: Doubles,
    uses: Doubles,
    room: float,
    found_on_gold: Doubles,
    possible_on_gold: Doubles,
) -> Doubles:
    """Return the three sums for each worker from which `skills` updates its estimates.

    The first is the worker's agreement with others beyond chance. The second is the agreement that
    a perfect worker would have. The third is the squared error of predicting each answer's
    agreement as the worker's skill times the perfect agreement.
    """
    sums, by_label, start = np.zeros((len(skill), 3)), np.zeros(len(uses)), np.uintp(0)
    for t in range(len(ends)):
        trust, squares, end = 0.0, 0.0, np.uintp(ends[t])  # unsigned indices are quicker
        for row in range(start, end):
            own = is_peer[row] * trusted[np.uintp(worker[row])]
            by_label[np.uintp(label[row])] += own * value[row]
            trust, squares = trust + own, squares + own**2
        for row in range(start, end):
            w, k = np.uintp(worker[row]), np.uintp(label[row])
            own = is_peer[row] * trusted[w]
            found = value[row] * (by_label[k] - own * value[row]) - (trust - own) * uses[k]
            possible = room * (squares - own**2)
            if is_gold[t]:
                found, possible = found_on_gold[row], possible_on_gold[row]
            sums[w, 0] += share[row] * found
            sums[w, 1] += share[row] * possible
            sums[w, 2] += share[row] * (found - skill[w] * possible) ** 2
        for row in range(start, end):
            by_label[np.uintp(label[row])] = 0
        start = end
    return sums


def find_guessers(
    crowd: Triplets, scale: str, weight: Doubles, skill: Doubles, error: Doubles
) -> Flags:
    """Mark the workers who answer with no regard to the task. `skills` gives `skill` and `error`.

    A worker with a low skill is suspected. But a strict rater has a low skill too, and so has
    everyone when one label is very rare. So a suspect is cleared if their agreement with the others
    is high enough, relative to the most that their own label frequencies allow (Loevinger's H).
    """
    checked = by_worker(crowd, crowd.share * checkable(crowd)[crowd.task])
    suspected = (skill + _SURE * error < NEAR_CHANCE) & (checked >= FEWEST_TASKS)
    # If most of those who were only spot-checked look bad, the checks were aimed at mistakes.
    spot_checked = (checked > 0) & (2 * checked < by_worker(crowd, crowd.share))
    if spot_checked.any() and np.median(skill[spot_checked]) < NEAR_CHANCE:
        suspected &= ~spot_checked
    if not suspected.any():
        return suspected
    if scale != "nominal":  # Nobody shows skill on a batch whose values are all about the same.
        return suspected & ~_stays_near(crowd)
    rows, votes = np.flatnonzero(suspected[crowd.worker]), vote_shares(crowd, weight)
    suspected &= ~_sent_the_disputes(crowd, weight, votes, rows)
    reference = _clear_answers(crowd, weight, votes, rows)
    rows, reference = rows[reference != UNKNOWN], reference[reference != UNKNOWN]
    worker, answer = crowd.worker[rows], crowd.answer[rows]
    tasks = np.bincount(worker, minlength=crowd.n_workers).clip(min=1)
    agreed = np.bincount(worker, answer == reference, crowd.n_workers) / tasks

    # How often each worker gave each label, and how often the reference did on the same tasks.
    cell, cells = pd.factorize(np.tile(worker, 2) * crowd.n_answers + np.append(answer, reference))
    whose = cells // crowd.n_answers
    own, theirs = (np.bincount(x, minlength=len(cells)) / tasks[whose] for x in np.split(cell, 2))
    chance, most, skew = (
        np.bincount(whose, values, crowd.n_workers)
        for values in (own * theirs, np.minimum(own, theirs), own * theirs * (own + theirs))
    )
    # This is the standard error of the agreement if the answers ignore the task (Fleiss 1969).
    luck = np.sqrt((chance + chance**2 - skew).clip(0) / tasks)
    beyond, needed = agreed - chance, _FOLLOWS * (most - chance)
    follows = beyond > np.maximum(needed, _SURE * luck)
    # A worker who is seldom outvoted gets the benefit of any doubt.
    may_follow = (agreed >= 0.85) & (beyond + _SURE * luck >= needed)
    return np.asarray(suspected & ~follows & ~may_follow)


def _stays_near(crowd: Triplets) -> Flags:
    """Mark the workers whose ordered answers are far nearer to the others' than guesses would be.

    A guess's squared distance from the others' mean is about the answers' variance, or more.
    """
    rank = positions(crowd, "ordinal")[crowd.answer]
    others = np.bincount(crowd.task)[crowd.task] - 1
    miss = rank - (np.bincount(crowd.task, rank)[crowd.task] - rank) / others.clip(min=1)
    return by_worker(crowd, (others > 0) * (miss**2 - 0.7 * rank.var())) < 0


def _sent_the_disputes(crowd: Triplets, weight: Doubles, votes: Tally, rows: Codes) -> Flags:
    """Mark the workers who look like adjudicators, so that they are not flagged as guessing.

    Such a worker gets unusually disputed tasks, yet agrees with the others on those tasks more than
    the others agree among themselves. A worker with enough gold tasks to be judged is not marked.
    """
    worker, marked = crowd.worker[rows], crowd.gold[crowd.task[rows]] != UNKNOWN
    on_gold = np.bincount(worker, marked, crowd.n_workers)
    rows = rows[(crowd.voters[crowd.task[rows]] > 2) & ~marked]
    task, voters = crowd.task[rows], np.bincount(crowd.task, weight)
    given = votes.support * voters[votes.task]
    matches = np.bincount(votes.task, given * (given - 1).clip(min=0))
    alike = (given[votes.locate(task, crowd.answer[rows])] - weight[rows]).clip(min=0)
    others = (voters[task] - weight[rows]).clip(min=2)
    among_others = (matches[task] - 2 * alike) / (others * (others - 1))
    usual = np.sum(matches / (voters * (voters - 1)).clip(min=1)) / max(np.sum(voters > 1), 1)
    keeps_up = np.bincount(crowd.worker[rows], alike / others - among_others, crowd.n_workers) > 0
    harder = np.bincount(crowd.worker[rows], usual - 0.1 - among_others, crowd.n_workers) > 0
    return np.asarray(keeps_up & harder & (on_gold < FEWEST_TASKS))


def _clear_answers(crowd: Triplets, weight: Doubles, votes: Tally, rows: Codes) -> Codes:
    """Return a reference answer against which to judge each of `rows`.

    It is the task's gold answer, or else the answer of over two thirds of the task's other workers,
    or else UNKNOWN.
    """
    task, own = crowd.task[rows], weight[rows]
    everyone, gold = np.bincount(crowd.task, weight)[task], crowd.gold[task]
    # Pair each row with each answer that its task was given.
    row, candidate = rows_of(votes, task)
    is_own = votes.answer[candidate] == crowd.answer[rows][row]
    others = votes.support[candidate] * everyone[row] - own[row] * is_own
    leads = others > 2 / 3 * (everyone - own)[row] + 1e-9
    clear = np.full(len(rows), UNKNOWN)
    clear[row[leads]] = votes.answer[candidate[leads]]
    return np.where(gold == UNKNOWN, clear, gold)
