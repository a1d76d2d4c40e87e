"""Reads and writes Parquet files of fitted similarities, which have one row for each fit.

The workers and the answers have two columns each, such as `worker_ids` and `worker_similarity`. The
second holds the square matrix, row after row. A large slice has `predictions` for its held-out
ratings in place of the workers' matrix.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from trisim.core.atomic import atomic_path

LABELS = {
    "dataset": pa.string(),
    "slice": pa.string(),
    "repeat": pa.int64(),
    "model": pa.string(),
    "combination": pa.string(),
    "converged": pa.bool_(),
    "steps": pa.int64(),
    "residual": pa.float64(),
}
NO_SOLVER = {"combination": "", "converged": True, "steps": 0, "residual": np.nan}
STORED_ROLES = "worker", "answer"  # The tasks' matrix is not stored, because no job reads it.
SCHEMA = pa.schema(
    LABELS
    | {f"{role}_ids": pa.list_(pa.string()) for role in STORED_ROLES}
    | {f"{role}_similarity": pa.list_(pa.float32()) for role in STORED_ROLES}
    | {"predictions": pa.list_(pa.float64())}
)
FITS_IN_MEMORY = 16


@dataclass(frozen=True)
class Fit:
    """One stored fit. A predictor can use it in place of the fitted model."""

    labels: dict[str, Any]
    cells: dict[str, Any]  # the row's Arrow scalars, by column

    def matrix(self, role: str) -> pd.DataFrame:
        ids = pd.Index(self.cells[f"{role}_ids"].values, dtype="str")
        values = self.cells[f"{role}_similarity"].values.to_numpy()
        return pd.DataFrame(values.reshape(len(ids), -1), ids, ids)

    def rows(self, role: str, ids: pd.Index) -> pd.DataFrame:
        return self.matrix(role).reindex(ids)


def matrix_cells(role: str, matrix: pd.DataFrame) -> dict[str, Any]:
    """Return a role's ids and flattened matrix, keyed by their column names in the file."""
    ids = matrix.index.tolist()
    if role == "answer":
        ids = [np.format_float_positional(rating, trim="-") for rating in ids]
    return {f"{role}_ids": ids, f"{role}_similarity": matrix.to_numpy(np.float32).flatten()}


def write_fits(rows: Iterator[dict[str, Any]], path: Path) -> None:
    with (
        atomic_path(path) as partial,
        pq.ParquetWriter(partial, SCHEMA, use_dictionary=False) as file,
    ):
        while batch := list(islice(rows, FITS_IN_MEMORY)):
            file.write_table(pa.Table.from_pylist(batch, SCHEMA))


def read_fits(paths: Iterable[Path]) -> Iterator[Fit]:
    for path in paths:
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(FITS_IN_MEMORY):
                for row, labels in enumerate(batch.select(list(LABELS)).to_pylist()):
                    yield Fit(labels, {name: batch[name][row] for name in SCHEMA.names})
