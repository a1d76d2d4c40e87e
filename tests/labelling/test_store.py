"""The queue's file: its durability, its groups of duplicates, and others who use or replace it."""

import re
import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path, PureWindowsPath
from threading import Event
from unittest.mock import Mock

import pandas as pd
import pytest

import trisim
from trisim.core.errors import InputError
from trisim.labelling.api import LabellingQueue
from trisim.labelling.session import Session
from trisim.labelling.store import database
from trisim.labelling.store.database import ReplacedError
from trisim.labelling.store.records import Layout


def labels(queue):
    return queue.export().set_index("id")["label"].to_dict()


def merges(queue):
    return queue.duplicates().set_index("id")["duplicate_of"].to_dict()


def answer(queue, **given):
    queue.record({"id": list(given), "answer": list(given.values())}, labeller="ann")


@pytest.fixture
def small(tmp_path):
    texts = ["Ship aground", "ship aground", "Ship  aground", "Wheat falls", "Tug sinks", "Rain"]
    with LabellingQueue.start(tmp_path / "q", {"id": [*"abcdef"], "text": texts}, "ship") as queue:
        yield queue


def test_every_commit_is_synced_to_disk(queue):
    with queue._lender.writing() as db:
        names = ("synchronous", "fullfsync", "journal_mode")
        assert [db.sql.execute(f"PRAGMA {name}").fetchone()[0] for name in names] == [
            3,
            1,
            "delete",
        ]


def test_only_the_store_has_sql_and_no_interface_opens_a_transaction():
    package = Path(trisim.__file__).parent
    for path in [*package.glob("labelling/**/*.py"), *package.glob("cli/order/*.py")]:
        source = path.read_text("utf-8")
        if path.parent.name != "store":
            assert not re.search(r"\.execute(many|script)?\(|db\.sql\b", source), path
        if path.parent.name in ("order", "web"):
            assert not re.search(r"\._lender\b|\.(reading|writing)\(", source), path


def test_a_parted_record_is_read_next_and_keeps_the_evidence_for_the_stop(small):
    shown = merges(small)["b"]
    small.record(small.next(3).assign(answer=0))
    with small._lender.reading() as db:
        drawn = db.loans.handed_out(db.settings["pile"])
    small.part("b")
    assert "b" not in labels(small)
    assert labels(small)[shown] == 0
    assert (small.status().documents, small.status().duplicates) == (5, 1)
    assert small.next(1)["id"].tolist() == ["b"]
    with small._lender.reading() as db:
        assert db.loans.handed_out(db.settings["pile"]) == drawn
    assert len(small.export(unlabelled=True)) == 6
    small.add({"id": ["g"], "text": ["Hail"]})
    assert "b" not in merges(small)


def test_joining_and_parting_lose_no_answer_and_lend_no_label(small):
    answer(small, e=1, f=1, a=0)
    assert small.join("d", "e") == "e"  # the one that has been read
    assert small.join("f", "d") == "f"
    assert labels(small) == {"f": 1, "d": 1, "e": 1, "a": 0, "b": 0, "c": 0}
    assert small.duplicates().query("by_hand")["id"].tolist() == ["d", "e"]
    assert (small.status().documents, small.status().labelled, len(small.answers())) == (2, 2, 3)
    assert small.next(5).empty
    with pytest.raises(InputError, match="opposite labels"):
        small.join("b", "d")
    with pytest.raises(InputError, match="Part the others instead: d, e"):
        small.part("f")
    with LabellingQueue(small.path) as other:
        other.part("d")
        other.part("e")
    assert labels(small) == {"f": 1, "e": 1, "a": 0, "b": 0, "c": 0}
    assert small.next(5)["id"].tolist() == ["d"]
    for id, message in {"d": "no duplicates", "z": "no record 'z'"}.items():
        with pytest.raises(InputError, match=message):
            small.part(id)


def test_a_joined_documents_own_duplicates_follow_it(small):
    before = merges(small)
    small.join("f", "a")
    small.add({"id": ["g"], "text": ["SHIP AGROUND"]})
    assert merges(small) == dict.fromkeys("abcg", "f")
    small.part(before["b"])
    assert merges(small).items() >= before.items()


def test_one_answer_is_changed_alone_and_a_skip_is_answered(queue):
    ann, ids = Session(queue._lender, "ann"), []
    for outcome in ("no", "skip", "no"):
        ids.append((task := ann.advance()).id)
        ann.answer(task.loan, outcome, f"note {len(ids)}", "Wrong design")
    again = Session(queue._lender, "ANN")
    again.change(ids[0], "yes", "note 1")
    again.change(ids[1], "no", "read at last", "Animals")
    assert labels(queue) == dict(zip(ids, [1, 0, 0], strict=True))
    with queue._lender.reading() as db:
        assert db.remarks.skipped() == []
        assert {one.note: one.reason for one in db.remarks.all()} == {
            "note 1": "",
            "read at last": "Animals",
            "note 3": "Wrong design",
        }
    with pytest.raises(InputError, match="neither answered nor skipped"):
        ann.change(ann.advance().id, "yes", "")


@pytest.mark.parametrize("how", ["copied", "moved", "diverged", "released"])
def test_nothing_is_saved_once_the_file_is_replaced(queue, tmp_path, how):
    ann = Session(queue._lender, "ann")
    task, backup = ann.advance(), shutil.copyfile(queue.path, tmp_path / "backup")
    answer(queue, **{"001": 1})
    if how == "diverged":  # it has had as many commits
        with LabellingQueue(backup) as other:
            answer(other, **{"002": 1})
    if how == "released":
        shutil.copyfile(Path(__file__).parents[1] / "cases/queue/version2.sqlite", backup)
    content = backup.read_bytes()
    (shutil.move if how == "moved" else shutil.copyfile)(backup, queue.path)
    for action in (lambda: ann.answer(task.loan, "yes"), ann.advance, queue.export):
        with pytest.raises(ReplacedError, match="was replaced"):
            action()
    assert queue.path.read_bytes() == content


def test_a_writer_that_waits_for_an_outside_reader_holds_up_no_reader(queue, monkeypatch):
    is_waiting, may_retry = Event(), Event()

    def pause(_):  # between the writer's tries
        is_waiting.set()
        may_retry.wait()

    monkeypatch.setattr(database, "time", Mock(wraps=time, sleep=pause))
    with closing(sqlite3.connect(queue.path)) as outside, ThreadPoolExecutor(1) as pool:
        outside.execute("BEGIN").execute("SELECT count(*) FROM documents").fetchall()
        writer = pool.submit(answer, queue, **{"001": 1})
        writer.add_done_callback(lambda _: is_waiting.set())
        try:
            is_waiting.wait()
            assert (queue.status().labelled, writer.done()) == (0, False)
        finally:
            outside.rollback()
            may_retry.set()
        writer.result()
    assert labels(queue) == {"001": 1}


def test_a_batch_goes_to_the_name_as_the_queue_spells_it_until_it_is_closed(queue):
    answer(queue, **{"001": 1})
    assert queue.next(1, labeller="ANN")["worker"].tolist() == ["ann"]
    queue.close()
    with pytest.raises(InputError, match="has been closed"):
        queue.status()


def test_scores_are_stored_as_they_came():
    table = pd.DataFrame({"red": [0, 1], "score": [0.25, None]})
    corpus = trisim.Corpus(pd.Index(["a", "b"]), pd.Series(["", ""]), table.astype({"red": "int8"}))
    layout = Layout(["red"], ["score"], [])
    assert layout.corpus(layout.records(corpus, "")).features.equals(corpus.features)


def test_the_address_of_a_network_drive_names_no_host():
    drive = database.address(PureWindowsPath("//server/share/a b.sqlite"))
    assert drive == "file:////server/share/a%20b.sqlite?mode=rw"
    assert database.address(PureWindowsPath(r"C:\q")) == "file:///C:/q?mode=rw"
    with pytest.raises(sqlite3.OperationalError, match="unable to open"):  # not "invalid uri"
        sqlite3.connect(drive, uri=True)
