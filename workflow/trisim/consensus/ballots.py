"""Which rows share one vote: a worker's several answers to a task, and those of linked copiers."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from trisim.consensus.votes import starts_vote
from trisim.core.arrays import UNKNOWN, Codes, Doubles
from trisim.data.triplets import Triplets

Links = list[tuple[Codes, Codes]]  # for each pair, the two workers' rows on the tasks they share
NO_PAIRS = np.empty((0, 2), np.intp)


@dataclass(frozen=True)
class Ballots:
    """`rows` are those that may share a vote, and every other row is a ballot by itself.

    Attributes
    ----------
    ballot : for each of `rows`, the position among them of its ballot's first row.
    links : the pairs' rows, also as positions among `rows`.
    weight : for every row of the crowd, its part of a vote.
    """

    rows: Codes
    ballot: Codes
    links: Links
    weight: Doubles

    @classmethod
    def of(cls, crowd: Triplets, pairs: Codes = NO_PAIRS) -> Self:
        """A link counts only where both answered, so one worker's two matches stay apart."""
        paired = np.zeros(crowd.n_workers, bool)
        paired[pairs] = True
        may_share = crowd.share < 1
        rows = np.flatnonzero(may_share | paired[crowd.worker] if len(pairs) else may_share)
        worker, task = crowd.worker[rows], crowd.task[rows]
        is_first = starts_vote(crowd, rows)
        firsts, ballot = np.flatnonzero(is_first), np.arange(len(rows))
        if not len(pairs):
            return cls(rows, firsts[np.cumsum(is_first) - 1], [], crowd.share)

        small = worker[firsts].astype(np.min_scalar_type(crowd.n_workers))  # sorts by radix
        by_worker = firsts[np.argsort(small, kind="stable")]
        bounds = np.append(0, np.cumsum(np.bincount(small, minlength=crowd.n_workers)))
        links, row_of = [], np.full(crowd.n_tasks, UNKNOWN)
        for pair in pairs:
            a, b = (by_worker[bounds[w] : bounds[w + 1]] for w in pair)
            row_of[task[a]] = a
            met = row_of[task[b]]
            row_of[task[a]] = UNKNOWN
            links.append((met[met != UNKNOWN], b[met != UNKNOWN]))
        a, b = np.hstack(links)
        while (ballot[a] != ballot[b]).any():  # SciPy's graphs take longer to import than this
            np.minimum.at(ballot, np.append(a, b), ballot[np.append(b, a)])
        ballot, weight = ballot[firsts[np.cumsum(is_first) - 1]], crowd.share.copy()
        weight[rows] /= np.bincount(ballot, weight[rows])[ballot]
        return cls(rows, ballot, links, weight)

    def following(self) -> Codes:
        """For every row, the next row of its ballot. The last one leads back to the first."""
        following, order = np.arange(len(self.weight)), np.argsort(self.ballot, kind="stable")
        ballot = self.ballot[order]
        is_last = ballot != np.append(ballot[1:], UNKNOWN)
        following[self.rows[order]] = self.rows[np.where(is_last, ballot, np.roll(order, -1))]
        return following
