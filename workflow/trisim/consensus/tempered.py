"""The default vote: Dawid-Skene, believed only as far as the workers err independently.

Where they do, this is the model's own probability. Where they err together, what a task's votes
can prove levels off as voters are added, so the likelihood is tempered. Where they clearly err
together, the model cannot tell whose bias is the truth, so the vote moves towards the majority.
"""

from dataclasses import dataclass, replace

import numpy as np

from trisim.consensus.anchored import AnchoredDawidSkene
from trisim.consensus.dawid_skene import SETTLED, DawidSkene, cells
from trisim.consensus.dependence import error_correlation
from trisim.consensus.one_coin import OneCoin
from trisim.consensus.stacking import learn_from_gold
from trisim.consensus.votes import Tally, majority
from trisim.core.arrays import UNKNOWN, Doubles
from trisim.data.triplets import Triplets

# Past either limit, confusion matrices would be mostly empty, and cost more than the answers do.
_MOST_LABELS = 32
_CELLS_AN_ANSWER = 32
_LEAST_SKILL = 0.01


@dataclass(frozen=True)
class Constants:
    """The default vote's settings, chosen by `benchmarks/vote.py constants`.

    Attributes
    ----------
    anchor : the majority's part in the labels that the workers are judged against.
    overlap : how fast the evidence levels off, for each unit of correlation between errors.
    unseen : the correlation that the fit is taken to absorb, if the workers are all peculiar.
    hidden : the doubt that then remains however few the voters are, since few cannot show it.
    prior_kept : how fast, as the doubt grows, the prior is spared from the tempering.
    blend : the weighted vote's part in the result, for each unit of doubt.
    clear : the correlation at which the doubt stops growing, and the move towards the majority
        starts.
    retreat : the further part that the weighted vote has at twice that correlation.
    competent : the skill above which all workers then have the same weight in it.
    sharper : what is then added to the power of its shares.
    """

    anchor: float = 0.2
    overlap: float = 10.0
    unseen: float = 0.045
    hidden: float = 0.6
    prior_kept: float = 0.5
    blend: float = 0.15
    clear: float = 0.045
    retreat: float = 0.4
    competent: float = 0.35
    sharper: float = 0.3


CONSTANTS = Constants()


@dataclass(frozen=True)
class Workers:
    """What a crowd's answers show of its workers: each one's errors, and their correlation."""

    model: DawidSkene | OneCoin
    correlation: float
    unmarked: float  # the share of the tasks that have no gold
    constants: Constants = CONSTANTS

    @classmethod
    def fit(cls, crowd: Triplets, weight: Doubles, constants: Constants = CONSTANTS) -> "Workers":
        model = fit_model(crowd, weight, constants.anchor)
        unmarked = float(np.mean(crowd.gold == UNKNOWN))
        return cls(model, error_correlation(model, crowd, weight), unmarked, constants)

    @property
    def doubt(self) -> float:
        """0 for independent workers, and about 1 for the most dependent real crowds."""
        seen = min(self.correlation, self.constants.clear)
        absorbed = 0.01 + self.constants.unseen * self.model.peculiarity
        return self.constants.overlap * max(seen + absorbed, 0)

    @property
    def retreat(self) -> float:
        """How far the vote moves towards the majority. A little above 2, it arrives.

        Gold shows whose bias is the truth, so the more of it the model saw, the less it moves.
        """
        return self.unmarked * max(self.correlation / self.constants.clear - 1, 0)

    def powers(self, crowd: Triplets, weight: Doubles) -> tuple[Doubles, Doubles]:
        """For each task, the powers to which its likelihood and its prior are raised.

        The first is one over a survey's design effect, 1 + doubt x (voters - 1), in which each
        voter counts by their squared skill. So a guesser neither adds evidence nor takes any away.
        """
        squared = self.model.skill.clip(min=_LEAST_SKILL) ** 2
        voters, fourths = (
            np.bincount(crowd.task, weight * x[crowd.worker], crowd.n_tasks)
            for x in (squared, squared**2)
        )
        others = (voters - fourths / voters.clip(min=1e-12)).clip(min=0)
        hidden = self.constants.hidden * self.model.peculiarity * max(1 - self.retreat, 0)
        power = 1 / (1 + hidden + self.doubt * others)
        return power, power + min(self.constants.prior_kept * self.doubt, 1) * (1 - power)

    def vote(self, crowd: Triplets, weight: Doubles | None = None) -> Tally:
        """Decide any tasks that these workers answered, without looking at their gold."""
        weight, constants = crowd.share if weight is None else weight, self.constants
        retreat = self.retreat
        skill = self.model.skill.clip(_LEAST_SKILL, 1 + min(retreat, 1) * (constants.competent - 1))
        cast = weight * (skill**3)[crowd.worker]
        votes = Tally.count(crowd.task, crowd.answer, cast, crowd.n_tasks)
        chances = self.model.chances(crowd, weight, votes, *self.powers(crowd, weight))
        blend = min(constants.blend * self.doubt + constants.retreat * retreat, 1)
        shares = votes.support
        if retreat:  # A vote that is split two to one is right more often than two times in three.
            shares = shares ** (1 + constants.sharper * min(retreat, 1))
            shares /= np.bincount(votes.task, shares)[votes.task]
        support = chances + blend * (shares - chances)
        return replace(votes, support=support, probabilities=True, doubt=self.doubt)


def tempered(crowd: Triplets, weight: Doubles | None = None) -> Tally:
    """The probability of each answer that was given. `weight` is each row's part of a vote."""
    if crowd.n_answers == 1:
        return majority(crowd)
    weight = crowd.share if weight is None else weight
    tally = Workers.fit(crowd, weight).vote(crowd, weight)
    return learn_from_gold(crowd, weight, tally).settled(crowd.gold)


def fit_model(
    crowd: Triplets, weight: Doubles, anchor: float = CONSTANTS.anchor, settled: float = SETTLED
) -> DawidSkene | OneCoin:
    if crowd.n_answers > _MOST_LABELS or cells(crowd) > _CELLS_AN_ANSWER * len(crowd):
        return OneCoin(crowd, weight, anchor, settled)
    return AnchoredDawidSkene(crowd, weight, anchor, settled)
