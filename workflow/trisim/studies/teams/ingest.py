"""Reads or simulates the table of answers and gold from which the teams study starts."""

import logging
import zipfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd

from trisim.core.arrays import Codes, Doubles
from trisim.core.errors import InputError
from trisim.io.triplets import load_answers
from trisim.studies.archives import checked_file
from trisim.studies.config import CrowdDataset

_KINDS = 4  # The simulated crowd has this many kinds of worker, each with its own confusions.
_CONFUSED_LABELS = 0.3  # the share of the labels that one kind of worker mistakes for another


def ingest(dataset: CrowdDataset, files: list[Path], seed: int) -> pd.DataFrame:
    """Return a data set's answers to the tasks that have gold, read from `files` or simulated."""
    rng = np.random.default_rng(seed)
    if dataset.simulate:
        table = _as_rows(*simulate_crowd(**dataset.simulate.model_dump(), rng=rng))
    else:
        table = _read(files, dataset)
    if dataset.sample:  # Keep the workers with the most tasks, breaking ties at random.
        tasks = table.groupby("worker")["task"].nunique()
        order = np.lexsort((rng.random(len(tasks)), -tasks.to_numpy()))
        table = table[table["worker"].isin(tasks.index[order[: dataset.sample]])]
    return table.sort_values(["task", "worker", "answer"])


def _read(files: list[Path], dataset: CrowdDataset) -> pd.DataFrame:
    checksums = [source.sha256 for source in dataset.sources]
    with ExitStack() as stack:
        path = stack.enter_context(checked_file(files[0], checksums[0], dataset.member))
        key = None
        if dataset.gold or dataset.gold_member:
            key = stack.enter_context(checked_file(files[-1], checksums[-1], dataset.gold_member))
        if path.suffix == ".pt" and key:
            return _read_exam(path, key)
        loaded = load_answers(path, gold=key, **dataset.reading)
    logging.warning("%s", loaded.summary)  # A job's log records only warnings and errors.
    if loaded.gold is None:
        raise InputError("the study scores teams against gold answers. Name their file as `gold`.")
    triplets = loaded.triplets[["worker", "task", "answer"]]
    return triplets.merge(loaded.gold.rename(columns={"answer": "gold"}), on="task")


def _read_exam(tensor: Path, key: Path) -> pd.DataFrame:
    """Read IRTorch's exam answers from a PyTorch file as raw floats, without unpickling it."""
    truth = np.array([int(digit) for digit in key.read_text() if digit.isdigit()]) - 1
    with zipfile.ZipFile(tensor) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith("/data/0"))
        options = np.frombuffer(archive.read(name), "<f4").reshape(-1, len(truth))
    return _as_rows(options, truth)


def _as_rows(answers: Codes | Doubles, truth: Codes) -> pd.DataFrame:
    worker, task = np.nonzero(~np.isnan(answers))
    given = answers[worker, task].astype(int)
    return pd.DataFrame({"worker": worker, "task": task, "answer": given, "gold": truth[task]})


def simulate_crowd(
    workers: int, tasks: int, labels: int, rng: np.random.Generator
) -> tuple[Codes, Codes]:
    """A matrix of simulated answers (workers x tasks), and the true label of each task.

    A worker picks the label that looks best through noise. The truth stands out by the worker's
    skill times the task's clarity. Each task has a look-alike label that tempts everyone, and
    each kind of worker has look-alikes of its own for some labels.
    """
    truth, every = rng.integers(labels, size=tasks), np.arange(tasks)
    skill, clarity = rng.lognormal(1.2, 0.35, (workers, 1)), rng.lognormal(0, 0.35, tasks)
    looks = rng.gumbel(size=(workers, tasks, labels))
    looks[:, every, truth] += skill * clarity + 0.5
    looks[:, every, (truth + rng.integers(1, labels, tasks)) % labels] += rng.exponential(1, tasks)

    kind = rng.integers(_KINDS, size=workers)
    mistaken_for = (np.arange(labels) + rng.integers(1, labels, (_KINDS, labels))) % labels
    pull = 3.5 * (rng.random((_KINDS, labels)) < _CONFUSED_LABELS)
    looks[np.arange(workers)[:, None], every, mistaken_for[kind][:, truth]] += pull[kind][:, truth]
    return looks.argmax(axis=2), truth
