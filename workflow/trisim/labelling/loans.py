"""Which tasks are handed out. A loan expires by itself, so a crash needs no cleaning up."""

import time
from collections import defaultdict
from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple

from trisim.labelling.votes import Votes


class Loan(NamedTuple):
    number: int
    document: int
    batch: int | None  # None for a single task on a labeller's screen
    due: float
    worker: str | None  # None for a batch that is to bring all the answers to its documents


class Terms(NamedTuple):
    """Who borrows, and for how long. A borrower with no `session` gets a batch."""

    seconds: float
    worker: str | None = None
    session: str | None = None


class Vacancies:
    """Who can still be given a document, in view of its answers and its current loans."""

    def __init__(self, db: Connection, votes: Votes) -> None:
        votes.catch_up(db)
        self.votes = votes
        self.holders: dict[int, list[str | None]] = defaultdict(list)
        for loan in current(db):
            self.holders[loan.document].append(loan.worker)

    def allow(self, document: int, worker: str | None) -> bool:
        holders = self.holders.get(document, [])
        if holders and (worker is None or None in holders or worker in holders):
            return False
        answered = worker in self.votes.standing.get(document, ())
        return not answered and self.votes.wanted(document) > len(holders)


def lend(db: Connection, document: int, among: int, terms: Terms, batch: int | None = None) -> int:
    """Return the loan's number. `among` is how many documents the queue chose this one from."""
    row = (document, among, batch, time.time() + terms.seconds, terms.worker, terms.session)
    columns = "document, pile, batch, due, worker, session"
    return (
        db.execute(f"INSERT INTO loans ({columns}) VALUES (?, ?, ?, ?, ?, ?)", row).lastrowid or 0
    )


def end(db: Connection, loans: Iterable[int]) -> None:
    db.executemany("UPDATE loans SET due = 0 WHERE number = ?", ((loan,) for loan in loans))


def current(db: Connection) -> list[Loan]:
    query = f"SELECT {', '.join(Loan._fields)} FROM loans WHERE due > ?"
    return list(map(Loan._make, db.execute(query, (time.time(),))))


def last_batch(db: Connection) -> int:
    return int(db.execute("SELECT coalesce(max(batch), 0) FROM loans").fetchone()[0])


def handed_out(db: Connection, among: int = 0) -> list[int]:
    """What was chosen among at least `among` documents, by order of last loan."""
    query = "SELECT document FROM loans WHERE pile >= ? GROUP BY document ORDER BY max(number)"
    return [document for (document,) in db.execute(query, (among,))]


def notes(db: Connection) -> list[tuple[int, str, str]]:
    """Each note's document, author and text, the oldest first."""
    query = "SELECT document, worker, note FROM loans WHERE note != '' AND outcome != 'undone'"
    return db.execute(f"{query} ORDER BY number").fetchall()
