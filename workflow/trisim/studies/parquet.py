"""Write the workflow's intermediate tables."""

from pathlib import Path

import pandas as pd

from trisim.io.atomic import atomic_path


def write_parquet(table: pd.DataFrame, path: Path) -> None:
    with atomic_path(path) as partial:
        table.to_parquet(partial, index=False)
