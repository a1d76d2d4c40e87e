"""How far each labeller agrees with the others."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from trisim.labelling.votes import Votes


class Labeller(NamedTuple):
    """Each of their answers is paired with every other labeller's answer to that document."""

    name: str
    answers: int
    positives: int
    pairs: int
    agreement: float | None  # the share of pairs that agree
    kappa: float | None  # Cohen's, over the same pairs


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
        both, agreement, kappa = pairs[name], None, None
        if total := both.total():
            agreement = (both[1, 1] + both[0, 0]) / total
            mine, theirs = (both[1, 1] + both[1, 0]) / total, (both[1, 1] + both[0, 1]) / total
            chance = mine * theirs + (1 - mine) * (1 - theirs)
            kappa = (agreement - chance) / (1 - chance) if chance < 1 else None
        found.append(Labeller(name, given[name].total(), given[name][1], total, agreement, kappa))
    return found
