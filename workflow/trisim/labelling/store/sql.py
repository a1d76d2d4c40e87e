"""The SQLite connection that the tables share, and the settings that several of them read."""

import json
import sqlite3
from dataclasses import dataclass
from typing import Any


class Sql(sqlite3.Connection):
    def column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self.execute(query, values)]

    def value(self, query: str, *values: object) -> Any:
        """Return the first cell of a query's result, or None if it has no row."""
        row = self.execute(query, values).fetchone()
        return row and row[0]


@dataclass
class Settings:
    """The options of `start`, the columns' names and a few counts, each stored as JSON."""

    sql: Sql

    def __getitem__(self, name: str) -> Any:
        return json.loads(self.sql.value("SELECT value FROM settings WHERE name = ?", name))

    def update(self, **settings: Any) -> None:
        rows = ((name, json.dumps(value)) for name, value in settings.items())
        self.sql.executemany("REPLACE INTO settings VALUES (?, ?)", rows)
