"""Read (worker, task, answer) triplets, and their gold answers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from trisim.core.arrays import UNKNOWN
from trisim.core.errors import InputError, naming, parameter
from trisim.data import names
from trisim.data.columns import task_ids
from trisim.data.gold import gold_columns
from trisim.data.ids import locate
from trisim.data.notes import Notes
from trisim.data.reading import Reading
from trisim.data.table import Table, TableLike
from trisim.data.triplets import Triplets, as_triplets
from trisim.io.reader import Answers, count_gold, questions_in, read_answers_table
from trisim.io.source import STANDARD_INPUT, Source, Sources, as_list
from trisim.io.table import read_beside

Columns = str | Sequence[str] | None


def read_triplets(
    source: Sources,
    worker: str | None = None,
    task: Columns = None,
    answer: Columns = None,
    **options: Any,
) -> pd.DataFrame:
    """Read a file of answers, in any format and layout of `docs/inputs.md`.

    Anything guessed or dropped that could make a result wrong gives an `InputWarning`.

    Parameters
    ----------
    source : a file, folder or zip, a list of those, or `-` for standard input.
    worker, task, answer, options : any attributes of `Reading`, such as `ratings=True`.

    Returns
    -------
    DataFrame : `worker`, `task` and `answer`, in the file's order, and `question` if there are
        several. Ids are text, and answers are numbers if that keeps the spelling of them all.
        `attrs["notes"]` lists what was guessed, dropped or merged.

    Examples
    --------
    >>> ratings = trisim.read_triplets("examples/ratings.csv", ratings=True)
    >>> list(ratings)
    ['worker', 'task', 'answer']
    >>> ratings.attrs["notes"]
    ['used the columns user, film, rating']
    """
    given = Reading.of(worker=worker, task=task, answer=answer, **options)
    table = read_answers_table(source, given)
    found = questions_in(table, given.filled(gold_column=""))
    notes = Notes(dict.fromkeys(note for one in found.values() for note in one.data.notes))
    frame, *others = frames = [one.triplets for one in found.values()]
    if others:
        frame = pd.concat(frames, keys=found, names=["question"]).reset_index(0)
        frame = frame[[*frames[0], "question"]].reset_index(drop=True)
        frame.attrs = {key: value for one in frames for key, value in one.attrs.items()}
        sets = {text: kept for one in found.values() for text, kept in one.data.sets.items()}
        frame.attrs |= {"questions": list(found), "sets": sets}
    return _with_notes(frame, notes, table.name)


def read_gold(
    source: Source,
    triplets: TableLike,
    task: Columns = None,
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
    table, named = read_beside(source, Reading.of(task=task, answer=answer, encoding=encoding))
    gold = _with_gold(as_triplets(triplets), table, named).gold_frame()
    return _with_notes(gold, table.notes, table.name)


def load_answers(
    source: Sources,
    worker: str | None = None,
    task: Columns = None,
    answer: Columns = None,
    *,
    gold: Source | None = None,
    **options: Any,
) -> Answers:
    """Read answers with their gold, as the commands do. A summary takes the place of warnings.

    Parameters
    ----------
    source, worker, task, answer, options : as for `read_triplets`, for one question.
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
    options |= {"worker": worker, "task": task, "answer": answer}
    return only_question(load_questions(source, gold=gold, **options))


def only_question(found: dict[str, Answers]) -> Answers:
    if len(found) > 1:
        raise InputError(f"only a vote takes several questions. Give {parameter('answer')} once.")
    return next(iter(found.values()))


def load_questions(
    source: Sources, *, gold: Source | None = None, **options: Any
) -> dict[str, Answers]:
    """As `load_answers`, for each question that `answer` names. The files are read once."""
    if str(gold) == STANDARD_INPUT and STANDARD_INPUT in map(str, as_list(source)):
        raise InputError(f"the answers and {parameter('gold')} cannot both be standard input.")
    given = Reading.of(**options | ({"gold_column": ""} if gold else {}))
    found = questions_in(read_answers_table(source, given, without=gold or ()), given)
    if gold is None:
        return found
    beside = read_beside(gold, given)
    golds = {name: _gold_of(name, *beside) if len(found) > 1 else beside for name in found}
    if not (golds := {name: part for name, part in golds.items() if len(part[0].cells)}):
        raise beside[0].error(
            f"give each question's gold a column of its name: {', '.join(found)}."
        )
    for name, (table, columns) in golds.items():
        triplets = _with_gold(found[name].data, table, columns)
        triplets.notes.extend(table.notes)
        summary = f"{found[name].summary}\n{table.summary(count_gold(triplets))}"
        found[name] = Answers(triplets, summary)
    return found


def _gold_of(question: str, table: Table, named: Reading) -> tuple[Table, Reading]:
    """A question's part of a gold file: the column of its name, or the rows that name it."""
    own = replace(table, notes=Notes(table.notes))
    if column := table.find("answer", [question], choosable=False):
        own.cells = table.cells.drop(columns=list({*named.answer} - {column}))
    elif "question" in table.cells:
        own.cells = table.cells[table.cells["question"] == question].drop(columns="question")
    else:
        own.cells = table.cells[:0]
    return own, replace(named, answer=(column,) if column else ())


def _with_gold(triplets: Triplets, table: Table, named: Reading) -> Triplets:
    """The triplets with a gold file's answers. What was skipped goes to the table's notes."""
    task, answer = gold_columns(table, named.task, *named.answer[:1])
    table.check_in_every_file(*task, answer)
    rows = pd.DataFrame({"task": task_ids(table.cells, task), "answer": table.cells[answer]})
    usual = names.plain(task[0]) in names.TASK | names.TASK_FALLBACK
    if table.headed and not usual and locate(triplets.tasks, task)[0] != UNKNOWN:
        rows.loc[-1] = [task[0], answer]  # the "header" is a task's answer
    with naming(table.name):
        return triplets.with_gold(rows, table.notes)


def _with_notes(frame: pd.DataFrame, notes: Notes, source: str) -> pd.DataFrame:
    frame.attrs["notes"] = notes.texts
    notes.warn(source)
    return frame
