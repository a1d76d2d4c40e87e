"""What a platform's adaptor says about its export, and what the adaptors share."""

from dataclasses import dataclass, field

import pandas as pd

from trisim.data.table import Table

Columns = dict[str, str]  # a column's full name, by its plain or its short name
_NOT_VOTES = ("rejected", "skipped", "expired", "active", "draft", "discarded")


@dataclass
class Export:
    """`inputs` and `answers` map a field's short name ("image") to its column ("INPUT:image")."""

    platform: str
    worker: str | None
    task: str | None  # the platform's own task id
    inputs: Columns
    answers: Columns  # every field that could be the answer
    rejected: pd.Series  # True for each row that is rejected, cancelled or unfinished
    gold: Columns = field(default_factory=dict)  # the column of right answers, by answer column
    task_from_inputs: bool = False  # an input that tells the tasks apart is a better id than `task`
    separator: str | None = None  # between a worker's several choices
    blank: str = ""  # what an empty answer stands for
    missing: tuple[str, ...] = ()  # what the platform writes where there is no answer


def prefixed(table: Table, prefix: str) -> Columns:
    """The columns that start with `prefix`, by the rest of their names."""
    return {
        name[len(prefix) :]: name for name in table.cells.columns if name.lower().startswith(prefix)
    }


def not_votes(table: Table, status: str | None) -> pd.Series:
    """The rows whose `status` column, if there is one, says rejected or unfinished."""
    if status is None:
        return pd.Series(False, index=table.cells.index)
    return table.cells[status].str.strip().str.lower().isin(_NOT_VOTES)
