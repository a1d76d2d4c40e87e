"""A fit and its neighbours, beside another version: `python benchmarks/engine_beside.py PYTHON`.

PYTHON belongs to the other installation. Times are by the clock on all cores, the best of the runs
that fit in 20 s, up to ten. `--only full` takes about a quarter of an hour and 11 GB.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import crowds
from datasets import ratings
from generated import FULL_SIZE, MILLION, simulated_ratings

# Only names that every version has.
TIMING = """
import json, resource, sys, time, pandas
from trisim import TripletSimRank
table, runs = pandas.read_parquet(sys.argv[1]), []
TripletSimRank().fit(table[:500]).neighbours("worker")  # loads the compiled loops
while len(runs) < 10 and sum(map(sum, runs)) < 20:
    start = time.perf_counter()
    model = TripletSimRank().fit(table)
    fitted = time.perf_counter()
    for role in "worker", "task":
        model.neighbours(role, 20)
    runs.append((fitted - start, time.perf_counter() - fitted))
    del model
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
print(json.dumps([*map(min, zip(*runs)), peak]))
"""
INPUTS = {
    "insteval": lambda: ratings("insteval"),
    "movielens": lambda: ratings("movielens"),
    "movietweetings": lambda: ratings("movietweetings"),
    "fact": lambda: crowds.load("fact", args.crowds).to_frame(),
    "million": lambda: simulated_ratings(**MILLION),
    "full": lambda: simulated_ratings(**FULL_SIZE),
}


def measure(python: list[str], file: Path) -> list[float]:
    return json.loads(subprocess.check_output([*python, "-c", TIMING, file]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("--only", choices=INPUTS, nargs="+", default=list(INPUTS)[:-1])
    parser.add_argument("--crowds", type=Path, help="a folder of the crowds, to work offline")
    args = parser.parse_args()
    for name in args.only:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "table.parquet")
            INPUTS[name]()[["worker", "task", "answer"]].to_parquet(file)
            ours, theirs = measure([sys.executable], file), measure([args.python, "-I"], file)
        figures = zip(("fit, s", "neighbours, s", "peak GB"), ours, theirs, strict=True)
        print(name, *(f"{what}: {a:.3g} / {b:.3g} = {a / b:.2f};" for what, a, b in figures))
