"""ASReview's side of `ranking.py`, run by an interpreter that has ASReview 3.

Reads a JSON job on standard input and prints the order, and the CPU time of each label.
"""

import json
import sys
import time

import numpy as np
import pandas as pd
from asreview import ActiveLearningCycle, Simulate
from asreview.models.models import get_ai_config


class Enough:
    """Stops at a number of labels or of positives, whichever comes first."""

    def __init__(self, budget: int, positives: int) -> None:
        self.budget, self.positives = budget, positives

    def stop(self, results: pd.DataFrame, _: object) -> bool:
        return len(results) >= self.budget or results["label"].sum() >= self.positives


def main() -> None:
    job = json.load(sys.stdin)
    labels = np.array(job["labels"], int)
    cycle = ActiveLearningCycle.from_meta(get_ai_config()["value"])
    vectors = cycle.transform(pd.DataFrame({"title": "", "abstract": job["texts"]}))
    runs = []
    for start in job["starts"]:
        stopper = Enough(job["budget"], job["positives"])
        simulation = Simulate(vectors, labels, cycle, stopper, True, print_progress=False)
        simulation.label(start)
        began = time.process_time()
        simulation.review()
        order = simulation._results["record_id"].astype(int).tolist()
        seconds = time.process_time() - began
        runs.append({"order": order, "seconds": seconds, "steps": len(order) - len(start)})
    json.dump(runs, sys.stdout)


if __name__ == "__main__":
    main()
