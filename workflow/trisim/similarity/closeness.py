"""The pairs of workers who agree far more than they usually do, found without listing all pairs.

The work follows the answers. Where tasks have many workers, a sample of each worker's tasks is
compared, and a task with more than `MOST_VOTERS` is left out.
"""

import numpy as np
import pandas as pd

from trisim.core.arrays import Codes, Doubles
from trisim.core.jit import compiled
from trisim.data.triplets import Triplets

MOST_VOTERS = 2000
_FEWEST_SHARED = 15  # tasks, for two workers to be compared
_SAMPLED_TASKS = 64
_CLOSE = 0.2  # a close pair's disagreement, as a part of what is usual for its members
_LENIENCE = 3.0  # log-odds below Bonferroni's bar: the pairs are suspects, still to be tested
_CLOSEST = 4


def close_pairs(triplets: Triplets) -> tuple[pd.DataFrame, int]:
    """The codes `a` < `b` of each worker's closest few, and how many pairs were compared.

    `very_close` marks those who hardly disagree at all.
    """
    worker, answer, voters = triplets.worker, triplets.answer, triplets.voters
    if triplets.share.min() < 1 or voters.max() > MOST_VOTERS:
        keep = (triplets.share == 1) & (voters <= MOST_VOTERS)[triplets.task]
        worker, answer, voters = worker[keep], answer[keep], np.bincount(triplets.task[keep])
    n_workers, sampled = triplets.n_workers, int(voters @ voters) > _SAMPLED_TASKS * len(worker)
    found, compared, differs = _count_pairs(
        worker, answer, voters, n_workers, triplets.n_answers, sampled
    )
    a, b, shared, apart = np.array(found, np.intp).reshape(-1, 4).T
    usual = (differs[a] + differs[b]) / 2
    if len(a) and not sampled:
        # Independent workers agree beyond chance by the product of their skills, which clears most
        # experts. A ring's members raise one another's skill, so they must share little work.
        done, uses = np.bincount(worker, minlength=n_workers), np.bincount(answer)
        chance = 1 - uses @ uses / len(worker) ** 2  # of disagreeing
        kappa = (1 - differs / max(float(chance), 1e-9)).clip(min=0)
        typical = max(float(np.average(kappa, weights=done)), 0.05)
        product = np.minimum(kappa[a], kappa[b]) ** 2 / typical
        expected = np.clip(chance * (1 - product), usual / 8, usual)
        usual = np.where(4 * shared < np.maximum(done[a], done[b]), expected, usual)
    close = np.minimum(usual, 0.5) * _CLOSE
    ratio = apart * np.log(close / usual) + (shared - apart) * np.log((1 - close) / (1 - usual))
    notable = np.flatnonzero(ratio > max(2, np.log(compared + 1) - _LENIENCE))
    notable = notable[np.argsort(-ratio[notable], kind="stable")]
    ends = np.column_stack([a[notable], b[notable]]).ravel()
    order, rank = np.argsort(ends, kind="stable"), np.empty_like(ends)
    rank[order] = np.arange(len(ends)) - np.searchsorted(ends[order], ends[order])
    kept = notable[(rank < _CLOSEST).reshape(-1, 2).any(axis=1)]
    a, b, very_close = np.minimum(a, b), np.maximum(a, b), apart < shared * close / 2
    kept = kept[np.sort(np.unique((a * n_workers + b)[kept], return_index=True)[1])]
    return pd.DataFrame({"a": a[kept], "b": b[kept], "very_close": very_close[kept]}), compared


@compiled
def _count_pairs(
    worker: Codes, answer: Codes, voters: Codes, n_workers: int, n_answers: int, sampled: bool
) -> tuple[list[int], int, Doubles]:
    """The closer pairs' (a, b, shared, apart) in one flat list; the number of pairs compared; and
    how often each worker disagrees with another.
    """
    first = np.zeros(n_workers + 1, np.intp)
    for w in worker:
        first[w + 1] += 1
    first = np.cumsum(first)
    # By worker: their answer, and the range of rows that it is compared with.
    visits, free = np.empty((len(worker), 3), np.int32), first.copy()
    packed = np.empty((len(worker), 2), np.uint32)
    met, differed, given = np.ones(n_workers), np.ones(n_workers) / 2, np.zeros(n_answers, np.intp)
    end = 0
    for size in voters:
        start, end = end, end + size
        for row in range(start, end):
            given[answer[row]] += 1
        for row in range(start, end):
            w = worker[row]
            met[w] += size - 1
            differed[w] += size - given[answer[row]]
            packed[row, 0], packed[row, 1] = w, answer[row]
            visit = free[w]
            visits[visit, 0], visits[visit, 2] = answer[row], end
            visits[visit, 1] = start if sampled else row + 1
            free[w] += 1
        for row in range(start, end):
            given[answer[row]] = 0

    found, compared = [0][:0], 0
    # One number holds both counts: tasks shared in the low half, and disagreements in the high.
    counts, partners = np.zeros(n_workers, np.int64), np.empty(n_workers + 1, np.uint32)
    for a in range(n_workers):
        n_partners = np.uintp(0)
        step = max(1, (first[a + 1] - first[a]) // _SAMPLED_TASKS) if sampled else 1
        for visit in range(first[a], first[a + 1], step):
            for row in range(np.uintp(visits[visit, 1]), np.uintp(visits[visit, 2])):
                b = packed[row, 0]
                counts[b] += 1 + ((packed[row, 1] != visits[visit, 0]) << 32)
                if counts[b] & 0xFFFFFFFF == _FEWEST_SHARED:
                    partners[n_partners] = b
                    n_partners += np.uintp(1)
        for b in partners[:n_partners]:
            compared += b > a
            shared, apart = counts[b] & 0xFFFFFFFF, counts[b] >> 32
            usual = (differed[a] + differed[b]) / (met[a] + met[b])
            if a != b and apart < shared * min(0.6 * usual, 1 / 3):
                for value in a, np.intp(b), shared, apart:
                    found.append(int(value))
        if (first[a + 1] - first[a]) * 128 > n_workers:  # then quicker than going back over them
            counts[:] = 0
            continue
        for visit in range(first[a], first[a + 1], step):
            for row in range(visits[visit, 1], visits[visit, 2]):
                counts[packed[row, 0]] = 0
    return found, compared, differed / met
