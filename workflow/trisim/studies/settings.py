"""The base classes and field types that the settings of all studies share."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.types import NonNegativeInt, PositiveInt

T = TypeVar("T")


class Settings(BaseModel):
    """A group of settings that refuses unknown keys."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )


def _none_if_dropped(entry: Any) -> Any:
    # Snakemake passes values nested in `--config` as text, so null may arrive as "null".
    return None if str(entry).lower() in ("none", "null", "false", "no", "off", "~") else entry


def _without_dropped(entries: Any) -> Any:
    if not isinstance(entries, dict):
        return entries
    if numbers := [name for name in entries if not isinstance(name, str)]:
        raise ValueError(f"YAML has read a name as {numbers[0]}; put it in quotes")
    return {name: entry for name, entry in entries.items() if _none_if_dropped(entry) is not None}


def text_means(*keys: str) -> Any:
    """Make a validator that lets a single string stand for a whole group of settings.

    For example, with `text_means("path")`, the value "a.csv" is read as {"path": "a.csv"}.
    """
    return model_validator(mode="before")(
        lambda given: dict.fromkeys(keys, given) if isinstance(given, str) else given
    )


# The names of data sets and slices become file names, so their characters are limited.
Name = Annotated[str, Field(pattern=r"^\w[\w-]*$")]
# Snakemake merges config files, so a default entry is removed by setting it to null.
Entries = Annotated[dict[Name, T], BeforeValidator(_without_dropped)]
Droppable = Annotated[T | None, BeforeValidator(_none_if_dropped)]
Counts = Annotated[list[PositiveInt], Field(min_length=1), AfterValidator(lambda n: sorted(set(n)))]


class Source(Settings):
    """Where a file comes from. A source that is given as plain text is a local path."""

    path: Path | None = None
    url: Annotated[str, Field(pattern=r"^https?://")] | None = None
    package: Annotated[str, Field(pattern=r"^[\w.-]+==[\w.+!-]+$")] | None = None
    sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")] | None = None

    _from_path = text_means("path")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(place is not None for place in (self.path, self.url, self.package)) != 1:
            raise ValueError("give exactly one of path, url and package")
        if self.path is None and self.sha256 is None:
            raise ValueError("a url or a package needs its sha256")
        return self

    @property
    def file(self) -> Path:
        """The path that the workflow reads: the source's own path, or that of its download."""
        if self.path:
            return self.path.expanduser()
        name = re.sub(r"[^\w.-]+", "-", str(self).partition("?")[0].rpartition("/")[2])
        return Path("resources/downloads", f"{str(self.sha256)[:12]}-{name}")

    def __str__(self) -> str:
        return str(self.path or self.url or self.package)


def choice_of(known: Collection[str], kind: str) -> AfterValidator:
    """Make a validator for a list of names, which refuses any name that is not in `known`.

    The validator returns the names in the order that they have in `known`.
    """

    def check(names: list[str]) -> list[str]:
        if unknown := [name for name in names if name not in known]:
            raise ValueError(f"no {kind} {unknown[0]!r}; choose from {', '.join(known)}")
        return [name for name in known if name in names]

    return AfterValidator(check)


class Dataset(Settings):
    title: str | None = None
    credit: str | None = None
    stand_in: str | None = None

    @property
    def stands_in(self) -> str:
        """A note on how this data differs from the paper's, shown beside each verdict."""
        return self.stand_in or ""

    @property
    def sources(self) -> list[Source]:
        """The files that the data set is read from."""
        return [value for _, value in self if isinstance(value, Source)]


class AnswersDataset(Dataset):
    """A data set of triplets, with the options of `trisim.Reading` for its file."""

    worker: str | None = None
    task: str | list[str] | None = None
    answer: str | list[str] | None = None
    layout: Literal["long", "wide"] | None = None
    worker_from_file: bool = False
    gold_column: str | None = None
    missing: str | list[str] | None = None
    sets: str | None = None
    levels: str | list[str] | None = None
    time: str | None = None
    no_ratings: bool = False
    encoding: str | None = None
    separator: str | None = None
    header_row: NonNegativeInt | None = None
    sheet: str | None = None

    @property
    def reading(self) -> dict[str, Any]:
        return self.model_dump(include={*AnswersDataset.model_fields} - {*Dataset.model_fields})


D = TypeVar("D", bound=Dataset)


class StudySettings(Settings, Generic[D]):
    """The base class of a study's settings, which always include its data sets."""

    datasets: Entries[D]

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if not self.datasets:
            raise ValueError("datasets is empty; keep or add at least one")
        return self

    @property
    def sources(self) -> list[Source]:
        return [source for dataset in self.datasets.values() for source in dataset.sources]

    @property
    def stand_ins(self) -> dict[str, str]:
        return {name: dataset.stands_in for name, dataset in self.datasets.items()}

    @property
    def titles(self) -> dict[str, str]:
        """The title of each data set. If two share a title, all use their names instead."""
        titles = {name: dataset.title or name for name, dataset in self.datasets.items()}
        return titles if len(set(titles.values())) == len(titles) else {n: n for n in titles}
