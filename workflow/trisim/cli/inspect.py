"""The `trisim inspect` command, which shows how a file of answers is read."""

from __future__ import annotations

import shlex
from collections import deque
from typing import TYPE_CHECKING, Any

import click

from trisim.cli import options
from trisim.core.errors import InputError, parameters
from trisim.core.wording import count, escaped

if TYPE_CHECKING:
    import pandas as pd

    from trisim.data.reading import Reading
    from trisim.data.table import Table
    from trisim.io.triplets import Answers

_FIRST, _MOST = 5, 20  # how many triplets are shown, and how many workers or labels
_ATTEMPTS = 30


@click.command(
    epilog=options.example("trisim inspect examples/answers.csv"),
    short_help="Show how a file of answers is read.",
)
@click.option("--ratings", is_flag=True, help="Read it as predict and recommend do.")
@options.log_options
@options.keep_option
@options.answers_options
def inspect(files: tuple[str, ...], **given: Any) -> None:
    """Show how FILE is read: as options that you can change, and as the triplets that they give.

    If it cannot be read, show its columns and a command to try.
    """
    from trisim.data.reading import Reading
    from trisim.io.table import read_table
    from trisim.io.triplets import questions_in

    table = None
    try:
        table = read_table(files, Reading.of(**given))
        found = questions_in(table, Reading.of(**given))
    except InputError as error:
        if table is not None:
            _show(_columns(table))
        if working := _working_options(files, table, given, error):
            spelt = _spelt(Reading.of(**working), ratings=given["ratings"] or None)
            _show(
                f"Try this, and check what it shows:\n  trisim inspect {shlex.join(files)} {spelt}"
            )
        raise
    for question in found.values():
        _show(*_report(question))


def _report(read: Answers) -> list[str]:
    import numpy as np
    import pandas as pd

    triplets, reading = read.data, read.data.reading
    # A wide sheet's many answer columns would be detected again, so they need not be listed.
    is_long = "answer" in reading.proposed and len(reading.answer) > _MOST
    spelt = _spelt(reading, ratings=None, **({"answer": None} if is_long else {}))
    parts = [read.summary, f"These options read it the same way:\n  {spelt}"]
    parts.append(f"The first triplets:\n{_table(read.triplets.iloc[:_FIRST, :3])}")
    for role, noun in ("worker", "worker"), ("answer", "label"):
        ids = triplets.ids(role)
        counts = pd.DataFrame(
            {noun: ids, "answers": np.bincount(triplets.codes(role), None, len(ids))}
        )
        title = count(len(ids), noun)
        if len(ids) > _MOST:
            counts = counts.nlargest(_MOST, "answers")
            title += f", of which these {_MOST} have the most answers"
        parts.append(f"{title}:\n{_table(counts)}")
    return parts


def _spelt(reading: Reading, **changes: Any) -> str:
    """Format `reading`, the settings by which a file was read, as command-line options.

    `changes` overrides those settings. A setting changed to None is left out.
    """
    if reading.levels:
        changes["levels"] = ",".join(f'"{x}"' if "," in x else x for x in reading.levels)
    if "gold_column" in reading.proposed and not reading.gold_column:
        changes["gold_column"] = None
    settled = reading.options | changes
    return parameters(**{name: value for name, value in settled.items() if value is not None})


def _columns(table: Table) -> str:
    import pandas as pd

    rows = []
    for name, cells in table.cells.iloc[:, : 3 * _MOST].items():
        values = cells[cells != ""].drop_duplicates()
        rows.append((name, len(values), " | ".join(values.head(3).str[:18])))
    shown = _table(pd.DataFrame(rows, columns=["column", "different values", "such as"]))
    return f"{count(len(table.cells), 'row')} in {count(table.cells.shape[1], 'column')}:\n{shown}"


def _working_options(
    files: tuple[str, ...], table: Table | None, given: dict[str, Any], error: InputError
) -> dict[str, Any] | None:
    """Try the options that each error suggests, and return the first set that reads the file."""
    from trisim.data.reading import Reading
    from trisim.io.table import read_table
    from trisim.io.triplets import questions_in

    waiting = deque(given | dict(attempt) for attempt in error.attempts)
    tried = [given]
    while waiting and len(tried) < _ATTEMPTS:
        if (attempt := waiting.popleft()) in tried:
            continue
        tried.append(attempt)
        try:
            reading = Reading.of(**attempt)
            parsed = table if attempt["header_row"] == given["header_row"] else None
            if not parsed and "-" in files:  # standard input cannot be read again
                return attempt
            read, *_ = questions_in(parsed or read_table(files, reading), reading).values()
        except InputError as further:
            waiting.extendleft(attempt | dict(more) for more in reversed(further.attempts[:4]))
        else:  # Almost any table can be read as a wide sheet of one row or column, so refuse that.
            if reading.layout != "wide" or min(read.data.n_workers, read.data.n_tasks) > 1:
                return attempt
    return None


def _table(frame: pd.DataFrame) -> str:
    """Lay out a table, left-aligned and indented, with long cells cut short."""
    rows = [list(frame.columns), *frame.astype(str).to_numpy().tolist()]
    rows = [[" ".join(str(cell).split())[:60] for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _show(*paragraphs: str) -> None:
    click.echo(escaped("\n\n".join(paragraphs)) + "\n")
