"""Find the columns of a file of answers, and the document that each row is about."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from trisim.core.errors import parameter
from trisim.data import names
from trisim.data.cells import yes_no
from trisim.data.corpus import ORIGINAL, id_column, texts_in
from trisim.data.duplicates import text_key
from trisim.data.table import Table
from trisim.io.folders import workers_of_files
from trisim.io.formats import ris
from trisim.io.platforms import recognise
from trisim.labelling.exports import LABEL_COLUMNS
from trisim.labelling.recording import EXPORTED, ID_ADVICE, holds_remarks
from trisim.labelling.store.tables import Tables

_LABEL_STUDIO_IDS = (
    "Label Studio's JSON-MIN, and the CSV of its old versions, put its own task numbers in place "
    "of the ids. Export as JSON"
)


def with_standard_columns(
    db: Tables,
    table: Table,
    id: str | None = None,
    text: str | None = None,
    answer: str | None = None,
    worker: str | None = None,
    files_are_workers: bool = False,
    prefix: str = "",
) -> Table:
    """Convert a file's table to the columns that `LabellingQueue.record` takes.

    Any guess about the columns is reported in the table's notes.
    """
    if is_ours := list(table.cells)[:6] == LABEL_COLUMNS:  # our own export: drop its other fields
        kept = {"id", "label", "text", "duplicate_of", id, text, answer, worker}
        kept |= {name for name in table.cells.columns if holds_remarks(name)}
        table = replace(table, cells=table.cells.loc[:, table.cells.columns.isin(kept)])
        table = _without_parted(db, table, "label")
    elif ORIGINAL in table.cells and not (id or answer):
        marks = list(filter(None, map(ris.label_in, table.cells[ORIGINAL])))
        if len(marks) == len(table.cells):
            labels = pd.DataFrame(marks, table.cells.index, ["id", "answer", "duplicate_of"])
            labels["text"], labels[EXPORTED] = texts_in(table), "yes"
            return _without_parted(db, replace(table, cells=labels), "answer")
    named, (flags, scores, fields) = db.settings["named_columns"], db.records.layout()
    if all(name in table.cells for name in named.values()):  # the original corpus's columns
        id, text = id or named.get("id"), text or named.get("text")

    export = recognise(table)
    # A platform's export tells the columns that it was given from those that workers entered.
    inputs = entered = {name: name for name in table.cells.columns}
    if export is not None:
        inputs, entered, worker = export.inputs, export.outputs, worker or export.worker
        # In a flat export, a data field such as `label` must not outrank what workers entered.
        entered = {key: n for key, n in entered.items() if n not in inputs.values()} or entered
    # Leave the queue's stored fields out of the text, or it would not match the stored text.
    shown = {
        key: table.cells[n]
        for key, n in inputs.items()
        if key not in fields or key in ("text", text)
    }
    texts = texts_in(replace(table, cells=pd.DataFrame(shown, table.cells.index), parts=()), text)
    has_text = bool((texts != "").any())
    if not (has_text or answer or names.KEYWORD.isdisjoint(map(names.plain, entered))):
        raise table.error("these are keywords. Take them with `trisim order add --keywords`.")

    doubts_ids = export and export.platform == "Label Studio" and "id" not in inputs and not id
    if doubts_ids:  # the ids may be Label Studio's own, so the texts must confirm them
        if not has_text:
            remedy = f"or name a column of the batch's ids with {parameter('id')}"
            raise table.error(f"{_LABEL_STUDIO_IDS}, {remedy}.")
        id = "id" if inputs.get("text") == "text" else None
    ids = None if export or id else id_column(table)
    features = [*flags, *scores]
    has_content = set(features) <= set(table.cells) if features else has_text
    if ids is None and (id or not has_content or "id" in inputs):
        ids = _column(table, "id", inputs, id, names.ID, names.TASK)
    # The answer may be named after the question, such as "relevant".
    known = names.REMARK | names.ID | names.TASK | names.WORKER | names.ABSTRACT
    known |= {names.plain(name) for name in (ids, text, *features) if name}
    unknown = {names.plain(name) for name in entered if not holds_remarks(name)} - known
    columns = {
        "id": ids,
        "answer": _column(table, "answer", entered, answer, names.ANSWER, unknown),
        "worker": table.find("worker", names.WORKER, worker),
    }
    table.check_in_every_file(*filter(None, columns.values()))
    if table.parts and files_are_workers and not columns["worker"]:
        columns["worker"] = "worker"
        table.cells["worker"] = workers_of_files(table, table.cells[ids] if ids else texts, True)
    if any(name not in (role, None) for role, name in columns.items()):
        table.notes.add(f"used the columns {', '.join(filter(None, columns.values()))}")

    cells = pd.DataFrame({role: table.cells[name] for role, name in columns.items() if name})
    cells["text"] = texts
    for name, column in ({name: name for name in table.cells.columns} | entered).items():
        if holds_remarks(name) and column not in (*columns.values(), text):
            cells[name] = table.cells[column]
    if is_ours:
        cells[EXPORTED] = "yes"
    if doubts_ids:
        cells[ID_ADVICE] = f"{_LABEL_STUDIO_IDS}."
    if ids is None:
        table.notes.add("found no id column, so matched the documents by their contents")
        cells = cells.assign(id=_ids_by_content(db, table, cells), text="")
    elif prefix:
        cells["id"] = cells["id"].mask(cells["id"] != "", prefix + cells["id"].str.strip())
    return replace(table, cells=cells if export is None else cells.assign(rejected=export.rejected))


def _without_parted(db: Tables, export: Table, label: str) -> Table:
    """Blank the labels that rows of an old export only inherited from a former duplicate.

    If a user has since separated the two records, one's label no longer applies to the other.
    """
    cells = export.cells.drop(columns="duplicate_of", errors="ignore")
    labels = dict(zip(cells["id"], cells[label], strict=True))
    others = export.cells.get("duplicate_of", ())
    for row, id, given, other in zip(cells.index, cells["id"], cells[label], others, strict=False):
        if other and labels.get(other, given) == given:
            found = filter(None, map(db.records.find, (id, other)))
            if len({document for document, _ in found}) > 1:
                cells.loc[row, label] = ""
    return replace(export, cells=cells)


def _ids_by_content(db: Tables, table: Table, cells: pd.DataFrame) -> list[str]:
    """Find each row's document id by matching its text and 0/1 features against the queue.

    If several documents match, prefer the one whose id is the row's number.
    """
    ids, flags, keys = [], pd.Series("", cells.index), list(map(text_key, cells["text"]))
    shown = defaultdict(set)  # maps a record's content to the ids of the documents that have it
    for group in db.records.with_keys(keys).values():
        for record in filter(lambda record: record.text, group):
            shown[text_key(record.text), record.flags].add(group[0].id)
    for name in db.settings["columns"]:
        flags += (yes_no(table.cells[name]) == 1).map({True: "1", False: "0"})
    rows = zip(cells.index, zip(keys, flags, strict=True), cells["answer"], strict=True)
    for number, (row, content, answer) in enumerate(rows, 1):
        same, found = db.records.find(str(number)), list(shown.get(content, ()))
        if same and (text_key(same[1].text), same[1].flags) == content:
            found = [str(number)]
        if len(found) != 1 and answer.strip():
            problem = "several documents have" if found else "no document has"
            advice = "Remove the row, or add the documents' ids in a column called 'id'."
            raise table.error(f"{problem} this text. {advice}", row)
        ids.append(found[0] if len(found) == 1 else "")
    return ids


def _column(
    table: Table, role: str, fields: dict[str, str], given: str | None, *usual: Collection[str]
) -> str:
    """Find the column that holds `role`, such as "answer", or raise an error.

    Use the column `given` if there is one. Otherwise try each set of names in `usual`, in order.
    `fields` maps each column's short name to its full one.
    """
    if given is not None:
        return fields.get(given) or table.column(role, (), given)
    found: list[str] = []
    for choice in usual:
        found = found or [name for key, name in fields.items() if names.plain(key) in choice]
    found = [name for name in found if (table.cells[name] != "").any()] or found[:1]
    if len(found) != 1:
        raise table.choice_error(f"cannot tell which is the {role}", role, found or table.cells)
    return found[0]
