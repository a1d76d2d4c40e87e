"""Consensus beside crowd-kit's Dawid-Skene: `python benchmarks/vote.py`.

Needs `pip install -e ".[benchmarks]"`.
"""

import time
import warnings

import numpy as np
import pandas as pd
from crowdkit.aggregation import DawidSkene
from datasets import workflow_file

from trisim import Consensus

CROWDS = ["bluebirds", "dogs", "quiz-english", "quiz-medicine", "quiz-science", "swesat", "canine"]


def ours(table: pd.DataFrame, method: str = "dawid_skene") -> pd.Series:
    return Consensus(method).fit_predict(table).set_index("task")["answer"]


def peer(table: pd.DataFrame) -> pd.Series:
    return DawidSkene().fit_predict(table.rename(columns={"answer": "label"}))


def accuracy(answers: pd.Series, table: pd.DataFrame) -> float:
    gold = table.groupby("task")["gold"].first()
    return 100 * float(np.mean(answers.reindex(gold.index).astype(str) == gold.astype(str)))


def million(workers: int, per_task: int, labels: int) -> pd.DataFrame:
    """Simulated: a few workers do most of the work, and some only guess."""
    rng = np.random.default_rng(0)
    truth = rng.integers(labels, size=1_000_000 // per_task)
    task = np.repeat(np.arange(len(truth)), per_task)
    worker = rng.choice(workers, len(task), p=rng.dirichlet(np.ones(workers)))
    knows = rng.random(len(task)) < rng.beta(2, 1.5, workers)[worker]
    answer = np.where(knows, truth[task], rng.integers(labels, size=len(task)))
    table = pd.DataFrame({"worker": worker, "task": task, "answer": answer, "gold": truth[task]})
    return table.sample(frac=1, random_state=0, ignore_index=True)


def timed(vote, table: pd.DataFrame) -> tuple[float, float]:
    start = time.process_time()
    answers = vote(table)
    return time.process_time() - start, accuracy(answers, table)


def main() -> None:
    warnings.filterwarnings("ignore", module="crowdkit")
    print("Per cent correct, given no gold: tasks, majority, Dawid-Skene, crowd-kit")
    for name in CROWDS:
        table = pd.read_parquet(workflow_file(f"results/teams/{name}/crowd.parquet"))
        found = (ours(table, "majority"), ours(table), peer(table))
        scores = (f"{accuracy(answers, table):6.1f}" for answers in found)
        print(f"{name:14}{table['task'].nunique():5}", *scores)

    print("A million simulated answers: CPU seconds (per cent correct), best of two")
    for shape in (2000, 5, 4), (10_000, 10, 2):
        numbers = million(*shape)
        for kind, table in ("numbers", numbers), ("text", numbers.astype(str)):
            (mine, right), (theirs, peer_right) = (
                min(timed(vote, table) for _ in range(2)) for vote in (ours, peer)
            )
            print(
                "{} workers, {} a task, {} labels,".format(*shape),
                f"{kind}: {mine:.2f} ({right:.1f}), crowd-kit {theirs:.2f} ({peer_right:.1f}),"
                f" {theirs / mine:.1f} times",
            )


if __name__ == "__main__":
    main()
