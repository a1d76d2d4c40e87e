"""The labellers' links. Others may read the queue's file, so it holds only a digest of each token.

The tokens are needed only to show the links again. They are kept beside the queue, in a file that
only its owner can read, and the links work without it.
"""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from sqlite3 import Connection

from trisim.core.atomic import atomic_path


def digest(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()


def current(db: Connection) -> dict[str, str]:
    """Whose each valid link is, by its digest. The oldest comes first."""
    query = "SELECT digest, worker FROM links WHERE digest NOT NULL ORDER BY number"
    return dict(db.execute(query))


def add(db: Connection, worker: str, token: str) -> None:
    db.execute("INSERT INTO links (worker, digest) VALUES (?, ?)", (worker, digest(token)))


def revoke(db: Connection, worker: str) -> None:
    db.execute("UPDATE links SET digest = NULL WHERE worker = ?", (worker,))


def read_tokens(queue: Path) -> dict[str, str]:
    """The tokens that this user can read, by their digests."""
    with suppress(OSError):
        return {digest(token): token for token in _beside(queue).read_text("latin-1").split()}
    return {}


def keep_tokens(queue: Path, tokens: list[str]) -> None:
    """Add to the file of tokens. Call this inside a write transaction, which keeps others out."""
    known = read_tokens(queue)
    # In a shared folder the file may be another user's. The new links then cannot be shown again.
    if _beside(queue).exists() and not os.access(_beside(queue), os.R_OK):
        return
    with suppress(PermissionError), atomic_path(_beside(queue), private=True) as partial:
        partial.write_text("\n".join([*dict.fromkeys([*known.values(), *tokens]), ""]), "latin-1")


def _beside(queue: Path) -> Path:
    return Path(f"{queue.resolve()}-links")
