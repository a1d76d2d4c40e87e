"""The keywords in use, and the log of suggestions from which they follow."""

from collections.abc import Iterable
from sqlite3 import Connection


def in_use(db: Connection) -> list[str]:
    return [word for (word,) in db.execute("SELECT keyword FROM keywords ORDER BY number")]


def use(db: Connection, keywords: list[str]) -> None:
    db.execute("DELETE FROM keywords")
    db.executemany("INSERT INTO keywords VALUES (?, ?)", enumerate(keywords))


def suggestions(db: Connection) -> list[tuple[str, str, int]]:
    """Each entry's keyword and worker, and whether it stands. The oldest comes first."""
    return db.execute("SELECT keyword, worker, stands FROM suggestions ORDER BY number").fetchall()


def suggest(db: Connection, entries: Iterable[tuple[str, str | None, int]]) -> None:
    db.executemany("INSERT INTO suggestions (keyword, worker, stands) VALUES (?, ?, ?)", entries)
