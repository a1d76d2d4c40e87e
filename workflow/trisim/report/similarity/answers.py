"""Compresses the answers to each task, so that a million of them fit in the report's page."""

import base64
import gzip
import json
from typing import Any

import numpy as np
import pandas as pd

from trisim.consensus.poll import Poll
from trisim.data.cells import as_text

_LONGEST_TEXT = 2_000  # A cell of a column that the user kept is cut to this many characters.
_MOST_UNPACKED = 30_000_000  # A browser reads this many characters in well under a second.
_ROW, _TASK = 10, 15  # An answer and a task take about this many characters, besides their texts.


def pack(poll: Poll, named: list[Any], room: int) -> tuple[str, int]:
    """Return the answers as base-64 gzipped JSON, and the number of tasks included.

    If the text would exceed `room` characters, some tasks are left out. The tasks in `named` have
    priority, followed by those whose vote is least confident.
    """
    crowd, decision = poll.crowd, poll.decision
    texts = pd.DataFrame({"task": as_text(crowd.tasks).array})
    if crowd.task_columns is not None:
        kept = crowd.task_columns[list(crowd.reading.keep)].reindex(texts["task"]).fillna("")
        for number, (_, cells) in enumerate(kept.items()):
            ellipsis = np.where(cells.str.len() > _LONGEST_TEXT, "\N{HORIZONTAL ELLIPSIS}", "")
            texts[number] = (cells.str[:_LONGEST_TEXT] + ellipsis).array
    order = np.lexsort([decision.confidence, ~crowd.tasks.isin(named)])
    rows = np.bincount(crowd.task)
    sizes = _ROW * rows + _TASK + sum(cells.str.len().to_numpy() for _, cells in texts.items())
    held = int(np.searchsorted(np.cumsum(sizes[order]), _MOST_UNPACKED))
    while True:
        tasks = np.isin(np.arange(crowd.n_tasks), order[:held])
        own = tasks[crowd.task]
        data = {
            "texts": [cells[tasks].tolist() for _, cells in texts.items()],
            "kept": crowd.reading.keep,
            "rows": rows[tasks].tolist(),
            "chosen": _coded(decision.answers, decision.winner[tasks]),
            "confidence": decision.confidence[tasks].round(3).tolist(),
            "gold": (crowd.gold[tasks] >= 0).astype(int).tolist(),
            "worker": _coded(crowd.workers, crowd.worker[own]),
            "answer": _coded(crowd.answers, crowd.answer[own]),
            "upheld": decision.upheld[own].astype(int).tolist(),
        }
        text = json.dumps(data, separators=(",", ":"))
        packed = base64.b64encode(gzip.compress(text.encode(), 4, mtime=0)).decode()
        if len(packed) <= room or not held:
            return packed, held
        held = int(0.95 * held * room / len(packed))


def _coded(ids: "pd.Index[Any]", codes: Any) -> dict[str, list[Any]]:
    codes, used = pd.factorize(codes)
    names = [f"{one:.6g}" if isinstance(one, float) else str(one) for one in ids[used]]
    return {"codes": codes.tolist(), "names": names}
