"""The workflow's report: one HTML file that holds its own style and pictures, and no script."""

import base64
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from trisim import __version__
from trisim.report.page import templates
from trisim.similarity.estimators import TripletSimRank
from trisim.studies.verdicts import RULE, Verdict

_LEFT_OUT = {"url", "path", "credit"}  # The report omits these. A URL or path may hold a secret.
# The report's example, as (rater, film, stars). A and C share no film, but each agrees with B.
_EXAMPLE = [("A", 1, 5), ("B", 1, 5), ("B", 2, 5), ("C", 2, 5), ("C", 3, 1), ("D", 3, 4)]


def page(
    sections: list[Path], figures: list[Path], credits: dict[str, str], settings: dict[str, Any]
) -> str:
    """Join the studies' sections, with the figures that they show, in one page."""
    parsed = [json.loads(path.read_bytes()) for path in sections]
    for section in parsed:
        section["claims"] = [claim for part in section["parts"] for claim in part["claims"]]
    theirs = [claim for section in parsed for claim in section["claims"] if not claim["ours"]]
    counts = Counter(finding["verdict"] for claim in theirs for finding in claim["findings"])
    pictures = {f"{path.parent.name}/{path.name}": path for path in figures}
    template = templates("trisim.studies.report").get_template("studies.html.jinja")
    return template.render(
        title="Two papers on crowd work, rerun on other data",
        version=__version__,
        sections=parsed,
        counts={verdict: counts[verdict] for verdict in Verdict if verdict != Verdict.UNTESTED},
        worked_example=_worked_example,
        base64=lambda name: base64.b64encode(pictures[name].read_bytes()).decode(),
        credits=credits,
        rule=RULE,
        settings=list(_flattened(settings)),
    )


def _worked_example() -> dict[str, Any]:
    """Fit the report's small example, and list the terms of the similarity of raters A and C."""
    model = TripletSimRank(tol=1e-6).fit(_EXAMPLE)
    terms = [
        (one, other, model.tasks_.loc[one[1], other[1]], model.answers_.loc[one[2], other[2]])
        for one in _EXAMPLE
        for other in _EXAMPLE
        if (one[0], other[0]) == ("A", "C")
    ]
    return {"ratings": _EXAMPLE, "model": model, "terms": terms}


def _flattened(settings: dict[str, Any], prefix: str = "") -> Iterator[list[str]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif value not in (None, []) and key not in _LEFT_OUT:
            words = value if isinstance(value, list) else [value]
            yield [prefix + key, ", ".join(map(str, words))]
