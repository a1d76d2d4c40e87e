"""A queue's labels beside each record's own fields, as a table or as RIS."""

import json
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from sqlite3 import Connection
from typing import Any

import pandas as pd
import rispy

from trisim.data import names
from trisim.data.table import distinct_names
from trisim.labelling.store import answers, records, settings
from trisim.labelling.votes import Votes

LABEL_COLUMNS = ["rank", "id", "label", "yes", "no", "text"]
TAG = "trisim_"  # starts the keyword that gives the label in RIS
_OPTIONAL_COLUMNS = ["title", "duplicate_of", "labeller_notes"]
_RENAMED = " (corpus)"  # after a field that is called as one of those

# A table's columns that RIS has a tag for, by rispy's names for the tags.
_RIS_NAMES = {names.plain(name): name for name in rispy.TAG_KEY_MAPPING.values()} | {
    "author": "authors",
    "journal": "journal_name",
    "publicationtitle": "journal_name",
    "sourcetitle": "journal_name",
    "publicationyear": "year",
    "endofreference": "",
    "unknowntag": "",
    "issue": "number",
    "url": "urls",
}
_RIS_LISTS = {rispy.TAG_KEY_MAPPING[tag] for tag in rispy.LIST_TYPE_TAGS}


def labels(db: Connection, votes: Votes, documents: Iterable[int]) -> pd.DataFrame:
    """A row for each of these documents, followed by one for each of its duplicates."""
    fields, notes = settings.get(db, "fields"), defaultdict(list)
    for remark in answers.remarks(db):
        if remark.note:
            notes[remark.document].append(f"{remark.worker}: {remark.note}")
    rows = []
    for rank, (document, group) in enumerate(records.groups(db, documents).items(), 1):
        first, verdict = group[0], (votes.labels.get(document), *votes.tally(document))
        for id, _, text, title_length, cells, *_ in group:
            of, noted = "" if id == first.id else first.id, "\n".join(notes.get(document, ()))
            own = json.loads(cells)
            others = (own.get(name, "") for name in fields)
            rows.append((rank, id, *verdict, text, text[:title_length], of, noted, *others))
    ours = LABEL_COLUMNS + _OPTIONAL_COLUMNS
    taken = set(map(names.plain, ours))
    theirs = [name + _RENAMED * (names.plain(name) in taken) for name in fields]
    table = pd.DataFrame(rows, columns=distinct_names(ours + theirs))
    types: dict[str, Any] = {"rank": int, "label": "Int64", "yes": int, "no": int}
    table = table.astype(dict.fromkeys(table.columns, str) | types)
    return table.drop(columns=[name for name in _OPTIONAL_COLUMNS if (table[name] == "").all()])


def to_ris(export: pd.DataFrame) -> str:
    """The label is the tag LB and a keyword. A field that has no tag becomes a note."""
    return str(rispy.dumps(list(map(_entry, export.to_dict("records"))), implementation=_Writer))


class _Writer(rispy.RisWriter):  # type: ignore[misc]
    def set_header(self, count: int) -> str:
        return ""  # rispy numbers the records, which the format has no line for

    def _format_line(self, tag: str, value: object = "") -> str:
        # After a line break, users' text could pass for a tag.
        return " ".join(f"{tag}  - {value}".splitlines())


def _entry(row: dict[Any, Any]) -> dict[str, Any]:
    label, text, title = row.pop("label"), row.pop("text"), row.pop("title", "")
    entry: dict[str, Any] = defaultdict(list, id=row.pop("id"))
    entry["title"], entry["abstract"] = title, text[len(title) :].strip()
    entry["label"] = "" if pd.isna(label) else str(label)
    notes = [f"trisim {name}: {row.pop(name)}" for name in ("rank", "yes", "no")]
    for column, cell in row.items():
        column = column.removesuffix(_RENAMED)
        name = _RIS_NAMES.get(names.plain(column), "")
        if not cell:
            continue
        if name in _RIS_LISTS:
            items = _listed(cell) or (cell.split(";") if name != "notes" else [cell])
            entry[name] += [str(item).strip() for item in items]
        elif not name or name in entry:
            notes.append(f"{column}: {cell}")
        else:
            entry[name] = cell
    verdict = "unlabelled" if pd.isna(label) else "relevant" if label else "irrelevant"
    entry["keywords"].append(TAG + verdict)
    entry["notes"] += notes
    return {name: value for name, value in entry.items() if value}


def _listed(cell: str) -> list[Any]:
    """The list that the reader left in this cell as JSON, if it did."""
    with suppress(ValueError):
        if isinstance(items := json.loads(cell), list):
            return items
    return []
