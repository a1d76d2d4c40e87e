"""The outline of the rating study's section of the report."""

from trisim.core.registry import LazyModule
from trisim.studies.base import Figure, Study, Table, Topic

claims = LazyModule("trisim.studies.ratings.claims")

STUDY = Study(
    name="ratings",
    title="Paper 1: predicting ratings",
    paper=1,
    inputs=["slices", "experiment1", "experiment2", "thinned", "answers", "steps", "whole"],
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
            [
                Figure("slices", "Methods by slice"),
                Table("table3", "Table 3. Experiment 2: MAE by slice"),
                Table("table1", "Table 1. The slices"),
                Table("experiment2", "Experiment 2 with intervals", collapsed=True),
            ],
            lambda: claims.ON_SLICES,
            "This is the paper's experiment 2. It runs the five combinations that were the most "
            "accurate in the paper, beside the baselines.",
        ),
        Topic(
            "Sparse data",
            [Table("thinned", "Errors on thinned slices", collapsed=True)],
            lambda: claims.ON_SPARSE,
            "Triplet similarity can compare raters who have no item in common, so the paper "
            "expects most from it where ratings are few. In its slices D and E, only 6% and 26% "
            "of the cells hold a rating. Where ours are fuller, each repeat drops ratings at "
            "random until they are as sparse.",
        ),
        Topic(
            "Which formulas are best",
            [
                Figure("combiners", "The combiners"),
                Table("table2", "Table 2. Experiment 1: the combinations ranked"),
                Figure("combinations", "The combinations at a glance"),
                Table("experiment1", "Experiment 1 with intervals", collapsed=True),
            ],
            lambda: claims.ON_COMBINATIONS,
            "This is the paper's experiment 1. It ranks the combinations on one slice.",
            lambda results: claims.describe_ranking(results),
        ),
        Topic(
            "Which ratings are alike",
            [
                Figure("answers", "Similarity of the ratings"),
                Table("table4", "Table 4. Similarity of the ratings"),
            ],
            lambda: claims.ON_ANSWERS,
        ),
        Topic(
            "Convergence",
            [Figure("convergence", "Convergence, and MAE against steps")],
            text="The similarities are recomputed from one another in steps, until the residual, "
            "which is the largest relative change in a step, is small or the step cap is reached.",
            describe=lambda results: claims.describe_capped_runs(results),
        ),
        Topic(
            "Beyond the paper: whole data sets",
            [
                Figure("sizes", "Error against data size"),
                Table("whole", "Errors on whole data sets", collapsed=True),
            ],
            lambda: claims.ON_WHOLE,
            "Part of a whole data set is held out, and each method learns from random shares of "
            "the rest. The step cap is lower here, since combiners 2 to 4 settle slowly.",
        ),
        Topic(
            "Beyond the paper: trisim's own predictor",
            [
                Figure(
                    "kernels", "The kernel model against simpler versions and the paper's method"
                ),
                Table(
                    "ablation",
                    "The kernel model, its ablations and the paper's method",
                    collapsed=True,
                ),
            ],
            lambda: claims.ON_KERNELS,
            "The default of trisim predict is a kernel model: a ridge regression that draws on "
            "similar raters and similar items together. Its measures of likeness, or kernels, "
            "borrow the idea of comparing answers to similar tasks. They are not the triplet "
            "similarity's values, so these results say nothing about those. Two simpler versions "
            "keep the model and change the kernels: to plain cosines, and to the identity, which "
            "leaves little but each rater's and each item's bias.",
        ),
    ],
)
