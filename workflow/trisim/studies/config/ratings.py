"""Settings of the rating study."""

import re
from itertools import product
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, model_validator

from trisim.ratings.methods import BASELINES
from trisim.studies.config.base import DatasetEntry, Entries, Section, Source, Study, choice_of


def _check_ranks(ranks: tuple[int, int]) -> tuple[int, int]:
    if ranks[0] > ranks[1]:
        raise ValueError("give the first rank, then the last")
    return ranks


def _expand_patterns(patterns: list[str]) -> list[str]:
    combinations: set[str] = set()
    for pattern in patterns:
        if not re.fullmatch("[1-5x]{3}", pattern):
            raise ValueError(f"{pattern!r} is not three of 1-5 or x, such as 131 or 1xx")
        choices = ("12345" if digit == "x" else digit for digit in pattern)
        combinations.update(map("".join, product(*choices)))
    return sorted(combinations)


Ranks = Annotated[tuple[PositiveInt, PositiveInt], AfterValidator(_check_ranks)]


class Layout(Section):
    """How to read ratings from a source."""

    member: str | None = None
    worker: str | None = None
    task: str | None = None
    answer: str | None = None
    round_up: bool = False


class Dataset(Layout, DatasetEntry):
    source: Source

    @property
    def sources(self) -> list[Source]:
        return [self.source]

    @property
    def layout(self) -> Layout:
        return Layout(**self.model_dump(include=set(Layout.model_fields)))


class Slice(Section):
    tasks: Ranks
    workers: Ranks


class Sampling(Section):
    rank_tasks_among: Literal["all", "chosen_workers"]
    repeats: PositiveInt
    test_share: Annotated[float, Field(gt=0, lt=1)]


class Solver(Section):
    decay: Annotated[float, Field(gt=0, lt=1)]
    tol: PositiveFloat
    max_iter: PositiveInt


class Ratings(Study[Dataset]):
    slices: Entries[Slice]
    ranking_slice: str
    sampling: Sampling
    combinations: Annotated[list[str], Field(min_length=1), AfterValidator(_expand_patterns)]
    top: Annotated[int, Field(ge=1, le=40)]
    baselines: Annotated[list[str], choice_of(BASELINES, "baseline")]
    solver: Solver

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.ranking_slice not in self.slices:
            raise ValueError(f"ranking_slice {self.ranking_slice!r} is not one of the slices")
        if not self.comparison_slices:
            raise ValueError("slices needs at least one slice besides the ranking_slice")
        return self

    @property
    def comparison_slices(self) -> list[str]:
        return [name for name in self.slices if name != self.ranking_slice]

    @property
    def main_dataset(self) -> str:
        """Whose ranking other studies use. Adding a data set must not change it."""
        return "movielens" if "movielens" in self.datasets else min(self.datasets)
