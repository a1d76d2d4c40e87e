"""Where labellers agree and disagree, and the lead's last word."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple

from trisim.core.errors import InputError
from trisim.labelling.api import LabellingQueue
from trisim.labelling.store import records
from trisim.labelling.store.answers import LEAD, Entry, append, remarks
from trisim.labelling.votes import Votes

_LISTED = 30  # disagreements, and notes


class Labeller(NamedTuple):
    """Each of their answers is paired with every other labeller's answer to that document."""

    name: str
    answers: int
    positives: int
    pairs: int
    agreement: float | None  # the share of pairs that agree
    kappa: float | None  # Cohen's, over the same pairs


class Case(NamedTuple):
    document: int
    id: str
    text: str
    votes: dict[str, int]
    notes: list[tuple[str, str]]
    label: bool | None
    is_settled: bool


class Overview(NamedTuple):
    needed: int
    labels: list[bool]
    labellers: list[Labeller]
    disputed: int
    unsettled: int
    cases: list[Case]
    notes: list[tuple[str, str, str]]


def labellers(votes: Votes, others: Iterable[str] = ()) -> list[Labeller]:
    """Everyone who has answered, and these `others`."""
    given: dict[str, Counter[int]] = defaultdict(Counter, {name: Counter() for name in others})
    pairs: dict[str, Counter[tuple[int, int]]] = defaultdict(Counter)
    for document in votes.standing:
        yes, no = votes.tally(document)
        for name, answer in votes.of_labellers(document).items():
            given[name][answer] += 1
            pairs[name][answer, 1] += yes - answer
            pairs[name][answer, 0] += no - (1 - answer)
    found = []
    for name in sorted(given):
        both, agreement, kappa = pairs[name], None, None
        if total := both.total():
            agreement = (both[1, 1] + both[0, 0]) / total
            mine, theirs = (both[1, 1] + both[1, 0]) / total, (both[1, 1] + both[0, 1]) / total
            chance = mine * theirs + (1 - mine) * (1 - theirs)
            kappa = (agreement - chance) / (1 - chance) if chance < 1 else None
        found.append(Labeller(name, given[name].total(), given[name][1], total, agreement, kappa))
    return found


def disputed(votes: Votes) -> list[int]:
    """Documents with both a yes and a no: ties first, and last those that the lead has settled."""
    split = [document for document in reversed(votes.standing) if all(votes.tally(document))]
    return sorted(split, key=lambda n: (LEAD in votes.standing[n], n in votes.leaning))


def case(db: Connection, votes: Votes, document: int, notes: list[tuple[int, str, str]]) -> Case:
    return Case(
        document,
        records.document(db, document).id,
        records.document(db, document).text,
        votes.of_labellers(document),
        [(worker, note) for about, worker, note in notes if about == document],
        votes.labels.get(document),
        LEAD in votes.standing[document],
    )


def overview(queue: LabellingQueue, others: Iterable[str]) -> Overview:
    with queue.connection.reading() as db:
        votes = queue.connection.votes
        votes.catch_up(db)
        split = disputed(votes)
        notes = [(one.document, one.worker, one.note) for one in remarks(db) if one.note]
        return Overview(
            votes.needed,
            list(votes.labels.values()),
            labellers(votes, others),
            len(split),
            sum(LEAD not in votes.standing[document] for document in split),
            [case(db, votes, document, notes) for document in split[:_LISTED]],
            [(records.document(db, n).id, who, note) for n, who, note in notes[::-1][:_LISTED]],
        )


def settle(queue: LabellingQueue, document: int, label: bool | None) -> None:
    """Give the final label, or with None take it back. The labellers' answers stay."""
    with queue.connection.writing() as db:
        if document >= records.revision(db).documents:
            raise InputError("the queue has no such document.")
        append(db, [Entry(document, LEAD, label)])
