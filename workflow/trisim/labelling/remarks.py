"""Reasons for exclusion and notes: how a sheet's are kept, and how everyone's are summed up."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from sqlite3 import Connection
from typing import NamedTuple

from trisim.data import names
from trisim.data.table import written_name
from trisim.labelling.store import answers
from trisim.labelling.store.answers import LEAD
from trisim.labelling.votes import Votes


class Cell(NamedTuple):
    text: str
    is_reason: bool


def holds_reasons(column: str) -> bool:
    return bool(re.fullmatch("(?:exclusion)?reasons?(?:forexclusion)?", names.plain(column)))


def holds_remarks(column: str) -> bool:
    name = names.plain(written_name(column)).removeprefix("labeller")
    return name in names.COMMENT or holds_reasons(name)


def keep(
    db: Connection,
    document: int,
    worker: str,
    cells: Iterable[Cell],
    known: Collection[str],
    replace: bool,
) -> bool:
    """Keep what a worker said beyond the `known` lines, and say whether anything was new.

    Notes only grow. A reason that gives way becomes a note, so an old file cannot bring it back.
    """
    *_, reason, note = answers.remark_of(db, document, worker)
    lines = note.splitlines()
    for text, is_reason in sorted(cells):
        if not is_reason:
            lines += [line for line in text.splitlines() if line not in {*lines, *known}]
        elif text not in (reason, *known) and (replace or f"Earlier reason: {text}" not in lines):
            lines += [f"Earlier reason: {reason}"] if reason else []
            reason = text
    return answers.remark(db, document, worker, reason=reason, note="\n".join(lines))


def reasons_and_notes(db: Connection, votes: Votes) -> tuple[dict[int, str], dict[int, str]]:
    """Each excluded document's one reason, and everything else that was said about each document.

    The reason is the lead's, or else the one that most labellers gave, or else the first.
    """
    remarks, spellings = answers.remarks(db), dict[str, str]()
    given: dict[int, Counter[str]] = defaultdict(Counter)
    for one in remarks:
        if one.reason and votes.labels.get(one.document) is False:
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
