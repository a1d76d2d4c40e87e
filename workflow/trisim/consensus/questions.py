"""Run a `Poll` for each question, and join their results into the output tables."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from trisim.consensus import agreement
from trisim.consensus.poll import Poll, or_missing
from trisim.consensus.soft_labels import soft_labels
from trisim.core.errors import InputError, naming, parameter
from trisim.data.answers import for_python
from trisim.data.triplets import Triplets

Scale = str | Mapping[str, str] | None
_AGREEMENT = ["statistic", "label", "value", "low", "high", "worker", "other"]


def poll_each(crowds: Mapping[str, Triplets], method: str, scale: Scale) -> dict[str, Poll]:
    """Run a vote on each question, and return the polls by question.

    `scale` is one scale or a dict by question. A scale given without a question applies to the
    questions with numeric answers or, if there are none, to every question.
    """
    scales, polls = scale if isinstance(scale, Mapping) else {"": scale}, {}
    if unknown := sorted({*scales} - {"", *crowds}):
        raise InputError(f"{parameter('scale')} names {unknown[0]!r}, which is not a question.")
    numeric = [name for name, it in crowds.items() if it.numbers is not None and not it.sets]
    for name, crowd in crowds.items():
        own = scales.get(name, scales.get("") if name in numeric or not numeric else None)
        with naming(question := name if len(crowds) > 1 else ""):
            polls[name] = Poll(crowd, method, own, question)
    return polls


class Tables:
    """The result tables of `Consensus`, such as `answers_` and `workers_`.

    With several questions, each table has a `question` column. If `python` is set, answers become
    numbers where possible. Otherwise they are spelt as in the input.
    """

    def __init__(self, polls: Mapping[str, Poll], python: bool = False) -> None:
        self._polls, self._python = polls, python
        self.answers_ = self._stacked(lambda poll: poll.chosen(self._spelt(poll.decision.answers)))

    @property
    def workers_(self) -> pd.DataFrame:
        def table(poll: Poll) -> pd.DataFrame:
            numbers = pd.RangeIndex(1, poll.groups.count + 1)
            return poll.workers().assign(group=or_missing(numbers, poll.groups.member))

        return self._stacked(table)

    @property
    def copies_(self) -> pd.DataFrame:
        return self._stacked(lambda poll: poll.copies)

    @property
    def probabilities_(self) -> pd.DataFrame:
        def table(poll: Poll) -> pd.DataFrame:
            found = soft_labels(poll.crowd, poll.decision)
            labels = self._spelt(agreement.label_matrix(poll.crowd)[0])
            return found.assign(
                task=poll.crowd.tasks[found["task"]], answer=labels[found["answer"]]
            )

        if not (labelled := [poll for poll in self._polls.values() if not poll.measured]):
            raise InputError(
                "the answers are measurements, so they have no labels to give a probability. Round "
                f"them to a few levels, or set {parameter('scale')} to nominal."
            )
        return self._stacked(table, labelled)

    @property
    def agreement_(self) -> pd.DataFrame:
        def table(poll: Poll) -> pd.DataFrame:
            parts = [poll.coefficients.reset_index()]
            if not poll.measured:
                parts += [agreement.by_label(poll.crowd), agreement.by_pair(poll.crowd)]
            codes = pd.concat(parts, ignore_index=True).reindex(columns=_AGREEMENT)
            labels = self._spelt(agreement.label_matrix(poll.crowd)[0])
            ids = {"label": labels, "worker": poll.crowd.workers, "other": poll.crowd.workers}
            named = {n: or_missing(ids[n], codes[n].fillna(-1).to_numpy(np.intp)) for n in ids}
            return codes.assign(**named)

        return self._stacked(table)

    @property
    def groups_(self) -> pd.DataFrame:
        return self._stacked(lambda poll: poll.groups.table())

    @property
    def disputed_(self) -> pd.DataFrame:
        # The column `answer` is empty, so that the table can be filled in and given as gold.
        def table(poll: Poll) -> pd.DataFrame:
            tasks, labels = poll.groups.disputed(), self._spelt(poll.crowd.answers)
            choices = enumerate(poll.groups.choices[tasks].T, 1)
            theirs = {f"group_{number}": or_missing(labels, chosen) for number, chosen in choices}
            return pd.DataFrame({"task": poll.crowd.tasks[tasks], "answer": "", **theirs})

        return self._stacked(table)

    def _spelt(self, answers: "pd.Index[Any]") -> "pd.Index[Any]":
        return for_python(answers) if self._python else answers

    def _stacked(
        self, table: Callable[[Poll], pd.DataFrame], polls: Iterable[Poll] = ()
    ) -> pd.DataFrame:
        """Call `table(poll)` for each of `polls` (by default, all), and concatenate the results."""
        parts = []
        for poll in polls or self._polls.values():
            part = table(poll)
            if poll.question:
                part = part.assign(question=poll.question)[["question", *part]]
            parts.append(poll.crowd.with_task_columns(part) if "task" in part else part)
        if len(parts) == 1:
            return parts[0].reset_index(drop=True)
        # One question's 1 must not become 1.0 beside another's 2.5. In a file, both are text.
        types = pd.DataFrame([part.dtypes for part in parts]).nunique()
        common: Any = object if self._python else "string"
        mixed = types.index[types > 1]
        parts = [part.astype({name: common for name in mixed if name in part}) for part in parts]
        return pd.concat(parts, ignore_index=True)
