"""The log of answers, and what each worker said about a document besides their answer."""

import time
from collections.abc import Collection, Iterable
from sqlite3 import Connection
from typing import NamedTuple

from trisim.ordering.keywords import normalise

LEAD = "(lead)"  # the worker whose answer settles a document, and who has the last word on keywords


class Entry(NamedTuple):
    document: int
    worker: str
    answer: int | None  # None withdraws the worker's answer


class Remark(NamedTuple):
    document: int
    worker: str
    skipped: bool = False
    reason: str = ""  # for excluding the document
    note: str = ""


def append(db: Connection, entries: Iterable[Entry]) -> None:
    """An answer ends its worker's skip, and only a no keeps their reason for exclusion."""
    entries, now = list(entries), time.time()
    query = "INSERT INTO answers (document, worker, answer, recorded) VALUES (?, ?, ?, ?)"
    db.executemany(query, ((*entry, now) for entry in entries))
    query = """UPDATE remarks SET skipped = 0, reason = CASE ?3 WHEN 0 THEN reason ELSE '' END
        WHERE document = ?1 AND worker = ?2"""
    db.executemany(query, entries)


def since(db: Connection, number: int) -> Iterable[tuple[int, int, str, int | None]]:
    """The entries after the one with this number, each after its own number."""
    query = "SELECT number, document, worker, answer FROM answers WHERE number > ? ORDER BY 1"
    return db.execute(query, (number,))


def logged(db: Connection) -> set[Entry]:
    """Every entry, whether or not it still stands."""
    return set(map(Entry._make, db.execute("SELECT document, worker, answer FROM answers")))


def spellings(db: Connection, names: Collection[str]) -> dict[str, str]:
    """Each name as the queue already spells it, so that Ann and ann are one person."""
    known = workers(db)
    first = {normalise(name): name for name in reversed([*known, *sorted(names)])}
    return {name: name if name in known else first[normalise(name)] for name in names}


def spelling(db: Connection, name: str) -> str:
    return spellings(db, [name])[name]


def workers(db: Connection) -> list[str]:
    """Everyone who has answered, skipped or had a link."""
    query = "SELECT worker FROM answers UNION SELECT worker FROM remarks UNION "
    return [worker for (worker,) in db.execute(query + "SELECT worker FROM links")]


def remark(db: Connection, document: int, worker: str, **parts: bool | str) -> bool:
    """Set any of `skipped`, `reason` and `note`, and say whether that changed anything."""
    old = remark_of(db, document, worker)
    if (new := old._replace(**parts)) != old:  # type: ignore[arg-type]
        db.execute(
            f"REPLACE INTO remarks ({', '.join(Remark._fields)}) VALUES (?, ?, ?, ?, ?)", new
        )
    return new != old


def remark_of(db: Connection, document: int, worker: str) -> Remark:
    query = "SELECT skipped, reason, note FROM remarks WHERE document = ? AND worker = ?"
    return Remark(document, worker, *db.execute(query, (document, worker)).fetchone() or ())


def remarks(db: Connection) -> list[Remark]:
    """The oldest first. A worker's remarks on documents that are joined together become one."""
    query = """SELECT coalesce(kept, document), worker, skipped, reason, note
        FROM remarks LEFT JOIN joins USING (document) ORDER BY number"""
    found: dict[tuple[int, str], Remark] = {}
    for one in map(Remark._make, db.execute(query)):
        if old := found.get(one[:2]):
            one = one._replace(reason=one.reason or old.reason, note=merged(old.note, one.note))
        found[one[:2]] = one
    return list(found.values())


def merged(old: str, new: str, seen: str = "") -> str:
    """The new note, after those lines of the old one that its writer has not `seen`."""
    known = {*new.splitlines(), *seen.splitlines()}
    return "\n".join([*(line for line in old.splitlines() if line not in known), new]).strip()


def skipped(db: Connection) -> list[int]:
    """The documents that someone has skipped and not answered since. Some may have a label."""
    return list(dict.fromkeys(one.document for one in remarks(db) if one.skipped))
