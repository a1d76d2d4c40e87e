"""Soft labels: each label's probability of being true, and the share of workers who would give it.

The share is estimated for the whole crowd, not only for the few who saw the task. Each worker's
bias towards certain labels is removed from their answers. The result is then shrunk towards the
labels' overall shares, the more so if workers on one task tend to disagree.
"""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from trisim.consensus.agreement import label_matrix, summing
from trisim.consensus.decisions import Decision
from trisim.consensus.votes import Tally
from trisim.core.arrays import Doubles, totals
from trisim.data.triplets import Triplets

_MOST_LABELS = 32  # With more labels than this, a task has rows only for the labels it was given.
_STEPS = 4


def soft_labels(crowd: Triplets, decision: Decision) -> pd.DataFrame:
    """Tabulate the soft labels, with a row for each `task` and `answer` (both as codes).

    `probability` is the chance that the answer is true. `share` is the estimated share of all
    workers who would give it.
    """
    support = decision.support
    assert support is not None
    given = label_matrix(crowd)[1]
    if not (complete := given.shape[1] <= _MOST_LABELS):
        votes = summing(crowd.task, crowd.share / crowd.voters[crowd.task]) @ given
        # Votes go in the real part and probabilities in the imaginary, so one sum aligns the two.
        cells = votes + csr_array(
            (1j * support.support, (support.task, support.answer)), votes.shape
        )
        cells = cells.sorted_indices().tocoo()
        task, answer, share, chance = cells.row, cells.col, cells.data.real, cells.data.imag
    else:
        shape = crowd.n_tasks, given.shape[1]
        task, answer = np.indices(shape).reshape(2, -1)
        share = _shares(crowd, given).ravel()
        chance = totals(support.task, support.answer, support.support, shape).ravel()
    if not crowd.label_sets and crowd.n_answers > 1:
        chance = _like_confidence(
            Tally(task, answer, chance, crowd.n_tasks), share, decision, complete
        )
    return pd.DataFrame({"task": task, "answer": answer, "probability": chance, "share": share})


def _shares(crowd: Triplets, given: csr_array) -> Doubles:
    """Estimate, for each task and label, the share of all workers who would give that label."""
    by_task = summing(crowd.task, crowd.share)
    by_worker = summing(crowd.worker, crowd.share, crowd.n_workers)
    did = by_task @ summing(crowd.worker, groups=crowd.n_workers).T
    votes, uses = (by_task @ given).toarray(), (by_worker @ given).toarray()
    voters, done = did.sum(axis=1), did.sum(axis=0)
    squares = (given.T @ given.multiply(crowd.share[:, None])).toarray()

    def less(effect: Doubles, sums: Doubles, sizes: Doubles) -> Doubles:
        """Return the sum of outer products, `squares`, with `effect` taken from every answer.

        `effect`, `sums` and `sizes` have a row for each task, or else for each worker.
        """
        return np.asarray(squares - sums.T @ effect - effect.T @ (sums - sizes[:, None] * effect))

    # A worker is compared only with others on the same tasks, since batches differ in their labels.
    leaning = np.zeros_like(uses)
    for _ in range(_STEPS):
        means = (votes - did @ leaning) / voters[:, None]
        leaning = _shrunk(uses - did.T @ means, done, less(means, votes, voters))
        leaning -= done @ leaning / done.sum()
    usual = votes.sum(axis=0) / voters.sum()
    scatter = less(leaning + usual, uses, done)
    found = usual + _shrunk(votes - did @ (leaning + usual), voters, scatter)
    found = found.clip(0, 1) * (usual > 0)
    return np.asarray(found if crowd.label_sets else found / found.sum(axis=1, keepdims=True))


def _shrunk(sums: Doubles, sizes: Doubles, squares: Doubles) -> Doubles:
    """Estimate a random effect on the labels' shares for each task, or for each worker.

    `sums` and `sizes` hold the sum and the number of each one's answer vectors. `squares` is the
    sum of all those vectors' outer products. Effects are shrunk least in the directions in which
    answers agree. For ratings, that direction is high against low, so a vote for 4 also supports 5,
    even if the order of the levels was never declared.
    """
    spread, axes = np.linalg.eigh(squares / sizes.sum())
    spread, axes = np.sqrt(spread[spread > 1e-10]), axes[:, spread > 1e-10]
    white, counts = sums @ (axes / spread), sizes.clip(min=1)[:, None]
    # In this analysis of variance, two extra degrees of freedom pull the correlation towards 1/2.
    between = white.T @ (white / counts)
    within = (sizes.sum() + 1) * np.eye(len(spread)) - between
    noise, turn = np.linalg.eigh(within / (sizes.sum() - np.count_nonzero(sizes) + 2))
    alike = (1 - noise).clip(0, 1)
    effects = white @ turn * alike / (1 + (counts - 1) * alike)
    return np.asarray(effects @ turn.T @ (axes * spread).T)


def _like_confidence(model: Tally, share: Doubles, decision: Decision, complete: bool) -> Doubles:
    """Rescale the labels' probabilities in `model` to agree with the confidence in `decision`.

    Each task's chosen label gets that confidence, and its other labels share the remainder.
    """
    task, chance = model.task, model.support
    is_rival = model.answer != decision.winner[task]
    # The model holds back some probability for the labels that nobody gave.
    spare = (1 - np.bincount(task, chance)).clip(min=1e-12)[task]
    rivals = np.bincount(task, chance * is_rival)[task] + spare
    if complete:
        claim = is_rival * (share + 0.01) * np.where(chance > 0, 1e-9, 1)
        chance = chance + spare * claim / np.bincount(task, claim).clip(min=1e-300)[task]
    confidence = decision.confidence[task]
    return np.where(is_rival, (1 - confidence) * chance / rivals, confidence)
