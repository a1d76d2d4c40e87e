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
from trisim.io.formats.formulas import restore
from trisim.io.formats.header import TOP_ROWS, Grid, HeaderFinder
from trisim.io.formats.quotes import mend_quotes
from trisim.io.source import check_fits

SEPARATORS = ("\t", ",", ";", "|")
_TOP_BYTES = 1 << 20
_LONGEST_ROW = 1 << 24
_ONE_COLUMN = "\x1f"  # never occurs in text, so it leaves each line whole


def parse_delimited(text: bytes, finder: HeaderFinder) -> pd.DataFrame:
    """Every row from the header on, indexed by its number as a spreadsheet shows it."""
    csv.field_size_limit(2**31 - 1)
    if re.match(rb"\s*[^\s,;:]+::[^\s,;:]+::", text):  # MovieLens
        text = text.replace(b"::", b"\t")
    if declared := re.match(rb'"?sep=([\t -~])"?\n', text):  # Excel does not count this row
        text = text[declared.end() :]
    if not text:
        return pd.DataFrame()
    separators = [declared[1].decode()] if declared else [*SEPARATORS, _ONE_COLUMN]
    head = b"\n".join(text[:_TOP_BYTES].split(b"\n", 20 * TOP_ROWS)[: 20 * TOP_ROWS])
    tops = {sep: _top_rows(mend_quotes(head, sep), sep) for sep in separators}
    separator = max(tops, key=lambda sep: _fitness(tops[sep], finder))
    hits, _, _, columns = _fitness(tops[separator], finder)
    if not declared and hits < 2 and columns < 3 and _is_spaced(head, finder):
        separator, text = " ", _single_spaced(text)
        tops[" "] = _top_rows(_single_spaced(head), " ")
    text, top = mend_quotes(text, separator), tops[separator]
    start = finder.row(top)
    width = max(multimode(len(row) for row in top[start:] if row), default=1)
    grid = _parse(text, separator, width).loc[start + 1 :]
    return grid.apply(restore) if b"'" in text else grid


def _fitness(rows: Grid, finder: HeaderFinder) -> tuple[int, bool, float, int]:
    """A separator is right if it reveals column names, and gives rows of the header's width."""
    header, *body = rows[finder.row(rows) :]
    widths = [len(row) for row in body if row]
    even = widths.count(len(header)) / len(widths) if widths else 1
    return finder.hits(header), len(header) > 1 and even > 0.5, even, len(header)


def _is_spaced(head: bytes, finder: HeaderFinder) -> bool:
    """Whether spaces make even rows that have column names or ratings, as prose never does."""
    rows = _top_rows(_single_spaced(head), " ")
    header, *body = [row for row in rows[finder.row(rows) :] if row] or [[]]
    if finder.optional or not body or any(len(row) != len(header) for row in body[:-1] or body):
        return False
    ratings = (len(row) > 2 and re.fullmatch(r"-?[\d.,]+", row[2]) for row in body)
    return finder.hits(header) > 1 or all(ratings)


def _single_spaced(text: bytes) -> bytes:
    while b"  " in text:
        text = text.replace(b"  ", b" ")
    return text.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")


def _top_rows(text: bytes, separator: str) -> list[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8", errors="replace")  # may end mid-character
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return list(islice(reader, TOP_ROWS))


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
