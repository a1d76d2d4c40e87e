"""Change a queue's documents and keywords, together with their stored features.

The slow work is done outside any transaction, so that labellers need not wait. If another process
changes the records or keywords meanwhile, the work is done again.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import compress
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from trisim.core.arrays import UNKNOWN
from trisim.core.errors import InputError, parameter
from trisim.data.corpus import Corpus
from trisim.data.duplicates import find_duplicates, match_keys
from trisim.io.keywords import Suggestion
from trisim.labelling.store.database import Database
from trisim.labelling.store.records import Layout, Record, flattened
from trisim.labelling.store.tables import Blocks, Revision, Tables
from trisim.ordering.features import Features, build_features
from trisim.ordering.keywords import normalise

_ROWS_AT_ONCE = 5000  # labellers wait during each read, so large reads are split


class Change(NamedTuple):
    documents: int
    duplicates: int
    added: list[str]  # the keywords that came into use
    removed: list[str]
    unmatched: list[str]  # the added keywords that match no document


def change(
    database: Database, corpus: Corpus | None, suggestions: Sequence[Suggestion], prefix: str = ""
) -> Change:
    """Add new documents and apply keyword suggestions, in one transaction.

    Only the new documents' words are counted. Old texts are read only to match a new keyword.
    """
    while True:
        with database.reading() as db:
            before, joins, log = db.revision(), db.records.joins(), db.keyword_log()
            layout = db.records.layout()
        log.extend(suggestions)
        wanted = log.wanted()
        addition = _Addition()
        if corpus is not None:
            addition.sort_out(database, corpus, layout, prefix)
        blocks = feature_blocks(database)[1] if wanted != before.keywords else {}
        for first, block in blocks.items():
            texts = (record.text for record in _documents(database, first, first + len(block)))
            blocks[first] = block.with_keywords(wanted, texts)
        new = _features(addition.documents, layout, wanted) if addition.documents else None
        with database.writing() as db:
            if (db.revision(), db.records.joins()) != (before, joins):
                continue  # another process changed the queue, so start again
            addition.store(db, layout)
            log.save()
            if wanted != before.keywords:
                db.use_keywords(wanted, blocks)
            if new:
                db.append_features(before.documents, new)
                blocks[before.documents] = new
        added = sorted(set(wanted) - set(before.keywords))
        removed = sorted(set(before.keywords) - set(wanted))
        matched = {one.names[n] for one in blocks.values() for n in np.unique(one.matches.indices)}
        unmatched = [word for word in added if word not in matched]
        return Change(len(addition.documents), len(addition.duplicates), added, removed, unmatched)


def feature_blocks(database: Database) -> tuple[Revision, Blocks]:
    """Load every document's features, computing and storing any that are missing."""
    with database.reading() as db:
        revision, blocks, layout = db.revision(), db.features(), db.records.layout()
    if (first := sum(map(len, blocks.values()))) < revision.documents:
        rest = list(_documents(database, first, revision.documents))
        blocks[first] = _features(rest, layout, revision.keywords)
        with suppress(OSError), database.writing() as db:  # a read-only queue cannot store them
            if db.revision() == revision:
                db.append_features(first, blocks[first])
    return revision, blocks


class _Addition:
    """A corpus being added to a queue, split into known records, new documents and duplicates."""

    def __init__(self) -> None:
        self.documents: list[Record] = []
        self.duplicates: list[tuple[int, Record]] = []  # (document's number, record)
        self._keys = self._keyed_documents = np.empty(0, np.intp)
        self._lacking_source: list[Record] = []
        self._repeats = Counter[str]()  # counts the rows with a repeated id, by file

    def sort_out(self, database: Database, corpus: Corpus, layout: Layout, prefix: str) -> None:
        new, self._repeats = layout.records(corpus, prefix), corpus.repeats.copy()
        with database.reading() as db:
            first, merges = db.records.next_number(), not db.settings["keep_duplicates"]
            new = [record for record in new if not (first and self._is_known(db, record))]
        if not new:
            return
        keys, rows = match_keys(corpus := layout.corpus(new) if first else corpus)
        groups, placed = {}, np.full(len(new), UNKNOWN)
        if merges and first:
            with database.writing() as db:
                groups = db.records.with_keys(keys.tolist())
        leaders = own = np.arange(len(new))
        if groups:
            old, numbers = flattened(groups)
            placed = np.append(placed, numbers)
            leaders = find_duplicates(layout.corpus([*new, *old]), placed=placed)[own]
        elif merges:
            leaders = find_duplicates(corpus, placed=placed, keys=(keys, rows))
        is_document = leaders == own
        placed[own[is_document]] = first + np.arange(is_document.sum())
        self.documents = list(compress(new, is_document.tolist()))
        self.duplicates = [(int(placed[leaders[row]]), new[row]) for row in own[~is_document]]
        self._keys, self._keyed_documents = keys, placed[leaders[rows]]

    def _is_known(self, db: Tables, record: Record) -> bool:
        """Whether the queue has this record. If so, note a source that is new for it."""
        if (found := db.records.find(record.id)) is None:
            return False
        _, stored = found
        if stored.flags != record.flags or normalise(stored.text) != normalise(record.text):
            raise InputError(
                f"two different documents have the id {record.id!r}. Give each its own id, or "
                f"set the new ones apart with {parameter('prefix')}."
            )
        if not stored.source:
            self._lacking_source.append(record)
        elif record.source and not _is_same_file(record.source, stored.source):
            self._repeats[record.source] += 1
        return True

    def store(self, db: Tables, layout: Layout) -> None:
        db.records.add_documents(self.documents)
        db.records.add_duplicates(self.duplicates)
        db.records.add_keys(self._keys, self._keyed_documents)
        db.records.fill_origins(self._lacking_source)
        if self._repeats:  # keep the larger count, so that a file added twice counts once
            db.settings.update(repeats=self._repeats | Counter(db.settings["repeats"]))
        if self.documents or self.duplicates:
            db.settings.update(fields=layout.fields)
        if self.documents:
            db.settings.update(pile=db.records.next_number())


def _is_same_file(one: str, other: str) -> bool:
    """Whether two paths could name one file from different folders, as a/b.ris and b.ris can."""
    ends = zip(*(reversed(PurePath(path).parts) for path in (one, other)), strict=False)
    return all(a == b or ".." in (a, b) for a, b in ends)


def _documents(database: Database, start: int, stop: int) -> Iterator[Record]:
    for first in range(start, stop, _ROWS_AT_ONCE):
        with database.reading() as db:
            records = db.records.between(first, min(stop, first + _ROWS_AT_ONCE))
        yield from records


def _features(records: Sequence[Record], layout: Layout, keywords: list[str]) -> Features:
    corpus = layout.corpus(records, with_fields=False)
    if any(record.text for record in records):
        return build_features(corpus, keywords)
    return build_features(corpus).with_keywords(keywords, corpus.texts)  # only older ones have text
