"""A wide sheet: a row for each task and a column for each worker, or the other way round."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from trisim.consensus.agreement import kappa
from trisim.core.arrays import Codes
from trisim.data import names
from trisim.data.cells import fold, is_missing, to_numbers, yes_no
from trisim.data.columns import is_remark
from trisim.data.notes import Notes
from trisim.data.table import Table, written_name
from trisim.data.triplets import Triplets

# The workers, tasks and answers as three columns of text, and any gold (task, answer) beside them.
Selection = tuple[list[pd.Series], pd.DataFrame | None]
_SUMMARY = names.TOTAL | names.ANSWER | names.ANSWER_FALLBACK
_SAMPLE, _TELLING = 1000, 10  # rows that are enough to judge columns by, and the fewest that are


def gold_rows(tasks: pd.Series, answers: pd.Series | None) -> pd.DataFrame | None:
    if answers is None or (answers == "").all():
        return None
    return pd.DataFrame({"task": tasks, "answer": answers})


def read_wide(
    table: Table, ratings: bool, workers: str | None, tasks: str | None
) -> Selection | None:
    """None if the table is not wide. `workers` or `tasks` is the column that names the rows."""
    corner = table.cells.columns[0]
    key = workers or tasks or (None if written_name(corner) else corner)
    golds = None if workers else table.find("gold", names.GOLD, choosable=False)
    others = [name for name in table.cells.columns if name not in (key, golds)]
    columns = [name for name in others if not _is_aside(name)]
    if key is not None:
        table.check_in_every_file(key)
    cells = table.cells if key is None else table.cells[table.cells[key] != ""]
    if len(columns) < 2 or not (
        key is None or cells[key].is_unique or cells.drop_duplicates()[key].is_unique
    ):
        return None
    totals: list[str] = []
    while len(cells) > 1 and names.plain(last := cells[key or corner].iloc[-1]) in names.TOTAL:
        cells, totals = cells.iloc[:-1], [last, *totals]

    codes, distinct = pd.concat([cells[name] for name in columns], ignore_index=True).factorize()
    coded = dict(zip(columns, codes.reshape(len(columns), -1), strict=True))
    odd = _odd_columns(coded, spellings := pd.Index(distinct))
    raters = [] if workers else [name for name in columns if _is_rater(name)]
    if workers:  # each column is a question, and may have its own labels if they repeat
        ignorable = {name for name in odd if cells[name].is_unique}
    elif len(raters) > 1:
        ignorable = odd - set(raters)
        if key is None and corner in columns and corner not in raters and cells[corner].is_unique:
            ignorable.add(corner)  # such as Subject, whose numbers may be like the scores
    else:
        ignorable = {name for name in odd if _describes_the_task(cells[name])}
    if len(columns) - len(odd - set(raters)) < 2:
        return None
    if key is None and len(raters) < 2 and (odd or not _rows_are_tasks(cells, columns)):
        return None
    if ratings and not (workers or tasks or len(raters) > 1):  # they come both ways round
        raise table.error(
            "cannot tell whether each row is a user or an item. Give the rows' names in a first "
            "column headed 'user' or 'item'."
        )
    columns = [name for name in columns if name not in ignorable]
    if not workers:
        _refuse_odd_workers(table, cells, [name for name in columns if name in odd])
        _refuse_other_columns(table, cells[columns].head(_SAMPLE), raters, ratings)

    down, across = ("worker", "task") if workers else ("task", "worker")
    shown = ", ".join(columns if len(columns) <= 8 else [*columns[:4], "...", *columns[-3:]])
    table.notes.add(f"took each row as a {down} and each column as a {across} ({shown})")
    ignored = [name for name in others if name not in columns]
    rows = cells[key] if key else _name_rows(table, cells, ignored)
    if totals:
        table.notes.add(f"ignored the rows {', '.join(totals)}", risky=True)
    if ignored := [name for name in ignored if name != rows.name]:
        table.notes.add(f"ignored the columns {', '.join(ignored)}", risky=True)
    codes = np.concatenate([coded[name] for name in columns])
    across_at, down_at = np.divmod(filled := np.flatnonzero((spellings != "")[codes]), len(cells))
    headings = pd.Series([written_name(name) for name in columns], dtype=str)
    by_row, by_column = _repeated(rows, down_at), _repeated(headings, across_at)
    ids = (by_row, by_column) if workers else (by_column, by_row)
    answers = pd.Series(pd.Categorical.from_codes(codes[filled], spellings))
    return [*ids, answers], gold_rows(rows, cells[golds] if golds else None)


def _repeated(ids: pd.Series, positions: Codes) -> pd.Series:
    """As categories, so that each id is compared once."""
    codes, distinct = ids.factorize()
    return pd.Series(pd.Categorical.from_codes(codes[positions], pd.Index(distinct)))


def _name_rows(table: Table, cells: pd.DataFrame, spare: list[str]) -> pd.Series:
    """Without a task column: the first other column that tells the rows apart, or their numbers."""
    for name in spare:
        could_name = names.plain(name) in names.TEXT | names.TITLE or not _is_aside(name)
        if could_name and cells[name].is_unique and (cells[name] != "").all():
            table.notes.add(f"named the tasks by {name}")
            return cells[name]
    gaps = cells.index[-1] - cells.index[0] >= len(cells)
    note = "found no task column, so numbered the rows from 1"
    table.notes.add(note + ", without the empty ones" * bool(gaps), risky=bool(gaps))
    return pd.Series(np.arange(1, len(cells) + 1), cells.index).astype(str)


def _is_aside(column: str) -> bool:
    """Such as notes, mean_score or rater1_comment."""
    first, *rest = words = names.words(column) or [""]
    if names.TOTAL.intersection(words) and _SUMMARY.issuperset(words):
        return True
    about_a_rater = first in names.WORKER and not names.REMARK.isdisjoint(set(rest) - names.ID)
    return about_a_rater or is_remark(column) or names.plain(column) in names.DERIVED


def _is_rater(column: str) -> bool:
    """Such as rater1, Coder A or label_2."""
    first, *rest = names.words(written_name(column)) or [""]
    is_numbered_answer = first in names.ANSWER and len(rest) == 1 and rest[0].isdecimal()
    return is_numbered_answer or first in names.WORKER


def _rows_are_tasks(cells: pd.DataFrame, columns: list[str]) -> bool:
    """Whether a sheet with no telling names is raters' work: then its columns agree, row by row.

    It could also be a long table, a form with a row for each worker, or a file with no header.
    """
    known = set(map(names.plain, cells.columns))
    if not known.isdisjoint(names.TEXT | names.TITLE):
        return True
    is_form = not known.isdisjoint(names.TIME) or any(
        re.fullmatch(r"q\d.*|.*\?.*", name, re.IGNORECASE) or names.TASK & {*names.words(name)}
        for name in columns
    )
    top = cells[columns].head(_SAMPLE)
    return not (is_form or len(top) < 3 or top.isin(columns).any(axis=None)) and _agree(top)


def _agree(cells: pd.DataFrame) -> bool:
    """Whether the columns' Fleiss' kappa is above 0.2."""
    given = cells.to_numpy()
    task, worker = np.nonzero(given != "")
    columns = [pd.Series(c) for c in (worker, task, pd.factorize(given[task, worker])[0])]
    return len(task) > 0 and kappa(Triplets.from_columns(columns, False, Notes())) > 0.2


def _describes_the_task(cells: pd.Series) -> bool:
    """Whether a column that is unlike the others is each task's own text, or one for them all."""
    filled = cells[cells != ""]
    if filled.nunique() == 1:
        return bool(yes_no(filled[:1]).isna().all())
    return filled.nunique() > 0.8 * len(filled) and bool(to_numbers(filled).isna().any())


def _refuse_odd_workers(table: Table, cells: pd.DataFrame, odd: list[str]) -> None:
    for name in odd:
        filled = cells[name][(cells[name] != "").to_numpy() & ~is_missing(cells[name])]
        if _is_rater(name) and (filled.nunique() == 1 or to_numbers(filled).notna().all()):
            continue
        remedy = "spell its answers as the others do"
        if to_numbers(filled).notna().all() or filled.nunique() == 1:
            remedy = f"rename it {f'rater {name}'!r}"
        raise table.error(
            f"the column {name!r} has values such as {filled.iloc[0][:40]!r}, unlike the other "
            f"workers' columns. If it is a worker's, {remedy}. If not, rename it 'notes'."
        )


def _refuse_other_columns(
    table: Table, cells: pd.DataFrame, raters: list[str], ratings: bool
) -> None:
    """Columns can hold values like the workers', and yet not be one worker each."""
    numbered = {
        written_name(name)
        for name in cells.columns
        if name in raters or not names.WORKER.isdisjoint(names.words(name))
    }
    parts = [re.split(r"(\d+)", name, maxsplit=1) for name in sorted(numbered)]
    pairs = [(part[1], part[0] + part[2]) for part in parts if len(part) > 1]
    people, questions = ({pair[side] for pair in pairs} for side in (0, 1))
    if min(len(people), len(questions)) > 1 and len(pairs) == len(people) * len(questions):
        same = ", ".join(repr("".join(part)) for part in parts if part[1:2] == [pairs[0][0]])
        raise table.error(
            f"the columns {same} seem to belong to one worker. Keep one column of answers for "
            "each worker, or give each answer a row, under worker, task and answer."
        )
    if len(cells) < _TELLING or ratings:
        return
    if len(raters) > 1 and len(raters) < cells.shape[1] and _agree(cells[raters]):
        for name in cells.columns.difference(raters, sort=False):
            both = (cells[[name, rater]] for rater in raters[:_TELLING])
            if (cells[name] != "").sum() >= _TELLING and not any(map(_agree, both)):
                raise table.error(
                    f"the column {name!r} is not headed as a worker's, and does not agree with "
                    f"those that are. If it is a worker's, rename it {f'rater {name}'!r}. If not, "
                    "rename it 'notes'."
                )
    if not raters and to_numbers(cells.iloc[0]).notna().all():
        numbers = to_numbers(pd.concat([column for _, column in cells.items()])).to_numpy()
        rows = numbers.reshape(-1, len(cells)).T
        sums = rows.sum(axis=1).round(1)
        usual = rows[(sums == np.median(sums)) & (np.ptp(rows, axis=1) > 0)]
        if len(usual) > 0.8 * len(rows) and (np.ptp(usual, axis=0) > 0).any():
            raise table.error(
                f"the rows add up to {np.median(sums):g}, so the columns seem to count each "
                "label's votes, without who gave them. If they are workers, head them rater1, "
                "rater2 and so on."
            )


def _odd_columns(coded: dict[str, Codes], spellings: pd.Index) -> set[str]:
    """The columns, such as the question's text or the seconds taken, that are unlike the rest."""
    texts, rows = pd.Series(spellings, dtype=str).str.strip(), max(map(len, coded.values()))
    numbers = to_numbers(texts).to_numpy()
    keys = fold(texts).map(lambda text: names.plain(text) or text).factorize()[0]
    filled = (texts != "").to_numpy() & ~(is_missing(texts) & np.isfinite(numbers).any())
    given = {name: codes[filled[codes]] for name, codes in coded.items()}
    used = {name: pd.unique(keys[column]) for name, column in given.items() if len(column)}
    spread = Counter(key for some in used.values() for key in some.tolist())
    values = {
        name: numbers[given[name]] for name in used if np.isfinite(numbers[given[name]]).all()
    }
    lows = sorted((column.min(), name) for name, column in values.items())[:2]
    highs = sorted((column.max(), name) for name, column in values.items())[:-3:-1]
    is_full = sum(map(len, given.values())) > 0.8 * rows * len(coded)
    usual = np.percentile([len(some) for some in used.values()] or [0], 50, method="lower")

    def is_odd(name: str) -> bool:
        if is_full and len(used[name]) > 3 * usual + 5:
            return True
        if name in values and len(values) > 1:  # measurements may all differ, but share a range
            low, high = (next(v for v, other in ends if other != name) for ends in (lows, highs))
            margin = max(high - low, 1) / 2
            outside = (values[name] < low - margin) | (values[name] > high + margin)
            return len(outside) > 4 and outside.mean() > 0.5 and len(used[name]) > 1
        is_telling = len(used[name]) > 1 or len(given[name]) == rows > 2
        return is_telling and all(spread[key] == 1 for key in used[name].tolist())

    return set(filter(is_odd, used))
