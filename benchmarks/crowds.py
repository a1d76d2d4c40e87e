"""Real crowds with known answers, how a vote on them is scored, and ways to plant copiers in them.

They are downloaded from the addresses in crowds.tsv, unless a folder with those paths is given.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import FOLDER
from sklearn.metrics import roc_auc_score

from trisim import Triplets
from trisim.consensus.votes import majority
from trisim.studies.fetch import fetch
from trisim.studies.settings import Source

SOURCES = pd.read_csv(Path(__file__).with_suffix(".tsv"), sep="\t")
TWELVE = sorted({Path(file).parent.name for file in SOURCES["file"]} - {"emotion"})


def load(name: str, folder: Path | None) -> Triplets:
    """The crowd in the folder `name`: its answers, with any truth.csv as gold."""
    if folder is None:
        folder = FOLDER / "crowds"
        for file, sha256, url in SOURCES[SOURCES["file"].str.contains(f"{name}/")].to_numpy():
            if not (folder / file).exists():
                fetch(Source(url=url, sha256=sha256), folder / file)
    answers, *truth = (pd.read_csv(file) for file in sorted(folder.glob(f"**/{name}/*.csv")))
    answers = answers.rename(columns={"question": "task", "item": "task", "label": "answer"})
    crowd = Triplets.from_frame(answers)
    return crowd.with_gold(truth[0].set_axis(["task", "answer"], axis=1)) if truth else crowd


def scores(credit: np.ndarray, right: np.ndarray, confidence: np.ndarray) -> dict[str, float]:
    """Per cent right (a tie shares its credit), the calibration error in ten bins, and the AUC."""
    gaps = np.bincount(np.minimum(10 * confidence, 9).astype(int), confidence - right)
    return {
        "accuracy": 100 * credit.mean(),
        "calibration": 100 * np.abs(gaps).sum() / len(right),
        "auc": roc_auc_score(right, confidence) if 0 < right.mean() < 1 else np.nan,
    }


def with_one_copier(crowd: Triplets, fidelity: float, rng: np.random.Generator) -> Triplets:
    """A new worker copies 50 tasks from a random worker who has that many, or from the busiest."""
    done = np.bincount(crowd.worker)
    source = rng.choice(np.flatnonzero(done >= (tasks := min(50, done.max()))))
    rows = rng.choice(np.flatnonzero(crowd.worker == source), tasks, replace=False)
    return with_copiers(crowd, rows, 1, fidelity, rng)


def with_ring(crowd: Triplets, size: int, fidelity: float, rng: np.random.Generator) -> Triplets:
    """New workers copy all the tasks of the least accurate of the ten busiest."""
    gold = crowd.gold[crowd.task]
    right, marked = (np.bincount(crowd.worker, x) for x in (gold == crowd.answer, gold >= 0))
    busiest = np.argsort(-np.bincount(crowd.worker), kind="stable")[:10]
    source = busiest[np.argmin((right[busiest] + 1) / (marked[busiest] + 1))]
    return with_copiers(crowd, np.flatnonzero(crowd.worker == source), size, fidelity, rng)


def independent(crowd: Triplets, rng: np.random.Generator) -> Triplets:
    """Each worker's answers, shuffled among their tasks that have the same right answer.

    That keeps who did what and every confusion matrix. The majority stands in for missing gold.
    """
    group = crowd.worker * crowd.n_answers + majority(crowd).winner[crowd.task]
    answer = np.empty_like(crowd.answer)
    answer[np.argsort(group, kind="stable")] = crowd.answer[
        np.argsort(group + rng.random(len(group)))
    ]
    return _made(crowd, crowd.worker, crowd.task, answer)


def with_copiers(
    crowd: Triplets, rows: np.ndarray, copiers: int, fidelity: float, rng: np.random.Generator
) -> Triplets:
    """With new workers who each copy `rows`, but for a share that they answer at random."""
    worker = crowd.n_workers + np.repeat(np.arange(copiers), len(rows))
    rows = np.tile(rows, copiers)
    guesses = rng.choice(crowd.answer, len(rows))
    answer = np.where(rng.random(len(rows)) < fidelity, crowd.answer[rows], guesses)
    added = (crowd.worker, worker), (crowd.task, crowd.task[rows]), (crowd.answer, answer)
    return _made(crowd, *map(np.concatenate, added))


def _made(crowd: Triplets, worker: np.ndarray, task: np.ndarray, answer: np.ndarray) -> Triplets:
    shape = crowd.n_tasks, worker.max() + 1, crowd.n_answers
    cells = np.unique(np.ravel_multi_index((task, worker, answer), shape))
    task, worker, answer = map(np.ascontiguousarray, np.unravel_index(cells, shape))
    workers, position = pd.RangeIndex(shape[1]), np.arange(len(cells))
    return replace(
        crowd, worker=worker, task=task, answer=answer, workers=workers, position=position
    )
