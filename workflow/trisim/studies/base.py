"""The outline of a study: a list of its tables, figures and claims, by topic of the report.

Snakemake imports every outline to plan the jobs, and does so again in each job on a cluster. To
keep that quick, an outline only names its exhibits, and imports neither pandas nor matplotlib.
"""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from trisim.studies.verdicts import Check

CAPPED = "†"  # This marks a result whose similarity fit reached `max_iter` without converging.


@dataclass(frozen=True)
class Exhibit:
    """A table or figure, made by the function `name` in the study's tables.py or figures.py.

    The function's docstring is the caption, and `name` is also the name of the files.
    """

    name: str
    title: str  # It starts with "Table 2." or the like if the paper has the same exhibit.
    collapsed: bool = False  # the report hides a table's rows until the reader asks for them
    module: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]]


class Table(Exhibit):
    module, suffixes = "tables", ("csv", "md", "tex")


class Figure(Exhibit):
    module, suffixes = "figures", ("png", "pdf")


@dataclass(frozen=True)
class Topic:
    """One heading of the report, with its text, its claims, and its tables and figures."""

    heading: str
    exhibits: Sequence[Exhibit]
    checks: Callable[[], Sequence["Check"]] = lambda: ()
    text: str = ""
    describe: Callable[[Any], str] = lambda results: ""


@dataclass(frozen=True)
class Study:
    """Describes how a study's stored results become tables, figures and a section of the report.

    The study's Snakemake rules write `results/NAME/DATASET/INPUT.parquet` for each name in
    `inputs`. For each data set, the function `read` in the study's results.py receives the data
    set's name and title, those tables, and the settings listed in `table_settings` or
    `figure_settings`.
    """

    name: str  # This also names the study's config key, Snakemake target, package and rule file.
    title: str
    paper: int
    inputs: Sequence[str]
    introduction: Sequence[str]  # {data} stands for the titles of the data sets
    terms: dict[str, str]  # the words that the exhibits use, with their meanings
    topics: Sequence[Topic]
    table_settings: Sequence[str] = ()
    figure_settings: Sequence[str] = ()

    def exhibits(self, module: str) -> list[Exhibit]:
        """Return the study's tables if `module` is "tables", or its figures if it is "figures"."""
        return [e for topic in self.topics for e in topic.exhibits if e.module == module]

    def files_of(self, exhibit: Exhibit) -> list[str]:
        """Return the path of the exhibit's file in each format, relative to results/."""
        return [f"paper{self.paper}/{exhibit.name}.{suffix}" for suffix in exhibit.suffixes]

    def title_of(self, exhibit: Exhibit) -> str:
        """Prefix an exhibit's title with its paper, since both papers have a Table 4 and 5."""
        numbered = exhibit.title.startswith(("Table ", "Figure "))
        return f"Paper {self.paper}, {'' if numbered else 'supplement. '}{exhibit.title}"

    @cached_property
    def captions(self) -> dict[str, str]:
        """Each exhibit's caption by its name, read from the source without importing it."""
        captions = {}
        for module in "tables", "figures":
            source = ast.parse((Path(__file__).parent / self.name / f"{module}.py").read_bytes())
            functions = {f.name: f for f in source.body if isinstance(f, ast.FunctionDef)}
            for exhibit in self.exhibits(module):
                docstring = ast.get_docstring(functions[exhibit.name]) or ""
                captions[exhibit.name] = " ".join(docstring.split())
        return captions

    def read(self, files: list[Path], titles: dict[str, str], settings: Any) -> list[Any]:
        """Load the results of every data set in `titles` from the study's Parquet files."""
        import pandas as pd

        results = []
        for dataset, title in titles.items():
            tables = {f.stem: pd.read_parquet(f) for f in files if f.parent.name == dataset}
            results += _load(self.name, "results", "read")(dataset, title, **tables, **settings)
        return results

    def make(self, exhibit: Exhibit, results: list[Any]) -> Any:
        return _load(self.name, exhibit.module, exhibit.name)(results)


def study_named(name: str) -> Study:
    study: Study = _load(name, "report", "STUDY")
    return study


def _load(study: str, module: str, name: str) -> Any:
    return getattr(import_module(f"trisim.studies.{study}.{module}"), name)
