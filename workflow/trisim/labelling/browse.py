"""Finding documents, and what was said about each. A labeller finds only their own."""

from collections.abc import Iterable
from sqlite3 import Connection
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from trisim.core.arrays import Codes, Flags
from trisim.data.citations import doi
from trisim.labelling import form
from trisim.labelling.session import outcomes
from trisim.labelling.status import skipped_documents
from trisim.labelling.store import answers, loans, records, search, settings
from trisim.labelling.store.answers import LEAD, Remark
from trisim.labelling.store.records import Record
from trisim.labelling.votes import Votes

PAGE_SIZE = 20
LONGEST_SEARCH = 500
_OUTCOMES: dict[int | None, str] = {0: "no", 1: "yes"}


class Filter(BaseModel):
    """A document is listed if it meets every condition that is set."""

    words: Annotated[str, Field(max_length=LONGEST_SEARCH)] = ""
    label: Literal["", "yes", "no", "none"] = ""  # for a labeller, their own answer
    labeller: str = ""  # who answered or skipped it
    skipped: bool = False
    noted: bool = False
    disputed: bool = False  # it has both a yes and a no, counting the lead's
    unsettled: bool = False  # the lead has not labelled it
    merged: bool = False
    # A page starts at a document, not at a position, so labelling one page does not shift the next.
    start: int | None = None

    @property
    def query(self) -> search.Query:
        """A DOI is found whether it is typed as an address or not."""
        return search.parse(" ".join(doi(word) or word for word in self.words.split()))

    @property
    def marks(self) -> tuple[str, ...]:
        return tuple(p.strip("( ,)") for some in self.query for x in some for p in search.parts(x))


class Said(NamedTuple):
    outcome: str  # "yes", "no", "skip", or "" if there is only a note
    reason: str
    note: str


class Card(NamedTuple):
    records: list[tuple[Record, dict[str, str]]]  # with their fields; then any duplicates
    label: bool | None
    said: dict[str, Said]  # by worker


class Listing(NamedTuple):
    total: int
    before: int  # how many are on earlier pages
    cards: list[Card]
    previous: int | None  # where the neighbouring pages start
    next: int | None
    unindexed: int  # how many documents a search cannot find yet


def listing(db: Connection, votes: Votes, wanted: Filter, viewer: str) -> Listing:
    order, is_found = matching(db, votes, wanted, viewer)
    found = order[is_found]
    before = int(is_found[: np.argmax(order == wanted.start)].sum()) if len(found) else 0
    after = before + PAGE_SIZE
    return Listing(
        len(found),
        before,
        cards(db, votes, found[before:after].tolist(), viewer),
        int(found[max(0, before - PAGE_SIZE)]) if before else None,
        int(found[after]) if after < len(found) else None,
        search.waiting(db) if wanted.words else 0,
    )


def matching(db: Connection, votes: Votes, wanted: Filter, viewer: str) -> tuple[Codes, Flags]:
    """The documents in the order in which `viewer` sees them, and which of those are wanted."""
    votes.catch_up(db)
    is_lead, keep = viewer == LEAD, np.ones(records.revision(db).documents, bool)

    def only(documents: Iterable[int]) -> None:
        numbers = documents if isinstance(documents, np.ndarray) else np.fromiter(documents, int)
        keep[np.bincount(numbers, minlength=len(keep)) == 0] = False

    worker = wanted.labeller if is_lead else viewer
    own = outcomes(db, votes, worker) if worker else {}
    labels = votes.labels if is_lead else {n: o == "yes" for n, o in own.items() if o != "skip"}
    remarks = [one for one in answers.remarks(db) if worker in ("", one.worker)]
    keep[list(votes.joined)] = False
    if worker:
        only(own)
    if wanted.label == "none":
        keep[list(labels)] = False
    elif wanted.label:
        only(n for n, label in labels.items() if label == (wanted.label == "yes"))
    if wanted.skipped:
        # Without a labeller, this includes all that hold the stop back, such as a sheet's blanks.
        gaps = [] if worker else skipped_documents(db, votes)
        only([*gaps, *(one.document for one in remarks if one.skipped)])
    if wanted.noted:
        only(one.document for one in remarks if one.note)
    if wanted.disputed and is_lead:
        only(n for n, given in votes.standing.items() if 0 < sum(given.values()) < len(given))
    if wanted.unsettled and is_lead:
        keep[[n for n, given in votes.standing.items() if LEAD in given]] = False
    if wanted.merged and is_lead:
        only(records.with_duplicates(db))
    if query := wanted.query:
        noted = [one for one in remarks if one.note]
        by_note = [noted[n].document for n in search.in_texts([one.note for one in noted], query)]
        kept = np.arange(len(keep))  # a joined document's words find its group
        for number, other in records.joins(db).items():
            kept[number] = number if other is None else other
        hits = kept[search.in_records(db, query, in_fields=is_lead)]
        only(np.append(hits, np.array(by_note, np.intp)))
    order = np.arange(len(keep))
    if not is_lead:  # the latest first
        order = np.fromiter(dict.fromkeys([*loans.seen_by(db, viewer)[::-1], *reversed(own)]), int)
    if named := records.find(db, wanted.words.strip()):  # many texts may hold an id such as 42
        order = np.append(named[0], order[order != named[0]])
    return order, keep[order]


def cards(db: Connection, votes: Votes, documents: list[int], viewer: str) -> list[Card]:
    """A labeller gets neither other people's answers nor the fields that the lead has not shown."""
    votes.catch_up(db)
    is_lead = viewer == LEAD
    names, groups = settings.get(db, "fields" if is_lead else "show"), records.groups(db, documents)
    remarks = [one for one in answers.remarks(db) if one.document in groups]
    found = []
    for number, group in groups.items():
        given = votes.standing.get(number, {})
        by_worker = {worker: Remark(number, worker) for worker in given}
        by_worker |= {one.worker: one for one in remarks if one.document == number}
        if not is_lead:  # as it was on their screen
            fullest = records.fullest(db, number)
            group = [group[0]._replace(text=fullest.text, title_length=fullest.title_length)]
        said = {
            worker: Said(_OUTCOMES.get(given.get(worker), "skip" * one.skipped), *one[3:])
            for worker, one in by_worker.items()
            if viewer in (LEAD, worker) and (worker in given or one.skipped or one.note)
        }
        shown = [(record, form.cells(record, names)) for record in group]
        found.append(Card(shown, votes.labels.get(number) if is_lead else None, said))
    return found
