"""A real `trisim order serve`, for the tests of its page."""

import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager


def log(path):
    with closing(sqlite3.connect(path)) as db:
        query = (
            "SELECT worker, id, answer FROM answers JOIN documents ON documents.number = document"
        )
        return db.execute(query).fetchall()


@contextmanager
def serving(path, *options):
    """A real server, and its links by name."""
    command = [sys.executable, "-m", "trisim.cli", "order", "serve", path, "--port", "0", *options]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as child:
        try:
            found = {}
            while (line := child.stdout.readline()).startswith("http://127.0.0.1:"):
                address, name = line.split(maxsplit=1)
                found[name.strip()] = address
            assert found, line
            yield child, found
        finally:
            child.kill()
        assert "Traceback" not in child.stdout.read()
