import time
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from trisim.cli import main
from trisim.labelling.served import ServedQueue


@pytest.fixture(scope="session")
def corpus():
    """600 made-up documents; the 10% that are positive tend to speak of the sea."""
    random = np.random.default_rng(0)
    common = [f"word{n}" for n in range(80)] + ["bank"] * 12
    sea = ["ship", "tanker", "harbour", "crew"]
    labels = np.arange(600) % 10 == 3
    texts = [
        " ".join([*random.choice(common, 8), *random.choice(sea if label else common, 2)])
        for label in labels
    ]
    return pd.DataFrame({"id": [f"{n:03}" for n in range(600)], "text": texts, "label": labels})


@pytest.fixture(autouse=True)
def wait(monkeypatch):
    """Stop the loans' clock, so that a slow machine ends no loan. Calling this moves it on."""
    clock = SimpleNamespace(now=time.time(), time=lambda: clock.now)
    for module in ("session", "store.loans"):
        monkeypatch.setattr(f"trisim.labelling.{module}.time", clock)
    return lambda seconds: setattr(clock, "now", clock.now + seconds)


@pytest.fixture
def truth(corpus):
    return corpus.set_index("id")["label"]


@pytest.fixture
def queue(tmp_path, corpus, request):
    keywords, settings = ["ship", "bank", "unicorn"], getattr(request, "param", {})
    with ServedQueue.start(tmp_path / "queue.sqlite", corpus, keywords, **settings) as queue:
        yield queue


@pytest.fixture
def order(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        name, *rest = line.split()
        assert main(["order", name, "queue.sqlite", *rest]) == status
        return "".join(capsys.readouterr())

    return run
