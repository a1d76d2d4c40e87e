"""Gold answers, matched to the tasks and the answers of the workers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from trisim.core.arrays import UNKNOWN, Codes
from trisim.core.errors import InputError, parameter
from trisim.data import names
from trisim.data.answers import FEW_LEVELS, numbers_of, spelt_like
from trisim.data.cells import as_text, to_numbers
from trisim.data.columns import find_task, task_ids
from trisim.data.ids import locate
from trisim.data.notes import Notes
from trisim.data.reading import Reading
from trisim.data.sets import Sets
from trisim.data.table import Table, TableLike

_NO_TASK = names.GOLD | names.ANSWER | names.ANSWER_FALLBACK | names.REMARK


def match_gold(
    gold: TableLike, tasks: pd.Index, answers: pd.Index, sets: Sets, reading: Reading, notes: Notes
) -> tuple[pd.Series, Sets]:
    """The gold answers, spelt as `answers` are and indexed by their position in `tasks`.

    Also `sets`, with any that only the gold answers have.
    `gold` is a table of tasks and answers, or a Series of answers indexed by task.
    """
    if isinstance(gold, pd.Series):
        gold = pd.DataFrame({"task": gold.index, "answer": gold.array})
    table = Table.of(gold, "the gold answers", ("task", "answer"))
    several = len(reading.task) > 1 and {*reading.task} <= {*table.cells}
    named, answer = gold_columns(table, reading.task if several else ())
    cells = {"id": task_ids(table.cells, named), "answer": table.cells[answer]}
    rows = pd.DataFrame({role: as_text(column).array for role, column in cells.items()})
    rows = rows[(rows != "").all(axis=1)]
    if rows.empty:
        raise InputError("no row of the gold answers has both a task and an answer")
    task: Codes = locate(tasks, rows["id"])
    if np.all(unknown := task == UNKNOWN):
        raise InputError(
            f"the gold answers share no task with the answers: their tasks are like "
            f"{rows['id'].min()!r}, and the answers' like {as_text(tasks[:1])[0]!r}. Use the same "
            f"ids in both, or name the answers' task column with {parameter('task')}."
        )
    notes.add_count("skipped {} that nobody answered", rows["id"][unknown].nunique(), "task")
    rows = rows.assign(task=task)[~unknown]
    spelt, sets = spelt_like(rows["answer"], answers, sets, reading)
    notes.add_count("skipped {} marked as missing", len(rows) - len(spelt), "gold answer")
    rows = rows.loc[spelt.index].assign(answer=spelt).drop_duplicates()
    if len(disputed := rows["id"][rows["id"].duplicated()]):
        both = sorted(map(repr, rows["answer"][rows["id"] == disputed.min()].tolist()))
        raise InputError(
            f"task {disputed.min()!r} has the gold answers {' and '.join(both)}. Keep one."
        )
    unused = ~rows["answer"].isin(answers)
    if len(answers) > FEW_LEVELS and (values := numbers_of(answers)) is not None:
        # A true quantity need not be one that any worker gave.
        unused &= ~to_numbers(rows["answer"].astype(str)).between(values.min(), values.max())
    if unused.all() and (len(rows) > 1 or rows["answer"].dtype.kind != answers.dtype.kind == "b"):
        raise InputError(
            f"no worker ever gave any of the gold answers: they are like "
            f"'{rows['answer'].min()}', and the workers' like '{answers[0]}'. "
            "Use the same labels in both."
        )
    template = "kept {} with a label that no worker used"
    notes.add_count(template, unused.sum(), "gold answer", risky=True)
    return pd.Series(rows["answer"].array, pd.Index(rows["task"])), sets


def gold_columns(
    table: Table, task: Sequence[str] = (), answer: str | None = None
) -> tuple[Sequence[str], str]:
    """The task's columns and the right answer's, in a table of gold answers."""
    table, columns = replace(table, has_options=False), table.cells.columns
    if not task:
        spare = [name for name in columns if names.plain(name) not in _NO_TASK]
        # A wrong guess shares no task with the answers, and is refused.
        guess = [*spare, *columns][0] if len(columns) == 2 or len(spare) == 1 else None
        task = [find_task(table) or guess or table.column("task")]
    others = [name for name in columns if name not in task]
    return task, (
        table.find("gold", names.GOLD)
        or table.find("answer", names.ANSWER, answer)
        or table.find("answer", names.ANSWER_FALLBACK)
        or (others[0] if len(others) == 1 else table.column("answer"))
    )
