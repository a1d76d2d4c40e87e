"""Part answers to several questions, and their gold, by question."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import pandas as pd

from trisim.core.errors import InputError, naming
from trisim.data.cells import as_text
from trisim.data.notes import Notes
from trisim.data.reading import Reading
from trisim.data.table import Table, TableLike, distinct_names, written_name
from trisim.data.triplets import Triplets, as_triplets


def as_questions(data: TableLike, gold: TableLike = None) -> dict[str, Triplets]:
    """As `as_triplets`, for one table, a dict of tables, or several questions that were read."""
    if isinstance(data, pd.DataFrame) and data.attrs.get("questions") and "question" in data:
        parts = data.groupby("question", sort=False)
        tables = {str(name): rows.drop(columns="question").infer_objects() for name, rows in parts}
    elif not (tables := _by_name(data)):
        return {"answer": as_triplets(data, gold)}
    if not (golds := _by_name(gold)) and gold is not None:
        found = split_gold(tables, Table.of(gold, "the gold answers"), Reading())
        for name, (part, named) in found.items():
            golds[name] = part.cells.rename(columns=dict.fromkeys(named.answer, "gold"))
    if unknown := sorted({*golds} - {*tables}):
        raise InputError(
            f"the gold is for {unknown[0]!r}, but the questions are {', '.join(tables)}."
        )
    crowds = {}
    for name, table in tables.items():
        with naming(name):
            crowds[name] = as_triplets(table, golds.get(name))
    return crowds


def split_gold(
    questions: Collection[str], table: Table, named: Reading, columns: Collection[str] = ()
) -> dict[str, tuple[Table, Reading]]:
    """Each question's part of a gold table: the column of its name, or the rows that name it.

    `columns` are those of the answers. Rows that name one are another question's gold.
    """
    if len(questions) == 1 and not {*questions, *columns} & {*table.cells.get("question", ())}:
        return dict.fromkeys(questions, (table, named))
    own = {name: table.find("answer", [name], choosable=False) for name in questions}
    found = {}
    for name, column in own.items():
        cells = table.cells.drop(columns=list({*own.values()} - {column, None}))
        if not column and "question" in cells:
            cells = cells[cells["question"] == name].drop(columns="question")
            if "question" in named.task:  # The task's own column, if it is here, was renamed.
                cells.columns = pd.Index(distinct_names(map(written_name, cells.columns)))
        elif not column:
            continue
        if (as_text(cells.get(column or "answer", cells.index)) != "").any():
            task = named.task if {*named.task} <= {*cells} else ()
            reading = replace(named, task=task, answer=(column,) if column else ())
            found[name] = replace(table, cells=cells, notes=Notes(table.notes)), reading
    if not found:
        raise table.error(
            f"found no gold for {' or '.join(questions)}. Give each question a column of its name, "
            "or rows that name it in a column 'question'."
        )
    return found


def _by_name(data: TableLike) -> dict[str, TableLike]:
    """The tables of a dict that holds them. A dict of columns is itself one table."""
    if isinstance(data, Mapping) and all(
        isinstance(x, Triplets | pd.DataFrame) for x in data.values()
    ):
        return {str(name): table for name, table in data.items()}
    return {}
