"""A connection to a queue: it keeps up with the file, and lends the best free tasks."""

from collections.abc import Collection
from itertools import chain, islice
from pathlib import Path
from sqlite3 import Connection
from threading import RLock
from typing import NamedTuple

import numpy as np

from trisim.core.errors import InputError
from trisim.labelling.store import cache, loans, records, settings
from trisim.labelling.store.database import Database
from trisim.labelling.votes import Vacancies, Votes, as_arrays
from trisim.ordering.features import Features
from trisim.ordering.methods import ORDERING_METHODS, make_orderer
from trisim.ordering.orderer import Orderer

# Extra tasks to rank, in case others take the best ones meanwhile.
_SPARE_TASKS = 200


class Ranking(NamedTuple):
    best: list[int]
    among: int  # the number of documents that the queue had


class QueueConnection(Database):
    """Slow work (features, fitting, ranking) is done outside any transaction."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with self.reading() as db:
            self.method: str = settings.get(db, "method")
            self.seed: int = settings.get(db, "seed")
            self.votes = Votes(settings.get(db, "answers"))
        self._fitting = RLock()  # guards what follows; never take it inside a transaction
        self._features: Features | None = None
        self._revision: records.Revision | None = None
        self._orderer: Orderer | None = None
        self._question = ""  # the one that the orderer was given
        self._ranking = Ranking([], 0)

    def features(self) -> Features:
        with self._fitting:
            with self.reading() as db:
                if self._features is not None and records.revision(db) == self._revision:
                    return self._features
                self._features = self._orderer = None  # free their memory first
                revision, blocks = records.revision(db), cache.read(db)
            if sum(map(len, blocks.values())) < revision.documents:
                # Importing pandas would delay a labeller's first task, and is rarely needed.
                from trisim.labelling.contents import complete_cache

                blocks = complete_cache(self, revision, blocks)
            self._features, self._revision = Features.stacked(list(blocks.values())), revision
            return self._features

    def rank(self, size: int | None = None, without: Collection[int] = ()) -> Ranking:
        """The best documents that have no majority, by the method fitted to all that have one."""
        with self._fitting:
            orderer = self._fitted()
            total = len(orderer.features)
            barred = [n for n in (*without, *self.votes.joined) if n < total]
            best = orderer.next(min(size or total, total), barred)
            return Ranking(best.tolist(), total)

    def lend(
        self, size: int, terms: loans.Terms, avoid: Collection[int] = ()
    ) -> tuple[int | None, dict[int, int]]:
        """Lend up to `size` tasks. Return the batch's number and {document: loan}, best first.

        While another thread refits the method, a labeller is served from the last ranking, and does
        not wait.
        """
        must_refit = terms.session is None
        while True:
            fresh = self.refit(size, terms.worker, avoid, wait=must_refit)
            is_all_there_is = fresh is not None and len(fresh.best) < size + _SPARE_TASKS
            with self.writing() as db:
                free = self.free(db, size, terms.worker, avoid, fresh)
                if len(free) == size or is_all_there_is:
                    batch = loans.last_batch(db) + 1 if free and terms.session is None else None
                    return batch, {n: loans.lend(db, n, free[n], terms, batch) for n in free}
            must_refit = True

    def refit(
        self,
        size: int = 1,
        worker: str | None = "",
        avoid: Collection[int] = (),
        wait: bool = False,
    ) -> Ranking | None:
        """Rank what is free, and keep that ranking. None if another thread is at it."""
        if not self._fitting.acquire(blocking=wait):
            return None
        try:
            with self.reading() as db:
                vacancies = Vacancies(db, self.votes)
                taken = [n for n in vacancies.holders if not vacancies.allow(n, worker)]
                taken += [*self.votes.undecided, *self.votes.parted, *avoid]
            self._ranking = self.rank(size + _SPARE_TASKS, taken)
            return self._ranking
        finally:
            self._fitting.release()

    def free(
        self,
        db: Connection,
        size: int,
        worker: str | None,
        avoid: Collection[int],
        ranking: Ranking | None = None,
    ) -> dict[int, int]:
        """Up to `size` documents that `worker` can have, each with how many it was chosen among.

        Those that need a further answer go first, and then those that were parted from a group.
        They are no draw from the corpus, so they have 0. The rest come from `ranking`, or else from
        the last one.
        """
        best, among = ranking or self._ranking
        vacancies = Vacancies(db, self.votes)
        begun = self.votes.undecided | dict.fromkeys(self.votes.parted)
        offered = chain(begun, (n for n in best if n not in begun))
        allowed = (n for n in offered if n not in avoid and vacancies.allow(n, worker))
        chosen = islice(allowed, min(size, len(begun) + len(best)))
        return {n: 0 if n in begun else among for n in chosen}

    def _fitted(self) -> Orderer:
        """The queue's method, which is made anew if the question or a learnt answer has changed."""
        with self.reading() as db:  # before the features, so that they cover every answer
            self.votes.catch_up(db)
            tasks, answers = as_arrays(self.votes.leaning)
            question = settings.get(db, "question")
        features, orderer = self.features(), self._orderer
        if ORDERING_METHODS[self.method].needs_keywords and not features.matches.nnz:
            raise InputError(
                f"the method {self.method!r} needs keywords that match some document. Add some."
            )
        if orderer is None or not (
            question == self._question
            and np.array_equal(orderer.tasks, tasks[: orderer.count])
            and np.array_equal(orderer.answers, answers[: orderer.count])
        ):
            orderer = self._orderer = make_orderer(self.method, features, self.seed, question)
            self._question = question
        if len(tasks) > orderer.count:
            orderer.tell(tasks[orderer.count :], answers[orderer.count :])
        return orderer
