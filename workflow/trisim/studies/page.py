"""The workflow's report: one section from each study."""

from pathlib import Path

from trisim.report.content import Section
from trisim.report.page import write_page

_LEAD = (
    "The papers' experiments, rerun. Every verdict, and every number not marked as a paper's, is "
    "computed from the results of this run."
)


def write_report(sections: list[Path], out: Path) -> None:
    """Join the studies' section files. Their pictures' paths start from the report's folder."""
    parsed = [Section.model_validate_json(path.read_bytes()) for path in sections]
    write_page(out, "trisim: results", _LEAD, parsed, pictures=out.parent)
