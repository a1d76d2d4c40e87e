# What every study needs first: its downloads, and a compiled engine.

DOWNLOADS = {source.file.name: source for source in settings.sources if not source.path}


localrules:
    fetch,


# A download is named by its checksum, so nothing makes it stale. Snakemake does not compare
# params that are computed from `output`.
rule fetch:
    output:
        "resources/downloads/{name}",
    log:
        "logs/fetch/{name}.log",
    conda:
        CONDA_ENV
    params:
        source=lambda wildcards, output: DOWNLOADS[wildcards.name].model_dump_json(),
        copies=lambda wildcards, output: (
            ["--copies", settings.local_copies] if settings.local_copies else []
        ),
    shell:
        job("studies.fetch:fetch", "--source {params.source:q} {params.copies:q} --out {output:q}")


rule compile_engine:
    output:
        touch("results/.engine-compiled"),
    log:
        "logs/compile_engine.log",
    conda:
        CONDA_ENV
    params:
        code=code_hash("studies.compile_engine"),
    shell:
        job("studies.compile_engine:compile_engine", "")
