"""A table as CSV for programs, and as Markdown and LaTeX for readers. Text stays text."""

import re
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from trisim.io.write import to_csv, write_outputs
from trisim.studies.report.content import TextTable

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
_WIDE = 90  # characters in a row that still fit the text block at \small


def with_paper(data: pd.DataFrame, printed: Iterable[Any], columns: list[str]) -> pd.DataFrame:
    """`data` with a paper's figures beside it, matched by the `columns` that it already has.

    A figure that matches no row gets a row of its own, at the end.
    """
    theirs = pd.DataFrame(printed, columns=columns)
    keys = dict.fromkeys([column for column in columns if column in data], object)
    ours = data.astype(keys).assign(place=range(len(data)))
    joined = ours.merge(theirs.astype(keys), "outer", list(keys))
    return joined.sort_values("place", kind="stable").drop(columns="place").infer_objects()


def save_table(stem: Path, data: pd.DataFrame, table: TextTable) -> None:
    """Write `data` in full as `stem`.csv, and `table` as `stem`.md and `stem`.tex."""
    texts = {"csv": to_csv(data, "%.8g"), "md": to_markdown(table), "tex": to_latex(table)}
    write_outputs({f"{stem}.{suffix}": text for suffix, text in texts.items()})


def to_markdown(table: TextTable) -> str:
    """A GitHub-flavoured table, padded so that it also reads as plain text."""
    rows = [[_markdown(cell) for cell in row] for row in [table.header, *table.rows]]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.ljust if side == "l" else str.rjust for side in _sides(table)]
    rule = [pad(":", width, "-") for pad, width in zip(pads, widths, strict=True)]
    lines = [
        " | ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True))
        for row in [rows[0], rule, *rows[1:]]
    ]
    body = "".join(f"| {line} |\n" for line in lines)
    return f"**{_markdown(table.title)}.** {_markdown(table.caption)}\n\n{body}"


def to_latex(table: TextTable) -> str:
    """A `longtable` to \\input."""

    def line(row: list[str]) -> str:
        return " & ".join(map(_latex, row)) + " \\\\\n"

    width = sum(max(map(len, column)) for column in zip(table.header, *table.rows, strict=True))
    size, gap = (r"\scriptsize", "3pt") if width > _WIDE else (r"\small", "5pt")
    header = " & ".join(map(_latex_heading, table.header, _sides(table)))
    head = f"\\toprule\n{header} \\\\\n\\midrule\n"
    body = "\\midrule\n".join("".join(map(line, block)) for block in table.blocks())
    title = _latex(table.title)
    return (
        "% Needs \\usepackage{booktabs,longtable}; "
        "text in other scripts than Latin needs LuaLaTeX and a font that has them.\n"
        f"\\begingroup{size}\\setlength{{\\tabcolsep}}{{{gap}}}"
        "\\setlength{\\LTcapwidth}{\\linewidth}\n"
        f"\\begin{{longtable}}{{@{{}}{_sides(table)}@{{}}}}\n"
        f"\\caption[{title}]{{{title}. {_latex(table.caption)}}} \\\\\n"
        f"{head}\\endfirsthead\n{head}\\endhead\n\\bottomrule\n\\endfoot\n"
        f"{body}\\end{{longtable}}\n\\endgroup\n"
    )


def _sides(table: TextTable) -> str:
    return ("l" * table.labels).ljust(len(table.header), "r")


def _markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))


def _latex_heading(text: str, side: str) -> str:
    """Broken into short lines, so that a heading does not widen its column."""
    lines = "\\\\".join(map(_latex, textwrap.wrap(text, 12, break_long_words=False)))
    return f"\\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{lines}\\end{{tabular}}"


def _latex(text: str) -> str:
    return re.sub("-(?=-)", "-\0", " ".join(text.split())).translate(_LATEX).replace("\0", "{}")
