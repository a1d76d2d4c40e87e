"""Order each worker's candidates with a small network that is trained on held-out events."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from trisim.core.arrays import UNKNOWN, Codes, Flags, Singles
from trisim.core.progress import progress
from trisim.core.resources import one_blas_thread
from trisim.ratings.lists import catalogue
from trisim.ratings.lists.catalogue import Tables
from trisim.ratings.lists.log import Log, wanted
from trisim.ratings.lists.products import blocks, entries, identity
from trisim.ratings.lists.signals import SHORT_LIST, Signals
from trisim.ratings.methods import DEFAULT_RECOMMENDER

TRAINING_WORKERS = 12_000  # the most workers who hold out events in one split
# A small log gives the network too few examples, so it is split again while that stays cheap.
MAX_SPLITS, EVENTS_IN_ALL_SPLITS = 3, 500_000
# The method "auto" predicts ratings only between these limits: a mean number of ratings for each
# worker, below which it adds nothing, and a total, above which it would take most of the time.
PREDICTED_FROM, PREDICTED_UP_TO = 20, 1_000_000
MOST_LEAN = 1.5  # the limit of `_lean_to_popular`, per unit of log popularity
BLOCK = 512  # the number of workers whose short lists are made at once
HIDDEN, STEPS, BATCH, LEARNING_RATE = 32, 1500, 32, 0.02
# Ridge penalties, which pull the direct weights towards `PRIORS` and the hidden ones towards 0.
DIRECT_PRECISION, HIDDEN_PRECISION = 10, 5

# Each signal's weight before training, if it is not 0.
PRIORS = {
    "walk": 0.2,
    "ease": 0.4,
    "neighbours": 0.4,
    "sharp ease": 0.3,
    "share liked": 0.3,
    "predicted": 0.7,
    "follows": 0.1,
}


class Network(NamedTuple):
    """A task's score is a weighted sum of its signals, plus one hidden layer over them."""

    direct: Singles
    hidden: Singles
    biases: Singles
    output: Singles

    def scores(self, signals: Singles) -> Singles:
        active = np.maximum(signals @ self.hidden + self.biases, 0)
        # Unlike a matrix product, these sums do not depend on a task's place among the candidates.
        sums = np.einsum("wts,s->wt", signals, self.direct)
        scores: Singles = sums + np.einsum("wth,h->wt", active, self.output)
        return scores


# Training data for some workers: the signals' names, their values for each candidate, a mask of
# the places that hold a candidate, and each candidate's weight as a held-out like (otherwise 0).
Examples = tuple[list[str], Singles, Flags, Singles]


def fit(log: Log, liked: float, method: str, seed: int) -> Tables:
    """Compute the tables about the tasks, and train the network that ranks unseen tasks.

    If workers return to tasks, also train a second network, for lists that allow repeats.
    """
    pays = PREDICTED_FROM * log.shape[0] <= log.n_distinct() <= PREDICTED_UP_TO
    method = "none" if method == DEFAULT_RECOMMENDER and not pays else method
    examples: dict[str, list[Examples]] = {"new": []}
    # A split basket would teach the network to finish that basket, not to foresee the next.
    hold_out = partial(log.hold_out, most=TRAINING_WORKERS, baskets=True)
    kept, held = hold_out(seed, repeat=True)
    if wanted(kept, held, liked, True)[1].nnz > wanted(kept, held, liked, False)[1].nnz:
        examples["repeat"] = []
    at_random = log.time is None  # with times, every split would hold out the same events
    splits = np.clip(EVENTS_IN_ALL_SPLITS // len(log.task), 1, MAX_SPLITS) if at_random else 1
    with one_blas_thread(), progress("Fitting", int(splits) + 1) as bar:
        for split in range(splits):
            for kind in examples:
                if at_random or kind == "new":
                    kept, held = hold_out(seed + split, repeat=kind == "repeat")
                    tables = catalogue.tables(kept, liked, method, seed)
                examples[kind] += _examples(tables, kept, held, liked, kind == "repeat")
            bar.update()
        del kept, tables
        networks = {
            f"{kind} {name}": part
            for kind in list(examples)
            for name, part in train(examples.pop(kind), seed).items()
        }
        return catalogue.tables(log, liked, method, seed) | networks


def top(
    tables: Tables,
    log: Log,
    own: Codes,
    changed: Flags,
    count: int,
    allowed: Flags | None = None,
    repeat: bool = False,
) -> tuple[Codes, Singles, Codes]:
    """Return three arrays with a row for each worker: the best tasks, their scores and reasons.

    A reason is the task in the worker's history that most supports the recommendation. Short rows
    of tasks are padded with UNKNOWN.
    """
    best, reasons = np.full((2, len(own), count), UNKNOWN)
    scores = np.zeros((len(own), count), np.float32)
    kind = "repeat" if repeat and "repeat signals" in tables else "new"
    network = Network(*(tables[f"{kind} {part}"] for part in Network._fields))
    workers = np.flatnonzero(np.diff(log.starts))
    lean, popularity = _lean_to_popular(tables, log), np.log1p(tables["likes"])
    with one_blas_thread(), progress("Recommending", len(workers)) as bar:
        for block in blocks(len(workers), max(1, BLOCK * SHORT_LIST // max(count, SHORT_LIST))):
            rows = workers[block]
            signals = Signals(tables, log.of_workers(rows), own[rows], changed[rows])
            tasks, values = signals.of_candidates(count, allowed, repeat)
            found = network.scores(_stacked([values[name] for name in tables[f"{kind} signals"]]))
            found += lean[rows, None] * popularity[tasks]
            found[tasks == UNKNOWN] = -np.inf
            cells = np.arange(len(rows))[:, None], np.argsort(-found, kind="stable")[:, :count]
            best[rows], scores[rows] = tasks[cells], found[cells]
            reasons[rows] = signals.reasons(tasks[cells])
            bar.update(len(rows))
    return best, scores, reasons


def _lean_to_popular(tables: Tables, log: Log) -> Singles:
    """Return how much extra weight each worker's list gives to popularity.

    It is 0 unless a history is shorter than nearly all that the network was trained on. The network
    would trust so short a history too much.
    """
    shortest = 0.8 * np.quantile(np.diff(tables["voters"].indptr), 0.02)  # a fifth is held out
    shortfall = 1 - np.sqrt(np.diff(log.starts) / max(shortest, 1))
    return np.asarray(MOST_LEAN * shortfall.clip(min=0), np.float32)


def train(examples: list[Examples], seed: int) -> Tables:
    """Train a network so that a softmax over each worker's candidates picks the held-out likes.

    The optimiser is Adam, and the network starts as a linear model with the weights `PRIORS`.
    Return the network's weights, the names of its input signals, and the mean gradient of its score
    with respect to each signal.
    """
    # One split may lack a signal, such as when all of its ratings happen to be the same.
    names = max((part[0] for part in examples), key=len)
    alike = (part[1:] for part in examples if part[0] == names)
    signals, real, hits = map(np.concatenate, zip(*alike, strict=True))
    rng, lists, width = np.random.default_rng(seed), len(signals), len(names)
    priors = np.array([PRIORS.get(name, 0) for name in names], np.float32)
    start = rng.standard_normal((width, HIDDEN), np.float32) * np.float32(0.5 / width**0.5)
    network = Network(priors.copy(), start, *np.zeros((2, HIDDEN), np.float32))
    if not lists:
        return network._asdict() | {"signals": np.array(names), "slopes": priors}
    direct, hidden, biases, output = network
    signals -= (centre := signals[:1000][real[:1000]].mean(axis=0))
    hits /= hits.sum(axis=1).mean()
    means, squares = ([np.zeros_like(part) for part in network] for _ in range(2))
    steps = min(STEPS, 2 * lists)
    for step in range(1, steps + 1):
        batch = rng.integers(lists, size=BATCH)
        inputs = signals[batch].reshape(-1, width)
        active = np.maximum(inputs @ hidden + biases, 0)
        scores = np.where(real[batch], (inputs @ direct + active @ output).reshape(BATCH, -1), -1e4)
        chances = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -40))
        chances *= (hits[batch].sum(axis=1) / chances.sum(axis=1))[:, None]
        errors = (chances - hits[batch]).ravel() / BATCH
        passed = (active > 0) * errors[:, None]
        slopes = (
            errors @ inputs + DIRECT_PRECISION / lists * (direct - priors),
            inputs.T @ passed * output + HIDDEN_PRECISION / lists * hidden,
            np.ones_like(errors) @ passed * output,
            errors @ active + HIDDEN_PRECISION / lists * output,
        )
        rate = LEARNING_RATE * (1 - step / steps) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for part, slope, mean, square in zip(network, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            part -= rate * mean / (np.sqrt(square) + 1e-8)
    biases -= centre @ hidden
    mean_slopes = direct + hidden @ (output * (active[real[batch].ravel()] > 0).mean(axis=0))
    return network._asdict() | {"signals": np.array(names), "slopes": mean_slopes}


def _examples(
    tables: Tables, kept: Log, held: Log, liked: float, repeat: bool
) -> Iterator[Examples]:
    workers, liked_tasks = wanted(kept, held, liked, repeat)
    if not len(workers):  # one worker's signals are still needed, for their names
        workers = kept.worker[:1].astype(np.intp)
        liked_tasks = 0 * kept.of_workers(workers).matrices()[0]
    for block in blocks(len(workers), BLOCK):
        rows, right = workers[block], liked_tasks[block]
        signals = Signals(tables, kept.of_workers(rows), rows, np.zeros(len(rows), bool))
        tasks, values = signals.of_candidates(0, None, repeat)
        hits = entries(identity(len(rows)), right, tasks)
        hits /= np.sqrt(np.diff(right.indptr))[:, None]  # so that busy workers do not dominate
        useful, stacked = hits.any(axis=1), _stacked(list(values.values()))
        yield list(values), stacked[useful], tasks[useful] != UNKNOWN, hits[useful]


def _stacked(signals: list[Singles]) -> Singles:
    """The signals as one array, by worker, candidate and signal."""
    stacked = np.stack(np.broadcast_arrays(*signals), axis=1, dtype=np.float32)
    return np.ascontiguousarray(stacked.transpose(0, 2, 1))
