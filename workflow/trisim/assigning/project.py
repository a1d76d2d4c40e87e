"""Estimate each task's chance of a wrong label and each worker's skill, and pick what to ask next.

Answers are picked one at a time, each with the most value for its cost given the earlier picks. An
answer has value in two ways. First, it helps to settle its task: that is worth the task's chance of
a wrong label times the worker's `Project.power`. Second, if the task has another answer or a gold
answer, the new answer shows how skilled its worker is.
"""

import heapq
from dataclasses import dataclass
from typing import Self

import numpy as np

from trisim.assigning.offer import Offer
from trisim.consensus.poll import Poll
from trisim.consensus.votes import checkable
from trisim.core.arrays import UNKNOWN, Codes, Doubles, Flags
from trisim.core.jit import compiled

# `benchmarks/assign.py constants` cross-validates these three, leaving out one crowd at a time.
CURIOSITY = 0.024  # the worth of learning about a worker, for each task that they may yet take
UNANSWERED = 0.22  # A task with no answer is as urgent as one with this chance of a wrong label.
LOAD = 0.5  # A worker's value is divided by 1 + LOAD if a batch doubles their work.

_USUAL_SKILL, _SPREAD = 0.55, 0.05  # the mean and variance of workers' skills, before any answer
_FUTURE_ANSWERS = 3  # A task is expected to get this many answers in the whole project.
_EXPERT = 0.9  # the skill that a very expensive worker is assumed to have
_PILOT = 0.4  # Up to this many extra answers per task are bought early, to find the good workers.
_AUDITED = 20  # One answer in this many rechecks a lone answer, in case its worker has got worse.
_MOST_ERROR, _LEAST_ERROR = 0.6, 1e-4
_NEARLY = 0.9  # To save time, a task is picked if its value is at least this share of the best.
_LAST_RESORT = 1e-6  # This scales down extra answers once the batch's allowance for them is spent.


@dataclass(frozen=True)
class Project:
    """The state of a labelling project. Workers and tasks are numbered as in an `Offer`.

    Attributes
    ----------
    worker, task : the worker and the task of each answer so far.
    confidence : the chance that each task's current label is right, or NaN if it has no answer.
    is_gold : whether each task has a gold answer.
    skill : each worker's chance of knowing an answer rather than guessing it.
    checked : how many of each worker's answers can be compared with gold or with another worker's.
    flagged : whether each worker seems to guess, to copy or to give one constant answer.
    labels : the number of possible answers that a task is assumed to have.
    """

    worker: Codes
    task: Codes
    confidence: Doubles
    is_gold: Flags
    skill: Doubles
    checked: Doubles
    flagged: Flags
    labels: int = 2

    @classmethod
    def of(cls, poll: Poll | None, offer: Offer) -> Self:
        """Build the project's state from `poll`, the vote on the answers so far (None if none).

        `offer.workers` and `offer.tasks` must start with the poll's workers and tasks, in order.
        """
        confidence, is_gold = np.full(len(offer.tasks), np.nan), np.zeros(len(offer.tasks), bool)
        skill, checked = np.full(len(offer.workers), _USUAL_SKILL), np.zeros(len(offer.workers))
        flagged, none = np.zeros(len(skill), bool), np.empty(0, np.intp)
        is_gold[offer.gold_tasks], confidence[offer.gold_tasks] = True, 1
        if poll is None:
            return cls(none, none, confidence, is_gold, skill, checked, flagged)
        crowd, found = poll.crowd, poll.flags
        is_gold[: crowd.n_tasks] |= crowd.gold != UNKNOWN
        confidence[: crowd.n_tasks] = np.maximum(poll.decision.confidence, is_gold[: crowd.n_tasks])
        checked += np.bincount(crowd.worker, checkable(crowd)[crowd.task], len(skill))
        flagged[: crowd.n_workers] = found["flag"] != ""
        own, variance = found["skill"].to_numpy(), found["skill_error"].to_numpy() ** 2
        skill[:] = np.average(own, weights=1 / (variance + _SPREAD))
        # A worker who costs more is presumed to be better, until their answers say otherwise.
        skill[offer.worker] += (_EXPERT - skill[0]).clip(min=0) * (1 - 1 / offer.relative_cost)
        skill[: len(own)] += (own - skill[: len(own)]) * _SPREAD / (_SPREAD + variance)
        labels = 2 if poll.measured else int(np.clip(crowd.n_answers, 2, 10))
        skill = skill.clip(0.05, 0.96)
        return cls(crowd.worker, crowd.task, confidence, is_gold, skill, checked, flagged, labels)

    @property
    def accuracy(self) -> Doubles:
        """Each worker's accuracy, if they know the answer with chance `skill` and else guess."""
        return self.skill + (1 - self.skill) / self.labels

    @property
    def power(self) -> Doubles:
        """For each worker, how well an answer tells the labels apart, from 0 to 1.

        It is 1 minus the Bhattacharyya coefficient between the distributions of the worker's answer
        under two different true labels.
        """
        wrong = (1 - self.accuracy) / (self.labels - 1)
        return np.asarray(1 - 2 * np.sqrt(self.accuracy * wrong) - (self.labels - 2) * wrong)

    def choose(self, size: int, offer: Offer, rng: np.random.Generator) -> tuple[Codes, Codes]:
        """Pick at most `size` answers to ask for, best first.

        Return each pick's task, and its position in `offer.worker`, which says whom to ask.
        """
        n_tasks, n_workers, power = len(self.confidence), len(self.skill), self.power
        options = np.flatnonzero((~self.flagged & (offer.capacity > 0))[offer.worker])
        if not len(options):
            return options, options
        options = options[rng.permutation(len(options))]  # Shuffling settles ties at random.
        worker, cost = offer.worker[options], offer.relative_cost
        is_new = np.isnan(self.confidence)
        error = (1 - self.confidence).clip(_LEAST_ERROR, _MOST_ERROR)
        error[is_new] = UNANSWERED
        future = np.bincount(worker, minlength=n_workers) / len(options) * n_tasks * _FUTURE_ANSWERS
        # Learning about workers helps only later batches, and a large batch may be the last.
        future *= max(1 - size / n_tasks, 0.02)
        curiosity, checked = CURIOSITY * future, self.checked + 5
        # A worker's value falls as the batch adds to their work, and as they take more of it.
        load = LOAD / (np.bincount(self.worker, minlength=n_workers) + 10) + 0.5 / size
        ends = np.cumsum(given := np.bincount(self.task, minlength=n_tasks))
        lone = np.flatnonzero((given == 1) & ~self.is_gold)
        error[rng.permutation(lone)[: rng.binomial(min(size, n_tasks), 1 / _AUDITED)]] = _MOST_ERROR

        if offer.task is None:
            # To avoid a table of all workers by all tasks, compare only the most promising ones.
            values = power[worker], (curiosity / checked**1.5)[worker] / cost[options]
            ranks = [np.argsort(np.argsort(-x / cost[options], kind="stable")) for x in values]
            queue = options[np.argsort(np.minimum(*ranks), kind="stable")]
            taken = np.bincount(self.task, np.isin(self.worker, worker, kind="table"), n_tasks)
            compared = np.clip(size // 100, 64, 512)
            window = int(min(len(queue), compared + taken.max() + 2 * size // n_tasks))
            tasks = _most_promising(error, is_new, self.is_gold, taken < len(queue), size, rng)
            ranges = np.tile([0, window], (len(tasks), 1))
        else:
            queue, window = options[np.argsort(offer.task[options], kind="stable")], 0
            tasks = rng.permutation(np.unique(offer.task[queue]))
            ranges = np.searchsorted(offer.task[queue], np.column_stack([tasks, tasks + 1]))
        # This may be the last batch, so cover every unanswered task if it fits. If not, spend a
        # part on answered tasks, mostly early on, to learn which workers should get the rest.
        unanswered = int(is_new.sum() if offer.task is None else is_new[tasks].sum())
        pilot = _PILOT * n_tasks - len(self.task) + np.sum(~is_new)
        further = int(np.clip(pilot, size // 10, size * 2 // 3))
        left = unanswered - size  # A batch that almost covers the tasks may well be the last, too.
        further = min(further, left // 2) if left > 0 else -left
        most = len(queue) * (len(tasks) if window else 1)
        limits = min(size, most), further if unanswered else size, window
        of_tasks = ends, self.worker, error, self.is_gold
        of_workers = power, curiosity, checked, load, offer.capacity
        return _pick(
            *(*limits, tasks, ranges, queue, offer.worker, 1 / cost, *of_tasks, *of_workers)
        )


def _most_promising(
    error: Doubles,
    is_new: Flags,
    is_gold: Flags,
    is_open: Flags,
    size: int,
    rng: np.random.Generator,
) -> Codes:
    """Shortlist the tasks for a batch: unanswered tasks, gold tasks and the likeliest errors.

    Only tasks marked `is_open`, which some available worker has yet to answer, are considered.
    """
    tasks = rng.permutation(np.flatnonzero(is_open))
    new, old = tasks[is_new[tasks]], tasks[~is_new[tasks] & ~is_gold[tasks]]
    if len(old) > (enough := size + min(size, 1000)):
        old = old[np.sort(np.argpartition(-error[old], enough)[:enough])]
    return np.concatenate([new[:size], tasks[is_gold[tasks]][:size], old])


@compiled
def _pick(
    size: int,
    further: int,
    window: int,
    tasks: Codes,
    ranges: Codes,
    queue: Codes,
    option_worker: Codes,
    cheapness: Doubles,
    ends: Codes,
    answered_by: Codes,
    error: Doubles,
    is_gold: Flags,
    power: Doubles,
    curiosity: Doubles,
    checked: Doubles,
    load: Doubles,
    capacity: Doubles,
) -> tuple[Codes, Codes]:
    """Greedily pick at most `size` answers, best first. Return each one's task and option.

    An option is an entry of an `Offer`: a worker who can be asked, or a worker-task pair.

    Parameters
    ----------
    further : how many picks may go to tasks that have an answer, while other tasks have none.
    tasks, ranges, queue : the tasks to consider, and each task's range of options in `queue`.
    option_worker, cheapness : for each option, its worker, and 1 over its cost.
    window : if all tasks share one range, only this many options are compared at a time. When a
        worker reaches their capacity, the next option in `queue` takes their place.
    ends, answered_by : where each task's existing answers end, and the worker of each answer.
    error, is_gold : each task's chance of a wrong label, and whether it has gold.
    power, curiosity : how well each worker settles a task, and the worth of learning their skill.
    checked : how many of each worker's answers show their skill.
    load, capacity : how much each pick lowers a worker's value, and the most picks they may get.
    """
    error, queue, n_workers = error.copy(), queue.copy(), len(power)
    task, option, before = np.empty((3, size), np.intp)  # `before` links the picks of one task
    latest, busy, given = np.full(len(ends), -1), np.full(n_workers, -1), np.zeros(n_workers)
    settles, shows = power.copy(), curiosity / checked**1.5
    heap = [(-np.inf, place) for place in range(len(tasks))]
    picked, waiting, for_gold = 0, window, size // 10 + 1  # Gold answers settle nothing new.
    while picked < size and heap:
        place = heapq.heappop(heap)[1]
        t = tasks[place]
        start, earlier = ends[t - 1] if t else 0, latest[t]
        for row in range(start, ends[t]):
            busy[answered_by[row]] = t
        held = ends[t] - start
        while earlier >= 0:
            busy[option_worker[option[earlier]]] = t
            earlier, held = before[earlier], held + 1
        has_answer = held > 0 or is_gold[t]
        # A task with more answers reveals more about a worker, such as whose errors they share.
        evidence = 3.0 if is_gold[t] else np.sqrt(held) * (held < 10)
        best, slot, doubt = 0.0, -1, error[t]
        for at in range(np.uintp(ranges[place, 0]), np.uintp(ranges[place, 1])):
            offered = np.uintp(queue[at])  # unsigned indices are quicker
            w, cheap = np.uintp(option_worker[offered]), cheapness[offered]
            # An expensive worker will be asked less often, so learning their skill is worth less.
            value = (doubt * settles[w] + evidence * shows[w] * cheap) * cheap
            if value > best and busy[w] != t and given[w] < capacity[w]:
                best, slot = value, int(np.intp(at))
        if slot < 0:
            continue
        if (has_answer and further <= 0) or (is_gold[t] and for_gold <= 0):
            best *= _LAST_RESORT
        if not heap or best >= -_NEARLY * heap[0][0]:
            w = np.uintp(option_worker[queue[slot]])
            task[picked], option[picked], before[picked] = t, queue[slot], latest[t]
            latest[t], picked, further = picked, picked + 1, further - has_answer
            given[w], for_gold = given[w] + 1, for_gold - is_gold[t]
            settles[w] = power[w] / (1 + load[w] * given[w])
            shows[w] = curiosity[w] / (checked[w] + given[w]) ** 1.5
            error[t] *= 1 - min(power[w], 0.6)
            best = np.inf  # An answer makes the next one better evidence, so the value may rise.
            if given[w] >= capacity[w] and 0 < waiting < len(queue):
                queue[slot], waiting = queue[waiting], waiting + 1
        heapq.heappush(heap, (-best, place))
    return task[:picked], option[:picked]
