"""Write tables in the format that their names ask for. Text stays text."""

import io
from collections.abc import Mapping
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from trisim.core.atomic import atomic_path
from trisim.core.errors import InputError
from trisim.core.outputs import check_outputs
from trisim.data.cells import as_text
from trisim.io.formats.formulas import neutralise

SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_575, 16_384, 32_767
FileName = TypeVar("FileName", bound=str | Path)


def write_table(table: pd.DataFrame, path: str | Path) -> None:
    """Write a table, whole or not at all. Its text never runs as a spreadsheet's formula.

    Parameters
    ----------
    table : a DataFrame. Its index is left out.
    path : ends in `.csv`, `.parquet` or `.xlsx`, which chooses the format. Missing folders are
        made, and an existing file is replaced.

    Examples
    --------
    >>> from trisim.io.write import write_table
    >>> write_table(pd.DataFrame({"worker": ["w"], "task": ["007"], "answer": ["=1"]}), "one.xlsx")
    >>> trisim.read_triplets("one.xlsx")
      worker task answer
    0      w  007     =1
    """
    write_outputs({path: table})


def write_outputs(outputs: Mapping[FileName, pd.DataFrame | str]) -> None:
    """Write every table and text (a page, say), or none of them."""
    check_outputs(outputs, suffixes=None)
    check_outputs(path for path, content in outputs.items() if not isinstance(content, str))
    with ExitStack() as stack:  # no file takes its place until all are written
        for path, content in outputs.items():
            partial = stack.enter_context(atomic_path(path))
            if isinstance(content, str):
                partial.write_text(content, encoding="utf-8", newline="")
            elif partial.suffix.lower() == ".parquet":
                _without_tuples(content).to_parquet(partial, index=False)
            elif partial.suffix.lower() == ".csv":
                partial.write_text(to_csv(content), encoding="utf-8", newline="")
            else:
                _check_fits_a_sheet(content, path)
                _write_sheet(content, partial)


def to_csv(table: pd.DataFrame, float_format: str | None = None, separator: str = ",") -> str:
    """CSV in which no cell is a spreadsheet formula."""
    safe: pd.DataFrame = table.apply(lambda c: neutralise(_text(c)) if _is_text(c) else c)
    header = neutralise(pd.Series(table.columns, dtype=str)).tolist()
    return safe.to_csv(
        sep=separator, index=False, header=header, float_format=float_format, lineterminator="\n"
    )


def _is_text(cells: pd.Series) -> bool:
    return cells.dtype.kind not in "biuf"


def _without_tuples(table: pd.DataFrame) -> pd.DataFrame:
    """Ids such as ("a", 1) as text: Parquet has no type for them."""
    table = table.copy(deep=False)
    for name, cells in table.head(1).items():
        if any(isinstance(cell, tuple) for cell in cells):
            table[name] = as_text(table[name])
    return table


def _text(cells: pd.Series) -> pd.Series:
    return cells.astype("string").fillna("")


def _check_fits_a_sheet(table: pd.DataFrame, path: str | Path) -> None:
    remedy = "Write .csv or .parquet instead."
    if len(table) > SHEET_ROWS or table.shape[1] > SHEET_COLUMNS:
        raise InputError(
            f"{path}: {len(table):,} rows of {table.shape[1]:,} columns do not fit an Excel "
            f"sheet. {remedy}"
        )
    for name, cells in table.items():
        if _is_text(cells) and (_text(cells).str.len() > CELL_CHARACTERS).any():
            raise InputError(
                f"{path}: column {name!r} has a text of more than the {CELL_CHARACTERS:,} "
                f"characters that an Excel cell holds. {remedy}"
            )


def _write_sheet(table: pd.DataFrame, path: Path) -> None:
    from xlsxwriter import Workbook

    # In memory, since the writer would turn a full disk into an error of its own.
    with Workbook(file := io.BytesIO(), {"nan_inf_to_errors": True, "in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # same table, same bytes
        sheet, as_text = book.add_worksheet(), book.add_format({"num_format": "@"})
        sheet.freeze_panes(1, 0)
        for column, (name, cells) in enumerate(table.items()):
            sheet.write_string(0, column, str(name), as_text)
            is_text = _is_text(cells)
            rows = np.flatnonzero(cells.notna()).tolist()
            for row, value in zip(rows, cells.dropna().tolist(), strict=True):
                if is_text:
                    sheet.write_string(row + 1, column, str(value), as_text)
                else:
                    sheet.write(row + 1, column, value)
    path.write_bytes(file.getbuffer())
