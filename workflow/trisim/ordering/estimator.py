"""`TaskOrder`, the estimator that orders a corpus for labelling."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
import pandas as pd

from trisim.core.arrays import UNKNOWN, Codes
from trisim.core.errors import InputError, check_whole, parameter
from trisim.core.estimator import Estimator
from trisim.core.progress import progress
from trisim.data import names
from trisim.data.cells import as_text
from trisim.data.corpus import Corpus, Keywords, Labels, as_corpus, as_keywords, labels_in
from trisim.data.notes import Notes
from trisim.data.table import Table, TableLike
from trisim.ordering.features import build_features
from trisim.ordering.methods import DEFAULT_ORDERING_METHOD, check_numbers, make_orderer
from trisim.ordering.simulation import simulate


class TaskOrder(Estimator):
    """Order documents for labelling, with likely positives first.

    Parameters
    ----------
    method : "text", "sfselect", "ml", "ml_pca", "switch", "ucb1", "thompson" or "random".
    keywords : words or phrases that suggest a positive.
    features : the names of 0/1 or numeric columns.
    seed : the random seed.
    question : a description of what you seek.

    Attributes
    ----------
    ids_ : the documents' ids.
    notes_ : what was guessed, dropped or merged in the corpus.

    Examples
    --------
    >>> texts = ["Wheat prices fall", "Ship aground off Dover", "Dover port closed", "Wheat rises"]
    >>> corpus = pd.DataFrame({"id": [1, 2, 3, 4], "text": texts})
    >>> model = trisim.TaskOrder(keywords=["ship"]).fit(corpus)
    >>> model.next()["id"].tolist()
    [2]
    >>> model.tell({2: "yes"}).next()["id"].tolist()
    [3]
    """

    def __init__(
        self,
        method: str = DEFAULT_ORDERING_METHOD,
        keywords: Sequence[str] | Keywords = (),
        features: Sequence[str] = (),
        seed: int = 0,
        question: str = "",
    ) -> None:
        self.method = method
        self.keywords = keywords
        self.features = features
        self.seed = seed
        self.question = question

    def fit(self, corpus: TableLike, y: Labels | None = None) -> Self:
        """Read a table or a `Corpus`, and learn from the labels so far.

        `y` is a column's name or one label for each row: 1/0, True/False, yes/no or missing. It
        defaults to a `Corpus`'s own labels.
        """
        corpus = as_corpus(corpus, y, self.features)
        self._start(corpus)
        if corpus.labels is not None:
            # SFSelect depends on the order of the labels, so that must not be the rows' order.
            known = np.flatnonzero(corpus.labels.notna())
            known = known[np.argsort(self.orderer_.tie_break_keys[known])]
            self.orderer_.tell(known, corpus.labels.to_numpy()[known])
        return self

    def tell(self, answers: TableLike) -> Self:
        """Learn from more labels: a dict by id, or a table of `id` and `label`."""
        self._check_fitted()
        if isinstance(answers, Mapping | pd.Series):
            answers = pd.Series(answers).rename_axis("id").reset_index(name="label")
        table = Table.of(answers, "the answers")
        labels = labels_in(table, table.column("label", ["label"], choosable=False)).to_numpy()
        ids = as_text(table.cells[table.column("id", names.ID, choosable=False)])
        ids, labels = ids[~np.isnan(labels)], labels[~np.isnan(labels)]
        tasks = self._text_ids.get_indexer(pd.Index(ids))
        if unknown := ids[tasks == UNKNOWN].tolist():
            raise InputError(f"the corpus has no document with the id {unknown[0]!r}.")
        if again := ids[ids.duplicated() | ~self.orderer_.unanswered[tasks]].tolist():
            raise InputError(f"document {again[0]!r} has an answer. To change it, fit again.")
        self.orderer_.tell(tasks, labels)
        return self

    def next(self, n: int = 1) -> pd.DataFrame:
        """Return the `rank` and `id` of the `n` most promising unlabelled documents."""
        check_whole("n", n, 1)
        return self._ranked(self.orderer_.next(n))

    def simulate(
        self, corpus: TableLike, y: Labels | None = None, budget: int | None = None
    ) -> pd.DataFrame:
        """Replay the labels `y` for up to `budget` tasks. Return each `rank`, `id` and `label`."""
        check_whole("budget", budget, 1, optional=True)
        corpus = as_corpus(corpus, y, self.features)
        if corpus.labels is None:
            raise InputError(f"a simulation needs labels. Give them with {parameter('y')}.")
        if len(unlabelled := corpus.text_ids[corpus.labels.isna().to_numpy()]):
            raise InputError(f"document {unlabelled[0]!r} has no label. Label or remove it.")
        self._start(corpus)
        with progress("Simulating", min(budget or len(corpus), len(corpus))) as bar:
            for answered in simulate(self.orderer_, corpus.labels.to_numpy() == 1, budget):
                bar.update(answered)
        return self._ranked(self.orderer_.tasks).assign(label=self.orderer_.labels.astype(int))

    def _start(self, corpus: Corpus) -> None:
        check_whole("seed", self.seed)
        check_numbers(self.method, corpus.features)
        keywords, notes = as_keywords(self.keywords), Notes()
        features = build_features(corpus, keywords)
        self.orderer_ = make_orderer(self.method, features, self.seed, as_text([self.question])[0])
        if keywords and not features.matches.nnz:
            notes.add("no keyword matches any document", risky=True)
        self.features_, self.ids_, self._text_ids = features, corpus.ids, corpus.text_ids
        self.notes_ = corpus.notes.texts + notes.texts
        notes.warn()

    def _ranked(self, tasks: Codes) -> pd.DataFrame:
        return pd.DataFrame({"rank": np.arange(len(tasks)) + 1, "id": self.ids_[tasks]})
