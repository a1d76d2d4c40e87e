"""docs/make_results.py, on a made-up run."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
PAGE = (
    "Kept.\n<!-- results: mine -->\nold\n<!-- end -->\n<!-- results: paper1/t b -->\n<!-- end -->\n"
)


def test_pages_are_made_from_a_run_and_checked_against_it(tmp_path):
    def make(*options):
        command = [sys.executable, tmp_path / "docs/make_results.py", "ratings", *options]
        return subprocess.run(command, capture_output=True, text=True)

    for folder in (
        "docs/results",
        "docs/images",
        "results/sections",
        "results/paper1",
        "results/paper2",
    ):
        (tmp_path / folder).mkdir(parents=True)
    shutil.copy(DOCS / "make_results.py", tmp_path / "docs")
    page, results = tmp_path / "docs/results/ratings.md", tmp_path / "results"
    page.write_text(PAGE)
    assert "Run the workflow first" in make().stderr

    found = [{"subject": "Films", "verdict": "mixed", "stand_in": "simulated"}]
    claims = [{"statement": "So", "ours": ours, "findings": found} for ours in (False, True)]
    (results / "sections/mine.json").write_text(json.dumps({"parts": [{"claims": claims}]}))
    (results / "paper1/t.md").write_text("T\n\n| h |\n| - |\n| a |\n| b |\n")
    for name in re.findall(r"paper\d/\w+\.png", (DOCS / "make_results.py").read_text()):
        (results / name).write_text(name)
    assert make("--check").returncode == 1
    assert page.read_text() == PAGE
    assert make().returncode == make("--check").returncode == 0
    made = page.read_text()
    assert made.startswith("Kept.") and made.count("| So | With simulated: mixed. |") == 2
    assert "| b |" in made and "| a |" not in made and "old" not in made
    assert (tmp_path / "docs/images/ratings-by-slice.png").read_text() == "paper1/slices.png"
