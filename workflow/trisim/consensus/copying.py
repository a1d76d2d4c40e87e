"""Find the pairs of workers whose answers are too alike for them to have worked alone.

The similarity package finds the pairs that are unusually close. Careful workers are close too, so
each pair is compared with its witnesses, the other workers on its tasks. Without gold, experts who
agree against the witnesses look just like copiers. So a pair is flagged only if it has many
witnesses, and they agree among themselves far less than the pair does. Otherwise the witnesses may
be the ones who share mistakes, as language models and lenient raters do.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from trisim.consensus.dawid_skene import DawidSkene
from trisim.consensus.tempered import Workers, fit_model, untempered
from trisim.consensus.votes import Tally, rows_of, task_ends
from trisim.core.arrays import UNKNOWN, Codes, Doubles, Flags
from trisim.core.jit import compiled
from trisim.data.triplets import Triplets
from trisim.similarity.closeness import close_pairs

_ENOUGH_WITNESSES = 5.5  # Witnesses are weighted by their work, so occasional ones add little.
_ERRORS = np.array([1, 0.7, 0.5, 0.3, 0.1])[:, None]  # multipliers to try on a suspect's error rate
_COPIED = 0.96  # the share of another's answers that a copier is taken to repeat
_DOUBT = 0.02  # Even gold, or a unanimous crowd, is sometimes wrong.
_DEPENDENT = 0.025  # a correlation between errors that independent workers seldom show


@dataclass(frozen=True)
class Copies:
    """The pairs of workers who seem to copy, and the weights that stop them from swaying the vote.

    Attributes
    ----------
    pairs : the two workers' codes for each flagged pair, the surest pair first.
    evidence : for each pair, the log of how much likelier its answers are if one of them copies.
    weight : each row's weight in the vote. Copiers on the same task share a weight of 1.
    taught : each row's weight when the workers' accuracy is learnt. Unflagged pairs that may be one
        model run twice share a weight here too, or each would seem to prove the other right.
    """

    pairs: Codes
    evidence: Doubles
    weight: Doubles
    taught: Doubles


def find_copies(crowd: Triplets) -> Copies:
    close, compared = close_pairs(crowd)
    if not len(pairs := np.column_stack([close["a"], close["b"]])):
        return Copies(pairs, np.zeros(0), crowd.share, crowd.share)
    suspects = _Suspects.of(crowd, pairs)
    if (step := len(crowd) // 50_000) > 1:
        # A sample of tasks is enough, if it keeps the gold and up to 2,000 of each pair's tasks.
        every = 1 + np.bincount(suspects.pair)[suspects.pair] // 2000
        tasks = (np.arange(crowd.n_tasks) % step == 0) | (crowd.gold != UNKNOWN)
        tasks[crowd.task[suspects.a[np.arange(len(every)) % every == 0]]] = True
        suspects = _Suspects.of(crowd.subset(tasks=tasks), pairs)
    # Workers cleared of copying can be witnesses, so the remaining pairs are judged again.
    while not (witnesses := _witnesses(suspects)).all():
        suspects = suspects.only(witnesses > 0)
    # Any of the pairs that were compared could have stood out by luck, so the bar rises with them.
    tested, bar = suspects.only(witnesses >= _ENOUGH_WITNESSES), np.log(max(compared, 100))
    while not (guilty := (evidence := _log_ratios(tested)) > bar).all():
        tested = tested.only(guilty)
    surest = np.argsort(-evidence, kind="stable")
    accused = tested.pairs[surest]
    taught = weight = _Suspects.of(crowd, accused).weight if len(accused) else crowd.share
    # If errors are correlated, an unproven pair may be one model run twice, so it counts once.
    is_busy = np.bincount(suspects.pair) >= suspects.crowd.n_tasks / 10
    unproven = suspects.pairs[is_busy & (witnesses < _ENOUGH_WITNESSES)]
    if len(unproven) and Workers.fit(crowd, weight).correlation > _DEPENDENT:
        taught = _Suspects.of(crowd, np.vstack([accused, unproven])).weight
    return Copies(accused, evidence[surest], weight, taught)


def _is_in(crowd: Triplets, pairs: Codes) -> Flags:
    """Which rows are by a worker who is in one of the pairs."""
    return (np.bincount(pairs.ravel(), minlength=crowd.n_workers) > 0)[crowd.worker]


@dataclass(frozen=True)
class _Suspects:
    """The pairs of workers who are suspected of copying, and the tasks that each pair shares.

    `pair`, `a` and `b` have one entry for each shared task: the pair's position in `pairs`, and the
    rows of `crowd` that hold the first and the second worker's answers.
    """

    crowd: Triplets
    pairs: Codes
    pair: Codes
    a: Codes
    b: Codes

    @classmethod
    def of(cls, crowd: Triplets, pairs: Codes) -> Self:
        rows = np.flatnonzero(_is_in(crowd, pairs) & (crowd.share == 1))
        row_of = csr_array((rows + 1, (crowd.worker[rows], crowd.task[rows])))  # 0 means no row
        first, second = row_of[pairs[:, 0]], row_of[pairs[:, 1]]
        a, b = (first * (second > 0)).tocoo(), (second * (first > 0)).tocoo()
        return cls(crowd, pairs, a.row.astype(np.intp), a.data - 1, b.data - 1)

    def only(self, kept: Flags) -> "_Suspects":
        links, number = kept[self.pair], np.cumsum(kept) - 1
        pair = number[self.pair[links]]
        return _Suspects(self.crowd, self.pairs[kept], pair, self.a[links], self.b[links])

    @cached_property
    def ring(self) -> Codes:
        """Give each answer a group number, or "ring", to show which answers may be copies.

        Answers to one task share a ring if a chain of suspected pairs links their workers.
        """
        ring, a, b = np.arange(len(self.crowd)), self.a, self.b
        while (ring[a] != ring[b]).any():  # Rings are small, so this beats SciPy's graph routines.
            np.minimum.at(ring, np.append(a, b), ring[np.append(b, a)])
        return ring

    @cached_property
    def weight(self) -> Doubles:
        """Each answer's weight in the vote. Suspects who are linked on a task share one vote."""
        return self.crowd.share / np.bincount(self.ring)[self.ring]

    def total(self, values: Doubles | Flags) -> Doubles:
        """Add up `values`, which has an entry for each shared task, for each pair."""
        return np.bincount(self.pair, values, len(self.pairs)).astype(float)


def _witnesses(suspects: _Suspects) -> Doubles:
    """Count each suspected pair's witnesses, who are the other workers on the pair's tasks.

    The count is 0 if the pair is cleared of copying. It is infinite if the evidence of copying is
    so strong that no more witnesses are needed.
    """
    crowd, a, total = suspects.crowd, suspects.a, suspects.total
    same, gold = crowd.answer[a] == crowd.answer[suspects.b], crowd.gold[crowd.task[a]]
    both_right, marked = same & (crowd.answer[a] == gold), gold != UNKNOWN
    shared, apart, mistakes = np.bincount(suspects.pair), total(~same), total(same & marked)
    mistakes -= total(both_right)
    habits = Tally.count(crowd.worker, crowd.answer, crowd.share, crowd.n_workers)
    variety = 1 - np.bincount(habits.task, habits.support**2, crowd.n_workers).astype(float)
    rows = task_ends(crowd), crowd.task, crowd.worker, crowd.answer, suspects.ring
    count, disagreement, theirs, vindicated = _hear(shared, a, both_right, variety, *rows).T
    # Workers who seldom use a label seldom disagree, so less is expected of such a pair.
    disagreement *= np.minimum(variety[suspects.pairs].mean(axis=1) / theirs.clip(min=1e-9), 1)
    too_close = (count >= 1.5) & (apart <= shared * disagreement / 3) & (vindicated <= mistakes + 1)
    # Even experts sometimes differ, so three witnesses are enough if the pair never does.
    count[(count >= 2.5) & (apart == 0) & (shared >= 100)] = np.inf
    by_gold = mistakes >= 5 + 2 * total(marked & ~same)
    return np.select([by_gold, too_close], [np.inf, count])


@compiled
def _hear(
    shared: Codes,
    links: Codes,
    both_right: Flags,
    variety: Doubles,
    ends: Codes,
    task: Codes,
    worker: Codes,
    answer: Codes,
    ring: Codes,
) -> Doubles:
    """Summarise each suspected pair's witnesses, who are the other workers on the pair's tasks.

    Return four columns: the effective number of witnesses, how often they disagree with each other,
    their mean `variety` (the chance that two of a worker's answers differ), and the number of gold
    tasks on which the pair is right and most witnesses are wrong.
    """
    found, link = np.zeros((len(shared), 4)), 0
    for pair in range(len(shared)):
        heard = np.zeros(len(variety), np.intp)
        total = squares = against = met = differed = 0
        for a in links[link : link + shared[pair]]:
            start, last, lead = ends[task[a] - 1] if task[a] else 0, -1, 0
            for row in range(start, min(ends[task[a]], start + 64)):  # Read at most 64 answers.
                if ring[row] != ring[a]:
                    total, squares = total + 1, squares + 2 * heard[worker[row]] + 1
                    heard[worker[row]] += 1
                    found[pair, 2] += variety[worker[row]]
                    against += answer[row] != answer[a]
                    lead += 1 if answer[row] == answer[a] else -1
                    met += last >= 0
                    differed += last >= 0 and answer[row] != answer[last]
                    last = row
            found[pair, 3] += both_right[link] and lead < 0
            link += 1
        if total:
            found[pair, 0] = total * total / squares
            # If witnesses seldom share a task, their disagreement with the pair is used instead.
            found[pair, 1] = (differed + 5 * against / total) / (met + 5)
            found[pair, 2] /= total
    return found


def _log_ratios(suspects: _Suspects) -> Doubles:
    """For each pair of workers, the log-likelihood ratio of copying against working alone.

    Agreeing on an easy task is no evidence of copying. Agreeing on an answer that the task's other
    workers reject is strong evidence.
    """
    crowd = suspects.crowd
    if not len(rows := np.flatnonzero(_is_in(crowd, suspects.pairs))):
        return np.zeros(0)
    worker, answer = crowd.worker[rows], crowd.answer[rows]
    right, hit, slip = _by_the_witnesses(suspects, rows)
    right += _DOUBT * (np.bincount(crowd.answer)[answer] / len(crowd) - right)
    # Try several models of honest work: the fitted error rate; fractions of it, because sharing a
    # vote makes experts look worse; and answers given out of habit, whatever the task.
    habits = Tally.count(worker, answer, np.ones(len(rows)), crowd.n_workers)
    by_habit = habits.support[habits.locate(worker, answer)]
    hit = np.vstack([1 - _ERRORS * (1 - hit), by_habit])
    slip = np.vstack([_ERRORS * slip, by_habit])
    alone = right * hit + (1 - right) * slip
    # Each model must fit all of the two workers' answers, including those on unshared tasks.
    fits = np.array([np.bincount(worker, np.log(account)) for account in alone])
    fits = fits[:, suspects.pairs].sum(axis=2)

    def log_likelihood(ratios: Doubles) -> Doubles:
        """Return `fits` plus the logs of `ratios`, summed over each pair's shared tasks.

        The result has a row for each model of honest work, and a column for each pair.
        """
        return np.asarray(fits + [suspects.total(account) for account in np.log(ratios)])

    a, b = np.searchsorted(rows, [suspects.a, suspects.b])
    same, slips = answer[a] == answer[b], slip[:, a] * slip[:, b]
    agreeing = right[a] * hit[:, a] * hit[:, b] + (1 - right[a]) * slips
    differing = right[a] * hit[:, a] * slip[:, b] + right[b] * slip[:, a] * hit[:, b]
    differing += (1 - right[a] - right[b]).clip(min=0) * slips
    honest = log_likelihood(np.where(same, agreeing, differing) / (alone[:, a] * alone[:, b]))
    either_way = (log_likelihood(_COPIED * same / alone[:, x] + 1 - _COPIED) for x in (a, b))
    return np.asarray(np.logaddexp(*either_way).max(axis=0) - np.log(2) - honest.max(axis=0))


def _by_the_witnesses(suspects: _Suspects, rows: Codes) -> tuple[Doubles, Doubles, Doubles]:
    """Return three probabilities for each answer in `rows`.

    The first is that the answer is right, judged without the votes of its worker and of their
    suspected partners. The second is that the worker would give this answer if it were the truth.
    The third is that they would give it if it were not.
    """
    # Copiers would vouch for one another, so they share a vote in the model that judges them.
    crowd, weight = suspects.crowd, suspects.weight
    model = fit_model(crowd, weight, settled=0.01)
    if isinstance(model, DawidSkene):
        truths = Tally.of_matrix(model.belief)
    else:
        truths = untempered(model, crowd, weight)
    worker, answer = crowd.worker[rows], crowd.answer[rows]
    # Pair each row with each label that may be its task's truth.
    place, candidate = rows_of(truths, crowd.task[rows])
    truth, belief = truths.answer[candidate], truths.support[candidate]
    own = weight[rows][place] * model.evidence(worker[place], answer[place], truth)
    cell = pd.factorize(suspects.ring[rows][place] * crowd.n_answers + truth)[0]
    odds, is_wrong = belief / np.exp(np.bincount(cell, own))[cell], truth != answer[place]
    gives = model.likelihood(worker[place], answer[place], truth)
    # The remaining probability is on labels that nobody gave. Any wrong label can represent them.
    rest = (1 - np.bincount(place, belief)).clip(min=1e-12)
    rest_odds = rest / model.likelihood(worker, answer, (answer + 1) % crowd.n_answers)
    right, wrong = np.bincount(place, odds * ~is_wrong), np.bincount(place, odds * is_wrong)
    slip = (np.bincount(place, odds * is_wrong * gives) + rest) / (wrong + rest_odds)
    return right / (right + wrong + rest_odds), model.likelihood(worker, answer, answer), slip
