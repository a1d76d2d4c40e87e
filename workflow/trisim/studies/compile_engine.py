"""Fill Numba's on-disk cache once, before the jobs that would each compile the engine."""

import pandas as pd

from trisim.similarity.estimators import SimRank, TripletSimRank


def compile_engine() -> None:
    rows = [(worker, task, worker * task % 3) for worker in range(4) for task in range(5)]
    triplets = pd.DataFrame(rows, columns=["worker", "task", "answer"])
    for combiner in range(1, 6):
        TripletSimRank(combiners=(combiner, combiner, combiner), iterations=2).fit(triplets)
    SimRank().fit(triplets[["worker", "task"]])
