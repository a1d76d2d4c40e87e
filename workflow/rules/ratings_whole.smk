# The rating study on whole data sets. A job fits, predicts and scores one *entry*, which is a
# combination or a method, and stores nothing but the scores.


include: "ratings_whole_files.smk"


rule ratings_simulate:
    input:
        recipe=recipe(
            "ratings_simulate",
            ["studies.ratings.ingest"],
            seed=settings.seed,
            **WHOLE.full_size.model_dump(exclude={"combinations"}),
        ),
    output:
        "results/ratings/simulated/simulated.parquet",
    log:
        "logs/ratings/simulated/simulate.log",
    benchmark:
        "logs/ratings/simulated/simulate.tsv"
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs((1000, 0)),
    shell:
        job("ratings.ingest:simulate", "--out {output:q}")


rule ratings_whole_entry:
    input:
        ratings=whole_ratings,
        engine=lambda wildcards: ENGINE if uses_engine(wildcards) else [],
        recipe=recipe(
            "ratings_whole_entry/{experiment}/{entry}",
            entry_code,
            shares=lambda wildcards: WHOLE.shares if wildcards.experiment == "whole" else [1.0],
            holdout=lambda wildcards: holdout(
                WHOLE.repeats if wildcards.experiment == "whole" else 1
            ),
            solver=lambda wildcards: WHOLE_SOLVER if uses_engine(wildcards) else {},
        ),
    output:
        ENTRY_SCORES,
    log:
        "logs/ratings/{dataset}/{experiment}/{entry}.log",
    benchmark:
        "logs/ratings/{dataset}/{experiment}/{entry}.tsv"
    conda:
        CONDA_ENV
    threads: entry_threads
    resources:
        **needs(lambda wildcards: (2000, 2500) if uses_engine(wildcards) else (1000, 300), (15, 20)),
    shell:
        job(
            "ratings.scoring:whole",
            "--ratings {input.ratings:q} --dataset {wildcards.dataset:q} --entry {wildcards.entry}"
            " --about ratings.datasets.{wildcards.dataset} --out {output:q}",
        )


rule ratings_whole:
    input:
        scores=entry_scores,
        recipe=recipe("ratings_whole", []),
    output:
        "results/ratings/{dataset}/{experiment}.parquet",
    log:
        "logs/ratings/{dataset}/{experiment}.log",
    benchmark:
        "logs/ratings/{dataset}/{experiment}.tsv"
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs(),
    shell:
        job("jobs:join", "--parts {input.scores:q} --out {output:q}")


rule ratings_whole_ranking:
    input:
        scores=lambda wildcards: expand(
            "results/ratings/{dataset}/{experiment}.parquet",
            dataset=["simulated"] if wildcards.experiment == "full_size" else WHOLE_DATASETS,
            **wildcards,
        ),
        recipe=recipe("ratings_whole_ranking", ["studies.ratings.scoring"]),
    output:
        "results/{experiment}.csv",
    log:
        "logs/ratings/{experiment}.log",
    benchmark:
        "logs/ratings/{experiment}.tsv"
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs(),
    shell:
        job("ratings.scoring:rank", "--parts {input.scores:q} --out {output:q}")


rule whole_sweep:
    """Every combination, on one split of each whole data set."""
    input:
        "results/whole_sweep.csv",


rule full_size:
    """One split of simulated ratings, as many as the paper's authors had."""
    input:
        "results/full_size.csv",
