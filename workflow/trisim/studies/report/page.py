"""The workflow's report: one section from each study."""

import base64
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from trisim import __version__
from trisim.io.write import write_outputs
from trisim.report.page import templates
from trisim.studies.report.content import Section, TextTable, Verdict
from trisim.studies.verdicts import RULE

_PRIVATE = {"url", "path"}  # may hold a token or a user's name


def write_report(
    sections: list[Path], figures: list[Path], settings: dict[str, Any], out: Path
) -> None:
    """Join the studies' sections, with the figures that they show, in one page."""
    parsed = [Section.model_validate_json(path.read_bytes()) for path in sections]
    pictures = {f"{path.parent.name}/{path.name}": path for path in figures}
    table = TextTable(
        title="Settings",
        caption="Those of this run, without the addresses and paths of the data.",
        header=["Setting", "Value"],
        rows=list(_flattened(settings)),
        labels=2,
    )

    def embed(name: str) -> str:
        return "data:image/png;base64," + base64.b64encode(pictures[name].read_bytes()).decode()

    template = templates("trisim.studies.report").get_template("studies.html.jinja")
    words = {"title": "trisim: results", "lead": _lead(parsed, settings["seed"]), "rule": RULE}
    page = template.render(words, sections=parsed, settings=table, embed=embed)
    write_outputs({out: page})


def _lead(sections: list[Section], seed: int) -> str:
    counts = Counter(c.overall for section in sections for c in section.claims if not c.ours)
    return (
        "The papers' experiments, rerun on other data. Of their "
        f"{counts.total() - counts[Verdict.UNTESTED]} claims that this run tests, "
        f"{counts[Verdict.HELD]} held on every data set and {counts[Verdict.FAILED]} failed on "
        "all of them. Every number not marked as a paper's comes from this run of trisim "
        f"{__version__}, with seed {seed}."
    )


def _flattened(settings: dict[str, Any], prefix: str = "") -> Iterator[list[str]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif value not in (None, []) and key not in _PRIVATE:
            words = value if isinstance(value, list) else [value]
            yield [prefix + key, ", ".join(map(str, words))]
