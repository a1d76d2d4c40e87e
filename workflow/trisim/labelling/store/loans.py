"""Which tasks are handed out. A loan expires by itself, so a crash needs no cleaning up."""

import time
from collections import Counter
from collections.abc import Iterable
from sqlite3 import Connection
from typing import Literal, NamedTuple

from trisim.labelling.store import settings

Outcome = Literal["yes", "no", "skip"]


class Loan(NamedTuple):
    number: int
    document: int
    batch: int | None  # None for a single task on a labeller's screen
    due: float  # 0 once it has ended
    worker: str | None  # None for a batch that is to bring all the answers to its documents
    pile: int  # how many documents it was chosen among; 0 if it was not chosen by rank
    outcome: str | None  # on a screen: an `Outcome`, or "undone"


class Terms(NamedTuple):
    """Who borrows, and for how long. A borrower with no `session` gets a batch."""

    seconds: float
    worker: str | None = None
    session: str | None = None


def lend(db: Connection, document: int, pile: int, terms: Terms, batch: int | None = None) -> int:
    """Return the loan's number."""
    row = (document, pile, batch, time.time() + terms.seconds, terms.worker, terms.session)
    query = "INSERT INTO loans (document, pile, batch, due, worker, session) VALUES (?,?,?,?,?,?)"
    return db.execute(query, row).lastrowid or 0


def extend(db: Connection, loan: int, seconds: float) -> None:
    db.execute("UPDATE loans SET due = ? WHERE number = ?", (time.time() + seconds, loan))


def end(db: Connection, loans: Iterable[int]) -> None:
    db.executemany("UPDATE loans SET due = 0 WHERE number = ?", ((loan,) for loan in loans))


def conclude(db: Connection, loan: int, outcome: Outcome | Literal["undone"]) -> None:
    db.execute("UPDATE loans SET due = 0, outcome = ? WHERE number = ?", (outcome, loan))


def current(db: Connection) -> list[Loan]:
    return _select(db, "WHERE due > ?", time.time())


def in_batches(db: Connection) -> list[Loan]:
    """Every loan of every batch, including those that have ended."""
    return _select(db, "WHERE batch NOT NULL")


def last_batch(db: Connection) -> int:
    return int(db.execute("SELECT coalesce(max(batch), 0) FROM loans").fetchone()[0])


def handed_out(db: Connection, among: int = 0) -> list[int]:
    """What was chosen among at least `among` documents, by order of last loan."""
    query = "SELECT document FROM loans WHERE pile >= ? GROUP BY document ORDER BY max(number)"
    return [document for (document,) in db.execute(query, (among,))]


def drawn(db: Connection) -> list[int]:
    """What was chosen by rank since documents were last added: a sample of what is left now."""
    return handed_out(db, settings.get(db, "pile"))


def of_session(db: Connection, session: str, loan: int) -> Loan | None:
    return _latest(db, "WHERE session = ? AND number = ?", session, loan)


def latest(db: Connection, session: str) -> Loan | None:
    return _latest(db, "WHERE session = ?", session)


def latest_concluded(db: Connection, session: str) -> Loan | None:
    where = "WHERE session = ? AND outcome IN ('yes', 'no', 'skip')"
    return _latest(db, f"INDEXED BY loans_by_session {where}", session)


def correct(db: Connection, document: int, worker: str, outcome: Outcome) -> None:
    """Of the times that a worker saw a document, only the last stays open to an undo."""
    where = "WHERE document = ? AND worker = ? AND batch IS NULL AND outcome IS NOT 'undone'"
    for age, loan in enumerate(_select(db, f"{where} ORDER BY number DESC", document, worker)):
        conclude(db, loan.number, "undone" if age else outcome)


def seen_by(db: Connection, worker: str) -> list[int]:
    """The documents that were lent to this worker, the earliest first."""
    query = "SELECT document FROM loans WHERE worker = ? ORDER BY number"
    return [document for (document,) in db.execute(query, (worker,))]


def outcomes(db: Connection, session: str) -> Counter[str]:
    query = "SELECT outcome, count(*) FROM loans WHERE session = ? GROUP BY outcome"
    return Counter(dict(db.execute(query, (session,)).fetchall()))


def skipped_in(db: Connection, session: str) -> set[int]:
    skips = _select(db, "WHERE session = ? AND outcome = 'skip'", session)
    return {loan.document for loan in skips}


def give_back(db: Connection, session: str) -> None:
    db.execute("UPDATE loans SET due = 0 WHERE session = ? AND outcome IS NULL", (session,))


def _select(db: Connection, rest: str, *values: object) -> list[Loan]:
    query = f"SELECT {', '.join(Loan._fields)} FROM loans {rest}"
    return list(map(Loan._make, db.execute(query, values)))


def _latest(db: Connection, where: str, *values: object) -> Loan | None:
    return next(iter(_select(db, f"{where} ORDER BY number DESC LIMIT 1", *values)), None)
