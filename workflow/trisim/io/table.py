"""Any supported file as a table of text cells, whose rows keep their numbers for messages."""

import io
import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from trisim.clean import as_text, cell_text, count
from trisim.errors import InputError
from trisim.io import label_studio, names
from trisim.io.grid import TOP_ROWS, header_row, parse_delimited
from trisim.io.source import Source, decode, load, name_of

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass
class Table:
    """`cells` holds text, "" where empty, indexed by row number as a spreadsheet shows it."""

    name: str
    cells: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    headed: bool = True  # if not, the columns are called "1", "2" and so on

    def find(
        self,
        role: str,
        usual: Collection[str],
        given: str | None = None,
        option: str | None = None,
        without: Collection[str | None] = (),
    ) -> str | None:
        """The column called `given`, or else the one with a `usual` name that is not in `without`.

        Messages tell the user to pass `option`, which is --`role` unless stated; "" if none.
        """
        if given is not None and given in self.cells:
            return given
        wanted = {names.plain(name) for name in (usual if given is None else [given])}
        if given is None:
            wanted -= {names.plain(name) for name in without if name}
        found = [name for name in self.cells if names.plain(written_name(name)) in wanted]
        if len(found) > 1:
            found = [name for name in found if (self.cells[name] != "").any()] or found
        if len(found) > 1:
            raise self.choice_error(f"several columns could be the {role}", role, found, option)
        if given is not None and not found:
            raise self.choice_error(f"no column is called {given!r}", role, self.cells, option)
        return found[0] if found else None

    def column(
        self, role: str, usual: Collection[str], given: str | None = None, option: str | None = None
    ) -> str:
        """As `find`, for a column that must be there."""
        if (found := self.find(role, usual, given, option)) is None:
            raise self.choice_error(f"found no {role} column", role, self.cells, option)
        return found

    def choice_error(
        self, problem: str, role: str, candidates: Iterable[Any], option: str | None = None
    ) -> InputError:
        shown = [repr(name if len(name) < 60 else name[:57] + "...") for name in candidates]
        listed = ", ".join(shown[:40]) + (f" and {len(shown) - 40} more" if shown[40:] else "")
        remedy = (
            f"Call just one {role!r}"
            if option == ""
            else f"Choose one with {option or '--' + role}"
        )
        return self.error(f"{problem}. {remedy}: {listed}")

    def error(self, problem: str, row: Any = None) -> InputError:
        return InputError(f"{self.name}{'' if row is None else f', row {row}'}: {problem}")

    def keep(self, wanted: pd.Series, noun: str) -> None:
        """Drop the other rows, and note that so many `noun`s were skipped."""
        if dropped := int((~wanted).sum()):
            self.notes.append(f"skipped {count(dropped, noun)}")
            self.cells = self.cells[wanted]

    def summary(self, found: str) -> str:
        """'Read `found` from NAME', and the notes."""
        return "; ".join([f"Read {found} from {self.name}", *self.notes]) + "."


def written_name(column: str) -> str:
    """A column's name in the file, without the position that marks a blank or repeated one."""
    return re.sub(r" ?\(column \d+\)$", "", column)


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put a file's name before the message of any error in its content."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def read_table(
    source: Source,
    *,
    encoding: str | None = None,
    expect: Iterable[str | None] = (),
    header: Sequence[str] | None = None,
) -> Table:
    """Read any supported format, which is told by the content, not the name.

    `expect` lists column names that help to find the header under a title. `header` names the
    columns of a file that has no header.
    """
    table = Table(name_of(source), pd.DataFrame())
    asked = [name for name in expect if name]
    known = () if header else names.KNOWN | {names.plain(name) for name in asked} - {""}
    with naming(table.name):
        data = load(source)
        if data.startswith(b"PAR1"):
            cells = _parquet(data)
        elif data.startswith(_WORKBOOK):
            cells = _sheet(data, known, table.notes)
        else:
            cells = _text(decode(data, encoding, table.notes), known, table.notes)
    table.cells = _without_empty_rows(cells)
    if len(table.cells) and cells.columns.dtype.kind == "i":  # a grid, with its header inside
        _take_header(table, asked, header)
    if table.cells.empty:
        raise table.error("the file has no rows. Check that it was saved or exported whole.")
    return table


def from_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """Typed columns as text cells, with rows counted from 1."""
    cells = pd.DataFrame({str(name): as_text(column).array for name, column in frame.items()})
    return cells.set_axis(pd.RangeIndex(1, len(cells) + 1))


def _parquet(data: bytes) -> pd.DataFrame:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        stored = pq.ParquetFile(pa.BufferReader(data)).read()
    except (pa.ArrowInvalid, OSError) as error:
        raise InputError(f"is damaged Parquet ({error}). Get a whole copy of it.") from None
    frame = stored.to_pandas(integer_object_nulls=True)  # as floats, long ids would lose digits
    return from_frame(frame.reset_index() if any(frame.index.names) else frame)


def _sheet(data: bytes, known: Collection[str], notes: list[str]) -> pd.DataFrame:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            name: [list(map(cell_text, row)) for row in rows]
            for name in book.sheet_names
            if (rows := book.get_sheet_by_name(name).to_python(skip_empty_area=False))
        }
    except CalamineError as error:
        raise InputError(f"is not a readable workbook ({error}). Save it as .xlsx.") from None
    if not sheets:
        return pd.DataFrame()
    starts = {name: header_row(rows[:TOP_ROWS], known) for name, rows in sheets.items()}
    hits = {
        name: sum(names.plain(cell) in known for cell in rows[starts[name]])
        for name, rows in sheets.items()
    }
    best, *rivals = (name for name in sheets if hits[name] == max(hits.values()))
    if rivals:
        listed = ", ".join(map(repr, [best, *rivals]))
        raise InputError(f"the table could be in any of the sheets {listed}. Save one by itself.")
    if len(sheets) > 1:
        notes.append(f"used only the sheet {best!r}")
    grid = pd.DataFrame(sheets[best], dtype=str)
    return grid.set_axis(grid.index + 1).iloc[starts[best] :]


def _text(text: str, known: Collection[str], notes: list[str]) -> pd.DataFrame:
    if not text or text.isspace():
        return pd.DataFrame()
    if re.match(r'\s*(\[\s*[{\]]|\{\s*["}])', text):
        return _json(text, notes)
    if re.search(r"^TY  - ", text[:4096], re.MULTILINE):
        return _ris(text)
    grid = parse_delimited(text, known)
    return grid.set_axis(range(grid.shape[1]), axis=1)


def _json(text: str, notes: list[str]) -> pd.DataFrame:
    """One array of objects, or objects one after another."""
    decoder, space = json.JSONDecoder(), re.compile(r"\s*")
    records: list[Any] = []
    end = 0
    try:
        while (start := space.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            value, end = decoder.raw_decode(text, start)
            records += value if isinstance(value, list) else [value]
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno} is not JSON ({error.msg}). Correct it.") from None
    if not all(isinstance(record, dict) for record in records):
        raise InputError('each JSON record must be an object, such as {"task": "a", ...}')
    if label_studio.is_export(records):
        records = label_studio.annotations(records, notes)
    return from_frame(pd.DataFrame(records, dtype=object))


def _ris(text: str) -> pd.DataFrame:
    import rispy

    records = [
        {
            "id": entry.get("id"),
            "title": entry.get("title") or entry.get("primary_title"),
            "abstract": entry.get("abstract") or entry.get("notes_abstract"),
        }
        for entry in rispy.loads(text)
    ]
    return from_frame(pd.DataFrame(records, dtype=object))


def _without_empty_rows(cells: pd.DataFrame) -> pd.DataFrame:
    empty = cells
    for name in cells:
        if (empty := empty[(empty[name] == "") | empty[name].str.isspace()]).empty:
            return cells
    return cells.drop(empty.index)


def _take_header(table: Table, asked: Sequence[str], header: Sequence[str] | None) -> None:
    grid = table.cells
    first = [cell.strip() for cell in grid.iloc[0]]
    by_position = bool(asked) and all(name.isdecimal() for name in asked)
    like_data = by_position or (first[0] and re.fullmatch(r"-?[\d.,]+", first[-1]))
    expected = names.KNOWN if by_position else names.KNOWN | set(map(names.plain, asked))
    if header or (like_data and expected.isdisjoint(map(names.plain, first))):
        labels = [str(position + 1) for position in range(len(first))]
        labels[: len(header or ())] = header or ()
        table.cells, table.headed = grid.set_axis(labels[: len(first)], axis=1), bool(header)
        return
    body = grid.iloc[1:]
    again = body[body[0].str.removeprefix("\ufeff") == grid.iloc[0, 0]]  # where files were joined
    again = again[(again.iloc[:, 1:] == grid.iloc[0, 1:]).all(axis=1)]
    if len(again) and len(first) > 1:
        table.notes.append(f"skipped {count(len(again), 'repeated header')}")
        body = body.drop(again.index)
    width = max(position for position, name in enumerate(first) if name) + 1
    if len(beyond := _without_empty_rows(body.iloc[:, width:])):
        raise table.error(
            f"there are more cells than the header's {width}. Name every column, and put "
            "quotes around a cell that holds the separator.",
            beyond.index[0],
        )
    columns: dict[str, pd.Series] = {}
    for position, name in enumerate(first[:width]):
        if name or (body[position] != "").any():
            unique = name and name not in columns
            columns[name if unique else f"{name} (column {position + 1})".strip()] = body[position]
    table.cells = pd.DataFrame(columns)
