# The rating study, from its evaluation files to paper 1's tables and figures.


rule ratings_tables:
    input:
        rules.ratings_evaluation.input,
    output:
        tables=captioned(
            "ratings",
            "results/paper1",
            ["table1", "table2", "table3", "table4", "ablation", "rescaling"],
            ["csv", "md", "tex"],
        ),
        section="results/sections/ratings.json",
    log:
        "logs/ratings/tables.log",
    conda:
        CONDA_ENV
    params:
        code=code_hash("studies.ratings.section"),
        titles=json.dumps(settings.ratings.titles),
    shell:
        job(
            "studies.ratings.section:write_tables",
            "--folder results/ratings --titles {params.titles:q} --out results/paper1"
            " --section {output.section:q}",
        )


rule ratings_figures:
    input:
        rules.ratings_evaluation.input,
    output:
        captioned(
            "ratings",
            "results/paper1",
            ["combiners", "combinations", "slices", "kernels", "answers", "convergence"],
            ["png", "pdf"],
        ),
    log:
        "logs/ratings/figures.log",
    conda:
        CONDA_ENV
    params:
        code=code_hash("studies.ratings.figures"),
        titles=json.dumps(settings.ratings.titles),
        dpi=settings.figures.dpi,
        font_size=settings.figures.font_size,
    shell:
        job(
            "studies.ratings.figures:write_figures",
            "--folder results/ratings --titles {params.titles:q} --out results/paper1"
            " --dpi {params.dpi} --font-size {params.font_size}",
        )


STUDIES[rules.ratings_tables.output.section] = rules.ratings_figures.output


rule ratings:
    """Paper 1's rating study: its tables and figures."""
    input:
        rules.ratings_tables.output,
        rules.ratings_figures.output,
