"""Store the labellers' secret links. The queue's file holds only a digest of each token.

The tokens are needed only to show the links again. They are kept beside the queue, in a file that
only its owner can read, and the links work without it.
"""

import os
import secrets
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from trisim.core.atomic import atomic_path
from trisim.labelling.store.sql import Sql
from trisim.labelling.store.votes import LEAD


def digest(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()


class Links:
    def __init__(self, sql: Sql, queue: Path) -> None:
        self._sql, self._file = sql, Path(f"{queue}-links")
        self._made: list[str] = []  # this process's tokens, in case their file cannot be written

    def owner(self, token: str) -> str | None:
        found = self._sql.column("SELECT worker FROM links WHERE digest = ?", digest(token))
        return found[0] if found else None

    def tokens(self) -> dict[str, str | None]:
        """Map each name with a valid link to its token, or to None if the token cannot be read."""
        known = {digest(token): token for token in (*self._read(), *self._made)}
        query = "SELECT worker, digest FROM links WHERE digest NOT NULL"
        links = self._sql.execute(f"{query} ORDER BY worker != ?, number", (LEAD,))
        return {worker: known.get(stored) for worker, stored in links}

    def make(self, worker: str) -> bool:
        """Give a worker a link, or return False if they already have one."""
        if worker in self.tokens():
            return False
        self._made.append(token := secrets.token_urlsafe(24))
        self.keep([token])
        query = "INSERT INTO links (worker, digest) VALUES (?, ?)"
        self._sql.execute(query, (worker, digest(token)))
        return True

    def revoke(self, worker: str) -> None:
        self._sql.execute("UPDATE links SET digest = NULL WHERE worker = ?", (worker,))

    def keep(self, tokens: list[str]) -> None:
        """Add tokens to the private file beside the queue.

        Call this in a write transaction, so that no other process writes that file at the same
        time.
        """
        # In a shared folder the file may be another user's. New links then cannot be shown again.
        if self._file.exists() and not os.access(self._file, os.R_OK):
            return
        lines = [*dict.fromkeys([*self._read(), *tokens]), ""]
        with suppress(PermissionError), atomic_path(self._file, private=True) as partial:
            partial.write_text("\n".join(lines), "latin-1")

    def _read(self) -> list[str]:
        with suppress(OSError):
            return self._file.read_text("latin-1").split()
        return []
