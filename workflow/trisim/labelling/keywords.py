"""The log of who suggested which keyword, and the keywords that follow from it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import Self

from trisim.io.keywords import Suggestion
from trisim.labelling.store import keywords
from trisim.labelling.store.answers import LEAD
from trisim.ordering.keywords import KeywordMatcher, normalise


@dataclass
class KeywordLog:
    """A keyword is wanted if the lead gave it, or has not removed it and a suggestion stands."""

    spellings: dict[str, str] = field(default_factory=dict)  # the first, by normalised keyword
    standing: dict[str, dict[str, bool]] = field(default_factory=dict)  # by keyword and worker
    unsaved: list[Suggestion] = field(default_factory=list)
    _seen: set[tuple[str, str, bool]] = field(default_factory=set)

    @classmethod
    def read(cls, db: Connection) -> Self:
        log = cls()
        for row in keywords.suggestions(db):
            log._apply(row[0], row[1], bool(row[2]))
        return log

    def extend(self, suggestions: Iterable[Suggestion], in_person: bool = False) -> None:
        """Take what is new. An entry from a file counts once, so it undoes no later rejection."""
        for keyword, worker, stands in suggestions:
            key, worker = normalise(keyword), worker or LEAD
            if in_person or worker == LEAD:
                is_new = self.standing.get(key, {}).get(worker) != stands
            else:
                is_new = self._seen.isdisjoint({(key, worker, stands), (key, worker, False)})
            if key and is_new:
                self._apply(keyword.strip(), worker, stands)
                self.unsaved.append(Suggestion(keyword.strip(), worker, stands))

    def save(self, db: Connection) -> None:
        keywords.suggest(db, self.unsaved)

    def wanted(self) -> list[str]:
        chosen = (key for key, by in self.standing.items() if by.get(LEAD, any(by.values())))
        return list(KeywordMatcher(self.spellings[key] for key in chosen).keywords)

    def suggesters(self, keyword: str) -> list[str]:
        by = self.standing.get(normalise(keyword), {})
        return sorted(worker for worker, stands in by.items() if stands and worker != LEAD)

    def suggested_by(self, worker: str) -> dict[str, bool]:
        """This worker's keywords, each with False if the lead has removed it."""
        own = ((key, by) for key, by in self.standing.items() if by.get(worker))
        return {self.spellings[key]: by.get(LEAD, True) for key, by in own}

    def _apply(self, keyword: str, worker: str, stands: bool) -> None:
        key = normalise(keyword)
        self.spellings.setdefault(key, keyword)
        self.standing.setdefault(key, {})[worker] = bool(stands)
        self._seen.add((key, worker, bool(stands)))
