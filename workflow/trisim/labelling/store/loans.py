"""Track the tasks that are handed out. A loan expires by itself, so a crash needs no cleanup."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from trisim.labelling.store.sql import Sql
from trisim.labelling.store.votes import Outcome, Remarks, Votes


class Loan(NamedTuple):
    number: int
    document: int
    batch: int | None  # None for a single task on a labeller's screen
    due: float  # when the loan expires, in seconds since 1970; 0 once it has ended
    worker: str | None  # None if the batch is for anyone, and should bring all the answers
    pile: int  # how many documents it was chosen among; 0 if it was not chosen by rank
    outcome: str | None  # an `Outcome` or "undone", for a task that was on a labeller's screen


class Borrower(NamedTuple):
    """Who borrows tasks, and for how long. A borrower with no `session` gets a batch."""

    seconds: float
    worker: str | None = None
    session: str | None = None


@dataclass
class Loans:
    sql: Sql
    votes: Votes
    remarks: Remarks

    def free(self, documents: Iterable[int], worker: str | None) -> Iterator[int]:
        """Yield the documents that still need an answer from `worker`, given the current loans."""
        holders = defaultdict(list)
        for loan in self.current():
            holders[loan.document].append(loan.worker)
        for document in documents:
            names = holders.get(document, [])
            is_taken = names and (worker is None or None in names or worker in names)
            if not is_taken and self.votes.wanted(document, worker) > len(names):
                yield document

    def lend(self, piles: dict[int, int], borrower: Borrower) -> int | None:
        """Lend documents, and return the new batch's number, or None for an interactive session.

        `piles` maps each document to the number of documents that it was ranked among.
        """
        batch = self.last_batch() + 1 if piles and borrower.session is None else None
        terms = batch, time.time() + borrower.seconds, borrower.worker, borrower.session
        query = "INSERT INTO loans (document, pile, batch, due, worker, session)"
        rows = (item + terms for item in piles.items())
        self.sql.executemany(f"{query} VALUES (?, ?, ?, ?, ?, ?)", rows)
        return batch

    def set_due(self, loans: Iterable[Loan], due: float) -> None:
        query = "UPDATE loans SET due = ? WHERE number = ?"
        self.sql.executemany(query, ((due, loan.number) for loan in loans))

    def conclude(self, loan: Loan, outcome: str) -> None:
        query = "UPDATE loans SET due = 0, outcome = ? WHERE number = ?"
        self.sql.execute(query, (outcome, loan.number))

    def correct(self, document: int, worker: str, outcome: Outcome) -> None:
        """Change the outcome, such as "yes", of a worker's latest interactive loan of a document.

        The worker's earlier interactive loans of that document are marked as undone.
        """
        where = "document = ? AND worker = ? AND batch IS NULL AND outcome IS NOT 'undone'"
        for age, loan in enumerate(self._select(f"{where} ORDER BY 1 DESC", document, worker)):
            self.conclude(loan, "undone" if age else outcome)

    def give_back(self, session: str) -> None:
        query = "UPDATE loans SET due = 0 WHERE session = ? AND outcome IS NULL"
        self.sql.execute(query, (session,))

    def current(self) -> list[Loan]:
        return self._select("due > ?", time.time())

    def in_batches(self) -> list[Loan]:
        """List the loans of every batch, including those that have ended."""
        return self._select("batch NOT NULL")

    def last_batch(self) -> int:
        return int(self.sql.value("SELECT coalesce(max(batch), 0) FROM loans"))

    def handed_out(self, among: int = 0) -> list[int]:
        """List the documents that were ever lent, ordered by their latest loan.

        Only loans that were chosen from a ranking of at least `among` documents count.
        """
        query = "SELECT document FROM loans WHERE pile >= ? GROUP BY document ORDER BY max(number)"
        return self.sql.column(query, among)

    def seen_by(self, worker: str) -> list[int]:
        """List the documents that were lent to this worker, the latest first."""
        query = "SELECT document FROM loans WHERE worker = ? ORDER BY number DESC"
        return self.sql.column(query, worker)

    def skipped(self) -> list[int]:
        """List the documents that have no vote and were skipped or passed over.

        A document was passed over if its loan in a batch has ended, and a document lent later or in
        the same batch has a label. This happens when a row is left blank or a batch is lost. It
        counts as skipped because a likely positive is still unread.
        """
        lent, in_batches = self.handed_out(1), self.in_batches()
        while lent and lent[-1] not in self.votes.labels:
            lent.pop()
        last_batch = [loan.batch for loan in in_batches if [loan.document] == lent[-1:]][-1:]
        lent += [loan.document for loan in in_batches if loan.batch in last_batch]
        ended = {loan.document for loan in in_batches} - {loan.document for loan in self.current()}
        gaps = [document for document in lent if document in ended]
        settled = self.votes.labels.keys() | self.votes.undecided.keys() | self.votes.joined
        return [n for n in dict.fromkeys(self.remarks.skipped() + gaps) if n not in settled]

    def of_session(self, session: str, number: int) -> Loan | None:
        return next(iter(self._select("session = ? AND number = ?", session, number)), None)

    def latest(self, session: str, concluded: bool = False) -> Loan | None:
        """The session's last loan or, with `concluded`, the last that it answered or skipped."""
        # The + keeps SQLite on the index of sessions, which is already in the order wanted.
        where = "session = ?" + " AND +outcome IN ('yes', 'no', 'skip')" * concluded
        return next(iter(self._select(f"{where} ORDER BY number DESC LIMIT 1", session)), None)

    def outcomes(self, session: str) -> Counter[str]:
        query = "SELECT outcome, count(*) FROM loans WHERE session = ? GROUP BY outcome"
        return Counter(dict(self.sql.execute(query, (session,))))

    def skipped_in(self, session: str) -> set[int]:
        query = "SELECT document FROM loans WHERE session = ? AND outcome = 'skip'"
        return set(self.sql.column(query, session))

    def _select(self, where: str, *values: object) -> list[Loan]:
        query = f"SELECT {', '.join(Loan._fields)} FROM loans WHERE {where}"
        return list(map(Loan._make, self.sql.execute(query, values)))
