"""The teams study's Table 5 on disk, and its section of the report."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from trisim.io.atomic import atomic_path
from trisim.report import text
from trisim.report.content import Part, Picture, Section, Table
from trisim.report.tables import write_table
from trisim.studies.teams import claims
from trisim.studies.teams.results import CAPPED, RANDOM, Setting, read_study
from trisim.studies.teams.variants import WEIGHTED
from trisim.teams.methods import TEAM_METHODS

# The paper's Table 5, over its five combinations.
PUBLISHED = {
    "random": "87.8",
    "direct": "78.0 to 80.6",
    "dealt": "88.8 to 89.6",
    "one_hot": "89.3",
}


def write_tables(folder: Path, titles: dict[str, str], out: Path, section: Path) -> None:
    study = read_study(folder, titles)
    data, table = table5(study)
    write_table(out / "table5", data, table)
    with atomic_path(section) as path:
        path.write_text(build_section(study, table, out.name).model_dump_json(), encoding="utf-8")


def table5(study: Sequence[Setting]) -> tuple[pd.DataFrame, Table]:
    records, rows = [], []
    for setting in study:
        for entry in setting.entries:
            accuracy, gain = setting.accuracy(entry), setting.gain(entry)
            worst = setting.ranked_team(entry, 0).mean()
            records.append(
                {
                    "dataset": setting.dataset,
                    "size": setting.size,
                    "method": entry[0],
                    "variant": entry[1],
                    "repeats": setting.repeats,
                    "capped": setting.capped(entry),
                    "accuracy": accuracy,
                    "accuracy_sd": setting.by_repeat[entry].std(),
                    "worst_team": worst,
                    **{f"gain_{end}": points / 100 for end, points in asdict(gain).items()},
                }
            )
            rows.append(
                [
                    setting.title,
                    setting.marked(entry),
                    text.number(100 * accuracy, ".2f"),
                    text.MISSING if entry == RANDOM else text.interval(gain, "+.2f"),
                    text.number(100 * worst, ".1f"),
                ]
            )
    return pd.DataFrame(records), Table(
        title="Table 5. Accuracy of the teams' votes",
        caption="Per cent correct on the held-out half of the tasks, averaged over teams and "
        "repeats. The gain over random teams is in points, with its paired 95% interval. Snake "
        "order and the search use the first half's gold answers unless marked. A weighted vote "
        f"changes the voting rule, not the teams. {CAPPED} A similarity stopped at the step cap.",
        header=["Data", "Method", "Accuracy", "Gain over random", "Worst team"],
        rows=rows,
        labels=2,
        groups=1,
        folded=True,
    )


def beside_the_paper(study: Sequence[Setting]) -> Table:
    def span(setting: Setting, method: str) -> str:
        values = sorted(
            100 * setting.accuracy(entry)
            for entry in setting.of_method(method)
            if entry[1] != WEIGHTED
        )
        ends = dict.fromkeys(text.number(value, ".1f") for value in values[:1] + values[-1:])
        return " to ".join(ends) or text.MISSING

    rows = [
        [s.title, f"{s.workers:,}", f"{s.tasks:,}", str(s.repeats)]
        + [span(s, method) for method in PUBLISHED]
        for s in study
    ]
    return Table(
        title="Accuracy, beside the paper's",
        caption="Per cent correct; a range covers the combinations. Compare along a row: the "
        "level belongs to the data.",
        header=["Data", "Workers", "Tasks", "Repeats", *(TEAM_METHODS[m].title for m in PUBLISHED)],
        rows=[["Paper", "56", "800", "5", *PUBLISHED.values()], *rows],
    )


def build_section(study: Sequence[Setting], table: Table, figures: str) -> Section:
    """`figures` is the figures' folder, as seen from the page."""
    spread = Picture(
        title="Figure 1. The spread of the teams' accuracies",
        caption="Every team of every repeat. Boxes hold the middle half and whiskers the middle "
        "90%; the line is the median and the diamond the mean.",
        path=f"{figures}/figure1.png",
    )
    gains = Picture(
        title="Gain over random teams",
        caption="Means with paired 95% intervals: the paper's methods in blue, others in orange, "
        "and a changed voting rule in green. Direct and dealt teams are shown under the "
        "combination that did best on that data.",
        path=f"{figures}/team_gains.png",
    )
    return Section(
        title="Paper 1: teams for majority voting",
        paragraphs=[
            "Yamakawa and Tajima form teams of unlike workers, so that their mistakes cancel in a "
            "majority vote. Their canine labels are not available, so this is their protocol on "
            "other data: teams are formed from a random half of the tasks and scored on the "
            "other half. A simulated crowd shows only what its simulation was built to contain.",
            "Brackets hold 95% t intervals, paired over the repeats, in points of accuracy. They "
            "cover the luck of the split, not the choice of data, and are not corrected for the "
            "number of comparisons.",
        ],
        parts=[
            Part(
                heading="The paper's teams",
                claims=[check.on(study) for check in claims.OF_PAPER],
                exhibits=[beside_the_paper(study), spread],
            ),
            Part(
                heading="Searching for better teams",
                paragraphs=[
                    "The search starts from dealt teams, and swaps workers while the expected "
                    "accuracy of the votes rises. It raises the mean, at times by giving up a "
                    "team: see the worst teams in Table 5."
                ],
                claims=[check.on(study) for check in claims.OURS],
                exhibits=[gains, table],
            ),
        ],
    )
