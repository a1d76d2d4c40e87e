"""Tasks and exports as files. A file is replaced only if it holds nothing that the queue lacks."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from trisim.core.errors import InputError, parameter
from trisim.core.outputs import TABLE_SUFFIXES, check_outputs, local_path
from trisim.data.cells import as_text, to_numbers, yes_no
from trisim.io.ownership import bare_table
from trisim.io.table import read_table
from trisim.io.write import write_outputs
from trisim.labelling import exports
from trisim.labelling.api import ANSWER_COLUMNS, BATCH_COLUMNS, LabellingQueue
from trisim.labelling.results import with_standard_columns
from trisim.labelling.store import settings
from trisim.labelling.uploads import UPLOADS, Upload


def write_batch(
    queue: LabellingQueue, out: str | Path, platform: str | None = None, **terms: Any
) -> pd.DataFrame:
    """Write the next batch, and return it. If the file cannot be written, nothing stays on loan."""
    upload = _upload(queue, out, platform)
    batch = queue.next(**terms)
    try:
        _write(queue, out, upload.write(batch[["id", "text"]]) if upload else batch)
    except BaseException:
        if len(batch):
            queue.release(batch.attrs["batch"])
        raise
    return batch


def write_asking(queue: LabellingQueue, out: str | Path, platform: str | None, size: int) -> None:
    """Write the tasks that ask for keywords."""
    upload, tasks = _upload(queue, out, platform), queue.ask(size)
    _write(queue, out, upload.write(tasks[["id", "question"]]) if upload else tasks)


def write_export(
    queue: LabellingQueue,
    out: str | Path,
    *,
    answers: bool = False,
    unlabelled: bool = False,
    positives: bool = False,
) -> pd.DataFrame:
    """Write the queue's `export`, or else its `answers` or its `positives`. Return that table."""
    _check_replaceable(queue, out, TABLE_SUFFIXES if answers else (*TABLE_SUFFIXES, ".ris"))
    if Path(out).suffix.lower() != ".ris":
        chosen = queue.answers if answers else queue.positives if positives else None
        _write(queue, out, table := chosen() if chosen else queue.export(unlabelled=unlabelled))
        return table
    table = queue.export(unlabelled=unlabelled)
    if positives:
        table = table[table["id"].isin(queue.positives()["id"])].assign(duplicate_of="")
    with queue.connection.reading() as db:
        text = exports.to_ris(db, table)
    _write(queue, out, text)
    return table


def write_file(queue: LabellingQueue, out: str | Path, content: pd.DataFrame | str) -> None:
    """Write another table, or a page."""
    _check_replaceable(queue, out, (".html",) if isinstance(content, str) else TABLE_SUFFIXES)
    _write(queue, out, content)


def _upload(queue: LabellingQueue, out: str | Path, platform: str | None) -> Upload | None:
    """The platform's format, which an extension that no table has also chooses."""
    by_suffix = {one.suffix: one for one in UPLOADS.values() if one.suffix not in TABLE_SUFFIXES}
    suffix = Path(out).suffix.lower()
    upload = UPLOADS[platform] if platform else by_suffix.get(suffix)
    if upload and upload.suffix != suffix:
        raise InputError(
            f"{parameter('platform')} {platform} needs a name that ends in {upload.suffix}."
        )
    _check_replaceable(queue, out, (*TABLE_SUFFIXES, *by_suffix))
    return upload


def _write(queue: LabellingQueue, out: str | Path, content: pd.DataFrame | str) -> None:
    write_outputs({out: content})
    digest = _digest(out)
    with suppress(OSError), queue.connection.writing() as db:  # the queue may be read-only
        settings.remember_output(db, digest)


def _digest(path: str | Path) -> str:
    with local_path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _check_replaceable(queue: LabellingQueue, out: str | Path, suffixes: tuple[str, ...]) -> None:
    check_outputs([out], [queue.path], suffixes)
    if not local_path(out).exists() or not local_path(out).stat().st_size:
        return
    digest = _digest(out)
    with queue.connection.reading() as db:
        if settings.is_output(db, digest):
            return
    with suppress(InputError):
        if _holds_nothing_new(queue, out):
            return
    raise InputError(
        f"{out} exists, and may hold work that the queue lacks. "
        "Choose another name, or remove it once its work is in the queue."
    )


def _holds_nothing_new(queue: LabellingQueue, path: str | Path) -> bool:
    """Whether a file that was saved since is a batch or an export with nothing unrecorded in it."""
    sheets = [BATCH_COLUMNS, [*BATCH_COLUMNS, "worker"], ANSWER_COLUMNS]
    if (table := bare_table(path, sheets)) is not None:
        return table.cells.empty or queue.has_recorded(with_standard_columns(queue, table))
    cells = read_table(path).cells
    if list(cells)[:6] != exports.LABEL_COLUMNS or bare_table(path, [list(cells.columns)]) is None:
        return False
    now = queue.export(unlabelled=True).set_index("id").reindex(cells["id"])
    margin = to_numbers(cells["yes"]) - to_numbers(cells["no"])
    majority, labels = (margin > 0).astype(float).where(margin != 0), yes_no(cells["label"])
    current = now["label"].astype(float).to_numpy()
    is_typed = (cells["label"] != "") & (labels != majority) & (labels != current)
    return not is_typed.any() and all(
        name in now and as_text(cells[name]).tolist() == as_text(now[name]).tolist()
        for name in cells.columns[5:]
    )
