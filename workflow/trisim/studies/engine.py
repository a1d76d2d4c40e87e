"""How the studies set up the similarity engine."""

from typing import Any

from trisim.similarity.combiners import parse_combination
from trisim.similarity.estimators import SimRank, TripletSimRank

# Numba compiles each precision separately. These combinations reach all of the compiled code.
_TO_COMPILE = {"single": ["111", "131", "555", "212"], "double": ["444"]}


def estimator(combination: str, solver: dict[str, Any]) -> TripletSimRank:
    """Return an unfitted model for a combination such as "131", with the `solver` settings."""
    return TripletSimRank(parse_combination(combination), **solver)


def finished(model: SimRank | TripletSimRank) -> bool:
    """Whether a fit converged, or was asked for a fixed number of iterations.

    False means that it gave up at `max_iter`.
    """
    return model.converged_ or bool(model.iterations)


def compile_engine(precision: str) -> None:
    """Fill Numba's cache for `single` or `double` precision, so that later jobs do not compile."""
    rows = [(worker, task, worker * task % 3) for worker in range(4) for task in range(5)]
    for combination in _TO_COMPILE[precision]:
        for model in estimator(combination, {"iterations": 2}).steps(rows):
            model.rows("task", [0])
    if precision == "single":
        SimRank().fit([row[:2] for row in rows])
