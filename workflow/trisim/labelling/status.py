"""How far a queue has come: what was found, by which keywords, and whether to stop."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from trisim.core.arrays import Codes, Flags
from trisim.core.errors import InputError, parameter
from trisim.core.statistics import wilson
from trisim.labelling.connection import QueueConnection
from trisim.labelling.keywords import KeywordLog
from trisim.labelling.store import loans, records
from trisim.labelling.votes import as_arrays
from trisim.ordering.features import Features
from trisim.ordering.recall import missed_target_p

RECENT = 100


@dataclass(frozen=True)
class Status:
    method: str
    documents: int
    duplicates: int  # further records, each labelled with one of the documents
    labelled: int
    positives: int
    recent: int  # how many of the latest labels `recent_positives` covers
    recent_positives: int
    tied: int
    incomplete: int  # have a majority, but fewer answers than the queue asks for
    passed_over: int  # were handed out, and came back with no answer
    out: int  # on loan, in batches or on a labeller's screen
    recall: float  # the target
    confidence: float
    p_value: float  # of "recall is below the target"
    reached: bool  # the test passes, no batch is out, and no document is tied or incomplete
    batches: pd.DataFrame  # batch, out, due
    # keyword, matches, labelled, positives, precision, verdict, suggestions, suggested_by
    keywords: pd.DataFrame

    @property
    def verdict(self) -> str:
        """Whether to stop, as a sentence."""
        target, level = f"{100 * self.recall:g}% recall", 1 - self.confidence
        p_value = "p < 0.0001" if self.p_value < 1e-4 else f"p = {self.p_value:.3g}"
        if self.labelled == self.documents:
            return "Every document is labelled."
        if self.reached:
            return f"{target} is reached, at {100 * self.confidence:g}% confidence ({p_value})."
        if self.p_value >= level:
            return f"{target} is not yet shown ({p_value}; stop when it is below {level:.3g})."
        pending = "settle the ties" if self.tied else "collect the missing answers"
        if not self.batches.empty:
            pending = "record or release the batches"
        return f"The test of {target} passes so far ({p_value}), but first {pending}."


def status_of(connection: QueueConnection, recall: float, confidence: float) -> Status:
    are_numbers = isinstance(recall, Real) and isinstance(confidence, Real)
    if not (are_numbers and 0 < recall <= 1 and 0 < confidence < 1):
        raise InputError(
            f"{parameter('recall')} and {parameter('confidence')} must be between 0 and 1, "
            "such as 0.95."
        )
    with connection.reading() as db:
        votes = connection.votes
        votes.catch_up(db)
        labels, undecided = votes.labels.copy(), set(votes.undecided)
        tied = undecided - votes.leaning.keys()
        (documents, duplicates), log = records.counts(db), KeywordLog.read(db)
        parted, joined = votes.parted, votes.joined
        running = loans.current(db)
        lent, drawn = loans.handed_out(db, 1), loans.drawn(db)
    tasks, answers = as_arrays(labels)
    positives = int(answers.sum())
    # Tasks handed out before documents were last added are no sample of what is left now.
    draws = [labels[task] for task in drawn if task in labels]
    p_value = missed_target_p(draws, documents - len(labels), recall, positives - sum(draws))
    recent = [labels[task] for task in lent if task in labels][-RECENT:]
    out = pd.DataFrame(
        [(loan.batch, loan.due) for loan in running if loan.document not in labels],
        columns=["batch", "due"],
        dtype=float,
    )
    batches = out.groupby("batch")["due"].agg(out="size", due="max").reset_index()
    batches["due"] = pd.to_datetime(batches["due"].round(), unit="s", utc=True)
    return Status(
        method=connection.method,
        documents=documents,
        duplicates=duplicates,
        labelled=len(labels),
        positives=positives,
        recent=len(recent),
        recent_positives=sum(recent),
        tied=len(tied),
        incomplete=len(undecided - tied),
        passed_over=len(
            set(lent) - labels.keys() - undecided - joined - {loan.document for loan in running}
        ),
        out=len(out),
        recall=recall,
        confidence=confidence,
        p_value=p_value,
        reached=p_value < 1 - confidence and batches.empty and not (undecided or parted),
        batches=batches.astype({"batch": int}),
        keywords=keyword_evidence(connection.features(), log, tasks, answers),
    )


def keyword_evidence(
    features: Features, log: KeywordLog, tasks: Codes, answers: Flags
) -> pd.DataFrame:
    """Each keyword's record, the most positives first.

    It is "earned" if the 95% Wilson interval of its precision lies above the share of positives
    among all labels, and "poor" if it lies below.
    """
    matches, labelled, positives = (
        np.bincount(rows.indices, minlength=len(features.names))
        for rows in (features.matches, features.matches[tasks], features.matches[tasks[answers]])
    )
    share = answers.mean() if len(answers) else 0.0
    precision = positives / np.where(labelled, labelled, np.nan)
    low, high = wilson(positives, labelled)
    # At a precision of 0 or 1, rounding could leave it just outside its own interval.
    low, high = np.minimum(low, precision), np.maximum(high, precision)
    suggesters = [log.suggesters(name) for name in features.names]
    table = pd.DataFrame(
        {
            "keyword": pd.Series(features.names, dtype=str),
            "matches": matches,
            "labelled": labelled,
            "positives": positives,
            "precision": precision,
            "verdict": np.select(
                [matches == 0, labelled == 0, low > share, high < share],
                ["no match", "untried", "earned", "poor"],
                "unproven",
            ),
            "suggestions": np.array(list(map(len, suggesters)), int),
            "suggested_by": pd.Series(map(", ".join, suggesters), dtype=str),
        }
    )
    order = ["positives", "precision", "labelled", "suggestions", "keyword"]
    return table.sort_values(order, ascending=[False] * 4 + [True], ignore_index=True)
