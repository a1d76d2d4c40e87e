"""Consensus: one answer for each task, from the workers' votes."""

from typing import Any, Self

import pandas as pd

from trisim.consensus.methods import DEFAULT_VOTE_METHOD
from trisim.consensus.questions import Scale, Tables, poll_each
from trisim.core.estimator import Estimator
from trisim.data.questions import as_questions
from trisim.data.table import TableLike


class Consensus(Estimator, Tables):
    """Choose each task's answer, say how sure that is, and flag the workers to review.

    With several questions, `validation_`, `scale_`, `alpha_` and `kappa_` are dicts by question.

    Parameters
    ----------
    method : {"tempered", "majority", "dawid_skene"}
    scale : {"nominal", "ordinal", "interval"}, or a dict by question, optional
        Whether answers are categories, levels or quantities.

    Attributes
    ----------
    answers_, workers_ : each task's chosen answer, and each worker's accuracy and flag.
    probabilities_, agreement_ : the soft labels and the agreement statistics.
    groups_, disputed_ : any groups of workers, and the tasks on which they differ.
    copies_ : the pairs flagged as copying, with the columns of `pair_evidence`.
    validation_ : the cross-validated accuracy, or None with fewer than 5 gold tasks.
    scale_, alpha_, kappa_ : the scale used, Krippendorff's alpha and Fleiss' kappa (or NaN).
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
        """Vote on a table of `worker`, `task` and `answer`. `gold` has `task` and `answer`.

        For several questions, pass the result of `read_triplets`, or dicts of tables by question.
        """
        polls = poll_each(as_questions(triplets, gold), self.method, self.scale)
        Tables.__init__(self, polls, python=True)  # scikit-learn keeps `__init__` for parameters
        self.notes_ = []
        for poll in polls.values():
            poll.notes.warn(poll.question)
            prefix = f"{poll.question}: " if poll.question else ""
            self.notes_ += [prefix + note for note in poll.crowd.notes.texts + poll.notes.texts]
        return self

    def fit_predict(self, triplets: TableLike, gold: TableLike = None) -> pd.DataFrame:
        return self.fit(triplets, gold).answers_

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
        found = {name: getattr(poll, attribute) for name, poll in self._polls.items()}
        return found if len(found) > 1 else found.popitem()[1]
