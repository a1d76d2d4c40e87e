"""The `Tables` object that a transaction yields, and the storage of keywords and features."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trisim.io.keywords import Suggestion
from trisim.labelling.store.links import Links
from trisim.labelling.store.loans import Loans
from trisim.labelling.store.records import Records
from trisim.labelling.store.search import Search
from trisim.labelling.store.sql import Settings, Sql
from trisim.labelling.store.votes import LEAD, Remarks, Votes
from trisim.ordering.features import FEATURES_VERSION, Features, check_searchable
from trisim.ordering.keywords import KeywordMatcher, normalise

_BLOB_BYTES = 1 << 20  # small enough to stay in the processor's cache while it is copied

Blocks = dict[int, Features]  # features in blocks, keyed by each block's first document


class Revision(NamedTuple):
    """A marker of a queue's contents, which changes when its records or keywords change."""

    documents: int  # including those that are joined to another
    next_duplicate: int
    keywords: list[str]


class KeywordLog:
    """The log of who suggested which keyword.

    `extend` changes it only in memory and needs no transaction. `save` then writes the additions.
    """

    def __init__(self, sql: Sql) -> None:
        self._sql = sql
        self._spellings: dict[str, str] = {}  # the first spelling of each normalised keyword
        self._standing: dict[str, dict[str, bool]] = {}  # by normalised keyword and worker
        self._seen: set[tuple[str, str, bool]] = set()
        self.unsaved: list[Suggestion] = []
        query = "SELECT keyword, worker, stands FROM suggestions ORDER BY number"
        for keyword, worker, stands in sql.execute(query):
            self._apply(keyword, worker, bool(stands))

    def extend(self, suggestions: Iterable[Suggestion], in_person: bool = False) -> None:
        """Add the keyword suggestions that are new.

        A worker's rejected suggestion stays rejected if a file repeats it. With `in_person`, the
        worker is making the suggestion directly, and can restore it.
        """
        for keyword, worker, stands in suggestions:
            key, worker = normalise(keyword), worker or LEAD
            if in_person or worker == LEAD:
                is_new = self._standing.get(key, {}).get(worker) != stands
            else:
                is_new = self._seen.isdisjoint({(key, worker, stands), (key, worker, False)})
            if key and is_new:
                self._apply(keyword.strip(), worker, bool(stands))
                self.unsaved.append(Suggestion(keyword.strip(), worker, stands))

    def save(self) -> None:
        """Write the unsaved suggestions, or raise an error if no document has text to search.

        Call this in a write transaction.
        """
        if self.unsaved:
            check_searchable(text for (text,) in self._sql.execute("SELECT text FROM documents"))
            query = "INSERT INTO suggestions (keyword, worker, stands) VALUES (?, ?, ?)"
            self._sql.executemany(query, self.unsaved)

    def wanted(self) -> list[str]:
        """List the keywords to use: the lead's, and suggestions that the lead has not removed."""
        chosen = (key for key, by in self._standing.items() if by.get(LEAD, any(by.values())))
        return list(KeywordMatcher(self._spellings[key] for key in chosen).keywords)

    def suggesters(self, keyword: str) -> list[str]:
        by = self._standing.get(normalise(keyword), {})
        return sorted(worker for worker, stands in by.items() if stands and worker != LEAD)

    def suggested_by(self, worker: str) -> dict[str, bool]:
        """Map each keyword that `worker` suggested to True, or to False if the lead removed it."""
        own = ((key, by) for key, by in self._standing.items() if by.get(worker))
        return {self._spellings[key]: by.get(LEAD, True) for key, by in own}

    def _apply(self, keyword: str, worker: str, stands: bool) -> None:
        key = normalise(keyword)
        self._spellings.setdefault(key, keyword)
        self._standing.setdefault(key, {})[worker] = stands
        self._seen.add((key, worker, stands))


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
        """List the keywords in the stored features, which may lag behind the keyword log."""
        return self.sql.column("SELECT keyword FROM keywords ORDER BY number")

    def use_keywords(self, keywords: list[str], blocks: Blocks) -> None:
        """Replace the stored keywords, and each block's arrays of which documents match them."""
        self.sql.execute("DELETE FROM keywords")
        self.sql.executemany("INSERT INTO keywords VALUES (?, ?)", enumerate(keywords))
        for first, features in blocks.items():
            self._store(first, features, only=("keywords", "matches_"))

    def append_features(self, first: int, features: Features) -> None:
        """Store the features of a block of documents, the first of which has the number `first`.

        Stored blocks that start at or after `first`, or that another version computed, are deleted.
        """
        query = "DELETE FROM cache WHERE block >= ? OR version != ?"
        self.sql.execute(query, (first, FEATURES_VERSION))
        self._store(first, features)

    def features(self) -> Blocks:
        """Load the stored features of the current version, stopping at the first missing block."""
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
        """Store the feature arrays of a block of documents.

        An array is stored only if its name starts with one of the prefixes in `only`.
        """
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
