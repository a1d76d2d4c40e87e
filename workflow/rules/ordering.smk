# The ordering study, from a corpus and its keywords to paper 2's tables and figures.

from trisim.ordering.methods import METHODS as ORDERING_METHODS

ORDERING = settings.ordering
ORDERING_RUNS = [
    f"results/ordering/{{dataset}}/{table}.parquet" for table in ("runs", "quality", "evolution")
]


rule ordering_ingest:
    input:
        lambda wildcards: [source.file for source in ORDERING.datasets[wildcards.dataset].sources],
    output:
        corpus="results/ordering/{dataset}/corpus.parquet",
        keywords="results/ordering/{dataset}/keywords.json",
    log:
        "logs/ordering/{dataset}/ingest.log",
    wildcard_constraints:
        dataset="|".join(ORDERING.datasets),
    conda:
        CONDA_ENV
    params:
        code=code_hash("studies.ordering.ingest"),
        dataset=lambda wildcards: ORDERING.datasets[wildcards.dataset].model_dump_json(
            exclude={"title"}
        ),
    shell:
        job(
            "studies.ordering.ingest:ingest",
            "--name {wildcards.dataset:q} --dataset {params.dataset:q}"
            " --corpus {output.corpus:q} --keywords {output.keywords:q}",
        )


rule ordering_run:
    input:
        rules.ordering_ingest.output,
    output:
        ORDERING_RUNS,
    log:
        "logs/ordering/{dataset}/run.log",
    conda:
        CONDA_ENV
    params:
        code=code_hash(
            "studies.ordering.runs",
            *(f"ordering.{ORDERING_METHODS[name].module}" for name in ORDERING.methods),
        ),
        methods=ORDERING.methods,
        protocol=ORDERING.protocol.model_dump_json(),
        seed=settings.seed,
    shell:
        job(
            "studies.ordering.runs:run",
            "--folder results/ordering/{wildcards.dataset:q} --methods {params.methods:q}"
            " --protocol {params.protocol:q} --seed {params.seed}",
        )


rule ordering_tables:
    input:
        expand(ORDERING_RUNS, dataset=ORDERING.datasets),
    output:
        tables=captioned("ordering", "results/paper2", ["table4", "table5"], ["csv", "md", "tex"]),
        section="results/sections/ordering.json",
    log:
        "logs/ordering/tables.log",
    conda:
        CONDA_ENV
    params:
        code=code_hash("studies.ordering.section"),
        titles=json.dumps(ORDERING.titles),
        depths=ORDERING.precision_at,
        keyword_tasks=ORDERING.keyword_tasks,
    shell:
        job(
            "studies.ordering.section:write_tables",
            "--folder results/ordering --titles {params.titles:q} --depths {params.depths}"
            " --keyword-tasks {params.keyword_tasks} --out results/paper2"
            " --section {output.section:q}",
        )


rule ordering_figures:
    input:
        rules.ordering_tables.input,
    output:
        captioned(
            "ordering",
            "results/paper2",
            ["figure5", "figure6", "figure7", "evolution"],
            ["png", "pdf"],
        ),
    log:
        "logs/ordering/figures.log",
    conda:
        CONDA_ENV
    params:
        code=code_hash("studies.ordering.figures"),
        titles=json.dumps(ORDERING.titles),
        keyword_tasks=ORDERING.keyword_tasks,
        dpi=settings.figures.dpi,
        font_size=settings.figures.font_size,
    shell:
        job(
            "studies.ordering.figures:write_figures",
            "--folder results/ordering --titles {params.titles:q}"
            " --keyword-tasks {params.keyword_tasks} --out results/paper2"
            " --dpi {params.dpi} --font-size {params.font_size}",
        )


STUDIES[rules.ordering_tables.output.section] = rules.ordering_figures.output


rule ordering:
    """Paper 2's ordering study: its tables and figures."""
    input:
        rules.ordering_tables.output,
        rules.ordering_figures.output,
