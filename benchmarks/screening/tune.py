"""Choose the text model's setting, on tasks that no reported result uses.

Prints the score of the current setting, and of each value (or those named) moved down and up. The
tasks are other Reuters categories than ship and interest, other GoEmotions labels than sadness, and
twelve systematic reviews: first whole, then cut down to under 300 records.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import workflow_file

from screening.reviews import MEASURES, TUNING, Task, dataset, review, screened
from trisim.ordering.text_model import TextModel
from trisim.ordering.tuning import TUNED, Tuning
from trisim.studies.archives import checked_file
from trisim.studies.config import CorpusDataset
from trisim.studies.ordering.ingest import read_categorised, read_empath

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
# The others act only with a question or a numeric column, which these tasks lack.
SETTINGS = [name for name in vars(TUNED) if not name.startswith(("question", "number"))]
STEPS = {"stem": (5, 7, 30), "title_count": (1, 2, 8)}  # the others are halved and doubled
DRAWS = 3
STARTS = 12


@cache
def corpora() -> tuple[dict[str, pd.DataFrame], object]:
    def read(config: str, name: str) -> tuple[pd.DataFrame, CorpusDataset]:
        source, parts = dataset(config, name), []
        for member in source.members or [None]:
            with checked_file(workflow_file(str(source.source.file)), None, member) as path:
                parts.append(read_categorised(path, source.format))
        return pd.concat(parts, ignore_index=True), source

    (news, ship), (comments, _) = read("config.yaml", "ship"), read("public.yaml", "sadness")
    # Two piles the size of a review: news without its two easy categories, and comments in threes.
    hard = news[~news["categories"].str[0].isin(["earn", "acq"])].sample(2000, random_state=0)
    threads = comments[:6000].groupby(np.arange(6000) // 3)
    threads = threads.agg(text=("text", " ".join), categories=("categories", "sum"))
    piles = {"news": news, "comments": comments[:25000], "hard news": hard, "threads": threads}
    return piles, ship.keywords


@cache
def counted(pile: str, tuning: Tuning) -> Task:
    return Task.of(corpora()[0][pile]["text"].tolist(), np.empty(0), tuning)


def task(pile: str, category: str, tuning: Tuning) -> Task:
    (piles, empath), whole = corpora(), counted(pile, tuning)
    with checked_file(workflow_file(str(empath.source.file)), None, empath.member) as path:
        keywords = read_empath(path, WITH_KEYWORDS.get(pile, {}).get(category, "").split())
    labels = np.array([category in categories for categories in piles[pile]["categories"]])
    return Task(whole.texts, labels, whole.features.with_keywords(keywords, whole.texts))


def early_precision(task: Task) -> float:
    """Positives at 50 and 100, as shares of the most possible, in random 60% parts of the pile."""
    shares = []
    for draw in range(DRAWS):
        part = task.part(np.flatnonzero(np.random.default_rng(draw).random(len(task.labels)) < 0.6))
        orderer = TextModel(part.features)
        while orderer.count < 100:
            orderer.answer_next(1 + orderer.count // 16, part.labels)
        shares += [orderer.labels[:n].sum() / min(n, part.labels.sum()) for n in (50, 100)]
    return np.mean(shares)


def print_scores(name: str, tuning: Tuning, folder: Path) -> None:
    scores = [
        np.mean([early_precision(task(pile, category, tuning)) for category in categories])
        for pile, categories in WITH_KEYWORDS.items()
    ]
    for pile, categories in WITHOUT.items():
        runs = [screened(task(pile, category, tuning), DRAWS) for category in categories.split()]
        scores.append(np.mean(runs, axis=0)[-1])
    counted.cache_clear()
    whole = [review(each, folder, tuning) for each in TUNING]
    for tasks in whole, [each.cut(45, 250, draw) for each in whole for draw in range(DRAWS)]:
        scores.extend(np.mean([screened(each, STARTS) for each in tasks], axis=0))
    print(f"{name:24}", *(f"{score:11.4f}" for score in scores), flush=True)


def report(reviews: Path, settings: list[str]) -> None:
    """The text model's setting, with each value moved down and up."""
    print(" " * 24, *(f"{name:>11}" for name in [*WITH_KEYWORDS, *WITHOUT, *MEASURES * 2]))
    print_scores("current", TUNED, reviews)
    for name in settings:
        value = getattr(TUNED, name)
        for other in STEPS.get(name, (value / 2, value * 2)):
            print_scores(f"{name} = {other}", replace(TUNED, **{name: other}), reviews)
