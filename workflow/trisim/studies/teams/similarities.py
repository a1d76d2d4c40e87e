"""The workers' similarity in each repeat, which the paper's methods share."""

from pathlib import Path

import pandas as pd

from trisim.core.errors import naming
from trisim.data.triplets import Triplets
from trisim.io.write import write_table
from trisim.studies.ratings.similarities import SolverOptions, estimator, finished
from trisim.studies.teams.trials import Halving, halves, read_crowd
from trisim.teams.trial import Trial


def write_similarities(
    name: str, crowd: Path, combination: str, halving: Halving, solver: SolverOptions, out: Path
) -> None:
    """Store the matrix of each size and repeat, row after row."""
    with naming(f"teams.datasets.{name}"):
        write_table(similarities(read_crowd(crowd), combination, halving, solver), out)


def similarities(
    crowd: Triplets, combination: str, halving: Halving, solver: SolverOptions
) -> pd.DataFrame:
    rows = []
    for labels, train, _ in halves(crowd, halving):
        trial = Trial(train.without_gold(), lambda: estimator(combination, solver))
        row = {"combination": combination, "similarity": trial.similarity.ravel()}
        rows.append(labels | row | {"capped": not finished(trial.similarity_model)})
    return pd.DataFrame(rows)
