"""Check a table of answers and record the new ones. If any row is invalid, none is recorded."""

import html
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass

import pandas as pd

from trisim.core.errors import parameter
from trisim.core.wording import count
from trisim.data import names
from trisim.data.cells import as_text, yes_no
from trisim.data.table import Table, written_name
from trisim.labelling.store.loans import Loan
from trisim.labelling.store.records import Record
from trisim.labelling.store.tables import Tables
from trisim.labelling.store.votes import LEAD, UNNAMED, Entry

EXPORTED = "(exported)"  # this column marks a queue's own export, perhaps with corrected labels
ID_ADVICE = "(advice on ids)"  # a column that says what to do if a row's id is wrong
_MAYBE = re.compile(r"maybe|skip(?:ped)?|unsure|not sure|unclear|uncertain|\?+", re.IGNORECASE)
_REASON = re.compile("(?:exclusion)?reasons?(?:forexclusion)?")
_LONG_PART = 100  # an excerpt of this many letters identifies its document

Key = tuple[int, str]  # a document and a worker


@dataclass(frozen=True)
class Receipt:
    """What recording a table did. Each number counts answers, unless it says otherwise."""

    new: int
    repeated: int  # answers that were already recorded, and still count
    outdated: int  # answers that were already recorded, but later withdrawn or replaced
    blank: int
    rejected: int
    withdrawn: int  # earlier answers that this table withdrew or replaced
    returned: int  # unanswered tasks that are free again
    skipped: int  # answers of "maybe", which skip their documents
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


class Sheet:
    """A table of answers that has been checked against the queue, within one transaction."""

    def __init__(self, db: Tables, table: Table, labeller: str | None = None) -> None:
        self._db, self._table = db, table
        self._answers: dict[Key, int] = {}
        self._rows: dict[Key, object] = {}  # where each answer is, for messages
        self._ids: dict[int, str] = {}  # every document that the table lists
        self._rejected, self._skips, self._blank = set[Key](), set[Key](), 0
        self._said: dict[Key, list[tuple[str, bool]]] = defaultdict(list)  # (text, is a reason)

        def optional(name: str) -> pd.Series:
            return table.cells.get(name, pd.Series("", table.cells.index))

        ids = as_text(table.cells[table.column("id", names.ID, choosable=False)])
        cells = as_text(table.cells[table.column("answer", ["answer"], choosable=False)])
        named = as_text(optional("worker")).replace("", as_text([labeller])[0] or UNNAMED)
        remarks = {
            n: as_text(table.cells[n]).tolist() for n in table.cells if holds_remarks(str(n))
        }
        rejected = yes_no(optional("rejected")) == 1
        texts = optional("text").astype("string").fillna("")
        parts = (table.cells.index, ids, cells, yes_no(cells), rejected, texts)
        rows = zip(db.votes.spellings(*named), *(part.tolist() for part in parts), strict=True)
        for position, (worker, row, id, cell, value, is_rejected, text) in enumerate(rows):
            if not id and not cell:
                continue
            document, stored = self._document(row, id, text)
            self._ids.setdefault(document, id)
            if is_rejected:
                self._rejected.add((document, worker))
                continue
            self._take_answer((document, worker), row, id, cell, value)
            for name, column in remarks.items():
                # Ignore a cell that only repeats the corpus's own column of notes.
                if (words := column[position]) and not _is_field(words, stored, str(name)):
                    is_reason = value == 0 and bool(_REASON.fullmatch(names.plain(str(name))))
                    self._said[document, worker].append((words, is_reason))
        self._rejected -= self._answers.keys()
        self._skips -= self._answers.keys()

    def _document(self, row: object, id: str, text: str) -> tuple[int, Record]:
        """Find a row's document number and record, and refuse a text that does not fit the id."""
        # Mechanical Turk returns ids HTML-escaped, and Label Studio keeps a leading apostrophe.
        spellings, records = (id, html.unescape(id), id.removeprefix("'")), self._db.records
        found = next(filter(None, map(records.find, spellings)), None)
        if found is None:
            problem = f"the queue has no document {id[:60]!r}" if id else "the id is empty"
            advice = "Correct the id or remove the row."
        elif same_text(text, found[1].text) or same_text(text, records.fullest(found[0]).text):
            return found
        else:  # the id exists but may be wrong, as when a spreadsheet has turned 007 into 7
            problem = f"the text is not that of the queue's document {id!r}"
            advice = (
                "Was the id changed, or is this another queue's batch? "
                "If the id is right, empty the text."
            )
        advice = self._table.cells[ID_ADVICE].iloc[0] if ID_ADVICE in self._table.cells else advice
        raise self._table.error(f"{problem}. {advice}", row)

    def _take_answer(self, key: Key, row: object, id: str, cell: str, value: float) -> None:
        table, earlier_row = self._table, self._rows.get(key)
        if not cell:
            self._blank += 1
        elif _MAYBE.fullmatch(cell):
            self._skips.add(key)
        elif value not in (0, 1):
            raise table.error(
                f"cannot read the answer {cell[:60]!r}. Use yes or no, 1 or 0, true or false, or "
                "maybe, or leave it empty.",
                row,
            )
        elif key not in self._answers:
            self._answers[key], self._rows[key] = int(value), row
        elif self._answers[key] != value:
            earlier = table.place(earlier_row).removeprefix(f"{table.name}, ")
            twin = "" if self._ids[key[0]] == id else f", its duplicate {self._ids[key[0]]!r}"
            raise table.error(
                f"the answer to {id!r} contradicts {earlier}{twin}. Keep one, or tell the workers "
                "apart in a worker column.",
                row,
            )

    def is_recorded(self) -> bool:
        """Whether every answer and skip has been recorded, under any worker's name."""
        logged = {(entry.document, entry.answer) for entry in self._db.votes.logged()}
        seen = {document for document, _ in logged}.union(self._db.remarks.skipped())
        given = {(document, answer) for (document, _), answer in self._answers.items()}
        return given <= logged and all(document in seen for document, _ in self._skips)

    def record(self, replace: bool, partial: bool) -> Receipt:
        """Log the table's new answers, and end the loans of tasks that it answers or returns."""
        if not (self._answers or self._rejected or self._skips or self._said):
            raise self._table.error("no row has an answer. Fill in the answers, and save the file.")
        db, votes = self._db, self._db.votes
        given = [Entry(*key, answer) for key, answer in self._answers.items()]
        if EXPORTED in self._table.cells:  # an exported label is a vote only if it was changed
            given = [
                entry
                for entry in given
                if entry.worker not in (UNNAMED, LEAD)
                or votes.labels.get(entry.document) != entry.answer
            ]
        if votes.needed > 1 and any(entry.worker == UNNAMED for entry in given):
            raise self._table.error(
                f"this queue asks {votes.needed} people about each document, so it must know who "
                f"answered. Name them with {parameter('labeller')}, or give {LEAD!r} for final "
                "labels."
            )
        differing = {entry for entry in given if votes.of(*entry[:2]) != entry.answer}
        # Skip entries that were logged before, so that an old file cannot undo a correction.
        entries = {*given, *(Entry(*key, None) for key in self._rejected)} - votes.logged()
        asked = self._asked_again()
        entries |= {entry for entry in differing if {entry[:2], (entry.document, None)} & asked}
        if replace:
            entries |= differing | self._displaced({entry[:2] for entry in given})
        else:
            self._refuse_corrections([entry for entry in given if entry in entries])
        # Log in the order handed out, so that the order of the rows changes nothing.
        rank = {document: rank for rank, document in enumerate(db.loans.handed_out())}
        votes.append(sorted(entries, key=lambda e: (rank.get(e[0], -1), self._ids[e[0]], e.worker)))
        # A "maybe" skips a document only if the worker has no answer to it, or with `replace`.
        skips = {key for key in self._skips if replace or votes.of(*key) is None}
        for key in sorted(skips):
            db.remarks.update(*key, skipped=True)
        outdated = {entry[:2] for entry in differing - entries}
        return Receipt(
            new=sum(entry.answer is not None for entry in entries),
            repeated=len(self._answers) - len(differing),
            outdated=len(outdated) + len(self._skips - skips),
            blank=self._blank,
            rejected=len(self._rejected),
            withdrawn=sum(votes.of(*entry[:2]) is not None for entry in entries),
            returned=self._end_loans(entries | {Entry(*key, None) for key in skips}, partial),
            skipped=len(skips),
            remarks=self._keep_remarks(outdated, replace),
        )

    def _asked_again(self) -> set[tuple[int, str | None]]:
        """Return the (document, worker) loans that are still open in the batch that this table is.

        An answer to such a loan is new, even if the worker once gave it and it was withdrawn. The
        worker is None if the batch was for anyone.
        """
        loans, votes, batches = self._db.loans.in_batches(), self._db.votes, defaultdict(set)
        for loan in loans:
            batches[loan.batch].add(loan.document)
        own = {number for number, tasks in batches.items() if self._ids.keys() <= tasks}
        # A loan that wants several answers stays open after the first, so it proves nothing.
        return {
            (loan.document, loan.worker)
            for loan in loans
            if loan.due and loan.batch in own and (loan.worker or votes.needed == 1)
        }

    def _displaced(self, answered: set[Key]) -> set[Entry]:
        """Return log entries that withdraw the earlier votes that this table replaces.

        These are the votes on any document that the table answers or skips, except those of the
        (document, worker) pairs in `answered`.
        """
        return {
            Entry(document, worker, None)
            for document, _ in (*answered, *self._skips)
            for worker in self._db.votes.standing.get(document, ())
            if (document, worker) not in answered
        }

    def _refuse_corrections(self, entries: list[Entry]) -> None:
        is_export = EXPORTED in self._table.cells
        for document, worker, _ in entries:
            if is_export and worker == UNNAMED and document in self._db.votes.labels:
                raise self._table.error(
                    f"{self._ids[document]!r} has the opposite label in the queue. To correct it, "
                    f"use {parameter('replace')}.",
                    self._rows[document, worker],
                )
            if self._db.votes.of(document, worker) is not None:
                raise self._table.error(
                    f"{self._ids[document]!r} already has the opposite answer from {worker!r}. "
                    f"To correct it, use {parameter('replace')}. If these are someone else's "
                    f"answers, name them with {parameter('labeller')}.",
                    self._rows[document, worker],
                )

    def _keep_remarks(self, outdated: set[Key], replace: bool) -> int:
        """Save the table's new notes and reasons for a no, and return how many remarks changed.

        New note lines are appended. A replaced reason is kept in the note as "Earlier reason: ...",
        so that recording an old file cannot restore it. With `replace`, edits made in an exported
        file are credited to the queue's lead.
        """
        remarks, is_export, changed = self._db.remarks, EXPORTED in self._table.cells, 0
        exported = remarks.reasons_and_notes() if is_export else ()
        for document, worker in sorted(self._said.keys() - outdated):
            known = [line for some in exported for line in some.get(document, "").splitlines()]
            author = LEAD if is_export and replace and worker == UNNAMED else worker
            *_, reason, note = remarks.of(document, author)
            lines = note.splitlines()
            for text, is_reason in sorted(self._said[document, worker]):
                gave_way = f"Earlier reason: {text}" in lines
                if not is_reason:
                    lines += [line for line in text.splitlines() if line not in {*lines, *known}]
                elif text not in (reason, *known) and (replace or not gave_way):
                    lines += [f"Earlier reason: {reason}"] if reason else []
                    reason = text
            changed += remarks.update(document, author, reason=reason, note="\n".join(lines))
        return changed

    def _end_loans(self, entries: set[Entry], partial: bool) -> int:
        """End the loans of answered tasks, and return how many unanswered tasks were freed.

        Unanswered tasks are freed if the table lists their whole batch, unless `partial` is true.
        """
        loans, votes = self._db.loans, self._db.votes
        answered_by, batches = defaultdict(set), defaultdict(set)
        for document, worker, answer in entries:
            if answer is not None:
                answered_by[document].add(worker)
        touched, workers = {one.document for one in entries}, {one.worker for one in entries}
        for loan in loans.in_batches():
            if loan.worker is None or loan.worker in workers:
                batches[loan.batch].add(loan.document)
        back = [n for n, tasks in batches.items() if tasks & touched and tasks <= self._ids.keys()]
        # Ignore a batch that lies within a larger one. If batch 1's blank tasks were lent again as
        # batch 2, batch 1's sheet lists all of batch 2, although batch 2 has not come back.
        back = [n for n in back if not any(batches[n] < batches[other] for other in back)]

        def is_done(loan: Loan) -> bool:
            given = answered_by.get(loan.document, set())
            enough = len(given | votes.standing.get(loan.document, {}).keys()) >= votes.needed
            return bool(given) and (enough or not given.isdisjoint({LEAD, loan.worker}))

        running = [loan for loan in loans.current() if loan.batch is not None]
        done = set(filter(is_done, running))
        returned = set() if partial else {loan for loan in running if loan.batch in back} - done
        loans.set_due(done | returned, 0)
        return len(returned)


def holds_remarks(column: str) -> bool:
    """Whether a column with this name holds reasons or notes."""
    name = names.plain(written_name(column)).removeprefix("labeller")
    return name in names.COMMENT or bool(_REASON.fullmatch(name))


def _is_field(cell: str, record: Record, name: str) -> bool:
    """Whether a cell merely repeats the record's text, or the record's field called `name`."""
    field = record.exported_fields().get(name, "")
    return cell.split() == record.text.split() or (bool(field) and same_text(cell, field))


def same_text(given: str, stored: str) -> bool:
    """Whether `given` is the stored text or a part of it, allowing for a spreadsheet's damage."""
    if given == stored or given.split() in ([], stored.split()):
        return True
    lines = stored.split("\n")
    # A sheet may hold the title alone, or the text without it.
    parts = {stored, lines[0], "\n".join(lines[1:]), "\n".join(lines[2:]), lines[-1]} - {""}
    ours = {_letters(part) for part in parts}
    for text in (given, html.unescape(given.replace("<br>", " "))):
        theirs = _letters(text)
        if theirs in ours or (len(theirs) >= _LONG_PART and theirs in _letters(stored)):
            return True
    return any(_is_garbled(given, part) for part in parts)


def _is_garbled(given: str, stored: str) -> bool:
    """Whether `given` could be the `stored` text after a spreadsheet used the wrong encoding."""
    theirs = _letters(given)
    for encoding in ("cp1252", "cp1251", "cp932", "mac_roman"):
        if theirs == _letters(stored.encode().decode(encoding, "ignore")):
            return True
    # Accents turn into "?" or other accents. Any other script must come back as it was.
    plain = _letters(re.sub(r"[^\x00-\x7f]", "", stored))
    mostly_plain = len(plain) > 0.8 * len(_letters(stored))
    return mostly_plain and plain == _letters(re.sub("[\x80-\u024f\ufffd]", "", given))


def _letters(text: str) -> str:
    """Keep only letters, digits and pictographs, since spreadsheets change quotes and spaces."""
    folded = unicodedata.normalize("NFKC", text.replace("_x000D_", "")).casefold()
    return re.sub("[^\\w\u2600-\u27bf\U0001f000-\U0001faff]+", "", folded)
