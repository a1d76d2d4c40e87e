"""Settings of the teams study."""

from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from trisim.studies.config.base import DatasetEntry, Section, Source, Study, choice_of
from trisim.teams.methods import TEAM_METHODS


def _with_random(names: Any) -> Any:
    return ["random", *names] if isinstance(names, list) else names


Sizes = Annotated[list[PositiveInt], Field(min_length=1), AfterValidator(lambda s: sorted(set(s)))]


class Simulation(Section):
    workers: PositiveInt
    tasks: PositiveInt
    labels: Annotated[int, Field(ge=2)]


class Layout(Section):
    """How to read a crowd from its sources, or to simulate one."""

    member: str | None = None
    gold_member: str | None = None
    worker: str | None = None
    task: str | None = None
    answer: str | None = None
    sample: PositiveInt | None = None
    simulate: Simulation | None = None


class Dataset(Layout, DatasetEntry):
    source: Source | None = None
    gold: Source | None = None
    sizes: Sizes | None = None
    repeats: PositiveInt | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.source is None) == (self.simulate is None):
            raise ValueError("give exactly one of source and simulate")
        return self

    @property
    def layout(self) -> Layout:
        return Layout(**self.model_dump(include=set(Layout.model_fields)))

    @property
    def sources(self) -> list[Source]:
        """The answers, then the gold answers if they come apart."""
        return [source for source in (self.source, self.gold) if source] if self.source else []


class Teams(Study[Dataset]):
    sizes: Sizes
    repeats: PositiveInt
    methods: Annotated[list[str], BeforeValidator(_with_random), choice_of(TEAM_METHODS, "method")]
    combinations: list[Annotated[str, Field(pattern="^[1-5]{3}$")]]
    top: NonNegativeInt

    @property
    def titles(self) -> dict[str, str]:
        return {
            name: title + " (simulated)" * bool(self.datasets[name].simulate)
            for name, title in super().titles.items()
        }
