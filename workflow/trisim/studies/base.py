"""The shape of every study. Its rules, its captions and its section of the report come from this.

Snakemake imports every `Study` to plan the jobs. To keep that quick, a `Study` reaches its code
through lambdas and `LazyModule`s, as the registries do.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure  # noqa: F401  (named in a string)

    from trisim.studies.verdicts import Check

R = TypeVar("R")  # a study's results on one data set
Made = TypeVar("Made")

CAPPED = "†"  # marks a similarity that stopped at the step cap


@dataclass(frozen=True)
class Cells:
    """A table's content: text for readers, and `data` in full for the CSV file."""

    header: list[str]
    rows: list[list[str]]
    data: pd.DataFrame
    labels: int = 2  # how many leading columns are words; the rest are numbers
    groups: int = 1  # a line is drawn wherever the first `groups` columns change
    note: str = ""  # added to the caption


@dataclass(frozen=True)
class Exhibit(Generic[R, Made]):
    name: str  # of its files
    title: str  # starts with "Table 2." or the like if the paper has its counterpart
    caption: str
    load: Callable[[], Callable[[Sequence[R]], Made]]


class FigureExhibit(Exhibit[R, "Figure"]):
    """Saved as PNG and PDF."""


@dataclass(frozen=True)
class TableExhibit(Exhibit[R, Cells]):
    """Saved as CSV, Markdown and LaTeX."""

    folded: bool = False


@dataclass(frozen=True)
class Topic(Generic[R]):
    """What stands under one heading: `text`, a paragraph on each data set, claims and exhibits."""

    heading: str
    exhibits: Sequence[FigureExhibit[R] | TableExhibit[R]]
    text: str = ""
    describe: Callable[[], Callable[[R], str]] | None = None
    checks: Callable[[], Sequence[Check]] = lambda: ()


@dataclass(frozen=True)
class Study(Generic[R]):
    """How a study's stored results become tables, figures and a section of the report.

    Its rule file makes `results/NAME/DATASET/INPUT.parquet` for each of `inputs`. The `reader` is
    given one data set's name and title, then those tables and any named settings as keywords.
    """

    name: str  # also its key in the config, its target, its package and its rule file
    title: str
    paper: int
    inputs: Sequence[str]
    reader: Callable[[], Callable[..., list[R]]]
    introduction: Sequence[str]  # {data} stands for the titles of the data sets
    terms: dict[str, str]  # the words that the exhibits use, with their meanings
    topics: Sequence[Topic[R]]
    table_settings: Sequence[str] = ()
    figure_settings: Sequence[str] = ()

    @property
    def folder(self) -> str:
        """For the exhibits, below results/."""
        return f"paper{self.paper}"

    def title_of(self, exhibit: Exhibit[R, Any]) -> str:
        """Both papers have a Table 4 and a Table 5, so a title names its paper."""
        numbered = exhibit.title.startswith(("Table ", "Figure "))
        return f"Paper {self.paper}, {'' if numbered else 'supplement. '}{exhibit.title}"

    @property
    def tables(self) -> list[TableExhibit[R]]:
        return [e for topic in self.topics for e in topic.exhibits if isinstance(e, TableExhibit)]

    @property
    def figures(self) -> list[FigureExhibit[R]]:
        return [e for topic in self.topics for e in topic.exhibits if isinstance(e, FigureExhibit)]

    @property
    def code_for_tables(self) -> list[Any]:
        """For `source_hash`. The section's text and claims are written with the tables."""
        texts = (load for topic in self.topics for load in (topic.describe, topic.checks))
        return [self.reader, *texts, *(e.load for e in self.tables)]

    @property
    def code_for_figures(self) -> list[Any]:
        return [self.reader, *(e.load for e in self.figures)]

    def read(self, files: list[Path], titles: dict[str, str], settings: dict[str, Any]) -> list[R]:
        from trisim.studies.stored import read_stored  # Snakemake plans without pandas

        results = []
        for dataset, title in titles.items():
            tables = {f.stem: read_stored(f) for f in files if f.parent.name == dataset}
            results += self.reader()(dataset, title, **tables, **settings)
        return results
