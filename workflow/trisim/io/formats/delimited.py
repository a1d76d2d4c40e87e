"""Delimited text as a grid of cells."""

import csv
import io
import re
from itertools import islice, zip_longest
from statistics import multimode

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from trisim.core.errors import InputError
from trisim.data.table import Table
from trisim.io.formats.header import Grid, HeaderFinder
from trisim.io.formats.quotes import mend_quotes
from trisim.io.source import check_fits
from trisim.io.write import restore

SEPARATORS = ("tab", ",", ";", "|", "\x1f")  # the last is in no text, so it leaves one column
_TOP_BYTES = 1 << 20
_LONGEST_ROW = 1 << 24


def parse_delimited(
    text: bytes, finder: HeaderFinder, table: Table, separator: str | None
) -> pd.DataFrame:
    """Every row from the header on, indexed by its number as a spreadsheet shows it."""
    csv.field_size_limit(2**31 - 1)
    if declared := re.match(rb'"?sep=([\t -~])"?\n', text):  # Excel does not count this row
        text, separator = text[declared.end() :], separator or declared[1].decode()
    if not text:
        return pd.DataFrame()
    lines = 20 * finder.depth
    head = b"\n".join(text[:_TOP_BYTES].split(b"\n", lines)[:lines])
    separator = table.proposal["separator"] = separator or _propose_separator(head, finder)
    top = _top_rows(head, separator, finder)
    text, separator = _normalised(text, separator)
    start = finder.row(top)
    width = max(multimode(len(row) for row in top[start:] if row), default=1)
    grid = _parse(text, separator, width)
    # R quotes every name and text, so its bare NA cannot be a label.
    sep = re.escape(separator)
    if re.match(rf'"[^"\n]*"({sep}"[^"\n]*")+\n'.encode(), text) and b'"NA"' not in text:
        table.proposal["missing"] = ("NA",) * (f"{separator}NA".encode() in text)
    lines = text.count(b"\n") + (not text.endswith(b"\n"))
    if len(grid) < lines and 0 < (width - 1) * lines == text.count(separator.encode()):
        problem = "took {} as part of a quoted cell (if they are rows, remove the stray quotes)"
        table.notes.add_count(problem, lines - len(grid), "line", risky=True)
    return grid.loc[start + 1 :].apply(restore) if b"'" in text else grid.loc[start + 1 :]


def _propose_separator(head: bytes, finder: HeaderFinder) -> str:
    if re.match(rb"\s*[^\s,;:]+::[^\s,;:]+::", head):  # MovieLens
        return "::"
    fitness = {sep: _fitness(_top_rows(head, sep, finder), finder) for sep in SEPARATORS}
    hits, _, _, columns = fitness[best := max(fitness, key=fitness.__getitem__)]
    return "space" if hits < 2 and columns < 3 and _is_spaced(head, finder) else best


def _normalised(text: bytes, separator: str) -> tuple[bytes, str]:
    """The text with sound quotes and one character between its cells, and that character."""
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator, separator)
    if separator == " ":
        while b"  " in text:
            text = text.replace(b"  ", b" ")
        text = text.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")
    elif len(separator.encode()) > 1 or separator in '"\r\n':
        text, separator = text.replace(separator.encode(), b"\t"), "\t"
    return mend_quotes(text, separator), separator


def _fitness(rows: Grid, finder: HeaderFinder) -> tuple[int, bool, float, int]:
    """A separator is right if it reveals column names, and gives rows of the header's width."""
    header, *body = rows[finder.row(rows) :]
    widths = [len(row) for row in body if row]
    even = widths.count(len(header)) / len(widths) if widths else 1
    return finder.hits(header), len(header) > 1 and even > 0.5, even, len(header)


def _is_spaced(head: bytes, finder: HeaderFinder) -> bool:
    """Whether spaces make even rows that have column names or numbers, as prose never does."""
    rows = _top_rows(head, "space", finder)
    header, *body = [row for row in rows[finder.row(rows) :] if row] or [[]]
    if finder.optional or not body or any(len(row) != len(header) for row in body[:-1] or body):
        return False
    numbers = (row[2:3] or row for row in body)  # the rating, or else both ids
    is_numeric = all(re.fullmatch(r"-?[\d.,]+", cell) for row in numbers for cell in row)
    return finder.hits(header) > 1 or (len(header) > 1 and is_numeric)


def _top_rows(head: bytes, separator: str, finder: HeaderFinder) -> list[list[str]]:
    head, separator = _normalised(head, separator)
    lines = io.TextIOWrapper(io.BytesIO(head), "utf-8", errors="replace")  # may end mid-character
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return list(islice(reader, finder.depth))


def _parse(text: bytes, separator: str, width: int) -> pd.DataFrame:
    """Arrow parses the rows of the usual width, and the csv module the few others."""
    uneven: dict[int, list[str]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number] = next(csv.reader([row.text], delimiter=separator))
        return "skip"

    names = [str(column) for column in range(width)]
    block = min(len(text) + 1, _LONGEST_ROW)  # Arrow sets aside memory for a whole one
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text),
            pyarrow.csv.ReadOptions(column_names=names, block_size=block, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid as error:
        remedy = f"Check that no row is longer than {_LONGEST_ROW >> 20} MB."
        raise InputError(f"cannot be parsed ({error}). {remedy}") from None
    grid: pd.DataFrame = table.to_pandas().set_axis(range(width), axis=1)
    numbers = pd.RangeIndex(1, len(grid) + len(uneven) + 1)
    if not uneven:
        return grid.set_axis(numbers)
    check_fits(len(numbers) * max(map(len, uneven.values())) * 2)
    rest = pd.DataFrame(dict(enumerate(zip_longest(*uneven.values()))), list(uneven), dtype=str)
    even = grid.set_axis(np.delete(numbers, rest.index - 1))
    return pd.concat([even, rest]).sort_index(kind="stable").fillna("").astype(str)
