"""Run an orderer against known labels."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from trisim.ordering.orderer import Orderer

REFIT_EACH_UNTIL = 1000
_BATCH_SHARE = 0.02


def simulate(
    orderer: Orderer,
    labels: NDArray[np.bool_],
    budget: int | None = None,
    refit_each_until: int = REFIT_EACH_UNTIL,
) -> Iterator[int]:
    """Answer tasks until the budget or the corpus is used up, yielding each batch's size.

    The order is left in `orderer.tasks`. Past `refit_each_until` answers, a method that has to
    be refitted hands out batches of 2% of the answers so far.
    """
    end = len(labels) if budget is None else min(budget, len(labels))
    while orderer.count < end:
        size = 1
        if orderer.count >= refit_each_until:
            size = max(1, int(_BATCH_SHARE * orderer.count))
        yield orderer.answer_next(min(size, end - orderer.count), labels)


def work_saved(found: NDArray[np.bool_], documents: int, positives: int) -> float:
    """WSS@95: the share of the documents unread at 95% recall, less the 5% that chance saves."""
    reached = np.flatnonzero(100 * np.cumsum(found) >= 95 * positives)
    return 0.95 - (int(reached[0]) + 1) / documents if positives and len(reached) else np.nan
