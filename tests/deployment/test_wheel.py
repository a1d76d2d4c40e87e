import os
import re
import shlex
import shutil
from functools import partial
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest

from tiny_studies import EXAMPLES, write_tiny_studies
from trisim import cli
from trisim.studies.config import STUDIES

pytestmark = pytest.mark.deployed

ROOT = Path(__file__).parents[2]
# Each command line, the file that it writes, and columns that the file must have.
ONE_STEP = [
    (
        "similarity answers.csv --gold gold.csv --out 'my out'",
        "my out/workers.parquet",
        "a b score",
    ),
    ("predict ratings.csv --pairs pairs.csv --out out.csv", "out.csv", "prediction basis"),
    ("recommend ratings.csv --out out.csv", "out.csv", "worker rank task score"),
    ("vote answers.csv --out out.xlsx", "out.xlsx", "task answer confidence tied"),
    ("assign started.csv --size 20 --out out.csv", "out.csv", "task worker confidence"),
    ("teams answers.csv --gold gold.csv --size 5 --out out.csv", "out.csv", "worker team"),
    (
        "order simulate corpus.csv --label relevant --keywords keywords.txt --out out.csv",
        "out.csv",
        "rank id label",
    ),
]
QUEUE = [
    "start queue.sqlite corpus.csv --keywords keywords.txt",
    "add queue.sqlite --keyword harbour",
    "ask queue.sqlite --question Ships? --size 5 --out ask.csv",
    "remove queue.sqlite --keyword harbour",
    "next queue.sqlite --size 5 --out batch.csv",
    "record queue.sqlite answered.csv",
    "next queue.sqlite --size 5 --out unanswered.csv",
    "release queue.sqlite --all",
    "join queue.sqlite d001 d002",
    "duplicates queue.sqlite",
    "part queue.sqlite d002",
    "status queue.sqlite",
    "report queue.sqlite --out report.html",
    "export queue.sqlite --out labels.csv",
    "label --help",  # it needs a terminal
    "serve --help",  # it runs until it is stopped
]


@pytest.fixture
def examples(folder):
    return Path(shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True))


@pytest.fixture(scope="module")
def package(installation):
    (package,) = installation.glob("lib/python*/site-packages/trisim")
    return package


def test_the_wheel_holds_every_file_and_cannot_be_written(package):
    paths = [path for part in ("config", "envs", "workflow") for path in (ROOT / part).rglob("*")]
    files = [path for path in paths if path.is_file() and "__pycache__" not in path.parts]
    for name in (str(path.relative_to(ROOT)) for path in [ROOT / "Snakefile", *files]):
        inside = name.removeprefix("workflow/trisim/")
        assert (package / ("bundle" if inside == name else "") / inside).is_file()
    assert not os.access(package, os.W_OK)


def test_version(trisim, folder):
    assert trisim(folder, "--version") == f"trisim {version('trisim')}\n"


def test_no_command_is_left_out_here():
    tested = {line.split()[0] for line, _, _ in ONE_STEP}
    assert tested | {"inspect", "run"} == cli.trisim.commands.keys()
    assert {line.split()[0] for line in QUEUE} | {"simulate"} == cli.order.order.commands.keys()


@pytest.mark.parametrize(("line", "output", "columns"), ONE_STEP)
def test_a_command(trisim, examples, line, output, columns):
    trisim(examples, *shlex.split(line))
    readers = {
        ".csv": pd.read_csv,
        ".parquet": pd.read_parquet,
        ".xlsx": partial(pd.read_excel, engine="openpyxl"),
    }
    table = readers[Path(output).suffix](examples / output)
    assert not table[columns.split()].empty


def test_inspect(trisim, examples):
    assert "w01" in trisim(examples, "inspect", "answers.csv")


def test_a_labelling_queue(trisim, examples):
    for line in QUEUE:
        if line.startswith("record"):
            batch = pd.read_csv(examples / "batch.csv")
            batch.assign(answer="yes").to_csv(examples / "answered.csv", index=False)
        trisim(examples, "order", *line.split())
    assert set(pd.read_csv(examples / "labels.csv")["id"]) >= set(batch["id"])


@pytest.mark.xdist_group("local_run")
def test_every_study_runs_once(trisim, local_run):
    sections = {path.stem for path in local_run.glob("results/sections/*.json")}
    assert sections == {"ratings", "teams", "ordering"}
    assert (local_run / "results/report.html").is_file()
    assert "Nothing to be done" in trisim(local_run, "run", "--configfile", "my.yaml", "-c1")


@pytest.mark.xdist_group("local_run")
def test_compiled_code_is_kept_in_the_users_cache(local_run):
    assert list(Path(os.environ["XDG_CACHE_HOME"]).glob("numba/*/kernels.*.nbc"))


def test_the_public_data_sets_are_bundled(trisim, folder):
    assert "movietweetings" in trisim(folder, "run", "--dry-run", "--configfile", "public")


@pytest.mark.xdist_group("local_run")
def test_snakemakes_report_has_every_caption(trisim, local_run, folder):
    trisim(local_run, "run", "--configfile", "my.yaml", "--report", folder / "report.html")
    page = (folder / "report.html").read_text()
    for study in STUDIES.values():
        for name, caption in study.captions.items():
            opening = re.match(r"[\w ]+", caption, re.ASCII)[0].strip()
            assert f": {opening}" in page, name


def test_a_failure_is_not_hidden_by_older_files_in_storage(trisim, folder, tmp_path):
    write_tiny_studies(folder)
    storage = ["--default-storage-provider", "fs", "--default-storage-prefix", tmp_path / "store"]
    target = "results/ratings/mine/splits/A.parquet"
    run = partial(trisim, folder, "run", target, "-c1", "--configfile", "my.yaml", *storage)
    run()
    assert (tmp_path / "store" / target).is_file()
    (folder / "my ratings.csv").write_text("user,film,score\n1,2,3\n")
    assert "no column" in run(succeeds=False)
    assert "ratings_ingest" in run("--dry-run")
