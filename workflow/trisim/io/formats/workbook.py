"""The sheet of a workbook that holds the table, as a grid of cells."""

import io
import re
import zipfile
import zlib

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from trisim.core.errors import InputError, parameter
from trisim.data.cells import cell_text
from trisim.data.table import Table
from trisim.io.formats.header import HeaderFinder
from trisim.io.source import ZIP, check_fits

_FILLED_ROW, _FILLED_COLUMN = rb' r="[A-Z]+(\d+)"[^>/]*>', rb' r="([A-Z]+)\d+"[^>/]*>'
_FEW_CELLS = 2_000_000


def parse_workbook(
    data: bytes, finder: HeaderFinder, table: Table, sheet: str | None
) -> pd.DataFrame:
    """Every row from the header on, indexed by its number in the sheet."""
    is_excel = b"mimetype" not in data[:64]  # OpenDocument's merged cells cannot be read
    try:
        _refuse_stray_cells(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet and sheet not in book.sheet_names:
            raise InputError(f"no sheet is called {sheet!r}. Choose among {book.sheet_names}.")
        wanted = [sheet] if sheet else book.sheet_names
        sheets = {name: rows for name in wanted if (rows := _rows(book, name, is_excel))}
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"is not a readable workbook ({error}). Save it as .xlsx.") from None
    if not sheets:
        return pd.DataFrame()
    starts = {name: finder.row(rows[: finder.depth]) for name, rows in sheets.items()}
    hits = {name: finder.hits(rows[starts[name]]) for name, rows in sheets.items()}
    best = max(sheets, key=hits.__getitem__)
    rivals = [
        name
        for name, rows in sheets.items()
        if name != best
        and (hits[name] >= min(hits[best], 3) or (hits[name] and len(rows) > len(sheets[best])))
    ]
    if rivals:
        listed = ", ".join(map(repr, [best, *rivals]))
        raise InputError(
            f"the table could be in any of the sheets {listed}. Save the one that you need as a "
            f"file of its own or, if it holds the answers, choose it with {parameter('sheet')}.",
            *({"sheet": name} for name in [best, *rivals]),
        )
    if len(sheets) > 1:
        table.notes.add(f"used only the sheet {best!r}", risky=True)
    table.proposal["sheet"] = best
    grid = pd.DataFrame(sheets[best], dtype=str)
    return grid.set_axis(grid.index + 1).iloc[starts[best] :]


def sheet_names(data: bytes) -> list[str]:
    """Every sheet, even an empty one. Anything but a workbook has none."""
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(data)).sheet_names
    except CalamineError:
        return []


def _refuse_stray_cells(data: bytes) -> None:
    """calamine takes memory for every cell up to the last filled one, before it can be asked."""
    if not data.startswith(ZIP):
        return
    archive = zipfile.ZipFile(io.BytesIO(data))
    for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
        xml = archive.read(name)
        rows, columns = ({*re.findall(pattern, xml)} for pattern in (_FILLED_ROW, _FILLED_COLUMN))
        last, right = max(map(int, rows), default=0), max(columns, key=_column_number, default=b"")
        area = last * _column_number(right)
        if area > max(_FEW_CELLS, 20 * len(rows) * len(columns)):
            raise InputError(
                f"a sheet has a stray cell far from its table: it reaches row {last} and column "
                f"{right.decode()}. Delete the rows and columns beyond it, or save it as CSV."
            )
        check_fits(16 * area)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _rows(book: CalamineWorkbook, name: str, merges: bool) -> list[list[str]]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
    check_fits(16 * sheet.total_height * sheet.total_width)
    rows = [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    # A task merged down beside its answers is stored in the first of those rows only.
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1]:
            if column < len(row):
                row[column] = rows[top][column]
    return rows
