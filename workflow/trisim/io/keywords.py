"""Read keywords: a plain list, or workers' suggestions from a sheet or a platform."""

import json
import re
from contextlib import suppress
from typing import NamedTuple

import pandas as pd

from trisim.core.wording import count
from trisim.data import names
from trisim.data.cells import as_text, to_numbers, yes_no
from trisim.data.corpus import Keywords
from trisim.data.table import Table, distinct_names
from trisim.io.platforms import recognise
from trisim.io.source import Sources, name_of
from trisim.io.table import read_tables
from trisim.ordering.keywords import first_spellings

LONGEST_KEYWORD = 100
# A space does not separate keywords, since phrases contain it. The Japanese wide space does.
_SEPARATORS = re.compile("[,;|\x00-\x1f\u3000\u3001\uff0c\uff1b\uff64\u060c]")
_QUOTES = ' "\u201c\u201d\u00ab\u00bb\u300c\u300d'
_ASKED = names.KEYWORD | names.ANSWER | {"suggestion", "suggestions"}
_WHO_OR_WHAT = names.WORKER | {"question", "name", "email", "timestamp"}
_SURELY_WORKER = {"worker", "workerid", "annotator", "annotatorid", "rater", "labeller"}
_TITLE_ROWS = 5  # a sheet's header is sought in this many rows


class Suggestion(NamedTuple):
    keyword: str
    worker: str | None = None  # None in a plain list
    stands: bool = True  # False if it was rejected


def read_keywords(source: Sources, *, encoding: str | None = None) -> Keywords:
    """Return a file's keywords in order, and a sentence that says what was read.

    The file has one keyword or phrase a line, or workers' suggestions.

    Examples
    --------
    >>> keywords, summary = trisim.read_keywords("examples/keywords.txt")
    >>> summary
    'Read 11 keywords from examples/keywords.txt.'
    """
    suggestions, summary = read_suggestions(source, encoding=encoding)
    return Keywords(_distinct(suggestions), summary)


def read_suggestions(source: Sources, encoding: str | None = None) -> tuple[list[Suggestion], str]:
    """Read keywords as `read_keywords` does, but keep the rejected ones and who suggested each."""
    expected = names.KEYWORD | names.WORKER
    tables = read_tables(source, encoding=encoding, expect=expected, header=["keyword"])
    found = [one for table in tables for one in _read(table, len(tables) > 1)]
    table = Table.join(name_of(source), tables)
    if not found:
        raise table.error("there are no keywords. Write one on each line.")
    distinct, workers = len(_distinct(found)), [one.worker for one in found if one.stands]
    table.notes.add_count("merged {}", len(workers) - distinct, "repeat")
    table.notes.warn(table.name)
    by = f", suggested by {count(len({*workers} - {None}), 'worker')}," if any(workers) else ""
    return found, table.summary(count(distinct, "keyword") + by)


def split_keywords(text: str) -> list[str]:
    """Split a worker's free-text answer into keywords."""
    if text.startswith("["):  # a platform's list of answers
        with suppress(ValueError):
            text = ",".join(map(str, json.loads(text)))
    words = (" ".join(word.split()).strip(_QUOTES) for word in _SEPARATORS.split(text))
    return [word for word in words if word.strip("*.-? ")]


def suggestions_in(table: Table, prefix: str = "") -> list[Suggestion]:
    """Read the keywords that workers suggested, each with its worker and whether it was rejected.

    A row with no worker is credited to `prefix` followed by the row's id or number.
    """
    cells = {names.plain(name): as_text(table.cells[name]) for name in table.cells.columns}
    blank = pd.Series("", table.cells.index)
    if export := recognise(table):
        answers, worker, rejected = export.outputs, export.worker, export.rejected
    else:
        answers = {name: name for name in table.cells.columns}
        worker = table.find("worker", names.WORKER, choosable=False)
        rejected = yes_no(cells.get("rejected", blank)) == 1
        rejected |= cells.get("status", blank).str.lower() == "rejected"
    # A row that names no worker counts as a separate worker, named after the row's id or number.
    ids = cells.get("id", blank)
    workers = prefix + ids.where(ids != "", [f"row {row}" for row in table.cells.index])
    given = as_text(table.cells[worker]) if worker else blank
    for named in cells.get("email", blank), cells.get("name", blank), given:
        workers = workers.mask(named != "", named)

    stems = {column: _stem(short) for short, column in answers.items()}
    columns = [column for column in stems if stems[column] in names.KEYWORD]
    columns = columns or [column for column in stems if stems[column] in _ASKED]
    if not columns and not (export and len(stems) == 1):
        raise table.choice_error("cannot tell which holds the keywords", "keywords", stems, False)
    stands: dict[tuple[str, str], bool] = {}
    for texts in (as_text(table.cells[column]) for column in columns or stems):
        for text, who, is_rejected in zip(texts, workers, rejected, strict=True):
            for keyword in split_keywords(text):
                stands[keyword, who] = stands.get((keyword, who), False) or not is_rejected
    kept = [Suggestion(*key, stands[key]) for key in stands if len(key[0]) <= LONGEST_KEYWORD]
    table.notes.add_count("left out {}", rejected.sum(), "rejected answer")
    too_long = f"left out {{}} of over {LONGEST_KEYWORD} characters"
    table.notes.add_count(too_long, len(stands) - len(kept), "keyword", risky=True)
    return kept


def _read(table: Table, among_others: bool) -> list[Suggestion]:
    grid = table.cells
    if list(grid.columns) != ["keyword", *map(str, range(2, grid.shape[1] + 1))]:
        # JSON and Parquet name their columns. Make the names a row, as in a sheet.
        grid = pd.concat([grid.columns.to_frame().T, grid], ignore_index=True)
    for row in range(min(_TITLE_ROWS, len(grid) - 1)):
        header = grid.iloc[row].str.strip().tolist()
        headed = grid.iloc[row + 1 :].set_axis(distinct_names(header), axis=1)
        # A header needs clear signs, since a plain list may hold keywords such as "user".
        stems = set(map(_stem, header)) - {""}
        is_sheet = (stems & _ASKED and stems & _WHO_OR_WHAT) or stems & _SURELY_WORKER
        if (is_sheet and len(stems) > 1) or recognise(Table(table.name, headed.copy())):
            table.cells = headed
            return suggestions_in(table, f"{table.name}, " if among_others else "")
    if names.KEYWORD.isdisjoint(map(names.plain, grid.columns)):
        grid = table.cells
    cells = grid.apply(as_text)
    words = _keyword_cells(cells[~cells.iloc[:, 0].str.startswith("# ")])
    return [Suggestion(word) for word in words if word and not word.startswith("# ")]


def _keyword_cells(cells: pd.DataFrame) -> pd.Series:
    """Return the column headed "keyword", or else all cells outside the numeric columns."""
    for _, column in cells.items():
        if len(column) and names.plain(column.iloc[0]) in names.KEYWORD:
            return column.iloc[1:]
    is_word = (cells != "") & cells.apply(to_numbers).isna()
    weights = ~is_word[1:].any() & (cells[1:] != "").any()
    if (is_word.any() & weights).any() and (~weights).any():  # a word above numbers is a header
        cells, is_word = cells[1:], is_word[1:]
    worded = cells.loc[:, is_word.any()] if is_word.any(axis=None) else cells.iloc[:, :1]
    return pd.Series(worded.to_numpy().ravel(), dtype=str)


def _distinct(suggestions: list[Suggestion]) -> list[str]:
    return list(first_spellings(keyword for keyword, _, stands in suggestions if stands).values())


def _stem(name: str) -> str:
    """Simplify a column's name and drop any final number, so that keyword1 counts as keyword."""
    return names.plain(name).rstrip("0123456789")
