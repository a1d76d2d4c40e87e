"""Who can be asked, for what, and at what cost."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from trisim.core.arrays import UNKNOWN, Codes, Doubles
from trisim.core.errors import InputError
from trisim.data import names
from trisim.data.cells import as_text, to_numbers
from trisim.data.columns import find_task, is_remark, task_ids
from trisim.data.ids import locate, number_ids
from trisim.data.notes import Note, Notes
from trisim.data.table import Table, TableLike
from trisim.data.triplets import Triplets

_CAPACITY, _COST = ("capacity", "max", "max_tasks", "limit"), ("cost", "price", "rate")
_DEAREST = 20  # times the cheapest answer


@dataclass(frozen=True)
class Offer:
    """Each option is a worker, with a task if only certain pairs may be asked.

    Attributes
    ----------
    workers, tasks : the ids of those in the answers so far, and then of the new ones.
    worker, task, cost : for each option. They are sorted by task, and `task` may be None.
    capacity : for each of `workers`, the most tasks in one batch.
    """

    workers: pd.Index
    tasks: pd.Index
    worker: Codes
    task: Codes | None
    cost: Doubles
    capacity: Doubles

    @property
    def relative_cost(self) -> Doubles:
        """From 1 for the cheapest option. Even a free answer takes up a place in the batch."""
        cost = np.maximum(self.cost, self.cost.max(initial=0) / _DEAREST or 1)
        return np.asarray(cost / cost.min(initial=np.inf))

    @classmethod
    def of_all(cls, workers: pd.Index, tasks: pd.Index) -> Self:
        size = len(workers)
        return cls(workers, tasks, np.arange(size), None, np.ones(size), np.full(size, np.inf))

    @classmethod
    def of(cls, available: TableLike, crowd: Triplets | None, tasks: TableLike = None) -> Self:
        """From the caller's lists. Without them, everything in `crowd` is on offer."""
        workers, known = (pd.Index([]),) * 2 if crowd is None else (crowd.workers, crowd.tasks)
        if tasks is not None:
            table = _as_table(tasks, "task")
            named = _task_columns(table, crowd) or [_only_column(table, "task")]
            known = _extended(known, task_ids(table.cells, named), "task")[1]
        if available is None:
            return cls.of_all(workers, known)

        table = _as_table(available, "worker")
        column = table.find("worker", names.WORKER, choosable=False)
        column = column or _only_column(table, "worker")
        limit, price = (table.find(n[0], n, choosable=False) for n in (_CAPACITY, _COST))
        named = _task_columns(table, crowd, column)
        used = column, limit, price, *named
        if spare := [
            name for name in table.cells.columns if name not in used and not is_remark(name)
        ]:
            unknown = (
                f"ignored the columns {', '.join(spare)}, which are not capacity, cost or task"
            )
            Notes([Note(unknown, risky=True)]).warn(table.name)
        worker, workers = _extended(workers, table.cells[column], "worker")
        task = np.zeros(len(worker), np.intp)
        if named:
            task, known = _extended(known, task_ids(table.cells, named), "task")
        rows = pd.DataFrame({"task": task, "worker": worker})
        rows["capacity"] = _amounts(table, limit, np.inf)
        rows["cost"] = _amounts(table, price, np.nan if price else 1.0)
        if (wrong := (rows[["task", "worker"]] == UNKNOWN).any(axis=1).to_numpy()).any():
            raise table.error("a worker or a task is missing.", table.cells.index[wrong][0])
        rows = rows.drop_duplicates().sort_values(["task", "worker"])
        capacities = rows[rows["capacity"] < np.inf].drop_duplicates(["worker", "capacity"])
        twice = (
            rows[rows.duplicated(["task", "worker"])],
            capacities[capacities.duplicated("worker")],
        )
        if len(unclear := pd.concat(twice)["worker"]):
            raise table.error(f"{workers[unclear.iloc[0]]} has two capacities or costs. Keep one.")
        capacity = np.full(len(workers), np.inf)
        capacity[capacities["worker"]] = capacities["capacity"] // 1
        task, worker = (rows[role].to_numpy(np.intp) for role in ("task", "worker"))
        cost = rows["cost"].to_numpy(float)
        return cls(workers, known, worker, task if named else None, cost, capacity)


def _as_table(data: TableLike, role: str) -> Table:
    """A flat list of ids is a table of one column."""
    is_flat = isinstance(data, pd.Series | pd.Index | list | tuple | range | np.ndarray)
    if is_flat and not any(np.ndim(item) or isinstance(item, dict) for item in list(data)[:1]):
        data = {role: data.array if isinstance(data, pd.Series) else data}
    return Table.of(data, f"the list of {role}s")


def _task_columns(table: Table, crowd: Triplets | None, worker: str = "") -> list[str]:
    named = crowd.reading.task if crowd else ()
    if named and {*named} <= {*table.cells} - {worker}:
        return list(named)
    if worker:  # Beside workers, a column called "id" would be theirs, and "tasks" a count.
        singular = [name for name in names.TASK if not name.endswith("s")]
        return list(filter(None, [table.find("task", singular, choosable=False)]))
    return list(filter(None, [find_task(table)]))


def _only_column(table: Table, role: str) -> str:
    """The first line of such a list could be a header or an id, so it needs a known name."""
    if table.cells.shape[1] == 1 and not table.headed:
        return str(table.cells.columns[0])
    raise table.error(f"found no {role} column. Put a first line that names it {role!r}.")


def _extended(known: pd.Index, ids: pd.Series, role: str) -> tuple[Codes, pd.Index]:
    """The position of each id among the `known` ones, which the new ones then follow."""
    codes, distinct = number_ids(ids, role)
    position = locate(known, distinct)
    new = distinct[position == UNKNOWN]
    if len(new) and len(known):
        _refuse_lookalikes(known.delete(position[position != UNKNOWN]), new, role)
    position[position == UNKNOWN] = len(known) + np.arange(len(new))
    whole = (known.append(new) if len(new) else known) if len(known) else new
    return np.append(position, UNKNOWN)[codes], whole


def _refuse_lookalikes(unlisted: pd.Index, new: pd.Index, role: str) -> None:
    """Ann for ann, or 007 for 7, would be taken as new and asked for the same work again."""
    theirs, ours = (as_text(ids).str.lower().str.lstrip("0") for ids in (unlisted, new))
    if (alike := ours.isin(theirs).to_numpy()).any():
        twin = unlisted[(theirs == ours[alike].iloc[0]).to_numpy()][0]
        raise InputError(
            f"the list has the {role} '{new[alike][0]}', and the answers have '{twin}'. Spell them "
            "the same if they are one, or list both if they are two."
        )


def _amounts(table: Table, column: str | None, if_empty: float) -> Doubles:
    if column is None:
        return np.full(len(table.cells), if_empty)
    texts = as_text(table.cells[column])
    amounts = to_numbers(texts).mask(texts.isin(["", "inf"]), if_empty)
    if (wrong := ~(amounts >= 0).to_numpy()).any():
        problem = f"{column} must be a number that is 0 or more, not {texts[wrong].iloc[0]!r}."
        raise table.error(problem, table.cells.index[wrong][0])
    return amounts.to_numpy(float)
