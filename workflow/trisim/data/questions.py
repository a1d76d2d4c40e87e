"""Divide the answers to several questions, and their gold, by question."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import pandas as pd

from trisim.core.errors import InputError, naming
from trisim.data.cells import as_text
from trisim.data.notes import Notes
from trisim.data.table import Table, TableLike, distinct_names, written_name
from trisim.data.triplets import Triplets, as_triplets


def as_questions(data: TableLike, gold: TableLike = None) -> dict[str, Triplets]:
    """Make `Triplets` for each question, from a dict of tables or from a `read_triplets` table."""
    if isinstance(data, pd.DataFrame) and data.attrs.get("questions") and "question" in data:
        parts = data.groupby("question", sort=False)
        data = {str(name): rows.drop(columns="question").infer_objects() for name, rows in parts}
    if not _holds_tables(data):
        return {"answer": as_triplets(data, gold)}
    if gold is not None and not _holds_tables(gold):
        gold = split_gold(list(map(str, data)), Table.of(gold, "the gold answers"))
    if unknown := sorted({*map(str, gold or ())} - {*map(str, data)}):
        raise InputError(f"the gold is for {unknown[0]!r}, but the questions are {list(data)}.")
    crowds, gold = {}, {str(name): table for name, table in (gold or {}).items()}
    for name, table in data.items():
        with naming(str(name)):
            crowds[str(name)] = as_triplets(table, gold.get(str(name)))
    return crowds


def split_gold(
    questions: Collection[str], table: Table, others: Collection[str] = ()
) -> dict[str, Table]:
    """Split a table of gold answers into one table for each of the `questions`.

    A question's gold is the column named after it, or else the rows that have its name in the
    column "question". `others` names the data's remaining questions, whose gold is left out.
    """
    if len(questions) == 1 and not {*questions, *others} & {*table.cells.get("question", ())}:
        return dict.fromkeys(questions, table)
    own = {name: table.find("answer", [name], choosable=False) for name in questions}
    found, shared = {}, table.cells.drop(columns=list({*own.values()} - {None}))
    for name, column in own.items():
        cells = shared.assign(gold=table.cells[column]) if column else shared[:0]
        if not column and "question" in shared:
            cells = shared[shared["question"] == name].drop(columns="question")
            # If the task's column is called "question" too, it now gets that name back.
            cells.columns = pd.Index(distinct_names(map(written_name, cells.columns)))
        if (as_text(cells.get("gold" if column else "answer", cells.index)) != "").any():
            found[name] = replace(table, cells=cells, notes=Notes(table.notes))
    if not found:
        raise table.error(
            f"found no gold for {' or '.join(questions)}. Give each question a column of its name, "
            "or rows that name it in a column 'question'."
        )
    return found


def _holds_tables(data: TableLike) -> bool:
    """Tell a dict of tables from a dict of columns, which is itself one table."""
    tables = data.values() if isinstance(data, Mapping) and data else [None]
    return all(isinstance(table, Triplets | pd.DataFrame) for table in tables)
