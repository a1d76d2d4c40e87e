"""Changing a queue's documents and keywords, together with the cache of their features."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from sqlite3 import Connection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from trisim.core.errors import InputError
from trisim.data.corpus import Corpus
from trisim.io.keywords import Suggestion
from trisim.labelling import stored
from trisim.labelling.database import Database
from trisim.labelling.documents import Addition
from trisim.labelling.keywords import KeywordLog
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
            before, log = stored.revision(db), KeywordLog.read(db)
            columns = stored.setting(db, "columns")
            new = Addition([], [], [], []) if corpus is None else Addition.of(db, corpus, prefix)
            log.extend(suggestions)
            keywords = log.wanted()
            if not any(record.text for record in new.documents):
                _check_searchable(db, log)
            old = stored.cached_features(db) if keywords != before.keywords else {}
        # The slow work, done without a lock.
        old = rebuild_cache(database, before) if old is None else old
        for first, block in old.items():
            texts = (text for _, _, text in _rows(database, first, first + len(block)))
            old[first] = block.with_keywords(keywords, texts)
        fresh = {}
        if new.documents:
            fresh[before.documents] = _features(new.documents, columns, keywords)
        with database.writing() as db:
            if stored.revision(db) != before:  # another process came first
                continue
            new.store(db)
            log.save(db)
            if keywords != before.keywords:
                db.execute("DELETE FROM keywords")
                db.executemany("INSERT INTO keywords VALUES (?, ?)", enumerate(keywords))
            stored.cache_features(db, old, _KEYWORD_ARRAYS)
            stored.cache_features(db, fresh)
        added = sorted(set(keywords) - set(before.keywords))
        blocks = [*old.values(), *fresh.values()] if added else []
        matched = {block.names[n] for block in blocks for n in np.unique(block.matches.indices)}
        return Change(
            len(new.documents),
            len(new.duplicates),
            added,
            sorted(set(before.keywords) - set(keywords)),
            [word for word in added if word not in matched],
        )


def suggest(database: Database, worker: str, keywords: list[str], most: int) -> bool:
    """Log a worker's suggestions, and say if any is new. The next `change` puts them to use."""
    with database.writing() as db:
        log = KeywordLog.read(db)
        log.extend(Suggestion(keyword, worker) for keyword in keywords)
        _check_searchable(db, log)
        if len(log.suggested_by(worker)) > most:
            raise InputError(f"one person can suggest at most {most} keywords.")
        log.save(db)
    return bool(log.unsaved)


def rebuild_cache(database: Database, revision: stored.Revision) -> stored.Blocks:
    with database.reading() as db:
        columns = stored.setting(db, "columns")
    rows = list(_rows(database, 0, revision.documents))
    blocks = {0: _features(rows, columns, revision.keywords)}
    with suppress(OSError), database.writing() as db:  # a read-only queue can do without
        if stored.revision(db) == revision:
            db.execute("DELETE FROM cache")
            stored.cache_features(db, blocks)
    return blocks


def _check_searchable(db: Connection, log: KeywordLog) -> None:
    if log.unsaved:
        check_searchable(text for (text,) in db.execute("SELECT text FROM documents"))


def _rows(database: Database, start: int, stop: int) -> Iterator[tuple[str, str, str]]:
    query = "SELECT id, flags, text FROM documents WHERE number >= ? AND number < ? ORDER BY number"
    for first in range(start, stop, _ROWS_AT_ONCE):
        with database.reading() as db:
            rows = db.execute(query, (first, min(stop, first + _ROWS_AT_ONCE))).fetchall()
        yield from rows


def _features(rows: Sequence[Sequence[Any]], columns: list[str], keywords: list[str]) -> Features:
    ids, flags, texts = ([row[part] for row in rows] for part in range(3))
    ones = np.frombuffer("".join(flags).encode(), np.uint8) == ord("1")
    table = pd.DataFrame(ones.reshape(len(ids), -1), columns=columns) if columns else None
    # As objects, the texts are shared with `rows` and not copied.
    corpus = Corpus(pd.Index(ids), pd.Series(texts, dtype=object), table)
    if any(texts):
        return build_features(corpus, keywords)
    return build_features(corpus).with_keywords(keywords, texts)  # other blocks have text
