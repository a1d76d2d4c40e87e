"""Choose the text model's setting, on tasks that no reported result uses.

    python benchmarks/ordering_tuning.py --reviews FOLDER [NAME ...]

Prints the score of the current setting, and of each value (or those named) moved down and up. The
tasks are other Reuters categories than ship and interest, other GoEmotions labels than sadness, and
twelve systematic reviews: first whole, then cut down to under 300 records.
"""

import argparse
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from datasets import ROOT, workflow_file
from reviews import MEASURES, TUNING, measures, review, two_labels

from trisim.data.corpus import Corpus
from trisim.ordering.features import Features, build_features
from trisim.ordering.text_model import TextModel
from trisim.ordering.tuning import TUNED, Tuning
from trisim.studies.archives import checked_file
from trisim.studies.ordering.config import CorpusDataset
from trisim.studies.ordering.public_formats import CATEGORISED, read_empath

# For each corpus: a positive category, and the Empath categories that give its keywords.
WITH_KEYWORDS = {
    "news": {
        "money-fx": "money banking economics",
        "money-supply": "money banking economics",
        "trade": "business economics negotiate",
        "crude": "liquid power business",
        "sugar": "farming cooking eating",
        "grain": "farming plant",
        "gold": "valuable wealthy",
        "gnp": "economics government",
        "cpi": "economics shopping payment",
        "jobs": "work occupation",
        "reserves": "banking money",
        "coffee": "restaurant farming",
    },
    "comments": {
        "2": "anger rage",
        "5": "sympathy",  # caring
        "6": "confusion",
        "9": "disappointment",
        "11": "disgust",
        "14": "fear",
        "17": "joy cheerfulness",
        "20": "optimism",
        "24": "shame",  # remorse
        "26": "surprise",
    },
}
WITHOUT = {
    "hard news": "money-fx trade money-supply gnp cpi reserves grain ipi bop nat-gas veg-oil",
    "threads": "1 14 15 17 18 20 24 26",
}
STEPS = {"stem": (5, 7, 30), "title_count": (1, 2, 8)}  # the others are halved and doubled
DRAWS = 3
STARTS = 12


@cache
def corpora() -> tuple[dict[str, pd.DataFrame], object]:
    def read(config: str, name: str) -> tuple[pd.DataFrame, CorpusDataset]:
        settings = yaml.safe_load((ROOT / "config" / config).read_text())
        dataset, parts = CorpusDataset(**settings["ordering"]["datasets"][name]), []
        for member in dataset.members or [None]:
            with checked_file(workflow_file(str(dataset.source.file)), None, member) as path:
                parts.append(CATEGORISED[dataset.format](path))
        return pd.concat(parts, ignore_index=True), dataset

    (news, ship), (comments, _) = read("config.yaml", "ship"), read("public.yaml", "sadness")
    # Two piles the size of a review: news without its two easy categories, and comments in threes.
    hard = news[~news["categories"].str[0].isin(["earn", "acq"])].sample(2000, random_state=0)
    threads = comments[:6000].groupby(np.arange(6000) // 3)
    threads = threads.agg(text=("text", " ".join), categories=("categories", "sum"))
    piles = {"news": news, "comments": comments[:25000], "hard news": hard, "threads": threads}
    return piles, ship.keywords


@cache
def counted(texts: tuple[str, ...], stem: int, title_count: int) -> Features:
    return build_features(Corpus.from_frame({"text": texts}), (), Tuning(stem, title_count))


@cache
def task(pile: str, category: str, stem: int, title_count: int) -> tuple[Features, np.ndarray]:
    piles, empath = corpora()
    with checked_file(workflow_file(str(empath.source.file)), None, empath.member) as path:
        keywords = read_empath(path, WITH_KEYWORDS.get(pile, {}).get(category, "").split())
    labels = np.array([category in categories for categories in piles[pile]["categories"]])
    texts = tuple(piles[pile]["text"])
    return counted(texts, stem, title_count).with_keywords(keywords, texts), labels


def part(features: Features, rows: np.ndarray) -> Features:
    return replace(
        features, **{n: getattr(features, n)[rows] for n in ("matches", "counts", "keys")}
    )


def small(features: Features, labels: np.ndarray, draw: int) -> tuple[Features, np.ndarray]:
    """At most 45 of a review's positives, and 250 of its negatives."""
    rows = np.random.default_rng(draw).permutation(len(labels))
    rows = np.concatenate([rows[labels[rows]][:45], rows[~labels[rows]][:250]])
    return part(features, rows), labels[rows]


def early_precision(pile: str, category: str, tuning: Tuning, draw: int) -> float:
    """Positives at 50 and 100, as shares of the most possible, in a random 60% of the pile."""
    features, labels = task(pile, category, tuning.stem, tuning.title_count)
    rows = np.flatnonzero(np.random.default_rng(draw).random(len(labels)) < 0.6)
    orderer, labels = TextModel(replace(part(features, rows), tuning=tuning)), labels[rows]
    while orderer.count < 100:
        orderer.answer_next(1 + orderer.count // 16, labels)
    return np.mean([orderer.answers[:n].sum() / min(n, labels.sum()) for n in (50, 100)])


def screened(features: Features, labels: np.ndarray, tuning: Tuning, starts: int) -> np.ndarray:
    """The mean measures from one positive and one negative, in growing batches."""
    features, results = replace(features, tuning=tuning), []
    for seed in range(starts):
        orderer = TextModel(features)
        orderer.tell(two_labels(labels, seed), [True, False])
        while orderer.answers.sum() < labels.sum():
            orderer.answer_next(1 + orderer.count // 12, labels)
        results.append(measures(orderer.tasks, labels))
    return np.mean(results, axis=0)


def report(name: str, tuning: Tuning, reviews: list[tuple[list[str], np.ndarray]]) -> None:
    shape = tuning.stem, tuning.title_count
    scores = [
        np.mean([early_precision(pile, c, tuning, d) for c in categories for d in range(DRAWS)])
        for pile, categories in WITH_KEYWORDS.items()
    ]
    for pile, categories in WITHOUT.items():
        runs = [screened(*task(pile, c, *shape), tuning, DRAWS) for c in categories.split()]
        scores.append(np.mean(runs, axis=0)[-1])
    whole = [(counted(tuple(texts), *shape), labels) for texts, labels in reviews]
    parts = [small(*each, draw) for each in whole for draw in range(DRAWS)]
    for tasks in whole, parts:
        scores.extend(np.mean([screened(*each, tuning, STARTS) for each in tasks], axis=0))
    print(f"{name:24}", *(f"{score:11.4f}" for score in scores), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reviews", type=Path, required=True, help="a folder; see docs/data.md")
    parser.add_argument("names", nargs="*", default=vars(TUNED))
    args = parser.parse_args()
    reviews = [review(name, args.reviews) for name in TUNING]
    print(" " * 24, *(f"{name:>11}" for name in [*WITH_KEYWORDS, *WITHOUT, *MEASURES * 2]))
    report("current", TUNED, reviews)
    for name in args.names:
        value = getattr(TUNED, name)
        for other in STEPS.get(name, (value / 2, value * 2)):
            report(f"{name} = {other}", replace(TUNED, **{name: other}), reviews)
