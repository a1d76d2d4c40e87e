"""Secret links. Each is one person's, and revoking it keeps their answers."""

import secrets
from collections.abc import Sequence
from sqlite3 import Connection
from typing import NamedTuple

from trisim.core.errors import InputError
from trisim.data.cells import as_text
from trisim.labelling.recording import UNNAMED
from trisim.labelling.schema import LEAD

LONGEST_NAME = 60


class Link(NamedTuple):
    number: int
    worker: str
    token: str


def current(db: Connection) -> list[Link]:
    rows = db.execute("SELECT number, worker, token FROM links WHERE token NOT NULL ORDER BY 1")
    return list(map(Link._make, rows))


def find(db: Connection, token: str) -> Link | None:
    given = token.encode(errors="replace")
    return next(
        (one for one in current(db) if secrets.compare_digest(one.token.encode(), given)), None
    )


def make(db: Connection, name: str) -> None:
    """Give a labeller a link, unless they have one."""
    name = as_text([name])[0]
    if not 0 < len(name) <= LONGEST_NAME or name in (LEAD, UNNAMED):
        raise InputError(
            f"a labeller needs a name of at most {LONGEST_NAME} characters, other than {LEAD}."
        )
    _make(db, name)


def prepare(
    db: Connection, labellers: Sequence[str], first: str, new_lead: bool = False
) -> list[Link]:
    """Give the lead and these labellers links, and return all that are valid, the lead's first.

    If the queue has none yet and nobody is named, `first` gets one, so that someone can label.
    """
    if not labellers and not current(db):
        labellers = [first]
    if new_lead:
        db.execute("UPDATE links SET token = NULL WHERE worker = ?", (LEAD,))
    _make(db, LEAD)
    for name in labellers:
        make(db, name)
    return sorted(current(db), key=lambda link: link.worker != LEAD)


def revoke(db: Connection, number: int) -> None:
    """The lead's own link stays: without it, nobody could make another on the page."""
    db.execute("UPDATE links SET token = NULL WHERE number = ? AND worker != ?", (number, LEAD))


def _make(db: Connection, worker: str) -> None:
    if all(link.worker != worker for link in current(db)):
        query = "INSERT INTO links (worker, token) VALUES (?, ?)"
        db.execute(query, (worker, secrets.token_urlsafe(24)))
