"""Settings of the ordering study."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from trisim.ordering.methods import ORDERING_METHODS
from trisim.studies.settings import (
    Counts,
    Dataset,
    Droppable,
    Settings,
    Source,
    StudySettings,
    choice_of,
    text_means,
)


class KeywordSource(Settings):
    """A file with one keyword a line or, with `categories`, Empath's lexicon."""

    source: Source
    member: str | None = None
    categories: tuple[str, ...] = ()

    _from_path = text_means("source")


class CorpusDataset(Dataset):
    source: Source
    keywords: Droppable[KeywordSource] = None
    format: Literal["table", "orange", "goemotions"] = "table"
    members: tuple[str, ...] = ()
    label: str = "label"
    positive: str | None = None
    id: str | None = None
    text: str | None = None
    features: tuple[str, ...] = ()
    encoding: str | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.format == "table") != (self.positive is None):
            raise ValueError("give positive if format is orange or goemotions, and not otherwise")
        return self

    @property
    def stands_in(self) -> str:
        from_lexicon = bool(self.keywords and self.keywords.categories)
        return super().stands_in or "keywords from a lexicon" * from_lexicon

    @property
    def sources(self) -> list[Source]:
        return [self.source, self.keywords.source] if self.keywords else [self.source]


class Protocol(Settings):
    repeats: PositiveInt
    refit_each_until: PositiveInt
    switch_at: NonNegativeInt


class Noise(Settings):
    workers: PositiveInt
    kappa: Annotated[float, Field(ge=0, le=1)]
    tasks: PositiveInt


Methods = Annotated[list[str], choice_of(ORDERING_METHODS, "method")]


class OrderingSettings(StudySettings[CorpusDataset]):
    methods: Methods
    protocol: Protocol
    switch_sweep: list[NonNegativeInt]
    noise: Droppable[Noise]
    noisy_methods: Methods
    precision_at: Counts
    keyword_tasks: NonNegativeInt

    @model_validator(mode="after")
    def _check(self) -> Self:
        if "random" not in self.methods:
            raise ValueError("methods must include random, which the others are compared with")
        return self
