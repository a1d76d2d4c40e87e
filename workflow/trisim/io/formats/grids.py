"""Parse delimited text and workbooks into grids of text, from the header's row on.

A grid's columns are numbered from 0, and its rows as a spreadsheet shows them.
"""

import csv
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from statistics import multimode

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from python_calamine import CalamineError, CalamineWorkbook

from trisim.core.errors import InputError, parameter
from trisim.data.cells import cell_text
from trisim.data.names import plain
from trisim.data.table import Table
from trisim.io.source import ZIP, check_fits
from trisim.io.write import restore

Rows = Sequence[Sequence[str]]
_SEPARATORS = ("tab", ",", ";", "|", "\x1f")  # the last stands for a one-column file
_LONGEST_NAME, _TOP_BYTES, _LONGEST_ROW = 100, 1 << 20, 1 << 24
_FILLED_ROW, _FILLED_COLUMN = rb' r="[A-Z]+(\d+)"[^>/]*>', rb' r="([A-Z]+)\d+"[^>/]*>'
_FEW_CELLS = 2_000_000  # a sheet of this many is loaded even if nearly all are empty


@dataclass(frozen=True)
class HeaderFinder:
    """Finds the header among the first rows, under any title or notes."""

    known: frozenset[str]  # the names that a header may hold, simplified by `plain`
    optional: bool = False  # True if the file may be a plain list with no header
    at: int | None = None  # the header's row, from 1, if the user gave it

    @property
    def depth(self) -> int:
        return (self.at or 0) + 50

    def hits(self, row: Sequence[str]) -> int:
        """Count the known column names in a row."""
        return len(self.known & {plain(cell) for cell in set(row) if len(cell) < _LONGEST_NAME})

    def row(self, rows: Rows) -> int:
        """Return the position of the first row that belongs to the table."""
        if self.at:
            return min(self.at, len(rows)) - 1
        hits = [self.hits(row) for row in rows]
        filled = [[i for i, cell in enumerate(row) if cell.strip()] for row in rows]
        if self.optional:
            return next((i for i, hit in enumerate(hits) if hit and not (i and filled[i - 1])), 0)
        lengths = [places[-1] + 1 if places else 0 for places in filled]
        tally, best = Counter(filter(None, lengths)), hits.index(max(hits))
        width = max(tally, key=lambda length: (tally[length], length), default=0)
        if hits[best] > 1:
            # Labels such as "product" can outscore a wide sheet's real header, which is above them.
            for i in range(best if hits[best] < len(filled[best]) else 0):
                corner = 0 not in filled[i]
                is_full = len(filled[i]) + corner >= max(width, 3)
                if (hits[i] or corner) and is_full and filled[i + 1]:
                    return i
            return best
        # In a sparse sheet, the header may be the only row of full width.
        is_widest = lengths[best] > max(2, *lengths[:best], width)
        if hits[best] and (is_widest or max(map(len, filled)) == 1):
            return best
        return next(i for i, length in enumerate(lengths) if length >= width)


def parse_delimited(
    text: bytes, finder: HeaderFinder, table: Table, separator: str | None
) -> pd.DataFrame:
    csv.field_size_limit(2**31 - 1)
    if declared := re.match(rb'"?sep=([\t -~])"?\n', text):  # Excel does not count this row
        text, separator = text[declared.end() :], separator or declared[1].decode()
    if not text:
        return pd.DataFrame()
    head = b"\n".join(text[:_TOP_BYTES].split(b"\n", 20 * finder.depth)[: 20 * finder.depth])
    separator = table.proposal["separator"] = separator or _propose_separator(head, finder)
    start = finder.row(top := _top_rows(head, separator, finder))
    width = max(multimode(len(row) for row in top[start:] if row), default=1)
    text, separator = _normalised(text, separator)
    grid = _parse(text, separator, width)
    # R quotes all names and strings, so an unquoted NA in such a file means a missing value.
    is_quoted = re.match(rf'"[^"\n]*"({re.escape(separator)}"[^"\n]*")+\n'.encode(), text)
    if is_quoted and b'"NA"' not in text and f"{separator}NA".encode() in text:
        table.proposal["missing"] = ("NA",)
    lines = text.count(b"\n") + (not text.endswith(b"\n")) if b'"' in text else 0
    if len(grid) < lines and 0 < (width - 1) * lines == text.count(separator.encode()):
        problem = "took {} as part of a quoted cell (if they are rows, remove the stray quotes)"
        table.notes.add_count(problem, lines - len(grid), "line", risky=True)
    return grid.loc[start + 1 :].apply(restore) if b"'" in text else grid.loc[start + 1 :]


def _propose_separator(head: bytes, finder: HeaderFinder) -> str:
    """Choose the separator that reveals the most known column names and gives the evenest rows."""
    if re.match(rb"\s*[^\s,;:]+::[^\s,;:]+::", head):  # MovieLens
        return "::"

    def split(separator: str) -> Rows:
        rows = _top_rows(head, separator, finder)
        return [row for row in rows[finder.row(rows) :] if row] or [[]]

    def fitness(separator: str) -> tuple[int, bool, float, int]:
        header, *body = split(separator)
        even = sum(len(row) == len(header) for row in body) / len(body) if body else 1
        return finder.hits(header), len(header) > 1 and even > 0.5, even, len(header)

    hits, _, _, width = fitness(best := max(_SEPARATORS, key=fitness))
    if hits > 1 or width > 2 or finder.optional:
        return best
    # Prose has spaces too, so accept them only if they give even rows with known names or numbers.
    header, *body = split("space")
    is_even = body and len(header) > 1 and all(len(row) == len(header) for row in body[:-1] or body)
    is_numeric = all(re.fullmatch(r"-?[\d.,]+", cell) for row in body for cell in row[2:3] or row)
    return "space" if is_even and (finder.hits(header) > 1 or is_numeric) else best


def _top_rows(head: bytes, separator: str, finder: HeaderFinder) -> Rows:
    head, separator = _normalised(head, separator)
    lines = io.TextIOWrapper(io.BytesIO(head), "utf-8", errors="replace")  # may end mid-character
    return list(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), finder.depth))


def _normalised(text: bytes, separator: str) -> tuple[bytes, str]:
    """Return the text with stray quotes repaired, and its separator reduced to one character."""
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator, separator)
    if separator == " ":
        while b"  " in text:
            text = text.replace(b"  ", b" ")
        text = text.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")
    elif len(separator.encode()) > 1 or separator in '"\r\n':
        text, separator = text.replace(separator.encode(), b"\t"), "\t"
    if _lacks_corner(text, separator):
        text = f'""{separator}'.encode() + text
    return _mend_quotes(text, separator) if b'"' in text else text, separator


def _lacks_corner(text: bytes, separator: str) -> bool:
    """Whether the rows begin with names that have no heading, as R's write.table leaves them."""
    sep, quoted = re.escape(separator), '"[^"\n]*"'
    if not (header := re.match(rf"{quoted}(?:{sep}{quoted})+\n".encode(), text)):
        return False
    width = header[0].count(b'"') // 2
    row = rf'"\d+"(?:{sep}(?:{quoted}|[^"{sep}\n]+)){{{width}}}\n'
    return bool(re.compile(f"(?:{row}){{2}}".encode()).match(text, header.end()))


def _mend_quotes(text: bytes, separator: str) -> bytes:
    """Escape stray quotes, which would swallow the rows after them. Valid CSV is left as it is."""
    # Tab-separated files are often written with no quoting. Then every line is a whole row.
    tabs = text[: text.find(b"\n")].count(b"\t") * (text.rstrip(b"\n").count(b"\n") + 1)
    by_line = separator == "\t" and 0 < tabs == text.count(b"\t") and b"\n\t" not in text
    sep, inside = re.escape(separator), '[^"\n]' if by_line else '[^"]'
    cell = rf'(?:"(?:{inside}|"")*"| *(?:[^" {sep}\n][^{sep}\n]*)?)'
    whole = pa.scalar(text, pa.large_binary())  # Arrow's regular expressions are much faster
    if pc.match_substring_regex(whole, rf"^{cell}(?:[{sep}\n]{cell})*$").as_py():
        return text

    def mended(match: re.Match[bytes]) -> bytes:
        content = match["bare"] or (match["unescaped"] or b"").replace(b'""', b'"')
        return match["sound"] or b'"' + content.replace(b'"', b'""') + b'"'

    end = rf" *(?=[{sep}\n]|\Z)"
    sound = rf'(?P<sound>"(?:{inside}++|"")*+"){end}'
    unescaped, bare = rf'"(?P<unescaped>(?:(?!{sep}")[^\n\t])+?)"{end}', rf'(?P<bare>"[^{sep}\n]*)'
    return re.sub(rf"(?<![^{sep}\n]) *(?:{sound}|{unescaped}|{bare})".encode(), mended, text)


def _parse(text: bytes, separator: str, width: int) -> pd.DataFrame:
    """Parse delimited text. Arrow reads the rows of `width` cells, and `csv` reads any others."""
    uneven: dict[int, list[str]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number] = next(csv.reader([row.text], delimiter=separator))
        return "skip"

    types = dict.fromkeys(map(str, range(width)), pa.large_string())
    block = min(len(text) + 1, _LONGEST_ROW)  # Arrow sets aside memory for a whole block
    reading = pyarrow.csv.ReadOptions(column_names=[*types], block_size=block, use_threads=False)
    parsing = pyarrow.csv.ParseOptions(delimiter=separator, invalid_row_handler=set_aside)
    parsing.newlines_in_values, parsing.ignore_empty_lines = True, False
    converting = pyarrow.csv.ConvertOptions(column_types=types, check_utf8=False)
    try:
        parsed = pyarrow.csv.read_csv(pa.py_buffer(text), reading, parsing, converting)
    except pa.ArrowInvalid as error:
        remedy = f"Check that no row is longer than {_LONGEST_ROW >> 20} MB."
        raise InputError(f"cannot be parsed ({error}). {remedy}") from None
    grid: pd.DataFrame = parsed.to_pandas().set_axis(range(width), axis=1)
    numbers = pd.RangeIndex(1, len(grid) + len(uneven) + 1)
    if not uneven:
        return grid.set_axis(numbers)
    check_fits(len(numbers) * max(map(len, uneven.values())) * 2)
    rest = pd.DataFrame(dict(enumerate(zip_longest(*uneven.values()))), list(uneven), dtype=str)
    even = grid.set_axis(np.delete(numbers, rest.index - 1))
    return pd.concat([even, rest]).sort_index(kind="stable").fillna("").astype(str)


def parse_workbook(
    data: bytes, finder: HeaderFinder, table: Table, sheet: str | None
) -> pd.DataFrame:
    """Parse the sheet that is named, or else the one with the most known column names."""
    is_excel = b"mimetype" not in data[:64]  # OpenDocument's merged cells cannot be read
    try:
        if data.startswith(ZIP):
            _refuse_stray_cells(zipfile.ZipFile(io.BytesIO(data)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet and sheet not in book.sheet_names:
            raise InputError(f"no sheet is called {sheet!r}. Choose among {book.sheet_names}.")
        wanted = [sheet] if sheet else book.sheet_names
        sheets = {name: rows for name in wanted if (rows := _sheet_rows(book, name, is_excel))}
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"is not a readable workbook ({error}). Save it as .xlsx.") from None
    if not sheets:
        return pd.DataFrame()
    starts = {name: finder.row(rows[: finder.depth]) for name, rows in sheets.items()}
    hits = {name: finder.hits(rows[starts[name]]) for name, rows in sheets.items()}
    best = max(sheets, key=hits.__getitem__)
    longer = [name for name in sheets if hits[name] and len(sheets[name]) > len(sheets[best])]
    if (rivals := [n for n in sheets if hits[n] >= min(hits[best], 3) or n in longer])[1:]:
        raise InputError(
            f"the table could be in any of the sheets {str(rivals)[1:-1]}. Save each that you "
            f"need as a file of its own or, for answers, choose one with {parameter('sheet')}.",
            *({"sheet": name} for name in rivals),
        )
    if len(sheets) > 1:
        table.notes.add(f"used only the sheet {best!r}", risky=True)
    table.proposal["sheet"] = best
    return pd.DataFrame(sheets[best], range(1, len(sheets[best]) + 1), dtype=str)[starts[best] :]


def sheet_names(data: bytes) -> list[str]:
    """List every sheet, even an empty one. Anything but a workbook has none."""
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(data)).sheet_names
    except CalamineError:
        return []


def _refuse_stray_cells(archive: zipfile.ZipFile) -> None:
    """Refuse a sheet with a distant stray cell, since calamine allocates every cell up to it."""
    for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
        xml = archive.read(name)
        rows, columns = ({*re.findall(pattern, xml)} for pattern in (_FILLED_ROW, _FILLED_COLUMN))
        last = max(map(int, rows), default=0)
        right = max(columns, key=lambda letters: (len(letters), letters), default=b"")
        area = last * sum((letter - 64) * 26**place for place, letter in enumerate(right[::-1]))
        if area > max(_FEW_CELLS, 20 * len(rows) * len(columns)):
            raise InputError(
                f"a sheet has a stray cell far from its table: it reaches row {last} and column "
                f"{right.decode()}. Delete the rows and columns beyond it, or save it as CSV."
            )
        check_fits(16 * area)


def _sheet_rows(book: CalamineWorkbook, name: str, merges: bool) -> list[list[str]]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
    check_fits(16 * sheet.total_height * sheet.total_width)
    rows = [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    # Excel stores a merged cell's value only in its first row, so copy it to the rows below.
    for (top, column), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows
