"""List and search a queue's documents. A labeller sees only those that they have worked on."""

from collections.abc import Iterable
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from trisim.core.arrays import Codes, Flags
from trisim.data.citations import doi
from trisim.labelling.store import search
from trisim.labelling.store.records import Record
from trisim.labelling.store.tables import Tables
from trisim.labelling.store.votes import LEAD, Remark

PAGE_SIZE = 20
_OUTCOMES: dict[int | None, str] = {0: "no", 1: "yes"}


class Filter(BaseModel):
    """The filters of the document list. A document must meet every condition that is set."""

    words: Annotated[str, Field(max_length=500)] = ""
    label: Literal["", "yes", "no", "none"] = ""  # for a labeller, this filters their own answer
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
        """The parsed search. A DOI that was typed as a URL is reduced to the bare DOI."""
        return search.parse(" ".join(doi(word) or word for word in self.words.split()))

    @property
    def marks(self) -> tuple[str, ...]:
        """The words and phrases to highlight."""
        return tuple(p.strip("( ,)") for some in self.query for x in some for p in search.parts(x))


class Card(NamedTuple):
    records: list[tuple[Record, dict[str, str]]]  # the shown one and its duplicates, with fields
    label: bool | None
    said: dict[str, tuple[str, Remark]]  # by worker: "yes", "no", "skip" or "", and their remark


class Listing(NamedTuple):
    total: int
    before: int  # how many matching documents are on earlier pages
    cards: list[Card]
    previous: int | None  # where the neighbouring pages start
    next: int | None
    unindexed: int  # how many documents a search cannot find yet


def listing(db: Tables, wanted: Filter, viewer: str) -> Listing:
    order, is_found = matching(db, wanted, viewer)
    found = order[is_found]
    before = int(is_found[: np.argmax(order == wanted.start)].sum()) if len(found) else 0
    after = before + PAGE_SIZE
    return Listing(
        len(found),
        before,
        cards(db, found[before:after].tolist(), viewer),
        int(found[max(0, before - PAGE_SIZE)]) if before else None,
        int(found[after]) if after < len(found) else None,
        db.search.waiting() if wanted.words else 0,
    )


def matching(db: Tables, wanted: Filter, viewer: str) -> tuple[Codes, Flags]:
    """Return document numbers in display order, and a flag for each that passes the filter.

    A labeller's list has only the documents that they worked on, latest first.
    """
    votes, is_lead, keep = db.votes, viewer == LEAD, np.ones(db.records.next_number(), bool)

    def only(documents: Iterable[int]) -> None:
        numbers = documents if isinstance(documents, np.ndarray) else np.fromiter(documents, int)
        keep[np.bincount(numbers, minlength=len(keep)) == 0] = False

    worker = wanted.labeller if is_lead else viewer
    own = db.remarks.outcomes(worker) if worker else {}
    labels = votes.labels if is_lead else {n: o == "yes" for n, o in own.items() if o != "skip"}
    remarks = [one for one in db.remarks.all() if worker in ("", one.worker)]
    keep[list(votes.joined)] = False
    if worker:
        only(own)
    if wanted.label == "none":
        keep[list(labels)] = False
    elif wanted.label:
        only(n for n, label in labels.items() if label == (wanted.label == "yes"))
    if wanted.skipped:
        # With no labeller chosen, also list documents left blank, since they too delay stopping.
        gaps = [] if worker else db.loans.skipped()
        only([*gaps, *(one.document for one in remarks if one.skipped)])
    if wanted.noted:
        only(one.document for one in remarks if one.note)
    if wanted.disputed and is_lead:
        only(n for n, given in votes.standing.items() if 0 < sum(given.values()) < len(given))
    if wanted.unsettled and is_lead:
        keep[[n for n, given in votes.standing.items() if LEAD in given]] = False
    if wanted.merged and is_lead:
        only(db.records.with_duplicates())
    if query := wanted.query:
        noted = [one for one in remarks if one.note]
        by_note = [noted[n].document for n in search.in_texts([one.note for one in noted], query)]
        kept = np.arange(len(keep))  # a match in a joined document counts for its group
        for number, other in db.records.joins().items():
            kept[number] = number if other is None else other
        hits = kept[db.search.find(query, in_fields=is_lead)]
        only(np.append(hits, np.array(by_note, np.intp)))
    order = np.arange(len(keep))
    if not is_lead:  # a labeller sees their latest document first
        order = np.fromiter(dict.fromkeys([*db.loans.seen_by(viewer), *reversed(own)]), int)
    if named := db.records.find(wanted.words.strip()):  # an exact id is listed first
        order = np.append(named[0], order[order != named[0]])
    return order, keep[order]


def cards(db: Tables, documents: list[int], viewer: str) -> list[Card]:
    """Build each document's entry. A labeller sees only their own answers and the shown fields."""
    is_lead, groups = viewer == LEAD, db.records.groups(documents)
    names = db.settings["fields" if is_lead else "show"]
    remarks = [one for one in db.remarks.all() if one.document in groups]
    found = []
    for number, group in groups.items():
        votes = db.votes.standing.get(number, {})
        by_worker = {worker: Remark(number, worker) for worker in votes}
        by_worker |= {one.worker: one for one in remarks if one.document == number}
        if not is_lead:  # show the text that the labeller was given
            fullest = db.records.fullest(number)
            group = [group[0]._replace(text=fullest.text, title_length=fullest.title_length)]
        said = {
            worker: (_OUTCOMES.get(votes.get(worker), "skip" * one.skipped), one)
            for worker, one in by_worker.items()
            if viewer in (LEAD, worker) and (worker in votes or one.skipped or one.note)
        }
        shown = [(record, record.shown_fields(names)) for record in group]
        found.append(Card(shown, db.votes.labels.get(number) if is_lead else None, said))
    return found
