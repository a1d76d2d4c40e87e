"""Read whom to recommend for: a list of workers, or workers with their ratings."""

import pandas as pd

from trisim.core.errors import InputError
from trisim.core.wording import count
from trisim.data import names
from trisim.data.cells import as_text
from trisim.data.columns import find_task
from trisim.data.triplets import Triplets
from trisim.io.source import Source
from trisim.io.table import read_table
from trisim.io.triplets import answers_in, if_present

_NO_TASKS = (
    "found no task column. Call it 'task', or remove the other columns if this is only a list of "
    "workers."
)


def read_workers(
    source: Source, *named: str | None, encoding: str | None = None
) -> tuple[pd.Series, Triplets | None, str]:
    """The workers, any ratings, and a summary. A row with no task only names its worker.

    `named` is the worker, task and answer columns of the main file, which this one need not have.
    """
    table = read_table(source, encoding=encoding, expect=named, unless_unicode=True)
    worker, task, answer = (if_present(table, name) for name in named)
    column = table.find("worker", names.WORKER, worker, without=(task, answer))
    if column is None and table.cells.shape[1] == 1:
        raise table.error("a list of workers needs a header. Put 'worker' on its first line.")
    workers = tasks = None
    if column is not None:
        tasks = find_task(table, task, without=(column, answer))
        if tasks is None and table.cells.shape[1] == 2:
            raise table.error(_NO_TASKS)
        workers = (texts := as_text(table.cells[column]))[texts != ""]
        if tasks is not None:
            table.cells = table.cells[as_text(table.cells[tasks]) != ""]
        if table.cells.empty or table.cells.shape[1] == 1:
            return workers, None, table.summary(count(workers.nunique(), "worker"))
    headings = table.cells.columns
    try:
        found = answers_in(table, worker, task, answer, ratings=True)
    except InputError:  # its advice is about options, which are for the main file
        if column is None and table.headed:
            raise table.choice_error("found no worker column", "worker", headings, False) from None
        if column is not None and tasks is None:
            raise table.error(_NO_TASKS) from None
        raise
    return pd.Series(found.data.workers) if workers is None else workers, found.data, found.summary
