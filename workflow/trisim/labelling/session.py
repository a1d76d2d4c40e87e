"""One person labelling one task at a time, in a terminal or on the page."""

import time
from collections import Counter
from functools import lru_cache
from sqlite3 import Connection
from threading import Lock
from typing import Literal, NamedTuple
from uuid import uuid4

from trisim.labelling import loans, stored
from trisim.labelling.connection import QueueConnection
from trisim.labelling.votes import Entry, append
from trisim.ordering.keywords import KeywordMatcher

LOAN_SECONDS = 60.0
RENEWAL_SECONDS = LOAN_SECONDS / 6
_PIECE, _MARGIN = 400, 100  # characters: `find` is slow on long texts; a cut keyword must be seen

Outcome = Literal["yes", "no", "skip"]


class Task(NamedTuple):
    loan: int
    id: str
    text: str
    title_length: int
    note: str
    outcome: Outcome | None


class Progress(NamedTuple):
    question: str
    keywords: tuple[str, ...]
    documents: int
    labelled: int
    positives: int
    outcomes: Counter[str]  # this session's


class Session:
    """All that a session knows is in the file, under its `key`, so it can outlive its process.

    `answer` and `undo` name the loan that they mean, so repeating either changes nothing.
    """

    def __init__(self, connection: QueueConnection, labeller: str, key: str | None = None) -> None:
        self.connection = connection
        self.labeller = labeller
        self.key = key or uuid4().hex
        self._terms = loans.Terms(LOAN_SECONDS, labeller, self.key)
        self._advancing = Lock()

    def advance(self) -> Task | None:
        """The current task, or else the best free one. Call it every `RENEWAL_SECONDS` to keep it.

        After a longer pause, someone else may have taken it.
        """
        with self._advancing:
            with self.connection.writing() as db:
                if (loan := self._renew(db)) is not None:
                    return _task(db, loan)
                skipped = self._skipped(db)
            _, lent = self.connection.lend(1, self._terms, avoid=skipped)
            with self.connection.reading() as db:
                return _task(db, *lent.values()) if lent else None

    def answer(self, loan: int, outcome: Outcome, note: str = "", hurry: bool = False) -> bool:
        """It is on disk when this returns. False if the loan is another's, or ended otherwise.

        With `hurry`, the same commit lends the next task from the last ranking. The caller must
        then see to it that the connection refits.
        """
        with self._advancing, self.connection.writing() as db:
            query = "SELECT document, outcome FROM loans WHERE number = ? AND session = ?"
            document, earlier = db.execute(query, (loan, self.key)).fetchone() or (0, "")
            if earlier is not None:
                return bool(earlier == outcome)
            # Lend first: the shared votes must not see an answer that may yet be rolled back.
            if hurry and self._renew(db) == loan:
                for free in self.connection.free(db, 1, self.labeller, self._skipped(db)).items():
                    loans.lend(db, *free, self._terms)
            if outcome != "skip":
                append(db, [Entry(document, self.labeller, outcome == "yes")])
            query = "UPDATE loans SET due = 0, outcome = ?, note = ? WHERE number = ?"
            db.execute(query, (outcome, note.strip(), loan))
        return True

    def last(self) -> Task | None:
        """The latest answer or skip, which is the one to undo."""
        with self.connection.reading() as db:
            query = """SELECT number FROM loans INDEXED BY loans_by_session
                WHERE session = ? AND outcome IN ('yes', 'no', 'skip') ORDER BY number DESC"""
            found = db.execute(f"{query} LIMIT 1", (self.key,)).fetchone()
            return _task(db, *found) if found else None

    def undo(self, loan: int) -> None:
        """Take back an answer or skip. Its task comes next, unless someone else has it."""
        with self._advancing, self.connection.writing() as db:
            query = """SELECT document, pile, outcome, note FROM loans
                WHERE number = ? AND session = ? AND outcome IN ('yes', 'no', 'skip')"""
            if (found := db.execute(query, (loan, self.key)).fetchone()) is None:
                return
            document, among, outcome, note = found
            vacancies = loans.Vacancies(db, self.connection.votes)
            if outcome != "skip":
                append(db, [Entry(document, self.labeller, None)])
            db.execute("UPDATE loans SET outcome = 'undone' WHERE number = ?", (loan,))
            if outcome != "skip" or vacancies.allow(document, self.labeller):
                self._give_back(db)
                again = loans.lend(db, document, among, self._terms)
                db.execute("UPDATE loans SET note = ? WHERE number = ?", (note, again))

    def revisit(self) -> None:
        """Let the tasks that were skipped come again."""
        with self.connection.writing() as db:
            query = "UPDATE loans SET outcome = 'revisit' WHERE session = ? AND outcome = 'skip'"
            db.execute(query, (self.key,))

    def progress(self) -> Progress:
        with self.connection.reading() as db:
            self.connection.votes.catch_up(db)
            revision, labels = stored.revision(db), self.connection.votes.labels
            query = "SELECT outcome, count(*) FROM loans WHERE session = ? GROUP BY outcome"
            return Progress(
                stored.setting(db, "question"),
                tuple(revision.keywords),
                revision.documents,
                len(labels),
                sum(labels.values()),
                Counter(dict(db.execute(query, (self.key,)).fetchall())),
            )

    def close(self) -> None:
        """Return the current task to the queue."""
        with self.connection.writing() as db:
            self._give_back(db)

    def _skipped(self, db: Connection) -> set[int]:
        query = "SELECT document FROM loans WHERE session = ? AND outcome = 'skip'"
        return {document for (document,) in db.execute(query, (self.key,))}

    def _give_back(self, db: Connection) -> None:
        db.execute("UPDATE loans SET due = 0 WHERE session = ? AND outcome IS NULL", (self.key,))

    def _renew(self, db: Connection) -> int | None:
        """The latest loan, if it is unanswered and its task is still to be had."""
        query = "SELECT number, document, due, outcome FROM loans WHERE session = ? ORDER BY 1 DESC"
        latest = db.execute(f"{query} LIMIT 1", (self.key,)).fetchone()
        if latest is None or latest[3] is not None:
            return None
        loan, document, due, _ = latest
        now, votes = time.time(), self.connection.votes
        if due <= now and not loans.Vacancies(db, votes).allow(document, self.labeller):
            return None
        if due < now + LOAN_SECONDS - RENEWAL_SECONDS:  # so that most calls write nothing
            db.execute("UPDATE loans SET due = ? WHERE number = ?", (now + LOAN_SECONDS, loan))
        return int(loan)


def highlighted(text: str, keywords: tuple[str, ...], start: int, stop: int) -> set[int]:
    """The positions in `text` that belong to a keyword, at least from `start` to `stop`."""
    marked: set[int] = set()
    for piece in range(start, min(stop, len(text)), _PIECE):
        offset, end = max(0, piece - _MARGIN), piece + _PIECE
        for match in _matcher(keywords).find(text[offset : end + _MARGIN]):
            marked.update(range(max(piece, offset + match.start), min(end, offset + match.end)))
    return marked


_matcher = lru_cache(maxsize=1)(KeywordMatcher)


def _task(db: Connection, loan: int) -> Task:
    query = """SELECT loans.number, id, text, title_length, note, outcome
        FROM loans JOIN documents ON documents.number = document WHERE loans.number = ?"""
    return Task(*db.execute(query, (loan,)).fetchone())
