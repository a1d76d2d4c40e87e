"""The rating study, from a data set to its evaluation tables.

Similarities are stored in batches, named by what they hold: `1xx` (the configured combinations
with worker combiner 1), `131-133` (those listed) or `bipartite`. A batch depends on its split
alone, so it survives a new ranking that chooses the same combinations.
"""

from trisim.ratings.methods import METHODS

RATINGS = settings.ratings
PREDICTORS = sorted({method.predictor.partition(":")[0] for method in METHODS.values()})
STUDY = "results/ratings/{dataset}"
SPLIT = STUDY + "/splits/{slice}.parquet"
SIMILARITY = STUDY + "/similarity/{slice}/{batch}.parquet"
TRACE = STUDY + "/trace/{slice}/{batch}.parquet"
PREDICTIONS = STUDY + "/predictions/{slice}.parquet"


wildcard_constraints:
    dataset=r"[\w-]+",
    slice=r"[\w-]+",
    batch=r"bipartite|[1-5]xx|[1-5]{3}(?:-[1-5]{3})*",
    combination=r"[1-5]{3}",


def sweep_batch(combination):
    return f"{combination[0]}xx"


def batch_models(wildcards):
    in_sweep = [c for c in RATINGS.combinations if sweep_batch(c) == wildcards.batch]
    return in_sweep or wildcards.batch.split("-")


def best_combinations(wildcards):
    ranking = checkpoints.ratings_experiment1.get(dataset=wildcards.dataset).output.ranking
    return Path(ranking).read_text().split()[: RATINGS.top]


def slice_similarities(wildcards):
    if wildcards.slice == RATINGS.ranking_slice:
        batches = sorted(set(map(sweep_batch, RATINGS.combinations)))
    else:
        batches = ["-".join(sorted(best_combinations(wildcards)))]
    batches += sorted({METHODS[name].similarity for name in RATINGS.baselines} - {None})
    return expand(SIMILARITY, batch=batches, **wildcards)


def winning_similarity(wildcards):
    batch = sweep_batch(best_combinations(wildcards)[0])
    return SIMILARITY.format(slice=RATINGS.ranking_slice, batch=batch, **wildcards)


def traced_similarity(wildcards):
    traced = {"111", "444"}.intersection(RATINGS.combinations).union(best_combinations(wildcards))
    return TRACE.format(slice=RATINGS.ranking_slice, batch="-".join(sorted(traced)), **wildcards)


rule ratings_ingest:
    input:
        lambda wildcards: RATINGS.datasets[wildcards.dataset].source.file,
    output:
        STUDY + "/ratings.parquet",
    log:
        "logs/ratings/{dataset}/ingest.log",
    conda:
        CONDA_ENV
    params:
        code=code_hash("studies.ratings.ingest"),
        layout=lambda wildcards: RATINGS.datasets[wildcards.dataset].layout.model_dump_json(),
        sha256=lambda wildcards: RATINGS.datasets[wildcards.dataset].source.sha256 or "",
    shell:
        job(
            "studies.ratings.ingest:ingest",
            "--dataset {wildcards.dataset:q} --file {input:q} --layout {params.layout:q}"
            " --sha256={params.sha256:q} --out {output:q}",
        )


rule ratings_split:
    input:
        rules.ratings_ingest.output,
    output:
        SPLIT,
    log:
        "logs/ratings/{dataset}/split/{slice}.log",
    conda:
        CONDA_ENV
    params:
        code=code_hash("studies.ratings.slices"),
        ranks=lambda wildcards: RATINGS.slices[wildcards.slice].model_dump_json(),
        sampling=RATINGS.sampling.model_dump_json(),
        seed=settings.seed,
    shell:
        job(
            "studies.ratings.slices:split",
            "--ratings {input:q} --dataset {wildcards.dataset:q} --name {wildcards.slice:q}"
            " --ranks {params.ranks:q} --sampling {params.sampling:q} --seed {params.seed}"
            " --out {output:q}",
        )


rule ratings_slices:
    input:
        expand(SPLIT, slice=RATINGS.slices, allow_missing=True),
    output:
        STUDY + "/slices.parquet",
    log:
        "logs/ratings/{dataset}/slices.log",
    conda:
        CONDA_ENV
    params:
        code=code_hash("studies.ratings.slices"),
        names=list(RATINGS.slices),
    shell:
        job(
            "studies.ratings.slices:summarise",
            "--splits {input:q} --names {params.names:q} --out {output:q}",
        )


rule ratings_similarity:
    input:
        split=SPLIT,
        engine=rules.compile_engine.output,
    output:
        SIMILARITY,
    log:
        "logs/ratings/{dataset}/similarity/{slice}/{batch}.log",
    conda:
        CONDA_ENV
    params:
        code=code_hash("studies.ratings.similarities"),
        models=batch_models,
        solver=RATINGS.solver.model_dump_json(),
    shell:
        job(
            "studies.ratings.similarities:fit",
            "--split {input.split:q} --models {params.models:q} --solver {params.solver:q}"
            " --out {output:q}",
        )


rule ratings_trace:
    input:
        split=SPLIT,
        engine=rules.compile_engine.output,
    output:
        TRACE,
    log:
        "logs/ratings/{dataset}/trace/{slice}/{batch}.log",
    conda:
        CONDA_ENV
    params:
        code=code_hash("studies.ratings.similarities"),
        models=batch_models,
        solver=RATINGS.solver.model_dump_json(),
    shell:
        job(
            "studies.ratings.similarities:trace",
            "--split {input.split:q} --models {params.models:q} --solver {params.solver:q}"
            " --out {output:q}",
        )


rule ratings_predict:
    input:
        split=SPLIT,
        similarities=slice_similarities,
    output:
        PREDICTIONS,
    log:
        "logs/ratings/{dataset}/predict/{slice}.log",
    conda:
        CONDA_ENV
    params:
        code=code_hash("studies.ratings.predictions", *PREDICTORS),
        methods=["triplet", *RATINGS.baselines],
    shell:
        job(
            "studies.ratings.predictions:write",
            "--split {input.split:q} --similarities {input.similarities:q}"
            " --methods {params.methods:q} --out {output:q}",
        )


checkpoint ratings_experiment1:
    input:
        expand(PREDICTIONS, slice=RATINGS.ranking_slice, allow_missing=True),
    output:
        scores=STUDY + "/experiment1.parquet",
        ranking=STUDY + "/ranking.txt",
    log:
        "logs/ratings/{dataset}/experiment1.log",
    conda:
        CONDA_ENV
    params:
        code=code_hash("studies.ratings.evaluation"),
    shell:
        job(
            "studies.ratings.evaluation:experiment1",
            "--predictions {input:q} --out {output.scores:q} --ranking {output.ranking:q}",
        )


rule ratings_experiment2:
    input:
        expand(PREDICTIONS, slice=RATINGS.comparison_slices, allow_missing=True),
    output:
        STUDY + "/experiment2.parquet",
    log:
        "logs/ratings/{dataset}/experiment2.log",
    conda:
        CONDA_ENV
    params:
        code=code_hash("studies.ratings.evaluation"),
    shell:
        job("studies.ratings.evaluation:experiment2", "--predictions {input:q} --out {output:q}")


rule ratings_steps:
    input:
        split=expand(SPLIT, slice=RATINGS.ranking_slice, allow_missing=True),
        trace=traced_similarity,
    output:
        STUDY + "/steps.parquet",
    log:
        "logs/ratings/{dataset}/steps.log",
    conda:
        CONDA_ENV
    params:
        code=code_hash("studies.ratings.evaluation", *PREDICTORS),
    shell:
        job(
            "studies.ratings.evaluation:steps",
            "--split {input.split:q} --trace {input.trace:q} --out {output:q}",
        )


rule ratings_answers:
    input:
        similarity=winning_similarity,
        ranking=rules.ratings_experiment1.output.ranking,
    output:
        STUDY + "/answers.parquet",
    log:
        "logs/ratings/{dataset}/answers.log",
    conda:
        CONDA_ENV
    params:
        code=code_hash("studies.ratings.answers"),
    shell:
        job(
            "studies.ratings.answers:write",
            "--similarity {input.similarity:q} --ranking {input.ranking:q} --out {output:q}",
        )


rule ratings_one_combination:
    """One combination on one slice: ask for results/ratings/movielens/scores/F/131.csv."""
    input:
        split=SPLIT,
        similarity=STUDY + "/similarity/{slice}/{combination}.parquet",
    output:
        STUDY + "/scores/{slice}/{combination}.csv",
    log:
        "logs/ratings/{dataset}/scores/{slice}/{combination}.log",
    conda:
        CONDA_ENV
    params:
        code=code_hash("studies.ratings.evaluation", *PREDICTORS),
    shell:
        job(
            "studies.ratings.evaluation:one_combination",
            "--split {input.split:q} --similarity {input.similarity:q} --out {output:q}",
        )


rule ratings_evaluation:
    """Everything that the study's tables and figures are made from."""
    input:
        expand(
            STUDY + "/{table}.parquet",
            dataset=RATINGS.datasets,
            table=["slices", "experiment1", "experiment2", "answers", "steps"],
        ),
