"""Match gold answers to the workers' tasks and answers."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from trisim.core.arrays import UNKNOWN
from trisim.core.errors import InputError, parameter
from trisim.data import names
from trisim.data.answers import FEW_LEVELS, Sets, spelt_like, values_of
from trisim.data.cells import as_text, to_numbers
from trisim.data.columns import find_task, task_ids
from trisim.data.ids import locate
from trisim.data.notes import Notes
from trisim.data.reading import Reading
from trisim.data.table import Table, TableLike

_NO_TASK = names.GOLD | names.ANSWER | names.ANSWER_FALLBACK | names.REMARK


def gold_table(gold: TableLike) -> Table:
    if isinstance(gold, pd.Series):
        gold = pd.DataFrame({"task": gold.index, "answer": gold.array})
    return Table.of(gold, "the gold answers", ("task", "answer"))


def gold_columns(table: Table, task: Sequence[str], answer: str | None = None) -> list[str]:
    """Find the task's columns in a table of gold, followed by the column of right answers."""
    table, columns = replace(table, has_options=False), table.cells.columns
    if not task or not {*task} <= {*columns}:
        spare = [name for name in columns if names.plain(name) not in _NO_TASK]
        # Guessing is safe, because `match_gold` refuses gold that shares no task with the answers.
        guess = [*spare, *columns][0] if len(columns) == 2 or len(spare) == 1 else None
        task = [find_task(table) or guess or table.column("task")]
    others = [name for name in columns if name not in task]
    found = table.find("gold", names.GOLD) or table.find("answer", names.ANSWER, answer)
    found = found or table.find("answer", names.ANSWER_FALLBACK)
    return [*task, found or (others[0] if len(others) == 1 else table.column("answer"))]


def match_gold(
    gold: TableLike, tasks: pd.Index, answers: pd.Index, sets: Sets, reading: Reading, notes: Notes
) -> tuple[pd.Series, Sets]:
    """Match gold answers to the workers' tasks, and return them indexed by position in `tasks`.

    Also return `sets`, the labels in each multi-label answer, extended with those of the gold.
    """
    table = gold_table(gold)
    named = [name for name in reading.answer[:1] if name in table.cells]
    named = [] if "answer" in reading.proposed or reading.layout == "wide" else named
    *task, answer = gold_columns(table, reading.task if reading.task[1:] else (), *named)
    cells = {"id": task_ids(table.cells, task), "answer": table.cells[answer]}
    rows = pd.DataFrame({role: as_text(column).array for role, column in cells.items()})
    if (rows := rows[(rows != "").all(axis=1)]).empty:
        raise InputError("no row of the gold answers has both a task and an answer")
    rows["task"] = locate(tasks, rows["id"])
    if (unknown := rows["task"] == UNKNOWN).all():
        raise InputError(
            f"the gold answers share no task with the answers: their tasks are like "
            f"{rows['id'].min()!r}, and the answers' like {as_text(tasks[:1])[0]!r}. Use the same "
            f"ids in both, or name the answers' task column with {parameter('task')}."
        )
    notes.add_count("skipped {} that nobody answered", rows["id"][unknown].nunique(), "task")
    spelt, sets = spelt_like(rows["answer"][~unknown], answers, sets, reading)
    notes.add_count("skipped {} marked as missing", (~unknown).sum() - len(spelt), "gold answer")
    rows = rows.loc[spelt.index].assign(answer=spelt).drop_duplicates()
    if len(disputed := rows["id"][rows["id"].duplicated()]):
        both = " and ".join(sorted(map(repr, rows["answer"][rows["id"] == disputed.min()])))
        raise InputError(f"task {disputed.min()!r} has the gold answers {both}. Keep one.")
    unused = ~rows["answer"].isin(answers)
    if len(answers) > FEW_LEVELS and (values := values_of(answers)) is not None:
        # If answers are continuous, any gold value within the workers' range is plausible.
        unused &= ~to_numbers(rows["answer"].astype(str)).between(values.min(), values.max())
    if unused.all() and (len(rows) > 1 or spelt.dtype.kind != answers.dtype.kind == "b"):
        raise InputError(
            f"no worker ever gave any of the gold answers: they are like '{spelt.min()}', and the "
            f"workers' like '{answers[0]}'. Use the same labels in both."
        )
    template = "kept {} with a label that no worker used"
    notes.add_count(template, unused.sum(), "gold answer", risky=True)
    return rows.set_index("task")["answer"], sets
