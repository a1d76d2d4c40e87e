"""The `Corpus` class, which holds the validated documents that are to be ranked or labelled."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property, reduce
from itertools import chain
from typing import Any, NamedTuple, Self

import pandas as pd

from trisim.core.errors import InputError, naming, parameter
from trisim.core.wording import count
from trisim.data import names
from trisim.data.cells import as_text, is_missing, refuse_rounded_ids, tidy, to_numbers, yes_no
from trisim.data.notes import Notes
from trisim.data.table import Table, TableLike, distinct_names, written_name

Labels = str | Iterable[Any]  # a column's name, or one value for each row
ORIGINAL = "(record as RIS)"  # the column in which the reader leaves a RIS record's own lines
_TEXT_PARTS = {"title": names.TITLE, "abstract": names.ABSTRACT, "text": names.TEXT}
_ABSTRACT_WORDS = 40  # a column with longer cells than this could be the abstract


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Documents with distinct ids. Make one yourself if your table has unusual column names.

    Attributes
    ----------
    ids : the id column, or else the table's index.
    texts : the title, abstract and text, joined by line breaks.
    features : the feature columns as numbers, or None.
    labels : 1, 0 or NaN for each document, or None.
    fields : the table's other columns.
    notes : what was guessed, dropped or merged.
    titles : the titles alone, or None.

    Examples
    --------
    >>> table = {"record_id": [7, 8, 7], "Title": ["Ships", "Wheat", "Ships"]}
    >>> trisim.Corpus.from_frame(table).summary
    'Read 2 documents from the corpus; merged 1 repeated row.'
    """

    ids: pd.Index
    texts: pd.Series
    features: pd.DataFrame | None = None
    labels: pd.Series | None = None
    fields: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: Notes = field(default_factory=Notes)
    source: str = "the corpus"
    titles: pd.Series | None = None
    sources: pd.Series | None = None  # the name of each document's file
    originals: pd.Series | None = None  # each RIS record's own lines, and "" for other records
    repeats: Counter[str] = field(default_factory=Counter)  # counts repeated rows, by file

    @classmethod
    def from_frame(
        cls,
        table: TableLike,
        *,
        label: Labels | None = None,
        features: Sequence[str] = (),
        id: str | None = None,
        text: str | None = None,
    ) -> Self:
        """Make a corpus from a table, as `read_corpus` does. `label` may also be a list."""
        return cls.from_table(Table.of(table, cls.source), label, features, id, text)

    @classmethod
    def from_table(
        cls,
        table: Table,
        label: Labels | None = None,
        features: Sequence[str] = (),
        id: str | None = None,
        text: str | None = None,
        *,
        is_file: bool = False,
    ) -> Self:
        if not len(table.cells):
            raise table.error("there are no documents. Give at least one row.")
        features, files = as_list(features), table.parts or [table]
        text_columns = _text_columns(table, text, features)
        for file in () if features else files:
            _check_has_text(file, text, is_file)
        key = id_column(table, id, is_file)
        rows = pd.DataFrame({"id": _ids(table, key, is_file)}).set_axis(table.cells.index)
        if is_file:
            rows["source"] = [file.name for file in files for _ in range(len(file.cells))]
        if is_file and isinstance(label, str):
            table.check_in_every_file(column := table.column("label", (), label))
            if not (labelled := as_text(table.cells[column]) != "").any():
                raise table.error(f"{label!r} is empty. Choose another {parameter('label')}.")
            table.keep(labelled, "unlabelled row")
            rows = rows[labelled]

        titles, texts = _titles_and_texts(table, text_columns)
        if text_columns.keys() & {"title", "abstract"}:
            _note_unread_text(table, text_columns)
        used: list[Any] = list(chain(*text_columns.values()))
        if not features and (texts == "").all():
            raise table.error(f"{used[0]!r} is empty, so there is no text to rank")
        labels = None if label is None else labels_in(table, label)
        used += [key, ORIGINAL, None if labels is None else labels.name]
        values = _features(table, features, used)
        fields = table.cells.drop(columns=[*used, *pd.DataFrame(values)], errors="ignore")

        is_new = ~_repeated_rows(table, as_text(rows["id"]), [texts, values, labels]).to_numpy()
        empty = (texts[is_new] == "").sum() if text_columns else 0
        table.notes.add_count("kept {} with no text", empty, "document")
        parts: dict[str, Any] = {"texts": texts, "features": values, "labels": labels}
        parts |= {"fields": fields, "titles": titles, "originals": table.cells.get(ORIGINAL)}
        parts |= {"sources": rows.get("source")}
        parts = {k: v[is_new].reset_index(drop=True) for k, v in parts.items() if v is not None}
        ids, repeats = pd.Index(rows["id"][is_new]), Counter(rows[~is_new].get("source", ()))
        return cls(ids, notes=table.notes, source=table.name, repeats=repeats, **parts)

    def to_frame(self) -> pd.DataFrame:
        """Return all the columns as one table, with the notes in `attrs`."""
        frame = pd.concat([self.documents, self.features, self.fields], axis=1)
        frame = frame.set_axis(distinct_names(frame.columns), axis=1)  # a field may be called id
        frame.attrs["notes"] = self.notes.texts
        return frame

    @property
    def documents(self) -> pd.DataFrame:
        """A table with the columns `id`, `text` and, if there are labels, `label`."""
        documents = pd.DataFrame({"id": self.ids, "text": self.texts})
        if self.labels is None:
            return documents
        return documents.assign(label=self.labels.astype("Int8" if self.labels.hasnans else "int8"))

    @property
    def summary(self) -> str:
        """A sentence that says how many documents were read, and what was guessed or changed."""
        found = count(len(self), "document")
        if self.labels is not None:
            found += f" ({self.labels.sum():,.0f} positive)"
        if self.features is not None:
            found += f" with {count(self.features.shape[1], 'feature')}"
        return Table(self.source, self.fields, self.notes).summary(found)

    @cached_property
    def text_ids(self) -> pd.Index:
        """The ids as text, which is how they are compared: 1, 1.0 and "1" are the same id."""
        return as_text(self.ids).pipe(pd.Index)

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Corpus: {count(len(self), 'document')}>"


class Keywords(NamedTuple):
    """The result of `read_keywords`. You can unpack it, or pass it whole as `keywords`."""

    keywords: list[str]
    summary: str


def as_corpus(data: TableLike, label: Labels | None = None, features: Sequence[str] = ()) -> Corpus:
    """Convert a table to a `Corpus`. Given a `Corpus`, apply any new `label` or `features`."""
    if not isinstance(data, Corpus):
        corpus = Corpus.from_frame(data, label=label, features=features)
        corpus.notes.warn()
        return corpus
    columns = pd.concat([data.features, data.labels, data.fields], axis=1)
    table, labels = Table(data.source, columns.rename(columns=str)), data.labels
    # `Corpus.documents` calls its labels "label", so that name keeps the existing ones.
    is_own = labels is not None and isinstance(label, str) and label == "label"
    if label is not None and not is_own:
        labels = labels_in(table, label)
    values = _features(table, as_list(features), [] if labels is None else [labels.name])
    return replace(data, labels=labels, features=data.features if values is None else values)


def as_keywords(keywords: Keywords | Iterable[str] | None) -> list[str]:
    """Convert one keyword, several, or the result of `read_keywords` to a list of strings."""
    words = keywords.keywords if isinstance(keywords, Keywords) else as_list(keywords)
    if not all(map(pd.api.types.is_scalar, words)):
        raise InputError(f"{parameter('keywords')} must be a list of words or phrases.")
    return as_text(words).tolist()


def as_list(values: Iterable[Any] | None) -> list[Any]:
    return [] if values is None else [values] if isinstance(values, str) else list(values)


def id_column(table: Table, given: str | None = None, is_file: bool = True) -> str | None:
    """Find the column of document ids. In a file, a reference key such as the PMID will also do."""
    if found := table.find("id", names.ID, given, choosable=given is not None):
        table.check_in_every_file(found)
        return found
    columns = {names.plain(name): name for name in table.cells.columns} if is_file else {}
    # A key must be complete and distinct, since reference managers omit or reuse some.
    for key in filter(None, map(columns.get, names.REFERENCE_KEYS)):
        keys = table.cells[key].str.strip()
        content = [key, *chain(*_text_columns(table).values())]
        is_distinct = keys.is_unique or keys[~table.cells.duplicated(content)].is_unique
        if is_distinct and (keys != "").all():
            return key
    return None


def _ids(table: Table, column: str | None, is_file: bool) -> pd.Index:
    rows = table.cells.index
    if column is None or ((texts := as_text(table.cells[column])) == "").all():
        if is_file:
            table.notes.add("found no column of distinct ids, so numbered the documents from 1")
            return pd.RangeIndex(1, len(rows) + 1).astype(str)
        if not rows.is_unique:
            raise table.error("the index has repeats. Add an id column, or reset the index.")
        table.notes.add("found no id column, so used the index")
        return rows.to_flat_index()
    if len(empty := texts.index[texts == ""]):
        raise table.error(f"{column!r} is empty. Give every document an id.", empty[0])
    with naming(table.name):
        refuse_rounded_ids("document", texts)
    if names.plain(column) in names.REFERENCE_KEYS[1:]:
        table.notes.add(f"took the ids from {column}")
    return (texts if is_file else table.cells[column]).pipe(pd.Index)


def _repeated_rows(table: Table, ids: pd.Series, parts: list[Any]) -> pd.Series:
    """Flag the rows that repeat an earlier one. Refuse an id whose rows differ in `parts`."""
    if (repeated := ids.duplicated()).any():
        rows = pd.concat([ids, *parts], axis=1, ignore_index=True)
        if len(clashes := ids[repeated & ~rows.duplicated()]):
            first = ids.index[ids == clashes.iloc[0]][0]
            where = table.place(first) if table.parts else f"row {first}"
            problem = f"the id {clashes.iloc[0]!r} is also that of {where}, which differs."
            raise table.error(f"{problem} Give each document its own id.", clashes.index[0])
    table.notes.add_count("merged {}", repeated.sum(), "repeated row")
    return repeated


def texts_in(table: Table, given: str | None = None) -> pd.Series:
    """Join each row's title, abstract and text, in the same way as `Corpus.texts`."""
    return _titles_and_texts(table, _text_columns(table, given))[1]


def _text_columns(
    table: Table, given: str | None = None, features: Sequence[str] = ()
) -> dict[str, list[str]]:
    """Find the title, abstract and text columns, listing any with exactly that name first."""
    if given is not None:
        table.check_in_every_file(column := table.column("text", (), given))
        return {"text": [column]}
    found = {}
    for part, usual in _TEXT_PARTS.items():
        columns = [c for c in table.cells.columns if names.plain(written_name(c)) in usual]
        if columns := [name for name in columns if name not in features]:
            found[part] = sorted(columns, key=lambda name: names.plain(name) != part)
    return found


def _check_has_text(file: Table, given: str | None, is_file: bool) -> None:
    if _text_columns(file, given):
        return
    if is_file and file.cells.shape[1] == 1:  # it is probably not a table, so do not suggest it
        raise file.error(
            "found no text column, and no records in a format that trisim reads. If each line is "
            "a document, add a first line that says text. Export references as RIS."
        )
    raise file.choice_error("found no text column", "text", file.cells, is_file)


def _titles_and_texts(
    table: Table, text_columns: dict[str, list[str]]
) -> tuple[pd.Series | None, pd.Series]:
    """Return the titles, and each row's title, abstract and text joined by line breaks."""
    parts = {}
    for part, columns in text_columns.items():
        text, *others = (table.cells[c].astype("string").fillna("").astype(str) for c in columns)
        for name, other in zip(columns[1:], others, strict=True):
            differing = ((text != "") & (other != "") & (text != other)).sum()
            if differing and names.plain(columns[0]) != part:
                problem = f"several columns could be the {part}"
                raise table.choice_error(problem, part, columns, choosable=False)
            template = f"took {columns[0]!r}, not {name!r}, in {{}} where they differ"
            table.notes.add_count(template, differing, "row", risky=True)
            text = text.where(text != "", other)
        parts[part] = tidy(text)
    if parts.keys() >= {"title", "text"}:  # a queue's export repeats the title in its text
        pairs = zip(parts["title"].tolist(), parts["text"].tolist(), strict=True)
        rest = [f"{text}\n".removeprefix(f"{title}\n").strip() for title, text in pairs]
        parts["text"] = pd.Series(rest, table.cells.index, dtype=str)
    pieces = list(parts.values()) or [pd.Series("", table.cells.index, dtype=str)]
    return parts.get("title"), reduce(lambda a, b: (a + "\n" + b).str.strip(), pieces).rename(None)


def _note_unread_text(table: Table, text_columns: dict[str, list[str]]) -> None:
    """Warn of a column that could be the title or the abstract under some other name."""
    read = [ORIGINAL, *chain(*text_columns.values())]
    unread: pd.DataFrame = table.cells.head(1000).select_dtypes("string")
    for part in sorted({"title", "abstract"} - text_columns.keys()):
        for name, cells in unread.drop(columns=read, errors="ignore").items():
            key, words = names.plain(str(name)), cells[cells != ""].str.count(" ").mean() + 1
            is_named = part in key or key in (("ti", "t1") if part == "title" else ("ab", "n2"))
            if words > 1 and (is_named or (part == "abstract" and words > _ABSTRACT_WORDS)):
                advice = f"if it is the {part}, rename it {part!r}"
                table.notes.add(f"left out the column {name!r} ({advice})", risky=True)


def labels_in(table: Table, label: Labels) -> pd.Series:
    """Read labels as 1, 0 or NaN. If they come from a column, the result has that column's name."""
    name = table.column("label", (), label) if isinstance(label, str) else None
    if len(given := as_text(label if name is None else table.cells[name])) != len(table.cells):
        raise table.error(f"there are {len(given):,} labels for {len(table.cells):,} documents")
    cells = pd.Series(given.array, table.cells.index, name=name)
    labels = yes_no(cells)
    _refuse(table, cells[labels.isna() & (cells != "")], "1 or 0, yes or no, or true or false")
    return labels


def _features(table: Table, patterns: list[str], used: Sequence[object]) -> pd.DataFrame | None:
    """Read the columns that match `patterns` as numbers, except those that are already `used`."""
    chosen: dict[str, pd.Series] = {}
    for pattern in map(str, patterns):
        matches = [pattern] if pattern in table.cells else []
        matches = matches or [name for name in table.cells.columns if fnmatchcase(name, pattern)]
        matches = matches or [table.column("features", (), pattern)]
        if not (free := [name for name in matches if name not in used]):
            raise table.error(f"{pattern!r} is the id, text or label, so it cannot be a feature")
        table.check_in_every_file(*free)
        chosen |= {name: _feature(table, table.cells[name]) for name in free}
    return pd.DataFrame(chosen) if chosen else None


def _feature(table: Table, values: pd.Series) -> pd.Series:
    """Convert a yes/no column to int8, with empty as 0, or a numeric column to floats."""
    if values.dtype.kind in "biuf" and values.isin([0, 1]).all():
        return values.astype("int8")
    cells = as_text(values)
    if ((flags := yes_no(cells)).notna() | (cells == "")).all():
        return (flags == 1).astype("int8")
    numbers = to_numbers(cells)
    is_wrong = numbers.isna() & (cells != "") & ~is_missing(cells)
    for wrong in cells[is_wrong & flags.isna()], cells[is_wrong]:  # report a non-yes/no word first
        _refuse(table, wrong, "only numbers, or only yes or no")
    return numbers


def _refuse(table: Table, wrong: pd.Series, allowed: str) -> None:
    if len(wrong):
        what = "the label" if wrong.name is None else repr(wrong.name)
        raise table.error(f"{what} is {wrong.iloc[0][:60]!r}. Use {allowed}.", wrong.index[0])
