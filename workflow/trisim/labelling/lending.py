"""Rank a queue's documents, and lend the top-ranked available ones to labellers."""

from collections.abc import Collection
from itertools import chain, islice
from pathlib import Path
from threading import RLock
from typing import NamedTuple

import numpy as np

from trisim.core.arrays import Codes, Flags
from trisim.core.errors import InputError
from trisim.labelling.contents import feature_blocks
from trisim.labelling.store.database import Database
from trisim.labelling.store.loans import Borrower
from trisim.labelling.store.tables import Revision, Tables
from trisim.ordering.features import Features
from trisim.ordering.methods import ORDERING_METHODS, make_orderer
from trisim.ordering.orderer import Orderer

_SPARE_TASKS = 200  # rank this many extra tasks, in case others take the best ones meanwhile


class Ranking(NamedTuple):
    best: list[int]
    among: int  # the number of documents that the queue had


class Lender(Database):
    """A queue's database and ranking model. The model is fitted outside any transaction."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._fitting = RLock()  # guards the attributes below; never take it in a transaction
        self._features: Features | None = None
        self._revision: Revision | None = None
        self._orderer: Orderer | None = None
        self._question = ""  # the question that the orderer was made with
        self.ranking = Ranking([], 0)  # from the last refit

    def features(self) -> Features:
        with self._fitting:
            with self.reading() as db:
                if self._features is not None and db.revision() == self._revision:
                    return self._features
            self._features = self._orderer = None  # free the old ones before loading new ones
            self._revision, blocks = feature_blocks(self)
            self._features = Features.stacked(list(blocks.values()))
            return self._features

    def rank(self, size: int | None = None, without: Collection[int] = ()) -> Ranking:
        """Fit the model to the documents that have a majority answer, and rank the others."""
        with self._fitting:
            with self.reading() as db:  # read labels first, so that the features cover them all
                (tasks, labels), joined = as_arrays(db.votes.leaning), db.votes.joined
                method, seed, question = (db.settings[n] for n in ("method", "seed", "question"))
            features, orderer = self.features(), self._orderer
            if ORDERING_METHODS[method].needs_keywords and not features.matches.nnz:
                raise InputError(
                    f"the method {method!r} needs keywords that match some document. Add some."
                )
            # An orderer cannot unlearn, so a changed label or question needs a new one.
            if orderer is None or not (
                question == self._question
                and np.array_equal(orderer.tasks, tasks[: orderer.count])
                and np.array_equal(orderer.labels, labels[: orderer.count])
            ):
                orderer = self._orderer = make_orderer(method, features, seed, question)
                self._question = question
            if len(tasks) > orderer.count:
                orderer.tell(tasks[orderer.count :], labels[orderer.count :])
            total = len(features)
            barred = [number for number in (*without, *joined) if number < total]
            return Ranking(orderer.next(min(size or total, total), barred).tolist(), total)

    def refit(
        self,
        size: int = 1,
        worker: str | None = "",
        avoid: Collection[int] = (),
        wait: bool = False,
    ) -> Ranking | None:
        """Refit the model, and rank the documents that are available to `worker`.

        If another thread is already fitting, return None at once, unless `wait` is true.
        """
        if not self._fitting.acquire(blocking=wait):
            return None
        try:
            with self.reading() as db:
                on_loan = {loan.document for loan in db.loans.current()}
                taken = on_loan - set(db.loans.free(on_loan, worker))
                taken.update(db.votes.undecided, db.votes.parted, avoid)
            self.ranking = self.rank(size + _SPARE_TASKS, taken)
            return self.ranking
        finally:
            self._fitting.release()

    def lend(
        self, size: int, borrower: Borrower, avoid: Collection[int] = ()
    ) -> tuple[int | None, list[int]]:
        """Lend up to `size` documents. Return the batch's number and the documents, best first.

        A borrower who labels interactively does not wait while another thread refits the model, if
        the previous ranking still has enough documents to lend.
        """
        must_refit = borrower.session is None
        while True:
            fresh = self.refit(size, borrower.worker, avoid, wait=must_refit)
            is_all_there_is = fresh is not None and len(fresh.best) < size + _SPARE_TASKS
            with self.writing() as db:
                piles = best_free(db, fresh or self.ranking, size, borrower.worker, avoid)
                if len(piles) == size or is_all_there_is:
                    return db.loans.lend(piles, borrower), list(piles)
            must_refit = True


def best_free(
    db: Tables, ranking: Ranking, size: int, worker: str | None, avoid: Collection[int]
) -> dict[int, int]:
    """Choose up to `size` documents that `worker` may be given next.

    First come documents that need another answer, then ones that a user separated from a group of
    duplicates, and then the top of `ranking`. The result maps each document to the number of
    documents that it was ranked among, or to 0 if it was not chosen by rank.
    """
    begun = db.votes.undecided | dict.fromkeys(db.votes.parted)
    offered = chain(begun, (number for number in ranking.best if number not in begun))
    free = db.loans.free((number for number in offered if number not in avoid), worker)
    chosen = islice(free, min(size, len(begun) + len(ranking.best)))
    return {number: 0 if number in begun else ranking.among for number in chosen}


def as_arrays(labels: dict[int, bool]) -> tuple[Codes, Flags]:
    return np.fromiter(labels, np.intp), np.fromiter(labels.values(), bool)
