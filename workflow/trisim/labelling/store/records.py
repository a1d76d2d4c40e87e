"""A queue's records, and which of them are labelled together.

A record is one row of a corpus. A document is a record that has a number and a row of features.
Documents are only ever appended. A group is the document that labellers see, with its duplicates
and any documents that a user has joined to it.
"""

import json
from collections.abc import Iterable, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from trisim.labelling.store import keywords, settings


class Record(NamedTuple):
    id: str
    flags: str  # a "0" or "1" for each of the queue's 0/1 feature columns
    text: str
    title_length: int  # the text starts with the title
    fields: str  # the corpus's other cells, as a JSON object
    scores: str  # a JSON list with a number or null for each of the queue's score columns
    source: str  # the name of the file that it came from, if that is known
    original: str  # the record as RIS, if it came from a file of references


class Revision(NamedTuple):
    """Two equal revisions of one queue have the same records and keywords."""

    documents: int  # including those that are joined to another
    next_duplicate: int
    keywords: list[str]


_COLUMNS = ", ".join(Record._fields)
_VALUES = ", ".join("?" * len(Record._fields))
_LISTED = "(SELECT value FROM json_each(?1))"
_NO_ABSTRACT = 30  # characters, as in "[No abstract available]"


def revision(db: Connection) -> Revision:
    return Revision(_next(db, "documents"), _next(db, "duplicates"), keywords.in_use(db))


def counts(db: Connection) -> tuple[int, int]:
    """How many groups there are to label, and how many further records they hold."""
    (joined,) = db.execute("SELECT count(kept) FROM joins").fetchone()
    (duplicates,) = db.execute("SELECT count(*) FROM duplicates").fetchone()
    return _next(db, "documents") - joined, duplicates + joined


def document(db: Connection, number: int) -> Record:
    query = f"SELECT {_COLUMNS} FROM documents WHERE number = ?"
    return Record(*db.execute(query, (number,)).fetchone())


def fullest(db: Connection, number: int) -> Record:
    """The document or, if it has no abstract, the first of its later duplicates that has one."""
    query = f"""SELECT {_COLUMNS} FROM duplicates
        WHERE document = ? AND length(text) - title_length > {_NO_ABSTRACT} ORDER BY number"""
    own = document(db, number)
    is_bare = own.title_length and len(own.text) - own.title_length <= _NO_ABSTRACT
    return Record(*row) if is_bare and (row := db.execute(query, (number,)).fetchone()) else own


def between(db: Connection, start: int, stop: int) -> list[Record]:
    """The documents with these numbers, without `original`, which is long."""
    query = f"""SELECT {_COLUMNS.replace("original", "''")} FROM documents
        WHERE number >= ? AND number < ? ORDER BY number"""
    return list(map(Record._make, db.execute(query, (start, stop))))


def texts(db: Connection) -> Iterable[str]:
    return (text for (text,) in db.execute("SELECT text FROM documents"))


def find(db: Connection, id: str) -> tuple[int, Record] | None:
    """The record with this id, after the number of the document that is labelled for it."""
    query = f"""SELECT coalesce(kept, document), {_COLUMNS} FROM (
        SELECT number AS document, {_COLUMNS} FROM documents WHERE id = ?1
        UNION ALL SELECT document, {_COLUMNS} FROM duplicates WHERE id = ?1
    ) LEFT JOIN joins USING (document)"""
    found = db.execute(query, (id,)).fetchone()
    return found and (found[0], Record(*found[1:]))


def groups(db: Connection, documents: Iterable[int] | None = None) -> dict[int, list[Record]]:
    """The records of these groups, or of all: first the one that is shown, then the rest by id."""
    joined = {number: kept for number, kept in joins(db).items() if kept is not None}
    numbers = range(_next(db, "documents")) if documents is None else documents
    found: dict[int, list[Record]] = {joined.get(n, n): [] for n in numbers}
    listed = json.dumps([*found, *(n for n, kept in joined.items() if kept in found)])
    query = f"""SELECT number, {_COLUMNS} FROM documents WHERE number IN {_LISTED}"""
    others = []
    for number, *row in db.execute(query, (listed,)):
        if number in joined:
            others.append((Record(*row), joined[number]))
        else:
            found[number].append(Record(*row))
    query = f"SELECT document, {_COLUMNS} FROM duplicates WHERE document IN {_LISTED}"
    others += [(Record(*row), joined.get(n, n)) for n, *row in db.execute(query, (listed,))]
    for record, number in sorted(others):
        found[number].append(record)
    return found


def with_duplicates(db: Connection) -> list[int]:
    """The groups that have more than one record."""
    query = """SELECT coalesce(kept, document) FROM duplicates LEFT JOIN joins USING (document)
        UNION SELECT kept FROM joins WHERE kept NOT NULL ORDER BY 1"""
    return [number for (number,) in db.execute(query)]


def sources(db: Connection) -> list[tuple[str, int | None]]:
    """Each record's source, and its number if it is a document. The oldest documents come first."""
    query = "SELECT source, number FROM documents UNION ALL SELECT source, NULL FROM duplicates"
    return db.execute(query).fetchall()


def fill_origins(db: Connection, records: Sequence[Record]) -> None:
    """Give stored records their source and their original, if they lack them."""
    for table in "documents", "duplicates":
        query = f"UPDATE {table} SET source = ?, original = ? WHERE id = ? AND source = ''"
        db.executemany(query, ((one.source, one.original, one.id) for one in records))


def add_documents(db: Connection, records: Iterable[Record]) -> None:
    rows = ((number, *one) for number, one in enumerate(records, _next(db, "documents")))
    db.executemany(f"INSERT INTO documents (number, {_COLUMNS}) VALUES (?, {_VALUES})", rows)


def add_duplicates(db: Connection, duplicates: Iterable[tuple[Record, int]]) -> None:
    """Each comes with its document's number. None takes a number that the search index knows."""
    numbered = enumerate(duplicates, max(_next(db, "duplicates"), settings.get(db, "indexed")[1]))
    query = f"INSERT INTO duplicates (number, document, {_COLUMNS}) VALUES (?, ?, {_VALUES})"
    db.executemany(query, ((n, document, *record) for n, (record, document) in numbered))


def joins(db: Connection) -> dict[int, int | None]:
    """The document that each is joined to by hand, or None for one that was parted from a group."""
    return dict(db.execute("SELECT document, kept FROM joins"))


def join(db: Connection, document: int, kept: int) -> None:
    """Label `document` with `kept`. Its own answers stay in the log, and count again if parted."""
    db.execute("UPDATE joins SET kept = ? WHERE kept = ?", (kept, document))
    db.execute("REPLACE INTO joins VALUES (?, ?)", (document, kept))
    db.execute("UPDATE loans SET due = 0 WHERE document = ?", (document,))


def part(db: Connection, records: Sequence[Record]) -> None:
    """Take these records out of their group. The first is shown, with the rest as duplicates."""
    first, *rest = records
    if found := db.execute("SELECT number FROM documents WHERE id = ?", (first.id,)).fetchone():
        (number,) = found  # it was joined by hand
    else:
        number = _next(db, "documents")
        add_documents(db, [first])
        # The old group's keys include this record's, and a key too many does no harm.
        query = """INSERT INTO match_keys SELECT key, ? FROM match_keys
            WHERE document = (SELECT document FROM duplicates WHERE id = ?)"""
        db.execute(query, (number, first.id))
        db.execute("DELETE FROM duplicates WHERE id = ?", (first.id,))
    query = "UPDATE duplicates SET document = ? WHERE id = ?"
    db.executemany(query, ((number, record.id) for record in rest))
    db.execute("REPLACE INTO joins VALUES (?, NULL)", (number,))


def add_keys(db: Connection, keys: Iterable[Sequence[int]], replace: bool = False) -> None:
    """Each key of the duplicate finder comes with the number of a document that has it."""
    if replace:
        db.execute("DELETE FROM match_keys")
    db.executemany("INSERT OR IGNORE INTO match_keys VALUES (?, ?)", keys)


def with_keys(db: Connection, keys: Iterable[int]) -> dict[int, list[Record]]:
    """The groups that may have a record with one of these keys."""
    query = f"SELECT DISTINCT document FROM match_keys WHERE key IN {_LISTED} ORDER BY 1"
    return groups(db, [number for (number,) in db.execute(query, (json.dumps(list(keys)),))])


def _next(db: Connection, table: str) -> int:
    return int(db.execute(f"SELECT coalesce(max(number) + 1, 0) FROM {table}").fetchone()[0])
