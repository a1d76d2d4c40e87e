"""Agreement as papers report it, with 95% intervals: overall, by label, and by pair of workers.

Each coefficient is 1 - observed / expected disagreement, and both are means over the tasks. So one
linearisation gives every standard error (Gwet 2008), for these workers on tasks like these.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import stdtrit

from trisim.consensus.agreement import disagreement, only_paired
from trisim.consensus.votes import starts_vote
from trisim.core.arrays import Codes, Doubles
from trisim.data.triplets import Triplets

FEWEST_SHARED = 20  # tasks, for Cohen's kappa
MOST_PAIRS = 500_000
_WORKERS_AT_ONCE = 100
# A sample with no disagreement, or no agreement on a rare label, would get an interval of no width.
# So each interval also counts these imagined tasks, as Agresti and Coull's does for a share.
# Each has an observed disagreement, an expected one, and a count.
_IMAGINED = (0, 0, 0.75), (0, 1, 0.75), (1, 0.5, 1.5)


@dataclass(frozen=True)
class _Tasks:
    """Kinds of task, for several estimates at once. `count` tasks are of each kind."""

    estimate: Codes  # the one that the kind belongs to: a label, say, or a pair of workers
    count: Doubles
    voters: Codes
    observed: Doubles
    expected: Doubles

    def total(self, values: Any) -> Doubles:
        return np.bincount(self.estimate, self.count * values).astype(float)


def overall(crowd: Triplets, scale: str, measured: bool) -> pd.DataFrame:
    """`value`, `low` and `high` by statistic. `measured` answers have alpha alone."""
    labels, found = np.count_nonzero(np.bincount(crowd.answer)), {}

    def tasks(crowd: Triplets, scale: str, weight: Codes) -> _Tasks:
        ones = np.ones(crowd.n_tasks)
        return _Tasks(0 * weight, ones, crowd.voters, *disagreement(crowd, scale, weight))

    names = ["alpha"] if measured else ["raw", "alpha", "fleiss", "ac1"]
    if (paired := only_paired(crowd)).n_tasks:
        equal = None if measured else tasks(crowd, "nominal", np.ones_like(crowd.voters))
        for name in names:
            own = tasks(paired, scale, paired.voters) if name == "alpha" or not equal else equal
            found[name] = _coefficient(name, own, int(labels)).iloc[0]
    return pd.DataFrame(found, ["value", "low", "high"], names, float).T.rename_axis("statistic")


def by_label(crowd: Triplets) -> pd.DataFrame:
    """The same, for the question whether each label applies. `label` is from `label_matrix`."""
    given = label_matrix(crowd)[1]
    if crowd.voters.max() < 2 or not given.nnz:
        return pd.DataFrame()
    # A worker who gave a task several answers may have given a label only part of their vote.
    is_first = starts_vote(crowd)
    part = summing(np.cumsum(is_first) - 1, crowd.share) @ given
    by_task = summing(crowd.task[is_first])
    votes, squares = (by_task @ part).sorted_indices(), (by_task @ part.power(2)).sorted_indices()
    task, label = votes.tocoo().coords
    n, yes = crowd.voters[task], votes.data
    observed = 2 * (yes * (n - yes) - yes + squares.data) / np.maximum(n * (n - 1), 1)

    # The tasks on which nobody gave a label differ only in their number of workers.
    sizes, size, of_size = np.unique(crowd.voters, return_inverse=True, return_counts=True)
    used, label = np.unique(label, return_inverse=True)
    none = np.tile(of_size, len(used))
    none -= np.bincount(label * len(sizes) + size[task], minlength=len(none))
    share, observed = (np.pad(x, (0, len(none))) for x in (yes / n, observed))
    estimate = np.append(label, np.repeat(np.arange(len(used)), len(sizes)))
    voters, count = np.append(n, np.tile(sizes, len(used))), np.append(np.ones(len(n)), none)
    tasks, found = _Tasks(estimate, count.astype(float), voters, observed, share), {}
    for name in "raw", "alpha", "fleiss", "ac1":
        weight = voters * (voters > 1) if name == "alpha" else np.ones(len(voters))
        usual = (tasks.total(weight * share) / tasks.total(weight))[estimate]
        expected = share * (1 - usual) + (1 - share) * usual
        found[name] = _coefficient(name, replace(tasks, expected=expected), 2)
    table = pd.concat(found, names=["statistic", "label"]).reset_index()
    return table.assign(label=used[table["label"]]).sort_values("label", kind="stable")


def by_pair(crowd: Triplets) -> pd.DataFrame:
    """Cohen's kappa for the pairs who share enough tasks: at most `MOST_PAIRS`, the busiest."""
    found = [pd.DataFrame()]
    for pairs in _pairs(crowd):
        found.append(pairs)
        if sum(map(len, found)) >= MOST_PAIRS:
            break
    if (table := pd.concat(found).head(MOST_PAIRS)).empty:
        return pd.DataFrame()
    return table.sort_values(["worker", "other"]).assign(statistic="cohen")


def label_matrix(crowd: Triplets) -> tuple["pd.Index[Any]", csr_array]:
    """The labels, and rows x labels with a 1 where the row's answer is or holds the label."""
    sets: list[Any] = crowd.label_sets or [(answer,) for answer in range(crowd.n_answers)]
    labels, column = np.unique([label for one in sets for label in one], return_inverse=True)
    ends = np.cumsum([0, *map(len, sets)])
    holds = csr_array((np.ones(len(column)), column, ends), (len(sets), len(labels)))
    return pd.Index(labels) if crowd.label_sets else crowd.answers, holds[crowd.answer]


def summing(group: Codes, weight: Doubles | None = None, groups: int = 0) -> csr_array:
    """The matrix that adds up the rows of each group."""
    weight, rows = np.ones(len(group)) if weight is None else weight, np.arange(len(group))
    return csr_array((weight, (group, rows)), (groups or group.max() + 1, len(group)))


def _pairs(crowd: Triplets) -> Iterator[pd.DataFrame]:
    """Block by block, the busiest first. A worker's several answers to a task are left out."""
    crowd, labels = crowd.subset(crowd.share == 1), crowd.n_answers
    done = np.bincount(crowd.worker, minlength=crowd.n_workers)
    busiest = np.argsort(-done, kind="stable")
    # Only the (worker, label) that occur get a row, since there may be very many labels.
    keys, row = np.unique(
        np.argsort(busiest)[crowd.worker] * labels + crowd.answer, return_inverse=True
    )
    gave = csr_array((np.ones(len(crowd)), (row, crowd.task)), (len(keys), crowd.n_tasks))
    by_task, (rank, label) = gave.T.tocsr(), np.divmod(keys, labels)
    for start in range(0, np.count_nonzero(done >= FEWEST_SHARED), _WORKERS_AT_ONCE):
        first, last = np.searchsorted(rank, [start, start + _WORKERS_AT_ONCE])
        cells = (gave[first:last] @ by_task).tocoo()
        mine, theirs = cells.row + first, cells.col
        pair = (rank[mine] - start) * crowd.n_workers + rank[theirs]
        keep = (np.bincount(pair, cells.data)[pair] >= FEWEST_SHARED) & (rank[theirs] < rank[mine])
        if not keep.any():
            continue
        (pair, pairs), count = pd.factorize(pair[keep]), cells.data[keep]
        i, j, shared = label[mine[keep]], label[theirs[keep]], np.bincount(pair, count)
        # How often the other worker gave each worker's label, on the tasks that they share.
        at = np.split(pd.factorize(np.append(pair * labels + i, pair * labels + j))[0], 2)
        matches = sum(np.bincount(x, count, 2 * len(pair))[y] for x, y in (at, at[::-1]))
        tasks = _Tasks(pair, count, 0 * pair + 2, 1.0 * (i != j), 1 - matches / shared[pair] / 2)
        ends = busiest[[pairs // crowd.n_workers + start, pairs % crowd.n_workers]]
        yield _coefficient("cohen", tasks).assign(worker=ends.min(axis=0), other=ends.max(axis=0))


def _coefficient(name: str, tasks: _Tasks, labels: int = 2) -> pd.DataFrame:
    """A row for each estimate. Alpha weighs a task by its workers, and the others weigh all alike.

    A task with one worker shows no disagreement, but Fleiss' kappa and AC1 count its label.
    """
    paired = 1.0 * (tasks.voters > 1)
    of_observed = paired * tasks.voters if name == "alpha" else paired
    of_expected = of_observed if name == "alpha" else np.ones(len(paired))
    seen, drawn, n = tasks.total(of_observed), tasks.total(of_expected), tasks.total(paired)
    observed = tasks.total(of_observed * tasks.observed) / seen
    expected = tasks.total(of_expected * tasks.expected) / drawn
    # The disagreement that is put down to chance is `base + slope * expected`.
    base, slope = {"raw": (1, 0), "ac1": (1, -1 / max(labels - 1, 1))}.get(name, (0, 1))
    chance = np.where((chance := base + slope * expected) > 1e-12, chance, np.nan)
    value = 1 - observed / chance * (1 - 1 / seen if name == "alpha" else 1)

    # The imagined tasks have two workers each, so they count for less where the real have more.
    extra = 2 * n / tasks.total(paired * tasks.voters)
    each, imagined = seen / n, sum(count for *_, count in _IMAGINED)
    seen, drawn = seen + imagined * extra * each, drawn + imagined * extra * each
    observed += sum(count * extra * each * (d - observed) for d, _, count in _IMAGINED) / seen
    # `expected` is quadratic in the labels' shares, so a task moves it by twice its own part.
    chance += 2 * slope * sum(c * extra * each * (e - expected) for _, e, c in _IMAGINED) / drawn
    ratio = observed / chance

    def pull(at: Any, d: Any, e: Any, of_d: Any, of_e: Any) -> Any:
        """How far one task moves the ratio."""
        by_chance = 2 * slope * ratio[at] * of_e * (e - expected[at]) / drawn[at]
        return (of_d * (d - observed[at]) / seen[at] - by_chance) / chance[at]

    real = pull(tasks.estimate, tasks.observed, tasks.expected, of_observed, of_expected)
    variance = tasks.total(real**2)
    variance += sum(c * extra * pull(slice(None), d, e, each, each) ** 2 for d, e, c in _IMAGINED)
    margin = stdtrit(n - 1, 0.975) * np.sqrt(variance * n / np.maximum(n - 1, 1))
    low, high = np.minimum(1 - ratio - margin, value), np.maximum(1 - ratio + margin, value)
    lowest = np.minimum(0 if name == "raw" else -1, value)
    return pd.DataFrame({"value": value, "low": np.maximum(low, lowest), "high": high.clip(max=1)})
