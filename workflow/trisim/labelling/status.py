"""Compute a queue's status: what was found, by which keywords, and whether to stop."""

from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import pandas as pd

from trisim.core.arrays import Codes, Flags
from trisim.core.errors import InputError, parameter
from trisim.core.statistics import wilson
from trisim.core.wording import count
from trisim.labelling.lending import Lender, as_arrays
from trisim.labelling.store.tables import KeywordLog
from trisim.ordering.features import Features
from trisim.ordering.stopping import RECENT, Stop, judge_for


@dataclass(frozen=True)
class Status(Stop):
    method: str
    duplicates: int  # records that share the label of another record
    tied: int
    incomplete: int  # documents with a majority, but fewer answers than the queue asks for
    passed_over: int  # documents that were handed out, and came back with no answer
    skipped: list[str]  # the ids of the documents that were skipped, and still have no label
    out: int  # tasks that are now on loan, in a batch or on a labeller's screen
    batches: pd.DataFrame  # a row for each open batch: its number, tasks out and time due
    # `_keyword_evidence` builds this table, which has a row for each keyword.
    keywords: pd.DataFrame


def status_of(lender: Lender, recall: float, confidence: float) -> Status:
    are_numbers = isinstance(recall, Real) and isinstance(confidence, Real)
    if not (are_numbers and 0 < recall <= 1 and 0 < confidence < 1):
        raise InputError(
            f"{parameter('recall')} and {parameter('confidence')} must be between 0 and 1, "
            "such as 0.95."
        )
    with lender.reading() as db:
        labels, undecided = db.votes.labels.copy(), set(db.votes.undecided)
        tied, parted, joined = undecided - db.votes.leaning.keys(), db.votes.parted, db.votes.joined
        (documents, duplicates), log = db.records.counts(), db.keyword_log()
        method, running, lent = db.settings["method"], db.loans.current(), db.loans.handed_out(1)
        # The stopping rule samples only tasks handed out since documents were last added.
        drawn = db.loans.handed_out(db.settings["pile"])
        skipped = [db.records.document(number).id for number in db.loans.skipped()]
    out = pd.DataFrame(
        [(loan.batch, loan.due) for loan in running if loan.document not in labels],
        columns=["batch", "due"],
        dtype=float,
    )
    batches = out.groupby("batch")["due"].agg(out="size", due="max").reset_index()
    batches["due"] = pd.to_datetime(batches["due"].round(), unit="s", utc=True)
    chores = {
        "record or release the batches": len(batches),
        "settle the ties": len(tied),
        "collect the missing answers": len(undecided),
        f"answer the {count(len(skipped), 'skipped document')}": len(skipped),
        f"label the {count(len(parted), 'record')} parted from a merge": len(parted),
    }
    features, (tasks, is_positive) = lender.features(), as_arrays(labels)
    sampled = np.isin(tasks, drawn)
    draws_before = np.cumsum(sampled)
    stop = judge_for(method, features, tasks)(
        draws=[labels[task] for task in drawn if task in labels],
        unlabelled=documents - len(labels),
        known=is_positive[~sampled],
        missed=draws_before[is_positive & ~sampled & (draws_before > 0)],
        recall=recall,
        confidence=confidence,
        pending=next((chore for chore, number in chores.items() if number), ""),
    )
    recent = [labels[task] for task in lent if task in labels][-RECENT:]
    stop = replace(stop, recent=len(recent), recent_positives=sum(recent))
    if stop.left_high is not None:  # the estimate ignores skipped documents, which may be positive
        stop = replace(stop, left_high=min(stop.left_high + len(skipped), documents - len(labels)))
    on_loan = {loan.document for loan in running}
    return Status(
        **vars(stop),
        method=method,
        duplicates=duplicates,
        tied=len(tied),
        incomplete=len(undecided - tied),
        passed_over=len(set(lent) - labels.keys() - undecided - joined - on_loan),
        skipped=skipped,
        out=len(out),
        batches=batches.astype({"batch": int}),
        keywords=_keyword_evidence(features, log, tasks, is_positive),
    )


def _keyword_evidence(
    features: Features, log: KeywordLog, tasks: Codes, is_positive: Flags
) -> pd.DataFrame:
    """Count each keyword's matches, labels and positives, and sort by the positives.

    A keyword is "earned" if the 95% Wilson interval of its precision lies above the share of
    positives among all labels, and "poor" if it lies below.
    """
    matches, labelled, positives = (
        np.bincount(features.matches[rows].indices, minlength=len(features.names))
        for rows in (slice(None), tasks, tasks[is_positive])
    )
    share = is_positive.mean() if len(tasks) else 0.0
    precision = positives / np.where(labelled, labelled, np.nan)
    low, high = wilson(positives, labelled)
    # Rounding could leave a precision of 0 or 1 just outside its own interval.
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
