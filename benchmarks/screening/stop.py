"""Fit the stopping rule and judge it, always leaving the review that is judged out of the fit.

The runs are recorded once. The label of the abstract stage and the final label of one review count
as the same review.
"""

import hashlib
import pickle
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.stats import nbinom

from screening import ranking, tune
from screening.reviews import (
    ABSTRACT_STAGE,
    KEPT,
    REPORTED,
    TUNING,
    Task,
    questions,
    review,
    two_labels,
)
from trisim.ordering.features import FEATURES_VERSION
from trisim.ordering.stopping import (
    CALIBRATION,
    Calibration,
    Evidence,
    explored_after,
    first_stops,
    judge_stop,
)
from trisim.ordering.text_model import TextModel
from trisim.ordering.tuning import TUNED
from trisim.studies.ordering.runs import noisy_answers

FITTED = ["two labels", "cold start", "few positives", "random order"]
SHARES = np.arange(1, 10) / 10  # of the pile, at which the estimate is fitted and judged
TWO_SUBJECTS = "coffee+gold sugar+cpi ship+jobs crude+cocoa trade+copper interest+rubber grain+alum"


class Run(NamedTuple):
    condition: str
    review: str
    answers: np.ndarray  # in the order handed out
    truth: np.ndarray  # in the same order
    known: int = 0  # how many of the first were not drawn by rank
    batch: int = 1  # the stop is looked at only after this many more answers
    explored: int = 0  # the answers after which every large kind of document had been looked at


def run(condition, name, task, seed, known=(), answers=None, batch=1, question="") -> Run:
    """Refit after each `batch`, or after 2% of the answers so far if that is more."""
    answers = task.labels if answers is None else answers
    orderer = TextModel(task.features, seed, question)
    orderer.tell(known, answers[list(known)])
    while orderer.answer_next(max(batch, orderer.count // 50), answers):
        pass
    truth, explored = task.labels[orderer.tasks], explored_after(task.features, orderer.tasks)
    return Run(condition, name, orderer.labels, truth, len(known), batch, explored)


def runs_of_review(name: str, folder: Path) -> Iterator[Run]:
    task, question = review(name, folder), questions(folder).get(name)
    labels, size, of = task.labels, len(task.labels), name.removesuffix(":abstracts")
    for seed in range(5):
        condition = "two labels" if of == name else "abstract stage"
        yield run(condition, of, task, seed, two_labels(labels, seed))
        yield run("cold start", of, task, seed)
    if question:
        yield run("from the question", of, task, 0, question=question)
    for seed, positives in enumerate(n for n in (3, 6, 8, 12, 16, 25, 35) if n <= labels.sum()):
        part = task.cut(positives, 800, seed)
        yield run("few positives", of, part, seed, two_labels(part.labels, seed))
    useless = ranking.useless_keywords(task)["useless"]
    for seed, word in enumerate(useless[1::4]):
        misled = replace(task, features=task.features.with_keywords([word], task.texts))
        yield run("a useless keyword", of, misled, seed)
    for seed in range(2):
        rng, start = np.random.default_rng(seed), two_labels(labels, seed)
        yield Run("random order", of, *[rng.permutation(labels)] * 2)
        wrong = rng.random(size) < np.where(labels, 0.1, 0.01)
        yield run("one noisy labeller", of, task, seed, answers=labels ^ wrong)
        majority = noisy_answers(labels, 3, 0.667, seed).mean(axis=0) > 0.5
        yield run("three noisy labellers", of, task, seed, answers=majority, batch=5)
        yield run("ten labellers at once", of, task, seed, batch=10)
        yield run("batches of a fifth", of, task, seed, start, batch=size // 5)
        yield run("a fifth labelled before", of, task, seed, rng.permutation(size)[: size // 5])
        scored = replace(task.features, numbers=ranking.simulated_score(labels, 0.9, seed))
        yield run("with a good score", of, replace(task, features=scored), seed)
        other = review(str(rng.choice([each for each in TUNING if each != name])), folder)
        other = other.cut(max(1, labels.sum() // 7), size // 2, seed)
        both = Task.of(task.texts + other.texts, np.append(labels, other.labels))
        yield run("a second subject", of, both, seed, start)
        blanked = Task.of([text * (rng.random() > 0.15) for text in task.texts], labels)
        yield run("15% without text", of, blanked, seed)
        copies = np.repeat(np.arange(size), 1 + rng.binomial(3, np.where(labels, 0.4, 0.15)))
        yield run("copies not merged", of, task.part(copies), seed)


def runs_of_other_texts() -> Iterator[Run]:
    piles = [*tune.WITHOUT.items(), ("hard news", TWO_SUBJECTS)]
    for condition, (pile, kinds) in zip(("news", "comments", "two subjects"), piles, strict=True):
        for kind in kinds.split():
            tasks = [tune.task(pile, category, TUNED) for category in kind.split("+")]
            task = replace(tasks[0], labels=np.any([each.labels for each in tasks], axis=0))
            for seed in range(3):
                yield run(condition, kind, task, seed, two_labels(task.labels, seed))
    for name in ranking.WITH_KEYWORDS:
        yield run("with keywords", name, ranking.load(name), 0)


def recorded(folder: Path) -> list[Run]:
    ranker = hashlib.sha256(repr((FEATURES_VERSION, TUNED, Run._fields)).encode()).hexdigest()[:8]
    runs = []
    for name in [*TUNING, *REPORTED, *ABSTRACT_STAGE, "others"]:
        if not (path := KEPT / f"runs-{ranker}" / f"{name}.pickle").exists():
            new = runs_of_other_texts() if name == "others" else runs_of_review(name, folder)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(pickle.dumps(list(map(tuple, new))))
        runs += map(Run._make, pickle.loads(path.read_bytes()))
    return runs


def depths(run: Run) -> list[int]:
    """Where the estimate is looked at: after some of the labels, and at the end of a batch."""
    draws = len(run.answers) - run.known
    return sorted({run.known + int(share * draws) // run.batch * run.batch for share in SHARES})


def fit(points: pd.DataFrame) -> Calibration:
    """By maximum likelihood of the numbers of positives that were really left."""
    evidence = Evidence(*points[list(Evidence._fields)].to_numpy().T)

    def loss(logs: np.ndarray) -> float:
        mean, shape = Calibration(*np.exp(logs)).forecast(evidence)
        return -nbinom.logpmf(points["left"], shape, shape / (shape + mean)).mean()

    return Calibration(*np.exp(minimize(loss, np.zeros(6), method="L-BFGS-B").x).tolist())


def outcome(run: Run, calibration: Calibration, recall: float, confidence: float) -> dict:
    known, draws = np.split(run.answers, [run.known])
    judge = partial(
        judge_stop, known=known, recall=recall, confidence=confidence, calibration=calibration,
        explored=run.explored,
    )  # fmt: skip
    if run.batch == 1:
        stops = first_stops(draws, len(draws), judge)
    else:
        ends = [*range(run.batch, len(draws), run.batch), len(draws)]
        stops = [None, None]
        for stop in (judge(draws[:n], len(draws) - n) for n in ends):
            stops = [stops[0] or (stop if stop.reached else None), stop]
            if stop.test_passes:
                break
    found = np.cumsum(run.truth) / run.truth.sum()
    row = {"condition": run.condition, "review": run.review}
    row["enough"] = (np.argmax(found >= recall) + 1) / len(found)
    for name, stop in zip(("ours", "test"), stops, strict=True):
        row[name], row[f"{name} recall"] = stop.labelled / len(found), found[stop.labelled - 1]
        row[f"{name} reaches"] = row[f"{name} recall"] >= recall
    for name, places in ("", depths(run)), (" at stop", [stops[0].labelled]):
        looks = [judge(run.answers[run.known : n], len(found) - n) for n in places]
        looks = [(s, run.answers[s.labelled :].sum()) for s in looks if s.left is not None]
        if looks:
            row["covered" + name] = np.mean([s.left_low <= n <= s.left_high for s, n in looks])
            row["above" + name] = np.mean([n > s.left_high for s, n in looks])
            row["estimate" + name], row["left" + name] = np.mean([(s.left, n) for s, n in looks], 0)
    return row


def summary(outcomes: pd.DataFrame, by: str) -> str:
    groups = outcomes.groupby(by, sort=False)
    table = groups.mean(numeric_only=True).drop(columns=["ours recall", "test recall"])
    table = table.join(groups[["ours recall", "test recall"]].min().add_prefix("worst "))
    table = table.assign(runs=groups.size(), ratio=table["ours"] / table["test"])
    return table.round(3).to_string()


def report(reviews: Path) -> None:
    """The share read and the recall at the stop, and the coverage of the positives left."""
    runs = recorded(reviews)
    points = pd.DataFrame(
        Evidence.of(run.answers[run.known : n], len(run.answers) - n)._asdict()
        | {"left": run.answers[n:].sum(), "review": run.review}
        for run in runs
        if run.condition in (*FITTED, "abstract stage")
        for n in depths(run)
        if run.answers[:n].any()
    )
    print(f"Fitted to all: {np.round(fit(points), 3)}\nIn the package: {CALIBRATION}")
    without = {name: fit(points[points["review"] != name]) for name in points["review"].unique()}

    def outcomes(runs: list[Run], recall: float = 0.95, confidence: float = 0.95) -> pd.DataFrame:
        fits = (without.get(run.review, CALIBRATION) for run in runs)
        rows = (outcome(*each, recall, confidence) for each in zip(runs, fits, strict=True))
        return pd.DataFrame(rows).assign(target=f"{recall:.0%} at {confidence:.0%}")

    usual = outcomes(runs)
    print(summary(usual, "condition"))
    print(summary(usual[usual["condition"] == "two labels"], "review"))
    print(usual[usual["ours recall"] < 0.9].iloc[:, :8].round(3).to_string())
    some = [run for run in runs if run.condition == "two labels"]
    targets = (0.8, 0.95), (0.9, 0.95), (0.99, 0.95), (0.95, 0.9), (0.95, 0.99)
    print(summary(pd.concat(outcomes(some, *target) for target in targets), "target"))
