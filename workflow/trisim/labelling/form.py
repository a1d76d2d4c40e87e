"""What the lead lets labellers see and choose: the shown fields, and the reasons for exclusion."""

import json
from collections.abc import Iterable
from sqlite3 import Connection

from trisim.core.errors import InputError
from trisim.labelling.store import settings
from trisim.labelling.store.records import Record
from trisim.ordering.keywords import first_spellings, normalise

REASON_KEYS = "23456789efgh"  # 1 and 0 answer yes and no
LONGEST_REASON = 100


def configure(db: Connection, show: Iterable[str] | None, reasons: Iterable[str] | None) -> None:
    if show is not None:
        fields, show = settings.get(db, "fields"), _distinct(show)
        known = first_spellings(fields)
        if unknown := [name for name in show if normalise(name) not in known]:
            raise InputError(
                f"there is no field {unknown[0]!r} to show. Besides the id and the text, "
                f"the records have: {', '.join(fields) or 'nothing'}."
            )
        settings.change(
            db, show=[name if name in fields else known[normalise(name)] for name in show]
        )
    if reasons is not None:
        reasons = _distinct(reasons)
        if len(reasons) > len(REASON_KEYS) or any(len(one) > LONGEST_REASON for one in reasons):
            raise InputError(
                f"give at most {len(REASON_KEYS)} reasons, of up to {LONGEST_REASON} characters."
            )
        settings.change(db, reasons=reasons)


def cells(record: Record, names: Iterable[str]) -> dict[str, str]:
    """The record's cells in these fields, for reading. A list of authors is stored as JSON."""
    own, found = json.loads(record.fields), {}
    for name in filter(own.get, names):
        try:
            is_list = own[name].startswith('["')
            found[name] = "; ".join(map(str, json.loads(own[name]))) if is_list else own[name]
        except ValueError:
            found[name] = own[name]
    return found


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(first_spellings([texts] if isinstance(texts, str) else map(str, texts)).values())
