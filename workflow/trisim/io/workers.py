"""Read the lists that `predict` and `recommend` take: worker-task pairs, workers, or tasks."""

from dataclasses import replace
from typing import Any

import pandas as pd

from trisim.core.errors import InputError
from trisim.core.wording import count
from trisim.data.cells import as_text
from trisim.data.columns import by_name, propose_long, task_ids
from trisim.data.reading import Reading
from trisim.data.triplets import Triplets
from trisim.io.propose import by_position
from trisim.io.source import Source
from trisim.io.table import EmptyFileError, read_beside
from trisim.io.triplets import questions_in


def read_pairs(source: Source, **options: Any) -> tuple[pd.DataFrame, str]:
    """Read worker-task pairs, with the ratings file's `options`. Also return a summary."""
    table, named = read_beside(source, Reading.of(**options | {"ratings": True}))
    named = Reading(worker=named.worker, task=named.task, no_ratings=True)
    named = propose_long(table, (by_name if table.headed else by_position)(table, named))
    cells = {"worker": table.cells[named.worker], "task": task_ids(table.cells, named.task)}
    pairs = pd.DataFrame(cells).apply(as_text)
    if len(lacking := pairs.index[(pairs == "").any(axis=1)]):
        raise table.error("the worker or the task is empty. Fill it in.", lacking[0])
    return pairs.reset_index(drop=True), table.summary(count(len(pairs), "pair"))


def read_workers(source: Source, **options: Any) -> tuple[pd.Series, Triplets | None, str]:
    """Read a list of workers. Return them, any ratings that the file has, and a summary."""
    table, named = read_beside(source, Reading.of(**options | {"ratings": True}))
    found, width = by_name(table, named), table.cells.shape[1]
    if not found.worker and width == 1:
        raise table.error("a list of workers needs a header. Put 'worker' on its first line.")
    workers = None
    if found.worker:
        workers = (texts := as_text(table.cells[found.worker]))[texts != ""]
        if found.task:
            table.cells = table.cells[as_text(task_ids(table.cells, found.task)) != ""]
        if table.cells.empty or width == 1:
            return workers, None, table.summary(count(workers.nunique(), "worker"))
    try:
        (read,) = questions_in(replace(table, has_options=False), named).values()
    except InputError:
        if found.worker and not found.task:
            remedy = "Call it 'task', or remove the other columns if this is only a list of workers"
            raise table.error(f"found no task column. {remedy}.") from None
        raise
    return pd.Series(read.data.workers) if workers is None else workers, read.data, read.summary


def read_tasks(source: Source, **options: Any) -> pd.Series:
    """Read a list of tasks, with the ratings file's `options`."""
    try:
        table, named = read_beside(source, Reading.of(**options))
    except EmptyFileError as empty:  # a header with no rows is a valid, empty list
        table, named = empty.table, Reading.of(**options)
        if not set(by_name(table, Reading()).task or named.task or [""]) <= set(table.cells):
            raise
    found = by_name(table, Reading(worker=named.worker, task=named.task))
    if found.worker:
        raise table.error(
            f"a list of tasks holds for everyone. Remove the column {found.worker!r}."
        )
    if not found.task:
        raise table.error("a list of tasks needs a header: 'task', or the name given to --task.")
    tasks = as_text(task_ids(table.cells, found.task))
    return tasks[tasks != ""]
