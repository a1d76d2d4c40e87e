# The teams study, from a crowd's answers to the scores of its teams.


include: "teams_files.smk"


rule teams_ingest:
    input:
        files=lambda wildcards: source_files(TEAMS.datasets[wildcards.crowd]),
        recipe=recipe(
            "teams_ingest/{crowd}",
            ["studies.teams.ingest"],
            versions=lambda wildcards: versions_of(TEAMS.datasets[wildcards.crowd]),
            dataset=lambda wildcards: TEAMS.datasets[wildcards.crowd].model_dump(
                exclude={*DESCRIPTIVE, "sizes", "repeats"}
            ),
            seed=settings.seed,
        ),
    output:
        "results/teams/{crowd}/crowd.parquet",
    log:
        "logs/teams/{crowd}/ingest.log",
    benchmark:
        "logs/teams/{crowd}/ingest.tsv"
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs((500, 30), (5, 0.02)),
    shell:
        job(
            "teams.ingest:ingest",
            "--about teams.datasets.{wildcards.crowd} --files {input.files:q} --out {output:q}",
        )


rule teams_similarity:
    input:
        crowd=rules.teams_ingest.output,
        engine=ENGINE,
        recipe=recipe(
            "teams_similarity/{crowd}",
            ["studies.teams.trials"],
            halving=halving,
            solver=settings.ratings.solver if settings.ratings else {},
        ),
    output:
        CROWD_SIMILARITY,
    log:
        "logs/teams/{crowd}/similarity/{combination}.log",
    benchmark:
        "logs/teams/{crowd}/similarity/{combination}.tsv"
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs((1000, 1000), (15, 60)),
    shell:
        job(
            "teams.trials:similarities",
            "--about teams.datasets.{wildcards.crowd} --crowd {input.crowd:q}"
            " --combination {wildcards.combination} --out {output:q}",
        )


rule teams_method:
    input:
        crowd=rules.teams_ingest.output,
        similarities=crowd_similarities,
        recipe=recipe(
            "teams_method/{crowd}/{method}",
            lambda wildcards: ["studies.teams.trials", TEAM_METHODS[wildcards.method].load],
            halving=halving,
        ),
    output:
        METHOD_SCORES,
    log:
        "logs/teams/{crowd}/scores/{method}.log",
    benchmark:
        "logs/teams/{crowd}/scores/{method}.tsv"
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs((1000, 200), (15, 20)),
    shell:
        job(
            "teams.trials:scores",
            "--about teams.datasets.{wildcards.crowd} --crowd {input.crowd:q}"
            " --method {wildcards.method} --similarities {input.similarities:q} --out {output:q}",
        )


rule teams_scores:
    input:
        parts=expand(METHOD_SCORES, method=TEAMS.methods, allow_missing=True),
        recipe=recipe("teams_scores", []),
    output:
        "results/teams/{crowd}/scores.parquet",
    log:
        "logs/teams/{crowd}/scores.log",
    benchmark:
        "logs/teams/{crowd}/scores.tsv"
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs(),
    shell:
        job("jobs:join", "--parts {input.parts:q} --out {output:q}")


rule teams_buying:
    input:
        crowd=rules.teams_ingest.output,
        recipe=recipe("teams_buying", ["studies.teams.buying"], seed=settings.seed),
    output:
        "results/teams/{crowd}/buying.parquet",
    log:
        "logs/teams/{crowd}/buying.log",
    benchmark:
        "logs/teams/{crowd}/buying.tsv"
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs((1000, 200), (15, 20)),
    shell:
        job("teams.buying:curves", "--crowd {input.crowd:q} --out {output:q}")
