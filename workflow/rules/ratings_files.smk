# Which files the rating study's rules ask for.
#
# Similarities are stored in batches, named by what they hold: `1xx` (the configured combinations
# with worker combiner 1) or a list such as `131-133-bipartite`. A batch depends on its split
# alone, so it survives a new ranking that chooses the same combinations.

from trisim.ratings.methods import DEFAULT, KERNEL_METHODS, METHODS

RATINGS = settings.ratings
BASELINE_MODELS = sorted({METHODS[name].similarity for name in RATINGS.baselines} - {None})
PREDICTION_METHODS = ["triplet", *RATINGS.baselines, *KERNEL_METHODS]
SWEPT = sorted({*RATINGS.combinations, *RATINGS.also})
SWEEP_BATCHES = sorted({f"{combination[0]}xx" for combination in SWEPT})
THINNED_FILL = {name: fill for name, fill in RATINGS.thinned.fill.items() if name in RATINGS.slices}
ENGINE_NEEDS = (1000, 600), (15, 100)
SPLIT = "results/ratings/{dataset}/splits/{slice}.parquet"
SIMILARITY = "results/ratings/{dataset}/similarity/{slice}/{batch}.parquet"
TRACE = "results/ratings/{dataset}/trace/{slice}/{batch}.parquet"
PREDICTIONS = "results/ratings/{dataset}/predictions/{slice}.parquet"


wildcard_constraints:
    dataset=r"[\w-]+",
    slice=r"[\w-]+",
    batch=r"\dxx|(?:-?(?:\d{3}|bipartite))+",
    combination=r"\d{3}",


def holdout(repeats):
    return {"repeats": repeats, "test_share": RATINGS.sampling.test_share, "seed": settings.seed}


def code_of(method):
    return METHODS[method].load, METHODS[method].learner


def code_to_score(baselines):
    return ["studies.ratings.similarities", *map(code_of, ["triplet", *baselines])]


def is_large(wildcards):
    return wildcards.slice in RATINGS.slices and RATINGS.slices[wildcards.slice].is_large


def engine_threads(wildcards):
    return 4 if is_large(wildcards) else 1  # a small fit is too short to share out


def similarity_recipe(name):
    predictor = ["ratings.predict", code_of("triplet")]
    return recipe(
        f"{name}/{{slice}}/{{batch}}",
        lambda wildcards: ["studies.ratings.similarities", predictor * is_large(wildcards)],
        models=batch_models,
        solver=RATINGS.solver,
        predicting=is_large,
    )


def batch_models(wildcards):
    return [c for c in SWEPT if f"{c[0]}xx" == wildcards.batch] or wildcards.batch.split("-")


def ranking_of(dataset):
    with checkpoints.ratings_experiment1.get(dataset=dataset).output.ranking.open() as file:
        return file.read().split()


def slice_similarities(wildcards):
    if wildcards.slice == RATINGS.ranking_slice:
        batches = SWEEP_BATCHES + BASELINE_MODELS
    else:
        chosen = {*ranking_of(wildcards.dataset)[: RATINGS.top], *RATINGS.also}
        batches = ["-".join(sorted(chosen) + BASELINE_MODELS)]
    return expand(SIMILARITY, batch=batches, **wildcards)


def traced_similarity(wildcards):
    traced = {"111", "131", "444"}.intersection(SWEPT).union(ranking_of(wildcards.dataset)[:1])
    return TRACE.format(slice=RATINGS.ranking_slice, batch="-".join(sorted(traced)), **wildcards)
