"""The `LabellingQueue` class, which is the Python interface to a labelling queue."""

import warnings
from collections.abc import Iterable, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, Self

import pandas as pd

from trisim.core.errors import InputError, InputWarning, check_whole, parameter
from trisim.core.outputs import local_path
from trisim.data.cells import as_text
from trisim.data.corpus import Keywords, as_corpus, as_keywords
from trisim.data.duplicates import KEYS_VERSION, likely_duplicates
from trisim.data.table import Table, TableLike
from trisim.io.keywords import Suggestion, suggestions_in
from trisim.labelling import contents, exports
from trisim.labelling.lending import Lender
from trisim.labelling.recording import Receipt, Sheet
from trisim.labelling.session import REASON_KEYS
from trisim.labelling.status import Status, status_of
from trisim.labelling.store.database import creating
from trisim.labelling.store.loans import Borrower
from trisim.ordering.keywords import first_spellings, normalise
from trisim.ordering.methods import (
    DEFAULT_ORDERING_METHOD,
    ORDERING_METHODS,
    check_numbers,
    make_orderer,
)

BATCH_COLUMNS = ["id", "text", "answer"]
ANSWER_COLUMNS = ["worker", "task", "answer"]
ASKING = "Which words or phrases would you search for? Give one or more, separated by commas."

KeywordsLike = Iterable[str] | Keywords | pd.DataFrame | list[Suggestion]


class LabellingQueue:
    """A queue that hands out the documents most likely to be positive, and learns from answers.

    Threads and processes may share it. `docs/queue.md` explains its options.

    Parameters
    ----------
    path : the file of an existing queue. `LabellingQueue.start` makes one.

    Examples
    --------
    >>> corpus = pd.DataFrame({"id": ["a", "b"], "text": ["Wheat prices fall", "Ship aground"]})
    >>> with trisim.LabellingQueue.start("ships.sqlite", corpus, ["ship"]) as queue:
    ...     receipt = queue.record(queue.next(1).assign(answer="yes"))
    ...     queue.export()
       rank id  label  yes  no          text
    0     1  b      1    1   0  Ship aground
    """

    def __init__(self, path: str | Path) -> None:
        self.path = local_path(path)
        self._lender = Lender(self.path)

    @classmethod
    def start(
        cls,
        path: str | Path,
        documents: TableLike,
        keywords: KeywordsLike = (),
        *,
        features: Sequence[str] = (),
        method: str = DEFAULT_ORDERING_METHOD,
        seed: int = 0,
        prefix: str = "",
        question: str = "",
        answers: int = 1,
        keep_duplicates: bool = False,
        show: Iterable[str] = (),
        reasons: Iterable[str] = (),
    ) -> Self:
        """Make a new queue from a table or a `Corpus`.

        `answers` is how many people label each document. `prefix` goes before each id.
        """
        check_whole("seed", seed)
        check_whole("answers", answers, 1)
        needs_keywords = ORDERING_METHODS[method].needs_keywords
        with creating(local_path(path)) as partial, LabellingQueue(partial) as queue:
            corpus = as_corpus(documents, features=features)
            check_numbers(method, given := pd.DataFrame(corpus.features))
            with queue._lender.writing() as db:
                db.settings.update(
                    method=method,
                    seed=int(seed),
                    columns=list(given.select_dtypes(exclude=float)),
                    score_columns=list(given.select_dtypes(float)),
                    keys_version=KEYS_VERSION,
                    question=as_text([question])[0],
                    answers=int(answers),
                    keep_duplicates=bool(keep_duplicates),
                )
            contents.change(queue._lender, corpus, _as_suggestions(keywords), prefix)
            queue.configure(show=show, reasons=reasons)
            # With a question, labellers can suggest keywords later.
            if needs_keywords and not question:
                make_orderer(method, queue._lender.features(), seed)  # raises if none matches
        return cls(path)

    @property
    def question(self) -> str:
        """The question that labellers answer with yes or no. You can assign to it."""
        with self._lender.reading() as db:
            return str(db.settings["question"])

    @question.setter
    def question(self, question: str) -> None:
        with self._lender.writing() as db:
            db.settings.update(question=as_text([question])[0])

    def configure(
        self, *, show: Iterable[str] | None = None, reasons: Iterable[str] | None = None
    ) -> None:
        """Set the columns to `show` to labellers, or the `reasons` that they can give for a no."""
        with self._lender.writing() as db:
            if show is not None:
                db.settings.update(show=_fields_named(show, db.settings["fields"]))
            if reasons is not None:
                reasons = _distinct(reasons)
                if len(reasons) > len(REASON_KEYS) or any(len(one) > 100 for one in reasons):
                    raise InputError("give at most 12 reasons, of up to 100 characters each.")
                db.settings.update(reasons=reasons)

    @property
    def feature_columns(self) -> list[str]:
        """The feature columns that added documents must have."""
        with self._lender.reading() as db:
            return [*db.settings["columns"], *db.settings["score_columns"]]

    def add(
        self, documents: TableLike = None, keywords: KeywordsLike = (), *, prefix: str = ""
    ) -> tuple[int, int]:
        """Add new documents and keywords, and return how many of each were new.

        `keywords` may be a DataFrame with `worker`, `keywords` and optionally `rejected`.
        """
        corpus = None if documents is None else as_corpus(documents, features=self.feature_columns)
        change = contents.change(self._lender, corpus, _as_suggestions(keywords), prefix)
        return change.documents + change.duplicates, len(change.added)

    def duplicates(self, *, likely: bool = False) -> pd.DataFrame:
        """List the records merged as duplicates or, with `likely`, similar unmerged pairs.

        `by_hand` marks the records that `join` merged.
        """
        with self._lender.reading() as db:
            numbers = db.records.sharing_keys() if likely else db.records.with_duplicates()
            groups, layout = list(db.records.groups(numbers).values()), db.records.layout()
            by_hand = {db.records.document(number).id for number in db.votes.joined}
        if likely and groups:
            pairs = likely_duplicates(layout.corpus([group[0] for group in groups]))
            groups = [[groups[earlier][0], groups[row][0]] for row, earlier in pairs]
        rows = [
            (record.id, shown.id, record.id in by_hand, record.text, shown.text)
            for shown, *others in groups
            for record in others
        ]
        return pd.DataFrame(rows, columns=["id", "duplicate_of", "by_hand", "text", "shown_text"])

    def join(self, id: object, other: object) -> str:
        """Merge two records, and return the id that labellers see. Opposite labels are refused."""
        with self._lender.writing() as db:
            votes, pair = db.votes, [db.records.locate(one)[0] for one in (id, other)]
            if {votes.leaning.get(number) for number in pair} == {True, False}:
                raise InputError(
                    f"{id!r} and {other!r} have opposite labels. If they are one work, "
                    "correct the wrong label first."
                )
            # Labellers keep seeing the record with a label, or with more answers, or else `id`.
            pair.sort(key=lambda n: (n not in votes.labels, -len(votes.standing.get(n, ()))))
            if pair[0] != pair[1]:
                db.records.join(pair[1], kept=pair[0])
            return db.records.document(pair[0]).id

    def part(self, id: object) -> None:
        """Separate a wrongly merged record from its group."""
        with self._lender.writing() as db:
            number, record = db.records.locate(id)
            shown, *others = db.records.groups([number])[number]
            if not others:
                raise InputError(f"{record.id!r} has no duplicates, so there is nothing to part.")
            if record == shown and len(others) > 1:
                raise InputError(
                    f"{record.id!r} is the record that labellers see, and it keeps the group's "
                    f"answers. Part the others instead: {', '.join(one.id for one in others[:10])}."
                )
            db.records.part(others[0] if record == shown else record)

    def remove(self, keywords: Iterable[str] | Keywords) -> int:
        """Stop using these keywords, and return how many were removed."""
        words = as_keywords(keywords)
        with self._lender.reading() as db:
            in_use = set(map(normalise, db.keywords()))
        if unknown := [word for word in words if normalise(word) not in in_use]:
            raise InputError(f"the queue has no keyword {unknown[0]!r}. The status lists them.")
        removals = [Suggestion(word, stands=False) for word in words]
        return len(contents.change(self._lender, None, removals).removed)

    def ask(self, size: int = 50) -> pd.DataFrame:
        """Make tasks that ask people for keywords. Pass the completed table to `add`."""
        check_whole("size", size, 1)
        if size > 100_000:
            raise InputError(f"{parameter('size')} must be at most 100,000.")
        if question := self.question:
            asked = f'We want documents where the answer to "{question}" is yes. {ASKING}'
        else:
            asked = ASKING
            advice = f"Say it in your instructions, or give {parameter('question')}."
            warnings.warn(f"the tasks do not say what to look for. {advice}", InputWarning, 2)
        rows = [(f"ask-{number + 1}", asked, "", "") for number in range(size)]
        return pd.DataFrame(rows, columns=["id", "question", "worker", "keywords"])

    def next(
        self,
        size: int = 50,
        *,
        hours: float = 72,
        labeller: str | None = None,
        skipped: bool = False,
    ) -> pd.DataFrame:
        """Hand out the top-ranked available documents, with an empty `answer` column.

        `attrs["batch"]` is the batch's number. `skipped` hands out only skipped documents.
        """
        check_whole("size", size, 1)
        if not (isinstance(hours, Real) and 0 < hours <= 24 * 365):
            raise InputError(f"{parameter('hours')} must be above 0, and at most a year (8,760).")
        with self._lender.reading() as db:
            worker = db.votes.spellings(as_text([labeller])[0])[0] or None
        borrower = Borrower(3600 * hours, worker)
        if skipped:
            with self._lender.writing() as db:
                lent = list(db.loans.free(db.loans.skipped(), worker))[:size]
                number = db.loans.lend(dict.fromkeys(lent, 0), borrower)
        else:
            number, lent = self._lender.lend(size, borrower)
        with self._lender.reading() as db:
            rows = [(db.records.document(n).id, db.records.fullest(n).text, None) for n in lent]
        batch = pd.DataFrame(rows, columns=BATCH_COLUMNS, dtype=str).astype({"answer": object})
        batch.attrs["batch"] = number
        return batch.assign(worker=worker) if worker else batch

    def record(
        self,
        answers: TableLike,
        *,
        labeller: str | None = None,
        replace: bool = False,
        partial: bool = False,
    ) -> Receipt:
        """Record a table with `id` and `answer`. If any row is invalid, nothing is recorded.

        `labeller` names the worker if no column does. A true `rejected` column withdraws an answer.
        With `partial`, the batch's unanswered tasks do not yet return to the queue.
        """
        with self._lender.writing() as db:
            return Sheet(db, Table.of(answers, "the answers"), labeller).record(replace, partial)

    def has_recorded(self, answers: TableLike) -> bool:
        """Say whether every answer in this table has been recorded."""
        with self._lender.reading() as db:
            return Sheet(db, Table.of(answers, "the answers")).is_recorded()

    def release(self, batch: int | None = None) -> int:
        """Free the unanswered tasks of a batch, or of all batches, and return how many."""
        check_whole("batch", batch, optional=True)
        with self._lender.writing() as db:
            if batch is not None and not 0 < batch <= db.loans.last_batch():
                raise InputError(f"there is no batch {batch}. The status lists those still out.")
            in_batches = [loan for loan in db.loans.current() if loan.batch is not None]
            ended = [loan for loan in in_batches if batch in (None, loan.batch)]
            db.loans.set_due(ended, 0)
        return len(ended)

    def status(self, recall: float = 0.95, confidence: float = 0.95) -> Status:
        """Count the labels, estimate the positives left, and say if `recall` is reached."""
        return status_of(self._lender, recall, confidence)

    def export(self, *, unlabelled: bool = False) -> pd.DataFrame:
        """List the labelled records. `unlabelled` appends the rest, in rank order."""
        rest = self._lender.rank().best if unlabelled else []
        with self._lender.reading() as db:
            undecided = db.votes.undecided if unlabelled else ()
            return exports.labels(db, [*db.votes.labels, *undecided, *rest])

    def positives(self) -> pd.DataFrame:
        """List the documents labelled yes, as the corpus for a second round."""
        with self._lender.reading() as db:
            return exports.positives(db)

    def report(self, recall: float = 0.95, confidence: float = 0.95) -> str:
        """Return an HTML report for a methods section."""
        status = self.status(recall, confidence)
        with self._lender.reading() as db:
            return exports.report(db, status)

    def answers(self) -> pd.DataFrame:
        """List the current answers as `worker`, `task` and `answer`."""
        with self._lender.reading() as db:
            rows = [
                (worker, db.records.document(document).id, answer)
                for document, votes in db.votes.standing.items()
                for worker, answer in votes.items()
            ]
        return pd.DataFrame(rows, columns=ANSWER_COLUMNS)

    def close(self) -> None:
        self._lender.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(first_spellings([texts] if isinstance(texts, str) else map(str, texts)).values())


def _fields_named(given: Iterable[str], fields: list[str]) -> list[str]:
    """Match the user's field names to the queue's, ignoring case, and refuse unknown ones."""
    known, names = first_spellings(fields), _distinct(given)
    if unknown := [name for name in names if normalise(name) not in known]:
        raise InputError(
            f"there is no field {unknown[0]!r} to show. Besides the id and the text, "
            f"the records have: {', '.join(fields) or 'nothing'}."
        )
    return [name if name in fields else known[normalise(name)] for name in names]


def _as_suggestions(keywords: KeywordsLike) -> list[Suggestion]:
    if isinstance(keywords, pd.DataFrame):
        return suggestions_in(Table.of(keywords, "the suggestions"))
    given: Any = keywords
    if isinstance(given, list) and all(isinstance(one, Suggestion) for one in given):
        return given
    return [Suggestion(word) for word in as_keywords(given)]
