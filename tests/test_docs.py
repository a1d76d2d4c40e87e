"""The manual's examples run as typed, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from trisim.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
RELEASED = sorted((ROOT / "tests" / "released").rglob("*.md"))  # these must keep running
RUN_HERE = [page for page in PAGES + RELEASED if page.parent.name != "tutorials"]
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def examples(page):
    """Python blocks, and `trisim` commands other than `run`, which would need the network."""
    for language, code in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            yield code
        else:
            commands = (shlex.split(line, True) for line in code.replace("\\\n", "").splitlines())
            yield from (c[1:] for c in commands if c[:1] == ["trisim"] and c[1] != "run")


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in RUN_HERE if any(examples(page))], ids=name)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    variables = {}
    for example in examples(page):
        if isinstance(example, str):
            exec(example, variables)
        else:
            assert main(example) == 0, example


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    linked = re.findall(r"\]\(([^)#]+)\)", PAGES[0].read_text("utf-8").partition("## Manual")[2])
    assert not {name(page) for page in PAGES[1:]} - set(linked)
