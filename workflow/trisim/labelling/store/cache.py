"""The cache of the documents' features, as raw arrays."""

import json
from collections import defaultdict
from sqlite3 import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trisim.ordering.features import FEATURES_VERSION, Features

_BLOB_BYTES = 1 << 20  # small enough to stay in the processor's cache while it is copied

# The features of each addition of documents, by its first document's number.
Blocks = dict[int, Features]


def write(db: Connection, blocks: Blocks, only: tuple[str, ...] = ("",)) -> None:
    """Store these blocks' arrays, or those whose names start with one of `only`."""
    for block, features in blocks.items():
        for name, array in features.to_arrays().items():
            if not name.startswith(only):
                continue
            db.execute("DELETE FROM cache WHERE block = ? AND name = ?", (block, name))
            data = array.ravel().view(np.uint8)
            about = (FEATURES_VERSION, block, name, array.dtype.str, json.dumps(array.shape))
            for start in range(0, max(len(data), 1), _BLOB_BYTES):
                part = data[start : start + _BLOB_BYTES].data
                db.execute("INSERT INTO cache VALUES (?, ?, ?, ?, ?, ?, ?)", (*about, start, part))


def clear_from(db: Connection, block: int) -> None:
    """Delete this block and the later ones, and whatever another version made."""
    db.execute("DELETE FROM cache WHERE block >= ? OR version != ?", (block, FEATURES_VERSION))


def read(db: Connection) -> Blocks:
    """The blocks from the first document up to any gap. Another version's blocks are ignored."""
    arrays: dict[int, dict[str, NDArray[Any]]] = defaultdict(dict)
    query = "SELECT block, name, dtype, shape, start, data FROM cache WHERE version = ?"
    for block, name, dtype, shape, start, part in db.execute(query, (FEATURES_VERSION,)):
        if name not in arrays[block]:
            arrays[block][name] = np.empty(json.loads(shape), dtype)
        arrays[block][name].reshape(-1).view(np.uint8).data[start : start + len(part)] = part
    blocks, start = Blocks(), 0
    while start in arrays:
        blocks[start] = Features.from_arrays(arrays.pop(start))
        start += len(blocks[start])
    return blocks
