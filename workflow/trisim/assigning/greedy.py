"""Pick answers one at a time, each the most valuable for its cost given those picked before.

An answer has two values. It settles its task, by the task's chance of being wrong times the
worker's power. And if the task has another answer or gold, it shows how good the worker is.
"""

import heapq

import numpy as np

from trisim.core.arrays import Codes, Doubles, Flags
from trisim.core.jit import compiled

_NEARLY = 0.9  # Values only fall, so a task that is nearly the best still is not compared again.
_LAST_RESORT = 1e-6  # This scales the value of answers beyond the `further` ones.


@compiled
def pick(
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
    """The task and the option of each of at most `size` answers, best first.

    Parameters
    ----------
    further : how many of them may go to tasks with an answer, while others have none.
    tasks, ranges, queue : the tasks to consider, and where each one's options lie in `queue`.
    option_worker, cheapness : for each option, its worker, and 1 over its cost.
    window : if all tasks share one range, only this many options are compared at a time. The next
        one in the queue takes the place of a worker who is full.
    ends, answered_by : where each task's rows end, and each row's worker.
    error, is_gold : for each task.
    power, curiosity, checked, load, capacity : for each worker. `checked` counts the answers that
        show their skill, and `load` is how much each task in this batch lowers their value.
    """
    error, queue, n_workers = error.copy(), queue.copy(), len(power)
    task, option, before = np.empty((3, size), np.intp)  # `before` links the picks of one task
    latest, busy, given = np.full(len(ends), -1), np.full(n_workers, -1), np.zeros(n_workers)
    settles, shows = power.copy(), curiosity / checked**1.5
    heap = [(-np.inf, place) for place in range(len(tasks))]
    picked, waiting = 0, window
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
        has_answer = held > 0
        # Many answers to one task show more, and above all show who errs together.
        evidence = 3.0 if is_gold[t] else np.sqrt(held) * (held < 10)
        best, slot, doubt = 0.0, -1, error[t]
        for at in range(np.uintp(ranges[place, 0]), np.uintp(ranges[place, 1])):
            offered = np.uintp(queue[at])  # unsigned indices are quicker
            w, cheap = np.uintp(option_worker[offered]), cheapness[offered]
            # A dear worker will also be asked less often, so is less worth getting to know.
            value = (doubt * settles[w] + evidence * shows[w] * cheap) * cheap
            if value > best and busy[w] != t and given[w] < capacity[w]:
                best, slot = value, int(np.intp(at))
        if slot < 0:
            continue
        if has_answer and further <= 0:
            best *= _LAST_RESORT
        if not heap or best >= -_NEARLY * heap[0][0]:
            w = np.uintp(option_worker[queue[slot]])
            task[picked], option[picked], before[picked] = t, queue[slot], latest[t]
            latest[t], picked, further = picked, picked + 1, further - has_answer
            given[w] += 1
            settles[w] = power[w] / (1 + load[w] * given[w])
            shows[w] = curiosity[w] / (checked[w] + given[w]) ** 1.5
            error[t] *= 1 - min(power[w], 0.6)
            best = np.inf  # An answer makes the next one better evidence, so the value may rise.
            if given[w] >= capacity[w] and 0 < waiting < len(queue):
                queue[slot], waiting = queue[waiting], waiting + 1
        heapq.heappush(heap, (-best, place))
    return task[:picked], option[:picked]
