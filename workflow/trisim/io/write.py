"""Write tables as CSV, Parquet or Excel files, in which no text can run as a formula."""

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
from trisim.data.cells import as_text, matches

FileName = TypeVar("FileName", bound=str | Path)
# "'=x" gets a second apostrophe, so that it does not read back as "=x".
_FORMULA = r"^'*(?:[\t\r]|[\s\pZ\v\x1c-\x1f\x85]*[=+\-@])"
_NUMBER = r"^'*[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$"


def write_table(table: pd.DataFrame, path: str | Path) -> None:
    """Write a table as `.csv`, `.parquet` or `.xlsx`, without its index.

    Missing folders are made, and an existing file is replaced.

    Examples
    --------
    >>> from trisim.io.write import write_table
    >>> write_table(pd.DataFrame({"worker": ["w"], "task": ["007"], "answer": ["=1"]}), "one.xlsx")
    """
    write_outputs({path: table})


def write_outputs(outputs: Mapping[FileName, pd.DataFrame | str]) -> None:
    """Write several tables or texts to their files. If one fails, no file is changed."""
    check_outputs(outputs, suffixes=None)
    check_outputs(path for path, content in outputs.items() if not isinstance(content, str))
    with ExitStack() as stack:  # no file takes its place until all are written
        for path, content in outputs.items():
            partial = stack.enter_context(atomic_path(path))
            if isinstance(content, str) or partial.suffix.lower() == ".csv":
                text = content if isinstance(content, str) else to_csv(content)
                partial.write_text(text, encoding="utf-8", newline="")
            elif partial.suffix.lower() == ".xlsx":
                partial.write_bytes(_to_workbook(content, path))
            else:  # Parquet has no type for ids such as ("a", 1)
                tuples = [n for n, cells in content.head(1).items() if tuple in map(type, cells)]
                texts = {str(name): as_text(content[name]) for name in tuples}
                content.assign(**texts).to_parquet(partial, index=False)


def to_csv(table: pd.DataFrame, float_format: str | None = None, separator: str = ",") -> str:
    """Return the table as CSV, with an apostrophe before any text that looks like a formula."""

    def guarded(cells: pd.Series) -> pd.Series:
        texts = cells.astype("string").fillna("")
        return texts.mask(_is_formula(texts), "'" + texts)

    safe: pd.DataFrame = table.apply(lambda cells: guarded(cells) if _is_text(cells) else cells)
    safe.columns = pd.Index(guarded(pd.Series(table.columns, dtype=str)))
    return safe.to_csv(sep=separator, index=False, float_format=float_format, lineterminator="\n")


def restore(cells: pd.Series) -> pd.Series:
    """Remove the apostrophes that `to_csv` put before formulas."""
    marked = cells.str.startswith("'")
    return cells.mask(marked & _is_formula(cells), cells.str[1:]) if marked.any() else cells


def _is_formula(texts: pd.Series) -> pd.Series:
    return pd.Series(matches(texts, _FORMULA) & ~matches(texts, _NUMBER), texts.index)


def _is_text(cells: pd.Series) -> bool:
    return cells.dtype.kind not in "biuf"


def _to_workbook(table: pd.DataFrame, path: str | Path) -> bytes:
    """Build an .xlsx file in memory, because xlsxwriter would obscure the error of a full disk."""
    from xlsxwriter import Workbook

    def too_large(problem: str) -> InputError:
        return InputError(f"{path}: {problem}. Write .csv or .parquet instead.")

    with Workbook(file := io.BytesIO(), {"nan_inf_to_errors": True, "in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # keeps the output reproducible
        sheet, text_format = book.add_worksheet(), book.add_format({"num_format": "@"})
        if len(table) >= sheet.xls_rowmax or table.shape[1] > sheet.xls_colmax:
            size = f"{len(table):,} rows of {table.shape[1]:,} columns"
            raise too_large(f"{size} do not fit an Excel sheet")
        sheet.freeze_panes(1, 0)
        for column, (name, cells) in enumerate(table.items()):
            sheet.write_string(0, column, str(name), text_format)
            rows, is_text = (np.flatnonzero(cells.notna()) + 1).tolist(), _is_text(cells)
            for row, value in zip(rows, cells.dropna().tolist(), strict=True):
                if not is_text:
                    sheet.write(row, column, value)
                elif sheet.write_string(row, column, str(value), text_format):  # nonzero if cut
                    limit = f"the {sheet.xls_strmax:,} characters that an Excel cell holds"
                    raise too_large(f"column {name!r} has a text of more than {limit}")
    return file.getvalue()
