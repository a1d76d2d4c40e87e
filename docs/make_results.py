"""Make the manual's study results from a run of the workflow.

python docs/make_results.py STUDY... [--results FOLDER] [--check]

Each study's page says which run it is made from.
In the page, what follows `<!-- results: NAME -->` is replaced, up to `<!-- end -->`. NAME is the
study, for its verdicts; `rule`; or a table such as paper1/table2, perhaps followed by a cell that a
row must hold to be shown. The images are copies of the workflow's figures.
"""

import argparse
import json
import re
import sys
import textwrap
from collections import ChainMap
from pathlib import Path

from trisim.report.text import listing
from trisim.studies.verdicts import RULE, Verdict

DOCS = Path(__file__).parent
BLOCK = re.compile(r"(<!-- results: (\S+) ?([^\n]*?) -->\n).*?(<!-- end -->)", re.DOTALL)
IMAGES = {
    "ratings": {
        "ratings-answers.png": "paper1/answers.png",
        "ratings-by-size.png": "paper1/sizes.png",
        "ratings-by-slice.png": "paper1/slices.png",
    },
    "teams": {"answers-bought.png": "paper1/answers_bought.png"},
    "ordering": {"ordering-recall.png": "paper2/figure7.png"},
}


def verdicts(section: dict) -> str:
    """A table of the paper's claims and another of ours, with a row for each claim."""
    claims = [claim for part in section["parts"] for claim in part["claims"]]
    tables = []
    for ours, title in (False, "The paper's claim"), (True, "Our own claim"):
        rows = [
            f"| {claim['statement']} | {summary(claim['findings'])} |\n"
            for claim in claims
            if claim["ours"] == ours
        ]
        tables.append(f"| {title} | Verdicts |\n|---|---|\n{''.join(rows)}")
    return "\n".join(tables)


def summary(findings: list[dict]) -> str:
    """A sentence for the data sets with no stand-in, and one for each stand-in."""
    tested = [finding for finding in findings if finding["verdict"] != Verdict.UNTESTED]
    sentences = []
    for stand_in in sorted({finding["stand_in"] for finding in tested}):
        group, clauses = [finding for finding in tested if finding["stand_in"] == stand_in], []
        for verdict in Verdict:
            names = [finding["subject"] for finding in group if finding["verdict"] == verdict]
            if len(names) == len(group) == 1 and stand_in:
                clauses.append(verdict)
            elif len(names) == len(group) > 2:
                clauses.append(f"{verdict} on all {len(names)}")
            elif names:
                clauses.append(f"{verdict} on {listing(names) if len(group) <= 4 else len(names)}")
        sentence = (f"with {stand_in}: " if stand_in else "") + "; ".join(clauses)
        sentences.append(f"{sentence[0].upper()}{sentence[1:]}.")
    return " ".join(sentences)


def made_from(results: Path, study: str) -> dict[Path, bytes]:
    """What the study's page and images should hold."""

    def block(match: re.Match[str]) -> str:
        start, name, cell, end = match.groups()
        if "/" in name:
            text = (results / f"{name}.md").read_text(encoding="utf-8")
            lines = text.splitlines(keepends=True)  # the caption and the header take four
            rows = [row for row in lines[4:] if not cell or cell in map(str.strip, row.split("|"))]
            text = "".join(lines[:4] + rows)
        elif name == "rule":
            text = "\n\n".join(textwrap.fill(paragraph, 100) for paragraph in RULE) + "\n"
        else:
            stored = (results / f"sections/{name}.json").read_bytes()
            text = verdicts(json.loads(stored))
        return f"{start}{text}\n{end}"

    page = DOCS / f"results/{study}.md"
    images = {DOCS / "images" / to: (results / of).read_bytes() for to, of in IMAGES[study].items()}
    return {page: BLOCK.sub(block, page.read_text(encoding="utf-8")).encode()} | images


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="+", choices=IMAGES)
    parser.add_argument("--results", type=Path, default=DOCS.parent / "results")
    parser.add_argument("--check", action="store_true", help="change nothing; fail if any is stale")
    options = parser.parse_args()
    try:
        wanted = dict(ChainMap(*(made_from(options.results, study) for study in options.studies)))
    except FileNotFoundError as error:
        sys.exit(f"{error.filename} is missing. Run the workflow first.")
    stale = [path for path in wanted if not path.exists() or path.read_bytes() != wanted[path]]
    for path in stale:
        print("stale:" if options.check else "writing", path.relative_to(DOCS.parent))
        if not options.check:
            path.write_bytes(wanted[path])
    sys.exit(options.check and bool(stale))
