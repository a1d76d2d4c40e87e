"""The rating study's tables on disk, and its section of the report."""

from collections.abc import Sequence
from pathlib import Path

from trisim.io.atomic import atomic_path
from trisim.report import text
from trisim.report.content import Part, Picture, Section, Table
from trisim.report.tables import write_table
from trisim.studies.ratings import claims, comparison
from trisim.studies.ratings.results import CAPPED, Results, read_study
from trisim.studies.ratings.tables import TABLES

_PICTURES = {
    "combiners": (
        "The five combiners",
        "Each turns the similarities y and z in the other two roles into one value. Combiners 2-4 "
        "depend on the matrices' means: 0.5 in the top row, and in the bottom row 0.05, nearer to "
        "real data, seen from above on logarithmic axes.",
    ),
    "combinations": (
        "The combinations at a glance",
        "Mean MAE by worker, task and answer combiner; blue is better. Digits rank the best five, "
        f"and {CAPPED} marks a run that stopped at the step cap. Each data set has its own scale, "
        "which the furthest twentieth of the combinations exceed.",
    ),
    "slices": (
        "Methods by slice",
        "Differences in MAE on the same splits. The winner was chosen on the slice of experiment "
        f"1, which flatters it there. {CAPPED} marks a run that stopped at the step cap.",
    ),
    "kernels": (
        "What the kernels add",
        "Differences in RMSE on the same splits. Above zero, the triplet kernels are better.",
    ),
    "answers": (
        "Similarity of the ratings",
        "Under each data set's winner. The method is never told that ratings are ordered.",
    ),
    "convergence": (
        "Convergence, and MAE against steps",
        "Left: each repeat's residual; the solver stops when it falls below the tolerance. Right: "
        "mean MAE, in which a repeat that has stopped keeps its last value. "
        f"{CAPPED} marks a run that stopped at the step cap.",
    ),
}


def write_tables(folder: Path, titles: dict[str, str], out: Path, section: Path) -> None:
    """Write the tables to `out`, and the report's `section`, from the files under `folder`."""
    study = read_study(folder, titles)
    tables = {}
    for name, build in TABLES.items():
        data, tables[name] = build(study)
        write_table(out / name, data, tables[name])
    with atomic_path(section) as path:
        path.write_text(build_section(study, tables, out.name).model_dump_json(), encoding="utf-8")


def build_section(study: Sequence[Results], tables: dict[str, Table], figures: str) -> Section:
    """`figures` is the figures' folder, as seen from the page."""
    pictures = {
        name: Picture(title=title, caption=caption, path=f"{figures}/{name}.png")
        for name, (title, caption) in _PICTURES.items()
    }
    return Section(
        title="Paper 1: predicting ratings",
        paragraphs=[
            "Yamakawa and Tajima predict a worker's rating of a task from other workers' ratings, "
            "weighted by triplet similarity. The data differs: their Yahoo! Japan film reviews are "
            f"not available, so this is their protocol on {text.listing(r.title for r in study)}. "
            "Orderings and differences can be compared with theirs; levels of error cannot.",
            "MAE is the mean absolute error on held-out ratings. Brackets hold 95% t intervals, "
            "paired over the repeats, and “beyond noise” means that one excludes zero. They cover "
            "the luck of the split, not the choice of data, and are not corrected for the number "
            "of comparisons. “Within noise” means that the means agree with a claim, but the "
            "repeats do not establish it.",
        ],
        parts=[
            Part(heading="Data and method", exhibits=[tables["table1"], pictures["combiners"]]),
            Part(
                heading="Experiment 1: the combinations",
                paragraphs=[_ranking_noise(results) for results in study],
                claims=[check.on(study) for check in claims.ON_COMBINATIONS],
                exhibits=[pictures["combinations"], comparison.ranking(study), tables["table2"]],
            ),
            Part(
                heading="Experiment 2: the baselines",
                paragraphs=["The finalists are the best combinations of experiment 1."],
                claims=[check.on(study) for check in claims.ON_SLICES],
                exhibits=[pictures["slices"], comparison.slices(study), tables["table3"]],
            ),
            Part(
                heading="Similarity of the ratings",
                claims=[check.on(study) for check in claims.ON_ANSWERS],
                exhibits=[pictures["answers"], tables["table4"]],
            ),
            Part(
                heading="Convergence",
                paragraphs=[_capped_runs(results) for results in study],
                exhibits=[pictures["convergence"]],
            ),
            Part(
                heading="Beyond the paper: all three similarities in one predictor",
                paragraphs=[
                    "The default of trisim predict is ridge regression on products of worker and "
                    "task kernels, weighted on a validation part of the training ratings. Its "
                    "triplet kernels compare answers by a learned answer similarity, and also "
                    "compare answers to similar tasks. Two ablations keep the model and change the "
                    "kernels: to plain cosines of who rated what and of centred ratings, and to "
                    "the identity, which leaves the biases and each object's number of ratings. "
                    "RMSE, the root mean squared error, is what the model minimises."
                ],
                claims=[check.on(study) for check in claims.ON_KERNELS],
                exhibits=[pictures["kernels"], tables["ablation"]],
            ),
            Part(
                heading="Beyond the paper: rescaled similarities",
                paragraphs=[
                    "Real similarities lie near 0, where the combiners are much alike. Here each "
                    "combination's task and answer similarities are stretched to run from 0 to 1, "
                    "and its worker combiner is applied to these inputs once more. The resulting "
                    "weights are used as they are, or stretched likewise. Only that last step is "
                    "rescaled, not the steps before it."
                ],
                claims=[check.on(study) for check in claims.ON_RESCALING],
                exhibits=[tables["rescaling"]],
            ),
        ],
    )


def _ranking_noise(results: Results) -> str:
    sweep = results.sweep
    winner, *others = sweep.ranking
    behind = sum(sweep.difference(entry, winner).above_zero for entry in others)
    words = (
        f"On {results.title}, {sweep.marked(winner)} ranks first, and is ahead of {behind} of the "
        f"other {len(others)} combinations beyond noise."
    )
    if "constant" in sweep.mean:
        gaps = [sweep.difference(entry, "constant") for entry in sweep.ranking]
        words += (
            f" Beyond noise, {sum(gap.below_zero for gap in gaps)} of the {len(gaps)} are better "
            f"than a constant similarity and {sum(gap.above_zero for gap in gaps)} are worse."
        )
    return words


def _capped_runs(results: Results) -> str:
    counts = []
    for number, slices in enumerate(([results.sweep], results.trials), 1):
        capped = sum(sum(scores.capped.values()) for scores in slices)
        runs = sum(scores.summary["repeats"].sum() for scores in slices)
        counts.append(f"{capped} of {runs} runs in experiment {number}")
    return f"On {results.title}, {text.listing(counts)} stopped at the step cap without converging."
