"""Paper 2's Tables 4 and 5 on our data: every number for the CSV, and cells for readers."""

from collections.abc import Sequence

import pandas as pd

from trisim.ordering.methods import METHODS
from trisim.report import text
from trisim.report.content import Table
from trisim.studies.ordering.results import Results

_SHOWN = 10
_MEASURES = ["selectivity", "precision", "recall", "f"]
# Per cent, from the paper's Table 5.
_PUBLISHED_DEPTHS = (50, 100, 500, 1000, 5000)
_PUBLISHED = {
    "random": (3.6, 3.4, 3.6, 3.7, 3.8),
    "sfselect": (59.5, 45.0, 26.0, 17.7, 4.8),
    "ml": (12.8, 22.3, 19.3, 14.9, 4.9),
    "ml_pca": (33.2, 25.4, 20.4, 16.0, 4.2),
}


def keyword_table(study: Sequence[Results]) -> tuple[pd.DataFrame, Table]:
    rows = []
    for results in study:
        if len(keywords := results.keywords):
            best = keywords.nlargest(_SHOWN, "f").set_index("keyword")[_MEASURES]
            mean = (f"(mean of {len(keywords):,})", *keywords[_MEASURES].mean())
            for keyword, *shares in [*best.itertuples(), mean]:
                rows.append([results.title, keyword, *(f"{share:.1%}" for share in shares)])
    data = pd.concat({r.name: r.quality for r in study}, names=["dataset"]).reset_index(0)
    return data, Table(
        title="Table 4. The keywords",
        caption=f"The {_SHOWN} with the highest F, and the mean over all that match a document; "
        "the CSV has every keyword. Selectivity is the share of the documents that one matches.",
        header=["Data", "Keyword", "Selectivity", "Precision", "Recall", "F"],
        rows=rows,
        labels=2,
        groups=1,
    )


def precision_table(study: Sequence[Results], depths: Sequence[int]) -> tuple[pd.DataFrame, Table]:
    records, rows = [], []
    for results in study:
        for method in results.ranks:
            measures = {f"precision_at_{n}": results.precision(method, n) for n in depths}
            repeats = pd.DataFrame(measures | {"work_saved": results.work_saved(method)})
            means, deviations = repeats.mean(), repeats.std()
            records.append(
                {"dataset": results.name, "method": method, "repeats": len(repeats)}
                | {str(name): mean for name, mean in means.items()}
                | {f"{name}_sd": deviation for name, deviation in deviations.items()}
            )
            cells = [
                text.spread(100 * m, 100 * d, ".1f") for m, d in zip(means, deviations, strict=True)
            ]
            rows.append([results.title, METHODS[method].title, *cells])
    for method, values in _PUBLISHED.items():
        printed = dict(zip(_PUBLISHED_DEPTHS, map(str, values), strict=True))
        cells = [printed.get(n, text.MISSING) for n in depths]
        rows.append(["The paper's news", METHODS[method].title, *cells, text.MISSING])
    return pd.DataFrame(records), Table(
        title="Table 5. Precision in the first n tasks",
        caption="Per cent: the mean ± standard deviation over the repeats. Work saved is the share "
        "of the documents unread at 95% recall, less 5%. Neither counts the tasks spent on "
        "collecting keywords. The last rows are the paper's own, on different data.",
        header=["Data", "Method", *(f"{n:,}" for n in depths), "Work saved"],
        rows=rows,
        labels=2,
        groups=1,
    )
