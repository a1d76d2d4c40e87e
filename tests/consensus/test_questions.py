"""Several questions, a task's own columns, worded levels and soft labels."""

import re

import numpy as np
import pandas as pd
import pytest

import crowd_kinds
import trisim
from made_up_crowd import one_coin_crowd
from trisim import Consensus, InputError
from trisim.cli import main
from trisim.io.triplets import load_questions

QUESTIONS = ["colour", "stars", "length"]
TABLES = ["workers", "probabilities", "agreement", "disputed"]


@pytest.fixture
def survey(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = one_coin_crowd([0.8] * 5, 60, 3)[0]
    table = table.assign(
        left=table["task"] // 6,
        right=table["task"] % 6,
        text="text " + table["task"].astype(str),
        colour=np.array(["red", "green", "blue"])[table["answer"]],
        stars=one_coin_crowd([0.7] * 5, 60, 5, seed=1)[0]["answer"] + 1,
        length=table["task"] + np.random.default_rng(0).normal(size=len(table)).round(2),
    ).drop(columns=["task", "answer"])
    table.to_csv("in.csv", index=False)
    return table


def vote(questions, *options, out="out.csv"):
    asked = [word for question in questions for word in ("--answer", question)]
    named = ["--task", "left", "--task", "right", "--keep", "text"]
    return main(["vote", "in.csv", *named, *asked, "--out", out, *options])


def test_several_questions_give_what_separate_votes_give(survey):
    def outputs(questions):
        assert vote(questions, *(f"--{t}-out={t}.csv" for t in TABLES)) == 0
        return [pd.read_csv(f"{name}.csv", dtype=str) for name in ["out", *TABLES]]

    together = outputs(QUESTIONS)
    assert list(together[0])[:4] == ["question", "left", "right", "answer"]
    assert list(together[0])[-1] == "text"
    assert together[0]["question"].value_counts().to_dict() == dict.fromkeys(QUESTIONS, 60)
    for question in QUESTIONS[:2]:
        for whole, alone in zip(together, outputs([question]), strict=True):
            part = whole[whole["question"] == question].drop(columns="question")
            pd.testing.assert_frame_equal(part.reset_index(drop=True), alone)


def test_answers_of_several_types_fit_a_parquet_file(survey):
    assert vote(QUESTIONS, *(f"--{t}-out={t}.parquet" for t in TABLES), out="out.parquet") == 0
    stars = pd.read_parquet("out.parquet").query("question == 'stars'")["answer"]
    assert set(stars) == set("12345")


def test_python_gives_the_commands_tables_and_takes_gold_in_each_form(survey):
    gold = survey.query("worker == 0")[["left", "right", "colour", "stars"]].head(10)
    gold.to_csv("gold.csv", index=False)
    assert vote(QUESTIONS, "--gold", "gold.csv") == 0
    expected = pd.read_csv("out.csv")
    table = trisim.read_triplets("in.csv", task=["left", "right"], answer=QUESTIONS, keep="text")
    read = trisim.read_gold("gold.csv", table, task=["left", "right"])
    for given in gold, read, {q: gold[["left", "right", q]] for q in QUESTIONS[:2]}:
        found = (model := Consensus().fit(table, given)).answers_
        assert list(found) == list(expected)
        assert found["text"].tolist() == expected["text"].tolist()
        np.testing.assert_allclose(found["confidence"], expected["confidence"], atol=1e-6)
    assert model.scale_ == {"colour": "nominal", "stars": "nominal", "length": "interval"}
    assert found.query("question == 'stars'")["answer"].map(type).eq(int).all()
    with pytest.raises(InputError, match="the gold is for 'size'"):
        Consensus().fit(table, {"size": gold})


def test_a_dict_of_tables_is_several_questions():
    tables = {name: one_coin_crowd([0.8] * 4, 30, seed=n)[0] for n, name in enumerate("ab")}
    assert Consensus().fit(tables).alpha_ == {
        n: Consensus().fit(t).alpha_ for n, t in tables.items()
    }


def test_a_scale_and_levels_go_to_the_questions_that_they_fit(survey, capsys):
    assert vote(["colour", "stars"], "--scale", "ordinal") == 0
    assert capsys.readouterr().err.count("(ordinal)") == 1
    assert vote(["colour"], "--scale", "ordinal") == 2
    assert "with --levels" in capsys.readouterr().err


def test_levels_make_the_scale_ordinal():
    table = pd.DataFrame({"worker": range(5), "task": 1, "answer": ["lo", "lo", "mid", "hi", "hi"]})
    crowd = trisim.Triplets.from_frame(table, levels="lo,mid,hi")
    for method in "tempered", "majority":
        assert Consensus(method).fit(crowd).scale_ == "ordinal"
    assert Consensus("majority").fit_predict(crowd)["answer"].item() == "mid"
    assert Consensus(scale="nominal").fit(crowd).scale_ == "nominal"


def test_each_question_has_a_page_and_no_strangers_file_is_replaced(survey, tmp_path, capsys):
    (second := tmp_path / "page-2.html").write_text("mine")
    assert vote(QUESTIONS[:2], "--report", "page.html") == 2
    assert (second.read_text(), (tmp_path / "out.csv").exists()) == ("mine", False)
    second.unlink()
    for _ in range(2):
        assert vote(QUESTIONS[:2], "--report", "page.html") == 0
    assert '<a href="page-2.html" aria-current="page">stars</a>' in second.read_text("utf-8")


def test_measurements_alone_have_no_soft_labels(survey, tmp_path, capsys):
    assert vote(["length"], "--probabilities-out", "p.csv") == 2
    assert "set --scale to nominal" in capsys.readouterr().err
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize("method", ["tempered", "majority", "dawid_skene"])
@pytest.mark.parametrize("labels", [1, 4, 50])
def test_soft_labels_add_up_and_match_the_confidence(method, labels):
    table, truth = one_coin_crowd([0.7] * 8, 200, max(labels, 2), each=3)
    table["answer"], truth = table["answer"] % labels, truth % labels
    model = Consensus(method, "nominal").fit(table, pd.Series(truth[:20]))
    soft = model.probabilities_
    assert len(soft) == 200 * labels if labels < 50 else len(soft) < 200 * labels
    sums = soft.groupby("task")[["probability", "share"]].sum()
    np.testing.assert_allclose(sums if labels < 50 else sums["share"], 1)
    assert sums["probability"].max() < 1 + 1e-9
    assert (soft[["probability", "share"]] >= 0).all(axis=None)
    chosen = model.answers_.merge(soft)
    assert len(chosen) == 200
    np.testing.assert_allclose(chosen["probability"], chosen["confidence"] if labels > 1 else 1)


def test_probabilities_are_calibrated():
    table, truth = one_coin_crowd(np.linspace(0.4, 0.9, 12), 3000, 4, each=3)
    soft = Consensus().fit(table).probabilities_
    right = (soft["answer"] == truth[soft["task"]]).to_numpy()
    assert crowd_kinds.calibration_error(soft["probability"], right) < 4


@pytest.mark.parametrize("kind", ["ordinal_scale", "a_team_for_each_batch", "equal_workers"])
def test_shares_predict_unseen_answers_as_well_as_the_best_smoothing(kind):
    ours = smoothed = 0
    for seed in range(3):
        table = getattr(crowd_kinds, kind)(np.random.default_rng(seed)).answers
        hidden = table.groupby("task").sample(1, random_state=0)
        seen = table.drop(hidden.index)
        soft = Consensus("majority").fit(seen).probabilities_
        votes, given = (pd.crosstab(x["task"], x["answer"]) for x in (seen, hidden))
        ours += (
            (soft.pivot(index="task", columns="answer", values="share") - given)
            .pow(2)
            .sum(axis=None)
        )
        usual = votes.sum() / len(seen)
        tried = ((votes + k * usual).div(votes.sum(axis=1) + k, axis=0) for k in (0.5, 1, 2, 4))
        smoothed += min((shares - given).pow(2).sum(axis=None) for shares in tried)
    assert ours < smoothed * (0.97 if kind == "ordinal_scale" else 1.01)


def test_each_label_of_a_set_has_its_own_probability():
    table, truth = one_coin_crowd([0.9] * 5, 100, 4)
    table["answer"] = np.array(["[]", '["a"]', '["b"]', '["a", "b"]'])[table["answer"]]
    soft = Consensus().fit(table).probabilities_.set_index(["answer", "task"])
    for label, applies in ("a", truth % 2), ("b", truth // 2):
        assert (soft.loc[label].sub(applies, axis=0).abs().mean() < 0.15).all()


ODD = {
    "one row": [(0, 0, "a")],
    "one worker": [(0, t, "ab"[t % 2]) for t in range(30)],
    "one task": [(w, 0, "ab"[w % 2]) for w in range(30)],
    "one label": [(w, t, "a") for w in range(5) for t in range(40)],
    "no two alike": [(w, t, f"{w}x{t}") for w in range(5) for t in range(40)],
    "empty sets": [(w, t, "[]" if w else '["a", "b"]') for w in range(5) for t in range(40)],
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", ODD)
def test_odd_crowds_give_every_table(name):
    model = Consensus().fit(pd.DataFrame(ODD[name]))
    assert model.probabilities_[["probability", "share"]].notna().all(axis=None)
    found = model.agreement_.dropna(subset=["value", "low"])
    assert found["value"].between(found["low"], found["high"]).all()
    assert len(model.groups_) == len(model.disputed_) == 0


def scales_said(capsys):
    return re.findall(r"Krippendorff's alpha \S+?(?:,| \((\w+)\))", capsys.readouterr().err)


def test_a_scale_can_name_its_question_as_the_advice_does(survey, capsys):
    assert vote(QUESTIONS) == 0
    assert "set --scale to length=nominal" in capsys.readouterr().err
    assert vote(QUESTIONS, "--scale", "stars=ordinal") == 0
    assert scales_said(capsys) == ["", "ordinal", "interval"]
    assert vote(QUESTIONS, "--scale", "stars=nominal", "--scale", "ordinal") == 0
    assert scales_said(capsys) == ["", "", "ordinal"]
    unknown = "'strs', which is not a question"
    for wrong, cause in ("strs=ordinal", unknown), ("stars=rank", "'rank'"):
        assert vote(QUESTIONS, "--scale", wrong) == 2
        assert cause in capsys.readouterr().err


def test_each_worded_question_takes_the_levels_that_fit_it_best(survey, capsys):
    survey["shade"] = survey["colour"].replace("red", "pink")
    survey.to_csv("in.csv", index=False)
    orders = [["red", "green", "blue"], ["blue", "pink", "green"]]
    read = load_questions(
        "in.csv", task=["left", "right"], answer=["shade", "colour"], levels=orders
    )
    assert [list(one.data.answers) for one in read.values()] == orders[::-1]
    given = [f"--levels={','.join(order)}" for order in orders]
    assert vote(["colour", "shade", "stars"], *given) == 0
    assert scales_said(capsys) == ["ordinal", "ordinal", ""]
    assert vote(["colour"], *given) == 2
    assert "--levels blue,pink,green is no question's order" in capsys.readouterr().err


def test_one_gold_column_is_never_given_to_two_questions(survey, capsys):
    survey.assign(shade=survey["colour"], gold="red").to_csv("in.csv", index=False)
    for named in [], ["--gold-column", "gold"]:
        assert vote(["colour", "shade"], *named) == 2
        assert "pass --gold-column ''" in capsys.readouterr().err
    assert vote(["colour", "shade"], "--gold-column", "") == 0


def test_one_questions_gold_is_not_read_as_anothers(survey, capsys):
    survey.assign(shade=survey["colour"]).to_csv("in.csv", index=False)
    gold = {"question": ["colour", "shade"], "left": 0, "right": [0, 1], "answer": ["red", ""]}
    pd.DataFrame(gold).to_csv("gold.csv", index=False)
    assert vote(["colour", "shade"], "--gold", "gold.csv") == 0
    assert "Found no gold for shade." in capsys.readouterr().err
    pd.DataFrame(gold).head(1).to_csv("gold.csv", index=False)
    assert vote(["shade"], "--gold", "gold.csv") == 2
    assert "found no gold for shade" in capsys.readouterr().err


@pytest.mark.parametrize(
    "named", ["--task question", "--task question --task right", "--task id --keep question"]
)
def test_the_output_reads_back_as_gold_where_a_column_is_called_question(survey, capsys, named):
    survey.assign(question=survey["text"], id=survey["text"]).to_csv("in.csv", index=False)
    command = f"vote in.csv {named} --answer colour --answer stars --out".split()
    assert main([*command, "gold.csv"]) == main([*command, "out.csv", "--gold", "gold.csv"]) == 0
    assert capsys.readouterr().err.count("60 settled by gold") == 2


def test_an_error_names_its_question(survey, capsys):
    survey.assign(why="").to_csv("in.csv", index=False)
    assert vote(["colour", "why"]) == 2
    assert "error: why: in.csv: no row has" in capsys.readouterr().err


def test_an_empty_table_of_disputes_is_explained(survey, capsys):
    assert vote(["colour"], "--disputed-out", "d.csv") == 0
    assert "d.csv has no rows" in capsys.readouterr().err
