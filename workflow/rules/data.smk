# What every study needs first: its recipes, its downloads, and a compiled engine.

DOWNLOADS = {source.file.name: source for source in settings.sources if not source.path}
ENGINE = expand("results/.engine-compiled-{precision}", precision=["single", "double"])


rule write_recipe:
    input:
        # New if the records are lost, and with them the means to see a change in `params`.
        local(str(FIRST_RUN)),
    output:
        "results/recipes/{name}.json",
    log:
        "logs/recipes/{name}.log",
    localrule: True
    conda:
        CONDA_ENV
    threads: 0
    params:
        text=recipe_text,
    message:
        "Writing the recipe {wildcards.name}"
    shell:
        "printf '%s\\n' {params.text:q} >{output:q} 2>{log:q}"


# A download's name holds its checksum, so it never needs fetching again. The params take `output`
# because Snakemake then leaves them out when it looks for changes.
rule fetch:
    output:
        "resources/downloads/{name}",
    log:
        "logs/fetch/{name}.log",
    benchmark:
        "logs/fetch/{name}.tsv"
    localrule: True
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs(runtime=(60, 0)),
    params:
        source=lambda wildcards, output: DOWNLOADS[wildcards.name].model_dump_json(),
        copies=lambda wildcards, output: settings.local_copies or [],
    shell:
        job(
            "fetch:fetch",
            "--source {params.source:q} --copies {params.copies:q} --out {output:q}",
            "",
        )


rule compile_engine:
    input:
        recipe=recipe("compile_engine", ["studies.engine"]),
    output:
        touch("results/.engine-compiled-{precision}"),
    log:
        "logs/compile_engine/{precision}.log",
    benchmark:
        "logs/compile_engine/{precision}.tsv"
    priority: 3
    conda:
        CONDA_ENV
    threads: 1
    resources:
        **needs((1000, 0)),
    shell:
        job("engine:compile_engine", "--precision {wildcards.precision}")
