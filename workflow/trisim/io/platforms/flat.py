"""Exports in which nothing marks a column as data or as an answer: Label Studio's CSV and Appen.

Only what workers entered can differ within a task, but that includes their comments.
"""

import pandas as pd

from trisim.data import names
from trisim.data.cells import as_text, yes_no
from trisim.data.columns import is_remark
from trisim.data.sets import EMPTY_LIST
from trisim.data.table import Table
from trisim.io.formats import label_studio
from trisim.io.platforms.export import Columns, Export, not_votes

_LABEL_STUDIO = (
    "id", "annotator", "annotationid", "leadtime", "createdat", "updatedat", "agreement",
)  # fmt: skip
_PROSE_WORDS = 6  # a label has fewer, on average


def label_studio_csv(table: Table, columns: Columns) -> Export | None:
    if not columns.keys() >= {"id", "annotator", "annotationid"}:
        return None
    if not columns.keys() & {"leadtime", "updatedat"}:
        return None
    fields = [name for name in table.cells.columns if names.plain(name) not in _LABEL_STUDIO]
    inputs, answers = _sort_fields(table, columns["id"], fields)
    for name in {*fields} - {*inputs} | {*answers}:
        table.cells[name] = table.cells[name].map(label_studio.answer_in)
    rejected = not_votes(table, None)  # cancelled annotations are not exported
    worker, task = columns["annotator"], columns["id"]
    return Export("Label Studio", worker, task, inputs, answers, rejected, blank=EMPTY_LIST)


def appen(table: Table, columns: Columns) -> Export | None:
    """The full report of Appen, once called Figure Eight and CrowdFlower."""
    cells = table.cells
    if not (columns.keys() >= {"unitid", "workerid"} and columns.keys() & {"tainted", "trust"}):
        return None
    task, worker, tainted = columns["unitid"], columns["workerid"], columns.get("tainted")
    own = ("_gold", "_gold_reason", "__golden")
    fields = [name for name in cells.columns if name[0] != "_" and not name.endswith(own)]
    fields = [name for name in fields if name not in (task, worker, tainted, columns.get("trust"))]
    inputs, answers = _sort_fields(table, task, fields)
    gold = {name: f"{name}_gold" for name in fields if f"{name}_gold" in cells}
    for (
        key
    ) in gold.values():  # a test question that accepts several answers has no single right one
        cells[key] = cells[key].mask(cells[key].str.contains("\n"), "")
    rejected = yes_no(cells[tainted]) == 1 if tainted else not_votes(table, None)
    return Export("Appen", worker, task, inputs, answers, rejected, gold, separator="\n")


def _sort_fields(table: Table, task: str, fields: list[str]) -> tuple[Columns, Columns]:
    """The fields that could be the task's data, and those that could be the answer."""
    cells = table.cells[[task, *fields]].apply(as_text)
    varies = cells.groupby(task)[fields].nunique().max() > 1
    fixed = [name for name in fields if not varies[name]]
    entered = [name for name in fields if varies[name] and names.plain(name) not in names.COMMENT]
    tasks = cells.drop_duplicates(task)
    # These are data, or else labels on which all agree or that each task has only one of.
    labels = [name for name in fixed if len(fields) > 1 and _could_be_labels(tasks[name])]
    if any(_is_from_a_list(cells, task, name) for name in entered):
        answers = entered
    elif entered:
        answers = entered + [name for name in labels if tasks[name].nunique() > 1]
        if len(answers) == 1 and not _could_be_labels(cells[answers[0]]):
            answers = answers + labels if labels else []
    else:
        answers = labels
    inputs = [name for name in fixed if [name] != answers]
    return {name: name for name in inputs}, {name: name for name in answers}


def _could_be_labels(cells: pd.Series) -> bool:
    name, filled = str(cells.name), cells[cells != ""].map(label_studio.answer_in)
    if filled.empty or is_remark(name) or names.plain(name) in names.TASK:
        return False
    words = filled.str.count(" ").mean() + 1
    is_file = filled.str.contains(r"://|^/|\.[A-Za-z]\w{1,3}$").all()
    # Each task's own text or id.
    is_own = filled.is_unique and (len(filled) > 5 or filled.str.contains(" ").all())
    return not (is_file or is_own or (words > _PROSE_WORDS and filled.nunique() > len(filled) / 2))


def _is_from_a_list(cells: pd.DataFrame, task: str, name: str) -> bool:
    """Labels are mostly filled in, and the same ones serve several tasks. Comments do neither."""
    filled = cells[cells[name] != ""]
    if filled[task].nunique() > 2 and filled.groupby(name)[task].nunique().max() == 1:
        return False  # each task's own text, which somebody edited
    return len(filled) > len(cells) / 2 and filled[name].nunique() < 0.8 * len(filled)
