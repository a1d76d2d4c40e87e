"""What a page is made of. Every string is plain text, escaped when it is written out."""

from collections import Counter
from enum import StrEnum
from itertools import groupby
from typing import Literal

from pydantic import BaseModel, ConfigDict


class _Content(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Verdict(StrEnum):
    HELD = "held"
    WITHIN_NOISE = "within noise"
    PARTLY = "partly held"
    FAILED = "did not hold"
    UNTESTED = "not tested"


class Finding(_Content):
    """How a claim fared on one data set."""

    subject: str
    verdict: Verdict
    evidence: str


class Claim(_Content):
    statement: str
    source: str
    test: str
    ours: bool = False  # rather than the paper's
    findings: list[Finding]

    @property
    def overall(self) -> Verdict:
        """Held or failed, if so on every data set that could test it. Any mixture is PARTLY."""
        verdicts = {finding.verdict for finding in self.findings} - {Verdict.UNTESTED}
        if len(verdicts) > 1 or verdicts - {Verdict.HELD, Verdict.FAILED}:
            return Verdict.PARTLY
        return verdicts.pop() if verdicts else Verdict.UNTESTED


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
    paragraphs: list[str] = []
    parts: list[Part] = []

    @property
    def claims(self) -> list[Claim]:
        return [claim for part in self.parts for claim in part.claims]

    @property
    def exhibits(self) -> list[TextTable | Picture]:
        return [exhibit for part in self.parts for exhibit in part.exhibits]

    @property
    def outcomes(self) -> list[tuple[str, list[Claim]]]:
        """The section in a few sentences: the words that start each, and the claims it lists."""
        theirs = [claim for claim in self.claims if not claim.ours]
        ours = Counter(claim.overall for claim in self.claims if claim.ours)
        openings = {
            Verdict.HELD: "Held on every data set:",
            Verdict.FAILED: "Failed on every data set:",
            Verdict.PARTLY: "Mixed or unsettled:",
        }
        sentences = [
            (words, claims)
            for verdict, words in openings.items()
            if (claims := [claim for claim in theirs if claim.overall == verdict])
        ] or [("This run tests none of the paper's claims.", [])]
        if tested := ours.total() - ours[Verdict.UNTESTED]:
            held = f"{ours[Verdict.HELD]} of {tested} held on every data set"
            sentences.append((f"Our own claims: {held}; {ours[Verdict.FAILED]} failed on all.", []))
        return sentences
