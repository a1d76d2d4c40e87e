"""The tasks worth ranking for some workers, and what speaks for each."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_expit

from trisim.core.arrays import UNKNOWN, Codes, Flags, Singles
from trisim.ratings.lists import products
from trisim.ratings.lists.catalogue import PERIODS, Tables, identity, liking, periods
from trisim.ratings.lists.log import Log
from trisim.ratings.lists.products import as_matrix, entries, scaled, strongest, with_values

RECENT = 40  # of a worker's events; older ones say little about what comes next
# How many candidates each signal proposes, without times and with them.
PROPOSALS = {"walk": 45, "ease": 30, "neighbours": 25}
TIMED_PROPOSALS = {"follows": 25, "recent": 35, "ease": 20, "neighbours": 10, "fashion": 10}
REPEATS = 30  # of the worker's own tasks
SHORT_LIST = 20  # a longer list needs more candidates


class Signals:
    """The signals of the workers in `log`.

    `own` is each worker's row in the fit, or UNKNOWN, and `new` marks any whose events differ
    from those. A signal in `_products` is a row for each worker times a table.
    """

    def __init__(self, tables: Tables, log: Log, own: Codes, new: Flags) -> None:
        self._tables, self._own, self._new = tables, own, new
        self._rated, self._events, self._means = rated, _, means = log.matrices()
        self._recent = log.total(1 / (1 + (ages := log.ages())))
        voters = tables["voters"]
        themselves = as_matrix(own[:, None], 1, voters.shape[0])
        shared = scaled(rated, None, tables["counts"] ** -0.5)
        nearest, cosines = strongest(
            shared, tables["raters"], int(tables["neighbours"][0]), themselves
        )
        closeness = cosines / (cosines.max(axis=1, keepdims=True) + 1e-9)
        votes = as_matrix(nearest, closeness**2, voters.shape[0])
        self._products = {name: (rated, tables[name]) for name in ("walk", "cosine", "ease")}
        self._products["neighbours"] = votes, voters
        if "liked ease" in tables:
            self._products["liked ease"] = liking(means, tables["scale"]), tables["liked ease"]
            self._products["liked neighbours"] = votes, with_values(voters, tables["liked voters"])
        self._sources = {"ease": self._products.get("liked ease", self._products["ease"])}
        self._proposals, self._period = PROPOSALS, None
        if log.time is not None:
            recent = log.total((ages < RECENT) / (1 + ages))
            self._period = periods(tables["edges"], log.time[log.starts[1:] - 1])
            self._products |= {name: (recent, tables[name]) for name in ("follows", "precedes")}
            self._sources["recent"] = recent, tables["walk"]
            self._sources["fashion"] = identity(PERIODS)[self._period], tables["leading"]
            self._proposals = TIMED_PROPOSALS
        self._sources = self._products | self._sources
        self._sizes: dict[str, Singles] = {}

    def of_candidates(
        self, top: int, allowed: Flags | None, repeat: bool
    ) -> tuple[Codes, dict[str, Singles]]:
        """Each worker's candidates, of which any may be UNKNOWN, and each signal's values."""
        tasks = usual = self._propose(self._rated, None, 0)
        width = self._rated.shape[1]
        if allowed is not None or top > SHORT_LIST:
            more = self._propose(self._rated + as_matrix(usual, 1, width), allowed, top)
            tasks = np.hstack([tasks, more])
        if repeat:
            rows, nothing = identity(len(tasks)), csr_array(self._rated.shape)
            again, _ = strongest(rows, self._recent, max(top, REPEATS), nothing, allowed)
            tasks = np.hstack([tasks, again])
        signals = {}
        sums = {name: entries(*product, tasks) for name, product in self._products.items()}
        for name, values in sums.items():
            # The usual candidates set the scale, so that a task's score ignores the request.
            size = np.sqrt(np.mean(values[:, : usual.shape[1]] ** 2, axis=1, keepdims=True))
            self._sizes[name] = np.maximum(size, 1e-6)
            signals[name] = np.arcsinh(2 * values / self._sizes[name])
        signals |= self._of_tasks(tasks) | self._of_workers()
        if repeat:
            events, recent = (entries(rows, m, tasks) for m in (self._events, self._recent))
            signals |= {"seen": np.sign(events), "events": np.log1p(events)}
            signals["lately"] = np.log1p(10 * recent)
        return tasks if allowed is None else np.where(allowed[tasks], tasks, UNKNOWN), signals

    def reasons(self, tasks: Codes) -> Codes:
        """For each listed task, the worker's own task that adds most to its links, or UNKNOWN."""
        rated, shares = self._rated, np.zeros((self._rated.nnz, tasks.shape[1]), np.float32)
        for name in "walk", "cosine", "liked ease", "follows":
            name = name if name in self._products else name.removeprefix("liked ")
            if name in self._products:
                history, table = self._products[name]
                shares += products.terms(scaled(history, 1 / self._sizes[name][:, 0]), table, tasks)
        rows = np.repeat(np.arange(len(tasks)), np.diff(rated.indptr))
        # A low rating is no reason. The worker's own mean tells it from a modest play count.
        usual = np.bincount(rows, self._means.data) / np.diff(rated.indptr)
        shares[self._means.data < np.minimum(usual, self._tables["scale"][1])[rows] - 1e-6] = 0
        shares[rated.indices[:, None] == tasks[rows]] = np.inf  # a repeat is its own reason
        largest = np.maximum.reduceat(shares, rated.indptr[:-1])
        cells, places = np.nonzero((shares == largest[rows]) & (shares > 0))
        found = np.full(tasks.shape, UNKNOWN)
        np.maximum.at(found, (rows[cells], places), rated.indices[cells])
        return found

    def _propose(self, used: csr_array, allowed: Flags | None, least: int) -> Codes:
        parts, order = [], self._tables["order"]
        for name, count in self._proposals.items():
            parts.append(strongest(*self._sources[name], max(count, least), used, allowed)[0])
            used = used + as_matrix(parts[-1], 1, len(order))
        order = np.array(order if allowed is None else order[allowed[order]], np.intp)
        count = max(least, SHORT_LIST)  # the most liked tasks, so that a list is always full
        return np.hstack([*parts, products.first_unused(order, count, used)])

    def _of_tasks(self, tasks: Codes) -> dict[str, Singles]:
        tables = self._tables
        counts, factors = tables["counts"][tasks], tables["factors"]
        tastes = self._rated @ factors
        tastes /= np.linalg.norm(tastes, axis=1, keepdims=True) + 1e-9
        signals = {"factors": 3 * np.einsum("wtf,wf->wt", factors[tasks], tastes)}
        signals["popularity"] = np.log(counts) - tables["usual"][1]
        if "liked ease" in tables:
            share = max(tables["likes"].sum(), 1) / tables["counts"].sum()
            signals["likes"] = 2 * np.log((tables["likes"][tasks] / share + 3) / (counts + 3))
        if self._period is not None:
            expected = 3 / PERIODS * counts + 0.3
            for name, period in ("fashion then", self._period[:, None]), ("fashion now", -1):
                signals[name] = np.log((tables["fashion"][period, tasks] + 0.3) / expected)
        if "task vectors" in tables:
            predicted = np.einsum("wtf,wf->wt", tables["task vectors"][tasks], self._vectors())
            mean, unit = tables["mean and unit"]
            signals["predicted"] = log_expit(2 * (predicted + (mean - tables["scale"][1]) / unit))
        return signals

    def _of_workers(self) -> dict[str, Singles]:
        """These are the same for all of a worker's candidates, and adjust the other signals."""
        sizes, usual = np.diff(self._rated.indptr), self._tables["usual"]
        mainstream = self._rated @ np.log(self._tables["counts"]) / sizes - usual[1]
        signals = {"activity": np.log(sizes) - usual[0], "mainstream": mainstream}
        return {name: values[:, None] for name, values in signals.items()}

    def _vectors(self) -> Singles:
        """Each worker's vector in the kernel model. A new one is the unseen worker's, refitted."""
        tables = self._tables
        vectors: Singles = tables["worker vectors"][np.where(self._new, UNKNOWN, self._own)]
        (mean, unit), own = tables["mean and unit"], tables["variances"] > 0
        for row in np.flatnonzero(self._new):
            cells = slice(*self._means.indptr[row : row + 2])
            tasks = tables["task vectors"][self._means.indices[cells]].astype(np.float64)
            errors = (self._means.data[cells] - mean) / unit - tasks @ vectors[row]
            gram = tasks[:, own].T @ tasks[:, own] + np.diag(1 / tables["variances"][own])
            vectors[row, own] += np.linalg.solve(gram, errors @ tasks[:, own])
        return vectors
