"""Propose how to read a wide sheet, with a column for each worker or for each task.

Columns are judged by their names and by which values they use, never by who agrees with whom.
One check looks at that, but it can only stop the reading.
"""

import re
from collections import Counter

import numpy as np
import pandas as pd

from trisim.core.arrays import Codes
from trisim.core.errors import parameter
from trisim.data import names
from trisim.data.cells import fold, is_missing, to_numbers, yes_no
from trisim.data.columns import is_remark
from trisim.data.reading import Reading
from trisim.data.table import Table, written_name

_SUMMARY = names.TOTAL | names.ANSWER | names.ANSWER_FALLBACK
_TEXTS = names.TEXT | names.TITLE
_ASIDE = names.DERIVED | names.ANSWER | names.GOLD
_SAMPLE, _TELLING = 1000, 10  # rows that are enough to judge columns by, and the fewest that are


def propose_wide(table: Table, reading: Reading) -> Reading | None:
    """The column that names the rows, and those that hold answers. None if it is not wide."""
    told, corner = reading.layout == "wide", table.cells.columns[0]
    is_named = bool(reading.worker or reading.task)
    if not (reading.worker or written_name(corner) or corner in reading.answer):
        reading = reading.filled(task=corner)
    if not reading.worker:
        gold = table.find("gold", names.GOLD, without=reading.columns, choosable=False)
        reading = reading.filled(gold_column=gold)
    cells, keys = body(table, reading), row_names(reading)
    repeats = cells.duplicated(keys).sum() if keys and not told else 0
    if repeats and repeats > cells.duplicated().sum():
        return None
    spare = [name for name in cells.columns if name not in (*reading.columns, *reading.keep)]
    if not reading.answer:
        top = cells[[name for name in spare if not _is_aside(name)]].head(_SAMPLE)
        if not (columns := _answer_columns(table, top, reading)):
            if told:
                raise table.choice_error("cannot tell which columns hold answers", "answer", spare)
            return None
        if reading.ratings and not (told or is_named or any(map(_is_rater, columns))):
            problem = "cannot tell whether each row is a user or an item. Head the rows' names"
            raise table.unclear(f"{problem} 'user' or 'item'. Or, if they are items", layout="wide")
        reading = reading.filled(answer=columns)
    if not keys:
        spare = [n for n in spare if n not in reading.answer and (cells[n] != "").all()]
        spare = [n for n in spare if names.plain(n) in _TEXTS or not _is_aside(n)]
        reading = reading.filled(task=next((n for n in spare if cells[n].is_unique), None))
    return reading.filled(layout="wide")


def row_names(reading: Reading) -> list[str]:
    """The columns that say whose row it is, or which task's."""
    return [reading.worker] if reading.worker else list(reading.task)


def body(table: Table, reading: Reading) -> pd.DataFrame:
    """Without the rows that have no name, and the last ones called Total, Mean and the like."""
    cells, keys = table.cells, row_names(reading)
    cells = cells[(cells[keys] != "").any(axis=1)] if keys else cells
    while len(cells) > 1 and names.plain(cells[[*keys, *cells][0]].iloc[-1]) in names.TOTAL:
        cells = cells.iloc[:-1]
    return cells


def stacked(cells: pd.DataFrame) -> tuple[Codes, pd.Index]:
    """A code for each cell, column after column, and the distinct cells."""
    return pd.concat([column for _, column in cells.items()], ignore_index=True).factorize()


def _answer_columns(table: Table, top: pd.DataFrame, reading: Reading) -> list[str]:
    """Those of the columns that hold answers. It stops at one that may or may not."""
    if top.shape[1] < 2 or top.empty:
        return []
    odd, raters = _odd_columns(top), [] if reading.worker else list(filter(_is_rater, top.columns))
    unsure = reading.layout is None
    if unsure and top.shape[1] - len(odd - set(raters)) < 2:
        return []
    if reading.worker:  # each column is a question, and may have its own labels if they repeat
        return [name for name in top.columns if name not in odd or not top[name].is_unique]
    if len(raters) > 1:
        ignored = odd - set(raters)
        if not reading.task and top.iloc[:, 0].is_unique:  # such as Subject, numbered like scores
            ignored |= {top.columns[0]} - set(raters)
        odd |= _unrelated_columns(top, raters) if unsure else set()
    elif unsure and not reading.task and (odd or _could_be_another_table(table.cells, top)):
        return []
    else:
        ignored = {name for name in odd if _describes_the_task(top[name])}
    columns = [name for name in top.columns if name not in ignored]
    _refuse_one_workers_columns(table, columns)
    if doubtful := [n for n in columns if n in odd and not (n in raters and _is_plain(top[n]))]:
        raise table.unclear(
            f"the column {doubtful[0]!r} has values such as {top[doubtful[0]].max()[:40]!r}, and "
            "may not be a worker's. To leave it out",
            f". If it is, spell its answers as the others do, and add it as {parameter('answer')}.",
            layout="wide",
            answer=[name for name in columns if name not in doubtful],
        )
    if unsure and not (raters or reading.ratings) and (total := _constant_sum(top[columns])):
        problem = f"the rows add up to {total:g}, so the columns seem to count each label's votes"
        raise table.unclear(f"{problem}. If they are workers", layout="wide")
    return columns


def _is_aside(column: str) -> bool:
    """Such as notes, label, mean_score or rater1_comment."""
    first, *rest = words = names.words(column) or [""]
    if names.TOTAL.intersection(words) and _SUMMARY.issuperset(words):
        return True
    about_a_rater = first in names.WORKER and not names.REMARK.isdisjoint(set(rest) - names.ID)
    return about_a_rater or is_remark(column) or names.plain(column) in _ASIDE


def _is_rater(column: str, people: frozenset[str] = names.WORKER) -> bool:
    """Such as rater1, Coder A or label_2."""
    first, *rest = names.words(written_name(column)) or [""]
    return first in people or (first in names.ANSWER and len(rest) == 1 and rest[0].isdecimal())


def _is_plain(cells: pd.Series) -> bool:
    """A harsh or a lazy rater's column is odd too, but holds numbers or just one answer."""
    filled = cells[(cells != "").to_numpy() & ~is_missing(cells)]
    return filled.nunique() == 1 or bool(to_numbers(filled).notna().all())


def is_form(cells: pd.DataFrame) -> bool:
    """Whether a sheet has no text to label, but a time or columns that are headed as questions."""
    known = set(map(names.plain, cells.columns))
    asks = any(
        re.fullmatch(r"(?i)q\d.*|.*\?.*", name) or names.TASK & {*names.words(name)}
        for name in cells.columns
        if not _is_aside(name)
    )
    return known.isdisjoint(_TEXTS) and (asks or not known.isdisjoint(names.TIME))


def _could_be_another_table(cells: pd.DataFrame, top: pd.DataFrame) -> bool:
    """Whether a sheet with no telling names could be a form, or a long table of numbers."""
    ids = top.iloc[:, :2]  # a long table's ids recur, but each pair of them comes once
    is_long = ids.nunique().max() <= len(top) / 2 and not ids.duplicated().any()
    is_unclear = is_form(cells) or len(top) < 3 or (is_long and len(top) >= _TELLING)
    return is_unclear and _TEXTS.isdisjoint(map(names.plain, cells.columns))


def _unrelated_columns(top: pd.DataFrame, raters: list[str]) -> set[str]:
    """Those such as `difficulty`: not named like a judge, and unrelated to raters who do agree."""
    others, raters = [n for n in top.columns if not _is_rater(n, names.JUDGE)], raters[:_TELLING]
    codes, spellings = stacked(top[[*raters, *others]])
    texts = fold(pd.Series(spellings, dtype=str).str.strip())
    values = to_numbers(texts)
    if values.count() < len(texts) / 2:  # words, which any numbering serves
        values = pd.Series(texts.factorize(sort=True)[0]).mask(texts == "")
    grid = pd.DataFrame(
        values.to_numpy()[codes].reshape(-1, len(top)).T, columns=[*raters, *others]
    )
    alike = (
        grid.corr(min_periods=_TELLING).mask(np.eye(grid.shape[1], dtype=bool))[raters].mean(axis=1)
    )
    usual = alike[raters].mean()
    return {name for name in others if usual > 0.3 and alike[name] < usual / 3}


def _describes_the_task(cells: pd.Series) -> bool:
    """Whether a column that is unlike the others is each task's own text, or one for them all."""
    filled = cells[cells != ""]
    if filled.nunique() == 1:
        return bool(yes_no(filled[:1]).isna().all())
    return filled.nunique() > 0.8 * len(filled) and bool(to_numbers(filled).isna().any())


def _refuse_one_workers_columns(table: Table, columns: list[str]) -> None:
    """Such as rater1_joy and rater1_fear, beside the same for rater2."""
    personal = (n for n in columns if _is_rater(n) or names.WORKER & {*names.words(n)})
    parts = [re.split(r"(\d+)", name, maxsplit=1) for name in map(written_name, personal)]
    grid = {(part[1], part[0] + part[2]): "".join(part) for part in parts if len(part) > 1}
    people, questions = (list(dict.fromkeys(pair[side] for pair in grid)) for side in (0, 1))
    if min(len(people), len(questions)) > 1 and len(grid) == len(people) * len(questions):
        same = ", ".join(repr(grid[people[0], question]) for question in questions)
        problem = f"the columns {same} seem to belong to one worker. To read one column for each"
        answer = [grid[person, questions[-1]] for person in people]
        raise table.unclear(problem, layout="wide", answer=answer)


def _constant_sum(cells: pd.DataFrame) -> float:
    """What nearly all rows add up to, as counts of votes do, or else 0."""
    if len(cells) < _TELLING or to_numbers(cells.iloc[0]).isna().any():
        return 0
    codes, spellings = stacked(cells)
    rows = to_numbers(pd.Series(spellings)).to_numpy()[codes].reshape(-1, len(cells)).T
    sums = rows.sum(axis=1).round(1)
    usual = rows[(sums == np.median(sums)) & (np.ptp(rows, axis=1) > 0)]
    return float(np.median(sums)) if len(usual) > 0.8 * len(rows) and np.ptp(usual, 0).any() else 0


def _odd_columns(cells: pd.DataFrame) -> set[str]:
    """The columns, such as the question's text or the seconds taken, that are unlike the rest."""
    codes, spellings = stacked(cells)
    texts = pd.Series(spellings, dtype=str).str.strip()
    numbers = to_numbers(texts).to_numpy()
    keys = fold(texts).map(lambda text: names.plain(text) or text).factorize()[0]
    filled = (texts != "").to_numpy() & ~(is_missing(texts) & np.isfinite(numbers).any())
    given = {n: c[filled[c]] for n, c in zip(cells, codes.reshape(-1, len(cells)), strict=True)}
    used = {str(name): set(keys[column].tolist()) for name, column in given.items() if len(column)}
    spread = Counter(key for some in used.values() for key in some)
    values = {n: numbers[given[n]] for n in used if np.isfinite(numbers[given[n]]).all()}
    lows = sorted((column.min(), name) for name, column in values.items())[:2]
    highs = sorted((column.max(), name) for name, column in values.items())[:-3:-1]
    usual = np.percentile([len(some) for some in used.values()] or [0], 50, method="lower")

    def is_odd(name: str) -> bool:
        if len(used[name]) > 3 * usual + 5 and filled[codes].mean() > 0.8:
            return True
        if name in values and len(values) > 1:  # measurements may all differ, but share a range
            low, high = (next(v for v, other in ends if other != name) for ends in (lows, highs))
            margin = max(high - low, 1) / 2
            outside = (values[name] < low - margin) | (values[name] > high + margin)
            return len(outside) > 4 and outside.mean() > 0.5 and len(used[name]) > 1
        is_telling = len(used[name]) > 1 or len(given[name]) == len(cells) > 2
        return is_telling and all(spread[key] == 1 for key in used[name])

    return set(filter(is_odd, used))
