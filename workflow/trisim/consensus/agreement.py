"""Statistics of agreement between workers, with 95% intervals, and a guess at the answers' scale.

Each coefficient is 1 - observed / expected disagreement, and both are means over the tasks. So one
linear approximation gives every standard error (Gwet 2008). It treats the workers as fixed.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import stdtrit

from trisim.consensus.votes import starts_vote, vote_shares
from trisim.core.arrays import Codes, Doubles
from trisim.data.answers import FEW_LEVELS
from trisim.data.triplets import Triplets

_FEWEST_SHARED = 20  # A pair needs this many shared tasks for Cohen's kappa.
MOST_PAIRS = 500_000
_WORKERS_AT_ONCE = 100
_RARELY_EXACT = 0.2  # Below this nominal alpha, workers seldom give the very same answer.
# A sample with no disagreement would get an interval of no width, so imaginary tasks are added, as
# in Agresti-Coull. Each tuple holds an observed disagreement, an expected one, and a count.
_IMAGINED = (0, 0, 0.75), (0, 1, 0.75), (1, 0.5, 1.5)


def alpha(crowd: Triplets, scale: str = "nominal") -> float:
    """Krippendorff's alpha, or NaN where it is not defined."""
    paired = _only_paired(crowd)
    if np.count_nonzero(np.bincount(paired.answer)) < 2:
        return np.nan
    observed, expected = (paired.voters @ x for x in _disagreement(paired, scale, paired.voters))
    return float(1 - (1 - 1 / paired.voters.sum()) * observed / expected) if expected else np.nan


def _only_paired(crowd: Triplets) -> Triplets:
    return crowd if crowd.voters.min() > 1 else crowd.subset(tasks=crowd.voters > 1)


def _disagreement(crowd: Triplets, scale: str, weight: Codes) -> tuple[Doubles, Doubles]:
    """Return each task's observed disagreement, and the disagreement expected by chance.

    Chance means comparing the task's answers with a random worker's answer to a random task, where
    tasks are drawn in proportion to `weight`. Two categories disagree by 0 if equal and 1 if not.
    Two numbers disagree by their squared difference, scaled so that it averages 1/2.
    """
    task, share, voters = crowd.task, crowd.share, crowd.voters
    # Sum the distances over all pairs of a task's answers, except pairs from the same worker.
    pairs = np.maximum(voters * (voters - 1), 1)
    if scale == "nominal":
        votes = vote_shares(crowd)
        used = np.bincount(votes.answer, votes.support * weight[votes.task]) / weight.sum()
        apart = voters**2 * (1 - np.bincount(votes.task, votes.support**2))
        apart -= np.bincount(task, share - share**2)
        by_chance = np.bincount(votes.task, votes.support * used[votes.answer])
        return apart / pairs, np.asarray(1 - by_chance, float)
    value, drawn = positions(crowd, scale)[crowd.answer], share * (weight / voters)[task]
    if not np.ptp(value):
        return np.zeros(crowd.n_tasks), np.zeros(crowd.n_tasks)
    value = value / np.abs(value).max()  # Scaling keeps the squares from overflowing.
    value = value - np.average(value, weights=drawn)
    value /= 2 * np.sqrt(np.average(value**2, weights=drawn))
    own = np.cumsum(starts_vote(crowd)) - 1
    within = value - np.bincount(own, share * value)[own]
    sums, squares, own_squares = (
        np.bincount(task, share * x) for x in (value, value**2, within**2)
    )
    from_chance = np.asarray(squares / voters + 1 / 4, float)
    return 2 * (voters * squares - sums**2 - own_squares) / pairs, from_chance


def positions(crowd: Triplets, scale: str) -> Doubles:
    """Return each distinct answer's value on an interval scale, or else its mid-rank."""
    assert crowd.numbers is not None
    if scale == "interval":
        return crowd.numbers
    level = np.unique(crowd.numbers, return_inverse=True)[1]
    used = np.bincount(level[crowd.answer], crowd.share, level.max() + 1)
    ranks: Doubles = (np.cumsum(used) - used / 2)[level]
    return ranks


def guess_scale(crowd: Triplets) -> str:
    """Guess the answers' scale. It is nominal unless they are numbers with many distinct values.

    "interval" needs clear evidence. A doubtful case gets "ordinal", because the median is safe for
    both measurements and class codes: it is always an answer that some worker gave.
    """
    if crowd.numbers is None or crowd.label_sets:
        return "nominal"
    if not _many_values(crowd) or not (exact := alpha(crowd)) < 1:
        return "nominal"
    # This ratio is below 1 if a task's differing answers lie closer together than chance predicts.
    distance = (1 - alpha(crowd, "ordinal")) / (1 - exact)
    votes = vote_shares(crowd)
    margin = 2.5 / np.sqrt(max(1, int(np.sum(votes.confidence < 1))))
    if distance + margin < 0.95:
        measured = exact < _RARELY_EXACT and alpha(crowd, "interval") > exact + 0.1
        return "interval" if measured else "ordinal"
    return "ordinal" if exact < _RARELY_EXACT and distance - margin < 0.7 else "nominal"


def is_fine_grained(crowd: Triplets) -> bool:
    """Whether the answers have so many levels that two workers seldom give exactly the same one.

    They may still agree on one very common value, such as a slider's zero.
    """
    if not _many_values(crowd):
        return False
    uses = np.bincount(crowd.answer)
    if uses.max() > len(crowd) / 5:
        crowd = crowd.subset(crowd.answer != uses.argmax()).compact()
    return alpha(crowd) < _RARELY_EXACT


def _many_values(crowd: Triplets) -> bool:
    """Whether there are more distinct answers than a rating scale has (fewer in a tiny table)."""
    most = min(FEW_LEVELS, max(4, len(crowd) // 2))
    return crowd.n_answers > most and bool(np.count_nonzero(np.bincount(crowd.answer)) > most)


def cohen(table: Doubles) -> float:
    """Cohen's kappa from a square table that counts pairs of answers. NaN where not defined."""
    total = table.sum()
    chance = table.sum(axis=0) @ table.sum(axis=1)
    return float((total * table.trace() - chance) / (total**2 - chance or np.nan))


@dataclass(frozen=True)
class _Tasks:
    """Each task's observed and chance disagreement, for computing several coefficients at once.

    An entry stands for `count` identical tasks, and `estimate` says which coefficient it is for.
    """

    estimate: Codes  # the estimate that each entry belongs to, such as a label or a pair of workers
    count: Doubles
    voters: Codes
    observed: Doubles
    expected: Doubles

    def total(self, values: Any) -> Doubles:
        return np.bincount(self.estimate, self.count * values).astype(float)


def overall(crowd: Triplets, scale: str, measured: bool) -> pd.DataFrame:
    """Tabulate each agreement statistic with its 95% interval.

    If `measured` is set, the answers are fine-grained numbers, and only alpha is computed.
    """
    labels, found = int(np.count_nonzero(np.bincount(crowd.answer))), {}

    def tasks(crowd: Triplets, scale: str, weight: Codes) -> _Tasks:
        ones = np.ones(crowd.n_tasks)
        return _Tasks(0 * weight, ones, crowd.voters, *_disagreement(crowd, scale, weight))

    names = ["alpha"] if measured else ["raw", "alpha", "fleiss", "ac1"]
    if (paired := _only_paired(crowd)).n_tasks:
        equal = None if measured else tasks(crowd, "nominal", np.ones_like(crowd.voters))
        for name in names:
            own = tasks(paired, scale, paired.voters) if name == "alpha" or not equal else equal
            found[name] = _coefficient(name, own, labels).iloc[0]
    return pd.DataFrame(found, ["value", "low", "high"], names, float).T.rename_axis("statistic")


def by_label(crowd: Triplets) -> pd.DataFrame:
    """Tabulate, for each label, how well the workers agree on whether it applies to a task.

    The result's `label` is a column number of `label_matrix`.
    """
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

    # Tasks on which nobody gave a label differ only in their number of workers, so group them.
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
    """Tabulate Cohen's kappa for each pair of workers who share at least 20 tasks.

    At most `MOST_PAIRS` pairs are listed, starting with the busiest workers.
    """
    found = [pd.DataFrame()]
    for pairs in _pairs(crowd):
        found.append(pairs)
        if sum(map(len, found)) >= MOST_PAIRS:
            break
    if (table := pd.concat(found).head(MOST_PAIRS)).empty:
        return pd.DataFrame()
    return table.sort_values(["worker", "other"]).assign(statistic="cohen")


def label_matrix(crowd: Triplets) -> tuple["pd.Index[Any]", csr_array]:
    """Return the labels, and a matrix of rows x labels with a 1 where the answer has the label."""
    sets: list[Any] = crowd.label_sets or [(answer,) for answer in range(crowd.n_answers)]
    labels, column = np.unique([label for one in sets for label in one], return_inverse=True)
    ends = np.cumsum([0, *map(len, sets)])
    holds = csr_array((np.ones(len(column)), column, ends), (len(sets), len(labels)))
    return pd.Index(labels) if crowd.label_sets else crowd.answers, holds[crowd.answer]


def summing(group: Codes, weight: Doubles | None = None, groups: int = 0) -> csr_array:
    """Return a sparse matrix that, multiplied by another, adds up that one's rows by `group`."""
    weight, rows = np.ones(len(group)) if weight is None else weight, np.arange(len(group))
    return csr_array((weight, (group, rows)), (groups or group.max() + 1, len(group)))


def _pairs(crowd: Triplets) -> Iterator[pd.DataFrame]:
    """Yield the pairs' kappas in blocks, busiest first. A worker's conflicting rows are ignored."""
    crowd, labels = crowd.subset(crowd.share == 1), crowd.n_answers
    done = np.bincount(crowd.worker, minlength=crowd.n_workers)
    busiest = np.argsort(-done, kind="stable")
    # There may be very many labels, so only the (worker, label) pairs that occur get a row.
    keys, row = np.unique(
        np.argsort(busiest)[crowd.worker] * labels + crowd.answer, return_inverse=True
    )
    gave = csr_array((np.ones(len(crowd)), (row, crowd.task)), (len(keys), crowd.n_tasks))
    by_task, (rank, label) = gave.T.tocsr(), np.divmod(keys, labels)
    for start in range(0, np.count_nonzero(done >= _FEWEST_SHARED), _WORKERS_AT_ONCE):
        first, last = np.searchsorted(rank, [start, start + _WORKERS_AT_ONCE])
        cells = (gave[first:last] @ by_task).tocoo()
        mine, theirs = cells.row + first, cells.col
        pair = (rank[mine] - start) * crowd.n_workers + rank[theirs]
        keep = (np.bincount(pair, cells.data)[pair] >= _FEWEST_SHARED) & (rank[theirs] < rank[mine])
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
    """Compute the agreement statistic `name` and its 95% interval.

    The result has a row for each value of `tasks.estimate`, such as each label. Krippendorff's
    alpha weighs a task by its number of workers, and the other statistics weigh all tasks alike. A
    task with one worker counts only towards chance agreement, in Fleiss' kappa and Gwet's AC1.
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

    # Imaginary tasks have two workers each, so they count for less where real tasks have more.
    extra = 2 * n / tasks.total(paired * tasks.voters)
    each, imagined = seen / n, sum(count for *_, count in _IMAGINED)
    seen, drawn = seen + imagined * extra * each, drawn + imagined * extra * each
    observed += sum(count * extra * each * (d - observed) for d, _, count in _IMAGINED) / seen
    # `expected` is quadratic in the labels' shares, so a task moves it by twice its own part.
    chance += 2 * slope * sum(c * extra * each * (e - expected) for _, e, c in _IMAGINED) / drawn
    ratio = observed / chance

    def pull(at: Any, d: Any, e: Any, of_d: Any, of_e: Any) -> Any:
        """Return one task's influence on the ratio of observed to chance disagreement.

        `d` and `e` are the task's observed and expected disagreement, and `of_d` and `of_e` are
        their weights. `at` selects the estimate that the task belongs to.
        """
        by_chance = 2 * slope * ratio[at] * of_e * (e - expected[at]) / drawn[at]
        return (of_d * (d - observed[at]) / seen[at] - by_chance) / chance[at]

    real = pull(tasks.estimate, tasks.observed, tasks.expected, of_observed, of_expected)
    variance = tasks.total(real**2)
    variance += sum(c * extra * pull(slice(None), d, e, each, each) ** 2 for d, e, c in _IMAGINED)
    margin = stdtrit(n - 1, 0.975) * np.sqrt(variance * n / np.maximum(n - 1, 1))
    low, high = np.minimum(1 - ratio - margin, value), np.maximum(1 - ratio + margin, value)
    lowest = np.minimum(0 if name == "raw" else -1, value)
    return pd.DataFrame({"value": value, "low": np.maximum(low, lowest), "high": high.clip(max=1)})
