"""How far the workers agree beyond chance, and what that shows about the kind of answer."""

import numpy as np

from trisim.consensus.votes import starts_vote, vote_shares
from trisim.core.arrays import Codes, Doubles
from trisim.data.answers import FEW_LEVELS
from trisim.data.triplets import Triplets

_RARELY_EXACT = 0.2  # a nominal alpha below this


def alpha(crowd: Triplets, scale: str = "nominal") -> float:
    """Krippendorff's alpha, or NaN where it is not defined."""
    paired = only_paired(crowd)
    if np.count_nonzero(np.bincount(paired.answer)) < 2:
        return np.nan
    observed, expected = (paired.voters @ x for x in disagreement(paired, scale, paired.voters))
    return float(1 - (1 - 1 / paired.voters.sum()) * observed / expected) if expected else np.nan


def only_paired(crowd: Triplets) -> Triplets:
    """The tasks that several workers answered."""
    return crowd if crowd.voters.min() > 1 else crowd.subset(tasks=crowd.voters > 1)


def disagreement(crowd: Triplets, scale: str, weight: Codes) -> tuple[Doubles, Doubles]:
    """For each task, how far its workers are from one another, and from an answer drawn by chance.

    Chance draws a task in proportion to `weight`, and then one of its workers. Two categories are
    0 or 1 apart. Two numbers are apart by their squared difference, scaled so that chance is 1/2.
    """
    task, share, voters = crowd.task, crowd.share, crowd.voters
    # Distances are summed over the ordered pairs of a task's answers, less a worker's own pairs.
    pairs = np.maximum(voters * (voters - 1), 1)
    if scale == "nominal":
        votes = vote_shares(crowd)
        used = np.bincount(votes.answer, votes.support * weight[votes.task]) / weight.sum()
        apart = voters**2 * (1 - np.bincount(votes.task, votes.support**2))
        apart -= np.bincount(task, share - share**2)
        by_chance = np.bincount(votes.task, votes.support * used[votes.answer])
        return apart / pairs, np.asarray(1 - by_chance, float)
    value, drawn = positions(crowd, scale)[crowd.answer], share * (weight / voters)[task]
    if not np.ptp(value):
        return np.zeros(crowd.n_tasks), np.zeros(crowd.n_tasks)
    value = value / np.abs(value).max()  # so that no square overflows
    value = value - np.average(value, weights=drawn)
    value /= 2 * np.sqrt(np.average(value**2, weights=drawn))
    own = np.cumsum(starts_vote(crowd)) - 1
    within = value - np.bincount(own, share * value)[own]
    sums, squares, own_squares = (
        np.bincount(task, share * x) for x in (value, value**2, within**2)
    )
    from_chance = np.asarray(squares / voters + 1 / 4, float)
    return 2 * (voters * squares - sums**2 - own_squares) / pairs, from_chance


def positions(crowd: Triplets, scale: str) -> Doubles:
    """Where each of the answers lies: at its value, or for an ordinal scale at its mid-rank."""
    assert crowd.numbers is not None
    if scale == "interval":
        return crowd.numbers
    level = np.unique(crowd.numbers, return_inverse=True)[1]
    used = np.bincount(level[crowd.answer], crowd.share, level.max() + 1)
    ranks: Doubles = (np.cumsum(used) - used / 2)[level]
    return ranks


def guess_scale(crowd: Triplets) -> str:
    """Nominal, unless the answers are numbers with many values that may be ordered.

    They are averaged only on clear evidence. In doubt they are ordinal, since a median harms
    neither a slider nor class codes: it is an answer that was given, and any majority wins it.
    """
    if crowd.numbers is None or crowd.label_sets:
        return "nominal"
    if not _many_values(crowd) or not (exact := alpha(crowd)) < 1:
        return "nominal"
    # How far apart two different answers to one task are, as a part of what chance gives.
    distance = (1 - alpha(crowd, "ordinal")) / (1 - exact)
    votes = vote_shares(crowd)
    margin = 2.5 / np.sqrt(max(1, int(np.sum(votes.confidence < 1))))
    if distance + margin < 0.95:
        measured = exact < _RARELY_EXACT and alpha(crowd, "interval") > exact + 0.1
        return "interval" if measured else "ordinal"
    return "ordinal" if exact < _RARELY_EXACT and distance - margin < 0.7 else "nominal"


def is_fine_grained(crowd: Triplets) -> bool:
    """Whether there are so many levels that workers seldom give the very same one."""
    return _many_values(crowd) and alpha(crowd) < _RARELY_EXACT


def _many_values(crowd: Triplets) -> bool:
    """More than a rating scale has or, in a tiny table, hardly any repeated."""
    most = min(FEW_LEVELS, max(4, len(crowd) // 2))
    return crowd.n_answers > most and bool(np.count_nonzero(np.bincount(crowd.answer)) > most)


def cohen(table: Doubles) -> float:
    """Cohen's kappa from a square table that counts pairs of answers. NaN where not defined."""
    total = table.sum()
    chance = table.sum(axis=0) @ table.sum(axis=1)
    return float((total * table.trace() - chance) / (total**2 - chance or np.nan))
