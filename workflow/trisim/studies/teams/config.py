"""Settings of the teams study."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from trisim.studies.ratings.config import Combinations
from trisim.studies.settings import (
    AnswersDataset,
    Counts,
    Settings,
    Source,
    StudySettings,
    choice_of,
)
from trisim.teams.methods import TEAM_METHODS


def _with_random(names: Any) -> Any:
    return ["random", *names] if isinstance(names, list) else names


class Simulation(Settings):
    workers: PositiveInt
    tasks: PositiveInt
    labels: Annotated[int, Field(ge=2)]


class CrowdDataset(AnswersDataset):
    source: Source | None = None
    gold: Source | None = None
    member: str | None = None
    gold_member: str | None = None
    sample: PositiveInt | None = None
    simulate: Simulation | None = None
    sizes: Counts | None = None
    repeats: PositiveInt | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.source is None) == (self.simulate is None):
            raise ValueError("give exactly one of source and simulate")
        return self

    @property
    def stands_in(self) -> str:
        return super().stands_in or "simulated crowd" * bool(self.simulate)


class TeamSettings(StudySettings[CrowdDataset]):
    sizes: Counts
    repeats: PositiveInt
    methods: Annotated[list[str], BeforeValidator(_with_random), choice_of(TEAM_METHODS, "method")]
    combinations: Combinations
    top: NonNegativeInt

    @property
    def titles(self) -> dict[str, str]:
        """The real crowds come first."""
        titles = super().titles
        return {
            name: titles[name] + " (simulated)" * bool(self.datasets[name].simulate)
            for name in sorted(titles, key=lambda name: bool(self.stand_ins[name]))
        }
