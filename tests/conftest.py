import shutil

import numpy as np
import pandas as pd
import pytest

from trisim.studies.teams.ingest import simulate_crowd


@pytest.fixture
def simulated():
    """Makes the triplets and the gold answers of a simulated crowd."""

    def make(workers=12, tasks=30, labels=3, filled=1.0, seed=0):
        rng = np.random.default_rng(seed)
        answers, truth = simulate_crowd(workers, tasks, labels, rng)
        worker, task = np.nonzero(rng.random(answers.shape) < filled)
        table = pd.DataFrame({"worker": worker, "task": task, "answer": answers[worker, task]})
        return table, pd.DataFrame({"task": range(tasks), "answer": truth})

    return make


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium. For one module only: Playwright keeps an event loop running meanwhile."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """A new tab. An uncaught error in a page's script fails the test."""
    errors = []
    with browser.new_context(viewport={"width": 1200, "height": 800}) as context:
        tab = context.new_page()
        tab.on("pageerror", lambda error: errors.append(error))
        yield tab
    assert not errors
