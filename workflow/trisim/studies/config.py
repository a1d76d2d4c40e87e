"""The studies and their typed settings. The defaults live in `config/config.yaml` alone."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt, ValidationError

from trisim.core.errors import InputError
from trisim.studies.base import Study
from trisim.studies.ordering.config import OrderingSettings
from trisim.studies.ordering.report import STUDY as ORDERING
from trisim.studies.ratings.config import RatingSettings
from trisim.studies.ratings.report import STUDY as RATINGS
from trisim.studies.settings import Droppable, Settings, Source
from trisim.studies.teams.config import TeamSettings
from trisim.studies.teams.report import STUDY as TEAMS

STUDIES: dict[str, Study[Any]] = {study.name: study for study in (RATINGS, TEAMS, ORDERING)}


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
    def studies(self) -> list[Study[Any]]:
        """Those that are not dropped."""
        return [study for name, study in STUDIES.items() if getattr(self, name)]

    @property
    def credits(self) -> dict[str, str]:
        """Who made each data set, by its title."""
        sets = (d for study in self.studies for d in getattr(self, study.name).datasets.items())
        return {dataset.title or name: dataset.credit for name, dataset in sets if dataset.credit}

    @property
    def sources(self) -> list[Source]:
        return [source for study in self.studies for source in getattr(self, study.name).sources]


def load_config(values: Mapping[str, Any], find_files: bool = True) -> Config:
    """Validate Snakemake's merged config, naming every key at fault."""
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
