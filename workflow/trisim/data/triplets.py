"""The `Triplets` class, which holds who gave which answer to which task, as integer codes."""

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
from trisim.data import columns
from trisim.data.answers import Sets, for_python, number_answers, sort_answers, values_of
from trisim.data.cells import to_times
from trisim.data.columns import ROLES
from trisim.data.gold import match_gold
from trisim.data.ids import drop_unused, number_ids
from trisim.data.notes import Notes
from trisim.data.reading import Reading
from trisim.data.table import Table, TableLike

MAX_ANSWERS = 1000


@dataclass(frozen=True, eq=False, repr=False)
class Triplets:
    """Distinct (worker, task, answer) rows as codes, sorted by task, worker and answer.

    Make one yourself to clean a table only once.

    Attributes
    ----------
    worker, task, answer : for each row, its position in `workers`, `tasks` and `answers`.
    workers, tasks, answers : the distinct values, in order.
    gold : for each task, the position of its right answer in `answers`, or -1.
    notes : what was guessed, dropped or merged.
    reading : the `Reading` that was used.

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
    position: Codes  # the position at which each row first appeared in the input
    notes: Notes = field(default_factory=Notes)
    sets: Sets = field(default_factory=dict)
    reading: Reading = field(default_factory=Reading)
    task_columns: pd.DataFrame | None = None  # each task's extra columns, to copy into outputs
    repeats: Codes | None = None  # for ratings, how many times each row stood in the table
    times: Doubles | None = None  # the time of every occurrence of each row in turn, or NaN
    unanswered: pd.Index | None = None  # tasks that the input lists with no usable answer

    @classmethod
    def from_frame(
        cls,
        table: TableLike,
        worker: str | None = None,
        task: str | Sequence[str] | None = None,
        answer: str | None = None,
        **options: Any,
    ) -> Self:
        """Read a table, an array of rows or a sparse matrix, with any options of `Reading`."""
        reading = Reading.of(worker=worker, task=task, answer=answer, **options)
        table = _as_table(table)
        said = table.cells.attrs  # `to_frame` stores levels and other metadata there
        several = said.get("questions") and table.cells.filter(["question"]).nunique().sum() > 1
        several = several or reading.answer[1:] or reading.orders[1:]
        if several or reading.layout == "wide" or reading.worker_from_file:
            raise table.error("give one question at a time, with a row for each answer.")
        is_log = said.get("has_ratings") is False and reading.ratings and not reading.answer
        reading = reading.filled(
            no_ratings=is_log, orders=tuple(map(tuple, said.get("levels", ())))
        )
        reading = columns.propose_long(table, columns.by_name(table, reading))
        cells = columns.select(table, reading)
        parts, kept = said.get("task_columns", ((), ()))
        if reading.task == ("task",) and not reading.keep and {*parts, *kept} <= {*table.cells}:
            reading = replace(reading, task=tuple(parts) or reading.task, keep=tuple(kept))
        made = cls.from_cells(cells, reading, table.notes)
        return replace(made, task_columns=columns.task_columns(table, reading, cells["task"]))

    @classmethod
    def from_cells(
        cls,
        cells: Mapping[str, pd.Series],
        reading: Reading,
        notes: Notes,
        at: Mapping[str, Codes] | None = None,
        is_file: bool = False,
    ) -> Self:
        # A wide sheet lists each worker and task only once in `cells`. `at` then gives the
        # positions of each answer's worker and task in those lists.
        worker, workers = number_ids(cells["worker"], "worker")
        task, tasks = number_ids(cells["task"], "task")
        worker, task = (worker[at["worker"]], task[at["task"]]) if at else (worker, task)
        position, values = np.arange(len(task)), cells["answer"]
        if not (named := (worker != UNKNOWN) & (task != UNKNOWN)).all():
            notes.add_count("skipped {} with no worker or task", (~named).sum(), "row", risky=True)
            position, worker, task, values = (x[named] for x in (position, worker, task, values))
        answer, answers, sets, reading = number_answers(
            values, worker, task, reading, notes, is_file
        )
        rows = [task, worker, answer, position]
        if not (answered := answer != UNKNOWN).all():
            rows = [column[answered] for column in rows]
        if not (complete := len(rows[0])):
            raise InputError("no row has a worker, a task and an answer")

        task, worker, answer, position = rows = sort_rows(rows, np.intp)
        times = _times(cells["time"], reading, notes) if reading.time else None
        times = None if times is None else times[position]
        again = (task[1:] == task[:-1]) & (worker[1:] == worker[:-1])
        first = np.append(True, ~(repeated := again & (answer[1:] == answer[:-1])))
        repeats = np.diff(np.flatnonzero(first), append=complete) if reading.ratings else None
        if repeated.any():
            task, worker, answer, position = (column[first] for column in rows)
        notes.add_count("merged {}", complete - len(task), "repeated row")
        template = "kept {} from a worker who had answered the task"
        notes.add_count(template, (again ^ repeated).sum(), "further answer", risky=True)
        reading = replace(reading, time="") if reading.time and times is None else reading
        gold = np.full(len(tasks), UNKNOWN)
        made = cls(worker, task, answer, workers, tasks, answers, gold, position, notes, sets)
        made = replace(made, reading=reading, repeats=repeats, times=times)
        if complete == len(cells["task"]) and not at:
            return made
        unanswered = tasks[np.bincount(task, minlength=len(tasks)) == 0]
        if at:  # A long table's empty answers have a note already.
            notes.add_count("found {} with no answer", len(unanswered), "task")
        return replace(made.compact(), unanswered=unanswered)

    def to_frame(self) -> pd.DataFrame:
        """Return the rows as a table, in their original order."""
        by_position = np.full(self.position.max(initial=0) + 1, UNKNOWN)
        by_position[self.position] = np.arange(len(self))
        rows, proposed = by_position[by_position != UNKNOWN], self.reading.proposed
        ids = dict(zip(ROLES, (self.workers, self.tasks, for_python(self.answers)), strict=True))
        frame = pd.DataFrame({r: ids[r].array.take(self.codes(r)[rows]) for r in ROLES})
        if self.times is not None and self.repeats is not None and "time" not in proposed:
            starts = np.cumsum(self.repeats) - self.repeats
            frame["time"] = np.fmax.reduceat(self.times, starts)[rows]  # each row's latest
        frame = self.with_task_columns(frame, keep_id=True)
        said = {"sets": dict(self.sets), "levels": self.levels and [list(self.levels)]}
        frame.attrs = {"notes": self.notes.texts} | {name: it for name, it in said.items() if it}
        if self.task_columns is not None:
            own, parts = list(frame)[-self.task_columns.shape[1] :], len(self.reading.task)
            frame.attrs["task_columns"] = [own[:parts], own[parts:]] if parts > 1 else [[], own]
        frame.attrs |= {} if self.has_ratings else {"has_ratings": False}
        return frame

    def with_task_columns(self, output: pd.DataFrame, keep_id: bool = False) -> pd.DataFrame:
        """Add the tasks' id columns, and those in `reading.keep`, to `output`."""
        if self.task_columns is None:
            return output
        parts = () if keep_id else self.reading.task
        return columns.with_task_columns(output, self.task_columns, parts)

    def gold_frame(self) -> pd.DataFrame:
        """Return the gold answers as a table."""
        known = self.gold != UNKNOWN
        answers = for_python(self.answers)[self.gold[known]]
        return pd.DataFrame({"task": self.tasks[known], "answer": answers})

    def with_gold(self, gold: TableLike, notes: Notes | None = None) -> Self:
        """Return a copy with this gold: a table, or a Series indexed by task."""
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
        """Keep the flagged rows. Flags for `workers` or `tasks` also renumber those ids."""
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
        """Drop the workers, tasks and answers that no row has."""
        parts: dict[str, Any] = {}
        kept = {}
        for role in ROLES:
            parts[role], kept[role] = drop_unused(self.codes(role), len(self.ids(role)))
            parts[f"{role}s"] = self.ids(role)[kept[role]]
        gold = pd.Index(kept["answer"]).get_indexer(pd.Index(self.gold[kept["task"]]))
        return replace(self, gold=gold, **parts)

    def codes(self, role: str) -> Codes:
        return (self.worker, self.task, self.answer)[ROLES.index(role)]

    def ids(self, role: str) -> pd.Index:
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
        """Whether there are ratings. A log of clicks or purchases has none: its answers are 1."""
        return not self.reading.no_ratings

    @property
    def levels(self) -> tuple[str, ...]:
        """The order that the user gave to answers such as low and high. It is empty for ratings."""
        return () if self.reading.ratings else self.reading.levels

    @cached_property
    def numbers(self) -> Doubles | None:
        """Each answer's value, or its place among `levels`. It is None for words with no order."""
        return values_of(self.answers, self.levels)

    @cached_property
    def label_sets(self) -> list[tuple[str, ...]] | None:
        """Each answer as a sorted tuple of labels, or None if no answer is multi-label."""
        if not self.sets:
            return None
        return [self.sets.get(answer, (answer,)) for answer in self.answers.astype(str)]

    @cached_property
    def share(self) -> Doubles:
        """Each row's weight: 1/n if its worker gave n different answers to its task."""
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
        """Refuse more than 1,000 different answers."""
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
    """Turn what an estimator's `fit` was given into `Triplets`, and warn of any risky notes."""
    if isinstance(data, Triplets) and (not ratings or data.answers.dtype.kind in "iuf"):
        triplets, already_told = data, len(data.notes)
    else:
        table = replace(_as_table(data), has_options=False)
        triplets, already_told = Triplets.from_frame(table, ratings=ratings), 0
    triplets = triplets if gold is None else triplets.with_gold(gold)
    Notes(triplets.notes[already_told:]).warn()
    return triplets


def _times(cells: pd.Series, reading: Reading, notes: Notes) -> Doubles | None:
    """Parse the time column. Bad times are an error only if the user named that column."""
    if "time" not in reading.proposed:
        return to_times(cells)
    try:
        times = to_times(cells)
    except InputError as error:
        notes.add(f"read no times ({error})", risky=True)
        return None
    notes.add(f"took the times from {reading.time}")
    return times


def _as_table(data: TableLike) -> Table:
    if isinstance(data, Triplets):
        data = data.to_frame()
    elif sparse.issparse(data):
        entries = sparse.coo_array(cast(Any, data))
        entries.sum_duplicates()
        data = dict(zip(ROLES, (*entries.coords, entries.data), strict=True))
    table = Table.of(data, "the triplets", ROLES)
    if list(table.cells.columns) == ["0", "1"]:  # two unnamed columns are a worker and a task
        table.cells = table.cells.set_axis(list(ROLES[:2]), axis=1)
    return table
