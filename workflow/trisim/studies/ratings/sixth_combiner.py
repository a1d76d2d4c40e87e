"""The table of the `sixth_combiner` target: does combiner 6 predict better than combiner 1?"""

from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from trisim.studies.ratings.report import GAP
from trisim.studies.ratings.results import PRODUCT, label
from trisim.studies.ratings.scoring import scores
from trisim.studies.ratings.store import read_repeats
from trisim.studies.ratings.tables import gaps_from
from trisim.studies.ratings.whole import whole_repeats
from trisim.studies.report.content import TextTable
from trisim.studies.report.table_formats import save_table
from trisim.studies.stored import read_stored

COMBINATIONS, RIVALS = [PRODUCT, "161", "611", "661"], ["constant", PRODUCT]


def write(
    splits: list[Path],
    ratings: list[Path],
    repeats: int,
    test_share: float,
    solver: dict[str, Any],
    seed: int,
    out: list[Path],
) -> None:
    """Score the combinations on the slices in `splits`, and on the whole of each of `ratings`."""
    wholes = (
        whole_repeats(read_stored(path), path.parent.name, [1.0], repeats, test_share, seed)
        for path in ratings
    )
    parts = {"Mean of the slices": chain(*map(read_repeats, splits)), "Whole": chain(*wholes)}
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
    table = TextTable(title="The sixth combiner", caption=GAP, header=header, rows=rows, labels=3)
    save_table(out[0].with_suffix(""), pd.DataFrame(records), table)
