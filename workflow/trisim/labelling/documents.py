"""A corpus as a queue's records and back, and which of the records are labelled together."""

import json
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress
from pathlib import PurePath
from sqlite3 import Connection
from typing import Any, Self

import numpy as np
import pandas as pd

from trisim.core.arrays import UNKNOWN
from trisim.core.errors import InputError, InputWarning, parameter
from trisim.core.wording import count
from trisim.data.cells import as_text
from trisim.data.corpus import Corpus
from trisim.data.duplicates import KEYS_VERSION, find_duplicates, match_keys
from trisim.labelling.store import records, settings
from trisim.labelling.store.database import Database
from trisim.labelling.store.records import Record
from trisim.labelling.votes import Votes
from trisim.ordering.keywords import normalise


@dataclass(frozen=True)
class Addition:
    """Records to add. Each is a new document, or the duplicate of a new or an old one."""

    documents: Sequence[Record] = ()
    duplicates: Sequence[tuple[Record, int]] = ()
    keys: Sequence[list[int]] = ()  # the duplicate finder's, each with its document
    fields: Sequence[str] = ()
    known: Sequence[Record] = ()  # that the queue has already, but with no source
    repeats: Counter[str] = field(default_factory=Counter)  # each file's rows with a known id

    @classmethod
    def of(cls, database: Database, corpus: Corpus, prefix: str) -> Self:
        """It holds for as long as the queue's revision stays the same."""
        with database.reading() as db:
            first, keep_apart = records.revision(db).documents, settings.get(db, "keep_duplicates")
            layout = Layout.of(db)
        new, known, repeats = layout.records(corpus, prefix), [], corpus.repeats.copy()
        if first:
            with database.reading() as db:
                stored = {record: one for record in new if (one := _stored(db, record))}
            for record, one in stored.items():
                if not one.source:
                    known.append(record)
                elif record.source and PurePath(record.source).name != PurePath(one.source).name:
                    repeats[record.source] += 1
            corpus = layout.corpus(new := [record for record in new if record not in stored])
        if not new:
            return cls(known=known, repeats=repeats)
        keys, rows = match_keys(corpus)
        groups = with_keys(database, keys.tolist()) if first and not keep_apart else {}
        if old := [record for group in groups.values() for record in group]:
            corpus = layout.corpus([*new, *old])
        placed = np.array([UNKNOWN] * len(new) + [n for n in groups for _ in groups[n]])
        leaders = own = np.arange(len(new))
        if not keep_apart:
            made = None if old else (keys, rows)
            leaders = find_duplicates(corpus, placed=placed, keys=made)[own]
        is_document = leaders == own
        placed[own[is_document]] = first + np.arange(is_document.sum())
        numbers = placed[leaders]
        return cls(
            list(compress(new, is_document.tolist())),
            [(new[row], int(numbers[row])) for row in np.flatnonzero(~is_document)],
            np.column_stack([keys, numbers[rows]])[np.argsort(keys)].tolist(),
            layout.fields,
            known,
            repeats,
        )

    def store(self, db: Connection) -> None:
        records.add_documents(db, self.documents)
        records.add_duplicates(db, self.duplicates)
        records.add_keys(db, self.keys)
        records.fill_origins(db, self.known)
        if self.repeats:  # the larger count stands, so a file that is added twice counts once
            settings.change(db, repeats=self.repeats | Counter(settings.get(db, "repeats")))
        if self.documents or self.duplicates:
            settings.change(db, fields=list(self.fields))
        if self.documents:
            settings.change(db, pile=records.revision(db).documents)


@dataclass
class Layout:
    """The names of a queue's 0/1 features, its scores, and its records' other fields."""

    columns: list[str]
    score_columns: list[str]
    fields: list[str]

    @classmethod
    def of(cls, db: Connection) -> Self:
        return cls(*(settings.get(db, name) for name in ("columns", "score_columns", "fields")))

    def records(self, corpus: Corpus, prefix: str) -> list[Record]:
        """The corpus's rows as they are stored. The layout gains any fields that it lacked."""
        if not isinstance(prefix, str):
            raise InputError(f"{parameter('prefix')} must be text, such as 'b-', not {prefix!r}.")
        features, size = pd.DataFrame(corpus.features, index=corpus.texts.index), len(corpus)
        if set(features.columns) != {*self.columns, *self.score_columns}:
            wanted = ", ".join([*self.columns, *self.score_columns]) or "none"
            raise InputError(f"new documents need exactly the queue's feature columns: {wanted}.")
        flags, width = features[self.columns].fillna(0), len(self.columns)
        for name in flags.columns[~flags.isin([0, 1]).all()]:
            raise InputError(f"this queue's feature {name!r} is 0 or 1. Give it no other number.")
        digits = (flags.to_numpy(np.uint8) + ord("0")).tobytes().decode()
        scores = features[self.score_columns].to_numpy(float)
        cells = {str(name): as_text(column).tolist() for name, column in corpus.fields.items()}
        self.fields = list(dict.fromkeys([*self.fields, *cells]))
        encode = json.JSONEncoder(ensure_ascii=False).encode
        fields = [
            encode({name: cell for name, cell in zip(cells, row, strict=True) if cell})
            for row in zip(*cells.values(), strict=True)
        ]
        numbers = np.where(np.isnan(scores), np.array(None), scores).tolist() if scores.size else []
        parts: list[list[Any]] = [
            [prefix + id for id in corpus.text_ids.tolist()],
            [digits[row * width : (row + 1) * width] for row in range(size)],
            corpus.texts.tolist(),
            [0] * size if corpus.titles is None else corpus.titles.str.len().tolist(),
            fields or ["{}"] * size,
            list(map(encode, numbers)) or ["[]"] * size,
            [""] * size if corpus.sources is None else corpus.sources.tolist(),
            [""] * size if corpus.originals is None else corpus.originals.tolist(),
        ]
        return list(map(Record, *parts))

    def corpus(self, rows: Sequence[Record], with_fields: bool = True) -> Corpus:
        """Stored records as a corpus. Ordering needs neither their titles nor their fields."""

        def strings(cells: Iterable[str]) -> pd.Series:
            return pd.Series(list(cells), dtype=object)  # as objects, they are not copied

        ones = np.frombuffer("".join(row.flags for row in rows).encode(), np.uint8) == ord("1")
        shape = (len(rows), len(self.columns))
        features = pd.DataFrame(ones.reshape(shape), columns=self.columns, dtype=np.int8)
        if self.score_columns:
            scores = np.array([json.loads(row.scores) for row in rows], float)
            features[self.score_columns] = scores.reshape(-1, len(self.score_columns))
        ids, texts = pd.Index([row.id for row in rows]), strings(row.text for row in rows)
        used = features if features.shape[1] else None
        if not with_fields:
            return Corpus(ids, texts, used)
        cells = [json.loads(row.fields) for row in rows]
        fields = pd.DataFrame(cells, columns=self.fields, dtype=str).fillna("")
        titles = strings(row.text[: row.title_length] for row in rows)
        return Corpus(ids, texts, used, fields=fields, titles=titles)


def with_keys(database: Database, keys: Iterable[int]) -> dict[int, list[Record]]:
    """The groups that may have one of the duplicate finder's keys.

    Keys that another version of the finder made are first made again.
    """
    while True:
        with database.reading() as db:
            if settings.get(db, "keys_version") == KEYS_VERSION:
                return records.with_keys(db, keys)
            before, layout, groups = records.revision(db), Layout.of(db), records.groups(db)
        all_keys, rows = match_keys(layout.corpus([r for group in groups.values() for r in group]))
        numbers = np.array([n for n in groups for _ in groups[n]])[rows]
        with suppress(OSError), database.writing() as db:
            if records.revision(db) == before:
                records.add_keys(db, np.column_stack([all_keys, numbers]).tolist(), replace=True)
                settings.change(db, keys_version=KEYS_VERSION)
            continue
        return groups  # the queue is read-only, and any group may have the keys


def locate(db: Connection, id: object) -> tuple[int, Record]:
    """The number of the document that is labelled for this id, and the id's own record."""
    text = id.strip() if isinstance(id, str) else as_text([id])[0]
    if (found := records.find(db, text)) is None:
        raise InputError(f"the queue has no record {text[:60]!r}. Check the id.")
    return found


def join(db: Connection, votes: Votes, id: object, other: object) -> str:
    """Label two records' groups as one, and return the id of the record that is shown for it."""
    votes.catch_up(db)
    pair = [locate(db, one)[0] for one in (id, other)]
    if {votes.leaning.get(number) for number in pair} == {True, False}:
        raise InputError(
            f"{id!r} and {other!r} have opposite labels. If they are one work, "
            "correct the wrong label first."
        )
    # The group keeps the answers of the one that has come further.
    pair.sort(key=lambda n: (n not in votes.labels, -len(votes.standing.get(n, ()))))
    if pair[0] != pair[1]:
        records.join(db, pair[1], kept=pair[0])
    return records.document(db, pair[0]).id


def part(db: Connection, id: object) -> None:
    """Take a record out of its group, to be read by itself."""
    number, record = locate(db, id)
    shown, *others = records.groups(db, [number])[number]
    if not others:
        raise InputError(f"{record.id!r} has no duplicates, so there is nothing to part it from.")
    if record == shown and len(others) > 1:
        raise InputError(
            f"{record.id!r} is the record that labellers see, and it keeps the group's answers. "
            f"Part the others instead: {', '.join(one.id for one in others[:10])}."
        )
    records.part(db, others if record == shown else [record])


def part_wrong_merges(db: Connection) -> None:
    """Split the groups of a version 2 queue, which merged any records that shared a DOI or a text.

    The record that labellers saw keeps its answers, and the works hidden behind it are to be read.
    """
    groups = records.groups(db, records.with_duplicates(db))
    rows = [record for group in groups.values() for record in group]
    within = np.array([n for n in groups for _ in groups[n]])
    is_shown = np.diff(within, prepend=UNKNOWN) != 0
    placed = np.where(is_shown, within, UNKNOWN)
    leaders = find_duplicates(Layout.of(db).corpus(rows), placed=placed, within=within)
    works = defaultdict(list)
    for row in np.flatnonzero(~is_shown[leaders]):
        works[leaders[row]].append(rows[row])
    for leader, work in works.items():
        records.part(db, sorted(work, key=lambda record: record != rows[leader]))
    if works:
        warnings.warn(
            f"an earlier trisim had merged {count(len(works), 'work')} into a different one, so "
            "nobody has read them. They are now unlabelled, and are handed out next.",
            InputWarning,
            stacklevel=2,
        )


def _stored(db: Connection, record: Record) -> Record | None:
    if (found := records.find(db, record.id)) is None:
        return None
    if found[1].flags != record.flags or normalise(found[1].text) != normalise(record.text):
        raise InputError(
            f"two different documents have the id {record.id!r}. Give each its own id, or "
            f"set the new ones apart with {parameter('prefix')}."
        )
    return found[1]
