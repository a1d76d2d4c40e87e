"""Exports that mark which fields are answers: Toloka, Label Studio's JSON, doccano and Prodigy."""

import re

import pandas as pd

from trisim.data import names
from trisim.data.sets import parse_nested
from trisim.data.table import Table
from trisim.io.platforms.export import Columns, Export, not_votes, prefixed

_PRODIGY_DRAWING = r".*manual|blocks|relations|text_input|review|pages"
_PRODIGY_OWN = "accept|answer|config|flagged|user_input|score|priority|meta|label|options|_.*"


def toloka(table: Table, columns: Columns) -> Export | None:
    inputs, answers = prefixed(table, "input:"), prefixed(table, "output:")
    if not (inputs and answers):
        return None
    rejected = not_votes(table, columns.get("assignmentstatus"))
    if verdict := columns.get("acceptverdict"):  # filled in by a requester who reviews offline
        refused = table.cells[verdict].str.strip().isin(["-", "\N{MINUS SIGN}", "\N{EN DASH}"])
        if page := columns.get("assignmentassignmentid"):  # one verdict is for a page of tasks
            refused |= table.cells[page].isin(set(table.cells[page][refused]) - {""})
        rejected |= refused
    gold = {answers[key]: n for key, n in prefixed(table, "golden:").items() if key in answers}
    worker, task = columns.get("assignmentworkerid"), columns.get("assignmenttaskid")
    return Export("Toloka", worker, task, inputs, answers, rejected, gold)


def label_studio_json(table: Table, columns: Columns) -> Export | None:
    """For the table that `formats.label_studio.flatten` makes."""
    if not {"id", "completed_by", "was_cancelled", "ground_truth"} <= set(table.cells):
        return None
    answers = prefixed(table, "result.")
    rejected = table.cells["was_cancelled"] == "True"
    starred = (table.cells["ground_truth"] == "True") & ~rejected
    gold = {name: f"ground_truth.{short}" for short, name in answers.items()}
    for name, column in gold.items():
        table.cells[column] = table.cells[name].where(starred, "")
    inputs = prefixed(table, "data.")
    return Export("Label Studio", "completed_by", "id", inputs, answers, rejected, gold)


def doccano(table: Table, columns: Columns) -> Export | None:
    """Each member's file lists every text, with [] for those that the member has not labelled."""
    inputs = {name: name for name in ("id", "text", "data") if name in table.cells}
    if len(inputs) < 2 or "label" not in table.cells or not names.WORKER.isdisjoint(columns):
        return None
    if "id" not in inputs or not table.cells["label"].str.startswith("[").all():
        return None
    return Export("doccano", None, "id", inputs, {"label": "label"}, not_votes(table))


def prodigy(table: Table, columns: Columns) -> Export | None:
    """`answer` is the button pressed. It is the label only where there was nothing to choose."""
    cells = table.cells
    if not {"_input_hash", "_task_hash", "answer"} <= set(cells):
        return None
    views = cells["_view_id"] if "_view_id" in cells else pd.Series("", cells.index)
    if "accept" in cells and (cells["accept"] != "")[cells["answer"] == "accept"].all():
        answer, rejected = "accept", cells["answer"] != "accept"
        # Shuffling the options changes the hash, but not the question.
        if "options" in cells:
            unordered = {c: sorted(map(str, parse_nested(c) or ())) for c in set(cells["options"])}
            cells["options"] = cells["options"].map(unordered).astype(str)
            asked = list(cells.filter(["_input_hash", "options", "label", "spans"]))
            cells["_task_hash"] = cells.groupby(asked)["_task_hash"].transform("min")
    else:
        answer, rejected = "answer", cells["answer"] == "ignore"
        drawn = "spans" in cells and cells.groupby("_task_hash")["spans"].nunique().max() > 1
        if drawn or "accept" in cells or views.str.fullmatch(_PRODIGY_DRAWING).any():
            raise table.error(
                "this Prodigy export holds spans, typed text or a mix of tasks, which trisim does "
                "not read. Export a data set of choices, or of accept and reject, by itself."
            )
    ids = (name for name in ("_annotator_id", "_session_id") if name in cells)
    worker = next((name for name in ids if (cells[name] != "").any()), None)
    inputs = {name: name for name in cells.columns if not re.fullmatch(_PRODIGY_OWN, name)}
    inputs["_task_hash"] = "_task_hash"
    return Export("Prodigy", worker, "_task_hash", inputs, {answer: answer}, rejected)
