"""The full-text index of the records. It is filled only when the queue is served."""

import json
import re
import sqlite3
from contextlib import closing
from sqlite3 import Connection

import numpy as np

from trisim.core.arrays import Codes
from trisim.labelling.store import records, schema, settings
from trisim.ordering.keywords import UNSPACED, normalise

Query = list[list[str]]  # a record must hold one phrase of each list

_DUPLICATE = 1 << 40  # the index knows a duplicate by its number plus this
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_QUOTES = str.maketrans("“”„«»＂\0", '"""""" ')  # noqa: RUF001
# SQLite strips accents, but not from the letters that Unicode does not count as accented.
_PLAIN = {"ł": "l", "ø": "o", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"}


def waiting(db: Connection) -> int:
    """About how many records are not yet in the index."""
    (documents, duplicates), now = settings.get(db, "indexed"), records.revision(db)
    return int(now.documents - documents + max(0, now.next_duplicate - duplicates))


def extend(db: Connection, most: int) -> None:
    """Index some of the waiting records: the words that labellers see, and the other fields."""
    indexed = settings.get(db, "indexed")
    for kind, table in enumerate(("documents", "duplicates")):
        query = f"SELECT number, id, text, fields FROM {table} WHERE number >= ? ORDER BY 1 LIMIT ?"
        for number, id, text, fields in db.execute(query, (indexed[kind], most)).fetchall():
            _add(db, kind * _DUPLICATE + number, f"{id} {text}", *json.loads(fields).values())
            indexed[kind] = number + 1
    settings.change(db, indexed=indexed)


def parse(typed: str) -> Query:
    """Words and quoted phrases are all required, except that OR offers a choice of two."""
    pieces = re.findall(r'"[^"]*"|[^\s"]+', typed.translate(_QUOTES))
    query, is_choice = Query(), False
    for position, piece in enumerate(pieces, 1):
        if piece in ("AND", "OR") and query and position < len(pieces):
            is_choice = piece == "OR"
        elif parts(phrase := normalise(piece.strip('"'))):
            query.append([*(query.pop() if is_choice else ()), phrase])
            is_choice = False
    return query


def parts(phrase: str) -> list[str]:
    """A phrase, cut after each `*`. What is only punctuation is left out."""
    return [part for part in re.findall(r"[^*]+\*?", phrase) if re.search(r"[^\W_]", part)]


def in_records(db: Connection, query: Query, in_fields: bool) -> Codes:
    """The documents that match, by their own words or by those of one duplicate."""
    hits = _find(db, query, "" if in_fields else "text:")
    duplicates = json.dumps((hits[hits >= _DUPLICATE] - _DUPLICATE).tolist())
    theirs = "SELECT document FROM duplicates WHERE number IN (SELECT value FROM json_each(?))"
    others = np.array(db.execute(theirs, (duplicates,)).fetchall(), np.intp)
    return np.append(hits[hits < _DUPLICATE], others)


def in_texts(texts: list[str], query: Query) -> Codes:
    """The positions of those that match. It suits notes, which are few and change."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(schema.SEARCH)
        for position, text in enumerate(texts):
            _add(db, position, text)
        return _find(db, query, "")


def _add(db: Connection, number: int, text: str, *fields: str) -> None:
    entry = number, _words(text), _words(" ".join(fields))
    db.execute("INSERT INTO search (rowid, text, fields) VALUES (?, ?, ?)", entry)


def _find(db: Connection, query: Query, column: str) -> Codes:
    def quoted(phrase: str) -> str:
        return " + ".join(f'"{_words(one)}"{"*" * one.endswith("*")}' for one in parts(phrase))

    match = " AND ".join(f"{column}({' OR '.join(map(quoted, choice))})" for choice in query)
    # One long string is several times as quick to fetch as a row for each record.
    found = "SELECT coalesce(group_concat(rowid), '') FROM search WHERE search MATCH ?"
    return np.fromstring(db.execute(found, (match,)).fetchone()[0], np.intp, sep=",")


def _words(text: str) -> str:
    """In scripts without spaces each character is a word, so that a phrase finds any substring."""
    if (text := normalise(text)).isascii():
        return text
    for letter, plain in _PLAIN.items():
        text = text.replace(letter, plain)
    return _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", text)
