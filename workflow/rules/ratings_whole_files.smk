# Which files and code the rules on whole data ask for.

WHOLE = RATINGS.whole
WHOLE_DATASETS = [name for name, dataset in RATINGS.datasets.items() if dataset.whole]
WHOLE_SOLVER = RATINGS.solver.model_copy(update={"max_iter": WHOLE.max_iter})
# The entries of each experiment.
EXPERIMENTS = {
    "whole": [*WHOLE.combinations, *RATINGS.baselines, DEFAULT],
    "whole_sweep": [*RATINGS.combinations, "constant"],
    "full_size": [*WHOLE.full_size.combinations, "constant", DEFAULT],
}
ENTRY_SCORES = "results/ratings/{dataset}/{experiment}/{entry}.parquet"


wildcard_constraints:
    experiment="|".join(EXPERIMENTS),
    entry="|".join([r"\d{3}", *METHODS]),


def uses_engine(wildcards):
    return wildcards.entry.isdigit() or METHODS[wildcards.entry].similarity


def entry_code(wildcards):
    method = "triplet" if wildcards.entry.isdigit() else wildcards.entry
    engine = "studies.ratings.similarities" if uses_engine(wildcards) else None
    return ["studies.ratings.scoring", code_of(method), engine]


def entry_threads(wildcards):
    return 1 if not uses_engine(wildcards) else 16 if wildcards.experiment == "full_size" else 4


def whole_ratings(wildcards):
    name = "simulated" if wildcards.experiment == "full_size" else "ratings"
    return f"results/ratings/{wildcards.dataset}/{name}.parquet"


def entry_scores(wildcards):
    wanted = wildcards.experiment != "whole" or wildcards.dataset in WHOLE_DATASETS
    entries = EXPERIMENTS[wildcards.experiment] if wanted else []
    return expand(ENTRY_SCORES, entry=entries, **wildcards)
