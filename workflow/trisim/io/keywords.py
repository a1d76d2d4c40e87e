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
# Not at plain spaces, which phrases have. Japanese lists use the wide one.
_SEPARATORS = re.compile("[,;|\x00-\x1f\u3000\u3001\uff0c\uff1b\uff64\u060c]")
_QUOTES = ' "\u201c\u201d\u00ab\u00bb\u300c\u300d'
_ASKED = names.KEYWORD | names.ANSWER | {"suggestion", "suggestions"}
_ABOUT_ROW = {"question", "name", "email", "timestamp"}
_SURELY_WORKER = {"worker", "workerid", "annotator", "annotatorid", "rater", "labeller"}
_TITLE_ROWS = 5


class Suggestion(NamedTuple):
    keyword: str
    worker: str | None = None  # None in a plain list
    stands: bool = True  # False if it was rejected


def read_keywords(source: Sources, *, encoding: str | None = None) -> Keywords:
    """Read a file with one keyword or phrase a line, or with a column headed `keyword`.

    Blank lines, repeats and lines that start with "# " are left out. A sheet or a platform's
    results with workers' suggestions is split into keywords, without the rejected work.

    Parameters
    ----------
    source : a file's name, or "-" for standard input.
    encoding : such as "cp1252". By default it is detected.

    Returns
    -------
    keywords, summary : the list, in the file's order, and a sentence on what was read. The pair
        can also be passed whole as `keywords` to `TaskOrder` or `LabellingQueue`.

    Examples
    --------
    >>> keywords, summary = trisim.read_keywords("examples/keywords.txt")
    >>> summary
    'Read 11 keywords from examples/keywords.txt.'
    """
    suggestions, summary = read_suggestions(source, encoding=encoding)
    return Keywords(distinct_keywords(suggestions), summary)


def read_suggestions(
    source: Sources, *, encoding: str | None = None
) -> tuple[list[Suggestion], str]:
    """As `read_keywords`, but with who suggested each keyword, and with the rejected ones."""
    expected = names.KEYWORD | names.WORKER
    tables = read_tables(source, encoding=encoding, expect=expected, header=["keyword"])
    found = [one for table in tables for one in _read(table, len(tables) > 1)]
    table = Table.join(name_of(source), tables)
    if not found:
        raise table.error("there are no keywords. Write one on each line.")
    distinct, standing = distinct_keywords(found), [one for one in found if one.stands]
    table.notes.add_count("merged {}", len(standing) - len(distinct), "repeat")
    table.notes.warn(table.name)
    workers = {one.worker for one in standing} - {None}
    by = f", suggested by {count(len(workers), 'worker')}," if workers else ""
    return found, table.summary(count(len(distinct), "keyword") + by)


def distinct_keywords(suggestions: list[Suggestion]) -> list[str]:
    return list(first_spellings(keyword for keyword, _, stands in suggestions if stands).values())


def split_keywords(text: str) -> list[str]:
    """The keywords in one free-text answer."""
    if text.startswith("["):  # a platform's list of answers
        with suppress(ValueError):
            text = ",".join(map(str, json.loads(text)))
    words = (" ".join(word.split()).strip(_QUOTES) for word in _SEPARATORS.split(text))
    return [word for word in words if word.strip("*.-? ")]


def suggestions_in(table: Table, unnamed: str = "") -> list[Suggestion]:
    """From a sheet or a platform's results. A row with no worker counts as one, after `unnamed`."""
    answers = {name: name for name in table.cells.columns}
    if export := recognise(table):
        answers, worker, rejected = export.answers, export.worker, export.rejected
    else:
        worker, rejected = table.find("worker", names.WORKER, choosable=False), _rejected(table)
    workers = _workers(table, worker, unnamed)
    found: dict[tuple[str, str], bool] = {}
    for column in _suggestion_columns(table, answers, export is not None):
        cells = as_text(table.cells[column])
        for cell, who, is_rejected in zip(cells, workers, rejected, strict=True):
            for keyword in split_keywords(cell):
                found[keyword, who] = found.get((keyword, who), False) or not is_rejected
    kept = [
        Suggestion(*key, stands) for key, stands in found.items() if len(key[0]) <= LONGEST_KEYWORD
    ]
    table.notes.add_count("left out {}", rejected.sum(), "rejected answer")
    too_long = f"left out {{}} of over {LONGEST_KEYWORD} characters"
    table.notes.add_count(too_long, len(found) - len(kept), "keyword", risky=True)
    return kept


def _read(table: Table, among_others: bool) -> list[Suggestion]:
    grid = table.cells
    if list(grid.columns) != ["keyword", *map(str, range(2, grid.shape[1] + 1))]:
        # JSON and Parquet name their columns. Make the names a row, as in a sheet.
        grid = pd.concat([grid.columns.to_frame().T, grid], ignore_index=True)
    for row in range(min(_TITLE_ROWS, len(grid) - 1)):
        header = grid.iloc[row].str.strip().tolist()
        headed = grid.iloc[row + 1 :].set_axis(distinct_names(header), axis=1)
        if _is_sheet_header(header) or recognise(Table(table.name, headed.copy())):
            table.cells = headed
            return suggestions_in(table, f"{table.name}, " if among_others else "")
    if grid is not table.cells and names.KEYWORD.isdisjoint(map(names.plain, grid.columns)):
        grid = table.cells
    cells = grid.apply(as_text)
    words = _keyword_cells(cells[~cells.iloc[:, 0].str.startswith("# ")])
    return [Suggestion(word) for word in words if word and not word.startswith("# ")]


def _is_sheet_header(cells: list[str]) -> bool:
    """A list of keywords may hold "user" and "customer", but hardly "user" and "answer"."""
    stems = {_stem(cell) for cell in cells} - {""}
    has_answers = not stems.isdisjoint(_ASKED) and not stems.isdisjoint(names.WORKER | _ABOUT_ROW)
    return len(stems) > 1 and (has_answers or not stems.isdisjoint(_SURELY_WORKER))


def _workers(table: Table, column: str | None, unnamed: str) -> pd.Series:
    """Who filled in each row. Failing a name, the task's id or the row stands for them."""
    workers = pd.Series([f"{unnamed}row {row}" for row in table.cells.index], table.cells.index)
    by_name = {names.plain(name): name for name in table.cells.columns}
    for name in filter(None, [*map(by_name.get, ("id", "email", "name")), column]):
        cells = as_text(table.cells[name])
        workers = workers.mask(cells != "", unnamed * (name == by_name.get("id")) + cells)
    return workers


def _rejected(table: Table) -> pd.Series:
    flags = pd.Series(False, table.cells.index)
    for name, cells in table.cells.items():
        if names.plain(str(name)) == "rejected":
            flags |= yes_no(cells) == 1
        elif names.plain(str(name)) == "status":
            flags |= as_text(cells).str.lower() == "rejected"
    return flags


def _suggestion_columns(table: Table, answers: dict[str, str], is_export: bool) -> list[str]:
    """Those called keywords, keyword1 and so on, or else the answer."""
    stems = {column: _stem(short) for short, column in answers.items()}
    for usual in (names.KEYWORD, _ASKED):
        if found := [column for column, stem in stems.items() if stem in usual]:
            return found
    if not is_export or len(stems) != 1:
        raise table.choice_error("cannot tell which holds the keywords", "keywords", stems, False)
    return list(stems)


def _stem(name: str) -> str:
    return names.plain(name).rstrip("0123456789")


def _keyword_cells(cells: pd.DataFrame) -> pd.Series:
    """The column headed "keyword", or else all cells except columns of weights or counts."""
    for _, column in cells.items():
        if len(column) and names.plain(column.iloc[0]) in names.KEYWORD:
            return column.iloc[1:]
    is_word = (cells != "") & cells.apply(to_numbers).isna()
    weights = ~is_word[1:].any() & (cells[1:] != "").any()
    if (is_word.any() & weights).any() and (~weights).any():  # a word above numbers is a header
        cells, is_word = cells[1:], is_word[1:]
    worded = cells.loc[:, is_word.any()] if is_word.any(axis=None) else cells.iloc[:, :1]
    return pd.Series(worded.to_numpy().ravel(), dtype=str)
