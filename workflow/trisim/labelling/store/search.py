"""The full-text index of the documents. It is filled only when the queue is served."""

import json
import re
from collections.abc import Iterable
from sqlite3 import Connection

import numpy as np

from trisim.core.arrays import Codes
from trisim.labelling.store import settings
from trisim.labelling.store.records import Record
from trisim.ordering.keywords import UNSPACED, normalise

_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")


def entry(record: Record) -> tuple[str, str]:
    """The words that labellers see, and those of the other fields."""
    return _words(f"{record.id} {record.text}"), _words(
        " ".join(json.loads(record.fields).values())
    )


def add(db: Connection, first: int, entries: list[tuple[str, str]]) -> None:
    """Index the documents from number `first` on, unless another thread or process has."""
    if settings.get(db, "indexed") == first:
        query = "INSERT INTO search (rowid, text, fields) VALUES (?, ?, ?)"
        db.executemany(query, ((number, *one) for number, one in enumerate(entries, first)))
        settings.change(db, indexed=first + len(entries))


def phrases(typed: str) -> tuple[str, ...]:
    """A search's words and quoted phrases, without those that are only punctuation."""
    pieces = re.findall(r'"[^"]*"|[^\s"]+', normalise(typed.replace("\0", " ")))
    return tuple(piece.strip('"') for piece in pieces if re.search(r"[^\W_]", piece))


def find(db: Connection, wanted: Iterable[str], in_fields: bool) -> Codes:
    """The documents that hold all of these phrases. A final `*` stands for the rest of a word."""
    column = "" if in_fields else "text:"
    match = " AND ".join(f'{column}"{_words(one)}"{"*" * one.endswith("*")}' for one in wanted)
    # One long string is several times as quick to fetch as a row for each document.
    query = "SELECT coalesce(group_concat(rowid), '') FROM search WHERE search MATCH ?"
    return np.fromstring(db.execute(query, (match,)).fetchone()[0], np.intp, sep=",")


def _words(text: str) -> str:
    """In scripts without spaces each character is a word, so that a phrase finds any substring."""
    text = normalise(text)
    return text if text.isascii() else _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", text)
