"""The queue's SQLite file: how it is created, opened, upgraded and locked."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path, PurePath
from threading import Lock, RLock

from trisim.core.atomic import atomic_path
from trisim.core.errors import InputError
from trisim.core.outputs import check_outputs
from trisim.labelling.store import schema
from trisim.labelling.store.sql import Sql
from trisim.labelling.store.tables import Tables

_TRY_SECONDS = 0.02  # one attempt at a lock lasts this long, and then other threads get a turn
_DISK_ERRORS = (
    sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN
)  # fmt: skip


class ReplacedError(InputError):
    """The queue's file was deleted, moved or overwritten while this process had it open."""


class Database:
    """An open queue file. All access goes through `reading` or `writing`, a thread at a time."""

    patience = 120.0  # seconds to wait for another program's lock

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock, self._one_writer = RLock(), Lock()
        self._last_commit: tuple[int, float] | None = None  # None until the format is current
        self._is_replaced = self.is_closed = False
        if not path.is_file():
            raise InputError(f"{path}: no such queue. Check the name, or start one.")
        self._file = path.resolve()
        self._stat = self._file.stat()
        with self._translating_errors():
            self._connect(address(self._file))
        try:
            version = self._checked_version()
            # With a rollback journal, unlike WAL, a copy of the one file holds every commit. SQLite
            # then commits by deleting the journal, and only EXTRA syncs that deletion to disk.
            self._sql.executescript(
                "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;"
                f"PRAGMA busy_timeout = {1000 * _TRY_SECONDS:.0f}"
            )
            if version < schema.FORMAT_VERSION:
                self._upgrade()
            self._last_commit = (0, 0.0)
        except BaseException:
            self.close()
            raise

    def _connect(self, name: str) -> None:
        self._sql = sqlite3.connect(
            name,
            factory=Sql,
            timeout=self.patience,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        self._tables = Tables(self._sql, self._file)

    def close(self) -> None:
        with self._lock:
            self.is_closed = True
            self._sql.close()

    def reading(self) -> AbstractContextManager[Tables]:
        """Open a read transaction. Writers must wait for it, so keep it short."""
        return self._transaction(writes=False)

    def writing(self) -> AbstractContextManager[Tables]:
        """Open a write transaction. It locks the file at once, so what it reads stays true."""
        return self._transaction(writes=True)

    @contextmanager
    def _transaction(self, writes: bool) -> Iterator[Tables]:
        """Run a transaction. A writer frees the thread lock between tries, so readers carry on."""
        sql, deadline = self._sql, time.monotonic() + self.patience
        with self._one_writer if writes else nullcontext(), self._translating_errors():
            while True:
                with self._lock:
                    if self._begin(writes, may_wait=time.monotonic() < deadline):
                        commit, changes = self._last_commit, sql.total_changes
                        with sql:
                            yield self._tables
                            if commit and sql.total_changes != changes:
                                commit = (commit[0] + 1, time.time())
                                sql.execute("INSERT INTO commits VALUES (?, ?)", commit)
                        self._last_commit = commit
                        if writes:
                            self._check_file(is_ours=True)
                        return
                time.sleep(2 * _TRY_SECONDS)

    def _begin(self, writes: bool, may_wait: bool) -> bool:
        """Take every lock that the transaction needs, so that its commit never waits."""
        if self.is_closed:
            raise InputError(f"{self.path} has been closed. Open it again to use it.")
        self._check_file()
        try:
            self._sql.execute("BEGIN EXCLUSIVE" if writes else "BEGIN")
            version = self._sql.value("PRAGMA user_version")  # this also takes a reader's lock
            if self._last_commit is not None:
                self._stop_if(version != schema.FORMAT_VERSION)
                self._check_history(self._last_commit)
                db = self._tables
                db.votes.catch_up(db.settings["answers"], db.records.joins())
        except BaseException as error:
            self._sql.rollback()
            if may_wait and _code(error) == sqlite3.SQLITE_BUSY:
                return False
            raise
        return True

    def _check_file(self, is_ours: bool = False) -> None:
        """Notice if the file was deleted, or another was moved into its place."""
        before = self._stat
        try:
            self._stat = self._file.stat()
        except FileNotFoundError:
            self._is_replaced = True
        self._stop_if(not os.path.samestat(before, self._stat))
        if not is_ours and self._stat.st_mtime_ns != before.st_mtime_ns:
            # Drop SQLite's cache, which it would keep for a copied file with the same commit count.
            self._sql.execute("PRAGMA shrink_memory")

    def _check_history(self, last_seen: tuple[int, float]) -> None:
        """Notice if another file was copied over this one: it lacks the last commit seen here."""
        query = "SELECT * FROM commits WHERE number IN (?, (SELECT max(number) FROM commits))"
        commits = self._sql.execute(query, last_seen[:1]).fetchall()
        self._stop_if(last_seen[0] > 0 and last_seen not in commits)
        self._last_commit = max(commits, default=last_seen)

    def _stop_if(self, is_replaced: bool) -> None:
        self._is_replaced |= is_replaced
        if self._is_replaced:
            raise ReplacedError(
                f"{self.path} was replaced or moved while it was open, so nothing more is saved. "
                "Stop this program, check that the file is the one you want, and start again."
            )

    def _checked_version(self) -> int:
        with self.reading():
            application = self._sql.value("PRAGMA application_id")
            version: int = self._sql.value("PRAGMA user_version")
        if application != schema.APPLICATION_ID:
            raise InputError(f"{self.path} is not a trisim queue.")
        if version > schema.FORMAT_VERSION:
            raise InputError(
                f"{self.path} has queue format {version}, and this trisim reads up to "
                f"{schema.FORMAT_VERSION}. Upgrade trisim."
            )
        return version

    def _upgrade(self) -> None:
        """Upgrade the file or, if it cannot be written, a temporary copy that is then only read."""
        writable = all(os.access(path, os.W_OK) for path in (self._file, self._file.parent))
        if not writable:
            with self._translating_errors(), closing(self._sql) as original:
                self._connect("")
                original.backup(self._sql)
        with self.writing() as db:
            schema.upgrade(db, keep_tokens=writable)
        self._sql.execute(f"PRAGMA query_only = {not writable}")

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = _code(error)
            if code == sqlite3.SQLITE_NOTADB:
                raise InputError(f"{self.path} is not a trisim queue.") from error
            if code == sqlite3.SQLITE_CORRUPT:
                raise InputError(f"{self.path} is damaged. Restore a whole copy.") from error
            if code == sqlite3.SQLITE_BUSY:
                raise OSError(f"{self.path} is locked by another program. Try again.") from error
            if code in _DISK_ERRORS:
                raise OSError(f"{self.path}: {error}. Nothing was changed.") from error
            raise


def address(path: PurePath) -> str:
    """Build the URI with which SQLite opens an existing file.

    SQLite refuses a host's name in a URI, so a network drive's server must be part of the path.
    """
    rest = path.as_uri().removeprefix("file://")
    return f"file://{'' if rest.startswith('/') else '//'}{rest}?mode=rw"


def _code(error: BaseException) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF  # the low byte is the primary code


def _refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(
            f"{path} already exists, and a new queue never replaces a file. "
            "Choose another name, or add to the existing queue."
        )
    # SQLite would apply an old journal to the new file, and corrupt it.
    if (journal := Path(f"{path}-journal")).exists():
        raise InputError(
            f"{journal} is left from an earlier queue of this name. Keep it with that queue, "
            "or delete it if the queue is gone."
        )


@contextmanager
def creating(path: Path) -> Iterator[Path]:
    """Yield an empty queue to fill, which takes the name `path` only if the block succeeds."""
    _refuse_existing(path)
    check_outputs([path], suffixes=None)
    with atomic_path(path) as partial:
        partial.touch()
        with closing(sqlite3.connect(partial)) as connection:
            connection.executescript(schema.VERSION_1)
        yield partial
        _refuse_existing(path)
        # Claiming the name is atomic, so of two simultaneous starts only one gets to rename.
        path.touch(exist_ok=False)
