"""The table of the `sixth_combiner` target: does combiner 6 predict better than combiner 1?"""

from itertools import chain
from typing import Any

import pandas as pd

from trisim.studies.ratings.results import PRODUCT, label
from trisim.studies.ratings.scoring import scores, whole_repeats
from trisim.studies.ratings.slices import Holdout, repeats_of
from trisim.studies.ratings.tables import GAP, gaps_from
from trisim.studies.tables import Cells

COMBINATIONS, RIVALS = [PRODUCT, "161", "611", "661"], ["constant", PRODUCT]


def table(
    splits: list[pd.DataFrame],
    ratings: list[pd.DataFrame],
    names: list[str],
    holdout: Holdout,
    solver: dict[str, Any],
) -> tuple[str, str, str]:
    """Tabulate the prediction errors with and without the sixth similarity formula (combiner 6).

    The errors are measured on the slices in `splits`, and on the whole data sets in `ratings`.
    `names` gives the name of each whole data set.
    """
    wholes = (whole_repeats(r, n, [1.0], holdout) for r, n in zip(ratings, names, strict=True))
    parts = {"Mean of the slices": chain(*map(repeats_of, splits)), "Whole": chain(*wholes)}
    runs = pd.concat(
        scores(part, [*COMBINATIONS, "constant"], solver).assign(on=on)
        for on, part in parts.items()
    )
    records, rows = [], []
    for (dataset, on), block in runs.groupby(["dataset", "on"]):
        mae = block.pivot_table("mae", "repeat", "combination").rename(columns={"": "constant"})
        for entry in COMBINATIONS:
            gaps, cells = gaps_from(mae, entry, RIVALS)
            record = {"dataset": dataset, "on": on, "combination": entry, "mae": mae[entry].mean()}
            records.append(record | gaps)
            rows.append([str(dataset), str(on), label(entry), f"{record['mae']:.4f}", *cells])
    header = ["Data", "On", "Combination", "MAE", *(f"Δ {label(rival)}" for rival in RIVALS)]
    return Cells(header, rows, records, labels=3, groups=0).texts("The sixth combiner", GAP.strip())
