# The ordering study, from a corpus and its keywords to each method's runs.

from trisim.ordering.methods import ORDERING_METHODS

ORDERING = settings.ordering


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
            "--about ordering.datasets.{wildcards.dataset} --files {input.files:q} --out {output:q}",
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
            "--about ordering.datasets.{wildcards.dataset} --corpus {input.corpus:q}"
            " --keywords {input.keywords:q} --features {output.features:q} --out {output.quality:q}",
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
            protocol=ORDERING.protocol,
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
            "--features {input.features:q} --method {wildcards.method:q} --out {output:q}",
        )


rule ordering_join:
    input:
        parts=expand(
            "results/ordering/{{dataset}}/{{table}}/{method}.parquet", method=ORDERING.methods
        ),
        recipe=recipe("ordering_join", []),
    output:
        "results/ordering/{dataset}/{table}.parquet",
    log:
        "logs/ordering/{dataset}/{table}.log",
    benchmark:
        "logs/ordering/{dataset}/{table}.tsv"
    wildcard_constraints:
        table="runs|variants|evolution",
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs(),
    shell:
        job("jobs:join", "--parts {input.parts:q} --out {output:q}")
