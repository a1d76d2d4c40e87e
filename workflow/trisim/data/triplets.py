"""`Triplets`: who gave which answer to which task, numbered once and passed on as it is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from scipy import sparse

from trisim.core.arrays import UNKNOWN, Codes, Doubles, Flags, sort_rows
from trisim.core.errors import InputError, parameter
from trisim.core.wording import count
from trisim.data.answers import (
    for_python,
    number_answers,
    numbers_of,
    ranks,
    share_among,
    sort_answers,
)
from trisim.data.columns import (
    ROLES,
    by_name,
    propose_long,
    select,
    task_columns,
    with_task_columns,
)
from trisim.data.gold import match_gold
from trisim.data.ids import drop_unused, number_ids
from trisim.data.notes import Notes
from trisim.data.reading import Reading
from trisim.data.sets import Sets
from trisim.data.table import Table, TableLike
from trisim.data.times import to_times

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
    reading : how the table was read, as a `Reading`.
    task_columns : by task id, the columns that stand for it in an output. See `with_task_columns`.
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
    reading: Reading = field(default_factory=Reading)
    task_columns: pd.DataFrame | None = None
    repeats: Codes | None = None
    times: Doubles | None = None

    @classmethod
    def from_frame(
        cls,
        table: TableLike,
        worker: str | None = None,
        task: str | Sequence[str] | None = None,
        answer: str | None = None,
        **options: Any,
    ) -> Self:
        """From a pandas, polars or Arrow table, an array of rows, or a sparse matrix.

        Name the columns if their names are unusual. A sparse matrix has a row for each worker and
        a column for each task. The options are those of `Reading`, for one long table.
        """
        reading = Reading.of(worker=worker, task=task, answer=answer, **options)
        table = _as_table(table)
        said = table.cells.attrs  # by `to_frame`
        several = said.get("questions") and table.cells.filter(["question"]).nunique().sum() > 1
        several = several or reading.answer[1:] or reading.orders[1:]
        if several or reading.layout == "wide" or reading.worker_from_file:
            raise table.error("give one question at a time, with a row for each answer.")
        if not reading.answer and reading.ratings and said.get("has_ratings") is False:
            reading = reading.filled(no_ratings=True)
        reading = propose_long(table, by_name(table, reading))
        cells = select(table, reading)
        if "levels" in said and share_among(cells["answer"], said["levels"]) > 0.5:
            reading = reading.filled(levels=said["levels"])
        made = cls.from_cells(cells, reading, table.notes)
        parts, kept = said.get("task_columns", ((), ()))
        if reading.task == ("task",) and not reading.keep and {*parts, *kept} <= {*table.cells}:
            reading = replace(made.reading, task=tuple(parts) or reading.task, keep=tuple(kept))
            made = replace(made, reading=reading)
        return replace(made, task_columns=task_columns(table, reading, cells["task"]))

    @classmethod
    def from_cells(
        cls, cells: Mapping[str, pd.Series], reading: Reading, notes: Notes, is_file: bool = False
    ) -> Self:
        """Number the cells of each role, and add what was dropped or merged to `notes`."""
        worker, worker_ids = number_ids(cells["worker"], "worker")
        task, task_ids = number_ids(cells["task"], "task")
        position, answers = np.arange(len(task)), cells["answer"]
        if (nameless := (worker == UNKNOWN) | (task == UNKNOWN)).any():
            notes.add_count("skipped {} with no worker or task", nameless.sum(), "row", risky=True)
            position, worker, task = position[~nameless], worker[~nameless], task[~nameless]
            answers = answers[~nameless]
        answer, labels, sets, reading = number_answers(
            answers, worker, task, reading, notes, is_file
        )
        rows = [task, worker, answer, position]
        if not (answered := answer != UNKNOWN).all():
            rows = [column[answered] for column in rows]
        if not (complete := len(rows[0])):
            raise InputError("no row has a worker, a task and an answer")

        task, worker, answer, position = rows = sort_rows(rows, np.intp)
        further = (task[1:] == task[:-1]) & (worker[1:] == worker[:-1])
        first = np.append(True, ~(repeated := further & (answer[1:] == answer[:-1])))
        repeats = np.diff(np.flatnonzero(first), append=complete) if reading.ratings else None
        times = None
        try:
            times = to_times(cells["time"])[position] if reading.time else None
            if "time" in reading.proposed and reading.time:
                notes.add(f"took the times from {reading.time}")
        except InputError as error:
            if "time" not in reading.proposed:
                raise
            notes.add(f"read no times ({error})")
            reading = replace(reading, time="")
        if repeated.any():
            task, worker, answer, position = (column[first] for column in rows)
        notes.add_count("merged {}", complete - len(task), "repeated row")
        n_further = int(np.count_nonzero(further ^ repeated))
        template = "kept {} from a worker who had answered the task"
        notes.add_count(template, n_further, "further answer", risky=True)
        gold = np.full(len(task_ids), UNKNOWN)
        made = cls(worker, task, answer, worker_ids, task_ids, labels, gold, position, notes, sets)
        made = replace(made, reading=reading, repeats=repeats, times=times)
        return made if complete == len(cells["task"]) else made.compact()

    def to_frame(self) -> pd.DataFrame:
        """`worker`, `task` and `answer` in the table's order, with the notes in `attrs`.

        Any columns that were named as `time`, as `keep` or as parts of the task follow.
        """
        by_position = np.full(self.position.max(initial=0) + 1, UNKNOWN)
        by_position[self.position] = np.arange(len(self))
        rows = by_position[by_position != UNKNOWN]
        ids = dict(zip(ROLES, (self.workers, self.tasks, for_python(self.answers)), strict=True))
        frame = pd.DataFrame({r: ids[r].array.take(self.codes(r)[rows]) for r in ROLES})
        if self.time is not None and "time" not in self.reading.proposed:
            frame["time"] = self.time[rows]
        frame = self.with_task_columns(frame, keep_id=True)
        said = {"sets": dict(self.sets), "levels": list(self.levels)}
        frame.attrs = {"notes": self.notes.texts} | {name: it for name, it in said.items() if it}
        if self.task_columns is not None:
            own, parts = list(frame)[-self.task_columns.shape[1] :], len(self.reading.task)
            frame.attrs["task_columns"] = [own[:parts], own[parts:]] if parts > 1 else [[], own]
        frame.attrs |= {} if self.has_ratings else {"has_ratings": False}
        return frame

    def with_task_columns(self, output: pd.DataFrame, keep_id: bool = False) -> pd.DataFrame:
        """`output` with a task's several columns in place of `task`, and the kept ones last."""
        if self.task_columns is None:
            return output
        return with_task_columns(output, self.task_columns, () if keep_id else self.reading.task)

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
        right, sets = match_gold(gold, self.tasks, self.answers, self.sets, self.reading, notes)
        answers = self.answers
        if len(unused := pd.Index(right[~right.isin(answers)].unique())):
            answers = sort_answers(answers.union(unused, sort=False), self.levels)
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

    @property
    def has_ratings(self) -> bool:
        """False for a log of clicks or purchases, whose answers are all 1."""
        return not self.reading.no_ratings

    @property
    def levels(self) -> tuple[str, ...]:
        """The order that was given to worded answers, if any. Ratings are numbers already."""
        return () if self.reading.ratings else self.reading.levels

    @cached_property
    def numbers(self) -> Doubles | None:
        """Each answer's value, or its place among `levels`, or None. Two may share a value."""
        return ranks(self.answers, self.levels) if self.levels else numbers_of(self.answers)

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
        table = replace(_as_table(data), has_options=False)
        triplets, already_told = Triplets.from_frame(table, ratings=ratings), 0
    triplets = triplets if gold is None else triplets.with_gold(gold)
    Notes(triplets.notes[already_told:]).warn()
    return triplets


def _as_table(data: TableLike) -> Table:
    if isinstance(data, Triplets):
        data = data.to_frame()
    elif sparse.issparse(data):
        entries = sparse.coo_array(cast(Any, data))
        entries.sum_duplicates()
        data = dict(zip(ROLES, (*entries.coords, entries.data), strict=True))
    table = Table.of(data, "the triplets", ROLES)
    if list(table.cells.columns) == ["0", "1"]:  # pairs, such as clicks
        table.cells = table.cells.set_axis(list(ROLES[:2]), axis=1)
    return table
