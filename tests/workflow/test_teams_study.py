import shutil
from pathlib import Path

import pandas as pd

EXAMPLES = Path(__file__).parents[2] / "examples"
MINE = """
teams:
  datasets:
    swesat: null
    canine: {simulate: {workers: 9, tasks: 20, labels: 3}}
    pilot: {source: my answers.csv, gold: my gold.csv, sizes: [3, 5]}
  sizes: [3]
  repeats: 2
  combinations: [111]
  top: 1
"""


def test_a_users_crowd_joins_by_config_alone(project):
    for name in "answers.csv", "gold.csv":
        shutil.copy(EXAMPLES / name, project.work / f"my {name}")
    path = project.work / "my.yaml"
    path.write_text(path.read_text().replace("teams: null\n", "") + MINE)
    jobs = project.jobs()
    assert jobs["teams_scores"] == {"canine", "pilot"}
    assert not any(rule.startswith(("ratings", "fetch")) for rule in jobs)

    table = pd.read_csv(project.work / "results/paper1/table5.csv", dtype={"variant": str})
    winner = (project.work / "results/ratings/mine/ranking.txt").read_text().split()[0]
    assert set(table.query("method == 'dealt'")["variant"]) == {"111", winner}
    page = (project.work / "results/report.html").read_text()
    assert "pilot, teams of 5" in page
    assert "Canine (simulated), teams of 3" in page
