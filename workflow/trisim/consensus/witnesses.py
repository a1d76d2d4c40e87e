"""Whether the other workers can tell a pair of copiers from a pair of experts.

Without gold, experts who agree against the others look just like a ring. The others are believed
only if they are many, and agree among themselves far less than the pair does: otherwise they may
be the ones who share mistakes, as language models and lenient raters do.
"""

import numpy as np

from trisim.consensus.ballots import Ballots
from trisim.consensus.votes import Tally, task_ends
from trisim.core.arrays import UNKNOWN, Codes, Doubles, Flags
from trisim.core.jit import compiled
from trisim.data.triplets import Triplets

_ENOUGH = 5.5  # witnesses, counted by their share of the work, so that passers-by add little
_TIGHTER = 1 / 3  # The pair may disagree at most this part as often as the witnesses do.
# Even experts differ now and then, so fewer witnesses do for a pair that never does.
_ENOUGH_IF_IDENTICAL, _IDENTICAL_TASKS = 2.5, 100
_GOLD_MISTAKES = 5  # shared by the pair; then no witness is needed
_HEARD = 64  # rows of each task


def can_tell(crowd: Triplets, ballots: Ballots) -> Flags:
    """For each pair that is linked in `ballots`."""
    rows, suspected = ballots.rows, np.full(len(crowd), UNKNOWN)
    suspected[rows] = ballots.ballot
    # Those who seldom use a label seldom disagree, so each disagreement is set against chance.
    habits = Tally.count(crowd.worker, crowd.answer, crowd.share, crowd.n_workers)
    variety = 1 - np.bincount(habits.task, habits.support**2, crowd.n_workers).astype(float)
    table = task_ends(crowd), crowd.task, crowd.worker, crowd.answer, crowd.gold, suspected, variety
    found = np.array([_hear(rows[a], rows[b], *table) for a, b in ballots.links])
    shared, apart, witnesses, their_disagreement, mistakes, vindicated, gold_apart = found.T
    identical = (apart == 0) & (shared >= _IDENTICAL_TASKS)
    enough = witnesses >= np.where(identical, _ENOUGH_IF_IDENTICAL, _ENOUGH)
    by_witnesses = enough & (apart <= _TIGHTER * their_disagreement * shared)
    by_gold = mistakes >= _GOLD_MISTAKES + 2 * gold_apart
    return np.asarray(by_gold | (by_witnesses & (vindicated <= mistakes + 1)))


@compiled
def _hear(
    first: Codes,
    second: Codes,
    ends: Codes,
    task: Codes,
    worker: Codes,
    answer: Codes,
    gold: Codes,
    ballot: Codes,
    variety: Doubles,
) -> Doubles:
    """What a pair's shared tasks show, in the order in which `can_tell` names it.

    On gold tasks, the pair is vindicated if it is right against most of the witnesses.
    """
    heard = np.zeros(len(variety), np.intp)
    apart = against = met = differed = squares = mistakes = vindicated = gold_apart = 0
    for link in range(len(first)):
        a, t = first[link], task[first[link]]
        start, last, lead = ends[t - 1] if t else 0, -1, 0
        for row in range(start, min(ends[t], start + _HEARD)):
            if ballot[row] != ballot[a]:
                squares += 2 * heard[worker[row]] + 1
                heard[worker[row]] += 1
                against += answer[row] != answer[a]
                lead += 1 if answer[row] == answer[a] else -1
                if last >= 0:
                    met += 1
                    differed += answer[row] != answer[last]
                last = row
        same = answer[a] == answer[second[link]]
        apart += not same
        if gold[t] != UNKNOWN:
            gold_apart += not same
            mistakes += same and answer[a] != gold[t]
            vindicated += same and answer[a] == gold[t] and lead < 0
    answers = max(heard.sum(), 1)
    witnesses = answers**2 / squares if squares else 0.0
    # Where witnesses seldom meet one another, their disagreement with the pair stands in.
    disagreement = (differed + 5 * against / answers) / (met + 5)
    own = (variety[worker[first[0]]] + variety[worker[second[0]]]) / 2
    disagreement *= min(1.0, own * answers / max(np.sum(heard * variety), 1e-9))
    return np.array([len(first), apart, witnesses, disagreement, mistakes, vindicated, gold_apart])
