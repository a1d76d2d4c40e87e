"""Consensus: one answer for each task, from the workers' votes."""

from typing import Any, Self

import pandas as pd

from trisim.consensus.methods import DEFAULT_VOTE_METHOD
from trisim.consensus.questions import Questions, Scale
from trisim.core.estimator import Estimator
from trisim.data.questions import as_questions
from trisim.data.table import TableLike


class Consensus(Estimator):
    """Choose each task's answer, say how sure that is, and flag the workers to review.

    Under Dawid and Skene (1979), P(truth = k) is proportional to prior(k) times the product over
    the task's workers w of P(w gives their answer | truth = k). The default, `tempered`, allows for
    workers who err together, and gives those who seem to copy one another a single vote. A gold
    answer settles its task, and teaches the model about those who answered it.

    With several questions, each table has a `question` column, and each other result but `notes_`
    is a dict by question.

    Parameters
    ----------
    method : {"tempered", "majority", "dawid_skene"}
    scale : {"nominal", "ordinal", "interval"}, or a dict of those by question, optional
        Categories, ordered levels (a median) or quantities (a mean). The default method guesses it;
        the others take answers as categories. Sets of labels are decided label by label.

    Attributes
    ----------
    answers_ : `task`, `answer`, `confidence`, `tied`, `votes`, `runner_up` and `overruled`.
    workers_ : `worker`, `tasks`, `accuracy`, `accuracy_low`, `accuracy_high`, `flag`, `copies` and
        `group`.
    probabilities_ : `task`, `answer`, the `probability` that it is the truth, and the `share` of
        workers who would give it.
    agreement_ : `statistic`, `label`, `value`, `low`, `high` and, for a pair, `worker` and `other`.
    groups_ : `group`, `workers`, and their agreement `within` and `between`; the label that each
        `favours`, with its `share` and `share_of_others`; and `on_gold`. It is often empty.
    disputed_ : the tasks on which the groups differ, in the order in which to give them gold.
    copies_ : the pairs flagged as copying, surest first, with the columns of `pair_evidence`.
    validation_ : the cross-validated accuracy on gold, or None with fewer than 5 gold tasks.
    scale_ : the scale that was used.
    alpha_, kappa_ : Krippendorff's alpha on that scale, and Fleiss' kappa; NaN where not defined.
    notes_ : what was guessed, dropped or merged in the input.

    Examples
    --------
    >>> votes = {"worker": ["v", "w", "x"], "task": [1, 1, 1], "label": ["cat", "Cat ", "dog"]}
    >>> trisim.Consensus("majority").fit_predict(votes)
       task answer  confidence   tied  votes runner_up  overruled
    0     1    cat    0.666667  False      3       dog      False
    """

    def __init__(self, method: str = DEFAULT_VOTE_METHOD, scale: Scale = None) -> None:
        self.method = method
        self.scale = scale

    def fit(self, triplets: TableLike, gold: TableLike = None) -> Self:
        """`triplets` has `worker`, `task` and `answer`; `gold` has `task` and `answer`.

        For several questions, give what `read_triplets` makes of them, or a dict with a table for
        each. `gold` is then such a dict, or has a `question` column, or a column for each question.
        """
        crowds = as_questions(triplets, gold)
        self._asked = asked = Questions(crowds, self.method, self.scale, python=True)
        self.notes_ = []
        for name, poll in asked.polls.items():
            poll.notes.warn(poll.question)
            notes = poll.crowd.notes.texts + poll.notes.texts
            self.notes_ += [f"{name}: " * asked.several + note for note in notes]
        self.answers_ = asked.answers()
        return self

    def fit_predict(self, triplets: TableLike, gold: TableLike = None) -> pd.DataFrame:
        return self.fit(triplets, gold).answers_

    @property
    def workers_(self) -> pd.DataFrame:
        return self._asked.workers()

    @property
    def copies_(self) -> pd.DataFrame:
        return self._asked.copies()

    @property
    def probabilities_(self) -> pd.DataFrame:
        return self._asked.probabilities()

    @property
    def agreement_(self) -> pd.DataFrame:
        return self._asked.agreement()

    @property
    def groups_(self) -> pd.DataFrame:
        return self._asked.groups()

    @property
    def disputed_(self) -> pd.DataFrame:
        return self._asked.disputed()

    @property
    def validation_(self) -> Any:
        return self._each("validation")

    @property
    def scale_(self) -> Any:
        return self._each("scale")

    @property
    def alpha_(self) -> Any:
        return self._each("alpha")

    @property
    def kappa_(self) -> Any:
        return self._each("kappa")

    def _each(self, attribute: str) -> Any:
        found = {name: getattr(poll, attribute) for name, poll in self._asked.polls.items()}
        return found if self._asked.several else found.popitem()[1]
