"""The tables that one job leaves for the next."""

from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq


def read_stored(path: Path) -> pd.DataFrame:
    """As `pd.read_parquet`, without the time that it takes to load Arrow's data sets."""
    with pq.ParquetFile(path) as file:
        table: pd.DataFrame = file.read(use_threads=False).to_pandas(use_threads=False)
    return table
