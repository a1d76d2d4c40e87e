"""The search for teams, beyond the workflow's study: `python benchmarks/teams.py JOB`.

votes   its gain over random teams on every real crowd, under each kind of vote
twins   its gain on simulated copies of the sparse crowds, where every member can vote
speed   the CPU time of `trisim teams` on simulated crowds
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from crowds import TWELVE, load
from datasets import workflow_file

from trisim import Triplets
from trisim.consensus.tempered import Workers, tempered
from trisim.consensus.votes import majority
from trisim.core.statistics import margin_of_mean
from trisim.studies.teams.ingest import simulate_crowd
from trisim.studies.teams.trials import RANDOM_DRAWS, Halving, as_crowd, halves
from trisim.teams.forecast import Forecast
from trisim.teams.methods import form_teams
from trisim.teams.scoring import mean_credit, team_credit, turnout
from trisim.teams.search import WEIGHTED_PART, climb, in_snake_order
from trisim.teams.trial import Trial

# The crowds in which every worker answered every task, with a team size.
COMPLETE = [("bluebirds", 3), ("bluebirds", 5), ("swesat", 7), ("canine", 7)]
COMPLETE += [(f"quiz-{subject}", 5) for subject in ("english", "medicine", "science")]


def accuracy(test: Triplets, team: np.ndarray, vote=majority, by_voter: bool = True) -> float:
    voters = turnout(test, team)
    credit = mean_credit(team_credit(test, team, vote), voters if by_voter else voters > 0, axis=1)
    return 100 * np.nanmean(credit)


def gains(teams: dict, scorers: dict, rng: np.random.Generator) -> dict:
    draws = [rng.permutation(next(iter(teams.values()))) for _ in range(RANDOM_DRAWS)]
    random = {name: np.mean([*map(score, draws)]) for name, score in scorers.items()}
    return {
        f"{name}, {formed}": score(team) - random[name]
        for formed, team in teams.items()
        for name, score in scorers.items()
    }


def under_each_vote(crowd: Triplets, halving: Halving, rng: np.random.Generator) -> Iterator[dict]:
    for labels, train, test in halves(crowd, halving):
        trials = {"gold": Trial(train), "no gold": Trial(train.without_gold())}
        n_teams = train.n_workers // labels["size"]
        teams = {name: form_teams("search", trial, n_teams, rng) for name, trial in trials.items()}
        learnt = Workers.fit(train, train.share).vote
        votes = {"majority": majority, "learnt": learnt, "afresh": tempered}
        yield gains(teams, {k: partial(accuracy, test, vote=v) for k, v in votes.items()}, rng)


def twin(crowd: Triplets, rng: np.random.Generator) -> tuple[Triplets, Triplets]:
    """Answers drawn from each worker's real confusions: to every task, and to those they did."""
    counts = np.zeros((crowd.n_workers, crowd.n_answers, crowd.n_answers))
    np.add.at(counts, (crowd.worker, crowd.gold[crowd.task], crowd.answer), 1)
    counts += counts.sum(axis=0) / counts.sum(axis=(0, 2))[:, None].clip(min=1)
    task, worker = np.divmod(np.arange(crowd.n_tasks * crowd.n_workers), crowd.n_workers)
    ends = counts.cumsum(axis=2)[worker, crowd.gold[task]]
    answer = np.sum(ends < rng.random((len(task), 1)) * ends[:, -1:], axis=1)
    whole = replace(crowd, worker=worker, task=task, answer=answer, position=np.arange(len(task)))
    return whole, whole.subset(np.isin(whole.position, crowd.task * crowd.n_workers + crowd.worker))


def on_twins(crowd: Triplets, halving: Halving, rng: np.random.Generator) -> Iterator[dict]:
    for labels, train, test in halves(crowd, halving):
        forecast = Forecast(twin(train, rng)[1], labels["size"], rng)
        start = in_snake_order(forecast.skill, train.n_workers // labels["size"], rng)
        teams = {
            "majority alone": climb(start, forecast, 0),
            "default": climb(start, forecast, WEIGHTED_PART),
        }
        whole, sparse = twin(test, rng)
        whole = whole.subset(tasks=rng.permutation(whole.n_tasks) < 100)
        scorers = {
            "by vote": partial(accuracy, sparse, by_voter=False),
            "by voter": partial(accuracy, sparse),
            "all vote": partial(accuracy, whole),
            "all vote afresh": partial(accuracy, whole, vote=tempered),
        }
        yield gains(teams, scorers, rng)


def on_every_crowd(run, complete: list[tuple[str, int]], sparse_repeats: int) -> None:
    for name, size in complete + [(name, 3) for name in TWELVE if name != "bluebirds"]:
        if (name, size) in complete:
            crowd, repeats = (
                as_crowd(pd.read_parquet(workflow_file(f"results/teams/{name}/crowd.parquet"))),
                100,
            )
        else:
            crowd, repeats = load(name, args.folder), sparse_repeats
            crowd = crowd.subset(tasks=crowd.gold >= 0).compact()
            crowd = crowd.subset(tasks=crowd.gold >= 0)
        halving = Halving(sizes=[size], repeats=repeats, seed=args.seed)
        table = pd.DataFrame(run(crowd, halving, np.random.default_rng(args.seed)))
        cells = zip(table, table.mean(), margin_of_mean(table.to_numpy()), strict=True)
        print(f"{name}, {size}", *(f"{k}: {x:+.2f} ±{y:.2f}" for k, x, y in cells), sep=" | ")


def speed() -> None:
    for workers, tasks, filled in (56, 800, 1.0), (1000, 1000, 1.0), (3000, 2000, 0.05):
        rng = np.random.default_rng(0)
        answers, truth = simulate_crowd(workers, tasks, 5, rng)
        worker, task = np.nonzero(rng.random(answers.shape) < filled)
        table = pd.DataFrame({"worker": worker, "task": task, "answer": answers[worker, task]})
        with TemporaryDirectory() as folder:
            table.to_csv(Path(folder, "answers.csv"), index=False)
            pd.Series(truth, name="answer").to_csv(Path(folder, "gold.csv"), index_label="task")
            command = "-m trisim.cli teams answers.csv --gold gold.csv --size 7 --out teams.csv"
            before = sum(os.times()[2:4])
            subprocess.run([sys.executable, *command.split()], cwd=folder, check=True)
            seconds = sum(os.times()[2:4]) - before
        print(f"{workers} workers x {tasks} tasks, {filled:.0%} filled: {seconds:.1f} s")


JOBS = {
    "votes": partial(on_every_crowd, under_each_vote, COMPLETE, 30),
    "twins": partial(on_every_crowd, on_twins, [], 10),
    "speed": speed,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("--folder", type=Path, help="copies of the crowds, to save downloading")
    parser.add_argument("--seed", type=int, default=2000)
    args = parser.parse_args()
    JOBS[args.job]()
