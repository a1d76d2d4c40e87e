"""Paper 1's Table 5 on our data. The docstring of each function is its table's caption."""

import math
from collections.abc import Sequence
from dataclasses import asdict

from trisim.report import text
from trisim.studies.base import CAPPED
from trisim.studies.tables import Cells, with_paper
from trisim.studies.teams import published
from trisim.studies.teams.results import RANDOM, Entry, TeamResults, label


def team_scores(study: Sequence[TeamResults]) -> Cells:
    """Per cent correct on the held-out half of the tasks, averaged over teams and repeats. The gain
    over random teams is in points, with its paired 95% interval. Snake order and the search use the
    first half's gold answers unless marked. A weighted vote changes the voting rule, not the teams.
    † A similarity stopped at the step cap."""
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
    return Cells(header, rows, records)


def table5(study: Sequence[TeamResults]) -> Cells:
    """Per cent correct: the paper's rows, then further combinations. Compare down a column, since
    the level belongs to the data. The CSV has every method. † A similarity stopped at the step cap.
    """

    def cell(results: TeamResults, entry: Entry) -> str:
        if entry not in results.teams:
            return text.MISSING
        mark = CAPPED if results.capped(entry) else ""
        return text.number(100 * results.accuracy(entry), ".2f") + mark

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
    data = with_paper(team_scores(study).data, printed, ["method", "variant", "paper_accuracy"])
    return Cells(header, rows, data, labels=1, groups=0)
