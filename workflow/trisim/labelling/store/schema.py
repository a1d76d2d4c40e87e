"""Define the queue's tables. A new queue starts at version 1 and is upgraded like an old one."""

import warnings
from collections import defaultdict

import numpy as np

from trisim.core.arrays import UNKNOWN
from trisim.core.errors import InputWarning
from trisim.core.wording import count
from trisim.data.duplicates import find_duplicates
from trisim.labelling.store.links import digest
from trisim.labelling.store.records import Records, flattened
from trisim.labelling.store.search import SEARCH_TABLE
from trisim.labelling.store.tables import Tables
from trisim.labelling.store.votes import LEAD

APPLICATION_ID = int.from_bytes(b"TRIQ")
FORMAT_VERSION = 3

VERSION_1 = f"""
PRAGMA page_size = 16384;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = 1;
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE documents (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    flags TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE TABLE keywords (number INTEGER PRIMARY KEY, keyword TEXT NOT NULL UNIQUE);
CREATE TABLE loans (
    number INTEGER PRIMARY KEY,
    document INTEGER NOT NULL REFERENCES documents,
    batch INTEGER,
    pile INTEGER NOT NULL,
    due REAL NOT NULL
);
CREATE INDEX loans_by_due ON loans (due);
CREATE INDEX loans_by_document ON loans (document);
CREATE TABLE answers (
    number INTEGER PRIMARY KEY,
    document INTEGER NOT NULL REFERENCES documents,
    worker TEXT NOT NULL,
    answer INTEGER CHECK (answer IN (0, 1)),
    recorded REAL NOT NULL
);
CREATE TABLE cache (key TEXT, name TEXT, dtype TEXT, shape TEXT, start INTEGER, data BLOB);
"""

_TO_VERSION_2 = f"""
ALTER TABLE documents ADD title_length INTEGER NOT NULL DEFAULT 0;
ALTER TABLE documents ADD fields TEXT NOT NULL DEFAULT '{{}}';
CREATE TABLE duplicates (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    flags TEXT NOT NULL,
    text TEXT NOT NULL,
    title_length INTEGER NOT NULL,
    fields TEXT NOT NULL,
    document INTEGER NOT NULL REFERENCES documents
);
CREATE TABLE fingerprints (
    fingerprint INTEGER, document INTEGER, PRIMARY KEY (fingerprint, document)
) WITHOUT ROWID;
CREATE TABLE suggestions (
    number INTEGER PRIMARY KEY,
    keyword TEXT NOT NULL,
    worker TEXT NOT NULL,
    stands INTEGER NOT NULL
);
INSERT INTO suggestions SELECT number, keyword, '{LEAD}', 1 FROM keywords;
ALTER TABLE loans ADD worker TEXT;
ALTER TABLE loans ADD session TEXT;
ALTER TABLE loans ADD outcome TEXT;
ALTER TABLE loans ADD note TEXT NOT NULL DEFAULT '';
CREATE INDEX loans_by_session ON loans (session);
CREATE INDEX loans_by_outcome ON loans (session, outcome);
CREATE TABLE links (number INTEGER PRIMARY KEY, worker TEXT NOT NULL, token TEXT UNIQUE);
CREATE TABLE outputs (digest TEXT PRIMARY KEY) WITHOUT ROWID;
DROP TABLE cache;
CREATE TABLE cache (
    version INTEGER, block INTEGER, name TEXT, dtype TEXT, shape TEXT, start INTEGER, data BLOB
);
CREATE INDEX cache_by_name ON cache (block, name);
INSERT INTO settings VALUES
    ('question', '""'), ('answers', '1'), ('keep_duplicates', 'false'), ('fields', '[]'),
    ('named_columns', '{{}}');
PRAGMA user_version = 2
"""

_TO_VERSION_3 = f"""
ALTER TABLE documents ADD scores TEXT NOT NULL DEFAULT '[]';
ALTER TABLE documents ADD source TEXT NOT NULL DEFAULT '';
ALTER TABLE documents ADD original TEXT NOT NULL DEFAULT '';
ALTER TABLE duplicates ADD scores TEXT NOT NULL DEFAULT '[]';
ALTER TABLE duplicates ADD source TEXT NOT NULL DEFAULT '';
ALTER TABLE duplicates ADD original TEXT NOT NULL DEFAULT '';
CREATE INDEX duplicates_by_document ON duplicates (document);
CREATE TABLE joins (document INTEGER PRIMARY KEY REFERENCES documents, kept REFERENCES documents);
DROP TABLE fingerprints;
CREATE TABLE match_keys (key INTEGER, document INTEGER, PRIMARY KEY (key, document)) WITHOUT ROWID;

CREATE TABLE remarks (
    number INTEGER PRIMARY KEY,
    document INTEGER NOT NULL REFERENCES documents,
    worker TEXT NOT NULL,
    skipped INTEGER NOT NULL,
    reason TEXT NOT NULL,
    note TEXT NOT NULL,
    UNIQUE (document, worker)
);
INSERT INTO remarks
    SELECT max(number), document, worker, 0, '', group_concat(note, char(10)) FROM (
        SELECT max(number) AS number, document, worker, note FROM loans
        WHERE note != '' AND outcome IS NOT 'undone' GROUP BY document, worker, note ORDER BY 1
    ) GROUP BY document, worker;
INSERT INTO remarks (document, worker, skipped, reason, note)
    SELECT document, worker, 1, '', '' FROM loans WHERE outcome IN ('skip', 'revisit')
    AND (document, worker) NOT IN (
        SELECT document, worker FROM answers WHERE answer NOT NULL
        AND number IN (SELECT max(number) FROM answers GROUP BY document, worker)
    ) ON CONFLICT (document, worker) DO UPDATE SET skipped = 1;
UPDATE loans SET outcome = 'undone' WHERE outcome = 'revisit';
UPDATE loans SET session = 'page ' || worker WHERE session LIKE 'link %';

ALTER TABLE links RENAME TO old_links;
CREATE TABLE links (number INTEGER PRIMARY KEY, worker TEXT NOT NULL, digest TEXT UNIQUE);
INSERT INTO links SELECT number, worker, digest(token) FROM old_links;
PRAGMA secure_delete = ON;
DROP TABLE old_links;
PRAGMA secure_delete = OFF;

{SEARCH_TABLE};
CREATE TABLE commits (number INTEGER PRIMARY KEY, time REAL NOT NULL);
INSERT INTO settings VALUES
    ('score_columns', '[]'), ('reasons', '[]'), ('show', '[]'), ('keys_version', 'null'),
    ('repeats', '{{}}'), ('indexed', '[0, 0]'), ('pile', (SELECT count(*) FROM documents));
PRAGMA user_version = 3
"""


def upgrade(db: Tables, keep_tokens: bool) -> None:
    """Bring a queue to the current version. It is one transaction, so a crash leaves it whole."""

    def run(script: str) -> None:
        for statement in script.split(";"):  # `executescript` would commit
            db.sql.execute(statement)

    if db.sql.value("PRAGMA user_version") == 1:  # another process may have upgraded it
        run(_TO_VERSION_2)
    if db.sql.value("PRAGMA user_version") == 2:
        tokens = db.sql.column("SELECT token FROM links WHERE token NOT NULL")
        if tokens and keep_tokens:
            db.links.keep(tokens)
        db.sql.create_function("digest", 1, lambda token: token and digest(token))
        run(_TO_VERSION_3)
        if merged := db.records.with_duplicates():
            _part_wrong_merges(db.records, merged)


def _part_wrong_merges(records: Records, merged: list[int]) -> None:
    """Separate the different works that queue format 2 wrongly merged as duplicates.

    That format merged any records that shared a DOI or a text. The record that labellers saw keeps
    its answers. The other works return to the queue unlabelled.
    """
    rows, within = flattened(records.groups(merged))
    is_shown = np.diff(within, prepend=UNKNOWN) != 0
    placed = np.where(is_shown, within, UNKNOWN)
    leaders = find_duplicates(records.layout().corpus(rows), placed=placed, within=within)
    works = defaultdict(list)
    for row in np.flatnonzero(~is_shown[leaders]):
        works[leaders[row]].append(rows[row])
    for leader, work in works.items():
        records.part(rows[leader], *(record for record in work if record != rows[leader]))
    if works:
        warnings.warn(
            f"an earlier trisim had merged {count(len(works), 'work')} into a different one, so "
            "nobody has read them. They are now unlabelled, and are handed out next.",
            InputWarning,
            stacklevel=2,
        )
