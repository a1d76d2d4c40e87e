"""Exports in which nothing marks a column as data or as an answer: Label Studio's CSV and Appen."""

from collections.abc import Sequence

import pandas as pd

from trisim.data import names
from trisim.data.cells import as_text, yes_no
from trisim.data.columns import is_remark
from trisim.data.table import Table
from trisim.io.formats import label_studio
from trisim.io.platforms.export import Columns, Export, not_votes

_LABEL_STUDIO = {"id", "annotator", "annotationid"}
_ITS_OTHERS = {"leadtime", "createdat", "updatedat", "agreement"}
_PROSE_WORDS = 6  # a label has fewer, on average


def label_studio_csv(table: Table, columns: Columns) -> Export | None:
    if not (columns.keys() >= _LABEL_STUDIO and columns.keys() & {"leadtime", "updatedat"}):
        return None
    fields = [n for n in table.cells.columns if names.plain(n) not in _LABEL_STUDIO | _ITS_OTHERS]
    inputs, answers = _sort_fields(table, columns["id"], fields)
    for name in {*fields} - {*inputs} | {*answers}:
        table.cells[name] = table.cells[name].map(label_studio.answer_in)
    rejected = not_votes(table)  # cancelled annotations are not exported
    return Export("Label Studio", columns["annotator"], columns["id"], inputs, answers, rejected)


def appen(table: Table, columns: Columns) -> Export | None:
    """The full report of Appen, once called Figure Eight and CrowdFlower."""
    cells = table.cells
    if not (columns.keys() >= {"unitid", "workerid"} and columns.keys() & {"tainted", "trust"}):
        return None
    task, worker, tainted = columns["unitid"], columns["workerid"], columns.get("tainted")
    own = ("_gold", "_gold_reason", "__golden")
    fields = [name for name in cells.columns if name[0] != "_" and not name.endswith(own)]
    fields = [name for name in fields if name not in (task, worker, tainted, columns.get("trust"))]
    gold = {name: f"{name}_gold" for name in fields if f"{name}_gold" in cells}
    inputs, answers = _sort_fields(table, task, fields, questions=list(gold))
    # A test question that accepts several answers has no single right one.
    for key in gold.values():
        cells[key] = cells[key].mask(cells[key].str.contains("\n"), "")
    rejected = yes_no(cells[tainted]) == 1 if tainted else not_votes(table)
    return Export("Appen", worker, task, inputs, answers, rejected, gold)


def _sort_fields(
    table: Table, task: str, fields: list[str], questions: Sequence[str] = ()
) -> tuple[Columns, Columns]:
    """The fields that could be the task's data, and those that could be the answer.

    A field that differs within a task was entered by workers. One that never does is not ruled
    out, since the workers may all agree.
    """
    cells = table.cells[[task, *fields]].apply(as_text)
    varies, tasks = cells.groupby(task)[fields].nunique().max() > 1, cells.drop_duplicates(task)
    entered = [name for name in fields if varies[name] and names.plain(name) not in names.COMMENT]
    labels = questions or [
        n for n in fields if _could_be_labels((cells if varies[n] else tasks)[n])
    ]
    rivals = [name for name in labels if not varies[name] and len(fields) > 1]
    if {*entered} & {*labels}:  # then a field with one value throughout is only a setting
        rivals = [name for name in rivals if tasks[name].nunique() > 1]
    answers = entered + rivals if labels else []
    inputs = [name for name in fields if not varies[name] and [name] != answers]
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
