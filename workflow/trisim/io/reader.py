"""The one way from files to `Triplets`: parse, propose a `Reading`, carry it out, and check it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from trisim.core.arrays import UNKNOWN, Codes
from trisim.core.errors import InputError, naming, parameter, parameters
from trisim.core.wording import count
from trisim.data.answers import share_among
from trisim.data.cells import to_numbers
from trisim.data.columns import select, task_columns, task_ids
from trisim.data.notes import Notes
from trisim.data.reading import Reading
from trisim.data.table import Table, written_name
from trisim.data.triplets import Triplets
from trisim.io.checks import check
from trisim.io.folders import refuse_gold_file, without_outputs, workers_of_files
from trisim.io.platforms import recognise
from trisim.io.platforms.export import EMPTY_MEANS, Export
from trisim.io.propose import propose
from trisim.io.source import Sources, name_of
from trisim.io.table import read_tables
from trisim.io.wide import body, row_names, stacked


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


def read_answers_table(source: Sources, given: Reading, without: Sources = ()) -> Table:
    return Table.join(name_of(source), without_outputs(read_tables(source, given, without=without)))


def questions_in(table: Table, given: Reading) -> dict[str, Answers]:
    """The answers to each question, by its name as it was given. The table is left as it is."""
    table = replace(table, cells=table.cells.copy(deep=False), notes=Notes(table.notes))
    export, found = recognise(table), {}
    asked = {name: replace(given, answer=(name,)) for name in given.answer}
    if given.layout == "wide" or not asked:
        asked = {"answer": given}
    readings = {name: propose(table, export, one) for name, one in asked.items()}
    if given.orders[1:] or (given.orders and len(readings) > 1):
        readings = _with_own_levels(table, readings, given.orders)
    readings |= _without_others_gold(table, readings)
    for name, reading in readings.items():
        with naming(name * (len(readings) > 1)):
            triplets = _carry_out(replace(table, notes=Notes(table.notes)), export, reading)
        noun = "interaction" if reading.no_ratings else "rating" if reading.ratings else "answer"
        what = count(len(triplets), noun) + f" to {name}" * (len(readings) > 1)
        what += f" by {count(triplets.n_workers, 'worker')} on {count(triplets.n_tasks, 'task')}"
        found[name] = Answers(triplets, replace(table, notes=triplets.notes).summary(what))
    return found


def count_gold(triplets: Triplets) -> str:
    return count(int((triplets.gold != UNKNOWN).sum()), "gold answer")


def _with_own_levels(
    table: Table, readings: dict[str, Reading], orders: Sequence[tuple[str, ...]]
) -> dict[str, Reading]:
    """Each question takes the order that has the most of its answers, if that is over half."""
    found = {}
    for name, reading in readings.items():
        answers = table.cells[reading.answer[0]]
        fits = {(): 0.5} | {order: share_among(answers, order) for order in orders}
        found[name] = replace(reading, levels=max(fits, key=fits.__getitem__))
    if unused := {*orders} - {reading.levels for reading in found.values()}:
        raise table.error(f"{parameter('levels')} {','.join(min(unused))} is no question's order.")
    return found


def _without_others_gold(table: Table, readings: dict[str, Reading]) -> dict[str, Reading]:
    """Where questions found the same gold column, it is of the one whose labels it has."""
    uses = Counter(reading.gold_column for reading in readings.values() if reading.gold_column)
    if not (shared := {n: r for n, r in readings.items() if uses[r.gold_column or ""] > 1}):
        return {}
    gold = table.cells[uses.most_common(1)[0][0]]
    labels = {name: table.cells[r.answer[0]].unique().tolist() for name, r in shared.items()}
    fit = [n for n in shared if share_among(gold, labels[n]) > 0.5]
    if len(fit) != 1 and gold.ne("").any():
        raise table.error(
            f"the gold in {gold.name!r} could be for {' or '.join(fit or shared)}. Give "
            f"{parameter('gold')} a file with a column named for its question, or pass "
            f"{parameters(gold_column='')}."
        )
    return {n: replace(r, gold_column="") for n, r in shared.items() if n not in fit}


def _carry_out(table: Table, export: Export | None, reading: Reading) -> Triplets:
    gold = None
    if reading.worker_from_file:
        refuse_gold_file(table)
    if reading.layout == "wide":
        cells, tasks = _melt(table, reading)
    else:
        tasks = (cells := select(table, reading))["task"]
    if reading.gold_column and (keys := table.cells[reading.gold_column]).ne("").any():
        gold = pd.DataFrame({"task": tasks, "answer": keys})
    described = task_columns(table, reading, tasks)
    if reading.worker_from_file:
        cells["worker"] = workers_of_files(table, tasks, "worker_from_file" not in reading.proposed)
    if export:
        table.keep(votes := ~export.rejected, "rejected or cancelled answer")
        if table.cells.empty:
            raise table.error("every answer is rejected or cancelled, so there are no votes")
        cells = {role: column[votes.to_numpy()] for role, column in cells.items()}
        if export.platform in EMPTY_MEANS and not reading.ratings and reading.sets != "":
            cells["answer"] = cells["answer"].replace("", EMPTY_MEANS[export.platform])
    with naming(table.name):
        triplets = Triplets.from_cells(cells, reading, table.notes, is_file=True)
    if reading.layout == "long":
        check(table, export, triplets, cells["worker"])
    if gold is not None and not reading.ratings:
        try:
            triplets = triplets.with_gold(gold)
            triplets.notes.add(f"found {count_gold(triplets)}")
        except InputError as error:
            if "gold_column" not in reading.proposed:
                raise
            triplets.notes.add(f"ignored its gold answers ({error})", risky=True)
    return replace(triplets, task_columns=described)


def _melt(table: Table, reading: Reading) -> tuple[dict[str, pd.Series], pd.Series]:
    """A wide sheet's cells by role, with one for each answer, and the names of its rows."""
    cells, columns, keys = body(table, reading), reading.answer, row_names(reading)
    down, across = ("worker", "task") if reading.worker else ("task", "worker")
    table.check_in_every_file(*keys)
    shown = ", ".join(columns if len(columns) <= 8 else [*columns[:4], "...", *columns[-3:]])
    table.notes.add(f"took each row as a {down} and each column as a {across} ({shown})")
    if len(cells) < len(table.cells):
        left = table.cells[[*keys, *cells][0]].drop(cells.index).replace("", "with no name")
        table.notes.add(f"ignored the rows {', '.join(left.unique())}", risky=True)
    used = {*reading.columns, *reading.keep}
    if ignored := ", ".join(n for n in cells.columns if n not in used):
        table.notes.add(f"ignored the columns {ignored}", risky="answer" in reading.proposed)
    table.cells = cells
    if keys:
        rows = task_ids(cells, keys)
    else:
        rows = pd.Series(np.arange(1, len(cells) + 1), cells.index).astype(str)
        gaps = bool(cells.index[-1] - cells.index[0] >= len(cells))
        note = "found no task column, so numbered the rows from 1"
        table.notes.add(note + ", without the empty ones" * gaps, risky=gaps)

    codes, spellings = stacked(cells[list(columns)])
    is_gapless = "NA" in spellings and "" not in spellings and not reading.missing
    if is_gapless and not reading.ratings and to_numbers(pd.Series(spellings)).isna().all():
        otherwise = f". If it is a label, pass {parameters(missing='')}."
        problem = "no cell is empty, but some say NA. If that means no answer"
        raise table.unclear(problem, otherwise, missing="NA")
    across_at, down_at = np.divmod(filled := np.flatnonzero((spellings != "")[codes]), len(cells))
    headings = pd.Series([written_name(name) for name in columns], dtype=str)
    answers = pd.Series(pd.Categorical.from_codes(codes[filled], spellings))
    ids = {down: _repeated(rows, down_at), across: _repeated(headings, across_at)}
    return ids | {"answer": answers}, rows


def _repeated(ids: pd.Series, positions: Codes) -> pd.Series:
    """As categories, so that each id is compared once."""
    codes, distinct = ids.factorize()
    return pd.Series(pd.Categorical.from_codes(codes[positions], pd.Index(distinct)))
