"""A queue's records: how a corpus is stored, and which records are labelled together.

A record is one row of a corpus. A document is a record that has a number and a row of features.
Documents are only ever appended. A group is the document that labellers see, with its duplicates
and any documents that a user has joined to it.
"""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from trisim.core.arrays import Codes
from trisim.core.errors import InputError, parameter
from trisim.data.cells import as_text
from trisim.data.corpus import Corpus
from trisim.data.duplicates import KEYS_VERSION, match_keys
from trisim.io.formats import ris
from trisim.labelling.store.sql import Settings, Sql

_LISTED = "(SELECT value FROM json_each(?1))"
_NO_ABSTRACT = 30  # an abstract this short is a placeholder, such as "[No abstract available]"


class Record(NamedTuple):
    id: str
    flags: str  # a "0" or "1" for each of the queue's 0/1 feature columns
    text: str
    title_length: int  # the title is this many characters at the start of `text`
    fields: str  # the corpus's other cells, as a JSON object
    scores: str  # a JSON list with a number or null for each of the queue's score columns
    source: str  # the name of the file that it came from, if that is known
    original: str  # the record as RIS, if it came from a file of references

    @property
    def title(self) -> str:
        return self.text[: self.title_length]

    @property
    def abstract(self) -> str:
        return self.text[self.title_length :].strip()

    def exported_fields(self) -> dict[str, str]:
        """Return the fields, with any earlier round's label reworded so that it is not misread."""
        cells = ris.as_earlier(self.fields) if "trisim_" in self.fields else self.fields
        return dict(json.loads(cells))

    def shown_fields(self, names: Iterable[str]) -> dict[str, str]:
        """Return the named fields for display, with a JSON list such as authors joined by "; "."""
        stored = json.loads(self.fields)
        shown = {name: stored[name] for name in names if stored.get(name)}
        for name, cell in shown.items():
            if cell.startswith('["'):
                with suppress(ValueError):
                    shown[name] = "; ".join(map(str, json.loads(cell)))
        return shown


Groups = dict[int, list[Record]]  # maps a document to its shown record, then its duplicates
_COLUMNS = ", ".join(Record._fields)
_VALUES = ", ".join("?" * len(Record._fields))


class Layout(NamedTuple):
    """The names of a queue's columns, by kind: 0/1 features, numeric features and other fields."""

    columns: list[str]
    score_columns: list[str]
    fields: list[str]

    def records(self, corpus: Corpus, prefix: str) -> list[Record]:
        """Convert a corpus to `Record`s, and append its new column names to `self.fields`."""
        if not isinstance(prefix, str):
            raise InputError(f"{parameter('prefix')} must be text, such as 'b-', not {prefix!r}.")
        features, size = pd.DataFrame(corpus.features, index=corpus.texts.index), len(corpus)
        if set(features.columns) != {*self.columns, *self.score_columns}:
            wanted = ", ".join([*self.columns, *self.score_columns]) or "none"
            raise InputError(f"new documents need exactly the queue's feature columns: {wanted}.")
        flags, width = features[self.columns].fillna(0), len(self.columns)
        for name in flags.columns[~flags.isin([0, 1]).all()]:
            raise InputError(f"this queue's feature {name!r} is 0 or 1. Give it no other number.")
        digits = (flags.to_numpy(np.uint8) + ord("0")).tobytes().decode()
        scores = features[self.score_columns].to_numpy(float)
        cells = {str(name): as_text(column).tolist() for name, column in corpus.fields.items()}
        self.fields.extend([name for name in cells if name not in self.fields])
        encode = json.JSONEncoder(ensure_ascii=False).encode
        fields = [
            encode({name: cell for name, cell in zip(cells, row, strict=True) if cell})
            for row in zip(*cells.values(), strict=True)
        ]
        numbers = np.where(np.isnan(scores), np.array(None), scores).tolist() if scores.size else []
        parts: list[list[Any]] = [
            [prefix + id for id in corpus.text_ids.tolist()],
            [digits[row * width : (row + 1) * width] for row in range(size)],
            corpus.texts.tolist(),
            [0] * size if corpus.titles is None else corpus.titles.str.len().tolist(),
            fields or ["{}"] * size,
            list(map(encode, numbers)) or ["[]"] * size,
            [""] * size if corpus.sources is None else corpus.sources.tolist(),
            [""] * size if corpus.originals is None else corpus.originals.tolist(),
        ]
        return list(map(Record, *parts))

    def corpus(self, records: Sequence[Record], with_fields: bool = True) -> Corpus:
        """Turn records into a corpus. `with_fields=False` omits titles and fields, for speed."""
        digits = np.frombuffer("".join(record.flags for record in records).encode(), np.uint8)
        ones = digits.reshape(len(records), len(self.columns)) == ord("1")
        features = pd.DataFrame(ones, columns=self.columns, dtype=np.int8)
        if self.score_columns:
            scores = np.array([json.loads(record.scores) for record in records], float)
            features[self.score_columns] = scores.reshape(-1, len(self.score_columns))
        ids = pd.Index([record.id for record in records])
        texts = pd.Series([record.text for record in records], dtype=object)  # avoids copying texts
        used = features if features.shape[1] else None
        if not with_fields:
            return Corpus(ids, texts, used)
        cells = [json.loads(record.fields) for record in records]
        fields = pd.DataFrame(cells, columns=self.fields, dtype=str).fillna("")
        titles = pd.Series([record.title for record in records], dtype=object)
        return Corpus(ids, texts, used, fields=fields, titles=titles)


@dataclass
class Records:
    sql: Sql
    settings: Settings

    def layout(self) -> Layout:
        return Layout(*(self.settings[name] for name in Layout._fields))

    def next_number(self, table: str = "documents") -> int:
        return int(self.sql.value(f"SELECT coalesce(max(number) + 1, 0) FROM {table}"))

    def counts(self) -> tuple[int, int]:
        """Count the groups that are to be labelled, and the duplicates that they hide."""
        joined = self.sql.value("SELECT count(kept) FROM joins")
        duplicates = self.sql.value("SELECT count(*) FROM duplicates")
        return self.next_number() - joined, duplicates + joined

    def document(self, number: int) -> Record:
        return self._select("documents WHERE number = ?", number)[0]

    def fullest(self, number: int) -> Record:
        """Return the document or, if it has no abstract, its first duplicate that has one."""
        own = self.document(number)
        if not own.title_length or len(own.text) - own.title_length > _NO_ABSTRACT:
            return own
        where = f"document = ? AND length(text) - title_length > {_NO_ABSTRACT}"
        return next(iter(self._select(f"duplicates WHERE {where} ORDER BY number", number)), own)

    def between(self, start: int, stop: int) -> list[Record]:
        """Load the documents from `start` up to `stop`, without their long `original` field."""
        rest = "documents WHERE number >= ? AND number < ? ORDER BY number"
        return self._select(rest, start, stop, columns=_COLUMNS.replace("original", "''"))

    def find(self, id: str) -> tuple[int, Record] | None:
        """Look up an id. Return the number of its group's document and its own record, or None."""
        query = f"""SELECT coalesce(kept, document), {_COLUMNS} FROM (
            SELECT number AS document, {_COLUMNS} FROM documents WHERE id = ?1
            UNION ALL SELECT document, {_COLUMNS} FROM duplicates WHERE id = ?1
        ) LEFT JOIN joins USING (document)"""
        found = self.sql.execute(query, (id,)).fetchone()
        return found and (found[0], Record(*found[1:]))

    def locate(self, id: object) -> tuple[int, Record]:
        """Look up an id that a user gave, as `find` does, but raise an error if it is unknown."""
        text = id.strip() if isinstance(id, str) else as_text([id])[0]
        if (found := self.find(text)) is None:
            raise InputError(f"the queue has no record {text[:60]!r}. Check the id.")
        return found

    def groups(self, documents: Iterable[int]) -> Groups:
        joined = {number: kept for number, kept in self.joins().items() if kept is not None}
        groups: Groups = {joined.get(number, number): [] for number in documents}
        listed = json.dumps([*groups, *(n for n, kept in joined.items() if kept in groups)])
        query = f"""SELECT number, 0, {_COLUMNS} FROM documents WHERE number IN {_LISTED} UNION ALL
            SELECT document, 1, {_COLUMNS} FROM duplicates WHERE document IN {_LISTED}"""
        hidden = []
        for number, is_duplicate, *row in self.sql.execute(query, (listed,)):
            if is_duplicate or number in joined:
                hidden.append((Record(*row), joined.get(number, number)))
            else:
                groups[number].append(Record(*row))
        for record, number in sorted(hidden):
            groups[number].append(record)
        return groups

    def with_duplicates(self) -> list[int]:
        """List the documents whose group has more than one record."""
        return self.sql.column("""
            SELECT coalesce(kept, document) FROM duplicates LEFT JOIN joins USING (document)
            UNION SELECT kept FROM joins WHERE kept NOT NULL ORDER BY 1""")

    def with_keys(self, keys: Iterable[int]) -> Groups:
        """Find the stored groups of records that could be duplicates of a record with these hashes.

        `keys` are hashes from `match_keys`. Call this in a write transaction, since it first
        rebuilds the stored hashes if another version of trisim made them.
        """
        if self.settings["keys_version"] != KEYS_VERSION:
            records, numbers = flattened(self.groups(range(self.next_number())))
            all_keys, rows = match_keys(self.layout().corpus(records))
            self.sql.execute("DELETE FROM match_keys")
            self.add_keys(all_keys, numbers[rows])
            self.settings.update(keys_version=KEYS_VERSION)
        query = f"SELECT DISTINCT document FROM match_keys WHERE key IN {_LISTED} ORDER BY 1"
        return self.groups(self.sql.column(query, json.dumps(list(keys))))

    def sharing_keys(self) -> list[int]:
        """List the documents that may be duplicates, as they share a hash from `match_keys`.

        Documents that a user has already merged or separated are left out.
        """
        query = "SELECT number FROM documents WHERE number NOT IN (SELECT document FROM joins)"
        if self.settings["keys_version"] == KEYS_VERSION:
            query += """ AND number IN (SELECT document FROM match_keys
                WHERE key IN (SELECT key FROM match_keys GROUP BY key HAVING count(*) > 1))"""
        return self.sql.column(f"{query} ORDER BY 1")

    def sources(self, table: str, numbers: Iterable[int] | None = None) -> Counter[str]:
        """Count an SQL table's records by source file. `numbers` limits which records count."""
        where = "" if numbers is None else f"WHERE number IN ({', '.join(map(str, numbers))})"
        query = f"SELECT source, count(*) FROM {table} {where} GROUP BY 1 ORDER BY min(number)"
        return Counter(dict(self.sql.execute(query)))

    def fill_origins(self, records: Sequence[Record]) -> None:
        """Fill in `source` and `original` for records from queue format 2, which lacked them."""
        for table in "documents", "duplicates":
            query = f"UPDATE {table} SET source = ?, original = ? WHERE id = ? AND source = ''"
            self.sql.executemany(query, ((one.source, one.original, one.id) for one in records))

    def add_documents(self, records: Iterable[Record]) -> None:
        query = f"INSERT INTO documents (number, {_COLUMNS}) VALUES (?, {_VALUES})"
        numbered = enumerate(records, self.next_number())
        self.sql.executemany(query, ((number, *record) for number, record in numbered))

    def add_duplicates(self, duplicates: Iterable[tuple[int, Record]]) -> None:
        """Store each record as a duplicate of the document whose number comes with it."""
        # Do not reuse the number of a parted duplicate, which the search index may still hold.
        first = max(self.next_number("duplicates"), self.settings["indexed"][1])
        query = f"INSERT INTO duplicates (number, document, {_COLUMNS}) VALUES (?, ?, {_VALUES})"
        rows = ((n, document, *record) for n, (document, record) in enumerate(duplicates, first))
        self.sql.executemany(query, rows)

    def add_keys(self, keys: Codes, documents: Codes) -> None:
        rows = np.column_stack([keys, documents])[np.argsort(keys)]  # sorting speeds inserts
        self.sql.executemany("INSERT OR IGNORE INTO match_keys VALUES (?, ?)", rows.tolist())

    def joins(self) -> dict[int, int | None]:
        """Return the merges and separations of duplicates that users made, by document number.

        A merged document maps to the document that it was merged into, and a separated one to None.
        """
        return dict(self.sql.execute("SELECT document, kept FROM joins"))

    def join(self, document: int, kept: int) -> None:
        """Merge `document` into `kept`, as its duplicate.

        The answers to `document` stay in the log, and count again if the two are later separated.
        """
        self.sql.execute("UPDATE joins SET kept = ? WHERE kept = ?", (kept, document))
        self.sql.execute("REPLACE INTO joins VALUES (?, ?)", (document, kept))
        self.sql.execute("UPDATE loans SET due = 0 WHERE document = ?", (document,))

    def part(self, first: Record, *rest: Record) -> None:
        """Move these records from their group of duplicates to a new group headed by `first`."""
        number = self.sql.value("SELECT number FROM documents WHERE id = ?", first.id)
        if number is None:  # the record is stored as a duplicate, so make it a document
            number = self.next_number()
            self.add_documents([first])
            # Copy all of the old group's keys. They include this record's, and extras are harmless.
            query = """INSERT INTO match_keys SELECT key, ? FROM match_keys
                WHERE document = (SELECT document FROM duplicates WHERE id = ?)"""
            self.sql.execute(query, (number, first.id))
            self.sql.execute("DELETE FROM duplicates WHERE id = ?", (first.id,))
        query = "UPDATE duplicates SET document = ? WHERE id = ?"
        self.sql.executemany(query, ((number, record.id) for record in rest))
        self.sql.execute("REPLACE INTO joins VALUES (?, NULL)", (number,))

    def _select(self, rest: str, *values: object, columns: str = _COLUMNS) -> list[Record]:
        return list(map(Record._make, self.sql.execute(f"SELECT {columns} FROM {rest}", values)))


def flattened(groups: Groups) -> tuple[list[Record], Codes]:
    """Return all the groups' records as one list, and the document number of each one's group."""
    records = [record for group in groups.values() for record in group]
    return records, np.array([number for number in groups for _ in groups[number]], np.intp)
