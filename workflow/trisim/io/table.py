"""Read any supported file as a `Table` of text: tell its format, parse it, and take its header."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from trisim.core.errors import InputError, naming
from trisim.data import names
from trisim.data.notes import Notes
from trisim.data.reading import Reading
from trisim.data.table import Table, distinct_names
from trisim.io.formats.grids import HeaderFinder, parse_delimited, parse_workbook
from trisim.io.formats.records import parse_json, parse_parquet
from trisim.io.formats.references import parse_references
from trisim.io.source import ZIP, Sources, check_fits, decode, detect, name_of, read_files

# A table with one of these sets of columns is the output of `trisim vote`, and not an input.
_OUTPUTS = (
    {"answer", "confidence", "tied", "votes"},
    {"worker", "accuracy_low", "accuracy_high"},
    {"answer", "probability", "share"},
    {"statistic", "label", "value", "low", "high"},
)


class EmptyFileError(InputError):
    """The file has no rows. If it has a header, `table` holds the column names."""

    def __init__(self, table: Table) -> None:
        super().__init__(f"{table.name}: the file has no rows. Check that it was saved whole.")
        self.table = table


def read_table(sources: Sources, given: Reading | None = None, **options: Any) -> Table:
    """Join the rows of all the files into one table. The options are those of `read_tables`."""
    return Table.join(name_of(sources), read_tables(sources, given, **options))


def read_beside(source: Sources, main: Reading) -> tuple[Table, Reading]:
    """Read a file that accompanies the main input, such as a file of gold answers.

    `main` holds the main input's options. Return the table, and those options that also apply to
    it.
    """
    table = read_table(source, encoding=main.encoding, expect=main.columns, unless_unicode=True)
    has = {names.plain(name): name for name in table.cells.columns}

    def present(*named: str | None) -> list[str]:
        return [has[key] for name in named if name and (key := names.plain(name)) in has]

    task, answer = present(*main.task), [] if main.layout == "wide" else present(*main.answer)
    is_gold_by_position = not (table.headed or main.ratings or answer)  # positions differ
    return table, Reading.of(
        worker=present(main.worker),
        task=task if len(task) == len(main.task) and not is_gold_by_position else None,
        answer=answer,
        time=next(iter(present(main.time)), None),
        **{name: getattr(main, name) for name in ("ratings", "no_ratings", "missing", "levels")},
    )


def read_tables(
    sources: Sources,
    given: Reading | None = None,
    *,
    encoding: str | None = None,
    expect: Iterable[str | None] = (),
    header: Sequence[str] | None = None,
    without: Sources = (),
    unless_unicode: bool = False,
) -> list[Table]:
    """Read one table from each file, detecting the format from the file's content.

    The column names in `given` and `expect` help to find a header that lies below a title. `header`
    supplies column names for a file that has none. `without` lists files to skip within folders.
    With `unless_unicode`, a file that is detected as Unicode is read so, whatever encoding is
    given.
    """
    given = given or Reading(encoding=encoding)
    asked = [str(name) for name in (*expect, *given.columns) if name]
    known = frozenset(map(names.plain, asked)) - {""}
    finder = HeaderFinder(known if header else known | names.KNOWN, bool(header), given.header_row)
    by_position = given.header_row is None and bool(asked) and all(map(str.isdecimal, asked))
    if by_position or given.header_row == 0:  # the file has no header to search for
        finder = HeaderFinder(frozenset())
    tables, notes = list[Table](), Notes()
    for name, data in read_files(sources, notes, without):
        tables.append(table := Table(name, pd.DataFrame()))
        with naming(name):
            table.cells = _without_empty_rows(_parse(data, finder, table, given, unless_unicode))
        if len(table.cells) and table.cells.columns.dtype.kind == "i":  # a grid, with no names yet
            proposed = given.header_row is None and _has_header(table.cells, known, by_position)
            _take_header(table, bool(given.header_row or proposed), header)
    if not (filled := [table for table in tables if not table.cells.empty]):
        raise EmptyFileError(tables[0])
    for table in tables:
        if table.cells.empty:
            notes.add(f"found no rows in {table.name}", risky=True)
    kept = [t for t in filled if not any(marks <= {*t.cells} for marks in _OUTPUTS)] or filled
    if ours := sorted({t.name for t in filled} - {t.name for t in kept}):
        notes.add(f"skipped trisim's own {', '.join(ours)}")
    kept[0].notes.extend(note._replace(of_folder=True) for note in notes)
    return kept


def _parse(
    data: bytes, finder: HeaderFinder, table: Table, given: Reading, unless_unicode: bool
) -> pd.DataFrame:
    if data.startswith(b"PAR1"):
        return parse_parquet(data)
    if data.startswith((ZIP, b"\xd0\xcf\x11\xe0")):
        return parse_workbook(data, finder, table, given.sheet)
    named = None if unless_unicode and str(detect(data)).startswith("utf") else given.encoding
    text, table.proposal["encoding"] = decode(data, named, table.notes)
    if re.fullmatch(rb"[\s,;|]*", text):
        return pd.DataFrame()
    check_fits(len(text), text.count(b"\n"))
    if re.match(rb'\s*(\[\s*[{\]]|\{\s*["}])', text):
        return parse_json(text, finder, table.notes)
    if not finder.optional and (found := parse_references(text, finder, table.notes)) is not None:
        return found
    if re.match(rb"\s*<(\?xml|!doctype|html)", text, re.IGNORECASE):
        raise InputError("is XML or a web page, which trisim does not read. Export it as CSV.")
    return parse_delimited(text, finder, table, given.separator)


def _without_empty_rows(cells: pd.DataFrame) -> pd.DataFrame:
    empty = cells
    for name in cells:
        if (empty := empty[(empty[name] == "") | empty[name].str.isspace()]).empty:
            return cells
    return cells.drop(empty.index)


def _has_header(grid: pd.DataFrame, asked: frozenset[str], by_position: bool) -> bool:
    """Whether the first row is a header: it has a known name, or does not look like data."""
    top = grid.head(1000).to_numpy(object)
    first = np.array([cell.strip() for cell in top[0]], object)
    if (names.KNOWN if by_position else names.KNOWN | asked) & {*map(names.plain, first)}:
        return True
    same = top[1:] == first
    recurs = (same & (first != ""))[~same.all(axis=1)].any(axis=1).sum() > 1
    is_dated = any(all(map(re.compile(r"\d{4}-\d\d-\d\d").match, pair)) for pair in top[:2].T)
    is_data = recurs or is_dated or re.fullmatch(r"-?[\d.,]+", first[-1])
    return not (by_position or (first[0] and is_data))


def _take_header(table: Table, headed: bool, header: Sequence[str] | None) -> None:
    """Name a grid's columns: as `header` says, or by its first row, or else by position."""
    grid, table.header_row = table.cells, int(table.cells.index[0])
    table.headed, table.proposal["header_row"] = headed or bool(header), table.header_row * headed
    first = [cell.strip() for cell in grid.iloc[0]]
    if header or not headed:
        labels = [*(header or ()), *map(str, range(len(header or ()) + 1, len(first) + 1))]
        table.cells = grid.set_axis(labels[: len(first)], axis=1)
        return
    body = grid.iloc[1:]
    if len(body) and body.iloc[0].str.fullmatch(r"\s*(:?--+:?)?\s*").all():  # a rule of dashes
        body = body.iloc[1:]
    again = body[body[0] == grid.iloc[0, 0]]  # concatenated files repeat the header
    if len(again) and len(first) > 1 and len(again := again[(again == grid.iloc[0]).all(axis=1)]):
        table.notes.add_count("skipped {}", len(again), "repeated header")
        body = body.drop(again.index)
    width = max(position for position, name in enumerate(first) if name) + 1
    if len(beyond := _without_empty_rows(body.iloc[:, width:])):
        remedy = "Name every column, and put quotes around a cell that holds the separator"
        problem = f"there are more cells than the header's {width}. {remedy}."
        raise table.error(problem, beyond.index[0])
    columns = distinct_names(first[:width])
    used = [i for i in range(width) if first[i] or (body[i] != "").any()]
    table.cells = body[used].set_axis([columns[i] for i in used], axis=1)
