"""Any supported file as a `Table` of text cells: tell its format, parse it, take its header."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from trisim.core.errors import InputError, naming
from trisim.data import names
from trisim.data.notes import Notes
from trisim.data.reading import Reading
from trisim.data.table import Table, distinct_names
from trisim.io.formats import label_studio
from trisim.io.formats.delimited import parse_delimited
from trisim.io.formats.header import HeaderFinder
from trisim.io.formats.records import parse_json, parse_parquet, record_cells
from trisim.io.formats.references import parse_references
from trisim.io.formats.workbook import parse_workbook
from trisim.io.source import ZIP, Sources, check_fits, decode, detect, name_of, read_files

_WORKBOOK = (ZIP, b"\xd0\xcf\x11\xe0")


class EmptyFileError(InputError):
    """The file holds nothing, or only a header, whose names `table` then has."""

    def __init__(self, table: Table) -> None:
        remedy = "Check that it was saved or exported whole."
        super().__init__(f"{table.name}: the file has no rows. {remedy}")
        self.table = table


def read_table(sources: Sources, **reading: Any) -> Table:
    """The rows of all the files as one table. It takes the arguments of `read_tables`."""
    return Table.join(name_of(sources), read_tables(sources, **reading))


def read_beside(source: Sources, main: Reading) -> tuple[Table, Reading]:
    """A file of gold answers or pairs, and the part of the main file's reading that fits it."""
    given = Reading(encoding=main.encoding)
    table = read_table(source, given=given, expect=main.columns, unless_unicode=True)
    has = {names.plain(name): name for name in table.cells.columns}

    def present(*named: str | None) -> list[str]:
        return [has[key] for name in named if name and (key := names.plain(name)) in has]

    task, answer = present(*main.task), [] if main.layout == "wide" else present(*main.answer)
    is_gold_by_position = not (table.headed or main.ratings or answer)  # it has fewer columns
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
    """A table for each file, in any supported format, which is told by the content, not the name.

    The columns that `given` and `expect` name help to find the header under a title. `header` names
    the columns of a file that has no header. `without` names files to pass over in a folder.
    `unless_unicode` is for an encoding that was given for another file.
    """
    given = given or Reading(encoding=encoding)
    asked = [str(name) for name in (*expect, *given.columns) if name]
    by_position = given.header_row == 0 or (
        given.header_row is None and bool(asked) and all(map(str.isdecimal, asked))
    )
    known = frozenset(map(names.plain, asked)) - {""}
    finder = HeaderFinder(known if header else known | names.KNOWN, bool(header), given.header_row)
    if by_position:  # then no row is a header, however much it looks like one
        finder = HeaderFinder(frozenset())
    tables, empty, notes = list[Table](), list[Table](), Notes()
    for name, data in read_files(sources, notes, without):
        table = Table(name, pd.DataFrame())
        with naming(name):
            if data.startswith(b"PAR1"):
                cells = parse_parquet(data)
            elif data.startswith(_WORKBOOK):
                cells = parse_workbook(data, finder, table, given.sheet)
            else:
                is_unicode = unless_unicode and str(detect(data)).startswith("utf")
                text, used = decode(data, None if is_unicode else given.encoding, table.notes)
                table.proposal["encoding"] = used
                cells = _parse_text(text, finder, table, given.separator)
        table.cells = _without_empty_rows(cells)
        if len(table.cells) and cells.columns.dtype.kind == "i":  # the header is still a row
            if given.header_row is None:
                table.headed = _has_header(table.cells, known, by_position)
            else:
                table.headed = given.header_row > 0
            _take_header(table, header)
        (empty if table.cells.empty else tables).append(table)
    if not tables:
        raise EmptyFileError(empty[0])
    for table in empty:
        notes.add(f"found no rows in {table.name}", risky=True)
    tables[0].notes.extend(note._replace(of_folder=True) for note in notes)
    return tables


def _parse_text(
    text: bytes, finder: HeaderFinder, table: Table, separator: str | None
) -> pd.DataFrame:
    if re.fullmatch(rb"[\s,;|]*", text):
        return pd.DataFrame()
    check_fits(len(text), text.count(b"\n"))
    if re.match(rb'\s*(\[\s*[{\]]|\{\s*["}])', text):
        return record_cells(label_studio.flatten(parse_json(text), table.notes), finder)
    if not finder.optional and (found := parse_references(text, finder, table.notes)) is not None:
        return found
    if re.match(rb"\s*<(\?xml|!doctype|html)", text, re.IGNORECASE):
        raise InputError("is XML or a web page, which trisim does not read. Export it as CSV.")
    return parse_delimited(text, finder, table, separator)


def _without_empty_rows(cells: pd.DataFrame) -> pd.DataFrame:
    empty = cells
    for name in cells:
        if (empty := empty[(empty[name] == "") | empty[name].str.isspace()]).empty:
            return cells
    return cells.drop(empty.index)


def _has_header(grid: pd.DataFrame, asked: frozenset[str], by_position: bool) -> bool:
    """A first row with no known name is data if it ends in a number, or is like the rows below."""
    first, below = grid.iloc[0].str.strip(), grid.iloc[1:1000]
    expected = names.KNOWN if by_position else names.KNOWN | asked
    if not expected.isdisjoint(map(names.plain, first)):
        return True
    same = below == first
    recurs = (same & (first != ""))[~same.all(axis=1)].any(axis=1).sum() > 1
    is_dated = any(grid[n].head(2).str.match(r"\d{4}-\d\d-\d\d").all() for n in grid.columns[:9])
    is_data = recurs or is_dated or re.fullmatch(r"-?[\d.,]+", first.iloc[-1])
    return not (by_position or (first.iloc[0] and is_data))


def _take_header(table: Table, header: Sequence[str] | None) -> None:
    grid, table.header_row = table.cells, table.cells.index[0]
    first = [cell.strip() for cell in grid.iloc[0]]
    table.proposal["header_row"] = int(table.header_row) * table.headed
    if header or not table.headed:
        labels = [*(header or ()), *map(str, range(len(header or ()) + 1, len(first) + 1))]
        table.cells, table.headed = grid.set_axis(labels[: len(first)], axis=1), bool(header)
        return
    body = grid.iloc[1:]
    again = body[body[0] == grid.iloc[0, 0]]  # where files were joined
    if len(again) and len(first) > 1 and len(again := again[(again == grid.iloc[0]).all(axis=1)]):
        table.notes.add_count("skipped {}", len(again), "repeated header")
        body = body.drop(again.index)
    width = max(position for position, name in enumerate(first) if name) + 1
    if len(beyond := _without_empty_rows(body.iloc[:, width:])):
        raise table.error(
            f"there are more cells than the header's {width}. Name every column, and put "
            "quotes around a cell that holds the separator.",
            beyond.index[0],
        )
    columns = distinct_names(first[:width])
    used = [i for i in range(width) if first[i] or (body[i] != "").any()]
    table.cells = body[used].set_axis([columns[i] for i in used], axis=1)
