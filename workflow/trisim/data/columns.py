"""Which columns of a long table hold the worker, the task, the answer and the gold answer."""

from collections.abc import Collection

import pandas as pd

from trisim.core.arrays import Doubles
from trisim.core.errors import InputError
from trisim.data import names
from trisim.data.table import Table, written_name
from trisim.data.times import to_times

ROLES = ("worker", "task", "answer")


def find_task(
    table: Table, given: str | None, without: Collection[str | None] = (), choosable: bool = True
) -> str | None:
    if found := table.find("task", names.TASK, given, without=without, choosable=choosable):
        return found
    found = table.find("task", names.TASK_FALLBACK, without=without, choosable=choosable)
    # In a long table with columns to spare, an "id" that never repeats is a row number.
    spare = any(without) and table.cells.shape[1] > len(ROLES)
    return None if found and spare and table.cells[found].is_unique else found


def pair_columns(
    table: Table,
    worker: str | None = None,
    task: str | None = None,
    answer: str | None = None,
    *,
    choosable: bool = True,
) -> tuple[str, str]:
    """The worker's and the task's column: those given, or else those with a usual name."""
    worker = table.find("worker", names.WORKER, worker, without=(task, answer), choosable=choosable)
    worker = worker or table.column("worker", choosable=choosable)
    task = find_task(table, task, without=(worker, answer), choosable=choosable)
    return worker, task or table.column("task", choosable=choosable)


def triplet_columns(
    table: Table,
    worker: str | None = None,
    task: str | None = None,
    answer: str | None = None,
    *,
    choosable: bool = True,
    ratings: bool = False,
) -> list[pd.Series]:
    """The worker's, task's and answer's cells. The answer's may be in the only column left.

    With `ratings`, a log of clicks or purchases, which has no such column, is read as all ones.
    """
    taken = worker, task = pair_columns(table, worker, task, answer, choosable=choosable)
    answer = table.find("answer", names.ANSWER, answer, without=taken, choosable=choosable)
    answer = answer or table.find(
        "answer", names.ANSWER_FALLBACK, without=taken, choosable=choosable
    )
    others = {names.plain(name) for name in table.cells.columns if name not in taken}
    if ratings and answer is None and worker != task and others <= names.TIME:
        table.check_in_every_file(*taken)
        table.notes.add("found no rating column, so took every row as one interaction")
        return interactions(table, worker, task)
    if answer is None:
        left = [name for name in table.cells.columns if name not in taken and not is_remark(name)]
        left = [name for name in left if names.plain(name) not in names.GOLD]
        if len(left) != 1 or (ratings and not names.NO_RATING.isdisjoint(names.words(left[0]))):
            problem = "cannot tell which column is the answer"
            problem += f" (for clicks or purchases, keep only {worker} and {task})" * ratings
            raise table.choice_error(problem, "answer", left or table.cells, choosable)
        answer = left[0]
    chosen = worker, task, answer
    if len(set(chosen)) < len(chosen):
        raise table.error(f"worker, task and answer need three different columns, not {chosen}")
    table.check_in_every_file(*chosen)
    if tuple(map(names.plain, chosen)) != ROLES:
        table.notes.add(f"used the columns {', '.join(chosen)}")
    return [table.cells[name] for name in chosen]


def interactions(table: Table, worker: str, task: str) -> list[pd.Series]:
    ones = pd.Series(1, table.cells.index)
    ones.attrs["has_ratings"] = False
    return [table.cells[worker], table.cells[task], ones]


def find_times(table: Table, ratings: bool, given: str | None = None) -> Doubles | None:
    usual = [name for name in table.cells.columns if names.plain(name) in names.TIME]
    if given or not ratings or given == "" or not usual:
        return to_times(table.cells[table.column("time", (), given)]) if given else None
    try:
        return to_times(table.cells[usual[0]])
    except InputError as error:
        table.notes.add(f"ignored the times ({error})", risky=True)
        return None


def gold_columns(
    table: Table, task: str | None = None, answer: str | None = None
) -> tuple[str, str]:
    """The task's and the right answer's column, in a table of gold answers."""
    columns = table.cells.columns
    task = find_task(table, task, choosable=False)
    taken = names.GOLD | names.ANSWER | names.ANSWER_FALLBACK | names.REMARK
    spare = [name for name in columns if names.plain(name) not in taken]
    if task is None and (len(columns) == 2 or len(spare) == 1):
        task = [*spare, *columns][0]  # a wrong guess shares no task with the answers, and fails
    task = task or table.column("task", choosable=False)
    others = [name for name in columns if name != task]
    return task, (
        table.find("gold", names.GOLD, choosable=False)
        or table.find("answer", names.ANSWER, answer, choosable=False)
        or table.find("answer", names.ANSWER_FALLBACK, choosable=False)
        or (others[0] if len(others) == 1 else table.column("answer", choosable=False))
    )


def is_remark(column: str) -> bool:
    """A column of notes, times or row numbers, which holds no answers."""
    return names.plain(column) in names.REMARK or written_name(column) in ("", "#")
