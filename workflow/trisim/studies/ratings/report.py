"""The rating study's exhibits, and its section of the report."""

from typing import TYPE_CHECKING

from trisim.core.registry import LazyModule
from trisim.studies.base import CAPPED, FigureExhibit, Study, TableExhibit, Topic

if TYPE_CHECKING:
    from trisim.studies.ratings import claims, figures, results, tables
else:
    claims, figures, results, tables = (
        LazyModule(f"{__package__}.{name}") for name in ("claims", "figures", "results", "tables")
    )

_CAP = f"{CAPPED} marks a run that stopped at the step cap."
_CAPS = f"{CAPPED}k: k of the runs stopped at the step cap without converging."
GAP = (
    "Each Δ is the row's MAE minus that of the column's method on the same splits, in "
    "thousandths, ± the half-width of its paired 95% interval. Below zero, the row is better."
)
_SCORES = f"MAE is the mean ± standard deviation over n repeats. {GAP} {_CAPS}"

TABLE1 = TableExhibit(
    "table1",
    "Table 1. The slices",
    "Each slice keeps the tasks and workers in a range of ranks by number of ratings. Filled is "
    "the share of (worker, task) cells that hold a rating. The last column gives the same four "
    "counts for the paper's slice of that name, cut from different data.",
    lambda: tables.slice_sizes,
)
TABLE2 = TableExhibit(
    "table2",
    "Table 2. Experiment 1: the combinations ranked",
    "Each cell gives a rank, a combination and its mean MAE. The paper's picks are its best five, "
    f"and the (4,4,4) that it argues from logic. The CSV has every combination. {_CAP}",
    lambda: tables.ranking_beside_paper,
)
TABLE3 = TableExhibit(
    "table3",
    "Table 3. Experiment 2: MAE by slice",
    "The paper's five best combinations, in its order. Own best is the range over the five that "
    "rank best on that data set. Compare along a row, since the level of MAE belongs to the data. "
    f"{_CAP}",
    lambda: tables.slices_beside_paper,
)
TABLE4 = TableExhibit(
    "table4",
    "Table 4. Similarity of the ratings",
    "Under the paper's (1,3,1), then under each data set's own winner of experiment 1: the mean ± "
    f"standard deviation over the repeats. {_CAPS}",
    lambda: tables.answer_similarity,
)
EXPERIMENT1 = TableExhibit(
    "experiment1",
    "Experiment 1 with intervals",
    f"The combinations of Table 2, and the baselines. {_SCORES}",
    lambda: tables.combination_ranking,
    folded=True,
)
EXPERIMENT2 = TableExhibit(
    "experiment2",
    "Experiment 2 with intervals",
    f"Rank is the combination's place in experiment 1. {_SCORES}",
    lambda: tables.methods_by_slice,
    folded=True,
)
ABLATION = TableExhibit(
    "ablation",
    "The kernel model, its ablations and the paper's method",
    "The combinations are the paper's winner and this data's. Each Δ is the row's error minus the "
    "kernel model's, in thousandths, ± the half-width of its paired 95% interval.",
    lambda: tables.kernel_ablation,
    folded=True,
)
THINNED = TableExhibit(
    "thinned",
    "Errors on thinned slices",
    f"Means over the repeats. {GAP} {_CAP}",
    lambda: tables.on_thinned_slices,
    folded=True,
)
SURFACES = FigureExhibit(
    "combiners",
    "The combiners",
    "For two workers, y is the similarity of two tasks and z that of the answers given to them. "
    "Some combiners also depend on the mean similarity. It is 0.5 in the top row. The bottom row, "
    "seen from above on logarithmic axes, has 0.05, which is nearer to real data.",
    lambda: figures.combiner_surfaces,
)
COMBINATIONS = FigureExhibit(
    "combinations",
    "The combinations at a glance",
    "Each cell is one combination, and blue is better. Digits rank the best five, and grey cells "
    f"were not run. {_CAP} The colours span at least 0.5% of the MAE either way.",
    lambda: figures.combinations_at_a_glance,
)
SLICES = FigureExhibit(
    "slices",
    "Methods by slice",
    "Below zero, a method's MAE is lower than Pearson's on the same splits. (1,3,1) is the paper's "
    "best combination, and hollow circles show its result on the paper's own data. Each data set's "
    f"best combination is flattered on the slice where it was chosen. {_CAP}",
    lambda: figures.methods_by_slice,
)
KERNELS = FigureExhibit(
    "kernels",
    "The kernel model against simpler versions and the paper's method",
    "Differences in RMSE on the same splits. Above zero, the full kernel model is better.",
    lambda: figures.kernel_ablation,
)
ANSWERS = FigureExhibit(
    "answers",
    "Similarity of the ratings",
    "The method is never told that ratings are ordered. All panels share one colour scale.",
    lambda: figures.answer_similarity,
)
CONVERGENCE = FigureExhibit(
    "convergence",
    "Convergence, and MAE against steps",
    "Left: each repeat's residual; the solver stops when it falls below the tolerance. Right: "
    f"mean MAE, in which a repeat that has stopped keeps its last value. {_CAP}",
    lambda: figures.convergence,
)
WHOLE = TableExhibit(
    "whole",
    "Errors on whole data sets",
    f"Means over the repeats. {GAP} {_CAP}",
    lambda: tables.on_whole_data,
    folded=True,
)
SIZES = FigureExhibit(
    "sizes",
    "Error against data size",
    "Lower is better. On the right, bars are paired 95% intervals, and below zero the similarity "
    "beats giving every pair of workers the same weight.",
    lambda: figures.error_against_size,
)

STUDY = Study(
    name="ratings",
    title="Paper 1: predicting ratings",
    paper=1,
    inputs=["slices", "experiment1", "experiment2", "thinned", "answers", "steps", "whole"],
    reader=lambda: results.read,
    table_settings=["combinations", "top"],
    figure_settings=["combinations", "top"],
    introduction=[
        "To predict someone's rating of an item, the paper averages other people's ratings of it, "
        "and weights each by that person's triplet similarity to the first. Its Yahoo! Japan film "
        "reviews are not available, so we follow its protocol on {data}. Differences between "
        "methods can be compared with the paper's, but levels of error cannot.",
    ],
    terms={
        "Worker, task, answer": "Here they are a rater, an item and a rating.",
        "MAE, RMSE": "The mean absolute error and the root mean squared error of the predictions, "
        "on ratings that the method has not seen.",
        "Slice": "A subset of the data, named A to F, such as the 100 busiest raters' ratings of "
        "the 20 most rated items. The paper's authors could not run their whole data set.",
        "Pearson": "The classic method, which weights raters by the correlation of their ratings.",
        "Constant similarity": "Our control, which gives every rater the same weight.",
        "Bipartite SimRank": "The older similarity that the paper extends. It takes an item with "
        "its rating as one thing, so four stars and five for one film have nothing in common.",
        "Item cosine": "A baseline that averages the rater's own ratings of similar items.",
    },
    topics=[
        Topic(
            "Against simpler methods",
            [SLICES, TABLE3, TABLE1, EXPERIMENT2],
            "This is the paper's experiment 2. It runs the five combinations that were the most "
            "accurate in the paper, beside the baselines.",
            checks=lambda: claims.ON_SLICES,
        ),
        Topic(
            "Sparse data",
            [THINNED],
            "Triplet similarity can compare raters who have no item in common, so the paper "
            "expects most from it where ratings are few. In its slices D and E, only 6% and 26% "
            "of the cells hold a rating. Where ours are fuller, each repeat drops ratings at "
            "random until they are as sparse.",
            checks=lambda: claims.ON_SPARSE,
        ),
        Topic(
            "Which formulas are best",
            [SURFACES, TABLE2, COMBINATIONS, EXPERIMENT1],
            "This is the paper's experiment 1. It ranks the combinations on one slice.",
            describe=lambda: claims.describe_ranking,
            checks=lambda: claims.ON_COMBINATIONS,
        ),
        Topic("Which ratings are alike", [ANSWERS, TABLE4], checks=lambda: claims.ON_ANSWERS),
        Topic(
            "Convergence",
            [CONVERGENCE],
            "The similarities are recomputed from one another in steps, until the residual, which "
            "is the largest relative change in a step, is small or the step cap is reached.",
            describe=lambda: claims.describe_capped_runs,
        ),
        Topic(
            "Beyond the paper: whole data sets",
            [SIZES, WHOLE],
            "Part of a whole data set is held out, and each method learns from random shares of "
            "the rest. The step cap is lower here, since combiners 2 to 4 settle slowly.",
            checks=lambda: claims.ON_WHOLE,
        ),
        Topic(
            "Beyond the paper: trisim's own predictor",
            [KERNELS, ABLATION],
            "The default of trisim predict is a kernel model: a ridge regression that draws on "
            "similar raters and similar items together. Its measures of likeness, or kernels, "
            "borrow the idea of comparing answers to similar tasks. They are not the triplet "
            "similarity's values, so these results say nothing about those. Two simpler versions "
            "keep the model and change the kernels: to plain cosines, and to the identity, which "
            "leaves little but each rater's and each item's bias.",
            checks=lambda: claims.ON_KERNELS,
        ),
    ],
)
