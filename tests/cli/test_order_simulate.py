import pandas as pd
import pytest

from made_up_corpus import KEYWORDS, made_up_corpus
from trisim.cli import main
from trisim.ordering.estimator import TaskOrder
from trisim.ordering.stopping import first_stops, judge_for

CORPUS = made_up_corpus(100)


@pytest.fixture
def simulate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CORPUS.to_csv("corpus.csv", index=False)
    (tmp_path / "words.txt").write_text("\n".join(KEYWORDS))
    return lambda line: main(["order", "simulate", *line.split()])


def test_the_command_gives_the_estimators_order(simulate, capsys):
    line = "corpus.csv --label label --keywords words.txt --budget 40 --seed 2 --out o.csv"
    assert simulate(line) == 0
    expected = TaskOrder(keywords=KEYWORDS, seed=2).simulate(CORPUS, "label", 40)
    pd.testing.assert_frame_equal(pd.read_csv("o.csv"), expected)
    assert f"{expected['label'][:10].mean():.0%} at 10" in capsys.readouterr().err


def test_it_starts_from_the_question_and_says_where_the_stop_came(simulate, capsys):
    made_up_corpus().to_csv("large.csv", index=False)
    assert simulate("large.csv --label label --question tanker --out o.csv") == 0
    labels = pd.read_csv("o.csv")["label"].to_numpy(bool)
    model = TaskOrder(question="tanker")
    model.simulate(made_up_corpus(), "label")
    judge = judge_for("text", model.features_, model.orderer_.tasks)
    stop, published = first_stops(labels, len(labels), judge)
    said = capsys.readouterr().err
    assert labels[0] and stop.labelled < published.labelled
    assert f"95% recall: after {stop.labelled} tasks" in said
    assert f"alone: after {published.labelled} tasks" in said
    assert simulate("large.csv --label label --budget 5 --out o.csv") == 0
    assert "not within these tasks" in capsys.readouterr().err


def test_items_with_columns_and_no_text(simulate):
    items = CORPUS[["id", "label"]].assign(has_a=CORPUS["label"], has_b=CORPUS.index % 2)
    items.to_csv("items.csv", index=False)
    assert simulate("items.csv --label label --features has_* --method ml --out o.csv") == 0
    assert pd.read_csv("o.csv")["label"][:50].sum() == CORPUS["label"].sum()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--label absent --out o.csv", "absent"),
        ("--label label --method sfselect --out o.csv", "needs keywords"),
        ("--label label --out corpus.csv", "corpus.csv"),
    ],
)
def test_bad_input_writes_nothing(simulate, tmp_path, capsys, options, message):
    assert simulate(f"corpus.csv {options}") == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "o.csv").exists()
    assert pd.read_csv("corpus.csv").equals(CORPUS)
