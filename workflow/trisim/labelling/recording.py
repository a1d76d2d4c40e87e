"""Record a table of answers: all of it or none, and only what is new."""

import dataclasses
import html
import re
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
from trisim.labelling import remarks
from trisim.labelling.exports import fields_of
from trisim.labelling.store import answers as answer_log
from trisim.labelling.store import loans, records
from trisim.labelling.store.answers import LEAD, Entry, append, logged
from trisim.labelling.store.records import Record
from trisim.labelling.texts import same_text
from trisim.labelling.votes import Votes

UNNAMED = "(unnamed)"
EXPORTED = "(exported)"  # a table with this column holds a queue's labels, some perhaps corrected
ID_ADVICE = "(advice on ids)"  # a column that says what to do if a row's id is wrong
_MAYBE = re.compile(r"maybe|skip(?:ped)?|unsure|not sure|unclear|uncertain|\?+", re.IGNORECASE)


@dataclass(frozen=True)
class Receipt:
    """What recording did. All but `returned` and `remarks` count answers."""

    new: int
    repeated: int  # were recorded before, and stand
    outdated: int  # were recorded before, and have since been withdrawn or replaced
    blank: int
    rejected: int
    withdrawn: int  # earlier answers that no longer stand
    returned: int  # unanswered tasks that are free again
    skipped: int  # were "maybe"
    remarks: int  # rows with a new reason or note

    @property
    def summary(self) -> str:
        restore = f"({parameter('replace')} restores them)"
        parts = [
            ("{} already recorded", self.repeated, "answer"),
            (f"left out {{}} withdrawn or replaced before {restore}", self.outdated, "answer"),
            ("kept the reasons and notes of {}", self.remarks, "row"),
            ("took {} of maybe as skipped", self.skipped, "answer"),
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
    skips: set[tuple[int, str]]
    said: dict[tuple[int, str], list[remarks.Cell]]

    @classmethod
    def check(cls, db: Connection, table: Table, labeller: str | None = None) -> Self:
        def optional(name: str) -> pd.Series:
            return table.cells.get(name, pd.Series("", table.cells.index))

        ids = as_text(table.cells[table.column("id", names.ID, choosable=False)])
        cells = as_text(table.cells[table.column("answer", ["answer"], choosable=False)])
        workers = as_text(optional("worker")).replace("", as_text([labeller])[0] or UNNAMED)
        workers = workers.map(answer_log.spellings(db, set(workers)))
        remark_columns = filter(remarks.holds_remarks, table.cells.columns)
        columns = {name: as_text(table.cells[name]).tolist() for name in remark_columns}
        skips, said = set(), defaultdict(list)
        refused = yes_no(optional("rejected")) == 1
        texts = optional("text").astype("string").fillna("")
        answers: dict[tuple[int, str], tuple[int, object]] = {}
        rejected, listed, blank = set(), dict[int, str](), 0
        parts = (table.cells.index, ids, workers, cells, yes_no(cells), refused, texts)
        rows = zip(*(part.tolist() for part in parts), strict=True)
        for position, (row, id, worker, cell, value, is_refused, text) in enumerate(rows):
            if not id and not cell:
                continue
            document, stored = _document(db, table, row, id, text)
            listed.setdefault(document, id)
            for name, column in () if is_refused else columns.items():
                # The corpus itself may have had a column of notes.
                if (words := column[position]) and not _is_field(words, stored, name):
                    is_reason = value == 0 and remarks.holds_reasons(name)
                    said[document, worker].append(remarks.Cell(words, is_reason))
            if is_refused:
                rejected.add((document, worker))
            elif not cell:
                blank += 1
            elif _MAYBE.fullmatch(cell):
                skips.add((document, worker))
            elif value not in (0, 1):
                raise table.error(
                    f"cannot read the answer {cell[:60]!r}. Use yes or no, 1 or 0, true or "
                    "false, or maybe, or leave it empty.",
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
        rejected, skips = rejected - answers.keys(), skips - answers.keys()
        return cls(table, answers, rejected, listed, blank, skips, said)


def record(db: Connection, votes: Votes, sheet: Sheet, replace: bool, partial: bool) -> Receipt:
    """Log the sheet's new answers, and end the loans of the tasks that came back."""
    if not (sheet.answers or sheet.rejected or sheet.skips or sheet.said):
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
            for document, _ in (*sheet.answers, *sheet.skips)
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
    # A maybe does not take the place of an answer, unless that has just been withdrawn.
    skips = {key for key in sheet.skips if replace or standing(*key) is None}
    for key in sorted(skips):
        answer_log.remark(db, *key, skipped=True)
    outdated = {entry[:2] for entry in differing - entries}
    withdrawn = sum(standing(document, worker) is not None for document, worker, _ in entries)
    return Receipt(
        new=new,
        repeated=listed - len(differing),
        outdated=len(outdated) + len(sheet.skips - skips),
        blank=sheet.blank,
        rejected=len(sheet.rejected),
        withdrawn=withdrawn,
        returned=_end_loans(db, votes, sheet, entries | {Entry(*k, None) for k in skips}, partial),
        skipped=len(skips),
        remarks=_keep_remarks(db, votes, sheet, outdated, replace),
    )


def _keep_remarks(
    db: Connection, votes: Votes, sheet: Sheet, outdated: set[tuple[int, str]], replace: bool
) -> int:
    """An export holds what the queue knows already. A reason corrected in it is the lead's."""
    is_export, changed = EXPORTED in sheet.table.cells, 0
    exported = remarks.reasons_and_notes(db, votes) if is_export else ()
    for document, worker in sorted(sheet.said.keys() - outdated):
        known = [line for some in exported for line in some.get(document, "").splitlines()]
        author = LEAD if is_export and replace and worker == UNNAMED else worker
        changed += remarks.keep(db, document, author, sheet.said[document, worker], known, replace)
    return changed


def _is_field(cell: str, record: Record, name: str) -> bool:
    field = fields_of(record).get(name, "")
    return cell.split() == record.text.split() or (bool(field) and same_text(cell, field))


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


def _document(db: Connection, table: Table, row: object, id: str, text: str) -> tuple[int, Record]:
    """The document that a row is about, and the row's own record."""
    # Mechanical Turk returns an id as it was escaped, and Label Studio keeps a CSV's formula guard.
    spellings = (id, html.unescape(id), id.removeprefix("'"))
    found = next(filter(None, (records.find(db, spelling) for spelling in spellings)), None)
    # A known id can still be wrong: 7 may be another queue's, or 007 after a spreadsheet.
    if found and (
        same_text(text, found[1].text) or same_text(text, records.fullest(db, found[0]).text)
    ):
        return found
    problem = f"the queue has no document {id[:60]!r}" if id else "the id is empty"
    advice = "Correct the id or remove the row."
    if found:
        problem = f"the text is not that of the queue's document {id!r}"
        advice = (
            "Was the id changed, or is this another queue's batch? "
            "If the id is right, empty the text."
        )
    advice = table.cells[ID_ADVICE].iloc[0] if ID_ADVICE in table.cells else advice
    raise table.error(f"{problem}. {advice}", row)
