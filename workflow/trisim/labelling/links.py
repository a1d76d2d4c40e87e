"""Secret links. Each is one person's, and revoking it keeps their answers."""

import secrets
from collections.abc import Sequence
from sqlite3 import Connection

from trisim.core.errors import InputError
from trisim.data.cells import as_text
from trisim.labelling.api import LabellingQueue
from trisim.labelling.recording import UNNAMED
from trisim.labelling.store import links
from trisim.labelling.store.answers import LEAD, spelling
from trisim.ordering.keywords import normalise

LONGEST_NAME = 60


class Links:
    def __init__(self, queue: LabellingQueue) -> None:
        self._database = queue.connection
        self._made: dict[str, str] = {}  # tokens by digest, in case their file cannot be written

    def find(self, token: str) -> str | None:
        """Whose link this is."""
        with self._database.reading() as db:
            return links.current(db).get(links.digest(token))

    def tokens(self) -> dict[str, str | None]:
        """Each valid link's token by name, the lead's first. None if this user cannot read it."""
        known = links.read_tokens(self._database.path) | self._made
        with self._database.reading() as db:
            current = sorted(links.current(db).items(), key=lambda link: link[1] != LEAD)
        return {worker: known.get(digest) for digest, worker in current}

    def make(self, name: str) -> str:
        """Give a labeller a link, and return their name as the queue spells it."""
        with self._database.writing() as db:
            if not self._make(db, name := spelling(db, _checked(name))):
                raise InputError(
                    f"the labeller {name} already has a link. To replace it, revoke it first. "
                    "Another person needs another name."
                )
        return name

    def prepare(self, labellers: Sequence[str], first: str, new_lead: bool = False) -> None:
        """Give links to the lead and to these labellers, unless they have one.

        If the queue has none yet and nobody is named, `first` gets one, so that someone can label.
        """
        with self._database.writing() as db:
            names = list(map(_checked, labellers or ([] if links.current(db) else [first])))
            if new_lead:
                links.revoke(db, LEAD)
            for name in (LEAD, *names):
                self._make(db, spelling(db, name))

    def revoke(self, name: str) -> None:
        """The lead's own link stays: without it, nobody could make another on the page."""
        with self._database.writing() as db:
            links.revoke(db, _checked(name))

    def _make(self, db: Connection, worker: str) -> bool:
        if worker in links.current(db).values():
            return False
        token = secrets.token_urlsafe(24)
        links.keep_tokens(self._database.path, [token])
        links.add(db, worker, token)
        self._made[links.digest(token)] = token
        return True


def _checked(name: str) -> str:
    name = as_text([name])[0]
    if not 0 < len(name) <= LONGEST_NAME or normalise(name) in (LEAD, UNNAMED):
        raise InputError(
            f"a labeller needs a name of at most {LONGEST_NAME} characters, other than {LEAD}."
        )
    return str(name)
