"""Work out which worker each file belongs to, when the files have no worker column."""

import re
from pathlib import PurePath

import numpy as np
import pandas as pd

from trisim.core.arrays import Codes
from trisim.data.table import Table

# This matches additions to a file's name that are not the worker's name, such as "_batch2".
_ADDITION = re.compile(
    r"(?i)(?:^|[\W_]+)(?:(?:batch|part|round|session|day|week|v)[\W_]*\d+|copy(?: of| \d+)?|backup"
    r"|old|final)(?=$|[\W_])| ?\(\d+\)$"
)


def file_of_rows(table: Table) -> Codes:
    """Return, for each row, its file's position in `table.parts`."""
    ends = np.cumsum([len(part.cells) for part in table.parts])
    return np.searchsorted(ends, table.cells.index, "right")


def workers_of_files(table: Table, tasks: pd.Series, each: bool) -> pd.Series:
    """Return each row's worker, taken from the name of the row's file or else of its folder.

    Files such as ann_batch1 and ann_batch2 belong to one worker if their tasks differ. If they
    share most tasks, one may be a copy, so an error is raised. With `each`, such files count as
    separate workers instead.
    """
    paths = [PurePath(part.name) for part in table.parts or [table]]
    stems, file = [path.stem for path in paths], file_of_rows(table)
    people = [_ADDITION.sub("", stem.split(".csv")[0]).strip(" _-") for stem in stems]
    namings = [people, [path.parent.name for path in paths]]
    namings = [ids for ids in namings if all(ids) and len(set(ids)) > 1]
    rows = pd.DataFrame({"file": file, "task": tasks.factorize()[0]}).drop_duplicates()

    def twice(ids: list[str]) -> pd.Series:
        """For each file, return the share of its tasks that its worker also has in another file.

        `ids` gives each file's worker.
        """
        named = rows.assign(file=pd.factorize(np.array(ids))[0][rows["file"]])
        return named.duplicated(keep=False).groupby(rows["file"]).mean().reindex(range(len(ids)))

    fitting = [ids for ids in namings if twice(ids).max() <= 0.5]
    if namings and not (fitting or each):
        name = namings[0][int(twice(namings[0]).argmax())]
        same = [str(path) for path, one in zip(paths, namings[0], strict=True) if one == name]
        problem = f"{' and '.join(same[:2])} seem to be one worker's, and have the same tasks"
        raise table.unclear(f"{problem}. Remove any copy. If not", worker_from_file=True)
    workers = [*fitting, stems if len(set(stems)) == len(paths) else list(map(str, paths))][0]
    table.notes.add(f"took the workers from the files' names, such as {workers[0]!r}")
    return pd.Series(pd.array(workers, dtype="str").take(file), table.cells.index)
