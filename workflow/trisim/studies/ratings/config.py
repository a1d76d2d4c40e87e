"""Settings of the rating study."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, model_validator

from trisim.ratings.methods import BASELINES
from trisim.similarity.combiners import STEEPNESS_RANGE, expand_combinations, format_combination
from trisim.studies.ratings import ALL
from trisim.studies.settings import (
    AnswersDataset,
    Droppable,
    Entries,
    Settings,
    Source,
    StudySettings,
    choice_of,
    text_means,
)


def _check_ranks(ranks: tuple[int, int]) -> tuple[int, int]:
    if ranks[0] > ranks[1]:
        raise ValueError("give the first rank, then the last")
    return ranks


def _expand_patterns(patterns: list[str]) -> list[str]:
    return sorted({format_combination(c) for each in patterns for c in expand_combinations(each)})


# A combination is written as three digits: its worker, task and answer combiners.
Combinations = Annotated[list[str], AfterValidator(_expand_patterns)]
Ranks = Annotated[tuple[PositiveInt, PositiveInt], AfterValidator(_check_ranks)]
Share = Annotated[float, Field(gt=0, le=1)]
Decay = Annotated[float, Field(gt=0, lt=1)]

MOST_STORED_WORKERS = 300  # a larger slice's matrices would take more disk than its predictions


class RatingDataset(AnswersDataset):
    source: Source
    member: str | None = None
    round_up: bool = False
    whole: bool = False


class Slice(Settings):
    """Plain `all` in its place is the whole data set."""

    tasks: Ranks | Literal["all"]
    workers: Ranks | Literal["all"]

    _from_all = text_means("tasks", "workers")

    @property
    def is_large(self) -> bool:
        return self.workers == ALL or self.workers[1] - self.workers[0] >= MOST_STORED_WORKERS


class Sampling(Settings):
    rank_tasks_among: Literal["all", "chosen_workers"]
    repeats: PositiveInt
    test_share: Annotated[float, Field(gt=0, lt=1)]


class Solver(Settings):
    decay: Decay | tuple[Decay, Decay, Decay]
    tol: PositiveFloat
    max_iter: PositiveInt
    p: Annotated[float, Field(ge=0, le=1)]
    steepness: Annotated[float, Field(ge=STEEPNESS_RANGE[0], le=STEEPNESS_RANGE[1])]
    iterations: Droppable[PositiveInt]


class Thinned(Settings):
    fill: Entries[Share]  # by the name of the slice
    repeats: PositiveInt
    combinations: Combinations


class FullSize(Settings):
    workers: PositiveInt
    tasks: PositiveInt
    count: PositiveInt
    combinations: Combinations

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not max(self.workers, self.tasks) <= self.count <= self.workers * self.tasks // 2:
            raise ValueError("count must give everyone a rating, and fill at most half the cells")
        return self


class Whole(Settings):
    shares: Annotated[list[Share], AfterValidator(lambda shares: sorted({*shares, 1.0}))]
    repeats: PositiveInt
    combinations: Combinations
    max_iter: PositiveInt
    full_size: FullSize


class RatingSettings(StudySettings[RatingDataset]):
    slices: Entries[Slice]
    ranking_slice: str
    sampling: Sampling
    combinations: Annotated[Combinations, Field(min_length=1)]
    also: Annotated[Combinations, Field(max_length=15)]  # they go into a file's name
    top: Annotated[int, Field(ge=1, le=40)]
    baselines: Annotated[list[str], choice_of(BASELINES, "baseline")]
    solver: Solver
    thinned: Thinned
    whole: Whole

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
        """The one whose ranking the teams study uses. It stays MovieLens when others are added."""
        return "movielens" if "movielens" in self.datasets else min(self.datasets)
