"""Time every command, start-up included: `python benchmarks/commands.py [PATTERN] [OTHER_TRISIM]`.

Each command runs on the files in examples/, and on large simulated files with the same names. The
times are CPU seconds. "First" is a new user's first run, which has to compile the loops. Given the
path of another installation's `trisim` command, the script runs that one too, on the same files.
"""

import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from awkward import crowd, texts
from datasets import ROOT
from generated import simulated_ratings

# They run in this order, since the later ones use the model, the queue and the batch.
COMMANDS = [
    "--help",
    "inspect answers.csv",
    "vote answers.csv --out labels.csv",
    "assign answers.csv --size 40 --out next.csv",
    "similarity answers.csv --out similarity",
    "teams answers.csv --gold gold.csv --size 3 --out teams.csv",
    "predict ratings.csv --pairs pairs.csv --out predictions.csv",
    "recommend ratings.csv --out lists.csv --save model",
    "recommend --model model --for newcomers.csv --out new.csv",
    "order simulate corpus.csv --label relevant --out curve.csv",
    "order start queue corpus.csv --keywords keywords.txt",
    "order next queue --size 50 --out batch.csv",
    "order record queue batch.csv",
    "order status queue",
    "order export queue --out labelled.csv",
    "order report queue --out report.html",
]
OURS = [sys.executable, "-m", "trisim.cli"]


def write_large(folder):
    """Half a million answers, as many ratings, and 20,000 documents."""
    answers = crowd(500_000, workers=400, per_task=5)
    answers.to_csv(folder / "answers.csv", index=False)
    gold = answers.head(10_000).groupby("task")["answer"].agg(lambda given: given.mode()[0])
    gold.to_csv(folder / "gold.csv")
    ratings = simulated_ratings(workers=12_000, tasks=4_000, count=500_000)
    ratings.to_csv(folder / "ratings.csv", index=False)
    ratings[["worker", "task"]].head(100_000).to_csv(folder / "pairs.csv", index=False)
    ratings.head(20).assign(worker="new").to_csv(folder / "newcomers.csv", index=False)
    corpus = pd.DataFrame({"text": texts(20_000, words=150)}).rename_axis("id")
    corpus["relevant"] = corpus["text"].str.contains("w700x|w800x|w900x").astype(int)
    corpus.to_csv(folder / "corpus.csv")
    (folder / "keywords.txt").write_text("w700x\nw701x\nw702x\n")


def seconds(program, command, folder, kernels):
    if command.startswith("order record"):
        batch = pd.read_csv(folder / "batch.csv")
        batch.assign(answer=np.arange(len(batch)) % 2).to_csv(folder / "batch.csv", index=False)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(kernels)}
    start = sum(os.times()[2:4])
    run = subprocess.run(
        [*program, *command.split()], cwd=folder, env=environment, capture_output=True, text=True
    )
    if run.returncode:
        print(command, "failed:", run.stderr.splitlines()[-1])
        return math.nan
    return sum(os.times()[2:4]) - start


def times(program, commands, large):
    """Each command has a cache of its own, so that its first run compiles all that it needs."""

    def run_all(inputs):
        folder = shutil.copytree(inputs, Path(tempfile.mkdtemp(dir=scratch), "files"))
        return [seconds(program, c, folder, Path(scratch, str(n))) for n, c in enumerate(commands)]

    with tempfile.TemporaryDirectory() as scratch:
        found = {"first": run_all(ROOT / "examples"), "small": run_all(ROOT / "examples")}
        found["large"] = np.minimum(run_all(large), run_all(large))
    return pd.DataFrame(found, [re.sub(r" (\w+\.|queue|model).*", "", c) for c in commands])


def main(pattern="", other=None):
    commands = [command for command in COMMANDS if re.search(pattern, command)]
    programs = {"trisim": OURS} | ({"other": [other]} if other else {})
    with tempfile.TemporaryDirectory() as large:
        write_large(Path(large))
        found = {name: times(program, commands, large) for name, program in programs.items()}
    print(pd.concat(found, axis=1).round(2).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
