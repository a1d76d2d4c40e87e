"""Systematic reviews to screen. docs/data.md gives their sources and the folder's form."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from datasets import FOLDER, ROOT, workflow_file

from trisim.data.corpus import Corpus
from trisim.ordering.features import Features, build_features
from trisim.ordering.simulation import work_saved
from trisim.ordering.text_model import TextModel
from trisim.ordering.tuning import TUNED, Tuning
from trisim.studies.config import CorpusDataset

KEPT = FOLDER / "screening"
TUNING = [
    "Bannach-Brown_2019",
    "Cohen_AtypicalAntipsychotics",
    "Cohen_Estrogens",
    "Cohen_Opiods",
    "Cohen_SkeletalMuscleRelaxants",
    "Donners_2021",
    "Meijboom_2021",
    "Menon_2022",
    "Oud_2018",
    "Radjenovic_2013",
    "Smid_2020",
    "Valk_2021",
]
FETCHED = ["nagtegaal", "kitchenham"]
REPORTED = [
    *FETCHED,
    "Appenzeller-Herzog_2019",
    "Cohen_CalciumChannelBlockers",
    "Cohen_OralHypoglycemics",
    "Dennstaedt_CDSS",
    "Jeyaraman_2020",
    "Kwok_2020",
    "Muthu_2022",
    "Sep_2021",
    "Wahono_2015_early",
]
ABSTRACT_STAGE = {"nagtegaal:abstracts": "label_abstract_screening", "kitchenham:abstracts": "abs"}
MEASURES = ["loss", "recall@10%", "work saved"]


@dataclass(frozen=True)
class Task:
    texts: list[str]
    labels: np.ndarray
    features: Features

    @classmethod
    def of(cls, texts: list[str], labels: np.ndarray, tuning: Tuning = TUNED) -> "Task":
        return cls(texts, labels, build_features(Corpus.from_frame({"text": texts}), (), tuning))

    def part(self, rows: np.ndarray) -> "Task":
        names = "matches", "counts", "keys", "numbers"
        features = replace(self.features, **{n: getattr(self.features, n)[rows] for n in names})
        return Task([self.texts[row] for row in rows], self.labels[rows], features)

    def cut(self, positives: int, negatives: int, seed: int) -> "Task":
        """A random part, with at most so many of each."""
        rows = np.random.default_rng(seed).permutation(len(self.labels))
        positive = self.labels[rows]
        return self.part(np.concatenate([rows[positive][:positives], rows[~positive][:negatives]]))


def dataset(config: str, name: str) -> CorpusDataset:
    settings = yaml.safe_load((ROOT / "config" / config).read_text())
    return CorpusDataset(**settings["ordering"]["datasets"][name])


@cache
def review(name: str, folder: Path, tuning: Tuning = TUNED) -> Task:
    if name in ABSTRACT_STAGE:
        source = dataset("public.yaml", final := name.partition(":")[0]).source
        table = pd.read_csv(workflow_file(str(source.file)), encoding_errors="replace")
        labels = table[ABSTRACT_STAGE[name]].isin([1, "yes"]).to_numpy()
        return replace(review(final, folder, tuning), labels=labels)
    if name in FETCHED:
        table = pd.read_parquet(workflow_file(f"results/ordering/{name}/corpus.parquet"))
    else:
        table = pd.read_csv(folder / f"{name}.csv.gz", keep_default_na=False)
        table["text"] = (table["title"] + "\n" + table["abstract"]).str.strip()
    return Task.of(table["text"].tolist(), table["label"].to_numpy(bool), tuning)


def questions(folder: Path) -> dict[str, str]:
    """The title or topic of the reviews that have one."""
    sources = pd.read_csv(folder / "sources.tsv", sep="\t", index_col="name")
    return sources["question"].dropna().to_dict()


def two_labels(labels: np.ndarray, seed: int) -> list[int]:
    """A random positive and a random negative to start from."""
    rng = np.random.default_rng(seed)
    return [int(rng.choice(np.flatnonzero(labels == answer))) for answer in (True, False)]


def screened(task: Task, starts: int) -> np.ndarray:
    """The mean measures in growing batches, from one positive and one negative."""
    results = []
    for seed in range(starts):
        orderer = TextModel(task.features, seed)
        orderer.tell(two_labels(task.labels, seed), [True, False])
        while orderer.labels.sum() < task.labels.sum():
            orderer.answer_next(1 + orderer.count // 12, task.labels)
        results.append(measures(orderer.tasks, task.labels))
    return np.mean(results, axis=0)


def measures(order: np.ndarray, labels: np.ndarray) -> tuple[float, float, float]:
    """`MEASURES` of an order that reaches every positive.

    The loss is ASReview's: the share of (positive, negative) pairs whose negative came first.
    """
    ranks, documents = np.flatnonzero(labels[order]) + 1, len(labels)
    positives = int(labels.sum())
    loss = (ranks.sum() - positives * (positives + 1) / 2) / (positives * (documents - positives))
    return loss, np.mean(ranks <= documents / 10), work_saved(ranks, documents, positives)
