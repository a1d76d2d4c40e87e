"""Held-out gain over random teams on the real crowds: `python benchmarks/teams.py`.

The study's protocol, with more repeats and a seed of its own.
"""

import argparse
from statistics import fmean

import pandas as pd
import yaml
from datasets import ROOT, workflow_file

from trisim.core.statistics import paired_interval
from trisim.report.text import interval
from trisim.studies.teams.results import RANDOM, TeamResults, label
from trisim.studies.teams.similarities import similarities
from trisim.studies.teams.trials import Halving, read_crowd, scores
from trisim.teams.methods import TEAM_METHODS

SETTINGS = [
    ("bluebirds", 3),
    ("bluebirds", 5),
    ("swesat", 7),
    ("quiz-english", 5),
    ("quiz-medicine", 5),
    ("quiz-science", 5),
]
SEARCH, BLIND, SNAKE = ("search", ""), ("search", "no gold"), ("snake", "")


def main() -> None:
    config = yaml.safe_load((ROOT / "config/config.yaml").read_text())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=100)
    parser.add_argument("--seed", type=int, default=2000)
    parser.add_argument("--top", nargs="*", help="experiment 1's best, to save running it")
    args = parser.parse_args()
    if (top := args.top) is None:
        top = workflow_file("results/ratings/movielens/ranking.txt").read_text().split()[:3]
    combinations = sorted({*map(str, config["teams"]["combinations"]), *top})
    solver = config["ratings"]["solver"]

    study = []
    for name, size in SETTINGS:
        crowd = read_crowd(workflow_file(f"results/teams/{name}/crowd.parquet"))
        halving = Halving(sizes=[size], repeats=args.repeats, seed=args.seed)
        stored = [similarities(crowd, each, halving, solver) for each in combinations]
        table = pd.concat(scores(crowd, method, halving, stored) for method in TEAM_METHODS)
        study.append(setting := TeamResults(name, name, table))
        print(f"{setting.title}: random {setting.accuracy(RANDOM):.1%}", flush=True)
        print(f"  search {interval(setting.gain(SEARCH), '+.2f')}")
        for rival in setting.best_of_paper, SNAKE:
            print(f"  search minus {label(rival)}: {interval(setting.gain(SEARCH, rival), '+.2f')}")
        worst = (setting.ranked_team(entry, 0).mean() for entry in (RANDOM, SEARCH))
        print("  worst team: random {:.1%}, search {:.1%}".format(*worst))

    entries = study[0].entries
    gains = pd.DataFrame(
        {f"{s.dataset} {s.size}": [s.gain(entry).mean for entry in entries] for s in study},
        index=[*map(label, entries)],
    )
    gains["mean"] = gains.mean(axis=1)
    print(gains.round(2).to_string())
    theirs = gains["mean"][[TEAM_METHODS[method].in_paper for method, _ in entries]]
    hindsight = fmean(s.gain(s.best_of_paper).mean for s in study)
    for entry in SEARCH, BLIND:
        ours = gains["mean"][label(entry)]
        print(
            f"{label(entry)}: {ours:+.2f} points, {ours / theirs.max():.2f} times "
            f"{theirs.idxmax()}, and {ours / hindsight:.2f} times the paper's best on each set"
        )
    best = next(entry for entry in entries if label(entry) == theirs.idxmax())
    mine, rival = (
        100 * pd.concat([s.by_repeat[e] - s.by_repeat[RANDOM] for s in study], axis=1).mean(axis=1)
        for e in (SEARCH, best)
    )
    print(f"Search's gain minus twice that: {interval(paired_interval(mine, 2 * rival), '+.2f')}")


if __name__ == "__main__":
    main()
