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

Query = list[list[str]]  # a record must hold one phrase of each list

SEARCH_TABLE = """CREATE VIRTUAL TABLE search USING fts5(
    text, fields, content = '', columnsize = 0,
    tokenize = "unicode61 remove_diacritics 2 categories 'L* N* M*'"
)"""
_DUPLICATE = 1 << 40  # the index knows a duplicate by its number plus this
_TABLES = "documents", "duplicates"
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_QUOTES = str.maketrans("“”„«»＂\0", '"""""" ')  # noqa: RUF001
# SQLite strips accents, but not from the letters that Unicode does not count as accented.
_PLAIN = {"ł": "l", "ø": "o", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"}


@dataclass
class Search:
    sql: Sql
    settings: Settings
    records: Records

    def waiting(self) -> int:
        """About how many records are not yet in the index."""
        indexed = zip(_TABLES, self.settings["indexed"], strict=True)
        return sum(max(0, self.records.next_number(table) - done) for table, done in indexed)

    def extend(self, most: int) -> None:
        """Index some waiting records: the words that labellers see, and the other fields apart."""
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
        """The documents that match, by their own words or by those of one duplicate."""
        hits = _find(self.sql, query, "" if in_fields else "text:")
        duplicates = json.dumps((hits[hits >= _DUPLICATE] - _DUPLICATE).tolist())
        theirs = "SELECT document FROM duplicates WHERE number IN (SELECT value FROM json_each(?))"
        others = np.array(self.sql.column(theirs, duplicates), np.intp)
        return np.append(hits[hits < _DUPLICATE], others)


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
    """Cut a phrase after each `*`, and leave out any piece that is only punctuation."""
    return [part for part in re.findall(r"[^*]+\*?", phrase) if re.search(r"[^\W_]", part)]


def in_texts(texts: list[str], query: Query) -> Codes:
    """The positions of the texts that match. This suits notes, which are few and can change."""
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
    """In scripts without spaces each character is a word, so that a phrase finds any substring."""
    if (text := normalise(text)).isascii():
        return text
    for letter, plain in _PLAIN.items():
        text = text.replace(letter, plain)
    return _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", text)
