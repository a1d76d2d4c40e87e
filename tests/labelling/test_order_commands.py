import json
import os
import pty
import select
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trisim.cli import main
from trisim.cli.order import order as group
from trisim.cli.order.screen import width, wrap
from trisim.cli.order.shared import printable
from trisim.io.table import read_table
from trisim.io.write import write_table
from trisim.labelling.api import LabellingQueue
from trisim.labelling.session import Session


@pytest.mark.parametrize("name", group.commands)
def test_help_has_an_example(order, name):
    assert f"Example: trisim order {name} " in " ".join(order(f"{name} --help").split())


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_awkward_ids_go_out_and_come_back(order, suffix):
    ids = ["=1+1", "007", "7", "NA", "船", "-x"]
    pd.DataFrame({"id": ids, "text": '=HYPERLINK("a")\nship'}).to_csv("corpus.csv", index=False)
    order("start corpus.csv --keyword ship --keep-duplicates")
    order(f"next --out batch.{suffix}")
    if suffix == "csv":
        assert not pd.read_csv("batch.csv", dtype=str).stack().str.startswith("=").any()
    write_table(read_table(f"batch.{suffix}").cells.assign(answer="Yes"), f"batch.{suffix}")
    assert "Recorded 6 new answers" in order(f"record batch.{suffix}")
    assert "Recorded 0 new answers" in order(f"record batch.{suffix}")
    order(f"export --out labels.{suffix}")
    assert sorted(read_table(f"labels.{suffix}").cells["id"]) == sorted(ids)
    assert json.loads(order("status --json"))["positives"] == 6
    assert "Every document is labelled" in order("status")
    for _ in range(2):
        assert "has no tasks" in order(f"next --out batch.{suffix}")


def annotation(worker, choice, cancelled=False):
    result = [{"from_name": "relevant", "type": "choices", "value": {"choices": [choice]}}]
    return {"completed_by": worker, "was_cancelled": cancelled, "result": result}


RESULTS = {
    "turk": "HITId,WorkerId,AssignmentStatus,Input.id,Input.answer,Answer.label,Answer.comment\n"
    "H1,a,Approved,001,,yes,fine\nH1,b,Submitted,001,,Yes,\nH1,c,Rejected,001,,spam,\n"
    "H2,a,Approved,002,,no,\nH2,b,Approved,002,,{},\n",
    "toloka": "INPUT:id\tOUTPUT:result\tASSIGNMENT:worker_id\tASSIGNMENT:status\n"
    "001\ttrue\ta\tAPPROVED\n002\tfalse\ta\tAPPROVED\n\t\t\t\n001\ttrue\tb\tSUBMITTED\n"
    "002\ttrue\tc\tREJECTED\n",
    "label studio": json.dumps(
        [
            {"id": 1, "data": {"id": "001"}, "annotations": [annotation(n, "Yes") for n in (1, 2)]},
            {"id": 2, "data": {"id": "002"}, "annotations": [annotation(1, "No")]},
            {"id": 3, "data": {"id": "003"}, "annotations": [annotation(1, "No", True)]},
        ]
    ),
    "sheet": "Round one;;;\n\nID;Rater;Relevant?;Notes\n001;a;Y;\n001;b;1;hm\n002;a;n;\n",
}


@pytest.mark.parametrize("kind", RESULTS)
def test_reads_results_as_they_come(queue, order, kind):
    Path("results").write_text(RESULTS[kind])
    order("record results")
    found = queue.export()[["id", "label", "yes", "no"]]
    assert found.to_numpy().tolist() == [["001", 1, 2, 0], ["002", 0, 0, 1]]


def test_errors_name_the_file_and_row(queue, order):
    Path("a.csv").write_text("id,answer\n001,yes\n\n002,perhaps\n")
    assert "a.csv, row 4: cannot read the answer 'perhaps'" in order("record a.csv", 2)
    Path("b.csv").write_text("id,annotator,annotation_id,lead_time,label\n100,1,1,2.5,Yes\n")
    assert "Export as JSON" in order("record b.csv", 2)
    assert "between 0 and 1" in order("status --recall 95", 2)
    assert "needs a terminal" in order("label", 2)
    assert queue.answers().empty


def test_sheets_of_two_people(queue, order):
    for name, answer in {"ann": "yes", "bob": "no"}.items():
        Path(name).write_text(f"id,answer\n001,{answer}\n")
        order(f"record {name} --labeller {name}")
    assert "Tied       1 document" in order("status --recall 90%")
    order("export --answers --out answers.csv")
    assert Path("answers.csv").read_text() == "worker,task,answer\nann,001,1\nbob,001,0\n"


@pytest.mark.parametrize("command", ["next", "export"])
def test_outputs_replace_no_work(queue, order, corpus, command):
    corpus.to_csv("corpus.csv", index=False)
    queue.next(3).assign(answer="yes").to_csv("filled.csv", index=False)
    Path("link.csv").symlink_to(queue.path)
    for name in ("corpus.csv", "filled.csv", "link.csv", "queue.sqlite"):
        before = Path(name).read_bytes()
        order(f"{command} --out {name}", 2)
        assert Path(name).read_bytes() == before
    order("record filled.csv")
    Path("empty.csv").touch()
    order(f"{command} --out empty.csv")
    for _ in range(2):
        order(f"{command} --out filled.csv")


def test_a_batch_that_cannot_be_written_is_not_lent(order):
    Path("corpus.csv").write_text("text\n" + "long " * 7000)
    order("start corpus.csv")
    assert "Excel cell" in order("next --out batch.xlsx", 2)
    assert json.loads(order("status --json"))["out"] == 0


def test_features_take_several_columns(order):
    Path("a.csv").write_text("id,x,y,z\n1,0,1,1\n2,1,0,1\n")
    assert "with 2 features" in order("start a.csv --features x y --seed 1")
    assert "0 new documents" in order("add a.csv")


@pytest.mark.parametrize(
    "line", ["release", "release --all --batch 1", "add", "export --all --answers --out a.csv"]
)
def test_options_that_do_not_go_together(queue, order, line):
    assert "--help" in order(line, 2)


def test_adding_a_file_without_ids(order):
    Path("a.csv").write_text("text\na ship\n")
    Path("b.csv").write_text("text\na tanker\n")
    order("start a.csv")
    assert "--prefix" in order("add b.csv", 2)
    assert "1 new document and 1 new keyword" in order("add --prefix b- b.csv --keyword \x1b[2J")
    assert "\x1b" not in order("status --all")


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.text("ab 船\u0301\n\r\x1b\x9b"), st.integers(2, 9))
def test_wrapped_text_is_whole_safe_and_fits(text, columns):
    safe = printable(text, "\n")
    lines = [safe[line.start : line.stop] for line in wrap(safe, columns)]
    assert "".join(lines) == safe.replace("\n", "")
    assert all(line.isprintable() and sum(map(width, line)) <= columns for line in lines)


@pytest.mark.parametrize("ending", ["q", "interrupt", "hang up"])
def test_labelling_in_a_terminal(tmp_path, ending):
    texts = ["AAAA ship tanker \x1b]0;title\x07", "BBBB ship tanker", "CCCC ship tanker"]
    documents = pd.DataFrame({"id": ["a", "b", "c"], "text": texts, "year": 1999, "x": "secret"})
    chosen = {"method": "random", "show": ["year"], "reasons": ["Too old"]}
    queue = LabellingQueue.start(tmp_path / "q", documents, ["tanker"], **chosen)
    order = queue.export(unlabelled=True)["id"].tolist()
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "trisim.cli", "order", "label", queue.path, "--labeller", "me"]
    environment = {**os.environ, "TERM": "xterm"}
    child = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment)
    os.close(theirs)
    screen = b""

    def press(keys, then_see):
        nonlocal screen
        os.write(ours, keys.encode())
        start = len(screen)
        while (then_see.upper() * 4).encode() not in screen[start:]:
            assert select.select([ours], [], [], 60)[0], screen
            screen += os.read(ours, 4096)

    try:
        press("yyy", order[0])  # typed before anything is shown, so they answer nothing
        for key, place in [
            ("y", 1),
            ("u", 0),
            ("N", 1),
            ("u", 0),
            ("2", 1),
            ("s", 2),
            ("u", 1),
            ("y", 2),
        ]:
            press(key, order[place])
        if ending == "q":
            os.write(ours, b"q")
        elif ending == "interrupt":
            child.send_signal(signal.SIGINT)
        else:
            os.close(ours)
        status = child.wait(60)
        assert ending == "hang up" or status == {"q": 0, "interrupt": 130}[ending]
    finally:
        child.kill()
        child.wait()
        if ending != "hang up":
            os.close(ours)
    with queue:
        assert queue.answers().to_numpy().tolist() == [["me", order[0], 0], ["me", order[1], 1]]
        assert queue.status().out == 0
    assert b"\x1b]0;" not in screen
    assert b"\x1b[43mtanker" in screen
    assert [part in screen for part in (b"1999", b"2 no: Too old", b"secret")] == [1, 1, 0]


def test_labelling_without_curses_points_to_the_browser(queue, order, monkeypatch):
    monkeypatch.setitem(sys.modules, "curses", None)
    assert "trisim order serve" in order("label", 2)


def test_output_redirected_in_a_legacy_encoding_is_whole(queue):
    queue.add(keywords=["船舶"])
    command = [sys.executable, "-m", "trisim.cli", "order", "status", queue.path, "--all"]
    legacy = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    assert "船舶".encode() in subprocess.check_output(command, env=legacy)


def test_a_field_to_show_must_exist(order):
    Path("a.csv").write_text("text,Year\na ship,1999\n")
    assert "the records have: Year" in order("start a.csv --show yaer", 2)
    order("start a.csv --show year --reason Old --reason old")
    with LabellingQueue("queue.sqlite") as queue:
        session = Session(queue._lender, "ann")
        assert session.advance().fields == {"Year": "1999"}
        assert session.progress().reasons == {"2": "Old"}


@pytest.mark.parametrize("row", [0, -1], ids=["corrected", "filled in"])
def test_labels_typed_into_an_export_are_not_overwritten(order, queue, row):
    queue.record(queue.next(3).assign(answer="no"))
    for _ in range(2):
        order("export --all --out labels.csv")
    labels = read_table("labels.csv").cells
    labels.loc[labels.index[row], "label"] = "yes"
    write_table(labels, "labels.csv")
    assert "may hold work" in order("export --out labels.csv", 2)
    order("record labels.csv --replace")
    assert "1 positive" in order("export --out labels.csv")


def test_a_tilde_means_home_in_every_name(order, tmp_path, monkeypatch, corpus):
    monkeypatch.setenv("HOME", str(tmp_path))
    LabellingQueue.start("~/queue.sqlite", corpus).close()
    order("next --out=~/batch.csv")
    write_table(read_table("~/batch.csv").cells.assign(answer="no"), "~/batch.csv")
    assert "may hold work" in order("next --out=~/batch.csv", 2)
    order("export --out labels.csv")
    Path("votes.csv").write_text("worker,task,answer\nw,t,a\n")
    assert main(["vote", "~/votes.csv", "--out", "votes.csv"]) == 2
    assert not Path("~").exists()


def test_an_index_called_id_holds_the_ids(tmp_path, corpus, truth):
    with LabellingQueue.start(tmp_path / "queue.sqlite", corpus.set_index("id")) as queue:
        queue.record(truth.head(4).to_frame("answer"))
        assert queue.export()["id"].tolist() == ["000", "001", "002", "003"]
