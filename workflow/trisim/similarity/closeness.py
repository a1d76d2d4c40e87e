"""Finds pairs of workers who agree far more than they usually do, without listing all pairs.

To keep the time proportional to the number of answers, the search compares only a sample of each
worker's tasks when tasks have many workers. It skips tasks with over `MOST_VOTERS` workers.
"""

import numpy as np
import pandas as pd

from trisim.core.arrays import Codes, Doubles
from trisim.core.jit import kernel
from trisim.data.triplets import Triplets
from trisim.similarity.engine.sparse import Csr, Indices

MOST_VOTERS = 2000
_FEWEST_SHARED = 15  # Two workers are compared only if they share this many tasks.
_SAMPLED_TASKS = 64
_CLOSE = 0.2  # A close pair disagrees this fraction as often as its members usually do.
_LENIENCE = 3.0  # The log-odds threshold is this far below Bonferroni's, as a later test decides.
_CLOSEST = 4


def close_pairs(triplets: Triplets) -> tuple[pd.DataFrame, int]:
    """Return the unusually close pairs of workers, and the number of pairs that were compared.

    The columns `a` and `b` hold worker codes. `very_close` marks pairs who hardly ever disagree.
    """
    worker, task, answer = triplets.worker, triplets.task, triplets.answer
    if triplets.share.min() < 1 or triplets.voters.max() > MOST_VOTERS:
        keep = (triplets.share == 1) & (triplets.voters <= MOST_VOTERS)[task]
        worker, task, answer = worker[keep], task[keep], answer[keep]
    n_workers, voters = triplets.n_workers, np.bincount(task)
    sampled = int(voters @ voters) > _SAMPLED_TASKS * len(worker)
    rows = np.stack([worker, answer], axis=1, dtype=np.uint32, casting="unsafe")
    by_worker = Csr.of(worker, np.arange(len(worker)), n_workers)
    meetings, tallies = np.tile([1, 0.5], (n_workers, 1)), np.zeros(triplets.n_answers, np.intp)
    task_rows = np.empty((len(rows), 2), np.uint32)
    _count_meetings(rows, voters, sampled, tallies, meetings, task_rows)
    inputs = rows, by_worker, task_rows.take(by_worker.indices, axis=0), sampled, meetings
    parts, compared, searched = [], 0, 0
    while searched < n_workers:
        found, counts = np.empty((16 * n_workers, 4), np.intp), np.zeros((2, n_workers), np.intp)
        searched, n_found, n_compared = _find_pairs(*inputs, searched, counts, found)
        parts.append(found[:n_found])
        compared += n_compared
    (a, b, shared, apart), differs = np.concatenate(parts).T, meetings[:, 1] / meetings[:, 0]
    usual = (differs[a] + differs[b]) / 2
    if len(a) and not sampled:
        # Skilled workers agree often without copying, so expect more agreement of them. Do so only
        # if the pair shares few of its tasks, because copiers inflate each other's apparent skill.
        done, uses = np.bincount(worker, minlength=n_workers), np.bincount(answer)
        chance = 1 - uses @ uses / len(worker) ** 2  # how often two random answers differ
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


@kernel
def _count_meetings(
    rows: Indices, voters: Codes, sampled: bool, tallies: Codes, meetings: Doubles, others: Indices
) -> None:
    """For each worker, count others' answers to the same tasks, and how many of those differ.

    The two counts are added to `meetings`. `rows` holds (worker, answer) pairs and must be sorted
    by task. others[i] receives the start and end of the rows that row i is to be compared with.
    """
    end = 0
    for size in voters:
        start, end = end, end + size
        for row in range(start, end):
            tallies[rows[row, 1]] += 1
        for row in range(start, end):
            meetings[rows[row, 0], 0] += size - 1
            meetings[rows[row, 0], 1] += size - tallies[rows[row, 1]]
            others[row, 0], others[row, 1] = start if sampled else row + 1, end
        for row in range(start, end):
            tallies[rows[row, 1]] = 0


@kernel
def _find_pairs(
    rows: Indices,
    by_worker: Csr,
    others: Indices,
    sampled: bool,
    meetings: Doubles,
    first_worker: int,
    scratch: Codes,
    found: Codes,
) -> tuple[int, int, int]:
    """Find pairs of workers who agree unusually often, searching from `first_worker` on.

    Each pair is written to `found` as (a, b, tasks shared, disagreements). The search stops early
    if `found` might overflow. Returns the worker to resume from, the number of pairs found, and the
    number compared.
    """
    # One number holds both counts: tasks shared in the low half, and disagreements in the high.
    (indptr, own_rows), counts, partners, n_found, compared = (
        by_worker,
        scratch[0],
        scratch[1],
        0,
        0,
    )
    for a in range(first_worker, len(counts)):
        if n_found + len(counts) > len(found):
            return a, n_found, compared
        n_partners, done = 0, np.intp(indptr[a + 1] - indptr[a])
        step = done // _SAMPLED_TASKS if sampled and done > _SAMPLED_TASKS else 1
        for visit in range(indptr[a], indptr[a + 1], step):
            answer = rows[own_rows[visit], 1]
            for row in range(others[visit, 0], others[visit, 1]):
                counts[rows[row, 0]] += 1 + ((rows[row, 1] != answer) << 32)
                if counts[rows[row, 0]] & 0xFFFFFFFF == _FEWEST_SHARED:
                    partners[n_partners] = rows[row, 0]
                    n_partners += 1
        for index in range(n_partners):
            b = partners[index]
            shared, apart, compared = counts[b] & 0xFFFFFFFF, counts[b] >> 32, compared + (b > a)
            usual = (meetings[a, 1] + meetings[b, 1]) / (meetings[a, 0] + meetings[b, 0])
            if a != b and apart < shared * min(0.6 * usual, 1 / 3):
                pair, n_found = found[n_found], n_found + 1
                pair[0], pair[1], pair[2], pair[3] = a, b, shared, apart
        if done * 128 > len(counts):  # For a busy worker, it is quicker to clear every count.
            for b in range(len(counts)):
                counts[b] = 0
            continue
        for visit in range(indptr[a], indptr[a + 1], step):
            for row in range(others[visit, 0], others[visit, 1]):
                counts[rows[row, 0]] = 0
    return len(counts), n_found, compared
