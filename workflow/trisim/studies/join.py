"""Join the tables of jobs that ran side by side."""

from pathlib import Path

import pandas as pd

from trisim.io.write import write_outputs
from trisim.studies.stored import read_stored


def join(parts: list[Path], out: list[Path]) -> None:
    """Write to each of `out` the rows of the parts in the folder of its name, in order."""
    joined = {}
    for path in out:
        tables = (read_stored(part) for part in parts if part.parent.name == path.stem)
        joined[path] = pd.concat([table for table in tables if len(table)] or [pd.DataFrame()])
    write_outputs(joined)
