"""The workflow's report: one HTML file that holds its own style and pictures, and no script."""

import base64
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from trisim import __version__
from trisim.io.write import write_outputs
from trisim.report.page import templates
from trisim.studies.report.content import Section, TextTable, Verdict
from trisim.studies.report.example import worked_example
from trisim.studies.verdicts import RULE

_LEFT_OUT = {"url", "path", "credit"}  # the first two may hold a token or a user's name


def write_report(
    sections: list[Path],
    figures: list[Path],
    credits: dict[str, str],
    settings: dict[str, Any],
    out: Path,
) -> None:
    """Join the studies' sections, with the figures that they show, in one page."""
    parsed = [Section.model_validate_json(path.read_bytes()) for path in sections]
    pictures = {f"{path.parent.name}/{path.name}": path for path in figures}

    def embed(name: str) -> str:
        return "data:image/png;base64," + base64.b64encode(pictures[name].read_bytes()).decode()

    theirs = [claim for section in parsed for claim in section.claims if not claim.ours]
    counts = Counter(finding.verdict for claim in theirs for finding in claim.findings)
    table = TextTable(
        title="Settings",
        caption=f"Those of this run of trisim {__version__}, without the addresses of the data.",
        header=["Setting", "Value"],
        rows=list(_flattened(settings)),
        labels=2,
    )
    template = templates("trisim.studies.report").get_template("studies.html.jinja")
    page = template.render(
        title="Two papers on crowd work, rerun on other data",
        sections=parsed,
        counts={verdict: counts[verdict] for verdict in Verdict if verdict != Verdict.UNTESTED},
        worked_example=worked_example,
        embed=embed,
        credits=credits,
        rule=RULE,
        settings=table,
    )
    write_outputs({out: page})


def _flattened(settings: dict[str, Any], prefix: str = "") -> Iterator[list[str]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif value not in (None, []) and key not in _LEFT_OUT:
            words = value if isinstance(value, list) else [value]
            yield [prefix + key, ", ".join(map(str, words))]
