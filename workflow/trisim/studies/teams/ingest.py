"""A crowd's answers and gold, as the clean table that the study starts from."""

import logging
import zipfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd

from trisim.core.arrays import Codes, Doubles
from trisim.core.errors import InputError, naming
from trisim.io.triplets import load_answers
from trisim.io.write import write_table
from trisim.studies.archives import checked_file
from trisim.studies.teams.config import CrowdDataset
from trisim.studies.teams.simulation import simulate_crowd


def ingest(name: str, dataset: CrowdDataset, files: list[Path], seed: int, out: Path) -> None:
    """From the files of the data set's sources, write the answers to the tasks that have gold."""
    rng = np.random.default_rng(seed)
    with naming(f"teams.datasets.{name}"):
        if dataset.simulate:
            table = _as_rows(*simulate_crowd(**dataset.simulate.model_dump(), rng=rng))
        else:
            table = _read(files, dataset)
    if dataset.sample:
        table = _sample(table, dataset.sample, rng)
    write_table(table.sort_values(["task", "worker", "answer"]), out)


def _read(files: list[Path], dataset: CrowdDataset) -> pd.DataFrame:
    checksums = [source.sha256 for source in dataset.sources]
    with ExitStack() as stack:
        path = stack.enter_context(checked_file(files[0], checksums[0], dataset.member))
        key = None
        if dataset.gold or dataset.gold_member:
            key = stack.enter_context(checked_file(files[-1], checksums[-1], dataset.gold_member))
        if path.suffix == ".pt" and key:
            return _read_exam(path, key)
        answers = load_answers(path, gold=key, **dataset.reading)
    logging.warning("%s", answers.summary)  # a job's log keeps nothing below a warning
    if answers.gold is None:
        raise InputError("the study scores teams against gold answers. Name their file as `gold`.")
    triplets = answers.triplets[["worker", "task", "answer"]]
    return triplets.merge(answers.gold.rename(columns={"answer": "gold"}), on="task")


def _read_exam(tensor: Path, key: Path) -> pd.DataFrame:
    """IRTorch's candidates x questions tensor, read as bare floats so that no pickle is opened."""
    truth = np.array([int(digit) for digit in key.read_text() if digit.isdigit()]) - 1
    with zipfile.ZipFile(tensor) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith("/data/0"))
        options = np.frombuffer(archive.read(name), "<f4").reshape(-1, len(truth))
    return _as_rows(options, truth)


def _as_rows(answers: Codes | Doubles, truth: Codes) -> pd.DataFrame:
    worker, task = np.nonzero(~np.isnan(answers))
    given = answers[worker, task].astype(int)
    return pd.DataFrame({"worker": worker, "task": task, "answer": given, "gold": truth[task]})


def _sample(table: pd.DataFrame, count: int, rng: np.random.Generator) -> pd.DataFrame:
    """The workers with the most tasks, at random among equals."""
    tasks = table.groupby("worker")["task"].nunique()
    order = np.lexsort((rng.random(len(tasks)), -tasks.to_numpy()))
    return table[table["worker"].isin(tasks.index[order[:count]])]
