"""The teams study's exhibits, and its section of the report."""

from typing import TYPE_CHECKING

from trisim.core.registry import LazyModule
from trisim.studies.base import CAPPED, FigureExhibit, Study, TableExhibit, Topic

if TYPE_CHECKING:
    from trisim.studies.teams import claims, figures, results, tables
else:
    claims, figures, results, tables = (
        LazyModule(f"{__package__}.{name}") for name in ("claims", "figures", "results", "tables")
    )

SCORES = TableExhibit(
    "team_scores",
    "Every way of forming teams, with intervals",
    "Per cent correct on the held-out half of the tasks, averaged over teams and repeats. The "
    "gain over random teams is in points, with its paired 95% interval. Snake order and the "
    "search use the first half's gold answers unless marked. A weighted vote changes the voting "
    f"rule, not the teams. {CAPPED} A similarity stopped at the step cap.",
    lambda: tables.accuracy,
    folded=True,
)
TABLE5 = TableExhibit(
    "table5",
    "Table 5. Accuracy of the teams' votes",
    "Per cent correct: the paper's rows, then further combinations. Compare down a column, since "
    f"the level belongs to the data. The CSV has every method. {CAPPED} A similarity stopped at "
    "the step cap.",
    lambda: tables.accuracy_beside_paper,
)
FIGURE1 = FigureExhibit(
    "figure1",
    "Figure 1. The spread of the teams' accuracies",
    "Every team of every repeat. Boxes hold the middle half and whiskers the middle 90%. Random "
    "teams are drawn several times in each repeat, so more of them lie beyond the whiskers.",
    lambda: figures.spread,
)
GAINS = FigureExhibit(
    "team_gains",
    "Gain over random teams",
    "Means with paired 95% intervals. Direct and dealt teams are shown under the paper's (3,3,1), "
    "and under the combination that did best on that data, with hindsight.",
    lambda: figures.gains,
)
BUYING = FigureExhibit(
    "answers_bought",
    "Accuracy against answers bought",
    "The mean of three replays under trisim's vote, in a band from the worst to the best. A replay "
    "reveals only answers that were really given, and takes any worker who answered a task to have "
    "been free to be asked. Only assign chooses the workers, and its line ends early if it would "
    "ask none of those left. The others ask at random: evenly, until one label leads by two votes, "
    "or where the vote is least sure. Each panel has its own scale.",
    lambda: figures.buying,
)

STUDY = Study(
    name="teams",
    title="Paper 1: teams for majority voting",
    paper=1,
    inputs=["scores", "buying"],
    reader=lambda: results.read,
    introduction=[
        "The paper forms teams of unlike workers, so that their mistakes cancel in a majority "
        "vote. Its crowd's labels of canines are not available, so we follow its protocol on "
        "{data}. Teams are formed from a random half of the tasks and scored on the other half, "
        "and gains are in points of accuracy. A simulated crowd shows only what its simulation "
        "was built to contain.",
        "In the paper, every worker answered every task. Where they did not, a team's members "
        "seldom vote together, so gains of the paper's size are not asked for.",
    ],
    terms={
        "Dealt": "The paper groups similar workers, and deals one from each group to each team.",
        "Direct": "The paper's other method, which puts the least similar workers in one team.",
        "One-hot": "An earlier method that also deals, but groups workers by identical answers.",
        "Gold": "Answers that are known to be right.",
        "Snake order": "Workers are ranked by skill and dealt back and forth, for even teams.",
        "Search": "trisim's default, which swaps workers while the expected accuracy rises.",
    },
    topics=[
        Topic("The paper's teams", [TABLE5, FIGURE1], checks=lambda: claims.OF_PAPER),
        Topic(
            "Searching for better teams",
            [GAINS, SCORES],
            "The search aims at the teams' mean accuracy. The folded table adds the worst team's.",
            checks=lambda: claims.OURS,
        ),
        Topic(
            "Choosing who answers next",
            [BUYING],
            "In place of fixed teams, trisim assign picks a task and a worker for each answer, "
            "from the answers so far.",
        ),
    ],
)
