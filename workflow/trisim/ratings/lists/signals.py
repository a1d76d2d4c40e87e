"""The tasks worth ranking for some workers, and the evidence for each of those candidates."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_expit

from trisim.core.arrays import UNKNOWN, Codes, Flags, Singles
from trisim.ratings.kernel.factors import dots
from trisim.ratings.lists import products
from trisim.ratings.lists.catalogue import PERIODS, Tables, liking, periods
from trisim.ratings.lists.log import Log
from trisim.ratings.lists.products import as_matrix, entries, identity, scaled, strongest

RECENT = 40  # a worker's events before this many say little about what comes next
# How many candidates each signal proposes, without times and with them.
PROPOSALS = {"walk": 45, "ease": 30, "neighbours": 25}
TIMED_PROPOSALS = {"follows": 25, "walk": 35, "ease": 20, "neighbours": 10, "fashion": 10}
REPEATS = 30  # this many of a worker's own tasks are candidates, if repeats are wanted
SHORT_LIST = 20  # a longer list needs more candidates
TRAITS = "popularity", "share liked", "density", "closest", "audience"  # of the task alone


class Signals:
    """Picks candidate tasks for the workers in `log`, and computes the features that rank them.

    These features are the signals of docs/methods/ratings.md. `own` is each worker's code in the
    fitted model, or UNKNOWN for a newcomer. `changed` marks the workers with events added since.
    """

    def __init__(self, tables: Tables, log: Log, own: Codes, changed: Flags) -> None:
        self._tables, self._own, self._changed = tables, own, changed
        self._rated, self._events, self._means = rated, _, means = log.matrices()
        self._recent = log.total(1 / (1 + (ages := log.ages())))
        voters = tables["voters"]
        themselves = as_matrix(own[:, None], 1, voters.shape[0])
        shared = scaled(rated, None, tables["counts"] ** -0.5)
        nearest = strongest(shared, tables["raters"], int(tables["n neighbours"]), themselves)
        votes = _votes(*nearest, voters.shape[0])
        # Each of these signals is the product of a row for each worker and a table.
        self._products = {name: (rated, tables[name]) for name in ("walk", "cosine")}
        self._products["ease"] = liking(means, tables["scale"]), tables["ease"]
        self._products["neighbours"] = votes, voters
        if "liked voters" in tables:
            liked_voters = products.with_values(voters, tables["liked voters"])
            self._products["sharp ease"] = rated, tables["sharp ease"]
            self._products["liked neighbours"] = votes, liked_voters
        self._sources = dict(self._products)  # the products that may propose candidates
        self._proposals, self._period = PROPOSALS, None
        if log.time is not None:
            recent = log.total((ages < RECENT) / (1 + ages))
            self._period = periods(tables["edges"], log.time[log.starts[1:] - 1])
            self._products |= {name: (recent, tables[name]) for name in ("follows", "precedes")}
            self._sources |= {name: (recent, tables[name]) for name in ("walk", "follows")}
            self._sources["fashion"] = identity(PERIODS)[self._period], tables["leading"]
            self._proposals = TIMED_PROPOSALS
        self._sizes: dict[str, Singles] = {}

    def of_candidates(
        self, top: int, allowed: Flags | None, repeat: bool
    ) -> tuple[Codes, dict[str, Singles]]:
        """Return a row of candidate tasks for each worker, and each signal's values for them.

        Unused places in a row hold UNKNOWN.
        """
        tables, rated, width = self._tables, self._rated, self._rated.shape[1]
        usual, reached = self._propose(rated, None, 0)
        tasks, workers = usual, np.arange(len(usual))
        if allowed is not None or top > SHORT_LIST:
            more, _ = self._propose(rated + as_matrix(usual, 1, width), allowed, top)
            tasks = np.hstack([tasks, more])
        if repeat:
            rows, nothing = identity(len(tasks)), csr_array(rated.shape)
            again, _ = strongest(rows, self._recent, max(top, REPEATS), nothing, allowed)
            tasks = np.hstack([tasks, again])

        sums = {name: entries(*product, tasks) for name, product in self._products.items()}
        sums["second step"] = entries(reached, tables["walk"], tasks)
        sums["strong links"] = np.sqrt(entries(rated, tables["walk"], tasks, power=4))
        # `factors` compares directions alone. `projection` rebuilds the worker's row from the
        # leading singular vectors, and so it favours the tasks that they describe well.
        factors, lengths = tables["factors"], tables["factor lengths"]
        roots = np.sqrt(tables["counts"])
        tastes, projected = (scaled(rated, None, 1 / it) @ factors for it in (lengths, roots))
        tastes /= np.linalg.norm(tastes, axis=1, keepdims=True) + 1e-9
        sums["projection"] = dots(projected, workers, factors, tasks) * roots[tasks]
        signals = {"factors": 3 * dots(tastes, workers, factors, tasks) / lengths[tasks]}
        for name, values in sums.items():
            # Only the default candidates set the scale, so that filters do not change a score.
            size = np.sqrt(np.mean(values[:, : usual.shape[1]] ** 2, axis=1, keepdims=True))
            self._sizes[name] = np.maximum(size, 1e-6)
            signals[name] = np.arcsinh(2 * values / self._sizes[name])
        signals["links"] = np.log1p(entries(rated, tables["walk"], tasks, power=0))
        signals |= {name: tables[name][tasks] for name in TRAITS if name in tables}

        # These two are the same for all of a worker's candidates, so they only adjust the others.
        activity = np.diff(rated.indptr)[:, None]
        signals["activity"] = np.log(activity / tables["mean activity"])
        signals["coherence"] = np.log(self._sizes["walk"] / np.sqrt(activity) + 1e-3) + 1
        if self._period is not None:
            expected = 3 / PERIODS * tables["counts"][tasks] + 0.3
            for name, period in ("fashion then", self._period[:, None]), ("fashion now", -1):
                signals[name] = np.log((tables["fashion"][period, tasks] + 0.3) / expected)
        if "task vectors" in tables:
            predicted = dots(self._vectors(), workers, tables["task vectors"], tasks)
            mean, unit = tables["mean and unit"]
            signals["predicted"] = log_expit(2 * (predicted + (mean - tables["scale"][1]) / unit))
        if repeat:
            events, recent = (entries(rows, it, tasks) for it in (self._events, self._recent))
            signals |= {"seen": np.sign(events), "events": np.log1p(events)}
            signals["lately"] = np.log1p(10 * recent)
        return tasks if allowed is None else np.where(allowed[tasks], tasks, UNKNOWN), signals

    def reasons(self, tasks: Codes) -> Codes:
        """For each recommended task, find the task in the worker's history that supports it most.

        The result holds UNKNOWN where no task in the history supports the recommendation.
        """
        rated, shares = self._rated, np.zeros((self._rated.nnz, tasks.shape[1]), np.float32)
        for name in filter(self._products.get, ("walk", "cosine", "ease", "follows")):
            history, table = self._products[name]
            shares += products.terms(scaled(history, 1 / self._sizes[name][:, 0]), table, tasks)
        rows = np.repeat(np.arange(len(tasks)), np.diff(rated.indptr))
        # A disliked task cannot be the reason. It must be below the worker's own mean as well as
        # below `liked`, or most play counts would be taken for dislikes.
        usual = np.bincount(rows, self._means.data) / np.diff(rated.indptr)
        shares[self._means.data < np.minimum(usual, self._tables["scale"][1])[rows] - 1e-6] = 0
        shares[rated.indices[:, None] == tasks[rows]] = np.inf  # a repeat is its own reason
        largest = np.maximum.reduceat(shares, rated.indptr[:-1])
        cells, places = np.nonzero((shares == largest[rows]) & (shares > 0))
        found = np.full(tasks.shape, UNKNOWN)
        np.maximum.at(found, (rows[cells], places), rated.indices[cells])
        return found

    def _propose(
        self, used: csr_array, allowed: Flags | None, least: int
    ) -> tuple[Codes, csr_array]:
        """Return a row of candidate tasks for each worker, leaving out the tasks in `used`.

        Also return a worker-by-task matrix that weights the candidates found by the random walk.
        """
        found, order = {}, self._tables["order"]
        for name, count in self._proposals.items():
            found[name] = strongest(*self._sources[name], max(count, least), used, allowed)
            used = used + as_matrix(found[name][0], 1, len(order))
        order = order if allowed is None else order[allowed[order]]
        most_liked = products.first_unused(order, max(least, SHORT_LIST), used)  # to fill any list
        tasks = np.hstack([*(tasks for tasks, _ in found.values()), most_liked])
        return tasks, _votes(*found["walk"], used.shape[1])

    def _vectors(self) -> Singles:
        """Return each worker's latent vector for rating prediction, updated for new ratings."""
        tables = self._tables
        vectors: Singles = tables["worker vectors"][np.where(self._changed, UNKNOWN, self._own)]
        (mean, unit), own = tables["mean and unit"], tables["variances"] > 0
        for row in np.flatnonzero(self._changed):
            cells = slice(*self._means.indptr[row : row + 2])
            tasks = tables["task vectors"][self._means.indices[cells]].astype(np.float64)
            errors = (self._means.data[cells] - mean) / unit - tasks @ vectors[row]
            gram = tasks[:, own].T @ tasks[:, own] + np.diag(1 / tables["variances"][own])
            vectors[row, own] += np.linalg.solve(gram, errors @ tasks[:, own])
        return vectors


def _votes(columns: Codes, strengths: Singles, width: int) -> csr_array:
    """Return sparse weights at `columns`: (strength / the row's largest strength) squared."""
    return as_matrix(columns, (strengths / (strengths.max(axis=1)[:, None] + 1e-9)) ** 2, width)
