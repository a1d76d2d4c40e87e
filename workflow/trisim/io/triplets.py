"""Read a table of (worker, task, answer) triplets."""

from pathlib import Path

import pandas as pd

from trisim.errors import InputError


def read_triplets(
    path: str | Path, worker: str | None = None, task: str | None = None, answer: str | None = None
) -> pd.DataFrame:
    """Read a CSV or Parquet file, given the names of its columns where they differ."""
    try:
        if Path(path).suffix.lower() == ".parquet":
            table = pd.read_parquet(path)
        else:
            table = pd.read_csv(path, dtype=str, keep_default_na=False, na_values=[""])
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {error}") from error
    return select_triplets(table, worker, task, answer)


def select_triplets(
    table: pd.DataFrame, worker: str | None, task: str | None, answer: str | None
) -> pd.DataFrame:
    """The three columns under their standard names, without the rows that lack a value."""
    columns = {"worker": worker or "worker", "task": task or "task", "answer": answer or "answer"}
    for role, name in columns.items():
        if name not in table:
            found = ", ".join(map(str, table.columns))
            raise InputError(f"no column {name!r}; name the {role} column, one of: {found}")
    triplets = pd.DataFrame({role: table[name] for role, name in columns.items()})
    return triplets.dropna().reset_index(drop=True)
