"""Read (worker, task, answer) triplets, and their gold answers."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from trisim.core.arrays import UNKNOWN
from trisim.core.errors import InputError, naming, parameter
from trisim.data import names
from trisim.data.columns import task_ids
from trisim.data.gold import gold_columns
from trisim.data.ids import locate
from trisim.data.notes import Notes
from trisim.data.questions import as_questions, split_gold
from trisim.data.reading import Reading
from trisim.data.table import Table, TableLike
from trisim.data.triplets import Triplets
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
    frames = {name: one.triplets for name, one in found.items()}
    frame = _stacked(frames, len(found) > 1)
    if len(found) > 1:
        frame.attrs = {key: value for one in frames.values() for key, value in one.attrs.items()}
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
    DataFrame : `task` and `answer`, sorted by task, and `question` if `triplets` has several.
        The notes are in `attrs["notes"]`.

    Examples
    --------
    >>> answers = trisim.read_triplets("examples/answers.csv")
    >>> trisim.read_gold("examples/gold.csv", answers).shape
    (40, 2)
    """
    table, named = read_beside(source, Reading.of(task=task, answer=answer, encoding=encoding))
    crowds = as_questions(triplets)
    parts = split_gold(crowds, table, named)
    golds = {name: _with_gold(crowds[name], *part).gold_frame() for name, part in parts.items()}
    notes = Notes(dict.fromkeys(note for part, _ in parts.values() for note in part.notes))
    return _with_notes(_stacked(golds, len(crowds) > 1), notes, table.name)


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
    answers = read_answers_table(source, given, without=gold or ())
    found = questions_in(answers, given)
    if gold is None:
        return found
    parts = split_gold(found, *read_beside(gold, given), answers.cells.columns)
    for name, one in found.items():
        triplets, told = one.data, f"Found no gold for {name}."
        if name in parts:
            with naming(name * (len(found) > 1)):
                triplets = _with_gold(triplets, *parts[name])
            triplets.notes.extend((table := parts[name][0]).notes)
            told = table.summary(count_gold(triplets))
        found[name] = Answers(triplets, f"{one.summary}\n{told}")
    return found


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


def _stacked(frames: dict[str, pd.DataFrame], several: bool) -> pd.DataFrame:
    """The questions' frames as one. Each keeps its own type of answer, so 1 does not become 1.0."""
    if not several:
        return next(iter(frames.values()))
    if any("question" in frame for frame in frames.values()):
        raise InputError("the name 'question' is needed for the questions. Rename that column.")
    mixed = len({frame["answer"].dtype for frame in frames.values()}) > 1
    parts = [
        f.astype({"answer": object} if mixed else {}).assign(question=n) for n, f in frames.items()
    ]
    return pd.concat(parts, ignore_index=True)


def _with_notes(frame: pd.DataFrame, notes: Notes, source: str) -> pd.DataFrame:
    frame.attrs["notes"] = notes.texts
    notes.warn(source)
    return frame
