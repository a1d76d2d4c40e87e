import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from trisim import Recommender, read_triplets
from trisim.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    shutil.copy(Path(__file__).parents[2] / "examples/ratings.csv", tmp_path / "r.csv")
    monkeypatch.chdir(tmp_path)
    return lambda options: main(options.split())


def test_the_command_is_the_estimator(run):
    assert run("recommend r.csv --top 3 --liked 5 --seed 2 --out o.parquet") == 0
    expected = Recommender(liked=5, seed=2).fit(read_triplets("r.csv")).recommend(3)
    pd.testing.assert_frame_equal(pd.read_parquet("o.parquet"), expected)


@pytest.mark.parametrize(
    ("text", "bases"),
    [
        ("worker\nu01\nnew\n", {"u01": "ratings", "new": "popular"}),
        ("user,film,rating\nann,film01,5\nnew,,\n", {"ann": "ratings", "new": "popular"}),
        ("user,film,rating\nnew,,\n", {"new": "popular"}),
        ("user,film\nann,film01\nnew,film99\n", {"ann": "ratings", "new": "popular"}),
        ("user,film01,film02\nann,5,1\nnew,,\n", {"ann": "ratings", "new": "popular"}),
    ],
)
def test_lists_for_chosen_workers(run, capsys, text, bases):
    Path("f.csv").write_text(text)
    assert run("recommend r.csv --for f.csv --top 1 --out o.csv") == 0
    assert pd.read_csv("o.csv").set_index("worker")["basis"].to_dict() == bases
    assert "1 worker had no ratings to go on" in capsys.readouterr().err


def test_a_saved_model_answers_as_a_fit_does(run):
    Path("f.csv").write_text("user,film,rating\nann,film01,5\nu01,,\n")
    Path("only.csv").write_text("film\nfilm01\nfilm02\nfilm03\n")
    Path("not.csv").write_text("task,name\nfilm02,Heat\n")
    asked = "--for f.csv --only only.csv --exclude not.csv --repeat"
    assert run(f"recommend r.csv {asked} --out a.csv --similar-out s.csv --save m") == 0
    assert run(f"recommend --model m {asked} --out b.csv --similar-out t.csv") == 0
    assert Path("a.csv").read_text() == Path("b.csv").read_text()
    assert Path("s.csv").read_text() == Path("t.csv").read_text()
    assert sorted(pd.read_csv("b.csv")["task"]) == ["film01"] * 2 + ["film03"] * 2


def test_a_saved_model_answers_without_the_slow_import_of_scikit_learn(run):
    assert run("recommend r.csv --save m") == 0
    Path("f.csv").write_text("user,film,rating\nann,film01,5\n")
    call = "main('recommend --model m --for f.csv --out o.csv'.split())"
    code = f"import sys; from trisim.cli import main; sys.exit({call} or 'sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("header", ["task", "Item,stock"])
def test_a_header_alone_excludes_nothing(run, header):
    Path("none.csv").write_text(f"{header}\n")
    assert run("recommend r.csv --exclude none.csv --out o.csv") == 0
    assert run("recommend r.csv --out all.csv") == 0
    assert Path("o.csv").read_text() == Path("all.csv").read_text()


def test_the_ratings_encoding_is_not_forced_on_workers_in_unicode(run):
    Path("c.csv").write_text("user,item\nZoë,x\nb,x\nb,y\n", "cp1252")
    Path("f.csv").write_text("worker\nZoë\n", "utf-8")
    assert run("recommend c.csv --encoding cp1252 --for f.csv --out o.csv") == 0
    assert pd.read_csv("o.csv")[["worker", "basis"]].to_numpy().tolist() == [["Zoë", "ratings"]]


@pytest.mark.parametrize("marks", [["unseen", "Unseen", "UNSEEN"] * 2, ["n/a", "NA", "-", "?"] * 2])
def test_mostly_missing_ratings_are_still_ratings(run, capsys, marks):
    rows = (f"{n % 2},{n},{rating}\n" for n, rating in enumerate([5, 1, *marks]))
    Path("c.csv").write_text("user,item,rating\n" + "".join(rows))
    assert run("recommend c.csv --out o.csv") == 0
    assert f"skipped {len(marks)} non-numeric ratings" in capsys.readouterr().err


def test_predict_sends_clicks_to_recommend(run, capsys):
    Path("c.csv").write_text("user,item\na,x\na,y\nb,x\n")
    assert run("predict c.csv --pairs c.csv --out o.csv") == 2
    assert "trisim recommend" in capsys.readouterr().err
    assert run("recommend c.csv --out o.csv") == 0
    assert pd.read_csv("o.csv").iloc[:, :3].to_numpy().tolist() == [["b", 1, "y"]]
    assert "1 worker had rated every task" in capsys.readouterr().err


@pytest.mark.parametrize(("command", "last"), [("recommend", "most liked"), ("predict", "overall")])
def test_evaluation_needs_no_output(run, capsys, command, last):
    assert run(f"{command} r.csv --evaluate") == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[1].split()[0] in ("trisim", "kernel")
    assert last in lines[-1]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("recommend r.csv", "--out"),
        ("recommend --out o.csv", "--model"),
        ("recommend --model r.csv --out o.csv", "not a saved recommender"),
        ("recommend --model m --liked 3 --out o.csv", "--liked needs FILE"),
        ("recommend r.csv --save r.csv", "also an input"),
        ("recommend r.csv --exclude f.csv --out o.csv", "needs a header"),
        ("recommend r.csv --exclude r.csv --out o.csv", "holds for everyone"),
        ("recommend r.csv --for f.csv --out f.csv", "f.csv"),
        ("recommend r.csv --for f.csv --out o.csv", "needs a header"),
        ("recommend r.csv --for g.csv --out o.csv", "only a list of workers"),
        ("recommend r.csv --for h.csv --out o.csv", "Rename one of these to 'worker': 'town'"),
        ("recommend r.csv --for i.csv --out o.csv", "only a list of workers"),
        ("recommend tags.csv --out o.csv", "pass --no-ratings"),
        ("predict tags.csv --pairs tags.csv --out o.csv", "ratings must be numbers"),
        ("recommend r.csv --liked 9 --out o.csv", "--liked must"),
        ("predict r.csv --evaluate --out o.csv", "--pairs"),
    ],
)
def test_bad_usage_writes_nothing(run, capsys, command, cause):
    Path("f.csv").write_text("u01\nu02\n")
    Path("g.csv").write_text("user,name\nu01,Ann\n")
    Path("h.csv").write_text("town,size,river\nBonn,3,Rhine\nUlm,1,Danube\n")
    Path("i.csv").write_text("user,town,river\nu01,Bonn,Rhine\nu02,Ulm,Danube\n")
    tags = ["funny", "1984", "dark", "007", "slow", "funny"]
    rows = (f"{n % 2},{n},{tag},144571499{n}\n" for n, tag in enumerate(tags))
    Path("tags.csv").write_text("userId,movieId,tag,timestamp\n" + "".join(rows))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert run(command) == 2
    assert cause in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
