"""One person labelling one task at a time, in a terminal or on the page."""

import time
from collections import Counter
from functools import lru_cache
from sqlite3 import Connection
from threading import Lock
from typing import NamedTuple
from uuid import uuid4

from trisim.core.errors import InputError
from trisim.labelling import form
from trisim.labelling.connection import QueueConnection
from trisim.labelling.store import answers, keywords, loans, records, settings
from trisim.labelling.store.answers import LEAD, Entry
from trisim.labelling.store.loans import Loan, Outcome
from trisim.labelling.votes import Vacancies, Votes
from trisim.ordering.keywords import KeywordMatcher

LOAN_SECONDS = 60.0
RENEWAL_SECONDS = LOAN_SECONDS / 6
_PIECE, _MARGIN = 400, 100  # characters: `find` is slow on long texts; a cut keyword must be seen


class Task(NamedTuple):
    loan: int
    id: str
    text: str
    title_length: int
    note: str
    outcome: str | None
    fields: dict[str, str]  # those that the lead shows


class Progress(NamedTuple):
    question: str
    keywords: tuple[str, ...]
    documents: int
    labelled: int
    positives: int
    outcomes: Counter[str]  # this session's
    reasons: dict[str, str]  # for exclusion, by key


class Session:
    """All that a session knows is in the file, under its `key`, so it can outlive its process.

    `answer` and `undo` name the loan that they mean, so repeating either changes nothing.
    """

    def __init__(self, connection: QueueConnection, labeller: str, key: str | None = None) -> None:
        self.connection = connection
        with connection.reading() as db:
            self.labeller = answers.spelling(db, labeller)
        self.key = key or uuid4().hex
        self._terms = loans.Terms(LOAN_SECONDS, self.labeller, self.key)
        self._advancing = Lock()

    def advance(self) -> Task | None:
        """The current task, or else the best free one. Call it every `RENEWAL_SECONDS` to keep it.

        After a longer pause, someone else may have taken it.
        """
        with self._advancing:
            with self.connection.reading() as db:  # most calls need to write nothing
                loan, skipped = self._held(db), loans.skipped_in(db, self.key)
                if loan and loan.due > time.time() + LOAN_SECONDS - RENEWAL_SECONDS:
                    return self._task(db, loan)
            if loan:
                with self.connection.writing() as db:
                    if loan := self._held(db):
                        loans.extend(db, loan.number, LOAN_SECONDS)
                        return self._task(db, loan)
            _, lent = self.connection.lend(1, self._terms, avoid=skipped)
            with self.connection.reading() as db:
                loan = loans.of_session(db, self.key, *lent.values()) if lent else None
                return loan and self._task(db, loan)

    def answer(
        self,
        loan: int,
        outcome: Outcome,
        note: str | None = None,
        reason: str = "",
        *,
        id: str | None = None,
        seen: str | None = None,
        hurry: bool = False,
    ) -> bool:
        """It is on disk when this returns. False if the loan is another's, or ended otherwise.

        Give the `id` that was shown if the queue may since have been restored from a backup, where
        the loan's number could mean another document. With `hurry`, the same commit lends the next
        task from the last ranking. The caller must then see to it that the connection refits.
        """
        with self._advancing, self.connection.writing() as db:
            if (lent := self._loan(db, loan, id)) is None or lent.outcome is not None:
                return lent is not None and lent.outcome == outcome
            # Lend first: the shared votes must not see an answer that may yet be rolled back.
            if hurry and self._held(db) == lent:
                skipped = loans.skipped_in(db, self.key)
                for free in self.connection.free(db, 1, self.labeller, skipped).items():
                    loans.lend(db, *free, self._terms)
            if outcome != "skip":
                answers.append(db, [Entry(lent.document, self.labeller, outcome == "yes")])
            self._remark(db, lent.document, outcome, reason)
            self._note(db, lent.document, note, seen)
            loans.conclude(db, loan, outcome)
        return True

    def change(
        self,
        id: str,
        outcome: Outcome | None,
        note: str | None,
        reason: str = "",
        seen: str | None = None,
    ) -> None:
        """Correct one earlier answer or skip, whichever way it was given. The others stay.

        None keeps the answer or the note as it is. The lead can label any document, and takes that
        label back with "skip".
        """
        with self._advancing, self.connection.writing() as db:
            found = records.find(db, id)
            before = found and outcomes(db, self.connection.votes, self.labeller).get(found[0])
            if not found or not (before or self.labeller == LEAD):
                raise InputError("you have neither answered nor skipped this document.")
            self._note(db, document := found[0], note, seen)
            if outcome is None:
                return
            if (before or "skip") != outcome:
                answer = None if outcome == "skip" else outcome == "yes"
                answers.append(db, [Entry(document, self.labeller, answer)])
            self._remark(db, document, outcome, reason)
            loans.correct(db, document, self.labeller, outcome)

    def last(self) -> Task | None:
        """The latest answer or skip, which is the one to undo."""
        with self.connection.reading() as db:
            loan = loans.latest_concluded(db, self.key)
            return loan and self._task(db, loan)

    def undo(self, loan: int, id: str | None = None) -> bool:
        """Take back an answer or skip, but not its note. Its task comes next, if it is free.

        False if the session has no such answer or skip, and never had.
        """
        with self._advancing, self.connection.writing() as db:
            lent = self._loan(db, loan, id)
            if lent is None or lent.outcome not in ("yes", "no", "skip"):
                return lent is not None and lent.outcome == "undone"
            vacancies = Vacancies(db, self.connection.votes)
            if lent.outcome != "skip":
                answers.append(db, [Entry(lent.document, self.labeller, None)])
            answers.remark(db, lent.document, self.labeller, skipped=False)
            loans.conclude(db, loan, "undone")
            if lent.outcome != "skip" or vacancies.allow(lent.document, self.labeller):
                loans.give_back(db, self.key)
                loans.lend(db, lent.document, lent.pile, self._terms)
        return True

    def progress(self) -> Progress:
        with self.connection.reading() as db:
            self.connection.votes.catch_up(db)
            labels = self.connection.votes.labels
            return Progress(
                settings.get(db, "question"),
                tuple(keywords.in_use(db)),
                records.counts(db)[0],
                len(labels),
                sum(labels.values()),
                loans.outcomes(db, self.key),
                dict(zip(form.REASON_KEYS, settings.get(db, "reasons"), strict=False)),
            )

    def close(self) -> None:
        """Return the current task to the queue."""
        with self.connection.writing() as db:
            loans.give_back(db, self.key)

    def _held(self, db: Connection) -> Loan | None:
        """The latest loan, if it is unanswered and its task is still to be had."""
        loan = loans.latest(db, self.key)
        if loan is None or loan.outcome is not None:
            return None
        if loan.due > time.time():
            return loan
        is_free = Vacancies(db, self.connection.votes).allow(loan.document, self.labeller)
        return loan if is_free else None

    def _loan(self, db: Connection, number: int, id: str | None) -> Loan | None:
        loan = loans.of_session(db, self.key, number)
        return loan if loan and id in (None, records.document(db, loan.document).id) else None

    def _remark(self, db: Connection, document: int, outcome: Outcome, reason: str) -> None:
        is_skip, reason = outcome == "skip" and self.labeller != LEAD, reason * (outcome == "no")
        answers.remark(db, document, self.labeller, skipped=is_skip, reason=reason)

    def _note(self, db: Connection, document: int, note: str | None, seen: str | None) -> None:
        """Replace the note that was `seen`. Lines that another window has added since then stay."""
        if note is not None:
            old = answers.remark_of(db, document, self.labeller).note
            note = answers.merged(old, note, old if seen is None else seen)
            answers.remark(db, document, self.labeller, note=note)

    def _task(self, db: Connection, loan: Loan) -> Task:
        shown, fullest = records.document(db, loan.document), records.fullest(db, loan.document)
        note = answers.remark_of(db, loan.document, self.labeller).note
        about = shown.id, fullest.text, fullest.title_length
        return Task(
            loan.number, *about, note, loan.outcome, form.cells(shown, settings.get(db, "show"))
        )


def outcomes(db: Connection, votes: Votes, worker: str) -> dict[int, Outcome]:
    """What a worker has answered or skipped, in any session or sheet."""
    votes.catch_up(db)
    skips = (one for one in answers.remarks(db) if one.worker == worker and one.skipped)
    found: dict[int, Outcome] = {one.document: "skip" for one in skips}
    for document, given in votes.standing.items():
        if worker in given and document not in votes.joined:
            found[document] = "yes" if given[worker] else "no"
    return found


def highlighted(text: str, words: tuple[str, ...], start: int, stop: int) -> set[int]:
    """The positions in `text` that belong to a keyword, at least from `start` to `stop`."""
    marked: set[int] = set()
    for piece in range(start, min(stop, len(text)), _PIECE):
        offset, end = max(0, piece - _MARGIN), piece + _PIECE
        for match in _matcher(words).find(text[offset : end + _MARGIN]):
            marked.update(range(max(piece, offset + match.start), min(end, offset + match.end)))
    return marked


_matcher = lru_cache(maxsize=4)(KeywordMatcher)
