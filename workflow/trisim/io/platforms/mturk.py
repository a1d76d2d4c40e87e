"""Mechanical Turk's batch results."""

import json

import pandas as pd

from trisim.data.cells import cell_text, is_missing, yes_no
from trisim.data.sets import NO_LABEL
from trisim.data.table import Table
from trisim.io.formats.records import text_cells
from trisim.io.platforms.export import Columns, Export, not_votes, prefixed


def mechanical_turk(table: Table, columns: Columns) -> Export | None:
    if "workerid" not in columns or not prefixed(table, "answer."):
        return None
    if packed := columns.get("answertaskanswers"):
        table.cells = table.cells.drop(columns=packed).join(_unpack(table, packed))
    for name in prefixed(table, "answer.").values():
        table.cells[name] = table.cells[name].replace("{}", "")  # {} is empty
    answers = _join_buttons(table, prefixed(table, "answer."))
    rejected = not_votes(table, columns.get("assignmentstatus"))
    if reason := columns.get("reject"):  # filled in by a requester who reviews offline
        reasons = table.cells[reason].str.strip()
        rejected |= (reasons != "") & ~is_missing(reasons)  # R saves an empty column as NA
    worker, task, inputs = columns["workerid"], columns.get("hitid"), prefixed(table, "input.")
    return Export("Mechanical Turk", worker, task, inputs, answers, rejected)


def _unpack(table: Table, column: str) -> pd.DataFrame:
    """A crowd-form's answers, from one JSON cell to the columns that other batches have."""
    forms, (codes, _) = [], table.cells[column].factorize()
    for row, cell in table.cells[column].drop_duplicates().items():
        try:
            form = json.loads(cell or "{}")
            forms.append(dict(form[0] if form and isinstance(form, list) else form))
        except (ValueError, TypeError):
            raise table.error(f"{column} is not a form's JSON. Download it again.", row) from None
    distinct = text_cells(pd.json_normalize(forms)).add_prefix("Answer.")
    return distinct.take(codes).set_axis(table.cells.index)


def _join_buttons(table: Table, answers: Columns) -> Columns:
    """Each button is a true/false column "NAME.VALUE". A group of them becomes one answer.

    A group's buttons share a name ("pet.cat"), or have one each ("cat.cat", "cat.on"). Check
    boxes that share a name give a set.
    """
    groups: dict[str, dict[str, str]] = {}
    for short, column in answers.items():
        if "." in short and table.cells[column].str.lower().isin(["true", "false", ""]).all():
            name, value = short.rsplit(".", 1)
            groups.setdefault(name, {})[value] = column
    lone = {name: group.popitem() for name, group in groups.items() if len(group) == 1}
    own_names = dict(lone.values())  # buttons with a name each are labelled by their values
    if len(own_names) == 1:
        own_names = {name: column for name, (_, column) in lone.items()}
    elif len(own_names) < len(lone):
        own_names = {f"{name}.{value}": column for name, (value, column) in lone.items()}
    for question, options in [*groups.items(), ("choice", own_names)]:
        ticks = pd.DataFrame({key: yes_no(table.cells[name]) == 1 for key, name in options.items()})
        single = (ticks.sum(axis=1) <= 1).all()
        if len(options) > 1 and question not in answers and (single or options is not own_names):
            shown = (table.cells[list(options.values())] != "").any(axis=1)
            chosen = [list(ticks.columns[row]) for row in ticks.to_numpy()]
            texts = ["".join(c) if single else cell_text(c or [NO_LABEL]) for c in chosen]
            table.cells[f"Answer.{question}"] = pd.Series(texts, ticks.index).where(shown, "")
            answers = {s: name for s, name in answers.items() if name not in options.values()}
            answers[question] = f"Answer.{question}"
    return answers
