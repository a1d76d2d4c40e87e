"""The registries of voting methods and of scales (categories, ordered levels or quantities)."""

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
    """A voting method, with flags that say what it supports.

    Attributes
    ----------
    weighs : whether some workers count for more than others.
    averages : whether the method can average quantities. The mean is weighted if `weighs` is set.
    guarded : whether to add three safeguards: workers who copy each other share one vote, the
        confidence is corrected, and the answers' scale is guessed if not given. A guarded method's
        function must take the argument `taught`, as `tempered` does.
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
