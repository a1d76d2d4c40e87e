"""When to stop screening."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from trisim.core.wording import count
from trisim.ordering.recall import missed_target_p

RECENT = 100


@dataclass(frozen=True)
class Stop:
    """Whether screening can stop, and the evidence."""

    recall: float  # the target
    confidence: float
    documents: int
    labelled: int
    positives: int
    recent: int  # how many of the latest labels `recent_positives` covers
    recent_positives: int
    left: int | None  # the positives probably left; None while it is too early to say
    left_low: int | None
    left_high: int | None
    p_value: float  # the published test's, of "recall is below the target"
    pending: str  # what must be done before stopping, such as "settle the ties"
    reached: bool

    @property
    def verdict(self) -> str:
        """Whether to stop, as a sentence."""
        target = f"{100 * self.recall:g}% recall"
        if self.labelled == self.documents:
            return "Every document is labelled."
        if self.reached:
            return f"{target} is reached (p = {self.p_value:.3g})."
        return f"{target} is not yet shown (p = {self.p_value:.3g})."

    @property
    def estimate(self) -> str:
        """The positives probably left, as a sentence. Empty while it is too early to say."""
        if self.left is None:
            return ""
        return f"Probably {self.left:,} left ({self.left_low:,} to {self.left_high:,})."

    @property
    def paragraph(self) -> str:
        """An account of the stop, for a methods section."""
        return (
            f"We screened {self.labelled:,} of {count(self.documents, 'record')}, and found "
            f"{self.positives:,} relevant. {self.verdict}"
        )


def judge_stop(
    draws: ArrayLike,
    unlabelled: int,
    known: ArrayLike = (),
    recall: float = 0.95,
    confidence: float = 0.95,
    pending: str = "",
) -> Stop:
    """Judge the 0/1 labels `draws`, in the order handed out. `known` holds any other labels."""
    draws, known = np.asarray(draws, bool), np.asarray(known, bool)
    labelled, recent = len(draws) + len(known), draws[-RECENT:]
    p_value = missed_target_p(draws, unlabelled, recall, int(known.sum()))
    return Stop(
        recall, confidence, labelled + unlabelled, labelled, int(draws.sum() + known.sum()),
        len(recent), int(recent.sum()), None, None, None, p_value, pending,
        p_value < 1 - confidence and not pending,
    )  # fmt: skip
