"""The ways to vote, and the kinds of answer."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from trisim.core.registry import LazyModule, Method, Registry

if TYPE_CHECKING:
    from trisim.consensus import dawid_skene, tempered, votes
else:
    dawid_skene = LazyModule("trisim.consensus.dawid_skene")
    tempered = LazyModule("trisim.consensus.tempered")
    votes = LazyModule("trisim.consensus.votes")


@dataclass(frozen=True)
class VoteMethod(Method["votes.Voter"]):
    """A way to vote on categories, and what else it can do.

    Attributes
    ----------
    weighs : some workers count for more than others.
    averages : it also takes quantities, whose mean is then weighted or not as `weighs` says.
    guarded : it gives copiers one vote, corrects its confidence, and judges the scale by itself.
        Its function must take `taught`, as `tempered` does.
    """

    weighs: bool = True
    averages: bool = False
    guarded: bool = False


DEFAULT_VOTE_METHOD = "tempered"
PLAIN = VoteMethod("Majority", lambda: votes.majority, weighs=False, averages=True)
VOTE_METHODS: Registry[str, Method["votes.Voter"]] = Registry(
    "method",
    {
        "tempered": VoteMethod(
            "Tempered Dawid-Skene", lambda: tempered.tempered, averages=True, guarded=True
        ),
        "majority": PLAIN,
        "dawid_skene": VoteMethod("Dawid-Skene", lambda: dawid_skene.dawid_skene),
    },
)
SCALES = Registry(
    "scale", {"nominal": "categories", "ordinal": "ordered levels", "interval": "quantities"}
)
