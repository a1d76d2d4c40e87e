"""Who answers too much like another worker to be working alone.

The similarity package finds the pairs that are unusually close. Careful workers are close too, so
each pair is tested against what its own error rates and the other workers' answers predict:
agreeing on a plain task is no evidence, and agreeing against everyone else is strong evidence.
A ring would vouch for itself, so the suspects share one vote in the model that judges them.
That test trusts the other workers, so it convicts only where `witnesses.can_tell` says that it may.
"""

import numpy as np
import pandas as pd

from trisim.consensus.ballots import Ballots
from trisim.consensus.tempered import fit_model
from trisim.consensus.witnesses import can_tell
from trisim.core.arrays import Codes, Doubles, Flags
from trisim.core.jit import compiled
from trisim.data.triplets import Triplets
from trisim.similarity.closeness import close_pairs

_ERRORS = np.array([1, 0.7, 0.5, 0.3, 0.1])[:, None]  # parts of the fitted error rates
_COPIED = 0.96  # the share of another's answers that a copier is taken to repeat
_DOUBT = 0.02  # even gold, or a unanimous crowd, is sometimes wrong
_ANSWERS_TO_JUDGE = 50_000  # beside the suspects' tasks, enough to learn who the witnesses are
_FEWEST_COMPARED = 100  # a small crowd gets no lower a bar
_ROUGHLY = 0.01  # the witnesses' fit stops once the tasks' probabilities move by less


def find_copies(crowd: Triplets) -> pd.DataFrame:
    """The codes `a` and `b` of each such pair, surest first, and the `evidence` for it.

    That is the log of how much likelier their answers are if one copies than if neither does. The
    ratio must exceed the number of pairs compared, any of which could have stood out by luck.
    """
    suspects, compared = close_pairs(crowd)
    bar = np.log(max(compared, _FEWEST_COMPARED))
    pairs = np.column_stack([suspects["a"], suspects["b"]])
    tested: dict[bytes, Doubles] = {}

    def confirmed(kept: Flags) -> Doubles:
        """Test the pairs until all that remain pass. Those cleared get their votes back."""
        evidence = np.zeros(len(pairs))
        while kept.any():
            if (key := kept.tobytes()) not in tested:
                tested[key] = _evidence(crowd, pairs[kept])
            if (tested[key] > bar).all():
                evidence[kept] = tested[key]
                break
            kept[np.flatnonzero(kept)] = tested[key] > bar
        return evidence

    evidence = confirmed(np.ones(len(pairs), bool))
    # Where many experts are suspected at once, too few witnesses remain to convict anyone.
    if 100 * len(pairs) > crowd.n_workers:
        again = confirmed(suspects["very_close"].to_numpy() | (evidence > 0))
        evidence = np.where(evidence > 0, evidence, again)
    surest = np.argsort(-evidence, kind="stable")[: np.count_nonzero(evidence)]
    a, b = pairs[surest].T
    return pd.DataFrame({"a": a, "b": b, "evidence": evidence[surest]})


def _evidence(crowd: Triplets, pairs: Codes) -> Doubles:
    if (step := len(crowd) // _ANSWERS_TO_JUDGE) > 1:
        tasks = np.arange(crowd.n_tasks) % step == 0
        tasks[crowd.task[np.isin(crowd.worker, pairs, kind="table")]] = True
        crowd = crowd.subset(tasks=tasks)
    ballots = Ballots.of(crowd, pairs)
    rows, weight = ballots.rows, ballots.weight
    if not (provable := can_tell(crowd, ballots)).all():
        return np.where(provable, np.inf, 0)  # The others are tested once these have their votes.
    model = fit_model(crowd, weight, settled=_ROUGHLY)
    right, hit, slip = model.explain(crowd, weight, rows, ballots.ballot)
    worker, answer, single = crowd.worker[rows], crowd.answer[rows], crowd.share[rows] == 1
    right += _DOUBT * (np.bincount(crowd.answer)[answer] / len(crowd) - right)
    # Each account of independent work is a row: the fitted error rates, or a part of them, since
    # sharing a vote underrates experts; or last, answers given out of habit whatever the task.
    habit = pd.factorize(worker * crowd.n_answers + answer)[0]
    by_habit = np.bincount(habit)[habit] / np.bincount(worker)[worker]
    hit = np.vstack([1 - _ERRORS * (1 - hit), by_habit])
    slip = np.vstack([_ERRORS * slip, by_habit])
    alone = right * hit + (1 - right) * slip
    fits = np.array([np.bincount(worker, np.log(account) * single) for account in alone])
    ratios = [
        _log_ratios(a, b, single, answer, right, hit, slip, alone, _COPIED)
        for a, b in ballots.links
    ]
    together, one_way, other_way = np.stack(ratios, axis=2) + fits[:, pairs].sum(axis=2)
    copying = np.logaddexp(one_way, other_way) - np.log(2)
    return np.asarray(copying.max(axis=0) - together.max(axis=0))


@compiled
def _log_ratios(
    first: Codes,
    second: Codes,
    single: Flags,
    answer: Codes,
    right: Doubles,
    hit: Doubles,
    slip: Doubles,
    alone: Doubles,
    copied: float,
) -> Doubles:
    """How much likelier than apart a pair's answers are, in each account: if they only share the
    truth, if the first copies, and if the second does.
    """
    ratios = np.zeros((3, len(hit)))
    for k in range(len(hit)):
        together = one_way = other_way = 1.0
        for link in range(len(first)):
            a, b = first[link], second[link]
            if single[a] and single[b]:
                same, slips = answer[a] == answer[b], slip[k, a] * slip[k, b]
                if same:
                    both = right[a] * hit[k, a] * hit[k, b] + (1 - right[a]) * slips
                else:
                    both = right[a] * hit[k, a] * slip[k, b] + right[b] * slip[k, a] * hit[k, b]
                    both += max(1 - right[a] - right[b], 0) * slips
                together *= both / (alone[k, a] * alone[k, b])
                one_way *= copied * same / alone[k, a] + 1 - copied
                other_way *= copied * same / alone[k, b] + 1 - copied
            if link % 8 == 7 or link == len(first) - 1:  # few logarithms, yet no overflow
                ratios[0, k] += np.log(together)
                ratios[1, k] += np.log(one_way)
                ratios[2, k] += np.log(other_way)
                together = one_way = other_way = 1.0
    return ratios
