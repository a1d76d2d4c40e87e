"""A queue's labels beside each record's own fields, as a table or as RIS."""

import json
from collections.abc import Collection, Iterable
from sqlite3 import Connection
from typing import Any

import pandas as pd

from trisim.data import names
from trisim.data.table import distinct_names
from trisim.io.formats import ris
from trisim.io.formats.references import read_lines
from trisim.labelling.documents import Layout, locate
from trisim.labelling.remarks import reasons_and_notes
from trisim.labelling.store import records, settings
from trisim.labelling.store.records import Record
from trisim.labelling.votes import Votes

LABEL_COLUMNS = ["rank", "id", "label", "yes", "no", "text"]
_OPTIONAL_COLUMNS = ["title", "duplicate_of", "exclusion_reason", "labeller_notes"]
_RIS_NOTES = {
    "rank": "rank", "yes": "yes", "no": "no", "duplicate_of": "duplicate of",
    "exclusion_reason": "reason", "labeller_notes": "notes",
}  # fmt: skip


def labels(db: Connection, votes: Votes, documents: Iterable[int]) -> pd.DataFrame:
    """A row for each of these documents, followed by one for each of its duplicates."""
    fields, (reasons, notes) = settings.get(db, "fields"), reasons_and_notes(db, votes)
    rows = []
    for rank, (document, group) in enumerate(records.groups(db, documents).items(), 1):
        verdict = votes.labels.get(document), *votes.tally(document)
        said = reasons.get(document, ""), notes.get(document, "")
        for record in group:
            of, own = "" if record is group[0] else group[0].id, fields_of(record)
            others = (own.get(name, "") for name in fields)
            title = record.text[: record.title_length]
            rows.append((rank, record.id, *verdict, record.text, title, of, *said, *others))
    ours = LABEL_COLUMNS + _OPTIONAL_COLUMNS
    theirs = _renamed(fields, set(map(names.plain, ours)))
    table = pd.DataFrame(rows, columns=distinct_names(ours + theirs))
    types: dict[str, Any] = {"rank": int, "label": "Int64", "yes": int, "no": int}
    table = table.astype(dict.fromkeys(table.columns, str) | types)
    return table.drop(columns=[name for name in _OPTIONAL_COLUMNS if (table[name] == "").all()])


def corpus_of(db: Connection, documents: Iterable[int]) -> pd.DataFrame:
    """A corpus of these documents, in which labellers would see just what they saw before."""
    rows = [records.fullest(db, number) for number in documents]
    corpus = Layout.of(db).corpus(rows)
    table = pd.DataFrame({"id": corpus.ids}, dtype=str)
    if any(row.title_length for row in rows):
        table["title"] = corpus.titles
        table["abstract"] = [row.text[row.title_length :].strip() for row in rows]
    else:
        table["text"] = corpus.texts
    fields = pd.DataFrame(map(fields_of, rows), columns=corpus.fields.columns, dtype=str).fillna("")
    fields.columns = _renamed(fields.columns, names.ID | names.TITLE | names.ABSTRACT | names.TEXT)
    return pd.concat([table.astype(str), corpus.features, fields], axis=1)


def to_ris(db: Connection, export: pd.DataFrame) -> str:
    """The records that a table of `labels` lists, each with its label."""
    written = []
    for row in export.filter(["id", "label", *_RIS_NOTES]).to_dict("records"):
        _, record = locate(db, row["id"])
        title, rest = record.text[: record.title_length], record.text[record.title_length :]
        lines = read_lines(record.original)
        lines = lines or ris.from_fields(title, rest.strip(), json.loads(record.fields))
        notes = [(name, row.get(column, "")) for column, name in _RIS_NOTES.items()]
        written.append(ris.labelled(lines, record.id, row["label"], notes))
    return "\n".join(written)


def fields_of(record: Record) -> dict[str, str]:
    """Its other cells. The label of an earlier round must not pass for this round's."""
    cells = ris.as_earlier(record.fields) if "trisim_" in record.fields else record.fields
    fields: dict[str, str] = json.loads(cells)
    return fields


def _renamed(fields: Iterable[str], taken: Collection[str]) -> list[str]:
    return [f"{name} (corpus)" if names.plain(name) in taken else name for name in fields]
