"""Which tasks are handed out. A loan expires by itself, so a crash needs no cleaning up."""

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
    due: float  # 0 once it has ended
    worker: str | None  # None for a batch that is to bring all the answers to its documents
    pile: int  # how many documents it was chosen among; 0 if it was not chosen by rank
    outcome: str | None  # on a screen: an `Outcome`, or "undone"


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
        """Those of the documents that `worker` can be given, in view of their votes and loans."""
        holders = defaultdict(list)
        for loan in self.current():
            holders[loan.document].append(loan.worker)
        for document in documents:
            names = holders.get(document, [])
            is_taken = names and (worker is None or None in names or worker in names)
            if not is_taken and self.votes.wanted(document, worker) > len(names):
                yield document

    def lend(self, piles: dict[int, int], borrower: Borrower) -> int | None:
        """Lend these documents, each with its `pile`. Return their batch's number, if any."""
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
        """Give a worker's last loan of a document a new outcome. Earlier ones count as undone."""
        where = "document = ? AND worker = ? AND batch IS NULL AND outcome IS NOT 'undone'"
        for age, loan in enumerate(self._select(f"{where} ORDER BY 1 DESC", document, worker)):
            self.conclude(loan, "undone" if age else outcome)

    def give_back(self, session: str) -> None:
        query = "UPDATE loans SET due = 0 WHERE session = ? AND outcome IS NULL"
        self.sql.execute(query, (session,))

    def current(self) -> list[Loan]:
        return self._select("due > ?", time.time())

    def in_batches(self) -> list[Loan]:
        """Every loan of every batch, including those that have ended."""
        return self._select("batch NOT NULL")

    def last_batch(self) -> int:
        return int(self.sql.value("SELECT coalesce(max(batch), 0) FROM loans"))

    def handed_out(self, among: int = 0) -> list[int]:
        """The documents that were chosen among at least `among`, in the order last lent."""
        query = "SELECT document FROM loans WHERE pile >= ? GROUP BY document ORDER BY max(number)"
        return self.sql.column(query, among)

    def seen_by(self, worker: str) -> list[int]:
        """The documents that were lent to this worker, the latest first."""
        query = "SELECT document FROM loans WHERE worker = ? ORDER BY number DESC"
        return self.sql.column(query, worker)

    def skipped(self) -> list[int]:
        """The documents with no vote that someone skipped, or that screening has gone past.

        A blank row or a lost batch leaves such a gap among the likeliest positives. A task that is
        given back before any later one is labelled leaves none.
        """
        lent, in_batches = self.handed_out(1), self.in_batches()
        while lent and lent[-1] not in self.votes.labels:
            lent.pop()
        last_batch = [loan.batch for loan in in_batches if [loan.document] == lent[-1:]][-1:]
        lent += [loan.document for loan in in_batches if loan.batch in last_batch]
        on_loan = {loan.document for loan in self.current()}
        gaps = [document for document in lent if document not in on_loan]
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
