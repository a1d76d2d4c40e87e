"""The types of the three studies' settings. The defaults are only in `config/config.yaml`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator
from pydantic.types import NonNegativeInt, PositiveFloat, PositiveInt

from trisim.core.errors import InputError
from trisim.ordering.methods import ORDERING_METHODS
from trisim.ratings.methods import BASELINES
from trisim.similarity.combiners import STEEPNESS_RANGE, expand_combinations, format_combination
from trisim.studies.base import Study, study_named
from trisim.studies.settings import (
    AnswersDataset,
    Counts,
    Dataset,
    Droppable,
    Entries,
    Settings,
    Source,
    StudySettings,
    choice_of,
    text_means,
)
from trisim.teams.methods import TEAM_METHODS

STUDIES = {name: study_named(name) for name in ("ratings", "teams", "ordering")}
MOST_STORED_WORKERS = 300  # A slice with more workers stores predictions, not its large matrix.


def _check_ranks(ranks: tuple[int, int]) -> tuple[int, int]:
    if ranks[0] > ranks[1]:
        raise ValueError("give the first rank, then the last")
    return ranks


def _expand_patterns(patterns: list[str]) -> list[str]:
    return sorted({format_combination(c) for each in patterns for c in expand_combinations(each)})


def _with_random(names: Any) -> Any:
    return ["random", *names] if isinstance(names, list) else names


# A combination is written as three digits: its worker, task and answer combiners.
Combinations = Annotated[list[str], AfterValidator(_expand_patterns)]
Ranks = Annotated[tuple[PositiveInt, PositiveInt], AfterValidator(_check_ranks)]
Share = Annotated[float, Field(gt=0, le=1)]
Decay = Annotated[float, Field(gt=0, lt=1)]
Methods = Annotated[list[str], choice_of(ORDERING_METHODS, "method")]


class RatingDataset(AnswersDataset):
    source: Source
    member: str | None = None
    round_up: bool = False
    whole: bool = False


class Slice(Settings):
    """A subset of the ratings: ranges of tasks and of workers, ranked by number of ratings."""

    tasks: Ranks | Literal["all"]
    workers: Ranks | Literal["all"]

    _from_all = text_means("tasks", "workers")

    @property
    def is_large(self) -> bool:
        return self.workers == "all" or self.workers[1] - self.workers[0] >= MOST_STORED_WORKERS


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
    fill: Entries[Share]  # the share of cells that keep a rating, by slice name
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
    also: Annotated[Combinations, Field(max_length=15)]  # They all go into one file name.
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
        """The data set whose best combinations the teams study uses: MovieLens, if present."""
        return "movielens" if "movielens" in self.datasets else min(self.datasets)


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
        """The title of each data set, with the real crowds before the stand-ins."""
        titles = super().titles
        return {
            name: titles[name] + " (simulated)" * bool(self.datasets[name].simulate)
            for name in sorted(titles, key=lambda name: bool(self.stand_ins[name]))
        }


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


class Style(Settings):
    dpi: PositiveInt
    font_size: PositiveFloat


class Config(Settings):
    seed: NonNegativeInt
    local_copies: Path | None
    figures: Style
    ratings: Droppable[RatingSettings]
    teams: Droppable[TeamSettings]
    ordering: Droppable[OrderingSettings]

    @property
    def studies(self) -> list[Study]:
        """The studies that the config has not set to null."""
        return [study for name, study in STUDIES.items() if getattr(self, name)]

    @property
    def credits(self) -> dict[str, str]:
        """The credit line of each data set that has one, keyed by the data set's title."""
        sets = (d for study in self.studies for d in getattr(self, study.name).datasets.items())
        return {dataset.title or name: dataset.credit for name, dataset in sets if dataset.credit}

    @property
    def sources(self) -> list[Source]:
        return [source for study in self.studies for source in getattr(self, study.name).sources]


def merged(defaults: str, overrides: Mapping[str, Any], files: Sequence[str]) -> dict[str, Any]:
    """Return the defaults, updated with the `overrides` that Snakemake read from `files`."""
    from snakemake.utils import update_config  # Importing it here keeps jobs from loading it.

    values: dict[str, Any] = {}
    update_config(values, yaml.safe_load(Path(defaults).read_bytes()))
    update_config(values, overrides)
    for file in *reversed(files), defaults:
        with suppress(yaml.YAMLError):  # Such a file is JSON, whose quotes already protect text.
            _respell(values, yaml.compose(Path(file).read_bytes(), yaml.SafeLoader))
    return values


def _respell(value: Any, node: yaml.Node | None) -> Any:
    """Restore values as written where YAML read them as numbers or booleans, such as 007 or `no`.

    Pydantic then converts each to the type of its setting.
    """
    if isinstance(node, yaml.MappingNode) and isinstance(value, dict):
        yaml.SafeLoader("").flatten_mapping(node)  # This expands any `<<: *anchor`.
        nodes = {_read(key): (key, entry) for key, entry in node.value}
        for key in list(value):  # Every key is reinserted, so that their order is kept.
            key_node, entry_node = nodes.get(key, (None, None))
            entry = _respell(value.pop(key), entry_node)
            value[key_node.value if key_node else key] = entry
    elif isinstance(node, yaml.SequenceNode) and isinstance(value, list):
        if len(value) == len(node.value):
            return list(map(_respell, value, node.value))
    elif isinstance(node, yaml.ScalarNode) and value is not None and value == _read(node):
        return node.value
    return value


def _read(node: yaml.ScalarNode) -> Any:
    return yaml.SafeLoader("").construct_object(node)


def load_config(values: Mapping[str, Any], find_files: bool = True) -> Config:
    """Validate Snakemake's merged config, or raise an error that names every faulty key."""
    try:
        config = Config.model_validate(values)
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc']))}: "
            + ("unknown key" if fault["type"] == "extra_forbidden" else fault["msg"])
            for fault in error.errors()
        ]
    else:
        paths = (source.file for source in config.sources if source.path and find_files)
        absent = (path.absolute() for path in paths if not path.is_file())
        faults = [f"source: no file {p}" + ". Zip the folder first." * p.is_dir() for p in absent]
        faults += [] if config.studies else [f"{', '.join(STUDIES)}: keep at least one study"]
        if not faults:
            return config
    listing = "".join(f"\n  {fault.replace('Value error, ', '')}" for fault in faults)
    raise InputError(f"the configuration is not valid (see docs/configuration.md):{listing}")
