"""A queue's settings, which are stored as JSON, and the digests of the files that it wrote."""

import json
from sqlite3 import Connection
from typing import Any


def get(db: Connection, name: str) -> Any:
    (value,) = db.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
    return json.loads(value)


def change(db: Connection, **settings: Any) -> None:
    rows = ((name, json.dumps(value)) for name, value in settings.items())
    db.executemany("REPLACE INTO settings VALUES (?, ?)", rows)


def remember_output(db: Connection, digest: str) -> None:
    db.execute("INSERT OR IGNORE INTO outputs VALUES (?)", (digest,))


def is_output(db: Connection, digest: str) -> bool:
    return bool(db.execute("SELECT 1 FROM outputs WHERE digest = ?", (digest,)).fetchone())
