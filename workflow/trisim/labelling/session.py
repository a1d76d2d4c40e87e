"""The `Session` class, in which one person labels one task at a time, in a terminal or browser."""

import time
from collections import Counter
from functools import lru_cache
from itertools import pairwise
from threading import Lock
from typing import NamedTuple
from uuid import uuid4

from trisim.core.errors import InputError
from trisim.labelling.lending import Lender, best_free
from trisim.labelling.store.loans import Borrower, Loan
from trisim.labelling.store.tables import Tables
from trisim.labelling.store.votes import LEAD, Entry, Outcome, merged
from trisim.ordering.keywords import KeywordMatcher

REASON_KEYS = "23456789efgh"  # the keys that choose a reason; 1 and 0 are taken by yes and no
LOAN_SECONDS = 60.0
RENEWAL_SECONDS = LOAN_SECONDS / 6
# Finding keywords is slow in a long text, so it is searched in pieces of this many characters.
# The pieces overlap by a margin, so that a keyword across a cut is still found.
_PIECE, _MARGIN = 400, 100
_MOST_HIGHLIGHTED = 50_000  # only this many characters are searched for highlights in one call


class Task(NamedTuple):
    loan: int
    id: str
    text: str
    title_length: int
    note: str
    outcome: str | None
    fields: dict[str, str]  # the fields that the lead chose to show to labellers


class Progress(NamedTuple):
    question: str
    keywords: tuple[str, ...]
    documents: int
    labelled: int
    positives: int
    outcomes: Counter[str]  # counts this session's answers and skips
    reasons: dict[str, str]  # maps a keyboard key to its reason for a no


class Session:
    """One labeller's interactive session. It is stored in the queue, so it survives a restart.

    `key` identifies the session. `answer` and `undo` take the number of the task's loan, so
    repeating a call changes nothing. They also accept the `id` of the document on screen as a
    check, because after a backup is restored the same loan number may belong to another document.
    """

    def __init__(self, lender: Lender, labeller: str, key: str | None = None) -> None:
        with lender.reading() as db:
            (self.labeller,) = db.votes.spellings(labeller)
        self._lender, self._key = lender, key or uuid4().hex
        self._borrower = Borrower(LOAN_SECONDS, self.labeller, self._key)
        self._advancing = Lock()

    def advance(self) -> Task | None:
        """Return the current task and renew its loan, or else borrow the best free task.

        Call it every `RENEWAL_SECONDS`, or the loan may expire and someone else may get the task.
        """
        with self._advancing:
            with self._lender.reading() as db:  # most calls need to write nothing
                loan, skipped = self._held(db), db.loans.skipped_in(self._key)
                if loan and loan.due > time.time() + LOAN_SECONDS - RENEWAL_SECONDS:
                    return self._task(db, loan)
            if loan:
                with self._lender.writing() as db:
                    if loan := self._held(db):
                        db.loans.set_due([loan], time.time() + LOAN_SECONDS)
                        return self._task(db, loan)
            _, lent = self._lender.lend(1, self._borrower, avoid=skipped)
            with self._lender.reading() as db:
                return self._task(db, self._held(db)) if lent else None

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
        """Save an answer or skip for the task that was lent as `loan`.

        Return False if the loan is not this session's, or if it already has a different outcome.
        With `hurry`, the next task is lent at once without refitting the model, so the caller must
        refit it.
        """
        with self._advancing, self._lender.writing() as db:
            if (lent := self._loan(db, loan, id)) is None or lent.outcome is not None:
                return lent is not None and lent.outcome == outcome
            if hurry and self._held(db) == lent:
                avoid = {lent.document, *db.loans.skipped_in(self._key)}
                following = best_free(db, self._lender.ranking, 1, self.labeller, avoid)
                db.loans.lend(following, self._borrower)
            self._save_outcome(db, lent.document, outcome, reason, before="skip")
            self._save_note(db, lent.document, note, seen)
            db.loans.conclude(lent, outcome)
        return True

    def change(
        self,
        id: str,
        outcome: Outcome | None,
        note: str | None,
        reason: str = "",
        seen: str | None = None,
    ) -> None:
        """Correct this labeller's answer to one document, or their note on it.

        None keeps the answer or the note as it is. The lead can label any document, and takes that
        label back with "skip".
        """
        with self._advancing, self._lender.writing() as db:
            found = db.records.find(id)
            before = db.remarks.outcomes(self.labeller).get(found[0]) if found else None
            if not found or not (before or self.labeller == LEAD):
                raise InputError("you have neither answered nor skipped this document.")
            self._save_note(db, document := found[0], note, seen)
            if outcome is not None:
                self._save_outcome(db, document, outcome, reason, before or "skip")
                db.loans.correct(document, self.labeller, outcome)

    def last(self) -> Task | None:
        """Return the task that was last answered or skipped, which is the one to undo."""
        with self._lender.reading() as db:
            return self._task(db, db.loans.latest(self._key, concluded=True))

    def undo(self, loan: int, id: str | None = None) -> bool:
        """Withdraw the answer or skip given for a loan, and keep any note on the document.

        The document becomes the session's next task, unless it was skipped and is no longer
        available. Return True if the loan is now undone, even by an earlier call, and otherwise
        False.
        """
        with self._advancing, self._lender.writing() as db:
            lent = self._loan(db, loan, id)
            if lent is None or lent.outcome not in ("yes", "no", "skip"):
                return lent is not None and lent.outcome == "undone"
            if lent.outcome != "skip":
                db.votes.append([Entry(lent.document, self.labeller, None)])
            db.remarks.update(lent.document, self.labeller, skipped=False)
            db.loans.conclude(lent, "undone")
            if lent.outcome != "skip" or self._is_free(db, lent):
                db.loans.give_back(self._key)
                db.loans.lend({lent.document: lent.pile}, self._borrower)
        return True

    def progress(self) -> Progress:
        with self._lender.reading() as db:
            return Progress(
                db.settings["question"],
                tuple(db.keywords()),
                db.records.counts()[0],
                len(db.votes.labels),
                sum(db.votes.labels.values()),
                db.loans.outcomes(self._key),
                dict(zip(REASON_KEYS, db.settings["reasons"], strict=False)),
            )

    def close(self) -> None:
        """Return the current task to the queue."""
        with self._lender.writing() as db:
            db.loans.give_back(self._key)

    def _held(self, db: Tables) -> Loan | None:
        """Return the loan of the session's current unanswered task, or None.

        An expired loan still counts if its document remains available to this labeller.
        """
        loan = db.loans.latest(self._key)
        if loan is None or loan.outcome is not None:
            return None
        return loan if loan.due > time.time() or self._is_free(db, loan) else None

    def _is_free(self, db: Tables, loan: Loan) -> bool:
        return loan.document in db.loans.free([loan.document], self.labeller)

    def _loan(self, db: Tables, number: int, id: str | None) -> Loan | None:
        loan = db.loans.of_session(self._key, number)
        return loan if loan and id in (None, db.records.document(loan.document).id) else None

    def _save_outcome(
        self, db: Tables, document: int, outcome: Outcome, reason: str, before: Outcome
    ) -> None:
        if outcome != before:
            answer = None if outcome == "skip" else outcome == "yes"
            db.votes.append([Entry(document, self.labeller, answer)])
        is_skip, reason = outcome == "skip" and self.labeller != LEAD, reason * (outcome == "no")
        db.remarks.update(document, self.labeller, skipped=is_skip, reason=reason)

    def _save_note(self, db: Tables, document: int, note: str | None, seen: str | None) -> None:
        """Save the labeller's note on a document, replacing `seen`, the note they were shown.

        Lines that were added from another window in the meantime are kept.
        """
        if note is not None:
            old = db.remarks.of(document, self.labeller).note
            note = merged(old, note, old if seen is None else seen)
            db.remarks.update(document, self.labeller, note=note)

    def _task(self, db: Tables, loan: Loan | None) -> Task | None:
        if loan is None:
            return None
        shown, full = db.records.document(loan.document), db.records.fullest(loan.document)
        note = db.remarks.of(loan.document, self.labeller).note
        fields = shown.shown_fields(db.settings["show"])
        return Task(loan.number, shown.id, full.text, full.title_length, note, loan.outcome, fields)


def highlighted(text: str, words: tuple[str, ...], start: int, stop: int) -> list[tuple[str, bool]]:
    """Split `text[start:stop]` into (piece, flag) pairs, flagging the matches of `words`."""
    marked: set[int] = set()
    for piece in range(start, min(stop, start + _MOST_HIGHLIGHTED), _PIECE):
        offset, end = max(0, piece - _MARGIN), min(stop, piece + _PIECE)
        for match in _matcher(words).find(text[offset : end + _MARGIN]):
            marked.update(range(max(piece, offset + match.start), min(end, offset + match.end)))
    edges = [start, *sorted(marked ^ {at + 1 for at in marked}), stop]
    return [(text[a:b], run % 2 == 1) for run, (a, b) in enumerate(pairwise(edges))]


_matcher = lru_cache(maxsize=4)(KeywordMatcher)
