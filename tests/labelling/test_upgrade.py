"""A queue of format 1 opens whole, wherever its upgrade is killed."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from trisim.io.write import to_csv
from trisim.labelling.api import LabellingQueue

CASES = Path(__file__).parents[1] / "cases/queue"
KEPT = {
    "settings": "name, value",
    "documents": "number, id, flags, text",
    "keywords": "*",
    "answers": "*",
    "loans": "number, document, batch, pile, due",
}
# Upgrades copy N in a fork that is killed at statement N. The tiny cache makes SQLite write to the
# file before it commits, as it does for a large queue.
KILLER = """
import os, shutil, sqlite3, sys
from itertools import count
from pathlib import Path
from trisim.labelling.database import Database

def connect(*arguments, real=sqlite3.connect, **options):
    db, seen = real(*arguments, **options), count()
    db.execute("PRAGMA cache_size = 1")
    db.set_trace_callback(lambda _: next(seen) == fatal and os.kill(os.getpid(), 9))
    return db

sqlite3.connect = connect
for fatal in range(100):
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


def check_exports(queue):
    for name, table in {"labels": queue.export(), "answers": queue.answers()}.items():
        assert to_csv(table) == (CASES / f"version1-{name}.csv").read_text("utf-8")


@pytest.fixture
def old(tmp_path):
    return shutil.copyfile(CASES / "version1.sqlite", tmp_path / "queue.sqlite")


def test_it_opens_whole_and_carries_on(old, order):
    before = contents(old)
    with LabellingQueue(old) as queue:
        check_exports(queue)
        assert all(rows <= contents(old)[table] for table, rows in before.items())
        assert set(queue.status().keywords["keyword"]) == {word for _, word in before["keywords"]}
        assert queue.add(queue.export().head(1).assign(id="again"), "tug*") == (1, 1)
        assert (queue.status().duplicates, len(queue.next(1))) == (1, 1)
    for name in ("labels", "answers"):  # what the release exported can still be replaced
        order(f"export --out {shutil.copyfile(CASES / f'version1-{name}.csv', f'{name}.csv')}")


def test_a_kill_at_any_statement_loses_nothing(old, tmp_path):
    run = subprocess.run([sys.executable, "-c", KILLER, old], cwd=tmp_path, capture_output=True)
    assert (run.stderr, set(run.stdout.split())) == (b"", {b"%d" % signal.SIGKILL})
    half_written = [journal.with_suffix(".sqlite") for journal in tmp_path.glob("*-journal")]
    assert sum(path.read_bytes() != old.read_bytes() for path in half_written) > 5
    before = contents(old)
    for path in tmp_path.glob("[0-9]*.sqlite"):
        with LabellingQueue(path) as queue:
            check_exports(queue)
        assert all(rows <= contents(path)[table] for table, rows in before.items())


def test_a_read_only_file_is_read_and_left_alone(old, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # permissions do not stop root
    with LabellingQueue(old) as queue:
        check_exports(queue)
        assert len(queue.export(unlabelled=True)) == queue.status().documents
        with pytest.raises(OSError, match="readonly"):
            queue.next(1)
    assert old.read_bytes() == (CASES / "version1.sqlite").read_bytes()
