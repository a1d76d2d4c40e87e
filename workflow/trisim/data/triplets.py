"""`Triplets`: who gave which answer to which task, numbered once and passed on as it is."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from scipy import sparse

from trisim.core.arrays import UNKNOWN, Codes, Doubles, Flags, sort_rows
from trisim.core.errors import InputError, parameter
from trisim.core.wording import count
from trisim.data.answers import for_python, number_answers, numbers_of, sort_answers
from trisim.data.columns import ROLES, find_times, triplet_columns
from trisim.data.gold import match_gold
from trisim.data.ids import drop_unused, number_ids
from trisim.data.notes import Notes
from trisim.data.sets import Sets
from trisim.data.table import Table, TableLike

MAX_ANSWERS = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Triplets:
    """Distinct (worker, task, answer) rows as codes, sorted by task, then worker, then answer.

    Every estimator makes one from the table that it is given, by the rules in `docs/inputs.md`.
    Make it yourself to clean a table once for several estimators, or to see what was changed.

    Attributes
    ----------
    worker, task, answer : for each row, its position in `workers`, `tasks` and `answers`.
    workers, tasks, answers : the ids, in order. Some may have no row, as after `subset`.
        Answers keep their spelling, so numbers such as 0110 are text. `numbers` has their values.
    gold : for each task, the position of its right answer in `answers`, or -1.
    position : for each row, where it first stood in the table.
    notes : what was guessed, dropped or merged.
    sets : the labels of each answer that is a set of several, or of none. See `label_sets`.
    has_ratings : False for a log of clicks or purchases, whose answers are all 1.
    repeats : with ratings or a log, how many times each row stood in the table.
    times : when each of those happened, row after row, if the table says. Dates are seconds since
        1970, and an empty time is NaN. `time` has each row's latest.

    Examples
    --------
    >>> table = {"user": [1, "1", 2], "item": ["a", "a", "a"], "label": ["cat", " Cat", "cat"]}
    >>> triplets = trisim.Triplets.from_frame(table)
    >>> triplets
    <Triplets: 2 rows, 2 workers, 1 task, 1 answer>
    >>> triplets.notes.texts[-1]
    'merged 1 repeated row'
    """

    worker: Codes
    task: Codes
    answer: Codes
    workers: pd.Index
    tasks: pd.Index
    answers: pd.Index
    gold: Codes
    position: Codes
    notes: Notes = field(default_factory=Notes)
    sets: Sets = field(default_factory=dict)
    has_ratings: bool = True
    times: Doubles | None = None
    repeats: Codes | None = None

    @classmethod
    def from_frame(
        cls,
        table: TableLike,
        worker: str | None = None,
        task: str | None = None,
        answer: str | None = None,
        *,
        ratings: bool = False,
    ) -> Self:
        """From a pandas, polars or Arrow table, an array of rows, or a sparse matrix.

        Name the columns if their names are unusual. A sparse matrix has a row for each worker and
        a column for each task. With `ratings`, answers are floats, and any others are skipped.
        """
        table = _as_table(table)
        columns = triplet_columns(table, worker, task, answer, ratings=ratings)
        return cls.from_columns(columns, ratings, table.notes, time=find_times(table, ratings))

    @classmethod
    def from_columns(
        cls,
        columns: list[pd.Series],
        ratings: bool,
        notes: Notes,
        is_file: bool = False,
        time: Doubles | None = None,
    ) -> Self:
        """Apply the rules to each column's distinct values, and add what they did to `notes`."""
        workers, tasks, answers = columns
        worker, worker_ids = number_ids(workers, "worker")
        task, task_ids = number_ids(tasks, "task")
        position = np.arange(len(task))
        if (nameless := (worker == UNKNOWN) | (task == UNKNOWN)).any():
            notes.add_count("skipped {} with no worker or task", nameless.sum(), "row", risky=True)
            position, worker, task = position[~nameless], worker[~nameless], task[~nameless]
            answers = answers[~nameless]
        answer, labels, sets = number_answers(answers, worker, task, ratings, notes, is_file)
        rows = [task, worker, answer, position]
        if not (answered := answer != UNKNOWN).all():
            rows = [column[answered] for column in rows]
        if not (complete := len(rows[0])):
            raise InputError("no row has a worker, a task and an answer")

        task, worker, answer, position = rows = sort_rows(rows, np.intp)
        further = (task[1:] == task[:-1]) & (worker[1:] == worker[:-1])
        first = np.append(True, ~(repeated := further & (answer[1:] == answer[:-1])))
        log: dict[str, Any] = {}
        if ratings:
            starts = np.flatnonzero(first)
            log["repeats"] = np.diff(starts, append=complete)
            log["times"] = None if time is None else time[position]
            log["has_ratings"] = columns[2].attrs.get("has_ratings", True)
        if repeated.any():
            task, worker, answer, position = (column[first] for column in rows)
        notes.add_count("merged {}", complete - len(task), "repeated row")
        n_further = int(np.count_nonzero(further ^ repeated))
        template = "kept {} from a worker who had answered the task"
        notes.add_count(template, n_further, "further answer", risky=True)
        gold = np.full(len(task_ids), UNKNOWN)
        made = cls(worker, task, answer, worker_ids, task_ids, labels, gold, position, notes, sets)
        made = replace(made, **log)
        return made if complete == len(tasks) else made.compact()

    def to_frame(self) -> pd.DataFrame:
        """`worker`, `task` and `answer` in the table's order, with the notes in `attrs`."""
        by_position = np.full(self.position.max(initial=0) + 1, UNKNOWN)
        by_position[self.position] = np.arange(len(self))
        rows = by_position[by_position != UNKNOWN]
        ids = dict(zip(ROLES, (self.workers, self.tasks, for_python(self.answers)), strict=True))
        frame = pd.DataFrame({r: ids[r].array.take(self.codes(r)[rows]) for r in ROLES})
        frame.attrs = {"notes": self.notes.texts} | ({"sets": dict(self.sets)} if self.sets else {})
        frame.attrs |= {} if self.has_ratings else {"has_ratings": False}
        return frame

    def gold_frame(self) -> pd.DataFrame:
        """`task` and `answer`, for the tasks that have a gold answer."""
        known = self.gold != UNKNOWN
        answers = for_python(self.answers)[self.gold[known]]
        return pd.DataFrame({"task": self.tasks[known], "answer": answers})

    def with_gold(self, gold: TableLike, notes: Notes | None = None) -> Self:
        """With these right answers in place of any others. What is skipped goes to `notes`.

        `gold` is a table of tasks and answers, or a Series of answers indexed by task.
        """
        base, own_notes = self.without_gold(), Notes(self.notes)
        notes = own_notes if notes is None else notes
        right, sets = match_gold(gold, self.tasks, self.answers, self.sets, notes)
        answers = self.answers
        if len(unused := pd.Index(right[~right.isin(answers)].unique())):
            answers = sort_answers(answers.union(unused, sort=False))
        base.gold[right.index] = answers.get_indexer(pd.Index(right))
        answer = answers.get_indexer(self.answers)[self.answer] if len(unused) else self.answer
        return replace(base, answer=answer, answers=answers, notes=own_notes, sets=sets)

    def without_gold(self) -> Self:
        return replace(self, gold=np.full(len(self.tasks), UNKNOWN))

    def subset(
        self, rows: Flags | None = None, *, workers: Flags | None = None, tasks: Flags | None = None
    ) -> Self:
        """The flagged rows, workers and tasks. Only the roles that are named are renumbered."""
        keep = np.ones(len(self), bool) if rows is None else rows
        keep = keep if workers is None else keep & workers[self.worker]
        keep = keep if tasks is None else keep & tasks[self.task]
        by_row = {name: getattr(self, name) for name in (*ROLES, "position", "repeats")}
        parts: dict[str, Any] = {n: cells[keep] for n, cells in by_row.items() if cells is not None}
        if self.times is not None and self.repeats is not None:
            parts["times"] = self.times[np.repeat(keep, self.repeats)]
        for role, flags in ("worker", workers), ("task", tasks):
            if flags is not None:
                parts[role] = (np.cumsum(flags) - 1)[parts[role]]
                parts[f"{role}s"] = self.ids(role)[flags]
        return replace(self, gold=self.gold if tasks is None else self.gold[tasks], **parts)

    def compact(self) -> Self:
        """Without the ids that no row has, and so without any gold answer that nobody gave."""
        parts: dict[str, Any] = {}
        kept = {}
        for role in ROLES:
            parts[role], kept[role] = drop_unused(self.codes(role), len(self.ids(role)))
            parts[f"{role}s"] = self.ids(role)[kept[role]]
        gold = pd.Index(kept["answer"]).get_indexer(pd.Index(self.gold[kept["task"]]))
        return replace(self, gold=gold, **parts)

    def codes(self, role: str) -> Codes:
        """`worker`, `task` or `answer`, by name."""
        return (self.worker, self.task, self.answer)[ROLES.index(role)]

    def ids(self, role: str) -> pd.Index:
        """`workers`, `tasks` or `answers`, by the name of the role."""
        return (self.workers, self.tasks, self.answers)[ROLES.index(role)]

    @property
    def n_workers(self) -> int:
        return len(self.workers)

    @property
    def n_tasks(self) -> int:
        return len(self.tasks)

    @property
    def n_answers(self) -> int:
        return len(self.answers)

    @cached_property
    def numbers(self) -> Doubles | None:
        """The value of each of `answers`, or None unless all are numbers. Two may share one."""
        return numbers_of(self.answers)

    @cached_property
    def time(self) -> Doubles | None:
        """When each row last happened, if the table says."""
        if self.times is None or self.repeats is None:
            return None
        return np.fmax.reduceat(self.times, np.cumsum(self.repeats) - self.repeats)

    @cached_property
    def label_sets(self) -> list[tuple[str, ...]] | None:
        """The sorted labels of each of `answers`, or None unless some answers are sets."""
        if not self.sets:
            return None
        return [self.sets.get(answer, (answer,)) for answer in self.answers.astype(str)]

    @cached_property
    def share(self) -> Doubles:
        """Each row's part of a vote: a worker's different answers to one task share one."""
        again = (self.task[1:] == self.task[:-1]) & (self.worker[1:] == self.worker[:-1])
        if not again.any():
            return np.ones(len(self))
        vote = np.cumsum(np.append(True, ~again))
        share: Doubles = 1 / np.bincount(vote)[vote]
        return share

    @cached_property
    def voters(self) -> Codes:
        """The number of workers who answered each task."""
        return np.rint(np.bincount(self.task, self.share, self.n_tasks)).astype(np.intp)

    def check_categories(self) -> None:
        """Refuse too many different answers for a method that compares each with every other."""
        if self.n_answers > MAX_ANSWERS:
            advice = "Group them" if self.numbers is None else "Round or bin them"
            raise InputError(
                f"there are {self.n_answers:,} different answers, and the limit is "
                f"{MAX_ANSWERS:,}. {advice} into a few levels, or name another column with "
                f"{parameter('answer')}."
            )

    def __len__(self) -> int:
        return len(self.task)

    def __repr__(self) -> str:
        sizes = [count(len(self), "row"), *(count(len(self.ids(role)), role) for role in ROLES)]
        return f"<Triplets: {', '.join(sizes)}>"


def as_triplets(data: TableLike, gold: TableLike = None, *, ratings: bool = False) -> Triplets:
    """What an estimator's `fit` was given, as `Triplets`. Warns of what could be wrong in it."""
    if isinstance(data, Triplets) and (not ratings or data.answers.dtype.kind in "iuf"):
        triplets, already_told = data, len(data.notes)
    else:
        table = _as_table(data.to_frame() if isinstance(data, Triplets) else data)
        columns = triplet_columns(table, choosable=False, ratings=ratings)
        time = find_times(table, ratings)
        triplets, already_told = Triplets.from_columns(columns, ratings, table.notes, time=time), 0
    triplets = triplets if gold is None else triplets.with_gold(gold)
    Notes(triplets.notes[already_told:]).warn()
    return triplets


def _as_table(data: TableLike) -> Table:
    if sparse.issparse(data):
        entries = sparse.coo_array(cast(Any, data))
        entries.sum_duplicates()
        data = dict(zip(ROLES, (*entries.coords, entries.data), strict=True))
    table = Table.of(data, "the triplets", ROLES)
    if list(table.cells.columns) == ["0", "1"]:  # pairs, such as clicks
        table.cells = table.cells.set_axis(list(ROLES[:2]), axis=1)
    return table
