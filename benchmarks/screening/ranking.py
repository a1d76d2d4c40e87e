"""How well and how fast the default method ranks, beside ASReview 3's default model."""

import gettext
import hashlib
import json
import subprocess
import time
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import workflow_file
from scipy.special import ndtri
from sklearn.feature_extraction.text import CountVectorizer

from screening.reviews import (
    FETCHED,
    KEPT,
    MEASURES,
    REPORTED,
    TUNING,
    Task,
    measures,
    questions,
    review,
    screened,
    two_labels,
)
from trisim.core.statistics import paired_interval
from trisim.data.corpus import Corpus
from trisim.ordering.features import build_features
from trisim.ordering.methods import make_orderer
from trisim.report.text import interval

SEEDS = range(10)
DEPTHS = (50, 100, 500)
WITH_KEYWORDS = ("ship", "interest", "sadness")
VAGUE = "Is this relevant?", "Should this paper be included?", "Does it meet the criteria?"
CATALOGUES = Path("/usr/share/locale/ja/LC_MESSAGES")
PROGRAMS = ("apt", "bash", "coreutils", "dpkg", "glib20", "gnupg2")


def load(name: str) -> Task:
    corpus = pd.read_parquet(workflow_file(f"results/ordering/{name}/corpus.parquet"))
    keywords = json.loads(workflow_file(f"results/ordering/{name}/keywords.json").read_text())
    features = build_features(Corpus.from_frame(corpus), keywords)
    return Task(corpus["text"].tolist(), corpus["label"].to_numpy(bool), features)


def until_both_classes(order: np.ndarray, labels: np.ndarray) -> list[int]:
    """ASReview cannot train before it has a positive and a negative."""
    return order[: np.argmax(labels[order] != labels[order[0]]) + 1].tolist()


def cold_start(task: Task, seed: int) -> list[int]:
    order = np.random.default_rng(seed).permutation(len(task.labels))
    return until_both_classes(order, task.labels)


def keyword_start(task: Task, seed: int) -> list[int]:
    """The documents that match the most keywords come first."""
    lots = np.random.default_rng(seed).random(len(task.labels))
    order = np.lexsort((lots, -task.features.matches.sum(axis=1)))
    return until_both_classes(order, task.labels)


def asreview(peer: str, task: Task, starts: list[list[int]], budget: int, keep: bool = True):
    job = {"texts": task.texts, "labels": task.labels.tolist(), "starts": starts, "budget": budget}
    positives = int(task.labels.sum()) if budget >= len(task.labels) else budget
    message = json.dumps(job | {"positives": positives}).encode()
    kept = KEPT / f"asreview/{hashlib.sha256(message).hexdigest()[:16]}.json"
    if keep and kept.exists():
        return json.loads(kept.read_bytes())
    command = [peer, Path(__file__).with_name("asreview_side.py")]
    output = subprocess.run(command, input=message, stdout=subprocess.PIPE, check=True).stdout
    if keep:
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(output)
    return json.loads(output)


def ours(task: Task, method: str, seed: int, start: list[int], budget: int) -> dict:
    """One task at a time, stopping as ASReview's side does."""
    began = time.process_time()
    orderer = make_orderer(method, task.features, seed)
    orderer.tell(start, task.labels[start])
    positives = int(task.labels.sum()) if budget >= len(task.labels) else budget
    while orderer.count < budget and orderer.labels.sum() < positives:
        orderer.answer_next(1, task.labels)
    seconds = time.process_time() - began
    return {"order": orderer.tasks, "seconds": seconds, "steps": orderer.count - len(start)}


def precision_with_keywords(peer: str) -> None:
    """Precision in the first tasks, from suggested keywords."""
    rows = []
    for name in WITH_KEYWORDS:
        task = load(name)
        starts = [keyword_start(task, seed) for seed in SEEDS]
        distinct = [list(start) for start in sorted(set(map(tuple, starts)))]
        started = asreview(peer, task, distinct, 500)
        runs = {
            "text": [ours(task, "text", seed, [], 500) for seed in SEEDS],
            "sfselect": [ours(task, "sfselect", seed, [], 500) for seed in SEEDS],
            "asreview cold": asreview(peer, task, [cold_start(task, seed) for seed in SEEDS], 50),
            "asreview keywords": [started[distinct.index(start)] for start in starts],
        }
        rows += [
            (n, method, name, seed, task.labels[run["order"][:n]].mean())
            for method, repeats in runs.items()
            for seed, run in enumerate(repeats)
            for n in (DEPTHS[:1] if method == "asreview cold" else DEPTHS)
        ]
    table = pd.DataFrame(rows, columns=["at", "method", "task", "seed", "precision"])
    means = table.pivot_table("precision", ["at", "method"], "task", margins=True, sort=False)
    print("Precision", means[:-1].sort_index().round(3), sep="\n")
    by_seed = table.pivot_table("precision", "seed", ["at", "method"])
    for rival in "asreview cold", "sfselect":
        print(f"text / {rival} at 50: {by_seed[50, 'text'].mean() / by_seed[50, rival].mean():.2f}")
    for n in DEPTHS:
        gap = paired_interval(by_seed[n, "text"], by_seed[n, "asreview keywords"])
        print(f"text - asreview keywords at {n}: {interval(gap, '+.3f')}")


def screen(peer: str, tasks: dict[str, Task], starts: int = 5) -> None:
    """Find every positive with no keywords, from one positive and one negative."""
    rows = {}
    for name, task in tasks.items():
        size, known = len(task.labels), [two_labels(task.labels, seed) for seed in range(starts)]
        mine = [ours(task, "text", seed, start, size) for seed, start in enumerate(known)]
        for method, runs in ("text", mine), ("asreview", asreview(peer, task, known, size)):
            results = [measures(run["order"], task.labels) for run in runs]
            rows[method, name] = np.mean(results, axis=0)
    table = pd.DataFrame(rows, index=MEASURES).T
    wide = table.unstack(0)
    print(pd.concat([wide, wide.mean().to_frame("mean").T]).round(3).to_string())
    for measure in MEASURES:
        gap = paired_interval(wide[measure, "text"], wide[measure, "asreview"])
        print(f"{measure}, text - asreview over the tasks: {interval(gap, '+.3f')}")


def on_reviews(peer: str, reviews: Path) -> None:
    """Finding every positive of the reviews that the ranking was not tuned on."""
    screen(peer, {name: review(name, reviews) for name in REPORTED})


def simulated_score(labels: np.ndarray, auc: float, seed: int, columns: int = 1) -> np.ndarray:
    """Its errors have nothing to do with the text, which flatters a useful score."""
    noise = np.random.default_rng([seed, 1]).normal(size=(len(labels), columns))
    return noise + 2**0.5 * ndtri(auc) * labels[:, None]


def from_the_question(reviews: Path) -> None:
    """The labels needed to find the first positive, with and without the review's question."""

    def first(task: Task, seed: int, question: str = "", useless: bool = False) -> int:
        numbers = simulated_score(task.labels, 0.5, seed, columns=int(useless))
        orderer = make_orderer("text", replace(task.features, numbers=numbers), seed, question)
        while not task.labels[orderer.tasks].any():
            orderer.answer_next(1, task.labels)
        return orderer.count

    rows = {}
    for name, question in questions(reviews).items():
        task = review(name, reviews)
        rows[name] = {
            "random order": (len(task.labels) + 1) / (task.labels.sum() + 1),
            "question": np.mean([first(task, s, question) for s in range(20)]),
            "no subject": np.mean([first(task, s, vague) for s in range(5) for vague in VAGUE]),
            "and a useless score": np.mean([first(task, s, question, True) for s in range(5)]),
        }
    table = pd.DataFrame(rows).T
    print(pd.concat([table, table.agg(["mean", "median"])]).round(1).to_string())


def useless_keywords(task: Task) -> dict[str, list[str]]:
    """Words that are no commoner in the positives than elsewhere, from rare ones to common ones."""
    words = CountVectorizer(binary=True, token_pattern=r"\b[a-z]{4,}\b", min_df=3)
    holders, names = words.fit_transform(task.texts), words.get_feature_names_out()
    found, positives = (np.ravel(rows.sum(axis=0)) for rows in (holders, holders[task.labels]))
    share, useless = found / len(task.labels), positives <= found * task.labels.mean()
    rng, bands = np.random.default_rng(0), pairwise([0.003, 0.02, 0.08, 0.25, 0.7])
    drawn = [rng.choice(names[useless & (low < share) & (share < high)], 2) for low, high in bands]
    worst = [np.where(share > low, (positives + 0.5) / found, 9).argmin() for low in (0.03, 0.2)]
    return {"useless": np.ravel(drawn).tolist(), "most misleading": names[worst].tolist()}


def with_a_useless_keyword(reviews: Path) -> None:
    """The loss from a cold start with one useless keyword, beside that with no keyword."""
    for group in TUNING, REPORTED:
        rows = []
        for name in group:
            task = review(name, reviews)
            for kind, words in ({"none": [""] * 8} | useless_keywords(task)).items():
                for seed, word in enumerate(words):
                    features = task.features.with_keywords([word], task.texts)
                    orderer = make_orderer("text", features, seed)
                    while task.labels[orderer.tasks].sum() < task.labels.sum():
                        orderer.answer_next(1 + orderer.count // 25, task.labels)
                    rows.append((name, kind, measures(orderer.tasks, task.labels)[0]))
        losses = pd.DataFrame(rows, columns=["review", "keyword", "loss"])
        table = losses.pivot_table("loss", "review", "keyword", ["mean", "max"])
        print(pd.concat([table, table.mean().to_frame("mean").T]).round(3).to_string())


def with_scores(reviews: Path) -> None:
    """What a simulated numeric column gains or costs."""
    rows = {}
    for name in REPORTED:
        task = review(name, reviews)
        for seed in range(2):
            score = partial(simulated_score, task.labels, seed=seed)
            kinds = {
                "none": score(0.5, columns=0),
                "useless": score(0.5),
                "ten useless": score(0.5, columns=10),
                "AUC 0.7": score(0.7),
                "AUC 0.9": score(0.9),
                "AUC 0.9, lower is better": -score(0.9),
                "AUC 0.9, in five steps": score(0.9).round().clip(-1, 3),
                "useless 0/1": 1.0 * (score(0.5) > 0.5),
                "AUC 0.9, as 0/1": 1.0 * (score(0.9) > 1),
            }
            for kind, numbers in kinds.items():
                scored = replace(task, features=replace(task.features, numbers=numbers))
                rows[kind, name, seed] = screened(scored, starts=2)
    table = pd.DataFrame(rows, index=MEASURES).T.groupby(level=[0, 1], sort=False).mean()
    change = table["loss"].unstack(0).sub(table["loss"]["none"], axis=0)
    means = table.groupby(level=0, sort=False).mean()
    print(means.assign(**{"worst change in loss": change.max()}).round(4).to_string())


def japanese(peer: str) -> None:
    """Find 30 messages of one program among 100 of each other, in Debian's translations."""
    rng, messages, tasks = np.random.default_rng(0), {}, {}
    for program in PROGRAMS:
        with (CATALOGUES / f"{program}.mo").open("rb") as file:
            texts = {" ".join(t.split()) for t in gettext.GNUTranslations(file)._catalog.values()}
        long = sorted(text for text in texts if sum(c >= "\u3041" for c in text) >= 20)
        messages[program] = rng.permutation(long).tolist()
    for program, own in messages.items():
        others = [text for name in PROGRAMS if name != program for text in messages[name][:100]]
        rows = rng.permutation(30 + len(others))  # ASReview breaks ties by row
        tasks[program] = Task.of(np.array(own[:30] + others)[rows].tolist(), rows < 30)
    screen(peer, tasks, starts=1)


def time_for_a_label(peer: str) -> None:
    """CPU time for each of the first 300 labels, with the features ready."""
    for name in (*WITH_KEYWORDS, *FETCHED):
        task = load(name)
        start = two_labels(task.labels, 0)
        ours(task, "text", 0, start, 5)  # loads the compiled code
        runs = ours(task, "text", 0, start, 300), *asreview(peer, task, [start], 300, keep=False)
        mine, theirs = (1000 * run["seconds"] / run["steps"] for run in runs)
        print(f"{name}: text {mine:.2f} ms, asreview {theirs:.1f} ms; 1/{theirs / mine:.0f}")
