"""The benchmarks' real data, fetched and ingested by the workflow's own rules.

Set TRISIM_LOCAL_COPIES to a folder of copies to work offline.
"""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "benchmarks/.data"


def workflow_file(target: str) -> Path:
    """A file that the workflow makes, with the public data sets enabled."""
    if not (FOLDER / target).exists():
        command = [sys.executable, "-m", "snakemake", target, "--cores", "1", "--quiet", "all"]
        command += ["--nolock", "--snakefile", str(ROOT / "Snakefile"), "--directory", str(FOLDER)]
        if (public := ROOT / "config/public.yaml").exists():
            command += ["--configfile", str(public)]
        if copies := os.environ.get("TRISIM_LOCAL_COPIES"):
            command += ["--config", f"local_copies={Path(copies).resolve()}"]
        subprocess.run(command, check=True)
    return FOLDER / target


def ratings(name: str) -> pd.DataFrame:
    table = pd.read_parquet(workflow_file(f"results/ratings/{name}/ratings.parquet"))
    return table[["worker", "task", "answer"]]


def most_rated(table: pd.DataFrame, tasks: int) -> pd.DataFrame:
    counts = table.groupby("task").size().sort_values(ascending=False, kind="stable")
    return table[table["task"].isin(counts.index[:tasks])]
