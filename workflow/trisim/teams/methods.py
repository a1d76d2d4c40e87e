"""The ways to form teams."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from trisim.core.registry import LazyModule, Method, Registry

if TYPE_CHECKING:
    from numpy.random import Generator

    from trisim.core.arrays import Codes
    from trisim.teams import clustered, search
    from trisim.teams.trial import Trial
else:
    clustered = LazyModule("trisim.teams.clustered")
    search = LazyModule("trisim.teams.search")


@dataclass(frozen=True)
class TeamMethod(Method[Callable[["Trial", int, "Generator"], "Codes"]]):
    uses_gold: bool = False
    in_paper: bool = False
    by_combination: bool = False  # the study runs it under each combination of combiners


DEFAULT_TEAM_METHOD = "search"
TEAM_METHODS = Registry(
    "method",
    {
        "random": TeamMethod("Random", lambda: search.at_random),
        "direct": TeamMethod(
            "Direct", lambda: clustered.direct, in_paper=True, by_combination=True
        ),
        "dealt": TeamMethod("Dealt", lambda: clustered.dealt, in_paper=True, by_combination=True),
        "one_hot": TeamMethod("One-hot", lambda: clustered.one_hot, in_paper=True),
        "snake": TeamMethod("Snake order", lambda: search.snake, uses_gold=True),
        "search": TeamMethod("Search", lambda: search.search, uses_gold=True),
    },
)


def form_teams(method: str, trial: "Trial", n_teams: int, rng: "Generator") -> "Codes":
    """Each worker's team, numbered from 0. The teams' sizes differ by at most one."""
    return TEAM_METHODS[method].load()(trial, n_teams, rng)
