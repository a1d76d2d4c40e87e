"""Propose how to read a wide sheet, with a column for each worker or for each task.

Columns are judged by their names and by which values they use, never by who agrees with whom.
One check looks at that, but it can only stop the reading.
"""

import re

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
_QUESTION = re.compile(r"^[qQ]\d|\?")
_SAMPLE, _TELLING = 1000, 10  # rows that are enough to judge columns by, and the fewest that are
_AGREEING = 0.3  # a correlation between raters, beside which an unrelated column stands out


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
    codes, distinct = pd.concat([c for _, c in cells.items()], ignore_index=True).factorize()
    return codes, pd.Index(distinct)


def _answer_columns(table: Table, top: pd.DataFrame, reading: Reading) -> list[str]:
    """Those of the columns that hold answers. It stops at one that may or may not."""
    if top.shape[1] < 2 or top.empty:
        return []
    labels, numbers = _coded(top)
    odd, unsure = _odd_columns(labels, numbers), reading.layout is None
    raters = [] if reading.worker else list(filter(_is_rater, top.columns))
    if unsure and top.shape[1] - len(odd - set(raters)) < 2:
        return []
    if reading.worker:  # each column is a question, and may have its own labels if they repeat
        return [name for name in top.columns if name not in odd or not top[name].is_unique]
    if len(raters) > 1:
        ignored = odd - set(raters)
        if not reading.task and top.iloc[:, 0].is_unique:  # such as Subject, numbered like scores
            ignored |= {top.columns[0]} - set(raters)
        # A harsh or a lazy rater's column is odd too, but holds numbers or just one answer.
        is_plain = (labels.nunique() == 1) | (numbers.count() == labels.count())
        odd -= {name for name in raters if is_plain[name]}
        odd |= _unrelated_columns(numbers.fillna(labels), raters) if unsure else set()
    elif unsure and not reading.task and (odd or _could_be_another_table(table.cells, top)):
        return []
    else:
        ignored = {name for name in odd if _describes_the_task(top[name])}
    columns = [name for name in top.columns if name not in ignored]
    _refuse_one_workers_columns(table, columns)
    if doubtful := [name for name in columns if name in odd]:
        raise table.unclear(
            f"the column {doubtful[0]!r} has values such as {top[doubtful[0]].max()[:40]!r}, and "
            "may not be a worker's. To leave it out",
            f". If it is, spell its answers as the others do, and add it as {parameter('answer')}.",
            layout="wide",
            answer=[name for name in columns if name not in doubtful],
        )
    if unsure and not (raters or reading.ratings) and (total := _constant_sum(numbers[columns])):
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


def is_form(cells: pd.DataFrame) -> bool:
    """Whether a sheet has no text to label, but a time or columns that are headed as questions."""
    known, asked = (
        {*map(names.plain, cells.columns)},
        [n for n in cells.columns if not _is_aside(n)],
    )
    asks = any(_QUESTION.search(name) or names.TASK & {*names.words(name)} for name in asked)
    return not known & _TEXTS and bool(asks or known & names.TIME)


def _could_be_another_table(cells: pd.DataFrame, top: pd.DataFrame) -> bool:
    """Whether a sheet with no telling names could be a form, or a long table of numbers."""
    ids = top.iloc[:, :2]  # a long table's ids recur, but each pair of them comes once
    is_long = ids.nunique().max() <= len(top) / 2 and not ids.duplicated().any()
    is_unclear = is_form(cells) or len(top) < 3 or (is_long and len(top) >= _TELLING)
    return is_unclear and _TEXTS.isdisjoint(map(names.plain, cells.columns))


def _unrelated_columns(values: pd.DataFrame, raters: list[str]) -> set[str]:
    """Those such as `difficulty`: not named like a judge, and unrelated to raters who do agree."""
    others, raters = [n for n in values.columns if not _is_rater(n, names.JUDGE)], raters[:_TELLING]
    correlations = values[[*raters, *others]].corr(min_periods=_TELLING)
    alike = correlations.mask(np.eye(len(correlations), dtype=bool))[raters].mean(axis=1)
    usual = alike[raters].mean()
    return {name for name in others if usual > _AGREEING and alike[name] < usual / 3}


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


def _constant_sum(numbers: pd.DataFrame) -> float:
    """What nearly all rows add up to, as counts of votes do, or else 0."""
    sums = (rows := numbers.to_numpy()).sum(axis=1).round(1)
    usual = rows[(sums == np.median(sums)) & (np.ptp(rows, axis=1) > 0)]
    is_constant = len(rows) >= _TELLING and len(usual) > 0.8 * len(rows) and np.ptp(usual, 0).any()
    return float(np.median(sums)) if is_constant else 0


def _coded(cells: pd.DataFrame) -> list[pd.DataFrame]:
    """The cells as a code for each label, and as their values. NaN stands for none."""
    codes, spellings = stacked(cells)
    numbers = to_numbers(texts := pd.Series(spellings, dtype=str).str.strip())
    labels = fold(texts).map(lambda text: names.plain(text) or text).factorize(sort=True)[0]
    labels = np.where((texts == "") | (is_missing(texts) & numbers.notna().any()), np.nan, labels)
    grid = codes.reshape(-1, len(cells)).T
    return [
        pd.DataFrame(each[grid], columns=cells.columns) for each in (labels, numbers.to_numpy())
    ]


def _odd_columns(labels: pd.DataFrame, numbers: pd.DataFrame) -> set[str]:
    """The columns, such as the question's text or the seconds taken, that are unlike the rest."""
    used = pd.Series({name: cells.dropna().unique() for name, cells in labels.items()}).explode()
    kinds, given = used.groupby(level=0, sort=False).count(), labels.count()
    is_full = given.sum() > 0.8 * labels.size  # in a sparse sheet, busy workers use more labels
    too_varied = is_full & (kinds > 3 * kinds[given > 0].quantile(0.5, "lower") + 5)
    is_odd = ~used.duplicated(keep=False).groupby(level=0, sort=False).any()
    is_odd &= (kinds > 1) | ((given == len(labels)) & (given > 2))
    # Measurements may all differ, but they share a range.
    if (is_numeric := (numbers.count() == given) & (given > 0)).sum() > 1:
        numbers = numbers * np.where(is_numeric, 1, np.nan)
        low, high = _least_of_others(numbers.min()), -_least_of_others(-numbers.max())
        margin = (high - low).clip(lower=1) / 2
        outside = (numbers.lt(low - margin) | numbers.gt(high + margin)).sum()
        spans = numbers.max() - numbers.min()
        is_narrow = (10 * spans < spans.quantile(0.5, "lower")) & (given >= _TELLING)
        is_apart = ((outside > given / 2) | is_narrow) & (given > 4) & (kinds > 1)
        is_odd = is_apart.where(is_numeric, is_odd)
    return set(labels.columns[too_varied | is_odd])


def _least_of_others(values: pd.Series) -> pd.Series:
    least, second = values.nsmallest(2)
    return pd.Series(np.where(values == least, second, least), values.index)
