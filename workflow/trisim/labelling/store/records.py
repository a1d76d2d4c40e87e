"""A queue's records, and which of them are labelled together.

A record is one row of a corpus. A document is a record that has a number and a row of features.
Documents are only ever appended. A group is the document that labellers see, with its duplicates
and any documents that a user has joined to it.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from trisim.core.arrays import Codes
from trisim.core.errors import InputError
from trisim.data.cells import as_text
from trisim.data.duplicates import KEYS_VERSION, match_keys
from trisim.labelling.store.layout import Layout, Record
from trisim.labelling.store.sql import Settings, Sql

Groups = dict[int, list[Record]]  # by document: the record that is shown, then the rest by id

_COLUMNS = ", ".join(Record._fields)
_VALUES = ", ".join("?" * len(Record._fields))
_LISTED = "(SELECT value FROM json_each(?1))"
_NO_ABSTRACT = 30  # an abstract this short is a placeholder, such as "[No abstract available]"


@dataclass
class Records:
    sql: Sql
    settings: Settings

    def layout(self) -> Layout:
        return Layout(*(self.settings[name] for name in Layout._fields))

    def next_number(self, table: str = "documents") -> int:
        return int(self.sql.value(f"SELECT coalesce(max(number) + 1, 0) FROM {table}"))

    def counts(self) -> tuple[int, int]:
        """How many groups there are to label, and how many further records they hold."""
        joined = self.sql.value("SELECT count(kept) FROM joins")
        duplicates = self.sql.value("SELECT count(*) FROM duplicates")
        return self.next_number() - joined, duplicates + joined

    def document(self, number: int) -> Record:
        return self._select("documents WHERE number = ?", number)[0]

    def fullest(self, number: int) -> Record:
        """The document or, if it has no abstract, the first of its duplicates that has one."""
        own = self.document(number)
        if not own.title_length or len(own.text) - own.title_length > _NO_ABSTRACT:
            return own
        where = f"document = ? AND length(text) - title_length > {_NO_ABSTRACT}"
        return next(iter(self._select(f"duplicates WHERE {where} ORDER BY number", number)), own)

    def between(self, start: int, stop: int) -> list[Record]:
        """The documents with these numbers. Their `original` is long, so it is left empty."""
        rest = "documents WHERE number >= ? AND number < ? ORDER BY number"
        return self._select(rest, start, stop, columns=_COLUMNS.replace("original", "''"))

    def find(self, id: str) -> tuple[int, Record] | None:
        """The number of the document that is labelled for this id, and the id's own record."""
        query = f"""SELECT coalesce(kept, document), {_COLUMNS} FROM (
            SELECT number AS document, {_COLUMNS} FROM documents WHERE id = ?1
            UNION ALL SELECT document, {_COLUMNS} FROM duplicates WHERE id = ?1
        ) LEFT JOIN joins USING (document)"""
        found = self.sql.execute(query, (id,)).fetchone()
        return found and (found[0], Record(*found[1:]))

    def locate(self, id: object) -> tuple[int, Record]:
        """As `find`, for an id that a user gave. An unknown one is an error."""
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
        """The documents whose group has more than one record."""
        return self.sql.column("""
            SELECT coalesce(kept, document) FROM duplicates LEFT JOIN joins USING (document)
            UNION SELECT kept FROM joins WHERE kept NOT NULL ORDER BY 1""")

    def with_keys(self, keys: Iterable[int]) -> Groups:
        """The groups that may have a record with one of these keys of the duplicate finder.

        This needs a write transaction, since keys that another version made are first made again.
        """
        if self.settings["keys_version"] != KEYS_VERSION:
            records, numbers = flattened(self.groups(range(self.next_number())))
            all_keys, rows = match_keys(self.layout().corpus(records))
            self.sql.execute("DELETE FROM match_keys")
            self.add_keys(all_keys, numbers[rows])
            self.settings.update(keys_version=KEYS_VERSION)
        query = f"SELECT DISTINCT document FROM match_keys WHERE key IN {_LISTED} ORDER BY 1"
        return self.groups(self.sql.column(query, json.dumps(list(keys))))

    def sources(self) -> Iterable[tuple[str, int | None]]:
        """Each record's source file, and its number if it is a document. Documents come first."""
        query = "SELECT source, number FROM documents UNION ALL SELECT source, NULL FROM duplicates"
        return self.sql.execute(query)

    def fill_origins(self, records: Sequence[Record]) -> None:
        """Give stored records the source and the original that format 2 did not keep."""
        for table in "documents", "duplicates":
            query = f"UPDATE {table} SET source = ?, original = ? WHERE id = ? AND source = ''"
            self.sql.executemany(query, ((one.source, one.original, one.id) for one in records))

    def add_documents(self, records: Iterable[Record]) -> None:
        query = f"INSERT INTO documents (number, {_COLUMNS}) VALUES (?, {_VALUES})"
        numbered = enumerate(records, self.next_number())
        self.sql.executemany(query, ((number, *record) for number, record in numbered))

    def add_duplicates(self, duplicates: Iterable[tuple[int, Record]]) -> None:
        """Store each record as a duplicate of the document whose number comes with it."""
        # The search index may still know the number of a duplicate that has been parted.
        first = max(self.next_number("duplicates"), self.settings["indexed"][1])
        query = f"INSERT INTO duplicates (number, document, {_COLUMNS}) VALUES (?, ?, {_VALUES})"
        rows = ((n, document, *record) for n, (document, record) in enumerate(duplicates, first))
        self.sql.executemany(query, rows)

    def add_keys(self, keys: Codes, documents: Codes) -> None:
        rows = np.column_stack([keys, documents])[np.argsort(keys)]  # sorted, they go in sooner
        self.sql.executemany("INSERT OR IGNORE INTO match_keys VALUES (?, ?)", rows.tolist())

    def joins(self) -> dict[int, int | None]:
        """The document that each one was joined to by hand, or None if it was parted."""
        return dict(self.sql.execute("SELECT document, kept FROM joins"))

    def join(self, document: int, kept: int) -> None:
        """Label `document` with `kept`. Its own answers stay logged, and count again if parted."""
        self.sql.execute("UPDATE joins SET kept = ? WHERE kept = ?", (kept, document))
        self.sql.execute("REPLACE INTO joins VALUES (?, ?)", (document, kept))
        self.sql.execute("UPDATE loans SET due = 0 WHERE document = ?", (document,))

    def part(self, first: Record, *rest: Record) -> None:
        """Take these records out of their group. The `rest` become duplicates of the `first`."""
        number = self.sql.value("SELECT number FROM documents WHERE id = ?", first.id)
        if number is None:  # it was merged when it was added, so it is no document yet
            number = self.next_number()
            self.add_documents([first])
            # The old group's keys include this record's, and a key too many does no harm.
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
    """All of the groups' records, and the number of each one's document."""
    records = [record for group in groups.values() for record in group]
    return records, np.array([number for number in groups for _ in groups[number]], np.intp)
