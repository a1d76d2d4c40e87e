"""What a page is made of. Every string is plain text, escaped when it is written out."""

from enum import StrEnum
from itertools import groupby
from typing import Literal

from pydantic import BaseModel, ConfigDict


class _Content(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Verdict(StrEnum):
    SUPPORTED = "supported"
    MIXED = "mixed"
    CONTRADICTED = "contradicted"
    CANNOT_TELL = "cannot tell"
    UNTESTED = "not tested"


class Finding(_Content):
    """How a claim fared on one data set."""

    subject: str
    verdict: Verdict
    evidence: str
    stand_in: str = ""
    answer: str = ""  # to the claim's question


class Claim(_Content):
    statement: str
    source: str
    test: str
    ours: bool = False  # rather than the paper's
    question: str = ""
    findings: list[Finding]


class _Exhibit(_Content):
    title: str
    caption: str
    files: list[str] = []  # relative to the page, such as paper1/slices.png


class TextTable(_Exhibit):
    """Formatted cells. The first `labels` columns are words; the rest are numbers.

    A line is drawn wherever the first `groups` columns change.
    """

    kind: Literal["table"] = "table"
    header: list[str]
    rows: list[list[str]]
    labels: int = 1
    groups: int = 0
    folded: bool = False

    def blocks(self) -> list[list[list[str]]]:
        """The rows, in runs that share their first `groups` cells."""
        return [list(run) for _, run in groupby(self.rows, lambda row: row[: self.groups])]


class Picture(_Exhibit):
    """The first of its files is the PNG that the page shows."""

    kind: Literal["picture"] = "picture"


class Part(_Content):
    heading: str
    paragraphs: list[str] = []
    claims: list[Claim] = []
    exhibits: list[TextTable | Picture] = []


class Section(_Content):
    """One study's share of a page. A study stores it as JSON."""

    title: str
    paper: int
    paragraphs: list[str] = []
    terms: dict[str, str] = {}
    parts: list[Part] = []

    @property
    def claims(self) -> list[Claim]:
        return [claim for part in self.parts for claim in part.claims]

    @property
    def exhibits(self) -> list[TextTable | Picture]:
        return [exhibit for part in self.parts for exhibit in part.exhibits]
