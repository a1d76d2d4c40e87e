"""What a transaction works with: an object for each subject, and the queries that need no more."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trisim.labelling.store.keywords import KeywordLog
from trisim.labelling.store.links import Links
from trisim.labelling.store.loans import Loans
from trisim.labelling.store.records import Records
from trisim.labelling.store.search import Search
from trisim.labelling.store.sql import Settings, Sql
from trisim.labelling.store.votes import Remarks, Votes
from trisim.ordering.features import FEATURES_VERSION, Features

_BLOB_BYTES = 1 << 20  # small enough to stay in the processor's cache while it is copied

Blocks = dict[int, Features]  # the features of each addition, by its first document's number


class Revision(NamedTuple):
    """Two equal revisions of one queue have the same records and keywords."""

    documents: int  # including those that are joined to another
    next_duplicate: int
    keywords: list[str]


class Tables:
    def __init__(self, sql: Sql, path: Path) -> None:
        self.sql = sql
        self.settings = Settings(sql)
        self.records = Records(sql, self.settings)
        self.search = Search(sql, self.settings, self.records)
        self.votes = Votes(sql)
        self.remarks = Remarks(sql, self.votes)
        self.loans = Loans(sql, self.votes, self.remarks)
        self.links = Links(sql, path)

    def revision(self) -> Revision:
        next_number = self.records.next_number
        return Revision(next_number("documents"), next_number("duplicates"), self.keywords())

    def keyword_log(self) -> KeywordLog:
        return KeywordLog(self.sql)

    def keywords(self) -> list[str]:
        """The keywords that the stored features have. The log may already want others."""
        return self.sql.column("SELECT keyword FROM keywords ORDER BY number")

    def use_keywords(self, keywords: list[str], blocks: Blocks) -> None:
        """Replace the keywords, together with the stored arrays that depend on them."""
        self.sql.execute("DELETE FROM keywords")
        self.sql.executemany("INSERT INTO keywords VALUES (?, ?)", enumerate(keywords))
        for first, features in blocks.items():
            self._store(first, features, only=("keywords", "matches_"))

    def append_features(self, first: int, features: Features) -> None:
        """Store the block that starts at `first`, in place of later or outdated blocks."""
        query = "DELETE FROM cache WHERE block >= ? OR version != ?"
        self.sql.execute(query, (first, FEATURES_VERSION))
        self._store(first, features)

    def features(self) -> Blocks:
        """The stored blocks of this version, from the first document up to any gap."""
        arrays: dict[int, dict[str, NDArray[Any]]] = defaultdict(dict)
        query = "SELECT block, name, dtype, shape, start, data FROM cache WHERE version = ?"
        for block, name, dtype, shape, start, part in self.sql.execute(query, (FEATURES_VERSION,)):
            if name not in arrays[block]:
                arrays[block][name] = np.empty(json.loads(shape), dtype)
            arrays[block][name].reshape(-1).view(np.uint8).data[start : start + len(part)] = part
        blocks, first = Blocks(), 0
        while first in arrays:
            blocks[first] = Features.from_arrays(arrays.pop(first))
            first += len(blocks[first])
        return blocks

    def _store(self, block: int, features: Features, only: tuple[str, ...] = ("",)) -> None:
        """Store those of a block's arrays whose names start with one of `only`."""
        for name, array in features.to_arrays().items():
            if name.startswith(only):
                self.sql.execute("DELETE FROM cache WHERE block = ? AND name = ?", (block, name))
                data = array.ravel().view(np.uint8)
                about = FEATURES_VERSION, block, name, array.dtype.str, json.dumps(array.shape)
                for start in range(0, max(len(data), 1), _BLOB_BYTES):
                    row = *about, start, data[start : start + _BLOB_BYTES].data
                    self.sql.execute("INSERT INTO cache VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def remember_output(self, digest: str) -> None:
        self.sql.execute("INSERT OR IGNORE INTO outputs VALUES (?)", (digest,))

    def is_output(self, digest: str) -> bool:
        """Whether the queue wrote a file with this SHA-256 digest."""
        return bool(self.sql.value("SELECT 1 FROM outputs WHERE digest = ?", digest))
