"""The log of answers, the labels that follow from it, and the workers' reasons and notes."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np

from trisim.consensus.votes import Tally
from trisim.labelling.store.sql import Sql
from trisim.ordering.keywords import normalise

LEAD = "(lead)"  # the worker whose answer settles a document, and who has the last word on keywords
UNNAMED = "(unnamed)"  # the worker of a sheet that names nobody

Outcome = Literal["yes", "no", "skip"]


class Entry(NamedTuple):
    document: int
    worker: str
    answer: int | None  # None withdraws the worker's answer


class Votes:
    """The current votes and labels. A worker's vote is their last log entry for a document.

    A document's label is the vote of the queue's lead, if there is one. Otherwise it is the
    majority, once there are at least `needed` votes. The attributes show the log as it was when the
    transaction began, so a rollback never makes them wrong.
    """

    def __init__(self, sql: Sql) -> None:
        self.sql = sql
        self.needed = 1
        self.standing: dict[int, dict[str, int]] = {}  # each document's votes, by worker
        self.labels: dict[int, bool] = {}  # the final labels, in the order of labelling
        self.leaning: dict[int, bool] = {}  # the labels, and majorities that are not yet final
        self.undecided: dict[int, None] = {}  # documents with votes but no label, the oldest first
        self.joined: set[int] = set()  # documents that a user merged into another
        self.parted: list[int] = []  # documents taken out of a group, which have no label yet
        self._last_read = 0

    def catch_up(self, needed: int, joins: dict[int, int | None]) -> None:
        """Update the votes and labels from new answers, and from merged or separated documents."""
        self.needed, before = needed, self.joined
        self.joined = {document for document, kept in joins.items() if kept is not None}
        for document in before ^ self.joined:
            self._count(document)
        query = "SELECT number, document, worker, answer FROM answers WHERE number > ? ORDER BY 1"
        for number, document, worker, answer in self.sql.execute(query, (self._last_read,)):
            _keep_if(answer is not None, self.standing.setdefault(document, {}), worker, answer)
            self._count(document)
            self._last_read = number
        self.parted = [n for n, kept in joins.items() if kept is None and n not in self.labels]

    def _count(self, document: int) -> None:
        votes = {} if document in self.joined else self.standing.get(document, {})
        counted = [votes[LEAD]] if LEAD in votes else list(votes.values())
        winner = majority(counted.count(0), counted.count(1))
        is_final = winner is not None and (LEAD in votes or len(votes) >= self.needed)
        _keep_if(winner is not None, self.leaning, document, winner)
        _keep_if(is_final, self.labels, document, winner)
        _keep_if(bool(votes) and not is_final, self.undecided, document, None)

    def of(self, document: int, worker: str) -> int | None:
        return self.standing.get(document, {}).get(worker)

    def of_labellers(self, document: int) -> dict[str, int]:
        return {
            name: vote for name, vote in self.standing.get(document, {}).items() if name != LEAD
        }

    def wanted(self, document: int, worker: str | None) -> int:
        """How many more answers a document needs, or 0 if `worker` has voted. A tie needs one."""
        votes = self.standing.get(document, {})
        if document in self.labels or document in self.joined or worker in votes:
            return 0
        return max(1, self.needed - len(votes))

    def curve(self, points: int) -> list[tuple[int, int]]:
        """Return up to `points` pairs of (documents labelled, positives found), for a chart."""
        found = np.cumsum([0, *self.labels.values()])
        steps = np.unique(np.linspace(0, len(found) - 1, points).round().astype(int))
        return list(zip(steps.tolist(), found[steps].tolist(), strict=True))

    def append(self, entries: Collection[Entry]) -> None:
        """Append answers to the log.

        Each entry clears that worker's skip of the document. Unless the answer is no, it also
        clears the reason that the worker gave for an earlier no.
        """
        query = "INSERT INTO answers (document, worker, answer, recorded) VALUES (?, ?, ?, ?)"
        self.sql.executemany(query, ((*entry, time.time()) for entry in entries))
        query = """UPDATE remarks SET skipped = 0, reason = CASE ?3 WHEN 0 THEN reason ELSE '' END
            WHERE document = ?1 AND worker = ?2"""
        self.sql.executemany(query, entries)

    def logged(self) -> set[Entry]:
        """Return every entry ever logged, including those that were later replaced."""
        query = "SELECT document, worker, answer FROM answers"
        return set(map(Entry._make, self.sql.execute(query)))

    def workers(self) -> list[str]:
        """List everyone who has answered, skipped or had a link."""
        query = "SELECT worker FROM answers UNION SELECT worker FROM remarks UNION "
        return self.sql.column(query + "SELECT worker FROM links")

    def spellings(self, *names: str) -> list[str]:
        """Return worker names in their stored spelling, so that Ann and ann are one person."""
        known = dict.fromkeys(self.workers())
        first = {normalise(name): name for name in reversed([*known, *sorted(set(names))])}
        return [name if name in known else first[normalise(name)] for name in names]


@cache
def majority(no: float, yes: float) -> bool | None:
    """Whether yes wins with these numbers of votes, or None in a tie."""
    tally = Tally.of_matrix(np.array([[no, yes]], float))
    return bool(tally.winner[0]) if tally.n_leaders[0] == 1 else None


def _keep_if(condition: bool, items: dict[Any, Any], key: object, value: object) -> None:
    if condition:
        items[key] = value
    else:
        items.pop(key, None)


class Remark(NamedTuple):
    document: int
    worker: str
    skipped: bool = False
    reason: str = ""  # why the worker answered no
    note: str = ""


@dataclass
class Remarks:
    """What each worker said about a document, besides their answer."""

    sql: Sql
    votes: Votes

    def of(self, document: int, worker: str) -> Remark:
        query = "SELECT skipped, reason, note FROM remarks WHERE document = ? AND worker = ?"
        row = self.sql.execute(query, (document, worker)).fetchone()
        return Remark(document, worker, *row or ())

    def update(self, document: int, worker: str, **parts: Any) -> bool:
        """Set any of `skipped`, `reason` and `note`, and say whether that changed anything."""
        old = self.of(document, worker)
        if (new := old._replace(**parts)) != old:
            query = f"REPLACE INTO remarks ({', '.join(Remark._fields)}) VALUES (?, ?, ?, ?, ?)"
            self.sql.execute(query, new)
        return new != old

    def all(self) -> list[Remark]:
        """List every worker's skip, reason and note for each document, oldest first.

        If documents were merged as duplicates, a worker's remarks on them are combined into one.
        """
        query = """SELECT coalesce(kept, document), worker, skipped, reason, note
            FROM remarks LEFT JOIN joins USING (document) ORDER BY number"""
        found: dict[tuple[int, str], Remark] = {}
        for one in map(Remark._make, self.sql.execute(query)):
            if old := found.get(one[:2]):
                one = one._replace(reason=one.reason or old.reason, note=merged(old.note, one.note))
            found[one[:2]] = one
        return list(found.values())

    def skipped(self) -> list[int]:
        """List the documents that a worker skipped and has not answered. Some may be labelled."""
        return [remark.document for remark in self.all() if remark.skipped]

    def outcomes(self, worker: str) -> dict[int, Outcome]:
        """Map each document that a worker has answered or skipped to "yes", "no" or "skip"."""
        skips = (one.document for one in self.all() if one.worker == worker and one.skipped)
        found: dict[int, Outcome] = dict.fromkeys(skips, "skip")
        for document, votes in self.votes.standing.items():
            if worker in votes and document not in self.votes.joined:
                found[document] = "yes" if votes[worker] else "no"
        return found

    def reasons_and_notes(self) -> tuple[dict[int, str], dict[int, str]]:
        """Return the main reason for each excluded document, and every document's other remarks.

        The main reason is the lead's, or else the one that most labellers gave, or else the first.
        """
        remarks, spellings = self.all(), dict[str, str]()
        given: dict[int, Counter[str]] = defaultdict(Counter)
        for one in remarks:
            if one.reason and self.votes.labels.get(one.document) is False:
                reason = spellings.setdefault(one.reason.casefold(), one.reason)
                given[one.document][reason] += len(remarks) if one.worker == LEAD else 1
        reasons = {document: some.most_common(1)[0][0] for document, some in given.items()}
        notes = defaultdict(list)
        for one in remarks:
            if one.reason.casefold() not in ("", reasons.get(one.document, "").casefold()):
                notes[one.document].append(f"{one.worker}: Reason: {one.reason}")
            if one.note:
                notes[one.document].append(f"{one.worker}: {one.note}")
        return reasons, {document: "\n".join(lines) for document, lines in notes.items()}


def merged(old: str, new: str, seen: str = "") -> str:
    """Return the note `new`, preceded by any lines that someone else added to the stored note.

    `old` is the stored note, and `seen` is the version that the writer of `new` started from.
    """
    known = {*new.splitlines(), *seen.splitlines()}
    return "\n".join([*(line for line in old.splitlines() if line not in known), new]).strip()
