"""A model's file: a zip of NumPy arrays, with no pickle. docs/recommending.md gives the format.

Every later release must open it. A change to what a table means needs a new VERSION, and a
conversion in `read`.
"""

import json
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from scipy.sparse import csr_array

from trisim.core.atomic import atomic_path
from trisim.core.errors import InputError
from trisim.core.outputs import local_path
from trisim.ratings.lists.catalogue import Tables

FORMAT, VERSION = "trisim recommender", 1


def write(path: str | Path, header: dict[str, Any], tables: Tables) -> None:
    arrays, shapes = dict[str, Any](), {}
    for name, table in tables.items():
        if isinstance(table, csr_array):
            shapes[name] = [int(size) for size in table.shape]
            arrays[f"{name}/columns"] = table.indices.astype(np.min_scalar_type(table.shape[1]))
            arrays |= {f"{name}/starts": table.indptr, f"{name}/values": table.data}
        else:
            arrays[name] = table
    text = json.dumps({"format": FORMAT, "version": VERSION, "sparse": shapes, **header})
    with atomic_path(path) as partial, partial.open("wb") as file:
        np.savez(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)


def read(path: str | Path) -> tuple[dict[str, Any], Tables]:
    try:
        with local_path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            header = json.loads(archive["header"].tobytes())
            if header["format"] != FORMAT:
                raise ValueError(header["format"])
            if header["version"] > VERSION:
                raise InputError(f"{path} was saved by a later trisim. Upgrade trisim to open it.")
            tables: Tables = {name: archive[name] for name in archive if name != "header"}
        for name, shape in header["sparse"].items():
            columns, starts = (tables.pop(f"{name}/{part}") for part in ("columns", "starts"))
            parts = tables.pop(f"{name}/values"), columns.astype(np.int32), starts
            tables[name] = csr_array(parts, tuple(shape))
            tables[name].check_format()  # the compiled loops do not check their indices
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror or error}.") from None
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError, NotImplementedError):
        problem = f"{path} is not a saved recommender, or is damaged"
        raise InputError(f"{problem}. Make one with `trisim recommend --save`.") from None
    return header, tables
