# The rating study, from a data set to its evaluation tables.


include: "ratings_files.smk"


rule ratings_ingest:
    input:
        file=lambda wildcards: source_files(RATINGS.datasets[wildcards.dataset]),
        recipe=recipe(
            "ratings_ingest/{dataset}",
            ["studies.ratings.ingest"],
            versions=lambda wildcards: versions_of(RATINGS.datasets[wildcards.dataset]),
            dataset=lambda wildcards: RATINGS.datasets[wildcards.dataset].model_dump(
                exclude={*DESCRIPTIVE, "whole"}
            ),
        ),
    output:
        "results/ratings/{dataset}/ratings.parquet",
    log:
        "logs/ratings/{dataset}/ingest.log",
    benchmark:
        "logs/ratings/{dataset}/ingest.tsv"
    wildcard_constraints:
        dataset="|".join(RATINGS.datasets),
    priority: 2
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs((500, 30), (5, 0.02)),
    shell:
        job(
            "ratings.ingest:ingest",
            "--about ratings.datasets.{wildcards.dataset} --file {input.file:q} --out {output:q}",
        )


rule ratings_split:
    input:
        ratings=rules.ratings_ingest.output,
        recipe=recipe(
            "ratings_split/{slice}",
            ["studies.ratings.slices"],
            rule=lambda wildcards: dict(
                RATINGS.slices[wildcards.slice], rank_tasks_among=RATINGS.sampling.rank_tasks_among
            ),
            holdout=holdout(RATINGS.sampling.repeats),
        ),
    output:
        SPLIT,
    log:
        "logs/ratings/{dataset}/split/{slice}.log",
    benchmark:
        "logs/ratings/{dataset}/split/{slice}.tsv"
    wildcard_constraints:
        slice="|".join(RATINGS.slices),
    priority: 2
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs((500, 300), (5, 0.1)),
    shell:
        job(
            "ratings.slices:split",
            "--ratings {input.ratings:q} --dataset {wildcards.dataset:q} --name {wildcards.slice:q}"
            " --out {output:q}",
        )


rule ratings_slices:
    input:
        splits=expand(SPLIT, slice=RATINGS.slices, allow_missing=True),
        recipe=recipe("ratings_slices", ["studies.ratings.slices"], names=list(RATINGS.slices)),
    output:
        "results/ratings/{dataset}/slices.parquet",
    log:
        "logs/ratings/{dataset}/slices.log",
    benchmark:
        "logs/ratings/{dataset}/slices.tsv"
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs((1000, 0)),
    shell:
        job("ratings.slices:summarise", "--splits {input.splits:q} --out {output:q}")


rule ratings_similarity:
    input:
        split=SPLIT,
        engine=ENGINE,
        recipe=similarity_recipe("ratings_similarity"),
    output:
        SIMILARITY,
    log:
        "logs/ratings/{dataset}/similarity/{slice}/{batch}.log",
    benchmark:
        "logs/ratings/{dataset}/similarity/{slice}/{batch}.tsv"
    priority: 1
    conda:
        CONDA_ENV
    threads: engine_threads
    resources:
        **needs(*ENGINE_NEEDS),
    shell:
        job("ratings.similarities:fit", "--split {input.split:q} --out {output:q}")


rule ratings_trace:
    input:
        split=SPLIT,
        engine=ENGINE,
        recipe=similarity_recipe("ratings_trace"),
    output:
        TRACE,
    log:
        "logs/ratings/{dataset}/trace/{slice}/{batch}.log",
    benchmark:
        "logs/ratings/{dataset}/trace/{slice}/{batch}.tsv"
    priority: 1
    conda:
        CONDA_ENV
    threads: engine_threads
    resources:
        **needs(*ENGINE_NEEDS),
    shell:
        job("ratings.similarities:trace", "--split {input.split:q} --out {output:q}")


rule ratings_predict:
    input:
        split=SPLIT,
        similarities=slice_similarities,
        recipe=recipe(
            "ratings_predict",
            ["studies.ratings.predictions", *map(code_of, PREDICTION_METHODS)],
            methods=PREDICTION_METHODS,
            seed=settings.seed,
        ),
    output:
        PREDICTIONS,
    log:
        "logs/ratings/{dataset}/predict/{slice}.log",
    benchmark:
        "logs/ratings/{dataset}/predict/{slice}.tsv"
    priority: 1
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs((1000, 40), (5, 0.5)),
    shell:
        job(
            "ratings.predictions:predict_held_out",
            "--split {input.split:q} --similarities {input.similarities:q} --out {output:q}",
        )


checkpoint ratings_experiment1:
    input:
        predictions=expand(PREDICTIONS, slice=RATINGS.ranking_slice, allow_missing=True),
        similarities=expand(
            SIMILARITY, slice=RATINGS.ranking_slice, batch=SWEEP_BATCHES, allow_missing=True
        ),
        recipe=recipe(
            "ratings_experiment1",
            ["studies.ratings.evaluation"],
            ranked=RATINGS.combinations,
            also=RATINGS.also,
        ),
    output:
        scores="results/ratings/{dataset}/experiment1.parquet",
        ranking="results/ratings/{dataset}/ranking.txt",
        answers="results/ratings/{dataset}/answers.parquet",
    log:
        "logs/ratings/{dataset}/experiment1.log",
    benchmark:
        "logs/ratings/{dataset}/experiment1.tsv"
    priority: 1
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs((500, 50)),
    shell:
        job(
            "ratings.evaluation:experiment1",
            "--about {input.predictions:q} --predictions {input.predictions:q}"
            " --similarities {input.similarities:q} --out {output:q}",
        )


rule ratings_experiment2:
    input:
        predictions=expand(PREDICTIONS, slice=RATINGS.comparison_slices, allow_missing=True),
        recipe=recipe("ratings_experiment2", ["studies.ratings.evaluation"]),
    output:
        "results/ratings/{dataset}/experiment2.parquet",
    log:
        "logs/ratings/{dataset}/experiment2.log",
    benchmark:
        "logs/ratings/{dataset}/experiment2.tsv"
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs((500, 50)),
    shell:
        job(
            "ratings.evaluation:scores",
            "--about {output:q} --predictions {input.predictions:q} --out {output:q}",
        )


rule ratings_steps:
    input:
        split=expand(SPLIT, slice=RATINGS.ranking_slice, allow_missing=True),
        trace=traced_similarity,
        recipe=recipe("ratings_steps", ["studies.ratings.evaluation", code_of("triplet")]),
    output:
        "results/ratings/{dataset}/steps.parquet",
    log:
        "logs/ratings/{dataset}/steps.log",
    benchmark:
        "logs/ratings/{dataset}/steps.tsv"
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs((500, 40)),
    shell:
        job(
            "ratings.evaluation:steps",
            "--split {input.split:q} --trace {input.trace:q} --out {output:q}",
        )


rule ratings_one_combination:
    """One combination on one slice: ask for results/ratings/movielens/scores/F/131.csv."""
    input:
        split=SPLIT,
        similarity="results/ratings/{dataset}/similarity/{slice}/{combination}.parquet",
        recipe=recipe("ratings_one_combination", ["studies.ratings.evaluation", code_of("triplet")]),
    output:
        "results/ratings/{dataset}/scores/{slice}/{combination}.csv",
    log:
        "logs/ratings/{dataset}/scores/{slice}/{combination}.log",
    benchmark:
        "logs/ratings/{dataset}/scores/{slice}/{combination}.tsv"
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs((500, 40)),
    shell:
        job(
            "ratings.evaluation:one_combination",
            "--about {output:q} --split {input.split:q} --similarity {input.similarity:q} --out {output:q}",
        )


rule ratings_thinned:
    input:
        splits=expand(SPLIT, slice=THINNED_FILL, allow_missing=True),
        engine=ENGINE,
        recipe=recipe(
            "ratings_thinned",
            ["studies.ratings.scoring", *code_to_score(RATINGS.baselines)],
            fill=THINNED_FILL,
            entries=[*RATINGS.thinned.combinations, *RATINGS.baselines],
            holdout=holdout(RATINGS.thinned.repeats),
            solver=RATINGS.solver,
        ),
    output:
        "results/ratings/{dataset}/thinned.parquet",
    log:
        "logs/ratings/{dataset}/thinned.log",
    benchmark:
        "logs/ratings/{dataset}/thinned.tsv"
    priority: 1
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs(*ENGINE_NEEDS),
    shell:
        job("ratings.scoring:thinned", "--splits {input.splits:q} --out {output:q}")


include: "ratings_whole.smk"


rule sixth_combiner:
    """Combiner 6 beside combiner 1, on the slices and on the whole data sets."""
    input:
        splits=expand(SPLIT, dataset=RATINGS.datasets, slice=RATINGS.slices),
        ratings=expand("results/ratings/{dataset}/ratings.parquet", dataset=WHOLE_DATASETS),
        engine=ENGINE,
        recipe=recipe(
            "sixth_combiner",
            ["studies.ratings.sixth_combiner", *code_to_score(["constant"])],
            names=WHOLE_DATASETS,
            holdout=holdout(WHOLE.repeats),
            solver=RATINGS.solver,
        ),
    output:
        multiext("results/paper1/sixth_combiner", ".csv", ".md", ".tex"),
    log:
        "logs/ratings/sixth_combiner.log",
    benchmark:
        "logs/ratings/sixth_combiner.tsv"
    conda:
        CONDA_ENV
    threads: 4
    resources:
        **needs((2000, 2500), (15, 20)),
    shell:
        job(
            "ratings.sixth_combiner:table",
            "--splits {input.splits:q} --ratings {input.ratings:q} --out {output:q}",
        )


rule ratings_evaluation:
    """Everything that the study's tables and figures are made from."""
    input:
        results_of(STUDIES["ratings"]),
