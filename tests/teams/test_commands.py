from pathlib import Path

import pandas as pd
import pytest

import trisim
from trisim.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
ANSWERS, GOLD = str(EXAMPLES / "answers.csv"), str(EXAMPLES / "gold.csv")


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_teams_writes_what_python_gives(capsys):
    assert main(["teams", ANSWERS, "--gold", GOLD, "--size", "4", "--out", "teams.csv"]) == 0
    triplets = trisim.read_triplets(ANSWERS)
    model = trisim.VotingTeams(4).fit(triplets, trisim.read_gold(GOLD, triplets))
    pd.testing.assert_frame_equal(pd.read_csv("teams.csv"), model.teams_)
    found, said = model.validation_, capsys.readouterr().err
    assert "4 teams of 3 or 4" in said
    assert f"expect: {found.accuracy:.1%}, against {found.random:.1%} for random teams" in said


def test_agreement_is_not_called_accuracy(capsys):
    assert main(["teams", ANSWERS, "--size", "5", "--out", "teams.csv"]) == 0
    assert "Accuracy to expect" not in capsys.readouterr().err


def test_vote_writes_answers_and_workers(capsys):
    assert main(["vote", ANSWERS, "--out", "labels.csv", "--workers-out", "workers.csv"]) == 0
    assert ",".join(pd.read_csv("labels.csv")) == (
        "task,answer,confidence,tied,votes,runner_up,overruled"
    )
    assert ",".join(pd.read_csv("workers.csv")) == (
        "worker,tasks,accuracy,accuracy_low,accuracy_high,flag,copies,group"
    )
    assert len(pd.read_csv("workers.csv")) == 15
    assert "Krippendorff's alpha" in capsys.readouterr().err


def test_vote_says_where_the_weights_decided(capsys):
    Path("in.csv").write_text("worker,task,answer\na,1,x\nb,1,x\na,2,x\nb,2,y\n")
    assert main(["vote", "in.csv", "--out", "labels.csv"]) == 0
    assert "on 0 tasks, and decided 1 evenly split vote." in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["teams", ANSWERS, "--size", "16", "--out", "out.csv"], "from 15 workers"),
        (["vote", ANSWERS, "--gold", "other.csv", "--out", "out.csv"], "share no task"),
        (["vote", ANSWERS, "--gold", "other.csv", "--out", "other.csv"], "other.csv"),
    ],
)
def test_bad_input_writes_nothing(arguments, message, capsys):
    Path("other.csv").write_text(text := "task,answer\nelsewhere,fox\n")
    assert main(arguments) == 2
    assert message in capsys.readouterr().err
    assert [path.read_text() for path in Path().iterdir()] == [text]
