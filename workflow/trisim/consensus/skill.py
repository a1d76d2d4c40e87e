"""How closely each worker follows the truth, from 0 for guessing to 1.

Two independent workers agree beyond chance by the product of their skills. Fitting that takes no
account of the vote, which a worker's own answers sway. Gold is a peer whose skill is 1.
"""

import numpy as np

from trisim.consensus.agreement import positions
from trisim.consensus.ballots import Ballots
from trisim.consensus.votes import task_ends
from trisim.core.arrays import UNKNOWN, Codes, Doubles
from trisim.core.jit import compiled
from trisim.data.triplets import Triplets

_STEPS = 12
_SETTLED = 0.002  # The fit stops early once the skills change by less than this, on average.


def skills(crowd: Triplets, scale: str, ballots: Ballots) -> tuple[Doubles, Doubles]:
    """Each worker's skill and its standard error. Rows of one ballot do not judge one another.

    For categories, two answers agree by 1 if they match, less the chance of a match. For ordered
    answers, they agree by the product of their standardised ranks.
    """
    n_answers, gold = crowd.n_answers, crowd.gold[crowd.task]
    gold = gold[gold != UNKNOWN]
    if scale == "nominal":
        uses, golds = (
            np.bincount(x, minlength=n_answers) / max(len(x), 1) for x in (crowd.answer, gold)
        )
        kind, means = np.arange(n_answers), np.zeros(crowd.n_workers)
        value = gold_value = np.ones(n_answers)
        room, gold_room = float(1 - uses @ uses), value - golds @ golds
    else:
        value = positions(crowd, "ordinal")
        value = value / value[crowd.answer].std().clip(min=1e-9)
        sums, done = (
            np.bincount(crowd.worker, crowd.share * x, crowd.n_workers)
            for x in (value[crowd.answer], 1)
        )
        kind, means = np.zeros(n_answers, np.intp), sums / done.clip(1)
        uses = golds = np.zeros(n_answers)
        gold_value = value - (value[gold].mean() if len(gold) else 0)
        room, gold_room = 1.0, gold_value**2
    rows = task_ends(crowd), crowd.worker, crowd.answer, crowd.share, ballots.weight
    labels = kind, value, uses, room, crowd.gold, gold_value, golds, gold_room

    skill, fixed = np.full(crowd.n_workers, 0.6), (*rows, ballots.following(), means, *labels)
    for _ in range(_STEPS):
        found, possible, misfit = _agreements(skill, *fixed).T
        # Half steps, or the two sides of each product would swing against each other.
        step = ((found + 0.5) / (possible + 1) - skill) / 2
        skill = skill + step
        if np.abs(step).mean() < _SETTLED:
            break
    return skill, np.sqrt(misfit + 1) / (possible + 1)


@compiled
def _agreements(
    skill: Doubles,
    ends: Codes,
    worker: Codes,
    answer: Codes,
    share: Doubles,
    weight: Doubles,
    following: Codes,
    means: Doubles,
    kind: Codes,
    value: Doubles,
    uses: Doubles,
    room: float,
    gold: Codes,
    gold_value: Doubles,
    golds: Doubles,
    gold_room: Doubles,
) -> Doubles:
    """For each worker: their agreement beyond chance with their peers, what a perfect worker's
    would be, and the squared misfit between the first and their skill's part of the second.
    """
    sums, by_kind, start = np.zeros((len(skill), 3)), np.zeros(len(kind)), 0
    trusted = np.minimum(np.maximum(skill, 0.02), 1.0)
    for t in range(len(ends)):
        trust = squares = 0.0
        for row in range(start, ends[t]):
            w, a = worker[row], answer[row]
            by_kind[kind[a]] += weight[row] * trusted[w] * (value[a] - means[w])
            trust += weight[row] * trusted[w]
            squares += weight[row] * trusted[w] ** 2
        for row in range(start, ends[t]):
            w, a, g = worker[row], answer[row], gold[t]
            own = value[a] - means[w]
            if g != UNKNOWN:
                found = (kind[a] == kind[g]) * own * gold_value[g] - golds[a]
                possible = gold_room[g]
            else:
                alike, peers, peer_squares, other = by_kind[kind[a]], trust, squares, row
                while True:  # round the row's ballot, which is usually the row alone
                    v, b = worker[other], answer[other]
                    part = weight[other] * trusted[v]
                    alike -= (kind[b] == kind[a]) * part * (value[b] - means[v])
                    peers, peer_squares = peers - part, peer_squares - part * trusted[v]
                    other = following[other]
                    if other == row:
                        break
                found, possible = own * alike - peers * uses[a], room * peer_squares
            sums[w, 0] += share[row] * found
            sums[w, 1] += share[row] * possible
            sums[w, 2] += share[row] * (found - skill[w] * possible) ** 2
        for row in range(start, ends[t]):
            by_kind[kind[answer[row]]] = 0
        start = ends[t]
    return sums
