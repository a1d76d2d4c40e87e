"""Complete the user's `Reading` of a file's table, from its platform, names and shape."""

import pandas as pd

from trisim.core.errors import InputError, parameter, parameters
from trisim.data import names
from trisim.data.cells import to_numbers
from trisim.data.columns import as_spelt, by_name, is_remark, propose_long
from trisim.data.reading import Reading
from trisim.data.table import Table
from trisim.io.checks import REPEATED
from trisim.io.platforms.export import NO_ANSWER, SET_SEPARATOR, TASK_FROM_INPUTS, Columns, Export
from trisim.io.wide import is_form, propose_wide


def propose(table: Table, export: Export | None, given: Reading) -> Reading:
    """The layout and the columns. Nothing that was given is changed."""
    reading = given.filled(**table.proposal)
    if export:
        return _from_platform(table, export, reading)
    if not table.headed and reading.layout != "wide":
        return propose_long(table, by_position(table, as_spelt(table, reading)))
    reading = by_name(table, reading)
    has_task = reading.task or not names.PRODUCT.isdisjoint(map(names.plain, table.cells.columns))
    is_long = reading.has("answer") or reading.time or (reading.worker and has_task)
    may_be_wide = not (reading.layout or is_long or reading.worker_from_file)
    if (reading.layout == "wide" or may_be_wide) and (wide := propose_wide(table, reading)):
        return wide
    if table.parts and not reading.worker:
        reading = reading.filled(worker_from_file=True)
    if not reading.has("worker") and table.has_options:
        raise _no_worker(table, reading)
    return propose_long(table, reading)


def _no_worker(table: Table, reading: Reading) -> InputError:
    problem = f"found no worker column (if each has one, pass {parameters(layout='wide')})"
    error = table.choice_error(problem, "worker", table.cells)
    # A form has a row for each worker, so `layout` alone would take its questions for workers.
    is_sheet = reading.task or not is_form(table.cells)
    if is_sheet and not table.cells.duplicated(reading.task or table.cells.columns[:1]).any():
        return InputError(str(error), {"layout": "wide"}, *error.attempts)
    return error


def by_position(table: Table, reading: Reading) -> Reading:
    """The columns of a file with no header. Only MovieLens' layout is taken without asking."""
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

    # The order of the columns is only a habit, so the user must confirm it.
    ids = iter([name for name in free if not top[name].str.fullmatch(r"-?\d+\.\d+").all()])
    guess = reading.filled(worker=None if has_worker else next(ids, None), task=next(ids, None))
    rest = [name for name in free if name not in guess.columns]
    if reading.ratings:  # a rating is a short number, unlike a latitude or a title
        rest = [name for name in rest if top[name].str.fullmatch(r"-?[\d.,]{1,5}").mean() > 0.5]
    guess = guess.filled(answer=rest[:1]) if rest or guess.answer else guess.filled(no_ratings=True)
    roles = "worker", "task", "answer", "no_ratings", "time"
    raise table.unclear(
        f"there is no header, and the first row is {', '.join(top.iloc[0].str[:30][:8])}. Add one, "
        "such as worker,task,answer. Or, if these are the columns' positions",
        **{role: value for role, value in guess.options.items() if role in roles},
    )


def _from_platform(table: Table, export: Export, reading: Reading) -> Reading:
    if reading.layout == "wide":
        raise table.error(f"this export is not a wide sheet. Leave {parameter('layout')} out.")
    reading = as_spelt(table, reading, export.inputs | export.answers)
    if not reading.worker_from_file:
        reading = reading.filled(worker=export.worker)
    if not reading.worker and (table.parts or export.platform == "doccano"):
        reading = reading.filled(worker_from_file=True)
    if not reading.has("answer"):
        reading = reading.filled(answer=_only_answer(table, export))
    golds = [name for short, name in export.inputs.items() if names.plain(short) in names.GOLD]
    inputs = {s: name for s, name in export.inputs.items() if name not in (*golds, *reading.answer)}
    if not reading.task:
        by_input = export.platform in TASK_FROM_INPUTS or not export.task
        task = _identifying_input(table, inputs, reading.worker, export.task) if by_input else None
        reading = reading.filled(task=task or export.task)
    separator, missing = SET_SEPARATOR.get(export.platform), NO_ANSWER.get(export.platform, ())
    for answer in reading.answer:
        keys = [export.gold.get(answer), *(golds if len(golds) == 1 else ())]
        keys = [key for key in keys if key and key != answer and (table.cells[key] != "").any()]
        reading = reading.filled(gold_column=keys[0] if keys and not reading.ratings else None)
        if separator and _is_joined(table.cells[answer], separator):
            reading = reading.filled(sets=separator)
    return propose_long(table, reading.filled(missing=missing, gold_column=""))


def _is_joined(cells: pd.Series, separator: str) -> bool:
    """A platform puts no space after its separator, unlike prose. And 4,5 is a number."""
    distinct = pd.Series(cells.unique(), dtype=str)
    joined = distinct[distinct.str.contains(separator, regex=False)]
    is_prose = separator == "," and joined.str.contains(", ", regex=False).any()
    return bool(to_numbers(joined).isna().any()) and not is_prose


def _only_answer(table: Table, export: Export) -> str:
    fields = {s: n for s, n in export.answers.items() if (table.cells[n] != "").any()}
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
    """The input that tells the tasks apart as all of them together do, or else the `own` id."""
    cells, fields = table.cells, list(inputs.values())
    if own in fields:  # then it stands for them all
        fields = [own]
    workers = cells[worker] if worker else pd.Series(0, cells.index)
    tasks = cells.groupby(fields).ngroup() if fields else pd.Series(0, cells.index)
    size, answered = tasks.nunique(), workers.groupby(tasks).nunique().sum()
    if own and (not fields or workers.groupby(cells[own]).nunique().sum() >= REPEATED * answered):
        return own  # the inputs are the same for tasks that differ
    keys = [name for name in inputs.values() if name != own and cells[name].nunique() == size]
    keys = [name for name in keys if cells[name].groupby(tasks).nunique().max() == 1]
    ids = [n for s, n in inputs.items() if n in keys and names.plain(s) in names.TASK | names.ID]
    if len(best := ids or keys) == 1:
        return best[0]
    # Tasks that were posted twice have two of the platform's ids, and one of their own.
    if keys and (not own or cells[own].nunique() > size):
        return min(best, key=lambda name: cells[name].str.len().sum())
    if own is None:
        raise table.choice_error("cannot tell which field is the task", "task", inputs.values())
    template = "took {} whose inputs repeat another's as different"
    table.notes.add_count(template, max(cells[own].nunique() - size, 0), "task", risky=True)
    return own
