"""Fill Numba's cache on disk once, so that later jobs need not each compile the engine."""

from trisim.similarity.estimators import SimRank, TripletSimRank

# The engine's loops are compiled for each precision. Between them, these take every path.
COMBINATIONS = {"single": [(1, 1, 1), (1, 3, 1), (5, 5, 5), (2, 1, 2)], "double": [(4, 4, 4)]}


def compile_engine(precision: str) -> None:
    """Compile for `single` or `double` precision."""
    rows = [(worker, task, worker * task % 3) for worker in range(4) for task in range(5)]
    for combination in COMBINATIONS[precision]:
        for model in TripletSimRank(combination, iterations=2).steps(rows):
            model.rows("task", [0])
    if precision == "single":
        SimRank().fit([row[:2] for row in rows])
