"""Changing a queue's documents and keywords, together with the cache of their features."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from trisim.data.corpus import Corpus
from trisim.io.keywords import Suggestion
from trisim.labelling.documents import Addition, Layout
from trisim.labelling.keywords import KeywordLog
from trisim.labelling.store import cache, keywords, records
from trisim.labelling.store.database import Database
from trisim.labelling.store.records import Record, Revision
from trisim.ordering.features import Features, build_features, check_searchable

_ROWS_AT_ONCE = 5000  # in one transaction, which labellers wait for
_KEYWORD_ARRAYS = ("keywords", "matches_")


class Change(NamedTuple):
    documents: int
    duplicates: int
    added: list[str]  # keywords
    removed: list[str]
    unmatched: list[str]  # those of `added` that no document has


def change(
    database: Database,
    corpus: Corpus | None = None,
    suggestions: Sequence[Suggestion] = (),
    prefix: str = "",
) -> Change:
    """Add what is new, and bring the keywords in use up to the log: all of it or none.

    Only new documents' words are counted. The old texts are read only to find a new keyword.
    """
    while True:
        with database.reading() as db:
            before, log, layout = records.revision(db), KeywordLog.read(db), Layout.of(db)
            joins = records.joins(db)
            log.extend(suggestions)
            wanted = log.wanted()
            old = cache.read(db) if wanted != before.keywords else None
        # The slow work, done without a lock.
        new = Addition() if corpus is None else Addition.of(database, corpus, prefix)
        old = {} if old is None else complete_cache(database, before, old)
        for first, block in old.items():
            texts = (row.text for row in _rows(database, first, first + len(block)))
            old[first] = block.with_keywords(wanted, texts)
        fresh = {}
        if new.documents:
            fresh[before.documents] = _features(new.documents, layout, wanted)
        with database.writing() as db:
            if (records.revision(db), records.joins(db)) != (before, joins):
                continue  # another process came first
            new.store(db)
            check_log(db, log)
            log.save(db)
            if wanted != before.keywords:
                keywords.use(db, wanted)
            cache.write(db, old, _KEYWORD_ARRAYS)
            cache.write(db, fresh)
        added = sorted(set(wanted) - set(before.keywords))
        blocks = [*old.values(), *fresh.values()] if added else []
        matched = {block.names[n] for block in blocks for n in np.unique(block.matches.indices)}
        return Change(
            len(new.documents),
            len(new.duplicates),
            added,
            sorted(set(before.keywords) - set(wanted)),
            [word for word in added if word not in matched],
        )


def complete_cache(database: Database, revision: Revision, blocks: cache.Blocks) -> cache.Blocks:
    """These blocks, and one for any documents after them, which is stored for the next time."""
    if (start := sum(map(len, blocks.values()))) == revision.documents:
        return blocks
    with database.reading() as db:
        layout = Layout.of(db)
    rows = list(_rows(database, start, revision.documents))
    rest = {start: _features(rows, layout, revision.keywords)}
    with suppress(OSError), database.writing() as db:  # a read-only queue can do without
        if records.revision(db) == revision:
            cache.clear_from(db, start)
            cache.write(db, rest)
    return blocks | rest


def check_log(db: Connection, log: KeywordLog) -> None:
    """Refuse new keywords if there is no text to find them in."""
    if log.unsaved:
        check_searchable(records.texts(db))


def _rows(database: Database, start: int, stop: int) -> Iterator[Record]:
    for first in range(start, stop, _ROWS_AT_ONCE):
        with database.reading() as db:
            rows = records.between(db, first, min(stop, first + _ROWS_AT_ONCE))
        yield from rows


def _features(rows: Sequence[Record], layout: Layout, words: list[str]) -> Features:
    corpus = layout.corpus(rows, with_fields=False)
    if any(row.text for row in rows):
        return build_features(corpus, words)
    return build_features(corpus).with_keywords(words, corpus.texts)  # other blocks have text
