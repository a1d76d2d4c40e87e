"""Find the worker, task and answer columns of a table that has a row for each answer."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

import pandas as pd

from trisim.core.errors import parameter
from trisim.data import names
from trisim.data.cells import as_text
from trisim.data.reading import Reading
from trisim.data.table import Table, distinct_names, written_name

ROLES = ("worker", "task", "answer")
# Amazon's reviews are a special case: their `vote` and `image` would pass for the answer and task.
_AMAZON = ("reviewerID", "asin", "overall"), ("user_id", "parent_asin", "rating")


def as_spelt(table: Table, reading: Reading, short: Mapping[str, str] = {}) -> Reading:
    """Correct the column names in `reading` to the table's spelling, such as "user" to "User".

    `short` maps the abbreviations that a user may give to the columns' full names.
    """

    def spelt(role: str, name: str) -> str:
        alike = {c for s, c in short.items() if names.plain(name) == names.plain(s.split(".")[0])}
        return short.get(name) or (alike.pop() if len(alike) == 1 else table.column(role, (), name))

    found: dict[str, Any] = {}
    for role in (*ROLES, "gold_column", "keep", "time"):
        if isinstance(named := getattr(reading, role), tuple):
            found[role] = tuple(spelt(role, name) for name in named)
        elif named:
            found[role] = spelt(role, named)
    return replace(reading, **found)


def by_name(table: Table, reading: Reading) -> Reading:
    """Guess the worker, task and answer columns from standard names, such as "worker_id"."""
    for worker, task, rating in _AMAZON:
        if reading.ratings and {worker, task, rating} <= {*table.cells}:
            answer = None if reading.no_ratings else rating
            reading = reading.filled(worker=worker, task=task, answer=answer)
    reading = as_spelt(table, reading)
    if reading.layout != "wide":
        reading = _with_task(table, with_role(table, reading, "worker", names.WORKER))
        return with_role(table, reading, "answer", names.ANSWER)
    # A wide sheet's rows are either tasks or workers, so look for only one of those columns.
    reading = reading if reading.worker else _with_task(table, reading)
    return reading if reading.task else with_role(table, reading, "worker", names.WORKER)


def with_role(table: Table, reading: Reading, role: str, usual: Set[str]) -> Reading:
    """Choose the column for `role` ("worker", "task" or "answer"), unless `reading` has one.

    The choice is the unused column that has one of the `usual` names.
    """
    if reading.has(role):
        return reading
    return reading.filled(**{role: table.find(role, usual, without=reading.columns)})


def _with_task(table: Table, reading: Reading) -> Reading:
    if (reading := with_role(table, reading, "task", names.TASK)).task:
        return reading
    found = table.find("task", names.TASK_FALLBACK, without=reading.columns)
    # If the table has extra columns, an "id" that never repeats is a row number and not the task.
    spare = reading.worker and table.cells.shape[1] > len(ROLES)
    return reading.filled(task=None if found and spare and table.cells[found].is_unique else found)


def propose_long(table: Table, reading: Reading) -> Reading:
    """Guess the task and answer columns that `by_name` missed, in a table with a row per answer.

    Less specific column names are tried. Failing that, the answer is the only unused column.
    """
    gold = table.find("gold", names.GOLD, without=reading.columns, choosable=False)
    reading = reading.filled(layout="long", gold_column=None if reading.ratings else gold)
    only_text = table.cells.shape[1] - bool(gold) + reading.worker_from_file == len(ROLES)
    reading = with_role(
        table, reading, "task", names.PRODUCT | (names.TEXT if only_text else set())
    )
    for role in "worker", "task":
        if not reading.has(role):
            raise table.choice_error(f"found no {role} column", role, table.cells)
    usual = names.ANSWER_FALLBACK
    if reading.ratings:
        times = [n for n in table.cells.columns if names.is_time(n) and n not in reading.columns]
        # A usual name wins. "time" comes after the others, since beside "date" it is only a clock.
        times.sort(key=lambda n: (names.plain(n) not in names.TIME, names.plain(n) == "time"))
        reading, usual = reading.filled(time=next(iter(times), None)), usual - names.LOGGED
    if (reading := with_role(table, reading, "answer", usual)).has("answer"):
        return reading
    spare = [n for n in table.cells.columns if n not in (*reading.columns, *reading.keep, gold)]
    left = [n for n in spare if not (is_remark(n) or (reading.ratings and names.is_time(n)))]
    rated = [name for name in left if reading.ratings and names.RATING & {*names.words(name)}]
    if reading.ratings and not rated and all(names.LOGGED & {*names.words(n)} for n in left):
        return reading.filled(no_ratings=True)
    if len(only := rated or left) == 1:
        return reading.filled(answer=only)
    problem = "cannot tell which column is the answer"
    if reading.ratings and table.has_options:
        problem += f" (for clicks or purchases, pass {parameter('no_ratings')})"
    error = table.choice_error(problem, "answer", left or spare or table.cells)
    if reading.ratings:  # `trisim inspect` should not offer a price as the rating
        error.attempts = (*({"answer": name} for name in rated), {"no_ratings": True})
    raise error


def select(table: Table, reading: Reading) -> dict[str, pd.Series]:
    """Return the table's columns that `reading` names, as "worker", "task", "answer" and "time"."""
    used = [name for name in (reading.worker, *reading.task, *reading.answer) if name]
    if len(set(used)) < len(used):
        raise table.error(f"worker, task and answer need three different columns, not {used}")
    table.check_in_every_file(*used)
    if tuple(map(names.plain, used)) not in (ROLES, ROLES[:2], ROLES[1:]):
        table.notes.add(f"used the columns {', '.join(used)}")
    named = {"worker": reading.worker, "answer": "".join(reading.answer), "time": reading.time}
    cells = {role: table.cells[name] for role, name in named.items() if name}
    if reading.time and (clock := _clock_column(table, reading.time)):
        days = as_text(cells["time"])
        cells["time"] = days.where(days == "", days + " " + as_text(table.cells[clock]))
    if reading.no_ratings:
        table.notes.add("took every row as one interaction, with no rating")
        cells["answer"] = pd.Series(1, table.cells.index)
    return cells | {"task": task_ids(table.cells, reading.task)}


def _clock_column(table: Table, date: str) -> str | None:
    """Find the column "time" that holds the times of day, if the column `date` has only days."""
    clock = next((n for n in table.cells.columns if names.plain(n) == "time" and n != date), None)
    if clock is None:
        return None
    days, hours = (as_text(table.cells[name].head(1000)) for name in (date, clock))
    is_day = days.str.fullmatch(r"(\d+[-./]\d+[-./]\d+)?")
    return clock if is_day.all() and hours.str.match(r"\d\d?:\d\d|$").all() else None


def task_ids(cells: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    """Return each row's task id. An id from several columns is joined as '7 | alpha | beta'."""
    if len(columns) == 1:
        return cells[columns[0]]
    parts = [as_text(cells[name]).str.replace("|", "||") for name in columns]  # keeps ids distinct
    joined = sum((" | " + part for part in parts[1:]), parts[0])
    return joined.mask(joined == " | " * (len(parts) - 1), "")


def task_columns(table: Table, reading: Reading, tasks: pd.Series) -> pd.DataFrame | None:
    """Return a row per task with the input columns to copy to outputs, or None if there are none.

    These are the columns in `reading.keep` and, if several columns form the task id, those too.
    """
    own = list(reading.task) if len(reading.task) > 1 else []
    if not (wanted := list(dict.fromkeys([*own, *reading.keep]))):
        return None
    rows = slice(None) if reading.keep else ~tasks.duplicated().to_numpy()
    cells = table.cells[wanted][rows].apply(as_text).set_axis(pd.Index(as_text(tasks[rows])))
    groups = cells.mask(cells == "")[cells.index != ""].groupby(level=0, sort=False)
    for name in reading.keep:
        if (kinds := groups[name].nunique()).max() > 1:
            problem = f"{name!r} has several values for the task {kinds.idxmax()!r}"
            raise table.error(f"{problem}. Leave it out of {parameter('keep')}.")
    return groups.first().fillna("")


def with_task_columns(output: pd.DataFrame, own: pd.DataFrame, task: Sequence[str]) -> pd.DataFrame:
    """Add the columns of `own`, which has a row per task, to the matching rows of `output`.

    If `task` lists several columns that form the task id, they replace the output's "task" column.
    """
    own = own.reindex(as_text(output["task"])).set_axis(output.index)
    parts, at = [*task] if task[1:] else [], list(output.columns).index("task")
    before, after = output.iloc[:, :at], output.iloc[:, at + bool(parts) :]
    whole = pd.concat([before, own[parts], after, own.drop(columns=parts)], axis=1)
    return whole.set_axis(distinct_names(whole.columns), axis=1)


def find_task(table: Table) -> str | None:
    """Find the task's column in a table that has no workers, such as one of gold answers."""
    return next(iter(_with_task(replace(table, has_options=False), Reading()).task), None)


def pair_columns(table: Table) -> list[str]:
    """Find the worker's and the task's column in a caller's table of pairs."""
    table = replace(table, has_options=False)
    return propose_long(table, by_name(table, Reading(no_ratings=True, gold_column=""))).columns


def is_remark(column: str) -> bool:
    """Whether a column's name says that it holds notes, times or row numbers."""
    return names.plain(column) in names.REMARK or written_name(column) in ("", "#")
