"""Simulate screening on a corpus whose labels are known, and score the order that results."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from trisim.core.arrays import Codes, Flags
from trisim.ordering.features import Features
from trisim.ordering.orderer import Orderer

_BATCH_SHARE = 0.02


def simulate(
    orderer: Orderer, truth: Flags, budget: int | None = None, refit_each_until: int = 1000
) -> Iterator[int]:
    """Label tasks from `truth` until `budget` or the corpus is used up. Yield each batch's size.

    Afterwards, `orderer.tasks` holds the tasks in the order labelled. A method that needs refitting
    is refitted after every label, up to `refit_each_until` labels. From then on it is refitted
    after each batch, whose size is 2% of the labels so far.
    """
    end = len(truth) if budget is None else min(budget, len(truth))
    while orderer.count < end:
        size = 1
        if orderer.count >= refit_each_until:
            size = max(1, int(_BATCH_SHARE * orderer.count))
        yield orderer.answer_next(min(size, end - orderer.count), truth)


def precision_at(ranks: Codes, depth: int) -> float:
    """The share of positives among the first `depth` tasks. `ranks` is as for `work_saved`."""
    return int(np.count_nonzero(ranks <= depth)) / depth


def work_saved(ranks: Codes, documents: int, positives: int) -> float:
    """Compute WSS@95: the share of documents unread at 95% recall, minus the 5% saved by chance.

    `ranks` says when each positive was found, counting from 1. The result is NaN if too few were.
    """
    needed = -(-95 * positives // 100)
    return 0.95 - int(ranks[needed - 1]) / documents if 0 < needed <= len(ranks) else np.nan


def keyword_quality(features: Features, labels: Flags) -> pd.DataFrame:
    """Judge each feature as a classifier of the whole corpus."""
    matches = features.matches.sum(axis=0).astype(int)
    positives = features.matches[labels].sum(axis=0).astype(int)
    table = pd.DataFrame({"keyword": features.names, "matches": matches, "positives": positives})
    return table.assign(
        selectivity=table["matches"] / len(labels),
        precision=table["positives"] / table["matches"],
        recall=table["positives"] / labels.sum(),
        f=2 * table["positives"] / (table["matches"] + labels.sum()),
    )
