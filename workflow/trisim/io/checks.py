"""Check guessed columns against the data, and raise an error if a guess looks wrong."""

import numpy as np
import pandas as pd

from trisim.core.errors import InputError, parameter, parameters
from trisim.data import names
from trisim.data.columns import is_remark, task_ids
from trisim.data.table import Table
from trisim.data.triplets import Triplets
from trisim.io.folders import file_of_rows
from trisim.io.platforms import Export

# These limits are mean numbers of rows per worker and task. A few corrections stay below REPEATED.
REPEATED, _OFTEN, _DOZENS = 1.5, 5, 12
_TELLING = 10  # fewer answers than this may all agree by chance
_OTHER_SIDE = {"a": "b", "1": "2", "left": "right"}


def check(table: Table, export: Export | None, triplets: Triplets, workers: pd.Series) -> None:
    """Raise an error if the data contradicts the guessed worker, task or answer column.

    The table has a row per answer, and `workers` gives each row's worker.
    """
    reading = triplets.reading
    if "task" in reading.proposed and table.parts and not (export and export.by_input):
        texts = [name for name in table.cells.columns if names.plain(name) in names.TEXT]
        _check_ids(table, reading.task[0], list(export.inputs.values()) if export else texts)
    if "task" in reading.proposed and not reading.no_ratings:
        _check_task(table, triplets, workers)
    if "answer" in reading.proposed:
        if triplets.answers[-1000:].astype(str).str.match(r"\[?\{['\"]").any():
            problem = f"{reading.answer[0]!r} holds nested records, as in an unknown export"
            raise table.unclear(f"{problem}. To compare them as they are", answer=reading.answer)
        if not export:  # an export marks its answers
            _check_answer(table, triplets, workers)
    if "worker" in reading.proposed and export and table.parts:
        rows = pd.DataFrame({"file": file_of_rows(table), "worker": workers})
        pairs = rows.assign(task=task_ids(table.cells, reading.task)).drop_duplicates()
        is_personal = rows.groupby("file")["worker"].nunique().median() == 1
        if is_personal and pairs.duplicated(["worker", "task"]).any():
            raise table.unclear(
                f"one {reading.worker!r} answers the same task in several files. If each person "
                f"ran their own {export.platform}",
                f". If the ids are right, pass {parameters(worker=reading.worker)}.",
                worker_from_file=True,
            )


def _check_ids(table: Table, task: str, content: list[str]) -> None:
    """Refuse files that disagree on which id has which content, as two projects' exports can."""
    if content := [name for name in content if name != task]:
        rows = table.cells[[*content, task]]
        rows = rows[(rows[content] != "").any(axis=1)].drop_duplicates()
        ids, contents = rows[task].nunique(), len(rows.drop_duplicates(content))
        if len(rows) > ids or ids >= REPEATED * contents:
            problem = f"the files disagree on which {task!r} goes with which {content[0]!r}"
            raise _unclear_task(table, problem, task, [[name] for name in content])


def _check_task(table: Table, triplets: Triplets, workers: pd.Series) -> None:
    """Raise an error if the guessed task column seems not to identify single tasks.

    One sign is that workers answer the same task many times. Another is that a second column
    divides the tasks further, as a sentence number would divide a document id.
    """
    reading, answered = triplets.reading, int(triplets.voters.sum())
    (task,), (answer,) = reading.task, reading.answer
    others = list(table.cells.columns.difference([reading.worker, task, answer], sort=False))
    cells = table.cells[~table.cells[answer].isin(["", *reading.missing])]

    def rows_with(*columns: str) -> int:
        return len(cells[list(columns)].assign(**{"": workers}).drop_duplicates())

    def decides(part: str, whole: str) -> bool:
        """Whether rows that are equal in the column `part` are always equal in `whole` too."""
        return bool(cells[[part, whole]].drop_duplicates()[part].is_unique)

    by_words = {tuple(names.words(name) or [""]): name for name in others}
    for (*stem, side), first in by_words.items():  # such as model_a and model_b
        second = by_words.get((*stem, _OTHER_SIDE.get(side, "no side")))
        if second and not reading.ratings and not decides(task, first):
            shared = cells[first][cells[first].isin(set(cells[second]))]
            if shared.str.contains(r"[^\W\d]").any():
                problem = f"each {task!r} is asked of several pairs of {first!r} and {second!r}"
                raise _unclear_task(table, problem, task, [[task, first, second]])
    if (repeats := len(cells) / answered) >= REPEATED:
        rivals = [
            [name if decides(name, task) else task, name]
            for name in others
            # A user may return to an item on another day or device, which makes no new task.
            if names.plain(name) not in names.TIME | names.COMMENT
            and (not reading.ratings or decides(name, task))
            # Skip nearly unique columns, such as row numbers, which would split any task.
            and (repeats >= _OFTEN or cells[name].nunique() < 0.75 * len(cells))
            and rows_with(task, name) >= REPEATED * answered
        ]
        if rivals or (repeats >= _DOZENS and len(triplets) >= REPEATED * answered):
            times = f"a worker answers each task {repeats:.3g} times on average"
            raise _unclear_task(table, f"with {task!r} as the task, {times}", task, rivals)
    # Even with no repeats, the "task" may be a category of tasks that an id or text column splits.
    for name in (n for n in others if names.plain(n) in names.TASK_FALLBACK | names.TEXT):
        is_finer = REPEATED * triplets.n_tasks <= (size := cells[name].nunique()) <= len(cells) / 2
        if is_finer and decides(name, task) and rows_with(name) >= 2 * size:
            raise _unclear_task(table, f"each {task!r} goes with several {name!r}", task, [[name]])


def _unclear_task(table: Table, problem: str, task: str, rivals: list[list[str]]) -> InputError:
    attempts = [{"task": list(dict.fromkeys(columns))} for columns in (*rivals[:4], [task])]
    *better, same = (parameters(**attempt) for attempt in attempts)
    advice = f"Tell the tasks apart with {' or '.join(better) or parameter('task')}"
    return table.error(f"{problem}. {advice}. If {task!r} is right, pass {same}.", None, *attempts)


def _check_answer(table: Table, triplets: Triplets, workers: pd.Series) -> None:
    """Refuse an answer column that is constant for each task or worker, or that never repeats.

    Examples are a product's `category`, a pupil's `class`, and the `response` that was to be rated.
    """
    reading, cells, (answer,) = triplets.reading, table.cells, triplets.reading.answer
    is_always_new = triplets.n_answers == len(triplets) >= triplets.n_tasks + _TELLING
    fault = "is different in every row" if is_always_new and triplets.numbers is None else None
    for role in ("worker", "task") if triplets.n_answers > 1 else ():
        codes, one = triplets.codes(role), np.zeros(len(triplets.ids(role)), np.intp)
        one[codes] = triplets.answer
        if len(codes) >= len(one) + _TELLING and (one[codes] == triplets.answer).all():
            fault = f"never differs within one {role}"
    if not fault:
        return
    keys = workers, task_ids(cells, reading.task)
    rivals = [
        name
        for name in cells.columns.difference(reading.columns, sort=False)
        if not (is_remark(name) or names.is_time(name))
        and {"id", "price", "time"}.isdisjoint(names.words(name))
        and cells[name].nunique() <= len(cells) / 2 < (cells[name] != "").sum()
        and all(cells[name].groupby(key).nunique().max() > 1 for key in keys)
    ]
    if rivals or (reading.ratings and names.plain(answer) not in names.ANSWER):
        problem = f"{answer!r} {fault}, so may not be the answer"
        raise table.choice_error(problem, "answer", [*rivals, answer])
