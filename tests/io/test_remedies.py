"""Each message's remedy, followed to the letter, gives the right table."""

import gzip
import io
import json
import re
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from trisim.cli import main
from trisim.core.errors import InputError
from trisim.io.corpus import read_corpus

CASES = Path(__file__).parents[1] / "cases" / "misreads"
LONG = "worker,task,answer\nv,1,cat\nw,1,cat\nv,2,dog\nw,2,dog\n"
PETS = ["cat", "dog"]
ROWS = [line.split(",") for line in LONG.splitlines()[1:]]
RECORDS = [dict(zip(["worker", "task", "answer"], row, strict=True)) for row in ROWS]
YES_NO = (CASES / "wide-with-y-and-n.csv").read_text()
PRODIGY = {"_input_hash": 1, "_task_hash": 1, "_annotator_id": "v", "answer": "accept"}
STUDIO = "annotation_id,annotator,id,lead_time,text,notes\n1,v,1,2,a,cat\n2,v,2,2,b,dog\n"
RIS = "TY  - JOUR\nTI  - Moss\nER  - \n\nTY  - JOUR\nTI  - Bees\nER  - \n"


def lines(*records):
    return "\n".join(map(json.dumps, records))


def zipped(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("inner", content)
    return file.getvalue()


def scores(*harsh):
    return "item,Ann,Bob,Cy\n" + "".join(
        f"t{n},{8 + n % 2},{8 + n % 2},{x}\n" for n, x in enumerate(harsh)
    )


# The file, the remedy as the message gives it, the file or options that follow it, and the answers.
ANSWERS = [
    (LONG.replace("worker", "who"), "Choose one with --worker: 'who'", ["--worker", "who"], PETS),
    (LONG.replace("task", "pic"), "Choose one with --task: .*'pic'", ["--task", "pic"], PETS),
    ("user,item,a,b\nv,1,cat,x\nv,2,dog,y\n", "--answer: 'a', 'b'", ["--answer", "a"], PETS),
    ("a,b,c\nx,y,y\nx,x,y\n", "pass --layout wide", ["--layout", "wide"], ["y", "x"]),
    ("pic,v,w\na,cat,cat\nb,dog,dog\n", "pass --layout wide", ["--layout", "wide"], PETS),
    (
        "v,1,4\nv,2,5\n",
        "--worker 1 --task 2 --answer 3",
        ["--worker=1", "--task=2", "--answer=3"],
        ["4", "5"],
    ),
    (
        "v,1,4\nv,2,5\n",
        "Add one, such as worker,task,answer",
        "worker,task,answer\nv,1,4\nv,2,5\n",
        ["4", "5"],
    ),
    (LONG + "v,3,a,b\n", "put quotes around a cell", LONG + 'v,3,"a,b"\n', [*PETS, "a,b"]),
    (
        "user;item;rating\nv;1;1.250\nv;2;980,5\n",
        "no thousands separator",
        "user;item;rating\nv;1;1250\nv;2;980.5\n",
        ["1250", "980.5"],
    ),
    (
        "user,item,round,label\nv,1,1,cat\nv,1,2,cat\nv,2,1,dog\nv,2,2,dog\nw,2,1,dog\nw,2,2,dog\n",
        "If 'item' is right, pass --task item",
        ["--task", "item"],
        PETS,
    ),
    (
        "user,item,label\n" + "v,1,cat\n" * 2 + "".join(f"v,1,{n}x\nw,1,cat\n" for n in range(30)),
        "If 'item' is right, pass --task item",
        ["--task", "item"],
        ["cat"],
    ),
    (
        YES_NO,
        "spell its answers as the others do",
        YES_NO.replace(",Y", ",yes").replace(",N", ",no"),
        None,
    ),
    (YES_NO, "--answer Ann --answer Bob", ["--layout=wide", "--answer=Ann", "--answer=Bob"], None),
    (
        scores(1, 2, 1, 2, 1),
        "add it as --answer",
        ["--layout=wide", "--answer=Ann", "--answer=Bob", "--answer=Cy"],
        list("89898"),
    ),
    (
        (CASES / "qualtrics.csv").read_text(),
        "headed worker, and the questions",
        "worker,Q1,Q2\nR_0,Yes,No\nR_1,Yes,No\n",
        ["Yes", "No"],
    ),
    (
        '{"data_row": {"id": 1}, "projects": {}, "n": 1}',
        "Labelbox.*worker, task and answer",
        LONG,
        PETS,
    ),
    (
        (CASES / "judges-nested.json").read_text(),
        "Write a record for each row",
        lines(*RECORDS),
        PETS,
    ),
    (
        lines({"user": "v", "item": 1, "label": {"a": 1}}),
        "pass --answer label",
        ["--answer", "label"],
        ['{"a": 1}'],
    ),
    (STUDIO, "name their column with --answer", ["--answer", "notes"], PETS),
    (
        lines(PRODIGY | {"_view_id": "ner_manual"}),
        "a data set of choices",
        lines(PRODIGY | {"accept": ["cat"]}),
        ["cat"],
    ),
    (
        (CASES / "argilla-two-questions.parquet").read_bytes(),
        "--answer: .*'label.responses'",
        ["--answer", "label.responses"],
        ["oak", "elm", "ash"],
    ),
    ((CASES / "two-sheets.xlsx").read_bytes(), "as a file of its own", LONG, PETS),
    ("<?xml version='1.0'?><a/>", "Export it as CSV", LONG, PETS),
    (zipped(zipped(LONG)), "Unpack both", LONG, PETS),
    (gzip.compress(LONG.encode())[:-9], "Get a whole copy", gzip.compress(LONG.encode()), PETS),
]


def vote(*arguments, out):
    status = main(["vote", *map(str, arguments), "--method", "majority", "--out", str(out)])
    return pd.read_csv(out, dtype=str)["answer"].tolist() if status == 0 else status


@pytest.mark.parametrize(
    ("content", "remedy", "followed", "answers"), ANSWERS, ids=range(len(ANSWERS))
)
def test_remedies_for_answers(save, tmp_path, capsys, content, remedy, followed, answers):
    path, out = save(content), tmp_path / "out.csv"
    assert vote(path, out=out) == 2
    assert re.search(remedy, capsys.readouterr().err)
    found = (
        vote(path, *followed, out=out)
        if isinstance(followed, list)
        else vote(save(followed), out=out)
    )
    assert found == answers if answers else len(found) == 20


def test_remedies_for_a_folder(save, tmp_path, capsys):
    (folder := tmp_path / "in").mkdir()
    out = tmp_path / "out.csv"
    save("id,text,label\n1,a,cat\n2,b,dog\n", "in/ann.csv")
    save("id,text,label\n3,a,cat\n4,b,dog\n", "in/bob.csv")
    gold = save("text,label\na,cat\n", "in/gold.csv")
    assert vote(folder, out=folder / "out.csv") == 2
    assert "Choose a place outside" in capsys.readouterr().err
    assert vote(folder, out=out) == 2
    assert "Pass it as --gold" in capsys.readouterr().err
    assert vote(folder, "--gold", gold, out=out) == 2
    assert "with --task text" in capsys.readouterr().err
    assert vote(folder, "--gold", gold, "--task", "text", out=out) == PETS
    save("id,text,pet\n3,a,cat\n4,b,dog\n", "in/bob.csv")
    assert vote(folder, "--gold", gold, "--task", "text", out=out) == 2
    assert re.search("bob.csv: there is no column 'label'.*same column", capsys.readouterr().err)


@pytest.mark.parametrize(
    ("content", "remedy", "followed"),
    [
        ("Moss\nBees\n", "add a first line that says text", "text\nMoss\nBees\n"),
        ("id,gist\n1,Moss\n2,Bees\n", "`text`: 'id', 'gist'", {"text": "gist"}),
        (
            "body,content\nMoss,x\nBees,y\n",
            "Rename one of these to 'text'",
            "text,content\nMoss,x\nBees,y\n",
        ),
        ("id,text\n1,Moss\n1,Bees\n", "its own id", "id,text\n1,Moss\n2,Bees\n"),
        ("@article{a,\n  title = {Moss}\n}\n", "BibTeX.*Export as RIS", RIS),
        (RIS + "@article{a,\n  title = {Moss}\n}\n", "BibTeX.*Export as RIS", RIS),
        ('<?xml version="1.0"?><xml><records></records></xml>', "EndNote's XML.*as RIS", RIS),
        ("<?xml?>\n<PubmedArticleSet></PubmedArticleSet>", "PubMed's XML.*as RIS", RIS),
        ("1. J Ex. 2020;1:1.\n\nMoss, on walls.\n\nPMID: 12\n", "PubMed's text.*as RIS", RIS),
        ("<1>\nUI  - 12\nTI  - Moss\n", "Ovid's.*as RIS", RIS),
        (RIS.replace("ER  - \n", "", 1), "lacks its closing line.*Export the file again", RIS),
        ("id,title\n1,Ants\n" + RIS, "Save each in its own file", RIS),
    ],
    ids=range(12),
)
@pytest.mark.filterwarnings("ignore::trisim.InputWarning")
def test_remedies_for_a_corpus(save, content, remedy, followed):
    with pytest.raises(InputError, match=remedy):
        read_corpus(path := save(content))
    corpus = (
        read_corpus(path, **followed) if isinstance(followed, dict) else read_corpus(save(followed))
    )
    assert corpus.texts.tolist() == ["Moss", "Bees"]
