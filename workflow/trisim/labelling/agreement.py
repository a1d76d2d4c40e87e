"""How far each labeller agrees with the others."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from trisim.consensus.agreement import cohen
from trisim.labelling.votes import Votes


class Labeller(NamedTuple):
    """Each of their answers is paired with every other labeller's answer to that document."""

    name: str
    answers: int
    positives: int
    pairs: int
    agreement: float  # the share of pairs that agree
    kappa: float  # Cohen's, over the same pairs; NaN where it is not defined


def labellers(votes: Votes, others: Iterable[str] = ()) -> list[Labeller]:
    """Everyone who has answered, and these `others`."""
    given: dict[str, Counter[int]] = defaultdict(Counter, {name: Counter() for name in others})
    pairs: dict[str, Counter[tuple[int, int]]] = defaultdict(Counter)
    for document in votes.standing:
        yes, no = votes.tally(document)
        for name, answer in votes.of_labellers(document).items():
            given[name][answer] += 1
            pairs[name][answer, 1] += yes - answer
            pairs[name][answer, 0] += no - (1 - answer)
    found = []
    for name in sorted(given):
        table = np.array([[pairs[name][own, other] for other in (0, 1)] for own in (0, 1)], float)
        total, kappa = pairs[name].total(), cohen(table)
        agreement = table.trace() / (total or np.nan)
        found.append(Labeller(name, given[name].total(), given[name][1], total, agreement, kappa))
    return found
