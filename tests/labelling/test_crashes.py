"""Real processes on one file, killed at random moments."""

import os
import random
import select
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

# Forks a labeller for each line of input, which saves starting Python each time. The labeller
# reports every answer once it is acknowledged; half of them work in batches of five.
LABELLERS = """
import os, sys
from pathlib import Path
from trisim.labelling.api import LabellingQueue
from trisim.labelling.lending import Lender
from trisim.labelling.session import Session

path = Path(sys.argv[1])
with LabellingQueue(path) as queue:
    queue.export(unlabelled=True)
for name in map(str.strip, sys.stdin):
    if os.fork():
        continue
    try:
        os.write(1, f"started {os.getpid()}\\n".encode())
        session, queue = Session(Lender(path), name), LabellingQueue(path)
        while int(name) % 2 and (task := session.advance()):
            session.answer(task.loan, "yes")
            os.write(1, f"{name} {task.id}\\n".encode())
        while len(batch := queue.next(5)) == 5:
            queue.record(batch.assign(answer=0, worker=name))
            os.write(1, "".join(f"{name} {id}\\n" for id in batch["id"]).encode())
    except Exception as error:
        os.write(2, repr(error).encode())
    os._exit(0)
"""
KILLS = int(os.environ.get("TRISIM_TEST_KILLS", "24"))
AT_ONCE = 4


@pytest.fixture(scope="module")
def corpus(corpus):
    copies = corpus.loc[corpus.index.repeat(max(40, KILLS // 8))]
    return copies.assign(
        id=range(len(copies)), text=lambda t: t["text"] + t["id"].map(" n{}".format)
    )


def test_no_acknowledged_answer_is_lost_and_no_task_is_shared(queue):
    moments = random.Random(0)
    alive, acknowledged = [], set()
    command = [sys.executable, "-c", LABELLERS, queue.path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, bufsize=0, start_new_session=True, **pipes) as parent:

        def hear(line):
            first, second = line.decode().split()
            alive.append(int(second)) if first == "started" else acknowledged.add((first, second))

        def hear_until(done):
            while not done():
                assert select.select([parent.stdout], [], [], 120)[0]
                hear(parent.stdout.readline())

        try:
            for name in range(KILLS):
                parent.stdin.write(b"%d\n" % name)
                hear_until(lambda name=name: len(alive) > min(name, AT_ONCE - 1))
                hear_until(lambda name=name: len(acknowledged) > 3 * name)
                if name < 2:  # one of each kind must get through, however slowly it starts
                    hear_until(lambda name=name: str(name) in dict(acknowledged))
                time.sleep(moments.uniform(0, 0.1))
                if len(alive) == AT_ONCE:
                    os.kill(alive.pop(moments.randrange(AT_ONCE)), signal.SIGKILL)
        finally:
            os.killpg(parent.pid, signal.SIGKILL)
        for line in parent.stdout.read().splitlines():
            hear(line)
        assert parent.stderr.read() == b""

    stored = queue.answers()
    assert acknowledged <= set(zip(stored["worker"], stored["task"], strict=True))
    assert stored["task"].is_unique
    assert set(stored["answer"]) == {0, 1}
    assert (stored[stored["answer"] == 0].groupby("worker").size() % 5 == 0).all()
    with closing(sqlite3.connect(queue.path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        twice = """SELECT count(*) FROM loans AS a JOIN loans AS b USING (document)
            WHERE a.number < b.number AND (a.due = 0 OR a.batch NOT NULL)"""
        assert db.execute(twice).fetchone() == (0,)
