"""Export a queue's labels as a table, as RIS, as a new corpus, or as an HTML report."""

import json
import math
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import PurePath
from typing import Any

import pandas as pd

from trisim import __version__
from trisim.core.wording import count
from trisim.data import names
from trisim.data.table import distinct_names
from trisim.io.formats import ris
from trisim.labelling.status import Status
from trisim.labelling.store.tables import Tables
from trisim.report.page import templates

LABEL_COLUMNS = ["rank", "id", "label", "yes", "no", "text"]
_OPTIONAL_COLUMNS = ["title", "duplicate_of", "exclusion_reason", "labeller_notes"]
_RIS_NOTES = {
    "rank": "rank", "yes": "yes", "no": "no", "duplicate_of": "duplicate of",
    "exclusion_reason": "reason", "labeller_notes": "notes",
}  # fmt: skip
_CURVE_POINTS = 1000


def labels(db: Tables, documents: Iterable[int]) -> pd.DataFrame:
    """Build the table of labels, with a row for each document and then for its duplicates."""
    fields, (reasons, notes) = db.settings["fields"], db.remarks.reasons_and_notes()
    rows = []
    for rank, (document, group) in enumerate(db.records.groups(documents).items(), 1):
        votes = list(db.votes.of_labellers(document).values())
        verdict = db.votes.labels.get(document), votes.count(1), votes.count(0)
        said = reasons.get(document, ""), notes.get(document, "")
        for record in group:
            of, own = "" if record is group[0] else group[0].id, record.exported_fields()
            others = (own.get(name, "") for name in fields)
            rows.append((rank, record.id, *verdict, record.text, record.title, of, *said, *others))
    ours = LABEL_COLUMNS + _OPTIONAL_COLUMNS
    theirs = _renamed(fields, set(map(names.plain, ours)))
    table = pd.DataFrame(rows, columns=distinct_names(ours + theirs))
    types: dict[str, Any] = {"rank": int, "label": "Int64", "yes": int, "no": int}
    table = table.astype(dict.fromkeys(table.columns, str) | types)
    return table.drop(columns=[name for name in _OPTIONAL_COLUMNS if (table[name] == "").all()])


def positives(db: Tables) -> pd.DataFrame:
    """Build a corpus of the documents labelled yes, with the texts that labellers saw."""
    records = [db.records.fullest(number) for number, label in db.votes.labels.items() if label]
    corpus = db.records.layout().corpus(records)
    table = pd.DataFrame({"id": corpus.ids}, dtype=str)
    if any(record.title_length for record in records):
        table["title"], table["abstract"] = corpus.titles, [record.abstract for record in records]
    else:
        table["text"] = corpus.texts
    cells = [record.exported_fields() for record in records]
    fields = pd.DataFrame(cells, columns=corpus.fields.columns, dtype=str).fillna("")
    fields.columns = _renamed(fields.columns, names.ID | names.TITLE | names.ABSTRACT | names.TEXT)
    return pd.concat([table.astype(str), corpus.features, fields], axis=1)


def to_ris(db: Tables, export: pd.DataFrame) -> str:
    """Write the records of an exported table as RIS, each with its label."""
    written = []
    for row in export.filter(["id", "label", *_RIS_NOTES]).to_dict("records"):
        _, record = db.records.locate(row["id"])
        lines = ris.read_lines(record.original)
        lines = lines or ris.from_fields(record.title, record.abstract, json.loads(record.fields))
        notes = [(name, row.get(column, "")) for column, name in _RIS_NOTES.items()]
        written.append(ris.labelled(lines, record.id, row["label"], notes))
    return "\n".join(written)


def report(db: Tables, status: Status) -> str:
    # Each record is counted in exactly one category, so that the PRISMA counts add up.
    labels, sources = db.votes.labels, db.records.sources
    fates = {
        "included": sources("documents", (n for n in labels if labels[n])),
        "excluded": sources("documents", (n for n in labels if not labels[n])),
        "undecided": sources("documents", [*db.loans.skipped(), *db.votes.undecided]),
        "duplicates": sources("documents", db.votes.joined),
    }
    documents = sources("documents")
    fates["unread"] = documents - sum(fates.values(), Counter())
    fates["duplicates"] += sources("duplicates") + Counter(db.settings["repeats"])
    files = {
        source: Counter({fate: counts[source] for fate, counts in fates.items()})
        for source in documents | fates["duplicates"]
    }
    reasons = Counter(db.remarks.reasons_and_notes()[0].values())
    shown = [PurePath(source).name for source in files]  # a full path could reveal a user's name
    shown = shown if len(set(shown)) == len(shown) else list(files)
    environment = templates("trisim.labelling")
    environment.filters.update(number="{:,}".format, ticks=_ticks)
    return environment.get_template("report.html.jinja").render(
        title="Screening report",
        question=db.settings["question"],
        files=list(zip(shown, files.values(), strict=True)),
        total=sum(files.values(), Counter()),
        by_hand=len(db.votes.joined),
        reasons=sorted(reasons.items(), key=lambda item: (-item[1], item[0])),
        curve=db.votes.curve(_CURVE_POINTS),
        needed=db.votes.needed,
        status=status,
        count=count,
        version=__version__,
    )


def _ticks(most: int) -> range:
    """Choose at most six round numbers from 0 to `most`, for a chart's axis."""
    unit = 10 ** int(math.log10(max(1, most / 5)))
    return range(0, most + 1, next(n * unit for n in (1, 2, 5, 10) if most < 6 * n * unit))


def _renamed(fields: Iterable[str], taken: Collection[str]) -> list[str]:
    return [f"{name} (corpus)" if names.plain(name) in taken else name for name in fields]
