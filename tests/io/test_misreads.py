"""Small files of the kinds that were once misread: each is read right, or stops with a remedy."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

from trisim.cli import main
from trisim.io.corpus import read_corpus

CASES = Path(__file__).parents[1] / "cases" / "misreads"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))
# The cause that the message names, and the options that then give the expected answers.
STOPS = {
    "label-studio-no-answers.json": ("no answers in this Label Studio export", None),
    "label-studio-data-label.csv": ("--answer: 'label', 'sentiment'", ["--answer", "sentiment"]),
    "argilla-two-questions.parquet": ("--answer: 'clarity.responses', 'label.responses'", None),
    "qualtrics.csv": ("export of Qualtrics", None),
    "judges-nested.json": ("what the keys of this JSON object are", None),
    "constant-question.csv": ("20 times.*--task tweet_id", ["--task", "tweet_id"]),
    "task-is-a-category.csv": ("10 times.*--task orig_id", ["--task", "orig_id"]),
    "wide-with-y-and-n.csv": ("'Cy' has values such as 'Y'", None),
    "two-sheets.xlsx": ("sheets 'old draft', 'final'", None),
}


@pytest.mark.parametrize("name", [name for name in EXPECTED if "texts" not in EXPECTED[name]])
def test_answers(name, tmp_path, capsys):
    expected, out = EXPECTED[name], tmp_path / "out.csv"
    command = ["vote", str(CASES / name), "--method", "majority", "--out", str(out)]
    if name in STOPS:
        assert expected.get("may_stop") or expected["must_stop"]
        cause, options = STOPS[name]
        assert main(command) == 2
        assert re.search(cause, capsys.readouterr().err)
        assert not out.exists()
        if options is None:  # test_remedies.py follows these
            return
        command += options
    assert main(command) == 0
    assert "must_stop" not in expected
    answers, said = pd.read_csv(out, dtype=str, keep_default_na=False), capsys.readouterr().err
    if "majority" in expected:
        assert sorted(answers["answer"]) == sorted(expected["majority"])
    if "tasks" in expected:
        assert len(answers) == expected["tasks"]
    if "workers" in expected:
        assert f"by {expected['workers']} workers" in said


@pytest.mark.parametrize("name", [name for name in EXPECTED if "texts" in EXPECTED[name]])
def test_documents(name):
    texts = read_corpus(CASES / name).texts
    for text, phrases in zip(texts, EXPECTED[name]["texts"], strict=True):
        assert all(phrase in text for phrase in phrases.split("|"))
