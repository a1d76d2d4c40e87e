"""The ordering study's exhibits, and its section of the report."""

from typing import TYPE_CHECKING

from trisim.core.registry import LazyModule
from trisim.studies.base import FigureExhibit, Study, TableExhibit, Topic

if TYPE_CHECKING:
    from trisim.studies.ordering import claims, figures, results, tables
else:
    claims, figures, results, tables = (
        LazyModule(f"{__package__}.{name}") for name in ("claims", "figures", "results", "tables")
    )

_RECALL = (
    "The mean over the repeats, in a band of its 95% interval. Every method but random order "
    "starts late, by the number of tasks that collecting the keywords is taken to cost."
)

TABLE4 = TableExhibit(
    "table4",
    "Table 4. The keywords",
    "The 10 with the highest F, and the mean over all that match a document; the CSV has every "
    "keyword. Selectivity is the share of the documents that one matches.",
    lambda: tables.keywords,
)
TABLE5 = TableExhibit(
    "table5",
    "Table 5. Precision in the first n tasks",
    "Per cent: the mean ± standard deviation over the repeats. Work saved is the share of the "
    "documents unread at 95% recall, less 5%. Neither counts the tasks spent on collecting "
    "keywords. The last rows are the paper's own, on different data.",
    lambda: tables.precision,
)
FIGURE5 = FigureExhibit(
    "figure5",
    "Figure 5. The precision of the keywords",
    "Of those that match a document. Each bar includes its upper end.",
    lambda: figures.keyword_precision,
)
FIGURE6 = FigureExhibit(
    "figure6", "Figure 6. Recall against tasks done", _RECALL, lambda: figures.recall
)
FIGURE7 = FigureExhibit(
    "figure7", "Figure 7. Recall in the first 500 tasks", _RECALL, lambda: figures.early_recall
)
STOPS = TableExhibit(
    "stops",
    "Where screening would have stopped",
    "For the text model and a target of 95% recall, over the repeats. trisim stops when either its "
    "calibrated rule or the published test of Callaghan and Müller-Hansen (2020) passes.",
    lambda: tables.stops,
)
SWITCHES = TableExhibit(
    "switches",
    "When to switch from SFSelect to ML",
    "Mean recall, in per cent, is the area under the recall curve. Brackets hold paired 95% "
    "intervals.",
    lambda: tables.switches,
)
SWITCH_SWEEP = FigureExhibit(
    "switch_sweep",
    "Mean recall against the time of the switch",
    "From ML alone to SFSelect alone, with 95% intervals. Each panel has its own scale.",
    lambda: figures.switches,
)
NOISE = TableExhibit(
    "noise",
    "Precision in the first n tasks, with noisy answers",
    "Per cent, by the true labels. Δ is the change from true answers, ± the half-width of its "
    "paired 95% interval.",
    lambda: tables.noise,
)
EVOLUTION = FigureExhibit(
    "evolution",
    "How the feature sets and the weights evolve",
    "In the median repeat. Left: SFSelect counts only the active keywords. A keyword that proves "
    "worse than another is inactive until the active ones are finished, with no document left. "
    "Right: ML's weight for each keyword. Those that end highest are named, with their precision.",
    lambda: figures.evolution,
)

STUDY = Study(
    name="ordering",
    title="Paper 2: ordering tasks",
    paper=2,
    inputs=["runs", "variants", "quality", "evolution"],
    reader=lambda: results.read,
    table_settings=["keyword_tasks", "precision_at", "noise"],
    figure_settings=["keyword_tasks"],
    introduction=[
        "The paper's Japanese news articles and its crowd's keywords are not available, so we "
        "follow its protocol on {data}, and take each answer from the corpus's labels. Repeats "
        "differ only in how ties and random draws fall, so the intervals say nothing about other "
        "corpora or keywords.",
    ],
    terms={
        "Task": "Someone reads one document, and answers whether it is a positive: one of the rare "
        "documents sought.",
        "Precision, recall": "The share of some documents that are positive, and the share of all "
        "the positives that they hold. F is the harmonic mean of the two.",
        "SFSelect": "The paper's main method. It counts each document's keywords, and drops a "
        "keyword once a statistical test shows it to be worse than another.",
        "ML, ML_PCA": "The paper's other methods. They learn a weight for each keyword, or for "
        "each principal component of the keywords, by logistic regression.",
        "UCB1, Thompson": "Two bandit algorithms, which the paper suggests as future work.",
        "Text model": "trisim's default, which starts from the keywords and reads every word.",
    },
    topics=[
        Topic(
            "The keywords",
            [FIGURE5, TABLE4],
            describe=lambda: claims.describe_corpus,
            checks=lambda: claims.ON_KEYWORDS,
        ),
        Topic(
            "Finding the positives", [FIGURE6, FIGURE7, TABLE5], checks=lambda: claims.ON_METHODS
        ),
        Topic("When to stop", [STOPS]),
        Topic("When to switch", [SWITCH_SWEEP, SWITCHES], checks=lambda: claims.ON_SWITCHING),
        Topic("The paper's other future work", [EVOLUTION], checks=lambda: claims.ON_BANDITS),
        Topic(
            "Noisy answers",
            [NOISE],
            "The paper's three workers agreed with a Fleiss' kappa of 0.667. Here each simulated "
            "worker gives the truth or else guesses at the true base rate, often enough to have "
            "the kappa asked for, and a method learns from their majority.",
            checks=lambda: claims.ON_NOISE,
        ),
    ],
)
