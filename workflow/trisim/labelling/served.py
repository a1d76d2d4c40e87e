"""The `ServedQueue` class, which adds the web page's links, sessions and background work."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Lock, Thread
from typing import Any, NamedTuple

import numpy as np

from trisim.consensus.agreement import cohen
from trisim.core.errors import InputError
from trisim.data.cells import as_text
from trisim.io.keywords import Suggestion
from trisim.labelling import browse
from trisim.labelling.files import FileQueue
from trisim.labelling.session import Session
from trisim.labelling.store.votes import LEAD, UNNAMED
from trisim.ordering.keywords import normalise

LONGEST_NAME = 60
MOST_KEYWORDS = 200  # the most that one labeller can suggest
_INDEXED_AT_ONCE = 250  # records indexed in one transaction, during which labellers wait
_LULL_SECONDS = 0.1  # indexing pauses until nobody has answered for this long
_LONGEST_REST_SECONDS = 0.2  # the longest pause between two refits of the model
# A request that waits for another program's lock holds one of the server's few threads. It gives
# up early, and the page sends it again.
_PATIENCE_SECONDS = 2.0


class Labeller(NamedTuple):
    """One labeller's counts, and their agreement with others who answered the same documents."""

    name: str
    answered: int
    positives: int
    pairs: int
    agreement: float  # the share of pairs that agree
    kappa: float  # Cohen's, over the same pairs; NaN where it is not defined


class ServedQueue(FileQueue):
    def __init__(self, path: str | Path) -> None:
        super().__init__(path)
        self._last_to_answer, self._answered_at, self._resting_until = "", 0.0, 0.0
        self._sessions: dict[str, Session] = {}
        self._catching_up, self._indexing = Lock(), Lock()

    def start_serving(self) -> None:
        self._lender.patience = _PATIENCE_SECONDS
        self.catch_up_later()

    def link_owner(self, token: str) -> str | None:
        with self._lender.reading() as db:
            return db.links.owner(token)

    def tokens(self) -> dict[str, str | None]:
        with self._lender.reading() as db:
            return db.links.tokens()

    def prepare_links(self, labellers: Sequence[str], first: str, new_lead: bool = False) -> None:
        """Create a secret link for the queue's lead and for each of `labellers` who lacks one.

        If the queue has no links yet and `labellers` is empty, create one for a labeller called
        `first`.
        """
        with self._lender.writing() as db:
            names = list(map(_checked, labellers or ([] if db.links.tokens() else [first])))
            if new_lead:
                db.links.revoke(LEAD)
            for name in (LEAD, *names):
                db.links.make(*db.votes.spellings(name))

    def make_link(self, name: str) -> str:
        """Give a labeller a link, and return their name as the queue spells it."""
        with self._lender.writing() as db:
            if not db.links.make(name := db.votes.spellings(_checked(name))[0]):
                raise InputError(
                    f"the labeller {name} already has a link. To replace it, revoke it first. "
                    "Another person needs another name."
                )
        return name

    def revoke_link(self, name: str) -> None:
        """Revoke a labeller's link. The lead's is protected, since only the lead can make links."""
        with self._lender.writing() as db:
            db.links.revoke(_checked(name))

    def session(self, name: str) -> Session:
        """Return a labeller's session. It is kept by name, so a new link continues it."""
        if name not in self._sessions:
            self._sessions.setdefault(name, Session(self._lender, name, f"page {name}"))
        return self._sessions[name]

    def take_turn(self, name: str) -> bool:
        """Record that `name` is answering. Return True if someone else gave the previous answer."""
        last, self._last_to_answer, self._answered_at = self._last_to_answer, name, time.monotonic()
        return last not in ("", name)

    def settings(self) -> dict[str, Any]:
        """Return the queue's settings, fields and workers, for the page's templates."""
        with self._lender.reading() as db:
            chosen = {name: db.settings[name] for name in ("question", "reasons", "show", "fields")}
            return chosen | {"workers": db.votes.workers(), "needed": db.votes.needed}

    def listing(self, wanted: browse.Filter, viewer: str) -> browse.Listing:
        if wanted.words and self.index_some():
            self.catch_up_later()
        with self._lender.reading() as db:
            return browse.listing(db, wanted, viewer)

    def card(self, id: str, viewer: str) -> browse.Card:
        with self._lender.reading() as db:
            return browse.cards(db, [db.records.locate(id)[0]], viewer)[0]

    def count(self, **conditions: Any) -> int:
        """Count the documents that meet these `Filter` conditions, as the lead sees them."""
        with self._lender.reading() as db:
            return int(browse.matching(db, browse.Filter(**conditions), LEAD)[1].sum())

    def curve(self) -> list[tuple[int, int]]:
        with self._lender.reading() as db:
            return db.votes.curve(points=400)

    def labellers(self) -> list[Labeller]:
        """Compute statistics for everyone who has answered or has a link, except the lead."""
        given: dict[str, Counter[int]] = defaultdict(Counter)
        pairs: dict[str, Counter[tuple[int, int]]] = defaultdict(Counter)
        with self._lender.reading() as db:
            linked = db.links.tokens().keys() - {LEAD}
            for votes in map(db.votes.of_labellers, db.votes.standing):
                yes = sum(votes.values())
                for name, answer in votes.items():
                    given[name][answer] += 1
                    pairs[name][answer, 1] += yes - answer
                    pairs[name][answer, 0] += len(votes) - yes - (1 - answer)
        found = []
        for name in sorted(linked | given.keys()):
            table = np.array([[pairs[name][a, b] for b in (0, 1)] for a in (0, 1)], float)
            own, total = given[name], pairs[name].total()
            agreement = table.trace() / (total or np.nan)
            found.append(Labeller(name, own.total(), own[1], total, agreement, cohen(table)))
        return found

    def suggested(self, name: str) -> dict[str, bool]:
        """Map each keyword that a labeller suggested to True, or to False if it was removed."""
        with self._lender.reading() as db:
            return db.keyword_log().suggested_by(name)

    def suggest(self, name: str, words: list[str], stands: bool) -> None:
        """Record the keywords that a labeller suggests. With `stands=False`, withdraw them."""
        with self._lender.writing() as db:
            log = db.keyword_log()
            log.extend((Suggestion(word, name, stands) for word in words), in_person=True)
            if stands and len(log.suggested_by(name)) > MOST_KEYWORDS:
                raise InputError(f"one person can suggest at most {MOST_KEYWORDS} keywords.")
            log.save()
        if log.unsaved:
            self.catch_up_later()

    def refit(self) -> None:
        """Refit the model, unless a refit has just ended. The pause leaves time for requests."""
        if (started := time.monotonic()) >= self._resting_until:
            with self._logging_problems():
                if self._lender.refit():
                    now = time.monotonic()
                    self._resting_until = now + min(2 * (now - started), _LONGEST_REST_SECONDS)

    def catch_up_later(self) -> None:
        """Apply suggested keywords, refit the model and fill the search index, in a new thread."""
        Thread(target=self._catch_up, daemon=True).start()

    def _catch_up(self) -> None:
        with self._catching_up, self._logging_problems():
            self.add()
            self._lender.refit(wait=True)
        with self._indexing, self._logging_problems():
            while self.index_some():
                while time.monotonic() < self._answered_at + _LULL_SECONDS:
                    time.sleep(_LULL_SECONDS / 2)

    def index_some(self) -> bool:
        """Add records to the full-text index, and say whether more are waiting."""
        with self._lender.reading() as db:
            if not db.search.waiting():
                return False
        with self._lender.writing() as db:
            db.search.extend(_INDEXED_AT_ONCE)
            return db.search.waiting() > 0

    @contextmanager
    def _logging_problems(self) -> Iterator[None]:
        """Log the errors of background work, unless the server has stopped meanwhile."""
        try:
            yield
        except (InputError, OSError) as error:
            if not self._lender.is_closed:
                logging.getLogger(__name__).warning("%s", error)


def _checked(name: str) -> str:
    name = as_text([name])[0]
    if not 0 < len(name) <= LONGEST_NAME or normalise(name) in (LEAD, UNNAMED):
        raise InputError(
            f"a labeller needs a name of at most {LONGEST_NAME} characters, other than {LEAD}."
        )
    return str(name)
