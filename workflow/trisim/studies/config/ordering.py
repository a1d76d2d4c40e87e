"""The settings of the ordering study."""

from trisim.studies.config.base import Section, Source


class Ordering(Section):
    @property
    def sources(self) -> list[Source]:
        return []
