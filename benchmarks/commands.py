"""Whole commands, start-up included: `python benchmarks/commands.py [OTHER_TRISIM]`.

The times are CPU seconds, for the files in examples/ with and without compiled loops on disk, then
for ratings and for simulated inputs of awkward shapes. Given the path of another installation's
`trisim` command, it runs the two in turn.
"""

import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from datasets import ROOT, ratings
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


OURS = [sys.executable, "-m", "trisim.cli"]


def seconds(command, folder, file="", program=OURS):
    words = [word.format(out=folder / "out", file=file) for word in command.split()]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")}
    if program is not OURS:
        environment.pop("PYTHONPATH", None)
    start = sum(os.times()[2:4])
    run = subprocess.run(
        [*program, *words], cwd=ROOT / "examples", env=environment, capture_output=True, text=True
    )
    if run.returncode:
        print(run.stderr.splitlines()[-1])
        return math.nan
    return sum(os.times()[2:4]) - start


def compare(name, command, folder, file=""):
    programs = [OURS, *([path] for path in sys.argv[1:])]
    first, *later = ([seconds(command, folder, file, p) for p in programs] for _ in range(3))
    ours, *others = map(min, zip(*later, strict=True))
    beside = "".join(f", {ours / other:.2f} of the other's {other:.2f} s" for other in others)
    print(f"{name}: first {first[0]:.2f} s, then {ours:.2f} s{beside}")


def main(scratch):
    for name, command in SMALL.items():
        compare(name, command, scratch)
    for name in "movielens", "movietweetings":
        ratings(name).to_csv(file := scratch / "input.csv", index=False)
        for command in "similarity", "predict":
            compare(f"{command}, {name}", LARGE[command], scratch, file)
    for shape, settings in SHAPES.items():
        simulated_ratings(**settings).to_csv(file := scratch / "input.csv", index=False)
        times = (f"{name} {seconds(line, scratch, file):.1f} s" for name, line in LARGE.items())
        print(f"{shape}: {', '.join(times)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
