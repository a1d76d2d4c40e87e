"""Finds the answers that workers confuse with one another."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from trisim.core.arrays import UNKNOWN, Codes
from trisim.data.cells import as_text, to_numbers
from trisim.similarity.evidence import Responses

MOST_ANSWERS = 16
_SURE = 3.5  # A pair is listed if it exceeds chance by this many standard deviations.


@dataclass(frozen=True)
class Confusion:
    """A confusion matrix of answers against gold or, without gold, against others' answers."""

    counts: pd.DataFrame  # A row is the gold answer, or else the first of the two answers.
    totals: pd.Series  # each row's total, including the answers that `counts` leaves out
    expected: pd.DataFrame  # the counts if mistakes followed the answers' overall frequencies
    repeats: float  # how many times one answer is counted, on average

    @property
    def lift(self) -> pd.DataFrame:
        """Each count over the count expected by chance, shrunk towards 1 where counts are small."""
        return (self.counts + 2 * self.repeats) / (self.expected + 2 * self.repeats)

    def pairs(self) -> pd.DataFrame:
        """List the answers `a` and `b` that are confused clearly more than by chance, worst first.

        If there are only two answers, the list is empty, because no other mistake is possible.
        """
        a, b = np.triu_indices(len(self.counts), 1)
        seen, expected = (
            (x.to_numpy() + x.to_numpy().T)[a, b] for x in (self.counts, self.expected)
        )
        excess, labels = seen - expected, self.counts.index
        clear = excess > np.maximum(_SURE * np.sqrt(self.repeats * (expected + 1)), expected / 5)
        found = pd.DataFrame({"a": labels[a], "b": labels[b], "seen": seen, "expected": expected})
        found["share"] = seen / max(self.totals.sum() - np.trace(self.counts), 1)
        order = np.argsort(-excess, kind="stable")
        return found.take(order[clear[order]])


def confusion(responses: Responses) -> Confusion:
    rows, answers = responses.triplets, responses.triplets.answers
    votes = _count(rows.task, rows.answer, (rows.n_tasks, len(answers)))
    checked = np.flatnonzero(rows.gold != UNKNOWN)
    if len(checked):
        gold = _count(rows.gold[checked], checked, (len(answers), rows.n_tasks))
        counts = csr_array(gold @ votes)
    else:
        response = np.searchsorted(responses.starts, np.arange(len(rows)), "right") - 1
        own = _count(response, rows.answer, (len(responses.starts), len(answers)))
        counts = csr_array(votes.T @ votes - own.T @ own)
    # A right answer that nobody gave still gets its row.
    used = np.union1d(np.flatnonzero(responses.given), rows.gold[checked])
    counts, answers = counts[used][:, used], answers[used].rename(None)
    shown = _shown(counts, answers)
    totals, common = counts.sum(axis=1)[shown], (votes.sum(axis=0)[used] / len(rows))[shown]
    among, labels = counts[shown][:, shown].toarray(), answers[shown]
    expected = np.outer((totals - among.diagonal()) / (1 - common).clip(min=1e-9), common)
    np.fill_diagonal(expected, among.diagonal())
    return Confusion(
        pd.DataFrame(among, labels, labels),
        pd.Series(totals, labels),
        pd.DataFrame(expected, labels, labels),
        1.0 if len(checked) else max(1.0, 2 * counts.sum() / len(rows)),
    )


def _count(rows: Codes, columns: Codes, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), np.int64), (rows, columns)), shape)


def _shown(counts: csr_array, answers: "pd.Index[Any]") -> list[int]:
    """Choose the answers to show: all of them or, if there are too many, the most confused."""
    shown = np.arange(len(answers))
    if len(answers) > MOST_ANSWERS:
        both = (counts + counts.T).tocoo()
        order = np.lexsort((both.col, both.row, -both.data, both.row == both.col))
        paired = np.column_stack([both.row, both.col])[order].ravel()
        shown = pd.unique(np.concatenate([paired, shown]))[:MOST_ANSWERS]
    values = to_numbers(as_text(answers[shown])).to_numpy()
    return list(shown if np.isnan(values).any() else shown[np.argsort(values, kind="stable")])
