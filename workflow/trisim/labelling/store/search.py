"""The full-text index of the records. It is filled only when the queue is served."""

import json
import re
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from trisim.core.arrays import Codes
from trisim.labelling.store.records import Records
from trisim.labelling.store.sql import Settings, Sql
from trisim.ordering.keywords import UNSPACED, normalise

Query = list[list[str]]  # a record matches if it holds at least one phrase from each inner list

SEARCH_TABLE = """CREATE VIRTUAL TABLE search USING fts5(
    text, fields, content = '', columnsize = 0,
    tokenize = "unicode61 remove_diacritics 2 categories 'L* N* M*'"
)"""
_DUPLICATE = 1 << 40  # a duplicate's row in the index is its number plus this offset
_TABLES = "documents", "duplicates"
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_QUOTES = str.maketrans("“”„«»＂\0", '"""""" ')  # noqa: RUF001
# SQLite strips accents, but does not simplify these letters, which Unicode treats as separate.
_PLAIN = {"ł": "l", "ø": "o", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"}


@dataclass
class Search:
    sql: Sql
    settings: Settings
    records: Records

    def waiting(self) -> int:
        """Estimate how many records are not yet in the index."""
        indexed = zip(_TABLES, self.settings["indexed"], strict=True)
        return sum(max(0, self.records.next_number(table) - done) for table, done in indexed)

    def extend(self, most: int) -> None:
        """Add up to `most` documents and `most` duplicates to the full-text index.

        Each record's text is indexed separately from its other fields.
        """
        indexed = self.settings["indexed"]
        for kind, table in enumerate(_TABLES):
            query = f"SELECT number, id, text, fields FROM {table} WHERE number >= ? ORDER BY 1"
            rows = self.sql.execute(f"{query} LIMIT ?", (indexed[kind], most)).fetchall()
            for number, id, text, fields in rows:
                cells = json.loads(fields).values()
                _add(self.sql, kind * _DUPLICATE + number, f"{id} {text}", *cells)
                indexed[kind] = number + 1
        self.settings.update(indexed=indexed)

    def find(self, query: Query, in_fields: bool) -> Codes:
        """Find the documents that match the query, or that have a duplicate that does."""
        hits = _find(self.sql, query, "" if in_fields else "text:")
        duplicates = json.dumps((hits[hits >= _DUPLICATE] - _DUPLICATE).tolist())
        theirs = "SELECT document FROM duplicates WHERE number IN (SELECT value FROM json_each(?))"
        others = np.array(self.sql.column(theirs, duplicates), np.intp)
        return np.append(hits[hits < _DUPLICATE], others)


def parse(typed: str) -> Query:
    """Parse a search. Every word or quoted phrase is required, unless OR joins it to another."""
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
    """Cut a phrase after each `*`, and leave out any piece that is only punctuation."""
    return [part for part in re.findall(r"[^*]+\*?", phrase) if re.search(r"[^\W_]", part)]


def in_texts(texts: list[str], query: Query) -> Codes:
    """Return the positions of the `texts` that match the query.

    This builds a temporary index, and serves to search labellers' notes.
    """
    with closing(Sql(":memory:")) as sql:
        sql.execute(SEARCH_TABLE)
        for position, text in enumerate(texts):
            _add(sql, position, text)
        return _find(sql, query, "")


def _add(sql: Sql, number: int, text: str, *fields: str) -> None:
    entry = number, _words(text), _words(" ".join(fields))
    sql.execute("INSERT INTO search (rowid, text, fields) VALUES (?, ?, ?)", entry)


def _find(sql: Sql, query: Query, column: str) -> Codes:
    def quoted(phrase: str) -> str:
        return " + ".join(f'"{_words(one)}"{"*" * one.endswith("*")}' for one in parts(phrase))

    match = " AND ".join(f"{column}({' OR '.join(map(quoted, choice))})" for choice in query)
    # One long string is several times as quick to fetch as a row for each record.
    found = "SELECT coalesce(group_concat(rowid), '') FROM search WHERE search MATCH ?"
    return np.fromstring(sql.value(found, match), np.intp, sep=",")


def _words(text: str) -> str:
    """Normalise text for the index. In scripts without spaces, each character becomes a word."""
    if (text := normalise(text)).isascii():
        return text
    for letter, plain in _PLAIN.items():
        text = text.replace(letter, plain)
    return _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", text)
