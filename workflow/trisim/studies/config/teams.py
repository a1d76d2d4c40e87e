"""The settings of the teams study."""

from trisim.studies.config.base import Section, Source


class Teams(Section):
    @property
    def sources(self) -> list[Source]:
        return []
