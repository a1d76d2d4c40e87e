"""Several files as one input: which of them vote, and whose work each one is."""

import re
from pathlib import PurePath

import numpy as np
import pandas as pd

from trisim.core.arrays import Codes
from trisim.core.errors import InputError, parameter
from trisim.core.wording import escaped
from trisim.data import names
from trisim.data.notes import Note
from trisim.data.table import Table

# Columns that together mark a table that trisim wrote.
_OUTPUTS = (
    {"answer", "confidence", "tied", "votes"},
    {"worker", "accuracy_low", "accuracy_high"},
    {"answer", "probability", "share"},
    {"statistic", "label", "value", "low", "high"},
)
# What a person adds to their name for a further batch, and a file manager for a copy.
_ADDITION = re.compile(
    r"(?i)(?:^|[\W_]+)(?:(?:batch|part|round|session|day|week|v)[\W_]*\d+|copy(?: of| \d+)?|backup"
    r"|old|final)(?=$|[\W_])| ?\(\d+\)$"
)


def without_outputs(tables: list[Table]) -> list[Table]:
    """Without the results of an earlier run, which would vote again."""
    ours = {t.name for t in tables if any(marks <= {*t.cells} for marks in _OUTPUTS)}
    if not (others := [table for table in tables if table.name not in ours]):
        return tables
    if ours:
        skipped = escaped(f"skipped trisim's own {', '.join(sorted(ours))}")
        kept = [note for note in tables[0].notes if note.of_folder and tables[0].name in ours]
        others[0].notes.extend([*kept, Note(skipped, of_folder=True)])
    return others


def refuse_gold_file(table: Table) -> None:
    for part in table.parts:
        if names.plain(PurePath(part.name).stem) in names.GOLD:
            raise InputError(
                f"{part.name}: each file is taken as a worker, but this one seems to hold gold "
                f"answers. Pass it as {parameter('gold')}, or rename it."
            )


def file_of_rows(table: Table) -> Codes:
    """For each row, its file's position in `table.parts`."""
    ends = np.cumsum([len(part.cells) for part in table.parts])
    return np.searchsorted(ends, table.cells.index, "right")


def workers_of_files(table: Table, tasks: pd.Series, each: bool) -> pd.Series:
    """For each row, whose file it is from: the name of the file, or else of its folder.

    One person's files have one name and different tasks. Files with one name and the same tasks
    could be two people's, as `each` says they are, or a file and its copy.
    """
    paths = [PurePath(part.name) for part in table.parts or [table]]
    stems = [path.stem for path in paths]
    people = [_ADDITION.sub("", stem.split(".csv")[0]).strip(" _-") for stem in stems]
    namings = [people, [path.parent.name for path in paths]]
    namings = [ids for ids in namings if all(ids) and len(set(ids)) > 1]
    file = file_of_rows(table)
    rows = pd.DataFrame({"file": file, "task": tasks.factorize()[0]}).drop_duplicates()

    def twice(ids: list[str]) -> pd.Series:
        """For each file, the share of its tasks that another file of its name has too."""
        named = rows.assign(file=pd.factorize(np.array(ids))[0][rows["file"]])
        return named.duplicated(keep=False).groupby(rows["file"]).mean()

    fitting = [ids for ids in namings if twice(ids).max() <= 0.5]
    if namings and not (fitting or each):
        name = namings[0][int(twice(namings[0]).argmax())]
        same = [str(path) for path, one in zip(paths, namings[0], strict=True) if one == name]
        problem = f"{' and '.join(same[:2])} seem to be one worker's, and have the same tasks"
        raise table.unclear(f"{problem}. Remove any copy. If not", worker_from_file=True)
    workers = [*fitting, stems if len(set(stems)) == len(paths) else list(map(str, paths))][0]
    table.notes.add(f"took the workers from the files' names, such as {workers[0]!r}")
    return pd.Series(pd.array(workers, dtype="str").take(file), table.cells.index)
