"""The SQLite connection that the tables share, and the settings that several of them read."""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from trisim.core.errors import InputError
from trisim.ordering.keywords import first_spellings, normalise

REASON_KEYS = "23456789efgh"  # 1 and 0 answer yes and no
LONGEST_REASON = 100


class Sql(sqlite3.Connection):
    def column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self.execute(query, values)]

    def value(self, query: str, *values: object) -> Any:
        """The first cell of the result, or None if it has no row."""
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

    def configure(self, show: Iterable[str] | None, reasons: Iterable[str] | None) -> None:
        """Set the fields that labellers see, and their reasons for a no. None changes nothing."""
        if show is not None:
            fields, show = self["fields"], _distinct(show)
            known = first_spellings(fields)
            if unknown := [name for name in show if normalise(name) not in known]:
                raise InputError(
                    f"there is no field {unknown[0]!r} to show. Besides the id and the text, "
                    f"the records have: {', '.join(fields) or 'nothing'}."
                )
            self.update(show=[name if name in fields else known[normalise(name)] for name in show])
        if reasons is not None:
            reasons, most = _distinct(reasons), len(REASON_KEYS)
            if len(reasons) > most or any(len(reason) > LONGEST_REASON for reason in reasons):
                raise InputError(
                    f"give at most {most} reasons, of up to {LONGEST_REASON} characters."
                )
            self.update(reasons=reasons)


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(first_spellings([texts] if isinstance(texts, str) else map(str, texts)).values())
