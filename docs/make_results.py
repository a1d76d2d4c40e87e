"""Make the manual's study results from a run of the default workflow.

python docs/make_results.py [RESULTS] [--check]

In docs/results/, what follows `<!-- results: NAME -->` is replaced, up to `<!-- end -->`. NAME is a
study, for its verdicts; `rule`; or a table such as paper1/table2, perhaps followed by a cell that a
row must hold to be shown. The images are copies of the workflow's figures.
"""

import argparse
import re
import sys
import textwrap
from pathlib import Path

from trisim.studies.report.content import Section, TextTable
from trisim.studies.report.table_formats import to_markdown
from trisim.studies.verdicts import RULE

DOCS = Path(__file__).parent
BLOCK = re.compile(r"(<!-- results: (\S+) ?([^\n]*?) -->\n).*?(<!-- end -->)", re.DOTALL)
IMAGES = {
    "ordering-recall.png": "paper2/figure7.png",
    "ratings-answers.png": "paper1/answers.png",
    "ratings-by-size.png": "paper1/sizes.png",
    "ratings-by-slice.png": "paper1/slices.png",
    "ratings-kernels.png": "paper1/kernels.png",
    "team-accuracies.png": "paper1/figure1.png",
}


def verdicts(section: Section) -> str:
    tables = []
    for ours, title in ((False, "The paper's claims"), (True, "Our own claims")):
        claims = [claim for claim in section.claims if claim.ours == ours]
        header = ["Claim", *(finding.subject for finding in claims[0].findings)]
        rows = [[c.statement, *(finding.verdict for finding in c.findings)] for c in claims]
        caption = "The report gives the evidence."
        table = TextTable(
            title=title, caption=caption, header=header, rows=rows, labels=len(header)
        )
        tables.append(to_markdown(table))
    return "\n".join(tables)


def made_from(results: Path, docs: Path = DOCS) -> dict[Path, bytes]:
    """What each page and image should hold."""

    def block(match: re.Match[str]) -> str:
        start, name, cell, end = match.groups()
        if "/" in name:
            text = (results / f"{name}.md").read_text(encoding="utf-8")
            lines = text.splitlines(keepends=True)  # the caption and the header take four
            text = "".join(lines[:4] + [row for row in lines[4:] if f"| {cell}" in row])
        elif name == "rule":
            text = textwrap.fill(RULE, 100) + "\n"
        else:
            stored = (results / f"sections/{name}.json").read_bytes()
            text = verdicts(Section.model_validate_json(stored))
        return f"{start}{text}\n{end}"

    pages = {
        page: BLOCK.sub(block, page.read_text(encoding="utf-8")).encode()
        for page in sorted(docs.glob("results/*.md"))
    }
    return pages | {docs / "images" / to: (results / of).read_bytes() for to, of in IMAGES.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="?", type=Path, default=DOCS.parent / "results")
    parser.add_argument("--check", action="store_true", help="change nothing; fail if any is stale")
    options = parser.parse_args()
    try:
        wanted = made_from(options.results)
    except FileNotFoundError as error:
        sys.exit(f"{error.filename} is missing. Run the default workflow first.")
    stale = [path for path in wanted if not path.exists() or path.read_bytes() != wanted[path]]
    for path in stale:
        print("stale:" if options.check else "writing", path.relative_to(DOCS.parent))
        if not options.check:
            path.write_bytes(wanted[path])
    sys.exit(options.check and bool(stale))
