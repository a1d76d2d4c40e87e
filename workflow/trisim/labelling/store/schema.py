"""The queue's tables. A new queue is made as version 1 and upgraded, so there is one layout."""

from pathlib import Path
from sqlite3 import Connection

from trisim.labelling.store import links
from trisim.labelling.store.answers import LEAD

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

SEARCH = """CREATE VIRTUAL TABLE search USING fts5(
    text, fields, content = '', columnsize = 0,
    tokenize = "unicode61 remove_diacritics 2 categories 'L* N* M*'"
)"""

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

{SEARCH};
CREATE TABLE commits (number INTEGER PRIMARY KEY, time REAL NOT NULL);
INSERT INTO settings VALUES
    ('score_columns', '[]'), ('reasons', '[]'), ('show', '[]'), ('keys_version', 'null'),
    ('repeats', '{{}}'), ('indexed', '[0, 0]'), ('pile', (SELECT count(*) FROM documents));
PRAGMA user_version = 3
"""


def version(db: Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def upgrade(db: Connection, path: Path | None) -> None:
    """Run this in one transaction, so that a crash leaves the old version whole.

    The links' tokens move to a file beside `path`, which is None for a temporary copy.
    """
    if version(db) == 1:  # unless another process came first
        _run(db, _TO_VERSION_2)
    if version(db) == 2:
        tokens = [token for (token,) in db.execute("SELECT token FROM links WHERE token NOT NULL")]
        if tokens and path:
            links.keep_tokens(path, tokens)
        db.create_function("digest", 1, lambda token: token and links.digest(token))
        _run(db, _TO_VERSION_3)
        if db.execute("SELECT 1 FROM duplicates LIMIT 1").fetchone():
            # This imports pandas, which a labeller's first task should not usually wait for.
            from trisim.labelling.documents import part_wrong_merges

            part_wrong_merges(db)


def _run(db: Connection, script: str) -> None:
    for statement in script.split(";"):  # `executescript` would commit
        db.execute(statement)
