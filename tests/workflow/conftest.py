"""One finished run on a tiny simulated input, of which each test gets its own copy."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import yaml
from snakemake.utils import update_config

ROOT = Path(__file__).parents[2]
TINY = """
figures: {dpi: 40}
teams: null
ordering: null
ratings:
  datasets:
    movielens: null
    insteval: null
    mine: {source: my ratings.csv, worker: user, task: film, answer: stars}
  slices:  # E stays too, and is empty with so few workers
    A: {tasks: [1, 12], workers: [1, 10]}
    B: null
    C: null
    D: null
    F: {tasks: [1, 10], workers: [1, 12]}
  sampling: {repeats: 2}
  combinations: [111, 131, 133, 444]
  top: 2
  also: []
  thinned: {fill: {A: 0.3, E: null}, repeats: 2, combinations: [131]}
  whole: {combinations: [131], shares: [0.5, 1], repeats: 2}
  solver: {max_iter: 8}  # low, so that some runs reach it
"""


class Project:
    """A checkout, and beside it the folder in which the workflow runs."""

    def __init__(self, folder):
        self.folder, self.code, self.work = folder, folder / "the {code}", folder / "the {run}"

    def configure(self, overrides):
        path = self.work / "my.yaml"
        config = yaml.safe_load(path.read_text())
        update_config(config, yaml.safe_load(overrides))
        path.write_text(yaml.safe_dump(config))

    def edit(self, module, line="assert True"):
        with (self.code / "workflow/trisim" / module).open("a") as file:
            file.write(f"\n{line}\n")

    def replace(self, module, old, new):
        path = self.code / "workflow/trisim" / module
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new), encoding="utf-8")

    def snakemake(self, *arguments, succeeds=True):
        snakefile = [] if (self.work / "Snakefile").exists() else ["-s", self.code / "Snakefile"]
        options = [*snakefile, "--configfile", "my.yaml", "--cores", "16"]
        run = subprocess.run(
            [sys.executable, "-m", "snakemake", *options, *arguments],
            cwd=self.work,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert (run.returncode == 0) == succeeds, run.stdout
        return run.stdout

    def jobs(self, *arguments):
        """Run, and give {rule: the wildcard values of each of its jobs, joined by slashes}."""
        jobs = {}
        pattern = r"^(?:local)?(?:rule|checkpoint) (\w+):\n((?: +.*\n)+)"
        for rule, details in re.findall(pattern, self.snakemake(*arguments), re.MULTILINE):
            if "output:" in details and rule != "write_recipe":
                wildcards = "".join(re.findall(r"wildcards: (.*)", details))
                jobs.setdefault(rule, set()).add("/".join(re.findall(r"=([^,]+)", wildcards)))
        return jobs


def simulated_ratings():
    rng = np.random.default_rng(0)
    kindness, quality = rng.normal(size=16), rng.normal(size=14)
    lines = ["user,film,stars"]
    for user, film in product(range(16), range(14)):
        if rng.random() < 0.7:
            stars = np.clip(round(3 + kindness[user] + quality[film] + rng.normal()), 1, 5)
            lines.append(f"u{user},f{film},{stars}")
    return "\n".join(lines)


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """Made once, by whichever of xdist's processes asks first."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if os.getenv("PYTEST_XDIST_WORKER") else base) / "finished"
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "the {run}/results/report.html").exists():
            shutil.rmtree(folder, ignore_errors=True)
            new_project(folder).snakemake()
    return Project(folder)


@pytest.fixture
def fresh(tmp_path):
    """A project that has not run."""
    return new_project(tmp_path)


def new_project(folder):
    project = Project(folder)
    for name in "config", "envs", "workflow":
        shutil.copytree(ROOT / name, project.code / name)
    shutil.copy2(ROOT / "Snakefile", project.code)
    project.work.mkdir()
    (project.work / "my.yaml").write_text(TINY)
    (project.work / "my ratings.csv").write_text(simulated_ratings())
    return project


@pytest.fixture
def project(finished, tmp_path):
    return Project(shutil.copytree(finished.folder, tmp_path / "copy"))
