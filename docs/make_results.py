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

from trisim.studies.tables import Cells, to_markdown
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
    """A row for each claim, with the data sets under their verdicts."""

    def named(finding: dict) -> str:
        return finding["subject"] + f" ({finding['stand_in']})" * bool(finding["stand_in"])

    tables, kinds = [], [verdict for verdict in Verdict if verdict != Verdict.UNTESTED]
    for ours, title in ((False, "The paper's claims"), (True, "Our own claims")):
        rows = [
            [claim["statement"]]
            + [
                "; ".join(named(f) for f in claim["findings"] if f["verdict"] == kind)
                for kind in kinds
            ]
            for part in section["parts"]
            for claim in part["claims"]
            if claim["ours"] == ours
        ]
        header, caption = ["Claim", *map(str.capitalize, kinds)], "The report gives the evidence."
        table = to_markdown(Cells(header, rows, [], labels=5), title, caption)
        tables.append(re.sub("-{4,}", "---", re.sub(" +", " ", table)))
    return "\n".join(tables)


def made_from(results: Path, study: str) -> dict[Path, bytes]:
    """What the study's page and images should hold."""

    def block(match: re.Match[str]) -> str:
        start, name, cell, end = match.groups()
        if "/" in name:
            text = (results / f"{name}.md").read_text(encoding="utf-8")
            lines = text.splitlines(keepends=True)  # the caption and the header take four
            text = "".join(lines[:4] + [row for row in lines[4:] if f"| {cell}" in row])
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
