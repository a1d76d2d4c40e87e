"""Writes a study's tables and its section of the report.

Each table is written as CSV for programs, and as Markdown and LaTeX for readers.
"""

import json
import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from trisim.io.write import to_csv
from trisim.report.text import listing
from trisim.studies.base import Exhibit, Table, study_named

# A bracket is markup only where it could close a link or open a footnote.
_MARKDOWN = re.compile(r"[\\`*_<>|&$~]|\](?=[(\[:])|\[(?=\^)")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    # After a row's closing \\, a bare [ or * would be read as its argument.
    | {character: "{" + character + "}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
        "†": r"\dag{}",
        "Δ": r"$\Delta$",
        "\N{MINUS SIGN}": "$-$",
        "\N{MULTIPLICATION SIGN}": r"$\times$",
        "\N{EN DASH}": "--",
    }
)
_WIDE = 90  # A LaTeX table with more characters in a row than this gets a smaller font.


@dataclass(frozen=True)
class Cells:
    """A table's content: text for readers, and `data` in full for the CSV file."""

    header: list[str]
    rows: list[list[str]]
    data: pd.DataFrame | list[dict[str, Any]]
    labels: int = 2  # how many leading columns are words; the rest are numbers
    groups: int = 1  # a line is drawn wherever the first `groups` columns change
    note: str = ""  # This text is appended to the caption.

    @property
    def blocks(self) -> list[list[list[str]]]:
        """The rows, in runs that share their first `groups` cells."""
        return [list(run) for _, run in groupby(self.rows, lambda row: row[: self.groups])]

    @property
    def sides(self) -> str:
        """Each column's alignment, as "l" or "r"."""
        return ("l" * self.labels).ljust(len(self.header), "r")

    def texts(self, title: str, caption: str) -> tuple[str, str, str]:
        """The table as CSV, Markdown and LaTeX."""
        csv, caption = to_csv(pd.DataFrame(self.data), "%.8g"), caption + self.note
        return csv, to_markdown(self, title, caption), to_latex(self, title, caption)

    def for_page(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("header", "blocks", "labels", "groups")}


def tables_and_section(
    study: str,
    files: list[Path],
    titles: dict[str, str],
    stand_ins: dict[str, str],
    settings: dict[str, Any],
) -> tuple[str, ...]:
    """Return each table as CSV, Markdown and LaTeX, and then the study's report section as JSON."""
    outline = study_named(study)
    results, texts = outline.read(files, titles, settings), list[str]()

    def shown(exhibit: Exhibit) -> dict[str, Any]:
        title, caption = outline.title_of(exhibit), outline.captions[exhibit.name]
        item: dict[str, Any] = {
            "title": title,
            "caption": caption,
            "files": outline.files_of(exhibit),
        }
        if isinstance(exhibit, Table):
            cells = outline.make(exhibit, results)
            texts.extend(cells.texts(title, caption))
            item |= {"caption": caption + cells.note, "collapsed": exhibit.collapsed}
            item |= cells.for_page()
        return item

    parts = [
        {
            "heading": topic.heading,
            "paragraphs": list(filter(None, [topic.text, *map(topic.describe, results)])),
            "claims": [check.on(results, stand_ins) for check in topic.checks()],
            "exhibits": list(map(shown, topic.exhibits)),
        }
        for topic in outline.topics
    ]
    introduction = [text.format(data=listing(titles.values())) for text in outline.introduction]
    section = {"title": outline.title, "paper": outline.paper, "terms": outline.terms}
    return *texts, json.dumps(section | {"paragraphs": introduction, "parts": parts})


def with_paper(data: Any, printed: Iterable[Any], columns: list[str]) -> pd.DataFrame:
    """Join the paper's `printed` numbers to our `data`, on the `columns` that both have.

    A printed number that matches none of our rows gets a row of its own, at the end.
    """
    data, theirs = pd.DataFrame(data), pd.DataFrame(printed, columns=columns)
    keys = dict.fromkeys([column for column in columns if column in data], object)
    ours = data.astype(keys).assign(place=range(len(data)))
    joined: pd.DataFrame = ours.merge(theirs.astype(keys), "outer", list(keys))
    return joined.sort_values("place", kind="stable").drop(columns="place").infer_objects()


def to_markdown(table: Cells, title: str, caption: str) -> str:
    """Format a table as GitHub Markdown, padded so that it also reads well as plain text."""
    rows = [[_markdown(cell) for cell in row] for row in [table.header, *table.rows]]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.ljust if side == "l" else str.rjust for side in table.sides]
    rule = [pad(":", width, "-") for pad, width in zip(pads, widths, strict=True)]
    lines = [
        " | ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True))
        for row in [rows[0], rule, *rows[1:]]
    ]
    body = "".join(f"| {line} |\n" for line in lines)
    return f"**{_markdown(title)}.** {_markdown(caption)}\n\n{body}"


def to_latex(table: Cells, title: str, caption: str) -> str:
    """Format a table as a LaTeX `longtable`, which a document can include with \\input."""

    def line(row: list[str]) -> str:
        return " & ".join(map(_latex, row)) + " \\\\\n"

    width = sum(max(map(len, column)) for column in zip(table.header, *table.rows, strict=True))
    size, gap = (r"\scriptsize", "3pt") if width > _WIDE else (r"\small", "5pt")
    header = " & ".join(map(_latex_heading, table.header, table.sides))
    head = f"\\toprule\n{header} \\\\\n\\midrule\n"
    body = "\\midrule\n".join("".join(map(line, block)) for block in table.blocks)
    title = _latex(title)
    return (
        "% Needs \\usepackage{booktabs,longtable}; "
        "text in other scripts than Latin needs LuaLaTeX and a font that has them.\n"
        f"\\begingroup{size}\\setlength{{\\tabcolsep}}{{{gap}}}"
        "\\setlength{\\LTcapwidth}{\\linewidth}\n"
        f"\\begin{{longtable}}{{@{{}}{table.sides}@{{}}}}\n"
        f"\\caption[{title}]{{{title}. {_latex(caption)}}} \\\\\n"
        f"{head}\\endfirsthead\n{head}\\endhead\n\\bottomrule\n\\endfoot\n"
        f"{body}\\end{{longtable}}\n\\endgroup\n"
    )


def _markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))


def _latex_heading(text: str, side: str) -> str:
    """Break a column's heading into short lines, so that it does not widen the column."""
    lines = "\\\\".join(map(_latex, textwrap.wrap(text, 12, break_long_words=False)))
    return f"\\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{lines}\\end{{tabular}}"


def _latex(text: str) -> str:
    return re.sub("-(?=-)", "-\0", " ".join(text.split())).translate(_LATEX).replace("\0", "{}")
