"""Delimited text as a grid of cells, and where in a grid the header is."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from trisim.io.formulas import restore
from trisim.io.names import plain

SEPARATORS = ("\t", ",", ";", "|")
TOP_ROWS = 50  # the header and the separator are judged on these
_TOP_CHARACTERS = 1 << 20
_ONE_COLUMN = "\x1f"  # a separator that text does not hold

Rows = Sequence[Sequence[str]]


def parse_delimited(text: str, known: Collection[str]) -> pd.DataFrame:
    """Every row from the header on, indexed by its number as a spreadsheet shows it."""
    csv.field_size_limit(2**31 - 1)
    if re.match(r"\s*[^\s,;:]+::[^\s,;:]+::", text):  # MovieLens
        text = text.replace("::", "\t")
    if declared := re.match(r'"?sep=(.)"?\n', text):  # Excel's hint, which it shows as no row
        text = text[declared.end() :]
    separators = [declared[1]] if declared else [*SEPARATORS, _ONE_COLUMN]
    head = "\n".join(text[:_TOP_CHARACTERS].split("\n", 20 * TOP_ROWS)[: 20 * TOP_ROWS])
    tops = {sep: _rows(_mend_quotes(head, sep), sep, TOP_ROWS) for sep in separators}
    separator = max(tops, key=lambda sep: _fitness(tops[sep], known))
    text, top = _mend_quotes(text, separator), tops[separator]
    start = header_row(top, known)
    try:
        grid = _parse_even_rows(text, separator, start, len(top[start]))
    except pa.ArrowInvalid:  # rows of different lengths, which Arrow does not read
        grid = pd.DataFrame(_rows(text, separator)[start:]).fillna("").astype(str)
    grid.index = pd.RangeIndex(start + 1, start + 1 + len(grid))
    return grid.apply(restore) if "'" in text else grid


def header_row(rows: Rows, known: Collection[str]) -> int:
    """The row with the most `known` names, or else the first that is as wide as the table."""
    hits = [_hits(row, known) for row in rows]
    if max(hits) > 1:
        return hits.index(max(hits))
    reaches = [
        max((i + 1 for i, cell in enumerate(row) if cell.strip()), default=0) for row in rows
    ]
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if max(filled) == 1 and max(hits):
        return hits.index(1)
    usual = _commonest([reach for reach in reaches if reach])
    return next((i for i, reach in enumerate(reaches) if reach >= usual), 0)


def _hits(row: Sequence[str], known: Collection[str]) -> int:
    return len({name for cell in row if len(cell) < 100 and (name := plain(cell)) in known})


def _commonest(numbers: Sequence[int]) -> int:
    tally = Counter(numbers)
    return max(tally, key=lambda number: (tally[number], number), default=0)


def _fitness(rows: Rows, known: Collection[str]) -> tuple[int, bool, float, int]:
    """A separator is right if it reveals column names, and gives rows of the header's width."""
    header, *body = rows[header_row(rows, known) :]
    widths = [len(row) for row in body if row]
    even = widths.count(len(header)) / len(widths) if widths else 1
    return _hits(header, known), len(header) > 1 and even > 0.5, even, len(header)


def _rows(text: str, separator: str, limit: int | None = None) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return list(islice(reader, limit))


def _parse_even_rows(text: str, separator: str, start: int, width: int) -> pd.DataFrame:
    names = [str(column) for column in range(width)]
    table = pyarrow.csv.read_csv(
        pa.py_buffer(text.encode()),
        pyarrow.csv.ReadOptions(column_names=names, skip_rows_after_names=start, use_threads=False),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False
        ),
    )
    grid: pd.DataFrame = table.to_pandas()
    return grid


def _mend_quotes(text: str, separator: str) -> str:
    """Quote properly each cell with a stray quote, which would swallow the rows after it."""
    if '"' not in text:
        return text
    sep = re.escape(separator)
    # In tab-separated text, a "cell" that holds both a tab and a line end is two stray quotes.
    inner = r'(?:[^"\t]|"")*|(?:[^"\n]|"")*' if separator == "\t" else r'(?:[^"]|"")*'
    cell = rf'(?:"(?:{inner})"| *(?:[^" {sep}\n][^{sep}\n]*)?)'
    whole = pa.scalar(text, pa.large_string())
    if pc.match_substring_regex(whole, rf"^{cell}(?:[{sep}\n]{cell})*$").as_py():
        return text

    def mend(match: re.Match[str]) -> str:
        if match["sound"] is not None:
            return match["sound"]
        content = match["bare"] or match["unescaped"].replace('""', '"')
        return '"' + content.replace('"', '""') + '"'

    end = rf" *(?=[{sep}\n]|\Z)"
    sound = inner.replace("]|", "]++|").replace(")*", ")*+")
    forms = (
        rf'(?P<sound>"(?:{sound})"){end}',
        rf'"(?P<unescaped>(?:(?!{sep}")[^\n\t])+?)"{end}',
        rf'(?P<bare>"[^{sep}\n]*)',
    )
    return re.sub(rf"(?<![^{sep}\n]) *(?:{'|'.join(forms)})", mend, text)
