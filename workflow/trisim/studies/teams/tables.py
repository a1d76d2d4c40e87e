"""Paper 1's Table 5 on our data."""

import math
from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd

from trisim.report import text
from trisim.studies.base import CAPPED, Cells
from trisim.studies.report.table_formats import with_paper
from trisim.studies.teams import published
from trisim.studies.teams.results import RANDOM, Entry, TeamResults, label


def accuracy(study: Sequence[TeamResults]) -> Cells:
    records, rows = [], []
    for results in study:
        for entry in results.entries:
            mean, gain = results.accuracy(entry), results.gain(entry)
            worst = results.ranked_team(entry, 0).mean()
            records.append(
                {"dataset": results.name, "size": results.size}
                | {"method": entry[0], "variant": entry[1]}
                | {"repeats": results.repeats, "capped": results.capped(entry)}
                | {"accuracy": mean, "accuracy_sd": results.by_repeat[entry].std()}
                | {"worst_team": worst}
                | {f"gain_{end}": points / 100 for end, points in asdict(gain).items()}
            )
            gained = text.MISSING if entry == RANDOM else text.interval(gain, "+.2f")
            cells = text.number(100 * mean, ".2f"), gained, text.number(100 * worst, ".1f")
            rows.append([results.title, results.marked(entry), *cells])
    header = ["Data", "Method", "Accuracy", "Gain over random", "Worst team"]
    return Cells(header, rows, pd.DataFrame(records))


def accuracy_beside_paper(study: Sequence[TeamResults]) -> Cells:
    def cell(results: TeamResults, entry: Entry) -> str:
        if entry not in results.teams:
            return text.MISSING
        return text.number(100 * results.accuracy(entry), ".2f") + CAPPED * bool(
            results.capped(entry)
        )

    further = {e for results in study for e in results.entries if e[1].isdigit()}
    further -= published.ACCURACY.keys()
    sizes = {
        "Workers": (published.WORKERS, *(results.workers for results in study)),
        "Tasks": (published.TASKS, *(results.tasks for results in study)),
        "Repeats": (published.REPEATS, *(results.repeats for results in study)),
    }
    rows = [
        [label(entry), text.number(published.ACCURACY.get(entry, math.nan), ".2f")]
        + [cell(results, entry) for results in study]
        for entry in [*published.ACCURACY, *sorted(further)]
    ] + [[name, *(f"{count:,}" for count in counts)] for name, counts in sizes.items()]
    header = ["Method", "Paper", *(results.title for results in study)]
    printed = [(*entry, value / 100) for entry, value in published.ACCURACY.items()]
    data = with_paper(accuracy(study).data, printed, ["method", "variant", "paper_accuracy"])
    return Cells(header, rows, data, labels=1, groups=0)
