"""Put each worker's candidates in order, with a network that is tuned on held-out events."""

import numpy as np

from trisim.core.arrays import UNKNOWN, Codes, Flags, Singles
from trisim.core.progress import progress
from trisim.core.resources import one_blas_thread
from trisim.ratings.lists import catalogue
from trisim.ratings.lists.catalogue import Tables, blocks, identity
from trisim.ratings.lists.log import Log, wanted
from trisim.ratings.lists.network import Network, train
from trisim.ratings.lists.products import entries
from trisim.ratings.lists.signals import SHORT_LIST, Signals
from trisim.ratings.methods import DEFAULT_RECOMMENDER, RECOMMENDERS

VALIDATION_WORKERS = 6000
# By default, ratings are predicted only with so many a worker, and no more in all. With fewer the
# prediction adds nothing, and with more it would take most of the time.
PREDICTED_FROM, PREDICTED_UP_TO = 20, 1_000_000
BLOCK = 512  # workers whose short lists are made at once

# Each signal's weight before tuning, if it is not 0.
PRIORS = {
    "walk": 0.2,
    "ease": 0.3,
    "neighbours": 0.4,
    "liked ease": 0.4,
    "likes": 0.3,
    "predicted": 0.7,
    "follows": 0.1,
}


def fit(log: Log, liked: float, method: str, seed: int) -> Tables:
    """The catalogue's tables, with a network for new tasks, and one for any repeats."""
    pays = PREDICTED_FROM * log.shape[0] <= log.n_distinct() <= PREDICTED_UP_TO
    method = "none" if method == DEFAULT_RECOMMENDER and not pays else method
    with one_blas_thread(), progress("Fitting", 2) as bar:
        kept, held = log.hold_out(seed, VALIDATION_WORKERS)
        trial = _tables(kept, liked, method, seed)
        tuned = _tuned(trial, kept, held, liked, seed, "new")
        kept, held = log.hold_out(seed, VALIDATION_WORKERS, repeat=True)
        if wanted(kept, held, liked, True)[1].nnz > wanted(kept, held, liked, False)[1].nnz:
            if log.time is None:  # only then do the two splits differ
                trial = _tables(kept, liked, method, seed)
            tuned |= _tuned(trial, kept, held, liked, seed, "repeat")
        del kept, trial
        bar.update()
        return _tables(log, liked, method, seed) | tuned


def top(
    tables: Tables,
    log: Log,
    own: Codes,
    new: Flags,
    count: int,
    allowed: Flags | None = None,
    repeat: bool = False,
) -> tuple[Codes, Singles, Codes]:
    """Each worker's best tasks, with scores and reasons. A short list ends in UNKNOWN."""
    best, reasons = np.full((2, len(own), count), UNKNOWN)
    scores = np.zeros((len(own), count), np.float32)
    kind = "repeat" if repeat and "repeat signals" in tables else "new"
    network = Network(*(tables[f"{kind} {part}"] for part in Network._fields))
    workers = np.flatnonzero(np.diff(log.starts))
    with one_blas_thread(), progress("Recommending", len(workers)) as bar:
        for block in blocks(len(workers), max(1, BLOCK * SHORT_LIST // max(count, SHORT_LIST))):
            rows = workers[block]
            signals = Signals(tables, log.of_workers(rows), own[rows], new[rows])
            tasks, values = signals.of_candidates(count, allowed, repeat)
            found = network.scores(_stacked(values, tables[f"{kind} signals"], tasks))
            found[tasks == UNKNOWN] = -np.inf
            cells = np.arange(len(rows))[:, None], np.argsort(-found, kind="stable")[:, :count]
            best[rows], scores[rows] = tasks[cells], found[cells]
            reasons[rows] = signals.reasons(tasks[cells])
            bar.update(len(rows))
    return best, scores, reasons


def _tables(log: Log, liked: float, method: str, seed: int) -> Tables:
    tables = catalogue.tables(log, liked, seed)
    if "liked ease" in tables and (kernels := RECOMMENDERS[method].load()):
        from trisim.ratings.kernel.model import KernelModel

        model = KernelModel(log.matrices()[2].astype(np.float64), kernels, seed, tune=False)
        tables |= {"worker vectors": model.workers, "task vectors": model.tasks}
        tables |= {"variances": model.variances, "mean and unit": np.r_[model.mean, model.unit]}
    return tables


def _tuned(tables: Tables, kept: Log, held: Log, liked: float, seed: int, kind: str) -> Tables:
    workers, liked_tasks = wanted(kept, held, liked, kind == "repeat")
    if not len(workers):  # one worker's signals are still needed, for their names
        workers = kept.worker[:1].astype(np.intp)
        liked_tasks = 0 * kept.of_workers(workers).matrices()[0]
    parts = []
    for block in blocks(len(workers), BLOCK):
        rows, right = workers[block], liked_tasks[block]
        signals = Signals(tables, kept.of_workers(rows), rows, np.zeros(len(rows), bool))
        tasks, values = signals.of_candidates(0, None, kind == "repeat")
        hits = entries(identity(len(rows)), right, tasks)
        hits /= np.sqrt(np.diff(right.indptr))[:, None]  # or the busiest would decide alone
        useful, names = hits.any(axis=1), np.array(list(values))
        parts.append([p[useful] for p in (_stacked(values, names, tasks), tasks != UNKNOWN, hits)])
    priors = np.array([PRIORS.get(name, 0) for name in names], np.float32)
    stacked, real, hits = map(np.concatenate, zip(*parts, strict=True))
    network, slopes = train(priors, stacked, real, hits, seed)
    found = network._asdict() | {"signals": names, "slopes": slopes}
    return {f"{kind} {name}": part for name, part in found.items()}


def _stacked(values: dict[str, Singles], names: np.ndarray, tasks: Codes) -> Singles:
    stacked = np.empty((len(tasks), len(names), tasks.shape[1]), np.float32)
    for place, name in enumerate(names):
        stacked[:, place] = values[name]
    return np.ascontiguousarray(stacked.transpose(0, 2, 1))
