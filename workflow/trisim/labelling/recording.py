"""Record a table of answers: all of it or none, and only what is new."""

import dataclasses
import html
from collections import defaultdict
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Self

import pandas as pd

from trisim.core.errors import parameter
from trisim.core.wording import count
from trisim.data import names
from trisim.data.cells import as_text, yes_no
from trisim.data.table import Table
from trisim.labelling.store import loans, records
from trisim.labelling.store.answers import LEAD, Entry, append, logged
from trisim.labelling.texts import same_text
from trisim.labelling.votes import Votes

UNNAMED = "(unnamed)"
EXPORTED = "(exported)"  # a table with this column holds a queue's labels, some perhaps corrected


@dataclass(frozen=True)
class Receipt:
    """What recording did. All but `returned` count answers."""

    new: int
    repeated: int  # were recorded before, and stand
    outdated: int  # were recorded before, and have since been withdrawn or replaced
    blank: int
    rejected: int
    withdrawn: int  # earlier answers that no longer stand
    returned: int  # unanswered tasks that are free again

    @property
    def summary(self) -> str:
        restore = f"({parameter('replace')} restores them)"
        parts = [
            ("{} already recorded", self.repeated, "answer"),
            (f"left out {{}} withdrawn or replaced before {restore}", self.outdated, "answer"),
            ("skipped {}", self.blank, "blank answer"),
            ("left out {}", self.rejected, "rejected answer"),
            ("withdrew {}", self.withdrawn, "earlier answer"),
            ("{} returned to the queue", self.returned, "unanswered task"),
        ]
        notes = [text.format(count(number, noun)) for text, number, noun in parts if number]
        return "; ".join([f"Recorded {count(self.new, 'new answer')}", *notes]) + "."


@dataclass(frozen=True)
class Sheet:
    """A table of answers that has been checked against the queue's documents."""

    table: Table
    answers: dict[tuple[int, str], tuple[int, object]]  # (document, worker): (answer, row)
    rejected: set[tuple[int, str]]
    ids: dict[int, str]  # every document that it lists
    blank: int

    @classmethod
    def check(cls, db: Connection, table: Table, labeller: str | None = None) -> Self:
        def optional(name: str) -> pd.Series:
            return table.cells.get(name, pd.Series("", table.cells.index))

        ids = as_text(table.cells[table.column("id", names.ID, choosable=False)])
        cells = as_text(table.cells[table.column("answer", ["answer"], choosable=False)])
        workers = as_text(optional("worker")).replace("", as_text([labeller])[0] or UNNAMED)
        refused = yes_no(optional("rejected")) == 1
        texts = optional("text").astype("string").fillna("")
        answers: dict[tuple[int, str], tuple[int, object]] = {}
        rejected, listed, blank = set(), dict[int, str](), 0
        parts = (table.cells.index, ids, workers, cells, yes_no(cells), refused, texts)
        for row, id, worker, cell, value, is_refused, text in zip(
            *(part.tolist() for part in parts), strict=True
        ):
            if not id and not cell:
                continue
            document = _document(db, table, row, id, text)
            listed.setdefault(document, id)
            if is_refused:
                rejected.add((document, worker))
            elif not cell:
                blank += 1
            elif value not in (0, 1):
                raise table.error(
                    f"cannot read the answer {cell[:60]!r}. Use yes or no, 1 or 0, or true or "
                    "false, or leave it empty.",
                    row,
                )
            elif answers.setdefault((document, worker), (int(value), row))[0] != value:
                earlier = table.place(answers[document, worker][1]).removeprefix(f"{table.name}, ")
                twin = "" if listed[document] == id else f", its duplicate {listed[document]!r}"
                raise table.error(
                    f"the answer to {id!r} contradicts {earlier}{twin}. Keep one, or tell the "
                    "workers apart in a worker column.",
                    row,
                )
        return cls(table, answers, rejected - answers.keys(), listed, blank)


def record(db: Connection, votes: Votes, sheet: Sheet, replace: bool, partial: bool) -> Receipt:
    """Log the sheet's new answers, and end the loans of the tasks that came back."""
    if not sheet.answers and not sheet.rejected:
        raise sheet.table.error("no row has an answer. Fill in the answers, and save the file.")
    listed = len(sheet.answers)
    if EXPORTED in sheet.table.cells:  # a label that comes back as it went is no further vote
        corrections = {
            (document, worker): given
            for (document, worker), given in sheet.answers.items()
            if worker not in (UNNAMED, LEAD) or votes.labels.get(document) != given[0]
        }
        sheet = dataclasses.replace(sheet, answers=corrections)
    if votes.needed > 1 and any(worker == UNNAMED for _, worker in sheet.answers):
        raise sheet.table.error(
            f"this queue asks {votes.needed} people about each document, so it must know who "
            f"answered. Name them with {parameter('labeller')}, or give {LEAD!r} for final labels."
        )

    def standing(document: int, worker: str) -> int | None:
        return votes.standing.get(document, {}).get(worker)

    differing = {
        Entry(*key, answer)
        for key, (answer, _) in sheet.answers.items()
        if standing(*key) != answer
    }
    # An entry is logged once, so an old file cannot bring back what has been corrected since.
    entries = {Entry(*key, answer) for key, (answer, _) in sheet.answers.items()}
    entries |= {Entry(*key, None) for key in sheet.rejected}
    entries -= logged(db)
    if replace:
        entries |= differing | {
            Entry(document, worker, None)
            for document, _ in sheet.answers
            for worker in votes.standing.get(document, ())
            if (document, worker) not in sheet.answers
        }
    else:
        for (document, worker), (answer, row) in sheet.answers.items():
            if (document, worker, answer) in entries and standing(document, worker) is not None:
                raise sheet.table.error(
                    f"{sheet.ids[document]!r} already has the opposite answer from {worker!r}. "
                    f"To correct it, use {parameter('replace')}. If these are someone else's "
                    f"answers, name them with {parameter('labeller')}.",
                    row,
                )

    # Log in the order handed out, so that the order of the rows changes nothing.
    rank = {document: rank for rank, document in enumerate(loans.handed_out(db))}
    append(db, sorted(entries, key=lambda e: (rank.get(e[0], -1), sheet.ids[e[0]], e.worker)))
    new = sum(entry.answer is not None for entry in entries)
    withdrawn = sum(standing(document, worker) is not None for document, worker, _ in entries)
    return Receipt(
        new=new,
        repeated=listed - len(differing),
        outdated=len(differing) - new,
        blank=sheet.blank,
        rejected=len(sheet.rejected),
        withdrawn=withdrawn,
        returned=_end_loans(db, votes, sheet, entries, partial),
    )


def _end_loans(
    db: Connection, votes: Votes, sheet: Sheet, entries: set[Entry], partial: bool
) -> int:
    """End the loans of answered tasks and of complete batches. Count the unanswered tasks freed."""
    answered = defaultdict(set)  # by whom. `votes` must not see what may yet be rolled back.
    for document, worker, answer in entries:
        if answer is not None:
            answered[document].add(worker)
    touched, workers = {entry.document for entry in entries}, {entry.worker for entry in entries}
    batches = defaultdict(set)
    for loan in loans.in_batches(db):
        if loan.worker is None or loan.worker in workers:
            batches[loan.batch].add(loan.document)
    back = [n for n, tasks in batches.items() if tasks & touched and tasks <= sheet.ids.keys()]
    # Blank tasks from batch 1 may have been lent again as batch 2. Batch 1's sheet then lists all
    # of batch 2 as well, but batch 2 has not come back.
    back = [n for n in back if not any(batches[n] < batches[other] for other in back)]

    def is_done(loan: loans.Loan) -> bool:
        given = answered.get(loan.document, set())
        enough = len(given | votes.standing.get(loan.document, {}).keys()) >= votes.needed
        return bool(given) and (enough or not given.isdisjoint({LEAD, loan.worker}))

    running = [loan for loan in loans.current(db) if loan.batch is not None]
    done = {loan.number for loan in running if is_done(loan)}
    returned = set() if partial else {loan.number for loan in running if loan.batch in back} - done
    loans.end(db, done | returned)
    return len(returned)


def _document(db: Connection, table: Table, row: object, id: str, text: str) -> int:
    """The document that a row is about."""
    # Mechanical Turk returns an id as it was escaped, and Label Studio keeps a CSV's formula guard.
    for spelling in (id, html.unescape(id), id.removeprefix("'")):
        if found := records.find(db, spelling):
            break
    else:
        problem = f"the queue has no document {id[:60]!r}" if id else "the id is empty"
        raise table.error(f"{problem}. Correct the id or remove the row.", row)
    # A known id can still be wrong: 7 may be another queue's, or 007 after a spreadsheet.
    if not same_text(text, found[1].text):
        raise table.error(
            f"the text is not that of the queue's document {id!r}. Was the id changed, or "
            "is this another queue's batch? If the id is right, empty the text.",
            row,
        )
    return found[0]
