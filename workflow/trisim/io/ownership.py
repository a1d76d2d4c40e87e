"""Recognise trisim's own output files, so that it never overwrites someone else's by accident."""

import json
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from trisim.core.errors import InputError
from trisim.core.outputs import local_path
from trisim.data.table import Table
from trisim.io.formats.grids import sheet_names
from trisim.io.source import ZIP
from trisim.io.table import EmptyFileError, read_table


def check_own(paths: Iterable[str | Path]) -> None:
    """Raise an error if a path exists and is not a similarity table or report that trisim wrote."""
    for path in paths:
        if (file := local_path(path)).exists() and not _is_ours(file):
            raise InputError(
                f"{path} exists, and trisim did not write it. Move it, or choose another folder."
            )


def bare_table(path: str | Path, layouts: Iterable[list[str]]) -> Table | None:
    """Return the file's table if its header is one of the lists in `layouts`, and otherwise None.

    Also return None if the file has a title row or a second sheet, which a user may have added.
    """
    try:
        table = read_table(path)
    except EmptyFileError as error:
        table = error.table
    except InputError:
        return None
    data = local_path(path).read_bytes()
    if list(table.cells.columns) not in layouts or table.header_row > 1:
        return None
    return None if data.startswith(ZIP) and len(sheet_names(data)) != 1 else table


def _is_ours(file: Path) -> bool:
    if file.suffix.lower() in (".html", ".htm") and file.is_file():
        page = file.read_bytes()
        is_from_0_1 = b"<title>Similarity report" in page and b"<p>Made by trisim, with" in page
        return is_from_0_1 or b'<meta name="generator" content="trisim">' in page[:2000]
    try:
        schema = pq.read_schema(file)
        attrs = set(json.loads((schema.metadata or {}).get(b"PANDAS_ATTRS", b"{}")))
    except (pa.ArrowException, OSError, ValueError):
        return False
    # A user's edited copy keeps trisim's `attrs`, so the columns must be unchanged too.
    return schema.names == ["a", "b", "similarity", "score"] and {"version", "combiners"} <= attrs
