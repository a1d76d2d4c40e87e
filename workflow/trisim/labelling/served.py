"""A queue as the web page uses it: what the server's threads share, and its background work."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock, Thread
from typing import Any

from trisim.core.errors import InputError
from trisim.io.keywords import Suggestion
from trisim.labelling import browse, contents
from trisim.labelling.agreement import Labeller, labellers
from trisim.labelling.api import LabellingQueue
from trisim.labelling.documents import locate
from trisim.labelling.keywords import KeywordLog
from trisim.labelling.links import Links
from trisim.labelling.session import Session
from trisim.labelling.store import answers, search, settings

MOST_KEYWORDS = 200  # from one labeller
_INDEXED_AT_ONCE = 250  # documents in one transaction, which labellers wait for
_LULL_SECONDS = 0.1  # the next such transaction waits until nobody has answered for this long
_LONGEST_REST_SECONDS = 0.2  # between refits
# A request that waits for another program's lock holds one of the server's few threads. It gives
# up early, and the page sends it again.
_PATIENCE_SECONDS = 2.0


class ServedQueue:
    def __init__(self, queue: LabellingQueue) -> None:
        self.queue, self.links = queue, Links(queue)
        self._last_to_answer, self._answered_at = "", 0.0
        self._resting_until = 0.0
        self._database, self._votes = queue.connection, queue.connection.votes
        self._database.patience = _PATIENCE_SECONDS
        self._sessions: dict[str, Session] = {}
        self._catching_up, self._indexing = Lock(), Lock()

    def session(self, name: str) -> Session:
        """A session belongs to a name, so a new link for that name continues it."""
        if name not in self._sessions:
            self._sessions.setdefault(name, Session(self._database, name, f"page {name}"))
        return self._sessions[name]

    def take_turn(self, name: str) -> bool:
        """Note that this labeller is answering, and say whether the last answer was another's."""
        last, self._last_to_answer, self._answered_at = self._last_to_answer, name, time.monotonic()
        return last not in ("", name)

    def settings(self) -> dict[str, Any]:
        """What the lead has chosen, and the fields and workers to choose from."""
        names = ("question", "reasons", "show", "fields", "answers")
        with self._database.reading() as db:
            return {"workers": answers.workers(db)} | {n: settings.get(db, n) for n in names}

    def listing(self, wanted: browse.Filter, viewer: str) -> browse.Listing:
        if wanted.words and self.index_some():
            self.catch_up_later()
        with self._database.reading() as db:
            return browse.listing(db, self._votes, wanted, viewer)

    def card(self, id: str, viewer: str) -> browse.Card:
        with self._database.reading() as db:
            return browse.cards(db, self._votes, [locate(db, id)[0]], viewer)[0]

    def count(self, **conditions: Any) -> int:
        """How many documents the lead's list has under these conditions."""
        with self._database.reading() as db:
            wanted = browse.Filter(**conditions)
            return int(browse.matching(db, self._votes, wanted, answers.LEAD)[1].sum())

    def curve(self) -> list[tuple[int, int]]:
        with self._database.reading() as db:
            self._votes.catch_up(db)
            return self._votes.curve(points=400)

    def labellers(self) -> list[Labeller]:
        linked = self.links.tokens().keys() - {answers.LEAD}
        with self._database.reading() as db:
            self._votes.catch_up(db)
            return labellers(self._votes, linked)

    def suggest(self, name: str, words: list[str], stands: bool = True) -> dict[str, bool]:
        """Log or withdraw a labeller's keywords. Return all of theirs, and if each is wanted."""
        with self._database.writing() as db:
            log = KeywordLog.read(db)
            log.extend((Suggestion(word, name, stands) for word in words), in_person=True)
            contents.check_log(db, log)
            if stands and len(log.suggested_by(name)) > MOST_KEYWORDS:
                raise InputError(f"one person can suggest at most {MOST_KEYWORDS} keywords.")
            log.save(db)
        if log.unsaved:
            self.catch_up_later()
        return log.suggested_by(name)

    def suggested(self, name: str) -> dict[str, bool]:
        with self._database.reading() as db:
            return KeywordLog.read(db).suggested_by(name)

    def refit(self) -> None:
        """When answers pour in, each refit is followed by a rest, to leave time for serving."""
        if (started := time.monotonic()) >= self._resting_until:
            with self._logging_problems():
                if self._database.refit():
                    now = time.monotonic()
                    self._resting_until = now + min(2 * (now - started), _LONGEST_REST_SECONDS)

    def catch_up_later(self) -> None:
        """Put suggested keywords to use, refit and fill the index, while labellers carry on."""
        Thread(target=self._catch_up, daemon=True).start()

    def _catch_up(self) -> None:
        with self._catching_up, self._logging_problems():
            self.queue.add()
            self._database.refit(wait=True)
        with self._indexing, self._logging_problems():
            while self.index_some():
                while time.monotonic() < self._answered_at + _LULL_SECONDS:
                    time.sleep(_LULL_SECONDS / 2)

    def index_some(self) -> bool:
        """Add records to the full-text index, and say whether more are waiting."""
        with self._database.reading() as db:
            if not search.waiting(db):
                return False
        with self._database.writing() as db:
            search.extend(db, _INDEXED_AT_ONCE)
            return search.waiting(db) > 0

    @contextmanager
    def _logging_problems(self) -> Iterator[None]:
        """For work that no request waits for, and that ends when the server does."""
        try:
            yield
        except (InputError, OSError) as error:
            if not self._database.is_closed:
                logging.getLogger(__name__).warning("%s", error)
