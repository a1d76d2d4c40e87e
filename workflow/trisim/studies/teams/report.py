"""The outline of the teams study's section of the report."""

from trisim.core.registry import LazyModule
from trisim.studies.base import Figure, Study, Table, Topic

claims = LazyModule("trisim.studies.teams.claims")

STUDY = Study(
    name="teams",
    title="Paper 1: teams for majority voting",
    paper=1,
    inputs=["scores", "buying"],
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
        Topic(
            "The paper's teams",
            [
                Table("table5", "Table 5. Accuracy of the teams' votes"),
                Figure("figure1", "Figure 1. The spread of the teams' accuracies"),
            ],
            lambda: claims.OF_PAPER,
        ),
        Topic(
            "Searching for better teams",
            [
                Figure("team_gains", "Gain over random teams"),
                Table("team_scores", "Every way of forming teams, with intervals", collapsed=True),
            ],
            lambda: claims.OURS,
            "The search aims at the teams' mean accuracy. The table also gives the worst team's.",
        ),
        Topic(
            "Choosing who answers next",
            [Figure("answers_bought", "Accuracy against answers bought")],
            text="In place of fixed teams, trisim assign picks a task and a worker for each "
            "answer, from the answers so far.",
        ),
    ],
)
