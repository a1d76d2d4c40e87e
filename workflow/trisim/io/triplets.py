"""Read files into `Triplets`: parse them, guess the missing options, and check the guesses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any

import pandas as pd

from trisim.core.arrays import UNKNOWN
from trisim.core.errors import InputError, naming, parameter
from trisim.core.wording import count
from trisim.data import names
from trisim.data.columns import select, task_columns, task_ids
from trisim.data.gold import gold_columns
from trisim.data.ids import locate
from trisim.data.notes import Notes
from trisim.data.questions import as_questions, split_gold
from trisim.data.reading import Reading
from trisim.data.table import Table, TableLike
from trisim.data.triplets import Triplets
from trisim.io.checks import check
from trisim.io.folders import workers_of_files
from trisim.io.platforms import Export, recognise
from trisim.io.propose import propose
from trisim.io.source import STANDARD_INPUT, Source, Sources, as_list
from trisim.io.table import read_beside, read_table
from trisim.io.wide import melt

Named = str | Sequence[str] | None  # one column or several, as a caller names them
AddTasks = Callable[[Triplets], Triplets] | None


@dataclass(frozen=True)
class Answers:
    """The result of `load_answers`: one question's `Triplets`, and a summary of what was read."""

    data: Triplets
    summary: str

    @cached_property
    def triplets(self) -> pd.DataFrame:
        return self.data.to_frame()

    @cached_property
    def gold(self) -> pd.DataFrame | None:
        return gold if len(gold := self.data.gold_frame()) else None


def read_triplets(
    source: Sources, worker: Named = None, task: Named = None, answer: Named = None, **options: Any
) -> pd.DataFrame:
    """Read answers from files, folders or zips, with any options of `Reading`.

    The result has the columns `worker`, `task`, `answer` and, for several questions, `question`.
    `attrs["notes"]` lists what was guessed or changed.

    Examples
    --------
    >>> trisim.read_triplets("examples/ratings.csv", ratings=True).attrs["notes"]
    ['used the columns user, film, rating']
    """
    given = Reading.of(worker=worker, task=task, answer=answer, **options)
    found = questions_in(table := read_table(source, given), given.filled(gold_column=""))
    frame = _stacked({name: one.triplets for name, one in found.items()}, len(found) > 1)
    if len(found) > 1:  # `as_questions` needs these attributes to split the rows by question
        frame.attrs = {k: v for one in found.values() for k, v in one.triplets.attrs.items()}
        sets = {text: kept for one in found.values() for text, kept in one.data.sets.items()}
        frame.attrs |= {
            "questions": list(found),
            "sets": sets,
            "levels": [*map(list, given.orders)],
        }
    if given.task or given.answer:  # `read_gold` looks for the same columns
        question = () if given.layout == "wide" else given.answer
        frame.attrs["named"] = {"task": list(given.task), "answer": list(question)}
    return _with_notes(frame, [one.data.notes for one in found.values()], table.name)


def read_gold(
    source: Source,
    triplets: TableLike,
    task: Named = None,
    answer: str | None = None,
    *,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read the right answers to the tasks of `triplets`, as a table of `task` and `answer`.

    Examples
    --------
    >>> answers = trisim.read_triplets("examples/answers.csv")
    >>> trisim.read_gold("examples/gold.csv", answers).shape
    (40, 2)
    """
    main = Reading.of(task=task, answer=answer, encoding=encoding)
    main = main.filled(**getattr(triplets, "attrs", {}).get("named", {}))
    table, named = read_beside(source, main)
    parts = split_gold(crowds := as_questions(triplets), table)
    golds = {q: _with_gold(crowds[q], part, named).gold_frame() for q, part in parts.items()}
    notes = [part.notes for part in parts.values()]
    return _with_notes(_stacked(golds, len(crowds) > 1), notes, table.name)


def load_answers(
    source: Sources, worker: Named = None, task: Named = None, answer: Named = None, **options: Any
) -> Answers:
    """Read one question's answers as `read_triplets` does, and optionally a `gold` file.

    The result has a `summary` in place of warnings. Its `data` is a `Triplets`, and its `triplets`
    and `gold` are DataFrames. `gold` may be None.

    Examples
    --------
    >>> from trisim.io.triplets import load_answers
    >>> print(load_answers("examples/answers.csv", gold="examples/gold.csv").summary)
    Read 600 answers by 15 workers on 40 tasks from examples/answers.csv.
    Read 40 gold answers from examples/gold.csv.
    """
    return only_question(load_questions(source, worker=worker, task=task, answer=answer, **options))


def only_question(found: dict[str, Answers]) -> Answers:
    if len(found) > 1:
        raise InputError(f"only a vote takes several questions. Give {parameter('answer')} once.")
    return next(iter(found.values()))


def load_questions(
    source: Sources,
    *,
    gold: Source | None = None,
    add_tasks: AddTasks = None,
    **options: Any,
) -> dict[str, Answers]:
    """Like `load_answers`, for each question that `answer` names. The files are read once.

    `add_tasks` may extend each question's tasks before the gold is matched to them.
    """
    if str(gold) == STANDARD_INPUT and STANDARD_INPUT in map(str, as_list(source)):
        raise InputError(f"the answers and {parameter('gold')} cannot both be standard input.")
    given = Reading.of(**options | ({"gold_column": ""} if gold else {}))
    found = questions_in(table := read_table(source, given, without=gold or ()), given, add_tasks)
    if gold is None:
        return found
    key, named = read_beside(gold, given)
    parts = split_gold(found, key, table.cells.columns)
    for name, one in found.items():
        triplets, told = one.data, f"Found no gold for {name}."
        if part := parts.get(name):
            with naming(name * (len(found) > 1)):
                triplets = _with_gold(triplets, part, named)
            triplets.notes.extend(part.notes)
            told = part.summary(_count_gold(triplets))
        found[name] = Answers(triplets, f"{one.summary}\n{told}")
    return found


def questions_in(table: Table, given: Reading, add_tasks: AddTasks = None) -> dict[str, Answers]:
    """Read the answers to each question in a table, and return them by question name.

    The table is not modified.
    """
    table = replace(table, cells=table.cells.copy(deep=False), notes=Notes(table.notes))
    if export := recognise(table):
        table.keep(~export.rejected, "rejected or cancelled answer")
        if table.cells.empty:
            raise table.error("every answer is rejected or cancelled, so there are no votes")
    asked = {name: replace(given, answer=(name,)) for name in given.answer}
    asked = asked if asked and given.layout != "wide" else {"answer": given}
    readings = {name: propose(table, export, one) for name, one in asked.items()}
    golds = [reading.gold_column for reading in readings.values() if reading.gold_column]
    if len(golds) > len({*golds}) and table.cells[golds].ne("").any(axis=None):
        problem = f"the gold in {golds[0]!r} could be for any question. Give {parameter('gold')}"
        remedy = "a file with a column named for its question. Or, to ignore it"
        raise table.unclear(f"{problem} {remedy}", gold_column="")
    found = {}
    for name, reading in readings.items():
        with naming(name * (len(readings) > 1)):
            own = replace(table, notes=Notes(table.notes))
            triplets = _carry_out(own, export, reading, add_tasks)
        noun = "interaction" if reading.no_ratings else "rating" if reading.ratings else "answer"
        what = count(len(triplets), noun) + f" to {name}" * (len(readings) > 1)
        tasks = int(triplets.task[-1]) + 1  # any added tasks come after the answered ones
        what += f" by {count(triplets.n_workers, 'worker')} on {count(tasks, 'task')}"
        found[name] = Answers(triplets, replace(own, notes=triplets.notes).summary(what))
    if unused := {*given.orders} - {one.data.reading.levels for one in found.values()}:
        raise table.error(f"{parameter('levels')} {','.join(min(unused))} is no question's order.")
    return found


def _carry_out(
    table: Table, export: Export | None, reading: Reading, add_tasks: AddTasks
) -> Triplets:
    for part in table.parts if reading.worker_from_file else ():
        if names.plain(PurePath(part.name).stem) in names.GOLD:
            problem = "each file is taken as a worker, but this one seems to hold gold answers"
            raise part.error(f"{problem}. Pass it as {parameter('gold')}, or rename it.")
    cells, at = melt(table, reading) if reading.layout == "wide" else (select(table, reading), None)
    tasks = cells["task"]
    if reading.worker_from_file:
        cells["worker"] = workers_of_files(table, tasks, "worker_from_file" not in reading.proposed)
    if export and export.empty and not reading.ratings and reading.sets != "":
        cells["answer"] = cells["answer"].replace("", export.empty)
    with naming(table.name):
        triplets = Triplets.from_cells(cells, reading, table.notes, at, is_file=True)
    if reading.layout == "long":
        check(table, export, triplets, cells["worker"])
    triplets = add_tasks(triplets) if add_tasks else triplets
    gold = table.cells[reading.gold_column] if reading.gold_column else None
    if gold is not None and not reading.ratings and (gold != "").any():
        try:
            triplets = triplets.with_gold(pd.DataFrame({"task": tasks, "answer": gold}))
            triplets.notes.add(f"found {_count_gold(triplets)}")
        except InputError as error:
            if "gold_column" not in reading.proposed:
                raise
            triplets.notes.add(f"ignored its gold answers ({error})", risky=True)
    return replace(triplets, task_columns=task_columns(table, reading, tasks))


def _with_gold(triplets: Triplets, table: Table, named: Reading) -> Triplets:
    """Return the triplets with the gold answers in `table`. Note skipped rows in `table.notes`."""
    *task, answer = gold_columns(table, named.task, *named.answer[:1])
    table.check_in_every_file(*task, answer)
    rows = pd.DataFrame({"task": task_ids(table.cells, task), "answer": table.cells[answer]})
    usual = names.plain(task[0]) in names.TASK | names.TASK_FALLBACK
    if table.headed and not usual and locate(triplets.tasks, task)[0] != UNKNOWN:
        rows.loc[-1] = [task[0], answer]  # the first row was data, and not a header
    with naming(table.name):
        return triplets.with_gold(rows, table.notes)


def _count_gold(triplets: Triplets) -> str:
    return count(int((triplets.gold != UNKNOWN).sum()), "gold answer")


def _stacked(frames: dict[str, pd.DataFrame], several: bool) -> pd.DataFrame:
    """Join the questions' frames. Each keeps its own type of answer, so 1 does not become 1.0."""
    if not several:
        return next(iter(frames.values()))
    if any("question" in frame for frame in frames.values()):
        raise InputError("the name 'question' is needed for the questions. Rename that column.")
    types = {"answer": object} if len({f["answer"].dtype for f in frames.values()}) > 1 else {}
    parts = [frame.astype(types).assign(question=name) for name, frame in frames.items()]
    return pd.concat(parts, ignore_index=True)


def _with_notes(frame: pd.DataFrame, each: list[Notes], source: str) -> pd.DataFrame:
    notes = Notes(dict.fromkeys(note for some in each for note in some))
    frame.attrs["notes"] = notes.texts
    notes.warn(source)
    return frame
