"""The study's stored splits and similarities.

A similarity file has one row for each fit. The workers and the answers have two columns each, such
as `worker_ids` and `worker_similarity`; the second holds the square matrix, row after row. A large
slice has `predictions` for its held-out ratings in place of the workers' matrix.
"""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from trisim.core.arrays import Doubles
from trisim.core.atomic import atomic_path
from trisim.data.columns import ROLES
from trisim.data.triplets import Triplets
from trisim.studies.stored import read_stored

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
STORED_ROLES = "worker", "answer"  # nothing reads the tasks' matrix
SCHEMA = pa.schema(
    LABELS
    | {f"{role}_ids": pa.list_(pa.string()) for role in STORED_ROLES}
    | {f"{role}_similarity": pa.list_(pa.float32()) for role in STORED_ROLES}
    | {"predictions": pa.list_(pa.float64())}
)
FITS_IN_MEMORY = 16


@dataclass(frozen=True)
class Repeat:
    labels: dict[str, Any]  # dataset, slice and repeat
    train: Triplets
    test: pd.DataFrame

    @classmethod
    def of(cls, labels: dict[str, Any], train: pd.DataFrame, test: pd.DataFrame) -> Self:
        # Ids stay in plain text order (10 before 9), on which the seeded results depend.
        ordered = dict.fromkeys(["worker", "task"], pd.CategoricalDtype(ordered=True))
        triplets = Triplets.from_frame(train[list(ROLES)].astype(ordered), ratings=True)
        return cls(labels, triplets, test[list(ROLES)])


@dataclass(frozen=True)
class Fit:
    labels: dict[str, Any]
    matrices: dict[str, pd.DataFrame]
    predictions: Doubles | None = None

    def rows(self, role: str, ids: pd.Index) -> pd.DataFrame:
        return self.matrices[role].reindex(ids)


def read_repeats(path: Path) -> Iterator[Repeat]:
    """The repeats of a split. A slice too small to hold anything out has none."""
    keys = ["dataset", "slice", "repeat"]
    for labels, rows in read_stored(path).groupby(keys):
        if (test := rows["test"]).any():
            yield Repeat.of(dict(zip(keys, labels, strict=True)), rows[~test], rows[test])


def write_fits(fits: Iterable[Fit], path: Path) -> None:
    records = map(_record, fits)
    with (
        atomic_path(path) as partial,
        pq.ParquetWriter(partial, SCHEMA, use_dictionary=False) as file,
    ):
        while batch := list(islice(records, FITS_IN_MEMORY)):
            file.write_table(pa.Table.from_pylist(batch, SCHEMA))


def _record(fit: Fit) -> dict[str, Any]:
    record = fit.labels | {"predictions": fit.predictions}
    for role, matrix in fit.matrices.items():
        ids = matrix.index.tolist()
        if role == "answer":
            ids = [np.format_float_positional(rating, trim="-") for rating in ids]
        record[f"{role}_ids"] = ids
        record[f"{role}_similarity"] = matrix.to_numpy(np.float32).flatten()
    return record


def read_fits(path: Path, role: str, combinations: Container[str] | None = None) -> Iterator[Fit]:
    """Every fit, or those of some combinations, with that role's matrix if it was stored."""
    with pq.ParquetFile(path) as file:
        for batch in file.iter_batches(FITS_IN_MEMORY):
            for row, labels in enumerate(batch.select(list(LABELS)).to_pylist()):
                if combinations is None or labels["combination"] in combinations:
                    has_matrix = batch[f"{role}_ids"][row].is_valid
                    matrices = {role: _matrix(batch, role, row)} if has_matrix else {}
                    stored = batch["predictions"][row]
                    yield Fit(
                        labels, matrices, stored.values.to_numpy() if stored.is_valid else None
                    )


def _matrix(batch: Any, role: str, row: int) -> pd.DataFrame:
    ids = pd.Index(batch[f"{role}_ids"][row].values, dtype="str")
    values = batch[f"{role}_similarity"][row].values.to_numpy()
    return pd.DataFrame(values.reshape(len(ids), -1), ids, ids)
