"""`Corpus`: documents to order or label, checked once and passed on as it is."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property, reduce
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from trisim.core.arrays import Flags
from trisim.core.errors import InputError, naming, parameter
from trisim.core.wording import count
from trisim.data import names
from trisim.data.cells import as_text, is_missing, refuse_rounded_ids, tidy, to_numbers, yes_no
from trisim.data.notes import Notes
from trisim.data.table import Table, TableLike, distinct_names, written_name

Labels = str | Iterable[Any]  # a column's name, or one value for each row
ORIGINAL = "(record as RIS)"  # the column in which the reader leaves a RIS record's own lines
_ABSTRACT_WORDS = 40


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Documents with distinct ids, and their texts, features, labels and other fields.

    `TaskOrder` and `LabellingQueue` make one from the table that they are given, by the rules in
    `docs/inputs.md`. Make it yourself to name unusual columns, or to see what was changed.

    Attributes
    ----------
    ids : from the id column, or else the table's index. A file's rows are numbered from 1.
    texts : the title, abstract and text, joined by line breaks; "" where there are none.
    features : the columns that were asked for, as int8 if 0/1 and as floats otherwise, or None.
    labels : 1, 0 or NaN for each document, or None if they were not asked for.
    fields : the table's other columns.
    notes : what was guessed, dropped or merged.
    titles : the titles alone, or None if the table has no such column.
    sources : the name of each document's file, or None if they came from no file.
    originals : each RIS record's own lines, "" for other records, or None if there are none.
    repeats : how many rows of each file were merged, because they repeat an id and its text.

    Examples
    --------
    >>> table = {"record_id": [7, 8, 7], "Title": ["Ships", "Wheat", "Ships"], "year": [1, 2, 1]}
    >>> corpus = trisim.Corpus.from_frame(table)
    >>> corpus.to_frame()
       id   text  year
    0   7  Ships     1
    1   8  Wheat     2
    >>> corpus.notes.texts
    ['merged 1 repeated row']
    """

    ids: pd.Index
    texts: pd.Series
    features: pd.DataFrame | None = None
    labels: pd.Series | None = None
    fields: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: Notes = field(default_factory=Notes)
    source: str = "the corpus"
    titles: pd.Series | None = None
    sources: pd.Series | None = None
    originals: pd.Series | None = None
    repeats: Counter[str] = field(default_factory=Counter)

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
        """From a pandas, polars or Arrow table. Name `id` and `text` if their names are unusual.

        `label` is a yes/no column's name, or one value for each row. `features` names columns of
        0/1 or of numbers, or patterns such as "has_*"; with them the text is optional.
        """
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
        """As `from_frame`. A file's ids are text, and its rows without a label are skipped."""
        if not len(table.cells):
            raise table.error("there are no documents. Give at least one row.")
        features = _as_list(features)
        found = _text_columns(table, text, features)
        for file in () if features else table.parts or [table]:
            if not _text_columns(file, text, ()):
                raise _no_text(file, is_file)
        text_columns = [name for columns in found.values() for name in columns]
        key = id_column(table, id, is_file)
        ids = _ids(table, key, is_file)
        files = table.parts or [table]
        sources = pd.Series([file.name for file in files]).repeat([len(f.cells) for f in files])
        if is_file and isinstance(label, str):
            table.check_in_every_file(column := table.column("label", (), label))
            labelled = as_text(table.cells[column]) != ""
            if not labelled.any():
                raise table.error(f"{label!r} is empty. Choose another {parameter('label')}.")
            table.keep(labelled, "unlabelled row")
            ids, sources = ids[labelled.to_numpy()], sources[labelled.to_numpy()]
        pieces = _pieces(table, found)
        texts = _joined(pieces.values(), len(table.cells))
        if text is None and found.keys() & {"title", "abstract"}:
            _note_unread_text(table, found)
        if not features and (texts == "").all():
            raise table.error(f"{text_columns[0]!r} is empty, so there is no text to rank")

        labels = None if label is None else labels_in(table, label)
        used = [key, ORIGINAL, *text_columns, None if labels is None else labels.name]
        flags = _features(table, features, used) if features else None
        used += [] if flags is None else list(flags.columns)
        fields = table.cells.loc[:, ~table.cells.columns.isin(used)]

        kept = _first_of_each_id(table, ids, [texts, flags, labels])
        if text_columns:
            table.notes.add_count("kept {} with no text", (texts[kept] == "").sum(), "document")

        def rows(part: Any) -> Any:
            return None if part is None else part[kept].reset_index(drop=True)

        parts = rows(texts), rows(flags), rows(labels), rows(fields)
        titles = rows(tidy(pieces["title"])) if "title" in pieces else None
        origins = rows(sources if is_file else None), rows(table.cells.get(ORIGINAL))
        repeats = Counter(sources[~kept] if is_file else ())
        return cls(ids[kept], *parts, table.notes, table.name, titles, *origins, repeats)

    def to_frame(self) -> pd.DataFrame:
        """`documents`, then the features and the other fields, with the notes in `attrs`."""
        frame = pd.concat([self.documents, self.features, self.fields], axis=1)
        frame = frame.set_axis(distinct_names(frame.columns), axis=1)  # a field may be called id
        frame.attrs["notes"] = self.notes.texts
        return frame

    @property
    def documents(self) -> pd.DataFrame:
        """`id`, `text` and, if there are labels, `label`."""
        documents = pd.DataFrame({"id": self.ids, "text": self.texts})
        if self.labels is None:
            return documents
        return documents.assign(label=self.labels.astype("Int8" if self.labels.hasnans else "int8"))

    @property
    def summary(self) -> str:
        """What was read, and the notes, as one sentence."""
        found = count(len(self), "document")
        if self.labels is not None:
            found += f" ({self.labels.sum():,.0f} positive)"
        if self.features is not None:
            found += f" with {count(self.features.shape[1], 'feature')}"
        return Table(self.source, self.fields, self.notes).summary(found)

    @cached_property
    def text_ids(self) -> pd.Index:
        """The ids as they are compared, so that 1, 1.0 and "1" are one."""
        ids: pd.Index = pd.Index(as_text(self.ids))
        return ids

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Corpus: {count(len(self), 'document')}>"


class Keywords(NamedTuple):
    """What `read_keywords` gives. It can be unpacked, or passed whole as `keywords`."""

    keywords: list[str]
    summary: str


def as_corpus(data: TableLike, label: Labels | None = None, features: Sequence[str] = ()) -> Corpus:
    """What a caller gave, as a `Corpus`. Any `label` or `features` take the place of its own."""
    if not isinstance(data, Corpus):
        corpus = Corpus.from_frame(data, label=label, features=features)
        corpus.notes.warn()
        return corpus
    columns = pd.concat([data.features, data.labels, data.fields], axis=1)
    table, labels = Table(data.source, columns.rename(columns=str)), data.labels
    # "label" is what `documents` calls the corpus's own labels.
    is_own = labels is not None and isinstance(label, str) and label == "label"
    if label is not None and not is_own:
        labels = labels_in(table, label)
    used, wanted = [None if labels is None else labels.name], _as_list(features)
    flags = _features(table, wanted, used) if wanted else data.features
    return replace(data, labels=labels, features=flags)


def as_keywords(keywords: Keywords | Iterable[str] | None) -> list[str]:
    """What a caller gave as keywords: a list, a single one, or the result of `read_keywords`."""
    words = keywords.keywords if isinstance(keywords, Keywords) else _as_list(keywords)
    if not all(map(pd.api.types.is_scalar, words)):
        raise InputError(f"{parameter('keywords')} must be a list of words or phrases.")
    return as_text(words).tolist()


def id_column(table: Table, given: str | None = None, is_file: bool = True) -> str | None:
    """The column of ids. Failing a usual one, a file's may be a key such as the PMID.

    Reference managers fill their keys in for some records only, or start again in each export.
    """
    if found := table.find("id", names.ID, given, choosable=given is not None):
        table.check_in_every_file(found)
        return found
    columns = {names.plain(name): name for name in table.cells.columns} if is_file else {}
    content = [name for some in _text_columns(table, None, ()).values() for name in some]
    for key in filter(None, map(columns.get, names.REFERENCE_KEYS)):
        keys = table.cells[key].str.strip()
        if (keys != "").all() and (
            keys.is_unique or keys.nunique() == len(table.cells[[key, *content]].drop_duplicates())
        ):
            return key
    return None


def texts_in(table: Table, given: str | None = None) -> pd.Series:
    """Each row's title, abstract and text, joined as a `Corpus` has them."""
    pieces = _pieces(table, _text_columns(table, given, ()))
    return _joined(pieces.values(), len(table.cells)).set_axis(table.cells.index)


def labels_in(table: Table, label: Labels) -> pd.Series:
    """1, 0 or NaN for each row. The result has the column's name, if it came from one."""
    if isinstance(label, str):
        return _zero_or_one(table, table.cells[table.column("label", (), label)])
    if len(given := as_text(label)) != len(table.cells):
        raise table.error(f"there are {len(given):,} labels for {len(table.cells):,} documents")
    return _zero_or_one(table, pd.Series(given.array, table.cells.index))


def _as_list(values: Iterable[Any] | None) -> list[Any]:
    return [] if values is None else [values] if isinstance(values, str) else list(values)


def _text_columns(table: Table, given: str | None, features: Sequence[str]) -> dict[str, list[str]]:
    """The columns of the title, the abstract and the text. Later ones fill the first one's gaps."""
    if given is not None:
        table.check_in_every_file(column := table.column("text", (), given))
        return {"text": [column]}
    parts = {"title": names.TITLE, "abstract": names.ABSTRACT, "text": names.TEXT}
    found = {}
    for part, usual in parts.items():
        columns = [c for c in table.cells.columns if names.plain(written_name(c)) in usual]
        if columns := [name for name in columns if name not in features]:
            found[part] = sorted(columns, key=lambda name: names.plain(name) != part)
    return found


def _pieces(table: Table, found: dict[str, list[str]]) -> dict[str, pd.Series]:
    """Each part's text. A queue's export has the title at the start of its text too."""
    pieces = {part: _text_of(table, part, columns) for part, columns in found.items()}
    if pieces.keys() >= {"title", "text"}:
        pairs = zip(pieces["title"].tolist(), pieces["text"].tolist(), strict=True)
        rest = [f"{text}\n".removeprefix(f"{title}\n")[:-1] for title, text in pairs]
        pieces["text"] = pd.Series(rest, dtype=str)
    return pieces


def _text_of(table: Table, part: str, columns: list[str]) -> pd.Series:
    text, *others = (table.cells[c].astype("string").fillna("").astype(str) for c in columns)
    for name, other in zip(columns[1:], others, strict=True):
        if differing := ((text != "") & (other != "") & (text != other)).sum():
            if names.plain(columns[0]) != part:
                raise table.choice_error(
                    f"several columns could be the {part}", part, columns, False
                )
            template = f"took {columns[0]!r}, not {name!r}, in {{}} where they differ"
            table.notes.add_count(template, differing, "row", risky=True)
        text = text.where(text != "", other)
    return text.reset_index(drop=True)


def _joined(parts: Iterable[pd.Series], size: int) -> pd.Series:
    parts = list(parts) or [pd.Series("", range(size), dtype=str)]
    return tidy(reduce(lambda text, part: text.str.rstrip() + "\n" + part.str.lstrip(), parts))


def _no_text(table: Table, is_file: bool) -> InputError:
    if is_file and table.cells.shape[1] == 1:  # naming it would make a document of each line
        return table.error(
            "found no text column, and no records in a format that trisim reads. If each line is "
            "a document, add a first line that says text. Export references as RIS."
        )
    return table.choice_error("found no text column", "text", table.cells, is_file)


def _note_unread_text(table: Table, found: dict[str, list[str]]) -> None:
    """Warn of a column that could be the title or the abstract under some other name."""
    for name, cells in table.cells.head(1000).drop(columns=ORIGINAL, errors="ignore").items():
        if not isinstance(cells.dtype, pd.StringDtype) or any(name in c for c in found.values()):
            continue
        words = cells[cells != ""].str.count(" ").mean() + 1
        is_title = "title" in (key := names.plain(str(name))) or key in ("ti", "t1")
        is_abstract = "abstract" in key or key in ("ab", "n2") or words > _ABSTRACT_WORDS
        for part, could_be in ("title", is_title), ("abstract", is_abstract):
            if could_be and words > 1 and part not in found:
                advice = f"if it is the {part}, rename it {part!r}"
                table.notes.add(f"left out the column {name!r} ({advice})", risky=True)


def _ids(table: Table, column: str | None, is_file: bool) -> pd.Index:
    rows = table.cells.index
    if column is None or ((texts := as_text(table.cells[column])) == "").all():
        if is_file:
            table.notes.add(
                "found no full column of distinct ids, so numbered the documents from 1"
            )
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
    ids: pd.Index = pd.Index(texts if is_file else table.cells[column])
    return ids


def _zero_or_one(table: Table, values: pd.Series) -> pd.Series:
    """Yes/no values as 1.0 and 0.0, and NaN where empty."""
    if values.dtype.kind in "biuf" and values.isin([0, 1]).all():
        return values.astype(float)
    cells = as_text(values)
    flags = yes_no(cells)
    if len(wrong := cells[flags.isna() & (cells != "")]):
        what = "the label" if values.name is None else repr(values.name)
        problem = f"{what} is {wrong.iloc[0][:60]!r}. Use 1 or 0, yes or no, or true or false."
        raise table.error(problem, wrong.index[0])
    return flags


def _features(table: Table, patterns: list[str], used: Sequence[object]) -> pd.DataFrame:
    chosen = []
    for pattern in map(str, patterns):
        matches = [pattern] if pattern in table.cells else []
        matches = matches or [name for name in table.cells.columns if fnmatchcase(name, pattern)]
        matches = matches or [table.column("features", (), pattern)]
        if not (free := [name for name in matches if name not in used]):
            raise table.error(f"{pattern!r} is the id, text or label, so it cannot be a feature")
        table.check_in_every_file(*free)
        chosen += free
    return pd.DataFrame({name: _feature(table, table.cells[name]).to_numpy() for name in chosen})


def _feature(table: Table, values: pd.Series) -> pd.Series:
    """A yes/no column as int8, where empty is no. Other numbers as floats, where empty is NaN."""
    if values.dtype.kind in "biuf" and values.isin([0, 1]).all():
        return values.astype(np.int8)
    cells = as_text(values)
    flags = yes_no(cells)
    if (flags.notna() | (cells == "")).all():
        return (flags == 1).astype(np.int8)
    numbers = to_numbers(cells)
    if len(wrong := cells[numbers.isna() & (cells != "") & ~is_missing(cells)]):
        unreadable = wrong[yes_no(wrong).isna()]
        wrong = unreadable if len(unreadable) else wrong
        problem = f"{values.name!r} is {wrong.iloc[0][:60]!r}. Use only numbers, or only yes or no."
        raise table.error(problem, wrong.index[0])
    return numbers


def _first_of_each_id(table: Table, ids: pd.Index, parts: list[Any]) -> Flags:
    """Flags that leave out repeated rows. Two different rows must not share an id."""
    texts = as_text(ids)
    repeated = texts.duplicated().to_numpy()
    if repeated.any():
        columns = [part.reset_index(drop=True) for part in (texts, *parts) if part is not None]
        rows = pd.concat(columns, axis=1, ignore_index=True)
        if len(clashes := np.flatnonzero(repeated & ~rows.duplicated().to_numpy())):
            id = texts.iloc[clashes[0]]
            first, second = table.cells.index[[int(np.argmax(texts == id)), clashes[0]]]
            where = table.place(first) if table.parts else f"row {first}"
            problem = f"the id {id!r} is also that of {where}, which differs."
            raise table.error(f"{problem} Give each document its own id.", second)
    table.notes.add_count("merged {}", repeated.sum(), "repeated row")
    return ~repeated
