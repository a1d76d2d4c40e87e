"""Read which workers are available, for which tasks, and at what cost."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from trisim.core.arrays import UNKNOWN, Codes, Doubles
from trisim.core.errors import InputError
from trisim.data import names
from trisim.data.cells import as_text, to_numbers
from trisim.data.columns import find_task, is_remark, task_columns, task_ids, with_task_columns
from trisim.data.gold import gold_columns, gold_table
from trisim.data.ids import locate, number_ids
from trisim.data.notes import Note, Notes
from trisim.data.reading import Reading
from trisim.data.table import Table, TableLike
from trisim.data.triplets import Triplets

_CAPACITY, _COST = ("capacity", "max", "max_tasks", "limit"), ("cost", "price", "rate")
_DEAREST = 20  # Cheap answers are priced up, so that none costs over this many times another.


@dataclass(frozen=True)
class Offer:
    """The answers that can be requested for the next batch, and what they cost.

    Each "option" is a worker who will take any task or, if the user listed worker-task pairs, one
    such pair.

    Attributes
    ----------
    workers, tasks : the ids found in the answers so far, followed by any new ones.
    worker, task, cost : one entry for each option, sorted by task. `task` is None without pairs.
    capacity : the most tasks that each of `workers` takes in one batch.
    id_columns : the names of the columns that identify a task.
    own_columns : tables of the tasks' other columns, to copy into the batch.
    gold_tasks : the positions in `tasks` of those that have a gold answer.
    """

    workers: pd.Index
    tasks: pd.Index
    worker: Codes
    task: Codes | None
    cost: Doubles
    capacity: Doubles
    id_columns: Sequence[str] = ()
    own_columns: Sequence[pd.DataFrame | None] = ()
    gold_tasks: Codes = field(default_factory=lambda: np.empty(0, np.intp))

    @classmethod
    def of(
        cls,
        crowd: Triplets | None,
        tasks: TableLike,
        available: TableLike,
        id_columns: Sequence[str] = (),
        keep: Sequence[str] = (),
    ) -> Self:
        """Build an `Offer` from the answers so far (`crowd`) and two optional tables.

        `tasks` lists more tasks to label, and `keep` names its columns to copy. `available` lists
        the workers, or worker-task pairs, that may be asked.
        """
        workers, known = (crowd.workers, crowd.tasks) if crowd else (pd.Index([]), pd.Index([]))
        id_columns = crowd.reading.task if crowd else id_columns
        own = [crowd.task_columns] if crowd else []
        offer = cls(workers, known, *_everyone(len(workers)), id_columns, own)
        if crowd:
            offer = replace(offer, gold_tasks=np.flatnonzero(crowd.gold != UNKNOWN))
        if tasks is not None:
            table = _as_table(tasks, "task")
            named = offer._id_columns_in(table) or [find_task(table) or _only_column(table, "task")]
            offer = offer._with_tasks(table, named, keep)[0]
        return offer if available is None else offer._limited_to(_as_table(available, "worker"))

    @property
    def relative_cost(self) -> Doubles:
        """Each option's cost divided by the cheapest. Free answers get a small positive cost."""
        cost = np.maximum(self.cost, self.cost.max(initial=0) / _DEAREST or 1)
        return np.asarray(cost / cost.min(initial=np.inf))

    def with_gold(self, gold: TableLike) -> Self:
        """Mark the tasks that `gold` lists. This serves a project that has no answers yet."""
        table = gold_table(gold)
        *named, answer = gold_columns(table, self.id_columns)
        task = locate(self.tasks, task_ids(table.cells[as_text(table.cells[answer]) != ""], named))
        return replace(self, gold_tasks=task[task != UNKNOWN])

    def to_strangers(self, number: int) -> Self:
        """Return an offer of the same tasks to `number` new workers, and to nobody else."""
        known, workers = len(self.workers), pd.RangeIndex(len(self.workers) + number)
        worker, _, cost, capacity = _everyone(len(workers))
        worker, cost = worker[known:], cost[known:]
        return replace(
            self, workers=workers, worker=worker, task=None, cost=cost, capacity=capacity
        )

    def described(self, batch: pd.DataFrame) -> pd.DataFrame:
        """Return `batch` with each task's other input columns, such as its text, added."""
        if not (own := [table for table in self.own_columns if table is not None]):
            return batch
        return with_task_columns(batch, pd.concat(own).groupby(level=0).first(), self.id_columns)

    def _id_columns_in(self, table: Table, worker: str = "") -> list[str]:
        """Return `self.id_columns`, which identify a task, if `table` has them all, or else []."""
        return [*self.id_columns] if {*self.id_columns} <= {*table.cells} - {worker} else []

    def _with_tasks(
        self, table: Table, named: list[str], keep: Sequence[str] = ()
    ) -> tuple[Self, Codes]:
        """Return a copy of this `Offer` with the tasks of `table` added, and each row's task code.

        `named` lists the columns that identify a task, and `keep` lists other columns to copy.
        """
        ids = task_ids(table.cells, named)
        task, tasks = _extended(self.tasks, ids, "task")
        own = task_columns(table, Reading.of(task=named, keep=keep), ids)
        return replace(self, tasks=tasks, own_columns=[*self.own_columns, own]), task

    def _limited_to(self, table: Table) -> Self:
        """Return an offer limited to the workers, or worker-task pairs, that `table` lists."""
        column = table.find("worker", names.WORKER, choosable=False)
        column = column or _only_column(table, "worker")
        limit, price = (table.find(n[0], n, choosable=False) for n in (_CAPACITY, _COST))
        if not (named := self._id_columns_in(table, column)):
            # In a list of workers, "id" would be the worker's id, and "tasks" would be a count.
            singular = [name for name in names.TASK if not name.endswith("s")]
            named = [*filter(None, [table.find("task", singular, choosable=False)])]
        used = column, limit, price, *named
        if spare := ", ".join(n for n in table.cells.columns if n not in used and not is_remark(n)):
            ignored = f"ignored the columns {spare}, which are not capacity, cost or task"
            Notes([Note(ignored, risky=True)]).warn(table.name)
        worker, workers = _extended(self.workers, table.cells[column], "worker")
        offer, task = self._with_tasks(table, named) if named else (self, np.zeros_like(worker))
        rows = pd.DataFrame({"task": task, "worker": worker})
        rows["capacity"] = _amounts(table, limit, np.inf)
        rows["cost"] = _amounts(table, price, np.nan if price else 1.0)
        if (wrong := (task == UNKNOWN) | (worker == UNKNOWN)).any():
            raise table.error("a worker or a task is missing.", table.cells.index[wrong][0])
        rows = rows.drop_duplicates().sort_values(["task", "worker"])
        limits = rows[rows["capacity"] < np.inf].drop_duplicates(["worker", "capacity"])
        twice = rows[rows.duplicated(["task", "worker"])], limits[limits.duplicated("worker")]
        if len(unclear := pd.concat(twice)["worker"]):
            raise table.error(f"{workers[unclear.iloc[0]]} has two capacities or costs. Keep one.")
        capacity = np.full(len(workers), np.inf)
        capacity[limits["worker"]] = limits["capacity"] // 1
        task, worker = (rows[role].to_numpy(np.intp) for role in ("task", "worker"))
        offer = replace(offer, workers=workers, worker=worker, task=task if named else None)
        return replace(offer, cost=rows["cost"].to_numpy(float), capacity=capacity)


def with_open_tasks(crowd: Triplets, tasks: TableLike) -> Triplets:
    """Append the tasks that have no answer yet to `crowd.tasks`, so that they can take gold.

    They are those in the list `tasks` or, if that is None, those left blank in the answers' table.
    """
    crowd = crowd.compact()
    if tasks is None and crowd.unanswered is not None:
        ids = crowd.tasks.append(crowd.unanswered)
    else:
        ids = Offer.of(crowd, tasks, None).tasks
    gold = np.pad(crowd.gold, (0, len(ids) - crowd.n_tasks), constant_values=UNKNOWN)
    return replace(crowd, tasks=ids, gold=gold)


def _everyone(workers: int) -> tuple[Codes, None, Doubles, Doubles]:
    """Return an `Offer`'s `worker`, `task`, `cost` and `capacity` for equal, unlimited workers."""
    return np.arange(workers), None, np.ones(workers), np.full(workers, np.inf)


def _as_table(data: TableLike, role: str) -> Table:
    """Convert `data` to a table. A flat list of ids becomes one column, named `role`."""
    is_flat = isinstance(data, pd.Series | pd.Index | list | tuple | range | np.ndarray)
    if is_flat and not any(np.ndim(item) or isinstance(item, dict) for item in list(data)[:1]):
        data = {role: data.array if isinstance(data, pd.Series) else data}
    return Table.of(data, f"the list of {role}s")


def _only_column(table: Table, role: str) -> str:
    """Return the name of the only column of `table`, a list of ids with no header line.

    Any other table is refused. A first line that was read as a header may really be an id.
    """
    if table.cells.shape[1] == 1 and not table.headed:
        return str(table.cells.columns[0])
    raise table.error(f"found no {role} column. Put a first line that names it {role!r}.")


def _extended(known: pd.Index, ids: pd.Series, role: str) -> tuple[Codes, pd.Index]:
    """Return the position of each of `ids`, and the index `known` with any new ids appended."""
    codes, distinct = number_ids(ids, role)
    position = locate(known, distinct)
    new = distinct[position == UNKNOWN]
    if len(new) and len(known):
        _refuse_lookalikes(known.delete(position[position != UNKNOWN]), new, role)
    position[position == UNKNOWN] = len(known) + np.arange(len(new))
    whole = (known.append(new) if len(new) else known) if len(known) else new
    return np.append(position, UNKNOWN)[codes], whole


def _refuse_lookalikes(unlisted: pd.Index, new: pd.Index, role: str) -> None:
    """Refuse a new id like a known one (Ann and ann, 007 and 7), which could repeat work."""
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
