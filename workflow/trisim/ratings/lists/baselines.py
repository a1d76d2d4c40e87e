"""The usual methods, each tuned on the user's own data, for `evaluate` to compare with."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from trisim.core.arrays import UNKNOWN, Codes, Singles
from trisim.core.search import climb
from trisim.ratings.lists import products
from trisim.ratings.lists.log import Log, wanted
from trisim.ratings.lists.products import as_matrix, blocks, scaled, strongest
from trisim.ratings.metrics import ndcg

MAX_EASE = 8000  # workers or tasks, whichever are fewer; it inverts a dense square of that size
TUNING_WORKERS = 3000

# A method takes the input matrix, the workers, the tasks to leave out, and the length of a list.
# It returns each worker's best tasks and their scores, in no order.
Method = Callable[..., tuple[Codes, Singles]]


def ease(
    matrix: csr_array, workers: Codes, seen: csr_array, top: int, penalty: float
) -> tuple[Codes, Singles]:
    """Run exact EASE (Steck 2019), inverting over workers or tasks, whichever are fewer."""
    over_workers = matrix.shape[0] < matrix.shape[1]
    side = matrix.T.tocsr() if over_workers else matrix
    inverse = products.inverse_gram(side, np.ones(side.shape[0]), penalty, 0)
    diagonal, step = inverse.diagonal(), max(1, 2**22 // matrix.shape[1])
    if over_workers:  # by Woodbury's identity
        parts = (
            side[b].multiply(side[b] @ inverse).sum(axis=1) for b in blocks(side.shape[0], 512)
        )
        diagonal = np.maximum(1 - np.concatenate(list(parts)), 1e-6) / penalty
    tasks, scores = np.empty((len(workers), top), np.intp), np.empty((len(workers), top), "f")
    for block in blocks(len(workers), step):
        rows = matrix[workers[block]]
        product = inverse[workers[block]] @ matrix if over_workers else rows @ inverse
        found = rows.toarray() - product / diagonal
        found[seen[block].nonzero()] = -np.inf
        tasks[block] = np.argpartition(found, -top)[:, -top:]
        scores[block] = np.take_along_axis(found, tasks[block], 1)
    return tasks, scores


def rp3beta(
    matrix: csr_array, workers: Codes, seen: csr_array, top: int, **settings: Any
) -> tuple[Codes, Singles]:
    """Paudel et al. 2016: a walk from task to worker to task, divided by popularity."""
    forth, back = (
        scaled(m, 1 / np.maximum(m.sum(axis=1), 1e-9)).power(settings["alpha"])
        for m in (matrix.T.tocsr(), matrix)
    )
    popularity = np.maximum(np.bincount(matrix.indices, None, matrix.shape[1]), 1)
    back = scaled(back, None, popularity ** -settings["beta"])
    return strongest(matrix[workers], products.links(forth, back, settings["links"]), top, seen)


METHODS: dict[str, tuple[Method, dict[str, Sequence[Any]]]] = {
    "EASE": (ease, {"penalty": [1, 3, 6, 12, 25, 50, 100, 200, 400, 800, 1600, 3200, 12800]}),
    "RP3beta": (
        rp3beta,
        {
            "beta": [0.0, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8],
            "alpha": [0.2, 0.4, 0.6, 0.8, 1.0, 1.25, 1.5],
            "links": [25, 50, 100, 200, 400, 800, 1600],
        },
    ),
}


def baselines(
    log: Log, workers: Codes, liked: float, top: int, repeat: bool, seed: int
) -> tuple[dict[str, Codes], list[str]]:
    """Each baseline's lists for `workers`, and a note on how each was tuned or why it was not."""
    kept, held = log.hold_out(seed + 1, TUNING_WORKERS, repeat)
    judges, right = wanted(kept, held, liked, repeat)
    trial = _Lists(kept, judges, liked, top, repeat)
    final = _Lists(log, workers, liked, top, repeat)

    def loss(lists: Callable[..., Codes], **settings: Any) -> float:
        return -float(ndcg(lists(**settings), right).mean()) if len(judges) else 0.0

    found, notes = {}, []
    for name, (method, ladders) in METHODS.items():
        if method is ease and min(log.shape) > MAX_EASE:
            notes.append(
                f"EASE is left out: it would invert a dense square of {min(log.shape):,} rows for "
                f"each penalty tried, and the limit is {MAX_EASE:,}."
            )
            continue
        # Each input has its own best settings, so one search over all of them could stall.
        cost = cache(partial(loss, partial(trial.by, method)))
        bests = [climb(cost, {**ladders, "input": [given]}) for given in trial.inputs]
        best = min(bests, key=lambda settings: cost(**settings))
        found[name] = final.by(method, **best)
        notes.append(f"{name} was tuned to {', '.join(f'{k} {v}' for k, v in best.items())}.")
    if repeat:
        found["own most frequent"] = final.own_most_frequent()
    if log.time is not None:
        shares = {"latest": [0.01, 0.03, 0.1, 0.2, 0.4]}
        found["lately liked"] = final.most_liked(**climb(partial(loss, trial.most_liked), shares))
    return found | {"most liked": final.most_liked()}, notes


class _Lists:
    """Makes the baselines' recommendations for `workers`, padded with the most liked tasks."""

    def __init__(self, log: Log, workers: Codes, liked: float, top: int, repeat: bool) -> None:
        rated, self._events, means = log.matrices()
        self._log, self._workers, self._top = log, workers, top
        self._liked = log.rating >= np.float32(liked)
        self._seen = csr_array((len(workers), log.shape[1])) if repeat else rated[workers]
        values = means.data - min(0, means.data.min())
        self.inputs = {"ones": rated}
        if np.ptp(log.rating):
            self.inputs["values"] = products.with_values(means, values / (values.max() or 1))
            self.inputs["likes"] = products.without_zeros(means, means.data >= np.float32(liked))

    def by(self, method: Method, **settings: Any) -> Codes:
        matrix = self.inputs[settings.pop("input")]
        return self._filled(*method(matrix, self._workers, self._seen, self._top, **settings))

    def own_most_frequent(self) -> Codes:
        rows = as_matrix(self._workers[:, None], 1, self._log.shape[0])
        return self._filled(*strongest(rows, self._events, self._top, self._seen))

    def most_liked(self, latest: float = 1, used: csr_array | None = None) -> Codes:
        log, liked = self._log, self._liked
        if log.time is not None and latest < 1:
            liked = liked & (log.time >= np.quantile(log.time, 1 - latest))
        order = np.argsort(-np.bincount(log.task[liked], None, log.shape[1]), kind="stable")
        return products.first_unused(order, self._top, self._seen if used is None else used)

    def _filled(self, tasks: Codes, scores: Singles) -> Codes:
        tasks = np.where(scores > 0, tasks, UNKNOWN)
        rest = self.most_liked(used=self._seen + as_matrix(tasks, 1, self._log.shape[1]))
        merits = np.hstack([np.where(scores > 0, scores, -1), np.zeros(rest.shape)])
        order = np.argsort(-merits, kind="stable")[:, : self._top]
        return np.take_along_axis(np.hstack([tasks, rest]), order, 1)
