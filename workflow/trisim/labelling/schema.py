"""The queue's tables. A new queue is made as version 1 and upgraded, so there is one layout."""

from sqlite3 import Connection

from trisim.labelling.texts import fingerprint

APPLICATION_ID = int.from_bytes(b"TRIQ")
FORMAT_VERSION = 2
LEAD = "(lead)"  # the worker whose answer settles a document, and who has the last word on keywords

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
INSERT INTO fingerprints
    SELECT fingerprint(text, flags), number FROM documents WHERE text != '' ORDER BY 1;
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


def version(db: Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def upgrade(db: Connection) -> None:
    """Run this in one transaction, so that a crash leaves the old version whole."""
    if version(db) == 1:  # unless another process came first
        db.create_function("fingerprint", 2, fingerprint)
        for statement in _TO_VERSION_2.split(";"):  # `executescript` would commit
            db.execute(statement)
