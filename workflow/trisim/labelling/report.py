"""One page for a methods section: the PRISMA counts, the curve, and an account of the stop."""

import math
from collections import Counter, defaultdict
from pathlib import PurePath

from trisim import __version__
from trisim.core.wording import count
from trisim.labelling.connection import QueueConnection
from trisim.labelling.remarks import reasons_and_notes
from trisim.labelling.status import Status, skipped_documents
from trisim.labelling.store import records, settings
from trisim.report.page import templates

_POINTS = 1000  # on the curve, at most


def render(connection: QueueConnection, status: Status) -> str:
    with connection.reading() as db:
        votes = connection.votes
        votes.catch_up(db)
        # Every record has exactly one fate, so the counts add up.
        fates: dict[int | None, str] = dict.fromkeys(
            [*skipped_documents(db, votes), *votes.undecided], "undecided"
        )
        fates |= {n: "included" if label else "excluded" for n, label in votes.labels.items()}
        fates |= dict.fromkeys([None, *votes.joined], "duplicates")
        files: dict[str, Counter[str]] = defaultdict(Counter)
        for source, number in records.sources(db):
            files[source][fates.get(number, "unread")] += 1
        for source, repeats in settings.get(db, "repeats").items():
            files[source]["duplicates"] += repeats
        reasons = Counter(reasons_and_notes(db, votes)[0].values())
        curve = votes.curve(_POINTS)
        question, by_hand = settings.get(db, "question"), len(votes.joined)
    names = [PurePath(source).name for source in files]  # a folder may give away its owner's name
    names = names if len(set(names)) == len(names) else list(files)
    environment = templates("trisim.labelling")
    environment.filters.update(number="{:,}".format, ticks=_ticks)
    return environment.get_template("report.html.jinja").render(
        title="Screening report",
        question=question,
        files=list(zip(names, files.values(), strict=True)),
        total=sum(files.values(), Counter()),
        by_hand=by_hand,
        reasons=sorted(reasons.items(), key=lambda item: (-item[1], item[0])),
        curve=curve,
        needed=votes.needed,
        status=status,
        count=count,
        version=__version__,
    )


def _ticks(most: int) -> range:
    """At most six round numbers, from 0 up to `most`."""
    unit = 10 ** int(math.log10(max(1, most / 5)))
    return range(0, most + 1, next(n * unit for n in (1, 2, 5, 10) if most < 6 * n * unit))
