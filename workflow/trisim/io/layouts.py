"""Find the workers, tasks and answers in a table: long, wide, or a platform's export."""

import numpy as np
import pandas as pd

from trisim.clean import ROLES
from trisim.io import names
from trisim.io.table import Table

Selection = tuple[pd.DataFrame, pd.DataFrame | None]


def select_answers(
    table: Table, worker: str | None, task: str | None, answer: str | None
) -> Selection:
    """The uncleaned triplets, and any gold answers that the table holds."""
    if not table.headed:
        worker, task, answer = worker or "1", task or "2", answer or "3"
    workers = table.find("worker", names.WORKER, worker)
    tasks = find_task(table, task) or table.column("task", ())
    if workers is None and answer is None:
        cells = table.cells.set_index(tasks)
        return pd.DataFrame(
            {
                "worker": np.tile(cells.columns, len(cells)),
                "task": cells.index.repeat(cells.shape[1]),
                "answer": cells.to_numpy().ravel(),
            }
        ), None
    chosen = [
        workers or table.column("worker", ()),
        tasks,
        table.column("answer", names.ANSWER, answer),
    ]
    return table.cells[chosen].set_axis(ROLES, axis=1), None


def find_task(table: Table, given: str | None, option: str | None = None) -> str | None:
    found = table.find("task", names.TASK, given, option)
    return found or table.find("task", names.TASK_FALLBACK, option=option)
