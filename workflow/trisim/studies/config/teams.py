"""Settings of the teams study."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt, model_validator

from trisim.studies.config.base import Entries, Section, Source
from trisim.teams.methods import TEAM_METHODS, look_up


def _check_methods(names: list[str]) -> list[str]:
    for name in names:
        look_up(TEAM_METHODS, name)
    return [name for name in TEAM_METHODS if name in names or name == "random"]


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


class Dataset(Layout):
    source: Source | None = None
    gold: Source | None = None
    title: str | None = None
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


class Teams(Section):
    datasets: Entries[Dataset]
    sizes: Sizes
    repeats: PositiveInt
    methods: Annotated[list[str], AfterValidator(_check_methods)]
    combinations: list[Annotated[str, Field(pattern="^[1-5]{3}$")]]
    top: NonNegativeInt

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.datasets:
            raise ValueError("datasets is empty; keep or add one, or set teams to null")
        return self

    @property
    def sources(self) -> list[Source]:
        return [source for dataset in self.datasets.values() for source in dataset.sources]

    @property
    def titles(self) -> dict[str, str]:
        return {
            name: (dataset.title or name) + " (simulated)" * bool(dataset.simulate)
            for name, dataset in self.datasets.items()
        }
