"""A read-only installation of the wheel, outside the checkout, as .ci/deploy makes it."""

import os
import subprocess
from pathlib import Path

import pytest

from tiny_studies import write_tiny_studies


@pytest.fixture(scope="session")
def installation():
    return Path(os.environ["TRISIM_INSTALLATION"])


@pytest.fixture(scope="session")
def trisim(installation):
    def run(folder, *arguments, succeeds=True, **variables):
        finished = subprocess.run(
            [installation / "bin/trisim", *arguments],
            cwd=folder,
            env=os.environ | variables,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert (finished.returncode == 0) == succeeds, finished.stdout
        return finished.stdout

    return run


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "my study").mkdir()
    return folder


@pytest.fixture(scope="session")
def local_run(trisim, tmp_path_factory):
    """A folder in which every study has run on this machine."""
    folder = tmp_path_factory.mktemp("local run")
    write_tiny_studies(folder)
    trisim(folder, "run", "--configfile", "my.yaml", "--cores", "2")
    return folder
