"""Whole commands, start-up included: `python benchmarks/commands.py`.

The first table is for the files in examples/, with and without compiled kernels on disk. The second
is for simulated inputs of awkward shapes.
"""

import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from datasets import ROOT
from generated import simulated_ratings

SMALL = {
    "--help": "--help",
    "similarity": "similarity answers.csv --gold gold.csv --out {out}",
    "vote": "vote answers.csv --out {out}.csv",
    "teams": "teams answers.csv --gold gold.csv --size 3 --out {out}.csv",
    "predict": "predict ratings.csv --pairs pairs.csv --out {out}.csv",
    "order simulate": "order simulate corpus.csv --label relevant --out {out}.csv",
}
SHAPES = {
    "complete, 500 x 600 x 4": {"workers": 500, "tasks": 600, "count": 300_000, "answers": 4},
    "300 answers, 1,500 x 2,000": {
        "workers": 1500,
        "tasks": 2000,
        "count": 100_000,
        "answers": 300,
        "skew": (1, 1),
    },
    "skewed, 2,000 x 60,000": {
        "workers": 2000,
        "tasks": 60_000,
        "count": 300_000,
        "skew": (2.5, 1),
    },
}
LARGE = {
    "similarity": "similarity {file} --out {out}",
    "vote": "vote {file} --out {out}.csv",
    "predict": "predict {file} --pairs {file} --out {out}.csv",
}


def seconds(command, folder, file=""):
    words = [word.format(out=folder / "out", file=file) for word in command.split()]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")}
    start = time.perf_counter()
    run = subprocess.run(
        [sys.executable, "-m", "trisim.cli", *words],
        cwd=ROOT / "examples",
        env=environment,
        capture_output=True,
        text=True,
    )
    if run.returncode:
        print(run.stderr.splitlines()[-1])
        return math.nan
    return time.perf_counter() - start


def main(scratch):
    for name, command in SMALL.items():
        first, *later = (seconds(command, scratch) for _ in range(4))
        print(f"{name}: first {first:.2f} s, then {sorted(later)[1]:.2f} s")
    for shape, settings in SHAPES.items():
        simulated_ratings(**settings).to_csv(file := scratch / "input.csv", index=False)
        times = (f"{name} {seconds(line, scratch, file):.1f} s" for name, line in LARGE.items())
        print(f"{shape}: {', '.join(times)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
