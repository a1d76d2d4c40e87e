"""Write a study's tables, and its section of the report."""

from pathlib import Path
from typing import Any

from trisim.io.write import write_outputs
from trisim.report.text import listing
from trisim.studies.base import FigureExhibit, TableExhibit
from trisim.studies.config import STUDIES
from trisim.studies.report.content import Part, Picture, Section, TextTable
from trisim.studies.report.table_formats import save_table


def write_tables(
    study: str,
    files: list[Path],
    titles: dict[str, str],
    stand_ins: dict[str, str],
    settings: dict[str, Any],
    out: list[Path],
    section: Path,
) -> None:
    """From a study's results, write each table to the files of its name, and the section."""
    outline = STUDIES[study]
    results = outline.read(files, titles, settings)
    stems = {path.stem: path.with_suffix("") for path in out}

    def shown(exhibit: FigureExhibit[Any] | TableExhibit[Any]) -> Picture | TextTable:
        title, stem = outline.title_of(exhibit), f"{outline.folder}/{exhibit.name}"
        if isinstance(exhibit, FigureExhibit):
            files = [f"{stem}.png", f"{stem}.pdf"]
            return Picture(title=title, caption=exhibit.caption, files=files)
        cells = exhibit.load()(results)
        table = TextTable(
            title=title,
            files=[f"{stem}.{suffix}" for suffix in ("csv", "md", "tex")],
            caption=exhibit.caption + cells.note,
            header=cells.header,
            rows=cells.rows,
            labels=cells.labels,
            groups=cells.groups,
            folded=exhibit.folded,
        )
        save_table(stems[exhibit.name], cells.data, table)
        return table

    parts = []
    for topic in outline.topics:
        descriptions = map(topic.describe(), results) if topic.describe else ()
        part = Part(
            heading=topic.heading,
            paragraphs=list(filter(None, [topic.text, *descriptions])),
            claims=[check.on(results, stand_ins) for check in topic.checks()],
            exhibits=list(map(shown, topic.exhibits)),
        )
        parts.append(part)
    introduction = [text.format(data=listing(titles.values())) for text in outline.introduction]
    content = Section(
        title=outline.title,
        paper=outline.paper,
        paragraphs=introduction,
        terms=outline.terms,
        parts=parts,
    )
    write_outputs({section: content.model_dump_json()})
