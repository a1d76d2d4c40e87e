"""A queue of format 1 or 2 opens whole, wherever its upgrade is killed."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from trisim.io.write import to_csv
from trisim.labelling.served import ServedQueue
from trisim.labelling.session import Session

CASES = Path(__file__).parents[1] / "cases/queue"
KEPT = {
    "settings": "name, value",
    "documents": "number, id, flags, text",
    "keywords": "*",
    "answers": "*",
    "loans": "number, document, batch, pile, due",
}
TOKENS = [f"made-up-link-for-tests-00000000{n}" for n in (1, 2, 3)]  # those of version 2
# Upgrades copy N in a fork that is killed at statement N. The tiny cache makes SQLite write to the
# file before it commits, as it does for a large queue.
KILLER = """
import os, shutil, sqlite3, sys
from itertools import count
from pathlib import Path
from trisim.labelling.store.database import Database

def connect(*arguments, real=sqlite3.connect, **options):
    db, seen = real(*arguments, **options), count()
    db.execute("PRAGMA cache_size = 1")
    db.set_trace_callback(lambda _: next(seen) == fatal and os.kill(os.getpid(), 9))
    return db

sqlite3.connect = connect
for fatal in range(0, 200, 2):
    path = Path(shutil.copyfile(sys.argv[1], f"{fatal}.sqlite"))
    if not os.fork():
        Database(path)
        os._exit(0)
    if not (status := os.wait()[1]):
        break
    print(status)
"""


def contents(path):
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return {
            table: set(db.execute(f"SELECT {kept} FROM {table}")) for table, kept in KEPT.items()
        }


def check_exports(queue, version=1):
    """They are those of the release, without the papers that it had hidden behind another."""
    released = CASES / f"version{version}-answers.csv"
    assert to_csv(queue.answers()) == released.read_text("utf-8")
    labels = pd.read_csv(CASES / f"version{version}-labels.csv", dtype=str, keep_default_na=False)
    labels = labels[~labels["id"].isin(["s2", "s3"])]
    labels = labels.loc[:, (labels != "").any()]
    assert to_csv(queue.export()[labels.columns]) == to_csv(labels)


@pytest.fixture
def version():
    return 1


@pytest.fixture
def old(tmp_path, version):
    return shutil.copyfile(CASES / f"version{version}.sqlite", tmp_path / "queue.sqlite")


@pytest.mark.parametrize("version", [2])
def test_wrong_merges_are_undone_and_read_before_the_stop(old):
    with ServedQueue(old) as queue:
        check_exports(queue, 2)
        assert queue.duplicates()[["id", "duplicate_of"]].to_numpy().tolist() == [["again", "d004"]]
        assert (queue.status().documents, queue.status().duplicates) == (43, 1)
        assert queue.next(2, labeller="bob")["id"].tolist() == ["s2", "s3"]
        again = {"id": ["x"], "text": ["Gut flora of forty mice"], "doi": ["10.5555/supplement"]}
        queue.add(again)
        assert queue.duplicates().set_index("id")["duplicate_of"]["x"] == "s2"


@pytest.mark.parametrize("version", [2])
def test_released_links_go_on_working_with_their_history_and_leave_the_file(old):
    with ServedQueue(old) as queue:
        assert [queue.link_owner(token) for token in TOKENS] == ["(lead)", "ann", "bob"]
        assert list(queue.tokens().values()) == TOKENS
        ann = Session(queue._lender, "ann", "page ann")
        assert (ann.last().id, ann.last().note) == ("d008", "ask for the full text")
        assert ann.progress().outcomes["skip"] == 1
    assert b"made-up-link" not in old.read_bytes()
    assert Path(f"{old}-links").stat().st_mode & 0o077 == 0


def test_it_opens_whole_and_carries_on(old, order):
    before = contents(old)
    with ServedQueue(old) as queue:
        check_exports(queue)
        assert all(rows <= contents(old)[table] for table, rows in before.items())
        assert set(queue.status().keywords["keyword"]) == {word for _, word in before["keywords"]}
        assert queue.add(queue.export().head(1).assign(id="again"), "tug*") == (1, 1)
        assert (queue.status().duplicates, len(queue.next(1))) == (1, 1)
    for name in ("labels", "answers"):  # what the release exported can still be replaced
        order(f"export --out {shutil.copyfile(CASES / f'version1-{name}.csv', f'{name}.csv')}")


@pytest.mark.parametrize("version", [1, 2])
def test_a_kill_at_any_statement_loses_nothing(old, version, tmp_path):
    run = subprocess.run(
        [sys.executable, "-Wignore", "-c", KILLER, old], cwd=tmp_path, capture_output=True
    )
    assert (run.stderr, set(run.stdout.split())) == (b"", {b"%d" % signal.SIGKILL})
    half_written = [journal.with_suffix(".sqlite") for journal in tmp_path.glob("*-journal")]
    assert sum(path.read_bytes() != old.read_bytes() for path in half_written) > 5
    before = contents(old)
    for path in tmp_path.glob("[0-9]*.sqlite"):
        with ServedQueue(path) as queue:
            check_exports(queue, version)
            assert list(queue.tokens().values()) == (TOKENS if version == 2 else [])
        assert all(rows <= contents(path)[table] for table, rows in before.items())


@pytest.mark.parametrize("version", [1, 2])
def test_a_read_only_file_is_read_and_left_alone(old, version, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # permissions do not stop root
    with ServedQueue(old) as queue:
        check_exports(queue, version)
        assert queue.export(unlabelled=True)["rank"].max() == queue.status().documents
        with pytest.raises(OSError, match="readonly"):
            queue.next(1)
    assert old.read_bytes() == (CASES / f"version{version}.sqlite").read_bytes()
    assert list(old.parent.iterdir()) == [old]
