"""Settings of the ordering study."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt, model_validator

from trisim.ordering.methods import METHODS
from trisim.studies.config.base import Droppable, Entries, Section, Source


def _check_methods(names: list[str]) -> list[str]:
    if unknown := [name for name in names if name not in METHODS]:
        raise ValueError(f"no method {unknown[0]!r}; choose from {', '.join(METHODS)}")
    return [name for name in METHODS if name in names]


def _keywords_from_path(keywords: Any) -> Any:
    return {"source": keywords} if isinstance(keywords, str) else keywords


class Keywords(Section):
    """A file with one keyword a line or, with `categories`, Empath's lexicon."""

    source: Source
    member: str | None = None
    categories: tuple[str, ...] = ()

    _from_path = model_validator(mode="before")(_keywords_from_path)


class Dataset(Section):
    source: Source
    title: str | None = None
    keywords: Droppable[Keywords] = None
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
            raise ValueError("positive goes with the formats orange and goemotions, which need it")
        return self

    @property
    def sources(self) -> list[Source]:
        return [self.source, self.keywords.source] if self.keywords else [self.source]


class Protocol(Section):
    repeats: PositiveInt
    refit_each_until: PositiveInt
    switch_at: NonNegativeInt


class Ordering(Section):
    datasets: Entries[Dataset]
    methods: Annotated[list[str], AfterValidator(_check_methods)]
    protocol: Protocol
    precision_at: Annotated[
        list[PositiveInt], Field(min_length=1), AfterValidator(lambda ns: sorted(set(ns)))
    ]
    keyword_tasks: NonNegativeInt

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.datasets:
            raise ValueError("datasets is empty; keep or add at least one, or set ordering to null")
        if "random" not in self.methods:
            raise ValueError("methods must include random, which the others are compared with")
        return self

    @property
    def sources(self) -> list[Source]:
        return [source for dataset in self.datasets.values() for source in dataset.sources]

    @property
    def titles(self) -> dict[str, str]:
        return {name: dataset.title or name for name, dataset in self.datasets.items()}
