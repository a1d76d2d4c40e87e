"""The labels that follow from the log of answers, and who can still be asked."""

from collections import defaultdict
from sqlite3 import Connection
from typing import TypeVar

import numpy as np

from trisim.core.arrays import Codes, Flags
from trisim.labelling.store import answers, loans, records
from trisim.labelling.store.answers import LEAD

Key = TypeVar("Key")
Value = TypeVar("Value")


class Votes:
    """A worker's last entry for a document is their vote.

    The label is the lead's answer, or else the majority of at least `needed` votes. Threads share
    this object, so use it only inside a transaction.
    """

    def __init__(self, needed: int) -> None:
        self.needed = needed
        self.standing: dict[int, dict[str, int]] = {}  # each document's votes, by worker
        self.labels: dict[int, bool] = {}  # in the order of labelling
        self.leaning: dict[int, bool] = {}  # the labels, and majorities that are not yet final
        self.undecided: dict[int, None] = {}  # have votes but no label; the oldest first
        self.joined: set[int] = set()  # are labelled with another document, so have no label
        self.parted: list[int] = []  # were taken out of a group, and have no label yet
        self._last_read = 0

    def catch_up(self, db: Connection) -> None:
        """Apply what anyone has logged, joined or parted since the last call."""
        joins, before = records.joins(db), self.joined
        self.joined = {document for document, kept in joins.items() if kept is not None}
        for document in before ^ self.joined:
            self._count(document)
        for number, document, worker, answer in answers.since(db, self._last_read):
            given = self.standing.setdefault(document, {})
            _keep_if(answer is not None, given, worker, answer or 0)
            self._count(document)
            self._last_read = number
        self.parted = [n for n, kept in joins.items() if kept is None and n not in self.labels]

    def _count(self, document: int) -> None:
        votes = {} if document in self.joined else self.standing.get(document, {})
        margin = 2 * votes[LEAD] - 1 if LEAD in votes else 2 * sum(votes.values()) - len(votes)
        final = margin and (LEAD in votes or len(votes) >= self.needed)
        _keep_if(margin, self.leaning, document, margin > 0)
        _keep_if(final, self.labels, document, margin > 0)
        _keep_if(votes and not final, self.undecided, document, None)

    def wanted(self, document: int) -> int:
        """How many more answers to ask for. A tie wants one."""
        if document in self.labels or document in self.joined:
            return 0
        return max(1, self.needed - len(self.standing.get(document, ())))

    def curve(self, points: int) -> list[tuple[int, int]]:
        """The labels given and the positives found, at no more than this many points."""
        found = np.cumsum([0, *self.labels.values()])
        steps = np.unique(np.linspace(0, len(found) - 1, points).round().astype(int))
        return list(zip(steps.tolist(), found[steps].tolist(), strict=True))

    def of_labellers(self, document: int) -> dict[str, int]:
        votes = self.standing.get(document, {})
        return {worker: answer for worker, answer in votes.items() if worker != LEAD}

    def tally(self, document: int) -> tuple[int, int]:
        """The labellers' numbers of yes and no votes."""
        votes = self.of_labellers(document).values()
        return sum(votes), len(votes) - sum(votes)


class Vacancies:
    """Who can still be given a document, in view of its answers and its current loans."""

    def __init__(self, db: Connection, votes: Votes) -> None:
        votes.catch_up(db)
        self.votes = votes
        self.holders: dict[int, list[str | None]] = defaultdict(list)
        for loan in loans.current(db):
            self.holders[loan.document].append(loan.worker)

    def allow(self, document: int, worker: str | None) -> bool:
        holders = self.holders.get(document, [])
        if holders and (worker is None or None in holders or worker in holders):
            return False
        answered = worker in self.votes.standing.get(document, ())
        return not answered and self.votes.wanted(document) > len(holders)


def as_arrays(labels: dict[int, bool]) -> tuple[Codes, Flags]:
    return np.fromiter(labels, np.intp), np.fromiter(labels.values(), bool)


def _keep_if(condition: object, items: dict[Key, Value], key: Key, value: Value) -> None:
    if condition:
        items[key] = value
    else:
        items.pop(key, None)
