"""Assignment, replayed on finished crowds: `python benchmarks/assign.py JOB`.

See docs/results/assigning.md. The budget is half of what five answers a task would use.
"""

import argparse
import sys
import time
import warnings
from collections import deque
from dataclasses import replace
from itertools import pairwise, product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from crowds import TWELVE, load
from vote import simulated

from trisim import Assigner, Consensus, Triplets, TripletSimRank
from trisim.assigning.batch import Forecast
from trisim.assigning.replay import POLICIES, Stage, assigned, batches, replay

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import crowd_kinds

TEN = [name for name in TWELVE if name not in ("fact", "trec")]


def five_a_task(crowd: Triplets) -> int:
    return int(crowd.voters.clip(max=5).sum())


def last_stage(crowd: Triplets, policy, seed: int, budget: int | None = None) -> Stage:
    budgets = batches(crowd, budget or five_a_task(crowd) // 2)
    if policy is POLICIES["fixed redundancy"]:  # It never looks at the answers.
        stage = Stage(crowd, np.zeros(len(crowd), bool), "nominal")
        stage.bought[policy(stage, budgets[-1], np.random.default_rng(seed))] = True
        return replace(stage)
    return deque(replay(crowd, "nominal", policy, budgets, seed), 1)[0]


def seeds(crowd: Triplets, options) -> range:
    """Small crowds are noisy and quick, so they are replayed more often."""
    repeats = options.repeats * (4 if crowd.n_tasks < 400 else 1)
    return range(1000 * options.seed, 1000 * options.seed + repeats)


def unlike_first(stage: Stage, size: int, rng: np.random.Generator):
    """The first paper's idea: a worker who is like those on the task costs up to twice as much."""
    project, offer = stage.offer()
    if stage.poll:
        shown, crowd, rows = stage.poll.crowd.compact(), stage.crowd, stage.left
        fitted, at = TripletSimRank().fit(shown), crowd.workers.get_indexer(shown.workers)
        alike = np.full((crowd.n_workers,) * 2, 0.5)
        alike[np.ix_(at, at)] = fitted.rows("worker", shown.workers).rank(axis=1, pct=True)
        there = np.zeros((crowd.n_tasks, crowd.n_workers))
        there[crowd.task[stage.bought], crowd.worker[stage.bought]] = 1
        likeness = (there @ alike + 0.05) / (there.sum(axis=1, keepdims=True) + 0.1)
        offer = replace(offer, cost=np.sqrt(1 + likeness[crowd.task[rows], crowd.worker[rows]]))
    return stage.left[project.choose(size, offer, rng)[1]]


def on_real_crowds(options) -> None:
    rows, policies = [], POLICIES | {"assign, unlike first": unlike_first}
    for name in TEN:
        crowd = load(name, options.folder)
        for seed in seeds(crowd, options):
            found = {title: last_stage(crowd, policy, seed) for title, policy in policies.items()}
            found["five"] = last_stage(
                crowd, POLICIES["fixed redundancy"], seed, five_a_task(crowd)
            )
            for title, stage in found.items():
                right, sure = stage.right(), stage.confidence[crowd.gold >= 0]
                error = crowd_kinds.calibration_error(sure, right)
                rows.append((name, title, 100 * right.mean(), error))
    table = pd.DataFrame(rows, columns=["crowd", "policy", "right", "calibration"])
    cells = table.groupby(["crowd", "policy"], sort=False)
    for measure in "right", "calibration":
        means = cells[measure].mean().unstack()
        means.loc["mean"], means.loc["standard error"] = (
            means.mean(),
            np.sqrt((cells[measure].sem() ** 2).unstack().sum()) / len(TEN),
        )
        print(measure, means.round(2).to_string(), sep="\n")


def on_kinds(options) -> None:
    """Half of the answers again, but never fewer than one and a half a task."""
    rows = []
    for kind, n in product(crowd_kinds.KINDS, range(options.repeats)):
        made = kind(np.random.default_rng([options.seed, n]))
        crowd = Triplets.from_frame(made.answers).with_gold(made.truth)
        budget, row = max(five_a_task(crowd) // 2, crowd.n_tasks * 3 // 2), {"kind": kind.__name__}
        for name in "fixed redundancy", "assign":
            stage = last_stage(crowd, POLICIES[name], n, min(budget, len(crowd)))
            chosen = stage.poll.chosen().set_index("task")["answer"].reindex(crowd.tasks)
            row[name] = crowd_kinds.score(chosen, made.truth[crowd.tasks].set_axis(crowd.tasks))
            row[f"{name}: calibration"] = crowd_kinds.calibration_error(
                stage.confidence, stage.right()
            )
        rows.append(row | {"gain": row["assign"] - row["fixed redundancy"]})
    by_kind = pd.DataFrame(rows).groupby("kind", sort=False)
    table = by_kind.mean().assign(error=by_kind["gain"].sem())
    table.loc["mean"] = table.mean()
    print(table.round(1).to_string())


def on_forecasts(options) -> None:
    """The accuracy at the end, and the gain from 1.5 answers a task to there, in points."""
    rows = []
    for name in TEN:
        crowd = load(name, options.folder)
        for seed in seeds(crowd, options):
            stages = [
                *replay(
                    crowd, "nominal", assigned, batches(crowd, five_a_task(crowd) * 7 // 10), seed
                )
            ]
            late = [stage for stage in stages if stage.bought.sum() >= 1.5 * crowd.n_tasks]
            foretold = 0.0
            for stage, after in pairwise(late):
                project, offer = stage.offer()
                option = np.flatnonzero(after.bought[stage.left])
                foretold += Forecast.of(
                    project, offer.task[option], offer.worker[option], None
                ).gain
            right = [stage.right().mean() for stage in late]
            rows.append(
                (name, late[-1].confidence.mean(), right[-1], foretold, right[-1] - right[0])
            )
    columns = ["crowd", "accuracy foretold", "accuracy", "gain foretold", "gain"]
    table = 100 * pd.DataFrame(rows, columns=columns).groupby("crowd").mean()
    table.loc["mean"] = table.mean()
    print(table.round(1).to_string())


def on_left_out_crowds(options) -> None:
    """Each crowd is scored with the constants that are best on the other nine."""
    grid = list(product((0.01, 0.04), (0.15, 0.35), (0.2, 1.0)))
    table = pd.DataFrame(index=[*map(str, grid)], columns=TEN, dtype=float)
    for name, constants in product(TEN, grid):
        crowd = load(name, options.folder)
        named = dict(zip(("CURIOSITY", "UNANSWERED", "LOAD"), constants, strict=True))
        with patch.multiple("trisim.assigning.project", **named):
            right = [last_stage(crowd, assigned, n).right().mean() for n in seeds(crowd, options)]
        table.loc[str(constants), name] = 100 * np.mean(right)
    left_out = [table.loc[table.drop(columns=name).mean(axis=1).idxmax(), name] for name in TEN]
    print(table.assign(mean=table.mean(axis=1)).round(1).to_string())
    print(f"Each crowd left out: {np.mean(left_out):.2f}")


def on_speed(options) -> None:
    """CPU seconds from a million simulated answers, the best of three."""
    for shape in (2000, 5, 4), (100_000, 3, 2):
        table = simulated(1_000_000, *shape)
        jobs = {
            "a vote": lambda t=table: Consensus().fit_predict(t),
            "a vote with its flags": lambda t=table: Consensus().fit(t).workers_,
            "10,000 answers": lambda t=table: Assigner().fit(t).next(10_000),
        }
        for name, job in jobs.items():
            times = []
            for _ in range(3):
                start = time.process_time()
                job()
                times.append(time.process_time() - start)
            print("{} workers, {} a task, {} labels:".format(*shape), name, f"{min(times):.2f}")


if __name__ == "__main__":
    jobs = {
        "crowds": on_real_crowds,
        "kinds": on_kinds,
        "forecasts": on_forecasts,
        "constants": on_left_out_crowds,
        "speed": on_speed,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--folder", type=Path, help="copies of the crowds; by default, fetched")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--seed", type=int, default=1)
    warnings.simplefilter("ignore")
    options = parser.parse_args()
    jobs[options.job](options)
