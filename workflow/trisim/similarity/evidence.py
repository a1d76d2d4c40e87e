"""Counts what two workers or two tasks have in common, so that a reader can check their score."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from trisim.core.arrays import UNKNOWN, Codes, Flags
from trisim.core.errors import InputError, parameter
from trisim.core.statistics import wilson
from trisim.data.ids import locate
from trisim.data.table import Table, TableLike
from trisim.data.triplets import Triplets, as_triplets

_OTHER = {"worker": "task", "task": "worker"}
_ENTRIES_AT_ONCE = 2_000_000


def pair_evidence(
    triplets: TableLike, pairs: TableLike, gold: TableLike = None, role: str = "worker"
) -> pd.DataFrame:
    """Count what pairs of workers, or of tasks, have in common.

    Parameters
    ----------
    triplets : Triplets or table
        Workers, tasks and answers.
    pairs : table
        The ids to compare, in the columns `a` and `b`.
    gold : table, optional
        The right answers, as (task, answer) rows.
    role : {"worker", "task"}
        What `a` and `b` are. For tasks, `shared` counts workers.

    Returns
    -------
    DataFrame
        `pairs`, with the columns of evidence that docs/similarity.md explains. ``attrs["notes"]``
        lists what was guessed, dropped or merged in the input.

    Examples
    --------
    >>> answers = pd.read_csv("examples/answers.csv")
    >>> trisim.pair_evidence(answers, [("w04", "w11")])[["a", "b", "shared", "agreed"]]
         a    b  shared  agreed
    0  w04  w11      40      38
    """
    if role not in _OTHER:
        raise InputError(f"{parameter('role')} must be 'worker' or 'task', not {role!r}.")
    if not isinstance(pairs, pd.DataFrame):
        pairs = Table.of(pairs, "the pairs", ("a", "b")).cells
    if not {"a", "b"} <= set(pairs.columns):
        raise InputError(f"{parameter('pairs')} must have the columns a and b.")
    responses = Responses(as_triplets(triplets, gold))
    found = responses.evidence(role, pairs)
    found.attrs["notes"] = responses.triplets.notes.texts
    return found


class Responses:
    """Each worker's *response* to each task: the set of answers that they gave to it.

    Two responses agree when they are the same set. A response is wrong when it holds any answer
    other than the gold one.
    """

    def __init__(self, triplets: Triplets) -> None:
        # `compact` is not used here, because it would drop the gold answers that nobody gave.
        self.triplets = rows = triplets.subset(
            workers=np.bincount(triplets.worker, minlength=triplets.n_workers) > 0,
            tasks=triplets.voters > 0,
        )
        self.given = np.bincount(rows.answer, minlength=rows.n_answers) > 0
        self.n_gold = int(np.count_nonzero(rows.gold != UNKNOWN))
        self.starts = np.flatnonzero(np.diff(rows.task * rows.n_workers + rows.worker, prepend=-1))
        self.worker, self.task = rows.worker[self.starts], rows.task[self.starts]
        # A sum of random 64-bit numbers identifies a set of answers without a loop over the sets.
        keys = np.random.default_rng(0).integers(2**64, size=rows.n_answers, dtype="u8")
        self.answer_set = pd.factorize(np.add.reduceat(keys[rows.answer], self.starts))[0]
        self.checked = rows.gold[self.task] != UNKNOWN
        not_gold = rows.answer != rows.gold[rows.task]
        self.wrong = self.checked & np.logical_or.reduceat(not_gold, self.starts)

    def evidence(self, role: str, pairs: pd.DataFrame) -> pd.DataFrame:
        """Return `pairs` with the columns of evidence that `pair_evidence` adds."""
        a, b = (self.codes(role, pairs[side]) for side in "ab")
        rows, size = self.triplets, len(self.triplets.ids(role))
        own, other = (rows.codes(name)[self.starts] for name in (role, _OTHER[role]))
        response = _pair_codes(other, self.answer_set)

        def both(columns: Codes, keep: Flags | slice = slice(None)) -> Codes:
            return _overlap(_incidence(own[keep], columns[keep], size), a, b)

        answers = _pair_codes(rows.codes(_OTHER[role]), rows.answer)
        given = _incidence(rows.codes(role), answers, size)
        sizes, in_common = np.diff(given.indptr).astype(float), _overlap(given, a, b)
        shared, agreed = both(other), both(response) if len(own) < len(rows) else in_common
        found = pairs.assign(
            shared=shared,
            agreed=agreed,
            agreement=agreed / np.where(shared, shared, np.nan),
            agreement_low=wilson(agreed, shared)[0],
            cosine=in_common / np.sqrt(sizes[a] * sizes[b]),
        )
        if not self.n_gold or role == "task":
            return found
        return found.assign(
            either_wrong=both(other, self.checked) - both(other, self.checked & ~self.wrong),
            same_wrong=both(response, self.wrong),
        )

    def alike_among(self, rows: Flags, pairs: pd.DataFrame) -> Codes:
        """Count the identical answers of each pair of workers, among the rows marked in `rows`."""
        given = self.triplets
        answers = _pair_codes(given.task[rows], given.answer[rows])
        marks = _incidence(given.worker[rows], answers, given.n_workers)
        return _overlap(marks, *(self.codes("worker", pairs[side]) for side in "ab"))

    def codes(self, role: str, ids: "pd.Series[Any]") -> Codes:
        codes = locate(self.triplets.ids(role), ids)
        if (codes == UNKNOWN).any():
            raise InputError(f"The triplets have no {role} '{ids.iloc[int(codes.argmin())]}'.")
        return codes

    def worker_counts(self) -> pd.DataFrame:
        """Return a table with a row for each worker and these counts as its columns.

        - `tasks`: the tasks that the worker answered.
        - `checked`, `wrong`: those tasks that have a gold answer, and those answered wrongly.
        - `met`: other workers' responses to the worker's tasks.
        - `matched`: those responses that agree with the worker's own.
        - `met_wrong`, `matched_wrong`: as `met` and `matched`, but only where at least one of the
          two responses is wrong.
        """
        response = _pair_codes(self.task, self.answer_set)
        met, matched = (np.bincount(codes)[codes] - 1 for codes in (self.task, response))
        wrong_on_task = np.bincount(self.task[self.wrong], minlength=self.triplets.n_tasks)
        counts = pd.DataFrame({"tasks": 1, "checked": self.checked, "wrong": self.wrong}).assign(
            met=met,
            matched=matched,
            met_wrong=np.where(self.wrong, met, wrong_on_task[self.task]),
            matched_wrong=matched * self.wrong,
        )
        return counts.groupby(self.worker).sum().set_axis(self.triplets.workers)


def worker_rates(counts: pd.DataFrame) -> pd.DataFrame:
    """Turn `worker_counts` into rates of agreement, of accuracy on gold and of shared mistakes."""
    return counts[["tasks", "checked"]].assign(
        peers=counts["matched"] / counts["met"],
        on_gold=1 - counts["wrong"] / counts["checked"],
        same_wrong=counts["matched_wrong"] / counts["met_wrong"],
    )


def _pair_codes(first: Codes, second: Codes) -> Codes:
    return np.asarray(pd.factorize(first * (second.max(initial=0) + 1) + second)[0])


def _incidence(rows: Codes, columns: Codes, height: int) -> csr_array:
    shape = height, columns.max(initial=0) + 1
    return csr_array((np.ones(len(rows), bool), (rows, columns)), shape)


def _overlap(marks: csr_array, a: Codes, b: Codes) -> Codes:
    """Count the columns that are set in both row a[i] and row b[i]. Batches limit the memory."""
    sizes = np.diff(marks.indptr).astype(np.int64)
    batch = np.cumsum(sizes[a] + sizes[b]) // _ENTRIES_AT_ONCE
    parts = np.split(np.arange(len(a)), np.flatnonzero(np.diff(batch)) + 1)
    counts = [np.diff(marks[a[part]].multiply(marks[b[part]]).indptr) for part in parts]
    return np.concatenate(counts).astype(np.intp)
