"""Read a wide sheet, which has a column for each worker or for each task.

Columns are chosen by their names and values. Disagreeing never gets a column dropped.
"""

import re

import numpy as np
import pandas as pd

from trisim.core.arrays import Codes
from trisim.core.errors import parameter, parameters
from trisim.data import names
from trisim.data.cells import caseless, is_missing, to_numbers, yes_no
from trisim.data.columns import is_remark, task_ids
from trisim.data.reading import Reading
from trisim.data.table import Table, written_name

_SAMPLE, _TELLING = 1000, 10  # columns are judged on at most 1000 rows, and most tests need 10
_AGREEING = 0.3  # if raters correlate above this, a column unrelated to them is suspect
_TEXTS = names.TEXT | names.TITLE


def propose_wide(table: Table, reading: Reading) -> Reading | None:
    """Guess a wide sheet's id column and answer columns. Return None if the sheet is not wide.

    A wide sheet has a column for each worker, or a column for each task.
    """
    told, corner = reading.layout == "wide", table.cells.columns[0]
    is_named = bool(reading.worker or reading.task)
    if not reading.worker:
        is_index = not written_name(corner) and corner not in reading.answer
        gold = table.find("gold", names.GOLD, without=reading.columns, choosable=False)
        reading = reading.filled(task=corner if is_index else None, gold_column=gold)
    cells, keys = _body(table, reading)
    repeats = cells.duplicated(keys).sum() if keys and not told else 0
    if repeats and repeats > cells.duplicated().sum():
        return None
    spare = [name for name in cells.columns if name not in (*reading.columns, *reading.keep)]
    if not (told or reading.worker) and {"Start time", "Completion time"} <= {*spare}:
        problem = "this seems to come from Microsoft Forms. If each row is a worker"
        raise table.unclear(problem, layout="wide", worker=corner)
    if not reading.answer:
        top = cells[[name for name in spare if not _is_aside(name)]].head(_SAMPLE)
        if not (columns := _answer_columns(table, top, reading)):
            if told:
                raise table.choice_error("cannot tell which columns hold answers", "answer", spare)
            return None
        if reading.ratings and not (told or is_named or any(map(_is_rater, columns))):
            problem = "cannot tell whether each row is a user or an item. Call the id column"
            raise table.unclear(f"{problem} 'user' or 'item'. Or, if they are items", layout="wide")
        reading = reading.filled(answer=columns)
    if not keys:
        spare = [n for n in spare if n not in reading.answer and (cells[n] != "").all()]
        spare = [n for n in spare if names.plain(n) in _TEXTS or not _is_aside(n)]
        reading = reading.filled(task=next((n for n in spare if cells[n].is_unique), None))
    return reading.filled(layout="wide")


def melt(table: Table, reading: Reading) -> tuple[dict[str, pd.Series], dict[str, Codes]]:
    """Unpivot a wide sheet into one entry per non-empty answer cell, and return two dicts.

    The first holds the sheet's worker ids, its task ids and the answers. The second holds, for each
    answer, the positions of its worker and its task among those ids.
    """
    (cells, keys), columns = _body(table, reading), reading.answer
    down, across = ("worker", "task") if reading.worker else ("task", "worker")
    table.check_in_every_file(*keys)
    shown = ", ".join(columns if len(columns) <= 8 else [*columns[:4], "...", *columns[-3:]])
    table.notes.add(f"took each row as a {down} and each column as a {across} ({shown})")
    if len(cells) < len(table.cells):
        left = table.cells[[*keys, *cells][0]].drop(cells.index).replace("", "with no name")
        table.notes.add(f"ignored the rows {', '.join(left.unique())}", risky=True)
    if ignored := ", ".join(cells.columns.difference([*reading.columns, *reading.keep], False)):
        table.notes.add(f"ignored the columns {ignored}", risky="answer" in reading.proposed)
    table.cells = cells
    if keys:
        rows = task_ids(cells, keys)
    else:
        rows = pd.Series(range(1, len(cells) + 1), cells.index, "int64[pyarrow]").astype(str)
        gaps = bool(cells.index[-1] - cells.index[0] >= len(cells))
        note = "found no task column, so numbered the rows from 1"
        table.notes.add(note + ", without the empty ones" * gaps, risky=gaps)
    codes, spellings = _stacked(cells[list(columns)])
    is_gapless = "NA" in spellings.array and (spellings != "").all() and not reading.missing
    if is_gapless and not reading.ratings and to_numbers(spellings).isna().all():
        otherwise = f". If it is a label, pass {parameters(missing='')}."
        problem = "no cell is empty, but some say NA. If that means no answer"
        raise table.unclear(problem, otherwise, missing="NA")
    column, row = np.nonzero(filled := (spellings != "").to_numpy()[codes])
    given = pd.Series(pd.Categorical.from_codes(codes[filled], pd.Index(spellings), validate=False))
    return {down: rows, across: pd.Series(columns), "answer": given}, {down: row, across: column}


def _body(table: Table, reading: Reading) -> tuple[pd.DataFrame, list[str]]:
    """Return a sheet without its footers and rows that lack an id, and the id columns' names."""
    cells, keys = table.cells, [reading.worker] if reading.worker else list(reading.task)
    cells = cells[(cells[keys] != "").any(axis=1)] if keys else cells
    while len(cells) > 1 and _is_footer(cells, [*keys, *cells][0], bool(keys)):
        cells = cells.iloc[:-1]
    return cells, keys


def _is_footer(cells: pd.DataFrame, first: str, is_named: bool) -> bool:
    """Whether the last row is a total or, if rows have no names, a lone phrase like "60 rows"."""
    text = (last := cells.iloc[-1])[first]
    if is_named or (last != "").sum() > 1 or re.fullmatch(r"[-+\w.,]*", text):
        return names.plain(text) in names.TOTAL
    return bool((cells == text).sum().sum() == 1)


def _stacked(cells: pd.DataFrame) -> tuple[Codes, pd.Series]:
    """Encode the cells as integers. Return the codes, transposed, and the text for each code."""
    codes, distinct = pd.concat([c for _, c in cells.items()], ignore_index=True).factorize()
    return codes.reshape(cells.shape[::-1]), pd.Series(distinct, dtype=str)


def _answer_columns(table: Table, top: pd.DataFrame, reading: Reading) -> list[str]:
    """Choose the columns that hold answers, and raise an error if any column is doubtful."""
    if top.shape[1] < 2 or top.empty:
        return []
    labels, numbers = _coded(top)
    odd, unsure = _odd_columns(labels, numbers), reading.layout is None
    raters = set() if reading.worker else set(filter(_is_rater, top.columns))
    if unsure and top.shape[1] - len(odd - raters) < 2:
        return []
    if reading.worker:  # each column is a question, and may have its own labels if they repeat
        questions = (name for name in top.columns if names.plain(name) != "email")
        return [name for name in questions if name not in odd or not top[name].is_unique]
    if len(raters) > 1:
        # The first column may number the subjects, and so look like scores.
        ids = {top.columns[0]} if not reading.task and top.iloc[:, 0].is_unique else set()
        ignored = (odd | ids) - raters
        # Do not suspect a numeric or constant column, which may be a harsh or a lazy rater's.
        is_plain = (labels.nunique() == 1) | (numbers.count() == labels.count())
        odd = {name for name in odd if not is_plain[name]}
        odd |= _unrelated_columns(numbers.fillna(labels)) if unsure else set()
    elif unsure and not reading.task and (odd or _could_be_another_table(table.cells, top)):
        return []
    else:
        ignored = {name for name in odd if _describes_the_task(top[name])}
    columns = [name for name in top.columns if name not in ignored]
    _refuse_one_workers_columns(table, columns)
    properties = {name for name in columns if _is_property(name)}
    odd |= properties if len(properties) < len(columns) else set()
    if doubtful := [name for name in columns if name in odd and (table.cells[name] != "").any()]:
        raise table.unclear(
            f"the column {doubtful[0]!r} has values such as {top[doubtful[0]].max()[:40]!r}, and "
            "may not be a worker's. To leave it out",
            f". If it is, spell its answers as the others do, and add it as {parameter('answer')}.",
            layout="wide",
            answer=[name for name in columns if name not in doubtful],
        )
    rows = numbers[columns].to_numpy()
    total = np.median(sums := rows.sum(axis=1).round(1))
    even = rows[(sums == total) & (np.ptp(rows, axis=1) > 0)]
    is_count = len(rows) >= _TELLING and len(even) > 0.8 * len(rows) and np.ptp(even, 0).any()
    if is_count and total and unsure and not (raters or reading.ratings):
        problem = f"the rows add up to {total:g}, so the columns seem to count each label's votes"
        raise table.unclear(f"{problem}. If they are workers", layout="wide")
    return columns


def _is_aside(column: str) -> bool:
    """Whether a column's name marks it as a comment or a result, and not as one worker's answers.

    Examples are notes, label, mean_score and rater1_comment.
    """
    first, *rest = words = names.words(column) or [""]
    is_summary = names.TOTAL & {*words} and {*words} <= names.DERIVED | names.ANSWER
    is_comment = first in names.WORKER and names.REMARK & {*rest} - names.ID
    is_result = names.plain(column) in names.DERIVED | names.ANSWER | names.GOLD
    return bool(is_summary or is_comment or is_result or is_remark(column))


def _is_rater(column: str, people: frozenset[str] = names.WORKER) -> bool:
    """Whether a name, such as rater1, Coder A or label_2, is surely a worker's."""
    first, *rest = names.words(written_name(column)) or [""]
    return first in people or (first in names.ANSWER and "".join(rest).isdecimal())


def _is_property(column: str) -> bool:
    """Whether a name, such as difficulty or text_length, may describe the task."""
    return bool(names.PROPERTY & {*names.words(column)}) and not _is_rater(column, names.JUDGE)


def _unrelated_columns(values: pd.DataFrame) -> set[str]:
    """Find the numeric columns that are probably not anyone's ratings.

    Such a column is not named like a rater or judge. It also correlates only weakly with the
    columns that are named like raters, although those correlate well with each other.
    """
    raters = [name for name in values.columns if _is_rater(name)][:_TELLING]
    others = [name for name in values.columns if not _is_rater(name, names.JUDGE)]
    correlations = values[[*raters, *others]].corr(min_periods=_TELLING)
    alike = correlations.mask(np.eye(len(correlations), dtype=bool))[raters].mean(axis=1)
    usual = alike[raters].mean()
    return {name for name in others if usual > _AGREEING and alike[name] < usual / 3}


def is_form(cells: pd.DataFrame) -> bool:
    """Whether a sheet looks like survey responses, whose columns are questions and not workers.

    It must have a time column or headings such as "Q1" or "Why?", and no column of texts to label.
    """
    known, free = {*map(names.plain, cells.columns)}, (n for n in cells.columns if not _is_aside(n))
    asks = any(re.search(r"^[qQ]\d|\?", name) or names.TASK & {*names.words(name)} for name in free)
    return not known & _TEXTS and bool(asks or known & names.TIME)


def _could_be_another_table(cells: pd.DataFrame, top: pd.DataFrame) -> bool:
    """Whether a sheet with no known column names could be a survey, or have a row per answer."""
    ids = top.iloc[:, :2]  # a long table's ids recur, but each pair of them comes once
    is_long = ids.nunique().max() <= len(top) / 2 and not ids.duplicated().any()
    is_unclear = is_form(cells) or len(top) < 3 or (is_long and len(top) >= _TELLING)
    return is_unclear and _TEXTS.isdisjoint(map(names.plain, cells.columns))


def _describes_the_task(cells: pd.Series) -> bool:
    """Whether a column holds a different text for nearly every task, or one text for all tasks."""
    if (filled := cells[cells != ""]).nunique() == 1:
        return bool(yes_no(filled[:1]).isna().all())
    return filled.nunique() > 0.8 * len(filled) and bool(to_numbers(filled).isna().any())


def _refuse_one_workers_columns(table: Table, columns: list[str]) -> None:
    """Refuse repeated headings, and several columns per worker, such as rater1_joy, rater1_fear."""
    if repeated := [name for name in columns if written_name(name) != name]:
        raise table.error(
            f"several columns are headed {written_name(repeated[0])!r}. Give each worker one "
            f"column with a name of its own, or list one for each with {parameter('answer')}."
        )
    personal = (n for n in columns if _is_rater(n) or names.WORKER & {*names.words(n)})
    parts = [re.split(r"(\d+)", name, maxsplit=1) for name in personal]
    grid = {(part[1], part[0] + part[2]): "".join(part) for part in parts if len(part) > 1}
    people, questions = (list(dict.fromkeys(pair[side] for pair in grid)) for side in (0, 1))
    if min(len(people), len(questions)) > 1 and len(grid) == len(people) * len(questions):
        same = ", ".join(repr(grid[people[0], question]) for question in questions)
        problem = f"the columns {same} seem to belong to one worker. To read one column for each"
        answer = [grid[person, questions[-1]] for person in people]
        raise table.unclear(problem, layout="wide", answer=answer)


def _coded(cells: pd.DataFrame) -> list[pd.DataFrame]:
    """Return two numeric copies of the cells: one with a code per label, one parsed as numbers.

    Missing answers are NaN in both, and so are non-numbers in the second.
    """
    codes, spellings = _stacked(cells)
    numbers = to_numbers(texts := spellings.str.strip())
    labels = caseless(texts).map(lambda text: names.plain(text) or text).factorize(sort=True)[0]
    labels = np.where((texts == "") | (is_missing(texts) & numbers.notna().any()), np.nan, labels)
    return [pd.DataFrame(x[codes.T], columns=cells.columns) for x in (labels, numbers.to_numpy())]


def _odd_columns(labels: pd.DataFrame, numbers: pd.DataFrame) -> set[str]:
    """Find the columns whose values are unlike the others', such as a text or the seconds taken."""
    used = pd.Series({name: cells.dropna().unique() for name, cells in labels.items()}).explode()
    kinds, given = used.groupby(level=0, sort=False).count(), labels.count()
    is_full = given.sum() > 0.8 * labels.size  # in a sparse sheet, busy workers use more labels
    too_varied = is_full & (kinds > 3 * kinds[given > 0].quantile(0.5, "lower") + 5)
    is_odd = ~used.duplicated(keep=False).groupby(level=0, sort=False).any()
    is_odd &= (kinds > 1) | ((given == len(labels)) & (given > 2))
    # Continuous answers may all differ, but they share a range.
    if (is_numeric := (numbers.count() == given) & (given > 0)).sum() > 1:
        numbers = numbers * np.where(is_numeric, 1, np.nan)
        low, high = _least_of_others(numbers.min()), -_least_of_others(-numbers.max())
        margin, spans = (high - low).clip(lower=1) / 2, numbers.max() - numbers.min()
        outside = (numbers.lt(low - margin) | numbers.gt(high + margin)).sum()
        is_narrow = (10 * spans < spans.quantile(0.5, "lower")) & (given >= _TELLING)
        is_apart = ((outside > given / 2) | is_narrow) & (given > 4) & (kinds > 1)
        is_odd = is_apart.where(is_numeric, is_odd)
    return set(labels.columns[too_varied | is_odd])


def _least_of_others(values: pd.Series) -> pd.Series:
    least, second = values.nsmallest(2)
    return pd.Series(np.where(values == least, second, least), values.index)
