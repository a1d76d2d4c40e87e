"""Groups of workers who agree among themselves and differ from the others.

Good and poor workers are not such groups, since a poor worker agrees more with a good one than
with another poor one. Nor are workers who run smoothly from strict to lenient. A split is looked
for on half of the tasks and tested on the other half, and each side is then split again.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from trisim.consensus.votes import Tally, majority
from trisim.core.arrays import UNKNOWN, Codes, Doubles, Flags
from trisim.data.triplets import Triplets

_GOLD_TASKS = 30  # This many disputed tasks need gold answers to show which group is right.
_FEWEST_TASKS = 15  # Putting a worker in a group, or testing a group, needs this many tasks.
_BUSIEST = 200  # The first guess at a split uses only this many of the busiest workers.
_ENOUGH_ANSWERS = 100_000  # If a crowd has more answers than this, its tasks are sampled.
_SURE = 2.0  # Each side must agree more with itself by this many standard errors.
_MORE_DISAGREEMENT = 1.15  # Workers must disagree this many times as often across sides as within.
_APART = 0.88  # The split must explain this share of the variance in which side workers agree with.


@dataclass(frozen=True)
class Groups:
    """The groups in a crowd. `member` is each worker's group (0 is the largest), or UNKNOWN."""

    crowd: Triplets
    member: Codes

    @property
    def count(self) -> int:
        return int(self.member.max()) + 1

    def table(self) -> pd.DataFrame:
        """Tabulate the groups of workers, with a row for each group.

        `within` and `between` are how often a member agrees with their own group and with the
        others. `favours` is the label that the group most overuses compared with the others.
        `share` is how often the group gives that label, and `share_of_others` how often the others
        do. `on_gold` is how often the group's commonest answer is right, on the disputed gold
        tasks.
        """
        rows, shares, checked = [], self.label_shares(), self.disputed(with_gold=True)
        right = pd.DataFrame(self.choices[checked] == self.crowd.gold[checked, None]).mean()
        for group, own in enumerate(shares):
            sides = self.member == group, (self.member != group) & (self.member != UNKNOWN)
            within, between = (x.mean() for x in _agreement(self.crowd, *sides))
            others = np.delete(shares, group, axis=0).mean(axis=0)
            label = int(np.argmax(own - others))
            favours = self.crowd.answers[label], own[label], others[label]
            rows.append((group + 1, np.sum(sides[0]), within, between, *favours, right[group]))
        names = ["group", "workers", "within", "between", "favours", "share", "share_of_others"]
        return pd.DataFrame(rows, columns=[*names, "on_gold"])

    def label_shares(self) -> Doubles:
        """Return a matrix of groups x labels: the share of each group's votes that each label got.

        Only the tasks that at least two groups answered are counted.
        """
        met = sum(votes.n_leaders > 0 for votes in self._votes) > np.ones(self.crowd.n_tasks)
        shares = np.zeros((self.count, self.crowd.n_answers))
        for own, votes in zip(shares, self._votes, strict=True):
            np.add.at(own, votes.answer, votes.support * met[votes.task])
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    @cached_property
    def choices(self) -> Codes:
        """Tasks x groups: the group's commonest answer, or UNKNOWN if it has none or is tied."""
        winners = [np.where(votes.n_leaders == 1, votes.winner, UNKNOWN) for votes in self._votes]
        return np.array(winners, np.intp).reshape(self.count, self.crowd.n_tasks).T

    def to_gold(self) -> Codes:
        """Return the disputed tasks that still need a gold answer to show which group is right."""
        return self.disputed()[: max(_GOLD_TASKS - len(self.disputed(with_gold=True)), 0)]

    def disputed(self, with_gold: bool = False) -> Codes:
        """Return the tasks on which the groups differ, in a random order.

        Only tasks without gold are listed or, if `with_gold`, only those with it.
        """
        choices = self.choices
        highest = choices.max(axis=1, initial=UNKNOWN, keepdims=True)
        differ = ((choices != highest) & (choices != UNKNOWN)).any(axis=1)
        order = np.random.default_rng(0).permutation(self.crowd.n_tasks)
        return np.asarray(order[(differ & ((self.crowd.gold != UNKNOWN) == with_gold))[order]])

    @cached_property
    def _votes(self) -> list[Tally]:
        sides = (self.member[self.crowd.worker] == group for group in range(self.count))
        return [majority(self.crowd.subset(rows).without_gold()) for rows in sides]


def find_groups(crowd: Triplets) -> Groups:
    place = np.random.default_rng(0).permutation(crowd.n_tasks)
    sampled = (crowd.voters > 2) & (place * len(crowd) < _ENOUGH_ANSWERS * crowd.n_tasks)
    sample = crowd.subset(sampled[crowd.task] & (crowd.share == 1))
    waiting, found = [np.ones(crowd.n_workers, bool)], []
    while waiting:
        workers = waiting.pop()
        sides = _split(sample.subset(workers[sample.worker]), place % 2 == 0)
        waiting += sides
        found += [] if sides else [workers]
    member = np.full(crowd.n_workers, UNKNOWN)
    found.sort(key=lambda workers: (-workers.sum(), workers.argmax()))
    for number, workers in enumerate(found if len(found) > 1 else []):
        member[workers] = number
    return Groups(crowd, member)


def _split(crowd: Triplets, is_tested: Flags) -> list[Flags]:
    """Split the workers into two groups, and return a mask for each, or [] if there is no split.

    The split is found on the tasks outside `is_tested`, and must be confirmed on those inside.
    """
    placed = np.bincount(crowd.worker, minlength=crowd.n_workers) >= _FEWEST_TASKS
    searched, tested = (crowd.subset(half[crowd.task]) for half in (~is_tested, is_tested))
    if placed.sum() < 4:
        return []
    sides = _seed(searched, placed)
    for _ in range(2):
        sides = _two_means(*_positions(searched, sides)[:2], placed)
    for own, other in sides, sides[::-1]:
        within, between = _agreement(tested, own, other)
        if len(gap := within - between) < _FEWEST_TASKS:
            return []
        is_sure = gap.mean() > _SURE * gap.std(ddof=1) / np.sqrt(len(gap))
        if not is_sure or 1 - between.mean() < _MORE_DISAGREEMENT * (1 - within.mean()):
            return []
    position, tasks, noise = _positions(tested, sides)
    a, b = ((tasks[side], position[side]) for side in sides)
    sizes, means = [x[0].sum() for x in (a, b)], [x[0] @ x[1] / x[0].sum() for x in (a, b)]
    apart = sizes[0] * sizes[1] / sum(sizes) * (means[0] - means[1]) ** 2
    scatter = sum(x[0] @ (x[1] - mean) ** 2 for x, mean in zip((a, b), means, strict=True))
    scatter -= noise * (np.count_nonzero(tasks[sides[0] | sides[1]]) - 2)
    if apart < _APART * (apart + scatter):
        return []
    final = _two_means(*_positions(crowd, sides)[:2], placed)
    is_sound = all(len(_agreement(crowd, *pair)[0]) for pair in (final, final[::-1]))
    return final if is_sound else sides


def _seed(crowd: Triplets, placed: Flags) -> list[Flags]:
    """Make a first guess at splitting the busiest workers into two groups.

    The split follows the leading eigenvector of their pairwise agreement, after subtracting the
    agreement that their skills alone would give.
    """
    done = np.bincount(crowd.worker, minlength=crowd.n_workers) * placed
    busiest = np.argsort(-done, kind="stable")[: min(_BUSIEST, placed.sum())]

    def in_common(column: Codes) -> Doubles:
        shape = crowd.n_workers, column.max(initial=0) + 1
        marks = csr_array((np.ones(len(crowd)), (crowd.worker, column)), shape)[busiest]
        return np.asarray((marks @ marks.T).toarray() * (1 - np.eye(len(busiest))))

    shared = in_common(crowd.task)
    agreed = in_common(pd.factorize(crowd.task * crowd.n_answers + crowd.answer)[0])
    # If workers differ only in skill, a pair agrees beyond chance by the product of their skills.
    beyond = agreed - shared / max(int(np.count_nonzero(np.bincount(crowd.answer))), 1)
    skill = np.full(len(busiest), 0.5)
    for _ in range(20):
        skill = (skill + beyond @ skill / (shared @ skill**2 + 1)) / 2
    met = np.sqrt(shared.sum(axis=1) + 1)
    pattern = np.linalg.eigh((beyond - shared * np.outer(skill, skill)) / np.outer(met, met))[1]
    position, weight = np.zeros((2, crowd.n_workers))
    position[busiest], weight[busiest] = pattern[:, -1] / met, met**2 - 1
    return _two_means(position, weight, placed)


def _two_means(position: Doubles, weight: Doubles, placed: Flags) -> list[Flags]:
    """Split the workers marked in `placed` at a threshold on `position`. Return two masks.

    The threshold minimises the weighted variance within the sides. Each side has two or more.
    """
    placed = placed & (weight > 0)
    if len(order := np.flatnonzero(placed)[np.argsort(position[placed], kind="stable")]) < 4:
        return [placed & False, placed & False]
    sizes, sums = np.cumsum(weight[order]), np.cumsum((weight * position)[order])
    below, rest = sizes[1:-2], sizes[-1] - sizes[1:-2]
    gain = (sums[1:-2] - below * sums[-1] / sizes[-1]) ** 2 / (below * rest)
    low = np.isin(np.arange(len(placed)), order[: gain.argmax() + 2])
    return [low, placed & ~low]


def _company(crowd: Triplets, workers: Flags) -> tuple[Doubles, Doubles]:
    """Compare each answer with the others that the marked `workers` gave to the same task.

    Return, for each row, the number of those other answers and the share of them that match it.
    """
    own = 1.0 * workers[crowd.worker]
    alike = pd.factorize(crowd.task * crowd.n_answers + crowd.answer)[0]
    met, matched = (np.bincount(x, own)[x] - own for x in (crowd.task, alike))
    return met, matched / np.maximum(met, 1)


def _positions(crowd: Triplets, sides: list[Flags]) -> tuple[Doubles, Doubles, float]:
    """Measure how much more each worker agrees with the first of two `sides` than with the second.

    Return each worker's mean difference in agreement, the number of tasks behind that mean, and the
    variance of the difference from task to task, pooled over the workers.
    """
    (met_a, with_a), (met_b, with_b) = (_company(crowd, side) for side in sides)
    both = (met_a > 0) & (met_b > 0)
    worker, lean = crowd.worker[both], (with_a - with_b)[both]
    tasks = np.bincount(worker, minlength=crowd.n_workers).astype(float)
    position = np.bincount(worker, lean, crowd.n_workers) / np.maximum(tasks, 1)
    freedom = max(len(lean) - np.count_nonzero(tasks), 1)
    return position, tasks, float(np.sum((lean - position[worker]) ** 2) / freedom)


def _agreement(crowd: Triplets, own: Flags, other: Flags) -> tuple[Doubles, Doubles]:
    """Return how often the group `own` agrees with itself, and with the group `other`, by task.

    Only tasks on which both can be measured are used. Otherwise workers who shared a batch of easy
    tasks would look like a group.
    """
    (met_own, within), (met_other, between) = _company(crowd, own), _company(crowd, other)
    rows = own[crowd.worker] & (met_own > 0) & (met_other > 0)
    task = np.unique(crowd.task[rows], return_inverse=True)[1]
    sizes = np.bincount(task)
    return np.bincount(task, within[rows]) / sizes, np.bincount(task, between[rows]) / sizes
