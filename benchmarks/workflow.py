"""Run the workflow of each checkout from nothing, and give its job time and critical path.

    python benchmarks/workflow.py [CHECKOUT ...]

Times are each job's CPU seconds on one core, with imports and compilation but not downloads. The
critical path is the run's length on unlimited cores. A checkout runs in its own `.venv`, if any.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from base64 import urlsafe_b64decode
from functools import cache
from pathlib import Path

import pandas as pd

# Every job's shell reads this first. `benchmark:` looks at a job's CPU time only twice a second.
TIMER = """trap '{ times; echo "$BASH_EXECUTION_STRING"; } >"${BASH_ENV%/*}/$$.times"' EXIT"""


def run(checkout: Path, folder: Path) -> None:
    (timer := folder / "times/timer.sh").parent.mkdir(parents=True)
    timer.write_text(TIMER)
    if (downloads := checkout / "resources/downloads").is_dir():
        shutil.copytree(downloads, folder / "resources/downloads")
    python = own if (own := checkout / ".venv/bin/python").exists() else sys.executable
    command = [python, "-m", "snakemake", "--cores", "1", "--snakefile", checkout / "Snakefile"]
    env = os.environ | {"BASH_ENV": str(timer), "NUMBA_CACHE_DIR": str(folder / "numba")}
    env |= {"PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": "", "LC_NUMERIC": "C"}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)


def jobs_of(folder: Path) -> pd.DataFrame:
    """A row for each output file, with its job's rule, log, inputs and seconds."""
    timings = [path.read_text() for path in folder.glob("times/*.times")]
    records, rows = folder / ".snakemake/metadata", {}
    for path in filter(Path.is_file, records.rglob("*")):
        record = json.loads(path.read_bytes())
        if record["rule"] != "fetch":
            output = urlsafe_b64decode(re.sub("[@/]", "", str(path.relative_to(records)))).decode()
            (timing,) = (text for text in timings if record["shellcmd"].strip() in text)
            user_and_system = re.findall(r"(\d+)m([\d.]+)s", timing)[:4]  # the shell's, its child's
            seconds = sum(60 * int(m) + float(s) for m, s in user_and_system)
            rows[output] = record["rule"], record["log"][0], record["input"], seconds
    return pd.DataFrame.from_dict(rows, "index", columns=["rule", "log", "inputs", "seconds"])


def critical_path(jobs: pd.DataFrame) -> list[tuple[str, float]]:
    def longest(files):
        paths = [path_to(file) for file in files if file in jobs.index]
        return max(paths, key=lambda path: sum(seconds for _, seconds in path), default=[])

    @cache
    def path_to(file):
        job = jobs.loc[file]
        inputs = list(job["inputs"])
        if chooser := chosen_by(job, jobs):
            inputs.append(chooser)
        return [*longest(inputs), (job["log"], job["seconds"])]

    return longest(jobs.index)


def chosen_by(job: pd.Series, jobs: pd.DataFrame) -> str | None:
    """The ranking that a job waits for without reading it. Any team's similarity might."""
    _, *place = job["log"].split("/")
    if job["rule"] == "teams_similarity":
        return next(iter(sorted(jobs.index[jobs.index.str.endswith("/ranking.txt")])[::-1]), None)
    if job["rule"] == "ratings_trace" or (job["rule"] == "ratings_similarity" and "-" in place[-1]):
        return f"results/ratings/{place[1]}/ranking.txt"
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path, nargs="*", default=[Path(__file__).parents[1]])
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the runs")
    args = parser.parse_args()
    totals = []
    for number, checkout in enumerate(args.checkouts, 1):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(args.keep or scratch, str(number)).absolute()
            run(checkout.absolute(), folder)
            outputs = jobs_of(folder)
        jobs, path = outputs.drop_duplicates("log"), critical_path(outputs)
        print(checkout, jobs.groupby("rule")["seconds"].agg(["size", "sum", "max"]).round(1))
        print("Critical path:", *(f"{seconds:6.1f}  {log}" for log, seconds in path), sep="\n")
        totals.append((checkout, len(jobs), jobs["seconds"].sum(), sum(s for _, s in path)))
    table = pd.DataFrame(totals, columns=["checkout", "jobs", "job time", "critical path"])
    print(table.assign(ratio=table["job time"] / table["job time"][0]).round(2))


if __name__ == "__main__":
    main()
