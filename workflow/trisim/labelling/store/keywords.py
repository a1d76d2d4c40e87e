"""The log of who suggested which keyword, and the keywords that follow from it."""

from collections.abc import Iterable

from trisim.io.keywords import Suggestion
from trisim.labelling.store.sql import Sql
from trisim.labelling.store.votes import LEAD
from trisim.ordering.features import check_searchable
from trisim.ordering.keywords import KeywordMatcher, normalise


class KeywordLog:
    """A copy of the log, which can be extended outside a transaction and then saved."""

    def __init__(self, sql: Sql) -> None:
        self._sql = sql
        self._spellings: dict[str, str] = {}  # the first spelling of each normalised keyword
        self._standing: dict[str, dict[str, bool]] = {}  # by normalised keyword and worker
        self._seen: set[tuple[str, str, bool]] = set()
        self.unsaved: list[Suggestion] = []
        query = "SELECT keyword, worker, stands FROM suggestions ORDER BY number"
        for keyword, worker, stands in sql.execute(query):
            self._apply(keyword, worker, bool(stands))

    def extend(self, suggestions: Iterable[Suggestion], in_person: bool = False) -> None:
        """Take what is new. An entry from a file counts once, so it undoes no later rejection."""
        for keyword, worker, stands in suggestions:
            key, worker = normalise(keyword), worker or LEAD
            if in_person or worker == LEAD:
                is_new = self._standing.get(key, {}).get(worker) != stands
            else:
                is_new = self._seen.isdisjoint({(key, worker, stands), (key, worker, False)})
            if key and is_new:
                self._apply(keyword.strip(), worker, bool(stands))
                self.unsaved.append(Suggestion(keyword.strip(), worker, stands))

    def save(self) -> None:
        """Log the new entries in a write transaction, unless no document has a text to search."""
        if self.unsaved:
            check_searchable(text for (text,) in self._sql.execute("SELECT text FROM documents"))
            query = "INSERT INTO suggestions (keyword, worker, stands) VALUES (?, ?, ?)"
            self._sql.executemany(query, self.unsaved)

    def wanted(self) -> list[str]:
        """The keywords that the lead gave, and the suggested ones that the lead has not removed."""
        chosen = (key for key, by in self._standing.items() if by.get(LEAD, any(by.values())))
        return list(KeywordMatcher(self._spellings[key] for key in chosen).keywords)

    def suggesters(self, keyword: str) -> list[str]:
        by = self._standing.get(normalise(keyword), {})
        return sorted(worker for worker, stands in by.items() if stands and worker != LEAD)

    def suggested_by(self, worker: str) -> dict[str, bool]:
        """This worker's keywords, each with False if the lead has removed it."""
        own = ((key, by) for key, by in self._standing.items() if by.get(worker))
        return {self._spellings[key]: by.get(LEAD, True) for key, by in own}

    def _apply(self, keyword: str, worker: str, stands: bool) -> None:
        key = normalise(keyword)
        self._spellings.setdefault(key, keyword)
        self._standing.setdefault(key, {})[worker] = stands
        self._seen.add((key, worker, stands))
