# The ordering study, from a corpus and its keywords to each method's runs.

from trisim.ordering.methods import ORDERING_METHODS

ORDERING = settings.ordering
RUN_TABLES = "runs", "variants", "evolution"


rule ordering_ingest:
    input:
        files=lambda wildcards: source_files(ORDERING.datasets[wildcards.dataset]),
        recipe=recipe(
            "ordering_ingest/{dataset}",
            ["studies.ordering.ingest"],
            versions=lambda wildcards: versions_of(ORDERING.datasets[wildcards.dataset]),
            dataset=lambda wildcards: ORDERING.datasets[wildcards.dataset].model_dump(
                exclude=DESCRIPTIVE
            ),
        ),
    output:
        corpus="results/ordering/{dataset}/corpus.parquet",
        keywords="results/ordering/{dataset}/keywords.json",
    log:
        "logs/ordering/{dataset}/ingest.log",
    benchmark:
        "logs/ordering/{dataset}/ingest.tsv"
    wildcard_constraints:
        dataset="|".join(ORDERING.datasets),
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs((500, 30), (5, 0.02)),
    shell:
        job(
            "ordering.ingest:ingest",
            "--name {wildcards.dataset:q} --files {input.files:q}"
            " --corpus {output.corpus:q} --keywords {output.keywords:q}",
        )


rule ordering_features:
    input:
        corpus=rules.ordering_ingest.output.corpus,
        keywords=rules.ordering_ingest.output.keywords,
        recipe=recipe("ordering_features", ["studies.ordering.runs"]),
    output:
        features="results/ordering/{dataset}/features.npz",
        quality="results/ordering/{dataset}/quality.parquet",
    log:
        "logs/ordering/{dataset}/features.log",
    benchmark:
        "logs/ordering/{dataset}/features.tsv"
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs((1000, 200), (5, 0.2)),
    shell:
        job(
            "ordering.runs:prepare",
            "--name {wildcards.dataset:q} --corpus {input.corpus:q} --keywords {input.keywords:q}"
            " --features {output.features:q} --quality {output.quality:q}",
        )


rule ordering_run:
    input:
        features=rules.ordering_features.output.features,
        recipe=recipe(
            "ordering_run/{method}",
            lambda wildcards: ["studies.ordering.runs", ORDERING_METHODS[wildcards.method].load],
            switch_sweep=lambda wildcards: ORDERING.switch_sweep * (wildcards.method == "switch"),
            noise=lambda wildcards: (
                ORDERING.noise if wildcards.method in ORDERING.noisy_methods else None
            ),
            seed=settings.seed,
            **dict(ORDERING.protocol),
        ),
    output:
        runs="results/ordering/{dataset}/runs/{method}.parquet",
        variants="results/ordering/{dataset}/variants/{method}.parquet",
        evolution="results/ordering/{dataset}/evolution/{method}.parquet",
    log:
        "logs/ordering/{dataset}/run/{method}.log",
    benchmark:
        "logs/ordering/{dataset}/run/{method}.tsv"
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs((1000, 10), (15, 1)),
    shell:
        job(
            "ordering.runs:run",
            "--features {input.features:q} --method {wildcards.method:q}"
            " --runs {output.runs:q} --variants {output.variants:q}"
            " --evolution {output.evolution:q}",
        )


rule ordering_join:
    input:
        parts=expand(
            "results/ordering/{{dataset}}/{table}/{method}.parquet",
            table=RUN_TABLES,
            method=ORDERING.methods,
        ),
        recipe=recipe("ordering_join", ["studies.join"]),
    output:
        expand("results/ordering/{{dataset}}/{table}.parquet", table=RUN_TABLES),
    log:
        "logs/ordering/{dataset}/join.log",
    benchmark:
        "logs/ordering/{dataset}/join.tsv"
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs(),
    shell:
        job("join:join", "--parts {input.parts:q} --out {output:q}")
