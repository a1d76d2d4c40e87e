# The teams study, from a crowd's answers to paper 1's Table 5 and Figure 1.

from trisim.teams.methods import TEAM_METHODS

TEAMS = settings.teams
TEAM_SCORES = expand("results/teams/{crowd}/scores.parquet", crowd=TEAMS.datasets)
TEAM_FORMERS = sorted({TEAM_METHODS[name].function.partition(":")[0] for name in TEAMS.methods})


wildcard_constraints:
    crowd="|".join(TEAMS.datasets),


crowd_settings = lambda wildcards: TEAMS.datasets[wildcards.crowd]


rule teams_ingest:
    input:
        lambda wildcards: [source.file for source in crowd_settings(wildcards).sources],
    output:
        "results/teams/{crowd}/crowd.parquet",
    log:
        "logs/teams/{crowd}/ingest.log",
    conda:
        CONDA_ENV
    params:
        code=code_hash("studies.teams.ingest"),
        layout=lambda wildcards: crowd_settings(wildcards).layout.model_dump_json(),
        checksums=lambda wildcards: [s.sha256 or "none" for s in crowd_settings(wildcards).sources],
        seed=settings.seed,
    shell:
        job(
            "studies.teams.ingest:ingest",
            "--dataset {wildcards.crowd:q} --files {input:q} --checksums {params.checksums:q}"
            " --layout {params.layout:q} --seed {params.seed} --out {output:q}",
        )


rule teams_scores:
    input:
        crowd=rules.teams_ingest.output,
        ranking=expand(
            rules.ratings_experiment1.output.ranking,
            dataset=[settings.ratings.main_dataset] if TEAMS.top else [],
        ),
        engine=rules.compile_engine.output,
    output:
        "results/teams/{crowd}/scores.parquet",
    log:
        "logs/teams/{crowd}/scores.log",
    conda:
        CONDA_ENV
    params:
        code=code_hash("studies.teams.trials", *TEAM_FORMERS),
        sizes=lambda wildcards: crowd_settings(wildcards).sizes or TEAMS.sizes,
        repeats=lambda wildcards: crowd_settings(wildcards).repeats or TEAMS.repeats,
        methods=TEAMS.methods,
        combinations=TEAMS.combinations,
        top=TEAMS.top,
        solver=settings.ratings.solver.model_dump_json(),
        seed=settings.seed,
    shell:
        job(
            "studies.teams.trials:write_scores",
            "--dataset {wildcards.crowd:q} --crowd {input.crowd:q} --sizes {params.sizes}"
            " --repeats {params.repeats} --methods {params.methods} --top {params.top}"
            " --combinations {params.combinations} --ranking {input.ranking:q}"
            " --solver {params.solver:q} --seed {params.seed} --out {output:q}",
        )


rule teams_tables:
    input:
        TEAM_SCORES,
    output:
        tables=captioned("teams", "results/paper1", ["table5"], ["csv", "md", "tex"]),
        section="results/sections/teams.json",
    log:
        "logs/teams/tables.log",
    conda:
        CONDA_ENV
    params:
        code=code_hash("studies.teams.section"),
        titles=json.dumps(TEAMS.titles),
    shell:
        job(
            "studies.teams.section:write_tables",
            "--folder results/teams --titles {params.titles:q} --out results/paper1"
            " --section {output.section:q}",
        )


rule teams_figures:
    input:
        TEAM_SCORES,
    output:
        captioned("teams", "results/paper1", ["figure1", "team_gains"], ["png", "pdf"]),
    log:
        "logs/teams/figures.log",
    conda:
        CONDA_ENV
    params:
        code=code_hash("studies.teams.figures"),
        titles=json.dumps(TEAMS.titles),
        dpi=settings.figures.dpi,
        font_size=settings.figures.font_size,
    shell:
        job(
            "studies.teams.figures:write_figures",
            "--folder results/teams --titles {params.titles:q} --out results/paper1"
            " --dpi {params.dpi} --font-size {params.font_size}",
        )


STUDIES[rules.teams_tables.output.section] = rules.teams_figures.output


rule teams:
    """Paper 1's teams study: its table and figures."""
    input:
        rules.teams_tables.output,
        rules.teams_figures.output,
