"""What a platform's adaptor says about its export, and what the adaptors share."""

from dataclasses import dataclass, field

import pandas as pd

from trisim.data.sets import EMPTY_LIST
from trisim.data.table import Table

Columns = dict[str, str]  # a column's full name, by its plain or its short name
_NOT_VOTES = ("rejected", "skipped", "expired", "active", "draft", "discarded")

# On these, an input that tells the tasks apart is a better id than the platform's own.
TASK_FROM_INPUTS = ("Mechanical Turk", "Toloka", "Prodigy")
SET_SEPARATOR = {"Mechanical Turk": "|", "Toloka": ",", "Appen": "\n"}
EMPTY_MEANS = {"Label Studio": EMPTY_LIST}  # no box was ticked
NO_ANSWER = {"doccano": [EMPTY_LIST]}  # the member has not labelled the text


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


def prefixed(table: Table, prefix: str) -> Columns:
    """The columns that start with `prefix`, by the rest of their names."""
    return {n[len(prefix) :]: n for n in table.cells.columns if n.lower().startswith(prefix)}


def not_votes(table: Table, status: str | None = None) -> pd.Series:
    """The rows whose `status` column, if there is one, says rejected or unfinished."""
    if status is None:
        return pd.Series(False, index=table.cells.index)
    return table.cells[status].str.strip().str.lower().isin(_NOT_VOTES)
