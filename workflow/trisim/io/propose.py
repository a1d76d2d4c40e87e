"""Guess how to read a table of answers, where the user's options do not say.

The guesses use the platform that exported the table, its column names and its shape.
"""

import pandas as pd

from trisim.core.errors import parameter, parameters
from trisim.data import names
from trisim.data.cells import to_numbers
from trisim.data.columns import as_spelt, by_name, is_remark, propose_long
from trisim.data.reading import Reading
from trisim.data.table import Table, written_name
from trisim.io.checks import REPEATED
from trisim.io.platforms import Columns, Export
from trisim.io.wide import is_form, propose_wide


def propose(table: Table, export: Export | None, given: Reading) -> Reading:
    """Guess whether the table is long or wide, and which columns hold workers, tasks and answers.

    Return `given` with the guesses filled in. Options that the user set are not changed.
    """
    reading, told_wide = given.filled(**table.proposal), given.layout == "wide"
    only_long = given.worker_from_file or given.no_ratings or given.time
    if told_wide and (export or only_long or (given.worker and given.task)):
        cause = "this export is" if export else "the other options describe"
        raise table.error(f"{cause} not a wide sheet. Leave {parameter('layout')} out.")
    if export:
        return propose_long(table, _from_platform(table, export, reading))
    if not (table.headed or told_wide):
        return propose_long(table, by_position(table, as_spelt(table, reading)))
    if not given.answer and given.header_row is None:
        _refuse_second_header(table)
    reading = by_name(table, reading)
    has_task = reading.task or not names.PRODUCT.isdisjoint(map(names.plain, table.cells.columns))
    is_long = reading.layout or only_long or reading.answer or (reading.worker and has_task)
    if (told_wide or not is_long) and (wide := propose_wide(table, reading)):
        return wide
    reading = reading.filled(worker_from_file=bool(table.parts and not reading.worker))
    if reading.has("worker") or not table.has_options:
        return propose_long(table, reading)
    problem = f"found no worker column (if each has one, pass {parameters(layout='wide')})"
    error = table.choice_error(problem, "worker", table.cells)
    # Do not suggest the wide layout for a form, whose questions would be taken for workers.
    is_sheet = reading.task or not is_form(table.cells)
    if is_sheet and not table.cells.duplicated(reading.task or table.cells.columns[:1]).any():
        error.attempts = ({"layout": "wide"}, *error.attempts)
    raise error


def _refuse_second_header(table: Table) -> None:
    """Refuse a header of two rows, such as a pivot table has above its real column names."""
    top = table.cells.head(1000)
    heads, second = {written_name(name) for name in top.columns[1:]} - {""}, top.iloc[0, 1:]
    if len(top) < 2 or 2 * max(len(heads), 1) > len(second) or (second == "").any():
        return
    if top.iloc[1:, 1:].isin([*second]).any(axis=None):  # its values recur, so they are answers
        return
    if table.parts or not second.is_unique:
        remedy = "Keep one row of names, and one column for each worker"
        raise table.error(f"the header has two rows. {remedy}.")
    problem = "the header has two rows. If each row is a task and the second names the workers"
    task = [top.iloc[0, 0]] if top.iloc[0, 0] else []  # an unnamed first column needs no option
    raise table.unclear(problem, header_row=int(top.index[0]), layout="wide", task=task)


def by_position(table: Table, reading: Reading) -> Reading:
    """Guess the worker, task and answer columns of a file that has no header.

    Only MovieLens' order (user, item, rating, time) is accepted without asking. Any other guess
    raises an error that shows the options with which the user can confirm it.
    """
    top = table.cells.head(1000)
    free = [name for name in top.columns if name not in reading.columns]
    times = [name for name in free if top[name].str.fullmatch(r"\d{4}-\d\d-.*").all()]
    # In the first two columns, a long number is an id, such as an ISBN.
    times += [n for n in free if int(n) > 2 and top[n].str.fullmatch(r"\d{9,13}").all()][-1:]
    is_four = top.shape[1] == 4 and times == ["4"] and "3" in free
    if is_four and (top["1"] + top["2"]).str.isdecimal().all():
        reading = reading.filled(worker="1", task="2", answer=None if reading.no_ratings else "3")
    reading = reading.filled(time=times[0] if times and reading.ratings else None)
    free = [name for name in free if name not in (*times, *reading.columns)]
    has_worker, is_log = reading.has("worker"), reading.ratings and not free
    if has_worker and reading.task and (reading.has("answer") or is_log):
        return reading

    ids = iter([name for name in free if not top[name].str.fullmatch(r"-?\d+\.\d+").all()])
    guess = reading.filled(worker=None if has_worker else next(ids, None), task=next(ids, None))
    rest = [name for name in free if name not in guess.columns]
    if reading.ratings:  # a rating is a short number, unlike a latitude or a title
        rest = [name for name in rest if top[name].str.fullmatch(r"-?[\d.,]{1,5}").mean() > 0.5]
    guess = guess.filled(answer=rest[:1], no_ratings=not (rest or guess.answer))
    roles = "worker", "task", "answer", "no_ratings", "time"
    raise table.unclear(
        f"there is no header, and the first row is {', '.join(top.iloc[0].str[:30][:8])}. Add one, "
        "such as worker,task,answer. Or, if these are the columns' positions",
        **{role: value for role, value in guess.options.items() if role in roles},
    )


def _from_platform(table: Table, export: Export, reading: Reading) -> Reading:
    reading = as_spelt(table, reading, export.inputs | export.outputs)
    if not reading.has("worker"):
        by_file = not export.worker and bool(table.parts or export.platform == "doccano")
        reading = reading.filled(worker=export.worker, worker_from_file=by_file)
    if not reading.has("answer"):
        reading = reading.filled(answer=_only_output(table, export))
    golds = [name for short, name in export.inputs.items() if names.plain(short) in names.GOLD]
    inputs = {s: name for s, name in export.inputs.items() if name not in (*golds, *reading.answer)}
    if not reading.task and export.by_input:
        reading = reading.filled(
            task=_identifying_input(table, inputs, reading.worker, export.task)
        )
    for answer in reading.answer:
        keys = [export.gold.get(answer), *(golds if len(golds) == 1 else ())]
        keys = [key for key in keys if key and key != answer and (table.cells[key] != "").any()]
        reading = reading.filled(gold_column=keys[0] if keys and not reading.ratings else None)
        if export.sets and _is_joined(table.cells[answer], export.sets):
            reading = reading.filled(sets=export.sets)
    return reading.filled(task=export.task, missing=export.missing, gold_column="")


def _is_joined(cells: pd.Series, separator: str) -> bool:
    """Whether `separator` divides cells into labels, as in "cat,dog" but not "2,5" or prose."""
    distinct = pd.Series(cells.unique(), dtype=str)
    joined = distinct[distinct.str.contains(separator, regex=False)]
    is_prose = separator == "," and joined.str.contains(", ", regex=False).any()
    return bool(to_numbers(joined).isna().any()) and not is_prose


def _only_output(table: Table, export: Export) -> str:
    fields = {s: n for s, n in export.outputs.items() if (table.cells[n] != "").any()}
    fields = {s: n for s, n in fields.items() if names.plain(s) not in names.COMMENT}
    asked = [name for short, name in fields.items() if not is_remark(short)] or [*fields.values()]
    if not asked:
        problem = f"found no answers in this {export.platform} export, only data or comments"
        advice = "Export it again once answers are submitted"
        raise table.error(f"{problem}. {advice}, or name their column with {parameter('answer')}.")
    if len(asked) > 1:
        problem = f"cannot tell which field of this {export.platform} export is the answer"
        raise table.choice_error(problem, "answer", asked)
    return asked[0]


def _identifying_input(table: Table, inputs: Columns, worker: str | None, own: str | None) -> str:
    """Choose the column of a platform's export that identifies the tasks.

    Prefer one of `inputs`, the fields shown to workers. Otherwise use `own`, the platform's task
    id.
    """
    cells, fields = table.cells, list(inputs.values())
    fields = [own] if own in fields else fields  # an id among the inputs is enough
    workers = cells[worker] if worker else pd.Series(0, cells.index)
    tasks = cells.groupby(fields).ngroup() if fields else pd.Series(0, cells.index)
    size, answered = tasks.nunique(), workers.groupby(tasks).nunique().sum()
    if own and (not fields or workers.groupby(cells[own]).nunique().sum() >= REPEATED * answered):
        return own  # different tasks have the same inputs, so only the id tells them apart
    keys = [name for name in inputs.values() if name != own and cells[name].nunique() == size]
    keys = [name for name in keys if cells[name].groupby(tasks).nunique().max() == 1]
    ids = [n for s, n in inputs.items() if n in keys and names.plain(s) in names.TASK | names.ID]
    # A task that was posted twice has two platform ids, so an input identifies it better.
    if len(best := ids or keys) == 1 or (keys and (not own or cells[own].nunique() > size)):
        return min(best, key=lambda name: cells[name].str.len().sum())
    if own is None:
        raise table.choice_error("cannot tell which field is the task", "task", inputs.values())
    template = "treated {} as separate, despite having the same inputs as another"
    table.notes.add_count(template, max(cells[own].nunique() - size, 0), "task", risky=True)
    return own
