import shutil
from pathlib import Path

import pandas as pd

EXAMPLES = Path(__file__).parents[2] / "examples"
SIMULATED = """
teams:
  datasets: {swesat: null, canine: {simulate: {workers: 9, tasks: 20, labels: 3}}}
  sizes: [3]
  repeats: 2
  methods: [direct, dealt]
  combinations: [111]
  top: 1
"""
OWN = """
figures: {dpi: 40}
ratings: null
ordering: null
teams:
  datasets:
    swesat: null
    canine: null
    2023_02: {title: "{pilot}", source: "r {v2}.csv", gold: my gold.csv, sizes: [3, 5]}
  repeats: 2
  methods: [snake]
"""


def test_the_teams_use_the_best_combination_and_an_edit_reruns_only_that_files_methods(project):
    target, path = "results/teams/canine/scores.parquet", project.work / "my.yaml"
    path.write_text(path.read_text().replace("teams: null\n", "") + SIMULATED)
    assert not any(rule.startswith(("ratings", "fetch")) for rule in project.jobs(target))
    winner = (project.work / "results/ratings/mine/ranking.txt").read_text().split()[0]
    scores = pd.read_parquet(project.work / target)
    assert set(scores.query("method == 'dealt'")["variant"]) == {"111", winner}

    project.replace("teams/clustered.py", "def direct(", "def direct(edited, ")
    rerun = {"teams_method": {"canine/direct", "canine/dealt"}, "teams_scores": {"canine"}}
    assert project.jobs(target, "--dry-run") == rerun


def test_a_users_crowd_is_studied_alone_whatever_its_names(fresh):
    shutil.copy(EXAMPLES / "answers.csv", fresh.work / "r {v2}.csv")
    shutil.copy(EXAMPLES / "gold.csv", fresh.work / "my gold.csv")
    (fresh.work / "my.yaml").write_text(OWN)
    jobs = fresh.jobs()
    assert jobs["teams_scores"] == jobs["teams_buying"] == {"2023_02"}
    assert "{pilot}, teams of 5" in (fresh.work / "results/report.html").read_text()

    (fresh.work / "r {v2}.csv").write_text("changed")
    assert "teams_ingest" in fresh.jobs("--dry-run")
