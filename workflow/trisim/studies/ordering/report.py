"""The outline of the ordering study's section of the report."""

from trisim.core.registry import LazyModule
from trisim.studies.base import Figure, Study, Table, Topic

claims = LazyModule("trisim.studies.ordering.claims")

STUDY = Study(
    name="ordering",
    title="Paper 2: ordering tasks",
    paper=2,
    inputs=["runs", "variants", "quality", "evolution"],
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
            [
                Figure("figure5", "Figure 5. The precision of the keywords"),
                Table("table4", "Table 4. The keywords"),
            ],
            lambda: claims.ON_KEYWORDS,
            describe=lambda results: claims.describe_corpus(results),
        ),
        Topic(
            "Finding the positives",
            [
                Figure("figure6", "Figure 6. Recall against tasks done"),
                Figure("figure7", "Figure 7. Recall in the first 500 tasks"),
                Table("table5", "Table 5. Precision in the first n tasks"),
            ],
            lambda: claims.ON_METHODS,
        ),
        Topic("When to stop", [Table("stops", "Where screening would have stopped")]),
        Topic(
            "When to switch",
            [
                Figure("switch_sweep", "Mean recall against the time of the switch"),
                Table("switches", "When to switch from SFSelect to ML"),
            ],
            lambda: claims.ON_SWITCHING,
        ),
        Topic(
            "The paper's other future work",
            [Figure("evolution", "How the feature sets and the weights evolve")],
            lambda: claims.ON_BANDITS,
        ),
        Topic(
            "Noisy answers",
            [Table("noise", "Precision in the first n tasks, with noisy answers")],
            lambda: claims.ON_NOISE,
            "The paper's three workers agreed with a Fleiss' kappa of 0.667. Here each simulated "
            "worker gives the truth or else guesses at the true base rate, often enough to have "
            "the kappa asked for, and a method learns from their majority.",
        ),
    ],
)
