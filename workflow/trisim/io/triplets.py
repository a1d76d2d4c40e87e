"""Read (worker, task, answer) triplets, gold answers, and pairs to predict."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from trisim.core.arrays import UNKNOWN
from trisim.core.errors import InputError, naming, parameter
from trisim.core.wording import count
from trisim.data import names
from trisim.data.cells import as_text
from trisim.data.columns import find_times, gold_columns, interactions, pair_columns
from trisim.data.ids import locate
from trisim.data.notes import Notes
from trisim.data.table import Table, TableLike
from trisim.data.triplets import Triplets, as_triplets
from trisim.io.checks import check_answer, check_task
from trisim.io.layouts import positions, select_answers
from trisim.io.platforms import recognise
from trisim.io.source import STANDARD_INPUT, Source, Sources, as_list
from trisim.io.table import read_table


@dataclass(frozen=True)
class Answers:
    """What `load_answers` read."""

    data: Triplets
    summary: str

    @cached_property
    def triplets(self) -> pd.DataFrame:
        return self.data.to_frame()

    @cached_property
    def gold(self) -> pd.DataFrame | None:
        return gold if len(gold := self.data.gold_frame()) else None


def read_triplets(
    source: Sources,
    worker: str | None = None,
    task: str | None = None,
    answer: str | None = None,
    *,
    ratings: bool = False,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a file of answers, in any format and layout of `docs/inputs.md`.

    Anything guessed or dropped that could make a result wrong gives an `InputWarning`.

    Parameters
    ----------
    source : a file, folder or zip, a list of those, or `-` for standard input.
    worker, task, answer : the columns, if their names are unusual; with no header, their positions.
    ratings : take the answers as floats, and skip any that is not a number.
    encoding : such as `cp1251`. By default it is detected.

    Returns
    -------
    DataFrame : `worker`, `task` and `answer`, in the file's order. Ids are text, and answers are
        numbers if that keeps the spelling of them all. `attrs["notes"]` lists what was guessed,
        dropped or merged.

    Examples
    --------
    >>> ratings = trisim.read_triplets("examples/ratings.csv", ratings=True)
    >>> list(ratings)
    ['worker', 'task', 'answer']
    >>> ratings.attrs["notes"]
    ['used the columns user, film, rating']
    """
    table = read_table(source, encoding=encoding, expect=(worker, task, answer))
    answers = answers_in(table, worker, task, answer, ratings=ratings, own_gold=False)
    return _with_notes(answers.triplets, table)


def read_gold(
    source: Source,
    triplets: TableLike,
    task: str | None = None,
    answer: str | None = None,
    *,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read the right answers to the tasks of `triplets`. It warns as `read_triplets` does.

    Parameters
    ----------
    source : a file with a task column and an answer column, or `-` for standard input.
    triplets : the workers' answers, whose spelling the gold answers take.
    task, answer : the columns, if their names are unusual.
    encoding : such as `cp1251`. By default it is detected.

    Returns
    -------
    DataFrame : `task` and `answer`, sorted by task, with the notes in `attrs["notes"]`.

    Examples
    --------
    >>> answers = trisim.read_triplets("examples/answers.csv")
    >>> trisim.read_gold("examples/gold.csv", answers).shape
    (40, 2)
    """
    table = read_table(source, encoding=encoding, expect=(task, answer))
    return _with_notes(_with_gold(as_triplets(triplets), table, task, answer).gold_frame(), table)


def load_answers(
    source: Sources,
    worker: str | None = None,
    task: str | None = None,
    answer: str | None = None,
    *,
    gold: Source | None = None,
    ratings: bool = False,
    encoding: str | None = None,
    time: str | None = None,
    no_ratings: bool = False,
) -> Answers:
    """Read answers with their gold, as the commands do. A summary takes the place of warnings.

    Parameters
    ----------
    source, worker, task, answer, ratings, encoding : as for `read_triplets`.
    gold : a file of right answers. By default, those inside `source` are used, if it has any.

    Returns
    -------
    Answers : `data` is a `Triplets` with the gold, which any estimator takes. `triplets` and `gold`
        are the same as DataFrames (`gold` may be None). `summary` says what was read and skipped.

    Examples
    --------
    >>> from trisim.io.triplets import load_answers
    >>> print(load_answers("examples/answers.csv", gold="examples/gold.csv").summary)
    Read 600 answers by 15 workers on 40 tasks from examples/answers.csv.
    Read 40 gold answers from examples/gold.csv.
    """
    if str(gold) == STANDARD_INPUT and STANDARD_INPUT in map(str, as_list(source)):
        raise InputError(f"the answers and {parameter('gold')} cannot both be standard input.")
    table = read_table(source, encoding=encoding, expect=(worker, task, answer), without=gold or ())
    if no_ratings or (time and not table.headed and not answer):
        pair = pair_columns(table, worker, task)
        made = Triplets.from_columns(
            interactions(table, *pair), True, table.notes, True, find_times(table, True, time)
        )
        return Answers(made, table.summary(count(len(made), "interaction")))
    answers = answers_in(
        table, worker, task, answer, ratings=ratings, own_gold=gold is None, time=time
    )
    if gold is None:
        return answers
    table = read_table(gold, encoding=encoding, expect=(task, answer), unless_unicode=True)
    if not table.headed and not (if_present(table, task) and if_present(table, answer)):
        task = answer = None  # these positions fit the answers' file only
    triplets = _with_gold(answers.data, table, task, answer)
    triplets.notes.extend(table.notes)
    return Answers(triplets, f"{answers.summary}\n{table.summary(_count_gold(triplets))}")


def answers_in(
    table: Table, *named: str | None, ratings: bool, own_gold: bool = True, time: str | None = None
) -> Answers:
    """As `load_answers`, from a table that is already read. `named` is worker, task and answer."""
    export = recognise(table)
    columns, gold = select_answers(table, export, ratings, *named)
    with naming(table.name):
        time = time or ("4" if not table.headed and table.cells.shape[1] == 4 else time)
        times = find_times(table, ratings, time) if ratings and columns[0].name else None
        times = times if times is None or len(times) == len(columns[0]) else None
        triplets = Triplets.from_columns(columns, ratings, table.notes, True, times)
    if named[1] is None:
        check_task(table, columns, triplets, ratings)
    if named[2] is None and not export:  # an export marks its answers
        check_answer(table, columns, triplets, ratings)
    if own_gold and gold is not None and not ratings:
        try:
            triplets = triplets.with_gold(gold)
            triplets.notes.add(f"found {_count_gold(triplets)}")
        except InputError as error:  # the user did not ask for gold, so go on without it
            triplets.notes.add(f"ignored its gold answers ({error})", risky=True)
        table.notes = Notes(triplets.notes)
    found = count(len(triplets), "rating" if ratings else "answer")
    found += f" by {count(triplets.n_workers, 'worker')} on {count(triplets.n_tasks, 'task')}"
    return Answers(triplets, table.summary(found))


def read_pairs(
    source: Source, worker: str | None = None, task: str | None = None, encoding: str | None = None
) -> tuple[pd.DataFrame, str]:
    """The `worker` and `task` of each row, in the file's order, and a summary of what was read."""
    table = read_table(source, encoding=encoding, expect=(worker, task), unless_unicode=True)
    if not table.headed:
        worker, task = positions(table, worker=worker, task=task)
    worker, task = pair_columns(table, if_present(table, worker), if_present(table, task))
    pairs = pd.DataFrame({"worker": table.cells[worker], "task": table.cells[task]}).apply(as_text)
    if len(lacking := pairs.index[(pairs == "").any(axis=1)]):
        raise table.error("the worker or the task is empty. Fill it in.", lacking[0])
    return pairs.reset_index(drop=True), table.summary(count(len(pairs), "pair"))


def _with_gold(triplets: Triplets, table: Table, task: str | None, answer: str | None) -> Triplets:
    """The triplets with a gold file's answers. What was skipped goes to the table's notes."""
    task, answer = gold_columns(table, if_present(table, task), if_present(table, answer))
    table.check_in_every_file(task, answer)
    rows = table.cells[[task, answer]]
    usual = names.plain(task) in names.TASK | names.TASK_FALLBACK
    if table.headed and not usual and locate(triplets.tasks, [task])[0] != UNKNOWN:
        rows = pd.concat([rows.columns.to_frame().T, rows])  # the "header" is a task's answer
    with naming(table.name):
        return triplets.with_gold(rows.set_axis(["task", "answer"], axis=1), table.notes)


def _with_notes(frame: pd.DataFrame, table: Table) -> pd.DataFrame:
    frame.attrs["notes"] = table.notes.texts
    table.notes.warn(table.name)
    return frame


def _count_gold(triplets: Triplets) -> str:
    return count(int(np.sum(triplets.gold != UNKNOWN)), "gold answer")


def if_present(table: Table, name: str | None) -> str | None:
    """`name` was given for the answers' file, so a second file need not have such a column."""
    present = name and names.plain(str(name)) in map(names.plain, table.cells.columns)
    return str(name) if present else None
